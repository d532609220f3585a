//! Operations on one word: signs, rounding, elementary functions and conversions.

use super::Fault;
use super::elementary::scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Abs,
    Not,
    Complement,
    Popcount,
    FloatNegate,
    FloatAbs,
    Sqrt,
    /// Of a `float32`, as one.
    SingleSqrt,
    Floor,
    Ceil,
    Round,
    Trunc,
    Cbrt,
    Exp,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    IsNan,
    IsInf,
    IntToFloat,
    IntToFloat32,
    FloatToInt,
    /// Rounds a float to the nearest `float32`.
    FloatToFloat32,
    /// These four give their operand back if it fits the type.
    IntToChar,
    IntToUint8,
    IntToInt32,
    IntToUint32,
    /// The word itself, seen as a value of the instruction's type.
    Reinterpret,
    /// A `float32` as memory holds it, and back.
    PackFloat32,
    UnpackFloat32,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, word: u64) -> Result<u64, Fault> {
        /// The least float above every int.
        const INT_LIMIT: f64 = -(i64::MIN as f64);
        let (int, x) = (word as i64, f64::from_bits(word));
        let fitting = |fits: bool, ty| if fits { Ok(word) } else { Err(Fault::OutOfRange(int, ty)) };
        Ok(match self {
            Self::Negate => int.checked_neg().ok_or(Fault::Overflow("-"))? as u64,
            Self::Abs => int.checked_abs().ok_or(Fault::Overflow("abs"))? as u64,
            Self::Not => word ^ 1,
            Self::Complement => !word,
            Self::Popcount => u64::from(word.count_ones()),
            Self::FloatNegate => (-x).to_bits(),
            Self::FloatAbs => x.abs().to_bits(),
            Self::Sqrt => x.sqrt().to_bits(),
            Self::SingleSqrt => single_word(x.sqrt()),
            Self::Floor => x.floor().to_bits(),
            Self::Ceil => x.ceil().to_bits(),
            Self::Round => x.round().to_bits(),
            Self::Trunc => x.trunc().to_bits(),
            Self::Cbrt => libm::cbrt(x).to_bits(),
            Self::Exp => scalar::exp(x).to_bits(),
            Self::Log => scalar::log(x).to_bits(),
            Self::Log2 => scalar::log2(x).to_bits(),
            Self::Log10 => scalar::log10(x).to_bits(),
            Self::Sin => scalar::sin(x).to_bits(),
            Self::Cos => scalar::cos(x).to_bits(),
            Self::Tan => scalar::tan(x).to_bits(),
            Self::Asin => libm::asin(x).to_bits(),
            Self::Acos => libm::acos(x).to_bits(),
            Self::Atan => scalar::atan(x).to_bits(),
            Self::Sinh => libm::sinh(x).to_bits(),
            Self::Cosh => libm::cosh(x).to_bits(),
            Self::Tanh => scalar::tanh(x).to_bits(),
            Self::IsNan => u64::from(x.is_nan()),
            Self::IsInf => u64::from(x.is_infinite()),
            Self::IntToFloat => (int as f64).to_bits(),
            Self::IntToFloat32 => f64::from(int as f32).to_bits(),
            Self::FloatToInt if (-INT_LIMIT..INT_LIMIT).contains(&x) => x as i64 as u64,
            Self::FloatToInt => return Err(Fault::NotAnInt(word)),
            Self::FloatToFloat32 => single_word(x),
            Self::IntToChar => fitting(word < 256, "char")?,
            Self::IntToUint8 => fitting(word < 256, "uint8")?,
            Self::IntToInt32 => fitting(i32::try_from(int).is_ok(), "int32")?,
            Self::IntToUint32 => fitting(u32::try_from(int).is_ok(), "uint32")?,
            Self::Reinterpret => word,
            Self::PackFloat32 => u64::from((x as f32).to_bits()),
            Self::UnpackFloat32 => f64::from(f32::from_bits(word as u32)).to_bits(),
        })
    }

    /// Whether the operand is a float, of either width. That of `Reinterpret` may be anything.
    pub fn takes_float(self) -> bool {
        use Unary::*;
        !matches!(self, Negate | Abs | Not | Complement | Popcount | IntToFloat | IntToFloat32 | UnpackFloat32)
            && !matches!(self, IntToChar | IntToUint8 | IntToInt32 | IntToUint32 | Reinterpret)
    }

    pub fn can_raise(self) -> bool {
        use Unary::*;
        matches!(self, Negate | Abs | FloatToInt | IntToChar | IntToUint8 | IntToInt32 | IntToUint32)
    }
}

/// The word of the nearest `float32`. A float is wide enough that rounding its sum, difference, product, quotient or
/// square root of `float32`s gives just what the operation on those would.
#[inline(always)]
pub(super) fn single_word(x: f64) -> u64 {
    f64::from(x as f32).to_bits()
}
