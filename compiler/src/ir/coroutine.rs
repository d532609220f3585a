//! The start of every coroutine's frame. Its parameters come after the value, and its other locals after those.

use crate::types::{ClassId, TypeId};

/// The offset of the state: one of those below, or the number of the `yield` at which it is suspended.
pub const STATE: u32 = 0;
/// The offset of an int that says whether it has yielded yet.
pub const HAS_VALUE: u32 = 8;
/// The offset of an int that tells it, when it is resumed, to drop its locals and end.
pub const IS_ABANDONED: u32 = 16;
/// The offset of the last value that it yielded.
pub const VALUE: u32 = 24;

pub const UNSTARTED: i64 = 0;
pub const DONE: i64 = -1;
pub const RUNNING: i64 = -2;

/// What a coroutine's frame holds, for those who copy or hash a suspended one.
#[derive(Clone, Debug)]
pub struct Frame {
    pub class: ClassId,
    pub yields: TypeId,
    /// For each state from `UNSTARTED` on, the offset and the type of each value. A word that only points somewhere is
    /// an address, and a lease has no type.
    pub states: Vec<Vec<(u32, TypeId)>>,
}
