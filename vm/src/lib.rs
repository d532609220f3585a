//! Runs a compiled program.
//!
//! Script memory is untyped bytes whose meaning the compiler has proved. Raw access to it is confined to `heap`, whose
//! `Address` and `Block` are made from words only where typed IR hands them over: in the interpreter, in `slow`, in the
//! lanes and in `host`. Everything else works on those two types and the type table.

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("Abreast needs a 64-bit, little-endian target");

mod error;
mod executable;
mod floats;
mod heap;
pub mod host;
mod interpreter;
mod lease;
mod limits;
mod machine;
mod random;
mod region;
mod script;
mod slow;
mod value;

pub use error::{Error, ErrorKind, Limit, TraceEntry};
pub use executable::Executable;
pub use floats::DefaultFloats;
pub use limits::{Canceller, Limits};
pub use random::Random;
pub use region::RegionStats;
pub use script::{Script, Settings, Stats, Tier};
