//! Counted loops: those whose header compares a counter with a bound, and whose every round adds one constant to it.

use super::{Interval, Ranges};
use crate::arith::Binary;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{BlockId, Edge, Exit, Function, Op, Value};

/// When the loop goes on, for a counter that rises. For one that falls, read "above" for "below".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Below,
    BelowOrAt,
    /// The step is 1 or -1.
    NotAt,
}

/// A loop with fewer rounds cannot make up for a gate or a guard.
pub const FEWEST_ROUNDS: u64 = 8;

#[derive(Clone, Debug)]
pub struct Counted {
    pub header: BlockId,
    /// A parameter of the header.
    pub counter: Value,
    /// Never 0.
    pub step: i64,
    pub test: Test,
    /// The header may compute it. Whether it is the same in every round is for the caller to find out.
    pub bound: Value,
    /// The comparison, and the header's two ways on.
    pub condition: Value,
    pub stays_if_true: bool,
    pub body: Edge,
    pub exit: Edge,
}

impl Counted {
    pub fn of(function: &Function, found: &Loop) -> Option<Self> {
        let Exit::Branch { condition, then, otherwise } = &function.blocks[found.header].exit else { return None };
        let stays_if_true = found.blocks.contains(&then.block);
        if stays_if_true == found.blocks.contains(&otherwise.block) {
            return None;
        }
        let (body, exit) = if stays_if_true { (then, otherwise) } else { (otherwise, then) };
        let inst = &function.insts[*condition];
        let (Op::Binary(comparison), &[left, right]) = (inst.op, &inst.args[..]) else { return None };
        let (test, lower, upper) = match (comparison, stays_if_true) {
            (Binary::Less, true) => (Test::Below, left, right),
            (Binary::LessEqual, true) => (Test::BelowOrAt, left, right),
            (Binary::Less, false) => (Test::BelowOrAt, right, left),
            (Binary::LessEqual, false) => (Test::Below, right, left),
            (Binary::NotEqual, true) | (Binary::Equal, false) => (Test::NotAt, left, right),
            _ => return None,
        };
        [(lower, upper, 1), (upper, lower, -1)].into_iter().find_map(|(counter, bound, direction)| {
            let step = step_of(function, found, counter)?;
            let nears_bound = if test == Test::NotAt { step.unsigned_abs() == 1 } else { step.signum() == direction };
            let (header, condition, body, exit) = (found.header, *condition, body.clone(), exit.clone());
            nears_bound.then_some(Self { header, counter, step, test, bound, condition, stays_if_true, body, exit })
        })
    }

    /// About how many rounds a loop has, if constants say.
    pub fn constant_rounds(&self, function: &Function, flow: &Flow) -> Option<u64> {
        let header = &function.blocks[self.header];
        let at = header.parameters.iter().take_while(|&&parameter| parameter != self.counter).count();
        let mut entries = function.blocks[flow.dominator[self.header]].exit.edges().into_iter();
        let first = function.constant(entries.find(|edge| edge.block == self.header)?.args[at])?;
        let distance = i128::from(function.constant(self.bound)? as i64) - i128::from(first as i64);
        Some((distance / i128::from(self.step) + i128::from(self.test == Test::BelowOrAt)).try_into().unwrap_or(0))
    }

    /// The most rounds that it can have.
    pub fn most_rounds(&self, ranges: &Ranges) -> u128 {
        let span = self.span(ranges.of(self.counter), ranges.of(self.bound));
        if self.test == Test::NotAt {
            return u128::MAX;
        }
        span.high.abs_diff(span.low) / u128::from(self.step.unsigned_abs()) + 1
    }

    /// The values that the counter has in the rounds from a first value up to a bound, if there are any.
    pub fn span(&self, first: Interval, bound: Interval) -> Interval {
        let gap = i128::from(self.test != Test::BelowOrAt);
        if self.step > 0 {
            Interval::new(first.low, (bound.high - gap).max(first.low))
        } else {
            Interval::new((bound.low + gap).min(first.high), first.high)
        }
    }
}

/// The constant that every round adds to a parameter of the loop's header, if there is one.
pub fn step_of(function: &Function, found: &Loop, parameter: Value) -> Option<i64> {
    let at = function.blocks[found.header].parameters.iter().position(|&known| known == parameter)?;
    let edges = found.blocks.iter().flat_map(|&block| function.blocks[block].exit.edges());
    let mut steps =
        edges.filter(|edge| edge.block == found.header).map(|edge| added(function, parameter, edge.args[at]));
    let first = steps.next()??;
    (first != 0 && steps.all(|step| step == Some(first))).then_some(first)
}

/// `next - parameter`, if `next` adds only constants to it.
fn added(function: &Function, parameter: Value, mut next: Value) -> Option<i64> {
    let mut total = 0i64;
    while next != parameter {
        let inst = &function.insts[next];
        let constant = function.constant(*inst.args.get(1)?)? as i64;
        total = match inst.op {
            Op::Binary(Binary::Add | Binary::WrapAdd) => total.checked_add(constant)?,
            Op::Binary(Binary::Subtract | Binary::WrapSubtract) => total.checked_sub(constant)?,
            _ => return None,
        };
        next = inst.args[0];
    }
    Some(total)
}
