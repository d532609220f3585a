//! How threads find work and work finds threads: the loops of an idle worker and of a waiting caller.

use std::num::NonZero;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use crate::Job;
use crate::board::Board;
use crate::flight::Flight;
use crate::sleep::{Roster, Spin};
use crate::turn;

const WORKER_STACK_BYTES: usize = 8 << 20;
/// Threads beyond the number of cores only take turns, so they are left asleep unless a job outlasts a time slice.
const OVERSUBSCRIBE_AFTER: Duration = Duration::from_millis(5);

/// The part of a pool that its workers share.
pub(crate) struct Crew {
    /// The number of threads, one caller included.
    pub(crate) threads: usize,
    cores: OnceLock<usize>,
    pub(crate) board: Board,
    pub(crate) roster: Roster,
    is_stressed: bool,
    /// How to borrow a thread from the host, if the pool has none of its own.
    borrow: Option<Spawn>,
}

type Spawn = Box<dyn Fn(Box<dyn FnOnce() + Send>) + Send + Sync>;

/// A place on the roster for a thread of the host's, which is given up even if that thread never comes.
struct Guest(Arc<Crew>);

impl Guest {
    fn serve(self) {
        self.0.serve();
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.0.roster.count_out();
    }
}

impl Crew {
    pub(crate) fn new(threads: usize, is_stressed: bool, borrow: Option<Spawn>) -> Arc<Self> {
        let roster = Roster::new(threads - 1);
        Arc::new(Self { threads, cores: OnceLock::new(), board: Board::default(), roster, is_stressed, borrow })
    }

    /// How many of the threads can run at once. Counting cores reads several files on Linux, so it waits for the first job.
    pub(crate) fn cores(&self) -> usize {
        let count = || thread::available_parallelism().map_or(self.threads, NonZero::get).min(self.threads);
        if self.threads == 1 { 1 } else { *self.cores.get_or_init(count) }
    }

    /// Tells the threads that are looking for work, and the sleeping callers who may help, that `flight` has some.
    pub(crate) fn announce(&self, flight: &Arc<Flight>) {
        self.roster.add_news();
        flight.lineage().for_each(|flight| flight.bell.ring());
    }

    /// Wakes a worker if there is work for one in `flight` or around it.
    pub(crate) fn recruit(self: &Arc<Self>, flight: &Arc<Flight>) {
        if !self.roster.needs_waking() {
            return;
        }
        let has_room = self.is_stressed || self.roster.awake() + 1 < self.cores();
        let wants_help =
            |flight: &Arc<Flight>| (has_room || flight.started.elapsed() >= OVERSUBSCRIBE_AFTER) && flight.has_work();
        if !flight.lineage().any(wants_help) {
            return;
        }
        if let Some(borrow) = &self.borrow {
            if let Some(guest) = self.roster.admit_guest().then(|| Guest(Arc::clone(self))) {
                borrow(Box::new(move || Guest::serve(guest)));
            }
        } else {
            self.roster.wake_one(|| {
                let crew = Arc::clone(self);
                let builder = thread::Builder::new().name("abreast-worker".into()).stack_size(WORKER_STACK_BYTES);
                builder.spawn(move || crew.serve()).ok()
            });
        }
    }

    /// Returns when the job is done, helping meanwhile. The caller must have had its turn.
    ///
    /// A turn ends with the thread holding no range, and a helper takes its turn as a visitor of the loan. So after
    /// the caller's turn every unfinished range is with a visitor, and the job is done when there is none.
    /// Each visitor rings the bell after it leaves, which makes the sleep safe by the argument in `sleep`.
    pub(crate) fn join(self: &Arc<Self>, flight: &Arc<Flight>, job: &Job<'_>) {
        let mut spin = None;
        while flight.loan.has_visitors() {
            let seen = self.roster.news();
            if let Some(found) = self.board.find_within(flight) {
                if Arc::ptr_eq(&found, flight) {
                    turn::take(self, flight, job, true);
                } else {
                    self.help(&found);
                }
                spin = None;
            } else {
                let is_ready = || !flight.loan.has_visitors() || self.roster.news() != seen;
                if !spin.get_or_insert_with(Spin::start).until(is_ready) {
                    flight.bell.sleep_unless(is_ready);
                }
            }
        }
    }

    /// The life of a worker thread.
    fn serve(self: &Arc<Self>) {
        let mut spin = Spin::start();
        loop {
            let seen = self.roster.news();
            if let Some(flight) = self.board.find() {
                self.roster.while_busy(|| self.help(&flight));
            } else if self.may_spin() && spin.until(|| self.roster.news() != seen) {
                // News that brings this worker no work must not keep it awake, so the same spell goes on.
                continue;
            } else if self.borrow.is_some() || !self.roster.sleep(seen) {
                return;
            }
            spin = Spin::start();
        }
    }

    /// Whether the workers that are awake leave a core for the caller.
    fn may_spin(&self) -> bool {
        self.roster.awake() < self.cores()
    }

    fn help(self: &Arc<Self>, flight: &Arc<Flight>) {
        flight.loan.visit(|job| turn::take(self, flight, job, false));
        flight.bell.ring();
    }
}
