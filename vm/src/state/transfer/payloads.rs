//! Carries optionals and enums with payloads over a reload. Their fields are the compiler's own, so a member is found by
//! its name, and a part of its payload by its name and type.

use abreast_compiler::types::{ENUM_TAG, OPTIONAL_VALUE, Payload, TypeId};

use super::Transfer;
use crate::state::matching::retyped;
use crate::value::{Outcome, Place, Typed};

impl Transfer<'_, '_> {
    pub(super) unsafe fn optional(&mut self, from: Place, to: Place) -> Outcome {
        let new = self.machine.types;
        to.blank(new);
        let (Some(before), Some(after)) = (self.old.optional_value(from.ty), new.optional_value(to.ty)) else {
            return Ok(());
        };
        if !from.is_unset(self.old) {
            to.set_flag(new);
            self.payload((from, OPTIONAL_VALUE, before), (to, OPTIONAL_VALUE, after))?;
        }
        Ok(())
    }

    pub(super) unsafe fn member_with_payload(&mut self, from: Place, to: Place) -> Outcome {
        let (old, new) = (self.old, self.machine.types);
        to.blank(new);
        let (Some(before), Some(members)) = (from.member(old), new.members(to.ty)) else { return Ok(()) };
        let tag = members.iter().position(|member| member.name == before.name);
        if tag.is_none() {
            self.lose(format!("a member of the enum {} is gone, so its values are now the first", old.name(from.ty)));
        }
        if let Some(field) = to.field(new, ENUM_TAG) {
            field.address.write(tag.unwrap_or(0) as u32);
        }
        for part in &members[tag.unwrap_or(0)].payload {
            match before.payload.iter().find(|own| own.name == part.name && tag.is_some()) {
                Some(own) if self.matching.fits(old, new, own.ty, part.ty) => {
                    self.payload((from, own.field, own.ty), (to, part.field, part.ty))?;
                }
                namesake => {
                    let name = format!("{}::{}({})", old.name(from.ty), before.name, part.name);
                    let loss = |own: &Payload| retyped("payload", &name, old.name(own.ty), new.name(part.ty));
                    self.arrival.losses.extend(namesake.map(loss));
                    let room = self.room_for(to, part.field, part.ty)?;
                    self.arrival.blanks.push(room);
                }
            }
        }
        Ok(())
    }

    /// Each side is a holder, the field that has the payload, and the type of that.
    unsafe fn payload(&mut self, from: (Place, usize, TypeId), to: (Place, usize, TypeId)) -> Outcome {
        let (Some(before), Some(after)) = (from.0.field(self.old, from.1), to.0.field(self.machine.types, to.1)) else {
            return Ok(());
        };
        let (value, is_apart) = (from.0.payload(self.old, from.1, from.2), after.ty != to.2);
        if is_apart == (before.ty != from.2) {
            return self.value(before, after);
        }
        // The payload's class has gained a destructor or a derived class, or lost its last.
        let room = self.room_for(to.0, to.1, to.2)?;
        match value.ty {
            TypeId::NULL => Ok(()),
            _ if is_apart => self.holding((after.address.block(), after.ty), |transfer| transfer.value(value, room)),
            _ => self.value(value, room),
        }
    }

    /// The place for a payload in a blank field. If it is held apart, that is a new array's zeroed element.
    unsafe fn room_for(&mut self, holder: Place, field: usize, ty: TypeId) -> Outcome<Place> {
        let field = holder.field(self.machine.types, field).unwrap_or(holder);
        if field.ty == ty {
            return Ok(field);
        }
        let block = self.machine.values().new_sequence(field, 1)?;
        block.data().fill(0, self.machine.types.size(ty).into());
        block.set_length(1);
        Ok(block.data().typed(ty))
    }
}
