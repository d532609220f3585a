//! A number for a function's code that two compilations share only if either could go on from the other's frame.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Exit, Function, Module, Op, Primitive, Value};
use crate::interface::Interface;
use crate::types::TypeId;

struct Printer<'p> {
    module: &'p Module,
    interface: &'p Interface,
    function: &'p Function,
    /// The values that are no leaves, numbered in order, so that a new constant renumbers nothing.
    numbers: hashbrown::HashMap<Value, usize>,
    hasher: DefaultHasher,
}

/// Whatever is numbered across the program goes in by its name, and callees only by how they are called.
pub fn fingerprint(function: &Function, module: &Module, interface: &Interface) -> u64 {
    let values = function.blocks.iter().flat_map(|block| block.parameters.iter().chain(&block.insts)).copied();
    let numbers = values.filter(|&value| !function.insts[value].op.is_leaf()).zip(0..).collect();
    let mut printer = Printer { module, interface, function, numbers, hasher: DefaultHasher::new() };
    for block in function.blocks.iter() {
        for &value in block.insts.iter().filter(|&&value| !function.insts[value].op.is_leaf()) {
            printer.instruction(value);
        }
        block.exit.uses().into_iter().for_each(|value| printer.operand(value));
        (std::mem::discriminant(&block.exit), block.successors()).hash(&mut printer.hasher);
        if let Exit::Switch { cases, .. } = &block.exit {
            cases.iter().for_each(|case| case.0.hash(&mut printer.hasher));
        }
    }
    for &(offset, ty) in function.resumes.iter().flat_map(|frame| frame.states.iter().flatten()) {
        offset.hash(&mut printer.hasher);
        printer.ty(ty);
    }
    printer.hasher.finish()
}

impl Printer<'_> {
    fn ty(&mut self, ty: TypeId) {
        (self.module.types.name(ty), self.module.types.size(ty)).hash(&mut self.hasher);
    }

    fn operand(&mut self, value: Value) {
        match self.numbers.get(&value) {
            Some(number) => number.hash(&mut self.hasher),
            None => self.instruction(value),
        }
    }

    fn instruction(&mut self, value: Value) {
        let (module, inst, hasher) = (self.module, &self.function.insts[value], &mut self.hasher);
        std::mem::discriminant(&inst.op).hash(hasher);
        match inst.op {
            Op::Text(text) | Op::CheckRow(text) => module.texts[text].hash(hasher),
            Op::Global(global) | Op::CheckGlobal(global) => module.globals[global].name.hash(hasher),
            Op::Field { offset, .. } => offset.hash(hasher),
            Op::Call(callee) => module.functions[callee].name.hash(hasher),
            Op::Dispatch(table) => module.dispatches[table].what.hash(hasher),
            Op::Host(host) => self.interface.functions[host].name.hash(hasher),
            Op::Parallel(region) => module.regions[region].name.hash(hasher),
            op => op.hash(hasher),
        }
        self.ty(inst.ty);
        // These operands are ids of types or of formats, which mean nothing to the frame.
        use Primitive::{EntryKey, EntryValue, Find, Format, Lookup};
        let own = match inst.op {
            Op::Primitive(Find | Lookup | EntryKey | EntryValue | Format) => &inst.args[..2],
            _ => &inst.args[..],
        };
        let is_foreign = matches!(inst.op, Op::Host(_) | Op::Parallel(_));
        for &operand in own.iter().filter(|&&operand| !is_foreign || self.function.constant(operand).is_none()) {
            self.operand(operand);
        }
    }
}
