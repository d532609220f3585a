//! What sleeping and waking are built from. The model check compiles them against its own version of this.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
pub(crate) use std::thread::JoinHandle;

pub(crate) use parking_lot::{Condvar, Mutex};
