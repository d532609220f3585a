//! A machine's part in a parallel statement: which element it is at, and how it gets to the next.
//!
//! What the statement means is the `region` layer's concern. [`Regions`] and [`Statement`] are the calls that go up there.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use abreast_compiler::ir::watch::Usage;
use abreast_compiler::ir::{DispatchId, FuncId, TextId};
use abreast_compiler::region::RegionId;
use abreast_compiler::vector::Kernel;
use abreast_runtime::Tick;
use smallvec::SmallVec;
use web_time::Instant;

use super::postponed::{Postponed, Waiting};
use super::{Machine, Operands, Shared, Use};
use crate::control::Raised;
use crate::control::profile::Alarm;
use crate::memory::Address;
use crate::value::{Claims, Outcome, Place, Random, Stop, Tracker};

/// How long a loop that was expected to be small may run on the calling thread before the rest is shared out.
const PATIENCE: Duration = Duration::from_micros(60);

/// How many rounds a task runs before it first looks for machine code. It is a multiple of every kernel's lanes.
const FIRST_STRETCH: u64 = 64;

/// Runs parallel statements.
pub trait Regions: Send + Sync {
    /// # Safety
    /// The operands must be what typed code has computed: the address for a result, then the region's arguments.
    unsafe fn run(&self, machine: &mut Machine<'_>, id: RegionId, operands: Operands<'_>) -> Outcome;
}

/// One execution of a parallel statement. It runs those inside it, and each answer takes in those around it.
pub trait Statement: Regions {
    /// Whether an element before this unit has failed.
    fn is_overtaken(&self, unit: u64) -> bool;

    /// Whether the element at a position may do something that could not be judged on entry.
    fn allows(&self, position: u64, wanted: Use) -> bool;

    /// Raises unless a body may call a function through a table. Tells whether the answer depends on the object.
    ///
    /// # Safety
    /// The object must be the one that typed code is about to pass to the function.
    unsafe fn admit_call(&self, machine: &mut Machine<'_>, callee: Callee) -> Outcome<bool>;

    /// The entry at a position, of a map that is one of its ranges.
    fn entry_at(&self, range: usize, position: u64) -> u64;

    /// Records what a unit is about to do with a place. If that makes a race, it describes it.
    ///
    /// # Safety
    /// Unless the place is only stored to, it must hold a value of its type.
    unsafe fn watch(&self, unit: u64, place: Place, usage: Usage, by: Address) -> Option<String>;

    fn count_on_lanes(&self, elements: u64, inner_rounds: u64);
}

#[derive(Clone, Copy)]
pub struct Callee {
    pub table: DispatchId,
    pub function: FuncId,
    pub object: Address,
}

/// What every task of a statement must know. Work is counted in *units*: elements, or a reduction's chunks.
pub struct Plan {
    /// How many elements there are, and how many make a unit.
    pub length: u64,
    pub unit: u64,
    /// The objects that were made since then are the body's own.
    pub entered_at: u64,
    /// For each captured generator, the number of its stream, and for each stream the statement's draw.
    pub generators: Vec<(Address, usize)>,
    pub draws: Vec<u64>,
}

impl Plan {
    pub const EMPTY: Self = Self { length: 0, unit: 1, entered_at: 0, generators: Vec::new(), draws: Vec::new() };

    pub fn unit_of(&self, position: u64) -> u64 {
        if self.unit == 1 { position } else { position / self.unit }
    }

    pub fn units(&self) -> u64 {
        if self.unit == 1 { self.length } else { self.length.div_ceil(self.unit) }
    }
}

/// How some work of a task has ended.
pub enum Progress {
    Done,
    /// It has stopped before this unit, so that the rest can be shared out.
    Paused(u64),
    Failed {
        position: u64,
        /// The element had run to its end when its error was raised.
        has_ended: bool,
        raised: Box<Raised>,
    },
}

/// How a task can get help.
enum Help<'t> {
    /// The loop runs on the calling thread, and has since that time if it has polled.
    Pause(Option<Instant>),
    /// It has done so for too long, and stops before its next unit.
    Overdue,
    Offer(&'t Tick<'t>),
    None,
}

/// One thread's state while it runs units of a region.
pub struct Task<'t> {
    pub(super) statement: &'t dyn Statement,
    pub(super) plan: &'t Plan,
    pub(super) position: u64,
    /// The chunk, in a reduction whose task runs one at a time.
    chunk: Option<u64>,
    help: Help<'t>,
    /// Something must be done before the next element starts.
    pub(super) is_interrupted: bool,
    /// The element at `position` had run to its end when its error was raised.
    has_ended: bool,
    /// The generator for each stream, with the unit that it was made for.
    streams: Vec<(u64, Random)>,
    /// The callees that have been admitted, some only for one object.
    pub(super) callees: Vec<(FuncId, Option<Address>)>,
    pub(super) claims: Claims,
    pub(super) waiting: Waiting,
    pub(super) tracker: Tracker,
}

impl<'t> Task<'t> {
    #[inline(always)]
    fn new(statement: &'t dyn Statement, plan: &'t Plan, help: Help<'t>) -> Self {
        let draws = plan.draws.len();
        Self {
            statement,
            plan,
            position: 0,
            chunk: None,
            help,
            is_interrupted: false,
            has_ended: false,
            streams: if draws == 0 { Vec::new() } else { vec![(u64::MAX, Random::new(0)); draws] },
            callees: Vec::new(),
            claims: Claims::default(),
            waiting: Waiting::default(),
            tracker: Tracker::default(),
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn unit(&self) -> u64 {
        self.chunk.unwrap_or_else(|| self.plan.unit_of(self.position))
    }

    /// Units are about to run from this one on.
    pub fn turn_to(&mut self, unit: u64) {
        self.position = unit * self.plan.unit;
    }

    /// How many units the whole statement has.
    pub fn units(&self) -> u64 {
        self.plan.units()
    }

    /// Starts a chunk of a reduction, unless the task is to pause first.
    pub fn start_chunk(&mut self, chunk: u64) -> bool {
        (self.chunk, self.position) = (Some(chunk), chunk * self.plan.unit);
        !matches!(self.help, Help::Overdue)
    }

    pub(super) fn is_overtaken(&self) -> bool {
        self.statement.is_overtaken(self.unit())
    }

    pub(super) fn offer_work(&mut self) {
        match &mut self.help {
            Help::Pause(since) => {
                if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    (self.help, self.is_interrupted) = (Help::Overdue, true);
                }
            }
            Help::Offer(tick) => tick.share(),
            Help::Overdue | Help::None => {}
        }
    }

    /// The tracked objects that its units have left alive.
    #[inline]
    pub fn take_tracker(&mut self) -> Option<Tracker> {
        (!self.tracker.is_empty()).then(|| std::mem::take(&mut self.tracker))
    }

    /// What has been put off until the join.
    pub fn take_postponed(&mut self) -> Option<Vec<Postponed>> {
        self.waiting.take()
    }
}

/// What a task of the pool needs in order to make its own machine.
pub struct Helpers<'h> {
    shared: &'h Shared,
    depth_left: u32,
    /// That of the thread which waits for them, if the script is being profiled.
    pub alarm: Option<Arc<Alarm>>,
}

impl Helpers<'_> {
    pub fn run_task(
        &self,
        statement: &dyn Statement,
        plan: &Plan,
        tick: &Tick<'_>,
        work: impl FnOnce(&mut Machine<'_>),
    ) {
        self.shared.with_resources(|own| {
            let mut machine = Machine::within(self.shared, own, Some(Task::new(statement, plan, Help::Offer(tick))));
            machine.depth_left = self.depth_left;
            machine.start_sampling();
            work(&mut machine);
            machine.refund_claims();
            if let Some((samples, alarm)) = machine.stop_sampling().zip(self.alarm.as_ref()) {
                alarm.adopt(samples);
            }
        });
    }
}

impl<'m> Machine<'m> {
    #[inline(always)]
    pub fn task(&self) -> Option<&Task<'m>> {
        self.task.as_ref()
    }

    #[inline(always)]
    pub fn task_mut(&mut self) -> Option<&mut Task<'m>> {
        self.task.as_mut()
    }

    /// # Safety
    /// As for [`Regions::run`].
    #[inline]
    pub(super) unsafe fn parallel(&mut self, id: RegionId, operands: Operands<'_>) -> Outcome {
        self.check_abort()?;
        let shared = self.shared;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match self.task.as_ref().map(|task| task.statement) {
                Some(outer) => outer.run(self, id, operands),
                None => shared.regions.run(self, id, operands),
            }
        }
    }

    /// Runs a task on this thread and its stack. One that `may_pause` does so once it has taken long.
    #[inline(always)]
    pub fn run_task_here<T>(
        &mut self,
        statement: &dyn Statement,
        plan: &Plan,
        may_pause: bool,
        work: impl FnOnce(&mut Machine<'_>) -> T,
    ) -> T {
        let task = Task::new(statement, plan, if may_pause { Help::Pause(None) } else { Help::None });
        let abandoning = std::mem::take(&mut self.own.store.abandoning);
        let mut machine = Machine::within(self.shared, self.own, Some(task));
        (machine.top, machine.depth_left) = (self.top, self.depth_left);
        let result = work(&mut machine);
        machine.own.store.abandoning = abandoning;
        machine.refund_claims();
        result
    }

    /// The task is at its end.
    #[inline(always)]
    fn refund_claims(&mut self) {
        let bytes = self.task.as_ref().map_or(0, |task| task.claims.bytes());
        if bytes > 0 {
            self.allocator().refund(bytes);
        }
    }

    pub fn helpers(&self) -> Helpers<'m> {
        Helpers { shared: self.shared, depth_left: self.depth_left, alarm: self.alarm() }
    }

    /// Runs a task's function over some rounds. Its parameters are a start and an end, then `own`, then `arguments`.
    ///
    /// While it may yet get machine code it runs in stretches that double, since not every loop can be entered.
    ///
    /// # Safety
    /// The function must be a region's task, and the rest must be what its typed code expects.
    pub unsafe fn call_task<const OWN: usize>(
        &mut self,
        function: FuncId,
        Range { mut start, end }: Range<u64>,
        own: [u64; OWN],
        arguments: &[u64],
    ) -> Outcome {
        if let Some(Task { help: Help::Offer(_), .. }) = self.task {
            self.poll()?;
        }
        let leading = 2 + OWN;
        let mut parameters = SmallVec::<[u64; 24]>::from_elem(0, leading + arguments.len());
        let parameters = parameters.as_mut_slice();
        parameters[2..leading].copy_from_slice(&own);
        parameters[leading..].copy_from_slice(arguments);
        let mut stretch = FIRST_STRETCH;
        while start < end {
            let may_change = self.uses_native() && !self.executable.native.has(function);
            let next = if may_change { end.min(start.saturating_add(stretch)) } else { end };
            (parameters[0], parameters[1]) = (start, next);
            // SAFETY: the caller vouches for the parameters.
            unsafe { self.call(function, parameters) }?;
            if self.task.as_ref().is_some_and(|task| task.chunk.is_none()) {
                self.collect_unit();
            }
            self.check_abort_after_element()?;
            (start, stretch) = (next, stretch.saturating_mul(2));
        }
        Ok(())
    }

    /// Ends what [`Task::start_chunk`] began.
    pub fn end_chunk(&mut self) -> Outcome {
        self.collect_unit();
        self.check_abort()
    }

    fn check_abort_after_element(&mut self) -> Outcome {
        self.check_abort().inspect_err(|_| self.task.iter_mut().for_each(|task| task.has_ended = true))
    }

    /// Tells how some work of the task has ended, and leaves no error pending. Work that stops with none has paused.
    #[inline]
    pub fn progress(&mut self, outcome: Outcome) -> Progress {
        if outcome.is_ok() {
            return Progress::Done;
        }
        self.collect_unit();
        let Some(task) = &mut self.task else { return Progress::Done };
        let Some(raised) = self.error.take() else { return Progress::Paused(task.unit()) };
        let (position, has_ended) = (task.position, std::mem::take(&mut task.has_ended));
        if let Some(abort) = self.pending_abort.take() {
            self.discard(abort);
        }
        Progress::Failed { position, has_ended, raised }
    }

    /// Goes on to the element at a position, and tells whether that was all there is to do.
    #[inline(always)]
    pub(super) fn advance_quickly(&mut self, position: u64) -> bool {
        match &mut self.task {
            Some(task) if task.is_interrupted => return false,
            Some(task) => task.position = position,
            None => {}
        }
        true
    }

    /// A collection and a pending abort belong to the unit that has just ended, and a pause to the one that has not begun.
    #[cold]
    pub(super) fn advance(&mut self, position: u64) -> Outcome {
        let Some(task) = &self.task else { return Ok(()) };
        let starts_unit = task.chunk.is_none() && position.is_multiple_of(task.plan.unit);
        if starts_unit {
            self.collect_unit();
        }
        self.check_abort_after_element()?;
        let Some(task) = &mut self.task else { return Ok(()) };
        let is_overdue = matches!(task.help, Help::Overdue);
        task.position = position;
        task.is_interrupted = task.chunk.is_none() && (is_overdue || task.tracker.has_unsettled());
        if is_overdue && starts_unit { Err(Stop) } else { Ok(()) }
    }

    /// The element's stream if the generator is one that its loop captured, and otherwise the generator itself.
    #[inline]
    pub fn stream(&mut self, generator: Address) -> Address {
        let Some(task) = &mut self.task else { return generator };
        let (plan, unit) = (task.plan, task.unit());
        let Some(&(_, number)) = plan.generators.iter().find(|known| known.0 == generator) else {
            return generator;
        };
        let (made_for, stream) = &mut task.streams[number];
        if *made_for != unit {
            (*made_for, *stream) = (unit, Random::stream(plan.draws[number], unit));
        }
        Address::from_pointer(stream)
    }

    /// The first generator that the running body has captured, and the statement's draw from it.
    pub(super) fn first_generator(&self) -> Option<(Address, u64)> {
        let plan = self.task.as_ref()?.plan;
        plan.generators.first().map(|&(address, number)| (address, plan.draws[number]))
    }

    #[cold]
    pub(super) fn leaves_row(&mut self, name: TextId) -> Stop {
        self.fail(format!(
            "row write to '{}' leaves its row",
            String::from_utf8_lossy(&self.executable.program.module.texts[name])
        ))
    }

    /// Counts the rounds that a kernel has run for this task's statement.
    pub(super) fn count_on_lanes(&self, kernel: &Kernel, rounds: u64) {
        let Some(task) = &self.task else { return };
        match kernel.region {
            Some(_) => task.statement.count_on_lanes(rounds * task.plan.unit, 0),
            None if kernel.runs_elements => task.statement.count_on_lanes(rounds, 0),
            None => task.statement.count_on_lanes(0, rounds),
        }
    }
}
