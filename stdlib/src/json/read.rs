//! JSON text into a script's value of any type. A field that the text lacks takes its own initializer, or null if it is
//! an optional. Other keys are passed over, unless they show that the object was written from a derived class.

use abreast_compiler::types::{Structure, TypeId};
use abreast_vm::host::{Expected, Slot};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_value::{DeserializerError, Value};

use super::containers::field_to_fill;
use super::deeper;
use super::text::Reader;
use super::variants::Variant;

pub fn from_json(text: &[u8], slot: Slot<'_>) -> Result<(), String> {
    Reader::read_all(text, |reader| Target { slot, depth: 0 }.deserialize(reader))
}

/// The same for a host's value, which may hold what JSON cannot. A map's entries come sorted by their keys' text.
pub fn from_value(value: Value, slot: Slot<'_>) -> Result<(), DeserializerError> {
    Target { slot, depth: 0 }.deserialize(value)
}

struct Target<'s> {
    slot: Slot<'s>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Target<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        match self.slot.ty() {
            TypeId::FLOAT32 => input.deserialize_f32(self),
            ty if matches!(ty.as_read(), TypeId::INT | TypeId::UINT64) => input.deserialize_i64(self),
            _ if matches!(self.slot.structure(), Structure::Optional(_)) => input.deserialize_option(self),
            _ => input.deserialize_any(self),
        }
    }
}

impl Target<'_> {
    fn expect<E: Error>(&self, found: &str, fits: impl FnOnce(&Expected) -> bool) -> Result<Expected, E> {
        match self.slot.expected() {
            expected if expected == Expected::Anything || fits(&expected) => Ok(expected),
            _ => Err(E::custom(format!("expected {}, but found {found}", self.slot.type_name()))),
        }
    }

    fn entries<'de, A: MapAccess<'de>>(mut self, mut entries: A, depth: usize) -> Result<(), A::Error> {
        self.slot.open(true).map_err(Error::custom)?;
        while let Some(key) = entries.next_key::<String>()? {
            let slot = self.slot.entry(|mut slot| match slot.expected() {
                Expected::Int => slot.set_int(key.parse().map_err(|_| format!("the key {key:?} is not an int"))?),
                Expected::Uint64 => {
                    slot.set_uint64(key.parse().map_err(|_| format!("the key {key:?} is not a uint64"))?)
                }
                Expected::Bool => slot.set_bool(key.parse().map_err(|_| format!("the key {key:?} is not a bool"))?),
                _ => slot.set_text(key.as_bytes()),
            });
            entries.next_value_seed(Target { slot: slot.map_err(Error::custom)?, depth })?;
        }
        Ok(())
    }

    fn parts<'de, A: SeqAccess<'de>>(mut self, length: usize, mut items: A, depth: usize) -> Result<(), A::Error> {
        let wrong_length = |slot: &Slot<'_>| Error::custom(format!("{} needs an array of {length}", slot.type_name()));
        for index in 0..length {
            let slot = self.slot.field(index).map_err(Error::custom)?;
            items.next_element_seed(Target { slot, depth })?.ok_or_else(|| wrong_length(&self.slot))?;
        }
        items.next_element::<serde::de::IgnoredAny>()?.map_or(Ok(()), |_| Err(wrong_length(&self.slot)))
    }

    /// `{"member": {"part": value}}`
    fn member<'de, A: MapAccess<'de>>(mut self, mut entries: A, depth: usize) -> Result<(), A::Error> {
        let not_one = |slot: &Slot<'_>| Error::custom(format!("{} needs an object with one key", slot.type_name()));
        let name = entries.next_key::<String>()?.ok_or_else(|| not_one(&self.slot))?;
        let names = self.slot.set_member(&name).map_err(Error::custom)?;
        entries.next_value_seed(Payload { slot: &mut self.slot, names, depth })?;
        entries.next_key::<String>()?.map_or(Ok(()), |_| Err(not_one(&self.slot)))
    }

    fn fields<'de, A: MapAccess<'de>>(
        mut self,
        names: &[String],
        derived: &[(String, String)],
        mut entries: A,
        depth: usize,
    ) -> Result<(), A::Error> {
        let mut is_missing = vec![true; names.len()];
        while let Some(key) = entries.next_key::<String>()? {
            match names.iter().position(|name| *name == key) {
                Some(index) if std::mem::take(&mut is_missing[index]) => {
                    entries.next_value_seed(Target { slot: self.slot.field(index).map_err(Error::custom)?, depth })?;
                }
                Some(_) => return Err(Error::custom(format!("the field '{key}' is given twice"))),
                None if let Some((_, class)) = derived.iter().find(|field| field.0 == key) => {
                    let base = self.slot.type_name();
                    return Err(Error::custom(format!("the field '{key}' is {class}'s, and would be lost in {base}")));
                }
                None => _ = entries.next_value::<serde::de::IgnoredAny>()?,
            }
        }
        // A null handle gets its object even if the class has no fields.
        self.slot.start_instance().map_err(Error::custom)?;
        for index in (0..names.len()).filter(|&index| is_missing[index]) {
            if !self.slot.initialize_field(index).map_err(Error::custom)? {
                return Err(Error::custom(format!("{} needs the field '{}'", self.slot.type_name(), names[index])));
            }
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Target<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.slot.type_name())
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if self.slot.can_be_null() { Ok(()) } else { self.expect("null", |_| false).map(drop) }
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        Target { slot: self.slot.into_value().map_err(Error::custom)?, ..self }.deserialize(input)
    }

    /// Only a host's value has these, and each is a variant of one of its enums.
    fn visit_newtype_struct<D: Deserializer<'de>>(mut self, input: D) -> Result<(), D::Error> {
        let Variant { owner, name, json } = Variant::read(input)?;
        let depth = self.depth;
        let read = |slot: Slot<'_>| Ok(Target { slot, depth }.deserialize(json)?);
        let outcome = match self.slot.expected() {
            Expected::Anything => match self.slot.enums_named(&owner)[..] {
                [] => read(self.slot),
                [ty] => self.slot.fill_as_enum(ty, read),
                _ => Err(format!("{owner}::{name} could be any of the script's enums named '{owner}'").into()),
            },
            // The variant would be passed over as an unknown key.
            Expected::Instance { fields, .. } if !fields.contains(&name) => {
                Err(format!("expected {}, but found {owner}::{name}", self.slot.type_name()).into())
            }
            _ => read(self.slot),
        };
        outcome.map_err(Error::custom)
    }

    fn visit_bool<E: Error>(mut self, value: bool) -> Result<(), E> {
        self.expect("a bool", |expected| *expected == Expected::Bool)?;
        self.slot.set_bool(value).map_err(E::custom)
    }

    fn visit_i64<E: Error>(mut self, value: i64) -> Result<(), E> {
        self.expect("a number", |expected| matches!(expected, Expected::Int | Expected::Uint64 | Expected::Float))?;
        self.slot.set_int(value).map_err(E::custom)
    }

    fn visit_u64<E: Error>(mut self, value: u64) -> Result<(), E> {
        match i64::try_from(value) {
            _ if self.slot.expected() == Expected::Uint64 => self.slot.set_uint64(value).map_err(E::custom),
            Ok(value) => self.visit_i64(value),
            Err(_) => self.visit_f64(value as f64),
        }
    }

    fn visit_f64<E: Error>(mut self, value: f64) -> Result<(), E> {
        /// From here on a float may have been rounded from another whole number.
        const FIRST_INEXACT: f64 = (1u64 << 53) as f64;
        let expected = self.slot.expected();
        if expected == Expected::Int && value.fract() == 0.0 && value.abs() < FIRST_INEXACT {
            return self.visit_i64(value as i64);
        }
        if !matches!(expected, Expected::Float | Expected::Anything) {
            return Err(E::custom(format!("expected {}, but found {value:?}", self.slot.type_name())));
        }
        if value.is_finite() && (value as f32).is_infinite() && self.slot.type_name() == "float32" {
            return Err(E::custom(format!("{value:?} does not fit a float32")));
        }
        self.slot.set_float(value).map_err(E::custom)
    }

    fn visit_str<E: Error>(mut self, text: &str) -> Result<(), E> {
        if self.slot.is_generator() {
            let state = u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32);
            return self
                .slot
                .set_generator_state(state.ok_or_else(|| E::custom("a random is 32 hex digits"))?)
                .map_err(E::custom);
        }
        self.expect("a string", |expected| {
            matches!(expected, Expected::String | Expected::Char | Expected::Enum | Expected::Member)
        })?;
        self.slot.set_text(text.as_bytes()).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, items: A) -> Result<(), A::Error> {
        if let Some(filled) = field_to_fill(self.slot.structure()) {
            let kind = if *self.slot.structure() == Structure::Set { ElementKind::Key } else { ElementKind::Value };
            let mut field = self.slot.field(filled).map_err(Error::custom)?;
            return elements(&mut field, kind, items, self.depth);
        }
        if self.slot.has_compound_keys() {
            return elements(&mut self.slot, ElementKind::Pair, items, self.depth);
        }
        if let Expected::Tuple(length) = self.slot.expected() {
            return deeper(self.depth, |depth| self.parts(length, items, depth)).map_err(Error::custom)?;
        }
        self.expect("an array", |expected| *expected == Expected::Array)?;
        self.slot.open(false).map_err(Error::custom)?;
        elements(&mut self.slot, ElementKind::Value, items, self.depth)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<(), A::Error> {
        let expected = self.expect("an object", |expected| {
            matches!(expected, Expected::Map | Expected::Member | Expected::Instance { .. })
        })?;
        let read = deeper(self.depth, |depth| match expected {
            Expected::Instance { fields, derived_fields, .. } => self.fields(&fields, &derived_fields, entries, depth),
            Expected::Member => self.member(entries, depth),
            _ => self.entries(entries, depth),
        });
        read.map_err(Error::custom)?
    }
}

/// What the elements of a JSON array are to the container that takes them.
#[derive(Clone, Copy)]
enum ElementKind {
    /// The elements of an array.
    Value,
    /// The keys of a set's map.
    Key,
    /// A map's entries, each as `[key, value]`.
    Pair,
}

fn elements<'de, A: SeqAccess<'de>>(
    container: &mut Slot<'_>,
    kind: ElementKind,
    mut items: A,
    depth: usize,
) -> Result<(), A::Error> {
    let read = deeper(depth, |depth| {
        while items.next_element_seed(Element { container: &mut *container, kind, depth })?.is_some() {}
        Ok(())
    });
    read.map_err(Error::custom)?
}

/// The next element of an array, which is added once the text is known to have one.
struct Element<'e, 's> {
    container: &'e mut Slot<'s>,
    kind: ElementKind,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Element<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let depth = self.depth;
        match self.kind {
            ElementKind::Value => {
                Target { slot: self.container.push().map_err(Error::custom)?, depth }.deserialize(input)
            }
            ElementKind::Key => enter(self.container, |slot| Target { slot, depth }.deserialize(input)).map(drop),
            ElementKind::Pair => input.deserialize_seq(self),
        }
    }
}

/// Reads a pair.
impl<'de> Visitor<'de> for Element<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("[key, value]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<(), A::Error> {
        let depth = self.depth;
        let mut read_next = |slot: Slot<'_>| -> Result<(), A::Error> {
            pair.next_element_seed(Target { slot, depth })?.ok_or_else(|| Error::custom("expected [key, value]"))
        };
        let value = enter(self.container, &mut read_next)?;
        read_next(value)
    }
}

/// Adds the key that `read_key` reads to a map, and gives the place for its value.
fn enter<'m, E: Error>(map: &'m mut Slot<'_>, read_key: impl FnOnce(Slot<'_>) -> Result<(), E>) -> Result<Slot<'m>, E> {
    // The reader's own error has its place in the text.
    let mut failure = None;
    let entered = map.entry(|slot| {
        read_key(slot).map_err(|error| {
            failure = Some(error);
            "the key could not be read".into()
        })
    });
    entered.map_err(|error| failure.unwrap_or_else(|| E::custom(error)))
}

/// The payload of the member that an enum has been made.
struct Payload<'p, 's> {
    slot: &'p mut Slot<'s>,
    names: Vec<String>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Payload<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Payload<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut is_missing = vec![true; self.names.len()];
        while let Some(key) = entries.next_key::<String>()? {
            match self.names.iter().position(|name| *name == key) {
                Some(index) if std::mem::take(&mut is_missing[index]) => {
                    entries.next_value_seed(Target {
                        slot: self.slot.payload(index).map_err(Error::custom)?,
                        depth: self.depth,
                    })?;
                }
                Some(_) => return Err(Error::custom(format!("the field '{key}' is given twice"))),
                None => _ = entries.next_value::<serde::de::IgnoredAny>()?,
            }
        }
        for index in (0..self.names.len()).filter(|&index| is_missing[index]) {
            if !matches!(self.slot.payload(index).map_err(Error::custom)?.structure(), Structure::Optional(_)) {
                return Err(Error::custom(format!(
                    "{} needs the field '{}'",
                    self.slot.type_name(),
                    self.names[index]
                )));
            }
        }
        Ok(())
    }
}
