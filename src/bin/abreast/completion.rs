//! What Tab does in the REPL.

use abreast::Engine;
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

pub struct Completion<'e> {
    pub engine: &'e Engine,
    /// The entries that have worked, and the lines so far of the one that is being typed.
    pub earlier: String,
}

impl Completer for Completion<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        if typed.trim().is_empty() {
            return Ok((cursor, vec!["    ".to_owned()]));
        }
        let start = typed.trim_end_matches(|character: char| character == '_' || character.is_alphanumeric()).len();
        Ok((start, self.engine.complete(crate::conversation::NAME, &format!("{}{typed}", self.earlier))))
    }
}

impl Hinter for Completion<'_> {
    type Hint = String;
}

impl Highlighter for Completion<'_> {}

impl Validator for Completion<'_> {}

impl Helper for Completion<'_> {}
