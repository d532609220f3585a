//! The pins of the references that the compiler could not prove stable.
//!
//! A pinned container is unique, refuses to be resized or replaced, and is copied at once instead of shared. A handle on
//! a reference's way is kept alive instead.
//!
//! In script code a lease is the address of its record, or 0 if it needs no pins. So any thread can use it, as one must
//! when a coroutine is suspended with a lease on one thread and resumed on another.

use std::sync::Arc;

use abreast_compiler::ir::coroutine::STATE;
use abreast_compiler::ir::{Access, Ownership};
use abreast_compiler::types::{Type, TypeId};
use parking_lot::Mutex;

use super::graph::{Frame, Graph, Link};
use super::{MapLayout, Outcome, Place, Runner, Sharing, Values, word_of};
use crate::memory::{Address, Block};

const PINNED: &str = "cannot resize or replace a container while a reference into it is alive";

struct Held {
    block: Block,
    ty: TypeId,
    /// The lease holds a pin, and not a count.
    is_pinned: bool,
}

struct Record {
    held: Vec<Held>,
    /// In a parallel loop, whether all that the lease leads into is the element's own.
    ownership: Ownership,
    /// Where it goes when it is closed by another thread than its maker.
    home: Arc<Mutex<Vec<u64>>>,
}

/// The lease must be open, and not 0. The reference must be given up before anything is released.
unsafe fn record<'l>(lease: u64) -> &'l mut Record {
    &mut *Address::from_word(lease).pointer().cast()
}

/// The blocks of which a suspended coroutine's leases hold a count.
pub unsafe fn counted_by(graph: Graph<'_>, Frame { object, .. }: Frame<'_>) -> impl Iterator<Item = Link> {
    let word = move |offset: u32| object.address.offset(offset.into()).read::<u64>();
    let locals = graph.shapes[object.ty].frame.iter().filter_map(move |layout| layout.states.get(word(STATE) as usize));
    let leases = locals.flatten().filter(|local| local.1 == TypeId::VOID).map(move |local| word(local.0));
    let held = leases.filter(|&lease| lease != 0).flat_map(|lease| &record(lease).held);
    held.filter(|held| !held.is_pinned).map(|&Held { block, ty, .. }| Link { block, ty })
}

/// What one thread keeps for its leases. It lasts as long as the script, unless a task panics.
#[derive(Default)]
pub struct Leases {
    /// All whose records it owns.
    made: Vec<u64>,
    /// Those of them that this thread has closed, and those that others have.
    spare: Vec<u64>,
    returned: Arc<Mutex<Vec<u64>>>,
}

impl Leases {
    #[cold]
    fn returned_or_new(&mut self) -> u64 {
        self.spare.append(&mut self.returned.lock());
        self.spare.pop().unwrap_or_else(|| {
            let record = Record { held: Vec::new(), ownership: Ownership::Unknown, home: self.returned.clone() };
            let lease = Address::from_pointer(Box::into_raw(Box::new(record))).to_word();
            self.made.push(lease);
            lease
        })
    }
}

impl Drop for Leases {
    fn drop(&mut self) {
        // After a panic, a task's coroutines may live on with their leases.
        for &lease in if std::thread::panicking() { &self.spare } else { &self.made } {
            // SAFETY: the record is a box of this thread's. Its lease is closed, or the script is at its end.
            drop(unsafe { Box::from_raw(Address::from_word(lease).pointer().cast::<Record>()) });
        }
    }
}

impl<R: Runner> Values<'_, R> {
    pub fn open_lease(&mut self, ownership: u64) -> u64 {
        let known = [Ownership::Own, Ownership::AsJudged].into_iter().find(|&known| known as u64 == ownership);
        let leases = &mut self.store().leases;
        let lease = leases.spare.pop().unwrap_or_else(|| leases.returned_or_new());
        // SAFETY: nothing else has a spare or a new record.
        unsafe { record(lease) }.ownership = known.unwrap_or(Ownership::Unknown);
        lease
    }

    /// Notes that some bytes are the running element's own.
    pub fn claim(&mut self, start: Address, bytes: u64) {
        if let Some(claims) = self.runner.claims() {
            claims.add(start.to_word()..start.to_word() + bytes);
        }
    }

    /// What lies in a container of the element's own is its own too.
    unsafe fn claim_contents(&mut self, block: Block, ty: TypeId) {
        match self.types[ty] {
            Type::Array(_) => self.claim(block.data(), block.length() * u64::from(self.stride(ty))),
            Type::Map(..) => self.claim(block.data(), MapLayout::new(self.types, ty).bytes_of_entries(block)),
            Type::String => {}
            _ => self.claim(block.payload(), self.types.size(block.object_type()).into()),
        }
    }

    /// Whether no other thread can be reading a container that the lease leads into.
    unsafe fn is_own(&mut self, lease: u64, container: Place) -> bool {
        let is_known = match record(lease).ownership {
            Ownership::Own => true,
            Ownership::AsJudged => self.runner.owns_leased(container.ty, true),
            Ownership::Unknown => self.runner.owns_leased(container.ty, false),
        };
        is_known || self.runner.claims().is_some_and(|claims| claims.covers(container.address.to_word()))
    }

    /// Opens the container or handle at a place, for a reference. A flat instance's type stands for its box in a `var`.
    pub unsafe fn pin(&mut self, lease: u64, place: Place, access: Access) -> Outcome<Block> {
        // Where other threads may be reading the place, a reader takes a share instead of a copy.
        let must_not_write = access == Access::Read && (lease == 0 || !self.is_own(lease, place));
        let is_written = self.shapes[place.ty].sharing != Sharing::Handle && !must_not_write;
        let block = if is_written { self.unshare(place)? } else { place.address.block() };
        if is_written && lease != 0 && self.runner.entered_at() != 0 {
            self.claim_contents(block, place.ty);
        }
        self.keep(lease, block, place.ty, is_written);
        Ok(block)
    }

    /// Keeps a block alive, and as it is: by a share if it can be shared and need not be pinned, and else by a pin.
    pub unsafe fn keep(&mut self, lease: u64, block: Block, ty: TypeId, must_pin: bool) {
        // The empty block is not the reference's alone. Nothing lies in it, so it needs no pin.
        if lease == 0 || block.is_null() || block.count() <= 0 {
            return;
        }
        debug_assert!(!self.store().leases.spare.contains(&lease), "the lease is open");
        let sharing = self.shapes[ty].sharing;
        let is_pinned = sharing != Sharing::Handle && (must_pin || block.pins() > 0 || sharing == Sharing::Eager);
        if is_pinned {
            _ = block.add_pins(1)
        } else {
            _ = block.add_count(1, self.counting())
        }
        record(lease).held.push(Held { block, ty, is_pinned });
    }

    /// Runs a walk over values with a lease for the blocks that it enters, if it may call methods that could change them.
    pub unsafe fn with_walk_lease<T>(&mut self, may_call: bool, walk: impl FnOnce(&mut Self, u64) -> T) -> T {
        let lease = if may_call { self.open_lease(Ownership::Unknown as u64) } else { 0 };
        let result = walk(self, lease);
        self.close_lease(lease);
        result
    }

    /// Keeps the array, map or box at a place that a walk enters.
    #[inline]
    pub unsafe fn keep_entered(&mut self, lease: u64, place: Place) {
        let types = self.types;
        // A payload may be held apart, in an array.
        if lease != 0 && (types.optional_value(place.ty).is_some() || types.members(place.ty).is_some()) {
            return self.keep_payloads(lease, place);
        }
        let leaf = if place.ty == TypeId::VAR { word_of(place.address) } else { place };
        let is_entered = match self.types[leaf.ty] {
            Type::Object(_) => place.ty == TypeId::VAR,
            ref ty => matches!(ty, Type::Array(_) | Type::Map(..) | Type::Boxed(_)),
        };
        if is_entered {
            self.keep(lease, leaf.address.block(), leaf.ty, false);
        }
    }

    #[inline(never)]
    unsafe fn keep_payloads(&mut self, lease: u64, holder: Place) {
        let types = self.types;
        (0..).map_while(|index| holder.field(types, index)).for_each(|field| self.keep_entered(lease, field));
        if holder.through_optionals(types) != holder {
            self.keep_entered(lease, holder.through_optionals(types));
        }
    }

    pub unsafe fn merge_lease(&mut self, to: u64, from: u64) {
        if to != 0 && from != 0 {
            let moved = std::mem::take(&mut record(from).held);
            record(to).held.extend(moved);
        }
    }

    /// Gives up all but what only the lease keeps alive, since the reference's last use is still to come.
    pub unsafe fn loosen_lease(&mut self, lease: u64) {
        if lease == 0 {
            return;
        }
        let mut held = std::mem::take(&mut record(lease).held);
        held.retain_mut(|Held { block, ty, is_pinned }| {
            if std::mem::take(is_pinned) {
                // A temporary may have let go of the block while it was pinned, which leaves it to the lease.
                let is_orphan = block.add_pins(-1) == 0 && block.count() == 0;
                return is_orphan && block.add_count(1, self.counting()) > 0;
            }
            let is_last = block.is_unique();
            if !is_last {
                self.release(*block, *ty);
            }
            is_last
        });
        record(lease).held = held;
    }

    pub unsafe fn close_lease(&mut self, lease: u64) {
        if lease == 0 {
            return;
        }
        self.loosen_lease(lease);
        while let Some(Held { block, ty, .. }) = record(lease).held.pop() {
            self.release(block, ty);
        }
        let (leases, home) = (&mut self.store().leases, &record(lease).home);
        if Arc::ptr_eq(home, &leases.returned) {
            leases.spare.push(lease);
        } else {
            // The record's maker may use it again at once.
            Arc::clone(home).lock().push(lease);
        }
    }

    /// Raises if a reference leads into the block.
    #[inline]
    pub unsafe fn check_unpinned(&mut self, block: Block) -> Outcome {
        if block.is_null() || block.pins() == 0 { Ok(()) } else { Err(self.fail(PINNED)) }
    }

    pub unsafe fn check_replaceable(&mut self, place: Place) -> Outcome {
        if self.shapes.is_pinned(place) { Err(self.fail(PINNED)) } else { Ok(()) }
    }
}
