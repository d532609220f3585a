//! The names that the language itself declares: its types, and the functions whose types no signature can spell.

use crate::types::TypeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Type(TypeId),
    Former(Former),
    Intrinsic(Intrinsic),
    /// The class that holds a host's object.
    Cell,
}

/// `array`, `map` and the other types that take arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Former {
    Array,
    Map,
    Shared,
    Weak,
    Function,
    Coroutine,
    Tuple,
    Optional,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Cast,
    Swap,
    Transform,
    Reduce,
    /// `fail(message)` raises an error of the engine's.
    Fail,
    /// `take(place)` moves out of a place that nothing will read again.
    Take,
    /// `fold(accumulator, f, x)` is one step of a fold, whether `f` returns the accumulator or writes it.
    Fold,
    /// `truncate(xs, n)` drops all but the first `n` elements.
    Truncate,
    /// `eight_bytes(text, at)` is the bytes from there on as an int, the first one lowest. Past the end they are 0.
    EightBytes,
    /// `array_for(x)` is an empty array of the type of `x`, which is not evaluated.
    ArrayFor,
    /// `tabulate(n, f)` is a transform of the ints below `n`, which take no memory.
    Tabulate,
    /// `by_component(a + b)` works out a formula for each component of the vectors that it names.
    Components(Gathering),
}

/// What becomes of the results for the components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathering {
    Vector,
    Sum,
}

impl Intrinsic {
    /// How a script calls it.
    pub fn usage(self) -> &'static str {
        match self {
            Self::Cast => "cast<T>(x)",
            Self::Swap => "swap(a, b)",
            Self::Transform => "parallel_transform(xs, f) or parallel_transform(xs, f, weight)",
            Self::Reduce => "parallel_reduce(xs, init, step, combine)",
            _ => "the arguments that the compiler expects",
        }
    }
}

/// The path of [`BuiltIn::Cell`].
pub const CELL: &str = "builtin::HostObject";

impl BuiltIn {
    /// Whether a host may take its name for something of its own.
    pub fn can_be_hidden(self) -> bool {
        matches!(self, Self::Former(Former::Tuple | Former::Optional))
            || matches!(self, Self::Type(TypeId::UINT64 | TypeId::INT16 | TypeId::UINT16 | TypeId::INT8))
    }
    /// Each with its path. Only the library can name what is in `builtin::`.
    pub const ALL: &[(&str, Self)] = &[
        ("bool", Self::Type(TypeId::BOOL)),
        ("char", Self::Type(TypeId::CHAR)),
        ("int", Self::Type(TypeId::INT)),
        ("float", Self::Type(TypeId::FLOAT)),
        ("float32", Self::Type(TypeId::FLOAT32)),
        ("int32", Self::Type(TypeId::INT32)),
        ("uint32", Self::Type(TypeId::UINT32)),
        ("uint64", Self::Type(TypeId::UINT64)),
        ("int16", Self::Type(TypeId::INT16)),
        ("uint16", Self::Type(TypeId::UINT16)),
        ("int8", Self::Type(TypeId::INT8)),
        ("uint8", Self::Type(TypeId::UINT8)),
        ("void", Self::Type(TypeId::VOID)),
        ("var", Self::Type(TypeId::VAR)),
        ("string", Self::Type(TypeId::STRING)),
        ("array", Self::Former(Former::Array)),
        ("map", Self::Former(Former::Map)),
        ("shared_ptr", Self::Former(Former::Shared)),
        ("weak_ptr", Self::Former(Former::Weak)),
        ("function", Self::Former(Former::Function)),
        ("coroutine", Self::Former(Former::Coroutine)),
        ("tuple", Self::Former(Former::Tuple)),
        ("optional", Self::Former(Former::Optional)),
        ("cast", Self::Intrinsic(Intrinsic::Cast)),
        ("swap", Self::Intrinsic(Intrinsic::Swap)),
        ("parallel_transform", Self::Intrinsic(Intrinsic::Transform)),
        ("parallel_reduce", Self::Intrinsic(Intrinsic::Reduce)),
        ("builtin::fail", Self::Intrinsic(Intrinsic::Fail)),
        ("builtin::take", Self::Intrinsic(Intrinsic::Take)),
        ("builtin::fold", Self::Intrinsic(Intrinsic::Fold)),
        ("builtin::truncate", Self::Intrinsic(Intrinsic::Truncate)),
        ("builtin::eight_bytes", Self::Intrinsic(Intrinsic::EightBytes)),
        ("builtin::array_for", Self::Intrinsic(Intrinsic::ArrayFor)),
        ("builtin::tabulate", Self::Intrinsic(Intrinsic::Tabulate)),
        ("builtin::by_component", Self::Intrinsic(Intrinsic::Components(Gathering::Vector))),
        ("builtin::sum_by_component", Self::Intrinsic(Intrinsic::Components(Gathering::Sum))),
        (CELL, Self::Cell),
    ];
}
