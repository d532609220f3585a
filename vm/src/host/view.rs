//! Reading a script value of any type.

use abreast_compiler::types::{ClassKind, Type, TypeId, Types};

use super::{Call, Halt};
use crate::memory::Place;
use crate::value::{Parts, held_by, object_of};

/// A value that a host function may look into for as long as it runs.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) place: Place,
    /// It was reached through a `var`, so no verdict has looked at its handles.
    is_dynamic: bool,
}

/// What a value is, seen through any `var` or box.
pub enum Contents<'a> {
    /// Also a handle that is not set, or has expired.
    Null,
    Bool(bool),
    Char(u8),
    Int(i64),
    Float(f64),
    Float32(f32),
    /// The member's name.
    Enum(String),
    String(&'a [u8]),
    Array(Items<'a>),
    /// Keys and values in turn.
    Map(Items<'a>),
    /// The names of its fields, and the fields.
    Instance(Vec<String>, Items<'a>),
    /// A number that is the same for two handles exactly if they have one object, and that object.
    Handle(u64, View<'a>),
    /// A function, a coroutine or a host's value.
    Opaque,
}

pub struct Items<'a> {
    outer: View<'a>,
    parts: Parts,
}

impl<'a> Iterator for Items<'a> {
    type Item = View<'a>;

    fn next(&mut self) -> Option<View<'a>> {
        self.outer.call.machine(|machine| self.parts.next(machine.types)).map(|place| View { place, ..self.outer })
    }
}

pub(super) fn has_compound_keys(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], Type::Map(key, _) if types.class_of(key).is_some())
}

impl<'a> View<'a> {
    pub(super) fn new(call: &'a Call<'a>, place: Place) -> Self {
        Self { call, place, is_dynamic: false }
    }

    /// The call that it is part of.
    pub fn call(self) -> &'a Call<'a> {
        self.call
    }

    /// The name of its type, or for a `var` or a base, of what it holds.
    pub fn type_name(self) -> String {
        self.call.machine(|machine| machine.types.name(held_by(machine.types, self.place).ty.as_read()))
    }

    /// Equal for two keys that a map takes to be equal. It differs from one process to the next.
    pub fn key_hash(self) -> u64 {
        self.call.machine(|machine| machine.hash_key(self.place))
    }

    /// The error for a value that is not what was wanted.
    pub fn is_not(self, wanted: &str) -> Box<dyn std::error::Error> {
        format!("expected {wanted}, but found {}", self.type_name()).into()
    }

    /// The fields of an instance of one of the library's sealed classes, which [`Self::contents`] does not show.
    pub fn sealed_fields(self) -> Option<Items<'a>> {
        self.call.machine(|machine| {
            let (types, place) = (machine.types, held_by(machine.types, self.place));
            types.class_of(place.ty).filter(|&class| machine.is_sealed(&types.classes[class]))?;
            let outer = Self { place, is_dynamic: self.is_dynamic || self.place.ty == TypeId::VAR, ..self };
            Some(Items { outer, parts: Parts::of(types, place)? })
        })
    }

    /// Whether it is a map whose keys are instances.
    pub fn has_compound_keys(self) -> bool {
        self.call.machine(|machine| has_compound_keys(machine.types, held_by(machine.types, self.place).ty))
    }

    /// Fails if a parallel body may not follow the handle.
    pub fn contents(self) -> Result<Contents<'a>, Halt> {
        self.call.halting(|machine| {
            let (types, place) = (machine.types, held_by(machine.types, self.place));
            let outer = Self { place, is_dynamic: self.is_dynamic || self.place.ty == TypeId::VAR, ..self };
            let items = Parts::of(types, place).map(|parts| Items { outer, parts });
            Ok(match (&types[place.ty.as_read()], items) {
                (Type::Null, _) => Contents::Null,
                (Type::Bool, _) => Contents::Bool(place.scalar(types) != 0),
                (Type::Char, _) => Contents::Char(place.address.read()),
                (Type::Int, _) => Contents::Int(place.scalar(types) as i64),
                (Type::Float, _) => Contents::Float(f64::from_bits(place.scalar(types))),
                (Type::Float32, _) => Contents::Float32(place.address.read()),
                (Type::Enum(_), _) => Contents::Enum(machine.quoted_text(place)?),
                (Type::String, _) => Contents::String(place.address.block().bytes()),
                (Type::Array(_), Some(items)) => Contents::Array(items),
                (Type::Map(..), Some(items)) => Contents::Map(items),
                (&Type::Object(class), Some(items))
                    if matches!(types.classes[class].kind, ClassKind::Script | ClassKind::Error)
                        && !machine.is_sealed(&types.classes[class]) =>
                {
                    Contents::Instance(
                        types.classes[class].fields.iter().map(|field| field.name.clone()).collect(),
                        items,
                    )
                }
                _ if types.is_block(place.ty)
                    && (place.address.block().is_null() || place.address.block().count() == 0) =>
                {
                    Contents::Null
                }
                (Type::Shared(_) | Type::Weak(_), _) => {
                    let object = place.address.block();
                    if outer.is_dynamic {
                        machine.check_may_follow(object, false)?;
                    }
                    Contents::Handle(object.to_word(), Self { place: object_of(object), ..outer })
                }
                _ => Contents::Opaque,
            })
        })
    }
}
