//! The functions on floats that generated code calls directly. They raise nothing, so they need no machine.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir::Op;

/// The address of a C function that takes the operation's operands as doubles, and gives one.
pub fn address_of(op: Op) -> Option<usize> {
    macro_rules! functions {
        ($($unary:ident)*; $($binary:ident)*) => {
            match op {
                $(Op::Unary(Unary::$unary) => {
                    extern "C" fn function(x: f64) -> f64 {
                        Unary::$unary.apply(x.to_bits()).map_or(f64::NAN, f64::from_bits)
                    }
                    Some((function as *const ()).expose_provenance())
                })*
                $(Op::Binary(Binary::$binary) => {
                    extern "C" fn function(x: f64, y: f64) -> f64 {
                        Binary::$binary.apply(x.to_bits(), y.to_bits()).map_or(f64::NAN, f64::from_bits)
                    }
                    Some((function as *const ()).expose_provenance())
                })*
                _ => None,
            }
        };
    }
    functions!(Cbrt Exp Log Log2 Log10 Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh; Pow Atan2 Hypot Fmod)
}
