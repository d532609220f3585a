//! One thread's turn at a job: claim a range, call the task, and go on until nothing can be claimed.
//!
//! A job begins as its caller's secret, at no cost to any other thread. It is offered to them when it is expected
//! to be worth sharing or has run long enough to prove it, which is checked before each task and on each tick.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use web_time::Instant;

use crate::crew::Crew;
use crate::flight::{Claim, Flight, Schedule};
use crate::stats::Nested;
use crate::stress::Shuffle;
use crate::{Job, Stats};

/// Less work than this is done sooner than a helper could be woken to take half.
pub(crate) const WORTH_SHARING_NANOS: f64 = 25_000.0;
/// The longest that a caller under stress holds back for its helpers.
const LONGEST_HOLD: Duration = Duration::from_millis(1);

/// A running task's line to the pool.
pub struct Tick<'a> {
    crew: &'a Arc<Crew>,
    flight: &'a Arc<Flight>,
    is_caller: bool,
}

impl Tick<'_> {
    /// Whether the task is on the thread that called this job's [`Pool::run`](crate::Pool::run).
    pub fn is_caller(&self) -> bool {
        self.is_caller
    }

    /// Brings in helpers for the job's other ranges, if it has run long enough to deserve them.
    /// A long task should call this every 10 to 50 µs. It costs a few loads, and at most a look at the clock.
    pub fn share(&self) {
        if self.is_offered() {
            self.crew.recruit(self.flight);
        } else if self.crew.threads > 1 && self.flight.started.elapsed().as_nanos() >= WORTH_SHARING_NANOS as u128 {
            self.offer();
        }
    }

    fn is_offered(&self) -> bool {
        self.flight.is_offered.load(Ordering::Relaxed)
    }

    fn offer(&self) {
        self.crew.board.offer(self.flight);
        self.crew.announce(self.flight);
        self.crew.recruit(self.flight);
    }
}

/// Runs ranges of `job` until this thread holds none and can steal none.
pub(crate) fn take(crew: &Arc<Crew>, flight: &Arc<Flight>, job: &Job<'_>, is_caller: bool) {
    let mut turn = Turn { tick: Tick { crew, flight, is_caller }, job, stats: Stats::default() };
    flight.enclose(|| match &flight.schedule {
        Schedule::Deques(deques) => {
            let is_worth_sharing =
                job.expected_nanos.is_some_and(|nanos| nanos * job.length as f64 >= WORTH_SHARING_NANOS);
            let mut seat = deques.seat();
            while let Some(claim) = seat.claim(job) {
                turn.share_the_rest(&claim, is_worth_sharing);
                seat.learn(turn.run(claim));
            }
            seat.leave();
        }
        Schedule::Shuffle(shuffle) => {
            while let Some(claim) = shuffle.claim(job, is_caller) {
                turn.share_the_rest(&claim, true);
                if claim.range.start == 0 {
                    turn.give_head_start(shuffle);
                }
                turn.run(claim);
            }
        }
    });
    flight.record_stats(turn.stats);
}

/// Runs all of a job that has no flight of its own as one task. Its ticks share out the jobs around it.
pub(crate) fn take_whole(crew: &Arc<Crew>, enclosing: &Arc<Flight>, job: &Job<'_>) -> Stats {
    let start = Instant::now();
    (job.task)(0..job.length, &Tick { crew, flight: enclosing, is_caller: true });
    Nested::default().task_stats(start.elapsed(), false)
}

struct Turn<'a> {
    tick: Tick<'a>,
    job: &'a Job<'a>,
    stats: Stats,
}

impl Turn<'_> {
    /// Comes after the claim, so that element 0 is the caller's before any other thread hears of the job.
    fn share_the_rest(&self, claim: &Claim, is_worth_sharing: bool) {
        let tick = &self.tick;
        if tick.is_offered() {
            if claim.is_news {
                tick.crew.announce(tick.flight);
            }
        } else if is_worth_sharing && tick.crew.threads > 1 {
            return tick.offer();
        }
        tick.share();
    }

    /// Waits while helpers are at work or on their way, but never for long: they may be in tasks that do not end.
    fn give_head_start(&self, shuffle: &Shuffle) {
        let Tick { crew, flight, .. } = self.tick;
        let start = Instant::now();
        while shuffle.is_in_head_start()
            && (crew.roster.has_searcher() || flight.loan.has_visitors())
            && start.elapsed() < LONGEST_HOLD
        {
            thread::yield_now();
        }
    }

    /// Calls the task, and returns its work.
    fn run(&mut self, Claim { range, is_stolen, .. }: Claim) -> Duration {
        let first = range.start;
        let start = Instant::now();
        // The caller of `run` gets the panic, so nobody goes on unawares with what the task left half done.
        let call = AssertUnwindSafe(|| (self.job.task)(range, &self.tick));
        let (result, nested) = Nested::during(|| panic::catch_unwind(call));
        let stats = nested.task_stats(start.elapsed(), is_stolen);
        self.stats.merge(stats);
        if let Err(payload) = result {
            // Later tasks may be looping until an earlier one fails, and this one has.
            self.job.limit.fetch_min(first, Ordering::SeqCst);
            self.tick.flight.record_panic(first, payload);
        }
        stats.work
    }
}
