//! Steps. Generated code keeps the number that is left in a register, and passes it to and from its calls like the fuel.
//!
//! The machine's own count is brought up to date for each runtime call, and when the code returns to the machine.

use std::mem::offset_of;

use abreast_compiler::ir;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Translator;
use crate::execute::Machine;
use crate::execute::native::glue::{STEPS_LEFT, field};

const SHARE: i32 = offset_of!(Machine<'_>, steps.share) as i32;
const EARLIER: i32 = offset_of!(Machine<'_>, steps.earlier) as i32;

impl Translator<'_, '_> {
    /// `None` in a program that does not count steps.
    pub(super) fn steps_left(&mut self) -> Option<Value> {
        self.steps.map(|steps| self.builder.use_var(steps))
    }

    pub(super) fn set_steps_left(&mut self, left: Value) {
        if let Some(steps) = self.steps {
            self.builder.def_var(steps, left);
        }
    }

    pub(super) fn give_steps_to_machine(&mut self) {
        let Some(left) = self.steps_left() else { return };
        let machine = self.read_context(field!(machine));
        self.write(machine, STEPS_LEFT, left);
    }

    pub(super) fn take_steps_from_machine(&mut self) {
        if self.steps.is_some() {
            let machine = self.read_context(field!(machine));
            let left = self.read(machine, STEPS_LEFT);
            self.set_steps_left(left);
        }
    }

    pub(super) fn step(&mut self, value: ir::Value) {
        let (count, Some(before)) = (self.operand(value, 0), self.steps_left()) else { return };
        let (left, is_short) = self.ins().usub_overflow(before, count);
        self.set_steps_left(left);
        self.raise_with_if(is_short, value, |translator| {
            // Working it out again here lets the subtraction reuse its register.
            let before = translator.ins().iadd(left, count);
            translator.set_steps_left(before);
            vec![count]
        });
    }

    pub(super) fn next_share(&mut self) {
        let (machine, Some(left)) = (self.read_context(field!(machine)), self.steps_left()) else { return };
        let [share, earlier] = [SHARE, EARLIER].map(|offset| self.read(machine, offset));
        let used = self.ins().isub(share, left);
        let earlier = self.ins().iadd(earlier, used);
        self.write(machine, EARLIER, earlier);
        self.set_steps_left(share);
    }
}
