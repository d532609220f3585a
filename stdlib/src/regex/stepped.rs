//! A search that looks at the script's limits every so often, which the regex crate's own searches cannot.
//!
//! It steps a lazy DFA. That cannot tell a word's edge, `\b`, beside a character that is not ASCII, so such a search is
//! made again on the NFA. That also finds the groups of a long match.

use std::ops::Range;

use abreast_vm::host::{Call, Halt};
use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::{self, NFA};
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, PatternID, hybrid};

use super::ways::{Bounds, Slots, search};

pub struct Stepped {
    regex: hybrid::regex::Regex,
    cache: hybrid::regex::Cache,
    nfa: NFA,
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
        let on_bytes = thompson::Config::new().utf8(false);
        let regex = builder.thompson(on_bytes.clone()).build(pattern).ok()?;
        let nfa = NFA::compiler().syntax(syntax).configure(on_bytes).build(pattern).ok()?;
        Some(Self { cache: regex.create_cache(), regex, nfa })
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache.memory_usage()
    }

    /// It looks at the limits after each `stretch` bytes.
    pub fn find(&mut self, call: &Call<'_>, input: &Input<'_>, stretch: usize) -> Result<Search, Halt> {
        match self.find_by_dfa(call, input, stretch) {
            Ok(search) => Ok(search),
            Err(Stopped::Halted(halt)) => Err(halt),
            Err(Stopped::NeedsOtherEngine) => {
                let (bounds, stopped_at) = search::<Bounds>(call, &self.nfa, input, stretch)?;
                Ok(Search { found: bounds.map(|[start, end]| start..end), stopped_at })
            }
        }
    }

    /// Finds the groups of the match that is all of the input's range.
    pub fn groups(
        &self,
        call: &Call<'_>,
        input: &Input<'_>,
        stretch: usize,
        groups: &mut Captures,
    ) -> Result<(), Halt> {
        let (slots, _) = search::<Slots>(call, &self.nfa, input, stretch)?;
        groups.set_pattern(slots.as_ref().map(|_| PatternID::ZERO));
        let found = slots.unwrap_or_default();
        for (at, slot) in groups.slots_mut().iter_mut().enumerate() {
            *slot = found.get(at).copied().flatten();
        }
        Ok(())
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
