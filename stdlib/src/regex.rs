//! What `ab/regex.ab` is built on. A script's `regex` holds only its pattern, so it is copied and saved as any value is.
//!
//! Each thread keeps the patterns that it has compiled, so parallel bodies never wait for each other.

use std::cell::RefCell;
use std::collections::HashMap;

use abreast_compiler::interface::HostEffect;
use abreast_vm::host::{Bindings, Bytes, Call, Fallible, Strings};
use regex::bytes::{Match, Regex, RegexBuilder};

use crate::input::extend;
use crate::string::PIECE_OVERHEAD;

type Text<'t> = Bytes<&'t [u8]>;

/// The most that a small pattern compiles to, and that any may.
const SMALL: usize = 256 << 10;
const LARGEST: usize = 10 << 20;
/// The most that one thread's compiled patterns may add up to, with each counted at one of those two sizes.
const CACHE_SIZE: usize = 64 << 20;

#[derive(Default)]
struct Cache {
    compiled: HashMap<Vec<u8>, Regex>,
    size: usize,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

pub fn bind(bindings: &mut Bindings) {
    bindings
        .pure_function("builtin::regex_fault", |pattern: Text<'_>| {
            with_compiled(pattern, |_| Ok(String::new())).unwrap_or_else(|fault| fault.to_string())
        })
        .pure_function("builtin::regex_matches", |pattern: Text<'_>, text: Text<'_>| {
            with_compiled(pattern, |regex| Ok(regex.is_match(text.0)))
        })
        .pure_function("builtin::regex_find_all", |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>| {
            with_compiled(pattern, |regex| gather(call, matches(regex, text.0).map(|found| found.as_bytes())))
        })
        .pure_function("builtin::regex_split", |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>| {
            with_compiled(pattern, |regex| gather(call, split(regex, text.0)))
        })
        .bind(
            "builtin::regex_replace",
            HostEffect::Fallible,
            |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>, with: Text<'_>| {
                with_compiled(pattern, |regex| replace(call, regex, text.0, with.0)).map(Bytes)
            },
        );
}

fn with_compiled<T>(Bytes(pattern): Text<'_>, work: impl FnOnce(&Regex) -> Fallible<T>) -> Fallible<T> {
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.compiled.get(pattern) {
            return work(regex);
        }
        let (regex, size) = compile(pattern)?;
        if cache.size + size > CACHE_SIZE {
            *cache = Cache::default();
        }
        cache.size += size;
        work(cache.compiled.entry(pattern.to_vec()).or_insert(regex))
    })
}

/// Gives a bound on its size too.
fn compile(pattern: &[u8]) -> Fallible<(Regex, usize)> {
    /// Parsing a pattern cannot be interrupted, and takes far more memory than its text.
    const LONGEST: usize = 64 << 10;
    /// The regex compiler recurses as deep as a pattern is nested.
    const STACK: usize = 1 << 20;
    if pattern.len() > LONGEST {
        return Err(format!("regex: a pattern has at most {LONGEST} bytes").into());
    }
    let pattern = std::str::from_utf8(pattern).map_err(|_| "regex: the pattern is not UTF-8")?;
    let within = |size| RegexBuilder::new(pattern).size_limit(size).build().map(|regex| (regex, size));
    let compiled = stacker::maybe_grow(STACK, 2 * STACK, || match within(SMALL) {
        Err(regex::Error::CompiledTooBig(_)) => within(LARGEST),
        compiled => compiled,
    });
    compiled.map_err(|error| {
        // The lines before the last draw the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("regex: {pattern:?} is no valid pattern: {cause}").into()
    })
}

/// A pattern such as `x*` also matches the nothing between two bytes of one character, which does not count.
fn cuts_character(text: &[u8], found: Match<'_>) -> bool {
    found.is_empty() && matches!(text.get(found.start()), Some(0x80..0xC0))
}

fn matches<'t>(regex: &Regex, text: &'t [u8]) -> impl Iterator<Item = Match<'t>> {
    regex.find_iter(text).filter(move |&found| !cuts_character(text, found))
}

fn split<'t>(regex: &Regex, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
    let mut start = 0;
    let gaps = matches(regex, text).map(|found| (found.start(), found.end())).chain([(text.len(), text.len())]);
    gaps.map(move |(end, next)| &text[std::mem::replace(&mut start, next)..end])
}

fn gather<'t>(call: &Call<'_>, found: impl Iterator<Item = &'t [u8]>) -> Fallible<Strings> {
    let (mut pieces, mut size, mut allowed) = (Strings::default(), 0, 4096);
    for piece in found {
        call.poll()?;
        size += piece.len() as u64 + PIECE_OVERHEAD;
        if size > allowed {
            call.expect_bytes(size)?;
            allowed = size + size / 4;
        }
        pieces.push(piece);
    }
    Ok(pieces)
}

fn replace(call: &Call<'_>, regex: &Regex, text: &[u8], with: &[u8]) -> Fallible<Vec<u8>> {
    let groups = memchr::memchr_iter(b'$', with).count();
    let (mut replaced, mut done) = (Vec::new(), 0);
    for captures in regex.captures_iter(text) {
        let found = captures.get_match();
        call.poll()?;
        if cuts_character(text, found) {
            continue;
        }
        extend(call, &mut replaced, &text[done..found.start()])?;
        // No group is longer than the whole match.
        let most = groups.saturating_mul(found.len()).saturating_add(with.len());
        if most > replaced.capacity() - replaced.len() {
            call.expect_bytes(replaced.len().saturating_add(most) as u64)?;
            replaced.try_reserve(most)?;
        }
        captures.expand(with, &mut replaced);
        done = found.end();
    }
    extend(call, &mut replaced, &text[done..])?;
    Ok(replaced)
}
