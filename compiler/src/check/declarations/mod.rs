//! What a program declares: its classes, functions, globals and enums, each worked out when it is first needed.

pub mod classes;
pub mod constants;
pub mod declare;
pub mod functions;
pub mod hooks;
pub mod host;
pub mod names;
pub mod resolve;
