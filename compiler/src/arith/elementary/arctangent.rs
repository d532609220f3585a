//! `atan` and `atan2`.
//!
//! For a slope `q` and a `c` near it, `atan(q) = atan(c) + atan(t)` with `t = (q - c) / (1 + q c)`. Here `c` is `q`
//! rounded to five bits, and at most 64. A table gives its arctangent, and `t` is so small beside that angle that its
//! rounding hardly counts. Below 1/64 the series alone is enough, and the table gives zero.

use super::fixed::{self, Table};
use super::value::{Condition, SIGN, Value, power_of_two};
use super::{Arithmetic, Attempt};

const LEAST: f64 = 1.0 / 64.0;
const GREATEST: f64 = 64.0;

/// The bits of one `c` and the next differ by `1 << SPACING`.
const SPACING: u64 = 48;

/// The eight bits above `SPACING` tell every `c` from the others, and from zero. They are its index.
const SLOPES: usize = 256;

const fn index_of(c: f64) -> usize {
    (c.to_bits() >> SPACING) as usize % SLOPES
}

/// No `c` has this index, so it stands for the slopes below `LEAST`.
const FLAT: usize = index_of(LEAST) - 1;

/// `atan(c)` for each `c`, and then `atan(c) - pi`.
static ANGLES: Table<{ 2 * SLOPES }> = {
    // Every `c` is a whole number of these units.
    const UNIT: i128 = 1024;
    let mut table = Table::ZEROS;
    table.set(SLOPES + FLAT, -fixed::PI);
    let (mut c, mut previous, mut angle) = (LEAST, 0, 0);
    while c <= GREATEST {
        let units = (c * UNIT as f64) as i128;
        angle += fixed::atan((units - previous) * UNIT, UNIT * UNIT + units * previous);
        table.set(index_of(c), angle);
        table.set(SLOPES + index_of(c), angle - fixed::PI);
        previous = units;
        c = f64::from_bits(c.to_bits() + (1 << SPACING));
    }
    table
};

/// The minimax polynomial in `z = t^2` for `(atan(t) / t - 1) / z` on `|t| <= 1.02 / 64`. The arctangent's relative
/// error is 2^-57.
const SERIES: [f64; 3] = [-0.33333333333299975, 0.19999999202689184, -0.14280296680789945];

#[inline(always)]
pub fn atan<A: Arithmetic>(x: Value<A>) -> Attempt<A::Word> {
    let q = x.abs();
    let (is_flat, c, index) = nearest_slope(q);
    let c = is_flat.select(0.0, c);
    let t = (q - c) / (1.0 + q * c);
    let angle = index.look_up(&ANGLES.high) + (t + (beyond_first_term(t) + index.look_up(&ANGLES.low)));
    (angle | (x & SIGN)).provided(q.less(1e300))
}

#[inline(always)]
pub fn atan2<'a, A: Arithmetic>(y: Value<'a, A>, x: Value<'a, A>) -> Attempt<A::Word> {
    let (rise, run) = (y.abs(), x.abs());
    let is_right = is_moderate(rise).and(is_moderate(run));

    // This changes only a zero, and spares the origin a division of zero by zero.
    let run = run + power_of_two(-600);
    let q = rise / run;
    let (is_flat, c, index) = nearest_slope(q);
    let c = is_flat.select(q.leading(26), c);
    let run_high = run.leading(26);
    let t = ((rise - c * run_high) - c * (run - run_high)) / (run + c * rise);

    // A flat slope is too rough once it is rounded. There the series takes `c`, and `t` is the rest of the angle.
    let (first, rest) = (is_flat.select(c, t), is_flat.select(t, 0.0));
    let index = index | ((x >> 63) << u64::from(SLOPES.ilog2()));
    let low = beyond_first_term(first) + (rest + index.look_up(&ANGLES.low));
    let angle = index.look_up(&ANGLES.high) + (first + low);
    (angle.abs() | (y & SIGN)).provided(is_right)
}

/// Whether `q` is below `LEAST`, the `c` for it if it is not, and its index in either case.
#[inline(always)]
fn nearest_slope<A: Arithmetic>(q: Value<A>) -> (Condition<A>, Value<A>, Value<A>) {
    let is_flat = q.less(LEAST);
    let c = q.less(GREATEST).select(q, GREATEST).wrapping_add(1u64 << (SPACING - 1)).leading(5);
    let index = is_flat.select(FLAT as u64, (c >> SPACING) & (SLOPES as u64 - 1));
    (is_flat, c, index)
}

/// `atan(t) - t`.
#[inline(always)]
fn beyond_first_term<A: Arithmetic>(t: Value<A>) -> Value<A> {
    let [c0, c1, c2] = SERIES;
    let z = t * t;
    t * z * ((c0 + z * c1) + z * z * c2)
}

/// Whether `size` is zero, or so far from the ends of the range that no step overflows or loses bits.
#[inline(always)]
fn is_moderate<A: Arithmetic>(size: Value<A>) -> Condition<A> {
    size.equals(0.0).select(1.0, size).is_within(power_of_two(-400), power_of_two(400))
}
