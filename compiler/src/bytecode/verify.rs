//! Checks what the interpreter takes for granted: that no instruction reaches outside its frame, its function's code,
//! the globals or a table. What the registers hold is not checked; that follows from the typed IR.

use super::instructions::{Immediate, Instruction, Offset};
use super::{Bytecode, Code};
use crate::id::Id;
use crate::ir::Module;

/// An error is a fault of the compiler's, never of a script's.
pub fn verify(bytecode: &Bytecode, module: &Module, hosts: usize) -> Result<(), String> {
    if bytecode.origins.len() != bytecode.instructions.len() || bytecode.functions.len() != module.functions.len() {
        return Err("the tables of the bytecode differ in length".into());
    }
    let targets = module.dispatches.iter().flat_map(|table| table.targets.iter().map(|target| target.1));
    let hooks = module
        .types
        .classes
        .iter()
        .flat_map(|class| [class.hooks.destructor, class.hooks.display, class.hooks.equals])
        .flatten();
    let mut entries = targets.chain(hooks).chain(module.regions.iter().map(|region| region.task)).chain([module.main]);
    if let Some(missing) = entries.find(|&function| !has_code(bytecode.functions.get(function))) {
        return Err(format!("{missing:?} can be called, and has no code"));
    }
    for (id, code) in bytecode.functions.entries().filter(|(_, code)| has_code(Some(code))) {
        let function = &module.functions[id];
        let is_closed = bytecode.instructions.get(code.end as usize - 1).is_some_and(Instruction::is_final);
        if !is_closed || code.registers > bytecode.largest_frame || (code.frame as usize) < function.parameters.len() {
            return Err(format!("the frame or the end of '{}' is wrong", function.name));
        }
        if let Some(at) = (code.start..code.end).find(|&at| !is_sound(bytecode, module, hosts, code, at)) {
            return Err(format!(
                "instruction {at} of '{}' is out of bounds: {:?}",
                function.name, bytecode.instructions[at as usize]
            ));
        }
    }
    Ok(())
}

fn has_code(code: Option<&Code>) -> bool {
    code.is_some_and(|code| code.start < code.end)
}

fn is_sound(bytecode: &Bytecode, module: &Module, hosts: usize, code: &Code, at: u32) -> bool {
    use Instruction::*;
    let mut instruction = bytecode.instructions[at as usize];
    let lands = |Offset(offset): Offset| {
        at.checked_add_signed(offset).is_some_and(|target| (code.start..code.end).contains(&target))
    };
    let mut is_sound =
        bytecode.origins[at as usize].handler.is_none_or(|handler| (code.start..code.end).contains(&handler));
    instruction.map(|reg, _| is_sound &= u32::from(reg.0) < code.registers);
    instruction.immediates(|immediate, _| {
        is_sound &= match immediate {
            Immediate::Jump(offset) => lands(*offset),
            Immediate::Function(function) => has_code(bytecode.functions.get(function)),
            Immediate::Type(ty) => module.types.ids().len() > ty.index(),
            Immediate::Text(text) => text.index() < module.texts.len(),
            Immediate::Plain => true,
        };
    });
    is_sound &= instruction.list().is_none_or(|list| {
        bytecode.lists.get(list.range()).is_some_and(|regs| regs.iter().all(|reg| u32::from(reg.0) < code.frame))
    });
    is_sound
        && match instruction {
            Switch { table, .. } => {
                bytecode.jump_tables.get(table.range()).is_some_and(|table| table.iter().all(|&offset| lands(offset)))
            }
            FrameAddress { offset, .. } => offset / 8 < code.frame,
            GlobalAddress { offset, .. } => offset < module.globals_size(),
            LoadGlobal { offset, .. } | StoreGlobal { offset, .. } => {
                offset.is_multiple_of(8) && offset < module.globals_size()
            }
            CheckGlobal { global } | DefineGlobal { global } => global.index() < module.globals.len(),
            Call { frame, function, .. } => {
                u32::from(frame) == code.frame
                    && code.frame as usize + module.functions[function].parameters.len().max(3)
                        <= code.registers as usize
            }
            Dispatch { frame, table, .. } | DispatchOn { frame, table, .. } => {
                u32::from(frame) == code.frame && table.index() < module.dispatches.len()
            }
            Host { function, .. } => function.index() < hosts,
            Primitive { primitive, count, .. } => usize::from(count) == primitive.operands().len(),
            Parallel { region, operands } => {
                module.regions.get(region).is_some_and(|region| region.argument_count + 1 == operands.length as usize)
            }
            _ => true,
        }
}
