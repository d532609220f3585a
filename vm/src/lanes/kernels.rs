//! Arithmetic on columns.
//!
//! An operation that can raise has a *quick* form with no branch, which is right for nearly all operands and marks the
//! others as doubtful. Those, and every lane of an operation with no vector form, go through `arith` one by one.

use abreast_compiler::arith::{Binary, Unary};

use super::cpu::Cpu;
use super::registers::{Chunk, LaneSet, Ones, Source, Target};
use super::{Bail, CHUNK};

/// Matches some operations of a kind, and gives the arm a constant for each, so that it is compiled for that alone.
macro_rules! specialized {
    ($kind:ident $op:ident: $($name:ident)* => |$known:ident| $arm:expr, $($rest:tt)*) => {
        match $op {
            $($kind::$name => {
                const $known: $kind = $kind::$name;
                $arm
            })*
            $($rest)*
        }
    };
}

#[inline(always)]
fn sure(result: Result<u64, impl Sized>) -> u64 {
    result.unwrap_or(0)
}

/// All ones if it holds.
#[inline(always)]
fn spread(holds: bool) -> u64 {
    u64::from(holds).wrapping_neg()
}

/// Whether an int needs more than so many bits, besides its sign.
#[inline(always)]
fn exceeds(word: u64, bits: u32) -> bool {
    word.wrapping_add(1 << bits) >> (bits + 1) != 0
}

#[inline(always)]
fn zip(a: Chunk, b: Chunk, combine: impl Fn(u64, u64) -> u64) -> Chunk {
    let mut words = [0; CHUNK];
    for lane in 0..CHUNK {
        words[lane] = combine(a[lane], b[lane]);
    }
    words
}

/// The operands and the result of one instruction.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub active: &'a LaneSet,
    pub to: Target,
    pub a: Source,
    pub b: Source,
}

impl Columns<'_> {
    #[inline(always)]
    fn map(self, apply: impl Fn(u64, u64) -> u64) -> Result<(), Bail> {
        for (chunk, _) in self.active.chunks() {
            self.to.set_chunk(chunk, zip(self.a.chunk(chunk), self.b.chunk(chunk), &apply));
        }
        Ok(())
    }

    /// A lane is doubtful if `doubt` has its sign set.
    #[inline(always)]
    fn guess<C: Cpu>(
        self,
        exact: &dyn Fn(u64, u64) -> Option<u64>,
        quick: impl Fn(u64, u64) -> u64,
        doubt: impl Fn(u64, u64) -> u64,
    ) -> Result<(), Bail> {
        for (chunk, lanes) in self.active.chunks() {
            let (a, b) = (self.a.chunk(chunk), self.b.chunk(chunk));
            self.to.set_chunk(chunk, zip(a, b, &quick));
            let doubtful = C::signs(zip(a, b, &doubt)) & lanes;
            if doubtful != 0 {
                self.one_by_one(chunk, doubtful, exact)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn one_by_one(self, chunk: usize, lanes: u32, exact: &dyn Fn(u64, u64) -> Option<u64>) -> Result<(), Bail> {
        for lane in Ones(lanes).map(|lane| chunk * CHUNK + lane) {
            self.to.set_lane(lane, exact(self.a.lane(lane), self.b.lane(lane)).ok_or(Bail)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn all_one_by_one(self, exact: &dyn Fn(u64, u64) -> Option<u64>) -> Result<(), Bail> {
        self.active.chunks().try_for_each(|(chunk, lanes)| self.one_by_one(chunk, lanes, exact))
    }

    /// Both operands are the same.
    #[inline(always)]
    pub fn unary<C: Cpu>(self, op: Unary) -> Result<(), Bail> {
        use Unary::*;
        let exact = &|a, _| op.apply(a).ok();
        specialized!(Unary op:
            Not Complement FloatNegate FloatAbs Sqrt Floor Ceil Trunc IsNan IntToFloat FloatToFloat32 PackFloat32 UnpackFloat32
                => |OP| self.map(|a, _| sure(OP.apply(a))),
            Negate => self.guess::<C>(exact, |a, _| a.wrapping_neg(), |a, _| a & a.wrapping_neg()),
            Abs => self.guess::<C>(exact, |a, _| (a as i64).unsigned_abs(), |a, _| a & a.wrapping_neg()),
            IntToChar | IntToUint8 => self.guess::<C>(exact, |a, _| a, |a, _| spread(a > 255)),
            IntToInt32 => self.guess::<C>(exact, |a, _| a, |a, _| spread(exceeds(a, 31))),
            FloatToInt => self.guess::<C>(exact, |a, _| small_to_int(f64::from_bits(a)), |a, _| spread(!is_small(a))),
            _ => self.all_one_by_one(exact),
        )
    }

    #[inline(always)]
    pub fn binary<C: Cpu>(self, op: Binary) -> Result<(), Bail> {
        use Binary::*;
        let (exact, big_count) = (&|a, b| op.apply(a, b).ok(), |_, b| spread(b > 63));
        let power = self.b.uniform().filter(|&b| b.is_power_of_two() && b as i64 > 0);
        // A negative dividend is rounded toward zero.
        let biased = |a: u64, b: u64| a.wrapping_add((a as i64 >> 63) as u64 & b.wrapping_sub(1));
        let quotient = |a: u64, b: u64| small_to_int(a as i64 as f64 / b as i64 as f64);
        let hard_division = |a, b| spread(exceeds(a, 50) | (b == 0));
        specialized!(Binary op:
            WrapAdd WrapSubtract WrapMultiply And Or Xor Min Max Equal NotEqual Less LessEqual
            FloatAdd FloatSubtract FloatMultiply FloatDivide FloatMin FloatMax FloatLess FloatLessEqual
                => |OP| self.map(|a, b| sure(OP.apply(a, b))),
            Add => self.guess::<C>(exact, u64::wrapping_add, |a, b| (a ^ a.wrapping_add(b)) & !(a ^ b)),
            Subtract => self.guess::<C>(exact, u64::wrapping_sub, |a, b| (a ^ a.wrapping_sub(b)) & (a ^ b)),
            Multiply => {
                let b_bits = self.b.uniform().map_or(31, |b| (64 - (b as i64).unsigned_abs().leading_zeros()).min(62));
                self.guess::<C>(exact, u64::wrapping_mul, |a, b| spread(exceeds(a, 62 - b_bits) | exceeds(b, b_bits)))
            }
            Divide if let Some(b) = power => self.map(|a, _| (biased(a, b) as i64 >> b.trailing_zeros()) as u64),
            Remainder if let Some(b) = power => self.map(|a, _| a.wrapping_sub(biased(a, b) & b.wrapping_neg())),
            Divide => self.guess::<C>(exact, quotient, hard_division),
            Remainder => self.guess::<C>(exact, |a, b| a.wrapping_sub(quotient(a, b).wrapping_mul(b)), hard_division),
            ShiftLeft => self.guess::<C>(exact, |a, b| a << (b & 63), big_count),
            ShiftRight => self.guess::<C>(exact, |a, b| (a as i64 >> (b & 63)) as u64, big_count),
            ShiftRightLogical => self.guess::<C>(exact, |a, b| a >> (b & 63), big_count),
            _ => self.all_one_by_one(exact),
        )
    }

    #[inline(always)]
    pub fn fused(self, first: Binary, second: Binary, is_reversed: bool, c: Source) {
        specialized!(Binary first: FloatAdd FloatSubtract => |OP| self.then(|a, b| sure(OP.apply(a, b)), second, is_reversed, c),
            _ => self.then(|a, b| sure(Binary::FloatMultiply.apply(a, b)), second, is_reversed, c),
        );
    }

    #[inline(always)]
    fn then(self, first: impl Fn(u64, u64) -> u64, second: Binary, is_reversed: bool, c: Source) {
        use Binary::FloatSubtract;
        specialized!(Binary second: FloatAdd FloatMultiply => |OP| self.both(first, |x, c| sure(OP.apply(x, c)), c),
            _ if is_reversed => self.both(first, |x, c| sure(FloatSubtract.apply(c, x)), c),
            _ => self.both(first, |x, c| sure(FloatSubtract.apply(x, c)), c),
        );
    }

    #[inline(always)]
    fn both(self, first: impl Fn(u64, u64) -> u64, second: impl Fn(u64, u64) -> u64, c: Source) {
        for (chunk, _) in self.active.chunks() {
            let inner = zip(self.a.chunk(chunk), self.b.chunk(chunk), &first);
            self.to.set_chunk(chunk, zip(inner, c.chunk(chunk), &second));
        }
    }
}

/// Whether a float is below 2^51 in size.
#[inline(always)]
fn is_small(word: u64) -> bool {
    f64::from_bits(word).abs() < (1u64 << 51) as f64
}

/// Truncates a small float. Adding this constant leaves the int in the low bits, which every vector set can do.
#[inline(always)]
fn small_to_int(x: f64) -> u64 {
    const SHIFTER: f64 = (3u64 << 51) as f64;
    (x.trunc() + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits())
}

/// Leaves in `active` the lanes for which a comparison is as expected, and puts the others in `rest`, which is empty.
#[inline(always)]
pub fn test<C: Cpu>(op: Binary, [a, b]: [Source; 2], expected: bool, active: &mut LaneSet, rest: &mut LaneSet) {
    let (before, flip) = (*active, spread(!expected) as u32);
    macro_rules! split {
        ($op:expr) => {
            for (chunk, lanes) in before.chunks() {
                let holds = C::signs(zip(a.chunk(chunk), b.chunk(chunk), |a, b| spread(sure($op.apply(a, b)) != 0)));
                active.set_chunk(chunk, lanes & (holds ^ flip));
                rest.set_chunk(chunk, lanes & !(holds ^ flip));
            }
        };
    }
    specialized!(Binary op: Equal NotEqual Less LessEqual FloatEqual FloatLess FloatLessEqual => |OP| split!(OP),
        _ => split!(Binary::FloatNotEqual),
    );
}

#[inline(always)]
pub fn are_below<C: Cpu>(active: &LaneSet, value: Source, limit: Source) -> bool {
    let mut outside = 0;
    for (chunk, lanes) in active.chunks() {
        outside |= lanes & C::signs(zip(value.chunk(chunk), limit.chunk(chunk), |value, limit| spread(value >= limit)));
    }
    outside == 0
}

#[inline(always)]
pub fn fold(op: Binary, mut total: u64, active: &LaneSet, from: Source, is_reversed: bool) -> Result<u64, Bail> {
    let mut has_failed = false;
    let mut step =
        |result: Result<u64, _>| result.unwrap_or_else(|_: abreast_compiler::arith::Fault| (has_failed = true, 0).1);
    specialized!(Binary op: Add WrapAdd Min Max => |OP| active.for_each(|lane| total = step(OP.apply(total, from.lane(lane)))),
        Binary::FloatAdd => {
            let mut sum = f64::from_bits(total);
            active.for_each(|lane| sum += f64::from_bits(from.lane(lane)));
            total = sum.to_bits();
        }
        _ if is_reversed => active.for_each(|lane| total = step(op.apply(from.lane(lane), total))),
        _ => active.for_each(|lane| total = step(op.apply(total, from.lane(lane)))),
    );
    if has_failed { Err(Bail) } else { Ok(total) }
}
