//! Breaks the lines that are too long.
//!
//! A line is broken in one way at a time, at its loosest joints. What is still too long is broken again in the next
//! round. A line that no break would help, such as one long string, is left alone.

use std::ops::Range;

use super::indent::Line;
use super::piece::{Bracket, Kind, Pieces, Start};
use super::{INDENT, WIDTH, spacing};

/// Elements that are no wider than this are packed into lines, and do not get one each.
const SHORT_ELEMENT: usize = 16;

/// Tells whether it has added any break.
pub fn long_lines(pieces: &mut Pieces, lines: &[Line]) -> bool {
    let breaks: Vec<usize> = lines.iter().filter_map(|line| LongLine::new(pieces, line)?.breaks()).flatten().collect();
    let mut has_added = false;
    for at in breaks {
        has_added |= pieces.break_before(at);
    }
    has_added
}

struct LongLine<'p, 't> {
    pieces: &'p Pieces<'t>,
    /// Without the comments at its end.
    range: Range<usize>,
    margin: usize,
    /// The column at which each piece ends.
    ends: Vec<usize>,
    /// The pieces that are in no bracket which lies wholly on the line.
    joints: Vec<usize>,
}

/// The pieces that are to start new lines, or nothing if this way of breaking does not suit the line.
type Breaks = Option<Vec<usize>>;

impl<'p, 't> LongLine<'p, 't> {
    fn new(pieces: &'p Pieces<'t>, line: &Line) -> Option<Self> {
        // What follows a piece that spans lines is not on this line.
        let spanning = line.pieces.clone().find(|&at| pieces[at].text.contains('\n'));
        let last = pieces.code_before(spanning.map_or(line.pieces.end, |at| at + 1))?;
        let (range, margin) = (line.pieces.start..last + 1, line.indent * INDENT);
        let ends = range.clone().scan(margin, |column, at| {
            *column += spacing::width(pieces, at);
            Some(*column)
        });
        let ends: Vec<usize> = ends.collect();
        if *ends.last()? <= WIDTH {
            return None;
        }
        // The parentheses of a heading do not hide its joints, since a heading is not opened out.
        let next = |&at: &usize| match pieces.get(at)? {
            piece if piece.kind == Kind::Open(Bracket::Header) || !(at..range.end).contains(&piece.partner) => {
                Some(at + 1)
            }
            piece => Some(piece.partner + 1),
        };
        let joints = std::iter::successors(Some(range.start), next).take_while(|&at| at < range.end).collect();
        Some(Self { pieces, range, margin, ends, joints })
    }

    fn breaks(&self) -> Breaks {
        let ways = [
            Self::statements,
            Self::last_lambda,
            Self::initializers,
            Self::elements,
            Self::operators,
            Self::method_chain,
            Self::bracket,
            Self::assignment,
        ];
        ways.iter().find_map(|way| way(self).filter(|breaks| !breaks.is_empty()))
    }

    /// The column at which a piece ends.
    fn end(&self, at: usize) -> usize {
        self.ends[at - self.range.start]
    }

    /// The columns that these pieces would take by themselves.
    fn width(&self, pieces: Range<usize>) -> usize {
        let first = self.pieces[pieces.start].text.chars().take_while(|&character| character != '\n').count();
        self.end(pieces.end - 1) - self.end(pieces.start) + first
    }

    /// Whether these pieces would fit on a line one level deeper.
    fn fits_below(&self, pieces: Range<usize>) -> bool {
        self.margin + INDENT + self.width(pieces) <= WIDTH
    }

    /// The joints at which the line could end: all but its first piece.
    fn joints_where(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        self.joints.iter().copied().filter(|&at| at != self.range.start && is_wanted(at)).collect()
    }

    /// Whether a bracket opens here, holds something, and closes on this line.
    fn is_whole_bracket(&self, at: usize) -> bool {
        (at + 2..self.range.end).contains(&self.pieces[at].partner)
    }

    /// `case 1: a();`, `if (a) { b(); }` and `if (a) b();`
    fn statements(&self) -> Breaks {
        let pieces = self.pieces;
        let after_label =
            self.joints_where(|at| matches!(pieces[at].start, Start::Statement(_)) && !pieces[at].opens_statements());
        let is_block = |&at: &usize| pieces[at].kind == Kind::Open(Bracket::Block) && self.is_whole_bracket(at);
        let in_blocks: Vec<usize> = self.joints.iter().copied().filter(is_block).map(|opener| opener + 1).collect();
        let bodies = self.joints_where(|at| matches!(pieces[at].start, Start::Body(_)));
        let labels = self.joints_where(|at| pieces[at].start == Start::Case);
        [after_label, in_blocks, bodies, self.fill(&labels, self.margin)].into_iter().find(|breaks| !breaks.is_empty())
    }

    /// `f(a, x => { b(); });`, where the lambda is the line's only one and nothing but closers follows it.
    fn last_lambda(&self) -> Breaks {
        let opener = self.range.clone().find(|&at| self.pieces[at].kind == Kind::Open(Bracket::Lambda))?;
        let mut rest = self.pieces[opener].partner..self.range.end;
        let is_last = rest.all(|at| matches!(self.pieces[at].kind, Kind::Close(_) | Kind::Semicolon | Kind::Comma));
        (self.is_whole_bracket(opener) && is_last && self.end(opener) <= WIDTH).then(|| vec![opener + 1])
    }

    /// `Ship(int size) : hold(size) {`
    fn initializers(&self) -> Breaks {
        let is_outside_heading = |at| self.pieces.bracket_around(at) != Some(Bracket::Header);
        Some(self.joints_where(|at| self.pieces[at].kind == Kind::SpacedColon && is_outside_heading(at)))
    }

    /// `a, b, c`, in a list that already spans lines or has no brackets, and the three parts of a `for`.
    fn elements(&self) -> Breaks {
        let pieces = self.pieces;
        let is_separator = |at: usize| match pieces[at].kind {
            Kind::Comma => pieces.bracket_around(at) != Some(Bracket::Angle),
            kind => kind == Kind::Semicolon && pieces.bracket_around(at) == Some(Bracket::Header),
        };
        let separators = self.joints_where(|at| is_separator(at) && at + 1 < self.range.end);
        let list = separators.iter().map(|&at| pieces[at].parent).min()?;
        let starts: Vec<usize> = separators.iter().filter(|&&at| pieces[at].parent == list).map(|at| at + 1).collect();
        match (list, pieces.bracket_around(starts[0] - 1)) {
            (Some(opener), Some(Bracket::Call | Bracket::Group)) if self.range.contains(&opener) => {
                Some(vec![opener + 1])
            }
            (Some(opener), _) if pieces.is_opened_out(opener) && self.is_element(opener) => {
                let bounds: Vec<usize> = [&[self.range.start][..], &starts, &[self.range.end]].concat();
                let are_short = bounds.windows(2).all(|element| self.width(element[0]..element[1]) <= SHORT_ELEMENT);
                Some(if are_short { self.fill(&starts, self.margin) } else { starts })
            }
            _ => Some(self.fill(&starts, self.margin + INDENT)),
        }
    }

    /// Whether the line starts with an element of the list that opens there, and not with a statement.
    fn is_element(&self, opener: usize) -> bool {
        let first = &self.pieces[self.range.start];
        first.start == Start::Nothing && first.parent == Some(opener) && first.kind != Kind::SpacedColon
    }

    /// `a + b + c`, at the operators that bind most loosely.
    fn operators(&self) -> Breaks {
        let pieces = self.pieces;
        let precedence = |at: usize| match pieces[at].kind {
            Kind::Infix(precedence) if pieces[at - 1].kind != pieces[at].kind => Some(precedence),
            _ => None,
        };
        let operators = self.joints_where(|at| precedence(at).is_some());
        let loosest = operators.iter().map(|&at| precedence(at)).min()?;
        let operators: Vec<usize> = operators.into_iter().filter(|&at| precedence(at) == loosest).collect();
        let colons: Vec<usize> = operators.iter().copied().filter(|&at| pieces[at].text == ":").collect();
        match colons.len() {
            // A chain of conditions has a line for each.
            2.. => Some(colons),
            1 => Some(operators),
            // One long operand with little after it is better broken inside.
            0 if self.end(operators[0] - 1) > WIDTH && self.fits_below_shortly(operators[0]) => None,
            0 => Some(self.fill(&operators, self.margin + INDENT)),
        }
    }

    fn fits_below_shortly(&self, at: usize) -> bool {
        self.width(at..self.range.end) <= SHORT_ELEMENT
    }

    /// `a.b().c()`
    fn method_chain(&self) -> Breaks {
        let pieces = self.pieces;
        let links = self.joints_where(|at| pieces[at].kind == Kind::Member && pieces[at - 1].text == ")");
        let (&first, &last) = (links.first()?, links.last()?);
        let is_worthwhile = links.len() > 1 || (self.end(first - 1) <= WIDTH && self.fits_below(last..self.range.end));
        is_worthwhile.then_some(links)
    }

    /// `f(a, b)` and `[a, b]`: opens out the widest bracket.
    fn bracket(&self) -> Breaks {
        let pieces = self.pieces;
        let can_open = |&at: &usize| {
            let is_list = matches!(pieces[at].kind, Kind::Open(Bracket::Call | Bracket::Group | Bracket::Lambda));
            is_list && self.is_whole_bracket(at) && self.end(at) <= WIDTH
        };
        let mut opener =
            self.joints.iter().copied().filter(can_open).max_by_key(|&at| self.width(pieces.inside(at)))?;
        // In `f([a, b])` the two brackets open as one.
        while can_open(&(opener + 1)) && pieces[opener + 1].partner + 1 == pieces[opener].partner {
            opener += 1;
        }
        // Where the bulk of the line is one long string, opening anything else would gain nothing.
        let inside = pieces.inside(opener);
        let rest = self.width(self.range.clone()) - self.width(inside.clone());
        let is_worthwhile = (inside.len() > 1 || self.fits_below(inside.clone()))
            && (rest < WIDTH || self.width(inside) > SHORT_ELEMENT);
        is_worthwhile.then(|| vec![opener + 1])
    }

    /// `a = b` and `a => b`, if all of `b` then fits.
    fn assignment(&self) -> Breaks {
        let pieces = self.pieces;
        let operator = *self.joints_where(|at| pieces[at].kind == Kind::Assignment).last()?;
        let value = operator + 1;
        let is_worthwhile =
            value < self.range.end && pieces[value].partner == value && self.fits_below(value..self.range.end);
        is_worthwhile.then(|| vec![value])
    }

    /// Of the places where the line could break, those that leave each line as full as it can be.
    fn fill(&self, places: &[usize], next_margin: usize) -> Vec<usize> {
        let (mut breaks, mut start, mut margin) = (Vec::new(), self.range.start, self.margin);
        for (number, &place) in places.iter().enumerate() {
            let end = places.get(number + 1).copied().unwrap_or(self.range.end);
            if margin + self.width(start..end) > WIDTH {
                breaks.push(place);
                (start, margin) = (place, next_margin);
            }
        }
        breaks
    }
}
