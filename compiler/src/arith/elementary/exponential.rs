//! `exp`, which is also the second half of `pow`.
//!
//! With `x = n ln(2) / 512 + r`, the result is `2^(n / 512) exp(r)`. A table gives the first factor, and `r` is so
//! small that Taylor's series to the fourth degree gives the second.

use super::fixed;
use super::value::{Condition, ROUNDER, Value};
use super::{Arithmetic, Attempt};
use std::f64::consts::LOG2_E;

const STEPS: usize = 512;

/// The high part has 33 bits, so its product with any `n` is exact.
const STEP: (f64, f64) = fixed::split(fixed::LN_2 / STEPS as i128, 42);

/// Shifting `n` this far puts `n / 512` in a float's exponent, and `j = n % 512` at the top of its fraction.
const TO_EXPONENT: u64 = 43;

/// Such a float has the significand `1 + j / 512`. These bits of entry `j` say by how many ulps that is more than
/// `2^(j / 512)`, rounded.
const EXCESS: u64 = (1 << 49) - 1;

/// The bits above `EXCESS` are chosen so that the whole entry, read as a float, is near the relative error of that
/// rounding. Three bits of precision are enough there, and they save a second lookup.
static POWERS: [u64; STEPS] = {
    let ratio = fixed::exp(fixed::LN_2 / STEPS as i128);
    let mut table = [0; STEPS];
    let (mut j, mut power) = (1, ratio);
    while j < STEPS {
        let rounded = fixed::to_float(power);
        let excess = (1.0 + j as f64 / STEPS as f64).to_bits() - rounded.to_bits();
        let error = fixed::to_float(fixed::rounding_error(power)) / rounded;
        let nearest = (error.to_bits() - excess + EXCESS / 2) & !EXCESS;
        table[j] = nearest | excess;
        power = fixed::multiply(power, ratio);
        j += 1;
    }
    table
};

#[inline(always)]
pub fn exp<A: Arithmetic>(x: Value<A>) -> Attempt<A::Word> {
    let (result, is_right) = exp_of_sum(x, None);
    result.provided(is_right)
}

/// The exponential of `high + low`, where `low` is below 2^-14. It is right unless it overflows, is subnormal or
/// comes close to either.
#[inline(always)]
pub fn exp_of_sum<'a, A: Arithmetic>(
    high: Value<'a, A>,
    low: Option<Value<'a, A>>,
) -> (Value<'a, A>, Condition<'a, A>) {
    // The low bits of `rounded` are `n` plus the bias of an exponent.
    let rounder = ROUNDER + 1023.0 * STEPS as f64;
    let rounded = high * (STEPS as f64 * LOG2_E) + rounder;
    let n = rounded - rounder;
    let r = match low {
        Some(low) => (high - n * STEP.0) + (low - n * STEP.1),
        None => (high - n * STEP.0) - n * STEP.1,
    };

    let entry = (rounded & (STEPS as u64 - 1)).look_up(&POWERS);
    let scale = (rounded << TO_EXPONENT).wrapping_sub(entry & EXCESS);
    let r2 = r * r;
    let growth = (entry + r) + r2 * ((0.5 + r * (1.0 / 6.0)) + r2 * (1.0 / 24.0));

    let vanishes = high.less(-746.0);
    let is_right = vanishes.select(0.0, high).abs().less(707.0);
    (vanishes.select(0.0, scale + scale * growth), is_right)
}
