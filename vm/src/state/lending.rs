//! Lets a REPL's next program take its large values as they lie, with no copy.
//!
//! Such a program runs in the heap of the one before it. A string, an array or a map whose bytes mean the same in both
//! programs is left out of the migration, wherever it is held, and the new script counts one more reference to its block.
//! Writing to that copies it first, as ever, so an entry that fails still changes nothing. Whichever of the two scripts is
//! given up frees its own values.

use std::sync::Arc;

use abreast_compiler::types::{Class, ClassKind, Structure, Type, TypeId, Types};
use hashbrown::HashSet;

use super::Instance;
use super::save::Matching;
use crate::execute::{Executable, Settings};

/// For each type of the old program, whether it is a string, an array or a map that the new one can use as it lies.
pub fn lendable_types(old: &Types, new: &Types, matching: &Matching<'_>) -> Vec<bool> {
    let is_lendable = |(before, after): (TypeId, Option<TypeId>)| {
        old.is_sequence(before) && after.is_some_and(|after| are_alike(old, new, (before, after)))
    };
    matching.counterparts().map(is_lendable).collect()
}

/// Whether values of the two types have the same bytes at every depth. A `var`, a box and the object of a handle hold the
/// number of a type, which differs between programs.
fn are_alike(old: &Types, new: &Types, pair: (TypeId, TypeId)) -> bool {
    let (mut pending, mut seen) = (vec![pair], HashSet::new());
    while let Some((before, after)) = pending.pop() {
        if !seen.insert((before, after)) {
            continue;
        }
        match (&old[before], &new[after]) {
            (&Type::Array(one), &Type::Array(other)) => pending.push((one, other)),
            (&Type::Map(key, value), &Type::Map(new_key, new_value)) => {
                pending.extend([(key, new_key), (value, new_value)])
            }
            (&Type::Enum(one), &Type::Enum(other)) => {
                let (one, other) = (&old.enums[one], &new.enums[other]);
                if (&one.name, &one.members) != (&other.name, &other.members) {
                    return false;
                }
            }
            (&Type::Object(one), &Type::Object(other)) => {
                let (one, other) = (&old.classes[one], &new.classes[other]);
                let is_same = layout(old, one) == layout(new, other) && members(one) == members(other);
                if !is_same || !is_plain(old, one) || !is_plain(new, other) {
                    return false;
                }
                pending.extend(one.fields.iter().zip(&other.fields).map(|(one, other)| (one.ty, other.ty)));
            }
            _ if before == after && before <= TypeId::STRING && (before == TypeId::STRING || old.is_scalar(before)) => {
            }
            _ => return false,
        }
    }
    true
}

/// Whether an instance is no more than its fields.
fn is_plain(types: &Types, class: &Class) -> bool {
    class.kind == ClassKind::Script && class.fixed.is_none() && !types.traits(class.object).has_destructor
}

/// The members of an enum with payloads in the order of their tags, with the name and the field of each payload.
fn members(class: &Class) -> Vec<(&str, Vec<(&str, usize)>)> {
    let Structure::Enum(members) = &class.structure else { return Vec::new() };
    let mut all = Vec::new();
    for member in members {
        all.push((&*member.name, member.payload.iter().map(|part| (&*part.name, part.field)).collect()));
    }
    all
}

/// Its name, its size, and each field's name and offset.
fn layout<'c>(types: &Types, class: &'c Class) -> (&'c str, u32, Vec<(&'c str, u32)>) {
    let fields = class.fields.iter().map(|field| (field.name.as_str(), field.offset));
    (&class.name, types.size(class.object), fields.collect())
}

impl Instance {
    /// An empty script in this one's heap.
    pub(super) fn beside(&self, executable: &Arc<Executable>, settings: &Settings) -> Self {
        // What is lent may hold the constant strings of this program, or of any before it.
        executable.keep_constants_of(self.executable());
        let mut new =
            Self::in_heap(executable.clone(), settings.clone(), self.shared.limits.clone(), self.shared.heap.clone());
        new.shared.attachments = self.shared.attachments.clone();
        new
    }

    /// Frees the values of a script whose heap lives on.
    pub(super) fn vacate(&mut self) {
        self.drop_roots();
        // Counting them hands back the free blocks that its threads hold.
        self.live_bytes();
    }
}
