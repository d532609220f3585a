//! Operators for the words of an [`Arithmetic`], so that a formula reads as one.
//!
//! `+`, `-`, `*` and `/` treat a value as a float, and `&`, `|`, `^`, `<<` and `>>` as its bits. Each operator is one
//! step, taken in the order written.

use super::{Arithmetic, Attempt};
use crate::arith::{Binary, Unary};
use std::ops;

pub const SIGN: u64 = 1 << 63;
pub const FRACTION: u64 = (1 << 52) - 1;

/// Adding this to a float below 2^51 rounds it to an integer, which then stands in the low bits of the sum.
pub const ROUNDER: f64 = 1.5 * power_of_two(52);

pub const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

pub struct Value<'a, A: Arithmetic> {
    arithmetic: &'a A,
    word: A::Word,
}

/// The result of a comparison.
pub struct Condition<'a, A: Arithmetic>(Value<'a, A>);

/// A value, or a constant given as a float or as bits.
pub trait Operand<A: Arithmetic> {
    fn word(self, arithmetic: &A) -> A::Word;
}

impl<A: Arithmetic> Operand<A> for Value<'_, A> {
    #[inline(always)]
    fn word(self, _: &A) -> A::Word {
        self.word
    }
}

impl<A: Arithmetic> Operand<A> for f64 {
    #[inline(always)]
    fn word(self, arithmetic: &A) -> A::Word {
        arithmetic.constant(self.to_bits())
    }
}

impl<A: Arithmetic> Operand<A> for u64 {
    #[inline(always)]
    fn word(self, arithmetic: &A) -> A::Word {
        arithmetic.constant(self)
    }
}

impl<'a, A: Arithmetic> Value<'a, A> {
    #[inline(always)]
    pub fn new(arithmetic: &'a A, word: A::Word) -> Self {
        Self { arithmetic, word }
    }

    /// `operand` as a value of the same arithmetic.
    #[inline(always)]
    pub fn sibling(self, operand: impl Operand<A>) -> Self {
        Self::new(self.arithmetic, operand.word(self.arithmetic))
    }

    #[inline(always)]
    fn unary(self, operation: Unary) -> Self {
        Self::new(self.arithmetic, self.arithmetic.unary(operation, self.word))
    }

    #[inline(always)]
    fn binary(self, operation: Binary, other: impl Operand<A>) -> Self {
        let other = self.sibling(other);
        Self::new(self.arithmetic, self.arithmetic.binary(operation, self.word, other.word))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.unary(Unary::FloatAbs)
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    #[inline(always)]
    pub fn wrapping_add(self, other: impl Operand<A>) -> Self {
        self.binary(Binary::WrapAdd, other)
    }

    #[inline(always)]
    pub fn wrapping_sub(self, other: impl Operand<A>) -> Self {
        self.binary(Binary::WrapSubtract, other)
    }

    /// This float with all but its first `bits` significant bits cleared.
    #[inline(always)]
    pub fn leading(self, bits: u32) -> Self {
        self & (u64::MAX << (53 - bits))
    }

    /// The exponent of this positive, normal float, as a float.
    #[inline(always)]
    pub fn exponent(self) -> Self {
        ((self >> 52) | ROUNDER) - (ROUNDER + 1023.0)
    }

    /// The entry of `table` at this index.
    #[inline(always)]
    pub fn look_up(self, table: &'static [u64]) -> Self {
        Self::new(self.arithmetic, self.arithmetic.lookup(table, self.word))
    }

    #[inline(always)]
    pub fn less(self, other: impl Operand<A>) -> Condition<'a, A> {
        Condition(self.binary(Binary::FloatLess, other))
    }

    #[inline(always)]
    pub fn at_most(self, other: impl Operand<A>) -> Condition<'a, A> {
        Condition(self.binary(Binary::FloatLessEqual, other))
    }

    #[inline(always)]
    pub fn equals(self, other: impl Operand<A>) -> Condition<'a, A> {
        Condition(self.binary(Binary::FloatEqual, other))
    }

    #[inline(always)]
    pub fn has_bits(self, bits: u64) -> Condition<'a, A> {
        Condition(self.binary(Binary::Equal, bits))
    }

    /// Whether `low <= self < high`, for positive bounds. Their bits are in the same order as the floats, and the
    /// offset moves `low` to the least int, so one comparison is enough.
    #[inline(always)]
    pub fn is_within(self, low: f64, high: f64) -> Condition<'a, A> {
        let offset = SIGN - low.to_bits();
        Condition(self.wrapping_add(offset).binary(Binary::Less, high.to_bits() + offset))
    }

    /// Makes this the result of a formula, which is right where `condition` holds.
    #[inline(always)]
    pub fn provided(self, condition: Condition<'a, A>) -> Attempt<A::Word> {
        Attempt { result: self.word, is_right: condition.0.word }
    }
}

impl<'a, A: Arithmetic> Condition<'a, A> {
    #[inline(always)]
    pub fn select(&self, yes: impl Operand<A>, no: impl Operand<A>) -> Value<'a, A> {
        let Value { arithmetic, word } = self.0;
        let (yes, no) = (self.0.sibling(yes), self.0.sibling(no));
        Value::new(arithmetic, arithmetic.select(word, yes.word, no.word))
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        let Value { arithmetic, word } = self.0;
        Self(Value::new(arithmetic, arithmetic.both(word, other.0.word)))
    }
}

impl<A: Arithmetic> Clone for Value<'_, A> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Arithmetic> Copy for Value<'_, A> {}

macro_rules! operators {
    ($($name:ident :: $method:ident => $operation:ident,)*) => {$(
        impl<A: Arithmetic, O: Operand<A>> ops::$name<O> for Value<'_, A> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: O) -> Self {
                self.binary(Binary::$operation, other)
            }
        }
    )*};
}

operators! {
    Add::add => FloatAdd,
    Sub::sub => FloatSubtract,
    Mul::mul => FloatMultiply,
    Div::div => FloatDivide,
    BitAnd::bitand => And,
    BitOr::bitor => Or,
    BitXor::bitxor => Xor,
    Shl::shl => ShiftLeft,
    Shr::shr => ShiftRightLogical,
}

/// The same for a constant on the left.
macro_rules! operators_of_constants {
    ($($name:ident :: $method:ident,)*) => {$(
        impl<'a, A: Arithmetic> ops::$name<Value<'a, A>> for f64 {
            type Output = Value<'a, A>;

            #[inline(always)]
            fn $method(self, other: Value<'a, A>) -> Value<'a, A> {
                other.sibling(self).$method(other)
            }
        }
    )*};
}

operators_of_constants! {
    Add::add,
    Sub::sub,
    Div::div,
}
