//! `sin`, and the reduction of an angle, which `tan` shares. `cos` is the sine of a quarter turn more.
//!
//! With `x = n pi / 2 + r` and `|r| <= pi / 4`, each result is the sine or the cosine of `r`, or its negative.

use super::value::{Condition, ROUNDER, SIGN, Value, power_of_two};
use super::{Arithmetic, Attempt};
use std::f64::consts::FRAC_2_PI;

/// `pi / 2` cut off after 23 bits, the next 23 bits, and the float nearest to the rest. The products of the first
/// two with an `n` below 2^30 are exact.
const HALF_PI: [f64; 3] = [1.570796251296997, 7.549789415861596e-8, 5.390302858158119e-15];

/// The minimax polynomial in `z = r^2` for `(r - sin(r)) / r^3`. The sine's relative error is 2^-57.
const SINE: [f64; 6] = [
    0.1666666666666663,
    -0.008333333333321912,
    0.0001984126982945309,
    -2.755731358081415e-6,
    2.5050742167997564e-8,
    -1.5895938868169244e-10,
];

/// The minimax polynomial in `z = r^2` for `(cos(r) - 1 + z / 2) / z^2`. The cosine's relative error is 2^-63.
const COSINE: [f64; 6] = [
    0.041666666666666595,
    -0.0013888888888873346,
    2.4801587289006328e-5,
    -2.755731421849964e-7,
    2.087570560964819e-9,
    -1.1358760602909073e-11,
];

/// An angle as `n pi / 2 + r - excess`, where `excess` is the rounding error of `r`.
pub struct Reduced<'a, A: Arithmetic> {
    /// Its low bits are those of `n`.
    pub quadrant: Value<'a, A>,
    pub r: Value<'a, A>,
    pub excess: Value<'a, A>,
    pub is_right: Condition<'a, A>,
}

/// Takes whole quarter turns off `x`, and adds `quarter_turns` to their count.
#[inline(always)]
pub fn reduce<A: Arithmetic>(x: Value<A>, quarter_turns: f64) -> Reduced<A> {
    let quadrant = x * FRAC_2_PI + (ROUNDER + quarter_turns);
    let n = quadrant - (ROUNDER + quarter_turns);
    let exact = (x - n * HALF_PI[0]) - n * HALF_PI[1];
    let last = n * HALF_PI[2];
    let r = exact - last;

    // The error is about 2^-101 x, which is too much only if `x` is very close to a multiple of `pi / 2`.
    let x2 = x * x;
    let is_right = x2.less(2.5e18).and((x2 * power_of_two(-86)).at_most(r * r));
    Reduced { quadrant, r, excess: (r - exact) + last, is_right }
}

/// Below this size, an angle has no quarter turns to take off.
pub const SMALL_ANGLE: f64 = 0.785;

/// What `reduce` gives for a small angle, in no steps.
#[inline(always)]
pub fn small<A: Arithmetic>(x: Value<A>, quarter_turns: f64) -> Reduced<A> {
    let (quadrant, excess) = (x.sibling(ROUNDER + quarter_turns), x.sibling(0.0));
    Reduced { quadrant, r: x, excess, is_right: excess.equals(0.0) }
}

#[inline(always)]
pub fn sin<A: Arithmetic>(angle: Reduced<A>) -> Attempt<A::Word> {
    let Reduced { quadrant, r, excess, is_right } = angle;
    let z = r * r;
    let z2 = z * z;
    let z4 = z2 * z2;
    let half_z = z * 0.5;
    let rough_cosine = 1.0 - half_z;

    // The last step subtracts, which keeps the sign of a zero.
    let [s0, s1, s2, s3, s4, s5] = SINE;
    let series = (s0 + z * s1) + (z2 * (s2 + z * s3) + z4 * (s4 + z * s5));
    let sine = r - (r * z * series + excess * rough_cosine);

    let [c0, c1, c2, c3, c4, c5] = COSINE;
    let series = (c0 + z * c1) + z2 * (c2 + z * c3) + z4 * (c4 + z * c5);
    let rounding_error = (1.0 - rough_cosine) - half_z;
    let cosine = rough_cosine + (z2 * series + (rounding_error + r * excess));

    let unsigned = (quadrant & 1).has_bits(0).select(sine, cosine);
    (unsigned ^ ((quadrant << 62) & SIGN)).provided(is_right)
}
