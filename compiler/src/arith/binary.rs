//! Operations on two words. `>` and `>=` are `<` and `<=` with their operands exchanged.

use super::BinaryOperator as Operator;
use super::Fault;
use super::elementary::scalar;
use super::unary::single_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    ShiftRightLogical,
    WrapAdd,
    WrapSubtract,
    WrapMultiply,
    And,
    Or,
    Xor,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    /// These four work on `float32`s, and give one.
    SingleAdd,
    SingleSubtract,
    SingleMultiply,
    SingleDivide,
    FloatMin,
    FloatMax,
    Pow,
    Atan2,
    Hypot,
    Fmod,
    FloatEqual,
    FloatNotEqual,
    FloatLess,
    FloatLessEqual,
}

impl Binary {
    /// The instruction for an operator on two ints or two floats, and whether it takes the operands in reverse.
    pub fn of(operator: Operator, on_floats: bool) -> Option<(Self, bool)> {
        use Binary::*;
        let (int, float) = match operator {
            Operator::Add => (Add, Some(FloatAdd)),
            Operator::Subtract => (Subtract, Some(FloatSubtract)),
            Operator::Multiply => (Multiply, Some(FloatMultiply)),
            Operator::Divide => (Divide, Some(FloatDivide)),
            Operator::Remainder => (Remainder, None),
            Operator::ShiftLeft => (ShiftLeft, None),
            Operator::ShiftRight => (ShiftRight, None),
            Operator::BitAnd => (And, None),
            Operator::BitOr => (Or, None),
            Operator::BitXor => (Xor, None),
            Operator::Equal => (Equal, Some(FloatEqual)),
            Operator::NotEqual => (NotEqual, Some(FloatNotEqual)),
            Operator::Less | Operator::Greater => (Less, Some(FloatLess)),
            Operator::LessEqual | Operator::GreaterEqual => (LessEqual, Some(FloatLessEqual)),
            Operator::And | Operator::Or | Operator::Coalesce => return None,
        };
        Some((if on_floats { float? } else { int }, matches!(operator, Operator::Greater | Operator::GreaterEqual)))
    }

    /// The same operator on two `float32`s.
    #[must_use]
    pub fn on_singles(self) -> Self {
        match self {
            Self::FloatAdd => Self::SingleAdd,
            Self::FloatSubtract => Self::SingleSubtract,
            Self::FloatMultiply => Self::SingleMultiply,
            Self::FloatDivide => Self::SingleDivide,
            other => other,
        }
    }

    #[inline(always)]
    pub fn apply(self, left: u64, right: u64) -> Result<u64, Fault> {
        let (a, b) = (left as i64, right as i64);
        let (x, y) = (f64::from_bits(left), f64::from_bits(right));
        let checked = |result: Option<i64>, operator| result.map(|int| int as u64).ok_or(Fault::Overflow(operator));
        let count = || if right < 64 { Ok(right) } else { Err(Fault::ShiftCount(b)) };
        Ok(match self {
            Self::Add => checked(a.checked_add(b), "+")?,
            Self::Subtract => checked(a.checked_sub(b), "-")?,
            Self::Multiply => checked(a.checked_mul(b), "*")?,
            Self::Divide if b == 0 => return Err(Fault::DivisionByZero),
            Self::Divide => checked(a.checked_div(b), "/")?,
            Self::Remainder if b == 0 => return Err(Fault::ModuloByZero),
            Self::Remainder => a.wrapping_rem(b) as u64,
            Self::ShiftLeft => left << count()?,
            Self::ShiftRight => (a >> count()?) as u64,
            Self::ShiftRightLogical => left >> count()?,
            Self::WrapAdd => left.wrapping_add(right),
            Self::WrapSubtract => left.wrapping_sub(right),
            Self::WrapMultiply => left.wrapping_mul(right),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Min => a.min(b) as u64,
            Self::Max => a.max(b) as u64,
            Self::Equal => u64::from(a == b),
            Self::NotEqual => u64::from(a != b),
            Self::Less => u64::from(a < b),
            Self::LessEqual => u64::from(a <= b),
            Self::FloatAdd => (x + y).to_bits(),
            Self::FloatSubtract => (x - y).to_bits(),
            Self::FloatMultiply => (x * y).to_bits(),
            Self::FloatDivide => (x / y).to_bits(),
            Self::SingleAdd => single_word(x + y),
            Self::SingleSubtract => single_word(x - y),
            Self::SingleMultiply => single_word(x * y),
            Self::SingleDivide => single_word(x / y),
            Self::FloatMin => float_min(x, y).to_bits(),
            Self::FloatMax => float_max(x, y).to_bits(),
            Self::Pow => scalar::pow(x, y).to_bits(),
            Self::Atan2 => scalar::atan2(x, y).to_bits(),
            Self::Hypot => scalar::hypot(x, y).to_bits(),
            Self::Fmod => libm::fmod(x, y).to_bits(),
            Self::FloatEqual => u64::from(x == y),
            Self::FloatNotEqual => u64::from(x != y),
            Self::FloatLess => u64::from(x < y),
            Self::FloatLessEqual => u64::from(x <= y),
        })
    }

    /// Whether some left operand makes the operation raise, given the right one if it is known.
    pub fn can_raise(self, right: Option<u64>) -> bool {
        match self {
            Self::Add | Self::Subtract | Self::Multiply => true,
            Self::Divide => matches!(right, None | Some(0 | u64::MAX)),
            Self::Remainder => matches!(right, None | Some(0)),
            Self::ShiftLeft | Self::ShiftRight | Self::ShiftRightLogical => right.is_none_or(|count| count >= 64),
            _ => false,
        }
    }

    /// Whether exchanging the operands changes nothing that a script can observe.
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Multiply | WrapAdd | WrapMultiply | And | Or | Xor | Min | Max | Equal | NotEqual)
            || matches!(self, FloatAdd | FloatMultiply | FloatMin | FloatMax | FloatEqual | FloatNotEqual)
            || matches!(self, SingleAdd | SingleMultiply)
    }

    /// Whether both operands are floats, of either width.
    pub fn takes_floats(self) -> bool {
        use Binary::*;
        matches!(self, FloatAdd | FloatSubtract | FloatMultiply | FloatDivide | FloatMin | FloatMax)
            || matches!(self, SingleAdd | SingleSubtract | SingleMultiply | SingleDivide | Pow | Atan2 | Hypot | Fmod)
            || matches!(self, FloatEqual | FloatNotEqual | FloatLess | FloatLessEqual)
    }

    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | FloatEqual | FloatNotEqual | FloatLess | FloatLessEqual)
    }
}

/// NaN if either side is, and -0.0 is below 0.0.
#[inline(always)]
pub fn float_min(x: f64, y: f64) -> f64 {
    // The two choices differ only for zeros and NaN, where joining their bits gives the right answer.
    let (one, other) = (if x < y { x } else { y }, if y < x { y } else { x });
    f64::from_bits(one.to_bits() | other.to_bits())
}

/// NaN if either side is, and 0.0 is above -0.0.
#[inline(always)]
pub fn float_max(x: f64, y: f64) -> f64 {
    -float_min(-x, -y)
}
