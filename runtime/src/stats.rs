//! What a job cost: tasks, steals, work and span.
//!
//! A task is timed by the clock, but the time that it spends in a nested job is neither that job's work, which
//! helpers shared, nor its span. So each thread tallies its nested jobs, and a task swaps their time for their costs.

use std::cell::Cell;
use std::time::Duration;

/// The costs of one job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Calls of the job's task.
    pub tasks: u64,
    /// Ranges that one thread took from another.
    pub steals: u64,
    /// The time in tasks, summed over all threads, nested jobs included.
    pub work: Duration,
    /// The longest task, counting nested jobs by their spans: how long the same tasks would take on unlimited cores.
    /// Zero unless the job asked for it.
    pub span: Duration,
}

impl Stats {
    /// Adds tasks that could run alongside these.
    pub(crate) fn merge(&mut self, other: Stats) {
        self.tasks += other.tasks;
        self.steals += other.steals;
        self.work += other.work;
        self.span = self.span.max(other.span);
    }
}

/// The sums over the jobs that the current task has run, one after another.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nested {
    elapsed: Duration,
    work: Duration,
    span: Duration,
}

thread_local! {
    static NESTED: Cell<Nested> = Cell::default();
}

impl Nested {
    /// Charges a finished job to the task that ran it.
    pub(crate) fn charge(elapsed: Duration, stats: Stats) {
        let sum = NESTED.get();
        NESTED.set(Self { elapsed: sum.elapsed + elapsed, work: sum.work + stats.work, span: sum.span + stats.span });
    }

    /// Runs a task, and returns its result with the jobs that it ran. `task` must not unwind.
    pub(crate) fn during<T>(task: impl FnOnce() -> T) -> (T, Self) {
        let enclosing = NESTED.take();
        let result = task();
        (result, NESTED.replace(enclosing))
    }

    /// The costs of one task that ran these jobs, and took `elapsed` in all.
    pub(crate) fn task_stats(self, elapsed: Duration, is_stolen: bool) -> Stats {
        let own = elapsed.saturating_sub(self.elapsed);
        Stats { tasks: 1, steals: u64::from(is_stolen), work: own + self.work, span: own + self.span }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_swaps_the_time_of_nested_jobs_for_their_costs() {
        let seconds = Duration::from_secs;
        let inner = Stats { tasks: 8, steals: 1, work: seconds(8), span: seconds(1) };
        let ((), nested) = Nested::during(|| (0..2).for_each(|_| Nested::charge(seconds(4), inner)));
        let expected = Stats { tasks: 1, steals: 0, work: seconds(18), span: seconds(4) };
        assert_eq!(nested.task_stats(seconds(10), false), expected);
    }
}
