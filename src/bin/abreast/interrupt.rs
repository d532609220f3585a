//! Ctrl-C in the REPL, which stops the entry that is running and no other.

use std::sync::Arc;

use abreast::{Canceller, Error, ErrorKind, Limit};
use parking_lot::Mutex;

/// The status with which a shell reports a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

#[derive(Clone, Copy, Default, PartialEq)]
enum Activity {
    #[default]
    Waiting,
    Running,
    Stopping,
}

#[derive(Clone, Default)]
pub struct Interrupts {
    canceller: Canceller,
    activity: Arc<Mutex<Activity>>,
}

impl Interrupts {
    /// Takes over Ctrl-C. Between entries it ends a REPL whose input is piped, as it would any other command.
    pub fn listen(is_typed: bool) -> Self {
        let interrupts = Self::default();
        let Self { canceller, activity } = interrupts.clone();
        // Where no handler can be set, the REPL works without one.
        _ = ctrlc::set_handler(move || {
            let mut activity = activity.lock();
            if *activity != Activity::Waiting {
                *activity = Activity::Stopping;
                canceller.cancel();
            } else if !is_typed {
                std::process::exit(INTERRUPTED);
            }
        });
        interrupts
    }

    pub fn canceller(&self) -> &Canceller {
        &self.canceller
    }

    /// Makes a call of a script that obeys [`Self::canceller`].
    pub fn stoppable<T>(&self, mut call: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        loop {
            *self.activity.lock() = Activity::Running;
            let outcome = call();
            let was_stopped = std::mem::take(&mut *self.activity.lock()) == Activity::Stopping;
            // A Ctrl-C that came too late for the last call cancels this one before it has done anything.
            let is_cancelled = outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Limit(Limit::Cancelled));
            if was_stopped || !is_cancelled {
                return outcome;
            }
        }
    }
}
