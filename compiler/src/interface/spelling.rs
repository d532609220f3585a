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
            HostType::Optional(value) => format!("optional<{}>", self.type_text(value)),
            HostType::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|ty| self.type_text(ty)).collect();
                format!("tuple<{}>", parts.join(", "))
            }
            HostType::Coroutine(yields) => format!("coroutine<{}>", self.type_text(yields)),
            _ => ty.plain().map_or("auto".into(), |ty| Types::default().name(ty)),
        }
    }

    /// What is wrong, if a declaration uses a type that the host has not declared.
    pub fn undeclared_type(&self) -> Option<String> {
        let name = self.undeclared_class()?;
        let is_copied = |class: &HostClass| {
            rust_name(&class.key) == name && matches!(class.kind, HostKind::Record { .. } | HostKind::Enum { .. })
        };
        Some(match self.classes.iter().any(is_copied) {
            true => format!("the host borrows the type {name}, which is a ScriptValue and so crosses only by value"),
            false => format!("the host uses the type {name}, which it has not declared"),
        })
    }

    fn undeclared_class(&self) -> Option<&str> {
        let mut pending = Vec::new();
        for function in self.functions.iter() {
            pending.extend(function.parameters.iter().map(|parameter| &parameter.0));
            pending.extend([&function.result].into_iter().chain(&function.type_argument));
        }
        for class in &self.classes {
            match &class.kind {
                HostKind::Record { fields } => pending.extend(fields.iter().map(|field| &field.ty)),
                HostKind::Enum { members } => {
                    pending.extend(members.iter().flat_map(|member| &member.payload).map(|part| &part.ty));
                }
                _ => {}
            }
        }
        while let Some(ty) = pending.pop() {
            match ty {
                HostType::Class(key) if key.contains(' ') && self.class(key).is_none() => return Some(rust_name(key)),
                HostType::Array(inner) | HostType::Coroutine(inner) | HostType::Optional(inner) => pending.push(inner),
                HostType::Tuple(parts) => pending.extend(parts),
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
