//! Optionals and enums with payloads. A member is found by its name, and a part of its payload by its name and type.

use abreast_compiler::types::TypeId;

use super::Reader;
use crate::state::save::body::Saved;
use crate::state::save::description::{Field, Ty, Variants};
use crate::state::save::moves::retyped;
use crate::value::{Outcome, Place, Typed};

impl Reader<'_, '_> {
    pub(super) unsafe fn variant(&mut self, from: Saved, old: &Variants, to: Place) -> Outcome {
        let matching = self.matching;
        to.blank(self.types);
        let (Some(before), Some(new)) = (self.body.member(from, old), matching.new[Ty(to.ty.0)].variants()) else {
            return Ok(());
        };
        let found = new.members.iter().position(|member| member.name == before.name);
        if found.is_none() {
            self.lose(format!("a member of the enum {} is gone, so its values are now the first", old.name));
        }
        let position = found.unwrap_or(0);
        if let Some(tag) = &new.tag {
            to.address.offset(tag.offset.into()).typed(TypeId(tag.ty.0)).set_scalar(self.types, position as u64);
        }
        let olds = found.map_or(&[][..], |_| &before.layout.fields);
        let news = &new.members[position].layout.fields;
        let what = |part: &Field| format!("payload '{}::{}({})'", old.name, before.name, part.name);
        for part in news {
            let namesake = olds.iter().find(|own| own.name == part.name);
            let source = namesake.filter(|own| matching.fits(own, part));
            if let (Some(own), None) = (namesake, source) {
                self.lose(retyped(matching, &what(own), own.ty, part.ty));
            }
            self.payload(source.map(|own| (from.field(own), own.is_apart)), to, part)?;
        }
        for gone in olds.iter().filter(|own| news.iter().all(|part| part.name != own.name)) {
            self.lose(format!("{} is gone", what(gone)));
        }
        Ok(())
    }

    /// Constructs one part of a payload, from a saved one and whether that is held apart, or else blank.
    unsafe fn payload(&mut self, source: Option<(Saved, bool)>, holder: Place, part: &Field) -> Outcome {
        let (types, ty, address) = (self.types, TypeId(part.ty.0), holder.address.offset(part.offset.into()));
        let mut fields = (0..).map_while(|index| holder.field(types, index));
        let array = part.is_apart.then(|| fields.find(|field| field.address == address)).flatten();
        let value = match source {
            Some((saved, true)) => match (self.body.word(saved.at), array) {
                (0, _) => None,
                (link, Some(array)) => return self.link(link, array),
                (link, None) => Some(Saved { ty: saved.ty, ..self.body.record(link).contents }),
            },
            _ => source.map(|source| source.0),
        };
        let construct = |reader: &mut Self, to: Place| match value {
            Some(value) => reader.value(value, to),
            None => reader.machine.blank_whole(to),
        };
        let Some(array) = array else { return construct(self, address.typed(ty)) };
        let block = self.machine.values().new_sequence(array, 1)?;
        block.data().fill(0, types.size(ty).into());
        block.set_length(1);
        self.holding(block, array.ty, |reader| construct(reader, block.data().typed(ty)))
    }
}
