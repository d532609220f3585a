//! `io::` and `time::`, less the folders, the pictures and the readers that are coroutines. Every error names the path.

use std::error::Error;
use std::fmt::Display;

use abreast_vm::host::{Bindings, Bytes, Call, Fallible, Formatted, Optional};
use web_time::Instant;

use crate::console;
use crate::input::{Form, Input, STANDARD, extend};

pub fn bind(bindings: &mut Bindings, arguments: Vec<String>) {
    let started = Instant::now();
    bindings
        .serial_function("time::now", move || started.elapsed().as_secs_f64())
        .serial_function("io::args", move || arguments.clone())
        .serial_function("io::exit", |call: &Call<'_>, status: i64| -> Fallible {
            let status = u8::try_from(status).map_err(|_| format!("an exit status is 0 to 255, not {status}"))?;
            Err(call.exit(status.into()).into())
        })
        .function("io::read_bytes", |call: &Call<'_>, path: &str| read(call, path, Form::Bytes))
        .function("io::read_text", |call: &Call<'_>, path: &str| read(call, path, Form::Text).map(Bytes))
        .serial_function("io::write", |call: &Call<'_>, Formatted(text): Formatted<'_>| write(call, STANDARD, text))
        .serial_function("io::flush", |call: &Call<'_>| console::checked(call, console::write_waiting()))
        .serial_function("io::write_text", |call: &Call<'_>, path: &str, text: Bytes<&[u8]>| write(call, path, text.0))
        .serial_function("io::write_bytes", write)
        .serial_function("io::env", |name: &str| {
            Optional(std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
        });
}

pub fn cannot(verb: &str, path: &str, cause: impl Display) -> Box<dyn Error> {
    format!("cannot {verb} {path:?}: {cause}").into()
}

pub fn read(call: &Call<'_>, path: &str, form: Form) -> Fallible<Vec<u8>> {
    let mut bytes = Vec::new();
    Input::open(path, form)?.for_each_block(call, |block| extend(call, &mut bytes, block))?;
    Ok(bytes)
}

pub fn write(call: &Call<'_>, path: &str, bytes: &[u8]) -> Fallible {
    if path == STANDARD {
        return console::checked(call, console::write(bytes, b""));
    }
    // The path may be another name for standard output.
    console::checked(call, console::write_waiting())?;
    std::fs::write(path, bytes).map_err(|error| cannot("write", path, error))
}
