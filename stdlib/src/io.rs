//! `io::` and `time::`. Every error names the path.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::time::Instant;

use abreast_vm::host::{Bindings, Bytes, Call};
use parking_lot::Mutex;

use crate::string::without_line_end;

type Fallible<T = ()> = Result<T, Box<dyn Error>>;
type Input = BufReader<Box<dyn Read + Send>>;

const BLOCK_SIZE: usize = 64 << 10;
/// It says how a text is stored, and is no part of it.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn bind(bindings: &mut Bindings, arguments: Vec<String>) {
    let started = Instant::now();
    bindings
        .serial_function("time::now", move || started.elapsed().as_secs_f64())
        .serial_function("io::args", move || arguments.clone())
        .serial_function("io::exit", |call: &Call<'_>, status: i64| -> Fallible {
            let status = u8::try_from(status).map_err(|_| format!("an exit status is 0 to 255, not {status}"))?;
            Err(call.exit(status.into()).into())
        })
        .serial_function("io::read_bytes", read)
        .serial_function("io::read_text", |call: &Call<'_>, path: &str| read(call, path).map(without_mark).map(Bytes))
        .serial_function("io::write_text", |path: &str, text: Bytes<&[u8]>| write(path, text.0))
        .serial_function("io::write_bytes", write)
        .serial_function("io::write_png", write_png);
    bind_lines(bindings);
}

pub fn cannot(verb: &str, path: &str, cause: impl Display) -> Box<dyn Error> {
    format!("cannot {verb} {path:?}: {cause}").into()
}

fn open(path: &str) -> Fallible<Input> {
    let source: Box<dyn Read + Send> = match path {
        "-" => {
            // A prompt must be seen before its answer is awaited.
            crate::flush()?;
            Box::new(std::io::stdin())
        }
        _ => Box::new(File::open(path).map_err(|error| cannot("read", path, error))?),
    };
    Ok(BufReader::with_capacity(BLOCK_SIZE, source))
}

/// Hands a file over a block at a time, for as long as the script's limits allow.
pub fn read_blocks(call: &Call<'_>, path: &str, mut take: impl FnMut(&[u8]) -> Fallible) -> Fallible {
    let mut input = open(path)?;
    loop {
        call.poll()?;
        let block = input.fill_buf().map_err(|error| cannot("read", path, error))?;
        let length = block.len();
        if length == 0 {
            return Ok(());
        }
        take(block)?;
        input.consume(length);
    }
}

fn extend(call: &Call<'_>, bytes: &mut Vec<u8>, more: &[u8]) -> Fallible {
    if more.len() > bytes.capacity() - bytes.len() {
        call.expect_bytes((bytes.len() + more.len()) as u64)?;
        bytes.try_reserve(more.len())?;
    }
    bytes.extend_from_slice(more);
    Ok(())
}

fn read(call: &Call<'_>, path: &str) -> Fallible<Vec<u8>> {
    let mut bytes = Vec::new();
    read_blocks(call, path, |block| extend(call, &mut bytes, block)).map(|()| bytes)
}

fn without_mark(mut text: Vec<u8>) -> Vec<u8> {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.drain(..BYTE_ORDER_MARK.len());
    }
    text
}

fn write(path: &str, bytes: &[u8]) -> Fallible {
    // The path may be standard output.
    crate::flush()?;
    std::fs::write(path, bytes).map_err(|error| cannot("write", path, error))
}

fn write_png(path: &str, width: u32, height: u32, rgb: &[u8]) -> Fallible {
    let needed = 3 * u128::from(width) * u128::from(height);
    if needed != rgb.len() as u128 {
        return Err(cannot(
            "write",
            path,
            format!("{width} by {height} pixels take {needed} bytes, not {}", rgb.len()),
        ));
    }
    let mut encoded = Vec::new();
    let mut encoder = png::Encoder::new(&mut encoded, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let written =
        encoder.write_header().and_then(|mut image| image.write_image_data(rgb).and_then(|()| image.finish()));
    written.map_err(|error| cannot("write", path, error))?;
    write(path, &encoded)
}

/// A file that `io::lines` is reading.
struct Lines {
    path: String,
    input: Input,
    is_at_start: bool,
}

impl Lines {
    fn fill(&mut self) -> Fallible<&[u8]> {
        self.input.fill_buf().map_err(|error| cannot("read", &self.path, error))
    }

    fn next(&mut self, call: &Call<'_>) -> Fallible<Vec<u8>> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            let block = self.fill()?;
            let length = memchr::memchr(b'\n', block).map_or(block.len(), |end| end + 1);
            if length == 0 {
                break;
            }
            extend(call, &mut line, &block[..length])?;
            self.input.consume(length);
            if !line.ends_with(b"\n") {
                call.poll()?;
            }
        }
        line.truncate(without_line_end(&line).len());
        Ok(if std::mem::take(&mut self.is_at_start) { without_mark(line) } else { line })
    }
}

/// The files that one script is reading, each known by a number.
#[derive(Default)]
struct OpenFiles {
    last: i64,
    by_number: BTreeMap<i64, Lines>,
}

fn with_files<T>(call: &Call<'_>, work: impl FnOnce(&mut OpenFiles) -> T) -> T {
    work(&mut call.attachment::<Mutex<OpenFiles>>().lock())
}

/// What `ab/io.ab` builds its coroutine on.
fn bind_lines(bindings: &mut Bindings) {
    bindings
        .serial_function("builtin::open_lines", |call: &Call<'_>, path: &str| -> Fallible<i64> {
            let lines = Lines { path: path.to_owned(), input: open(path)?, is_at_start: true };
            with_files(call, |files| {
                files.last += 1;
                files.by_number.insert(files.last, lines);
                Ok(files.last)
            })
        })
        .serial_function("builtin::has_line", |call: &Call<'_>, file: i64| -> Fallible<bool> {
            with_files(call, |files| {
                files.by_number.get_mut(&file).map_or(Ok(false), |lines| Ok(!lines.fill()?.is_empty()))
            })
        })
        .serial_function("builtin::next_line", |call: &Call<'_>, file: i64| {
            with_files(call, |files| {
                files.by_number.get_mut(&file).map_or(Ok(Vec::new()), |lines| lines.next(call)).map(Bytes)
            })
        })
        .serial_function("builtin::close_lines", |call: &Call<'_>, file: i64| {
            with_files(call, |files| _ = files.by_number.remove(&file));
        });
}
