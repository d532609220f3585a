//! Compiled patterns, the cache that each thread of a script keeps of them, and one search.
//!
//! A search can take the size of its pattern times the length of its text. If that could be long, it is left to
//! `stepped`.

use std::collections::HashMap;
use std::ops::Range;

use abreast_vm::host::{Cache, Call, Fallible, Halt};
use regex_automata::util::captures::Captures;
use regex_automata::util::{interpolate, syntax};
use regex_automata::{Anchored, Input, MatchKind, PatternID, meta};

use super::classes;
use super::stepped::{Search, Stepped};

/// The most that a small pattern compiles to, and that any may.
const SMALL: usize = 256 << 10;
const LARGEST: usize = 10 << 20;
/// The most that its size times the number of its groups may be.
const MOST_FOR_GROUPS: usize = 1 << 29;
/// With more groups, a search for them takes far more memory than the pattern: 16 bytes for each group in each state.
const MANY_GROUPS: usize = 32;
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
    stepped: Option<Box<Stepped>>,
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
        stacker::maybe_grow(STACK, 2 * STACK, || classes::try_each(call, text, LARGEST))?;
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
        // A search for groups keeps each group's place for each state.
        if size.saturating_mul(regex.captures_len()) > MOST_FOR_GROUPS {
            return Err(format!("regex: the pattern is too large for its {} groups", regex.captures_len() - 1).into());
        }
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
        let stepped = self.stepped.as_ref().map_or(0, |stepped| 2 * self.size + stepped.cache_bytes());
        self.size + self.cache.memory_usage() + stepped
    }

    fn may_take_long(&self, input: &Input<'_>) -> bool {
        input.get_span().len().saturating_mul(self.size) > LONG_SEARCH
    }

    pub fn is_match(&mut self, call: &Call<'_>, text: &[u8]) -> Result<bool, Halt> {
        let input = Input::new(text).earliest(true);
        if self.may_take_long(&input) || is_counted(call, &input) {
            return Ok(self.find(call, input)?.is_some());
        }
        Ok(self.regex.search_half_with(&mut self.cache, &input).is_some())
    }

    pub fn find(&mut self, call: &Call<'_>, input: Input<'_>) -> Result<Option<Range<usize>>, Halt> {
        if self.may_take_long(&input) || is_counted(call, &input) {
            return self.find_in_steps(call, &input);
        }
        Ok(self.find_at_once(&input))
    }

    /// The groups of a match that has been found. `groups` is room for them, to be used again.
    pub fn groups<'g>(
        &mut self,
        call: &Call<'_>,
        text: &[u8],
        found: Range<usize>,
        groups: &'g mut Option<Captures>,
    ) -> Result<&'g Captures, Halt> {
        let groups = groups.get_or_insert_with(|| self.regex.create_captures());
        if self.regex.captures_len() > MANY_GROUPS {
            call.expect_bytes((self.size * self.regex.captures_len() / 2) as u64)?;
        }
        let (input, stretch) = (Input::new(text).range(found).anchored(Anchored::Yes), self.stretch());
        if self.may_take_long(&input)
            && let Some(stepped) = self.stepped()
        {
            stepped.groups(call, &input, stretch, groups)?;
        } else {
            self.regex.search_captures_with(&mut self.cache, &input, groups);
        }
        Ok(groups)
    }

    /// A group that a replacement names, and that the pattern does not have.
    pub fn missing_group(&self, replacement: &[u8]) -> Option<String> {
        let (groups, mut number, mut name) = (self.regex.group_info(), None, None);
        interpolate::bytes(
            replacement,
            |index, _| number = number.or((index >= groups.all_group_len()).then_some(index)),
            |wanted| {
                if groups.to_index(PatternID::ZERO, wanted).is_none() {
                    name = Some(wanted.to_owned());
                }
                None
            },
            &mut Vec::new(),
        );
        name.or(number.map(|number| number.to_string()))
    }

    fn stepped(&mut self) -> Option<&mut Stepped> {
        if self.stepped.is_none() {
            let build = || Stepped::new(&self.text, syntax(), self.dfa_bytes);
            self.stepped = stacker::maybe_grow(STACK, 2 * STACK, build).map(Box::new);
        }
        self.stepped.as_deref_mut()
    }

    /// How many bytes a search may read between two looks at the limits.
    fn stretch(&self) -> usize {
        (LONG_SEARCH / self.size).max(1)
    }

    fn find_in_steps(&mut self, call: &Call<'_>, input: &Input<'_>) -> Result<Option<Range<usize>>, Halt> {
        let stretch = self.stretch();
        let Some(stepped) = self.stepped() else { return Ok(self.find_at_once(input)) };
        let Search { found, stopped_at } = stepped.find(call, input, stretch)?;
        // A search may read far past its match, and the next then reads that again.
        if let Some(found) = found.as_ref().filter(|_| is_counted(call, input)) {
            call.take_more_steps_for_bytes(stopped_at.saturating_sub(found.end))?;
        }
        Ok(found)
    }

    fn find_at_once(&mut self, input: &Input<'_>) -> Option<Range<usize>> {
        self.regex.search_with(&mut self.cache, input).map(|found| found.range())
    }
}

/// Whether a search is charged for what it reads. That may not depend on a pattern's size, which differs by machine.
fn is_counted(call: &Call<'_>, input: &Input<'_>) -> bool {
    const SHORT_TEXT: usize = 256;
    input.get_span().len() > SHORT_TEXT && call.counts_steps()
}

/// The lines of a syntax error before its last only draw the pattern.
fn cause(error: &meta::BuildError) -> String {
    if let Some(limit) = error.size_limit() {
        return format!("Compiled regex exceeds size limit of {limit} bytes.");
    }
    let text = error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string);
    text.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}
