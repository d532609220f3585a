//! Calls: which function is meant, with which type arguments, and how each argument is converted.

mod assertions;
pub mod builtins;
pub mod call;
pub mod convert;
pub mod float32_forms;
pub mod generics;
pub mod mismatch;
pub mod overload_index;
pub mod overloads;
pub mod place_calls;
mod responders;
pub mod tables;
