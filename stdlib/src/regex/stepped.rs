//! A search that looks at the script's limits every so often, which the regex crate's own searches cannot.
//!
//! It steps a lazy DFA. That cannot tell a word's edge, `\b`, beside a character that is not ASCII, so such a search is
//! made again on the NFA.

use std::ops::Range;

use abreast_vm::host::{Call, Halt};
use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::{self, NFA, State};
use regex_automata::util::primitives::StateID;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, hybrid};

pub struct Stepped {
    regex: hybrid::regex::Regex,
    cache: hybrid::regex::Cache,
}

pub struct Search {
    pub found: Option<Range<usize>>,
    /// How far into the text it has read.
    pub stopped_at: usize,
}

enum Stopped {
    Halted(Halt),
    NeedsOtherEngine,
}

impl Stepped {
    pub fn new(pattern: &str, syntax: syntax::Config, dfa_bytes: usize) -> Option<Self> {
        let config = dfa::Config::new().unicode_word_boundary(true).cache_capacity(dfa_bytes);
        let mut builder = hybrid::regex::Builder::new();
        builder.dfa(config.skip_cache_capacity_check(true)).syntax(syntax);
        let regex = builder.thompson(thompson::Config::new().utf8(false)).build(pattern).ok()?;
        Some(Self { cache: regex.create_cache(), regex })
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache.memory_usage()
    }

    /// It looks at the limits after each `stretch` bytes.
    pub fn find(&mut self, call: &Call<'_>, input: &Input<'_>, stretch: usize) -> Result<Search, Halt> {
        match self.find_by_dfa(call, input, stretch) {
            Ok(search) => Ok(search),
            Err(Stopped::Halted(halt)) => Err(halt),
            Err(Stopped::NeedsOtherEngine) => find_by_nfa(call, self.regex.forward().get_nfa(), input, stretch),
        }
    }

    /// Goes forward to where the match ends, and from there back to where it starts.
    fn find_by_dfa(&mut self, call: &Call<'_>, input: &Input<'_>, stretch: usize) -> Result<Search, Stopped> {
        let (text, start) = (input.haystack(), input.start());
        let mut scan = Scan { call, dfa: self.regex.forward(), cache: self.cache.forward_mut(), stretch, taken: 0 };
        let state = scan.dfa.start_state_forward(scan.cache, input).map_err(|_| Stopped::NeedsOtherEngine)?;
        let length = scan.run(state, text[start..].iter(), None, input.get_earliest())?;
        let stopped_at = start + scan.taken;
        let Some(end) = length.map(|length| start + length) else { return Ok(Search { found: None, stopped_at }) };

        let backward = Input::new(text).range(start..end).anchored(Anchored::Yes);
        let mut scan = Scan { call, dfa: self.regex.reverse(), cache: self.cache.reverse_mut(), stretch, taken: 0 };
        let state = scan.dfa.start_state_reverse(scan.cache, &backward).map_err(|_| Stopped::NeedsOtherEngine)?;
        let length = scan.run(state, text[start..end].iter().rev(), text[..start].last(), input.get_earliest())?;
        Ok(Search { found: Some(end - length.ok_or(Stopped::NeedsOtherEngine)?..end), stopped_at })
    }
}

struct Scan<'s> {
    call: &'s Call<'s>,
    dfa: &'s DFA,
    cache: &'s mut dfa::Cache,
    /// How many bytes pass between two looks at the limits.
    stretch: usize,
    /// How many bytes it has read.
    taken: usize,
}

impl Scan<'_> {
    /// How many of the bytes the match takes. A DFA knows of a match one byte late, so it also gets the byte beyond them.
    fn run<'b>(
        &mut self,
        mut state: hybrid::LazyStateID,
        bytes: impl Iterator<Item = &'b u8>,
        beyond: Option<&u8>,
        stops_at_first: bool,
    ) -> Result<Option<usize>, Stopped> {
        let (mut found, mut next_poll) = (None, self.stretch);
        for &byte in bytes {
            state = self.dfa.next_state(self.cache, state, byte).map_err(|_| Stopped::NeedsOtherEngine)?;
            if state.is_tagged() {
                if state.is_quit() {
                    return Err(Stopped::NeedsOtherEngine);
                }
                if state.is_match() {
                    found = Some(self.taken);
                }
                if state.is_dead() || (stops_at_first && found.is_some()) {
                    return Ok(found);
                }
            }
            self.taken += 1;
            if self.taken == next_poll {
                self.call.poll().map_err(Stopped::Halted)?;
                next_poll += self.stretch;
            }
        }
        let last = match beyond {
            Some(&byte) => self.dfa.next_state(self.cache, state, byte),
            None => self.dfa.next_eoi_state(self.cache, state),
        };
        let last = last.ok().filter(|last| !last.is_quit()).ok_or(Stopped::NeedsOtherEngine)?;
        Ok(if last.is_match() { Some(self.taken) } else { found })
    }
}

/// Follows all the ways through the NFA at once.
fn find_by_nfa(call: &Call<'_>, nfa: &NFA, input: &Input<'_>, stretch: usize) -> Result<Search, Halt> {
    let text = input.haystack();
    let mut ways =
        Ways { nfa, text, open: Vec::new(), reached_at: vec![None; nfa.states().len()], pending: Vec::new() };
    let (mut found, mut at, mut current) = (None, input.start(), Vec::new());
    loop {
        if found.is_none() {
            ways.enter(nfa.start_anchored(), at, at);
        }
        std::mem::swap(&mut current, &mut ways.open);
        for (state, start) in current.drain(..) {
            let next = match nfa.state(state) {
                State::ByteRange { trans } => trans.matches(text, at).then_some(trans.next),
                State::Sparse(choices) => choices.matches(text, at),
                State::Dense(choices) => choices.matches(text, at),
                // The ways after this one are less preferred.
                _ => {
                    found = Some(start..at);
                    break;
                }
            };
            next.into_iter().for_each(|next| ways.enter(next, start, at + 1));
        }
        if at == text.len() || (found.is_some() && (ways.open.is_empty() || input.get_earliest())) {
            return Ok(Search { found, stopped_at: at });
        }
        at += 1;
        if at % stretch == 0 {
            call.poll()?;
        }
    }
}

struct Ways<'w> {
    nfa: &'w NFA,
    text: &'w [u8],
    /// The states that wait for a byte or are a match, the preferred first, each with where its match started.
    open: Vec<(StateID, usize)>,
    /// The last position at which each state was entered.
    reached_at: Vec<Option<usize>>,
    pending: Vec<StateID>,
}

impl Ways<'_> {
    /// Opens a state, or those that it leads to without taking a byte.
    fn enter(&mut self, first: StateID, start: usize, at: usize) {
        self.pending.push(first);
        while let Some(state) = self.pending.pop() {
            if self.reached_at[state].replace(at) == Some(at) {
                continue;
            }
            match *self.nfa.state(state) {
                State::Union { ref alternates } => self.pending.extend(alternates.iter().rev()),
                State::BinaryUnion { alt1, alt2 } => self.pending.extend([alt2, alt1]),
                State::Capture { next, .. } => self.pending.push(next),
                State::Look { look, next } => {
                    self.pending.extend(self.nfa.look_matcher().matches(look, self.text, at).then_some(next));
                }
                State::Fail => {}
                _ => self.open.push((state, start)),
            }
        }
    }
}
