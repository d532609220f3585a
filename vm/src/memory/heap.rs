//! All the memory of one script. Dropping the heap frees it, whatever the blocks hold and however they link up.
//!
//! Threads come here only to fill or empty their buffers, at least a page's worth at a time. The cap counts each page
//! that has a block in use or in a buffer, each large block, and what the layers above charge, such as stacks.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::Address;
use super::budget::Budget;
use super::large::LargeBlocks;
use super::page::{Chain, Class, LARGEST_SMALL, PAGE, PagePool};

/// There is one for each multiple of 8, though the larger sizes skip some.
pub const CLASSES: usize = LARGEST_SMALL as usize / 8 + 1;
/// How many bytes of spare pages are always worth keeping, if the cap leaves room for them.
const SPARE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct HeapSettings {
    pub cap: Option<u64>,
    /// How many threads may allocate at once.
    pub threads: usize,
    /// Every block comes from the system by itself, so that a memory checker sees each use of a dead one.
    pub is_checked: bool,
    /// In a test, the number of the allocation that is to fail.
    pub failing_allocation: Option<u64>,
}

pub struct Heap {
    pub(super) settings: HeapSettings,
    pub(super) budget: Budget,
    classes: Box<[CachePadded<Mutex<Class>>]>,
    pool: CachePadded<Mutex<PagePool>>,
    /// The bytes of the pages that have come back to the pool since it was last trimmed.
    returned: AtomicU64,
    large: Mutex<Vec<Arc<LargeBlocks>>>,
}

impl Heap {
    pub fn new(settings: HeapSettings) -> Self {
        Self {
            settings,
            budget: Budget::new(settings.cap, settings.failing_allocation),
            classes: (0..CLASSES).map(|_| CachePadded::default()).collect(),
            pool: CachePadded::default(),
            returned: AtomicU64::new(0),
            large: Mutex::default(),
        }
    }

    /// An empty heap to take this one's place.
    pub fn successor(&self) -> Self {
        Self::new(HeapSettings { failing_allocation: self.budget.until_failure(), ..self.settings })
    }

    /// The bytes of the blocks that are alive, and of charges. It is exact once every allocator has settled.
    pub fn live_bytes(&self) -> u64 {
        self.budget.taken() - self.classes.iter().map(|class| class.lock().unused_bytes).sum::<u64>()
    }

    /// A list for one thread's large blocks, which lasts as long as the heap.
    pub(super) fn new_list(&self) -> Arc<LargeBlocks> {
        let list = Arc::<LargeBlocks>::default();
        self.large.lock().push(list.clone());
        list
    }

    fn class(&self, size: u64) -> &Mutex<Class> {
        &self.classes[size as usize / 8]
    }

    /// Free blocks from the pages that are in use already. It stops once it has that many bytes of them.
    pub(super) fn take_free_blocks(&self, size: u64, bytes: u64) -> Chain {
        let (mut chain, mut class) = (Chain::EMPTY, self.class(size).lock());
        while chain.length * size < bytes
            && let Some(more) = class.take(size)
        {
            // SAFETY: both chains are of this heap.
            unsafe { chain.append(more) };
        }
        chain
    }

    /// All the blocks of some new pages, which the caller has paid for. Also gives how many pages it got.
    pub(super) fn take_new_pages(&self, size: u64, count: u64) -> (Chain, u64) {
        let pages: smallvec::SmallVec<[_; 16]> = {
            let mut pool = self.pool.lock();
            (0..count).map_while(|_| pool.take()).collect()
        };
        self.class(size).lock().count_new_pages(pages.len() as u64, size);
        let mut chain = Chain::EMPTY;
        for page in &pages {
            // SAFETY: the page has just left the pool, so no other thread knows of it.
            unsafe { chain.append(page.cut(size)) };
        }
        (chain, pages.len() as u64)
    }

    /// Takes back a list of blocks, and gives the bytes of the pages that this has emptied.
    ///
    /// # Safety
    /// The list must end with null, and its blocks must be dead ones of this heap and this size.
    pub(super) unsafe fn put_back(&self, first: Address, size: u64) -> u64 {
        let mut emptied = Vec::new();
        // SAFETY: the caller vouches for the list.
        unsafe { self.class(size).lock().put_back(first, size, &mut emptied) };
        let bytes = emptied.len() as u64 * PAGE;
        if bytes > 0 {
            self.pool.lock().put_back(&emptied);
            self.returned.fetch_add(bytes, Relaxed);
        }
        bytes
    }

    /// A large block cannot use spare pages. So before one is made, the system gets those back if they are many.
    #[inline]
    pub(super) fn trim_spare_pages(&self) {
        let returned = self.returned.load(Relaxed);
        if returned < SPARE_BYTES.min(self.budget.cap() / 8) {
            return;
        }
        self.returned.store(0, Relaxed);
        let mut pool = self.pool.lock();
        if pool.spare_bytes() > self.budget.left().min(SPARE_BYTES + self.budget.taken()) {
            pool.trim();
        }
    }
}
