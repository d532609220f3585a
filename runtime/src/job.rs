//! A loop as its caller describes it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Tick;

/// A loop over the elements `0..length`, for [`Pool::run`](crate::Pool::run).
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The number of elements.
    pub length: u64,
    /// Ranges start at multiples of this, except under stress. Zero counts as one.
    pub grain: u64,
    /// What one element cost in an earlier run. Without it the pool starts with one grain and learns.
    pub expected_nanos: Option<f64>,
    /// Whether to report [`Stats::span`](crate::Stats::span).
    pub measure: bool,
    /// Called with ranges that are never empty and never overlap, on any thread and in any order.
    pub task: &'a (dyn Fn(Range<u64>, &Tick<'_>) + Sync),
    /// Ranges that start at or above this are skipped. Tasks may lower it, and must not raise it.
    /// A task that panics has it lowered to the start of its range.
    pub limit: &'a AtomicU64,
}

impl Job<'_> {
    /// The length in grains, of which the last may be short.
    pub(crate) fn grains(&self) -> u64 {
        self.length.div_ceil(self.grain)
    }

    /// The elements that a range of grains covers.
    pub(crate) fn elements(&self, grains: &Range<u64>) -> Range<u64> {
        grains.start * self.grain..grains.end.saturating_mul(self.grain).min(self.length)
    }

    /// The first element that need not run. A stale value only costs a task that could have been skipped.
    pub(crate) fn current_limit(&self) -> u64 {
        self.limit.load(Ordering::Relaxed)
    }
}
