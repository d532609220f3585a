//! Which types can be the keys of a map. That is judged once every class is complete.

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::types::{Class, ClassKind, Type, TypeId};

impl Checker<'_> {
    /// The first type in a key's that no key may be or hold.
    pub fn unfit_for_key(&self, key: TypeId) -> Option<TypeId> {
        let types = &self.out.types;
        let is_fit = |ty: TypeId| match types[ty.as_read()] {
            Type::Int
            | Type::Uint64
            | Type::Char
            | Type::Bool
            | Type::String
            | Type::Enum(_)
            | Type::Void
            | Type::Unknown => true,
            Type::Array(_) => true,
            Type::Object(class) => {
                let Class { kind, hooks, .. } = types.classes[class];
                kind == ClassKind::Script && hooks.destructor.is_none() && hooks.equals.is_none()
            }
            _ => false,
        };
        types.reachable(key, false).into_iter().find(|&ty| !is_fit(ty))
    }

    pub fn check_map_keys(&mut self) {
        let mut judged = hashbrown::HashMap::new();
        for (function, key, span) in std::mem::take(&mut self.findings.map_keys) {
            let types = &self.out.types;
            if let Some(unfit) = *judged.entry(key).or_insert_with(|| self.unfit_for_key(key)) {
                let error =
                    Code::InvalidKey.error(span, format!("a map's key cannot be or hold {}", types.name(unfit)));
                let hint = match types.class_of(unfit) {
                    Some(class) if types.classes[class].hooks.equals.is_some() => {
                        "a map compares every field, and would ignore its operator==: key by what that compares"
                    }
                    _ => "keys are ints, chars, bools, strings, enums, or tuples, arrays and plain classes of those",
                };
                self.findings.diagnostics.push((function, error.hint(hint)));
            }
        }
    }
}
