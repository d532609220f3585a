//! The objects that can ask for a handle to themselves.
//!
//! A method gets only the address of its object, which may as well be a local or an element. So `new` enrolls each
//! object of a class that turns `this` into a handle. The roll holds a weak handle to it, which keeps any other value
//! from getting its address, and lets go of the dead ones whenever it has doubled.
#![expect(unsafe_op_in_unsafe_fn, reason = "these are primitives, whose operands the compiler has proved")]

use abreast_compiler::types::{Type, TypeId};
use hashbrown::HashMap;

use super::Machine;
use crate::memory::{Address, Block};
use crate::value::{Outcome, Place, Runner, Typed, derives};

/// The roll is not swept while it is shorter than this.
const LEAST_SWEPT: usize = 64;

#[derive(Default)]
pub struct Roll {
    /// With each, if its construction has been abandoned in silence, whether destructors were off before.
    objects: HashMap<Block, Option<bool>>,
    /// How many were left by the last sweep.
    survivors: usize,
}

impl Machine<'_> {
    /// Notes a new object that lies behind a handle, if its class needs that.
    pub unsafe fn enroll(&mut self, object: Block) {
        if !self.types.lends_this(object.object_type()) {
            return;
        }
        let mut roll = self.shared.roll.lock();
        let mut dead = Vec::new();
        if roll.objects.len() >= LEAST_SWEPT.max(2 * roll.survivors) {
            dead.extend(roll.objects.extract_if(|object, _| object.count() == 0).map(|(object, _)| object));
            roll.survivors = roll.objects.len();
        }
        object.add_pins(1);
        roll.objects.insert(object, None);
        drop(roll);
        dead.into_iter().for_each(|object| self.values().let_go_weakly(object));
    }

    /// Constructs a handle to the object at an address. If there can be none, that is null, unless one `is_required`.
    pub(super) unsafe fn own_handle(&mut self, result: Place, object: Address, is_required: bool) -> Outcome {
        let block = Block::around(object);
        // The first field of an enrolled object has the same address, but another type.
        let is_enrolled = self.shared.roll.lock().objects.contains_key(&block)
            && matches!(self.types[result.ty], Type::Shared(wanted) if derives(self.types, block.object_type(), wanted));
        let complaint = if !is_enrolled {
            "'this' cannot become a handle, since its object was not made by new"
        } else if block.has_expired() || !block.try_retain() {
            "'this' cannot become a handle while its object is being destroyed"
        } else {
            result.address.set_block(block);
            return Ok(());
        };
        if is_required {
            return Err(self.fail(complaint));
        }
        result.address.write(0u64);
        Ok(())
    }

    /// The construction of the object at an address has raised. If a handle to it has got out, no destructor may run
    /// until the object is whole again, since that could reach the parts that have been dropped.
    pub(super) unsafe fn abandon(&mut self, object: Address) {
        let (block, shared) = (Block::around(object), self.shared);
        if let Some(was_silent) = shared.roll.lock().objects.get_mut(&block) {
            block.set_finalized();
            if block.count() > 1 && was_silent.is_none() {
                *was_silent = Some(self.set_silent(true));
            }
        }
    }

    /// Lets go of an object `ty` whose parts are gone or were never built. Any other handle then leads to a blank one.
    pub(super) unsafe fn deallocate(&mut self, handle: Address, ty: TypeId) {
        let block = handle.block();
        let enrolled = self.types.lends_this(ty).then(|| self.shared.roll.lock().objects.get(&block).copied());
        let size = self.types.size(ty);
        let Some(was_silent) = enrolled.flatten() else { return block.free_object(self.allocator(), size) };
        block.set_object_type(ty);
        block.set_finalized();
        if block.count() > 1 && self.blank_whole(block.payload().typed(ty)).is_err() {
            block.payload().fill(0, size.into());
        }
        // The roll's own weak handle frees it, if this was its last handle.
        block.add_count(-1, self.store().counting());
        if let Some(was_silent) = was_silent {
            self.set_silent(was_silent);
        }
    }
}
