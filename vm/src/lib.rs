//! Runs a compiled program.
//!
//! The modules are layers. Each uses only those before it here, which `tests/layers.rs` checks:
//!
//! | Layer | Its job | Its calls upward |
//! |---|---|---|
//! | `memory` | pages, blocks and the memory cap | |
//! | `value` | what the bytes mean: views, copies, drops, containers and `var`s | `Runner` |
//! | `control` | errors, limits and the profiler | |
//! | `execute` | the machine and its tiers | `Regions`, `Statement`, `HostFunction`, `Watch` |
//! | `region` | parallel statements | |
//! | `host` | the binding API | |
//! | `state` | a script's whole state: hashing, snapshots and reloads | |
//! | `script` | `Program` and `Script` | |
//!
//! Script memory is untyped bytes whose meaning the compiler has proved. Every use of a bare address is `unsafe`, and
//! safe code reads values through typed views. Nothing safe that this crate exports can break memory safety.

#[cfg(not(all(target_endian = "little", any(target_pointer_width = "64", target_family = "wasm"))))]
compile_error!("Abreast needs a 64-bit, little-endian target, or WebAssembly");

mod control;
mod execute;
pub mod host;
mod memory;
mod region;
mod script;
mod state;
mod value;

pub use control::profile::{Location, Profile, Profiler, Spent};
pub use control::{Canceller, DefaultFloats, Error, ErrorKind, Limit, Limits, TraceEntry};
pub use execute::{Settings, Tier, Vectors, Watcher};
pub use region::RegionStats;
pub use script::{Program, Script, Snapshot, Stats};
pub use state::Loss;
pub use value::Random;
