//! The places that hold blocks. The first link to a record makes its block, and later ones share that.

use std::rc::Rc;

use abreast_compiler::ir::coroutine::{DONE, STATE};
use abreast_compiler::types::{self, TypeId};

use super::Reader;
use crate::memory::{Address, Block, Counting};
use crate::state::save::body::{IS_FINALIZED, Record};
use crate::state::save::description::Type;
use crate::state::save::matching::as_frame;
use crate::state::save::resumption::{Resumption, Versions};
use crate::value::{Outcome, Place, Sharing, Typed, derives};

impl<'r> Reader<'r, '_> {
    pub(super) fn any_handle(&self) -> TypeId {
        self.machine.executable.shapes.any_strong_handle.unwrap_or(TypeId::NULL)
    }

    /// Has a zeroed place hold what a link leads to, or else be blank.
    pub(super) unsafe fn link(&mut self, link: u64, to: Place) -> Outcome {
        if self.try_link(link, to)? { Ok(()) } else { self.machine.blank_whole(to) }
    }

    /// Tells whether the place could take it. If not, that is reported, and the place stays as it is.
    pub(super) unsafe fn try_link(&mut self, link: u64, to: Place) -> Outcome<bool> {
        if link == 0 {
            to.blank(self.types);
            return Ok(true);
        }
        if let types::Type::Weak(_) = self.types[to.ty] {
            self.charge_item()?;
            self.weak.push((link, to));
            return Ok(true);
        }
        if self.types.is_sequence(to.ty) {
            if !self.share(link, to) {
                self.start_sequence(link, to)?;
            }
            return Ok(true);
        }
        let found = self.object_type(link).and_then(|ty| match self.can_hold(to.ty, ty) {
            true => Ok(ty),
            false => Err("the program no longer has that where it was held".to_owned()),
        });
        match found {
            Ok(_) if self.share(link, to) => {}
            Ok(ty) => self.start_object(link, ty, to)?,
            Err(why) => {
                self.report_cleared(self.body.record(link), to.ty, &why);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn report_cleared(&mut self, record: Record, place: TypeId, why: &str) {
        let (old, ty) = (self.matching.old, record.contents.ty);
        let what = match &old[ty] {
            Type::Frame(frame) => format!("a coroutine '{}' is now null", frame.function),
            Type::Lambda(lambda) if !lambda.place.is_empty() => {
                format!("the lambda that was at {} is now null", lambda.place)
            }
            _ => format!("a {} is gone", old.name(ty)),
        };
        self.clear(place, format!("{what}, since {why}"));
    }

    /// Has a place share the block for a link, if there is one already. Values with destructors share none.
    unsafe fn share(&mut self, link: u64, to: Place) -> bool {
        let block = self.blocks[link as usize];
        let is_shared = !block.is_null() && self.machine.executable.shapes[to.ty].sharing != Sharing::Eager;
        if is_shared {
            block.add_count(1, Counting::Plain);
            to.address.set_block(block);
        }
        is_shared
    }

    /// The place is for a handle, and has the type of the variable.
    pub(super) unsafe fn shared_variable(&mut self, link: u64, place: Place) -> Outcome {
        let handle = place.address.typed(self.any_handle());
        if self.share(link, handle) { Ok(()) } else { self.start_object(link, place.ty, handle) }
    }

    /// The new type of the object in a box or behind a handle, or why it has none.
    pub(super) fn object_type(&mut self, link: u64) -> Result<TypeId, String> {
        let (record, matching) = (self.body.record(link), self.matching);
        let Some(partner) = matching.partner(record.contents.ty) else {
            return Err(match &matching.old[record.contents.ty] {
                Type::Frame(_) => "its function is gone",
                Type::Lambda(lambda) if !lambda.place.is_empty() => "it is gone, or needs what it has not captured",
                _ => "the program no longer has that",
            }
            .to_owned());
        };
        if let Type::Frame(_) = matching.new[partner] {
            self.resumption(record)?;
        }
        Ok(TypeId(partner.0))
    }

    /// Whether a box or a handle of some type can lead to an object of another.
    pub(super) fn can_hold(&self, place: TypeId, object: TypeId) -> bool {
        match self.types[place] {
            types::Type::Function(_) | types::Type::Coroutine(_) => {
                self.machine.executable.shapes.is_callable_as(object, place)
            }
            types::Type::Shared(wanted) | types::Type::Weak(wanted) => derives(self.types, object, wanted),
            _ => derives(self.types, object, place),
        }
    }

    pub(super) fn resumption(&mut self, record: Record) -> Result<Rc<Resumption<'r>>, String> {
        let (matching, ty, shapes) = (self.matching, record.contents.ty, &self.machine.executable.shapes);
        let find = || {
            let partner = matching.partner(ty)?;
            let (old, new) = as_frame(&matching.old[ty]).zip(as_frame(&matching.new[partner]))?;
            Some(Versions { matching, old, new, layout: shapes[TypeId(partner.0)].frame.as_ref()? })
        };
        let work_out = || {
            let versions = find().ok_or("its function is gone")?;
            let stop = usize::try_from(record.count).ok().filter(|&stop| stop < versions.old.stops.len());
            versions.resumption(stop).map(Rc::new)
        };
        self.resumptions.entry((ty, record.count)).or_insert_with(work_out).clone()
    }

    /// Constructs a box or a handle with a zeroed object. A frame has ended, so that it has no locals.
    pub(super) unsafe fn new_object(&mut self, owner: Address, ty: TypeId) -> Outcome<Place> {
        let object = self.machine.values().allocate(owner, ty)?;
        object.fill(0, self.types.size(ty).into());
        if self.machine.executable.shapes[ty].frame.is_some() {
            object.offset(STATE.into()).write(DONE as u64);
        }
        Ok(object.typed(ty))
    }

    /// Makes the block for the record of a box or an object.
    pub(super) unsafe fn start_object(&mut self, link: u64, ty: TypeId, to: Place) -> Outcome {
        let record = self.body.record(link);
        if Some(ty) == self.types.cell {
            let object = self.host_object(self.body.word(record.contents.at))?;
            self.machine.values().new_cell(to.address, object, 0)?;
        } else {
            self.new_object(to.address, ty)?;
            self.add_pending(link, to)?;
        }
        let block = to.address.block();
        self.blocks[link as usize] = block;
        if self.types.is_handle(to.ty) {
            if record.flags & IS_FINALIZED != 0 {
                block.set_finalized();
            }
            self.machine.enroll(block);
            self.track(link, block)?;
        }
        Ok(())
    }

    pub(super) unsafe fn add_pending(&mut self, link: u64, holder: Place) -> Outcome {
        // The record itself pays for the first of its blocks.
        if !self.blocks[link as usize].is_null() {
            self.charge_item()?;
        }
        self.pending.push((link, holder.address.block(), holder.ty));
        Ok(())
    }

    pub(super) unsafe fn track(&mut self, link: u64, object: Block) -> Outcome {
        if self.machine.executable.shapes[object.object_type()].is_tracked {
            self.tracked.push((link, object));
        }
        if link == 0 { self.charge_item() } else { Ok(()) }
    }
}
