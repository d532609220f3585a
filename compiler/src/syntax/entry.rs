//! How far the text that has been typed at a console has come.

use super::names::DeclaredNames;
use super::{LibraryModule, brackets, lexer, load, parser};
use crate::diagnostic::{Diagnostic, Note};
use crate::source::{FileId, Loaded, Loader, SourceFile};

/// What some lines typed at a console amount to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// They stop in the middle of something.
    Unfinished,
    /// No further line can make them parse.
    Broken,
    /// They are an expression with no `;`, whose last token ends at this byte.
    Expression { end: usize },
    /// They are whole statements or declarations.
    Statements {
        /// Where the last `;` has been left out, if it has.
        unended: Option<usize>,
        /// An `else` might follow.
        may_go_on: bool,
    },
}

impl Entry {
    /// `program` ends with the text. Its declarations, and those that it imports or mentions, tell which names are generic.
    #[doc(hidden)]
    pub fn of(text: &str, program: Loaded, loader: &dyn Loader, library: &[LibraryModule]) -> Self {
        let sources = load::gather(program, loader, library);
        let (lex, mut names) = (|text| lexer::lex(FileId(0), text, &mut Vec::new()), DeclaredNames::default());
        for file in sources.files() {
            lex(&file.text).iter().for_each(|tokens| names.collect(tokens, &file.text));
        }
        let end = lex(text).and_then(|tokens| Some(tokens.list.last()?.span.end as usize)).unwrap_or(text.len());
        let parses = |before, after| errors(&format!("{before}{}{after}", &text[..end]), &names).is_empty();
        let found = errors(text, &names);
        match () {
            () if parses("(", ");") && parses("f([", "]);") => Self::Expression { end },
            () if found.is_empty() => Self::Statements { unended: None, may_go_on: parses("", " else {}") },
            // A `;` would stand for the body that a header is waiting for.
            () if parses("", " {}") => Self::Unfinished,
            () if parses("", ";") => Self::Statements { unended: Some(end), may_go_on: false },
            () if found.iter().min_by_key(|error| error.span).is_some_and(|first| is_open(first, end)) => {
                Self::Unfinished
            }
            () if found.iter().all(|error| error.message.ends_with("the end of the file")) => Self::Unfinished,
            () => Self::Broken,
        }
    }
}

fn errors(text: &str, names: &DeclaredNames<'_>) -> Vec<Diagnostic> {
    let (file, mut found) = (SourceFile::new("", text), Vec::new());
    let tokens = lexer::lex(FileId(0), &file.text, &mut found);
    if let Some(tokens) = tokens.and_then(|tokens| brackets::pair(tokens, &file, &mut found)) {
        parser::FileParser::new(names).parse(&tokens, &file.text, &mut found);
    }
    found
}

/// Whether the error is a bracket, a template or a comment that can still be closed. The tokens go up to `end`.
fn is_open(error: &Diagnostic, end: usize) -> bool {
    let is_overdue = |note: &Note| note.message.starts_with("expected") && (note.span.end as usize) < end;
    let spans_lines = !["this string", "this char"].iter().any(|what| error.message.starts_with(what));
    error.message.ends_with("is never closed") && spans_lines && !error.notes.iter().any(is_overdue)
}
