//! Pages, each of which holds small blocks of one size, and the chunks of the system's that they are cut from.
//!
//! A page is aligned to its size, so a block's address gives its page. A free block starts with the next one's address.

use std::alloc::Layout;

use super::Address;

pub const PAGE: u64 = 4 << 10;
/// The largest block that lies in a page.
pub const LARGEST_SMALL: u64 = 512;
/// Each chunk has as many pages as all those before it, within these bounds.
const FEWEST_IN_CHUNK: usize = 4;
const MOST_IN_CHUNK: usize = 256;

/// The size of the block that serves a request: a multiple of 8 up to 128, of 16 up to 256, and then of 32.
#[inline(always)]
pub const fn size_class(bytes: u64) -> u64 {
    let step = match bytes {
        ..=128 => 8,
        129..=256 => 16,
        _ => 32,
    };
    (bytes + step - 1) & !(step - 1)
}

/// Free blocks of one size.
pub struct Chain {
    pub first: Address,
    last: Address,
    pub length: u64,
}

#[expect(unsafe_op_in_unsafe_fn, reason = "a chain's blocks are free, and belong to it alone")]
impl Chain {
    pub const EMPTY: Self = Self { first: Address::NULL, last: Address::NULL, length: 0 };

    /// # Safety
    /// The block must be dead, and on no other chain.
    #[inline]
    unsafe fn push(&mut self, block: Address) {
        block.write(self.first.to_word());
        if self.length == 0 {
            self.last = block;
        }
        self.first = block;
        self.length += 1;
    }

    /// # Safety
    /// The heap of both chains must be alive.
    pub unsafe fn append(&mut self, other: Self) {
        if self.length == 0 {
            *self = other;
        } else if other.length > 0 {
            self.last.write(other.first.to_word());
            self.last = other.last;
            self.length += other.length;
        }
    }
}

struct Header {
    /// The blocks that no thread holds.
    free: Chain,
    /// While it has any, its place in its class's list.
    index: usize,
}

const HEADER: u64 = size_of::<Header>() as u64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Page(Address);

impl Page {
    #[inline]
    fn of(block: Address) -> Self {
        Self(Address::from_pointer(block.pointer().map_addr(|address| address & !(PAGE as usize - 1))))
    }

    fn header(self) -> *mut Header {
        self.0.pointer().cast()
    }

    /// Cuts the page into blocks, and gives them all in the order of their addresses.
    ///
    /// # Safety
    /// The page must have come from a live pool, and be the caller's alone.
    pub unsafe fn cut(self, size: u64) -> Chain {
        let mut chain = Chain::EMPTY;
        // SAFETY: the header and each block lie inside the page.
        unsafe {
            self.header().write(Header { free: Chain::EMPTY, index: 0 });
            for number in (0..blocks_in_page(size)).rev() {
                chain.push(self.0.offset(HEADER + number * size));
            }
        }
        chain
    }
}

pub fn blocks_in_page(size: u64) -> u64 {
    (PAGE - HEADER) / size
}

/// The pages of one size class that have free blocks. Whoever has this may use the header of any page of the class.
#[derive(Default)]
pub struct Class {
    pages: Vec<Page>,
    /// The bytes of their free blocks, and those of all the class's pages that no block covers.
    pub unused_bytes: u64,
}

impl Class {
    /// All the free blocks of one page.
    pub fn take(&mut self, size: u64) -> Option<Chain> {
        let page = self.pages.pop()?;
        // SAFETY: a listed page is alive, and has a header.
        let chain = unsafe { std::mem::replace(&mut (*page.header()).free, Chain::EMPTY) };
        self.unused_bytes -= chain.length * size;
        Some(chain)
    }

    pub fn count_new_pages(&mut self, pages: u64, size: u64) {
        self.unused_bytes += pages * (PAGE - blocks_in_page(size) * size);
    }

    /// Puts each block of a list back in its page. A page that has all its blocks again leaves the class.
    ///
    /// # Safety
    /// The list must end with null, and its blocks must be dead ones of this class.
    #[expect(unsafe_op_in_unsafe_fn, reason = "each block's page is alive, and only its class uses its header")]
    pub unsafe fn put_back(&mut self, mut next: Address, size: u64, emptied: &mut Vec<Page>) {
        let all = blocks_in_page(size);
        while next != Address::NULL {
            let (block, page) = (next, Page::of(next));
            next = block.reference();
            let header = &mut *page.header();
            header.free.push(block);
            self.unused_bytes += size;
            if header.free.length == 1 {
                header.index = self.pages.len();
                self.pages.push(page);
            } else if header.free.length == all {
                let index = header.index;
                self.pages.swap_remove(index);
                if let Some(moved) = self.pages.get(index) {
                    (*moved.header()).index = index;
                }
                self.unused_bytes -= PAGE;
                emptied.push(page);
            }
        }
    }
}

/// Some neighbouring pages, as the system gave them.
struct Chunk {
    start: Address,
    pages: usize,
}

impl Chunk {
    fn layout(pages: usize) -> Layout {
        Layout::from_size_align(pages * PAGE as usize, PAGE as usize).expect("a chunk is small")
    }

    fn new(pages: usize) -> Option<Self> {
        // SAFETY: the layout is not empty.
        let start = unsafe { std::alloc::alloc(Self::layout(pages)) };
        (!start.is_null()).then(|| Self { start: Address::from_pointer(start), pages })
    }

    fn page(&self, number: usize) -> Page {
        Page(self.start.offset(number as u64 * PAGE))
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { std::alloc::dealloc(self.start.pointer(), Self::layout(self.pages)) }
    }
}

/// Owns all of a heap's pages, and keeps those that belong to no class.
#[derive(Default)]
pub struct PagePool {
    chunks: Vec<Chunk>,
    total_pages: usize,
    spare: Vec<Page>,
}

impl PagePool {
    /// `None` if the system has no more memory.
    pub fn take(&mut self) -> Option<Page> {
        if self.spare.is_empty() {
            let chunk = Chunk::new(self.total_pages.clamp(FEWEST_IN_CHUNK, MOST_IN_CHUNK))?;
            self.spare.extend((0..chunk.pages).rev().map(|number| chunk.page(number)));
            self.total_pages += chunk.pages;
            self.chunks.push(chunk);
        }
        self.spare.pop()
    }

    pub fn put_back(&mut self, pages: &[Page]) {
        self.spare.extend_from_slice(pages);
    }

    pub fn spare_bytes(&self) -> u64 {
        self.spare.len() as u64 * PAGE
    }

    /// Gives the system back each chunk whose pages are all spare.
    pub fn trim(&mut self) {
        let mut sorted = std::mem::take(&mut self.spare);
        sorted.sort_unstable();
        self.chunks.retain(|chunk| {
            let [start, end] = [0, chunk.pages].map(|number| sorted.partition_point(|&page| page < chunk.page(number)));
            let is_in_use = end - start < chunk.pages;
            if is_in_use {
                self.spare.extend_from_slice(&sorted[start..end]);
            } else {
                self.total_pages -= chunk.pages;
            }
            is_in_use
        });
    }
}
