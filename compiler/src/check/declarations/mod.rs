//! What a program declares: its classes, functions, globals and enums, each worked out when it is first needed.

pub mod classes;
pub mod constants;
pub mod enums;
pub mod functions;
pub mod globals;
pub mod hooks;
pub mod host;
pub mod keys;
pub mod lookup;
pub mod missing;
pub mod overrides;
pub mod payload_enums;
pub mod structures;
pub mod types;
pub mod usings;
