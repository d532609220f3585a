//! The classes of objects, and weak handles.

use abreast_compiler::ir;
use abreast_compiler::types::{TYPE_BEFORE_PAYLOAD, Type, TypeId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Translator;
use super::runtime_calls::Frequency;
use crate::execute::native::columns::Column;
use crate::execute::native::glue::TRUSTED;
use crate::memory::offsets::{COUNT, FINALIZED, STAMP};
use crate::value::derives;

impl Translator<'_, '_> {
    /// A downcast tests a range of types, unless other classes of the same tree lie among those that pass.
    pub(super) fn derives(&mut self, value: ir::Value) -> Value {
        let (types, base, own) = (self.types, self.function.insts[value].ty, self.operand(value, 0));
        let is_relative = |&ty: &TypeId| matches!(types[ty], Type::Object(_)) && types.family(ty) == types.family(base);
        let (passing, failing): (Vec<_>, Vec<_>) =
            types.ids().filter(is_relative).partition(|&ty| derives(types, ty, base));
        match passing.first().zip(passing.last()) {
            Some((first, last)) if !failing.iter().any(|ty| (first..last).contains(&ty)) => {
                let (distance, width) = (self.plus(own, -i64::from(first.0)), self.constant((last.0 - first.0).into()));
                self.compare(IntCC::UnsignedLessThanOrEqual, distance, width)
            }
            _ => self.look_up(Column::Derives(base), own),
        }
    }

    pub(super) fn become_class(&mut self, value: ir::Value) -> Value {
        let (payload, ty) = (self.operand(value, 0), self.constant(self.function.insts[value].ty.0.into()));
        self.ins().istore32(TRUSTED, ty, payload, -(TYPE_BEFORE_PAYLOAD as i32));
        ty
    }

    /// Locks a weak handle that is null, or whose object is alive while no other thread is counting.
    pub(super) fn lock(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [result, handle] = [0, 1].map(|at| translator.operand(value, at));
            let (block, locked) = (translator.read(handle, 0), translator.new_block());
            translator.leave_if_equal(block, 0, locked);
            let (count, least) = (translator.read(block, COUNT), translator.plain_counts_above());
            let is_special = translator.ins().icmp(IntCC::SignedLessThanOrEqual, count, least);
            translator.leave_if(is_special, ways.slow);
            let stamp = translator.read(block, STAMP);
            let is_finalized = translator.ins().band_imm_u(stamp, FINALIZED as i64);
            translator.leave_if(is_finalized, ways.slow);
            let more = translator.plus(count, 1);
            translator.write(block, COUNT, more);
            translator.continue_in(locked);
            translator.write(result, 0, block);
            block
        })
    }
}
