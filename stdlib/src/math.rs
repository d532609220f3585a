//! `math::`. Each function is an instruction, whose rule the compiler's `arith` gives once for every tier.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::interface::{HostType, Operation};
use abreast_vm::host::Bindings;

/// These give a result that is exact in the type of their operands, so they have a form for `float32`s too.
const ON_EITHER_WIDTH: &[(&str, Operation)] = {
    use Operation::{Binary as Two, Unary as One};
    &[
        ("abs", One(Unary::FloatAbs)),
        ("floor", One(Unary::Floor)),
        ("ceil", One(Unary::Ceil)),
        ("round", One(Unary::Round)),
        ("trunc", One(Unary::Trunc)),
        ("min", Two(Binary::FloatMin)),
        ("max", Two(Binary::FloatMax)),
        ("fmod", Two(Binary::Fmod)),
    ]
};

const ON_FLOATS: &[(&str, Operation)] = {
    use Operation::{Binary as Two, Unary as One};
    &[
        ("sqrt", One(Unary::Sqrt)),
        ("cbrt", One(Unary::Cbrt)),
        ("exp", One(Unary::Exp)),
        ("log", One(Unary::Log)),
        ("log2", One(Unary::Log2)),
        ("log10", One(Unary::Log10)),
        ("sin", One(Unary::Sin)),
        ("cos", One(Unary::Cos)),
        ("tan", One(Unary::Tan)),
        ("asin", One(Unary::Asin)),
        ("acos", One(Unary::Acos)),
        ("atan", One(Unary::Atan)),
        ("sinh", One(Unary::Sinh)),
        ("cosh", One(Unary::Cosh)),
        ("tanh", One(Unary::Tanh)),
        ("pow", Two(Binary::Pow)),
        ("atan2", Two(Binary::Atan2)),
        ("hypot", Two(Binary::Hypot)),
    ]
};

const ON_INTS: &[(&str, Operation)] = &[
    ("abs", Operation::Unary(Unary::Abs)),
    ("popcount", Operation::Unary(Unary::Popcount)),
    ("min", Operation::Binary(Binary::Min)),
    ("max", Operation::Binary(Binary::Max)),
    ("wrap_add", Operation::Binary(Binary::WrapAdd)),
    ("wrap_sub", Operation::Binary(Binary::WrapSubtract)),
    ("wrap_mul", Operation::Binary(Binary::WrapMultiply)),
    ("shift_right_logical", Operation::Binary(Binary::ShiftRightLogical)),
];

pub fn bind(bindings: &mut Bindings) {
    let groups = [
        (ON_INTS, HostType::Int),
        (ON_FLOATS, HostType::Float),
        (ON_EITHER_WIDTH, HostType::Float),
        (ON_EITHER_WIDTH, HostType::Float32),
    ];
    for (operations, ty) in groups {
        for &(name, operation) in operations {
            bindings.operation(&format!("math::{name}"), operation, ty.clone(), ty.clone());
        }
    }
    bindings
        .operation("math::is_nan", Operation::Unary(Unary::IsNan), HostType::Float, HostType::Bool)
        .operation("math::is_inf", Operation::Unary(Unary::IsInf), HostType::Float, HostType::Bool)
        .constant("math::PI", std::f64::consts::PI)
        .constant("math::TAU", std::f64::consts::TAU)
        .constant("math::E", std::f64::consts::E)
        .constant("math::INF", f64::INFINITY)
        .constant("math::NAN", f64::NAN)
        .constant("math::INT_MIN", i64::MIN)
        .constant("math::INT_MAX", i64::MAX);
}
