//! The library. Its Rust half goes through the binding API that hosts use, and its other half is Abreast, in `ab/`.
//!
//! A declaration in Abreast is parsed only if a script needs it, so a short script starts at once.
#![deny(unsafe_code)]

/// A module in `ab/`.
macro_rules! module {
    ($name:literal) => {
        abreast_compiler::syntax::LibraryModule {
            name: concat!("<library>/", $name, ".ab"),
            text: include_str!(concat!("../ab/", $name, ".ab")),
        }
    };
}

mod bits;
mod closeness;
mod console;
mod crypto;
#[cfg(feature = "csv")]
mod csv;
mod decoding;
mod file;
mod folders;
mod folds;
mod input;
mod io;
mod json;
mod math;
#[cfg(feature = "png")]
mod pictures;
mod random;
mod readers;
#[cfg(feature = "regex")]
mod regex;
mod selection;
mod sort;
mod states;
mod string;
mod web;

use abreast_compiler::syntax::LibraryModule;
use abreast_vm::host::{Bindings, Bytes, Call, Reentry, TextBuffer, View};

pub use console::{Stream, buffer_output, capture_console, flush};
pub use decoding::decoded;
pub use json::Serde;

/// Declarations with empty bodies, which carry the doc comments of what is written in Rust or built into the compiler.
/// Only tools read them.
pub const STUBS: &[LibraryModule] = &[
    LibraryModule { name: "basics", text: include_str!("../stubs/basics.ab") },
    LibraryModule { name: "containers", text: include_str!("../stubs/containers.ab") },
    LibraryModule { name: "string", text: include_str!("../stubs/string.ab") },
    LibraryModule { name: "math", text: include_str!("../stubs/math.ab") },
    LibraryModule { name: "io", text: include_str!("../stubs/io.ab") },
];

const MODULES: &[LibraryModule] = &[
    module!("core"),
    module!("basics"),
    module!("array_read"),
    module!("array_write"),
    module!("array_apply"),
    module!("array_summary"),
    module!("array_fold"),
    module!("nature"),
    module!("sort"),
    module!("map"),
    module!("set"),
    module!("deque"),
    module!("heap"),
    module!("char"),
    module!("parse"),
    module!("pad"),
    #[cfg(feature = "regex")]
    module!("regex"),
    module!("parallel"),
    module!("select"),
    module!("group"),
    module!("histogram"),
    module!("parallel_sort"),
    module!("parallel_scan"),
    module!("bits"),
    module!("aggregate"),
    module!("char_set"),
    module!("monoid"),
    module!("monoid_text"),
    module!("monoid_integer"),
    module!("monoid_check"),
    module!("math"),
    module!("vec"),
    module!("math_extra"),
    module!("uint64"),
    module!("ivec"),
    module!("quat"),
    module!("mat4"),
    module!("random"),
];

#[expect(unsafe_code)]
fn add_modules(bindings: &mut Bindings, modules: &[LibraryModule]) {
    for &module in modules {
        // SAFETY: these are the library's own modules, which the language items describe.
        unsafe { bindings.module(module) };
    }
}

/// How many threads the library's own scripts cut their work for. Steps must not depend on the real number.
fn planned_threads(call: &Call<'_>) -> i64 {
    const WHEN_COUNTING: i64 = 8;
    if call.counts_steps() { WHEN_COUNTING } else { call.thread_count() as i64 }
}

/// The library, less everything that reaches a file, the clock or entropy.
pub fn library() -> Bindings {
    let mut bindings = Bindings::default();
    bindings
        .pure_function("type_of", |value: View<'_>| {
            value.with_type_name(|name| Bytes(TextBuffer::from_slice(name.as_bytes())))
        })
        .pure_function("thread_count", |call: &Call<'_>| call.thread_count() as i64)
        .pure_function("builtin::planned_threads", planned_threads)
        .serial_function("collect_cycles", |mut script: Reentry<'_>| script.collect_cycles());
    for bind in [console::bind, string::bind, math::bind, random::bind, json::bind, web::bind, crypto::bind] {
        bind(&mut bindings);
    }
    for bind in [bits::bind, closeness::bind, folds::bind, selection::bind, sort::bind, states::bind] {
        bind(&mut bindings);
    }
    #[cfg(feature = "regex")]
    regex::bind(&mut bindings);
    add_modules(&mut bindings, MODULES);
    bindings
}

/// Adds `io::`, `time::` and the other functions that reach outside the script. `arguments` are what `io::args` gives.
pub fn grant_io(bindings: &mut Bindings, arguments: Vec<String>) {
    io::bind(bindings, arguments);
    crypto::bind_files(bindings);
    random::bind_entropy(bindings);
    file::bind(bindings);
    folders::bind(bindings);
    readers::bind(bindings);
    add_modules(bindings, &[module!("io"), module!("io_file")]);
    #[cfg(feature = "csv")]
    csv::bind(bindings);
    #[cfg(feature = "png")]
    pictures::bind(bindings);
}

/// The lengths of the parts, of about `size` items each, in which a kernel takes its input. There is at least one.
fn part_lengths(length: usize, size: usize) -> Vec<usize> {
    (0..length.max(1)).step_by(size).map(|start| size.min(length - start)).collect()
}

/// One of those parts.
fn part<T>(items: &[T], number: usize, size: usize) -> &[T] {
    items.chunks(size).nth(number).unwrap_or_default()
}
