//! What a script learns about each of its parallel statements as it runs.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use abreast_compiler::effects::{Path, Pending, Verdict};
use abreast_compiler::ir::FuncId;
use abreast_compiler::region::RegionId;
use abreast_compiler::source::Span;
use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};

use crate::execute::Executable;

/// The totals over all the runs of one parallel statement.
#[derive(Clone, Debug, Default)]
pub struct RegionStats {
    pub name: String,
    pub span: Span,
    pub runs: u64,
    pub elements: u64,
    /// How many of the elements ran on vector lanes.
    pub on_lanes: u64,
    /// How many rounds of loops inside the elements ran on vector lanes.
    pub inner_rounds_on_lanes: u64,
    /// The others ran as machine code, once that had been compiled.
    pub is_native: bool,
    pub time: Duration,
    pub tasks: u64,
    pub steals: u64,
    /// The time of all tasks together.
    pub work: Duration,
    /// The longest chain of tasks that had to follow each other.
    pub critical_path: Duration,
}

type Judged = (FuncId, (Path, Pending), Arc<Verdict>);

#[derive(Default)]
pub struct RegionState {
    /// The bits of what one unit of a run's size cost when last measured, in nanoseconds, or 0.
    cost: AtomicU64,
    totals: Mutex<RegionStats>,
    /// The verdicts on the callees that elements have called.
    verdicts: RwLock<HashMap<FuncId, Arc<Verdict>>>,
    /// Those on the callees that were found on entry, each with the call that it was found for.
    verdicts_on_entry: RwLock<Vec<Judged>>,
}

impl RegionState {
    #[inline]
    pub(super) fn cost(&self) -> Option<f64> {
        Some(f64::from_bits(self.cost.load(Relaxed))).filter(|&nanos| nanos > 0.0)
    }

    /// `time` is given if the totals are wanted.
    pub(super) fn record(&self, stats: &abreast_runtime::Stats, elements: u64, size: f64, time: Option<Duration>) {
        if elements > 0 {
            self.cost.store((stats.work.as_nanos().max(1) as f64 / size).to_bits(), Relaxed);
        }
        if let Some(time) = time {
            let mut totals = self.totals.lock();
            totals.runs += 1;
            totals.elements += elements;
            totals.time += time;
            totals.tasks += stats.tasks;
            totals.steals += stats.steals;
            totals.work += stats.work;
            totals.critical_path += stats.span;
        }
    }

    pub(super) fn count_on_lanes(&self, elements: u64, inner_rounds: u64) {
        let mut totals = self.totals.lock();
        totals.on_lanes += elements;
        totals.inner_rounds_on_lanes += inner_rounds;
    }

    pub(super) fn verdict_on(&self, function: FuncId, judge: impl FnOnce() -> Verdict) -> Arc<Verdict> {
        if let Some(known) = self.verdicts.read().get(&function) {
            return known.clone();
        }
        self.verdicts.write().entry(function).or_insert_with(|| Arc::new(judge())).clone()
    }

    pub(super) fn verdict_on_entry(
        &self,
        call: &(Path, Pending),
        function: FuncId,
        judge: impl FnOnce() -> Verdict,
    ) -> Arc<Verdict> {
        /// Chains of function values can make for ever more calls.
        const MOST_KEPT: usize = 64;
        if let Some(known) = self.verdicts_on_entry.read().iter().find(|known| known.0 == function && known.1 == *call)
        {
            return known.2.clone();
        }
        let (verdict, mut kept) = (Arc::new(judge()), self.verdicts_on_entry.write());
        kept.truncate(MOST_KEPT);
        kept.insert(0, (function, call.clone(), verdict.clone()));
        verdict
    }

    /// `None` if the statement has not run.
    pub fn stats(&self, executable: &Executable, id: RegionId) -> Option<RegionStats> {
        let (program, totals) = (&executable.program, self.totals.lock());
        let (name, is_native) =
            (program.module.regions[id].name.clone(), executable.native.has(program.module.regions[id].task));
        (totals.runs > 0).then(|| RegionStats { name, is_native, span: program.call_of(id), ..totals.clone() })
    }
}
