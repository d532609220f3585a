//! How large a range to hand to a task: long enough to hide the call, and short enough to balance.
//!
//! A range cannot be split once its task has begun, and the cost of the elements behind says little about those
//! ahead. So the size follows the cost of the last task, under a ceiling that no run of cheap elements can lift.

use std::time::Duration;

use crate::Job;

/// Ranges are halved until they fit in this, so a task takes between half of it and all of it.
const TASK_NANOS: f64 = 80_000.0;
/// A range is not halved for a thief's sake below this, where the hand-over would cost as much as it saves.
const LEAST_SHARED_NANOS: f64 = 5_000.0;

/// The fewest tasks for each core when nothing is known about the costs.
const TASKS_WHEN_UNKNOWN: u64 = 16;
/// The fewest tasks for each core when the whole job is expected to be short.
const TASKS_WHEN_SHORT: u64 = 2;
/// The most tasks for each core that an expectation can force, since it may be far too high.
const TASKS_WHEN_MISLED: u64 = 256;

/// One thread's view of a job's costs. Sizes are in grains.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    nanos_per_grain: f64,
    ceiling: u64,
}

impl Pace {
    pub(crate) fn new(job: &Job<'_>, cores: usize) -> Self {
        let split_into = |tasks_per_core: u64| job.grains().div_ceil(tasks_per_core * cores as u64).max(1);
        let Some(nanos) = job.expected_nanos else {
            return Self { nanos_per_grain: f64::INFINITY, ceiling: split_into(TASKS_WHEN_UNKNOWN) };
        };
        let mut pace = Self { nanos_per_grain: nanos * job.grain as f64, ceiling: u64::MAX };
        let when_short = split_into(TASKS_WHEN_SHORT).max(pace.largest_unshared());
        pace.ceiling = pace.task().min(when_short).max(split_into(TASKS_WHEN_MISLED));
        pace
    }

    /// The largest range to run as one task.
    pub(crate) fn task(&self) -> u64 {
        self.grains_in(TASK_NANOS).min(self.ceiling)
    }

    /// The largest range that is not worth sharing.
    pub(crate) fn largest_unshared(&self) -> u64 {
        self.grains_in(LEAST_SHARED_NANOS)
    }

    pub(crate) fn learn(&mut self, grains: u64, work: Duration) {
        self.nanos_per_grain = work.as_secs_f64() * 1e9 / grains as f64;
    }

    fn grains_in(&self, nanos: f64) -> u64 {
        // The cast saturates, which also tames a cost that is zero, negative or not a number.
        ((nanos / self.nanos_per_grain) as u64).max(1)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    fn pace(length: u64, expected_nanos: Option<f64>) -> Pace {
        let limit = &AtomicU64::new(u64::MAX);
        Pace::new(&Job { length, grain: 1, expected_nanos, measure: false, task: &|_, _| {}, limit }, 2)
    }

    #[test]
    fn an_unknown_cost_starts_with_one_grain_and_follows_the_last_task() {
        let mut pace = pace(1 << 30, None);
        assert_eq!(pace.task(), 1);
        pace.learn(1, Duration::from_nanos(300));
        assert_eq!(pace.task(), 266);
        pace.learn(100, Duration::from_secs(1));
        assert_eq!(pace.task(), 1);
    }

    #[test]
    fn cheap_elements_do_not_lift_the_ceiling() {
        for (expected_nanos, ceiling) in [(None, 100), (Some(1000.0), 80), (Some(20.0), 800)] {
            let mut pace = pace(3200, expected_nanos);
            pace.learn(1, Duration::ZERO);
            assert_eq!(pace.task(), ceiling);
        }
    }

    #[test]
    fn an_expectation_that_is_far_too_high_is_outgrown() {
        let mut pace = pace(1 << 20, Some(1e9));
        pace.learn(1, Duration::from_nanos(1));
        assert_eq!(pace.task(), 2048);
    }
}
