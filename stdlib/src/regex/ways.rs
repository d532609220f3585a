//! A search that follows all the ways through a pattern's NFA at once, and looks at the script's limits as it goes.

use std::rc::Rc;

use abreast_vm::host::{Call, Halt};
use regex_automata::Input;
use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::{NonMaxUsize, StateID};

/// What a way remembers. The start and the end of each group are two *slots*, and the whole match is the first group.
pub trait Trail: Clone + Default {
    fn set(&mut self, slot: usize, at: usize);
}

/// Only the whole match.
pub type Bounds = [usize; 2];

impl Trail for Bounds {
    fn set(&mut self, slot: usize, at: usize) {
        if let Some(bound) = self.get_mut(slot) {
            *bound = at;
        }
    }
}

/// All the slots, up to the last that has been set.
pub type Slots = Rc<Vec<Option<NonMaxUsize>>>;

impl Trail for Slots {
    fn set(&mut self, slot: usize, at: usize) {
        let slots = Rc::make_mut(self);
        slots.resize(slots.len().max(slot + 1), None);
        slots[slot] = NonMaxUsize::new(at);
    }
}

/// Gives the trail of the match, and how far it has read. It looks at the limits after each `stretch` bytes.
pub fn search<T: Trail>(
    call: &Call<'_>,
    nfa: &NFA,
    input: &Input<'_>,
    stretch: usize,
) -> Result<(Option<T>, usize), Halt> {
    let text = input.haystack();
    let mut ways =
        Ways { nfa, text, open: Vec::new(), reached_at: vec![None; nfa.states().len()], pending: Vec::new() };
    let (mut found, mut at, mut current) = (None, input.start(), Vec::new());
    loop {
        if found.is_none() && (at == input.start() || !input.get_anchored().is_anchored()) {
            ways.enter(nfa.start_anchored(), T::default(), at);
        }
        std::mem::swap(&mut current, &mut ways.open);
        for (state, trail) in current.drain(..) {
            let next = match nfa.state(state) {
                State::ByteRange { trans } => trans.matches(text, at).then_some(trans.next),
                State::Sparse(choices) => choices.matches(text, at),
                State::Dense(choices) => choices.matches(text, at),
                // The ways after this one are less preferred.
                _ => {
                    found = Some(trail);
                    break;
                }
            };
            if let Some(next) = next {
                ways.enter(next, trail, at + 1);
            }
        }
        if at == input.end() || (found.is_some() && (ways.open.is_empty() || input.get_earliest())) {
            return Ok((found, at));
        }
        at += 1;
        if at % stretch == 0 {
            call.poll()?;
        }
    }
}

struct Ways<'w, T> {
    nfa: &'w NFA,
    text: &'w [u8],
    /// The states that wait for a byte or are a match, the preferred first.
    open: Vec<(StateID, T)>,
    /// The last position at which each state was entered.
    reached_at: Vec<Option<usize>>,
    pending: Vec<(StateID, T)>,
}

impl<T: Trail> Ways<'_, T> {
    /// Opens a state, or those that it leads to without taking a byte.
    fn enter(&mut self, first: StateID, trail: T, at: usize) {
        self.pending.push((first, trail));
        while let Some((state, mut trail)) = self.pending.pop() {
            if self.reached_at[state].replace(at) == Some(at) {
                continue;
            }
            match *self.nfa.state(state) {
                State::Union { ref alternates } => {
                    self.pending.extend(alternates.iter().rev().map(|&next| (next, trail.clone())));
                }
                State::BinaryUnion { alt1, alt2 } => self.pending.extend([(alt2, trail.clone()), (alt1, trail)]),
                State::Capture { next, slot, .. } => {
                    trail.set(slot.as_usize(), at);
                    self.pending.push((next, trail));
                }
                State::Look { look, next } if self.nfa.look_matcher().matches(look, self.text, at) => {
                    self.pending.push((next, trail));
                }
                State::Look { .. } | State::Fail => {}
                _ => self.open.push((state, trail)),
            }
        }
    }
}
