//! One parallel statement, in the order that it happens: the checks on entry, the tasks, and the join.
//!
//! One mechanism serves every form. Scheduling never decides a result, since chunks, random streams and the first error
//! are all functions of positions.

mod brief;
mod enter;
mod guard;
mod hosted;
mod join;
mod objects;
mod overlap;
mod plan;
mod races;
mod ranges;
mod shares;
mod stats;
mod steps;
mod task;
mod undo;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use abreast_compiler::effects::Verdict;
use abreast_compiler::id::Table;
use abreast_compiler::region::{Argument, Region, RegionId};
use abreast_compiler::types::{TypeId, Types};
use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;

pub use self::stats::RegionStats;

use self::brief::Brief;
use self::enter::Admitted;
use self::join::Leftovers;
use self::plan::{EntryPlan, PlaceType};
use self::ranges::Container;
use self::stats::RegionState;
use crate::execute::{Executable, Machine, Operands, Plan, Regions, Shared};
use crate::value::{Outcome, Place, Typed, Value};

/// A longer loop gains nothing from running as a [`Brief`] one.
const MOST_BRIEF_ELEMENTS: u64 = 1 << 14;

/// What one script has learnt about its parallel statements.
pub struct Statements {
    states: Table<RegionId, RegionState>,
    /// Each is made when its statement is first reached.
    plans: Table<RegionId, OnceLock<EntryPlan>>,
    /// Which types can hold places of which others, as far as a check on entry has needed to know.
    holds: RwLock<HashMap<(TypeId, TypeId), bool>>,
}

impl Statements {
    pub fn new(executable: &Executable) -> Self {
        Self {
            states: executable.regions.iter().map(|_| RegionState::default()).collect(),
            plans: executable.regions.iter().map(|_| OnceLock::new()).collect(),
            holds: RwLock::default(),
        }
    }

    /// The totals of those that have run.
    pub fn stats(&self, executable: &Executable) -> Vec<RegionStats> {
        self.states.entries().filter_map(|(id, state)| state.stats(executable, id)).collect()
    }
}

/// One execution of a statement, which all its tasks share.
struct Run<'r> {
    statements: &'r Statements,
    shared: &'r Shared,
    types: &'r Types,
    id: RegionId,
    region: &'r Region,
    verdict: &'r Verdict,
    entry: &'r EntryPlan,
    /// Typed code has computed them, and what they point to lasts as long as the run.
    arguments: Operands<'r>,
    plan: Plan,
    /// The ranges, then the outputs. A `var` has been opened.
    arrays: &'r [Container<'r>],
    /// Every element runs, each up to its own error.
    is_in_place: bool,
    admitted: Option<Box<Admitted>>,
    /// The array that a transform or a reduction constructs.
    results: Option<Place>,
    /// The run that this one is nested in, with the unit and the position there.
    outer: Option<(&'r Run<'r>, u64, u64)>,
    /// The units from this one on need not run.
    limit: AtomicU64,
    /// Every unit before this one has ended without failing.
    finished: AtomicU64,
    /// The steps that each unit may take, if the program counts them.
    share: Option<u64>,
    leftovers: Mutex<Option<Box<Leftovers>>>,
}

impl<'r> Run<'r> {
    fn executable(&self) -> &'r Executable {
        &self.shared.executable
    }

    fn state(&self) -> &'r RegionState {
        &self.statements.states[self.id]
    }

    /// # Safety
    /// The place must be one that the statement's arguments or its verdict name, with the type that they give it.
    unsafe fn view(&self, place: Place) -> Value<'r> {
        // SAFETY: such a place lasts as long as the run, and the checks read only what no other element writes.
        unsafe { Value::new(self.types, place) }
    }

    #[inline]
    fn int(&self, argument: Argument) -> i64 {
        self.arguments.word(argument) as i64
    }

    /// The value at an argument that is an address. The one for a transform's results has none until the join.
    #[inline]
    fn argument(&self, argument: Argument) -> Option<Value<'r>> {
        let place = match self.entry.places[argument]? {
            PlaceType::Static(ty) => self.arguments.address(argument).typed(ty),
            PlaceType::Wide => self.arguments.wide(argument),
        };
        // SAFETY: the element's function takes the argument as the address of such a place.
        Some(unsafe { self.view(place) })
    }

    /// This run and those around it, each with the position that it is at.
    fn lineage(&self, position: u64) -> impl Iterator<Item = (&Run<'_>, u64)> {
        std::iter::successors(Some((self, position)), |(run, _)| run.outer.map(|(outer, _, at)| (outer, at)))
    }
}

impl Statements {
    /// The statement and its length, if it can run as a [`Brief`] one and is too small to share out.
    ///
    /// # Safety
    /// The arguments must be the statement's.
    #[inline(always)]
    unsafe fn brief(&self, machine: &Machine<'_>, id: RegionId, arguments: Operands<'_>) -> Option<(&Brief, u64)> {
        let (brief, settings) = (self.plans[id].get()?.brief.as_ref()?, &machine.shared.settings);
        // SAFETY: the caller vouches for the arguments.
        let length = unsafe { brief.length(arguments) }?;
        let expected = self.states[id].cost().map_or(f64::INFINITY, |nanos| nanos * length as f64);
        let is_small = length <= MOST_BRIEF_ELEMENTS && !settings.pool.is_worth_sharing(expected);
        (is_small && !settings.keeps_stats).then_some((brief, length))
    }

    /// # Safety
    /// As for [`Regions::run`].
    #[inline(never)]
    unsafe fn run_within(
        &self,
        outer: Option<&Run<'_>>,
        machine: &mut Machine<'_>,
        id: RegionId,
        operands: Operands<'_>,
    ) -> Outcome {
        let program = &machine.executable.program;
        let mut arrays = SmallVec::new();
        let mut run = Run {
            statements: self,
            shared: machine.shared,
            types: machine.types,
            id,
            region: &program.module.regions[id],
            verdict: &program.effects.verdicts[id],
            entry: self.plans[id].get_or_init(|| EntryPlan::new(machine.executable, id)),
            arguments: operands.from(1),
            plan: Plan::EMPTY,
            arrays: &[],
            is_in_place: program.effects.verdicts[id].is_in_place,
            admitted: None,
            results: None,
            outer: outer.zip(machine.task()).map(|(outer, task)| (outer, task.unit(), task.position())),
            limit: AtomicU64::new(u64::MAX),
            finished: AtomicU64::new(0),
            share: None,
            leftovers: Mutex::new(None),
        };
        run.judge(machine)?;
        run.find_arrays(machine, &mut arrays)?;
        run.arrays = &arrays;
        run.check(machine)?;
        machine.take_steps(run.plan.length)?;
        // SAFETY: the first operand is room for the results.
        unsafe { run.make_results(machine, operands.address(0)) }?;
        run.share_steps(machine);
        run.run_tasks(machine);
        run.join(machine)
    }
}

impl Regions for Statements {
    unsafe fn run(&self, machine: &mut Machine<'_>, id: RegionId, operands: Operands<'_>) -> Outcome {
        let arguments = operands.from(1);
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match self.brief(machine, id, arguments) {
                Some((brief, length)) => brief.run(machine, arguments, length),
                None => self.run_within(None, machine, id, operands),
            }
        }
    }
}

impl Regions for Run<'_> {
    unsafe fn run(&self, machine: &mut Machine<'_>, id: RegionId, operands: Operands<'_>) -> Outcome {
        // SAFETY: the caller vouches for the operands.
        unsafe { self.statements.run_within(Some(self), machine, id, operands) }
    }
}
