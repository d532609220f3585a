//! Turns a failure of the grammar into a message.
//!
//! Rules fail all the time while a file parses well, so a failure is only an index and what was expected there. Words
//! are found for the few that are reported.

use chumsky::error::{Error, LabelError};
use chumsky::span::SimpleSpan;
use chumsky::util::MaybeRef;

use super::combinators::Input;
use super::habits::{self, Advice};
use super::lookahead::Lookahead;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::limits::MAX_NESTING;
use crate::syntax::token::{Token, TokenKind, Value};

#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    /// The index of the token that did not fit.
    pub at: usize,
    pub expected: Expected,
}

#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// A question about the tokens ahead was answered with no.
    Nothing,
    Token(TokenKind),
    /// A comma, or this end of the list.
    CommaOr(TokenKind),
    Name(&'static str),
    Construct(&'static str),
    /// Anything but this, which the language does not have, or not here.
    SomethingElse(&'static Advice),
    LessNesting,
}

impl Expected {
    /// Of two expectations at one token, the higher is the more useful to read.
    fn rank(self) -> u8 {
        match self {
            Self::Nothing => 0,
            Self::Token(_) => 1,
            Self::CommaOr(_) => 2,
            Self::Name(_) | Self::Construct(_) => 3,
            Self::SomethingElse(_) => 4,
            Self::LessNesting => 5,
        }
    }
}

impl<'t> Error<'t, Input<'t>> for Mismatch {
    fn merge(self, later: Self) -> Self {
        match (self.expected, later.expected) {
            (Expected::Token(TokenKind::Comma), Expected::Token(end)) if end.is_closer() => {
                Self { expected: Expected::CommaOr(end), ..self }
            }
            (first, second) if first.rank() > second.rank() => self,
            _ => later,
        }
    }
}

/// Chumsky's own primitives are not used to match tokens, so they have nothing to say.
impl<'t, Label> LabelError<'t, Input<'t>, Label> for Mismatch {
    fn expected_found<E: IntoIterator<Item = Label>>(_: E, _: Option<MaybeRef<'t, Token>>, span: SimpleSpan) -> Self {
        Self { at: span.start, expected: Expected::Nothing }
    }
}

impl Mismatch {
    /// Gives nothing if the token is the trace of an error that has been reported already.
    pub fn explain(self, ahead: &Lookahead) -> Option<Diagnostic> {
        let Token { kind, span, .. } = ahead.get(self.at);
        if kind == TokenKind::Invalid || (kind.is_closer() && span.start == span.end) {
            return None;
        }
        let found = describe(ahead, self.at);
        let code = if kind == TokenKind::End { Code::UnexpectedEnd } else { Code::UnexpectedToken };
        let wanted = match self.expected {
            Expected::SomethingElse(advice) => return Some(advice.at(span)),
            Expected::LessNesting => {
                let error =
                    Code::LimitExceeded.error(span, format!("this is nested more than {MAX_NESTING} levels deep"));
                return Some(error.hint("move the inner parts into variables or functions"));
            }
            Expected::Nothing => return Some(code.error(span, format!("unexpected {found}"))),
            Expected::Token(kind) => format!("'{}'", kind.spelling()),
            Expected::CommaOr(kind) => format!("',' or '{}'", kind.spelling()),
            Expected::Name(what) | Expected::Construct(what) => what.to_owned(),
        };
        let error = code.error(span, format!("expected {wanted}, found {found}"));
        Some(match (habits::hint(ahead, self), self.expected) {
            (Some(hint), _) => error.hint(hint),
            (None, Expected::Token(TokenKind::Semicolon)) => {
                let previous = ahead.get(self.at.saturating_sub(1)).span;
                let error = Diagnostic { span: Span { start: previous.end, ..previous }, ..error };
                error.hint("end the statement with ';'")
            }
            (None, Expected::Name(_)) if kind.is_keyword() => {
                error.hint(format!("{found} is a keyword, so it cannot be a name"))
            }
            (None, _) => error,
        })
    }
}

fn describe(ahead: &Lookahead, at: usize) -> String {
    match (ahead.kind(at), ahead.value(at)) {
        (TokenKind::End, _) => "the end of the file".into(),
        (TokenKind::TemplateStart, _) => "a template string".into(),
        (_, Some(Value::Bytes(_))) => "a string".into(),
        (_, Some(Value::Char(_))) => "a char".into(),
        _ => format!("'{}'", ahead.text(at)),
    }
}
