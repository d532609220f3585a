//! The direct forms of the methods of `string`. Each gives `None` for an error, and for a text that would take long.

use abreast_vm::host::{MOST_DIRECT_BYTES, Pieces, TextBuffer};
use memchr::memmem;

use super::{is_space, parse, trim, without_line_end};

fn short(text: &[u8]) -> Option<&[u8]> {
    (text.len() <= MOST_DIRECT_BYTES).then_some(text)
}

pub fn suffix(text: &[u8], from: i64) -> Option<&[u8]> {
    text.get(usize::try_from(from).ok()?..)
}

pub fn substring(text: &[u8], from: i64, count: i64) -> Option<&[u8]> {
    let rest = suffix(text, from)?;
    Some(&rest[..rest.len().min(count.try_into().ok()?)])
}

pub fn find(text: &[u8], part: &[u8]) -> Option<i64> {
    find_from(text, part, 0)
}

/// A text of any length will do, if the part is soon found.
pub fn find_from(text: &[u8], part: &[u8], from: i64) -> Option<i64> {
    let rest = suffix(text, from)?;
    let searched = &rest[..rest.len().min(MOST_DIRECT_BYTES)];
    let found = match *short(part)? {
        [byte] => memchr::memchr(byte, searched),
        // Preparing a better search would take longer than this one.
        [first, ..] if searched.len() <= 64 => {
            Places::new(searched, first).find(|&at| begins_with(&searched[at..], part))
        }
        _ => memmem::find(searched, part),
    };
    found.map(|at| from + at as i64).or((searched.len() == rest.len()).then_some(-1))
}

pub fn contains(text: &[u8], part: &[u8]) -> Option<bool> {
    find(text, part).map(|at| at >= 0)
}

/// Most texts that differ do so at once, before a call of `memcmp` would have begun.
#[inline(always)]
fn begins_with(text: &[u8], part: &[u8]) -> bool {
    match part.len() {
        ..=8 => part.len() <= text.len() && text.iter().zip(part).all(|(one, other)| one == other),
        _ => text.starts_with(part),
    }
}

pub fn starts_with(text: &[u8], part: &[u8]) -> Option<bool> {
    Some(begins_with(text, short(part)?))
}

pub fn ends_with(text: &[u8], part: &[u8]) -> Option<bool> {
    Some(begins_with(&text[text.len().saturating_sub(part.len())..], short(part)?))
}

pub fn trimmed(text: &[u8]) -> Option<&[u8]> {
    short(text).map(trim)
}

pub fn words(text: &[u8]) -> Option<Pieces<impl Iterator<Item = &[u8]>>> {
    let spaces = short(text)?.iter().filter(|byte| is_space(byte)).count();
    Some(Pieces { most: spaces + 1, pieces: text.split(is_space).filter(|piece| !piece.is_empty()) })
}

pub fn split<'t>(text: &'t [u8], separator: &'t [u8]) -> Option<Pieces<impl Iterator<Item = &'t [u8]>>> {
    const LONGEST_SEPARATOR: usize = 8;
    let (&first, rest) = separator.split_first().filter(|_| separator.len() <= LONGEST_SEPARATOR)?;
    let (mut ends, mut start) = (Places::new(short(text)?, first), 0);
    let most = memchr::memchr_iter(first, text).count().min(text.len() / separator.len()) + 1;
    let pieces = std::iter::from_fn(move || {
        let is_separator = |&at: &usize| rest.is_empty() || (at >= start && begins_with(&text[at + 1..], rest));
        let end = ends.find(is_separator).unwrap_or(text.len());
        text.get(std::mem::replace(&mut start, end + separator.len())..end)
    });
    Some(Pieces { most, pieces })
}

pub fn lines(text: &[u8]) -> Option<Pieces<impl Iterator<Item = &[u8]>>> {
    let (mut ends, mut start) = (Places::new(short(text)?, b'\n'), 0);
    let most = memchr::memchr_iter(b'\n', text).count() + 1;
    let pieces = std::iter::from_fn(move || {
        let end = ends.next().map_or(text.len(), |at| at + 1);
        text.get(std::mem::replace(&mut start, end)..end).filter(|line| !line.is_empty()).map(without_line_end)
    });
    Some(Pieces { most, pieces })
}

pub fn to_lower(text: &[u8]) -> Option<TextBuffer> {
    change_ascii(text, <[u8]>::make_ascii_lowercase)
}

pub fn to_upper(text: &[u8]) -> Option<TextBuffer> {
    change_ascii(text, <[u8]>::make_ascii_uppercase)
}

#[inline(always)]
fn change_ascii(text: &[u8], change: impl Fn(&mut [u8])) -> Option<TextBuffer> {
    let mut changed = TextBuffer::from_slice(short(text).filter(|text| text.is_ascii())?);
    change(&mut changed);
    Some(changed)
}

pub fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Option<TextBuffer> {
    let (mut replaced, mut rest) = (TextBuffer::new(), short(text).filter(|_| !old.is_empty())?);
    while let Ok(at) = usize::try_from(find(rest, old)?) {
        replaced.extend_from_slice(&rest[..at]);
        replaced.extend_from_slice(short(new)?);
        short(&replaced)?;
        rest = &rest[at + old.len()..];
    }
    replaced.extend_from_slice(rest);
    Some(replaced)
}

pub fn repeat(text: &[u8], count: i64) -> Option<TextBuffer> {
    let length = text.len().checked_mul(count.try_into().ok()?).filter(|&length| length <= MOST_DIRECT_BYTES)?;
    Some(match *text {
        [byte] => TextBuffer::from_elem(byte, length),
        _ => text.iter().copied().cycle().take(length).collect(),
    })
}

/// The value that some more decimal digits lead to. There must be at most 18 in all.
#[inline(always)]
fn digits(before: i64, text: &[u8]) -> Option<i64> {
    text.iter().try_fold(before, |value, byte| byte.is_ascii_digit().then(|| 10 * value + i64::from(byte - b'0')))
}

pub fn to_int(text: &[u8]) -> Option<i64> {
    let plain = Some(text).filter(|text| (1..=18).contains(&text.len()));
    plain.and_then(|text| digits(0, text)).or_else(|| parse(short(text)?))
}

pub fn to_int_or(text: &[u8], fallback: i64) -> Option<i64> {
    Some(to_int(short(text)?).unwrap_or(fallback))
}

/// Up to 15 digits make an exact float, as does the power of ten for their places. So their quotient is rounded rightly.
fn plain_float(text: &[u8]) -> Option<f64> {
    let point = text.iter().position(|&byte| byte == b'.').filter(|&point| point > 0 && text.len() <= 16)?;
    let (whole, places) = (&text[..point], &text[point + 1..]);
    Some(digits(digits(0, whole)?, places)? as f64 / 10i64.pow(places.len() as u32) as f64)
}

pub fn to_float(text: &[u8]) -> Option<f64> {
    plain_float(short(text)?).or_else(|| parse(text))
}

pub fn to_float_or(text: &[u8], fallback: f64) -> Option<f64> {
    Some(to_float(short(text)?).unwrap_or(fallback))
}

/// The places of a byte in a text, found eight bytes at a time. It is quicker than `memchr` where they lie close together.
struct Places<'t> {
    text: &'t [u8],
    /// The byte, eight times.
    pattern: u64,
    /// How many bytes have been read, and the top bit of each match among the last eight that has not been given yet.
    read: usize,
    matches: u64,
}

impl<'t> Places<'t> {
    fn new(text: &'t [u8], byte: u8) -> Self {
        Self { text, pattern: u64::from_ne_bytes([byte; 8]), read: 0, matches: 0 }
    }
}

impl Iterator for Places<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7F; 8]);
        while self.matches == 0 {
            let rest = self.text.get(self.read..).filter(|rest| !rest.is_empty())?;
            let word = match (rest.first_chunk(), self.text.last_chunk()) {
                (Some(&next), _) => u64::from_le_bytes(next),
                (None, Some(&last)) => u64::from_le_bytes(last) >> (8 * (8 - rest.len())),
                (None, None) => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
            let (differing, inside) = (word ^ self.pattern, u64::MAX >> (8 * (8 - rest.len().min(8))));
            self.matches = !(((differing & LOW_BITS) + LOW_BITS) | differing | LOW_BITS) & inside;
            self.read += 8;
        }
        let place = self.read - 8 + self.matches.trailing_zeros() as usize / 8;
        self.matches &= self.matches - 1;
        Some(place)
    }
}
