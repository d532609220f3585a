//! The open files behind the coroutines `io::lines` and `io::csv`, which know each by a number.
//!
//! A file is closed as soon as its end is read, since in a parallel body a coroutine's destructors wait for the join.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use abreast_vm::host::{Bindings, Call, Fallible, Strings};
use parking_lot::Mutex;

use crate::input::{Form, Input, extend};
use crate::string::without_line_end;

struct Reader {
    input: Input,
    /// What its format remembers from one call to the next.
    parser: Box<dyn Any + Send>,
}

/// The files that one script is reading. Each has a lock of its own, so that threads read different ones at once.
#[derive(Default)]
struct Readers {
    last: i64,
    by_number: BTreeMap<i64, Arc<Mutex<Reader>>>,
}

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::open_lines", |call: &Call<'_>, path: &str| open(call, path, ()))
        .function("builtin::next_lines", |call: &Call<'_>, file: i64| -> Fallible<Strings> {
            read(call, file, |(): &mut (), input| next_lines(call, input))
        })
        .function("builtin::close_reader", close);
}

pub fn open(call: &Call<'_>, path: &str, parser: impl Any + Send) -> Fallible<i64> {
    let reader = Reader { input: Input::open(path, Form::Text)?, parser: Box::new(parser) };
    let readers = call.attachment::<Mutex<Readers>>();
    let Readers { last, by_number } = &mut *readers.lock();
    *last += 1;
    by_number.insert(*last, Arc::new(Mutex::new(reader)));
    Ok(*last)
}

/// `take` gives `None` at the end of the file. From then on the result is the default.
pub fn read<Parser: Any, T: Default>(
    call: &Call<'_>,
    file: i64,
    take: impl FnOnce(&mut Parser, &mut Input) -> Fallible<Option<T>>,
) -> Fallible<T> {
    let reader = call.attachment::<Mutex<Readers>>().lock().by_number.get(&file).cloned();
    let Some(reader) = reader else { return Ok(T::default()) };
    let Reader { input, parser } = &mut *reader.lock();
    // A coroutine from a save may have the number of a file that is being read in another way.
    let Some(parser) = parser.downcast_mut() else { return Ok(T::default()) };
    let found = take(parser, input)?;
    if found.is_none() {
        close(call, file);
    }
    Ok(found.unwrap_or_default())
}

fn close(call: &Call<'_>, file: i64) {
    call.attachment::<Mutex<Readers>>().lock().by_number.remove(&file);
}

/// At least one line, unless the file has ended. It waits for no others.
fn next_lines(call: &Call<'_>, input: &mut Input) -> Fallible<Option<Strings>> {
    let (mut lines, most) = (Strings::default(), input.batch_size());
    let (is_over, has_lines) = input.take(call, |block| {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', block).take(most) {
            lines.push(without_line_end(&block[start..=end]));
            start = end + 1;
        }
        Ok((start, (block.is_empty(), start > 0)))
    })?;
    if !is_over && !has_lines {
        lines.push(&next_line(call, input)?);
    }
    Ok((!is_over).then_some(lines))
}

fn next_line(call: &Call<'_>, input: &mut Input) -> Fallible<Vec<u8>> {
    let mut line = Vec::new();
    loop {
        let is_whole = input.take(call, |block| {
            let length = memchr::memchr(b'\n', block).map_or(block.len(), |end| end + 1);
            extend(call, &mut line, &block[..length])?;
            Ok((length, block.is_empty() || line.ends_with(b"\n")))
        })?;
        if is_whole {
            line.truncate(without_line_end(&line).len());
            return Ok(line);
        }
    }
}
