//! Runs the rounds of loops on vector lanes, for the gates that the compiler has put before them.
//!
//! `kernel` makes a loop's code when it gets hot, and again when an assumption fails. `pace` decides which rounds are
//! left to scalar code. The back ends all read one vector IR: `x86` and `cranelift` generate code, and `interpreter`
//! needs none.

#[cfg_attr(not(feature = "native"), path = "uncompiled.rs")]
mod compiled;
mod cpu;
#[cfg(feature = "native")]
mod cranelift;
mod interpreter;
mod kernel;
mod pace;
#[cfg(feature = "native")]
mod requests;
mod shortcut;
mod steps;
mod version;
#[cfg(all(feature = "native", target_arch = "x86_64"))]
mod x86;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use abreast_compiler::id::Table;
use abreast_compiler::loops::{Counted, Test};
use abreast_compiler::vector::code::Exit;
use abreast_compiler::vector::workspace::{GENERATOR, GLOBAL_FLAGS, STREAM_KEY};
use abreast_compiler::vector::{Kernel, KernelId, MOST_ROUNDS, Reason};
use smallvec::SmallVec;
use web_time::Instant;

pub use self::cpu::Vectors;
pub use self::kernel::KernelState;
#[cfg(feature = "native")]
pub use self::shortcut::Shortcut;
pub use self::shortcut::Shortcuts;

use self::compiled::Compiled;
use self::pace::{Pace, Trial, Turn};
use self::shortcut::Entry;
use self::version::{Version, Workspace};
use crate::execute::interpreter::Top;
use crate::execute::machine::Machine;
use crate::memory::Address;

/// How many rounds of inner loops pass between polls, and how many estimated cycles of batches.
const FUEL: i32 = 4096;
const CYCLES_BETWEEN_POLLS: f32 = 60_000.0;
/// How many polls one call may make at first. An earlier lane may be waiting to fail or to leave the loop, and then a
/// later one, whose inner loop may never end, should not have run at all.
const PATIENCE: u64 = 1 << 9;
/// How many instructions run as scalars before a loop with no code yet is looked at again.
const WORK_WITHOUT_CODE: u64 = 1 << 15;
/// How much a poll warms the function around a kernel. Its machine code is the rival in trials.
const POLL_HEAT: u32 = 4;
/// A check is made exact once it has failed this often, and more than once for this many rounds.
const EAGER_FAILURES: u64 = 8;
const ROUNDS_FOR_A_FAILURE: u64 = 48;

/// Says whether a kernel may go on.
type Poll<'p> = dyn FnMut() -> bool + 'p;

/// What one thread knows about one loop.
#[derive(Default)]
struct Record {
    version: Option<Arc<Version>>,
    pace: Pace,
    /// It has asked for a version before.
    has_waited: bool,
    /// How the version has done.
    rounds: u64,
    eager_failures: u64,
    /// How often a call has run out of patience, which then doubles.
    overruns: u32,
}

/// What a thread keeps for running kernels.
pub struct Lanes {
    records: Table<KernelId, Record>,
    workspace: Workspace,
    /// The estimated cycles since the last poll.
    spent: f32,
    /// When any loop last asked for its code.
    last_warm_up: Option<Instant>,
}

/// A loop at its gate.
struct Gate<'g> {
    id: KernelId,
    kernel: &'g Kernel,
    words: Address,
}

impl Gate<'_> {
    fn word(&self, at: usize) -> i64 {
        // SAFETY: the gate's typed code has filled in as many words as its kernel has.
        unsafe { self.words.offset(8 * at as u64).read::<u64>() as i64 }
    }

    fn all_words(&self) -> SmallVec<[u64; 16]> {
        (0..self.kernel.word_count()).map(|at| self.word(at) as u64).collect()
    }

    /// How many rounds are left, not counting a last one whose step would overflow.
    #[inline]
    fn rounds_left(&self) -> u64 {
        let Counted { step, test, .. } = self.kernel.counted;
        let (counter, bound) = (self.word(self.kernel.counter_word), self.word(Kernel::BOUND_WORD));
        let (low, high, room) = if step > 0 {
            (counter, bound, i64::MAX.abs_diff(counter))
        } else {
            (bound, counter, counter.abs_diff(i64::MIN))
        };
        let distance =
            if low <= high { high.abs_diff(low).saturating_add((test == Test::BelowOrAt).into()) } else { 0 };
        match step.unsigned_abs() {
            1 => distance.min(room),
            step => distance.div_ceil(step).min(room / step),
        }
    }

    /// The bound with which the scalar loop runs that many rounds, or all if no more are left.
    #[inline]
    fn stop_after(&self, rounds: u64, left: u64) -> u64 {
        if rounds >= left {
            return self.word(Kernel::BOUND_WORD) as u64;
        }
        let steps = rounds - u64::from(self.kernel.counted.test == Test::BelowOrAt);
        (self.word(self.kernel.counter_word) as u64).wrapping_add(steps.wrapping_mul(self.kernel.counted.step as u64))
    }
}

impl Machine<'_> {
    /// Runs some of a loop's rounds, and gives the bound for those that follow as scalars. It never raises: whatever
    /// stops it, the scalar loop finds at its next poll.
    ///
    /// # Safety
    /// The words must be those that the kernel's gate has filled in.
    #[inline]
    pub unsafe fn run_lanes(&mut self, words: Address, id: KernelId) -> u64 {
        let kernels = &self.executable.program.loops.kernels;
        let gate = Gate { id, kernel: &kernels[id], words };
        let mut lanes = self.own.lanes.take().unwrap_or_else(|| {
            Box::new(Lanes {
                records: kernels.iter().map(|_| Record::default()).collect(),
                workspace: Workspace::default(),
                spent: 0.0,
                last_warm_up: None,
            })
        });
        let mut left = gate.rounds_left();
        lanes.records[id].pace.arrive(left, lanes.last_warm_up);
        self.own.shortcuts.close(id);
        let scalar_rounds =
            if self.pending_abort.is_some() { left } else { self.run_batches(&gate, &mut lanes, &mut left) };
        self.own.lanes = Some(lanes);
        gate.stop_after(scalar_rounds, left)
    }

    /// Gives how many rounds are to run as scalars next, which is at least 1 if any are left.
    #[inline]
    fn run_batches(
        &mut self,
        gate: &Gate<'_>,
        Lanes { records, workspace, spent, last_warm_up }: &mut Lanes,
        left: &mut u64,
    ) -> u64 {
        let record = &mut records[gate.id];
        loop {
            self.offer_steps(gate, *left);
            if record.version.is_none() {
                let expected =
                    self.task.as_ref().filter(|_| gate.kernel.region.is_some()).map_or(*left, |task| task.units());
                record.version = self.version(gate.id, &gate.all_words(), expected, record.has_waited);
                (record.has_waited, *last_warm_up) = (true, Some(Instant::now()));
            }
            let Some(version) = &record.version else { return (WORK_WITHOUT_CODE / gate.kernel.weight.max(1)).max(1) };
            let (lanes, cost) = (version.lanes(), version.plan.cost);
            let needs_trials = !version.is_sure_win && !self.shared.settings.forces_lanes;
            if *left < lanes {
                if record.rounds > 0 && record.pace.is_settled(needs_trials) {
                    self.open_shortcut(gate, version);
                }
                return *left;
            }
            let has_rival = needs_trials && matches!(self.top, Top::Native { .. });
            let most = if version.plan.has_inner_loops { MOST_ROUNDS } else { version.rounds_between_polls };
            let trial = has_rival.then(|| Trial { rounds: version.trial_rounds, least_left: version.least_rounds });
            let (most, start) = match record.pace.turn(*left, lanes, trial) {
                Turn::Lanes => (most, None),
                Turn::TimedLanes(rounds) => (rounds.min(most), Some(Instant::now())),
                Turn::Scalar(rounds) => {
                    self.turn_away_short_loops(gate, record, *left);
                    return rounds;
                }
            };
            let (done, reason) =
                self.call_kernel(gate, version, workspace, most.min(*left), PATIENCE << record.overruns.min(u32::BITS));
            record.pace.advance(done, lanes, start.map(|start| start.elapsed()));
            (*left, record.rounds, *spent) = (*left - done, record.rounds + done, *spent + cost * done as f32);
            match reason {
                // Past the end of a row, the first round of the next is often special too.
                Reason::CutShort => return lanes + 1,
                Reason::Finished => record.pace.succeed(),
                Reason::Polled if self.must_stop(gate) => return *left,
                Reason::LogIsFull if workspace.grow_log(version) => {}
                reason => {
                    if self.recover(gate, record, reason) {
                        *last_warm_up = Some(Instant::now());
                    }
                }
            }
            if *spent > CYCLES_BETWEEN_POLLS {
                *spent = 0.0;
                if self.must_stop(gate) {
                    return *left;
                }
            }
        }
    }

    #[inline]
    fn call_kernel(
        &mut self,
        gate: &Gate<'_>,
        version: &Version,
        workspace: &mut Workspace,
        rounds: u64,
        mut patience: u64,
    ) -> (u64, Reason) {
        self.own.shortcuts.set_workspace(version.prepare(workspace));
        workspace.set(GLOBAL_FLAGS, self.globals.offset(self.executable.flags_offset).to_word());
        if gate.kernel.region.is_some() {
            let (generator, key) = self.first_generator().map_or((0, 0), |(address, key)| (address.to_word(), key));
            workspace.set(GENERATOR, generator);
            workspace.set(STREAM_KEY, key);
            let unit = gate.word(gate.kernel.counter_word) as u64;
            if let Some(task) = &mut self.task {
                task.turn_to(unit);
            }
        }
        let mut panic = None::<Box<dyn Any + Send>>;
        let mut poll = || {
            patience -= 1;
            // A host's pool may panic when it is asked for help, and that must not unwind through generated code.
            let must_stop =
                catch_unwind(AssertUnwindSafe(|| self.must_stop(gate))).map_err(|payload| panic = Some(payload));
            patience > 0 && must_stop == Ok(false)
        };
        // SAFETY: the gate's typed code has filled in the words, and the machine's part of the workspace is set above.
        let (done, reason) = unsafe { version.run(workspace, gate.words, rounds, &mut poll) };
        self.take_steps_of_lanes(gate);
        if let Some(payload) = panic {
            std::panic::resume_unwind(payload);
        }
        if self.shared.settings.keeps_stats {
            self.count_on_lanes(gate.kernel, done);
        }
        (done, reason)
    }

    fn open_shortcut(&mut self, gate: &Gate<'_>, version: &Version) {
        let has_streams = gate.kernel.region.is_some() && self.first_generator().is_some();
        let needs_machine = has_streams || self.shared.settings.keeps_stats || gate.kernel.step_words().is_some();
        if let Some(entry) = version.entry().filter(|_| !needs_machine) {
            self.own.shortcuts.open(gate.id, entry, version.rounds_between_polls);
        }
    }

    /// Polls. A parallel statement's own loop also stops when its task is to pause.
    fn must_stop(&mut self, gate: &Gate<'_>) -> bool {
        if gate.kernel.region.is_some() && !matches!(self.top, Top::Native { .. }) {
            self.native_function(gate.kernel.function, POLL_HEAT);
        }
        self.reason_to_stop().is_some()
            || (gate.kernel.region.is_some() && self.task.as_ref().is_some_and(|task| task.is_interrupted))
    }

    /// A short loop that is better left scalar should not even pay for asking.
    fn turn_away_short_loops(&self, gate: &Gate<'_>, record: &Record, left: u64) {
        const SHORT: u64 = 10_000;
        if record.pace.has_given_up() && left.saturating_mul(gate.kernel.weight) < SHORT && gate.kernel.region.is_none()
        {
            self.executable.kernels[gate.id].require_rounds(gate.kernel, 2 * left);
        }
    }

    /// After a kernel has bailed out: gets another with fewer assumptions, or leaves some rounds to scalar code.
    /// Tells whether it has done the first.
    #[cold]
    fn recover(&self, gate: &Gate<'_>, record: &mut Record, reason: Reason) -> bool {
        let Some(failed) = &record.version else { return false };
        record.overruns += u32::from(reason == Reason::Polled);
        let is_worth_revising = match reason {
            Reason::Word | Reason::Size(_) | Reason::Ragged(_) | Reason::LogIsFull => true,
            Reason::Eager(_) => {
                record.eager_failures += 1;
                record.eager_failures >= EAGER_FAILURES && record.eager_failures * ROUNDS_FOR_A_FAILURE > record.rounds
            }
            _ => false,
        };
        if is_worth_revising {
            let next = self.revised_version(gate.id, &gate.all_words(), failed, reason);
            if next.as_ref().is_none_or(|next| !Arc::ptr_eq(next, failed)) {
                *record = Record { version: next, ..Record::default() };
                return true;
            }
        }
        // A line that starts out of bounds is often in them from its next round on.
        record.pace.set_back(if let Reason::Eager(_) = reason { 1 } else { failed.lanes() });
        false
    }
}
