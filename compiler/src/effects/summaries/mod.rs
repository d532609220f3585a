//! What each function reads and writes, in terms of its parameters and the globals.

pub mod alias;
pub mod analyze;
pub mod calls;
pub mod catalog;
pub mod contents;
mod exports;
pub mod instructions;
pub mod path;
pub mod summary;
