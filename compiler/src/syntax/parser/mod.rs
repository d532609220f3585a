//! Tokens in, items out: the grammar, written with chumsky.
//!
//! The grammar never tries one reading and then another. Wherever it forks, a question about the tokens ahead
//! (`lookahead`) picks the branch, and a failure inside that branch is final. So parsing takes linear time, and a rule
//! may report a fault as soon as it sees one. A rule that fails is caught by the statement, member or item around it,
//! which is skipped.

mod class;
mod combinators;
mod errors;
mod expr;
mod function;
mod habits;
mod item;
mod lambda;
mod lookahead;
mod null_index;
mod operators;
mod stmt;
mod ty;

use chumsky::Parser;

use self::combinators::{Rule, State};
use self::lookahead::Lookahead;
use super::ast::Item;
use super::limits::MAX_ERRORS;
use super::names::KnownNames;
use super::roles::Notes;
use super::token::Tokens;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

pub struct Parsed {
    pub items: Vec<Item>,
    pub errors: Vec<Diagnostic>,
    /// The text that is missing from the items because of those errors.
    pub skipped: Vec<Span>,
}

/// Building the grammar costs as much as parsing a short file, so one serves all the files of a program.
pub struct FileParser<'t> {
    grammar: Rule<'t, Vec<Item>>,
    names: &'t dyn KnownNames,
}

impl<'t> FileParser<'t> {
    pub fn new(names: &'t dyn KnownNames) -> Self {
        Self { grammar: item::file(), names }
    }

    /// Parses one file, whose brackets have been paired.
    pub fn parse(&self, tokens: &'t Tokens, text: &'t str) -> Parsed {
        self.run(tokens, &mut State::new(Lookahead::new(tokens, text, self.names)))
    }

    /// The same, and notes what each token does.
    pub(super) fn parse_with_notes(&self, tokens: &'t Tokens, text: &'t str) -> (Parsed, Notes) {
        let mut state = State::new(Lookahead::new(tokens, text, self.names));
        state.notes = Some(Notes::default());
        (self.run(tokens, &mut state), state.notes.unwrap_or_default())
    }

    fn run(&self, tokens: &'t Tokens, state: &mut State<'t>) -> Parsed {
        let (items, mismatches) = self.grammar.parse_with_state(&tokens.list, state).into_output_errors();
        let mut errors = std::mem::take(&mut state.errors);
        errors.extend(mismatches.iter().filter_map(|mismatch| mismatch.explain(&state.ahead)).take(MAX_ERRORS));
        errors.sort_by_key(|error| error.span.start);
        errors.dedup_by_key(|error| error.span.start);
        errors.truncate(if tokens.is_garbled { 0 } else { MAX_ERRORS });
        Parsed { items: items.unwrap_or_default(), errors, skipped: std::mem::take(&mut state.skipped) }
    }
}
