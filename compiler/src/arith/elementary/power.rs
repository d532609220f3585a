//! `pow`, as `exp(y log(x))`.
//!
//! The exponential turns an absolute error in `y log(x)` into a relative one. So the logarithm is taken to within
//! 2^-69, as the sum of two floats, and the formula covers only `|y| <= 2048`.

use super::exponential::exp_of_sum;
use super::fixed;
use super::logarithm::LN_2;
use super::value::{FRACTION, ROUNDER, SIGN, Value};
use super::{Arithmetic, Attempt};

/// The significands from 1 to 2 are cut into this many intervals.
const INTERVALS: usize = 256;

/// For each interval, `inverse` is the multiple of 2^-13 nearest to the inverse of its middle.
struct Logarithms {
    /// `-log(inverse)`, rounded to a multiple of 2^-42.
    high: [u64; INTERVALS],
    /// The first `INVERSE_BITS` bits of `inverse`, then the first bits of what `high` lacks, both as floats.
    inverse_and_low: [u64; INTERVALS],
}

const INVERSE_BITS: u64 = 24;

static LOGARITHMS: Logarithms = {
    const UNIT: i128 = 1 << 13;
    let mut table = Logarithms { high: [0; INTERVALS], inverse_and_low: [0; INTERVALS] };
    let (mut index, mut previous, mut logarithm) = (0, UNIT, 0);
    while index < INTERVALS {
        let middle = 1.0 + (index as f64 + 0.5) / INTERVALS as f64;
        let units = (UNIT as f64 / middle + 0.5) as i128;
        logarithm += 2 * fixed::atanh(previous - units, previous + units);
        let (high, low) = fixed::split(logarithm, 42);
        table.high[index] = high.to_bits();
        table.inverse_and_low[index] = (units as f64 / UNIT as f64).to_bits() | low.to_bits() >> INVERSE_BITS;
        previous = units;
        index += 1;
    }
    table
};

/// The minimax polynomial for `(log(1 + r) - r) / r^2` on `|r| <= 2^-9 + 2^-14`. The logarithm's error is 2^-70.
const SERIES: [f64; 5] = [-0.5, 0.3333333333321226, -0.24999999999867678, 0.20000086280188872, -0.16666749359453673];

/// `pow(x, 2.0)` is `x * x` for every `x`, so a compiler may write one for the other.
#[inline(always)]
pub fn pow<'a, A: Arithmetic>(x: Value<'a, A>, y: Value<'a, A>) -> Attempt<A::Word> {
    let is_square = y.equals(2.0);
    let base = is_square.select(1.0, x);
    let size = base.abs();
    let is_zero = base.equals(0.0);

    // A base of zero makes `y log(x)` infinite, or NaN if `y` is zero too. `exp_of_sum` covers only the case of -inf.
    let (high, low) = log_of_significand(size);
    let k = size.exponent();
    let (high, low) = (k * LN_2.0 + high, k * LN_2.1 + low);
    let log_high = (high + low).leading(26);
    let log_low = (high - log_high) + low;
    let y_high = y.leading(26);
    let product = y_high * is_zero.select(f64::NEG_INFINITY, log_high);
    let (magnitude, is_in_range) = exp_of_sum(product, Some((y - y_high) * log_high + y * log_low));

    // A base with its sign bit set needs an integer `y`, and keeps that bit if `y` is odd.
    let rounded = y + ROUNDER;
    let sign = base & SIGN;
    let has_real_result = sign.has_bits(0).select(y, rounded - ROUNDER).equals(y);
    let result = magnitude | (sign & (rounded << 63));

    let is_normal_or_zero = is_zero.select(1.0, size).is_within(f64::MIN_POSITIVE, f64::INFINITY);
    let is_right = is_in_range.and(has_real_result).and(is_normal_or_zero).and(y.abs().at_most(2048.0));
    is_square.select(x * x, result).provided(is_right)
}

/// With `m` the significand of `x` and `r = m inverse - 1`, this is `-log(inverse) + log(1 + r)`. The high part is a
/// multiple of 2^-42, and the low part is below 2^-18.
#[inline(always)]
fn log_of_significand<A: Arithmetic>(x: Value<A>) -> (Value<A>, Value<A>) {
    let index = (x >> 44) & (INTERVALS as u64 - 1);
    let entry = index.look_up(&LOGARITHMS.inverse_and_low);
    let inverse = entry & !(u64::MAX >> INVERSE_BITS);

    // Both parts of `r` are exact.
    let m = (x & FRACTION) | 1.0;
    let m_high = m.leading(30);
    let r_high = m_high * inverse - 1.0;
    let r_low = (m - m_high) * inverse;
    let r = r_high + r_low;

    let [c0, c1, c2, c3, c4] = SERIES;
    let r2 = r * r;
    let series = (c0 + r * c1) + r2 * ((c2 + r * c3) + r2 * c4);
    (index.look_up(&LOGARITHMS.high) + r_high, ((entry << INVERSE_BITS) + r_low) + r2 * series)
}
