//! `hypot`: the square root of the sum of squares, corrected by a step of Newton's method.
//!
//! That step needs `x^2 + y^2 - root^2` with little error. So all three are rounded to a common unit of about
//! 2^-24 `root`, where their squares are exact, and what the rounding took off is added afterwards.

use super::value::{Value, power_of_two};
use super::{Arithmetic, Attempt};

#[inline(always)]
pub fn hypot<'a, A: Arithmetic>(x: Value<'a, A>, y: Value<'a, A>) -> Attempt<A::Word> {
    let sum = x * x + y * y;
    let root = sum.sqrt();
    // The tiny term matters only at the origin, where it avoids a division by zero.
    let slope = 0.5 / (root + power_of_two(-600));

    let rounder = (x.abs() + y.abs()) * power_of_two(29);
    let (x_high, x_low) = square(x, rounder);
    let (y_high, y_low) = square(y, rounder);
    let (root_high, root_low) = square(root, rounder);
    let residual = ((x_high + y_high) - root_high) + ((x_low + y_low) - root_low);

    let is_right = rounder.equals(0.0).select(1.0, sum).is_within(power_of_two(-900), power_of_two(1000));
    (root + residual * slope).provided(is_right)
}

/// The exact square of `x` rounded to the last place of `rounder`, and what `x^2` has beyond that.
#[inline(always)]
fn square<'a, A: Arithmetic>(x: Value<'a, A>, rounder: Value<'a, A>) -> (Value<'a, A>, Value<'a, A>) {
    let high = (x + rounder) - rounder;
    (high * high, (x - high) * (x + high))
}
