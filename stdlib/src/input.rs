//! Opening a file or standard input, and taking it a block at a time within the script's limits.
//!
//! Standard input is the process's, so all its readers share one buffer.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};

use abreast_vm::host::{Call, Fallible};
use parking_lot::Mutex;

use crate::console;
use crate::decoding::decoded;
use crate::io::cannot;

type Buffer = BufReader<Box<dyn Read + Send>>;

const BLOCK_SIZE: usize = 64 << 10;
/// The path of standard input and standard output.
pub const STANDARD: &str = "-";

/// It is opened by its first reader, who decides whether it is text.
static STANDARD_INPUT: Mutex<Option<Buffer>> = Mutex::new(None);

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Bytes,
    Text,
}

pub struct Input {
    pub path: String,
    form: Form,
    /// Standard input has none of its own.
    buffer: Option<Buffer>,
}

impl Input {
    pub fn open(path: &str, form: Form) -> Fallible<Self> {
        let buffer = match path {
            STANDARD => None,
            _ => Some(buffered(File::open(path).map_err(|error| cannot("read", path, error))?, form)),
        };
        Ok(Self { path: path.to_owned(), form, buffer })
    }

    /// How many lines or records a reader may take at once. Of standard input it takes none that another might want.
    pub fn batch_size(&self) -> usize {
        if self.buffer.is_some() { 32 } else { 1 }
    }

    /// Shows `take` the bytes that come next, which are none at the end. It gives how many it has used, and a result.
    pub fn take<T>(&mut self, call: &Call<'_>, take: impl FnOnce(&[u8]) -> Fallible<(usize, T)>) -> Fallible<T> {
        let unreadable = |error| cannot("read", &self.path, error);
        let mut shared;
        let buffer = match &mut self.buffer {
            Some(buffer) => buffer,
            None if call.is_in_parallel_body() => return Err("standard input cannot be read in a parallel body".into()),
            None => {
                shared = STANDARD_INPUT.lock();
                match &mut *shared {
                    Some(buffer) => buffer,
                    unopened => unopened.insert(open_standard_input(self.form).map_err(unreadable)?),
                }
            }
        };
        if buffer.buffer().is_empty() {
            call.poll()?;
        }
        let (used, result) = take(buffer.fill_buf().map_err(unreadable)?)?;
        buffer.consume(used);
        Ok(result)
    }

    /// Hands over all the rest, a block at a time.
    pub fn for_each_block(mut self, call: &Call<'_>, mut take: impl FnMut(&[u8]) -> Fallible) -> Fallible {
        loop {
            let length = self.take(call, |block| take(block).map(|()| (block.len(), block.len())))?;
            if length == 0 {
                return Ok(());
            }
        }
    }
}

fn buffered(source: impl Read + Send + 'static, form: Form) -> Buffer {
    let source: Box<dyn Read + Send> = match form {
        Form::Bytes => Box::new(source),
        Form::Text => Box::new(decoded(source)),
    };
    BufReader::with_capacity(BLOCK_SIZE, source)
}

fn open_standard_input(form: Form) -> std::io::Result<Buffer> {
    if console::is_captured() {
        return Ok(buffered(std::io::empty(), form));
    }
    show_prompt()?;
    // The decoder waits for three bytes. Whoever has answered "y" sends no third, and has sent no mark either.
    let is_short_answer = matches!(std::io::stdin().lock().fill_buf()?, [b'\n'] | [_, b'\n']);
    Ok(buffered(Prompted, if is_short_answer { Form::Bytes } else { form }))
}

/// Standard input, which writes what has been printed before it waits.
struct Prompted;

impl Read for Prompted {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        show_prompt()?;
        std::io::stdin().read(bytes)
    }
}

fn show_prompt() -> std::io::Result<()> {
    match console::write_waiting() {
        // The next `print` ends the run.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Appends, if the script's limits allow.
pub fn extend(call: &Call<'_>, bytes: &mut Vec<u8>, more: &[u8]) -> Fallible {
    if more.len() > bytes.capacity() - bytes.len() {
        call.expect_bytes((bytes.len() + more.len()) as u64)?;
        bytes.try_reserve(more.len())?;
    }
    bytes.extend_from_slice(more);
    Ok(())
}
