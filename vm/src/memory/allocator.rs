//! One thread's way into a script's heap. Allocating and freeing a small block take no lock and no atomic instruction.
//!
//! The allocator has a *buffer* of free blocks for each size class. A block goes to the buffer of whichever thread frees
//! it. A buffer that runs empty is filled from the heap's pages, and one that is full goes back to them.
//!
//! Generated code can do the fast paths itself. An allocator starts with its buffers, and the one for a block of `size`
//! bytes, as [`size_class`] gives them, is number `size / 8`:
//!
//! ```text
//! allocate:  block = first;  if block is null, call the runtime;  first = *block;  room += 1
//! free:      if room is 0, call the runtime;  *block = first;  first = block;  room -= 1
//! ```

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;

use super::heap::CLASSES;
use super::large::{Finalizer, LargeBlocks, OVERHEAD};
use super::page::{LARGEST_SMALL, PAGE, size_class};
use super::{Address, Heap};

/// How much of the budget a thread takes at a time.
const CREDIT: u64 = 32 << 10;
/// The most bytes in one buffer. Under a small cap they are fewer.
const LARGEST_BUFFER: u64 = 128 << 10;
/// A thread that goes idle keeps what it holds only if the cap leaves this much for each thread.
const PLENTY: u64 = 8 << 20;

#[derive(Clone, Copy)]
#[repr(C)]
struct Buffer {
    /// Null if it is empty.
    first: Address,
    /// How many more blocks it takes.
    room: u64,
}

impl Buffer {
    /// Both fast paths fail on it.
    const CLOSED: Self = Self { first: Address::NULL, room: 0 };
}

/// Where generated code finds the buffers.
#[cfg(feature = "native")]
pub mod buffers {
    use std::mem::offset_of;

    use super::Buffer;

    /// The largest block that has a buffer.
    pub const LARGEST: u64 = super::LARGEST_SMALL;
    /// A size class times this is how far into the allocator its buffer lies.
    pub const SCALE: u64 = size_of::<Buffer>() as u64 / 8;
    pub const FIRST: i32 = offset_of!(Buffer, first) as i32;
    pub const ROOM: i32 = offset_of!(Buffer, room) as i32;
}

#[repr(C)]
pub struct Allocator {
    buffers: [Buffer; CLASSES],
    /// 0 if there are to be no pages.
    buffer_bytes: u64,
    /// The bytes that have come into the buffers so far. The more they are, the more come at a time.
    refilled: u64,
    /// What it has taken from the budget and not used yet, and how much it likes that to be.
    credit: u64,
    usual_credit: u64,
    large: Arc<LargeBlocks>,
    heap: Arc<Heap>,
}

impl Allocator {
    pub fn new(heap: Arc<Heap>) -> Self {
        // To have one allocation fail, each must ask the budget.
        let counts_each = heap.settings.failing_allocation.is_some();
        let share = heap.budget.cap() / heap.settings.threads.max(1) as u64;
        let has_pages = !counts_each && !heap.settings.is_checked;
        Self {
            buffers: [Buffer::CLOSED; _],
            buffer_bytes: if has_pages { (share / 256).clamp(2 * PAGE, LARGEST_BUFFER) } else { 0 },
            refilled: 0,
            credit: 0,
            usual_credit: if counts_each { 0 } else { (share / 64).min(CREDIT) },
            large: heap.new_list(),
            heap,
        }
    }

    /// Counts bytes against the cap, unless they would pass it.
    #[inline]
    pub fn charge(&mut self, bytes: u64) -> bool {
        if bytes > self.credit && !self.get_credit(bytes) {
            return false;
        }
        self.credit -= bytes;
        true
    }

    /// Counts bytes that the cap has refused, for the few records that a script needs in order to end soundly.
    #[cold]
    pub fn charge_past_cap(&mut self, bytes: u64) {
        self.heap.budget.overdraw(bytes);
    }

    /// Gives a small block for such a record.
    #[cold]
    pub fn allocate_past_cap(&mut self, bytes: u64) -> Address {
        self.heap.budget.overdraw(PAGE);
        self.credit += PAGE;
        // An allocator that has had no blocks yet asks for one page.
        self.refilled = 0;
        let block = self.allocate(bytes);
        block.unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; PAGE as usize]>()))
    }

    /// Raises the credit to at least so many bytes.
    #[cold]
    fn get_credit(&mut self, bytes: u64) -> bool {
        if self.heap.budget.is_failure_due() {
            return false;
        }
        let generous = (bytes - self.credit).saturating_add(self.usual_credit);
        if self.heap.budget.take(generous) {
            self.credit += generous;
            return true;
        }
        self.settle();
        let is_allowed = self.heap.budget.take(bytes);
        if is_allowed {
            self.credit = bytes;
        }
        is_allowed
    }

    #[inline]
    pub fn refund(&mut self, bytes: u64) {
        self.credit += bytes;
        if self.credit > 4 * self.usual_credit {
            self.heap.budget.give_back(self.credit - self.usual_credit);
            self.credit = self.usual_credit;
        }
    }

    /// Gives the heap back all the free blocks and the credit that this thread holds.
    pub fn settle(&mut self) {
        for class in 1..CLASSES {
            self.empty_buffer(8 * class as u64);
        }
        self.heap.budget.give_back(std::mem::take(&mut self.credit));
    }

    /// For a thread that goes idle: settles if the others may come to need what it holds.
    #[inline]
    pub fn rest(&mut self) {
        let heap = &self.heap;
        if heap.settings.cap.is_some() && heap.budget.left() < PLENTY * heap.settings.threads as u64 {
            self.settle();
        }
    }

    /// For a fast path that has been refused a block, and leaves the error to the general one. When that asks again, a
    /// test's failing allocation must fail again too.
    #[cold]
    pub fn refuse_again<T>(&self) -> Option<T> {
        self.heap.budget.repeat_failure();
        None
    }

    /// The size of the block that a request gets. A block that can use the rest should ask for this.
    #[inline(always)]
    pub fn block_size(bytes: u64) -> u64 {
        if bytes <= LARGEST_SMALL { size_class(bytes) } else { bytes }
    }

    /// A block that is aligned to 8. `None` if the cap or the system refuses.
    #[inline(always)]
    pub fn allocate(&mut self, bytes: u64) -> Option<Address> {
        if bytes > LARGEST_SMALL {
            return self.allocate_large(bytes, None);
        }
        let size = size_class(bytes.max(1));
        self.pop(size).or_else(|| self.refill_and_pop(size))
    }

    #[inline(always)]
    fn pop(&mut self, size: u64) -> Option<Address> {
        let buffer = &mut self.buffers[size as usize / 8];
        let block = buffer.first;
        if block == Address::NULL {
            return None;
        }
        // SAFETY: a block in a buffer is free, and starts with the next one's address.
        buffer.first = unsafe { block.reference() };
        buffer.room += 1;
        Some(block)
    }

    #[cold]
    fn refill_and_pop(&mut self, size: u64) -> Option<Address> {
        if self.buffer_bytes == 0 {
            return self.allocate_large(size, None);
        }
        let wanted = (self.refilled / 16).clamp(PAGE, self.buffer_bytes / 2);
        let mut chain = self.heap.take_free_blocks(size, wanted / 2);
        if chain.length == 0 {
            let paid = [wanted / PAGE, 1].into_iter().find(|pages| self.charge(pages * PAGE))?;
            let (blocks, pages) = self.heap.take_new_pages(size, paid);
            self.refund((paid - pages) * PAGE);
            chain = blocks;
        }
        self.refilled += chain.length * size;
        let room = (self.buffer_bytes / size).saturating_sub(chain.length);
        self.buffers[size as usize / 8] = Buffer { first: chain.first, room };
        self.pop(size)
    }

    #[inline(never)]
    fn allocate_large(&mut self, bytes: u64, finalizer: Option<Finalizer>) -> Option<Address> {
        let cost = bytes.checked_add(OVERHEAD)?;
        if !self.charge(cost) {
            return None;
        }
        self.heap.trim_spare_pages();
        let block = self.large.allocate(bytes, finalizer);
        if block.is_none() {
            self.refund(cost);
        }
        block
    }

    /// # Safety
    /// The block must be one that an allocator of the same heap gave for that many bytes, and must not be used again.
    #[inline(always)]
    #[expect(unsafe_op_in_unsafe_fn, reason = "each way of freeing asks what this does")]
    pub unsafe fn free(&mut self, block: Address, bytes: u64) {
        if bytes > LARGEST_SMALL {
            return self.free_large(block, bytes);
        }
        let size = size_class(bytes.max(1));
        if self.buffers[size as usize / 8].room == 0 && !self.make_room(size) {
            return self.free_large(block, size);
        }
        let buffer = &mut self.buffers[size as usize / 8];
        block.write(buffer.first.to_word());
        *buffer = Buffer { first: block, room: buffer.room - 1 };
    }

    /// Tells whether buffers are in use at all.
    #[cold]
    fn make_room(&mut self, size: u64) -> bool {
        self.empty_buffer(size);
        self.buffers[size as usize / 8].room = self.buffer_bytes / size;
        self.buffer_bytes > 0
    }

    fn empty_buffer(&mut self, size: u64) {
        let Buffer { first, .. } = std::mem::replace(&mut self.buffers[size as usize / 8], Buffer::CLOSED);
        if first != Address::NULL {
            // SAFETY: a buffer holds dead blocks of its size, and its list ends with null.
            let emptied = unsafe { self.heap.put_back(first, size) };
            self.refund(emptied);
        }
    }

    /// # Safety
    /// As for [`Self::free`].
    #[inline(never)]
    unsafe fn free_large(&mut self, block: Address, bytes: u64) {
        // SAFETY: the heap keeps every list alive.
        unsafe { LargeBlocks::free(block) };
        self.refund(bytes + OVERHEAD);
    }

    /// Moves a Rust value into the heap, which drops it at its own end unless it is taken back first.
    pub fn keep<T: Send + 'static>(&mut self, value: T) -> Result<NonNull<T>, T> {
        const { assert!(align_of::<T>() <= 8) };
        unsafe fn finalize<T>(block: Address) {
            // SAFETY: `keep` has put a `T` there. If its drop panics, there is no run left to end.
            _ = catch_unwind(AssertUnwindSafe(|| unsafe { block.pointer().cast::<T>().drop_in_place() }));
        }
        let block = self.allocate_large(size_of::<T>() as u64, Some(finalize::<T>));
        let Some(room) = block.and_then(|block| NonNull::new(block.pointer().cast::<T>())) else { return Err(value) };
        // SAFETY: the block is new, and has aligned room for a `T`.
        unsafe { room.write(value) };
        Ok(room)
    }

    /// # Safety
    /// The pointer must be one that [`Self::keep`] gave for the same heap, and must not be used again.
    pub unsafe fn take_back<T>(&mut self, kept: NonNull<T>) -> T {
        // SAFETY: the caller vouches for the pointer, and freeing the block does not run its finalizer.
        unsafe {
            let value = kept.read();
            self.free_large(Address::from_pointer(kept.as_ptr()), size_of::<T>() as u64);
            value
        }
    }
}

#[cfg(test)]
mod tests;
