//! Tools for the people who write scripts. They stand on the public faces of the compiler and the VM, and nothing that
//! runs a script depends on them.

#![forbid(unsafe_code)]

pub mod debugger;
#[cfg(feature = "language-server")]
pub mod folders;
pub mod format;
mod framing;
#[cfg(feature = "language-server")]
pub mod language_server;
#[cfg(feature = "language-server")]
pub mod reference;

use std::sync::{Arc, LazyLock};

use abreast_compiler::interface::Library;
use abreast_compiler::syntax::KnownNames;

/// The names that the language itself declares, for parsing text that belongs to no program.
pub fn built_in_names() -> &'static dyn KnownNames {
    static BUILT_IN: LazyLock<Library> = LazyLock::new(|| Library::new(Arc::default()));
    &*BUILT_IN
}
