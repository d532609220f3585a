//! Cuts the pieces into lines, and works out how far each is indented.
//!
//! A line is indented relative to the innermost *scope* that it starts in, which is a bracket or a statement. However
//! many scopes open on one line, the lines inside them are only one level deeper.

use std::ops::Range;

use super::piece::{Bracket, Kind, Pieces, Start};

pub struct Line {
    pub pieces: Range<usize>,
    /// In levels.
    pub indent: usize,
}

pub fn lines(pieces: &Pieces) -> Vec<Line> {
    let mut walk = Walk { pieces, scopes: Vec::new(), level: 0 };
    let mut lines: Vec<Line> = Vec::new();
    // The first piece from here on that is no comment.
    let mut code = pieces.code_from(0);
    for at in 0..pieces.len() {
        if code.is_some_and(|code| code < at) {
            code = pieces.code_from(at);
        }
        if pieces[at].starts_line() {
            walk.level = code.map_or(0, |code| walk.indent(at, code));
            lines.push(Line { pieces: at..at, indent: walk.level });
        }
        if let Some(line) = lines.last_mut() {
            line.pieces.end = at + 1;
        }
        walk.pass(at);
    }
    lines
}

struct Scope {
    /// The opener, or nothing for a statement.
    opener: Option<usize>,
    last: usize,
    /// The level of the line on which it began.
    level: usize,
    /// The level of the line on which its current element began.
    element_level: usize,
    has_cases: bool,
    /// It is opened out and has just one element, whose operands line up.
    is_one_expression: bool,
}

struct Walk<'p, 't> {
    pieces: &'p Pieces<'t>,
    scopes: Vec<Scope>,
    /// The level of the current line, or after a bracket has closed, of the line on which that opened.
    level: usize,
}

impl Walk<'_, '_> {
    /// The level of a line that starts at `first`. A comment is indented like the `code` after it.
    fn indent(&self, first: usize, code: usize) -> usize {
        let Some(scope) = self.scopes.last() else { return 0 };
        let piece = &self.pieces[code];
        let is_comment = first != code;
        let is_binary = matches!(piece.kind, Kind::Infix(_)) && !matches!(piece.text, "?" | ":");
        let inner = scope.level + 1;
        match piece.start {
            _ if matches!(piece.kind, Kind::Close(_)) && !is_comment => scope.level,
            _ if matches!(piece.kind, Kind::Close(_)) => inner + usize::from(scope.has_cases),
            Start::Access if !is_comment => scope.level,
            Start::Access | Start::Case | Start::Body(_) => inner,
            Start::Statement(_) => inner + usize::from(scope.has_cases),
            Start::Clause => scope.level,
            Start::Nothing if piece.kind == Kind::Open(Bracket::Block) => scope.level,
            Start::Nothing if scope.opener.is_none() || self.starts_element(code) => inner,
            Start::Nothing if scope.is_one_expression && is_binary => inner,
            Start::Nothing => scope.element_level + 1,
        }
    }

    fn starts_element(&self, at: usize) -> bool {
        let before = self.pieces.code_before(at).map(|before| self.pieces[before].kind);
        matches!(before, Some(Kind::Open(_) | Kind::Comma | Kind::Semicolon))
    }

    fn pass(&mut self, at: usize) {
        let piece = &self.pieces[at];
        if !piece.is_comment()
            && self.starts_element(at)
            && let Some(scope) = self.scopes.last_mut()
        {
            scope.element_level = self.level;
        }
        match (piece.start, self.scopes.last_mut()) {
            (Start::Statement(last) | Start::Body(last), _) => self.enter(None, last),
            (Start::Case, Some(scope)) => scope.has_cases = true,
            _ => {}
        }
        if let Kind::Open(bracket) = piece.kind {
            // A statement's block is indented from the statement, even if its heading has gone on to a deeper line.
            if bracket == Bracket::Block
                && let Some(statement) = self.scopes.last()
            {
                self.level = statement.level;
            }
            self.enter(Some(at), piece.partner);
        }
        while let Some(scope) = self.scopes.pop_if(|scope| scope.last == at) {
            self.level = scope.level;
        }
    }

    fn enter(&mut self, opener: Option<usize>, last: usize) {
        let pieces = self.pieces;
        let is_one_expression = opener.is_some_and(|opener| {
            let is_separator = |at: usize| matches!(pieces[at].kind, Kind::Comma | Kind::Semicolon);
            pieces.is_opened_out(opener) && !pieces.outermost(pieces.inside(opener)).any(is_separator)
        });
        let level = self.level;
        self.scopes.push(Scope { opener, last, level, element_level: level, has_cases: false, is_one_expression });
    }
}
