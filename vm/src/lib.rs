//! Runs a compiled program.
//!
//! Script memory is untyped bytes whose meaning the compiler has proved. Raw access to it is confined to `heap`, whose
//! `Address` and `Block` are made from words only where typed IR hands them over: in the interpreter, in `slow`, in the
//! lanes, in native code's errands and in `host`. Everything else works on those two types and the type table.

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("Abreast needs a 64-bit, little-endian target");

mod error;
mod executable;
mod floats;
mod heap;
pub mod host;
mod interpreter;
mod lanes;
mod lease;
mod limits;
mod machine;
#[cfg_attr(not(feature = "native"), path = "native/absent.rs")]
mod native;
mod program;
mod random;
mod region;
mod script;
mod slow;
mod state;
mod tier;
mod value;

pub use error::{Error, ErrorKind, Limit, TraceEntry};
pub use executable::Executable;
pub use floats::DefaultFloats;
pub use lanes::Vectors;
pub use limits::{Canceller, Limits};
pub use program::Program;
pub use random::Random;
pub use region::RegionStats;
pub use script::{Script, Settings, Stats};
pub use state::{Loss, Snapshot};
pub use tier::Tier;
