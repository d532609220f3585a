//! A script as this layer sees it: its globals and its heap, and the way to run code on them.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use abreast_compiler::ir::GlobalId;
use abreast_compiler::types::TypeId;
use web_time::Instant;

use super::migration::{Described, LoadedKeys};
use crate::control::{Allowance, DefaultFloats, Error, ErrorKind, Limit, Limits};
use crate::execute::{Executable, Machine, Pending, Resources, Settings, Shared, Steps};
use crate::memory::{Block, Counting, Heap, HeapSettings};
use crate::region::Statements;
use crate::value::Outcome;

/// Dropping it frees all its memory at once, and runs no destructor.
pub struct Instance {
    pub shared: Shared,
    pub statements: Arc<Statements>,
    /// Those of the calling thread.
    pub(super) resources: Box<Resources>,
    /// Every global is defined, which the script's functions rely on.
    pub(super) is_ready: bool,
    /// The total over all the script's calls.
    pub steps_used: u64,
    pub(super) described: Option<Arc<Described>>,
    pub(super) loaded_keys: LoadedKeys,
}

impl Instance {
    /// One whose top-level statements have not run yet.
    pub fn new(executable: Arc<Executable>, settings: Settings, limits: Limits) -> Self {
        let heap = Heap::new(HeapSettings {
            cap: limits.memory_cap,
            threads: settings.pool.threads(),
            is_checked: settings.pool.is_stressed(),
            failing_allocation: limits.failing_allocation,
        });
        Self::in_heap(executable, settings, limits, Arc::new(heap))
    }

    pub(super) fn in_heap(executable: Arc<Executable>, settings: Settings, limits: Limits, heap: Arc<Heap>) -> Self {
        let statements = Arc::new(Statements::new(&executable));
        Self::with(Shared::new(executable, settings, limits, statements.clone(), heap), statements)
    }

    fn with(shared: Shared, statements: Arc<Statements>) -> Self {
        Self {
            resources: shared.new_resources(Counting::Plain),
            shared,
            statements,
            is_ready: false,
            steps_used: 0,
            described: None,
            loaded_keys: LoadedKeys::new(),
        }
    }

    pub fn executable(&self) -> &Arc<Executable> {
        &self.shared.executable
    }

    /// Runs the top-level statements, from a state in which no global is defined.
    pub fn run(&mut self) -> Result<(), Error> {
        let Shared { executable, settings, limits, regions, heap, holdings, copies, .. } = &mut self.shared;
        let mut blank = Shared::new(
            executable.clone(),
            settings.clone(),
            limits.clone(),
            regions.clone(),
            Arc::new(heap.successor()),
        );
        blank.holdings.registry = holdings.registry.clone();
        blank.copies = std::mem::take(copies);
        *self = Self::with(blank, self.statements.clone());
        self.run_top_level(Pending::Everything)?;
        self.is_ready = true;
        Ok(())
    }

    pub fn run_top_level(&mut self, pending: Pending) -> Result<(), Error> {
        self.check_can_count(&self.shared.limits)?;
        self.shared.pending = pending;
        // SAFETY: the top level takes no arguments.
        self.with_machine(|machine| unsafe { machine.call(machine.executable.program.module.main, &[]) }.map(|_| ()))
    }

    /// A budget that nothing counts against would be no limit at all.
    pub fn check_can_count(&self, limits: &Limits) -> Result<(), Error> {
        if limits.allowance(true).steps.is_some() && !self.executable().program.module.counts_steps {
            return Err(Error::usage("a budget of steps needs a program that counts them: call Engine::count_steps"));
        }
        Ok(())
    }

    #[inline]
    pub fn check_ready(&self) -> Result<(), Error> {
        if self.is_ready {
            Ok(())
        } else {
            Err(Error::usage("the script's top-level statements have not run to their end, or it has finished"))
        }
    }

    /// Drops the globals, last first, running their destructors and those of the cycles that die with them.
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
                .filter(|&&global| may_destruct(machine.shared.global(global).ty))
                .collect();
            machine.collect_cycles()?;
            globals.into_iter().rev().try_for_each(|&global| {
                drop_global(machine, global);
                let has_links = machine.types.traits(machine.shared.global(global).ty).has_links;
                if has_links { machine.collect_cycles() } else { machine.check_abort() }
            })
        })
    }

    /// Drops the globals and what the host holds, and runs no destructor.
    pub fn drop_roots(&mut self) {
        self.is_ready = false;
        let held = std::mem::take(self.shared.holdings.values.get_mut());
        // SAFETY: the table had a count of each block.
        unsafe { self.release_silently(held.into_values()) };
        let globals = self.executable().program.module.globals.ids();
        Machine::new(&self.shared, &mut self.resources).silently(|machine| {
            globals.rev().for_each(|global| drop_global(machine, global));
            _ = machine.collect_cycles();
        });
    }

    /// # Safety
    /// The caller must have a count of each block, which must be of its type.
    pub(super) unsafe fn release_silently(&mut self, blocks: impl Iterator<Item = (Block, TypeId)>) {
        let mut machine = Machine::new(&self.shared, &mut self.resources);
        // SAFETY: the caller vouches for the blocks.
        machine.silently(|machine| blocks.for_each(|(block, ty)| unsafe { machine.values().release(block, ty) }));
    }

    pub fn live_bytes(&mut self) -> u64 {
        self.shared.live_bytes(&mut self.resources)
    }

    /// Runs script code on behalf of the host, under the limits.
    #[inline]
    pub fn with_machine<T>(&mut self, work: impl FnOnce(&mut Machine<'_>) -> Outcome<T>) -> Result<T, Error> {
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
        let Allowance { timeout, steps } = self.shared.limits.allowance(!self.is_ready);
        // A script may stand at a breakpoint for any length of time.
        let timeout = timeout.filter(|_| self.shared.settings.watcher.is_none());
        self.shared.deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut outermost = Outermost(ManuallyDrop::new(Machine::new(&self.shared, &mut self.resources)));
        let machine = &mut *outermost.0;
        machine.steps = steps.map_or(Steps::UNLIMITED, Steps::new);
        machine.start_sampling();
        machine.release_dropped();
        let started = if machine.shared.limits.is_cancelled() { machine.poll() } else { Ok(()) };
        let result = started.and_then(|()| work(machine)).and_then(|result| machine.check_abort().map(|()| result));
        machine.end_sampled_call();
        if result.is_err() {
            *error = Some(outward_error(machine));
        }
        self.steps_used = self.steps_used.saturating_add(machine.steps.used());
        result
    }

    /// Passes on the error that has ended a call. If that is a cancellation, it is done with.
    #[cold]
    pub fn ended_by(&mut self, error: Error) -> Error {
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
        self.0.forget_errors();
    }
}

#[cold]
fn outward_error(machine: &mut Machine<'_>) -> Error {
    let (error, raised) = machine.take_error();
    machine.discard(raised);
    error
}

fn drop_global(machine: &mut Machine<'_>, global: GlobalId) {
    let shared = machine.shared;
    if shared.is_defined(global) {
        // SAFETY: no script code is running, and a global that is defined holds a value.
        unsafe {
            shared.set_defined(global, false);
            machine.values().drop_value(shared.global(global));
        }
    }
}
