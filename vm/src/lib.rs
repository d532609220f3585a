//! Runs a compiled program.
//!
//! Script memory is untyped bytes whose meaning the compiler has proved. Raw access to it is confined to `memory`, whose
//! `Address` and `Block` are made from words only where typed IR hands them over: in the interpreter, in `operations`, in the
//! lanes, in native code's runtime calls and in `host`. Everything else works on those two types and the type table.

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("Abreast needs a 64-bit, little-endian target");

mod control;
mod execute;
pub mod host;
mod memory;
mod program;
mod region;
mod script;
mod state;
mod value;

pub use control::error::{Error, ErrorKind, Limit, TraceEntry};
pub use control::floats::DefaultFloats;
pub use control::limits::{Canceller, Limits};
pub use execute::executable::Executable;
pub use execute::lanes::Vectors;
pub use execute::tier::Tier;
pub use program::Program;
pub use region::RegionStats;
pub use script::{Script, Settings, Stats};
pub use state::{Loss, Snapshot};
pub use value::Random;
