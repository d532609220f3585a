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
use crate::ir::{FuncId, Module, Site};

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

pub fn generate(module: &Module, interface: &Interface) -> Result<Bytecode, Diagnostic> {
    let mut bytecode = Bytecode::default();
    for (id, function) in module.functions.entries() {
        let code = if function.is_present() { emit::emit(&mut bytecode, module, id) } else { Some(Code::default()) };
        let code = code.ok_or_else(|| {
            let message = format!("the locals of '{}' take more than {} bytes", function.name, MAX_FRAME * 8);
            diagnostic::Code::LimitExceeded
                .error(function.span, message)
                .hint("keep bulk data in arrays, or split the function")
        })?;
        bytecode.largest_frame = bytecode.largest_frame.max(code.registers);
        bytecode.functions.push(code);
    }
    if module.globals_size() > MAX_GLOBALS {
        return Err(diagnostic::Code::LimitExceeded
            .error(Default::default(), format!("the globals take more than {MAX_GLOBALS} bytes")));
    }
    verify::verify(&bytecode, module, interface.functions.len())
        .map_err(|fault| diagnostic::Code::Internal.error(Default::default(), format!("internal error: {fault}")))?;
    Ok(bytecode)
}
