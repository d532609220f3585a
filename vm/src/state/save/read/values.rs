//! The flat part of a value. Each function constructs it at a zeroed place, whose type is the saved one's counterpart.

use std::rc::Rc;

use abreast_compiler::ir::coroutine::First;
use abreast_compiler::types::{self, TypeId, VAR_PAYLOAD};

use super::Reader;
use crate::memory::{Address, Block, Counting};
use crate::state::save::body::Saved;
use crate::state::save::description::{Ty, Type};
use crate::state::save::moves::{Move, Moves, Start};
use crate::value::{Outcome, Place, Typed};

impl<'r> Reader<'r, '_> {
    /// Whether the bytes of a saved value can be copied as they are to a place of this type.
    #[inline]
    pub(super) fn is_verbatim(&self, from: Ty, to: TypeId) -> bool {
        self.is_verbatim[from.index()] && self.matching.partner(from) == Some(Ty(to.0))
    }

    pub(super) unsafe fn value(&mut self, from: Saved, to: Place) -> Outcome {
        if self.is_verbatim(from.ty, to.ty) {
            to.address.write_bytes(self.body.slice(from, 1));
            return Ok(());
        }
        match (&self.matching.old[from.ty], &self.types[to.ty]) {
            (Type::Void, _) => Ok(()),
            (Type::Enum(_), _) => {
                self.member(from, to);
                Ok(())
            }
            (Type::Optional(variants) | Type::PayloadEnum(variants), _) => {
                stacker::maybe_grow(32 << 10, 1 << 20, || self.variant(from, variants, to))
            }
            (Type::Var, _) => self.var(self.body.held_by(from), to.address),
            // The class has gained its first derived class, or lost its last.
            (Type::Class(_), &types::Type::Boxed(class)) => {
                let object = self.new_object(to.address, self.types.classes[class].object)?;
                self.holding(to.address.block(), to.ty, |reader| reader.fields(from, object))
            }
            (Type::Boxed(_), types::Type::Object(_)) => {
                self.fields(self.body.record(self.body.word(from.at)).contents, to)
            }
            (flat, _) if flat.layout().is_some() => self.fields(from, to),
            _ => self.link(self.body.word(from.at), to),
        }
    }

    unsafe fn member(&mut self, from: Saved, to: Place) {
        match self.matching.member(from.ty, self.body.word(from.at) as i64) {
            Some(value) => to.address.write(value as u64),
            None => {
                to.blank(self.types);
                let name = self.matching.old.name(from.ty);
                self.lose(format!("a member of the enum {name} is gone, so its values are now the first"));
            }
        }
    }

    unsafe fn var(&mut self, held: Saved, to: Address) -> Outcome {
        let old = self.matching.old;
        let Some(ty) = self.counterpart(held.ty) else {
            self.clear(
                TypeId::VAR,
                format!("a var that held a {} is now null, since that type is gone", old.name(held.ty)),
            );
            return Ok(());
        };
        let types = self.types;
        if !self.can_be_in_var(ty) {
            self.clear(
                TypeId::VAR,
                format!("a var that held a {} is now null, since no code puts one in a var", types.name(ty)),
            );
            return Ok(());
        }
        let word = to.offset(VAR_PAYLOAD.into()).typed(ty);
        match old[held.ty] {
            Type::Null => return Ok(()),
            _ if types.is_scalar(ty) => self.value(held, word)?,
            _ => {
                let link = self.body.word(held.at);
                if !self.try_link(link, word)? {
                    return Ok(());
                }
            }
        }
        to.write(u64::from(ty.0));
        Ok(())
    }

    /// The new program has judged its calls and loops by the objects and handles that it can put in a `var`.
    fn can_be_in_var(&mut self, ty: TypeId) -> bool {
        let types = self.types;
        let is_data = |&part: &TypeId| types.is_scalar(part) || types.is_sequence(part) || part == TypeId::VAR;
        types.is_scalar(ty)
            || *self.dynamic.entry(ty).or_insert_with(|| {
                let is_in_any_var = |part: &TypeId| types.reachable(TypeId::VAR, false).contains(part);
                types.reachable(ty, false).iter().all(|part| is_data(part) || (*part != ty && is_in_any_var(part)))
            })
    }

    pub(super) unsafe fn fields(&mut self, from: Saved, to: Place) -> Outcome {
        let moves = match &self.moves[from.ty.index()] {
            Some((class, moves)) if *class == to.ty => moves.clone(),
            _ => {
                let mut moves = Moves::between(self.matching, self.types, from.ty, Ty(to.ty.0));
                std::mem::take(&mut moves.losses).into_iter().for_each(|loss| self.lose(loss));
                self.moves[from.ty.index()].insert((to.ty, Rc::new(moves))).1.clone()
            }
        };
        if moves.needs_defaults {
            self.machine.blank_whole(to)?;
        }
        stacker::maybe_grow(32 << 10, 1 << 20, || self.carry_out(&moves.moves, from, to.address))
    }

    /// Gives each field of an instance, or each local of a frame, its value.
    pub(super) unsafe fn carry_out(&mut self, moves: &[Move<'r>], from: Saved, object: Address) -> Outcome {
        for own in moves {
            let place = object.offset(own.offset.into()).typed(own.ty);
            match own.from {
                _ if !own.is_shared => self.start(own.from, from, object, place)?,
                Start::Saved(field) if field.is_shared => {
                    self.shared_variable(self.body.word(from.field(field).at), place)?
                }
                // The variable was not shared before, so it needs a home.
                _ => {
                    let (variable, handle) = (self.new_object(place.address, own.ty)?, self.any_handle());
                    self.track(0, place.address.block())?;
                    self.holding(place.address.block(), handle, |reader| {
                        reader.start(own.from, from, object, variable)
                    })?;
                }
            }
        }
        Ok(())
    }

    unsafe fn start(&mut self, start: Start<'r>, from: Saved, object: Address, to: Place) -> Outcome {
        match start {
            Start::Saved(field) if field.is_shared => {
                self.value(self.body.record(self.body.word(from.field(field).at)).contents, to)
            }
            Start::Saved(field) => self.value(from.field(field), to),
            Start::First(First::Scalar(word)) => {
                to.set_scalar(self.types, word);
                Ok(())
            }
            Start::First(First::Text(text)) => {
                let text = &self.machine.executable.program.module.texts[text];
                self.machine.values().new_string(to.address, text)
            }
            Start::First(First::Blank) => self.machine.blank_whole(to),
            Start::Initializer(initializer) => {
                self.charge_item()?;
                self.arrival.new_fields.push((object, to, initializer));
                self.machine.blank_whole(to)
            }
        }
    }

    /// Fills a block, and keeps it in place if it has gained fields whose initializers are still to run.
    pub(super) unsafe fn holding(
        &mut self,
        block: Block,
        ty: TypeId,
        fill: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let known = self.arrival.new_fields.len();
        fill(self)?;
        if self.arrival.new_fields.len() > known {
            block.add_count(1, Counting::Plain);
            self.arrival.holders.push((block, ty));
        }
        Ok(())
    }
}
