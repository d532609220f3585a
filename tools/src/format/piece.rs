//! A file as the formatter sees it: a list of tokens and comments, each with what it does and what comes before it.

use std::ops::{Deref, DerefMut, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a literal or a whole template string.
    Word,
    Keyword,
    /// A symbol in the name of an operator, such as the `+` of `operator+`.
    OperatorName,
    LineComment,
    BlockComment,
    Open(Bracket),
    Close(Bracket),
    Comma,
    Semicolon,
    /// An operator between two operands, with its precedence. `?` and its `:` count, and so does each half of `>>`.
    Infix(u8),
    /// `=`, `+=` and their kin, `=>`, and the `->` before a result type.
    Assignment,
    Prefix,
    Postfix,
    /// `.`, `->` or `?.`
    Member,
    /// `::`
    Scope,
    /// The `&` of a type.
    Reference,
    /// The `:` after a label or a map's key.
    TightColon,
    /// The `:` before a base class, a constructor's initializers or a loop's range.
    SpacedColon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    /// Arguments, parameters or an index, which stand close to what comes before.
    Call,
    /// The parentheses after `if`, `for` and the like.
    Header,
    /// An array, a map, a pattern, or parentheses around an expression.
    Group,
    /// Type arguments or type parameters.
    Angle,
    /// The braces of a statement or a declaration.
    Block,
    /// The braces of a lambda.
    Lambda,
}

impl Bracket {
    pub fn holds_statements(self) -> bool {
        matches!(self, Self::Block | Self::Lambda)
    }
}

/// What begins at a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Nothing,
    /// A statement or a declaration, and the index of its last piece.
    Statement(usize),
    /// The same, as the body of a branch or a loop that has no braces.
    Body(usize),
    /// The `else`, `catch` or `while` that goes on with an `if`, a `try` or a `do`, or the declaration after an attribute.
    Clause,
    /// `case` or `default`.
    Case,
    /// `public`, `protected` or `private`.
    Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// At most a space.
    Nothing,
    NewLine,
    BlankLine,
}

#[derive(Debug)]
pub struct Piece<'t> {
    pub text: &'t str,
    pub kind: Kind,
    pub start: Start,
    /// What comes before it.
    pub gap: Gap,
    /// The author put several spaces before it.
    pub was_padded: bool,
    /// The opener of the innermost bracket around it. A bracket's own opener and closer are outside it.
    pub parent: Option<usize>,
    /// For an opener its closer, for a closer its opener, and for any other piece the piece itself.
    pub partner: usize,
}

impl Piece<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment | Kind::BlockComment)
    }

    pub fn starts_line(&self) -> bool {
        self.gap != Gap::Nothing
    }

    pub fn opens_statements(&self) -> bool {
        matches!(self.kind, Kind::Open(bracket) if bracket.holds_statements())
    }
}

pub struct Pieces<'t>(pub Vec<Piece<'t>>);

impl<'t> Deref for Pieces<'t> {
    type Target = [Piece<'t>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Pieces<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Pieces<'_> {
    /// The nearest piece before this one that is no comment.
    pub fn code_before(&self, at: usize) -> Option<usize> {
        self[..at].iter().rposition(|piece| !piece.is_comment())
    }

    /// The first piece from this one on that is no comment.
    pub fn code_from(&self, at: usize) -> Option<usize> {
        (at..self.len()).find(|&at| !self[at].is_comment())
    }

    /// The pieces in a range that are in no bracket which opens there. An opener stands for its whole bracket.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| Some(self.get(at)?.partner.max(at) + 1);
        std::iter::successors(Some(range.start), next).take_while(move |&at| at < range.end)
    }

    /// The pieces between an opener and its closer.
    pub fn inside(&self, opener: usize) -> Range<usize> {
        opener + 1..self[opener].partner
    }

    /// The kind of the innermost bracket around a piece.
    pub fn bracket_around(&self, at: usize) -> Option<Bracket> {
        match self[self[at].parent?].kind {
            Kind::Open(bracket) => Some(bracket),
            _ => None,
        }
    }

    /// Whether the contents of a bracket start on a line after its opener's.
    pub fn is_opened_out(&self, opener: usize) -> bool {
        let first = self.code_from(opener + 1).unwrap_or(opener);
        (opener + 1..=first).any(|at| self[at].starts_line())
    }

    /// Has a piece start a line, and tells whether that is new. A comment that leads up to it on its line stays there.
    pub fn break_before(&mut self, at: usize) -> bool {
        let is_closer = matches!(self[at].kind, Kind::Close(_));
        let mut comments = self[..at].iter().rev().take_while(|piece| piece.kind == Kind::BlockComment);
        if self[at].starts_line() || (!is_closer && comments.any(Piece::starts_line)) {
            return false;
        }
        self[at].gap = Gap::NewLine;
        true
    }

    /// Breaks the line after a piece and any comments that follow it there, and tells whether that is new.
    pub fn break_after(&mut self, at: usize) -> bool {
        let next = (at + 1..self.len()).find(|&next| self[next].starts_line() || !self[next].is_comment());
        next.is_some_and(|next| self.break_before(next))
    }
}
