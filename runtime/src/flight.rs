//! One job in flight: the state that its caller and its helpers share.
//!
//! A flight is reference counted, so any thread may look at it at any time. What the job borrows is out of reach
//! behind the [`Loan`], which a helper enters before it claims a range and leaves only when it holds none.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{iter, mem, panic, ptr};

use parking_lot::Mutex;
use web_time::Instant;

use crate::Stats;
use crate::deques::Deques;
use crate::loan::Loan;
use crate::sleep::Bell;
use crate::stress::Shuffle;

thread_local! {
    /// The job whose task this thread is running.
    static CURRENT: RefCell<Option<Arc<Flight>>> = const { RefCell::new(None) };
}

/// Where a job's ranges come from.
pub(crate) enum Schedule {
    Deques(Deques),
    Shuffle(Shuffle),
}

/// A range that one thread has taken, and must now run.
pub(crate) struct Claim {
    pub(crate) range: Range<u64>,
    pub(crate) is_stolen: bool,
    /// Whether taking it left work where an idle thread may just have found none.
    pub(crate) is_news: bool,
}

pub(crate) struct Flight {
    pub(crate) schedule: Schedule,
    pub(crate) loan: Loan,
    pub(crate) started: Instant,
    /// Whether the job is on the board. Only the caller's thread sets it, since until then no other knows the job.
    pub(crate) is_offered: AtomicBool,
    /// Where the caller sleeps while helpers finish.
    pub(crate) bell: Bell,
    /// The identity of the pool, for a task may run a job on another.
    pool: usize,
    parent: Option<Arc<Flight>>,
    /// How many jobs lie around it.
    depth: usize,
    outcome: Mutex<Outcome>,
}

#[derive(Default)]
struct Outcome {
    stats: Stats,
    /// The lowest range that panicked, by its start.
    panic: Option<(u64, Box<dyn Any + Send>)>,
}

impl Flight {
    /// The job that this thread is working on, if that belongs to the pool.
    pub(crate) fn current(pool: usize) -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone).filter(|flight| flight.pool == pool)
    }

    /// Offering, finding and announcing work all walk the jobs around it. So past some depth a job gets no flight.
    pub(crate) fn is_deepest(&self) -> bool {
        const DEEPEST: usize = 100;
        self.depth >= DEEPEST
    }

    pub(crate) fn new(pool: usize, parent: Option<Arc<Self>>, schedule: Schedule) -> Arc<Self> {
        Arc::new(Self {
            schedule,
            loan: Loan::new(),
            started: Instant::now(),
            is_offered: AtomicBool::new(false),
            bell: Bell::default(),
            pool,
            depth: parent.as_ref().map_or(0, |parent| parent.depth + 1),
            parent,
            outcome: Mutex::default(),
        })
    }

    /// Makes this the parent of the jobs that `tasks` starts. `tasks` must not unwind.
    pub(crate) fn enclose(self: &Arc<Self>, tasks: impl FnOnce()) {
        let enclosing = CURRENT.replace(Some(Arc::clone(self)));
        tasks();
        CURRENT.set(enclosing);
    }

    /// This job, and then each one around it.
    pub(crate) fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        iter::successors(Some(self), |flight| flight.parent.as_ref())
    }

    pub(crate) fn is_within(self: &Arc<Self>, scope: &Self) -> bool {
        self.lineage().any(|flight| ptr::eq(&**flight, scope))
    }

    /// Whether a range was there to be claimed a moment ago.
    pub(crate) fn has_work(&self) -> bool {
        match &self.schedule {
            Schedule::Deques(deques) => deques.has_work(),
            Schedule::Shuffle(shuffle) => shuffle.has_work(),
        }
    }

    pub(crate) fn record_stats(&self, stats: Stats) {
        self.outcome.lock().stats.merge(stats);
    }

    /// Keeps the panic that a serial loop would have met first.
    pub(crate) fn record_panic(&self, start: u64, payload: Box<dyn Any + Send>) {
        let mut outcome = self.outcome.lock();
        if outcome.panic.as_ref().is_none_or(|(lowest, _)| start < *lowest) {
            outcome.panic = Some((start, payload));
        }
    }

    /// Returns the costs or resumes the panic, once the loan is closed.
    pub(crate) fn land(&self) -> Stats {
        let outcome = mem::take(&mut *self.outcome.lock());
        match outcome.panic {
            Some((_, payload)) => panic::resume_unwind(payload),
            None => outcome.stats,
        }
    }
}
