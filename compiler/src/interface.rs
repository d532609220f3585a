//! What the host and the library declare, as data: signatures, layouts and effects.
//!
//! Names are paths such as `math::sqrt`. A function in the namespace of a class, or of `string`, `array` or `map`, is
//! also a method of that type if its first parameter is the type. One that is named like a class constructs it.

use crate::arith::{Binary, Unary};
use crate::id::{Table, ids};
use crate::syntax::LibraryModule;
use crate::types::{Passing, TypeId};

ids! {
    HostId "host";
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub functions: Table<HostId, HostFunction>,
    pub classes: Vec<HostClass>,
    pub constants: Vec<HostConstant>,
    /// The part of the library that is written in Abreast.
    pub modules: Vec<LibraryModule>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostType {
    Void,
    Bool,
    Char,
    Int,
    Float,
    Float32,
    Int32,
    Uint32,
    Uint8,
    String,
    Var,
    Array(Box<HostType>),
    Class(String),
    /// As a parameter, a value of whatever type the call has. As a result, the type argument that the call spells.
    Any,
    /// As the only parameter, a string made from all of a call's arguments, in the way that `print` makes one.
    Formatted,
}

impl HostType {
    /// The type, if it is the same in every program.
    pub fn plain(&self) -> Option<TypeId> {
        Some(match self {
            Self::Void => TypeId::VOID,
            Self::Bool => TypeId::BOOL,
            Self::Char => TypeId::CHAR,
            Self::Int => TypeId::INT,
            Self::Float => TypeId::FLOAT,
            Self::Float32 => TypeId::FLOAT32,
            Self::Int32 => TypeId::INT32,
            Self::Uint32 => TypeId::UINT32,
            Self::Uint8 => TypeId::UINT8,
            Self::String | Self::Formatted => TypeId::STRING,
            Self::Var => TypeId::VAR,
            Self::Array(_) | Self::Class(_) | Self::Any => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct HostFunction {
    pub name: String,
    pub parameters: Vec<(HostType, Passing)>,
    pub result: HostType,
    pub effect: HostEffect,
    /// The instruction that stands for a call, if there is one.
    pub operation: Option<Operation>,
}

impl HostFunction {
    /// Whether its first parameter has the type in whose namespace it stands.
    pub fn is_method(&self) -> bool {
        match (self.name.rsplit_once("::"), self.parameters.first()) {
            (Some((namespace, _)), Some((HostType::Class(class), _))) => namespace == class,
            (Some(("string", _)), Some((HostType::String, _))) => true,
            (Some(("array" | "map", _)), Some((HostType::Array(_) | HostType::Any, _))) => true,
            _ => false,
        }
    }
}

/// What a host function does besides reading its arguments and writing those that it takes as `T&`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostEffect {
    /// Nothing, so dropping its result is a mistake.
    Pure,
    /// Something that is safe on any thread.
    Parallel,
    /// It draws from the generator that is its first argument.
    Draw,
    /// Something that only the calling thread may do.
    Serial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Unary(Unary),
    Binary(Binary),
}

/// A plain value of the host's: scripts copy its bytes and use it through functions.
#[derive(Clone, Debug)]
pub struct HostClass {
    pub name: String,
    pub size: u32,
    /// In a parallel body, a captured instance means the element's own stream.
    pub is_generator: bool,
}

#[derive(Clone, Debug)]
pub struct HostConstant {
    pub name: String,
    pub ty: HostType,
    pub word: u64,
}
