//! How far the text that has been typed at a console has come.

use super::ast::{Expr, Item, Stmt, StmtKind};
use super::names::KnownNames;
use super::{brackets, lexer, load, parser};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Loaded, Loader, SourceFile, Sources};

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
    /// `program` ends with the text. Its declarations, with those that it imports and the library's, tell which names are generic.
    #[doc(hidden)]
    pub fn of(text: &str, program: Loaded, loader: &dyn Loader, library: &dyn KnownNames) -> Self {
        let mut sources = Sources::default();
        let files = load::gather(program, loader, &mut sources);
        let names = load::declared_names(&files, &sources, library);
        let tokens = lexer::lex(FileId(0), text, 0, &mut Vec::new()).filter(|tokens| !tokens.is_garbled);
        let end = tokens.and_then(|tokens| Some(tokens.list.last()?.span.end as usize)).unwrap_or(text.len());
        let parses = |before, after| errors(&format!("{before}{}{after}", &text[..end]), &names).is_empty();
        let found = errors(text, &names);
        if parses("(", ");") && parses("f([", "]);") {
            return Self::Expression { end };
        }
        let Some(first) = found.iter().min_by_key(|error| error.span) else {
            return Self::Statements { unended: None, may_go_on: parses("", " else {}") };
        };
        // This comes first, since a `;` would stand for the body that a header is waiting for.
        if parses("", " {}") {
            Self::Unfinished
        } else if parses("", ";") {
            Self::Statements { unended: Some(end), may_go_on: false }
        } else if is_open(first, end) || found.iter().all(|error| error.code == Code::UnexpectedEnd) {
            Self::Unfinished
        } else {
            Self::Broken
        }
    }
}

/// Parses one expression by itself, as it is typed into a debugger. An error is the first thing that is wrong with it.
pub fn expression(text: &str, names: &dyn KnownNames) -> Result<Expr, String> {
    crate::stack::with_room_to_compile(|| {
        let (mut items, found) = parse(&format!("({text}\n);"), names);
        match (found.into_iter().next(), items.pop()) {
            (Some(error), _) => Err(error.message),
            (_, Some(Item::Statement(Stmt { kind: StmtKind::Expr(expr), .. }))) if items.is_empty() => Ok(expr),
            _ => Err("expected one expression".to_owned()),
        }
    })
}

fn errors(text: &str, names: &dyn KnownNames) -> Vec<Diagnostic> {
    parse(text, names).1
}

fn parse(text: &str, names: &dyn KnownNames) -> (Vec<Item>, Vec<Diagnostic>) {
    let (file, mut found) = (SourceFile::new("", text), Vec::new());
    let tokens = lexer::lex(FileId(0), &file.text, 0, &mut found);
    let Some(tokens) = tokens.and_then(|tokens| brackets::pair(tokens, &file.text, &mut found)) else {
        return (Vec::new(), found);
    };
    let parsed = parser::FileParser::new(names).parse(&tokens, &file.text);
    found.extend(parsed.errors);
    (parsed.items, found)
}

/// Whether the error is a bracket, a template or a comment that can still be closed. The tokens go up to `end`.
fn is_open(error: &Diagnostic, end: usize) -> bool {
    match error.code {
        Code::UnclosedText | Code::UnclosedBrace => true,
        // Its note says by where the closer was due.
        Code::UnclosedBracket => error.notes.iter().all(|due| due.span.end as usize >= end),
        _ => false,
    }
}
