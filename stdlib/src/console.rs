//! `print`, `eprint` and `format`.

use std::io::{ErrorKind, IsTerminal, Write};

use abreast_vm::host::{Bindings, Bytes, Call, Formatted};
use parking_lot::Mutex;

/// How much output is gathered for one write.
const BUFFER_SIZE: usize = 32 << 10;

/// Output that waits to be written, if the process has asked for that. Standard output is the process's, so this is too.
static WAITING: Mutex<Option<Vec<u8>>> = Mutex::new(None);

pub fn bind(bindings: &mut Bindings) {
    bindings
        .serial_function("print", |call: &Call<'_>, Formatted(text): Formatted<'_>| match print(text) {
            Ok(()) => Ok(()),
            // Whoever was reading has seen enough.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(call.exit(0).to_string()),
            Err(error) => Err(format!("cannot write to standard output: {error}")),
        })
        .function("eprint", |call: &Call<'_>, Formatted(text): Formatted<'_>| {
            let line = [text, b"\n"].concat();
            call.in_element_order_holding(line.len() as u64, move || {
                // There is nowhere left to report a failure of either.
                _ = flush();
                _ = std::io::stderr().write_all(&line);
            });
        })
        .pure_function("format", |Formatted(text): Formatted<'_>| Bytes(text.to_vec()));
}

/// Has `print` gather its lines until [`flush`], unless a person is watching them.
pub fn buffer_output() {
    if !std::io::stdout().is_terminal() {
        WAITING.lock().get_or_insert_default();
    }
}

fn print(text: &[u8]) -> std::io::Result<()> {
    if let Some(waiting) = WAITING.lock().as_mut().filter(|waiting| waiting.len() + text.len() < BUFFER_SIZE) {
        waiting.extend_from_slice(text);
        waiting.push(b'\n');
        return Ok(());
    }
    flush()?;
    let mut output = std::io::stdout().lock();
    output.write_all(text)?;
    output.write_all(b"\n")
}

/// Writes what `print` has gathered.
pub fn flush() -> std::io::Result<()> {
    let mut waiting = WAITING.lock();
    let Some(waiting) = waiting.as_mut().filter(|waiting| !waiting.is_empty()) else { return Ok(()) };
    let written = std::io::stdout().write_all(waiting);
    waiting.clear();
    written
}
