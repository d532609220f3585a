//! Compiled patterns, the cache that each thread of a script keeps of them, and one search.
//!
//! A search can take the size of its pattern times the length of its text. If that could be long, it is made by
//! stepping a lazy DFA, with a look at the script's limits every so often.

use std::collections::HashMap;
use std::ops::Range;

use abreast_vm::host::{Cache, Call, Fallible, Halt};
use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, hybrid, meta, nfa};

/// The most that a small pattern compiles to, and that any may.
const SMALL: usize = 256 << 10;
const LARGEST: usize = 10 << 20;
/// The bounds on what one lazy DFA keeps of its states.
const DFA_BYTES: Range<usize> = 128 << 10..2 << 20;
/// A pattern's size times a text's length, for a search that cannot take more than some milliseconds.
const LONG_SEARCH: usize = 1 << 27;
/// The regex compiler recurses as deep as a pattern is nested.
const STACK: usize = 1 << 20;

#[derive(Default)]
struct Patterns {
    compiled: HashMap<Vec<u8>, Pattern>,
    bytes: usize,
}

impl Cache for Patterns {
    fn bytes(&self) -> u64 {
        self.bytes as u64
    }
}

pub fn with_compiled<T>(call: &Call<'_>, text: &[u8], work: impl FnOnce(&mut Pattern) -> Fallible<T>) -> Fallible<T> {
    call.with_cache(|patterns: &mut Patterns, room| {
        let pattern = match patterns.compiled.get_mut(text) {
            Some(known) => known,
            None => {
                let pattern = Pattern::new(call, text, (room as usize / 4).clamp(DFA_BYTES.start, DFA_BYTES.end))?;
                if (patterns.bytes + pattern.size) as u64 > room {
                    *patterns = Patterns::default();
                }
                patterns.compiled.entry(text.to_vec()).or_insert(pattern)
            }
        };
        let result = work(pattern);
        let bytes = pattern.bytes();
        patterns.bytes = patterns.bytes + bytes - std::mem::replace(&mut pattern.counted, bytes);
        result
    })
}

pub struct Pattern {
    text: String,
    regex: meta::Regex,
    cache: meta::Cache,
    /// What the compiled pattern takes, and what the cache has counted for that and for its states.
    size: usize,
    counted: usize,
    dfa_bytes: usize,
    /// It is made for the first long search.
    stepped: Option<Box<(hybrid::regex::Regex, hybrid::regex::Cache)>>,
}

fn syntax() -> syntax::Config {
    syntax::Config::new().utf8(false)
}

impl Pattern {
    fn new(call: &Call<'_>, text: &[u8], dfa_bytes: usize) -> Fallible<Self> {
        /// Parsing a pattern cannot be interrupted, and takes far more memory than its text.
        const LONGEST: usize = 64 << 10;
        if text.len() > LONGEST {
            return Err(format!("regex: a pattern has at most {LONGEST} bytes").into());
        }
        let text = std::str::from_utf8(text).map_err(|_| "regex: the pattern is not UTF-8")?;
        let within = |size| {
            let config = meta::Config::new().match_kind(MatchKind::LeftmostFirst).utf8_empty(false);
            let config = config.nfa_size_limit(Some(size)).hybrid_cache_capacity(dfa_bytes);
            let build = || meta::Builder::new().configure(config).syntax(syntax()).build(text).map_err(Box::new);
            stacker::maybe_grow(STACK, 2 * STACK, build)
        };
        let compiled = match within(SMALL) {
            Err(error) if error.size_limit().is_some() => within(LARGEST),
            compiled => compiled,
        };
        let regex = compiled.map_err(|error| format!("regex: {text:?} is no valid pattern: {}", cause(&error)))?;
        let size = regex.memory_usage() + size_of::<Self>() + 2 * text.len();
        call.expect_bytes(size as u64)?;
        Ok(Self {
            text: text.to_owned(),
            cache: regex.create_cache(),
            regex,
            size,
            counted: 0,
            dfa_bytes,
            stepped: None,
        })
    }

    fn bytes(&self) -> usize {
        let stepped = self.stepped.as_ref().map_or(0, |stepped| self.size + stepped.1.memory_usage());
        self.size + self.cache.memory_usage() + stepped
    }

    fn may_take_long(&self, input: &Input<'_>) -> bool {
        input.get_span().len().saturating_mul(self.size) > LONG_SEARCH
    }

    pub fn is_match(&mut self, call: &Call<'_>, text: &[u8]) -> Result<bool, Halt> {
        let input = Input::new(text).earliest(true);
        if self.may_take_long(&input) {
            return Ok(self.find(call, input)?.is_some());
        }
        Ok(self.regex.search_half_with(&mut self.cache, &input).is_some())
    }

    pub fn find(&mut self, call: &Call<'_>, input: Input<'_>) -> Result<Option<Range<usize>>, Halt> {
        if self.may_take_long(&input) {
            match self.find_in_steps(call, &input) {
                Err(Stopped::Halted(halt)) => return Err(halt),
                Err(Stopped::NeedsOtherEngine) => {}
                Ok(found) => return Ok(found),
            }
        }
        Ok(self.regex.search_with(&mut self.cache, &input).map(|found| found.range()))
    }

    /// The groups of a match that has been found. `groups` is room for them, to be used again.
    pub fn groups<'g>(&mut self, text: &[u8], found: Range<usize>, groups: &'g mut Option<Captures>) -> &'g Captures {
        let groups = groups.get_or_insert_with(|| self.regex.create_captures());
        self.regex.search_captures_with(
            &mut self.cache,
            &Input::new(text).range(found).anchored(Anchored::Yes),
            groups,
        );
        groups
    }

    /// Goes forward to where the match ends, and from there back to where it starts.
    fn find_in_steps(&mut self, call: &Call<'_>, input: &Input<'_>) -> Result<Option<Range<usize>>, Stopped> {
        if self.stepped.is_none() {
            let config = dfa::Config::new().unicode_word_boundary(true).cache_capacity(self.dfa_bytes);
            let mut builder = hybrid::regex::Builder::new();
            builder.dfa(config.skip_cache_capacity_check(true)).syntax(syntax());
            builder.thompson(nfa::thompson::Config::new().utf8(false));
            let regex = stacker::maybe_grow(STACK, 2 * STACK, || builder.build(&self.text).ok());
            self.stepped =
                regex.map(|regex| (regex.create_cache(), regex)).map(|(cache, regex)| Box::new((regex, cache)));
        }
        let (regex, cache) = self.stepped.as_deref_mut().ok_or(Stopped::NeedsOtherEngine)?;
        let (text, stretch) = (input.haystack(), (LONG_SEARCH / self.size).max(1));
        let mut scan = Scan { call, dfa: regex.forward(), cache: cache.forward_mut(), stretch };
        let state = scan.dfa.start_state_forward(scan.cache, input).map_err(|_| Stopped::NeedsOtherEngine)?;
        let Some(length) = scan.run(state, text[input.start()..].iter(), None, input.get_earliest())? else {
            return Ok(None);
        };

        let (start, end) = (input.start(), input.start() + length);
        let backward = Input::new(text).range(start..end).anchored(Anchored::Yes);
        let mut scan = Scan { call, dfa: regex.reverse(), cache: cache.reverse_mut(), stretch };
        let state = scan.dfa.start_state_reverse(scan.cache, &backward).map_err(|_| Stopped::NeedsOtherEngine)?;
        let length = scan.run(state, text[start..end].iter().rev(), text[..start].last(), input.get_earliest())?;
        Ok(Some(end - length.ok_or(Stopped::NeedsOtherEngine)?..end))
    }
}

/// The lines of a syntax error before its last only draw the pattern.
fn cause(error: &meta::BuildError) -> String {
    if let Some(limit) = error.size_limit() {
        return format!("Compiled regex exceeds size limit of {limit} bytes.");
    }
    let text = error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string);
    text.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

enum Stopped {
    Halted(Halt),
    /// A DFA cannot tell a word's edge, `\b`, beside a character that is not ASCII.
    NeedsOtherEngine,
}

struct Scan<'s> {
    call: &'s Call<'s>,
    dfa: &'s DFA,
    cache: &'s mut dfa::Cache,
    /// How many bytes pass between two looks at the limits.
    stretch: usize,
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
        let (mut found, mut taken, mut next_poll) = (None, 0, self.stretch);
        for &byte in bytes {
            state = self.dfa.next_state(self.cache, state, byte).map_err(|_| Stopped::NeedsOtherEngine)?;
            if state.is_tagged() {
                if state.is_quit() {
                    return Err(Stopped::NeedsOtherEngine);
                }
                if state.is_match() {
                    found = Some(taken);
                }
                if state.is_dead() || (stops_at_first && found.is_some()) {
                    return Ok(found);
                }
            }
            taken += 1;
            if taken == next_poll {
                self.call.poll().map_err(Stopped::Halted)?;
                next_poll += self.stretch;
            }
        }
        let last = match beyond {
            Some(&byte) => self.dfa.next_state(self.cache, state, byte),
            None => self.dfa.next_eoi_state(self.cache, state),
        };
        let last = last.ok().filter(|last| !last.is_quit()).ok_or(Stopped::NeedsOtherEngine)?;
        Ok(if last.is_match() { Some(taken) } else { found })
    }
}
