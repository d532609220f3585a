//! Running scripts, and their limits.
//!
//! One function at a time may use a script. A second one is refused, whether it comes from another thread or from a host
//! function that the script is calling.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;

use abreast::Canceller;

use crate::engine::{Declared, Program};
use crate::error::{Error, Failure, guard};
use crate::pointers::{borrow, free_shared, handle_out, hold, new_shared, null_argument};
use crate::storage::Storage;

/// A script's globals and its memory. Any thread may use it, but only one at a time.
pub struct Script {
    state: Mutex<State>,
    canceller: Canceller,
}

pub(crate) struct State {
    pub script: abreast::Script,
    pub declared: Arc<Declared>,
    /// What the last result points to.
    pub result: Storage,
}

thread_local! {
    /// The result of the latest call whose script was freed by a host function, and so could not keep it.
    static LAST_RESULT: Cell<Storage> = Cell::default();
}

impl Script {
    /// Runs the body of an exported function that needs the script to itself.
    #[inline]
    pub(crate) unsafe fn with<T>(
        script: *mut Self,
        work: impl FnOnce(&mut State) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let script = hold(script, "script")?;
        match script.state.try_lock() {
            Ok(mut state) => {
                let outcome = work(&mut state);
                if Arc::strong_count(&script) == 1 {
                    LAST_RESULT.set(std::mem::take(&mut state.result));
                }
                outcome
            }
            Err(TryLockError::Poisoned(_)) => Err(Failure::poisoned()),
            Err(TryLockError::WouldBlock) => {
                Err(Failure::Usage("the script is in use, by another thread or by the call that led here".to_owned()))
            }
        }
    }
}

/// What a script may spend. A field that is 0 sets no limit. After meeting one, the script can be called again.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// The most bytes that its values and stacks may take, on all threads together.
    pub memory_cap: u64,
    /// The longest that one call may take.
    pub timeout_microseconds: u64,
    /// The most steps that one call may take. Unlike a timeout, this stops a script at the same point on every machine.
    /// It needs `abreast_engine_count_steps`.
    pub steps: u64,
    /// The timeout for the top-level statements, a reload or a load. If it is 0, they have a call's.
    pub start_up_timeout_microseconds: u64,
    /// The steps for those. If it is 0, they have a call's.
    pub start_up_steps: u64,
    /// How many calls may nest. If it is 0, that is 100,000.
    pub call_depth: u32,
}

impl Limits {
    fn to_rust(self) -> abreast::Limits {
        let mut limits = abreast::Limits::new();
        if self.memory_cap > 0 {
            limits = limits.memory_cap(self.memory_cap);
        }
        if self.timeout_microseconds > 0 {
            limits = limits.timeout(Duration::from_micros(self.timeout_microseconds));
        }
        if self.steps > 0 {
            limits = limits.steps(self.steps);
        }
        if self.start_up_timeout_microseconds > 0 {
            limits = limits.start_up_timeout(Duration::from_micros(self.start_up_timeout_microseconds));
        }
        if self.start_up_steps > 0 {
            limits = limits.start_up_steps(self.start_up_steps);
        }
        if self.call_depth > 0 {
            limits = limits.call_depth(self.call_depth);
        }
        limits
    }
}

/// What a script has spent.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The bytes that its values take now.
    pub live_bytes: u64,
    /// The steps of all its calls, if it counts them.
    pub steps: u64,
}

/// Makes a script, which waits for `abreast_script_run` or `abreast_script_load`. `limits` may be null, for none.
/// `context` is any pointer, which host functions get from `abreast_call_context`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_new(
    program: *const Program,
    limits: *const Limits,
    context: *mut c_void,
    script: *mut *mut Script,
) -> *mut Error {
    guard(|| {
        let (script, Program { program, declared }) = (handle_out(script, "script")?, borrow(program, "program")?);
        let canceller = Canceller::default();
        let limits = limits.as_ref().copied().unwrap_or_default().to_rust();
        let limits = limits.cancelled_by(&canceller).tag(context.expose_provenance());
        let state =
            State { script: program.instantiate(limits), declared: declared.clone(), result: Storage::default() };
        *script = new_shared(Script { state: Mutex::new(state), canceller });
        Ok(())
    })
}

/// Runs the top-level statements, from a state in which no global is defined.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_run(script: *mut Script) -> *mut Error {
    guard(|| Script::with(script, |state| Ok(state.script.run()?)))
}

/// Drops the globals, last first, and runs their destructors.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_finish(script: *mut Script) -> *mut Error {
    guard(|| Script::with(script, |state| Ok(state.script.finish()?)))
}

/// Frees a script and all its memory, and runs no destructor. A host function may free the script that is calling it,
/// which then lasts until that call from the host has ended. Its result lasts until that next happens on the thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_script_free(script: *mut Script) {
    free_shared(script);
}

/// Ends the call that is under way, or else the next one. Any thread may call this at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_script_cancel(script: *const Script) {
    if let Some(script) = script.as_ref() {
        script.canceller.cancel();
    }
}

/// Gives each call from now on so many steps. Here 0 means that it has none.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_set_steps(script: *mut Script, steps: u64) -> *mut Error {
    guard(|| Script::with(script, |state| Ok(state.script.set_steps(steps)?)))
}

/// Tells what the script has spent.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_usage(script: *mut Script, usage: *mut Usage) -> *mut Error {
    guard(|| {
        if usage.is_null() {
            return Err(null_argument("usage"));
        }
        Script::with(script, |State { script, .. }| {
            usage.write(Usage { live_bytes: script.live_bytes(), steps: script.steps_used() });
            Ok(())
        })
    })
}
