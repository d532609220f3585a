//! One running script: its globals, its memory, and the calls that the host makes into it.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use abreast_compiler::id::Table;
use abreast_compiler::ir::GlobalId;
use abreast_compiler::region::RegionId;
use abreast_compiler::source::{FileId, Span};
use abreast_compiler::types::TypeId;
use abreast_runtime::Pool;
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::control::error::{Cause, Error, ErrorKind, Limit, Outcome, Raised};
use crate::control::floats::DefaultFloats;
use crate::control::limits::Limits;
use crate::execute::executable::Executable;
use crate::execute::lanes::{Shortcuts, Vectors};
use crate::execute::machine::{Machine, Resources};
use crate::execute::tier::Tier;
use crate::host::Holdings;
use crate::memory::{Address, Allocator, Block, Budget};
use crate::region::{RegionState, RegionStats};

#[derive(Clone)]
pub struct Settings {
    pub pool: Arc<Pool>,
    pub tier: Tier,
    pub vectors: Vectors,
    /// Every loop that can runs on lanes at once, however short it is and whichever is faster.
    pub forces_lanes: bool,
    /// Measure each parallel loop, and each copy that a write causes.
    pub keeps_stats: bool,
    /// The host will drop the script after an uncaught error, so a failed loop's writes need not be put back for it.
    pub ends_on_error: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub regions: Vec<RegionStats>,
    /// Where writes had to copy a container first, and how many bytes: the most first.
    pub copies: Vec<(Span, u64)>,
}

/// What a run of the top level is to do. It never gives a global a second first value.
pub enum Pending {
    Everything,
    /// Every global, and the statements of each file from an offset on.
    From(Vec<u32>),
    /// These globals alone.
    Globals(HashSet<GlobalId>),
}

/// What all the threads that run one script have in common.
pub struct Shared {
    pub executable: Arc<Executable>,
    pub settings: Settings,
    pub limits: Limits,
    pub deadline: Option<Instant>,
    pub globals: Address,
    pub regions: Table<RegionId, RegionState>,
    /// Counts entries of regions, so that a body can tell the objects that it made.
    pub clock: AtomicU64,
    /// How many of the loops that are running have had an element fail. While none has, no poll need look at each.
    pub failed_runs: AtomicU64,
    /// The bytes copied on behalf of each instruction, if stats are kept.
    pub copies: Mutex<HashMap<u32, u64>>,
    pub(crate) holdings: Holdings,
    /// What host functions keep for this script, and for those that take its state.
    pub(crate) attachments: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
    pub(crate) pending: Pending,
    /// The blocks whose new fields a reload is filling in. A write would go to a copy, whose own would stay blank.
    pub(crate) unfinished: HashSet<Block>,
    budget: Arc<Budget>,
    /// The resources of helpers that have no task at the moment.
    #[expect(clippy::vec_box, reason = "one is taken and put back for each task, which should not move its bytes")]
    spare: Mutex<Vec<Box<Resources>>>,
}

impl Shared {
    pub fn is_pending(&self, file: FileId, offset: u32) -> bool {
        match &self.pending {
            Pending::Everything => true,
            Pending::From(firsts) => offset >= firsts[file.0 as usize],
            Pending::Globals(_) => false,
        }
    }

    fn new_resources(&self) -> Box<Resources> {
        let allocator = Allocator::new(self.budget.clone(), !self.settings.pool.is_stressed());
        Box::new(Resources {
            allocator,
            stack: Default::default(),
            leases: Default::default(),
            scratch: Default::default(),
            sampling_phase: 0,
            bytes_handled: 0,
            lanes: None,
            shortcuts: Shortcuts::new(self.executable.kernels.len()),
        })
    }

    pub fn with_resources<T>(&self, work: impl FnOnce(&mut Resources) -> T) -> T {
        let (_floats, spare) = (DefaultFloats::enter(), self.spare.lock().pop());
        let mut resources = spare.unwrap_or_else(|| self.new_resources());
        let result = work(&mut resources);
        self.spare.lock().push(resources);
        result
    }
}

/// A running script: its globals and its memory, which no other script shares.
pub struct Script {
    pub(crate) shared: Shared,
    pub(crate) resources: Box<Resources>,
    /// Every global is defined, which the script's functions rely on.
    pub(crate) is_ready: bool,
    /// The memory that `shared.globals` leads to.
    _globals: Vec<u64>,
}

impl Script {
    /// A script whose top-level statements have not run yet.
    pub(crate) fn new(executable: Arc<Executable>, settings: Settings, limits: Limits) -> Self {
        let mut globals = vec![0; executable.globals_words()];
        let shared = Shared {
            regions: executable.regions.iter().map(|_| RegionState::default()).collect(),
            budget: Arc::new(Budget::new(limits.memory_cap, limits.failing_allocation)),
            executable,
            settings,
            limits,
            deadline: None,
            globals: Address::of(&mut globals),
            clock: AtomicU64::new(0),
            failed_runs: AtomicU64::new(0),
            copies: Mutex::default(),
            spare: Mutex::default(),
            holdings: Holdings::default(),
            attachments: Arc::default(),
            pending: Pending::Everything,
            unfinished: HashSet::new(),
        };
        Self { resources: shared.new_resources(), shared, is_ready: false, _globals: globals }
    }

    pub(crate) fn executable(&self) -> &Arc<Executable> {
        &self.shared.executable
    }

    /// Runs the top-level statements, from a state in which no global is defined.
    pub fn run(&mut self) -> Result<(), Error> {
        self.clear();
        self.shared.attachments = Arc::default();
        self.run_top_level(Pending::Everything)?;
        self.is_ready = true;
        Ok(())
    }

    pub(crate) fn run_top_level(&mut self, pending: Pending) -> Result<(), Error> {
        self.shared.pending = pending;
        self.with_machine(|machine| machine.call(machine.executable.program.module.main, &[]).map(|_| ()))
    }

    #[inline]
    pub(crate) fn check_ready(&self) -> Result<(), Error> {
        if self.is_ready {
            Ok(())
        } else {
            Err(Error::usage("the script's top-level statements have not run to their end, or it has finished"))
        }
    }

    /// Drops the globals, last first, running their destructors.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.is_ready = false;
        self.with_machine(|machine| {
            let executable = machine.executable;
            if !machine.types.has_destructors() {
                return Ok(());
            }
            let may_destruct =
                |ty: TypeId| machine.types.traits(ty).has_destructor || machine.types.traits(ty).has_links;
            let globals: Vec<_> = executable
                .program
                .module
                .definitions
                .iter()
                .filter(|&&global| may_destruct(machine.global(global).ty))
                .collect();
            globals.into_iter().rev().try_for_each(|&global| {
                drop_global(machine, global);
                machine.check_abort()
            })
        })
    }

    /// Frees all that the globals reach, cycles included, and runs no destructor.
    fn clear(&mut self) {
        self.is_ready = false;
        Machine::new(&self.shared, &mut self.resources).free_linked_state();
        self.drop_globals();
    }

    fn drop_globals(&mut self) {
        let mut machine = Machine::new(&self.shared, &mut self.resources);
        machine.is_silent = true;
        std::mem::take(&mut *self.shared.holdings.values.lock())
            .into_values()
            .for_each(|(block, ty)| machine.release(block, ty));
        self.shared.executable.program.module.globals.ids().rev().for_each(|global| drop_global(&mut machine, global));
    }

    /// The bytes that the script's values take.
    pub fn live_bytes(&mut self) -> u64 {
        for resources in self.shared.spare.get_mut().iter_mut().chain([&mut self.resources]) {
            resources.stack.shrink(&mut resources.allocator);
            resources.allocator.settle();
        }
        self.shared.budget.taken()
    }

    /// Drops every global without running destructors, and gives the bytes that are still alive: those of cycles.
    pub fn leaked_bytes(mut self) -> u64 {
        self.drop_globals();
        self.live_bytes()
    }

    pub fn stats(&self) -> Stats {
        let program = &self.shared.executable.program;
        let mut lines: HashMap<_, (Span, u64)> = HashMap::new();
        for (&instruction, &bytes) in self.shared.copies.lock().iter() {
            let origin = program.bytecode.origins[instruction as usize];
            let Some(frame) = program.frames(origin.function, origin.site).next() else { continue };
            let line =
                lines.entry((frame.span.file, program.sources.position(frame.span).line)).or_insert((frame.span, 0));
            *line = (line.0.min(frame.span), line.1 + bytes);
        }
        let mut copies: Vec<_> = lines.into_values().collect();
        copies.sort_by_key(|&(span, bytes)| (std::cmp::Reverse(bytes), span));
        let regions = self.shared.regions.entries().filter_map(|(id, state)| state.stats(&self.shared.executable, id));
        Stats { regions: regions.collect(), copies }
    }

    /// Runs script code on behalf of the host, under the limits.
    #[inline]
    pub(crate) fn with_machine<T>(&mut self, work: impl FnOnce(&mut Machine<'_>) -> Outcome<T>) -> Result<T, Error> {
        // An error is large, so it stays out of the way of the result.
        let mut error = None;
        self.attempt(work, &mut error)
            .map_err(|_| self.ended_by(error.expect("an attempt that fails leaves its error")))
    }

    #[inline(always)]
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Machine<'_>) -> Outcome<T>,
        error: &mut Option<Error>,
    ) -> Outcome<T> {
        let _floats = DefaultFloats::enter();
        self.shared.deadline = self.shared.limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut outermost = Outermost(ManuallyDrop::new(Machine::new(&self.shared, &mut self.resources)));
        let machine = &mut *outermost.0;
        machine.release_dropped();
        let started = if machine.shared.limits.is_cancelled() { machine.poll() } else { Ok(()) };
        let result = started.and_then(|()| work(machine)).and_then(|result| machine.check_abort().map(|()| result));
        result.inspect_err(|_| *error = Some(machine.outward_error()))
    }

    /// Passes on the error that has ended a call. If that is a cancellation, it is done with.
    #[cold]
    pub(crate) fn ended_by(&mut self, error: Error) -> Error {
        if error.kind == ErrorKind::Limit(Limit::Cancelled) {
            self.shared.limits.obey_cancellation();
        }
        error
    }
}

/// The machine for a call from the host. It owns nothing but its errors, and most calls should pay nothing to drop those.
struct Outermost<'m>(ManuallyDrop<Machine<'m>>);

impl Drop for Outermost<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.error.is_some() || self.0.pending_abort.is_some() {
            (self.0.error, self.0.pending_abort) = (None, None);
        }
    }
}

impl Machine<'_> {
    #[cold]
    fn outward_error(&mut self) -> Error {
        let (error, raised) = self.take_error();
        self.discard(raised);
        error
    }

    /// The pending error, as the host sees it and as it was raised.
    #[cold]
    pub(crate) fn take_error(&mut self) -> (Error, Box<Raised>) {
        let raised =
            self.pending_abort.take().or_else(|| self.error.take()).unwrap_or_else(|| Raised::new(Cause::Overtaken));
        self.error.take().into_iter().for_each(|error| self.discard(error));
        let thrown = self.thrown_text(&raised);
        (Error::new(&raised, &self.executable.program, thrown), raised)
    }
}

fn drop_global(machine: &mut Machine<'_>, global: GlobalId) {
    if machine.is_defined(global) {
        machine.set_defined(global, false);
        machine.drop_value(machine.global(global));
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Script").finish_non_exhaustive()
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        self.clear();
    }
}
