//! The pool, and the life of a job from its caller's side: lend it, take a turn, wait for the helpers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::crew::Crew;
use crate::deques::Deques;
use crate::flight::{Flight, Schedule};
use crate::stats::Nested;
use crate::stress::Stress;
use crate::turn::{self, WORTH_SHARING_NANOS};
use crate::{Job, Stats};

/// Worker threads that help with the loops of any number of calling threads.
///
/// Workers start when a job first needs them, sleep when there is nothing to do, and are joined on drop.
pub struct Pool {
    crew: Arc<Crew>,
    stress: Option<Stress>,
}

impl Pool {
    /// A pool that runs a job on up to `threads` threads, the caller's included. Zero counts as one.
    pub fn new(threads: usize) -> Self {
        Self { crew: Crew::new(threads.max(1), false, None), stress: None }
    }

    /// A pool with no threads of its own. When it wants a helper it hands `spawn` some work, to be run on another
    /// thread. That work ends soon after there is nothing to help with. No caller ever waits for it to start.
    pub fn with_helpers(threads: usize, spawn: impl Fn(Box<dyn FnOnce() + Send>) + Send + Sync + 'static) -> Self {
        Self { crew: Crew::new(threads.max(1), false, Some(Box::new(spawn))), stress: None }
    }

    /// A pool for finding bugs. It ignores grains and costs, splits even the smallest job into the smallest tasks,
    /// and has its workers run them in an order drawn from `seed`.
    pub fn with_stress(threads: usize, seed: u64) -> Self {
        Self { crew: Crew::new(threads.max(1), true, None), stress: Some(Stress::new(seed)) }
    }

    /// The most threads that one job runs on, the caller's included.
    pub fn threads(&self) -> usize {
        self.crew.threads
    }

    /// Whether the pool was made by [`with_stress`](Self::with_stress).
    #[inline]
    pub fn is_stressed(&self) -> bool {
        self.stress.is_some()
    }

    /// Whether a loop that is expected to take this long in all should go through [`run`](Self::run).
    /// If not, it is faster as a plain loop.
    pub fn is_worth_sharing(&self, expected_total_nanos: f64) -> bool {
        self.stress.is_some() || (self.crew.threads > 1 && expected_total_nanos >= WORTH_SHARING_NANOS)
    }

    /// Calls the job's task on ranges that cover every element below its limit once, and returns when all have ended.
    ///
    /// The calling thread starts with element 0. A task may call `run` again, to any depth. The lowest unfinished
    /// range never waits for a later one, so a task may loop until an earlier one lowers the limit, as long as it
    /// watches the limits of the jobs around it too. A job inside more than 100 others is one task of its caller's.
    ///
    /// # Panics
    ///
    /// If tasks panic, the panic of the lowest range resumes here, after every helper has left the job.
    pub fn run(&self, job: Job<'_>) -> Stats {
        if job.length == 0 {
            return Stats::default();
        }
        let job = &Job { grain: job.grain.max(1), ..job };
        let crew = &self.crew;
        let pool = Arc::as_ptr(crew).addr();
        let parent = Flight::current(pool);
        if let Some(parent) = parent.as_ref().filter(|parent| parent.is_deepest()) {
            return turn::take_whole(crew, parent, job);
        }
        let flight = Flight::new(pool, parent, self.schedule(job));
        flight.loan.lend(job, || {
            turn::take(crew, &flight, job, true);
            crew.join(&flight, job);
            crew.board.withdraw(&flight);
        });
        let stats = flight.land();
        Nested::charge(flight.started.elapsed(), stats);
        if job.measure { stats } else { Stats { span: Duration::ZERO, ..stats } }
    }

    fn schedule(&self, job: &Job<'_>) -> Schedule {
        match &self.stress {
            Some(stress) => Schedule::Shuffle(stress.shuffle(job.length)),
            None => Schedule::Deques(Deques::new(job, self.crew.cores())),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.crew.roster.close();
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pool").field("threads", &self.threads()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::thread;

    use super::*;

    #[test]
    fn workers_start_late_fall_asleep_and_are_joined() {
        let pool = Pool::new(4);
        let crew = Arc::clone(&pool.crew);
        let workers = || Arc::strong_count(&crew) - 2;
        let limit = &AtomicU64::new(u64::MAX);
        let job = Job { length: 1, grain: 1, expected_nanos: Some(1e9), measure: false, task: &|_, _| {}, limit };
        pool.run(job);
        assert_eq!(workers(), 0, "one element leaves nothing to share");

        let tick_until_all_started = |_, tick: &crate::Tick<'_>| {
            while workers() < 3 {
                tick.share();
                thread::yield_now();
            }
        };
        pool.run(Job { length: 100, task: &tick_until_all_started, ..job });
        while crew.roster.awake() > 0 {
            thread::yield_now();
        }
        assert_eq!(workers(), 3);

        drop(pool);
        assert_eq!(Arc::strong_count(&crew), 1);
    }
}
