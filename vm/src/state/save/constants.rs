//! What is lost when a constant is made anew.

use hashbrown::HashSet;

use super::body::{Body, Saved};
use super::description::{Description, Field, Type};

/// Whether a checked value leads to something that can change while the value is constant: an object, a coroutine, or a
/// variable that lambdas share.
pub fn leads_to_state(body: &Body<'_>, types: &Description, constant: Saved) -> bool {
    let (mut pending, mut seen) = (vec![constant], HashSet::new());
    let mut follow = |place: Saved| Some(body.word(place.at)).filter(|&link| link != 0 && seen.insert(link));
    while let Some(value) = pending.pop() {
        let mut fields: &[Field] = &[];
        match &types[value.ty] {
            Type::Shared(_) | Type::Coroutine(_) if body.word(value.at) != 0 => return true,
            Type::Var => {
                let held = body.held_by(value);
                match types[held.ty].is_boxed_in_var() {
                    true => pending.extend(follow(held).map(|link| body.record(link).contents)),
                    false => pending.push(held),
                }
            }
            Type::Boxed(_) | Type::Function(_) => pending.extend(follow(value).map(|link| body.record(link).contents)),
            &Type::Array(ty) if let Some(record) = follow(value).map(|link| body.record(link)) => {
                let starts = (record.contents.at..).step_by(types.size(ty).max(1) as usize);
                pending.extend(starts.take(record.count as usize).map(|at| Saved { at, ty }));
            }
            &Type::Map(key, ty) if let Some(link) = follow(value) => {
                pending.extend(body.entries(body.record(link), key, ty).map(|(_, value)| value));
            }
            Type::Optional(variants) | Type::PayloadEnum(variants) => {
                fields = body.member(value, variants).map_or(&[], |member| &member.layout.fields);
            }
            other => fields = other.layout().map_or(&[], |layout| &layout.fields),
        }
        for field in fields {
            let place = value.field(field);
            if field.is_shared {
                return true;
            } else if field.is_apart {
                pending.extend(follow(place).map(|link| Saved { ty: field.ty, ..body.record(link).contents }));
            } else {
                pending.push(place);
            }
        }
    }
    false
}
