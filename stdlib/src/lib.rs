//! The library. Its Rust half goes through the binding API that hosts use, and its other half is Abreast, in `ab/`.
//!
//! A module of Abreast is parsed only if a script mentions one of its names, so a short script starts at once.
#![forbid(unsafe_code)]

mod console;
mod crypto;
mod io;
mod json;
mod math;
mod random;
mod string;
mod web;

use abreast_compiler::syntax::LibraryModule;
use abreast_vm::host::{Bindings, Call, View};

pub use console::{buffer_output, flush};
pub use json::Serde;

/// A module in `ab/`, with the names that call for it.
macro_rules! module {
    ($name:literal: $($trigger:ident)*) => {
        LibraryModule {
            name: concat!($name, ".ab"),
            text: include_str!(concat!("../ab/", $name, ".ab")),
            triggers: &[$(stringify!($trigger)),*],
        }
    };
}

const MODULES: &[LibraryModule] = &[
    module!("core":),
    module!("basics": assert range swap to_string),
    module!("array_read": front back contains index_of join slice),
    module!("array_write": append fill remove_if resize reverse),
    module!("array_apply": map filter any all reduce scan),
    module!("sort": sort),
    module!("map": get values),
    module!("parallel": parallel_transform parallel_reduce),
    module!("math": abs min max clamp lerp),
    module!("vec": vec2 vec3 vec4),
    module!("random": shuffle pick),
];

/// The library, less everything that reaches a file, the clock or entropy.
pub fn library() -> Bindings {
    let mut bindings = Bindings::default();
    bindings
        .pure_function("type_of", |value: View<'_>| value.type_name())
        .pure_function("thread_count", |call: &Call<'_>| call.thread_count() as i64);
    for bind in [console::bind, string::bind, math::bind, random::bind, json::bind, web::bind, crypto::bind] {
        bind(&mut bindings);
    }
    MODULES.iter().for_each(|&module| _ = bindings.module(module));
    bindings
}

/// Adds `io::`, `time::` and the other functions that reach outside the script. `arguments` are what `io::args` gives.
pub fn grant_io(bindings: &mut Bindings, arguments: Vec<String>) {
    io::bind(bindings, arguments);
    crypto::bind_files(bindings);
    random::bind_entropy(bindings);
    bindings.module(module!("io": lines));
}
