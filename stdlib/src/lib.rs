//! The library. Its Rust half goes through the binding API that hosts use, and its other half is Abreast, in `ab/`.
//!
//! A module of Abreast is parsed only if a script mentions one of its names, so a short script starts at once.
#![deny(unsafe_code)]

mod bits;
mod closeness;
mod console;
mod crypto;
mod csv;
mod file;
mod folders;
mod folds;
mod input;
mod io;
mod json;
mod math;
mod random;
mod readers;
mod regex;
mod selection;
mod sort;
mod states;
mod string;
mod web;

use abreast_compiler::syntax::LibraryModule;
use abreast_vm::host::{Bindings, Call, View};

pub use console::{buffer_output, flush};
pub use input::decoded;
pub use json::Serde;

/// A module in `ab/`, with the names that call for it.
macro_rules! module {
    ($name:literal: $($trigger:ident)*) => {
        LibraryModule {
            name: concat!("<library>/", $name, ".ab"),
            text: include_str!(concat!("../ab/", $name, ".ab")),
            triggers: &[$(stringify!($trigger)),*],
        }
    };
}

const MODULES: &[LibraryModule] = &[
    module!("core":),
    module!("basics": assert range swap to_string),
    module!("array_read": front back contains index_of join slice),
    module!("array_write": append fill remove_if resize reverse swap_remove),
    module!("array_apply": map filter any all),
    module!("array_summary": sum min max count find_index),
    module!("array_fold": reduce scan),
    module!("nature": nature),
    module!("sort": sort sort_by comes_before),
    module!("map": get values remove_if),
    module!("set": set),
    module!("deque": deque),
    module!("heap": heap),
    module!("char": is_digit is_alpha is_space is_upper is_lower),
    module!("regex": regex),
    module!("parallel": parallel_transform parallel_reduce observe),
    module!("select": parallel_tabulate parallel_filter parallel_flat_map),
    module!("group": Group parallel_group_runs parallel_group_by),
    module!("histogram": parallel_histogram),
    module!("parallel_sort": parallel_sort),
    module!("parallel_scan": parallel_scan parallel_states),
    module!("bits": bits),
    module!("aggregate": parallel_aggregate monoid),
    module!("char_set": CharSet),
    module!("monoid": monoid Tally Pair),
    module!("monoid_text": monoid),
    module!("monoid_integer": Integer),
    module!("monoid_check": monoid),
    module!("math": abs min max clamp lerp),
    module!("vec": vec2 vec3 vec4),
    module!("math_extra": gcd sign smoothstep leading_zeros trailing_zeros),
    module!("ivec": ivec2 ivec3),
    module!("quat": quat),
    module!("mat4": mat4),
    module!("random": shuffle pick next_normal),
];

/// The library, less everything that reaches a file, the clock or entropy.
pub fn library() -> Bindings {
    let mut bindings = Bindings::default();
    bindings
        .pure_function("type_of", |value: View<'_>| value.type_name())
        .pure_function("thread_count", |call: &Call<'_>| call.thread_count() as i64);
    for bind in
        [console::bind, string::bind, regex::bind, math::bind, random::bind, json::bind, web::bind, crypto::bind]
    {
        bind(&mut bindings);
    }
    for bind in [bits::bind, closeness::bind, folds::bind, selection::bind, sort::bind, states::bind] {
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
    file::bind(bindings);
    folders::bind(bindings);
    readers::bind(bindings);
    bindings.module(module!("io": lines csv)).module(module!("io_file": file));
}

/// The lengths of the parts, of about `size` items each, in which a kernel takes its input. There is at least one.
fn part_lengths(length: usize, size: usize) -> Vec<usize> {
    (0..length.max(1)).step_by(size).map(|start| size.min(length - start)).collect()
}

/// One of those parts.
fn part<T>(items: &[T], number: usize, size: usize) -> &[T] {
    items.chunks(size).nth(number).unwrap_or_default()
}
