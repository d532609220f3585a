//! Building a script value whose type the call decides.
//!
//! The value is valid at every moment: it starts blank, and each change leaves it whole. No constructor runs.

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Class, ClassKind, FixedLayout, Type, TypeId, Types};

use super::convert::Destination;
use super::{Call, Fallible, Returned};
use crate::control::error::{Outcome, Stop};
use crate::execute::machine::Machine;
use crate::execute::operations::Operands;
use crate::memory::{Address, Block, Place};
use crate::value::{held_by, object_of, word_of};

/// How many bytes' worth of time it takes to add a part to a container.
const PART_WEIGHT: u64 = 64;

type Fill = Box<dyn FnOnce(Slot<'_>) -> Fallible>;

/// A result that a closure fills in. It is a `var`, or with `IS_TYPED`, of the type that the call spells.
pub struct Built<const IS_TYPED: bool>(Fill);

impl<const IS_TYPED: bool> Built<IS_TYPED> {
    pub fn new(fill: impl FnOnce(Slot<'_>) -> Fallible + 'static) -> Self {
        Self(Box::new(fill))
    }
}

impl<const IS_TYPED: bool> Returned for Built<IS_TYPED> {
    fn declare() -> HostType {
        if IS_TYPED { HostType::Any } else { HostType::Var }
    }

    fn give(self, call: &Call<'_>, Destination(place): Destination) -> Outcome<u64> {
        Slot::construct(call, place.ok_or(Stop)?, self.0).map(|()| 0)
    }
}

/// A place in the value being built.
pub struct Slot<'s> {
    pub(super) call: &'s Call<'s>,
    pub(super) place: Place,
}

/// What a slot can be given.
#[derive(Debug, PartialEq, Eq)]
pub enum Expected {
    Anything,
    Bool,
    Char,
    Int,
    Float,
    String,
    /// The name of a member.
    Enum,
    Array,
    Map,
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

impl Machine<'_> {
    /// The library relies on what the private fields of its classes hold, so such an instance is not made of parts.
    pub(super) fn is_sealed(&self, class: &Class) -> bool {
        self.executable.program.sources.is_library(class.span) && class.fields.iter().any(|field| !field.is_public)
    }

    /// Constructs a value with every number zero, every container empty and every handle null.
    pub(crate) fn blank_whole(&mut self, place: Place) -> Outcome {
        let types = self.types;
        if types.class_of(place.ty).is_none() {
            self.blank(place);
            return Ok(());
        }
        place.address.fill(0, types.size(place.ty).into());
        let mut pending = vec![place];
        while let Some(inner) = pending.pop() {
            match types[inner.ty] {
                Type::Object(class)
                    if let Some(FixedLayout { hidden: Some(default), .. }) = types.classes[class].fixed =>
                {
                    self.executable.hosts[default](&Call::new(
                        self,
                        Operands::of_address(&inner.address),
                        &[inner.ty],
                    ))?;
                }
                Type::Object(class) => pending.extend(
                    types.classes[class]
                        .fields
                        .iter()
                        .map(|field| inner.address.offset(field.offset.into()).typed(field.ty)),
                ),
                Type::Boxed(class) => {
                    let ty = types.classes[class].object;
                    let object = self
                        .allocate(inner.address, ty)
                        .inspect_err(|_| self.silently(|machine| machine.drop_value(place)))?;
                    object.fill(0, types.size(ty).into());
                    pending.push(object.typed(ty));
                }
                _ => self.blank(inner),
            }
        }
        Ok(())
    }
}

impl Slot<'_> {
    /// Constructs a blank value and has it filled in. If that fails, nothing is left.
    pub(super) fn construct(call: &Call<'_>, place: Place, fill: impl FnOnce(Slot<'_>) -> Fallible) -> Outcome {
        call.machine(|machine| machine.blank_whole(place))?;
        fill(Slot { call, place }).map_err(|error| {
            call.machine(|machine| machine.silently(|machine| machine.drop_value(place)));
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
                Type::Float | Type::Float32 => Expected::Float,
                Type::String => Expected::String,
                Type::Enum(_) => Expected::Enum,
                Type::Array(_) => Expected::Array,
                Type::Map(..) => Expected::Map,
                _ => class
                    .filter(|class| {
                        class.kind == ClassKind::Script && !holds_cell(types, class) && !machine.is_sealed(class)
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
    pub(super) fn set(&mut self, make: impl FnOnce(&mut Machine<'_>, Address) -> Outcome) -> Fallible {
        let mut var = [0; 2];
        let var = Address::of(&mut var);
        self.call.machine(|machine| {
            let outcome = make(machine, var).and_then(|()| machine.assign(self.place, var));
            // A value that does not fit is for the caller to describe.
            match machine.error.take_if(|raised| raised.can_be_caught()) {
                Some(raised) => Err(machine.error_text(&raised).into()),
                None => outcome.map_err(|_| "the script's run is ending".into()),
            }
        })
    }

    pub fn set_null(&mut self) -> Fallible {
        self.set(|_, _| Ok(()))
    }

    pub fn set_bool(&mut self, value: bool) -> Fallible {
        self.set_scalar(TypeId::BOOL, value.into())
    }

    pub fn set_int(&mut self, value: i64) -> Fallible {
        self.set_scalar(TypeId::INT, value as u64)
    }

    pub fn set_float(&mut self, value: f64) -> Fallible {
        self.set_scalar(TypeId::FLOAT, value.to_bits())
    }

    fn set_scalar(&mut self, ty: TypeId, word: u64) -> Fallible {
        self.set(|machine, var| {
            machine.wrap_scalar(var, ty, word);
            Ok(())
        })
    }

    /// Sets a string, a char of one byte, or an enum by a member's name.
    pub fn set_text(&mut self, text: &[u8]) -> Fallible {
        let Place { address, ty } = self.place;
        if ty == TypeId::STRING && address.block() == Block::empty() {
            return Ok(self.call.halting(|machine| machine.new_string(address, text))?);
        }
        self.set(|machine, var| match (&machine.types[ty], text) {
            (Type::Char, &[byte]) => {
                machine.wrap_scalar(var, ty, byte.into());
                Ok(())
            }
            (&Type::Enum(id), _) => {
                match machine.types.enums[id].members.iter().find(|member| member.0.as_bytes() == text) {
                    Some(member) => {
                        machine.wrap_scalar(var, ty, member.1 as u64);
                        Ok(())
                    }
                    None => Err(machine.fail(format!(
                        "{} has no member '{}'",
                        machine.types.name(ty),
                        String::from_utf8_lossy(text)
                    ))),
                }
            }
            _ => machine.new_string(word_of(var).address, text).map(|()| var.write(u64::from(TypeId::STRING.0))),
        })
    }

    /// Makes a `var` hold an empty `array<var>`, or an empty `map<string, var>`. Any other slot stays as it is.
    pub fn open(&mut self, as_map: bool) -> Fallible {
        if self.place.ty != TypeId::VAR {
            return Ok(());
        }
        self.set(|machine, var| {
            let ty = machine.types.find(&if as_map {
                Type::Map(TypeId::STRING, TypeId::VAR)
            } else {
                Type::Array(TypeId::VAR)
            });
            let ty = ty.ok_or_else(|| machine.fail("no var of this script can hold that"))?;
            var.write(u64::from(ty.0));
            machine.blank(word_of(var));
            Ok(())
        })
    }

    /// A new, blank element at the end of an array.
    pub fn push(&mut self) -> Fallible<Slot<'_>> {
        let place = self.call.halting(|machine| {
            let array = held_by(machine.types, self.place);
            let Type::Array(ty) = machine.types[array.ty] else {
                return Err(machine.fail("only an array takes elements"));
            };
            machine.spend(PART_WEIGHT)?;
            let block = machine.make_room(array, 1)?;
            let element = block.element(block.length(), machine.types.size(ty)).typed(ty);
            machine.blank_whole(element)?;
            block.set_length(block.length() + 1);
            Ok(element)
        })?;
        Ok(Slot { call: self.call, place })
    }

    /// A new, blank value in a map, for the key that `key` fills in. It takes the place of one that was there.
    pub fn entry(&mut self, key: impl FnOnce(Slot<'_>) -> Fallible) -> Fallible<Slot<'_>> {
        let (map, parts) = self.call.machine(|machine| {
            let map = held_by(machine.types, self.place);
            (
                map,
                if let Type::Map(key, value) = machine.types[map.ty] {
                    Some([key, value].map(|ty| (ty, machine.types.size(ty))))
                } else {
                    None
                },
            )
        });
        let mut rooms =
            parts.ok_or("only a map takes entries")?.map(|(ty, size)| (ty, vec![0; size.div_ceil(8) as usize]));
        let [key_place, value] = rooms.each_mut().map(|(ty, room)| Address::of(room).typed(*ty));
        self.call.halting(|machine| machine.spend(PART_WEIGHT).and_then(|()| machine.blank_whole(key_place)))?;
        let entered = key(Slot { call: self.call, place: key_place }).and_then(|()| {
            Ok(self.call.halting(|machine| {
                machine.blank_whole(value)?;
                if let Some(old) = machine.lookup(map.address.block(), map.ty, key_place.address) {
                    // The map is being built, so nothing shares it.
                    machine.silently(|machine| machine.drop_value(old));
                    old.address.copy_from(value.address, machine.types.size(old.ty).into());
                    return Ok(old);
                }
                machine.enter(map, key_place.address, value.address)?;
                machine.find(map.address.block(), map.ty, key_place.address)
            })?)
        });
        self.call.machine(|machine| machine.drop_value(key_place));
        Ok(Slot { call: self.call, place: entered? })
    }

    /// A field of an instance, by its place among [`Expected::Instance`]'s. A null handle gets a blank object first.
    pub fn field(&mut self, index: usize) -> Fallible<Slot<'_>> {
        let place = self.call.halting(|machine| {
            let (types, mut object) = (machine.types, held_by(machine.types, self.place));
            if let Type::Shared(ty) = types[object.ty] {
                if object.address.block().is_null() {
                    let payload = machine.allocate(object.address, ty)?;
                    machine.blank_whole(payload.typed(ty)).inspect_err(|_| payload.fill(0, types.size(ty).into()))?;
                }
                object = object_of(object.address.block());
            }
            let class = types.class_of(object.ty).map(|class| &types.classes[class]);
            let field = class
                .filter(|class| class.kind == ClassKind::Script && !holds_cell(types, class))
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
