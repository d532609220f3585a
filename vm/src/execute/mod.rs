//! Runs script code: the interpreter, machine code and vector lanes, and the choice between them.
//!
//! A [`Machine`] is one thread's part in that. Its methods are all in this layer, and so is all that changes in it.
//! Code calls up to the layers above in three places: through [`Regions`] and [`Statement`] for a parallel loop,
//! through [`HostFunction`] for a call of the host, and through [`Watch`] for a debugger.

mod admission;
#[cfg(feature = "native")]
mod arena;
mod cleared;
mod codec;
mod cycles;
mod errors;
mod executable;
mod holdings;
mod host_calls;
mod interpreter;
mod lanes;
mod machine;
mod marks;
#[cfg_attr(not(feature = "native"), path = "native/absent.rs")]
mod native;
mod operands;
mod operations;
mod own_handles;
mod parts;
mod postponed;
mod routine;
mod sampling;
mod shared;
mod steps;
mod task;
mod tier;
#[cfg(all(feature = "native", target_arch = "x86_64"))]
mod x86;

pub use self::admission::Use;
pub use self::codec::Codec;
pub use self::executable::Executable;
pub use self::holdings::{Holdings, Registry};
pub use self::host_calls::{HostFunction, QuickCall, RustClass};
pub use self::lanes::Vectors;
pub use self::machine::Machine;
pub use self::marks::{Activation, Event, Watch, Watcher};
pub use self::operands::Operands;
pub use self::postponed::Postponed;
pub use self::routine::{DECLINED, Routine};
pub use self::shared::{Kept, Pending, Resources, Settings, Shared};
pub use self::steps::Steps;
pub use self::task::{Callee, Plan, Progress, Regions, Statement, Task};
pub use self::tier::Tier;
