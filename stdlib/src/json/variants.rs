//! A host's serde value as a tree in the shapes of its JSON, except that each variant of an enum is marked as one.
//!
//! JSON has only `"Horde"` for `Team::Horde`, which no reader could tell from a string. The mark is a `Value::Newtype`,
//! and the tree has no others.

use std::collections::BTreeMap;

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde::{Deserialize, Deserializer};
use serde_value::{SerializerError, Value};

type Written<T = Value> = Result<T, SerializerError>;

pub fn to_value<T: Serialize + ?Sized>(value: &T) -> Written {
    value.serialize(Writer)
}

pub struct Variant {
    /// The name of its enum.
    pub owner: String,
    pub name: String,
    /// `"name"`, or `{"name": payload}`.
    pub json: Value,
}

impl Variant {
    /// Reads what lies inside a mark.
    pub fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (owner, name, json) = Deserialize::deserialize(input)?;
        Ok(Self { owner, name, json })
    }
}

fn marked(owner: &str, name: &str, payload: Option<Value>) -> Value {
    let name = Value::String(name.to_owned());
    let json = payload.map_or(name.clone(), |payload| Value::Map([(name.clone(), payload)].into()));
    Value::Newtype(Box::new(Value::Seq(vec![Value::String(owner.to_owned()), name, json])))
}

struct Writer;

macro_rules! scalars {
    ($($method:ident($ty:ty) => $variant:ident;)*) => {$(
        fn $method(self, value: $ty) -> Written {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl Serializer for Writer {
    type Ok = Value;
    type Error = SerializerError;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars! {
        serialize_bool(bool) => Bool;
        serialize_i8(i8) => I64;
        serialize_i16(i16) => I64;
        serialize_i32(i32) => I64;
        serialize_i64(i64) => I64;
        serialize_u8(u8) => I64;
        serialize_u16(u16) => I64;
        serialize_u32(u32) => I64;
        serialize_f32(f32) => F32;
        serialize_f64(f64) => F64;
        serialize_char(char) => String;
        serialize_str(&str) => String;
    }

    fn serialize_u64(self, int: u64) -> Written {
        int.try_into().map(Value::I64).map_err(|_| SerializerError::custom(format!("{int} does not fit an int")))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Written {
        Ok(Value::Unit)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        to_value(value)
    }

    fn serialize_unit(self) -> Written {
        Ok(Value::Unit)
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        Ok(Value::Unit)
    }

    fn serialize_unit_variant(self, owner: &str, _: u32, name: &str) -> Written {
        Ok(marked(owner, name, None))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        to_value(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, owner: &str, _: u32, name: &str, value: &T) -> Written {
        Ok(marked(owner, name, Some(to_value(value)?)))
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Parts> {
        Ok(Parts::default())
    }

    fn serialize_tuple(self, _: usize) -> Written<Parts> {
        Ok(Parts::default())
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Written<Parts> {
        Ok(Parts::default())
    }

    fn serialize_tuple_variant(self, owner: &'static str, _: u32, name: &'static str, _: usize) -> Written<Parts> {
        Ok(Parts { variant: Some((owner, name)), ..Parts::default() })
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Parts> {
        Ok(Parts::default())
    }

    fn serialize_struct(self, _: &str, _: usize) -> Written<Parts> {
        Ok(Parts::default())
    }

    fn serialize_struct_variant(self, owner: &'static str, _: u32, name: &'static str, _: usize) -> Written<Parts> {
        Ok(Parts { variant: Some((owner, name)), ..Parts::default() })
    }
}

/// The values of an array or an object so far, and the keys of an object.
#[derive(Default)]
struct Parts {
    /// The enum and the variant that they are the payload of.
    variant: Option<(&'static str, &'static str)>,
    keys: Vec<Value>,
    values: Vec<Value>,
}

impl Parts {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Written<()> {
        self.values.push(to_value(value)?);
        Ok(())
    }

    fn finish(self, is_object: bool) -> Written {
        let value = match is_object {
            true => Value::Map(self.keys.into_iter().zip(self.values).collect::<BTreeMap<_, _>>()),
            false => Value::Seq(self.values),
        };
        Ok(match self.variant {
            Some((owner, name)) => marked(owner, name, Some(value)),
            None => value,
        })
    }
}

macro_rules! arrays {
    ($($kind:ident::$method:ident)*) => {$(
        impl ser::$kind for Parts {
            type Ok = Value;
            type Error = SerializerError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written<()> {
                self.push(value)
            }

            fn end(self) -> Written {
                self.finish(false)
            }
        }
    )*};
}

arrays! {
    SerializeSeq::serialize_element
    SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field
    SerializeTupleVariant::serialize_field
}

macro_rules! structs {
    ($($kind:ident)*) => {$(
        impl ser::$kind for Parts {
            type Ok = Value;
            type Error = SerializerError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written<()> {
                self.keys.push(Value::String(name.to_owned()));
                self.push(value)
            }

            fn end(self) -> Written {
                self.finish(true)
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Parts {
    type Ok = Value;
    type Error = SerializerError;

    /// A key is text, as it is in JSON.
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written<()> {
        self.keys.push(Value::String(match serde_json::to_value(key).map_err(SerializerError::custom)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        }));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written<()> {
        self.push(value)
    }

    fn end(self) -> Written {
        self.finish(true)
    }
}
