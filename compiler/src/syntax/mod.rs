//! The front end: text in, syntax tree out.
//!
//! [`load`] drives it. Each file is cut into tokens (`lexer`) and has its brackets paired (`brackets`). Once every
//! file's tokens are known, so are the program's generic names (`names`), and each file is parsed (`parser`).
//!
//! Every stage takes time in proportion to its input, and reports what is wrong without stopping at the first fault.

pub mod ast;
mod brackets;
mod entry;
pub mod format;
mod lexer;
pub mod limits;
mod load;
mod names;
mod parser;
mod token;

pub use entry::Entry;
pub use load::{LibraryModule, Unit, load};
