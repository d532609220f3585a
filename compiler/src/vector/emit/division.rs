//! Division, which no processor does on lanes of ints: by a constant it is a multiplication, and otherwise it is done
//! in floats wherever those are exact.

use super::Emitter;
use super::ints::Operand;
use super::values::Held;
use crate::arith::Binary;
use crate::ir::Value;
use crate::loops::Interval;
use crate::vector::Reason;
use crate::vector::code::{Change, FloatOp, Id, IntOp, Scalar, Type, Width};

/// The rounded quotient of two ints within these, as singles and as doubles, never reaches the next int.
const EXACT_IN_SINGLES: Interval = Interval::signed(24);
const EXACT_IN_DOUBLES: Interval = Interval::signed(52);
/// For an int within this, the two roundings of a product with a reciprocal are less than half a step of the quotient.
const NEAR_IN_DOUBLES: Interval = Interval::signed(51);

/// A factor of at most `bits` bits and a shift, with `x * factor >> shift == x / divisor` for each `x` up to `most`.
/// The shift is at least `least_shift`.
fn reciprocal(divisor: u128, most: u128, bits: u32, least_shift: u32) -> Option<(u64, u32)> {
    (least_shift..(2 * bits).min(128)).find_map(|shift| {
        let factor = (1u128 << shift).div_ceil(divisor);
        let excess = factor * divisor - (1 << shift);
        (factor >> bits == 0 && excess * most < 1 << shift).then_some((factor as u64, shift))
    })
}

impl Emitter<'_> {
    /// A quotient or a remainder.
    pub(super) fn divide(&mut self, value: Value, operation: Binary) -> Held {
        let [left, right] = [0, 1].map(|at| self.function.insts[value].args[at]);
        let (ranges, reason) = ([self.range(left), self.range(right)], self.blame(value));
        let mut ty = self.exact_type(value, &[ranges[0], ranges[1], self.analysis.widths.ranges.unchecked(value)]);
        let constant = self.function.constant(right).filter(|&word| word as i64 > 0);
        if let Some(divisor) =
            constant.filter(|_| self.narrowest <= Width::W32 && ranges[0].is_within(Interval::unsigned(32)))
            && ty == Type::Lanes(Width::W64)
            && divisor >> 32 == 0
            && reciprocal(divisor.into(), ranges[0].high as u128, 32, 32).is_some()
        {
            ty = Type::Lanes(Width::W32);
        }
        if constant.is_none() && ty == Type::Lanes(Width::W16) {
            ty = Type::Lanes(Width::W32);
        }
        let [a, b] = [left, right].map(|operand| self.operand(operand, ty));
        let quotient = match (ty, constant) {
            (Type::Lanes(_), Some(divisor)) => match self.fit_for_doubles(value, a, divisor) {
                Some(a) => self.divide_by_reciprocal(a, divisor),
                None => self.divide_by_constant(a, divisor),
            },
            (Type::Word, _) => {
                let one = self.build.word(1);
                let is_odd_one = self.build.int(IntOp::Less, b.0, one);
                self.exit_if(is_odd_one, true, reason);
                self.build.once(crate::vector::code::Op::Int(IntOp::Divide), &[a.0, b.0], ty)
            }
            (Type::Lanes(_), None) => {
                for special in
                    [0, -1].into_iter().filter(|&int| b.1.contains(int) && (int == 0 || a.1.low == Interval::ANY.low))
                {
                    let divisor = self.int(right, self.exact_type(right, &[b.1]));
                    let is_special = self.build.with(IntOp::Equal, divisor, special as i64);
                    self.bail_if(is_special, reason);
                }
                if !a.1.union(b.1).is_within(EXACT_IN_DOUBLES) {
                    return Held::Lanes(self.lane_by_lane(value, Scalar::Binary(operation), None, [a.0, b.0]));
                }
                self.divide_as_floats(a, b)
            }
        };
        if operation == Binary::Divide {
            return self.held_int(quotient);
        }
        let whole = self.multiply((quotient, Interval::of_binary(Binary::Divide, a.1, b.1)), b);
        let remainder = self.build.int(IntOp::Subtract, a.0, whole);
        self.held_int(remainder)
    }

    fn divide_as_floats(&mut self, a: Operand, b: Operand) -> Id {
        let (width, all) = (self.build.width_of(a.0), a.1.union(b.1));
        let floats = if width == Width::W32 && all.is_within(EXACT_IN_SINGLES) { Width::W32 } else { Width::W64 };
        let [x, y] = [a, b].map(|operand| self.int_to_floats(operand, floats));
        let quotient = self.build.float(FloatOp::Divide, x, y);
        if width == Width::W32 {
            self.build.change(Change::FloatToInt, quotient, width)
        } else {
            self.doubles_to_ints(quotient)
        }
    }

    /// A dividend that is too large for one multiplication of ints, but is known or hoped to suit doubles.
    fn fit_for_doubles(&mut self, value: Value, (a, range): Operand, divisor: u64) -> Option<Operand> {
        let (site, most) = (self.function.insts[value].site, range.magnitude() as u128);
        let has_short_factor = most >> 32 == 0 && reciprocal(divisor.into(), most, 32, 0).is_some();
        if self.build.width_of(a) != Width::W64 || divisor.is_power_of_two() || has_short_factor {
            return None;
        }
        if !range.is_within(NEAR_IN_DOUBLES) {
            if self.assumptions.has_failed(site) {
                return None;
            }
            self.require_within(a, NEAR_IN_DOUBLES, Reason::Size(site));
        }
        Some((a, range.intersection(NEAR_IN_DOUBLES)))
    }

    /// Half a step away from zero, the product is never so near an int that rounding could take it past one.
    fn divide_by_reciprocal(&mut self, a: Operand, divisor: u64) -> Id {
        let x = self.int_to_floats(a, Width::W64);
        let build = &mut self.build;
        let mut half = build.float_constant(Width::W64, 0.5);
        if a.1.low < 0 {
            let sign = build.with(IntOp::And, a.0, i64::MIN);
            half = build.int(IntOp::Or, sign, half);
        }
        let (away, factor) =
            (build.float(FloatOp::Add, x, half), build.float_constant(Width::W64, 1.0 / divisor as f64));
        let quotient = build.float(FloatOp::Multiply, away, factor);
        self.doubles_to_ints(quotient)
    }

    fn divide_by_constant(&mut self, (a, range): Operand, divisor: u64) -> Id {
        let (ty, width) = (self.build.type_of(a), self.build.width_of(a));
        if range.low >= 0 {
            return self.divide_unsigned(a, range.high as u128, divisor);
        }
        let zero = self.build.constant(ty, 0);
        let is_negative = self.build.int(IntOp::Less, a, zero);
        if divisor.is_power_of_two() {
            let bias = self.build.with(IntOp::And, is_negative, divisor as i64 - 1);
            let (biased, count) =
                (self.build.int(IntOp::Add, a, bias), self.build.constant(ty, divisor.ilog2().into()));
            return self.shift_right(biased, count);
        }
        let with_sign = |emitter: &mut Self, int| {
            let flipped = emitter.build.int(IntOp::Xor, int, is_negative);
            emitter.build.int(IntOp::Subtract, flipped, is_negative)
        };
        let size = with_sign(self, a);
        debug_assert!(range.magnitude() <= 1 << (width.bits() - 1));
        let quotient = self.divide_unsigned(size, range.magnitude() as u128, divisor);
        with_sign(self, quotient)
    }

    /// There is a reciprocal for whatever has a bit to spare in its lanes.
    fn divide_unsigned(&mut self, a: Id, most: u128, divisor: u64) -> Id {
        let (ty, width) = (self.build.type_of(a), self.build.width_of(a));
        if divisor.is_power_of_two() {
            return self.build.with(IntOp::ShiftRightLogical, a, divisor.ilog2().into());
        }
        let by_halves = reciprocal(divisor.into(), most, 32, 0).filter(|_| width == Width::W64 && most >> 32 == 0);
        let (product, shift) = if let Some((factor, shift)) = by_halves {
            (self.build.with(IntOp::MultiplyUnsignedHalves, a, factor as i64), shift)
        } else {
            let (factor, shift) =
                reciprocal(divisor.into(), most, width.bits(), width.bits()).expect("the lanes have room");
            let factor = self.build.constant(ty, factor);
            let high = if width == Width::W64 {
                self.multiply_high(a, factor)
            } else {
                self.build.int(IntOp::MultiplyHigh, a, factor)
            };
            (high, shift - width.bits())
        };
        self.build.with(IntOp::ShiftRightLogical, product, shift.into())
    }

    /// The high word of an unsigned product, from those of the halves.
    fn multiply_high(&mut self, a: Id, b: Id) -> Id {
        let build = &mut self.build;
        let [a_high, b_high] = [a, b].map(|int| build.with(IntOp::ShiftRightLogical, int, 32));
        let [low, one, other, high] = [(a, b), (a_high, b), (a, b_high), (a_high, b_high)]
            .map(|(x, y)| build.int(IntOp::MultiplyUnsignedHalves, x, y));
        let carry = build.with(IntOp::ShiftRightLogical, low, 32);
        let first = build.int(IntOp::Add, one, carry);
        let first_low = build.with(IntOp::And, first, u32::MAX.into());
        let second = build.int(IntOp::Add, other, first_low);
        [first, second].into_iter().fold(high, |sum, middle| {
            let carry = build.with(IntOp::ShiftRightLogical, middle, 32);
            build.int(IntOp::Add, sum, carry)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn a_reciprocal_divides_every_16_bit_size_exactly() {
        for divisor in [3, 5, 7, 10, 255, 641, 1000, 32767] {
            let (factor, shift) = reciprocal(divisor.into(), 1 << 15, 16, 16).unwrap();
            assert!((0..=1 << 15).all(|x: u64| (x * factor) >> shift == x / divisor), "{divisor}");
        }
    }
}
