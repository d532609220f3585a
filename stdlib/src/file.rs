//! `io::file`: workers read blocks of a file at any place, and a person at a terminal sees how far they are.

use std::error::Error;
use std::fs::File;
use std::io::{ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::Duration;

use abreast_vm::host::{Bindings, Bytes};
use parking_lot::Mutex;
use web_time::Instant;

use crate::decoding::Mark;
use crate::io::cannot;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// How long a job runs before its progress is first shown, and between showings.
const QUIET: Duration = Duration::from_millis(500);

struct Progress {
    total: u64,
    done: u64,
    last_shown: Instant,
    is_on_screen: bool,
}

pub fn bind(bindings: &mut Bindings) {
    let progress = Arc::new(Mutex::new(None::<Progress>));
    let [starting, reading] = [(); 2].map(|()| progress.clone());
    bindings
        .serial_function("builtin::begin_file", move |path: &str| -> Fallible<Vec<i64>> {
            let [start, end] = extent(path)?;
            let progress = Progress { total: end - start, done: 0, last_shown: Instant::now(), is_on_screen: false };
            *starting.lock() = std::io::stderr().is_terminal().then_some(progress);
            Ok(vec![start as i64, end as i64])
        })
        .function("builtin::read_block", move |path: &str, from: i64, length: i64| {
            reading.lock().iter_mut().for_each(|progress| progress.advance(path, length as u64));
            read_block(path, from as u64, length as usize).map(Bytes)
        })
        .serial_function("builtin::expect_end", |path: &str, end: i64| expect_end(path, end as u64))
        .serial_function("builtin::end_file", move || {
            if progress.lock().take().is_some_and(|progress| progress.is_on_screen) {
                show("");
            }
        });
}

/// Where a file's contents start and end. A byte order mark is no part of them.
fn extent(path: &str) -> Fallible<[u64; 2]> {
    const NOT_A_FILE: &str = "io::file needs a regular file, not a pipe, a device or a folder; io::lines reads a pipe";
    if path == "-" {
        return Err(cannot("read", path, NOT_A_FILE));
    }
    let found = std::fs::metadata(path).map_err(|error| cannot("read", path, error))?;
    if !found.is_file() {
        return Err(cannot("read", path, NOT_A_FILE));
    }
    match Mark::of(&read_block(path, 0, found.len().min(Mark::LONGEST) as usize)?) {
        None => Ok([0, found.len()]),
        Some((Mark::Utf8, length)) => Ok([length as u64, found.len()]),
        Some((Mark::Utf16, _)) => {
            Err(cannot("read", path, "it is UTF-16, and io::file reads bytes; save it as UTF-8, or use io::lines"))
        }
        Some((Mark::Utf32, _)) => Err(cannot("read", path, "it is UTF-32; save it as UTF-8")),
    }
}

/// Fails if a file goes on past the size that it had.
fn expect_end(path: &str, end: u64) -> Fallible<()> {
    if read_block(path, end, 1).is_ok() {
        return Err(cannot(
            "read",
            path,
            format!("its size was {end} bytes, but it holds more; io::lines reads such a file"),
        ));
    }
    Ok(())
}

fn read_block(path: &str, from: u64, length: usize) -> Fallible<Vec<u8>> {
    let mut block = vec![0; length];
    let read = File::open(path)
        .and_then(|mut file| file.seek(SeekFrom::Start(from)).and_then(|_| file.read_exact(&mut block)));
    match read {
        Ok(()) => Ok(block),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            Err(cannot("read", path, format!("it has shrunk, and now ends before byte {}", from + length as u64)))
        }
        Err(error) => Err(cannot("read", path, error)),
    }
}

impl Progress {
    fn advance(&mut self, path: &str, bytes: u64) {
        self.done += bytes;
        if self.last_shown.elapsed() >= QUIET {
            show(&format!("{}: {}%", path.escape_debug(), self.done * 100 / self.total.max(1)));
            (self.last_shown, self.is_on_screen) = (Instant::now(), true);
        }
    }
}

/// Replaces the terminal's current line.
fn show(line: &str) {
    // Progress that cannot be shown is no reason to stop.
    _ = write!(std::io::stderr(), "\r\x1b[K{line}");
}
