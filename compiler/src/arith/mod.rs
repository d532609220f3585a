//! Every arithmetic rule, written once for the constant folder and all the tiers.
//!
//! Operands and results are register words: an int, a bool as 0 or 1, a char as 0 to 255, or a float's bits. A
//! `float32` is held as the `float` of the same value. `apply` is meant to be inlined where the operation is known.

mod binary;
pub mod elementary;
mod operator;
mod unary;

pub use binary::{Binary, float_max, float_min};
pub use operator::{BinaryOperator, UnaryOperator};
pub use unary::Unary;

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Overflow(&'static str),
    DivisionByZero,
    ModuloByZero,
    ShiftCount(i64),
    /// The bits of a float that no int equals, even after dropping its fraction.
    NotAnInt(u64),
    OutOfRange(i64, &'static str),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Overflow(operator) => write!(f, "Integer overflow in '{operator}'"),
            Self::DivisionByZero => f.write_str("Division by zero"),
            Self::ModuloByZero => f.write_str("Modulo by zero"),
            Self::ShiftCount(count) => write!(f, "Shift count {count} is outside 0 to 63"),
            Self::NotAnInt(bits) if f64::from_bits(bits).is_nan() => f.write_str("Cannot cast nan to int"),
            Self::NotAnInt(bits) => write!(f, "Cannot cast {:e} to int: it is out of range", f64::from_bits(bits)),
            Self::OutOfRange(value, ty) => write!(f, "{value} is out of range for {ty}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ints(operation: Binary, left: i64, right: i64) -> Result<i64, Fault> {
        operation.apply(left as u64, right as u64).map(|word| word as i64)
    }

    #[test]
    fn the_least_int_divides_and_remains_as_the_manual_says() {
        assert_eq!(ints(Binary::Divide, i64::MIN, -1), Err(Fault::Overflow("/")));
        assert_eq!(ints(Binary::Remainder, i64::MIN, -1), Ok(0));
        assert_eq!(ints(Binary::Remainder, -7, 2), Ok(-1));
        assert_eq!(ints(Binary::Remainder, 1 << 40, 0), Err(Fault::ModuloByZero));
    }

    #[test]
    fn min_and_max_order_the_zeros_and_keep_nan() {
        assert!(float_min(0.0, -0.0).is_sign_negative() && float_min(-0.0, 0.0).is_sign_negative());
        assert!(float_max(0.0, -0.0).is_sign_positive() && float_max(-0.0, 0.0).is_sign_positive());
        assert!(float_min(1.0, f64::NAN).is_nan() && float_max(f64::NAN, 1.0).is_nan());
    }

    #[test]
    fn elementary_functions_have_the_same_bits_everywhere() {
        let at = |operation: Unary, x: f64| f64::from_bits(operation.apply(x.to_bits()).unwrap());
        assert_eq!(at(Unary::Sin, 1e22), -0.852_200_849_767_188_8);
        assert_eq!(at(Unary::Cos, 1.0), 0.540_302_305_868_139_8);
        assert_eq!(at(Unary::Log, 3.0), 1.098_612_288_668_109_6);
        assert_eq!(at(Unary::Round, 0.499_999_999_999_999_94), 0.0);
    }
}
