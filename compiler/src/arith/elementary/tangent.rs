//! `tan` and `tanh`, which differ only in some signs.
//!
//! With `x = j / 16 + d`, a table gives the tangent `a` of the first term and Taylor's series the tangent `b` of the
//! second. The tangent of their sum is `(a + b) / (1 - sign a b)`, where `sign` is 1 for `tan` and -1 for `tanh`.
//! That is computed as `a + b` and a small correction, so that the division's error hardly counts.

use super::circular::Reduced;
use super::fixed::{self, ONE, Table};
use super::value::{ROUNDER, SIGN, Value};
use super::{Arithmetic, Attempt};

const STEPS_IN_ONE: i128 = 16;

static CIRCULAR: Table<16> = tangents(1);
static HYPERBOLIC: Table<512> = tangents(-1);

/// The tangents of the first `N` multiples of 1/16.
const fn tangents<const N: usize>(sign: i128) -> Table<N> {
    // Lambert's continued fraction gives the first: `x / (1 - sign x^2 / (3 - sign x^2 / (5 - ...)))`.
    let x = ONE / STEPS_IN_ONE;
    let (mut level, mut denominator) = (21, 23 * ONE);
    while level > 0 {
        denominator = level * ONE - sign * fixed::divide(x / STEPS_IN_ONE, denominator);
        level -= 2;
    }
    let first = fixed::divide(x, denominator);

    let mut table = Table::ZEROS;
    let (mut j, mut tangent) = (0, 0);
    while j < N {
        table.set(j, tangent);
        tangent = fixed::divide(tangent + first, ONE - sign * fixed::multiply(tangent, first));
        j += 1;
    }
    table
}

#[inline(always)]
pub fn tan<A: Arithmetic>(angle: Reduced<A>) -> Attempt<A::Word> {
    let Reduced { quadrant, r, excess, is_right } = angle;
    let sign = r & SIGN;
    let (high, low) = tangent(r.abs(), &CIRCULAR, 1.0);
    let low = low - (excess ^ sign) * (1.0 + high * high);
    let even = high + low;

    // In an odd quadrant the result is `-1 / (high + low)`. A step of Newton's method corrects a short estimate.
    let inverse = -1.0 / even;
    let (estimate, short) = (inverse.leading(26), high.leading(26));
    let odd = estimate + inverse * ((1.0 + estimate * short) + estimate * ((high - short) + low));

    ((quadrant & 1).has_bits(0).select(even, odd) ^ sign).provided(is_right)
}

#[inline(always)]
pub fn tanh<A: Arithmetic>(x: Value<A>) -> Attempt<A::Word> {
    // From 20 on, the result rounds to 1.
    let size = x.abs();
    let (high, low) = tangent(size.less(20.0).select(size, 20.0), &HYPERBOLIC, -1.0);
    ((high + low) | (x & SIGN)).provided(x.equals(x))
}

/// The tangent of a positive `x` within the table, as a high and a low part.
#[inline(always)]
fn tangent<'a, A: Arithmetic, const N: usize>(
    x: Value<'a, A>,
    table: &'static Table<N>,
    sign: f64,
) -> (Value<'a, A>, Value<'a, A>) {
    let rounder = ROUNDER / STEPS_IN_ONE as f64;
    let rounded = x + rounder;
    let d = x - (rounded - rounder);
    let j = rounded & (N as u64 - 1);
    let a = j.look_up(&table.high);

    let z = d * d;
    let series = (sign / 3.0 + z * (2.0 / 15.0)) + (z * z) * (sign * 17.0 / 315.0 + z * (62.0 / 2835.0));
    let b_low = d * z * series;
    let b = d + b_low;
    let product = a * b;
    let correction = product * (a + b) / (sign - product);

    let high = a + d;
    (high, (((a - high) + d) + j.look_up(&table.low) + b_low) + correction)
}
