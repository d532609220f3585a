//! Building a script value whose type the call decides.
//!
//! The value is valid at every moment: it starts blank, and each change leaves it whole. No constructor runs.

use abreast_compiler::types::{Class, ClassKind, Structure, Type, TypeId, Types};

use super::{Call, Fallible};
use crate::execute::{Executable, Machine};
use crate::memory::{Address, Block, Room};
use crate::value::{Outcome, Place, Typed, held_by, object_of, word_of, wrap_scalar};

/// How many bytes' worth of time it takes to add a part to a container.
const PART_WEIGHT: u64 = 64;

/// A place in the value being built. It always holds a value of its type, which nothing else reaches yet.
pub struct Slot<'s> {
    pub(in crate::host) call: &'s Call<'s>,
    pub(in crate::host) place: Place,
}

/// What a slot can be given.
#[derive(Debug, PartialEq, Eq)]
pub enum Expected {
    Anything,
    Bool,
    Char,
    Int,
    Uint64,
    Float,
    String,
    /// The name of a member.
    Enum,
    Array,
    Map,
    /// So many parts, which are its fields.
    Tuple(usize),
    /// Null, or what [`Slot::into_value`] expects.
    Optional,
    /// A member that may have a payload, for [`Slot::set_member`].
    Member,
    /// An instance with these fields, or if it is a handle's, null.
    Instance {
        fields: Vec<String>,
        /// The fields that only classes derived from it have, each with its class.
        derived_fields: Vec<(String, String)>,
        is_optional: bool,
    },
    Nothing,
}

fn derived_fields(types: &Types, base: &Class) -> Vec<(String, String)> {
    let Some(id) = types.class_of(base.object).filter(|_| base.value != base.object) else { return Vec::new() };
    let derived = types.classes.entries().filter(|&(other, _)| types.derives(other, id)).map(|(_, class)| class);
    let own = |class: &Class| -> Vec<_> {
        class.fields[base.fields.len()..].iter().map(|field| (field.name.clone(), class.name.clone())).collect()
    };
    derived.flat_map(own).collect()
}

/// The library relies on what the private fields of its classes hold, so such an instance is not made of parts.
pub(super) fn is_sealed(executable: &Executable, class: &Class) -> bool {
    executable.program.sources.is_library(class.span) && class.fields.iter().any(|field| !field.is_public)
}

impl Slot<'_> {
    /// Constructs a blank value and has it filled in. If that fails, nothing is left.
    ///
    /// # Safety
    /// There must be room for a value at the place, which nothing else reaches meanwhile.
    pub(crate) unsafe fn construct(call: &Call<'_>, place: Place, fill: impl FnOnce(Slot<'_>) -> Fallible) -> Outcome {
        // SAFETY: the caller vouches for the room.
        call.machine(|machine| unsafe { machine.blank_whole(place) })?;
        fill(Slot { call, place }).map_err(|error| {
            // SAFETY: a slot keeps its value whole.
            call.machine(|machine| unsafe { machine.values().drop_silently(place) });
            call.fail(error)
        })
    }

    pub fn type_name(&self) -> String {
        self.call.machine(|machine| machine.types.name(self.place.ty))
    }

    /// Whether it is a map whose keys are instances.
    pub fn has_compound_keys(&self) -> bool {
        self.call.machine(|machine| super::view::has_compound_keys(machine.types, self.place.ty))
    }

    pub fn expected(&self) -> Expected {
        self.call.machine(|machine| {
            let (types, ty) = (machine.types, self.place.ty);
            let class = types
                .class_of(if let Type::Shared(object) = types[ty] { object } else { ty })
                .map(|class| &types.classes[class]);
            match types[ty.as_read()] {
                Type::Var => Expected::Anything,
                Type::Bool => Expected::Bool,
                Type::Char => Expected::Char,
                Type::Int => Expected::Int,
                Type::Uint64 => Expected::Uint64,
                Type::Float | Type::Float32 => Expected::Float,
                Type::String => Expected::String,
                Type::Enum(_) => Expected::Enum,
                Type::Array(_) => Expected::Array,
                Type::Map(..) => Expected::Map,
                Type::Object(_) if types.is_tuple(ty) => Expected::Tuple(types.parts(ty).len()),
                Type::Object(_) if types.optional_value(ty).is_some() => Expected::Optional,
                _ if class.is_some_and(|class| types.members(class.object).is_some()) => Expected::Member,
                _ => class
                    .filter(|class| {
                        class.kind == ClassKind::Script
                            && !class.is_abstract
                            && !holds_cell(types, class)
                            && !is_sealed(machine.executable, class)
                    })
                    .map_or(Expected::Nothing, |class| Expected::Instance {
                        fields: class.fields.iter().map(|field| field.name.clone()).collect(),
                        derived_fields: derived_fields(types, class),
                        is_optional: types.is_handle(ty),
                    }),
            }
        })
    }

    /// Stores what `make` puts in a `var`, converted as an assignment would.
    ///
    /// # Safety
    /// `make` is given a null `var`, and must leave a valid one there unless it fails.
    pub(in crate::host) unsafe fn set(&mut self, make: impl FnOnce(&mut Machine<'_>, Address) -> Outcome) -> Fallible {
        let mut var = [0; 2];
        let var = Address::of(&mut var);
        self.call.machine(|machine| {
            // SAFETY: the slot holds a value, and the caller vouches for the `var`.
            let outcome = make(machine, var).and_then(|()| unsafe { machine.values().assign(self.place, var) });
            // A value that does not fit is for the caller to describe.
            match machine.take_message() {
                Some(message) => Err(message.into()),
                None => outcome.map_err(|_| "the script's run is ending".into()),
            }
        })
    }

    /// Has a blank value of a type filled in, and stores that, converted as an assignment would.
    pub(in crate::host) fn fill_as(&mut self, ty: TypeId, fill: impl FnOnce(Slot<'_>) -> Fallible) -> Fallible {
        if self.place.ty == ty {
            return fill(Slot { call: self.call, place: self.place });
        }
        let mut room = Room::new(self.call.types().size(ty));
        let value = room.address().typed(ty);
        // SAFETY: there is room for the value, which the `var` then takes over.
        unsafe {
            let made = Slot::construct(self.call, value, fill);
            self.call.halting(|_| made)?;
            self.set(|machine, var| machine.values().wrap(var, value))
        }
    }

    pub fn set_null(&mut self) -> Fallible {
        self.set_scalar(TypeId::NULL, 0)
    }

    pub fn set_bool(&mut self, value: bool) -> Fallible {
        self.set_scalar(TypeId::BOOL, value.into())
    }

    pub fn set_int(&mut self, value: i64) -> Fallible {
        self.set_scalar(TypeId::INT, value as u64)
    }

    pub fn set_uint64(&mut self, value: u64) -> Fallible {
        self.set_scalar(TypeId::UINT64, value)
    }

    pub fn set_float(&mut self, value: f64) -> Fallible {
        self.set_scalar(TypeId::FLOAT, value.to_bits())
    }

    fn set_scalar(&mut self, ty: TypeId, word: u64) -> Fallible {
        if self.place.ty == ty && ty != TypeId::NULL {
            // SAFETY: each caller gives a scalar of the type.
            unsafe { self.place.set_scalar(self.call.types(), word) };
            return Ok(());
        }
        // SAFETY: each caller gives a scalar of the type.
        unsafe {
            self.set(|_, var| {
                wrap_scalar(var, ty, word);
                Ok(())
            })
        }
    }

    /// Sets a string, a char of one byte, or an enum by a member's name.
    pub fn set_text(&mut self, text: &[u8]) -> Fallible {
        let (types, Place { address, ty }) = (self.call.types(), self.place);
        match (&types[ty], text) {
            (Type::Char, &[byte]) => self.set_scalar(ty, byte.into()),
            (Type::Object(_), _) if types.optional_value(ty).is_some() => Slot { ..*self }.into_value()?.set_text(text),
            (Type::Object(_) | Type::Shared(_), _) if self.expected() == Expected::Member => match self
                .set_member(&String::from_utf8_lossy(text))?
                .first()
            {
                Some(part) => Err(format!("the member '{}' needs its '{part}'", String::from_utf8_lossy(text)).into()),
                None => Ok(()),
            },
            (&Type::Enum(id), _) => match types.enums[id].members.iter().find(|member| member.0.as_bytes() == text) {
                Some(member) => self.set_scalar(ty, member.1 as u64),
                None => Err(format!("{} has no member '{}'", types.name(ty), String::from_utf8_lossy(text)).into()),
            },
            // SAFETY: the slot holds a string.
            (Type::String, _) if unsafe { address.block() } == Block::empty() => {
                // SAFETY: an empty string needs no drop.
                Ok(self.call.halting(|machine| unsafe { machine.values().new_string(address, text) })?)
            }
            // SAFETY: the `var` gets its type once its word is a string.
            _ => unsafe {
                self.set(|machine, var| {
                    machine.values().new_string(word_of(var).address, text)?;
                    var.write(u64::from(TypeId::STRING.0));
                    Ok(())
                })
            },
        }
    }

    /// Makes a `var` hold an empty `array<var>`, or an empty `map<string, var>`. Any other slot stays as it is.
    pub fn open(&mut self, as_map: bool) -> Fallible {
        if self.place.ty != TypeId::VAR {
            return Ok(());
        }
        let ty = if as_map { Type::Map(TypeId::STRING, TypeId::VAR) } else { Type::Array(TypeId::VAR) };
        let ty = self.call.types().find(&ty).ok_or("no var of this script can hold that")?;
        // SAFETY: the `var` gets a type, and a blank value of it.
        unsafe {
            self.set(|machine, var| {
                var.write(u64::from(ty.0));
                word_of(var).blank(machine.types);
                Ok(())
            })
        }
    }

    /// A new, blank element at the end of an array.
    pub fn push(&mut self) -> Fallible<Slot<'_>> {
        // SAFETY: the slot holds a value, and the array grows only once its new element is one.
        let place = self.call.halting(|machine| unsafe {
            let array = held_by(machine.types, self.place);
            let Type::Array(ty) = machine.types[array.ty] else {
                return Err(machine.fail("only an array takes elements"));
            };
            machine.spend(PART_WEIGHT)?;
            let block = machine.values().make_room(array, 1)?;
            let element = block.element(block.length(), machine.types.size(ty)).typed(ty);
            machine.blank_whole(element)?;
            block.set_length(block.length() + 1);
            Ok(element)
        })?;
        Ok(Slot { call: self.call, place })
    }

    /// A new, blank value in a map, for the key that `key` fills in. It takes the place of one that was there.
    pub fn entry(&mut self, key: impl FnOnce(Slot<'_>) -> Fallible) -> Fallible<Slot<'_>> {
        let types = self.call.types();
        // SAFETY: the slot holds a value.
        let map = unsafe { held_by(types, self.place) };
        let Type::Map(key_type, value_type) = types[map.ty] else { return Err("only a map takes entries".into()) };
        let [mut key_room, mut value_room] = [key_type, value_type].map(|ty| Room::new(types.size(ty)));
        let (key_place, value) = (key_room.address().typed(key_type), value_room.address().typed(value_type));
        self.call.halting(|machine| machine.spend(PART_WEIGHT))?;
        // SAFETY: there is room for the key.
        self.call.halting(|machine| unsafe { machine.blank_whole(key_place) })?;
        let entered = key(Slot { call: self.call, place: key_place }).and_then(|()| {
            // SAFETY: the key is whole, and the map takes over the new value.
            Ok(self.call.halting(|machine| unsafe {
                machine.blank_whole(value)?;
                if let Some(old) = machine.values().lookup(map.address.block(), map.ty, key_place.address) {
                    // The map is being built, so nothing shares it.
                    machine.values().drop_silently(old);
                    old.address.copy_from(value.address, machine.types.size(old.ty).into());
                    return Ok(old);
                }
                machine.values().enter(map, key_place.address, value.address)?;
                machine.values().find(map.address.block(), map.ty, key_place.address)
            })?)
        });
        // SAFETY: the key is whole, and the map has a copy of its own.
        self.call.machine(|machine| unsafe { machine.values().drop_value(key_place) });
        Ok(Slot { call: self.call, place: entered? })
    }

    /// The instance that it holds or leads to. A null handle gets a blank one first.
    pub(super) unsafe fn object(&self, machine: &mut Machine<'_>) -> Outcome<Place> {
        // SAFETY: the slot holds a value, and a new object is blank or all zeros before anything can see it.
        unsafe {
            let (types, held) = (machine.types, held_by(machine.types, self.place));
            let Type::Shared(ty) = types[held.ty] else { return Ok(held) };
            if Some(ty) == types.cell {
                return Ok(held);
            }
            if held.address.block().is_null() {
                let payload = machine.values().allocate(held.address, ty)?;
                machine.blank_whole(payload.typed(ty)).inspect_err(|_| payload.fill(0, types.size(ty).into()))?;
                machine.values().track(held.address.block());
                machine.enroll(held.address.block());
            }
            Ok(object_of(held.address.block()))
        }
    }

    /// A field of an instance, by its place among [`Expected::Instance`]'s. A null handle gets a blank object first.
    pub fn field(&mut self, index: usize) -> Fallible<Slot<'_>> {
        // SAFETY: the slot holds a value, and a new object is blank or all zeros before anything can see it.
        let place = self.call.halting(|machine| unsafe {
            let (types, object) = (machine.types, self.object(machine)?);
            let class = types.class_of(object.ty).map(|class| &types.classes[class]);
            let field = class
                .filter(|class| class.kind == ClassKind::Script && !holds_cell(types, class))
                .filter(|class| !matches!(class.structure, Structure::Optional(_) | Structure::Enum(_)))
                .and_then(|class| class.fields.get(index));
            field
                .map(|field| object.address.offset(field.offset.into()).typed(field.ty))
                .ok_or_else(|| machine.fail("there is no such field"))
        })?;
        Ok(Slot { call: self.call, place })
    }
}

/// Whether a class is a host's object, or derives from one.
fn holds_cell(types: &Types, class: &Class) -> bool {
    class
        .fields
        .first()
        .is_some_and(|first| matches!(types[first.ty], Type::Shared(object) if Some(object) == types.cell))
}
