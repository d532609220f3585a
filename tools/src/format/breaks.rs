//! The rules for line breaks that do not depend on how long a line is.

use std::ops::Range;

use super::piece::{Bracket, Gap, Kind, Pieces, Start};

/// Keeps the author's breaks where a line can sensibly end, and moves each one beside an operator to its usual side.
pub fn tidy(pieces: &mut Pieces) {
    for at in 1..pieces.len() {
        let is_beside_comment = pieces[at - 1].is_comment() || pieces[at].is_comment();
        if pieces[at].starts_line()
            && !is_beside_comment
            && let Some(place) = usual_side(pieces, at)
        {
            pieces[place].gap = pieces[place].gap.max(Gap::NewLine);
        }
    }
    for at in 1..pieces.len() {
        pieces[at].gap = pieces[at].gap.min(widest_gap(pieces, at));
    }
}

/// A line ends after a comma or an assignment, and before any other operator.
fn usual_side(pieces: &Pieces, at: usize) -> Option<usize> {
    match (pieces[at - 1].kind, pieces[at].kind) {
        (_, Kind::Comma | Kind::Assignment) => {
            (at + 1..pieces.len()).find(|&next| pieces[next].kind != Kind::Assignment)
        }
        (Kind::Infix(_) | Kind::Member | Kind::SpacedColon, _) => {
            let halves = pieces[..at].iter().rev().take_while(|piece| piece.kind == pieces[at - 1].kind).count();
            Some(at - halves)
        }
        _ => None,
    }
    .filter(|&place| !pieces[place].is_comment())
}

/// The most that may come before a piece.
fn widest_gap(pieces: &Pieces, at: usize) -> Gap {
    let (before, piece) = (&pieces[at - 1], &pieces[at]);
    let line_if = |may_break: bool| if may_break { Gap::NewLine } else { Gap::Nothing };
    match (before.kind, piece.kind) {
        // `complete` gives a closer its line.
        (_, Kind::Close(_)) => line_if(before.is_comment()),
        (Kind::Open(Bracket::Angle), _) => line_if(piece.is_comment()),
        (Kind::Open(_), _) => Gap::NewLine,
        _ if before.is_comment() || piece.is_comment() => Gap::BlankLine,
        // The braces of a `case` open on its line.
        (Kind::TightColon, Kind::Open(Bracket::Block)) => Gap::Nothing,
        _ if matches!(piece.start, Start::Statement(_) | Start::Case | Start::Access) => Gap::BlankLine,
        _ if matches!(piece.start, Start::Body(_) | Start::Clause) => Gap::NewLine,
        (_, Kind::Semicolon | Kind::Open(Bracket::Block | Bracket::Lambda)) => Gap::Nothing,
        (Kind::Comma, _) => Gap::BlankLine,
        (Kind::Semicolon | Kind::TightColon, _) => Gap::NewLine,
        (Kind::Assignment, _) => line_if(piece.kind != Kind::Assignment),
        (_, Kind::Infix(_) | Kind::Member | Kind::SpacedColon) => line_if(before.kind != piece.kind),
        _ => Gap::Nothing,
    }
}

/// Adds the breaks that those already there call for, until there are no more to add.
pub fn complete(pieces: &mut Pieces) {
    loop {
        let mut round = Round::new(pieces);
        round.statements(0..round.pieces.len());
        for at in 0..round.pieces.len() {
            round.visit(at);
        }
        if !round.has_added {
            return;
        }
    }
}

struct Round<'p, 't> {
    pieces: &'p mut Pieces<'t>,
    /// The line that each piece was on when the round began.
    lines: Vec<usize>,
    has_added: bool,
}

impl<'p, 't> Round<'p, 't> {
    fn new(pieces: &'p mut Pieces<'t>) -> Self {
        let lines = pieces.iter().scan(0, |line, piece| {
            *line += usize::from(piece.starts_line());
            Some(*line)
        });
        Self { lines: lines.collect(), pieces, has_added: false }
    }

    fn spans_lines(&self, first: usize, last: usize) -> bool {
        self.lines[first] != self.lines[last]
    }

    fn break_before(&mut self, at: usize) {
        self.has_added |= self.pieces.break_before(at);
    }

    fn visit(&mut self, at: usize) {
        let closer = self.pieces[at].partner;
        match self.pieces[at].kind {
            Kind::Open(bracket) if bracket.holds_statements() && self.spans_lines(at, closer) => self.open_block(at),
            Kind::Open(bracket) if !bracket.holds_statements() && self.pieces.is_opened_out(at) => self.open_list(at),
            _ => {}
        }
        if let Start::Statement(last) | Start::Body(last) = self.pieces[at].start {
            self.clauses(at, last);
        }
    }

    /// Gives the closer a line of its own. The opener of an array or a map stays with any `=` before it.
    fn open_list(&mut self, opener: usize) {
        self.break_before(self.pieces[opener].partner);
        if opener > 0 && self.pieces[opener - 1].kind == Kind::Assignment {
            self.pieces[opener].gap = Gap::Nothing;
        }
    }

    /// Gives a block's braces and each of its statements their own lines.
    fn open_block(&mut self, opener: usize) {
        self.has_added |= self.pieces.break_after(opener);
        self.statements(self.pieces.inside(opener));
        self.break_before(self.pieces[opener].partner);
    }

    fn statements(&mut self, range: Range<usize>) {
        let is_listed =
            |&at: &usize| matches!(self.pieces[at].start, Start::Statement(_) | Start::Case | Start::Access);
        let starts: Vec<usize> = self.pieces.outermost(range).filter(is_listed).collect();
        let is_case = |at: usize| self.pieces[at].start == Start::Case;
        let mut breaks = Vec::new();
        // A run is the labels that stand in a row, with their statements. Outside a `switch` there is just one run.
        for run in starts.chunk_by(|&earlier, &later| is_case(earlier) || !is_case(later)) {
            let (labels, body) = run.split_at(run.iter().take_while(|&&at| is_case(at)).count());
            breaks.push(run[0]);
            match labels.last() {
                Some(&label) => breaks.extend(self.case_body(label, body)),
                None => breaks.extend(body),
            }
        }
        for at in breaks {
            self.break_before(at);
        }
    }

    /// Which statements of a `case` need a line of their own. None does, if they all are on the line of its label.
    fn case_body<'b>(&self, label: usize, body: &'b [usize]) -> &'b [usize] {
        match body.last().map(|&at| self.pieces[at].start) {
            Some(Start::Statement(last)) if self.spans_lines(label, last) => {
                if self.pieces[body[0]].opens_statements() { &body[1..] } else { body }
            }
            _ => &[],
        }
    }

    /// If one block of an `if`, a `try` or a `do` spans lines then all do, and each clause follows the `}` before it.
    fn clauses(&mut self, first: usize, last: usize) {
        let parts = self.own_parts(first, last);
        let is_block = |at: usize| self.pieces[at].kind == Kind::Open(Bracket::Block);
        let is_spread = parts.iter().any(|&at| is_block(at) && self.spans_lines(at, self.pieces[at].partner));
        let has_body_below = parts
            .iter()
            .any(|&at| matches!(self.pieces[at].start, Start::Body(_)) && at != first && self.pieces[at].starts_line());
        for at in parts {
            let piece = &self.pieces[at];
            if piece.start == Start::Clause {
                let before = &self.pieces[at - 1];
                if before.kind == Kind::Close(Bracket::Block) && is_spread {
                    self.pieces[at].gap = Gap::Nothing;
                } else if before.kind == Kind::Semicolon && (has_body_below || is_spread) {
                    self.break_before(at);
                }
            } else if is_spread && piece.kind == Kind::Open(Bracket::Block) && piece.partner > at + 1 {
                self.has_added |= self.pieces.break_after(at);
            }
        }
    }

    /// The outermost pieces of a statement. A body without braces counts as its first piece.
    fn own_parts(&self, first: usize, last: usize) -> Vec<usize> {
        let next = |&at: &usize| match self.pieces.get(at)?.start {
            Start::Body(body_last) if at != first => Some(body_last + 1),
            _ => Some(self.pieces[at].partner + 1),
        };
        std::iter::successors(Some(first), next).take_while(|&at| at <= last).collect()
    }
}
