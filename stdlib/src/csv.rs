//! The records of a CSV file, a few at a time, on csv-core.

use abreast_vm::host::{Bindings, Call, Fallible, Strings};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::input::{Input, STANDARD};
use crate::io::cannot;
use crate::readers;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::open_records", |call: &Call<'_>, path: &str, separator: i64| -> Fallible<i64> {
            let records = Records::new(separator as u8)?;
            readers::open(call, path, records)
        })
        .function("builtin::next_records", |call: &Call<'_>, file: i64| {
            readers::read(call, file, |records: &mut Records, input| records.next(call, input))
                .map(|batch| batch.fields.in_rows(batch.lengths))
        });
    crate::add_modules(bindings, &[module!("io_csv")]);
}

/// Some records, end to end.
#[derive(Default)]
struct Batch {
    fields: Strings,
    lengths: Vec<usize>,
}

struct Records {
    parser: Reader,
    /// Room for the fields of one record, end to end, and for where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// How much of each the record that is being read has filled.
    length: usize,
    fields: usize,
}

impl Records {
    fn new(separator: u8) -> Fallible<Self> {
        if !separator.is_ascii() || matches!(separator, b'"' | b'\r' | b'\n') {
            return Err("a CSV separator is an ASCII char that is no quote and no line end".into());
        }
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Ok(Self { parser, bytes: vec![0; 1024], ends: vec![0; 32], length: 0, fields: 0 })
    }

    /// At least one record, unless the file has ended. It waits for no others.
    fn next(&mut self, call: &Call<'_>, input: &mut Input) -> Fallible<Option<Batch>> {
        let most = input.batch_size();
        let mut batch = Batch { fields: Strings::default(), lengths: Vec::with_capacity(most) };
        batch.fields.reserve(8 * most, 64 * most);
        loop {
            let (is_at_end, ends_in_cr) = input.take(call, |block| {
                // The parser would close an open quote at the end of its input. A line end shows whether one is open.
                let text = if block.is_empty() { b"\n" } else { block };
                let used = self.parse(call, text, most, &mut batch)?;
                Ok((used.min(block.len()), (block.is_empty(), text[..used].ends_with(b"\r"))))
            })?;
            if !batch.lengths.is_empty() {
                if ends_in_cr && input.path == STANDARD {
                    self.finish_line_end(call, input)?;
                }
                return Ok(Some(batch));
            }
            if is_at_end && self.length == 0 {
                return Ok(None);
            }
            if is_at_end {
                let open_field = &self.bytes[self.ends[..self.fields].last().copied().unwrap_or(0)..self.length];
                let line = self.parser.line() - memchr::memchr_iter(b'\n', open_field).count() as u64;
                return Err(cannot("read", &input.path, format!("the quote on line {line} is never closed")));
            }
        }
    }

    /// Adds the records that end in the text, until the batch has the `most` that it may. Gives how many bytes it has used.
    fn parse(&mut self, call: &Call<'_>, text: &[u8], most: usize, batch: &mut Batch) -> Fallible<usize> {
        let mut at = 0;
        while at < text.len() && batch.lengths.len() < most {
            make_room(call, &mut self.bytes, self.length)?;
            make_room(call, &mut self.ends, self.fields)?;
            let (result, used, written, ended) =
                self.parser.read_record(&text[at..], &mut self.bytes[self.length..], &mut self.ends[self.fields..]);
            at += used;
            self.length += written;
            self.fields += ended;
            if result == ReadRecordResult::Record {
                batch.fields.push_all(&self.bytes, &self.ends[..self.fields]);
                batch.lengths.push(self.fields);
                (self.length, self.fields) = (0, 0);
            }
        }
        Ok(at)
    }

    /// Takes the LF of a CRLF, which the next reader of standard input would see as an empty line.
    fn finish_line_end(&mut self, call: &Call<'_>, input: &mut Input) -> Fallible {
        input.take(call, |block| {
            let used = usize::from(block.starts_with(b"\n"));
            self.parser.set_line(self.parser.line() + used as u64);
            Ok((used, ()))
        })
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
