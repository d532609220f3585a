//! Bounds on ints, from constants, counters and the tests that lead to a block. They remove overflow checks,
//! and turn a division of a number that is not negative by a power of two into a shift.

use super::dead::incoming_values;
use super::edit::Leaves;
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Exit, Function, Op, Value};
use crate::types::TypeId;

/// How many of the innermost tests are consulted.
const MOST_TESTS: usize = 8;

#[derive(Clone, Copy)]
struct Bounds(i128, i128);

const ANY: Bounds = Bounds(i64::MIN as i128, i64::MAX as i128);

impl Bounds {
    /// In code that cannot be reached, tests may contradict each other.
    fn or_any(self) -> Self {
        if self.0 <= self.1 { self } else { ANY }
    }

    fn fits(self) -> bool {
        ANY.0 <= self.0 && self.1 <= ANY.1
    }
}

/// `less + gap <= more` holds in a block and those that it dominates.
#[derive(Clone, Copy)]
struct Test {
    less: Value,
    more: Value,
    gap: i128,
    outer: Option<usize>,
}

struct Ranges {
    bounds: Table<Value, Bounds>,
    uses: Table<Value, u32>,
    tests: Vec<Test>,
    innermost: Option<usize>,
}

pub fn narrow(function: &mut Function) {
    let (flow, incoming, mut leaves) = (Flow::new(function), incoming_values(function), Leaves::new(function));
    let mut ranges = Ranges {
        bounds: Table::filled(function.insts.len(), ANY),
        uses: function.use_counts(),
        tests: Vec::new(),
        innermost: None,
    };
    let mut innermost: Table<BlockId, Option<usize>> = Table::filled(function.blocks.len(), None);
    for &block in &flow.order {
        ranges.innermost = innermost[flow.dominator[block]];
        if let [from] = flow.predecessors[block][..] {
            ranges.assume(function, &function.blocks[from].exit, block);
        }
        innermost[block] = ranges.innermost;
        for &parameter in function.blocks[block].parameters.iter().filter(|_| block != Function::ENTRY) {
            ranges.bounds[parameter] = ranges.counter(function, parameter, &incoming[parameter]);
        }
        for at in 0..function.blocks[block].insts.len() {
            let value = function.blocks[block].insts[at];
            let bounds = ranges.instruction(function, &mut leaves, value);
            (ranges.bounds.len()..function.insts.len()).for_each(|_| _ = ranges.bounds.push(ANY));
            ranges.bounds[value] = Bounds(bounds.0.max(ANY.0), bounds.1.min(ANY.1)).or_any();
        }
    }
}

impl Ranges {
    fn assume(&mut self, function: &Function, exit: &Exit, block: BlockId) {
        let Exit::Branch { condition, then, otherwise } = exit else { return };
        let (inst, is_true) = (&function.insts[*condition], then.block == block);
        if let (Op::Binary(test @ (Binary::Less | Binary::LessEqual)), true) =
            (inst.op, is_true || otherwise.block == block)
        {
            let (less, more) = if is_true { (inst.args[0], inst.args[1]) } else { (inst.args[1], inst.args[0]) };
            self.tests.push(Test {
                less,
                more,
                gap: ((test == Binary::Less) == is_true).into(),
                outer: self.innermost,
            });
            self.innermost = Some(self.tests.len() - 1);
        }
    }

    fn tests(&self) -> impl Iterator<Item = &Test> {
        std::iter::successors(self.innermost, |&at| self.tests[at].outer).take(MOST_TESTS).map(|at| &self.tests[at])
    }

    fn of(&self, value: Value) -> Bounds {
        self.tests().fold(self.bounds[value], |Bounds(low, high), test| {
            let low = if test.more == value { low.max(self.bounds[test.less].0 + test.gap) } else { low };
            Bounds(low, if test.less == value { high.min(self.bounds[test.more].1 - test.gap) } else { high }).or_any()
        })
    }

    /// A parameter that only ever grows by checked additions is at least what it starts as.
    fn counter(&self, function: &Function, parameter: Value, incoming: &[Value]) -> Bounds {
        let grows = |value: Value| {
            let inst = &function.insts[value];
            inst.op == Op::Binary(Binary::Add) && inst.args[0] == parameter && self.bounds[inst.args[1]].0 >= 0
        };
        let starts = incoming.iter().filter(|&&value| !grows(value)).map(|&value| self.bounds[value]);
        let Bounds(low, high) = starts.reduce(|a, b| Bounds(a.0.min(b.0), a.1.max(b.1))).unwrap_or(ANY);
        Bounds(low, if incoming.iter().any(|&value| grows(value)) { ANY.1 } else { high })
    }

    /// The bounds of an instruction's result. It loses any check that they show to be needless.
    fn instruction(&self, function: &mut Function, leaves: &mut Leaves, value: Value) -> Bounds {
        /// No block has more elements than there are bytes to address.
        const LONGEST: i128 = 1 << 56;
        let inst = &function.insts[value];
        let (op, bounds) = match inst.op {
            Op::Constant(word) => return Bounds((word as i64).into(), (word as i64).into()),
            Op::Length => return Bounds(0, LONGEST),
            Op::Load | Op::Unary(_) if matches!(inst.ty, TypeId::CHAR | TypeId::UINT8) => return Bounds(0, 255),
            Op::Load if matches!(inst.ty, TypeId::INT32 | TypeId::UINT32) => {
                return Bounds(i32::MIN.into(), u32::MAX.into());
            }
            Op::Unary(Unary::Abs) => return Bounds(0, ANY.1),
            // Whether a power of two divides a number does not depend on its sign.
            Op::Binary(Binary::Equal | Binary::NotEqual)
                if let (remainder, Some(0)) = (inst.args[0], function.constant(inst.args[1]))
                    && function.insts[remainder].op == Op::Binary(Binary::Remainder)
                    && self.uses.get(remainder) == Some(&1)
                    && let Some(power) = function.constant(function.insts[remainder].args[1])
                    && power.is_power_of_two() =>
            {
                function.insts[remainder].args[1] = leaves.constant(function, power - 1, TypeId::INT);
                function.insts[remainder].op = Op::Binary(Binary::And);
                return ANY;
            }
            Op::Binary(operation) if inst.ty == TypeId::INT => {
                let (left, right) = (self.of(inst.args[0]), self.of(inst.args[1]));
                let (operation, right_word, bounds) = binary(operation, left, right);
                if let Some(word) = right_word {
                    function.insts[value].args[1] = leaves.constant(function, word, TypeId::INT);
                }
                (Op::Binary(operation), bounds)
            }
            _ => return ANY,
        };
        function.insts[value].op = op;
        bounds
    }
}

/// The cheapest operation that does the same for such operands, its new right operand if any, and its result's bounds.
fn binary(operation: Binary, left: Bounds, right: Bounds) -> (Binary, Option<u64>, Bounds) {
    use Binary::*;
    let checked = |wrapping, bounds: Bounds| match operation {
        _ if bounds.fits() => (wrapping, None, bounds),
        Add | Subtract | Multiply => (operation, None, bounds),
        _ => (operation, None, ANY),
    };
    let power = (right.0 == right.1 && right.0 > 0 && left.0 >= 0)
        .then_some(right.0 as u64)
        .filter(|word| word.is_power_of_two());
    match operation {
        Add | WrapAdd => checked(WrapAdd, Bounds(left.0 + right.0, left.1 + right.1)),
        Subtract | WrapSubtract => checked(WrapSubtract, Bounds(left.0 - right.1, left.1 - right.0)),
        Multiply | WrapMultiply => {
            let corners = [left.0 * right.0, left.0 * right.1, left.1 * right.0, left.1 * right.1];
            checked(
                WrapMultiply,
                corners.into_iter().fold(Bounds(corners[0], corners[0]), |Bounds(low, high), corner| {
                    Bounds(low.min(corner), high.max(corner))
                }),
            )
        }
        Divide if let Some(power) = power => {
            (ShiftRight, Some(power.ilog2().into()), Bounds(left.0 / right.0, left.1 / right.0))
        }
        Divide if right.0 > 0 => (operation, None, Bounds(left.0.min(0) / right.0, left.1.max(0) / right.0)),
        Remainder if let Some(power) = power => (And, Some(power - 1), Bounds(0, right.0 - 1)),
        Remainder if right.0 > 0 => (operation, None, Bounds(if left.0 >= 0 { 0 } else { 1 - right.1 }, right.1 - 1)),
        And if right.0 >= 0 => (operation, None, Bounds(0, right.1)),
        ShiftRight if right.0 == right.1 && (0..64).contains(&right.0) => {
            (operation, None, Bounds(left.0 >> right.0, left.1 >> right.0))
        }
        Min => (operation, None, Bounds(left.0.min(right.0), left.1.min(right.1))),
        Max => (operation, None, Bounds(left.0.max(right.0), left.1.max(right.1))),
        _ => (operation, None, ANY),
    }
}
