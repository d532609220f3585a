//! The pins of the references that the compiler could not prove stable.
//!
//! A pinned container is unique, refuses to be resized or replaced, and is copied at once instead of shared. A handle on
//! a reference's way is kept alive instead.

use abreast_compiler::ir::Access;
use abreast_compiler::types::{Type, TypeId};

use crate::error::Outcome;
use crate::executable::Sharing;
use crate::heap::{Block, Place};
use crate::machine::Machine;

const PINNED: &str = "cannot resize or replace a container while a reference into it is alive";

struct Held {
    block: Block,
    ty: TypeId,
    /// The lease holds a pin, and not a count.
    is_pinned: bool,
}

/// Lease number `n` is entry `n - 1`, since 0 is the lease that needs no pins.
#[derive(Default)]
pub struct Leases {
    held: Vec<Vec<Held>>,
    /// In a parallel loop, all that the lease leads into is the element's own.
    is_own: Vec<bool>,
    free: Vec<u64>,
}

impl Machine<'_> {
    pub fn open_lease(&mut self, is_own: bool) -> u64 {
        let leases = &mut self.own.leases;
        let lease = leases.free.pop().unwrap_or_else(|| {
            leases.held.push(Vec::new());
            leases.is_own.push(false);
            leases.held.len() as u64
        });
        leases.is_own[lease as usize - 1] = is_own;
        lease
    }

    /// Opens the container or handle at a place, for a reference. A flat instance's type stands for its box in a `var`.
    pub fn pin(&mut self, lease: u64, place: Place, access: Access) -> Outcome<Block> {
        let (mut block, sharing) = (place.address.block(), self.executable.shapes[place.ty].sharing);
        // Where other threads may be reading the place, a reader takes a share of a shared block instead of a copy.
        let must_not_write = access == Access::Read
            && (lease == 0 || self.task.is_some() && !self.own.leases.is_own[lease as usize - 1]);
        if sharing != Sharing::Handle && !must_not_write {
            block = self.unshare(place)?;
        }
        if lease != 0 && !block.is_null() {
            let is_pinned = sharing != Sharing::Handle
                && (!must_not_write || block.is_unique() || block.pins() > 0 || sharing == Sharing::Eager);
            // The empty block is not the reference's alone. Nothing lies in it, so it needs no pin.
            if block.count() > 0 {
                if is_pinned {
                    _ = block.add_pins(1)
                } else {
                    _ = block.add_count(1, self.counting)
                }
                self.own.leases.held[lease as usize - 1].push(Held { block, ty: place.ty, is_pinned });
            }
        }
        Ok(block)
    }

    pub fn merge_lease(&mut self, to: u64, from: u64) {
        if to != 0 && from != 0 {
            let moved = std::mem::take(&mut self.own.leases.held[from as usize - 1]);
            self.own.leases.held[to as usize - 1].extend(moved);
        }
    }

    pub fn close_lease(&mut self, lease: u64) {
        let Some(index) = (lease as usize).checked_sub(1) else { return };
        while let Some(Held { block, ty, is_pinned }) = self.own.leases.held[index].pop() {
            // A temporary may have let go of the block while it was pinned, which leaves it to the lease.
            let is_orphan = is_pinned && block.add_pins(-1) == 0 && block.count() == 0;
            if is_orphan {
                block.add_count(1, self.counting);
            }
            if is_orphan || !is_pinned {
                self.release(block, ty);
            }
        }
        self.own.leases.free.push(lease);
    }

    /// Raises if a reference leads into the block.
    #[inline]
    pub fn check_unpinned(&mut self, block: Block) -> Outcome {
        if block.is_null() || block.pins() == 0 { Ok(()) } else { Err(self.fail(PINNED)) }
    }

    /// Whether a reference leads into a container of the value. Any deeper one has pinned all those around it.
    pub fn is_pinned(&self, place: Place) -> bool {
        self.executable.blocks_in(place).any(|leaf| {
            let is_pinnable = self.types.is_container(leaf.ty) || matches!(self.types[leaf.ty], Type::Object(_));
            is_pinnable && !leaf.address.block().is_null() && leaf.address.block().pins() > 0
        })
    }

    pub fn check_replaceable(&mut self, place: Place) -> Outcome {
        if self.is_pinned(place) { Err(self.fail(PINNED)) } else { Ok(()) }
    }
}
