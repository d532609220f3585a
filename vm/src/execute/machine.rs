//! One thread's part in running a script: its stack, its allocator, its pending error, and the poll that stops it.
//!
//! Every tier polls at calls and loops, after a fixed amount of work. That one check serves deadlines, cancellation,
//! stopping the elements after a failed one, and waking helpers.

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::arith::Fault;
use abreast_compiler::ir::{FuncId, GlobalId};
use abreast_compiler::types::Types;

use crate::control::error::{Cause, Limit, Outcome, Raised, Stop};
use crate::execute::executable::Executable;
use crate::execute::interpreter::{Stack, Top};
use crate::execute::lanes::{Lanes, Shortcuts};
use crate::memory::{Address, Allocator, Counting, Place};
use crate::region::Task;
use crate::script::{Pending, Shared};
use crate::value::Leases;
use crate::value::Scratch;

/// What a thread keeps from one task to the next.
pub struct Resources {
    pub allocator: Allocator,
    pub stack: Stack,
    pub leases: Leases,
    pub scratch: Scratch,
    pub sampling_phase: u32,
    /// The bytes that out-of-line operations have gone through since one of them last looked at the limits.
    pub bytes_handled: u64,
    pub lanes: Option<Box<Lanes>>,
    pub shortcuts: Shortcuts,
}

pub struct Machine<'m> {
    pub executable: &'m Executable,
    pub types: &'m Types,
    pub shared: &'m Shared,
    pub own: &'m mut Resources,
    pub globals: Address,
    pub top: Top,
    /// How many more calls may be nested.
    pub depth_left: u32,
    pub counting: Counting,
    /// The part of a parallel loop that this machine runs, if any.
    pub task: Option<Task<'m>>,
    pub error: Option<Box<Raised>>,
    /// An error from a copy or a drop, which cannot raise. The next poll does.
    pub pending_abort: Option<Box<Raised>>,
    /// Values are being dropped with no destructors, and nothing may stop that.
    pub is_silent: bool,
    /// How many calls of script code from the machine's own are under way.
    callbacks: u32,
    /// How many coroutines are dropping their locals, each for the one before.
    pub abandoning: u32,
}

impl<'m> Machine<'m> {
    /// A machine with nothing on its stack.
    #[inline(always)]
    pub fn new(shared: &'m Shared, own: &'m mut Resources) -> Self {
        Self::within(shared, own, None)
    }

    #[inline(always)]
    pub fn within(shared: &'m Shared, own: &'m mut Resources, task: Option<Task<'m>>) -> Self {
        Self {
            executable: &shared.executable,
            types: &shared.executable.program.module.types,
            shared,
            own,
            globals: shared.globals,
            top: Top::Bottom,
            depth_left: shared.limits.call_depth,
            counting: Counting::Plain,
            task,
            error: None,
            pending_abort: None,
            is_silent: false,
            callbacks: 0,
            abandoning: 0,
        }
    }

    /// Makes an error pending. One that has been waiting for a poll goes before it.
    #[cold]
    pub fn raise(&mut self, cause: Cause) -> Stop {
        let raised = Raised::new(cause);
        match self.pending_abort.take() {
            Some(abort) => {
                self.discard(raised);
                self.resume(abort)
            }
            None => self.resume(raised),
        }
    }

    /// Goes on with an error that has been raised already.
    #[cold]
    pub fn resume(&mut self, raised: Box<Raised>) -> Stop {
        self.error.replace(raised).into_iter().for_each(|older| self.discard(older));
        Stop
    }

    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) -> Stop {
        self.raise(Cause::Message(message.into()))
    }

    #[cold]
    pub fn fault(&mut self, fault: Fault) -> Stop {
        self.fail(fault.to_string())
    }

    #[cold]
    pub fn out_of_memory(&mut self) -> Stop {
        self.raise(Cause::Limit(Limit::Memory))
    }

    #[cold]
    pub fn out_of_bounds(&mut self, index: u64, length: u64) -> Stop {
        self.fail(format!("Array index {} out of bounds for array of size {length}", index as i64))
    }

    /// Has the next poll raise an error.
    #[cold]
    pub fn abort(&mut self, raised: Box<Raised>) {
        self.pending_abort.get_or_insert(raised);
        self.task.iter_mut().for_each(|task| task.is_interrupted = true);
    }

    /// Drops an error that nobody will see.
    #[expect(clippy::boxed_local, reason = "errors always travel in boxes")]
    pub fn discard(&mut self, raised: Box<Raised>) {
        if let Cause::Thrown(mut words) = raised.cause {
            self.silently(|machine| {
                machine.drop_value(Address::of(&mut words).typed(abreast_compiler::types::TypeId::VAR))
            });
        }
    }

    pub fn silently<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_silent = std::mem::replace(&mut self.is_silent, true);
        let result = work(self);
        self.is_silent = was_silent;
        result
    }

    /// Whether the run is ending, or the element is, in a way that lets no more script code run.
    pub fn is_ending(&self) -> bool {
        self.is_silent
            || self.pending_abort.is_some()
            || self.error.as_ref().is_some_and(|error| !error.can_be_caught())
    }

    /// Raises the error that waits for a poll, if there is one.
    #[inline]
    pub fn check_abort(&mut self) -> Outcome {
        match self.pending_abort.take_if(|_| !self.is_silent) {
            Some(abort) => Err(self.resume(abort)),
            None => Ok(()),
        }
    }

    #[cold]
    pub fn poll(&mut self) -> Outcome {
        self.check_abort()?;
        self.reason_to_stop().map_or(Ok(()), |cause| Err(self.raise(cause)))
    }

    /// Fuel counts rounds and calls, however long each takes. So an operation whose time grows with its data says here
    /// how many bytes it is about to go through, and may be stopped first.
    #[inline]
    pub fn spend(&mut self, bytes: u64) -> Outcome {
        const BYTES_BETWEEN_CHECKS: u64 = 256 << 10;
        self.own.bytes_handled = self.own.bytes_handled.saturating_add(bytes);
        if self.own.bytes_handled < BYTES_BETWEEN_CHECKS { Ok(()) } else { self.check_interruption() }
    }

    #[cold]
    fn check_interruption(&mut self) -> Outcome {
        self.own.bytes_handled = 0;
        if !self.is_silent
            && let Some(limit) = self.shared.limits.interruption(self.shared.deadline)
        {
            return Err(self.raise(Cause::Limit(limit)));
        }
        Ok(())
    }

    /// Calls script code from an operation or a host function, whose frames stay on the native stack meanwhile. In a
    /// recursion they count against the memory cap, and aborting the run ends that at the next level.
    #[inline]
    pub fn call_back(&mut self, function: FuncId, arguments: &[u64]) -> Outcome<u64> {
        const FREE_LEVELS: u32 = 16;
        const BYTES_PER_LEVEL: u64 = 2 << 10;
        let is_deep = self.callbacks >= FREE_LEVELS && !self.is_silent;
        let is_charged = is_deep && self.own.allocator.charge(BYTES_PER_LEVEL);
        if is_deep && !is_charged {
            self.abort(Raised::new(Cause::Limit(Limit::Memory)));
        }
        self.callbacks += 1;
        let outcome = self.call(function, arguments);
        self.callbacks -= 1;
        if is_charged {
            self.own.allocator.refund(BYTES_PER_LEVEL);
        }
        outcome
    }

    /// With no reason, a task offers work to idle threads.
    #[cold]
    pub fn reason_to_stop(&mut self) -> Option<Cause> {
        let has_failures = self.shared.failed_runs.load(Relaxed) > 0;
        match &mut self.task {
            _ if self.is_silent => None,
            _ if let Some(limit) = self.shared.limits.interruption(self.shared.deadline) => Some(Cause::Limit(limit)),
            Some(task) if has_failures && task.is_overtaken() => Some(Cause::Overtaken),
            task => {
                task.iter_mut().for_each(Task::offer_work);
                None
            }
        }
    }

    /// Whether this run of the top level is to give the global its first value.
    pub fn is_due(&self, global: GlobalId) -> bool {
        let is_wanted = !matches!(&self.shared.pending, Pending::Globals(wanted) if !wanted.contains(&global));
        is_wanted && !self.is_defined(global)
    }

    pub fn is_defined(&self, global: GlobalId) -> bool {
        self.globals.offset(self.executable.flag_offset(global)).read::<u8>() != 0
    }

    pub fn set_defined(&self, global: GlobalId, is_defined: bool) {
        self.globals.offset(self.executable.flag_offset(global)).write(u8::from(is_defined));
    }

    pub fn global(&self, global: GlobalId) -> Place {
        let global = &self.executable.program.module.globals[global];
        self.globals.offset(global.offset.into()).typed(global.ty)
    }

    pub fn check_global(&mut self, global: GlobalId) -> Outcome {
        if self.is_defined(global) {
            return Ok(());
        }
        let name = &self.executable.program.module.globals[global].name;
        Err(self.fail(format!("global '{name}' is used before its declaration has run, or after the script has ended")))
    }
}
