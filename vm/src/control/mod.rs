//! What stops a run or governs it: errors, limits, and the processor's floating-point mode.

mod error;
mod floats;
mod limits;
pub mod profile;
mod world;

pub use self::error::{Cause, Error, ErrorKind, Limit, Raised, TraceEntry};
pub use self::floats::DefaultFloats;
pub(crate) use self::limits::Allowance;
pub use self::limits::{Canceller, Limits};
pub use self::world::{LentWorld, WorldCell};
