//! What all the threads of a program know about one loop: how hot it is, what is assumed about it, and its code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, OnceLock};

use abreast_compiler::vector::{Assumptions, Cause, Kernel, KernelId, LONG_LOOP, Reason, Target};
use parking_lot::{Mutex, MutexGuard};

use super::Compiled;
use super::version::Version;
use crate::execute::Settings;
use crate::execute::machine::Machine;
use crate::execute::tier::Tier;

/// How many instructions a loop must have run, or be about to, for its kernel to be worth making.
const HOT: u64 = 200_000;
const FEWEST_ROUNDS: u64 = 4;
const COMPILER_STACK: usize = 8 << 20;

#[derive(Default)]
struct Progress {
    heat: u64,
    assumptions: Assumptions,
    current: Option<Arc<Version>>,
    /// It has yielded to its inner loops, which may yet prove short.
    is_waiting: bool,
}

pub struct KernelState {
    /// What the gate compares the counter's distance from its bound with.
    pub least_distance: AtomicI64,
    progress: Mutex<Progress>,
    /// The most rounds that it has had, before it got its code.
    longest: AtomicU64,
    /// The lanes that the kernel is likely to have, if it can be made.
    likely_lanes: OnceLock<Option<u64>>,
}

impl KernelState {
    pub fn new(kernel: &Kernel) -> Self {
        let state = Self {
            least_distance: AtomicI64::new(0),
            progress: Mutex::default(),
            longest: AtomicU64::new(0),
            likely_lanes: OnceLock::new(),
        };
        state.require_rounds(kernel, FEWEST_ROUNDS);
        state
    }

    /// Has the gate turn away loops with fewer rounds.
    pub(super) fn require_rounds(&self, kernel: &Kernel, rounds: u64) {
        let distance = (rounds - 1).saturating_mul(kernel.counted.step.unsigned_abs());
        self.least_distance.store(distance.try_into().unwrap_or(i64::MAX), Relaxed);
    }

    /// `None` while another thread has it, and once the loop is to stay scalar.
    fn open_progress(&self) -> Option<MutexGuard<'_, Progress>> {
        self.progress.try_lock().filter(|_| !self.is_closed())
    }

    /// Whether its gate is likely to turn the loop away, going by what has happened so far.
    #[cfg(feature = "native")]
    pub fn is_idle(&self) -> bool {
        self.is_closed() || self.longest.load(Relaxed) < LONG_LOOP
    }

    fn is_closed(&self) -> bool {
        self.least_distance.load(Relaxed) == i64::MAX
    }
}

/// A fault in the vectorizer costs speed, and nothing else. Tests want to know of it.
fn attempt<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(COMPILER_STACK / 8, COMPILER_STACK, work)));
    debug_assert!(outcome.is_ok(), "the vectorizer panicked");
    outcome.ok()
}

impl super::Vectors {
    /// What runs the kernels on these vectors.
    #[doc(hidden)]
    pub fn target(self) -> Target {
        Compiled::target(self).unwrap_or(Target::Interpreter)
    }
}

impl Settings {
    /// What runs the kernels.
    pub(crate) fn target(&self) -> Target {
        if self.tier == Tier::Lanes { Target::Interpreter } else { self.vectors.target() }
    }
}

impl Machine<'_> {
    fn makes_kernels_at_once(&self) -> bool {
        let settings = &self.shared.settings;
        settings.tier == Tier::Lanes || settings.forces_lanes || settings.pool.is_stressed()
    }

    /// The kernel's code, if it is hot and has any. A thread never waits for another to make it. `has_waited` says that
    /// this one has run some of the loop's rounds as scalars.
    #[cold]
    pub(super) fn version(&self, id: KernelId, words: &[u64], rounds: u64, has_waited: bool) -> Option<Arc<Version>> {
        let (kernel, state) = (&self.executable.program.loops.kernels[id], &self.executable.kernels[id]);
        state.longest.fetch_max(rounds, Relaxed);
        let mut progress = state.open_progress()?;
        if progress.current.is_some() {
            return progress.current.clone();
        }
        progress.assumptions.observe(kernel, words);
        progress.heat = progress.heat.saturating_add(rounds.saturating_mul(kernel.weight));
        if (progress.heat < HOT && !self.makes_kernels_at_once()) || (progress.is_waiting && !has_waited) {
            return None;
        }
        if progress.is_waiting {
            let is_short = |&inner: &KernelId| self.executable.kernels[inner].longest.load(Relaxed) < LONG_LOOP;
            progress.assumptions.short_loops = kernel.inner.iter().map(|inner| inner.0).filter(is_short).collect();
            if progress.assumptions.short_loops.is_empty() {
                state.require_rounds(kernel, u64::MAX);
                return None;
            }
        }
        self.make_version(id, &mut progress)
    }

    /// The code to go on with after some has stopped for a reason. It is the same if no other would do better.
    #[cold]
    pub(super) fn revised_version(
        &self,
        id: KernelId,
        words: &[u64],
        failed: &Arc<Version>,
        reason: Reason,
    ) -> Option<Arc<Version>> {
        let mut progress = self.executable.kernels[id].open_progress()?;
        let is_current = progress.current.as_ref().is_some_and(|current| Arc::ptr_eq(current, failed));
        if !is_current || !progress.assumptions.revise(reason) {
            return progress.current.clone();
        }
        let kernel = &self.executable.program.loops.kernels[id];
        if reason == Reason::LogIsFull {
            for &(inner, _) in &kernel.inner {
                self.executable.kernels[inner].longest.fetch_max(LONG_LOOP, Relaxed);
            }
        }
        progress.assumptions.observe(kernel, words);
        self.make_version(id, &mut progress)
    }

    /// Also tells the gate which loops to let through from now on.
    fn make_version(&self, id: KernelId, progress: &mut Progress) -> Option<Arc<Version>> {
        let made = attempt(|| Version::new(&self.executable.program, id, &progress.assumptions, &self.shared.settings));
        progress.is_waiting = !progress.is_waiting && matches!(made, Some(Err(Cause::InnerLoopIsBetter)));
        progress.current = made.and_then(Result::ok).map(Arc::new);
        let least = match &progress.current {
            Some(version) if self.makes_kernels_at_once() => version.lanes(),
            Some(version) => version.least_rounds,
            None if progress.is_waiting => FEWEST_ROUNDS,
            None => u64::MAX,
        };
        self.executable.kernels[id].require_rounds(&self.executable.program.loops.kernels[id], least);
        progress.current.clone()
    }

    /// How many of a parallel statement's units should stay together, so that they fill batches.
    pub fn batch_size(&self, id: KernelId, units: u64) -> u64 {
        let (kernel, state) = (&self.executable.program.loops.kernels[id], &self.executable.kernels[id]);
        let record = self.own.lanes.as_ref().and_then(|lanes| lanes.records.get(id));
        match record.and_then(|record| Some((record.version.as_ref()?, &record.pace))) {
            _ if state.is_closed() => 1,
            Some((version, pace)) if pace.prefers_lanes() => version.lanes(),
            Some(_) => 1,
            None if units.saturating_mul(kernel.weight) < HOT && !self.makes_kernels_at_once() => 1,
            None => {
                let plan = || self.executable.program.vectorize(id, &Assumptions::new(), self.shared.settings.target());
                state.likely_lanes.get_or_init(|| Some(attempt(plan)?.ok()?.code.lanes.into())).unwrap_or(1)
            }
        }
    }
}
