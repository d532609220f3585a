//! The kinds of finding. Code that must tell findings apart asks for the kind, and never reads the message.

use super::{Diagnostic, Severity};
use crate::source::Span;

macro_rules! codes {
    ($($(#[$doc:meta])* $code:ident = $name:literal,)*) => {
        /// What kind of finding a [`Diagnostic`] is. A message may be reworded in any release, but its code stays.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $code,)*
        }

        impl Code {
            /// The code as tools show it, such as `unknown-name`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }
        }
    };
}

codes! {
    /// A character that is no part of any token.
    InvalidCharacter = "invalid-character",
    /// A number, a char or an escape that is malformed.
    InvalidLiteral = "invalid-literal",
    /// A string or a char that its line does not close.
    UnclosedString = "unclosed-string",
    /// A comment or a template string that the file does not close.
    UnclosedText = "unclosed-text",
    /// A `(` or a `[` that lacks its closer.
    UnclosedBracket = "unclosed-bracket",
    /// A `{` that lacks its closer.
    UnclosedBrace = "unclosed-brace",
    /// A closer that closes nothing.
    StrayBracket = "stray-bracket",
    /// A token that cannot stand where it does.
    UnexpectedToken = "unexpected-token",
    /// The file ends in the middle of something.
    UnexpectedEnd = "unexpected-end",
    /// Something that the language does not have, or not in this place.
    UnsupportedSyntax = "unsupported-syntax",
    /// A declaration that can be read, but is not allowed.
    InvalidDeclaration = "invalid-declaration",
    /// Something is larger or deeper than the compiler allows.
    LimitExceeded = "limit-exceeded",
    /// A file that cannot be imported.
    FailedImport = "failed-import",
    /// A name that nothing declares.
    UnknownName = "unknown-name",
    /// A name that its type or namespace does not have.
    UnknownMember = "unknown-member",
    /// A name that two namespaces bring into one scope.
    AmbiguousName = "ambiguous-name",
    /// A second declaration of a name.
    DuplicateName = "duplicate-name",
    /// A type where a value is needed, or the like.
    WrongKindOfName = "wrong-kind-of-name",
    /// A private or protected member, used from outside.
    Inaccessible = "inaccessible",
    /// A type that cannot exist, or cannot stand here.
    InvalidType = "invalid-type",
    /// A value that does not convert to the type that is needed.
    TypeMismatch = "type-mismatch",
    /// A type that has been left out, and that nothing decides.
    CannotInfer = "cannot-infer",
    /// An operator that its operands do not have.
    InvalidOperands = "invalid-operands",
    /// A type that cannot be a map's key.
    InvalidKey = "invalid-key",
    /// A base that a class cannot have.
    InvalidBase = "invalid-base",
    /// A method that does not match the one that it overrides.
    InvalidOverride = "invalid-override",
    /// An instance that cannot be made in this way.
    InvalidConstruction = "invalid-construction",
    /// A value that must be known at load, and is not.
    NotConstant = "not-constant",
    /// A format that does not fit its values.
    InvalidFormat = "invalid-format",
    /// A call with too many arguments, or too few.
    ArgumentCount = "argument-count",
    /// A call whose arguments no function of that name takes.
    NoMatchingOverload = "no-matching-overload",
    /// A call that several functions fit equally well.
    AmbiguousCall = "ambiguous-call",
    /// A call of something that is no function.
    NotCallable = "not-callable",
    /// A write to a constant, a temporary or a copy.
    NotWritable = "not-writable",
    /// A reference that cannot be bound, or may outlive its place.
    InvalidReference = "invalid-reference",
    /// A variable that a lambda has not captured, or cannot capture.
    InvalidCapture = "invalid-capture",
    /// A member that is used where there is no finished object.
    MissingObject = "missing-object",
    /// A jump, a `yield` or a `throw;` outside the construct that it needs.
    MisplacedStatement = "misplaced-statement",
    /// A `return` or a `yield` that is missing, or has a value where none can be.
    InvalidReturn = "invalid-return",
    /// A `switch` with a subject or a label that it cannot have.
    InvalidSwitch = "invalid-switch",
    /// A `switch` with no `default` that lacks a member of its enum.
    MissedMember = "missed-member",
    /// A loop over something that it cannot walk.
    InvalidLoop = "invalid-loop",
    /// A parallel statement that has the wrong shape.
    InvalidParallelLoop = "invalid-parallel-loop",
    /// A parallel statement whose elements are not proved independent.
    RefusedLoop = "refused-loop",
    /// A result that is dropped, and is all that its expression gives.
    LostResult = "lost-result",
    /// A division of ints whose result becomes a float.
    IntegerDivision = "integer-division",
    /// A reduction whose `init` is counted once for each chunk.
    NotAnIdentity = "not-an-identity",
    /// A monoid whose `merge` ignores a field that `add` writes.
    ForgottenField = "forgotten-field",
    /// A write to a copy that nothing reads afterwards.
    UnreadCopy = "unread-copy",
    /// An assignment such as `a = add(a, x)` that must copy `a` each time.
    CopiedArgument = "copied-argument",
    /// A `main` that nothing calls.
    UncalledMain = "uncalled-main",
    /// A write to a place while a reference to it is alive.
    DisturbedReference = "disturbed-reference",
    /// The host's declarations contradict each other.
    InvalidBindings = "invalid-bindings",
    /// A fault of the compiler's own.
    Internal = "internal",
    /// What a running script has raised, or what a host has reported itself.
    Runtime = "runtime",
}

impl Code {
    pub fn error(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code: self,
            message: message.into(),
            span,
            notes: Vec::new(),
            hint: None,
        }
    }

    pub fn warning(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error(span, message) }
    }
}
