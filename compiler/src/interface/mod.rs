//! What the host and the library declare, as data: signatures, layouts and effects.
//!
//! Names are paths such as `math::sqrt`. A function in the namespace of a class, or of `string`, `array` or `map`, is
//! also a method of that type if its first parameter is the type. One that is named like a class constructs it.
//!
//! The host's structs, objects and enums become classes and enums of Abreast, whose syntax trees `classes` builds. So they have what any
//! class has, and the checker knows only their layout and how to hand one to a host function.
//!
//! A [`Library`] is an interface with the table of its names. It is made once, and serves any number of programs.

mod built_in;
mod classes;
mod items;
mod library;
mod spelling;

use serde::{Deserialize, Serialize};

pub use self::built_in::{BuiltIn, CELL, Former, Gathering, Intrinsic};
pub use self::items::{Attributes, LanguageItem};
pub use self::library::Library;
pub(crate) use self::library::{Declaration, INTERNAL_NAMESPACE, NamespaceId};
use crate::arith::{Binary, Unary};
pub use crate::id::HostId;
use crate::id::Table;
use crate::syntax::LibraryModule;
use crate::types::{Passing, TypeId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interface {
    pub functions: Table<HostId, HostFunction>,
    pub classes: Vec<HostClass>,
    pub constants: Vec<HostConstant>,
    /// The part of the library that is written in Abreast.
    #[serde(skip)]
    pub modules: Vec<LibraryModule>,
    /// The functions of the library's Rust half that are language items.
    #[serde(skip)]
    pub items: Vec<(HostId, LanguageItem)>,
}

impl Interface {
    pub fn item(&self, function: HostId) -> Option<LanguageItem> {
        // A host may have bound a function of its own in the place of the library's.
        let is_draw = self.functions[function].effect == HostEffect::Draw;
        self.items.iter().find(|marked| marked.0 == function && is_draw).map(|marked| marked.1)
    }

    /// The class that a [`HostType::Class`] means.
    pub fn class(&self, key: &str) -> Option<&HostClass> {
        self.classes.iter().find(|class| class.key == key || class.name == key)
    }

    /// What this declares and `base` does not.
    pub fn beyond(&self, base: &Self) -> Self {
        fn added<'a, T: Clone + PartialEq + 'a, All: FromIterator<T>>(
            own: impl Iterator<Item = &'a T>,
            base: &[T],
        ) -> All {
            own.filter(|item| !base.contains(item)).cloned().collect()
        }
        Self {
            functions: added(self.functions.iter(), base.functions.iter().as_slice()),
            classes: added(self.classes.iter(), &base.classes),
            constants: added(self.constants.iter(), &base.constants),
            ..Self::default()
        }
    }

    /// Whether a function's first parameter has the type in whose namespace it stands.
    pub fn is_method(&self, function: &HostFunction) -> bool {
        match (function.name.rsplit_once("::"), function.parameters.first()) {
            (Some((namespace, _)), Some((HostType::Class(key), _))) => {
                self.class(key).is_some_and(|class| class.name == namespace)
            }
            (Some(("string", _)), Some((HostType::String, _))) => true,
            (Some(("array" | "map", _)), Some((HostType::Array(_) | HostType::Any, _))) => true,
            _ => false,
        }
    }

    /// The name of the class that a function is a member of.
    pub fn owner(&self, function: &HostFunction) -> Option<&str> {
        Some(&self.class(&function.member.as_ref()?.class)?.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HostType {
    Void,
    Bool,
    Char,
    Int,
    Float,
    Float32,
    Uint64,
    Int32,
    Uint32,
    Int16,
    Uint16,
    Int8,
    Uint8,
    String,
    Var,
    Array(Box<HostType>),
    Map(Box<HostType>, Box<HostType>),
    Optional(Box<HostType>),
    Tuple(Vec<HostType>),
    /// By its key or its name.
    Class(String),
    /// The handle to a new object of the host's, which only a constructor gives.
    Cell,
    /// A function value's parameters and result.
    Function(Vec<HostType>, Box<HostType>),
    Coroutine(Box<HostType>),
    /// As a parameter, a value of whatever type the call has. As a result, the type argument that the call spells.
    Any,
    /// As the only parameter, a string made from all of a call's arguments, in the way that `print` makes one.
    Formatted,
}

impl HostType {
    /// A narrow int becomes an `int`, as it does when a script reads one.
    #[must_use]
    pub fn widened(self) -> Self {
        if self.plain().is_some_and(TypeId::is_storage) { Self::Int } else { self }
    }

    /// The types that it is made of.
    pub fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Array(inner) | Self::Coroutine(inner) | Self::Optional(inner) => vec![inner],
            Self::Tuple(parts) => parts.iter_mut().collect(),
            Self::Map(key, value) => vec![key, value],
            Self::Function(parameters, result) => parameters.iter_mut().chain([&mut **result]).collect(),
            _ => Vec::new(),
        }
    }

    /// The type, if it is the same in every program.
    pub fn plain(&self) -> Option<TypeId> {
        Some(match self {
            Self::Void => TypeId::VOID,
            Self::Bool => TypeId::BOOL,
            Self::Char => TypeId::CHAR,
            Self::Int => TypeId::INT,
            Self::Float => TypeId::FLOAT,
            Self::Float32 => TypeId::FLOAT32,
            Self::Int32 => TypeId::INT32,
            Self::Uint32 => TypeId::UINT32,
            Self::Uint64 => TypeId::UINT64,
            Self::Int16 => TypeId::INT16,
            Self::Uint16 => TypeId::UINT16,
            Self::Int8 => TypeId::INT8,
            Self::Uint8 => TypeId::UINT8,
            Self::String | Self::Formatted => TypeId::STRING,
            Self::Var => TypeId::VAR,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostFunction {
    pub name: String,
    pub parameters: Vec<(HostType, Passing)>,
    pub result: HostType,
    /// The type that a call must spell to mean this overload, as in `get<Unit>(entity)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_argument: Option<HostType>,
    pub effect: HostEffect,
    /// It is serial because it takes the host's world as `&mut`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub writes_world: bool,
    /// The instruction that stands for a call, if there is one.
    #[serde(skip)]
    pub operation: Option<Operation>,
    pub member: Option<Member>,
}

impl HostFunction {
    /// One that is no member, and that a call spells with no type argument.
    pub fn new(name: &str, parameters: Vec<(HostType, Passing)>, result: HostType, effect: HostEffect) -> Self {
        let name = name.to_owned();
        Self {
            name,
            parameters,
            result,
            type_argument: None,
            effect,
            writes_world: false,
            operation: None,
            member: None,
        }
    }

    /// Whether a call spells a type argument.
    pub fn is_generic(&self) -> bool {
        self.result == HostType::Any || self.type_argument.is_some()
    }
}

/// What a function is to the class with this key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub class: String,
    pub kind: MemberKind,
}

/// A method, a getter and a setter take the object first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MemberKind {
    Constructor,
    Static,
    Method,
    Getter,
    Setter,
    /// It gives a struct whose hidden fields have their defaults.
    Default,
}

/// What a host function does besides reading its arguments and writing those that it takes as `T&`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HostEffect {
    /// Nothing, so dropping its result is a mistake.
    Pure,
    /// Nothing, but it raises for some arguments, so it may be called just to test them.
    Fallible,
    /// Nothing, but it raises if its second argument is an empty string or a negative int.
    ChecksSize,
    /// Something that is safe on any thread.
    Parallel,
    /// It draws from the generator that is its first argument.
    Draw,
    /// Something that only the calling thread may do.
    Serial,
    /// It calls back into the script, so it is serial and may write anything.
    Reentrant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostClass {
    pub name: String,
    /// It stands for the Rust type, which need not be declared before the functions that use it.
    pub key: String,
    pub kind: HostKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum HostKind {
    /// Bytes that scripts copy, and use through functions.
    Opaque {
        size: u32,
        /// In a parallel body, a captured instance means the element's own stream.
        is_generator: bool,
    },
    /// A plain struct, laid out as Rust has it.
    Struct { size: u32, align: u32, fields: Vec<HostField>, has_hidden: bool },
    /// An object that stays the host's. Copies share it.
    Object,
    /// A struct that is copied field by field when it crosses. To a script it is an ordinary class.
    Record { fields: Vec<HostPart> },
    /// An enum, which is copied in the same way.
    Enum { members: Vec<HostMember> },
}

/// A field of a record, or of the payload of an enum's member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostPart {
    pub name: String,
    pub ty: HostType,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostMember {
    pub name: String,
    pub value: i64,
    pub payload: Vec<HostPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostField {
    pub name: String,
    pub ty: HostType,
    pub offset: u32,
    /// The words of the scalars in its default value, in order.
    pub default: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostConstant {
    pub name: String,
    pub ty: HostType,
    pub word: u64,
}
