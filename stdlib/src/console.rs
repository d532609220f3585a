//! `print`, `eprint` and `format`.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use abreast_vm::host::{Bindings, Bytes, Call, Fallible, Formatted};
use parking_lot::Mutex;

/// How much output is gathered for one write.
const BUFFER_SIZE: usize = 32 << 10;

/// Standard output is the process's, so this is too.
static OUTPUT: Mutex<Output> = Mutex::new(Output { is_buffered: false, waiting: Vec::new(), first_failure: None });

/// Takes the place of the process's standard streams, if it is set.
static CAPTURE: OnceLock<Capture> = OnceLock::new();

type Capture = Box<dyn Fn(Stream, &[u8]) + Send + Sync>;

/// Where a script writes: `print` to the first, and `eprint` to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

struct Output {
    is_buffered: bool,
    waiting: Vec<u8>,
    /// A script may catch the error, but its output is lost all the same.
    first_failure: Option<std::io::Error>,
}

pub fn bind(bindings: &mut Bindings) {
    bindings
        .serial_function("print", |call: &Call<'_>, Formatted(text): Formatted<'_>| checked(call, write(text, b"\n")))
        .function("eprint", |call: &Call<'_>, Formatted(text): Formatted<'_>| {
            let line = [text, b"\n"].concat();
            call.in_element_order_holding(line.len() as u64, move || {
                // `flush` reports a failure of the first, and there is nowhere to report one of the second.
                _ = write_waiting();
                match CAPTURE.get() {
                    Some(capture) => capture(Stream::Errors, &line),
                    None => _ = std::io::stderr().write_all(&line),
                }
            });
        })
        .pure_function("format", |Formatted(text): Formatted<'_>| Bytes(text.to_vec()));
}

/// Has `print` gather its lines until [`flush`], unless a person is watching them.
pub fn buffer_output() {
    if !std::io::stdout().is_terminal() {
        OUTPUT.lock().is_buffered = true;
    }
}

/// For a process whose standard streams carry something else: from now on `capture` gets all that scripts write to them,
/// and their standard input is empty. Only the first call has an effect.
pub fn capture_console(capture: impl Fn(Stream, &[u8]) + Send + Sync + 'static) {
    _ = CAPTURE.set(Box::new(capture));
}

pub fn is_captured() -> bool {
    CAPTURE.get().is_some()
}

/// What a script makes of a failure to write.
pub fn checked(call: &Call<'_>, written: std::io::Result<()>) -> Fallible {
    match written {
        Ok(()) => Ok(()),
        // Whoever was reading has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(call.exit(0).into()),
        Err(error) => Err(format!("cannot write to standard output: {error}").into()),
    }
}

pub fn write(text: &[u8], end: &[u8]) -> std::io::Result<()> {
    let mut output = OUTPUT.lock();
    if output.is_buffered && output.waiting.len() + text.len() < BUFFER_SIZE {
        output.waiting.extend_from_slice(text);
        output.waiting.extend_from_slice(end);
        return Ok(());
    }
    output.write_through(text, end)
}

pub fn write_waiting() -> std::io::Result<()> {
    OUTPUT.lock().write_through(b"", b"")
}

/// Writes what `print` has gathered. It also fails if any output has been lost since the last call.
pub fn flush() -> std::io::Result<()> {
    let written = write_waiting();
    OUTPUT.lock().first_failure.take().map_or(written, Err)
}

impl Output {
    fn write_through(&mut self, text: &[u8], end: &[u8]) -> std::io::Result<()> {
        if let Some(capture) = CAPTURE.get() {
            let whole = [&std::mem::take(&mut self.waiting)[..], text, end].concat();
            if !whole.is_empty() {
                capture(Stream::Output, &whole);
            }
            return Ok(());
        }
        let mut stdout = std::io::stdout().lock();
        let written = [&self.waiting[..], text, end].iter().try_for_each(|part| stdout.write_all(part));
        self.waiting.clear();
        written.and_then(|()| stdout.flush()).inspect_err(|error| {
            self.first_failure.get_or_insert_with(|| std::io::Error::new(error.kind(), error.to_string()));
        })
    }
}
