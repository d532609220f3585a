//! What a thread does without work: spin for a moment, then sleep until it is wanted.
//!
//! Whoever exposes work counts it as *news*. An idle thread reads the count before it searches, and if it finds
//! nothing it only has to watch that one word.
//!
//! No wake-up is lost, because each side writes before it reads, all in `SeqCst` order. The sleeper says that it is
//! going to sleep and then reads the news; the waker writes the news and then looks for sleepers. One of them must
//! see the other. The sleeper holds a lock from its write until it waits, and the waker takes that lock, so the
//! notification cannot fall in between.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{hint, mem, thread};

use crossbeam_utils::CachePadded;
use web_time::Instant;

use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, Condvar, JoinHandle, Mutex};

/// How long an idle thread stays awake: a few times what it would cost to wake it again.
const SPIN: Duration = Duration::from_micros(150);
/// After this a spinning thread yields, in case the thread that it waits for wants the same core.
const SPIN_WITHOUT_YIELDING: Duration = Duration::from_micros(20);

/// One spell of idleness.
pub(crate) struct Spin(Instant);

impl Spin {
    pub(crate) fn start() -> Self {
        Self(Instant::now())
    }

    /// Waits for `is_ready`, and returns false if it is time to sleep instead.
    pub(crate) fn until(&self, is_ready: impl Fn() -> bool) -> bool {
        loop {
            match self.0.elapsed() {
                idle if idle >= SPIN => return false,
                _ if is_ready() => return true,
                idle if idle >= SPIN_WITHOUT_YIELDING => thread::yield_now(),
                _ => hint::spin_loop(),
            }
        }
    }
}

/// Where one caller sleeps. It has a bell to itself so that other jobs' news never wakes it.
#[derive(Default)]
pub(crate) struct Bell {
    has_sleeper: AtomicBool,
    lock: Mutex<()>,
    rung: Condvar,
}

impl Bell {
    /// Sleeps until the next ring, unless `is_ready`, which must read in `SeqCst` order.
    pub(crate) fn sleep_unless(&self, is_ready: impl Fn() -> bool) {
        let mut guard = self.lock.lock();
        self.has_sleeper.store(true, SeqCst);
        if !is_ready() {
            self.rung.wait(&mut guard);
        }
        self.has_sleeper.store(false, SeqCst);
    }

    pub(crate) fn ring(&self) {
        if self.has_sleeper.load(SeqCst) {
            let _guard = self.lock.lock();
            self.rung.notify_one();
        }
    }
}

/// The pool's worker threads. Each is asleep or awake, and one that is awake is either searching or in a job.
///
/// Workers are woken as a tree. Each thread in a job wakes one while there is work left, and no more search at once than
/// are in jobs. So their number doubles with each wake-up's delay, and a job wakes at most twice as many as it can feed.
pub(crate) struct Roster {
    /// Idle workers spin on this, and every task reads the other two, so each has a cache line to itself.
    news: CachePadded<AtomicU64>,
    awake: CachePadded<AtomicUsize>,
    searching: CachePadded<AtomicUsize>,
    /// The most workers that there may be. It drops if the system refuses a thread.
    capacity: AtomicUsize,
    beds: Mutex<Beds>,
    alarm: Condvar,
}

#[derive(Default)]
struct Beds {
    threads: Vec<JoinHandle<()>>,
    asleep: usize,
    is_closing: bool,
}

impl Roster {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            news: CachePadded::new(AtomicU64::new(0)),
            awake: CachePadded::new(AtomicUsize::new(0)),
            searching: CachePadded::new(AtomicUsize::new(0)),
            capacity: AtomicUsize::new(capacity),
            beds: Mutex::default(),
            alarm: Condvar::new(),
        }
    }

    pub(crate) fn news(&self) -> u64 {
        self.news.load(SeqCst)
    }

    pub(crate) fn add_news(&self) {
        self.news.fetch_add(1, SeqCst);
    }

    pub(crate) fn awake(&self) -> usize {
        self.awake.load(SeqCst)
    }

    pub(crate) fn has_searcher(&self) -> bool {
        self.searching.load(SeqCst) > 0
    }

    /// Whether there is a worker to spare, and fewer search than are in jobs, of which a caller is always one.
    pub(crate) fn needs_waking(&self) -> bool {
        let (searching, awake) = (self.searching.load(SeqCst), self.awake());
        searching <= awake.saturating_sub(searching) && awake < self.capacity.load(SeqCst)
    }

    /// Sets one more worker searching: a sleeper, or else a new thread from `spawn`.
    pub(crate) fn wake_one(&self, spawn: impl FnOnce() -> Option<JoinHandle<()>>) {
        let mut beds = self.beds.lock();
        if beds.is_closing || !self.needs_waking() {
            return;
        }
        // The waker does the counting, so that this worker counts as searching while it is on its way.
        self.count_in();
        if beds.asleep > 0 {
            beds.asleep -= 1;
            self.alarm.notify_one();
        } else if let Some(thread) = spawn() {
            beds.threads.push(thread);
        } else {
            self.capacity.store(beds.threads.len(), SeqCst);
            self.count_out();
        }
    }

    /// Counts in a thread that the pool does not own, if one is wanted. It leaves instead of sleeping.
    pub(crate) fn admit_guest(&self) -> bool {
        let beds = self.beds.lock();
        (!beds.is_closing && self.needs_waking()).then(|| self.count_in()).is_some()
    }

    /// Counts the current worker as busy while `work` runs.
    pub(crate) fn while_busy(&self, work: impl FnOnce()) {
        self.searching.fetch_sub(1, SeqCst);
        work();
        self.searching.fetch_add(1, SeqCst);
    }

    /// Puts the current worker to sleep, unless there is news since `seen`. Returns false if it should exit.
    pub(crate) fn sleep(&self, seen: u64) -> bool {
        let mut beds = self.beds.lock();
        self.count_out();
        if self.news() != seen {
            self.count_in();
        } else if !beds.is_closing {
            beds.asleep += 1;
            // parking_lot never wakes a thread spuriously, so whoever ends this wait has done the counting.
            self.alarm.wait(&mut beds);
        }
        !beds.is_closing
    }

    /// Ends and joins every worker. No job may be in flight.
    pub(crate) fn close(&self) {
        let threads = {
            let mut beds = self.beds.lock();
            beds.is_closing = true;
            mem::take(&mut beds.threads)
        };
        self.alarm.notify_all();
        for thread in threads {
            // Tasks' panics went to their callers, so there is nothing left to report.
            _ = thread.join();
        }
    }

    fn count_in(&self) {
        self.awake.fetch_add(1, SeqCst);
        self.searching.fetch_add(1, SeqCst);
    }

    pub(crate) fn count_out(&self) {
        self.awake.fetch_sub(1, SeqCst);
        self.searching.fetch_sub(1, SeqCst);
    }
}
