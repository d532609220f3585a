//! Text in, `Program` out. No I/O, no threads, no unsafe.

#![forbid(unsafe_code)]

pub mod diagnostic;
pub mod source;
pub mod syntax;
