//! Runs script code: the interpreter, machine code and vector lanes, and the choice between them.

pub mod executable;
pub mod interpreter;
pub mod lanes;
pub mod machine;
#[cfg_attr(not(feature = "native"), path = "native/absent.rs")]
pub mod native;
pub mod operations;
pub mod tier;
#[cfg(all(feature = "native", target_arch = "x86_64"))]
mod x86;
