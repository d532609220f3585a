//! The types that cross between C and a script.

use std::collections::BTreeMap;

use abreast_compiler::interface::{HostType, Interface};
use abreast_compiler::types::TypeId;

/// A number, a bool or a described struct, which has the same bytes on both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Plain {
    pub name: String,
    pub host: HostType,
    pub size: usize,
    pub align: usize,
}

/// The structs that an engine has been told of, by their names.
pub type Structs = BTreeMap<String, Plain>;

impl Plain {
    /// The number or bool of this name.
    pub fn scalar(name: &str) -> Option<Self> {
        let (host, size) = match name {
            "bool" => (HostType::Bool, 1),
            "int" => (HostType::Int, 8),
            "int32" => (HostType::Int32, 4),
            "int16" => (HostType::Int16, 2),
            "int8" => (HostType::Int8, 1),
            "uint64" => (HostType::Uint64, 8),
            "uint32" => (HostType::Uint32, 4),
            "uint16" => (HostType::Uint16, 2),
            "uint8" => (HostType::Uint8, 1),
            "float" => (HostType::Float, 8),
            "float32" => (HostType::Float32, 4),
            _ => return None,
        };
        Some(Self { name: name.to_owned(), host, size, align: size })
    }

    /// The int, if it fits in this type of int.
    pub fn fitting(&self, int: i64) -> Result<i64, String> {
        match self.host.plain().and_then(TypeId::narrow_range) {
            Some((range, _)) if !range.contains(&int) => Err(format!("{int} does not fit in {}", self.name)),
            _ => Ok(int),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Scalar(Plain),
    String,
    Struct(Plain),
    /// An array of plain elements, which crosses as their bytes. `host` is the type of the whole array.
    Array {
        element: Plain,
        host: HostType,
    },
    /// Any other array.
    List(Box<Type>),
    Tuple(Vec<Type>),
    Map(Box<Type>, Box<Type>),
    Optional(Box<Type>),
}

impl Type {
    pub fn array_of(element: Self) -> Self {
        match element {
            Self::Scalar(element) | Self::Struct(element) => {
                Self::Array { host: HostType::Array(Box::new(element.host.clone())), element }
            }
            other => Self::List(Box::new(other)),
        }
    }

    /// The same type, as the compiler is told of it.
    pub fn host(&self) -> HostType {
        match self {
            Self::Void => HostType::Void,
            Self::Scalar(plain) | Self::Struct(plain) => plain.host.clone(),
            Self::String => HostType::String,
            Self::Array { host, .. } => host.clone(),
            Self::List(element) => HostType::Array(Box::new(element.host())),
            Self::Tuple(parts) => HostType::Tuple(parts.iter().map(|part| part.host().widened()).collect()),
            Self::Map(key, value) => HostType::Map(Box::new(key.host().widened()), Box::new(value.host())),
            Self::Optional(value) => HostType::Optional(Box::new(value.host().widened())),
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Interface::default().type_text(&self.host()))
    }
}
