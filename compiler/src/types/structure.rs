//! What a class stands for, beyond its fields.
//!
//! Tuples, optionals and enums with payloads are flat classes that the checker makes. So everything that copies, drops,
//! optimizes or vectorizes an instance serves them too. Only code that shows, compares, converts or carries over a value
//! needs to know what it is.
//!
//! A field that an optional or an enum is not using is *blank*: zero, empty or null. A class with a destructor or a box
//! has no blank value, so such a payload is held *apart*, in an array that has one element while the payload is there.

use std::fmt;

use super::{Class, Type, TypeId, Types};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Structure {
    #[default]
    Instance,
    /// It has one field for each part.
    Tuple,
    /// The value, of this type, is in field [`OPTIONAL_VALUE`]. A `bool` in field [`OPTIONAL_FLAG`] tells whether it is
    /// there, unless the type has a null of its own.
    Optional(TypeId),
    /// The `int32` in field [`ENUM_TAG`] is the place of its member in this list. Members share the fields of a type.
    Enum(Vec<Member>),
    /// The library's. Field `SET_MEMBERS` is a map whose keys are the elements.
    Set,
    /// The library's. Field `DEQUE_HEAD` is an array of the first elements in reverse, and `DEQUE_TAIL` one of the rest.
    Deque,
    /// The library's. Field `HEAP_ENTRIES` is an array of entries, each an element in `ENTRY_VALUE` and when it was
    /// pushed in `ENTRY_TURN`. `HEAP_UNPLACED` is an array of further elements, and `HEAP_TURNS` counts the pushes.
    Heap,
}

impl Structure {
    /// Whether it is one of the library's containers.
    pub fn is_container(&self) -> bool {
        matches!(self, Self::Set | Self::Deque | Self::Heap)
    }
}

pub const OPTIONAL_VALUE: usize = 0;
pub const OPTIONAL_FLAG: usize = 1;
pub const ENUM_TAG: usize = 0;

/// Where the fields of the library's containers stand. Nothing outside their own classes knows their names.
pub mod containers {
    pub const SET_MEMBERS: usize = 0;
    pub const DEQUE_HEAD: usize = 0;
    pub const DEQUE_TAIL: usize = 1;
    pub const HEAP_ENTRIES: usize = 0;
    pub const HEAP_UNPLACED: usize = 1;
    pub const HEAP_TURNS: usize = 2;
    pub const ENTRY_VALUE: usize = 0;
    pub const ENTRY_TURN: usize = 1;
}

/// A member of an enum with payloads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub payload: Vec<Payload>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    pub name: String,
    pub ty: TypeId,
    /// The field that holds it. If that has another type than `ty`, the payload is held apart.
    pub field: usize,
}

impl Types {
    /// A type that is no flat class counts as an instance.
    #[inline]
    pub fn structure(&self, ty: TypeId) -> &Structure {
        match self[ty] {
            Type::Object(class) => &self.classes[class].structure,
            _ => &Structure::Instance,
        }
    }

    /// The class of a flat or boxed instance.
    #[inline]
    pub fn class(&self, ty: TypeId) -> Option<&Class> {
        self.class_of(ty).map(|class| &self.classes[class])
    }

    pub fn is_tuple(&self, ty: TypeId) -> bool {
        matches!(self.structure(ty), Structure::Tuple)
    }

    /// The `T` of an `optional<T>`.
    #[inline]
    pub fn optional_value(&self, ty: TypeId) -> Option<TypeId> {
        if let Structure::Optional(value) = *self.structure(ty) { Some(value) } else { None }
    }

    /// The members of an enum with payloads.
    pub fn members(&self, ty: TypeId) -> Option<&[Member]> {
        if let Structure::Enum(members) = self.structure(ty) { Some(members) } else { None }
    }

    pub fn can_be_null(&self, ty: TypeId) -> bool {
        self.is_handle(ty)
            || matches!(self[ty], Type::Var | Type::Weak(_) | Type::Null)
            || self.optional_value(ty).is_some()
    }
}

/// How a pattern asks a `var` for one part of whatever it holds. Its text is a name that no field can have.
#[derive(Clone, Copy)]
pub struct PartName {
    pub position: usize,
    /// How many parts the value must have.
    pub count: usize,
}

impl PartName {
    pub fn parse(name: &str) -> Option<Self> {
        let (position, count) = name.split_once(" of ")?;
        Some(Self { position: position.parse().ok()?, count: count.parse().ok()? })
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.position, self.count)
    }
}
