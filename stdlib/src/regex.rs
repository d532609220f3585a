//! What `ab/regex.ab` is built on. A script's `regex` holds only its pattern, so it is copied and saved as any value is.
//!
//! Each thread keeps the patterns that it has compiled, so parallel bodies never wait for each other.

mod classes;
mod pattern;
mod stepped;
mod ways;

use std::borrow::Cow;
use std::ops::Range;

use abreast_compiler::interface::HostEffect;
use abreast_vm::host::{Bindings, Bytes, Call, Fallible, Halt, Strings};
use regex_automata::Input;
use regex_automata::util::captures::Captures;

use self::pattern::{Pattern, with_compiled};
use crate::input::extend;
use crate::string::PIECE_OVERHEAD;

type Text<'t> = Bytes<&'t [u8]>;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .pure_function("builtin::regex_fault", |call: &Call<'_>, pattern: Text<'_>| {
            match with_compiled(call, pattern.0, |_| Ok(())) {
                Ok(()) => Ok(String::new()),
                Err(halt) if halt.is::<Halt>() => Err(halt),
                Err(fault) => Ok(fault.to_string()),
            }
        })
        .pure_function("builtin::regex_matches", |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>| {
            with_compiled(call, pattern.0, |pattern| Ok(pattern.is_match(call, text.0)?))
        })
        .pure_function("builtin::regex_find_all", |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>| {
            with_compiled(call, pattern.0, |pattern| find_all(call, pattern, text.0))
        })
        .pure_function(
            "builtin::regex_captures",
            |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>, with_groups: bool| {
                with_compiled(call, pattern.0, |pattern| captures(call, pattern, text.0, with_groups))
            },
        )
        .pure_function("builtin::regex_split", |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>| {
            with_compiled(call, pattern.0, |pattern| split(call, pattern, text.0))
        })
        .pure_function("builtin::regex_cut", |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>| {
            let (strings, lengths) = with_compiled(call, pattern.0, |pattern| cut(call, pattern, text.0))?;
            Fallible::Ok(strings.in_rows(lengths))
        })
        .bind(
            "builtin::regex_replace",
            HostEffect::Fallible,
            |call: &Call<'_>, pattern: Text<'_>, text: Text<'_>, with: Text<'_>| {
                with_compiled(call, pattern.0, |pattern| replace(call, pattern, text.0, with.0)).map(Bytes)
            },
        );
}

/// Shows each match in turn. An empty one does not count where the last has ended, or inside a character.
fn for_each_match(
    call: &Call<'_>,
    pattern: &mut Pattern,
    text: &[u8],
    mut each: impl FnMut(&mut Pattern, Range<usize>) -> Fallible,
) -> Fallible {
    let (mut start, mut last_end) = (0, None);
    while start <= text.len()
        && let Some(found) = pattern.find(call, Input::new(text).range(start..))?
    {
        call.poll()?;
        start = found.end + usize::from(found.is_empty());
        let is_after_last = last_end.replace(found.end) == Some(found.end);
        let cuts_character = matches!(text.get(found.start), Some(0x80..0xC0));
        if !found.is_empty() || !(is_after_last || cuts_character) {
            each(pattern, found)?;
        }
    }
    Ok(())
}

/// The strings of a result, which must fit in the memory cap while they are gathered.
struct Pieces {
    strings: Strings,
    size: u64,
    allowed: u64,
}

impl Pieces {
    fn new() -> Self {
        Self { strings: Strings::default(), size: 0, allowed: 4096 }
    }

    fn push(&mut self, call: &Call<'_>, piece: &[u8]) -> Fallible {
        self.size += piece.len() as u64 + PIECE_OVERHEAD;
        if self.size > self.allowed {
            call.expect_bytes(self.size)?;
            self.allowed = self.size + self.size / 4;
        }
        self.strings.push(piece);
        Ok(())
    }

    fn push_groups(&mut self, call: &Call<'_>, text: &[u8], groups: &Captures) -> Fallible {
        groups.iter().try_for_each(|group| self.push(call, group.map_or(&[], |group| &text[group.range()])))
    }
}

fn find_all(call: &Call<'_>, pattern: &mut Pattern, text: &[u8]) -> Fallible<Strings> {
    let mut pieces = Pieces::new();
    for_each_match(call, pattern, text, |_, found| pieces.push(call, &text[found]))?;
    Ok(pieces.strings)
}

/// The first match, and then its groups if those are wanted. There are no strings if nothing matches.
fn captures(call: &Call<'_>, pattern: &mut Pattern, text: &[u8], with_groups: bool) -> Fallible<Strings> {
    let mut pieces = Pieces::new();
    match pattern.find(call, Input::new(text))? {
        Some(found) if with_groups => pieces.push_groups(call, text, pattern.groups(call, text, found, &mut None)?)?,
        Some(found) => pieces.push(call, &text[found])?,
        None => {}
    }
    Ok(pieces.strings)
}

fn split(call: &Call<'_>, pattern: &mut Pattern, text: &[u8]) -> Fallible<Strings> {
    let (mut pieces, mut done) = (Pieces::new(), 0);
    for_each_match(call, pattern, text, |_, found| {
        pieces.push(call, &text[std::mem::replace(&mut done, found.end)..found.start])
    })?;
    pieces.push(call, &text[done..])?;
    Ok(pieces.strings)
}

/// A row for each match, of its groups and then the text before it, and a last row with only the rest of the text.
/// Gives their strings and their lengths.
fn cut(call: &Call<'_>, pattern: &mut Pattern, text: &[u8]) -> Fallible<(Strings, Vec<usize>)> {
    let (mut pieces, mut lengths, mut done, mut room) = (Pieces::new(), Vec::new(), 0, None);
    for_each_match(call, pattern, text, |pattern, found| {
        let before = &text[std::mem::replace(&mut done, found.end)..found.start];
        let groups = pattern.groups(call, text, found, &mut room)?;
        lengths.push(groups.group_len() + 1);
        pieces.push_groups(call, text, groups)?;
        pieces.push(call, before)
    })?;
    lengths.push(1);
    pieces.push(call, &text[done..])?;
    Ok((pieces.strings, lengths))
}

/// Writes `$1` as `${1}`, since the regex crate would take `$1px` for the name of a group.
fn with_numbers_in_braces(mut with: &[u8]) -> Cow<'_, [u8]> {
    if !with.windows(2).any(|pair| pair[0] == b'$' && pair[1].is_ascii_digit()) {
        return Cow::Borrowed(with);
    }
    let mut braced = Vec::new();
    while let Some(dollar) = memchr::memchr(b'$', with) {
        let (before, after) = with.split_at(dollar + 1);
        braced.extend_from_slice(before);
        let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
        with = match after {
            [b'$', rest @ ..] => {
                braced.push(b'$');
                rest
            }
            _ if digits == 0 => after,
            _ => {
                braced.extend([b"{", &after[..digits], b"}"].concat());
                &after[digits..]
            }
        };
    }
    braced.extend_from_slice(with);
    Cow::Owned(braced)
}

fn replace(call: &Call<'_>, pattern: &mut Pattern, text: &[u8], with: &[u8]) -> Fallible<Vec<u8>> {
    let with = &*with_numbers_in_braces(with);
    let references = memchr::memchr_iter(b'$', with).count();
    if references > 0
        && let Some(group) = pattern.missing_group(with)
    {
        return Err(format!("regex: the pattern has no group '{group}' (write $$ for a dollar sign)").into());
    }
    let (mut replaced, mut done, mut groups) = (Vec::new(), 0, None);
    for_each_match(call, pattern, text, |pattern, found| {
        extend(call, &mut replaced, &text[std::mem::replace(&mut done, found.end)..found.start])?;
        // No group is longer than the whole match.
        let most = references.saturating_mul(found.len()).saturating_add(with.len());
        if most > replaced.capacity() - replaced.len() {
            call.expect_bytes(replaced.len().saturating_add(most) as u64)?;
            replaced.try_reserve(most)?;
        }
        if references == 0 {
            replaced.extend_from_slice(with);
        } else {
            pattern.groups(call, text, found, &mut groups)?.interpolate_bytes_into(text, with, &mut replaced);
        }
        Ok(())
    })?;
    extend(call, &mut replaced, &text[done..])?;
    Ok(replaced)
}
