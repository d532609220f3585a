//! The host's world, for as long as it is lent to a script.
//!
//! The cell is written only while no parallel loop is running, and whoever lends a world takes it back before the
//! borrow ends. Host functions that write the world are serial, so a write never meets a read.

use std::any::{Any, TypeId};
use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// A borrow of a world, with its type and its lifetime erased.
#[derive(Clone, Copy)]
pub struct LentWorld {
    pointer: NonNull<()>,
    /// The type as which it may be read, and as which it may be written. Each is `NOTHING` if it may not.
    readable: TypeId,
    writable: TypeId,
}

// SAFETY: it stands for a reference to a value that is `Send + Sync`.
unsafe impl Send for LentWorld {}
// SAFETY: as above.
unsafe impl Sync for LentWorld {}

/// No host can name this type, so no world has it.
enum Nothing {}

const NOTHING: TypeId = TypeId::of::<Nothing>();

impl LentWorld {
    pub const NONE: Self = Self { pointer: NonNull::dangling(), readable: NOTHING, writable: NOTHING };

    pub fn to_read<W: Any + Send + Sync>(world: &W) -> Self {
        Self { pointer: NonNull::from(world).cast(), readable: TypeId::of::<W>(), writable: NOTHING }
    }

    pub fn to_write<W: Any + Send + Sync>(world: &mut W) -> Self {
        Self { pointer: NonNull::from(world).cast(), readable: TypeId::of::<W>(), writable: TypeId::of::<W>() }
    }

    #[must_use]
    pub fn read_only(self) -> Self {
        Self { writable: NOTHING, ..self }
    }

    /// The world, if it is a `W` that has been lent for this use.
    #[inline(always)]
    pub fn get<W: Any>(&self, is_written: bool) -> Option<NonNull<W>> {
        let allowed = if is_written { self.writable } else { self.readable };
        (allowed == TypeId::of::<W>()).then_some(self.pointer.cast())
    }
}

/// Where a script keeps the world that it has been lent.
#[derive(Debug)]
pub struct WorldCell(UnsafeCell<LentWorld>);

// SAFETY: `replace` requires that no other thread is using the cell.
unsafe impl Sync for WorldCell {}

/// The script that takes another's place has the same world, which its lender then takes back from it.
impl Clone for WorldCell {
    fn clone(&self) -> Self {
        Self(UnsafeCell::new(self.get()))
    }
}

impl std::panic::RefUnwindSafe for WorldCell {}

impl Default for WorldCell {
    fn default() -> Self {
        Self(UnsafeCell::new(LentWorld::NONE))
    }
}

impl WorldCell {
    #[inline(always)]
    pub fn get(&self) -> LentWorld {
        // SAFETY: no thread writes the cell while another is running the script.
        unsafe { *self.0.get() }
    }

    /// # Safety
    /// No other thread may be running the script, and the world must be replaced again before its borrow ends.
    #[inline]
    pub unsafe fn replace(&self, world: LentWorld) -> LentWorld {
        // SAFETY: the caller vouches that this is the only use of the cell.
        unsafe { self.0.get().replace(world) }
    }

    /// Replaces the world until the result is dropped.
    ///
    /// # Safety
    /// As for `replace`, both now and then.
    pub unsafe fn lend(&self, world: LentWorld) -> Restore<'_> {
        // SAFETY: the caller's claim is the same.
        Restore(self, unsafe { self.replace(world) })
    }
}

/// Puts back the world that a cell had before.
pub struct Restore<'c>(&'c WorldCell, LentWorld);

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        // SAFETY: the caller of `lend` has vouched for this moment too.
        unsafe { self.0.replace(self.1) };
    }
}
