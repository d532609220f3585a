//! Blocks that the system allocates one by one. Each is on a list, so that its heap can free it without knowing it.
//!
//! Each thread adds to a list of its own, so its lock is only ever contended by another thread that frees a block.

use std::alloc::Layout;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::Address;

/// Drops the Rust value in a block that is still alive when its heap is dropped. It must not unwind.
pub type Finalizer = unsafe fn(Address);

/// What lies before a block.
#[repr(C, align(16))]
struct Prefix {
    list: *const LargeBlocks,
    /// Its place in the list. Only the holder of the list's lock uses this.
    index: usize,
}

/// What each block takes beyond its own bytes.
pub const OVERHEAD: u64 = (size_of::<Prefix>() + size_of::<Listed>()) as u64;

struct Listed {
    start: Address,
    size: usize,
    finalizer: Option<Finalizer>,
}

impl Listed {
    fn prefix(&self) -> *mut Prefix {
        self.start.pointer().cast()
    }

    fn block(&self) -> Address {
        self.start.offset(size_of::<Prefix>() as u64)
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        // SAFETY: `allocate` has checked this layout, and got the memory with it.
        unsafe {
            std::alloc::dealloc(
                self.start.pointer(),
                Layout::from_size_align_unchecked(self.size, align_of::<Prefix>()),
            )
        }
    }
}

/// It must not move while it has blocks, which point to it.
#[derive(Default)]
pub struct LargeBlocks(CachePadded<Mutex<Vec<Listed>>>);

impl LargeBlocks {
    /// `None` if the system has no more memory.
    pub fn allocate(&self, bytes: u64, finalizer: Option<Finalizer>) -> Option<Address> {
        let size = usize::try_from(bytes).ok()?.checked_add(size_of::<Prefix>())?;
        let layout = Layout::from_size_align(size, align_of::<Prefix>()).ok()?;
        // SAFETY: the layout is not empty.
        let start = unsafe { std::alloc::alloc(layout) };
        if start.is_null() {
            return None;
        }
        prefer_huge_pages(start, size);
        let listed = Listed { start: Address::from_pointer(start), size, finalizer };
        let (block, mut all) = (listed.block(), self.0.lock());
        // SAFETY: the memory is new, and starts with aligned room for a prefix.
        unsafe { listed.prefix().write(Prefix { list: self, index: all.len() }) };
        all.push(listed);
        Some(block)
    }

    /// Frees a block, and does not run its finalizer.
    ///
    /// # Safety
    /// The block must have come from a list that is still alive, and must not be used again.
    #[expect(unsafe_op_in_unsafe_fn, reason = "each listed block has a prefix, whose index the lock guards")]
    pub unsafe fn free(block: Address) {
        let prefix = block.pointer().cast::<Prefix>().sub(1);
        let mut all = (*(*prefix).list).0.lock();
        let index = (*prefix).index;
        let freed = all.swap_remove(index);
        if let Some(moved) = all.get(index) {
            (*moved.prefix()).index = index;
        }
        drop(all);
        drop(freed);
    }
}

impl Drop for LargeBlocks {
    fn drop(&mut self) {
        while let Some(listed) = self.0.get_mut().pop() {
            if let Some(finalizer) = listed.finalizer {
                // SAFETY: the block was never freed, so it still holds the value that the finalizer was given for.
                unsafe { finalizer(listed.block()) };
            }
        }
    }
}

/// Filling a large array costs more in page faults than in stores, unless its pages are large too.
#[inline]
fn prefer_huge_pages(_start: *mut u8, _size: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if _size >= 2 * HUGE_PAGE {
            let skipped = _start.addr().wrapping_neg() % HUGE_PAGE;
            let length = (_size - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies inside the block, and the advice changes no byte of it. It may be turned down.
            unsafe { libc::madvise(_start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
}
