//! Uses the ranges of ints to remove overflow checks and the counting of `var`s, and to turn a division of a number that is
//! not negative by a power of two into a shift.

use super::edit::{Leaves, Replacements};
use crate::arith::Binary::*;
use crate::ir::flow::Flow;
use crate::ir::{Function, Op, Value};
use crate::loops::{Interval, Ranges};
use crate::types::{TypeId, Types};

pub fn narrow(function: &mut Function, types: &Types) {
    let can_gain =
        |value: Value| matches!(function.insts[value].op, Op::Binary(Add | Subtract | Multiply | Divide | Remainder));
    if !function.placed().any(can_gain) {
        return;
    }
    let flow = Flow::new(function);
    let (ranges, uses) = (Ranges::new(function, &flow, types), function.use_counts());
    let mut leaves = Leaves::new(function);
    for &block in &flow.order[1..] {
        for at in 0..function.blocks[block].insts.len() {
            let value = function.blocks[block].insts[at];
            let Op::Binary(operation) = function.insts[value].op else { continue };
            let [left, right] = [0, 1].map(|at| function.insts[value].args[at]);
            let fits = ranges.unchecked(value).is_within(Interval::ANY);
            let (changed, operation, word) = match operation {
                Add if fits => (value, WrapAdd, None),
                Subtract if fits => (value, WrapSubtract, None),
                Multiply if fits => (value, WrapMultiply, None),
                Divide | Remainder
                    if let Some(power) = power_of_two(function, right)
                        && ranges.at(left, block).low >= 0 =>
                {
                    match operation {
                        Divide => (value, ShiftRight, Some(power.ilog2().into())),
                        _ => (value, And, Some(power - 1)),
                    }
                }
                // Whether a power of two divides a number does not depend on its sign.
                Equal | NotEqual
                    if function.constant(right) == Some(0)
                        && function.insts[left].op == Op::Binary(Remainder)
                        && uses[left] == 1
                        && let Some(power) = power_of_two(function, function.insts[left].args[1]) =>
                {
                    (left, And, Some(power - 1))
                }
                _ => continue,
            };
            function.insts[changed].op = Op::Binary(operation);
            if let Some(word) = word {
                function.insts[changed].args[1] = leaves.constant(function, word, TypeId::INT);
            }
        }
    }
}

/// Removes the copying and dropping of each `var` whose tag is sure to be a number's.
pub fn spare_counting(function: &mut Function, types: &Types) {
    let counts = |value: Value| matches!(function.insts[value].op, Op::RetainVar | Op::ReleaseVar);
    if !function.placed().any(counts) {
        return;
    }
    let flow = Flow::new(function);
    let (ranges, mut replacements) = (Ranges::new(function, &flow, types), Replacements::default());
    for &block in &flow.order {
        for &value in function.blocks[block].insts.iter().filter(|&&value| counts(value)) {
            let args = &function.insts[value].args;
            if ranges.at(args[0], block).high <= TypeId::UINT8.0.into() {
                replacements.set(value, args[1]);
            }
        }
    }
    replacements.apply(function);
}

fn power_of_two(function: &Function, value: Value) -> Option<u64> {
    function.constant(value).filter(|&word| word.is_power_of_two() && word as i64 > 0)
}
