//! The memory that a parallel element is known to own, for the leases that its callees take there.
//!
//! What other elements read is older than the loop. So it never lies in memory that an element has claimed, even after
//! that is freed, and a claim need not be taken back.

use std::collections::BTreeMap;
use std::ops::Range;

/// About what a stretch takes in a tree whose nodes are half full.
const BYTES_FOR_A_STRETCH: u64 = 48;

#[derive(Default)]
pub struct Claims {
    element: u64,
    /// The start and the end of each stretch. No two overlap.
    stretches: BTreeMap<u64, u64>,
    /// What was added last. A loop often claims one place again and again.
    latest: Range<u64>,
    /// The most stretches that any element has had. The memory cap counts that many until the task ends.
    most: u64,
}

impl Claims {
    /// The claims of one element. Those of the element before it are forgotten.
    pub fn of(&mut self, element: u64) -> &mut Self {
        if std::mem::replace(&mut self.element, element) != element {
            self.stretches.clear();
            self.latest = 0..0;
        }
        self
    }

    /// Gives by how much [`Self::bytes`] has grown.
    #[must_use]
    #[inline]
    pub fn add(&mut self, stretch: Range<u64>) -> u64 {
        if std::mem::replace(&mut self.latest, stretch.clone()) == stretch { 0 } else { self.insert(stretch) }
    }

    fn insert(&mut self, Range { mut start, mut end }: Range<u64>) -> u64 {
        // A part of a part is claimed already.
        if self.stretches.range(..=start).next_back().is_some_and(|(_, &last)| end <= last) {
            return 0;
        }
        while let Some((&first, &last)) = self.stretches.range(..=end).next_back().filter(|&(_, &last)| last >= start) {
            self.stretches.remove(&first);
            (start, end) = (start.min(first), end.max(last));
        }
        self.stretches.insert(start, end);
        let before = self.bytes();
        self.most = self.most.max(self.stretches.len() as u64);
        self.bytes() - before
    }

    /// What the memory cap counts for them.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.most * BYTES_FOR_A_STRETCH
    }

    pub fn covers(&self, address: u64) -> bool {
        self.stretches.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }
}
