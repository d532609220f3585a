//! What a script may spend. Meeting a limit ends the run at once: nothing catches it, and no destructor runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Limits {
    pub(crate) memory_cap: Option<u64>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) call_depth: u32,
    pub(crate) canceller: Canceller,
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

impl Limits {
    /// No memory cap and no deadline, and 100,000 nested calls.
    pub fn new() -> Self {
        Self { memory_cap: None, timeout: None, call_depth: 100_000, canceller: Canceller::default() }
    }

    /// The most bytes that the script's values and stacks may take, on all threads together.
    #[must_use]
    pub fn memory_cap(self, bytes: u64) -> Self {
        Self { memory_cap: Some(bytes), ..self }
    }

    /// The longest that the top-level statements, or any one call from the host, may take.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    #[must_use]
    pub fn call_depth(self, calls: u32) -> Self {
        Self { call_depth: calls, ..self }
    }

    /// Lets another thread stop the script.
    #[must_use]
    pub fn cancelled_by(self, canceller: &Canceller) -> Self {
        Self { canceller: canceller.clone(), ..self }
    }
}

/// Stops a running script from any thread. Copies are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Ends the run that is under way, or else the next one.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }
}
