//! The stress schedule: the smallest tasks in a seeded random order, to show up code that depends on the schedule.
//!
//! Helpers take their tasks from anywhere. The caller always takes the lowest that is left, which keeps the promise
//! of progress, and so a pool of one thread runs in order. The seed fixes the choices, but not which thread asks next.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::Job;
use crate::flight::Claim;

/// A loop of up to this many elements runs them one at a time.
const SHORT_LOOP: u64 = 4096;
/// The largest task in a longer loop.
const LARGEST_TASK: u64 = 32;
/// With this many gaps, tasks come from the ends of gaps only, which bounds the memory of a job of any length.
const MOST_GAPS: usize = 64;
/// The most tasks that the caller lets helpers take before it starts its first.
const LONGEST_HEAD_START: u64 = 16;

/// A pool's source of schedules.
pub(crate) struct Stress {
    seeds: AtomicU64,
}

impl Stress {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seeds: AtomicU64::new(Random(seed).next()) }
    }

    pub(crate) fn shuffle(&self, length: u64) -> Shuffle {
        let mut random = Random(self.seeds.fetch_add(1, Ordering::Relaxed));
        let head_start = random.below(length.min(LONGEST_HEAD_START + 1));
        let largest_task = if length <= SHORT_LOOP { 1 } else { LARGEST_TASK };
        let mut gaps = Vec::with_capacity(MOST_GAPS);
        gaps.push(0..length);
        Shuffle(Mutex::new(Unstarted { gaps, random, largest_task, head_start }))
    }
}

/// The schedule of one job.
pub(crate) struct Shuffle(Mutex<Unstarted>);

impl Shuffle {
    pub(crate) fn has_work(&self) -> bool {
        !self.0.lock().gaps.is_empty()
    }

    /// Whether the caller should hold back. It would otherwise finish a short loop, in order, before any helper woke.
    pub(crate) fn is_in_head_start(&self) -> bool {
        let unstarted = self.0.lock();
        unstarted.head_start > 0 && !unstarted.gaps.is_empty()
    }

    pub(crate) fn claim(&self, job: &Job<'_>, is_caller: bool) -> Option<Claim> {
        let range = self.0.lock().take(job.current_limit(), is_caller)?;
        Some(Claim { range, is_stolen: !is_caller, is_news: false })
    }
}

struct Unstarted {
    /// The elements that nobody has taken, as ascending ranges.
    gaps: Vec<Range<u64>>,
    random: Random,
    largest_task: u64,
    head_start: u64,
}

impl Unstarted {
    fn take(&mut self, limit: u64, is_caller: bool) -> Option<Range<u64>> {
        self.gaps.retain_mut(|gap| {
            gap.end = gap.end.min(limit);
            !gap.is_empty()
        });
        if self.gaps.is_empty() {
            return None;
        }
        let index = if is_caller { 0 } else { self.random.below(self.gaps.len() as u64) as usize };
        let gap = self.gaps[index].clone();
        let size = (1 + self.random.below(self.largest_task)).min(gap.end - gap.start);
        let slack = gap.end - gap.start - size;
        let offset = if is_caller { 0 } else { self.helper_offset(slack) };
        let task = gap.start + offset..gap.start + offset + size;
        let rest = [gap.start..task.start, task.end..gap.end];
        self.gaps.splice(index..=index, rest.into_iter().filter(|part| !part.is_empty()));
        self.head_start = self.head_start.saturating_sub(u64::from(!is_caller));
        Some(task)
    }

    fn helper_offset(&mut self, slack: u64) -> u64 {
        if self.gaps.len() < MOST_GAPS { self.random.below(slack + 1) } else { self.random.below(2) * slack }
    }
}

/// SplitMix64, whose streams are unrelated even for neighbouring seeds.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    fn helper_order(seed: u64) -> Vec<u64> {
        let mut unstarted = Stress::new(seed).shuffle(500).0.into_inner();
        iter::from_fn(|| unstarted.take(u64::MAX, false)).flatten().collect()
    }

    #[test]
    fn a_seed_chooses_a_permutation() {
        let mut order = helper_order(1);
        assert_eq!(order, helper_order(1));
        assert_ne!(order, helper_order(2));
        assert!(!order.is_sorted());
        order.sort_unstable();
        assert!(order.into_iter().eq(0..500));
    }

    #[test]
    fn the_longest_job_takes_bounded_memory() {
        let mut unstarted = Stress::new(1).shuffle(u64::MAX).0.into_inner();
        for _ in 0..10_000 {
            let task = unstarted.take(u64::MAX, false).unwrap();
            assert!((1..=LARGEST_TASK).contains(&(task.end - task.start)));
            assert!(unstarted.gaps.len() <= MOST_GAPS);
        }
    }
}
