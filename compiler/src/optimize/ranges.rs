//! Uses the ranges of ints to remove overflow checks, narrowing checks, decided tests and the counting of `var`s, and to turn a division of a number that is
//! not negative by a power of two into a shift.

use super::edit::{Leaves, Replacements};
use crate::arith::Binary::*;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Exit, Function, Inst, Op, Value};
use crate::loops::{Interval, Ranges};
use crate::types::{TypeId, Types};

pub fn narrow(function: &mut Function, types: &Types) {
    let can_gain = |value: Value| match function.insts[value].op {
        Op::Binary(operation) => matches!(operation, Add | Subtract | Multiply | Divide | Remainder),
        Op::Unary(operation) => Interval::allowed_by(operation) != Interval::ANY,
        _ => false,
    };
    if !function.placed().any(can_gain) {
        return;
    }
    let flow = Flow::new(function);
    move_offsets_to_bounds(function, &flow);
    let (ranges, uses) = (Ranges::new(function, &flow, types), function.use_counts());
    let (mut leaves, mut replacements) = (Leaves::new(function), Replacements::default());
    for &block in &flow.order[1..] {
        decide_branch(function, &ranges, block);
        for at in 0..function.blocks[block].insts.len() {
            let value = function.blocks[block].insts[at];
            if let Op::Unary(operation) = function.insts[value].op
                && Interval::allowed_by(operation) != Interval::ANY
                && ranges.unchecked(value).is_within(Interval::allowed_by(operation))
            {
                replacements.set(value, function.insts[value].args[0]);
            }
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
    replacements.apply(function);
}

/// Makes `i < n - c` of a loop's test `i + c < n`, so that the loop is a counted one. The sum stays, for its check.
fn move_offsets_to_bounds(function: &mut Function, flow: &Flow) {
    for &id in &flow.order {
        let block = &function.blocks[id];
        let Exit::Branch { condition, .. } = block.exit else { continue };
        let Inst { op: Op::Binary(Less), ref args, site, .. } = function.insts[condition] else { continue };
        let (sum, bound) = (&function.insts[args[0]], args[1]);
        if sum.op == Op::Binary(Add)
            && block.parameters.contains(&sum.args[0])
            && let Some(offset) = function.constant(sum.args[1]).filter(|&offset| offset as i64 > 0)
            && block.insts.contains(&condition)
            && !block.insts.iter().chain(&block.parameters).any(|&own| own == bound)
            && flow.predecessors[id].iter().any(|&from| flow.dominates(id, from))
        {
            let (counter, offset_value) = (sum.args[0], sum.args[1]);
            let least = Leaves::new(function).constant(function, (i64::MIN + offset as i64) as u64, TypeId::INT);
            let raised = function.append(id, Op::Binary(Max), &[bound, least], TypeId::INT, site);
            let lowered = function.append(id, Op::Binary(WrapSubtract), &[raised, offset_value], TypeId::INT, site);
            function.blocks[id].insts.rotate_right(2);
            function.insts[condition].args = [counter, lowered].as_slice().into();
        }
    }
}

/// Has a block jump, if the ranges show which way its test of two ints goes.
fn decide_branch(function: &mut Function, ranges: &Ranges, block: BlockId) {
    let Exit::Branch { condition, then, otherwise } = &function.blocks[block].exit else { return };
    let inst = &function.insts[*condition];
    let Op::Binary(test @ (Less | LessEqual)) = inst.op else { return };
    let ([left, right], gap) = ([0, 1].map(|at| ranges.at(inst.args[at], block)), i128::from(test == Less));
    if left.high + gap <= right.low {
        function.blocks[block].exit = Exit::Jump(then.clone());
    } else if left.low + gap > right.high {
        function.blocks[block].exit = Exit::Jump(otherwise.clone());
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
