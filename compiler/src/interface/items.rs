//! Attributes, and the *language items*: the parts of the library that the compiler calls or treats in a special way.
//!
//! The compiler knows no function or class by its name. The library marks each item, and a script cannot mark any:
//!
//! ```text
//! [[item(range)]] array<int> range(int size) { ... }
//! ```

use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::Attribute;

macro_rules! language_items {
    ($($(#[$doc:meta])* $item:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum LanguageItem {
            $($(#[$doc])* $item,)*
        }

        impl LanguageItem {
            /// The item that `[[item(name)]]` marks.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$item),)*
                    _ => None,
                }
            }
        }
    };
}

language_items! {
    /// What `array<T>(n)` calls for a class `T`.
    ArrayOfDefaults = "array_of_defaults",
    /// What `swap` calls for two places whose types may differ.
    Exchange = "exchange",
    /// What `<` calls for two arrays.
    IsLess = "is_less",
    /// What a loop over `range(n)` calls, which then counts and makes no array.
    RangeSize = "range_size",
    /// The same for the step of `range(from, to, step)`.
    RangeStep = "range_step",
    /// It makes what stands for `range(...)` when that is given to a function which is marked as below.
    Counting = "counting",
    /// An overload of a parallel function that takes such an object in place of an array.
    TakesCounting = "takes_counting",
    /// The method that gives that object's `[from, to, step]`.
    Bounds = "bounds",
    /// `xs.chunks(k)` and `xs.parts(offsets)`. A loop over either lends each part in place, and makes no copy.
    Parts = "parts",
    /// What `parallel_transform` calls for each weight.
    CheckWeight = "check_weight",
    /// What `parallel_reduce` calls to test its `init`. Its `try` catches no error of a parallel statement.
    CheckInit = "check_init",
    /// What `parallel_reduce` calls to join the results of its chunks.
    CombineChunks = "combine_chunks",
    /// What `parallel_reduce` tries first for a result that is an int.
    ShortReduction = "short_reduction",
    /// The part of that for sums. Its `try` catches no error of a parallel statement either.
    ShortSum = "short_sum",
    /// It gives whether a step and a `combine` add up terms that take little work. See `elaborate::callbacks`.
    IsCheapSum = "is_cheap_sum",
    /// It gives whether the calls in its body have no effects, and makes none of them.
    IsQuiet = "is_quiet",
    /// The call of `combine` in the test of `init`. It gives `init` itself if `combine` may have effects.
    CombinedWithItself = "combined_with_itself",
    /// It calls a callback that may only look at its arguments.
    Observe = "observe",
    /// It asks what sort of function the library has been given. See `optimize::probe`.
    Probe = "probe",
    /// A probe hands it the function's result, to keep that in sight.
    Sink = "sink",
    /// `range(n)` and `range(from, to, step)`.
    Range = "range",
    /// `assert`, whose message is made only if it is needed.
    Assert = "assert",
    /// The method that gives a loop a container's elements, as an array.
    Elements = "elements",
    /// The same, for a loop that writes them.
    ElementsInPlace = "elements_in_place",
    /// The `operator[]` of a container that packs its elements, and so has no place to give.
    PackedElement = "packed_element",
    /// The methods of that container which an assignment to an element calls.
    StoreElement = "store_element",
    /// What `/` and `%` call for two `uint64`s, and what converts one to a float and back.
    UnsignedDivide = "unsigned_divide",
    UnsignedRemainder = "unsigned_remainder",
    UnsignedToFloat = "unsigned_to_float",
    FloatToUnsigned = "float_to_unsigned",
    /// What a loop over a `var` calls for the second name of `auto& [key, value]`.
    EntryValue = "entry_value",
    /// What such a loop calls for the next keys of a map.
    FirstKeys = "first_keys",
    /// What any loop over a `var` calls for the next elements of a class that has [`Self::Elements`].
    FirstElements = "first_elements",
    /// The method that gives a copy of a key's value. On a `var`, its result stands for an optional.
    LookUp = "look_up",
    /// These three are the classes whose fields the machine knows. See [`crate::types::Structure`].
    Set = "set",
    Deque = "deque",
    Heap = "heap",
    /// A class for which a host's struct of the same name can stand.
    Vector = "vector",
    /// The same, for those that share some of their methods. See [`LanguageItem::shared_methods`].
    IntVector = "int_vector",
    FloatVector = "float_vector",
    /// The classes that hold those methods.
    VectorMethods = "vector_methods",
    FloatVectorMethods = "float_vector_methods",
    /// A generic overload whose one type parameter can only be a float vector.
    ForFloatVectors = "for_float_vectors",
    /// The same, for a vector of floats or of ints.
    ForVectors = "for_vectors",
    /// A method that gives a copy of what its container holds, so that a write to its result is lost.
    GivesCopy = "gives_copy",
    /// An overload that is chosen as an operator's type is: for `float32`s, and never by rounding a `float`.
    Float32Form = "float32_form",
    /// An overload whose `var` parameters are meant to hold numbers, so that nothing else converts to them.
    AnyNumber = "any_number",
    /// A draw of a `bool` from a generator. The vectorizer spells this and the next two out as arithmetic.
    DrawBool = "draw_bool",
    /// A draw of an int between two bounds.
    DrawInt = "draw_int",
    /// A draw of a float.
    DrawFloat = "draw_float",
}

impl LanguageItem {
    /// For a generic overload that takes only some of the library's classes, the marks of those.
    pub fn admitted_classes(self) -> Option<&'static [Self]> {
        match self {
            Self::ForFloatVectors => Some(&[Self::FloatVector]),
            Self::ForVectors => Some(&[Self::FloatVector, Self::IntVector]),
            _ => None,
        }
    }

    /// The classes whose methods each class with this mark has too.
    pub fn shared_methods(self) -> &'static [Self] {
        match self {
            Self::IntVector => &[Self::VectorMethods],
            Self::FloatVector => &[Self::VectorMethods, Self::FloatVectorMethods],
            _ => &[],
        }
    }
}

/// What the attributes of one declaration say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// `[[cold]]`: the function is seldom called, so it is kept out of its callers' hot code.
    pub is_cold: bool,
    pub item: Option<LanguageItem>,
}

impl Attributes {
    /// Any that is unknown is left out.
    pub fn of(written: &[Attribute]) -> Self {
        let mut all = Self::default();
        for one in written.iter().filter_map(Self::of_one) {
            all.is_cold |= one.is_cold;
            all.item = all.item.or(one.item);
        }
        all
    }

    /// An error for each attribute that is unknown.
    pub fn errors(written: &[Attribute]) -> impl Iterator<Item = Diagnostic> {
        written.iter().filter(|attribute| Self::of_one(attribute).is_none()).map(|Attribute { name, .. }| {
            Code::InvalidDeclaration
                .error(name.span, format!("unknown attribute '{name}'"))
                .hint("the one attribute is [[cold]]")
        })
    }

    fn of_one(Attribute { name, argument }: &Attribute) -> Option<Self> {
        match (name.text.as_str(), argument) {
            ("cold", None) => Some(Self { is_cold: true, item: None }),
            ("item", Some(item)) if name.span.file.is_library() => {
                Some(Self { is_cold: false, item: Some(LanguageItem::named(&item.text)?) })
            }
            _ => None,
        }
    }
}
