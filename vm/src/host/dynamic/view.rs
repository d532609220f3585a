//! Reading a script value of any type.

use abreast_compiler::types::{ClassKind, Structure, Type, TypeId, Types};

use super::slot::is_sealed;
use super::{Call, Halt};
use crate::value::nans::{standard, standard_32};
use crate::value::{ParallelRules, Parts, Place, Value, hash_key, hash_key_portably};

/// A value that a host function may look into for as long as it runs.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(in crate::host) call: &'a Call<'a>,
    place: Place,
    /// It was reached through a `var`, so no verdict has looked at its handles.
    is_dynamic: bool,
    /// How many levels a reader of recursive types has counted on the way to it.
    depth: u32,
    /// It lies in another value, whose other parts may share its blocks.
    is_part: bool,
}

/// What a value is, seen through any `var`, optional or box.
pub enum Contents<'a> {
    /// Also a handle that is not set, or has expired.
    Null,
    Bool(bool),
    Char(u8),
    Int(i64),
    Uint64(u64),
    Float(f64),
    Float32(f32),
    /// The member's name, if it has no payload.
    Enum(String),
    /// An enum's member that has a payload: its name, the names of the parts, and those.
    Member(String, Vec<String>, Items<'a>),
    String(&'a [u8]),
    /// Also a tuple.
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
        // SAFETY: these are the parts of a value that is being viewed.
        let place = unsafe { self.parts.next(self.outer.call.types()) }?;
        Some(View { place, is_part: true, ..self.outer })
    }

    /// In an array this takes no time, and nor does [`Self::count`].
    fn nth(&mut self, skipped: usize) -> Option<View<'a>> {
        if let Parts::Elements { next, left } = &mut self.parts {
            let skipped = (skipped as u64).min(*left);
            *left -= skipped;
            next.address = next.address.offset(skipped * u64::from(self.outer.call.types().size(next.ty)));
        } else {
            (0..skipped).try_for_each(|_| self.next().map(drop))?;
        }
        self.next()
    }

    fn count(self) -> usize {
        match self.parts {
            Parts::Elements { left, .. } => left as usize,
            _ => self.fold(0, |count, _| count + 1),
        }
    }
}

pub(in crate::host) fn has_compound_keys(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], Type::Map(key, _) if matches!(types[key], Type::Object(_) | Type::Array(_)))
}

impl<'a> View<'a> {
    /// # Safety
    /// The place must hold a value of its type, which stays as it is while the view or any made from it is in use.
    pub(crate) unsafe fn new(call: &'a Call<'a>, place: Place) -> Self {
        Self { call, place, is_dynamic: false, depth: 0, is_part: false }
    }

    pub(in crate::host) fn value(self) -> Value<'a> {
        // SAFETY: whoever made the view has vouched for the value.
        unsafe { Value::new(self.call.types(), self.place) }
    }

    /// The view of what it holds, seen through any `var` or box.
    pub(in crate::host) fn held(self) -> Self {
        // SAFETY: whoever made the view has vouched for the value.
        let is_var = unsafe { self.place.through_optionals(self.call.types()) }.ty == TypeId::VAR;
        Self { place: self.value().held().place(), is_dynamic: self.is_dynamic || is_var, ..self }
    }

    /// Counts one more level, unless there have been so many.
    pub(in crate::host) fn deeper(self, most: u32) -> Option<Self> {
        (self.depth < most).then_some(Self { depth: self.depth + 1, ..self })
    }

    pub(in crate::host) fn items(self) -> Option<Items<'a>> {
        // SAFETY: whoever made the view has vouched for the value.
        unsafe { Parts::visible(self.call.types(), self.place) }.map(|parts| Items { outer: self, parts })
    }

    fn is_sealed(self) -> bool {
        let class = self.call.types().class_of(self.place.ty).map(|class| &self.call.types().classes[class]);
        class.is_some_and(|class| self.call.machine(|machine| is_sealed(machine.executable, class)))
    }

    /// The call that it is part of.
    pub fn call(self) -> &'a Call<'a> {
        self.call
    }

    /// The name of its type, or for a `var` or a base, of what it holds.
    pub fn type_name(self) -> String {
        self.with_type_name(str::to_owned)
    }

    /// The same, for one who needs no string of their own.
    pub fn with_type_name<T>(self, read: impl FnOnce(&str) -> T) -> T {
        let ty = self.held().place.ty.as_read();
        self.call.machine(|machine| read(machine.executable.shapes.name(machine.types, ty)))
    }

    /// Equal for two keys that a map takes to be equal. It differs from one process to the next.
    pub fn key_hash(self) -> u64 {
        // The steps that the library takes depend on how this spreads its keys.
        let hash = if self.call.counts_steps() { hash_key_portably } else { hash_key };
        // SAFETY: whoever made the view has vouched for the value.
        let key = unsafe { hash(self.call.types(), self.place) };
        self.call.machine(|machine| machine.spend_later(key.bytes()));
        key.hash
    }

    /// The error for a value that is not what was wanted.
    pub fn is_not(self, wanted: &str) -> Box<dyn std::error::Error> {
        format!("expected {wanted}, but found {}", self.type_name()).into()
    }

    /// The fields of an instance of one of the library's sealed classes, which [`Self::contents`] does not show.
    pub fn sealed_fields(self) -> Option<Items<'a>> {
        Some(self.held()).filter(|held| held.is_sealed())?.items()
    }

    /// The same fields, with their names.
    pub fn named_sealed_fields(self) -> Option<(Vec<String>, Items<'a>)> {
        let class = &self.call.types().classes[self.call.types().class_of(self.held().place.ty)?];
        Some((class.fields.iter().map(|field| field.name.clone()).collect(), self.sealed_fields()?))
    }

    /// What the class of the value that it holds stands for.
    pub fn structure(self) -> &'a Structure {
        self.call.types().structure(self.held().place.ty)
    }

    /// Whether it is a map whose keys have parts.
    pub fn has_compound_keys(self) -> bool {
        has_compound_keys(self.call.types(), self.held().place.ty)
    }

    /// Fails if a parallel body may not follow the handle.
    pub fn contents(self) -> Result<Contents<'a>, Halt> {
        let (types, held) = (self.call.types(), self.held());
        let (value, ty) = (held.value(), held.place.ty);
        let word = value.scalar().unwrap_or(0);
        // Containers that share their blocks can be far larger than memory, so a function pays for each that it opens.
        if self.call.is_viewing() && types.is_sequence(ty) {
            self.call.halting(|machine| machine.take_steps(1))?;
        }
        held.count_copy()?;
        Ok(match (&types[ty.as_read()], held.items()) {
            (Type::Null, _) => Contents::Null,
            (Type::Bool, _) => Contents::Bool(word != 0),
            (Type::Char, _) => Contents::Char(word as u8),
            (Type::Int, _) => Contents::Int(word as i64),
            (Type::Uint64, _) => Contents::Uint64(word),
            (Type::Float, _) => Contents::Float(standard(f64::from_bits(word))),
            (Type::Float32, _) => Contents::Float32(standard_32(f64::from_bits(word) as f32)),
            (Type::Enum(_), _) => {
                // SAFETY: the value is alive, and showing an enum runs no script code.
                Contents::Enum(self.call.halting(|machine| unsafe { machine.values().quoted_text(held.place) })?)
            }
            (Type::String, _) => Contents::String(value.text().unwrap_or_default()),
            (Type::Array(_), Some(items)) => Contents::Array(items),
            (Type::Map(..), Some(items)) => Contents::Map(items),
            (Type::Object(_), Some(items)) if types.is_tuple(ty) => Contents::Array(items),
            // SAFETY: the value is alive.
            (Type::Object(_), Some(items)) if let Some(member) = unsafe { held.place.member(types) } => {
                let names: Vec<_> = member.payload.iter().map(|part| part.name.clone()).collect();
                if names.is_empty() {
                    Contents::Enum(member.name.clone())
                } else {
                    Contents::Member(member.name.clone(), names, items)
                }
            }
            (&Type::Object(class), Some(items))
                if matches!(types.classes[class].kind, ClassKind::Script | ClassKind::Error) && !held.is_sealed() =>
            {
                Contents::Instance(types.classes[class].fields.iter().map(|field| field.name.clone()).collect(), items)
            }
            (Type::Shared(_) | Type::Weak(_), _) => held.follow()?,
            (Type::Function(_) | Type::Coroutine(_), _) if value.target().is_none() => Contents::Null,
            _ => Contents::Opaque,
        })
    }

    /// Counts a container towards what the host copies out. A function with a `View` parameter looks after itself.
    #[inline]
    pub(super) fn count_copy(self) -> Result<(), Halt> {
        /// The least that a map's entry takes.
        const ENTRY: u64 = 8;
        if !self.is_part || self.call.is_viewing() {
            return Ok(());
        }
        let bytes = self.value().as_sequence().map(|sequence| sequence.length() * sequence.stride());
        let bytes = bytes.or_else(|| self.value().as_map().map(|map| map.length() * ENTRY));
        bytes.map_or(Ok(()), |bytes| self.call.count_copied(bytes))
    }

    fn follow(self) -> Result<Contents<'a>, Halt> {
        let Some(object) = self.value().target() else { return Ok(Contents::Null) };
        let may_meet_a_write = self.call.is_viewing() && self.call.is_writing();
        self.call.halting(|machine| {
            if may_meet_a_write {
                return Err(machine.fail("a host function that writes one of its arguments cannot follow a handle"));
            }
            // SAFETY: the object is alive.
            if self.is_dynamic { unsafe { machine.check_may_follow(object.block(), false) } } else { Ok(()) }
        })?;
        Ok(Contents::Handle(object.block().to_word(), Self { place: object.value().place(), ..self }))
    }
}
