//! Tells the `?` of `xs?[i]` from that of `c ?[1] : [2]`. It starts a conditional whenever a `:` is left for it.

use hashbrown::HashSet;

use super::lookahead::Lookahead;
use crate::syntax::token::TokenKind;

/// The tokens that are the `?` of an index.
pub fn null_indexes(ahead: &Lookahead) -> HashSet<usize> {
    let mut found = HashSet::new();
    if !(0..ahead.list.len()).any(|at| may_be_index(ahead, at)) {
        return found;
    }
    // The `?`s and `:`s of the current expression, and of each that is around it.
    let (mut marks, mut outer) = (Vec::new(), Vec::new());
    let mut at = 0;
    while at < ahead.list.len() {
        match ahead.kind(at) {
            TokenKind::Question | TokenKind::Colon => marks.push(at),
            TokenKind::Comma | TokenKind::Semicolon => found.extend(unmatched(ahead, std::mem::take(&mut marks))),
            // The commas of `f<A, B>()` end no expression.
            TokenKind::Less if at > 0 && ahead.opens_type_arguments(at) => {
                at = ahead.type_arguments_end(at).unwrap_or(at + 1);
                continue;
            }
            kind if kind.closer().is_some() => outer.push(std::mem::take(&mut marks)),
            kind if kind.is_closer() => {
                found.extend(unmatched(ahead, std::mem::replace(&mut marks, outer.pop().unwrap_or_default())));
            }
            _ => {}
        }
        at += 1;
    }
    found.extend(unmatched(ahead, marks));
    found
}

fn may_be_index(ahead: &Lookahead, at: usize) -> bool {
    ahead.kind(at) == TokenKind::Question
        && ahead.kind(at + 1) == TokenKind::LeftBracket
        && ahead.get(at).span.end == ahead.get(at + 1).span.start
}

/// Each `?[` among the marks of one expression that gets no `:`.
fn unmatched(ahead: &Lookahead, marks: Vec<usize>) -> Vec<usize> {
    let (mut free_colons, mut matched, mut unmatched) = (0, Vec::new(), Vec::new());
    for at in marks.into_iter().rev() {
        if ahead.kind(at) == TokenKind::Colon {
            free_colons += 1;
        } else if free_colons > 0 {
            free_colons -= 1;
            if may_be_index(ahead, at) {
                matched.push(at);
            }
        } else if may_be_index(ahead, at) {
            unmatched.push(at);
        } else {
            // In `c ? xs?[i] : 0` the first `?` can be nothing else, so it takes the colon of the second.
            unmatched.extend(matched.pop());
        }
    }
    unmatched
}
