//! The elementary functions on plain floats: each formula where it is right, and the `libm` crate elsewhere.

use super::value::Value;
use super::{Arithmetic, Attempt, binary, circular, tangent, unary};
use crate::arith::{Binary, Unary};

/// Computes each step at once. A condition is 0 or 1.
pub struct Words;

impl Arithmetic for Words {
    type Word = u64;

    #[inline(always)]
    fn constant(&self, word: u64) -> u64 {
        word
    }

    #[inline(always)]
    fn unary(&self, operation: Unary, a: u64) -> u64 {
        operation.apply(a).expect("no step of a formula raises")
    }

    #[inline(always)]
    fn binary(&self, operation: Binary, a: u64, b: u64) -> u64 {
        operation.apply(a, b).expect("no step of a formula raises")
    }

    #[inline(always)]
    fn select(&self, condition: u64, yes: u64, no: u64) -> u64 {
        if condition != 0 { yes } else { no }
    }

    #[inline(always)]
    fn both(&self, one: u64, other: u64) -> u64 {
        one & other
    }

    #[inline(always)]
    fn lookup(&self, table: &'static [u64], index: u64) -> u64 {
        table[index as usize]
    }
}

/// The result of a formula where it is right, and otherwise that of `fallback`.
#[inline(always)]
fn or_else(attempt: Option<Attempt<u64>>, fallback: impl FnOnce() -> f64) -> f64 {
    if let Some(Attempt { result, is_right: 1 }) = attempt {
        return f64::from_bits(result);
    }
    std::hint::cold_path();
    fallback()
}

/// Defines a function by its formula, with the function of the same name in `libm` as the fallback.
macro_rules! functions {
    ($($name:ident($($argument:ident),*) = $formula:ident($operation:expr);)*) => {$(
        #[inline(never)]
        pub fn $name($($argument: f64),*) -> f64 {
            or_else($formula(&Words, $operation, $($argument.to_bits()),*), || libm::$name($($argument),*))
        }
    )*};
}

functions! {
    exp(x) = unary(Unary::Exp);
    log(x) = unary(Unary::Log);
    log2(x) = unary(Unary::Log2);
    log10(x) = unary(Unary::Log10);
    tanh(x) = unary(Unary::Tanh);
    atan(x) = unary(Unary::Atan);
    pow(x, y) = binary(Binary::Pow);
    hypot(x, y) = binary(Binary::Hypot);
}

/// The same for a function of an angle. A small angle skips the reduction, which would not change it.
macro_rules! functions_of_angles {
    ($($name:ident = $formula:path, $quarter_turns:expr;)*) => {$(
        #[inline(never)]
        pub fn $name(x: f64) -> f64 {
            let angle = Value::new(&Words, x.to_bits());
            if x.abs() < circular::SMALL_ANGLE {
                return f64::from_bits($formula(circular::small(angle, $quarter_turns)).result);
            }
            or_else(Some($formula(circular::reduce(angle, $quarter_turns))), || libm::$name(x))
        }
    )*};
}

functions_of_angles! {
    sin = circular::sin, 0.0;
    cos = circular::sin, 1.0;
    tan = tangent::tan, 0.0;
}

/// `libm::atan2` can be more than 1 ulp off, though not for an extreme slope. So huge or tiny arguments are first
/// scaled to where the formula covers every other slope.
#[inline(never)]
pub fn atan2(y: f64, x: f64) -> f64 {
    or_else(binary(&Words, Binary::Atan2, y.to_bits(), x.to_bits()), || {
        let (significand, exponent) = libm::frexp(y);
        let run = libm::scalbn(x, -exponent);
        or_else(binary(&Words, Binary::Atan2, significand.to_bits(), run.to_bits()), || libm::atan2(y, x))
    })
}
