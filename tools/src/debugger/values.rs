//! Values as the debugger shows them. Looking at one never runs script code, so no `to_string` method is used.

use std::borrow::Cow;
use std::fmt::Write;

use abreast_compiler::types::Structure;
use abreast_vm::host::{Contents, Items, View};

/// A summary stops going into a value once it is this long.
const LONGEST_SUMMARY: usize = 100;
/// The most bytes of a string that are shown.
const LONGEST_STRING: usize = 10_000;

/// A value of the script's, or one that an expression has worked out.
#[derive(Clone)]
pub enum Value<'m> {
    Null,
    Bool(bool),
    Char(u8),
    Int(i64),
    Float(f64),
    Float32(f32),
    /// An enum's member, by its name.
    Member(String),
    String(Cow<'m, [u8]>),
    /// Anything else that lies in the script's memory.
    Compound(View<'m>),
}

/// What a value is made of, seen through any handle.
enum Parts<'m> {
    Elements(Items<'m>),
    /// Keys and values in turn.
    Entries(Items<'m>),
    Fields(Vec<String>, Items<'m>),
    Nothing,
}

impl<'m> Value<'m> {
    pub fn of(view: View<'m>) -> Self {
        match view.contents() {
            Ok(Contents::Null) => Self::Null,
            Ok(Contents::Bool(bool)) => Self::Bool(bool),
            Ok(Contents::Char(byte)) => Self::Char(byte),
            Ok(Contents::Int(int)) => Self::Int(int),
            Ok(Contents::Float(float)) => Self::Float(float),
            Ok(Contents::Float32(float)) => Self::Float32(float),
            Ok(Contents::Enum(name)) => Self::Member(name),
            Ok(Contents::String(bytes)) => Self::String(bytes.into()),
            _ => Self::Compound(view),
        }
    }

    pub fn type_name(&self) -> String {
        let name = match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Char(_) => "char",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Float32(_) => "float32",
            Self::Member(_) => "enum",
            Self::String(_) => "string",
            Self::Compound(view) => return view.type_name(),
        };
        name.to_owned()
    }

    /// For a handle, a number that stands for its object, and that object.
    pub fn object(&self) -> Option<(u64, Self)> {
        let Self::Compound(view) = self else { return None };
        match view.contents() {
            Ok(Contents::Handle(identity, object)) => Some((identity, Self::of(object))),
            _ => None,
        }
    }

    fn structure(&self) -> Parts<'m> {
        let Self::Compound(view) = self else { return Parts::Nothing };
        match view.contents() {
            Ok(Contents::Array(items)) => Parts::Elements(items),
            Ok(Contents::Map(items)) => Parts::Entries(items),
            Ok(Contents::Instance(names, items) | Contents::Member(_, names, items)) => Parts::Fields(names, items),
            Ok(Contents::Handle(_, object)) => Self::of(object).structure(),
            _ => view.named_sealed_fields().map_or(Parts::Nothing, |(names, items)| Parts::Fields(names, items)),
        }
    }

    /// The size of an array or a map.
    pub fn size(&self) -> Option<usize> {
        match self.structure() {
            Parts::Elements(items) => Some(items.count()),
            Parts::Entries(items) => Some(items.count() / 2),
            Parts::Fields(..) | Parts::Nothing => None,
        }
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        let Parts::Fields(names, mut items) = self.structure() else { return None };
        items.nth(names.iter().position(|own| own == name)?).map(Self::of)
    }

    /// The elements of an array, from a position on.
    pub fn elements(&self, skipped: usize) -> Option<impl Iterator<Item = Self> + use<'m>> {
        let Parts::Elements(items) = self.structure() else { return None };
        Some(items.skip(skipped).map(Self::of))
    }

    /// The keys and values of a map.
    pub fn entries(&self) -> Option<impl Iterator<Item = (Self, Self)> + use<'m>> {
        let Parts::Entries(mut items) = self.structure() else { return None };
        Some(std::iter::from_fn(move || Some((Self::of(items.next()?), Self::of(items.next()?)))))
    }

    /// Some of its elements, entries or fields, each with a name to show.
    pub fn parts(&self, skipped: usize, taken: usize) -> Vec<(String, Self)> {
        if let Some(elements) = self.elements(skipped) {
            return elements.zip(skipped..).take(taken).map(|(element, at)| (format!("[{at}]"), element)).collect();
        }
        if let Some(entries) = self.entries() {
            return entries
                .skip(skipped)
                .take(taken)
                .map(|(key, value)| (format!("[{}]", key.summary()), value))
                .collect();
        }
        let Parts::Fields(names, items) = self.structure() else { return Vec::new() };
        names.into_iter().zip(items.map(Self::of)).skip(skipped).take(taken).collect()
    }

    /// Its summary, but a string has no quotes.
    pub fn plain_text(&self) -> String {
        match self {
            Self::String(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            _ => self.summary(),
        }
    }

    /// One line, which shows as much of a large value as fits.
    pub fn summary(&self) -> String {
        let mut text = String::new();
        self.summarize(&mut text);
        text
    }

    fn summarize(&self, text: &mut String) {
        // Writing to a string cannot fail.
        _ = match self {
            Self::Null => write!(text, "null"),
            Self::Bool(bool) => write!(text, "{bool}"),
            Self::Char(byte) => write!(text, "'{}'", byte.escape_ascii()),
            Self::Int(int) => write!(text, "{int}"),
            Self::Float(float) => write!(text, "{float:?}"),
            Self::Float32(float) => write!(text, "{float:?}"),
            Self::Member(name) => write!(text, "{name}"),
            Self::String(bytes) => {
                let shown = &bytes[..bytes.len().min(if text.is_empty() { LONGEST_STRING } else { LONGEST_SUMMARY })];
                write!(
                    text,
                    "{:?}{}",
                    String::from_utf8_lossy(shown),
                    if shown.len() < bytes.len() { "..." } else { "" }
                )
            }
            Self::Compound(_) => return self.summarize_parts(text),
        };
    }

    /// The `(` of a tuple, or the `hit(` of an enum's member with a payload.
    fn positional_start(&self) -> Option<String> {
        let Self::Compound(view) = self else { return None };
        match view.contents() {
            Ok(Contents::Member(name, ..)) => Some(name + "("),
            _ => (*view.structure() == Structure::Tuple).then(|| "(".to_owned()),
        }
    }

    /// Each level adds a bracket before it goes on, so the limit on length also ends a cycle.
    fn summarize_parts(&self, text: &mut String) {
        let type_name = self.object().map_or_else(|| self.type_name(), |(_, object)| object.type_name());
        let (opener, closer, is_named) = match self.structure() {
            _ if let Some(start) = self.positional_start() => (start, ')', false),
            Parts::Elements(_) => ("[".to_owned(), ']', false),
            Parts::Entries(_) => ("{".to_owned(), '}', true),
            Parts::Fields(..) => (type_name + "{", '}', true),
            Parts::Nothing => return text.push_str(&format!("<{type_name}>")),
        };
        text.push_str(&opener);
        for (position, (name, part)) in self.parts(0, LONGEST_SUMMARY).into_iter().enumerate() {
            text.push_str(if position > 0 { ", " } else { "" });
            if text.len() >= LONGEST_SUMMARY {
                text.push_str("...");
                break;
            }
            if is_named {
                text.push_str(name.strip_prefix('[').and_then(|key| key.strip_suffix(']')).unwrap_or(&name));
                text.push_str(": ");
            }
            part.summarize(text);
        }
        text.push(closer);
    }
}
