//! The elementary functions, each written once as a formula without branches over an [`Arithmetic`].
//!
//! Plain words and vector code take the same steps, so they give the same bits. Each formula also says whether it
//! covers its argument. Where it does, the result is within 1 ulp, and exact if a float can hold the true result.
//! Where it does not, the answer is that of [`Unary::apply`] or [`Binary::apply`], which have a slower way.
//!
//! There is no fused multiply-add. A product that must be exact has its factors cut short first, and a number that
//! needs more than 53 bits is the sum of a `high` and a `low` part.

mod arctangent;
mod circular;
mod exponential;
mod fixed;
mod hypotenuse;
mod logarithm;
mod power;
pub(super) mod scalar;
mod tangent;
#[cfg(test)]
mod tests;
mod value;

use super::{Binary, Unary};
use value::Value;
pub(crate) use value::{ROUNDER, power_of_two};

/// The steps that the formulas are made of. An implementation may compute them, or emit code that does.
pub trait Arithmetic {
    /// 64 bits: an int, a float's bits, or a condition. Ints and the bits of floats mix freely.
    type Word: Copy;

    fn constant(&self, word: u64) -> Self::Word;

    /// Only `FloatNegate`, `FloatAbs`, `Sqrt`, `Floor` and `Trunc`.
    fn unary(&self, operation: Unary, a: Self::Word) -> Self::Word;

    /// Only the four operators of floats, `WrapAdd`, `WrapSubtract`, `And`, `Or`, `Xor`, `ShiftLeft` and
    /// `ShiftRightLogical` by a constant, and the comparisons `FloatLess`, `FloatLessEqual`, `FloatEqual`, `Less`
    /// and `Equal`. A comparison gives a condition, which only `select` and `both` read.
    fn binary(&self, operation: Binary, a: Self::Word, b: Self::Word) -> Self::Word;

    fn select(&self, condition: Self::Word, yes: Self::Word, no: Self::Word) -> Self::Word;

    /// The condition that two conditions hold.
    fn both(&self, one: Self::Word, other: Self::Word) -> Self::Word;

    /// The index is in bounds whatever the function's arguments are.
    fn lookup(&self, table: &'static [u64], index: Self::Word) -> Self::Word;
}

/// What a formula gives. `result` means nothing unless the condition `is_right` holds.
#[derive(Clone, Copy, Debug)]
pub struct Attempt<W> {
    pub result: W,
    pub is_right: W,
}

/// Takes the steps of `operation`, or none if it has no formula.
#[inline(always)]
pub fn unary<A: Arithmetic>(arithmetic: &A, operation: Unary, x: A::Word) -> Option<Attempt<A::Word>> {
    let x = Value::new(arithmetic, x);
    Some(match operation {
        Unary::Exp => exponential::exp(x),
        Unary::Log => logarithm::log(x),
        Unary::Log2 => logarithm::log2(x),
        Unary::Log10 => logarithm::log10(x),
        Unary::Sin => circular::sin(circular::reduce(x, 0.0)),
        Unary::Cos => circular::sin(circular::reduce(x, 1.0)),
        Unary::Tan => tangent::tan(circular::reduce(x, 0.0)),
        Unary::Tanh => tangent::tanh(x),
        Unary::Atan => arctangent::atan(x),
        _ => return None,
    })
}

/// Takes the steps of `operation` on its left operand `x` and its right operand `y`, or none if it has no formula.
#[inline(always)]
pub fn binary<A: Arithmetic>(arithmetic: &A, operation: Binary, x: A::Word, y: A::Word) -> Option<Attempt<A::Word>> {
    let (x, y) = (Value::new(arithmetic, x), Value::new(arithmetic, y));
    Some(match operation {
        Binary::Pow => power::pow(x, y),
        Binary::Atan2 => arctangent::atan2(x, y),
        Binary::Hypot => hypotenuse::hypot(x, y),
        _ => return None,
    })
}
