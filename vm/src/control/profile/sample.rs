//! Takes a profiler's samples, on any tier and with no walk over a stack.
//!
//! Each thread that runs a script has an `Alarm`. The profiler's clock adds the time that has passed to it, and sets it
//! off. The next checkpoint in the code takes that time as a sample, whose stack so far has only its own instruction.
//!
//! The callers are found as the calls return. A sample leaves the alarm set for any call that is less deep than its own,
//! and each call has a checkpoint after it. So each caller in turn adds its instruction to the stacks that wait.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU64};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::Profiler;

/// A stack that is this deep loses its outer calls, so that a deep recursion does not pay at every return.
const DEEPEST: usize = 128;

/// The depth from which an alarm that is not set goes off.
const NEVER: u64 = u64::MAX;

/// Nanoseconds, for each stack of instructions. The innermost is first.
pub type Samples = HashMap<Vec<u32>, u64>;

/// What one thread's recorder shares with the clock, and with the tasks that run on its behalf.
pub struct Alarm {
    /// A checkpoint takes a sample if this many more calls may still be nested there. Generated code reads it.
    pub goes_off_from: AtomicU64,
    /// The time that no sample has taken yet.
    owed_nanos: AtomicU64,
    /// How many threads are working for the instruction that is running. Time passes that many times as fast.
    workers: AtomicI32,
    /// The samples of the tasks of a parallel statement, which lack the calls around that statement.
    from_tasks: Mutex<Samples>,
}

impl Alarm {
    /// Called by the clock.
    pub(super) fn tick(&self, nanos: u64) {
        if let Ok(workers @ 1..) = u64::try_from(self.workers.load(Relaxed)) {
            self.owed_nanos.fetch_add(nanos * workers, SeqCst);
            self.goes_off_from.store(0, SeqCst);
        }
    }

    /// Does some work on this thread, whose time belongs to the instruction that the alarm's own thread is running.
    #[inline]
    pub fn counting<T>(alarm: Option<&Self>, work: impl FnOnce() -> T) -> T {
        Self::with_more_workers(alarm, 1, work)
    }

    /// Waits for tasks, which count their own time.
    #[inline]
    pub fn waiting<T>(alarm: Option<&Self>, wait: impl FnOnce() -> T) -> T {
        Self::with_more_workers(alarm, -1, wait)
    }

    #[inline]
    fn with_more_workers<T>(alarm: Option<&Self>, more: i32, work: impl FnOnce() -> T) -> T {
        let add = |count| _ = alarm.map(|alarm| alarm.workers.fetch_add(count, Relaxed));
        add(more);
        let result = work();
        add(-more);
        result
    }

    /// Takes the samples of a task that has ended.
    pub fn adopt(&self, samples: Samples) {
        if !samples.is_empty() {
            merge(&mut self.from_tasks.lock(), samples);
            self.goes_off_from.store(0, SeqCst);
        }
    }
}

/// One thread's samples, from a call by the host or from a task.
pub struct Recorder {
    pub alarm: Arc<Alarm>,
    /// The samples that wait for the calls which they are in to return, each with how many more calls could be nested
    /// in the outermost of its stack. The deepest is last.
    waiting: Vec<(u32, Samples)>,
    /// Those that are too deep to wait.
    finished: Samples,
}

fn merge(total: &mut Samples, more: impl IntoIterator<Item = (Vec<u32>, u64)>) {
    for (stack, nanos) in more {
        *total.entry(stack).or_default() += nanos;
    }
}

impl Recorder {
    pub fn new(profiler: &Profiler) -> Self {
        let alarm = Arc::new(Alarm {
            goes_off_from: AtomicU64::new(NEVER),
            owed_nanos: AtomicU64::new(0),
            workers: AtomicI32::new(0),
            from_tasks: Mutex::default(),
        });
        profiler.register(&alarm);
        Self { alarm, waiting: Vec::new(), finished: Samples::new() }
    }

    #[inline]
    pub fn is_due(&self, depth_left: u32) -> bool {
        u64::from(depth_left) >= self.alarm.goes_off_from.load(Relaxed)
    }

    /// At the start of a call by the host, or of a task.
    #[inline]
    pub fn start(&self) {
        self.alarm.workers.store(1, Relaxed);
    }

    /// At a checkpoint whose alarm has gone off.
    #[cold]
    pub fn sample(&mut self, instruction: u32, depth_left: u32) {
        let mut inner = std::mem::take(&mut *self.alarm.from_tasks.lock());
        while let Some((_, deeper)) = self.waiting.pop_if(|(left, _)| *left < depth_left) {
            merge(&mut inner, deeper);
        }
        if self.alarm.owed_nanos.load(Relaxed) > 0 {
            merge(&mut inner, [(Vec::new(), self.alarm.owed_nanos.swap(0, SeqCst))]);
        }
        for (mut stack, nanos) in inner {
            stack.push(instruction);
            let samples = if stack.len() >= DEEPEST { &mut self.finished } else { self.waiting_at(depth_left) };
            merge(samples, [(stack, nanos)]);
        }
        let from = self.waiting.last().map_or(NEVER, |&(left, _)| u64::from(left) + 1);
        self.alarm.goes_off_from.store(from, SeqCst);
        // The clock may have ticked meanwhile.
        if self.alarm.owed_nanos.load(SeqCst) > 0 {
            self.alarm.goes_off_from.store(0, SeqCst);
        }
    }

    fn waiting_at(&mut self, depth_left: u32) -> &mut Samples {
        if self.waiting.last().is_none_or(|&(left, _)| left != depth_left) {
            self.waiting.push((depth_left, Samples::new()));
        }
        let last = self.waiting.len() - 1;
        &mut self.waiting[last].1
    }

    /// At the end of what [`Self::start`] began, gives its samples if there are any. Time that no checkpoint has taken
    /// goes to the `trace` of the error that has cut it short, or else to no instruction.
    #[inline]
    pub fn stop(&mut self, trace: &[u32]) -> Option<Samples> {
        self.alarm.workers.store(0, Relaxed);
        let is_empty = self.alarm.goes_off_from.load(Relaxed) == NEVER && self.finished.is_empty();
        (!is_empty).then(|| self.take_all(trace))
    }

    #[cold]
    fn take_all(&mut self, trace: &[u32]) -> Samples {
        self.alarm.goes_off_from.store(NEVER, SeqCst);
        let mut all = std::mem::take(&mut self.finished);
        merge(&mut all, self.waiting.drain(..).flat_map(|(_, samples)| samples));
        merge(&mut all, std::mem::take(&mut *self.alarm.from_tasks.lock()));
        let owed = self.alarm.owed_nanos.swap(0, SeqCst);
        merge(&mut all, (owed > 0).then(|| (trace.to_vec(), owed)));
        all
    }
}
