//! Intervals of ints, and what each operation makes of them.

use crate::arith::{Binary, Unary};

/// The ints from `low` to `high`, both included. It may reach past the ints of the language, to show an overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ANY: Self = Self::signed(64);
    pub const BOOL: Self = Self::unsigned(1);
    /// The counts that a shift accepts.
    pub const SHIFTS: Self = Self::unsigned(6);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn only(int: i64) -> Self {
        Self::new(int as i128, int as i128)
    }

    pub const fn signed(bits: u32) -> Self {
        Self::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self::new(0, (1 << bits) - 1)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn contains(self, int: i128) -> bool {
        self.low <= int && int <= self.high
    }

    /// The largest distance from 0.
    pub fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// If nothing lies in both, the code cannot be reached, and the nearest end of `other` will do.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.low.clamp(other.low, other.high), self.high.clamp(other.low, other.high))
    }

    /// The results before any check or wrapping, so they lie outside [`Self::ANY`] if the operation may overflow.
    pub fn of_binary(operation: Binary, left: Self, right: Self) -> Self {
        use Binary::*;
        let counts = right.intersection(Self::SHIFTS);
        match operation {
            Add | WrapAdd => Self::new(left.low + right.low, left.high + right.high),
            Subtract | WrapSubtract => Self::new(left.low - right.high, left.high - right.low),
            Multiply | WrapMultiply => Self::corners(left, right, |a, b| a * b),
            Divide if !right.contains(0) => Self::corners(left, right, |a, b| a / b),
            Divide if right.low == 0 => left.union(Self::only(0)),
            Divide => Self::new(-left.magnitude(), left.magnitude()),
            Remainder => {
                let most = (right.magnitude() - 1).max(0);
                Self::new(left.low.clamp(-most, 0), left.high.clamp(0, most))
            }
            ShiftLeft => Self::corners(left, counts, |a, count| a << count),
            ShiftRight => Self::corners(left, counts, |a, count| a >> count),
            ShiftRightLogical if left.low >= 0 => Self::corners(left, counts, |a, count| a >> count),
            ShiftRightLogical if counts.low > 0 => Self::unsigned(64 - counts.low as u32),
            And if left.low >= 0 && right.low >= 0 => Self::new(0, left.high.min(right.high)),
            And if left.low >= 0 => Self::new(0, left.high),
            And if right.low >= 0 => Self::new(0, right.high),
            And | Or | Xor => left.union(right).all_bits(),
            Min => Self::new(left.low.min(right.low), left.high.min(right.high)),
            Max => Self::new(left.low.max(right.low), left.high.max(right.high)),
            _ if operation.is_comparison() => Self::BOOL,
            _ => Self::ANY,
        }
    }

    /// Likewise. A conversion to a narrow type gives its operand back.
    pub fn of_unary(operation: Unary, operand: Self) -> Self {
        use Unary::*;
        match operation {
            Negate => Self::new(-operand.high, -operand.low),
            Abs => Self::new(0, operand.magnitude()),
            Complement => Self::new(!operand.high, !operand.low),
            Not | IsNan | IsInf => Self::BOOL,
            Popcount => Self::new(0, 64),
            IntToChar | IntToUint8 | IntToInt32 | IntToUint32 => operand,
            _ => Self::ANY,
        }
    }

    /// The results for which an operation that checks its result does not raise.
    pub fn allowed_by(operation: Unary) -> Self {
        match operation {
            Unary::IntToChar | Unary::IntToUint8 => Self::unsigned(8),
            Unary::IntToInt32 => Self::signed(32),
            Unary::IntToUint32 => Self::unsigned(32),
            _ => Self::ANY,
        }
    }

    /// All the ints that have no more bits than these.
    fn all_bits(self) -> Self {
        let bits = 128 - self.high.max(!self.low).max(0).leading_zeros();
        if self.low >= 0 { Self::unsigned(bits) } else { Self::signed(bits + 1) }
    }

    /// For an operation that only rises or only falls with each operand.
    fn corners(left: Self, right: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let first = apply(left.low, right.low);
        let others = [apply(left.low, right.high), apply(left.high, right.low), apply(left.high, right.high)];
        others.into_iter().fold(Self::new(first, first), |all, int| all.union(Self::new(int, int)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_its_interval() {
        use Binary::*;
        let edges = [i64::MIN, -70, -3, -1, 0, 1, 2, 5, 63, 64, 1 << 40, i64::MAX];
        let spans = || (0..edges.len()).flat_map(|from| (from..edges.len()).map(move |to| (from, to)));
        let interval = |(from, to): (usize, usize)| Interval::new(edges[from].into(), edges[to].into());
        let operations = [Add, Subtract, Multiply, Divide, Remainder, ShiftRight, ShiftRightLogical, And, Or, Xor, Min];
        for (operation, left) in operations.into_iter().flat_map(|op| spans().map(move |span| (op, span))) {
            for right in spans() {
                let results = Interval::of_binary(operation, interval(left), interval(right));
                for (a, b) in (left.0..=left.1).flat_map(|a| (right.0..=right.1).map(move |b| (edges[a], edges[b]))) {
                    if let Ok(word) = operation.apply(a as u64, b as u64) {
                        assert!(results.contains((word as i64).into()), "{operation:?} of {a} and {b}");
                    }
                }
            }
        }
    }
}
