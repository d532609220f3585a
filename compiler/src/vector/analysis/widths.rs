//! How narrow each int's lanes can be: as narrow as its range, or as the bits of it that later code uses.
//!
//! Lanes of some width hold an int modulo two to that width. If its range fits them, as signed or as unsigned ints,
//! that is the int itself.

use super::{Passing, Totals};
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::{BlockId, Op, Value};
use crate::loops::{Interval, Ranges};
use crate::types::{TypeId, Types};
use crate::vector::code::Width;
use crate::vector::round::{Round, Source};
use crate::vector::{Assumptions, Kernel, MOST_ROUNDS};

pub struct Widths {
    pub ranges: Ranges,
    assumed: Table<Value, Interval>,
    widths: Table<Value, Width>,
    /// For each total, whether its lanes could grow so large that the serial sum might overflow.
    may_overflow: Vec<bool>,
}

/// The narrowest lanes that hold a range as signed ints.
pub fn signed_width(range: Interval) -> Width {
    Width::ALL.into_iter().find(|width| range.is_within(Interval::signed(width.bits()))).unwrap_or(Width::W64)
}

fn any_width(range: Interval) -> Width {
    let unsigned = Width::ALL.into_iter().find(|width| range.is_within(Interval::unsigned(width.bits())));
    signed_width(range).min(unsigned.unwrap_or(Width::W64))
}

impl Widths {
    /// A lane's share of a checked sum stays within this, and the total that it joins within 32 times as much.
    pub const SHARE: Interval = Interval::signed(56);

    pub fn new(types: &Types, kernel: &Kernel, round: &Round, totals: &Totals, assumptions: &Assumptions) -> Self {
        let function = &round.function;
        let (wants_range, mut assumed) =
            (wanting_range(round, totals), Table::filled(function.insts.len(), Interval::ANY));
        let is_int = |value: Value| {
            !function.insts[value].op.gives_address() && function.insts[value].ty.as_read() == TypeId::INT
        };
        for &(parameter, source) in round.sources.iter().filter(|(parameter, _)| is_int(*parameter)) {
            match source {
                Source::Fixed(word) if wants_range[parameter] => assumed[parameter] = assumptions.word(word),
                Source::Induction(word, step) => assumed[parameter] = assumptions.induction(kernel, word, step),
                _ => {}
            }
        }
        for (_, value) in round.instructions().filter(|&(_, value)| is_int(value)) {
            match function.insts[value].op {
                Op::Load | Op::Length if wants_range[value] => {
                    assumed[value] = assumptions.guess(function.insts[value].site)
                }
                Op::Unary(Unary::FloatToInt) => assumed[value] = assumptions.guess(function.insts[value].site),
                _ => {}
            }
        }
        let mut ranges = Ranges::assuming(function, &round.flow, types, |value| assumed[value]);
        let carried = round.loops.iter().flat_map(|inner| function.blocks[inner.header].parameters.iter().copied());
        let is_open =
            |&value: &Value| is_int(value) && wants_range[value] && !ranges.of(value).is_within(Interval::signed(48));
        let open: Vec<_> = carried.filter(is_open).filter(|&value| totals.passing_of(value).is_none()).collect();
        if !open.is_empty() {
            open.into_iter().for_each(|value| assumed[value] = assumptions.guess(function.insts[value].site));
            ranges = Ranges::assuming(function, &round.flow, types, |value| assumed[value]);
        }
        let widths = Table::filled(function.insts.len(), Width::W16);
        let mut own = Self { ranges, assumed, widths, may_overflow: vec![false; totals.passing.len()] };
        let rounds = own.most_rounds(kernel, round);
        let of_totals: Vec<_> =
            (0..totals.passing.len()).map(|number| own.total_width(round, totals, number, rounds)).collect();
        while own.spread_demands(types, round, totals, &of_totals) {}
        for (&version, &number) in &totals.versions {
            own.widths[version] = of_totals[number];
        }
        own
    }

    pub fn of(&self, value: Value) -> Width {
        self.widths[value]
    }

    /// What has been assumed about a value, if that needs a check.
    pub fn assumption(&self, value: Value) -> Option<Interval> {
        Some(self.assumed[value])
            .filter(|&assumed| !self.ranges.unchecked(value).intersection(Interval::ANY).is_within(assumed))
    }

    /// Whether the result of an instruction that checks it may lie outside what it allows.
    pub fn may_fail(&self, op: Op, value: Value) -> bool {
        let allowed = match op {
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply) => Interval::ANY,
            Op::Unary(operation) if operation.can_raise() => Interval::allowed_by(operation),
            _ => return false,
        };
        !self.ranges.unchecked(value).is_within(allowed)
    }

    pub fn may_overflow(&self, total: usize) -> bool {
        self.may_overflow[total]
    }

    /// How many rounds one call can run. The kernel checks that its counter stays in its range.
    fn most_rounds(&self, kernel: &Kernel, round: &Round) -> i128 {
        let is_counter = |source: &Source| matches!(*source, Source::Induction(word, _) if word == kernel.counter_word);
        let counter = round.sources.iter().find(|(_, source)| is_counter(source));
        let range = counter.map_or(Interval::ANY, |&(counter, _)| self.ranges.of(counter));
        ((range.high - range.low) / i128::from(kernel.counted.step.unsigned_abs()) + 1).min(MOST_ROUNDS.into())
    }

    fn total_width(&mut self, round: &Round, totals: &Totals, number: usize, rounds: i128) -> Width {
        use Binary::*;
        let Passing::Regrouped(operation @ (Add | WrapAdd | Min | Max | And | Or | Xor)) = totals.passing[number]
        else {
            return Width::W64;
        };
        let is_own = |value: &Value| totals.versions.get(value) == Some(&number);
        let (mut all, mut most_added, mut is_looping) = (Interval::only(0), 0, false);
        for (block, value) in round.instructions().filter(|(_, value)| is_own(value)) {
            let inst = &round.function.insts[value];
            for &operand in inst.args.iter().filter(|operand| matches!(inst.op, Op::Binary(_)) && !is_own(operand)) {
                let range = self.ranges.at(operand, block);
                (all, most_added) = (all.union(range), most_added + range.magnitude());
                is_looping |= round.loop_of[block].is_some();
            }
        }
        if !matches!(operation, Add | WrapAdd) {
            // The ends of the lanes' range stand for "nothing yet".
            return signed_width(Interval::new(all.low - 1, all.high + 1));
        }
        let most = if is_looping { Interval::ANY.high } else { most_added * ((rounds + 3) / 4) };
        let shares = Interval::new(-most, most);
        self.may_overflow[number] = operation == Add && !shares.is_within(Self::SHARE);
        signed_width(shares)
    }

    /// Widens the operands of each instruction to what it needs of them. Tells whether a loop's parameter has widened.
    fn spread_demands(&mut self, types: &Types, round: &Round, totals: &Totals, of_totals: &[Width]) -> bool {
        let (function, mut is_changed) = (&round.function, false);
        for &id in round.flow.order.iter().rev() {
            let block = &function.blocks[id];
            for edge in block.exit.edges() {
                for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                    let is_checked = self.assumption(parameter).is_some();
                    is_changed |= self.demand(argument, if is_checked { Width::W64 } else { self.widths[parameter] });
                }
            }
            for &value in block.insts.iter().rev() {
                let inst = &function.insts[value];
                let own = totals.versions.get(&value).map_or(self.widths[value], |&number| of_totals[number]);
                for (at, &arg) in inst.args.iter().enumerate() {
                    let needed = match inst.op {
                        Op::Store if at == 1 && types.size(inst.ty) <= 4 => Width::W32,
                        op if !inst.ty.is_float() && keeps_low_bits(op, at) && !self.may_fail(op, value) => own,
                        _ => Width::W64,
                    };
                    is_changed |= self.demand(arg, needed);
                }
            }
        }
        is_changed
    }

    fn demand(&mut self, value: Value, needed: Width) -> bool {
        let width = needed.min(any_width(self.ranges.of(value)));
        let is_wider = width > self.widths[value];
        self.widths[value] = self.widths[value].max(width);
        is_wider
    }

    /// What an operand can be where it is used.
    pub fn at(&self, value: Value, block: BlockId) -> Interval {
        self.ranges.at(value, block)
    }
}

/// Whether the low bits of the result depend only on the low bits of an operand.
fn keeps_low_bits(op: Op, operand: usize) -> bool {
    use Binary::*;
    use Unary::*;
    match op {
        Op::Binary(Add | Subtract | Multiply | WrapAdd | WrapSubtract | WrapMultiply | And | Or | Xor) => true,
        Op::Binary(ShiftLeft) => operand == 0,
        Op::Unary(Negate | Complement | Reinterpret | IntToChar | IntToUint8 | IntToInt32 | IntToUint32) => true,
        Op::Select => operand > 0,
        _ => false,
    }
}

/// The ints whose size decides how much an operation on lanes costs.
fn wanting_range(round: &Round, totals: &Totals) -> Table<Value, bool> {
    use Binary::*;
    let function = &round.function;
    let (mut wants, mut is_changed) = (Table::filled(function.insts.len(), false), true);
    while std::mem::take(&mut is_changed) {
        for block in round.flow.order.iter().rev().map(|&id| &function.blocks[id]) {
            for edge in block.exit.edges() {
                for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                    if wants[parameter] {
                        is_changed |= !std::mem::replace(&mut wants[argument], true);
                    }
                }
            }
            for &value in block.insts.iter().rev() {
                let inst = &function.insts[value];
                let operands_want = match inst.op {
                    _ if let Some(passing) = totals.passing_of(value) => {
                        matches!(passing, Passing::Regrouped(Min | Max))
                    }
                    Op::Binary(Add | Subtract | Multiply) => true,
                    Op::Binary(Divide | Remainder) => function.constant(inst.args[1]).is_none(),
                    Op::Unary(Unary::IntToFloat | Unary::IntToFloat32 | Unary::Abs | Unary::Negate) => true,
                    // A sum of `int32`s that goes back into one would otherwise need lanes twice as wide.
                    Op::Unary(Unary::IntToInt32) => function.insts[inst.args[0]].op != Op::Load,
                    Op::Binary(WrapAdd | WrapSubtract | Min | Max | ShiftRight) | Op::Select => wants[value],
                    _ => false,
                };
                for &arg in inst.args.iter().filter(|_| operands_want) {
                    is_changed |= !std::mem::replace(&mut wants[arg], true);
                }
            }
        }
    }
    wants
}
