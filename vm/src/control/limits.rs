//! What a script may spend. Meeting a limit ends the run at once: nothing catches it, and no destructor runs.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use web_time::Instant;

use crate::control::{Limit, WorldCell};

#[derive(Clone, Debug)]
pub struct Limits {
    pub(crate) memory_cap: Option<u64>,
    call: Allowance,
    /// Where it says nothing, start-up has what a call has.
    start_up: Allowance,
    pub(crate) call_depth: u32,
    /// What the script may use of its host's world. Like a limit, it goes on to the script that takes this one's place.
    pub(crate) world: WorldCell,
    /// A number of the host's, which goes along in the same way.
    pub(crate) tag: usize,
    canceller: Canceller,
    /// How many of its requests this script is done with.
    obeyed: u64,
    pub(crate) failing_allocation: Option<u64>,
}

/// What one call, or start-up, may take.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Allowance {
    pub timeout: Option<Duration>,
    pub steps: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

impl Limits {
    /// No memory cap, deadline or budget of steps, and 100,000 nested calls.
    pub fn new() -> Self {
        Self {
            memory_cap: None,
            call: Allowance::default(),
            start_up: Allowance::default(),
            call_depth: 100_000,
            world: WorldCell::default(),
            tag: 0,
            canceller: Canceller::default(),
            obeyed: 0,
            failing_allocation: None,
        }
    }

    /// The most bytes that the script's values and stacks may take, on all threads together.
    #[must_use]
    pub fn memory_cap(self, bytes: u64) -> Self {
        Self { memory_cap: Some(bytes), ..self }
    }

    /// The longest that any one call from the host may take.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.call.timeout = Some(timeout);
        self
    }

    /// The most steps that any one call from the host may take. Unlike a timeout, this stops a script at the same point
    /// on every machine. The program must come from an engine that has been told to `count_steps`.
    #[must_use]
    pub fn steps(mut self, steps: u64) -> Self {
        self.call.steps = Some(steps);
        self
    }

    /// The timeout for the top-level statements, and for the code that a reload or a load runs, in place of a call's.
    #[must_use]
    pub fn start_up_timeout(mut self, timeout: Duration) -> Self {
        self.start_up.timeout = Some(timeout);
        self
    }

    /// The steps for the top-level statements, and for the code that a reload or a load runs, in place of a call's.
    #[must_use]
    pub fn start_up_steps(mut self, steps: u64) -> Self {
        self.start_up.steps = Some(steps);
        self
    }

    #[must_use]
    pub fn call_depth(self, calls: u32) -> Self {
        Self { call_depth: calls, ..self }
    }

    /// Has the allocation of this number fail, counting from 0, to test what follows.
    #[doc(hidden)]
    #[must_use]
    pub fn fail_allocation(self, number: u64) -> Self {
        Self { failing_allocation: Some(number), ..self }
    }

    /// Gives the script a number by which host functions can tell it from others.
    #[doc(hidden)]
    #[must_use]
    pub fn tag(self, tag: usize) -> Self {
        Self { tag, ..self }
    }

    /// Lets another thread stop the script.
    #[must_use]
    pub fn cancelled_by(self, canceller: &Canceller) -> Self {
        Self { canceller: canceller.clone(), ..self }
    }

    #[inline]
    pub(crate) fn allowance(&self, is_starting: bool) -> Allowance {
        let (call, start_up) = (self.call, self.start_up);
        if is_starting {
            Allowance { timeout: start_up.timeout.or(call.timeout), steps: start_up.steps.or(call.steps) }
        } else {
            call
        }
    }

    /// The same limits, for a script that starts now.
    pub(crate) fn afresh(self) -> Self {
        Self { obeyed: self.canceller.0.obeyed.load(Relaxed), ..self }
    }

    #[inline]
    pub(crate) fn is_cancelled(&self) -> bool {
        let requests = &*self.canceller.0;
        if requests.countdown.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1) {
            self.canceller.cancel();
        }
        requests.made.load(Relaxed) > self.obeyed
    }

    pub(crate) fn obey_cancellation(&mut self) {
        self.obeyed = self.canceller.0.made.load(Relaxed);
        self.canceller.0.obeyed.fetch_max(self.obeyed, Relaxed);
    }

    /// Why a run with this deadline must stop now, if it must.
    pub(crate) fn interruption(&self, deadline: Option<Instant>) -> Option<Limit> {
        if self.is_cancelled() {
            return Some(Limit::Cancelled);
        }
        deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Limit::Deadline)
    }
}

/// Stops running scripts from any thread. Copies are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<Requests>);

#[derive(Debug, Default)]
struct Requests {
    made: AtomicU64,
    /// How many some script has obeyed. A new script obeys only later ones.
    obeyed: AtomicU64,
    /// How many polls are to pass before one more is made, plus one, or 0.
    countdown: AtomicU64,
}

impl Canceller {
    /// For each script that it serves, ends the run that is under way, or else the next one.
    pub fn cancel(&self) {
        self.0.made.fetch_add(1, Relaxed);
    }

    #[doc(hidden)]
    pub fn cancel_after_polls(&self, polls: u64) {
        self.0.countdown.store(polls + 1, Relaxed);
    }
}
