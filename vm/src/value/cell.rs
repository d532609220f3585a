//! The host's objects, as scripts hold them. One lives in a *cell*, behind a handle that all copies of a value share.
//!
//! The cell points to a Rust value that the heap keeps, so the object is dropped even if its cell is never released.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;

use abreast_compiler::types::TypeId;
use parking_lot::RwLock;

use super::{Failure, Outcome, Runner, Values};
use crate::memory::{Address, Block};

pub type Contents = dyn Any + Send + Sync;
pub type HostObject = Arc<RwLock<Contents>>;

unsafe fn kept(cell: Address) -> NonNull<HostObject> {
    NonNull::new_unchecked(cell.reference().pointer().cast())
}

/// What the cell at an address holds. The reference must be let go before the cell can die.
pub unsafe fn host_object<'c>(cell: Address) -> &'c HostObject {
    kept(cell).as_ref()
}

/// A number that is the same for two cells exactly if they hold one object.
pub unsafe fn identity(cell: Address) -> usize {
    Arc::as_ptr(host_object(cell)).addr()
}

impl<R: Runner> Values<'_, R> {
    /// Constructs a handle to a new cell at `owner`.
    pub unsafe fn new_cell(&mut self, owner: Address, object: HostObject, made_at: u64) -> Outcome {
        let ty = self.types.cell.unwrap_or(TypeId::VOID);
        let size = self.types.size(ty).max(size_of::<Address>() as u32);
        let kept = self.allocator().keep(object).map_err(|_| self.out_of_memory())?;
        let Some(block) = Block::new_object(self.allocator(), ty, size, made_at) else {
            drop(self.allocator().take_back(kept));
            return Err(self.out_of_memory());
        };
        block.payload().write(Address::from_pointer(kept.as_ptr()).to_word());
        owner.set_block(block);
        Ok(())
    }

    /// Lets go of what a cell holds, when its last handle has gone.
    pub(super) unsafe fn empty_cell(&mut self, cell: Address) {
        let object = self.allocator().take_back(kept(cell));
        if catch_unwind(AssertUnwindSafe(|| drop(object))).is_err() {
            self.runner.abort_with(Failure::Fatal("a host object panicked when it was dropped".into()));
        }
    }
}
