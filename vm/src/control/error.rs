//! Errors: one that is on its way up through script code, and one that has reached the host.

use std::fmt;

use abreast_compiler::diagnostic::Diagnostic;
use abreast_compiler::program::{Frame, Program};
use abreast_compiler::source::Position;

use crate::value::Failure;

/// How many calls a trace remembers.
const LONGEST_TRACE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Memory,
    Deadline,
    Cancelled,
    CallDepth,
    Steps,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Memory => "out of memory: the script needs more than its cap allows or the system gives",
            Self::Deadline => "the script ran past its deadline",
            Self::Cancelled => "the script was cancelled",
            Self::CallDepth => "too many nested calls: the recursion may have no end",
            Self::Steps => "the script has run out of steps",
        })
    }
}

pub enum Cause {
    Message(String),
    /// Its text depends on what reloads have cleared.
    NullUse,
    /// The host has asked for something that cannot be done.
    Usage(String),
    /// A parallel statement's refusal, with the chain of calls and the way out.
    Refusal(Box<Diagnostic>),
    /// The words of a `var`, which the error owns.
    Thrown([u64; 2]),
    /// It cannot be caught, and ranks among the errors of a parallel loop as its element's.
    Fatal(String),
    Limit(Limit),
    Exit(i32),
    /// An earlier element of a parallel loop has failed.
    Overtaken,
}

impl From<Failure> for Cause {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Message(message) => Self::Message(message),
            Failure::NullUse => Self::NullUse,
            Failure::Fatal(message) => Self::Fatal(message),
            Failure::OutOfMemory => Self::Limit(Limit::Memory),
        }
    }
}

pub struct Raised {
    pub cause: Cause,
    /// The instructions that it has come up through, innermost first.
    pub trace: Vec<u32>,
    pub omitted: usize,
    /// A debugger has heard of it.
    pub is_reported: bool,
}

impl Raised {
    pub fn new(cause: Cause) -> Box<Self> {
        Box::new(Self { cause, trace: Vec::new(), omitted: 0, is_reported: false })
    }

    pub fn can_be_caught(&self) -> bool {
        matches!(self.cause, Cause::Message(_) | Cause::NullUse | Cause::Refusal(_) | Cause::Thrown(_))
    }

    /// Whether it ends the run whatever else has happened.
    pub fn is_final(&self) -> bool {
        matches!(self.cause, Cause::Limit(Limit::Memory | Limit::Deadline | Limit::Cancelled) | Cause::Exit(_))
    }

    pub fn is_out_of_steps(&self) -> bool {
        matches!(self.cause, Cause::Limit(Limit::Steps))
    }

    pub fn pass_through(&mut self, instruction: u32) {
        if self.trace.len() < LONGEST_TRACE { self.trace.push(instruction) } else { self.omitted += 1 }
    }

    pub fn frames<'r>(&'r self, program: &'r Program) -> impl Iterator<Item = Frame> + 'r {
        let origins = self.trace.iter().map(|&at| program.bytecode.origins[at as usize]);
        origins.flat_map(|origin| program.frames(origin.function, origin.site))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The script raised or threw something that it did not catch.
    Uncaught,
    Limit(Limit),
    /// The script asked to end, with this status.
    Exit(i32),
    /// The host asked for something that the script does not have, such as a function with another signature, or
    /// gave it bytes that are not a save.
    Usage,
}

/// One call that was under way when an error arose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceEntry {
    pub function: String,
    pub file: String,
    pub position: Position,
}

/// Why a script's run ended early.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    /// Its message, where it arose, and for a refusal the chain of calls and what to write instead.
    pub diagnostic: Box<Diagnostic>,
    /// Innermost first.
    pub trace: Vec<TraceEntry>,
    /// How many outer calls the trace leaves out.
    pub omitted: usize,
}

impl Error {
    /// `thrown` is the text of a thrown value, or of a use of null.
    pub(crate) fn new(raised: &Raised, program: &Program, thrown: String) -> Self {
        let span = raised.frames(program).next().map(|frame| frame.span).unwrap_or_default();
        let plain = |message: &str| Box::new(Diagnostic::error(span, message));
        let (kind, diagnostic) = match &raised.cause {
            Cause::Message(message) | Cause::Fatal(message) => (ErrorKind::Uncaught, plain(message)),
            Cause::Refusal(diagnostic) if program.sources.is_library(diagnostic.span) => {
                (ErrorKind::Uncaught, Box::new(Diagnostic { span, ..*diagnostic.clone() }))
            }
            Cause::Refusal(diagnostic) => (ErrorKind::Uncaught, diagnostic.clone()),
            Cause::Thrown(_) | Cause::NullUse | Cause::Overtaken => (ErrorKind::Uncaught, plain(&thrown)),
            Cause::Usage(message) => (ErrorKind::Usage, plain(message)),
            Cause::Limit(limit) => (ErrorKind::Limit(*limit), plain(&limit.to_string())),
            Cause::Exit(status) => {
                (ErrorKind::Exit(*status), plain(&format!("the script exited with status {status}")))
            }
        };
        let entry = |frame: Frame| TraceEntry {
            function: program.module.functions[frame.function].name.clone(),
            file: program.sources.file(frame.span.file).name.clone(),
            position: program.sources.position(frame.span),
        };
        Self { kind, diagnostic, trace: raised.frames(program).map(entry).collect(), omitted: raised.omitted }
    }

    /// An error of the kind [`ErrorKind::Usage`].
    pub fn usage(message: impl Into<String>) -> Self {
        let diagnostic = Box::new(Diagnostic::error(Default::default(), message));
        Self { kind: ErrorKind::Usage, diagnostic, trace: Vec::new(), omitted: 0 }
    }

    /// Its text, without the trace.
    pub fn message(&self) -> &str {
        &self.diagnostic.message
    }
}

impl fmt::Display for TraceEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {} at {}:{}", self.function, self.file, self.position)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.trace.chunk_by(|one, other| one == other).try_for_each(|calls| match calls.len() {
            1 => write!(f, "\n  {}", calls[0]),
            count => write!(f, "\n  {} ({count} times)", calls[0]),
        })?;
        if self.omitted > 0 { write!(f, "\n  and {} more calls", self.omitted) } else { Ok(()) }
    }
}

impl std::error::Error for Error {}
