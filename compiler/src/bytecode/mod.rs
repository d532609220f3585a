//! Register bytecode: typed instructions over untagged 64-bit registers.
//!
//! A frame is a run of registers: the parameters, then the slots, then those that hold values. After it come the word
//! for a callee's return address and that callee's frame, into which the caller puts the arguments.

mod emit;
mod frames;
mod instructions;
mod leaves;
mod loops;
mod registers;
mod select;
mod verify;

pub(crate) use frames::may_exceed_frames;
pub use instructions::{Immediate, Instruction, List, Narrow, Offset, Reg};
pub use loops::{LoopStart, RepeatedTest};

use crate::diagnostic::{self, Diagnostic};
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::{FuncId, Function, Module, Site};
use crate::workers::{Workers, map_each};

/// How many registers a frame may have, with the arguments of its calls.
pub const MAX_FRAME: u32 = u16::MAX as u32;

const MAX_GLOBALS: u32 = 1 << 30;

/// The code of all of a program's functions, one after another.
#[derive(Default)]
pub struct Bytecode {
    pub instructions: Vec<Instruction>,
    /// For each instruction.
    pub origins: Vec<Origin>,
    pub functions: Table<FuncId, Code>,
    /// The operands of the instructions that take a list.
    pub lists: Vec<Reg>,
    /// Where the dense switches go.
    pub jump_tables: Vec<Offset>,
    /// These two are in the order of their instructions.
    pub loop_starts: Vec<LoopStart>,
    pub repeated_tests: Vec<RepeatedTest>,
    /// The most registers that any function touches.
    pub largest_frame: u32,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub function: FuncId,
    pub site: Site,
    /// The instruction at which to go on if this one raises.
    pub handler: Option<u32>,
}

/// One function. A function that nothing can call has no instructions.
#[derive(Clone, Copy, Default)]
pub struct Code {
    pub start: u32,
    pub end: u32,
    /// How far a callee's frame lies beyond this one's start.
    pub frame: u32,
    /// How many registers it touches, the arguments of its calls included.
    pub registers: u32,
}

pub fn generate(module: &Module, interface: &Interface, workers: &dyn Workers) -> Result<Bytecode, Diagnostic> {
    /// So many functions are prepared at a time, which bounds the memory for that.
    const BATCH: usize = 512;
    let mut bytecode =
        Bytecode { functions: Table::filled(module.functions.len(), Code::default()), ..Bytecode::default() };
    let present: Vec<_> = module.functions.ids().filter(|&id| module.functions[id].is_present()).collect();
    for batch in present.chunks(BATCH) {
        let size = |&id: &FuncId| module.functions[id].insts.len();
        for (id, prepared) in map_each(workers, batch.to_vec(), size, |id| (id, emit::prepare(module, id))) {
            let code = prepared.and_then(|prepared| emit::emit(&mut bytecode, module, id, prepared));
            let code = code.ok_or_else(|| too_many_locals(&module.functions[id]))?;
            bytecode.largest_frame = bytecode.largest_frame.max(code.registers);
            bytecode.functions[id] = code;
        }
    }
    if module.globals_size() > MAX_GLOBALS {
        return Err(diagnostic::Code::LimitExceeded
            .error(Default::default(), format!("the globals take more than {MAX_GLOBALS} bytes")));
    }
    verify::verify(&bytecode, module, interface.functions.len())
        .map_err(|fault| diagnostic::Code::Internal.error(Default::default(), format!("internal error: {fault}")))?;
    Ok(bytecode)
}

fn too_many_locals(function: &Function) -> Diagnostic {
    let message = format!("the locals of '{}' take more than {} bytes", function.name, MAX_FRAME * 8);
    diagnostic::Code::LimitExceeded
        .error(function.span, message)
        .hint("keep bulk data in arrays, or split the function")
}
