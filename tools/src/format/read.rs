//! Turns the parser's reading of a file into pieces: finds the comments, pairs the brackets, and says what each token does.

use std::collections::HashMap;

use abreast_compiler::syntax::{Lexeme, Reading, Role};

use super::piece::{Bracket, Gap, Kind, Piece, Pieces, Start};

pub fn pieces<'t>(text: &'t str, reading: &Reading) -> Pieces<'t> {
    let mut reader = Reader { text, at: 0, pieces: Pieces(Vec::new()), open: Vec::new() };
    // The piece that starts at each byte, and the one that ends there.
    let (mut starting, mut ending) = (HashMap::new(), HashMap::new());
    for lexeme in &reading.lexemes {
        reader.comments(lexeme.span.start as usize);
        starting.insert(lexeme.span.start, reader.pieces.len());
        ending.insert(lexeme.span.end, reader.pieces.len());
        reader.lexeme(lexeme);
    }
    reader.comments(text.len());

    // A statement inside a template string has no pieces of its own.
    let statements = reading.statements.iter();
    let statements = statements.filter_map(|span| Some((*starting.get(&span.start)?, *ending.get(&span.end)?)));
    let mut pieces = reader.pieces;
    for (first, last) in statements {
        pieces[first].start = Start::Statement(last);
    }
    for at in 0..pieces.len() {
        refine_start(&mut pieces, at);
    }
    pieces
}

struct Reader<'t> {
    text: &'t str,
    /// The end of the last piece.
    at: usize,
    pieces: Pieces<'t>,
    /// The openers that wait for their closers.
    open: Vec<usize>,
}

impl Reader<'_> {
    /// Reads up to the byte `end`, before which there is nothing but comments and white space.
    fn comments(&mut self, end: usize) {
        loop {
            let rest = self.text[self.at..end].trim_start();
            let start = end - rest.len();
            let (kind, length) = match rest.strip_prefix("/*") {
                _ if rest.is_empty() => return,
                Some(inner) => (Kind::BlockComment, inner.find("*/").map_or(rest.len(), |length| length + 4)),
                None => (Kind::LineComment, rest.lines().next().unwrap_or(rest).trim_end().len()),
            };
            self.push(kind, start, start + length);
        }
    }

    fn lexeme(&mut self, lexeme: &Lexeme) {
        let kind = self.kind_of(&self.text[lexeme.span.range()], lexeme);
        let at = self.pieces.len();
        let opener = if matches!(kind, Kind::Close(_)) { self.open.pop() } else { None };
        self.push(kind, lexeme.span.start as usize, lexeme.span.end as usize);
        if let Some(opener) = opener {
            self.pieces[opener].partner = at;
            self.pieces[at].partner = opener;
        }
        if matches!(kind, Kind::Open(_)) {
            self.open.push(at);
        }
    }

    fn push(&mut self, kind: Kind, start: usize, end: usize) {
        let space = &self.text[self.at..start];
        let gap = match space.matches('\n').count() {
            _ if self.pieces.is_empty() => Gap::NewLine,
            0 => Gap::Nothing,
            1 => Gap::NewLine,
            _ => Gap::BlankLine,
        };
        self.pieces.0.push(Piece {
            text: &self.text[start..end],
            kind,
            start: Start::Nothing,
            gap,
            was_padded: space.len() > 1,
            parent: self.open.last().copied(),
            partner: self.pieces.len(),
        });
        self.at = end;
    }

    fn kind_of(&self, text: &str, lexeme: &Lexeme) -> Kind {
        let before = self.pieces.code_before(self.pieces.len()).map(|at| &self.pieces[at]);
        let (kind_before, text_before) = before.map_or((Kind::Semicolon, ""), |piece| (piece.kind, piece.text));
        let innermost = match self.open.last().map(|&opener| self.pieces[opener].kind) {
            Some(Kind::Open(bracket)) => bracket,
            _ => Bracket::Block,
        };
        match (text, lexeme.role) {
            _ if text_before == "operator" => Kind::OperatorName,
            _ if kind_before == Kind::OperatorName && text != "(" => Kind::OperatorName,
            (_, Role::Infix(precedence)) => Kind::Infix(precedence),
            (_, Role::Assignment) | ("=" | "=>", _) | ("->", Role::Other) => Kind::Assignment,
            (_, Role::Keyword) => Kind::Keyword,
            ("(" | "[", Role::Suffix) => Kind::Open(Bracket::Call),
            ("++" | "--", Role::Suffix) => Kind::Postfix,
            (_, Role::Suffix) | ("." | "?", _) => Kind::Member,
            ("(", _) => Kind::Open(self.parentheses(kind_before, text_before)),
            ("[", _) | ("{", Role::Map) => Kind::Open(Bracket::Group),
            // `refine_start` finds those that belong to a statement.
            ("{", _) => Kind::Open(Bracket::Lambda),
            ("<", _) => Kind::Open(Bracket::Angle),
            (")" | "]" | "}" | ">", _) => Kind::Close(innermost),
            (",", _) => Kind::Comma,
            (";", _) => Kind::Semicolon,
            ("::", _) => Kind::Scope,
            // `refine_start` finds those that end a label.
            (":", _) if innermost == Bracket::Group => Kind::TightColon,
            (":", _) => Kind::SpacedColon,
            ("&", _) if text_before != "[" && text_before != "," => Kind::Reference,
            ("&" | "-" | "+" | "!" | "~" | "*" | "++" | "--", _) => Kind::Prefix,
            _ => Kind::Word,
        }
    }

    /// What parentheses are that make no call in an expression.
    fn parentheses(&self, kind_before: Kind, text_before: &str) -> Bracket {
        let mut earlier = self.pieces.iter().rev().filter(|piece| !piece.is_comment());
        let follows_yield_from = text_before == "from" && earlier.nth(1).is_some_and(|piece| piece.text == "yield");
        match (kind_before, text_before) {
            (_, "if" | "while" | "for" | "parallel_for" | "switch" | "catch") => Bracket::Header,
            _ if follows_yield_from => Bracket::Group,
            (Kind::Word | Kind::OperatorName | Kind::Reference | Kind::Close(Bracket::Angle), _) => Bracket::Call,
            // They follow a lambda's captures.
            (_, "]") => Bracket::Call,
            _ => Bracket::Group,
        }
    }
}

/// Works out what starts at a piece, given only where the parser saw statements. Earlier pieces have been refined.
fn refine_start(pieces: &mut Pieces, at: usize) {
    let is_body = pieces.code_before(at).is_some_and(|before| {
        pieces[before].kind == Kind::Close(Bracket::Header) || matches!(pieces[before].text, "else" | "do")
    });
    pieces[at].start = match (pieces[at].text, pieces[at].start) {
        ("case" | "default", _) => Start::Case,
        ("public" | "protected" | "private", _) => Start::Access,
        ("else" | "catch", _) => Start::Clause,
        ("while", Start::Nothing) => Start::Clause,
        // An empty statement stays with what it follows.
        (";", _) => Start::Nothing,
        (_, Start::Statement(last)) if is_body => Start::Body(last),
        (_, start) => start,
    };
    match pieces[at].start {
        Start::Case | Start::Access => {
            let colon = pieces.outermost(at..pieces.len()).find(|&at| pieces[at].kind == Kind::SpacedColon);
            if let Some(colon) = colon {
                pieces[colon].kind = Kind::TightColon;
            }
        }
        Start::Statement(last) | Start::Body(last) => {
            claim_blocks(pieces, at, last);
            find_end_of_attributes(pieces, at);
        }
        Start::Nothing | Start::Clause => {}
    }
}

/// Marks the braces that belong to a statement itself, and not to a lambda or to a body without braces inside it.
fn claim_blocks(pieces: &mut Pieces, first: usize, last: usize) {
    let is_structured =
        pieces[last].text == "}" || matches!(pieces[first].text, "class" | "enum" | "namespace" | "do" | "if");
    let mut at = first;
    while is_structured && at <= last {
        let closer = pieces[at].partner;
        at = 1 + match pieces[at].start {
            Start::Statement(inner_last) if at != first => inner_last,
            _ if pieces[at].kind == Kind::Open(Bracket::Lambda) => {
                pieces[at].kind = Kind::Open(Bracket::Block);
                pieces[closer].kind = Kind::Close(Bracket::Block);
                closer
            }
            _ => closer,
        };
    }
}

/// The declaration after `[[...]]` may have a line of its own, as a clause may.
fn find_end_of_attributes(pieces: &mut Pieces, first: usize) {
    if pieces[first].text == "["
        && let Some(next) = pieces.code_from(pieces[first].partner + 1)
        && matches!(pieces[next].kind, Kind::Word | Kind::Keyword)
    {
        pieces[next].start = Start::Clause;
    }
}
