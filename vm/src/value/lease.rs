//! The pins of the references that the compiler could not prove stable.
//!
//! A pinned container is unique, refuses to be resized or replaced, and is copied at once instead of shared. A handle on
//! a reference's way is kept alive instead.
//!
//! In script code a lease is the address of its record, or 0 if it needs no pins. So any thread can use it, as one must
//! when a coroutine is suspended with a lease on one thread and resumed on another. Records lie in the script's heap,
//! so the memory cap counts them, any thread can free them, and they go when the script does.

use abreast_compiler::ir::coroutine::STATE;
use abreast_compiler::ir::{Access, Ownership};
use abreast_compiler::types::{Type, TypeId};

use super::graph::{Frame, Graph, Link};
use super::{Failure, MapLayout, Outcome, Place, Runner, Sharing, Values, word_of};
use crate::memory::{Address, Block};

const PINNED: &str = "cannot resize or replace a container while a reference into it is alive";

struct Held {
    /// What the same lease took before this.
    earlier: *mut Held,
    block: Block,
    ty: TypeId,
    /// The lease holds a pin, and not a count.
    is_pinned: bool,
}

struct Record {
    /// The start of a list that ends with null.
    latest: *mut Held,
    /// In a parallel loop, whether all that the lease leads into is the element's own.
    ownership: Ownership,
}

/// The lease must be open, and not 0. The reference must be given up before anything is released.
unsafe fn record<'l>(lease: u64) -> &'l mut Record {
    &mut *Address::from_word(lease).pointer().cast()
}

/// All that a lease holds, the latest first.
unsafe fn held_under<'l>(lease: u64) -> impl Iterator<Item = &'l Held> {
    std::iter::successors(record(lease).latest.as_ref(), |held| held.earlier.as_ref())
}

/// The blocks of which a suspended coroutine's leases hold a count.
pub unsafe fn counted_by(graph: Graph<'_>, Frame { object, .. }: Frame<'_>) -> impl Iterator<Item = Link> {
    let word = move |offset: u32| object.address.offset(offset.into()).read::<u64>();
    let locals = graph.shapes[object.ty].frame.iter().filter_map(move |layout| layout.states.get(word(STATE) as usize));
    let leases = locals.flatten().filter(|local| local.1 == TypeId::VOID).map(move |local| word(local.0));
    let held = leases.filter(|&lease| lease != 0).flat_map(|lease| held_under(lease));
    held.filter(|held| !held.is_pinned).map(|&Held { block, ty, .. }| Link { block, ty })
}

impl<R: Runner> Values<'_, R> {
    /// No reference may go without its pins. So if the cap refuses a record, it is made all the same, and the run ends.
    #[inline]
    fn new_record<T>(&mut self, value: T) -> *mut T {
        let bytes = size_of::<T>() as u64;
        let room = self.allocator().allocate(bytes).unwrap_or_else(|| {
            self.runner.abort_with(Failure::OutOfMemory);
            self.allocator().allocate_past_cap(bytes)
        });
        // SAFETY: the block is new, and has room for the value, which needs no more than a word's alignment.
        unsafe { room.pointer().cast::<T>().write(value) };
        room.pointer().cast()
    }

    #[inline]
    unsafe fn take_record<T>(&mut self, record: *mut T) -> T {
        let value = record.read();
        self.allocator().free(Address::from_pointer(record), size_of::<T>() as u64);
        value
    }

    pub fn open_lease(&mut self, ownership: u64) -> u64 {
        let known = [Ownership::Own, Ownership::AsJudged].into_iter().find(|&known| known as u64 == ownership);
        let record = Record { latest: std::ptr::null_mut(), ownership: known.unwrap_or(Ownership::Unknown) };
        Address::from_pointer(self.new_record(record)).to_word()
    }

    /// Notes that some bytes are the running element's own.
    pub fn claim(&mut self, start: Address, bytes: u64) {
        let Some(claims) = self.runner.claims() else { return };
        let grown = claims.add(start.to_word()..start.to_word() + bytes);
        if grown > 0 && !self.allocator().charge(grown) {
            self.runner.abort_with(Failure::OutOfMemory);
            self.allocator().charge_past_cap(grown);
        }
    }

    /// What lies in a container of the element's own is its own too.
    unsafe fn claim_contents(&mut self, block: Block, ty: TypeId) {
        match self.types[ty] {
            Type::Array(_) => self.claim(block.data(), block.length() * u64::from(self.stride(ty))),
            Type::Map(..) => self.claim(block.data(), MapLayout::new(self.types, ty).entry_bytes(block)),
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
        let sharing = self.shapes[ty].sharing;
        let is_pinned = sharing != Sharing::Handle && (must_pin || block.pins() > 0 || sharing == Sharing::Eager);
        if is_pinned {
            _ = block.add_pins(1)
        } else {
            _ = block.add_count(1, self.counting())
        }
        let held = self.new_record(Held { earlier: record(lease).latest, block, ty, is_pinned });
        record(lease).latest = held;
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
        if to == 0 || from == 0 {
            return;
        }
        let mut moved = std::mem::take(&mut record(from).latest);
        let mut end = &raw mut moved;
        while let Some(held) = (*end).as_mut() {
            end = &raw mut held.earlier;
        }
        *end = record(to).latest;
        record(to).latest = moved;
    }

    /// Gives up all but what only the lease keeps alive, since the reference's last use is still to come.
    pub unsafe fn loosen_lease(&mut self, lease: u64) {
        if lease == 0 {
            return;
        }
        let mut link = &raw mut record(lease).latest;
        while !(*link).is_null() {
            if self.keeps_alive(&mut **link) {
                link = &raw mut (**link).earlier;
            } else {
                *link = self.take_record(*link).earlier;
            }
        }
    }

    /// Gives up a pin or a count, unless nothing else holds the block. Then the lease is left with a count of it.
    unsafe fn keeps_alive(&mut self, Held { block, ty, is_pinned, .. }: &mut Held) -> bool {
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
    }

    pub unsafe fn close_lease(&mut self, lease: u64) {
        if lease == 0 {
            return;
        }
        self.loosen_lease(lease);
        while !record(lease).latest.is_null() {
            let Held { earlier, block, ty, .. } = self.take_record(record(lease).latest);
            record(lease).latest = earlier;
            self.release(block, ty);
        }
        self.take_record(Address::from_word(lease).pointer().cast::<Record>());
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
