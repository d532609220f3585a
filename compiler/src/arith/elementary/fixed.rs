//! Numbers with 100 bits after the point, from which the tables are computed while the crate compiles.
//!
//! Each step may lose the last bit, so a table that is built entry by entry is still right to 85 bits.

use super::value::power_of_two;

pub type Fixed = i128;

pub const ONE: Fixed = 1 << 100;
pub const LN_2: Fixed = 2 * atanh(1, 3);
pub const PI: Fixed = 4 * (atan(1, 2) + atan(1, 3));

/// For factors below 8.
pub const fn multiply(a: Fixed, b: Fixed) -> Fixed {
    const HALF: Fixed = (1 << 50) - 1;
    (a >> 50) * (b >> 50) + (((a >> 50) * (b & HALF) + (a & HALF) * (b >> 50)) >> 50)
}

/// Long division, 20 bits at a time, for a divisor below 128.
pub const fn divide(a: Fixed, b: Fixed) -> Fixed {
    let (mut quotient, mut remainder) = (a / b, a % b);
    let mut bits = 0;
    while bits < 100 {
        quotient = (quotient << 20) + (remainder << 20) / b;
        remainder = (remainder << 20) % b;
        bits += 20;
    }
    quotient
}

/// The nearest float.
pub const fn to_float(a: Fixed) -> f64 {
    a as f64 * power_of_two(-100)
}

/// `a` rounded to `bits` bits after the point, and what is left.
pub const fn split(a: Fixed, bits: u32) -> (f64, f64) {
    let unit = ONE >> bits;
    let high = (a + unit / 2) & -unit;
    (to_float(high), to_float(a - high))
}

/// What is left of `a` after the nearest float.
pub const fn rounding_error(a: Fixed) -> Fixed {
    a - a as f64 as Fixed
}

/// A table of numbers, each the sum of two floats.
pub struct Table<const N: usize> {
    pub high: [u64; N],
    pub low: [u64; N],
}

impl<const N: usize> Table<N> {
    pub const ZEROS: Self = Self { high: [0; N], low: [0; N] };

    pub const fn set(&mut self, index: usize, a: Fixed) {
        self.high[index] = to_float(a).to_bits();
        self.low[index] = to_float(rounding_error(a)).to_bits();
    }
}

/// By Taylor's series, for `0 <= x < 1`.
pub const fn exp(x: Fixed) -> Fixed {
    let (mut sum, mut term, mut degree) = (0, ONE, 0);
    while term != 0 {
        sum += term;
        degree += 1;
        term = multiply(term, x) / degree;
    }
    sum
}

/// The arctangent of `p / q`.
pub const fn atan(p: i128, q: i128) -> Fixed {
    odd_series(p, q, -1)
}

/// The inverse hyperbolic tangent of `p / q`, which is half of `log((q + p) / (q - p))`.
pub const fn atanh(p: i128, q: i128) -> Fixed {
    odd_series(p, q, 1)
}

/// `x + sign x^3 / 3 + x^5 / 5 + sign x^7 / 7 + ...` for `x = p / q` below 1, with `p` below 2^26.
const fn odd_series(p: i128, q: i128, sign: i128) -> Fixed {
    let (mut sum, mut power, mut degree) = (0, ONE * p / q, 1);
    while power != 0 {
        sum += power / degree;
        degree += 2;
        power = sign * power * p / q * p / q;
    }
    sum
}
