//! What syntax errors have cost a program, so that checking can go on without repeating them.
//!
//! The second line here has no error of its own, since the first may have declared `total`. The third has one.
//!
//! ```text
//! int total = 1 +;
//! print(total);
//! print(totl);
//! ```

use hashbrown::HashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Sources, Span};

#[derive(Clone, Debug, Default)]
pub struct Damage {
    /// Where the errors are.
    pub(super) errors: Vec<Span>,
    /// The words in the text that was skipped.
    lost_words: HashSet<String>,
    /// A file is missing, or its structure is a guess. Then any error at all may be an echo.
    pub(super) is_total: bool,
}

impl Damage {
    pub fn is_none(&self) -> bool {
        self.errors.is_empty()
    }

    pub fn is_total(&self) -> bool {
        self.is_total
    }

    pub(super) fn skip(&mut self, text: &str) {
        self.lost_words.extend(words(text).map(str::to_owned));
    }

    /// Whether what a later stage has found may only follow from a syntax error.
    pub fn explains(&self, found: &Diagnostic, sources: &Sources) -> bool {
        use Code::{ArgumentCount, InvalidOverride, NoMatchingOverload, TypeMismatch, UnknownMember, UnknownName};
        if self.is_none() {
            return false;
        }
        let depends_on_declarations = matches!(
            found.code,
            UnknownName | UnknownMember | ArgumentCount | NoMatchingOverload | InvalidOverride | TypeMismatch
        );
        self.is_total
            || !found.is_error()
            || self.errors.iter().any(|&error| found.span.contains(error))
            || depends_on_declarations && words(sources.text(found.span)).any(|word| self.lost_words.contains(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|character: char| character != '_' && !character.is_alphanumeric());
    pieces.filter(|piece| piece.starts_with(|first: char| !first.is_ascii_digit()))
}
