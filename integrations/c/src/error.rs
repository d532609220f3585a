//! Errors and reports as the host reads them, and the guard that turns every failure and panic into one.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use abreast::{Diagnostic, Limit, LoadError, Loss, Sources, TraceEntry};

use crate::storage::{Storage, free_published, publish};

/// Why a function failed: one of the `ABREAST_ERROR_` constants.
pub type ErrorKind = u32;
/// The host asked for something that cannot be done: a null argument, a wrong type, a missing function or a bad save.
pub const ABREAST_ERROR_USAGE: ErrorKind = 1;
/// The script has mistakes, or its file cannot be read.
pub const ABREAST_ERROR_COMPILE: ErrorKind = 2;
/// The script raised or threw something that it did not catch.
pub const ABREAST_ERROR_UNCAUGHT: ErrorKind = 3;
/// The script needed more memory than its cap allows.
pub const ABREAST_ERROR_MEMORY: ErrorKind = 4;
/// The call took longer than its timeout.
pub const ABREAST_ERROR_TIMEOUT: ErrorKind = 5;
/// The call ran out of steps.
pub const ABREAST_ERROR_STEPS: ErrorKind = 6;
/// The script nested too many calls.
pub const ABREAST_ERROR_CALL_DEPTH: ErrorKind = 7;
/// `abreast_script_cancel` stopped the script.
pub const ABREAST_ERROR_CANCELLED: ErrorKind = 8;
/// The script asked to end.
pub const ABREAST_ERROR_EXIT: ErrorKind = 9;
/// Abreast itself has a fault. The engine or script that was in use can then only be freed.
pub const ABREAST_ERROR_INTERNAL: ErrorKind = 10;

/// One line of a report.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Note {
    pub message: *const c_char,
    /// It is empty, and the line and column are 0, if the note is about no one place.
    pub file: *const c_char,
    pub line: u32,
    pub column: u32,
    /// Whether it is a mistake that stops a script or a parallel loop from running.
    pub is_error: bool,
}

/// A list of notes: warnings, mistakes, the calls of a trace, or what a reload could not keep.
#[repr(C)]
pub struct Report {
    pub notes: *const Note,
    pub count: usize,
}

/// Why a function failed. Free it with `abreast_error_free`.
#[repr(C)]
pub struct Error {
    pub kind: ErrorKind,
    /// For `ABREAST_ERROR_EXIT`, the status that the script gave.
    pub exit_status: i32,
    /// What went wrong, without the place.
    pub message: *const c_char,
    /// All that a log should show: each mistake with its place, or the message with its trace.
    pub text: *const c_char,
    /// The mistakes and warnings of a script that did not compile. For an error in a running script, the name and
    /// place of each function that was running, innermost first.
    pub report: Report,
}

/// Frees an error, with its texts and its report.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_error_free(error: *mut Error) {
    free_published(error);
}

/// Frees a report that a function has given. The one inside an error is freed with the error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_report_free(report: *mut Report) {
    free_published(report);
}

impl Report {
    fn new<T>(storage: &mut Storage, items: &[T], note: impl Fn(&mut Storage, &T) -> Note) -> Self {
        let notes: Vec<_> = items.iter().map(|item| note(storage, item)).collect();
        Self { notes: storage.slice(&notes), count: notes.len() }
    }

    pub(crate) fn of_diagnostics(storage: &mut Storage, diagnostics: &[Diagnostic], sources: &Sources) -> Self {
        Self::new(storage, diagnostics, |storage, diagnostic| {
            let hint = diagnostic.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
            let position = sources.position(diagnostic.span);
            Note {
                message: storage.text(format!("{}{hint}", diagnostic.message)),
                file: storage.text(&sources.file(diagnostic.span.file).name),
                line: position.line,
                column: position.column,
                is_error: diagnostic.is_error(),
            }
        })
    }

    pub(crate) fn of_losses(storage: &mut Storage, losses: &[Loss]) -> Self {
        Self::new(storage, losses, |storage, loss| Note {
            message: storage.text(loss.to_string()),
            file: c"".as_ptr(),
            line: 0,
            column: 0,
            is_error: false,
        })
    }

    fn of_trace(storage: &mut Storage, trace: &[TraceEntry]) -> Self {
        Self::new(storage, trace, |storage, TraceEntry { function, file, position }| Note {
            message: storage.text(function),
            file: storage.text(file),
            line: position.line,
            column: position.column,
            is_error: false,
        })
    }
}

/// An error on its way to the host.
#[derive(Debug)]
pub(crate) enum Failure {
    Usage(String),
    Load(Box<LoadError>),
    Run(Box<abreast::Error>),
    Internal(String),
}

impl Failure {
    pub fn poisoned() -> Self {
        Self::Internal("an earlier fault in Abreast has left this handle unusable".to_owned())
    }

    /// Says which value a mistake of the host's is about.
    pub fn about(self, what: impl std::fmt::Display) -> Self {
        match self {
            Self::Usage(message) => Self::Usage(format!("{what}: {message}")),
            other => other,
        }
    }

    fn kind(&self) -> ErrorKind {
        let error = match self {
            Self::Usage(_) => return ABREAST_ERROR_USAGE,
            Self::Load(_) => return ABREAST_ERROR_COMPILE,
            Self::Internal(_) => return ABREAST_ERROR_INTERNAL,
            Self::Run(error) => error,
        };
        match error.kind {
            abreast::ErrorKind::Usage => ABREAST_ERROR_USAGE,
            // No script code was running, so it is about a value that the host has passed or asked for.
            abreast::ErrorKind::Uncaught if error.trace.is_empty() => ABREAST_ERROR_USAGE,
            abreast::ErrorKind::Uncaught => ABREAST_ERROR_UNCAUGHT,
            abreast::ErrorKind::Limit(Limit::Memory) => ABREAST_ERROR_MEMORY,
            abreast::ErrorKind::Limit(Limit::Deadline) => ABREAST_ERROR_TIMEOUT,
            abreast::ErrorKind::Limit(Limit::Steps) => ABREAST_ERROR_STEPS,
            abreast::ErrorKind::Limit(Limit::CallDepth) => ABREAST_ERROR_CALL_DEPTH,
            abreast::ErrorKind::Limit(Limit::Cancelled) => ABREAST_ERROR_CANCELLED,
            abreast::ErrorKind::Exit(_) => ABREAST_ERROR_EXIT,
        }
    }

    fn to_error(&self, storage: &mut Storage) -> Error {
        let (text, report) = (storage.text(self.to_string()), Report::of_trace(storage, &[]));
        let mut public = Error { kind: self.kind(), exit_status: 0, message: text, text, report };
        match self {
            Self::Run(error) => {
                public.message = storage.text(error.message());
                public.report = Report::of_trace(storage, &error.trace);
                if let abreast::ErrorKind::Exit(status) = error.kind {
                    public.exit_status = status;
                }
            }
            Self::Load(error) if let LoadError::Rejected { diagnostics, sources } = &**error => {
                if let Some(first) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
                    public.message = storage.text(&first.message);
                }
                public.report = Report::of_diagnostics(storage, diagnostics, sources);
            }
            _ => {}
        }
        public
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Usage(message) | Self::Internal(message) => f.write_str(message),
            Self::Load(error) => error.fmt(f),
            Self::Run(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Failure {}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::Load(Box::new(error))
    }
}

impl From<abreast::Error> for Failure {
    fn from(error: abreast::Error) -> Self {
        Self::Run(Box::new(error))
    }
}

/// Runs the body of an exported function. It gives null, or the error for its failure or its panic.
#[inline]
pub(crate) fn guard(work: impl FnOnce() -> Result<(), Failure>) -> *mut Error {
    let to_error = |failure: Failure| publish(|storage| failure.to_error(storage));
    let attempt = catch_unwind(AssertUnwindSafe(|| work().err().map_or(std::ptr::null_mut(), to_error)));
    attempt.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        to_error(Failure::Internal(format!("Abreast panicked: {}", message.unwrap_or("it gave no message"))))
    })
}

/// The same for a function that has no way to give an error. After a panic it gives the fallback.
#[inline]
pub(crate) fn contain<T>(fallback: T, work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(fallback)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = guard(|| panic!("{} went wrong", "something"));
        // SAFETY: the guard has given an error.
        unsafe {
            assert_eq!((*error).kind, ABREAST_ERROR_INTERNAL);
            assert_eq!(CStr::from_ptr((*error).text), c"Abreast panicked: something went wrong");
            abreast_error_free(error);
        }
        assert!(!contain(false, || panic!("so did this")));
    }
}
