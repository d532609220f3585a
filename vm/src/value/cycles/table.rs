//! The entries of tracked objects, in order.
//!
//! An object points to its entry, and clears that when it dies, on whichever thread. So entries lie in segments that
//! never move. A table changes only while the thread that owns it is the only one that can reach its objects.

use std::ptr::NonNull;

use crate::memory::{Block, Entry};

const SEGMENT: usize = 64;
pub const SEGMENT_BYTES: u64 = size_of::<Segment>() as u64;

type Segment = [Entry; SEGMENT];

#[derive(Default)]
pub struct Table {
    segments: Vec<NonNull<Segment>>,
    length: usize,
    /// How many of the segments the memory cap has counted.
    paid: usize,
}

// SAFETY: the table owns its segments, which hold only addresses and numbers.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.length == self.segments.len() * SEGMENT
    }

    #[inline]
    fn entry(&self, at: usize) -> *mut Entry {
        self.segments[at / SEGMENT].as_ptr().cast::<Entry>().wrapping_add(at % SEGMENT)
    }

    /// `None` if it has died.
    #[inline]
    pub fn object(&self, at: usize) -> Option<Block> {
        // SAFETY: every entry of a segment is initialized.
        Some(unsafe { (*self.entry(at)).object }).filter(|object| !object.is_null())
    }

    pub fn grow(&mut self, is_paid: bool) {
        let segment = Box::new([Entry { object: Block::null(), word: 0 }; SEGMENT]);
        self.segments.push(NonNull::from(Box::leak(segment)));
        self.paid += usize::from(is_paid);
    }

    /// There must be room. `made_at` is what the object's stamp is to say from now on.
    #[inline]
    pub unsafe fn push(&mut self, object: Option<Block>, made_at: u64) {
        self.put(self.length, Entry { object: object.unwrap_or(Block::null()), word: made_at });
        self.length += 1;
    }

    #[inline]
    unsafe fn put(&mut self, at: usize, entry: Entry) {
        self.entry(at).write(entry);
        if !entry.object.is_null() {
            entry.object.set_entry(self.entry(at));
        }
    }

    /// Moves the live entries from one on to the front, and gives where they end. The rest must then be truncated.
    pub unsafe fn compact(&mut self, start: usize) -> usize {
        let mut end = start;
        for at in start..self.length {
            let entry = self.entry(at).read();
            if entry.object.is_null() {
                continue;
            }
            if at != end {
                self.put(end, entry);
            }
            end += 1;
        }
        end
    }

    /// Gives the bytes to refund. No live object may point to an entry that goes.
    pub unsafe fn truncate(&mut self, length: usize) -> u64 {
        let kept = length.div_ceil(SEGMENT);
        for segment in self.segments.drain(kept..) {
            drop(Box::from_raw(segment.as_ptr()));
        }
        let refunded = self.paid.saturating_sub(kept);
        (self.length, self.paid) = (length, self.paid - refunded);
        refunded as u64 * SEGMENT_BYTES
    }
}

impl Drop for Table {
    #[inline]
    fn drop(&mut self) {
        // Each task has a table, and most never use it.
        if !self.segments.is_empty() {
            self.clear();
        }
    }
}

impl Table {
    fn clear(&mut self) {
        // After a panic, a task's objects may live on without their table. Those of a script's own table, which were
        // made at time 0, may have gone with the heap already.
        // SAFETY: every entry of a segment is initialized.
        let outlives = |&at: &usize| std::thread::panicking() && unsafe { (*self.entry(at)).word } != 0;
        for object in (0..self.length).filter(outlives).filter_map(|at| self.object(at)) {
            // SAFETY: an entry's object is alive.
            unsafe { object.forget_entry() };
        }
        // SAFETY: otherwise a table is dropped only when it is empty, or together with the heap of its objects.
        unsafe { self.truncate(0) };
    }
}
