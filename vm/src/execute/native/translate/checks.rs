//! Which checks an instruction needs, given the ranges of its operands and what a loop's guard has tried.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir::{self, Op};
use abreast_compiler::loops::Interval;

use super::Translator;

impl Translator<'_, '_> {
    /// What an instruction's operand can be. A guard runs before most of the tests that ranges rest on.
    pub(super) fn operand_range(&self, value: ir::Value, at: usize) -> Interval {
        let operand = self.function.insts[value].args[at];
        match self.function.constant(operand) {
            Some(word) => Interval::only(word as i64),
            None if let Some(tried) = &self.tried => {
                tried.ranges.get(&operand).copied().unwrap_or_else(|| self.ranges.at(operand, tried.header))
            }
            None if self.refusal.is_some() => Interval::ANY,
            None => self.ranges.at(operand, self.current),
        }
    }

    pub(super) fn needs_check(&self, value: ir::Value) -> bool {
        use Binary::*;
        if !self.function.can_raise(value) || self.fast.as_ref().is_some_and(|fast| fast.checked.contains(&value)) {
            return false;
        }
        let range = |at: usize| self.operand_range(value, at);
        match self.function.insts[value].op {
            Op::Index { length } => !range(1).is_within(Interval::new(0, i128::from(length) - 1)),
            Op::CheckRow(_) => !range(0).is_within(Interval::new(0, range(1).low - 1)),
            Op::Unary(Unary::FloatToInt) => true,
            Op::Unary(operation) => !Interval::of_unary(operation, range(0)).is_within(Interval::allowed_by(operation)),
            Op::Binary(ShiftLeft | ShiftRight | ShiftRightLogical) => !range(1).is_within(Interval::SHIFTS),
            Op::Binary(Divide | Remainder) => range(1).low <= 0,
            Op::Binary(operation) => self.may_overflow(value, operation),
            _ => true,
        }
    }

    pub(super) fn may_overflow(&self, value: ir::Value, operation: Binary) -> bool {
        !Interval::of_binary(operation, self.operand_range(value, 0), self.operand_range(value, 1))
            .is_within(Interval::ANY)
    }
}
