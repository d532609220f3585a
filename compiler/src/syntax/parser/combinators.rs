//! The parts that the grammar is built from.
//!
//! Chumsky's own `or_not` and `repeated` back out of a branch that fails, after which an outer rule may read the same
//! tokens again, at a cost that doubles with each level. [`branch`], [`optional`] and [`repeat`] commit instead.

use chumsky::input::{Checkpoint, Cursor, InputRef};
use chumsky::inspector::Inspector;
use chumsky::prelude::{Boxed, IterParser, Parser, custom, empty, via_parser};
use chumsky::primitive::map_ctx;

use super::errors::{Expected, Mismatch};
use super::lookahead::Lookahead;
use super::operators::Heights;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::syntax::limits::{MAX_ERRORS, MAX_NESTING};
use crate::syntax::roles::{Notes, Role};
use crate::syntax::token::{Token, TokenKind};

pub type Input<'t> = &'t [Token];
/// The context counts the levels of nesting around a rule.
pub type Extra<'t> = chumsky::extra::Full<Mismatch, State<'t>, usize>;
/// Rules are boxed, which keeps their types small and the build quick.
pub type Rule<'t, Output> = Boxed<'t, 't, Input<'t>, Output, Extra<'t>>;

pub struct State<'t> {
    pub ahead: Lookahead<'t>,
    pub heights: Heights,
    /// The faults that did not stop their rule.
    pub errors: Vec<Diagnostic>,
    /// The text that is missing from the tree because of an error.
    pub skipped: Vec<Span>,
    /// They are kept only if the roles are wanted.
    pub(in crate::syntax) notes: Option<Notes>,
}

impl<'t> State<'t> {
    pub fn new(ahead: Lookahead<'t>) -> Self {
        Self { ahead, heights: Heights::default(), errors: Vec::new(), skipped: Vec::new(), notes: None }
    }

    /// Notes the role of the token that starts at this byte.
    pub fn note_role(&mut self, start: u32, role: Role) {
        if let Some(notes) = &mut self.notes {
            notes.roles.insert(start, role);
        }
    }

    /// Notes the role of an operator's first and last tokens, such as the halves of `>>`, or a `?` and its `:`.
    pub fn note_operator(&mut self, span: Span, role: Role) {
        if self.notes.is_some() {
            let tokens = &self.ahead.list;
            let last = tokens[tokens.partition_point(|token| token.span.start < span.end) - 1];
            self.note_role(span.start, role);
            self.note_role(last.span.start, role);
        }
    }

    pub fn note_statement(&mut self, span: Span) {
        if let Some(notes) = &mut self.notes {
            notes.statements.push(span);
        }
    }

    pub fn report(&mut self, error: Diagnostic) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }
}

/// Nothing is read twice, so there is nothing to undo on a rewind.
impl<'t> Inspector<'t, Input<'t>> for State<'t> {
    type Checkpoint = ();

    fn on_token(&mut self, _: &Token) {}

    fn on_save<'parse>(&self, _: &Cursor<'t, 'parse, Input<'t>>) {}

    fn on_rewind<'parse>(&mut self, _: &Checkpoint<'t, 'parse, Input<'t>, ()>) {}
}

/// Any parser of tokens.
pub trait Grammar<'t, Output: 't>: Parser<'t, Input<'t>, Output, Extra<'t>> + Clone + 't {
    /// Builds a node from the output and the span that it was read from.
    fn node<Node: 't>(self, build: impl Fn(Output, Span) -> Node + 't) -> Rule<'t, Node> {
        self.checked_node(move |output, span, _| build(output, span))
    }

    /// As [`Grammar::node`], for a node that may have a fault to report. Chumsky builds no output that is to be
    /// ignored, so this must not stand on the ignored side of `ignore_then` or `then_ignore`.
    fn checked_node<Node: 't>(self, build: impl Fn(Output, Span, &mut State<'t>) -> Node + 't) -> Rule<'t, Node> {
        self.map_with(move |output, extra| {
            let (indexes, state) = (extra.span(), extra.state());
            let span = state.ahead.get(indexes.start).span.to(state.ahead.get(indexes.end.saturating_sub(1)).span);
            build(output, span, state)
        })
        .boxed()
    }

    /// Notes that the rule's first token has this role.
    fn starting_with(self, role: Role) -> Rule<'t, Output> {
        self.checked_node(move |output, span, state| {
            state.note_role(span.start, role);
            output
        })
    }

    /// Notes that the rule reads a whole statement, item or member.
    fn whole_statement(self) -> Rule<'t, Output> {
        self.checked_node(|output, span, state| {
            state.note_statement(span);
            output
        })
    }

    /// Counts one level of nesting. Every cycle in the grammar passes through this, which bounds the stack.
    fn nested(self) -> Rule<'t, Output> {
        let has_room = custom(|input: &mut InputRef<'t, '_, Input<'t>, Extra<'t>>| {
            let at = *input.cursor().inner();
            if *input.ctx() < MAX_NESTING { Ok(()) } else { Err(Mismatch { at, expected: Expected::LessNesting }) }
        });
        has_room.ignore_then(map_ctx::<_, _, _, Extra<'t>, Extra<'t>, _>(|depth: &usize| depth + 1, self)).boxed()
    }

    /// Between the bracket `opener` and its closer.
    fn inside(self, opener: TokenKind) -> Rule<'t, Output> {
        self.nested().delimited_by(token(opener), token(opener.closer().unwrap_or(opener))).boxed()
    }

    /// With commas between, at least once.
    fn one_or_more(self) -> Rule<'t, Vec<Output>> {
        self.separated_by(token(TokenKind::Comma))
            .at_least(1)
            .collect()
            .map(trimmed)
            .then_ignore(unless(at(TokenKind::Comma)))
            .boxed()
    }

    /// With commas between and perhaps one after, inside the bracket `opener`.
    fn list_inside(self, opener: TokenKind) -> Rule<'t, Vec<Output>> {
        let elements = self.separated_by(token(TokenKind::Comma)).allow_trailing().collect().map(trimmed);
        branch(|ahead, at| ahead.kind(at).is_closer(), empty().map(|()| Vec::new()), elements).inside(opener)
    }

    /// If the rule fails, reports that, skips the statement, member or item, and gives `fallback` of the skipped span.
    fn or_skip(self, fallback: fn(Span) -> Output) -> Rule<'t, Output> {
        self.whole_statement().or_skip_to(Lookahead::recovery_point, fallback)
    }

    /// The same, for a rule that should have read all that is left of the bracket that it lies in.
    fn or_skip_rest(self, fallback: fn(Span) -> Output) -> Rule<'t, Output> {
        self.or_skip_to(|ahead, at| ahead.siblings(at).last().map_or(at, |last| ahead.after(last)), fallback)
    }

    fn or_skip_to(self, end: fn(&Lookahead<'t>, usize) -> usize, fallback: fn(Span) -> Output) -> Rule<'t, Output> {
        let skip = read(move |state, at| Ok(((), end(&state.ahead, at) - at)));
        let stand_in = skip.checked_node(move |(), span, state| {
            state.skipped.push(span);
            fallback(span)
        });
        self.recover_with(via_parser(stand_in)).boxed()
    }
}

impl<'t, Output: 't, P: Parser<'t, Input<'t>, Output, Extra<'t>> + Clone + 't> Grammar<'t, Output> for P {}

/// Most lists have one or two elements, so their spare room would be a third of the tree.
fn trimmed<Output>(mut list: Vec<Output>) -> Vec<Output> {
    list.shrink_to_fit();
    list
}

/// The one primitive. `reader` looks at the tokens from an index on, and gives an output and how many it took.
pub fn read<'t, Output: 't>(
    reader: impl Fn(&mut State<'t>, usize) -> Result<(Output, usize), Expected> + Clone + 't,
) -> impl Grammar<'t, Output> {
    custom(move |input: &mut InputRef<'t, '_, Input<'t>, Extra<'t>>| {
        let at = *input.cursor().inner();
        let (output, length) = reader(input.state(), at).map_err(|expected| Mismatch { at, expected })?;
        (0..length).for_each(|_| input.skip());
        Ok(output)
    })
}

pub fn token<'t>(kind: TokenKind) -> impl Grammar<'t, Span> {
    read(move |state, at| match state.ahead.get(at) {
        found if found.kind == kind => Ok((found.span, 1)),
        _ => Err(Expected::Token(kind)),
    })
}

/// Takes the next token if `is_wanted`, and tells whether it did.
pub fn flag<'t>(is_wanted: impl Fn(&Lookahead<'t>, usize) -> bool + Copy + 't) -> impl Grammar<'t, bool> {
    read(move |state, at| Ok(if is_wanted(&state.ahead, at) { (true, 1) } else { (false, 0) }))
}

/// An identifier, which messages call `what`.
pub fn name<'t>(what: &'static str) -> impl Grammar<'t, Name> {
    read(move |State { ahead, .. }, at| match ahead.get(at) {
        Token { kind: TokenKind::Identifier, span, .. } => Ok((Name { text: ahead.text(at).to_owned(), span }, 1)),
        _ => Err(Expected::Name(what)),
    })
}

/// A `;`. One that is missing at the end of a line or of a block is reported and taken as read.
pub fn semicolon<'t>() -> impl Grammar<'t, ()> {
    read(|state, at| {
        let expected = Expected::Token(TokenKind::Semicolon);
        let is_forgotten = match state.ahead.kind(at) {
            TokenKind::Semicolon => return Ok(((), 1)),
            TokenKind::RightBrace | TokenKind::End => true,
            next => (next == TokenKind::Identifier || next.is_keyword()) && state.ahead.starts_line(at),
        };
        if !is_forgotten {
            return Err(expected);
        }
        if let Some(error) = (Mismatch { at, expected }).explain(&state.ahead) {
            state.report(error);
        }
        Ok(((), 0))
    })
}

/// Takes nothing, and fails unless a `kind` is next.
pub fn before<'t>(kind: TokenKind) -> impl Grammar<'t, ()> {
    read(move |state, at| if state.ahead.kind(at) == kind { Ok(((), 0)) } else { Err(Expected::Token(kind)) })
}

/// Always fails, saying that `what` was expected.
pub fn expected<'t, Output: 't>(what: &'static str) -> impl Grammar<'t, Output> {
    read(move |_, _| Err(Expected::Construct(what)))
}

/// Asks whether the next token is a `kind`.
pub fn at<'t>(kind: TokenKind) -> impl Fn(&Lookahead<'t>, usize) -> bool + Copy {
    move |ahead, at| ahead.kind(at) == kind
}

/// Takes nothing, and fails unless `question` holds.
pub fn when<'t>(question: impl Fn(&Lookahead<'t>, usize) -> bool + Copy + 't) -> impl Grammar<'t, ()> {
    read(move |state, at| if question(&state.ahead, at) { Ok(((), 0)) } else { Err(Expected::Nothing) })
}

pub fn unless<'t>(question: impl Fn(&Lookahead<'t>, usize) -> bool + Copy + 't) -> impl Grammar<'t, ()> {
    when(move |ahead, at| !question(ahead, at))
}

pub fn branch<'t, Output: 't>(
    question: impl Fn(&Lookahead<'t>, usize) -> bool + Copy + 't,
    yes: impl Grammar<'t, Output>,
    no: impl Grammar<'t, Output>,
) -> Rule<'t, Output> {
    when(question).ignore_then(yes).or(unless(question).ignore_then(no)).boxed()
}

pub fn optional<'t, Output: 't>(
    question: impl Fn(&Lookahead<'t>, usize) -> bool + Copy + 't,
    rule: impl Grammar<'t, Output>,
) -> Rule<'t, Option<Output>> {
    unless(question).map(|()| None).or(rule.map(Some)).boxed()
}

/// `rule` if a `kind` comes first to announce it.
pub fn optional_after<'t, Output: 't>(kind: TokenKind, rule: impl Grammar<'t, Output>) -> Rule<'t, Option<Output>> {
    optional(at(kind), token(kind).ignore_then(rule))
}

/// `rule` for as long as `question` holds.
pub fn repeat<'t, Output: 't>(
    question: impl Fn(&Lookahead<'t>, usize) -> bool + Copy + 't,
    rule: impl Grammar<'t, Output>,
) -> Rule<'t, Vec<Output>> {
    let some = when(question).ignore_then(rule).repeated().collect().map(trimmed).then_ignore(unless(question));
    unless(question).map(|()| Vec::new()).or(some).boxed()
}

/// `rule` up to the end of the enclosing bracket or of the file.
pub fn repeat_to_end<'t, Output: 't>(rule: impl Grammar<'t, Output>) -> Rule<'t, Vec<Output>> {
    repeat(|ahead, at| !matches!(ahead.kind(at), TokenKind::RightBrace | TokenKind::End), rule)
}
