//! Searches for a piece of text. A long text is searched in stretches, and the script's limits are looked at between them.

use abreast_vm::host::{Call, Halt};
use memchr::memmem::{self, Finder};

/// About a millisecond of searching, at worst.
const STRETCH: usize = 1 << 20;

/// How many places one stretch tries. It is never fewer than the part is long, so the overlaps at most double the work.
fn stretch_for(part: &[u8]) -> usize {
    STRETCH.max(part.len())
}

/// The first place of a part.
#[inline]
pub fn find(call: &Call<'_>, text: &[u8], part: &[u8]) -> Result<Option<usize>, Halt> {
    if text.len() <= STRETCH { Ok(memmem::find(text, part)) } else { find_with(call, text, &Finder::new(part)) }
}

fn find_with(call: &Call<'_>, text: &[u8], finder: &Finder<'_>) -> Result<Option<usize>, Halt> {
    let (part, mut start) = (finder.needle(), 0);
    loop {
        let end = text.len().min(start + stretch_for(part) + part.len());
        match finder.find(&text[start..end]) {
            Some(at) => return Ok(Some(start + at)),
            None if end == text.len() => return Ok(None),
            None => call.poll()?,
        }
        start += stretch_for(part);
    }
}

/// The last place of a part.
pub fn find_last(call: &Call<'_>, text: &[u8], part: &[u8]) -> Result<Option<usize>, Halt> {
    let mut end = text.len();
    loop {
        let start = end.saturating_sub(stretch_for(part) + part.len());
        match memmem::rfind(&text[start..end], part) {
            Some(at) => return Ok(Some(start + at)),
            None if start == 0 => return Ok(None),
            None => call.poll()?,
        }
        end -= stretch_for(part);
    }
}

/// Shows each piece of a text between the places of a separator, which must not be empty.
pub fn for_each_piece<'t>(
    call: &Call<'_>,
    text: &'t [u8],
    separator: &[u8],
    mut each: impl FnMut(&'t [u8]),
) -> Result<(), Halt> {
    let (finder, mut start, mut pacer) = (Finder::new(separator), 0, Pacer::new(call));
    while let Some(length) = find_with(call, &text[start..], &finder)? {
        each(&text[start..start + length]);
        start += length + separator.len();
        pacer.pass(length + separator.len())?;
    }
    each(&text[start..]);
    Ok(())
}

/// Looks at the limits each time that a loop has gone through another stretch of text.
pub struct Pacer<'p> {
    call: &'p Call<'p>,
    passed: usize,
}

impl<'p> Pacer<'p> {
    pub fn new(call: &'p Call<'p>) -> Self {
        Self { call, passed: 0 }
    }

    /// Counts one step, over so many bytes.
    #[inline]
    pub fn pass(&mut self, bytes: usize) -> Result<(), Halt> {
        const STEP: usize = 8;
        self.passed += bytes + STEP;
        if self.passed < STRETCH {
            return Ok(());
        }
        self.passed = 0;
        self.call.poll()
    }
}
