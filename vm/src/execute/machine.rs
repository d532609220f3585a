//! One thread's part in running a script: where its stack stands, its task, and its pending error.
//!
//! The machine is also the [`Runner`] that the operations on values call back into.

use abreast_compiler::ir::{FuncId, GlobalId};
use abreast_compiler::types::{ClassKind, TypeId, Types};

use super::interpreter::Top;
use super::{Executable, Kept, Resources, Shared, Steps, Task};
use crate::control::{Cause, Limit, Raised};
use crate::memory::{Address, Allocator};
use crate::value::{Failure, Outcome, Place, Runner, Stop, Store, Tracker, Values, object_of};

pub struct Machine<'m> {
    pub executable: &'m Executable,
    pub types: &'m Types,
    pub shared: &'m Shared,
    pub(super) own: &'m mut Resources,
    pub(super) globals: Address,
    pub(super) top: Top,
    /// How many more calls may be nested.
    pub(super) depth_left: u32,
    pub steps: Steps,
    /// The part of a parallel loop that this machine runs, if any.
    pub(super) task: Option<Task<'m>>,
    pub(super) error: Option<Box<Raised>>,
    /// An error from a copy or a drop, which cannot raise. The next poll does.
    pub(super) pending_abort: Option<Box<Raised>>,
    /// Values are being dropped with no destructors, and nothing may stop that.
    pub(super) is_silent: bool,
    /// How many calls of script code from the machine's own are under way.
    callbacks: u32,
}

impl<'m> Machine<'m> {
    /// A machine with nothing on its stack.
    #[inline(always)]
    pub fn new(shared: &'m Shared, own: &'m mut Resources) -> Self {
        Self::within(shared, own, None)
    }

    #[inline(always)]
    pub(super) fn within(shared: &'m Shared, own: &'m mut Resources, task: Option<Task<'m>>) -> Self {
        Self {
            executable: &shared.executable,
            types: &shared.executable.program.module.types,
            shared,
            own,
            globals: shared.globals(),
            top: Top::Bottom,
            depth_left: shared.limits.call_depth,
            steps: Steps::UNLIMITED,
            task,
            error: None,
            pending_abort: None,
            is_silent: false,
            callbacks: 0,
        }
    }

    #[inline(always)]
    pub fn values(&mut self) -> Values<'_, Self> {
        Values::new(self.types, &self.executable.shapes, self)
    }

    #[inline(always)]
    pub fn allocator(&mut self) -> &mut Allocator {
        &mut self.own.store.allocator
    }

    pub fn caches(&mut self) -> &mut Vec<Kept> {
        &mut self.own.caches
    }

    /// The size of an array's or a string's elements, or of a map's values.
    pub fn stride(&self, ty: TypeId) -> u32 {
        self.executable.shapes[ty].stride
    }

    /// Drops the errors that are left, which is all that a machine with no task owns.
    #[inline(always)]
    pub fn forget_errors(&mut self) {
        if self.error.is_some() || self.pending_abort.is_some() {
            (self.error, self.pending_abort) = (None, None);
        }
    }

    /// Calls script code from an operation or a host function, whose frames stay on the native stack meanwhile. In a
    /// recursion they count against the memory cap, and aborting the run ends that at the next level.
    ///
    /// # Safety
    /// As for [`Self::call`].
    #[inline]
    pub unsafe fn call_back(&mut self, function: FuncId, arguments: &[u64]) -> Outcome<u64> {
        const FREE_LEVELS: u32 = 16;
        const BYTES_PER_LEVEL: u64 = 2 << 10;
        let is_deep = self.callbacks >= FREE_LEVELS && !self.is_silent;
        let is_charged = is_deep && self.allocator().charge(BYTES_PER_LEVEL);
        if is_deep && !is_charged {
            self.abort(Raised::new(Cause::Limit(Limit::Memory)));
        }
        self.callbacks += 1;
        // SAFETY: the caller vouches for the arguments.
        let outcome = unsafe { self.call(function, arguments) };
        self.callbacks -= 1;
        if is_charged {
            self.allocator().refund(BYTES_PER_LEVEL);
        }
        outcome
    }

    /// An error that leaves a destructor ends the run.
    #[cold]
    fn leave_destructor(&mut self, mut raised: Box<Raised>) {
        if raised.can_be_caught() {
            let message = format!("an error left a destructor: {}", self.error_text(&raised));
            let cause = std::mem::replace(&mut raised.cause, Cause::Fatal(message));
            self.discard(Raised::new(cause));
        }
        self.abort(raised);
    }

    pub fn check_global(&mut self, global: GlobalId) -> Outcome {
        if self.shared.is_defined(global) {
            return Ok(());
        }
        let name = &self.executable.program.module.globals[global].name;
        Err(self.fail(format!("global '{name}' is used before its declaration has run, or after the script has ended")))
    }
}

#[expect(unsafe_op_in_unsafe_fn, reason = "the value layer's contract covers each place and argument")]
impl Runner for Machine<'_> {
    #[inline(always)]
    fn store(&mut self) -> &mut Store {
        &mut self.own.store
    }

    #[inline(always)]
    fn tracker(&mut self) -> &mut Tracker {
        match &mut self.task {
            Some(task) => &mut task.tracker,
            None => &mut self.own.tracker,
        }
    }

    fn raise_failure(&mut self, failure: Failure) -> Stop {
        self.raise(failure.into())
    }

    fn abort_with(&mut self, failure: Failure) {
        self.abort(Raised::new(failure.into()));
    }

    #[inline]
    fn spend(&mut self, bytes: u64) -> Outcome {
        Machine::spend(self, bytes)
    }

    #[inline]
    fn spend_later(&mut self, bytes: u64) {
        Machine::spend_later(self, bytes);
    }

    #[inline]
    fn take_steps(&mut self, count: u64) -> Outcome {
        Machine::take_steps(self, count)
    }

    unsafe fn before_copy(&mut self, place: Place) -> Outcome {
        let block = place.address.block();
        if !self.shared.unfinished.is_empty() && self.shared.unfinished.contains(&block) {
            let name = self.types.name(place.ty);
            return Err(self.fail(format!(
                "an initializer writes a value of type {name} while that is being given its new fields"
            )));
        }
        if self.shared.settings.keeps_stats
            && let Some(instruction) = self.current_instruction()
        {
            let bytes = if self.types.is_sequence(place.ty) {
                block.length() * u64::from(self.stride(place.ty))
            } else {
                self.types.size(object_of(block).ty).into()
            };
            *self.shared.copies.lock().entry(instruction).or_default() += bytes;
        }
        Ok(())
    }

    fn set_silent(&mut self, is_silent: bool) -> bool {
        std::mem::replace(&mut self.is_silent, is_silent)
    }

    unsafe fn call_method(&mut self, method: FuncId, arguments: &[u64]) -> Outcome<u64> {
        self.check_abort()?;
        self.call_back(method, arguments)
    }

    unsafe fn call_destructor(&mut self, destructor: FuncId, object: Address, kind: ClassKind) {
        let (is_ending, arguments) = (self.is_ending(), [object.to_word()]);
        if is_ending && kind != ClassKind::Frame {
            return;
        }
        let (was_silent, unwinding) = (self.set_silent(is_ending), self.error.take());
        _ = match kind {
            ClassKind::Frame => self.call(destructor, &arguments),
            _ => self.call_back(destructor, &arguments),
        };
        self.is_silent = was_silent;
        if let Some(raised) = std::mem::replace(&mut self.error, unwinding) {
            self.leave_destructor(raised);
        }
    }
}
