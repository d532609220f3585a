//! Errors and warnings as data. Whoever shows them decides how they look.

mod code;

pub use self::code::Code;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

/// One finding: what is wrong, where, what else bears on it, and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub span: Span,
    pub notes: Vec<Note>,
    pub hint: Option<String>,
}

/// Another place that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    /// An error with [`Code::Runtime`]. The compiler's own come from [`Code::error`].
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Code::Runtime.error(span, message)
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Code::Runtime.warning(span, message)
    }

    #[must_use]
    pub fn note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push(Note { span, message: message.into() });
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
