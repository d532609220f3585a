//! The interpreter: the reference for every other tier, and enough by itself.
//!
//! Calls stay on its own stack, and errors find their handlers by table. It checks nothing that the verifier has
//! checked or that the IR's types imply.

mod dispatch;
mod stack;

#[cfg(feature = "native")]
pub use stack::{NATIVE_FLOOR, NATIVE_ROOM, with_native_stack};
pub use stack::{Stack, Top};
