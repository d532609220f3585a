//! The front end: text in, syntax tree out.

pub mod ast;
pub mod format;
