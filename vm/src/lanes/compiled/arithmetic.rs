//! Arithmetic. Each result is `arith`'s, or the code bails out: where that would raise, or where an operand is
//! too large for the quick way.

use abreast_compiler::arith::{Binary, Unary};

use super::lower::Lowerer;
use super::step::*;

const SIGN: u64 = 1 << 63;
/// Added to a float that is below 2^51 in size, it leaves the int in the low bits.
const SHIFTER: u64 = ((3u64 << 51) as f64).to_bits();
const TRUNCATE: u8 = 11;

impl Lowerer<'_> {
    /// Bails out if an active lane has any bit set, or with `VTESTPD`, its sign.
    pub fn bail_if_any(&mut self, test: Opcode, doubts: Value) {
        self.put(test, self.active.unwrap_or(doubts), Operand::Value(doubts));
        self.jump(Condition::NotZero, Label::Bail);
    }

    /// Bails out unless an int needs no more than so many bits, besides its sign.
    fn require_bits(&mut self, a: Value, bits: u32) {
        if self.constants.get(&a).is_none_or(|word| word.wrapping_add(1 << bits) >> (bits + 1) != 0) {
            let raised = self.with(VPADDQ, a, 1 << bits);
            self.require_clear(raised, u64::MAX << (bits + 1));
        }
    }

    fn require_clear(&mut self, a: Value, bits: u64) {
        if self.constants.get(&a).is_none_or(|word| word & bits != 0) {
            let doubts = self.with(VANDPD, a, bits);
            self.bail_if_any(VPTEST, doubts);
        }
    }

    /// Compares without signs.
    pub fn require_below(&mut self, value: Value, limit: Value) {
        let [value, limit] = [value, limit].map(|word| self.with(VXORPD, word, SIGN));
        let is_below = self.two(VPCMPGTQ, limit, value);
        let is_outside = self.with(VXORPD, is_below, u64::MAX);
        self.bail_if_any(VTESTPD, is_outside);
    }

    /// A mask, and whether it is that of the lanes in which the comparison fails.
    pub fn compare(&mut self, op: Binary, a: Value, b: Value) -> (Value, bool) {
        let predicate = match op {
            Binary::Equal | Binary::NotEqual => return (self.two(VPCMPEQQ, a, b), op == Binary::NotEqual),
            Binary::Less => return (self.two(VPCMPGTQ, b, a), false),
            Binary::LessEqual => return (self.two(VPCMPGTQ, a, b), true),
            Binary::FloatEqual => 0,
            Binary::FloatLess => 1,
            Binary::FloatLessEqual => 2,
            _ => 4,
        };
        (self.make(VCMPPD, Some(a), Operand::Value(b), Last::Byte(predicate)), false)
    }

    fn round(&mut self, x: Value, mode: u8) -> Value {
        self.make(VROUNDPD, None, Operand::Value(x), Last::Byte(mode))
    }

    fn small_to_float(&mut self, a: Value) -> Value {
        self.require_bits(a, 50);
        if let Some(&word) = self.constants.get(&a) {
            return self.constant((word as i64 as f64).to_bits());
        }
        let shifted = self.with(VPADDQ, a, SHIFTER);
        self.with(VSUBPD, shifted, SHIFTER)
    }

    fn small_to_int(&mut self, x: Value) -> Value {
        let whole = self.round(x, TRUNCATE);
        let shifted = self.with(VADDPD, whole, SHIFTER);
        self.with(VPSUBQ, shifted, SHIFTER)
    }

    fn signs(&mut self, a: Value) -> Value {
        let zero = self.constant(0);
        self.two(VPCMPGTQ, zero, a)
    }

    fn negate_where(&mut self, a: Value, signs: Value) -> Value {
        let flipped = self.two(VXORPD, a, signs);
        self.two(VPSUBQ, flipped, signs)
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        use Unary::*;
        Some(match op {
            Not => self.with(VXORPD, a, 1),
            Complement => self.with(VXORPD, a, u64::MAX),
            FloatNegate => self.negate(a),
            FloatAbs => self.with(VANDPD, a, !SIGN),
            Sqrt => self.on_floats(VSQRTPD, None, a),
            Floor => self.round(a, 9),
            Ceil => self.round(a, 10),
            Trunc => self.round(a, TRUNCATE),
            Negate => {
                let zero = self.constant(0);
                self.binary(Binary::Subtract, zero, a)?
            }
            Abs => {
                let signs = self.signs(a);
                let size = self.negate_where(a, signs);
                self.bail_if_any(VTESTPD, size);
                size
            }
            IntToFloat => {
                let x = self.small_to_float(a);
                self.one(VMOVUPD, x)
            }
            IntToFloat32 | FloatToFloat32 => {
                let x = if op == IntToFloat32 { self.small_to_float(a) } else { a };
                self.round_to_singles(x)
            }
            FloatToInt => {
                const NOT_LESS: u8 = 5;
                let (size, limit) = (self.with(VANDPD, a, !SIGN), self.constant(((1u64 << 51) as f64).to_bits()));
                let doubts = self.make(VCMPPD, Some(size), Operand::Value(limit), Last::Byte(NOT_LESS));
                self.bail_if_any(VTESTPD, doubts);
                self.small_to_int(a)
            }
            IntToChar | IntToUint8 | IntToUint32 | IntToInt32 => {
                match op {
                    IntToInt32 => self.require_bits(a, 31),
                    _ => self.require_clear(a, u64::MAX << if op == IntToUint32 { 32 } else { 8 }),
                }
                self.one(VMOVUPD, a)
            }
            _ => return None,
        })
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let (a, b) = if op.commutes() && self.constants.contains_key(&a) { (b, a) } else { (a, b) };
        let opcode = match op {
            WrapAdd => VPADDQ,
            WrapSubtract => VPSUBQ,
            And => VANDPD,
            Or => VORPD,
            Xor => VXORPD,
            FloatAdd => VADDPD,
            FloatSubtract => VSUBPD,
            FloatMultiply => VMULPD,
            FloatDivide => VDIVPD,
            _ => return self.compound(op, a, b),
        };
        let is_float = matches!(op, FloatAdd | FloatSubtract | FloatMultiply | FloatDivide);
        Some(if is_float { self.on_floats(opcode, Some(a), b) } else { self.two(opcode, a, b) })
    }

    fn compound(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let known = self.constants.get(&b).map(|&word| word as i64);
        Some(match op {
            Add | Subtract => {
                let result = self.two(if op == Add { VPADDQ } else { VPSUBQ }, a, b);
                let overflows = match known {
                    // A constant moves the result one way, so the sign can only go wrong in one.
                    Some(step) if (step >= 0) == (op == Add) => self.two(VANDNPD, a, result),
                    Some(_) => self.two(VANDNPD, result, a),
                    None => {
                        let (differ, changed) = (self.two(VXORPD, a, b), self.two(VXORPD, a, result));
                        self.two(if op == Add { VANDNPD } else { VANDPD }, differ, changed)
                    }
                };
                self.bail_if_any(VTESTPD, overflows);
                result
            }
            Multiply => {
                let b_bits = known.map_or(31, |b| (64 - b.unsigned_abs().leading_zeros()).min(62));
                self.require_bits(a, 62 - b_bits);
                self.require_bits(b, b_bits);
                self.multiply(a, b)
            }
            WrapMultiply => self.multiply(a, b),
            Divide | Remainder if let Some(power) = known.filter(|&b| b > 0 && b.count_ones() == 1) => {
                self.divide_by_power(op, a, power.ilog2())
            }
            Divide | Remainder => {
                if matches!(known, None | Some(0)) {
                    let is_zero = self.with(VPCMPEQQ, b, 0);
                    self.bail_if_any(VTESTPD, is_zero);
                }
                let (x, y) = (self.small_to_float(a), self.small_to_float(b));
                let ratio = self.two(VDIVPD, x, y);
                let quotient = self.small_to_int(ratio);
                if op == Divide {
                    return Some(quotient);
                }
                let whole = self.multiply(quotient, b);
                self.two(VPSUBQ, a, whole)
            }
            ShiftLeft | ShiftRightLogical | ShiftRight => {
                self.require_clear(b, !63);
                if op != ShiftRight {
                    return Some(self.two(if op == ShiftLeft { VPSLLVQ } else { VPSRLVQ }, a, b));
                }
                let signs = self.signs(a);
                let flipped = self.two(VXORPD, a, signs);
                let shifted = self.two(VPSRLVQ, flipped, b);
                self.two(VXORPD, shifted, signs)
            }
            Min | Max => {
                let is_greater = self.two(VPCMPGTQ, a, b);
                if op == Min { self.blend(a, b, is_greater) } else { self.blend(b, a, is_greater) }
            }
            FloatMin => {
                let (one, other) = (self.two(VMINPD, a, b), self.two(VMINPD, b, a));
                self.two(VORPD, one, other)
            }
            FloatMax => {
                let [a, b] = [a, b].map(|x| self.with(VXORPD, x, SIGN));
                let least = self.compound(FloatMin, a, b)?;
                self.with(VXORPD, least, SIGN)
            }
            _ if op.is_comparison() => {
                let (mask, is_negated) = self.compare(op, a, b);
                self.with(if is_negated { VANDNPD } else { VANDPD }, mask, 1)
            }
            _ => return None,
        })
    }

    /// A shift rounds down, so a negative number is first raised by all but one of the divisor.
    fn divide_by_power(&mut self, op: Binary, a: Value, power: u32) -> Value {
        let low_bits = (1 << power) - 1;
        let bias = if power == 1 {
            self.with(VPSRLVQ, a, 63)
        } else {
            let signs = self.signs(a);
            self.with(VANDPD, signs, low_bits)
        };
        if op == Binary::Remainder {
            let raised = self.two(VPADDQ, a, bias);
            let rest = self.with(VANDPD, raised, low_bits);
            return self.two(VPSUBQ, rest, bias);
        }
        // AVX2 cannot shift a word with its sign, so 2^63 is added before, and what is left of that taken away after.
        let unsigned = self.with(VXORPD, a, SIGN);
        let raised = self.two(VPADDQ, unsigned, bias);
        let shifted = self.with(VPSRLVQ, raised, power.into());
        self.with(VPSUBQ, shifted, SIGN >> power)
    }

    /// The low 64 bits of a product, from those of its halves.
    fn multiply(&mut self, a: Value, b: Value) -> Value {
        let known = self.constants.get(&b).copied();
        if let Some(power) = known.filter(|b| b.is_power_of_two()) {
            return self.with(VPSLLVQ, a, power.ilog2().into());
        }
        if let Some(power) = known.map(|b| b.wrapping_sub(1)).filter(|b| b.is_power_of_two()) {
            let most = self.with(VPSLLVQ, a, power.ilog2().into());
            return self.two(VPADDQ, most, a);
        }
        let (low, a_high) = (self.two(VPMULUDQ, a, b), self.with(VPSRLVQ, a, 32));
        let mut cross = self.two(VPMULUDQ, a_high, b);
        if known.is_none_or(|b| b >> 32 != 0) {
            let b_high = self.with(VPSRLVQ, b, 32);
            let other = self.two(VPMULUDQ, a, b_high);
            cross = self.two(VPADDQ, cross, other);
        }
        let high = self.with(VPSLLVQ, cross, 32);
        self.two(VPADDQ, low, high)
    }
}
