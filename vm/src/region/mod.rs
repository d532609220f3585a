//! One parallel statement, in the order that it happens: the checks on entry, the tasks, and the join.
//!
//! One mechanism serves every form. Work is counted in *units*: elements, or a reduction's chunks. Scheduling never
//! decides a result, since chunks, random streams and the first error are all functions of positions.

mod enter;
mod guard;
mod hosted;
mod join;
mod overlap;
mod shares;
mod stats;
mod task;
mod undo;

use std::sync::atomic::AtomicU64;

use abreast_compiler::effects::Verdict;
use abreast_compiler::ir::Op;
use abreast_compiler::program::Program;
use abreast_compiler::region::{Region, RegionId};
use abreast_compiler::vector::KernelId;
use parking_lot::Mutex;
use smallvec::SmallVec;

pub use self::stats::{RegionState, RegionStats};
pub use self::task::Task;

use self::enter::Admitted;
use self::join::Leftovers;
use crate::control::error::Outcome;
use crate::execute::machine::Machine;
use crate::execute::operations::Operands;
use crate::memory::Place;

/// What is worked out once about a region.
pub struct RegionCode {
    /// An element can fail in a way that a script could catch.
    can_raise: bool,
    has_task_of_chunks: bool,
    /// The kernel that runs its units on lanes.
    kernel: Option<KernelId>,
}

impl RegionCode {
    pub fn new(program: &Program, region: RegionId) -> Self {
        let element = &program.module.functions[program.module.regions[region].element];
        Self {
            has_task_of_chunks: program.module.regions[region].form.has_task_of_chunks(&program.module.types),
            kernel: program.loops.of_regions.get(&region).copied(),
            can_raise: element.placed().any(|value| element.can_raise(value) && element.insts[value].op != Op::Poll),
        }
    }
}

/// One execution of a statement, which all its tasks share.
pub struct Run<'r> {
    id: RegionId,
    region: &'r Region,
    verdict: &'r Verdict,
    arguments: Operands<'r>,
    /// How many elements there are, and how many make a unit.
    length: u64,
    unit: u64,
    /// The ranges, then the outputs. A `var` has been opened.
    arrays: SmallVec<[Place; 4]>,
    admitted: Admitted,
    /// The array that a transform or a reduction constructs.
    results: Option<Place>,
    /// The run that this one is nested in, with the unit and the position there.
    outer: Option<(&'r Run<'r>, u64, u64)>,
    /// The objects that were made since then are the body's own.
    entered_at: u64,
    /// The units from this one on need not run.
    limit: AtomicU64,
    /// Every unit before this one has ended without failing.
    finished: AtomicU64,
    leftovers: Mutex<Option<Box<Leftovers>>>,
}

impl Run<'_> {
    fn unit_of(&self, position: u64) -> u64 {
        if self.unit == 1 { position } else { position / self.unit }
    }

    fn units(&self) -> u64 {
        if self.unit == 1 { self.length } else { self.length.div_ceil(self.unit) }
    }
}

impl Machine<'_> {
    /// The operands are the address for a result, then the region's arguments.
    pub fn parallel(&mut self, id: RegionId, operands: Operands<'_>) -> Outcome {
        self.check_abort()?;
        let program = &self.executable.program;
        let mut run = Run {
            id,
            region: &program.module.regions[id],
            verdict: &program.effects.verdicts[id],
            arguments: operands.from(1),
            length: 0,
            unit: 1,
            arrays: SmallVec::new(),
            admitted: Admitted::default(),
            results: None,
            outer: self.task.as_ref().map(Task::whereabouts),
            entered_at: 0,
            limit: AtomicU64::new(u64::MAX),
            finished: AtomicU64::new(0),
            leftovers: Mutex::new(None),
        };
        self.enter_region(&mut run, operands)?;
        self.run_tasks(&run);
        self.join(&mut run)
    }
}
