//! A script's value as JSON text.

use std::cell::RefCell;
use std::error::Error;

use abreast_vm::host::{Call, Contents, View};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::ser::{CompactFormatter, PrettyFormatter};

use super::floats::OwnFloats;
use super::{containers, deeper};

const WIDEST_INDENT: usize = 16;

pub fn to_json(call: &Call<'_>, view: View<'_>, indent: i64) -> Result<String, Box<dyn Error>> {
    let indent = usize::try_from(indent).ok().and_then(|indent| [b' '; WIDEST_INDENT].get(..indent));
    let indent = indent.ok_or_else(|| format!("to_json: an indent is 0 to {WIDEST_INDENT} spaces"))?;
    let (value, mut text) = (Value { view, depth: 0, on_path: &RefCell::default() }, Text { call, bytes: Vec::new() });
    let written = match indent {
        [] => value.serialize(&mut serde_json::Serializer::with_formatter(&mut text, OwnFloats(CompactFormatter))),
        _ => value.serialize(&mut serde_json::Serializer::with_formatter(
            &mut text,
            OwnFloats(PrettyFormatter::with_indent(indent)),
        )),
    };
    written.map_err(|error| format!("to_json: {error}"))?;
    Ok(String::from_utf8(text.bytes)?)
}

/// Text that grows only as far as the script's limits allow.
struct Text<'c> {
    call: &'c Call<'c>,
    bytes: Vec<u8>,
}

impl std::io::Write for Text<'_> {
    fn write(&mut self, more: &[u8]) -> std::io::Result<usize> {
        /// The limits are looked at once in so many bytes.
        const STRETCH: usize = 64 << 10;
        let length = self.bytes.len() + more.len();
        if length / STRETCH != self.bytes.len() / STRETCH {
            self.call.poll().and_then(|()| self.call.expect_bytes(length as u64)).map_err(std::io::Error::other)?;
        }
        self.bytes.try_reserve(more.len())?;
        self.bytes.write(more)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

struct Value<'v> {
    view: View<'v>,
    depth: usize,
    /// The objects that the value lies in.
    on_path: &'v RefCell<Vec<u64>>,
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let utf8 = |bytes| std::str::from_utf8(bytes).map_err(|_| S::Error::custom("a string is not UTF-8"));
        match self.view.contents().map_err(S::Error::custom)? {
            Contents::Null => out.serialize_none(),
            Contents::Bool(value) => out.serialize_bool(value),
            Contents::Int(value) => out.serialize_i64(value),
            Contents::Uint64(value) => out.serialize_u64(value),
            Contents::Float(value) if value.is_finite() => out.serialize_f64(value),
            Contents::Float32(value) if value.is_finite() => out.serialize_f32(value),
            Contents::Float(_) | Contents::Float32(_) => Err(S::Error::custom("JSON has no NaN or infinity")),
            Contents::Char(byte) if byte.is_ascii() => out.serialize_char(byte.into()),
            Contents::Char(_) => Err(S::Error::custom("a char is not UTF-8")),
            Contents::Enum(name) => out.serialize_str(&name),
            Contents::String(bytes) => out.serialize_str(utf8(bytes)?),
            Contents::Handle(object, _) if self.on_path.borrow().contains(&object) => {
                Err(S::Error::custom("the value holds a cycle of handles"))
            }
            Contents::Handle(object, view) => {
                self.on_path.borrow_mut().push(object);
                let written = Value { view, ..*self }.serialize(out);
                self.on_path.borrow_mut().pop();
                written
            }
            parts => deeper(self.depth, |depth| self.parts(parts, depth, out)).map_err(S::Error::custom)?,
        }
    }
}

impl<'v> Value<'v> {
    fn parts<S: Serializer>(&self, parts: Contents<'v>, depth: usize, out: S) -> Result<S::Ok, S::Error> {
        let inner = |view| Value { view, depth, on_path: self.on_path };
        match parts {
            Contents::Array(items) => out.collect_seq(items.map(inner)),
            Contents::Instance(names, fields) => out.collect_map(names.into_iter().zip(fields.map(inner))),
            Contents::Member(name, parts, payload) => {
                out.collect_map([(name, Object(parts.into_iter().zip(payload.map(inner)).collect()))])
            }
            Contents::Map(mut items) if self.view.has_compound_keys() => {
                out.collect_seq(std::iter::from_fn(|| Some((inner(items.next()?), inner(items.next()?)))))
            }
            Contents::Map(mut items) => {
                out.collect_map(std::iter::from_fn(|| Some((inner(items.next()?), inner(items.next()?)))))
            }
            _ if let Some(state) = self.view.generator_state() => out.serialize_str(&format!("{state:032x}")),
            _ => match containers::elements(self.view).map_err(S::Error::custom)? {
                Some(elements) => out.collect_seq(elements.into_iter().map(inner)),
                None => Err(S::Error::custom(format!("JSON has no form for {}", self.view.type_name()))),
            },
        }
    }
}

struct Object<'v>(Vec<(String, Value<'v>)>);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
