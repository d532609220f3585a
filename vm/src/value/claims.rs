//! The memory that a parallel element is known to own, for the leases that its callees take there.
//!
//! What other elements read is older than the loop. So it never lies in memory that an element has claimed, even after
//! that is freed, and a claim need not be taken back.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub struct Claims {
    element: u64,
    /// The start and the end of each stretch. No two overlap.
    stretches: BTreeMap<u64, u64>,
}

impl Claims {
    /// The claims of one element. Those of the element before it are forgotten.
    pub fn of(&mut self, element: u64) -> &mut Self {
        if std::mem::replace(&mut self.element, element) != element {
            self.stretches.clear();
        }
        self
    }

    pub fn add(&mut self, Range { mut start, mut end }: Range<u64>) {
        while let Some((&first, &last)) = self.stretches.range(..=end).next_back().filter(|&(_, &last)| last >= start) {
            self.stretches.remove(&first);
            (start, end) = (start.min(first), end.max(last));
        }
        self.stretches.insert(start, end);
    }

    pub fn covers(&self, address: u64) -> bool {
        self.stretches.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }
}
