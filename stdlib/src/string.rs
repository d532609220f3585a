//! The methods of `string`. They work on bytes, and each gives a new value.

mod direct;
mod search;

use std::collections::HashSet;
use std::error::Error;

use abreast_compiler::interface::HostEffect;
use abreast_vm::host::{Bindings, Bytes, Call, Direct, Halt, Strings};

pub use self::search::Pacer;
use self::search::for_each_piece;

type Text<'t> = Bytes<&'t [u8]>;
type Owned = Bytes<Vec<u8>>;
type Fallible<T> = Result<T, Box<dyn Error>>;

/// What one piece of a split takes beyond its bytes, both here and in the script.
pub const PIECE_OVERHEAD: u64 = 64;
/// The pieces of a text up to this long are too small to need counting before they are made.
const SHORT_TEXT: usize = 4096;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .bind(
            "string::substr",
            HostEffect::Fallible,
            Direct(direct::suffix, |call: &Call<'_>, text: Text<'_>, from: i64| {
                substring(call, text.0, from, i64::MAX)
            }),
        )
        .bind(
            "string::substr",
            HostEffect::Fallible,
            Direct(direct::substring, |call: &Call<'_>, text: Text<'_>, from: i64, count: i64| {
                substring(call, text.0, from, count)
            }),
        )
        .pure_function(
            "string::find",
            Direct(direct::find, |call: &Call<'_>, text: Text<'_>, part: Text<'_>| find(call, text.0, part.0, 0)),
        )
        .pure_function(
            "string::find",
            Direct(direct::find_from, |call: &Call<'_>, text: Text<'_>, part: Text<'_>, from: i64| {
                find(call, text.0, part.0, from)
            }),
        )
        .pure_function("builtin::find_char", |call: &Call<'_>, text: Text<'_>, wanted: i64, from: i64, end: i64| {
            let found = text.0.get(from as usize..end as usize).and_then(|part| memchr::memchr(wanted as u8, part));
            let stop = found.map_or(end, |at| from + at as i64);
            call.take_steps_for_bytes(stop.abs_diff(from) as usize).map(|()| stop)
        })
        .pure_function("string::rfind", |call: &Call<'_>, text: Text<'_>, part: Text<'_>| {
            search::find_last(call, text.0, part.0).map(position)
        })
        .pure_function(
            "string::contains",
            Direct(direct::contains, |call: &Call<'_>, text: Text<'_>, part: Text<'_>| {
                search::find(call, text.0, part.0).map(|found| found.is_some())
            }),
        )
        .pure_function(
            "string::starts_with",
            Direct(direct::starts_with, |call: &Call<'_>, text: Text<'_>, part: Text<'_>| {
                call.take_steps_for_bytes(part.0.len()).map(|()| text.0.starts_with(part.0))
            }),
        )
        .pure_function(
            "string::ends_with",
            Direct(direct::ends_with, |call: &Call<'_>, text: Text<'_>, part: Text<'_>| {
                call.take_steps_for_bytes(part.0.len()).map(|()| text.0.ends_with(part.0))
            }),
        )
        .pure_function(
            "string::split",
            Direct(direct::words, |call: &Call<'_>, text: Text<'_>| {
                pieces(call, text.0, || text.0.split(is_space).filter(|piece| !piece.is_empty()))
            }),
        )
        .bind(
            "string::split",
            HostEffect::ChecksSize,
            Direct(direct::split, |call: &Call<'_>, text: Text<'_>, separator: Text<'_>| {
                not_empty(separator.0, "split")?;
                match *separator.0 {
                    [byte] => pieces(call, text.0, || text.0.split(|&other| other == byte)),
                    _ => split(call, text.0, separator.0),
                }
            }),
        )
        .pure_function(
            "string::lines",
            Direct(direct::lines, |call: &Call<'_>, text: Text<'_>| {
                pieces(call, text.0, || text.0.split_inclusive(|&byte| byte == b'\n').map(without_line_end))
            }),
        )
        .pure_function("string::trim", Direct(direct::trimmed, |text: Text<'_>| Bytes(trim(text.0).to_vec())))
        .pure_function("string::trim", |call: &Call<'_>, text: Text<'_>, chars: Text<'_>| {
            trim_any(call, text.0, chars.0).map(|trimmed| Bytes(trimmed.to_vec()))
        })
        .bind("string::count", HostEffect::ChecksSize, count)
        .bind("string::from_code_points", HostEffect::Fallible, from_code_points)
        .pure_function(
            "string::to_lower",
            Direct(direct::to_lower, |call: &Call<'_>, text: Text<'_>| change_case(call, text.0, str::to_lowercase)),
        )
        .pure_function(
            "string::to_upper",
            Direct(direct::to_upper, |call: &Call<'_>, text: Text<'_>| change_case(call, text.0, str::to_uppercase)),
        )
        .bind("string::replace", HostEffect::ChecksSize, Direct(direct::replace, replace))
        .bind("string::repeat", HostEffect::ChecksSize, Direct(direct::repeat, repeat))
        .pure_function("builtin::parse_int", |text: Text<'_>, radix: u32, fallback: i64| {
            let digits = std::str::from_utf8(trim(text.0)).ok();
            digits.and_then(|digits| i64::from_str_radix(digits, radix.clamp(2, 36)).ok()).unwrap_or(fallback)
        })
        .bind(
            "string::to_int",
            HostEffect::Fallible,
            Direct(direct::to_int, |text: Text<'_>| parse::<i64>(text.0).ok_or_else(|| unparsed(text.0, "an int"))),
        )
        .pure_function(
            "string::to_int",
            Direct(direct::to_int_or, |text: Text<'_>, fallback: i64| parse(text.0).unwrap_or(fallback)),
        )
        .bind(
            "string::to_float",
            HostEffect::Fallible,
            Direct(direct::to_float, |text: Text<'_>| parse::<f64>(text.0).ok_or_else(|| unparsed(text.0, "a float"))),
        )
        .pure_function(
            "string::to_float",
            Direct(direct::to_float_or, |text: Text<'_>, fallback: f64| parse(text.0).unwrap_or(fallback)),
        )
        .bind("string::code_points", HostEffect::Fallible, |call: &Call<'_>, text: &str| -> Fallible<Vec<i64>> {
            call.expect_bytes(8 * text.chars().count() as u64)?;
            Ok(text.chars().map(|character| u32::from(character).into()).collect())
        });
}

fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b'\x0b'
}

fn trim(text: &[u8]) -> &[u8] {
    let start = text.iter().take_while(|byte| is_space(byte)).count();
    let spaces = text[start..].iter().rev().take_while(|byte| is_space(byte)).count();
    &text[start..text.len() - spaces]
}

/// Takes off whole characters, so that trimming one cannot cut another that has some of the same bytes.
fn trim_any<'t>(call: &Call<'_>, mut text: &'t [u8], chars: &[u8]) -> Result<&'t [u8], Halt> {
    /// A look in the set takes as long as a search through this many bytes.
    const LOOK: usize = 64;
    let (mut unwanted, mut pacer) = (HashSet::new(), Pacer::new(call));
    for chunk in chars.utf8_chunks() {
        for character in chunk.valid().split_inclusive(|_| true).map(str::as_bytes).chain(chunk.invalid().chunks(1)) {
            pacer.pass(LOOK)?;
            unwanted.insert(character);
        }
    }
    let lengths = |text: &[u8]| 1..=text.len().min(4);
    while let Some(length) = lengths(text).find(|&length| unwanted.contains(&text[..length])) {
        pacer.pass(LOOK)?;
        text = &text[length..];
    }
    while let Some(length) = lengths(text).find(|&length| unwanted.contains(&text[text.len() - length..])) {
        pacer.pass(LOOK)?;
        text = &text[..text.len() - length];
    }
    Ok(text)
}

fn from_code_points(numbers: &[i64]) -> Result<String, String> {
    let character = |&number: &i64| {
        u32::try_from(number)
            .ok()
            .and_then(char::from_u32)
            .ok_or_else(|| format!("no character has the code point {number}"))
    };
    numbers.iter().map(character).collect()
}

/// A line ends with LF or CRLF. A lone CR is text.
pub fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}

fn position(found: Option<usize>) -> i64 {
    found.map_or(-1, |at| at as i64)
}

fn substring(call: &Call<'_>, text: &[u8], from: i64, count: i64) -> Fallible<Owned> {
    let rest = usize::try_from(from).ok().and_then(|from| text.get(from..));
    let rest = rest.ok_or_else(|| format!("substr: index {from} out of bounds for string of size {}", text.len()))?;
    let count = size(count)?;
    let part = &rest[..count.min(rest.len())];
    call.take_steps_for_bytes(part.len())?;
    Ok(Bytes(part.to_vec()))
}

/// A size that the target cannot address is as good as the largest that it can.
fn size(count: i64) -> Result<usize, String> {
    if count < 0 {
        return Err(format!("a size cannot be negative, but this one is {count}"));
    }
    Ok(usize::try_from(count).unwrap_or(usize::MAX))
}

fn find(call: &Call<'_>, text: &[u8], part: &[u8], from: i64) -> Result<i64, Halt> {
    let from = usize::try_from(from.max(0)).unwrap_or(usize::MAX);
    let Some(rest) = text.get(from..) else { return Ok(-1) };
    let found = search::find(call, rest, part)?;
    call.take_steps_for_bytes(found.unwrap_or(rest.len()) + part.len())?;
    Ok(position(found.map(|at| from + at)))
}

fn count(call: &Call<'_>, text: Text<'_>, part: Text<'_>) -> Fallible<i64> {
    not_empty(part.0, "count")?;
    let mut pieces = 0;
    for_each_piece(call, text.0, part.0, |_| pieces += 1)?;
    Ok(pieces - 1)
}

fn not_empty(separator: &[u8], method: &str) -> Fallible<()> {
    if separator.is_empty() { Err(format!("{method}: the text to look for is empty").into()) } else { Ok(()) }
}

fn size_of_piece(piece: &[u8]) -> u64 {
    piece.len() as u64 + PIECE_OVERHEAD * u64::from(!piece.is_empty()) + 8
}

fn split(call: &Call<'_>, text: &[u8], separator: &[u8]) -> Fallible<Strings> {
    if text.len() > SHORT_TEXT {
        let mut size = 0;
        for_each_piece(call, text, separator, |piece| size += size_of_piece(piece))?;
        call.expect_bytes(size)?;
    }
    let mut pieces = Strings::default();
    for_each_piece(call, text, separator, |piece| pieces.push(piece))?;
    Ok(pieces)
}

fn pieces<'t, I: Iterator<Item = &'t [u8]>>(call: &Call<'_>, text: &[u8], cut: impl Fn() -> I) -> Fallible<Strings> {
    let (mut pieces, mut pacer) = (Strings::default(), Pacer::new(call));
    if text.len() > SHORT_TEXT {
        let size = cut().map(|piece| pacer.pass(piece.len()).map(|()| size_of_piece(piece))).sum::<Result<_, _>>()?;
        call.expect_bytes(size)?;
    }
    for piece in cut() {
        pacer.pass(piece.len())?;
        pieces.push(piece);
    }
    Ok(pieces)
}

/// Bytes that are not UTF-8 stay as they are.
fn change_case(call: &Call<'_>, text: &[u8], change: fn(&str) -> String) -> Result<Owned, Halt> {
    const PIECE: usize = 64 << 10;
    let mut changed = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let mut rest = chunk.valid();
        // The small form of a sigma depends on the rest of its word.
        let keeps_words = rest.len() > PIECE && rest.contains('Σ');
        while rest.len() > PIECE {
            let end = rest.ceil_char_boundary(PIECE);
            let end =
                if keeps_words { rest[end..].find(char::is_whitespace).map_or(rest.len(), |at| end + at) } else { end };
            changed.extend_from_slice(change(&rest[..end]).as_bytes());
            rest = &rest[end..];
            call.poll()?;
        }
        changed.extend_from_slice(change(rest).as_bytes());
        changed.extend_from_slice(chunk.invalid());
    }
    Ok(Bytes(changed))
}

fn replace(call: &Call<'_>, text: Text<'_>, old: Text<'_>, new: Text<'_>) -> Fallible<Owned> {
    not_empty(old.0, "replace")?;
    let matches = count(call, text, old)? as usize;
    let size = (text.0.len() - matches * old.0.len()).saturating_add(matches.saturating_mul(new.0.len()));
    call.expect_bytes(size as u64)?;
    let mut replaced = Vec::with_capacity(size);
    let mut before: &[u8] = &[];
    for_each_piece(call, text.0, old.0, |piece| {
        replaced.extend_from_slice(std::mem::replace(&mut before, new.0));
        replaced.extend_from_slice(piece);
    })?;
    Ok(Bytes(replaced))
}

fn repeat(call: &Call<'_>, text: Text<'_>, count: i64) -> Fallible<Owned> {
    let count = size(count)?;
    call.expect_bytes(text.0.len().saturating_mul(count) as u64)?;
    Ok(Bytes(text.0.repeat(count)))
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    std::str::from_utf8(trim(text)).ok()?.parse().ok()
}

fn unparsed(text: &[u8], wanted: &str) -> String {
    const LONGEST: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("{shown:?}{} is not {wanted}", if text.len() > LONGEST { "..." } else { "" })
}
