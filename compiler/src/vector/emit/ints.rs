//! Arithmetic on ints and bools, with its checks. Each rule serves words and lanes of every width alike.

use super::Emitter;
use super::values::Held;
use crate::arith::{Binary, Unary};
use crate::ir::{Op, Value};
use crate::loops::Interval;
use crate::vector::analysis::{Passing, signed_width};
use crate::vector::code::{Change, Id, IntOp, Type, Width};

/// A word or lanes, and what they can hold.
pub(super) type Operand = (Id, Interval);

impl Emitter<'_> {
    /// The type in which to compute a value from ints that must be exact.
    pub(super) fn exact_type(&self, value: Value, ranges: &[Interval]) -> Type {
        let width = ranges.iter().map(|&range| signed_width(range)).fold(self.narrowest, Width::max);
        if self.varies(value) { Type::Lanes(width) } else { Type::Word }
    }

    fn widest_type(&self, value: Value) -> Type {
        self.exact_type(value, &[Interval::ANY])
    }

    pub(super) fn operand(&mut self, value: Value, ty: Type) -> Operand {
        (self.int(value, ty), self.range(value))
    }

    pub(super) fn int_unary(&mut self, value: Value, operation: Unary) -> Held {
        let (source, ty) = (self.function.insts[value].args[0], self.type_for(value));
        let may_fail = self.analysis.widths.may_fail(Op::Unary(operation), value);
        if may_fail && matches!(operation, Unary::Negate | Unary::Abs) {
            let int = self.int(source, self.widest_type(value));
            let is_least = self.build.with(IntOp::Equal, int, i64::MIN);
            self.bail_if(is_least, self.blame(value));
        }
        let result = match operation {
            Unary::Reinterpret if self.function.is_float(source) => self.floats(source, Width::W64),
            Unary::Not => {
                let condition = self.condition(source);
                let opposite = self.build.not(condition);
                return self.held_condition(opposite);
            }
            Unary::Negate if let Some(line) = self.line(value) => return line,
            Unary::Negate => {
                let int = self.int(source, ty);
                self.negated(int)
            }
            Unary::Abs => {
                let int = self.int(source, self.exact_type(value, &[self.range(source)]));
                let negated = self.negated(int);
                let size = self.extreme(IntOp::Max, int, negated);
                return self.held_unsigned(value, size);
            }
            Unary::Complement => {
                let int = self.int(source, ty);
                self.build.with(IntOp::Xor, int, -1)
            }
            Unary::Popcount => {
                let int = self.int(source, Type::Lanes(Width::W64));
                self.build.change(Change::Popcount, int, Width::W64)
            }
            _ if may_fail => {
                let allowed = Interval::allowed_by(operation);
                let int = self.int(source, self.exact_type(value, &[self.range(source), allowed]));
                self.require_within(int, allowed, self.blame(value));
                int
            }
            _ if let held @ (Held::Line { .. } | Held::Mask(_)) = self.get(source) => return held,
            _ => self.int(source, ty),
        };
        self.held_int(result)
    }

    /// A result that is not negative, and that may need its lanes' sign bit.
    fn held_unsigned(&mut self, value: Value, int: Id) -> Held {
        match self.type_for(value) {
            Type::Lanes(width) if width > self.build.width_of(int) => {
                Held::Lanes(self.build.resize(int, width, Change::ZeroExtend, Change::Truncate))
            }
            _ => self.held_int(int),
        }
    }

    fn held_condition(&self, condition: Id) -> Held {
        if self.build.type_of(condition) == Type::Word { Held::Word(condition) } else { Held::Mask(condition) }
    }

    pub(super) fn int_binary(&mut self, value: Value, operation: Binary) -> Held {
        use Binary::*;
        let [left, right] = [0, 1].map(|at| self.function.insts[value].args[at]);
        if let Some(Passing::Regrouped(_)) = self.analysis.totals.passing_of(value) {
            return self.fold_into_share(value, operation);
        }
        let are_bools = self.is_bool(left) && self.is_bool(right) && self.varies(value);
        if are_bools && matches!(operation, And | Or | Xor | Equal | NotEqual) {
            let [a, b] = [left, right].map(|operand| {
                let condition = self.condition(operand);
                self.build.mask(condition, self.narrowest)
            });
            let mask = self.plain(
                if matches!(operation, And | Or) { operation } else { Xor },
                (a, Interval::ANY),
                (b, Interval::ANY),
            );
            return Held::Mask(if operation == Equal { self.build.not(mask) } else { mask });
        }
        let checked =
            self.analysis.widths.may_fail(Op::Binary(operation), value).then(|| self.checked(value, operation));
        if let Some(line) = self.line(value) {
            return line;
        }
        let ty = match operation {
            _ if let Some(result) = checked => return self.held_int(result),
            Divide | Remainder => return self.divide(value, operation),
            ShiftLeft | ShiftRight | ShiftRightLogical => return self.shift(value, operation),
            Equal | NotEqual | Less | LessEqual | Min | Max => {
                self.exact_type(value, &[self.range(left), self.range(right)])
            }
            _ => self.type_for(value),
        };
        let [a, b] = [left, right].map(|operand| self.operand(operand, ty));
        let result = self.plain(operation, a, b);
        if operation.is_comparison() { self.held_condition(result) } else { self.held_int(result) }
    }

    /// An operation that has no check, or whose check is not needed.
    pub(super) fn plain(&mut self, operation: Binary, left: Operand, right: Operand) -> Id {
        use Binary::*;
        let (a, b) = (left.0, right.0);
        match operation {
            Add | WrapAdd => self.build.int(IntOp::Add, a, b),
            Subtract | WrapSubtract => self.build.int(IntOp::Subtract, a, b),
            Multiply | WrapMultiply => self.multiply(left, right),
            And => self.build.int(IntOp::And, a, b),
            Or => self.build.int(IntOp::Or, a, b),
            Xor => self.build.int(IntOp::Xor, a, b),
            Min => self.extreme(IntOp::Min, a, b),
            Max => self.extreme(IntOp::Max, a, b),
            Equal => self.build.int(IntOp::Equal, a, b),
            Less => self.build.int(IntOp::Less, a, b),
            NotEqual | LessEqual => {
                let opposite = self.build.int(if operation == NotEqual { IntOp::Equal } else { IntOp::Less }, b, a);
                self.build.not(opposite)
            }
            _ => unreachable!("{operation:?} has a rule of its own"),
        }
    }

    /// The result as a line, if the operands are lines and uniform words. It wraps.
    pub(super) fn line(&mut self, value: Value) -> Option<Held> {
        use Binary::*;
        let (inst, zero) = (&self.function.insts[value], self.build.word(0));
        let mut parts = |at: usize| match self.get(*inst.args.get(at)?) {
            Held::Word(origin) => Some([origin, zero]),
            Held::Line { origin, stride } => Some([origin, stride]),
            _ => None,
        };
        let (first, second) = (parts(0)?, parts(1));
        let (op, a, b) = match (inst.op, second) {
            _ if !self.varies(value) => return None,
            (Op::Unary(Unary::Negate), _) => (IntOp::Subtract, [zero; 2], first),
            (Op::Binary(Add | WrapAdd), Some(second)) => (IntOp::Add, first, second),
            (Op::Binary(Subtract | WrapSubtract), Some(second)) => (IntOp::Subtract, first, second),
            (Op::Binary(Multiply | WrapMultiply), Some([factor, stride])) if stride == zero => {
                (IntOp::Multiply, first, [factor; 2])
            }
            (Op::Binary(Multiply | WrapMultiply), Some(second)) if first[1] == zero => {
                (IntOp::Multiply, second, [first[0]; 2])
            }
            (Op::Binary(ShiftLeft), _) if let Some(count @ 0..64) = self.function.constant(inst.args[1]) => {
                (IntOp::Multiply, first, [self.build.word(1 << count); 2])
            }
            _ => return None,
        };
        Some(Held::Line { origin: self.build.int(op, a[0], b[0]), stride: self.build.int(op, a[1], b[1]) })
    }

    /// A sum, a difference or a product that might overflow. For a product, it bails out well before that.
    fn checked(&mut self, value: Value, operation: Binary) -> Id {
        let (ty, reason) = (self.widest_type(value), self.blame(value));
        let [mut left, mut right] = [0, 1].map(|at| self.operand(self.function.insts[value].args[at], ty));
        if operation == Binary::Multiply {
            if left.1.magnitude() < right.1.magnitude() {
                (left, right) = (right, left);
            }
            if !right.1.is_within(Interval::signed(48)) {
                right.1 = Interval::signed(32);
                self.require_within(right.0, right.1, reason);
            }
            let room = Interval::signed((right.1.magnitude() as u64).leading_zeros());
            if !left.1.is_within(room) {
                left.1 = room;
                self.require_within(left.0, room, reason);
            }
            return self.multiply(left, right);
        }
        // A sum has wrapped if its sign is unlike both operands', and a difference if it is unlike the first one's
        // while theirs differ.
        let result = self.plain(operation, left, right);
        let one = self.build.int(IntOp::Xor, left.0, result);
        let other = self.build.int(IntOp::Xor, right.0, if operation == Binary::Add { result } else { left.0 });
        let both = self.build.int(IntOp::And, one, other);
        self.bail_if_bits(both, Width::W64.sign(), reason);
        result
    }

    /// The low bits of a product.
    pub(super) fn multiply(&mut self, left: Operand, right: Operand) -> Id {
        let (left, right) = if self.build.as_constant(left.0).is_some() { (right, left) } else { (left, right) };
        let (a, b, ty) = (left.0, right.0, self.build.type_of(left.0));
        let both_fit = |half: Interval| left.1.is_within(half) && right.1.is_within(half);
        match self.build.as_constant(b) {
            _ if ty == Type::Word => self.build.int(IntOp::Multiply, a, b),
            Some(factor) if factor.is_power_of_two() => self.build.with(IntOp::ShiftLeft, a, factor.ilog2().into()),
            _ if ty.width() != Width::W64 => self.build.int(IntOp::Multiply, a, b),
            _ if both_fit(Interval::unsigned(32)) => self.build.int(IntOp::MultiplyUnsignedHalves, a, b),
            _ if both_fit(Interval::signed(32)) => self.build.int(IntOp::MultiplySignedHalves, a, b),
            Some(factor) if factor.count_ones() == 2 => {
                let [high, low] = [factor.ilog2(), factor.trailing_zeros()]
                    .map(|count| self.build.with(IntOp::ShiftLeft, a, count.into()));
                self.build.int(IntOp::Add, high, low)
            }
            _ => {
                let mut crossed = self.build.constant(ty, 0);
                for (one, other) in
                    [(left, b), (right, a)].into_iter().filter(|(one, _)| !one.1.is_within(Interval::unsigned(32)))
                {
                    let high = self.build.with(IntOp::ShiftRightLogical, one.0, 32);
                    let product = self.build.int(IntOp::MultiplyUnsignedHalves, high, other);
                    crossed = self.build.int(IntOp::Add, crossed, product);
                }
                let (low, crossed) = (
                    self.build.int(IntOp::MultiplyUnsignedHalves, a, b),
                    self.build.with(IntOp::ShiftLeft, crossed, 32),
                );
                self.build.int(IntOp::Add, low, crossed)
            }
        }
    }

    pub(super) fn negated(&mut self, int: Id) -> Id {
        let zero = self.build.constant(self.build.type_of(int), 0);
        self.build.int(IntOp::Subtract, zero, int)
    }

    /// A minimum or a maximum.
    fn extreme(&mut self, op: IntOp, a: Id, b: Id) -> Id {
        if self.build.type_of(a) != Type::Lanes(Width::W64) {
            return self.build.int(op, a, b);
        }
        let is_less = self.build.int(IntOp::Less, a, b);
        if op == IntOp::Min { self.build.select(is_less, a, b) } else { self.build.select(is_less, b, a) }
    }

    fn shift(&mut self, value: Value, operation: Binary) -> Held {
        let [shifted, count] = [0, 1].map(|at| self.function.insts[value].args[at]);
        if !self.range(count).is_within(Interval::SHIFTS) {
            let count = self.int(count, self.exact_type(count, &[self.range(count)]));
            self.require_within(count, Interval::SHIFTS, self.blame(value));
        }
        let range = self.range(shifted);
        let mut ty = match operation {
            Binary::ShiftLeft => self.type_for(value),
            _ if range.low >= 0 => self.exact_type(value, &[Interval::new(0, range.high >> 1)]),
            Binary::ShiftRight => self.exact_type(value, &[range]),
            _ => self.widest_type(value),
        };
        if ty == Type::Lanes(Width::W16) && self.function.constant(count).is_none() {
            ty = Type::Lanes(Width::W32);
        }
        let (a, count) = (self.int(shifted, ty), self.int(count, ty));
        match operation {
            Binary::ShiftLeft => {
                let result = self.build.int(IntOp::ShiftLeft, a, count);
                // Only the bits that were asked for are sure to be right.
                let Type::Lanes(width) = self.type_for(value) else { return Held::Word(result) };
                Held::Lanes(self.build.resize(result, width, Change::ZeroExtend, Change::Truncate))
            }
            Binary::ShiftRight if range.low < 0 => {
                let result = self.shift_right(a, count);
                self.held_int(result)
            }
            _ => {
                let result = self.build.int(IntOp::ShiftRightLogical, a, count);
                self.held_int(result)
            }
        }
    }

    /// An arithmetic shift.
    pub(super) fn shift_right(&mut self, a: Id, count: Id) -> Id {
        let ty = self.build.type_of(a);
        if ty != Type::Lanes(Width::W64) {
            return self.build.int(IntOp::ShiftRight, a, count);
        }
        let sign = self.build.constant(ty, Width::W64.sign());
        let biased = self.build.int(IntOp::Xor, a, sign);
        let [shifted, bias] = [biased, sign].map(|int| self.build.int(IntOp::ShiftRightLogical, int, count));
        self.build.int(IntOp::Subtract, shifted, bias)
    }
}
