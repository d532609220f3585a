//! Questions about the host's types, and their names for messages.

use super::{HostClass, HostKind, HostType, Interface};
use crate::types::Types;

impl Interface {
    pub fn is_object(&self, ty: &HostType) -> bool {
        matches!(ty, HostType::Class(key) if matches!(self.class(key), Some(HostClass { kind: HostKind::Object, .. })))
    }

    /// A type as a script spells it.
    pub fn type_text(&self, ty: &HostType) -> String {
        match ty {
            HostType::Array(element) => format!("array<{}>", self.type_text(element)),
            HostType::Map(key, value) => format!("map<{}, {}>", self.type_text(key), self.type_text(value)),
            HostType::Class(key) => self.class(key).map_or_else(|| rust_name(key), |class| &class.name).to_owned(),
            HostType::Function(parameters, result) => {
                let parameters: Vec<_> = parameters.iter().map(|ty| self.type_text(ty)).collect();
                format!("function<{}({})>", self.type_text(result), parameters.join(", "))
            }
            HostType::Coroutine(yields) => format!("coroutine<{}>", self.type_text(yields)),
            _ => ty.plain().map_or("auto".into(), |ty| Types::default().name(ty)),
        }
    }

    /// The first type that a declaration uses and the host has not declared.
    pub fn undeclared_class(&self) -> Option<&str> {
        let signatures = self.functions.iter().flat_map(|f| f.parameters.iter().map(|p| &p.0).chain([&f.result]));
        let mut pending: Vec<&HostType> = signatures.collect();
        while let Some(ty) = pending.pop() {
            match ty {
                HostType::Class(key) if key.contains(' ') && self.class(key).is_none() => return Some(rust_name(key)),
                HostType::Array(inner) | HostType::Coroutine(inner) => pending.push(inner),
                HostType::Map(key, value) => pending.extend([&**key, value]),
                HostType::Function(parameters, result) => pending.extend(parameters.iter().chain([&**result])),
                _ => {}
            }
        }
        None
    }
}

/// A key is a Rust type's name, a space, and what tells it from others of that name.
fn rust_name(key: &str) -> &str {
    key.rsplit_once(' ').map_or(key, |parts| parts.0)
}
