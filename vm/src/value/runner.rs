//! What the operations on values ask of the layer that runs script code. These are the only calls that go up to it.

use abreast_compiler::arith::Fault;
use abreast_compiler::ir::FuncId;
use abreast_compiler::types::{ClassKind, TypeId};

use super::{Claims, Place, Store, Tracker, Values};
use crate::memory::{Address, Block};

/// Says that script code must be left. The reason waits in the runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop;

pub type Outcome<T = ()> = Result<T, Stop>;

/// Why an operation cannot be done.
pub enum Failure {
    /// A script can catch it.
    Message(String),
    NullUse,
    Fatal(String),
    OutOfMemory,
}

pub trait Runner: ParallelRules {
    fn store(&mut self) -> &mut Store;

    /// The script's, or in a parallel body, the task's.
    fn tracker(&mut self) -> &mut Tracker;

    fn raise_failure(&mut self, failure: Failure) -> Stop;

    /// For a copy or a drop, which cannot raise: has the next poll do so.
    fn abort_with(&mut self, failure: Failure);

    /// Says how many bytes an operation is about to go through. It may be stopped first.
    fn spend(&mut self, bytes: u64) -> Outcome;

    /// The same for an operation that cannot raise. If the run must stop, the next poll sees to that.
    fn spend_later(&mut self, bytes: u64);

    /// Pays for work whose amount depends on values alone, if the program counts steps.
    fn take_steps(&mut self, count: u64) -> Outcome;

    /// A write is about to copy a block that is shared. It may be refused.
    unsafe fn before_copy(&mut self, place: Place) -> Outcome;

    /// Turns destructors off or on, and tells whether they were off.
    fn set_silent(&mut self, is_silent: bool) -> bool;

    /// Calls a class's `to_string` or `operator==`, with the arguments that its typed code expects.
    unsafe fn call_method(&mut self, method: FuncId, arguments: &[u64]) -> Outcome<u64>;

    /// Runs a destructor, unless the run is ending. A frame's always runs, since that is how its locals are dropped.
    unsafe fn call_destructor(&mut self, destructor: FuncId, object: Address, kind: ClassKind);
}

/// What differs for a value inside a parallel body.
pub trait ParallelRules {
    /// When the innermost loop was entered, which is what a new object is stamped with. It is 0 outside any.
    fn entered_at(&self) -> u64;

    fn is_in_body(&self) -> bool;

    /// Whether no other thread can be reading a container of this type that a lease leads into. `is_judged` says that
    /// the loop's verdict has looked at the lease.
    fn owns_leased(&self, container: TypeId, is_judged: bool) -> bool;

    /// What the running element has claimed, in a parallel loop.
    fn claims(&mut self) -> Option<&mut Claims>;

    /// Raises unless the body may go through a handle that it has found in a `var`.
    unsafe fn check_may_follow(&mut self, object: Block, writes: bool) -> Outcome;

    /// Takes over a release that must wait until the loop has ended, and tells whether this is one.
    unsafe fn postpone_release(&mut self, block: Block, ty: TypeId) -> bool;
}

impl<R: Runner> Values<'_, R> {
    #[cold]
    pub(super) fn fail(&mut self, message: impl Into<String>) -> Stop {
        self.runner.raise_failure(Failure::Message(message.into()))
    }

    #[cold]
    pub(super) fn fault(&mut self, fault: Fault) -> Stop {
        self.fail(fault.to_string())
    }

    #[cold]
    pub(super) fn out_of_memory(&mut self) -> Stop {
        self.runner.raise_failure(Failure::OutOfMemory)
    }

    #[cold]
    pub fn out_of_bounds(&mut self, index: u64, length: u64) -> Stop {
        self.fail(format!("Array index {} out of bounds for array of size {length}", index as i64))
    }

    #[cold]
    pub fn null_use(&mut self) -> Stop {
        self.runner.raise_failure(Failure::NullUse)
    }

    /// Drops a value that no script has seen, so that no destructor runs.
    pub unsafe fn drop_silently(&mut self, place: Place) {
        let was_silent = self.runner.set_silent(true);
        self.drop_value(place);
        self.runner.set_silent(was_silent);
    }
}
