//! The IR as text. Constants and the addresses of slots and globals are written where they are used.

use std::fmt::{Display, Formatter, Result};

use super::flow::Flow;
use super::{Edge, Exit, Function, Module, Op, Value};

use crate::types::TypeId;

impl Function {
    pub fn display<'p>(&'p self, module: &'p Module) -> impl Display + 'p {
        Printer { module, function: self }
    }
}

struct Printer<'p> {
    module: &'p Module,
    function: &'p Function,
}

impl Printer<'_> {
    fn operand(&self, value: Value) -> String {
        let inst = &self.function.insts[value];
        match inst.op {
            Op::Constant(word) if inst.ty.is_float() => format!("{:?}", f64::from_bits(word)),
            Op::Constant(word) if inst.ty == TypeId::BOOL => (word != 0).to_string(),
            Op::Constant(word) => (word as i64).to_string(),
            Op::Text(text) => format!("{:?}", String::from_utf8_lossy(&self.module.texts[text])),
            Op::Empty => "empty".to_owned(),
            Op::Slot(slot) => format!("&{slot:?}"),
            Op::Global(global) => format!("&{}", self.module.globals[global].name),
            _ => format!("{value:?}"),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn declaration(&self, value: Value) -> String {
        let inst = &self.function.insts[value];
        format!("{value:?}: {}{}", self.module.types.name(inst.ty), if inst.op.gives_address() { "&" } else { "" })
    }

    fn operation(&self, op: Op) -> String {
        match op {
            Op::Unary(operation) => format!("{operation:?}"),
            Op::Binary(operation) => format!("{operation:?}"),
            Op::Primitive(primitive) => format!("{primitive:?}"),
            Op::Field { offset, .. } => format!("Field[{offset}]"),
            Op::Element { checked } => if checked { "Element" } else { "Element[unchecked]" }.to_owned(),
            Op::Index { length } => format!("Index[{length}]"),
            Op::Call(callee) => format!("Call[{}]", self.module.functions[callee].name),
            Op::Dispatch(table) => format!("Dispatch[{}]", self.module.dispatches[table].what),
            Op::Parallel(region) => format!("Parallel[{}]", self.module.regions[region].name),
            Op::CheckGlobal(global) => format!("CheckGlobal[{}]", self.module.globals[global].name),
            Op::DefineGlobal(global) => format!("DefineGlobal[{}]", self.module.globals[global].name),
            _ => format!("{op:?}"),
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        if edge.args.is_empty() {
            format!("{:?}", edge.block)
        } else {
            format!("{:?}({})", edge.block, self.operands(&edge.args))
        }
    }

    fn exit(&self, exit: &Exit) -> String {
        match exit {
            Exit::Jump(edge) => format!("jump {}", self.edge(edge)),
            Exit::Branch { condition, then, otherwise } => {
                format!("if {} then {} else {}", self.operand(*condition), self.edge(then), self.edge(otherwise))
            }
            Exit::Switch { value, cases, otherwise } => {
                let cases: String =
                    cases.iter().map(|(label, edge)| format!("{label}: {}, ", self.edge(edge))).collect();
                format!("switch {} {cases}else {}", self.operand(*value), self.edge(otherwise))
            }
            Exit::Return(Some(value)) => format!("return {}", self.operand(*value)),
            Exit::Return(None) => "return".to_owned(),
            Exit::Unwind => "unwind".to_owned(),
            Exit::Yield(edge, _) => format!("yield to {}", self.edge(edge)),
            Exit::Unreachable => "unreachable".to_owned(),
        }
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let function = self.function;
        writeln!(f, "function {}", function.name)?;
        for id in Flow::new(function).order {
            let block = &function.blocks[id];
            let parameters: Vec<_> = block.parameters.iter().map(|&value| self.declaration(value)).collect();
            let handler = block.on_error.map(|handler| format!(" on error {handler:?}")).unwrap_or_default();
            writeln!(f, "  {id:?}({}){handler}", parameters.join(", "))?;
            for &value in block.insts.iter().filter(|&&value| !function.insts[value].op.is_leaf()) {
                let inst = &function.insts[value];
                let line =
                    format!("{} = {} {}", self.declaration(value), self.operation(inst.op), self.operands(&inst.args));
                writeln!(f, "    {}", line.trim_end())?;
            }
            writeln!(f, "    {}", self.exit(&block.exit))?;
        }
        Ok(())
    }
}
