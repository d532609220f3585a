//! The count behind a script's memory cap. Threads take from it in large steps, so they seldom meet here.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

pub struct Budget {
    cap: u64,
    taken: CachePadded<AtomicU64>,
    /// In a test, how many more requests succeed before one fails.
    until_failure: Option<AtomicU64>,
}

impl Budget {
    pub fn new(cap: Option<u64>, until_failure: Option<u64>) -> Self {
        Self {
            cap: cap.unwrap_or(u64::MAX).min(u64::MAX / 4),
            taken: CachePadded::default(),
            until_failure: until_failure.map(AtomicU64::new),
        }
    }

    pub fn cap(&self) -> u64 {
        self.cap
    }

    /// The bytes that are in use, and the credit that threads hold.
    pub fn taken(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    pub fn left(&self) -> u64 {
        self.cap.saturating_sub(self.taken())
    }

    /// Tells whether the cap allows it.
    pub fn take(&self, bytes: u64) -> bool {
        let add = |taken: u64| taken.checked_add(bytes).filter(|&total| total <= self.cap);
        self.taken.fetch_update(Relaxed, Relaxed, add).is_ok()
    }

    /// Takes bytes whether or not the cap allows it.
    pub fn overdraw(&self, bytes: u64) {
        self.taken.fetch_add(bytes, Relaxed);
    }

    pub fn give_back(&self, bytes: u64) {
        self.taken.fetch_sub(bytes, Relaxed);
    }

    pub fn until_failure(&self) -> Option<u64> {
        self.until_failure.as_ref().map(|left| left.load(Relaxed))
    }

    /// If the last request was the one that a test wanted to fail, so is the next.
    pub fn repeat_failure(&self) {
        if let Some(left) = &self.until_failure {
            _ = left.compare_exchange(u64::MAX, 0, Relaxed, Relaxed);
        }
    }

    /// Counts a request, and tells whether it is the one that a test wants to fail.
    pub fn is_failure_due(&self) -> bool {
        self.until_failure.as_ref().is_some_and(|left| left.fetch_sub(1, Relaxed) == 0)
    }
}
