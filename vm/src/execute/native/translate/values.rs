//! Where each value of the IR is to be found. A `float32` is a single, a float is a double, and all else is a 64-bit int.
//!
//! Constants, and addresses at a fixed distance from another, are worked out anew at each use, where they mostly become
//! part of an instruction and take no register.

use abreast_compiler::arith::Unary;
use abreast_compiler::ir::{self, Function, Op};
use abreast_compiler::types::OBJECT_HEADER_SIZE;
use cranelift_codegen::ir::types::{F32, F64, I64};
use cranelift_codegen::ir::{Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, StackSlot, Type, Value};
use cranelift_frontend::Variable;
use hashbrown::HashSet;

use super::{Translator, type_of};
use crate::execute::native::glue::{TRUSTED, field};
use crate::memory::Block;

#[derive(Clone, Copy)]
pub enum Home {
    Undefined,
    Value(Value),
    /// The generated code defines it in more than one place.
    Variable(Variable),
}

pub fn is_derived(op: Op) -> bool {
    op.is_leaf() || matches!(op, Op::Field { .. } | Op::Payload | Op::Follow | Op::Returned)
}

/// The value that a use of this one really reads, if any.
pub fn source_of(function: &Function, mut value: ir::Value) -> Option<ir::Value> {
    while is_derived(function.insts[value].op) {
        value = *function.insts[value].args.first()?;
    }
    Some(value)
}

/// How many bytes past its source an address lies.
pub fn distance_from_source(function: &Function, mut value: ir::Value) -> u32 {
    let mut distance = 0;
    while let ir::Inst { op, args, .. } = &function.insts[value]
        && is_derived(*op)
        && let Some(&base) = args.first()
    {
        distance += match op {
            Op::Field { offset, .. } => *offset,
            Op::Payload => OBJECT_HEADER_SIZE,
            _ => 0,
        };
        value = base;
    }
    distance
}

/// The blocks' parameters that are words of `var`s and often hold a float, which are best passed as floats.
pub fn float_words(function: &Function) -> HashSet<ir::Value> {
    let (mut found, mut is_growing) = (HashSet::new(), true);
    while std::mem::take(&mut is_growing) {
        for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
            for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                let inst = &function.insts[argument];
                let is_float = inst.op == Op::Unary(Unary::Reinterpret) && function.is_float(inst.args[0]);
                is_growing |= (is_float || found.contains(&argument)) && found.insert(parameter);
            }
        }
    }
    found
}

impl Translator<'_, '_> {
    pub(super) fn parameter_type(&self, parameter: ir::Value) -> Type {
        match type_of(self.function, parameter) {
            I64 if self.float_words.contains(&parameter) => F64,
            own => own,
        }
    }

    pub(super) fn allow_redefinition(&mut self, value: ir::Value) {
        if let Home::Undefined = self.homes[value] {
            self.homes[value] = Home::Variable(self.builder.declare_var(self.parameter_type(value)));
        }
    }

    pub(super) fn define(&mut self, value: ir::Value, result: Value) {
        let result = self.viewed_as(result, self.parameter_type(value));
        match self.homes[value] {
            Home::Variable(variable) => self.builder.def_var(variable, result),
            _ => self.homes[value] = Home::Value(result),
        }
    }

    /// The same word, in another kind of register if need be. The word of a single is the double of the same value.
    pub(super) fn viewed_as(&mut self, value: Value, ty: Type) -> Value {
        let graph = &self.builder.func.dfg;
        let is_view = |&inst: &Inst| matches!(graph.insts[inst].opcode(), Opcode::Bitcast | Opcode::Fpromote);
        let viewed = graph.value_def(value).inst().filter(is_view).map(|inst| graph.inst_args(inst)[0]);
        match (graph.value_type(value), ty) {
            (own, _) if own == ty => value,
            _ if let Some(viewed) = viewed.filter(|&viewed| graph.value_type(viewed) == ty) => viewed,
            (F32, F64) => self.ins().fpromote(F64, value),
            (F64, F32) => self.ins().fdemote(F32, value),
            (F32, _) | (_, F32) => {
                let double = self.viewed_as(value, F64);
                self.viewed_as(double, ty)
            }
            _ => self.ins().bitcast(ty, MemFlagsData::new(), value),
        }
    }

    pub(super) fn get(&mut self, value: ir::Value, ty: Type) -> Value {
        let inst = &self.function.insts[value];
        let found = match (inst.op, self.homes[value]) {
            (Op::Constant(word), _) if ty.is_float() => self.float_constant(f64::from_bits(word), ty),
            (Op::Constant(word), _) => self.constant(word as i64),
            (Op::Text(text), _) => self.constant(self.executable.texts[text].block().to_word() as i64),
            (Op::Empty, _) => self.constant(Block::empty().to_word() as i64),
            (Op::Slot(slot), _) => self.slot_address(self.function.slots[slot].offset),
            (Op::Global(global), _) => {
                self.global_address(self.executable.program.module.globals[global].offset.into())
            }
            (Op::Field { offset, .. }, _) => self.offset_from(inst.args[0], offset),
            (Op::Payload, _) => self.offset_from(inst.args[0], OBJECT_HEADER_SIZE),
            (Op::Follow | Op::Returned, _) => self.get(inst.args[0], ty),
            (_, Home::Value(found)) => found,
            (_, Home::Variable(variable)) => self.builder.use_var(variable),
            (_, Home::Undefined) => unreachable!("{value:?} is used before it is defined"),
        };
        self.viewed_as(found, ty)
    }

    /// An operand of an instruction, as an int.
    pub(super) fn operand(&mut self, value: ir::Value, at: usize) -> Value {
        self.get(self.function.insts[value].args[at], I64)
    }

    pub(super) fn constant(&mut self, int: i64) -> Value {
        self.ins().iconst(I64, int)
    }

    pub(super) fn address_of<T: ?Sized>(target: &T) -> i64 {
        std::ptr::from_ref(target).expose_provenance() as i64
    }

    fn offset_from(&mut self, base: ir::Value, offset: u32) -> Value {
        let base = self.get(base, I64);
        self.plus(base, offset.into())
    }

    pub(super) fn slot_address(&mut self, offset: u32) -> Value {
        match self.borrowed_slots {
            Some(start) => self.plus(start, offset.into()),
            None => self.ins().stack_addr(I64, StackSlot::from_u32(0), offset as i32),
        }
    }

    pub(super) fn global_address(&mut self, offset: u64) -> Value {
        let globals = self.read_context(field!(globals));
        self.plus(globals, offset as i64)
    }

    /// The instruction that gives a value, unless that is a parameter.
    pub(super) fn definition(&self, value: Value) -> Option<InstructionData> {
        let graph = &self.builder.func.dfg;
        graph.value_def(value).inst().map(|inst| graph.insts[inst])
    }

    pub(super) fn read_context(&mut self, offset: i32) -> Value {
        let context = self.ins().get_pinned_reg(I64);
        self.ins().load(I64, TRUSTED, context, offset)
    }

    pub(super) fn write_context(&mut self, offset: i32, value: Value) {
        let context = self.ins().get_pinned_reg(I64);
        self.ins().store(TRUSTED, value, context, offset);
    }
}
