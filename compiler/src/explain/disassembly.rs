//! A program's code as text: the bytecode, beside the source lines that it came from, and the IR.

use std::fmt::Write;

use crate::bytecode::{Bytecode, Immediate, Instruction};
use crate::program::Program;

/// The functions that the script wrote. Those of the library appear where they are inlined.
pub fn disassemble(program: &Program) -> String {
    let (bytecode, mut text) = (&program.bytecode, String::new());
    let elements: Vec<_> = program.module.regions.iter().map(|region| region.element).collect();
    for (id, code) in bytecode.functions.entries().filter(|(_, code)| code.start < code.end) {
        let function = &program.module.functions[id];
        if program.sources.is_library(function.span) || elements.contains(&id) {
            continue;
        }
        let gap = if text.is_empty() { "" } else { "\n" };
        _ = writeln!(text, "{gap}{} ({} registers)", function.name, code.frame);
        let mut shown = None;
        for at in code.start..code.end {
            let origin = bytecode.origins[at as usize];
            let (span, file) = (origin.site.span, program.sources.file(origin.site.span.file));
            let line = file.position(span.start).line;
            if span != function.span && shown.replace((span.file, line)) != Some((span.file, line)) {
                _ = writeln!(text, "  // {}:{line}: {}", file.name, file.line(line).trim());
            }
            _ = writeln!(text, "  {:4}  {}", at - code.start, line_of(program, bytecode, at, at - code.start));
        }
    }
    text
}

fn line_of(program: &Program, bytecode: &Bytecode, at: u32, number: u32) -> String {
    let (mut instruction, module) = (bytecode.instructions[at as usize], &program.module);
    let landing = |offset: i32| format!("-> {}", i64::from(number) + i64::from(offset));
    let mut operands = Vec::new();
    instruction.map(|reg, _| operands.push(format!("{reg:?}")));
    instruction.immediates(|immediate, shown| {
        operands.push(match immediate {
            Immediate::Jump(offset) => landing(offset.0),
            Immediate::Function(function) => module.functions[function].name.clone(),
            Immediate::Type(ty) => module.types.name(ty),
            Immediate::Text(text) => format!("{:?}", String::from_utf8_lossy(&module.texts[text])),
            Immediate::Plain => format!("{shown:?}"),
        });
    });
    // What only says where a list or a frame lies gives way to what is in it.
    let listed = instruction.list().map(|list| format!("{:?}", &bytecode.lists[list.range()]));
    match instruction {
        Instruction::Call { function, .. } => {
            _ = operands.drain(1 + module.functions[function].parameters.len().min(3)..5)
        }
        Instruction::Dispatch { table, .. } | Instruction::DispatchOn { table, .. } => {
            _ = operands.splice(4.., [module.dispatches[table].what.clone()])
        }
        Instruction::Host { function, .. } => {
            _ = operands.splice(1.., [program.interface.functions[function].name.clone()])
        }
        Instruction::Primitive { .. } => operands = [0, 1, 3].map(|at| operands[at].clone()).into(),
        Instruction::Parallel { region, .. } => operands = vec![module.regions[region].name.clone()],
        Instruction::Switch { table, .. } => {
            _ = operands.splice(2.., bytecode.jump_tables[table.range()].iter().map(|offset| landing(offset.0)))
        }
        Instruction::CheckGlobal { global } | Instruction::DefineGlobal { global } => {
            operands = vec![module.globals[global].name.clone()]
        }
        _ => {}
    }
    operands.extend(listed);
    format!("{:24}{}", instruction.name(), operands.join(", ")).trim_end().to_owned()
}

/// The optimized IR of the functions that the script wrote, and of every parallel loop's task.
pub fn dump_ir(program: &Program) -> String {
    let (module, mut text) = (&program.module, String::new());
    for (id, function) in module.functions.entries().filter(|(_, function)| function.is_present()) {
        let is_task = module.regions.iter().any(|region| region.task == id);
        let is_element = module.regions.iter().any(|region| region.element == id);
        if is_task || !(is_element || program.sources.is_library(function.span)) {
            let gap = if text.is_empty() { "" } else { "\n" };
            _ = write!(text, "{gap}{}", function.display(module));
        }
    }
    text
}
