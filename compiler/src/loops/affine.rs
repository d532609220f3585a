//! What an index means, however it is spelled: `(y * W + x) * 3 + 1` is `3·y·W + 3·x + 1`.
//!
//! Operations that wrap count as those that raise, so two ints with one form are equal whenever computing them raises
//! nothing, and a constant distance between two forms holds in wrapping arithmetic.

use super::Polynomial;
use crate::arith::{Binary, Unary};
use crate::ir::{Function, Op, Value};

/// How many operations are looked through.
const MOST_OPERATIONS: u32 = 64;

/// A polynomial in a function's values. It is affine in each value that no product holds twice.
pub type Affine = Polynomial<Value>;

impl Affine {
    pub fn of(function: &Function, value: Value) -> Self {
        let mut budget = MOST_OPERATIONS;
        Self::expand(function, value, &mut budget)
    }

    fn expand(function: &Function, value: Value, budget: &mut u32) -> Self {
        use Binary::*;
        let inst = &function.insts[value];
        if let Op::Constant(word) = inst.op {
            return Self::constant(word as i64);
        }
        if *budget == 0 {
            return Self::atom(value);
        }
        *budget -= 1;
        let mut operand = |at: usize| Self::expand(function, inst.args[at], budget);
        let form = match inst.op {
            Op::Binary(Add | WrapAdd) => operand(0).plus(&operand(1)),
            Op::Binary(Subtract | WrapSubtract) => operand(0).minus(&operand(1)),
            Op::Binary(Multiply | WrapMultiply) => operand(0).times(&operand(1)),
            Op::Binary(ShiftLeft) if let Some(count @ 0..64) = function.constant(inst.args[1]) => {
                operand(0).times(&Self::constant(1 << count))
            }
            Op::Unary(Unary::Negate) => operand(0).negated(),
            _ => None,
        };
        form.unwrap_or_else(|| Self::atom(value))
    }
}
