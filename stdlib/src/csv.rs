//! The records of a CSV file, one at a time, on csv-core.

use abreast_vm::host::{Call, Fallible, Strings};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::input::Input;
use crate::io::cannot;

pub struct Records {
    parser: Reader,
    /// Room for the fields of one record, end to end, and for where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Records {
    pub fn new(separator: u8) -> Fallible<Self> {
        if !separator.is_ascii() || matches!(separator, b'"' | b'\r' | b'\n') {
            return Err("a CSV separator is an ASCII char that is no quote and no line end".into());
        }
        Ok(Self { parser: ReaderBuilder::new().delimiter(separator).build(), bytes: vec![0; 1024], ends: vec![0; 32] })
    }

    pub fn next(&mut self, call: &Call<'_>, input: &mut Input) -> Fallible<Option<Strings>> {
        let (mut length, mut fields) = (0, 0);
        loop {
            make_room(call, &mut self.bytes, length)?;
            make_room(call, &mut self.ends, fields)?;
            let (result, is_at_end, ends_in_cr) = input.take(call, |block| {
                // The parser would close an open quote at the end of its input. A line end shows whether one is open.
                let text = if block.is_empty() { b"\n" } else { block };
                let (result, used, written, ended) =
                    self.parser.read_record(text, &mut self.bytes[length..], &mut self.ends[fields..]);
                length += written;
                fields += ended;
                Ok((used.min(block.len()), (result, block.is_empty(), text[..used].ends_with(b"\r"))))
            })?;
            if result == ReadRecordResult::Record {
                if ends_in_cr {
                    self.finish_line_end(call, input)?;
                }
                return Ok(Some(self.record(fields)));
            }
            if is_at_end && length == 0 {
                return Ok(None);
            }
            if is_at_end {
                let open_field = &self.bytes[self.ends[..fields].last().copied().unwrap_or(0)..length];
                let line = self.parser.line() - memchr::memchr_iter(b'\n', open_field).count() as u64;
                return Err(cannot("read", &input.path, format!("the quote on line {line} is never closed")));
            }
        }
    }

    /// Takes the LF of a CRLF, which the next reader of standard input would see as an empty line.
    fn finish_line_end(&mut self, call: &Call<'_>, input: &mut Input) -> Fallible {
        input.take(call, |block| {
            let used = usize::from(block.starts_with(b"\n"));
            self.parser.set_line(self.parser.line() + used as u64);
            Ok((used, ()))
        })
    }

    fn record(&self, fields: usize) -> Strings {
        let (mut record, mut start) = (Strings::default(), 0);
        for &end in &self.ends[..fields] {
            record.push(&self.bytes[start..end]);
            start = end;
        }
        record
    }
}

/// Doubles a buffer that is full, if the script's limits allow.
fn make_room<T: Clone + Default>(call: &Call<'_>, buffer: &mut Vec<T>, used: usize) -> Fallible {
    if used == buffer.len() {
        call.expect_bytes(2 * size_of_val(&buffer[..]) as u64)?;
        buffer.try_reserve_exact(used)?;
        buffer.resize(2 * used, T::default());
    }
    Ok(())
}
