//! Allocation that can fail, and that a script's memory cap counts.
//!
//! Each thread has an allocator, with lists of small blocks to reuse and some credit from the script's budget. Every
//! block comes from the system by itself, so any thread can free it.

use std::alloc::Layout;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Address;

const GRAIN: u64 = 8;
const LARGEST_KEPT: u64 = 256;
/// How many bytes of free blocks a thread keeps.
const MOST_KEPT: u64 = 16 << 20;
/// How much credit a thread takes at a time.
const CREDIT: u64 = 32 << 10;

/// How much memory a script may have, and has.
pub struct Budget {
    cap: u64,
    taken: AtomicU64,
    /// In a test, how many more requests succeed before one fails. Threads then hold no credit.
    until_failure: Option<AtomicU64>,
}

impl Budget {
    pub fn new(cap: Option<u64>, until_failure: Option<u64>) -> Self {
        Self {
            cap: cap.unwrap_or(u64::MAX / 4),
            taken: AtomicU64::new(0),
            until_failure: until_failure.map(AtomicU64::new),
        }
    }

    /// The live bytes, and the credit that threads hold.
    pub fn taken(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    fn take(&self, bytes: u64) -> bool {
        self.taken
            .fetch_update(Relaxed, Relaxed, |taken| taken.checked_add(bytes).filter(|&total| total <= self.cap))
            .is_ok()
    }
}

pub struct Allocator {
    budget: Arc<Budget>,
    credit: u64,
    usual_credit: u64,
    most_kept: u64,
    /// For each size in grains, the first of the free blocks, each of which starts with the next one's address.
    free: [*mut u8; (LARGEST_KEPT / GRAIN) as usize + 1],
    kept: u64,
}

// SAFETY: the free blocks belong to the allocator alone.
unsafe impl Send for Allocator {}
// SAFETY: nothing is reached through a shared reference to one.
unsafe impl Sync for Allocator {}

fn layout(bytes: u64) -> Option<Layout> {
    Layout::from_size_align(usize::try_from(bytes).ok()?, GRAIN as usize).ok()
}

/// Filling a large array costs more in page faults than in stores, unless its pages are large too.
#[inline]
fn prefer_huge_pages(_block: *mut u8, _bytes: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if _bytes >= 2 * HUGE_PAGE {
            let skipped = _block.addr().wrapping_neg() % HUGE_PAGE;
            let length = (_bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies inside the block, and the advice changes no byte of it. It may be turned down.
            unsafe { libc::madvise(_block.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
}

impl Allocator {
    /// One that reuses no block lets a memory checker see every use of a dead one.
    pub fn new(budget: Arc<Budget>, reuses: bool) -> Self {
        let (usual_credit, most_kept) =
            (if budget.until_failure.is_some() { 0 } else { CREDIT }, if reuses { MOST_KEPT } else { 0 });
        Self { budget, credit: 0, usual_credit, most_kept, free: [std::ptr::null_mut(); _], kept: 0 }
    }

    /// Counts bytes against the cap, unless they would pass it.
    #[inline]
    pub fn charge(&mut self, bytes: u64) -> bool {
        if bytes > self.credit && !self.borrow(bytes - self.credit) {
            return false;
        }
        self.credit -= bytes;
        true
    }

    #[cold]
    fn borrow(&mut self, missing: u64) -> bool {
        if self.budget.until_failure.as_ref().is_some_and(|left| left.fetch_sub(1, Relaxed) == 0) {
            return false;
        }
        let taken =
            [missing.saturating_add(self.usual_credit), missing].into_iter().find(|&bytes| self.budget.take(bytes));
        self.credit += taken.unwrap_or(0);
        taken.is_some()
    }

    #[inline]
    pub fn refund(&mut self, bytes: u64) {
        self.credit += bytes;
        if self.credit > 4 * self.usual_credit {
            self.budget.taken.fetch_sub(self.credit - self.usual_credit, Relaxed);
            self.credit = self.usual_credit;
        }
    }

    /// Gives back all its credit, so that the budget shows the live bytes exactly.
    pub fn settle(&mut self) {
        self.budget.taken.fetch_sub(std::mem::take(&mut self.credit), Relaxed);
    }

    /// `bytes` is never 0.
    #[inline]
    pub fn allocate(&mut self, bytes: u64) -> Option<Address> {
        let bytes = bytes.checked_next_multiple_of(GRAIN)?;
        if !self.charge(bytes) {
            return None;
        }
        if let Some(first) = self.free.get_mut((bytes / GRAIN) as usize).filter(|first| !first.is_null()) {
            let block = *first;
            // SAFETY: `free` put the next block's address at the start of this one.
            *first = unsafe { block.cast::<*mut u8>().read() };
            self.kept -= bytes;
            return Some(Address::from_pointer(block));
        }
        // SAFETY: the layout is not empty.
        let block = layout(bytes).map(|layout| unsafe { std::alloc::alloc(layout) }).filter(|block| !block.is_null());
        match block {
            Some(block) => prefer_huge_pages(block, bytes as usize),
            None => self.refund(bytes),
        }
        block.map(Address::from_pointer)
    }

    /// Takes back what some allocator of the same budget gave for that many bytes.
    #[inline]
    pub(super) fn free(&mut self, block: Address, bytes: u64) {
        let (block, bytes) = (block.pointer(), bytes.next_multiple_of(GRAIN));
        self.refund(bytes);
        match self.free.get_mut((bytes / GRAIN) as usize).filter(|_| self.kept < self.most_kept) {
            Some(first) => {
                // SAFETY: the block is dead, and has room for an aligned pointer.
                unsafe { block.cast::<*mut u8>().write(std::mem::replace(first, block)) };
                self.kept += bytes;
            }
            // SAFETY: `allocate` got the block from the system with this layout.
            None => layout(bytes).into_iter().for_each(|layout| unsafe { std::alloc::dealloc(block, layout) }),
        }
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        self.settle();
        for (layout, mut block) in
            (0..).zip(self.free).filter_map(|(grains, first)| Some((layout(grains * GRAIN)?, first)))
        {
            while !block.is_null() {
                // SAFETY: each block on this list has this layout, and starts with the next one's address.
                unsafe {
                    std::alloc::dealloc(std::ptr::replace(&raw mut block, block.cast::<*mut u8>().read()), layout)
                }
            }
        }
    }
}
