//! Steps, which generated code takes straight from the machine's own count.

use std::mem::offset_of;

use abreast_compiler::ir;
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;

use super::Translator;
use crate::execute::Machine;
use crate::execute::native::glue::{TRUSTED, field};

const LEFT: i32 = offset_of!(Machine<'_>, steps.left) as i32;
const SHARE: i32 = offset_of!(Machine<'_>, steps.share) as i32;
const EARLIER: i32 = offset_of!(Machine<'_>, steps.earlier) as i32;

impl Translator<'_, '_> {
    pub(super) fn step(&mut self, value: ir::Value) {
        let (count, machine) = (self.operand(value, 0), self.read_context(field!(machine)));
        let left = self.read(machine, LEFT);
        let is_short = self.ins().icmp(IntCC::UnsignedLessThan, left, count);
        self.raise_if(is_short, value, &[count]);
        let left = self.ins().isub(left, count);
        self.ins().store(TRUSTED, left, machine, LEFT);
    }

    pub(super) fn next_share(&mut self) {
        let machine = self.read_context(field!(machine));
        let [left, share, earlier] = [LEFT, SHARE, EARLIER].map(|offset| self.read(machine, offset));
        let used = self.ins().isub(share, left);
        let earlier = self.ins().iadd(earlier, used);
        self.ins().store(TRUSTED, earlier, machine, EARLIER);
        self.ins().store(TRUSTED, share, machine, LEFT);
    }
}
