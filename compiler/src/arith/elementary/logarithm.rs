//! `log`, `log2` and `log10`.
//!
//! With `x = 2^k (1 + f)` and `1 + f` between `sqrt(1/2)` and `sqrt(2)`, the logarithm is `k log(2) + log(1 + f)`.
//! For `s = f / (2 + f)`, `log(1 + f)` is `2 atanh(s)`, whose series needs only the odd powers. It is summed as
//! `f - f^2 / 2` and a small rest, so that the rounding of `s` hardly counts.

use super::fixed::{self, Fixed};
use super::value::{FRACTION, Value};
use super::{Arithmetic, Attempt};
use std::f64::consts::FRAC_1_SQRT_2;

/// The minimax polynomial in `z = s^2` for `(2 atanh(s) / s - 2) / z`. The logarithm's relative error is 2^-59.
const SERIES: [f64; 7] = [
    0.6666666666666734,
    0.39999999999417013,
    0.2857142874192989,
    0.22222198614789082,
    0.18183562390799804,
    0.1531409529376214,
    0.14795542097425016,
];

/// The high part has 42 bits, so its product with any exponent is exact.
pub const LN_2: (f64, f64) = fixed::split(fixed::LN_2, 42);

/// `10 = 2^3 (9 + 1) / (9 - 1)`.
const LN_10: Fixed = 3 * fixed::LN_2 + 2 * fixed::atanh(1, 9);

const LOG2_E: (f64, f64) = fixed::split(fixed::divide(fixed::ONE, fixed::LN_2), 25);
const LOG10_E: (f64, f64) = fixed::split(fixed::divide(fixed::ONE, LN_10), 25);
const LOG10_2: (f64, f64) = fixed::split(fixed::divide(fixed::LN_2, LN_10), 42);

#[inline(always)]
pub fn log<A: Arithmetic>(x: Value<A>) -> Attempt<A::Word> {
    let Parts { k, f, half_square, rest } = Parts::of(x);
    finish(x, k * LN_2.0 + (f + ((rest + k * LN_2.1) - half_square)))
}

#[inline(always)]
pub fn log2<A: Arithmetic>(x: Value<A>) -> Attempt<A::Word> {
    let parts = Parts::of(x);
    let (sum, low) = parts.scale_and_add(LOG2_E, parts.k);
    finish(x, sum + low)
}

#[inline(always)]
pub fn log10<A: Arithmetic>(x: Value<A>) -> Attempt<A::Word> {
    let parts = Parts::of(x);
    let (sum, low) = parts.scale_and_add(LOG10_E, parts.k * LOG10_2.0);
    finish(x, sum + (low + parts.k * LOG10_2.1))
}

/// `log(x) = k log(2) + f - half_square + rest`.
struct Parts<'a, A: Arithmetic> {
    k: Value<'a, A>,
    f: Value<'a, A>,
    half_square: Value<'a, A>,
    rest: Value<'a, A>,
}

impl<'a, A: Arithmetic> Parts<'a, A> {
    #[inline(always)]
    fn of(x: Value<'a, A>) -> Self {
        // This carries into the exponent just when the significand reaches `sqrt(2)`.
        let carried = x.wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
        let significand = (carried & FRACTION).wrapping_add(FRAC_1_SQRT_2);
        let f = significand - 1.0;
        let s = f / (significand + 1.0);
        let half_square = f * 0.5 * f;

        let [c0, c1, c2, c3, c4, c5, c6] = SERIES;
        let z = s * s;
        let z2 = z * z;
        let series = ((c0 + z * c1) + z2 * (c2 + z * c3)) + (z2 * z2) * ((c4 + z * c5) + z2 * c6);
        Self { k: carried.exponent(), f, half_square, rest: s * (half_square + z * series) }
    }

    /// `whole + factor log(1 + f)` as a high and a low part. `whole` is zero, or the greater of the two terms.
    #[inline(always)]
    fn scale_and_add(&self, factor: (f64, f64), whole: Value<'a, A>) -> (Value<'a, A>, Value<'a, A>) {
        let high = (self.f - self.half_square).leading(26);
        let low = ((self.f - high) - self.half_square) + self.rest;
        let product = high * factor.0;
        let sum = whole + product;
        (sum, (((whole - sum) + product) + high * factor.1) + low * (factor.0 + factor.1))
    }
}

/// The formulas cover the positive, normal floats, and this adds zero.
#[inline(always)]
fn finish<'a, A: Arithmetic>(x: Value<'a, A>, result: Value<'a, A>) -> Attempt<A::Word> {
    let is_zero = x.equals(0.0);
    let is_right = is_zero.select(1.0, x).is_within(f64::MIN_POSITIVE, f64::INFINITY);
    is_zero.select(f64::NEG_INFINITY, result).provided(is_right)
}
