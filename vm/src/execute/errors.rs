//! Raising errors, and the poll that finds the reasons to stop.
//!
//! Every tier polls at calls and loops, after a fixed amount of work. That one check serves deadlines, cancellation,
//! stopping the elements after a failed one, and waking helpers.

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::arith::Fault;
use abreast_compiler::types::TypeId;

use super::{Machine, Task};
use crate::control::{Cause, Error, Limit, Raised};
use crate::memory::Address;
use crate::value::{Outcome, Stop, Typed};

/// How many bytes operations may go through before one of them looks at the limits.
pub(super) const BYTES_BETWEEN_CHECKS: u64 = 256 << 10;

impl Machine<'_> {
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
        if let Some(older) = self.error.replace(raised) {
            self.discard(older);
        }
        Stop
    }

    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) -> Stop {
        self.raise(Cause::Message(message.into()))
    }

    #[cold]
    pub fn misuse(&mut self, message: String) -> Stop {
        self.raise(Cause::Usage(message))
    }

    #[cold]
    pub fn fault(&mut self, fault: Fault) -> Stop {
        self.fail(fault.to_string())
    }

    #[cold]
    pub fn out_of_memory(&mut self) -> Stop {
        self.raise(Cause::Limit(Limit::Memory))
    }

    /// Fails unless the memory cap has room for so many more bytes.
    pub fn expect_bytes(&mut self, bytes: u64) -> Outcome {
        if !self.allocator().charge(bytes) {
            return Err(self.out_of_memory());
        }
        self.allocator().refund(bytes);
        Ok(())
    }

    /// Has the next poll raise an error.
    #[cold]
    pub fn abort(&mut self, raised: Box<Raised>) {
        self.pending_abort.get_or_insert(raised);
        if let Some(task) = &mut self.task {
            task.is_interrupted = true;
        }
    }

    /// Drops an error that nobody will see.
    #[expect(clippy::boxed_local, reason = "errors always travel in boxes")]
    pub fn discard(&mut self, raised: Box<Raised>) {
        if let Cause::Thrown(mut words) = raised.cause {
            // SAFETY: the error owns the `var` in these words.
            unsafe { self.values().drop_silently(Address::of(&mut words).typed(TypeId::VAR)) };
        }
    }

    pub fn has_error(&self) -> bool {
        self.error.is_some()
    }

    /// Takes the pending error if a script could catch it, and gives its text.
    pub fn take_message(&mut self) -> Option<String> {
        let raised = self.error.take_if(|raised| raised.can_be_caught())?;
        let message = self.error_text(&raised);
        self.discard(raised);
        Some(message)
    }

    /// The pending error, as the host sees it and as it was raised.
    #[cold]
    pub fn take_error(&mut self) -> (Error, Box<Raised>) {
        let raised =
            self.pending_abort.take().or_else(|| self.error.take()).unwrap_or_else(|| Raised::new(Cause::Overtaken));
        if let Some(error) = self.error.take() {
            self.discard(error);
        }
        let thrown = self.thrown_text(&raised);
        (Error::new(&raised, &self.executable.program, thrown), raised)
    }

    /// The display text of what an error threw, or the text for a use of null.
    fn thrown_text(&mut self, raised: &Raised) -> String {
        let mut words = match raised.cause {
            Cause::Thrown(words) => words,
            Cause::NullUse => return self.null_use_text(raised),
            _ => return String::new(),
        };
        let (pending, value) = (self.error.take(), Address::of(&mut words).typed(TypeId::VAR));
        // SAFETY: the error owns the `var` in these words.
        let (text, ty) = unsafe { (self.values().display_text(value), crate::value::held_by(self.types, value).ty) };
        if let Some(error) = std::mem::replace(&mut self.error, pending) {
            self.discard(error);
        }
        text.unwrap_or_else(|_| format!("a thrown {} that could not be shown", self.types.name(ty)))
    }

    /// The text of an error that can be caught.
    pub(super) fn error_text(&mut self, raised: &Raised) -> String {
        match &raised.cause {
            Cause::Message(message) => message.clone(),
            Cause::Refusal(diagnostic) => diagnostic.message.clone(),
            _ => self.thrown_text(raised),
        }
    }

    /// Does some work during which no destructor runs, and which nothing stops.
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
        // Where polls fall depends on the tier. A script that has no steps left stops at its next step instead.
        if self.pending_abort.as_ref().is_some_and(|abort| !abort.is_out_of_steps()) {
            self.check_abort()?;
        }
        self.reason_to_stop().map_or(Ok(()), |cause| Err(self.raise(cause)))
    }

    /// Fuel counts rounds and calls, however long each takes. So an operation whose time grows with its data says here
    /// how many bytes it is about to go through, and may be stopped first.
    #[inline]
    pub fn spend(&mut self, bytes: u64) -> Outcome {
        self.own.bytes_handled = self.own.bytes_handled.saturating_add(bytes);
        if self.own.bytes_handled < BYTES_BETWEEN_CHECKS { Ok(()) } else { self.check_interruption() }
    }

    /// The same for an operation that cannot raise. If the run must stop, the next poll sees to that.
    #[inline]
    pub fn spend_later(&mut self, bytes: u64) {
        self.own.bytes_handled = self.own.bytes_handled.saturating_add(bytes);
        if self.own.bytes_handled >= BYTES_BETWEEN_CHECKS {
            self.own.bytes_handled = 0;
            if let Some(cause @ Cause::Limit(_)) = self.reason_to_stop() {
                self.abort(Raised::new(cause));
            }
        }
    }

    #[cold]
    fn check_interruption(&mut self) -> Outcome {
        self.own.bytes_handled = 0;
        self.reason_to_stop().map_or(Ok(()), |cause| Err(self.raise(cause)))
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
}
