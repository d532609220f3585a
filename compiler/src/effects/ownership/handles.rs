//! Reading through a handle that other elements may reach too.
//!
//! A loop can write an object that existed before it in two ways only: the object is that of an element of its range, or
//! holds one of its written arrays. Any read that can meet neither is safe, however the body came by the handle.

use std::sync::Arc;

use super::verdict::element_bytes;
use crate::effects::Context;
use crate::effects::summaries::path::{Path, Root, Step};
use crate::effects::summaries::summary::{Fact, Kind, SOME_CLASS, Witness};
use crate::region::{Region, Space};
use crate::types::{ClassKind, Type, TypeId, Types};

fn is_scripts(types: &Types, object: TypeId) -> bool {
    matches!(types[object], Type::Object(class) if types.classes[class].kind == ClassKind::Script)
}

/// Whether a path ends in an object of a script's class, and goes through nothing but handles to such objects.
pub fn leads_into_object(types: &Types, path: &Path) -> bool {
    let is_plain = |step: &Step| match *step {
        Step::Deref(object) => object == SOME_CLASS || is_scripts(types, object),
        _ => true,
    };
    matches!(path.steps[..path.last_crossing()].last(), Some(Step::Deref(_))) && path.steps.iter().all(is_plain)
}

/// Whether some element of a range could be a handle.
pub fn has_handle_elements(types: &Types, region: &Region) -> bool {
    let Space::Arrays(ranges) = &region.space else { return false };
    let mut elements = ranges.iter().map(|range| types.element_of(range.array.ty).unwrap_or(TypeId::VAR));
    elements.any(|ty| ty == TypeId::VAR || types.is_handle(ty) || matches!(types[ty], Type::Weak(_)))
}

/// Whether a body could write an element's object in a way that its facts do not show: through a `var`, or in a callee
/// that is not known yet.
pub fn may_hide_writes(types: &Types, facts: &[(Fact, Arc<Witness>)]) -> bool {
    types.traits(TypeId::VAR).has_links || facts.iter().any(|(fact, _)| matches!(fact.kind, Kind::Call(_)))
}

/// The places that a read may be of, each by its class and the steps from there.
pub fn places_read(context: Context<'_>, region: &Region, path: &Path) -> Vec<Path> {
    let place = path.anonymous();
    if place.root_type != SOME_CLASS {
        return vec![place];
    }
    // What is read at an unknown depth has facts of its own, which only say the class and the field.
    let (catalog, summary) = (&context.effects.catalog, &context.effects.summaries[region.element]);
    let in_objects = catalog.in_objects.common(&summary.touched);
    let facts = summary.facts.iter().map(|(fact, _)| fact).chain(catalog.facts(&in_objects));
    facts.filter(|fact| fact.kind.reads() && fact.path.root == Root::Made).map(|fact| fact.path.clone()).collect()
}

/// Whether two places that are known by their classes could share a field.
pub fn may_meet(types: &Types, one: &Path, other: &Path) -> bool {
    if !is_scripts(types, one.root_type) || !is_scripts(types, other.root_type) {
        return true;
    }
    let [first, second] = [one, other].map(|path| element_bytes(types, &path.steps));
    types.family(one.root_type) == types.family(other.root_type) && first.start < second.end && second.start < first.end
}
