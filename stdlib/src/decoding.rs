//! What a byte order mark does to text. Every reader of text, and the loader of scripts, goes through here.

use std::collections::VecDeque;
use std::io::Read;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Utf8,
    Utf16,
    Utf32,
}

/// One of UTF-32's starts as one of UTF-16's does, so it comes first.
const MARKS: [(&[u8], Mark); 5] = [
    (b"\xFF\xFE\0\0", Mark::Utf32),
    (b"\0\0\xFE\xFF", Mark::Utf32),
    (b"\xFF\xFE", Mark::Utf16),
    (b"\xFE\xFF", Mark::Utf16),
    (b"\xEF\xBB\xBF", Mark::Utf8),
];

impl Mark {
    pub const LONGEST: u64 = 4;

    /// The mark that the bytes start with, and its length.
    pub fn of(start: &[u8]) -> Option<(Self, usize)> {
        MARKS.iter().find(|(bytes, _)| start.starts_with(bytes)).map(|&(bytes, mark)| (mark, bytes.len()))
    }
}

/// Text without its byte order mark, and as UTF-8 if the mark says UTF-16. Text with no mark passes as it is, and reading
/// fails if the mark is of an encoding that is not decoded.
pub fn decoded<R: Read>(bytes: R) -> impl Read + use<R> {
    let text = Screened { start: None, rest: bytes };
    #[cfg(feature = "utf16")]
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text);
    text
}

/// Looks at the mark before the first byte is read. It leaves one only for the decoder.
struct Screened<R> {
    /// What is left of the bytes that have been looked at.
    start: Option<VecDeque<u8>>,
    rest: R,
}

impl<R: Read> Screened<R> {
    fn read_start(&mut self) -> std::io::Result<Vec<u8>> {
        let mut start = Vec::new();
        // Someone may be typing, so it waits for no byte that cannot be part of a mark.
        let may_go_on =
            |start: &[u8]| MARKS.iter().any(|(mark, _)| mark.len() > start.len() && mark.starts_with(start));
        while may_go_on(&start) && self.rest.by_ref().take(1).read_to_end(&mut start)? > 0 {}
        match Mark::of(&start) {
            None => Ok(start),
            Some((Mark::Utf8 | Mark::Utf16, _)) if cfg!(feature = "utf16") => Ok(start),
            Some((Mark::Utf8, length)) => Ok(start.split_off(length)),
            Some((Mark::Utf16, _)) => Err(std::io::Error::other("it is UTF-16; save it as UTF-8")),
            Some((Mark::Utf32, _)) => Err(std::io::Error::other("it is UTF-32; save it as UTF-8")),
        }
    }
}

impl<R: Read> Read for Screened<R> {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        if self.start.is_none() {
            self.start = Some(self.read_start()?.into());
        }
        match &mut self.start {
            Some(start) if !start.is_empty() => start.read(bytes),
            _ => self.rest.read(bytes),
        }
    }
}
