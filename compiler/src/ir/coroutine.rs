//! What a coroutine's frame holds. It starts with a few words and the last value. Its parameters come after those, and
//! its other locals last.
//!
//! At a `yield`, all that the rest of the code needs is in the locals that lowering has listed for it. The optimizer
//! assumes nothing about them from there on. So a reload or a load can fill a frame in from names and values alone.

use super::TextId;
use crate::source::Span;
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

#[derive(Clone, Debug)]
pub struct Frame {
    pub class: ClassId,
    pub yields: TypeId,
    /// For each state from `UNSTARTED` on: the start, and then each `yield` in the order of the source.
    pub stops: Vec<Stop>,
    /// For each of those, the offset and the type of each value, which are known once the slots have been placed. The
    /// stop's locals come first. A word that only points somewhere is an address, and a lease has no type.
    pub states: Vec<Vec<(u32, TypeId)>>,
}

/// A place at which a coroutine can be suspended.
#[derive(Clone, Debug)]
pub struct Stop {
    pub span: Span,
    pub locals: Vec<Local>,
    /// Its locals are all that the frame needs here. That is not so in a loop over values with destructors, which
    /// points into its container, or at a `yield` that cannot be reached.
    pub is_portable: bool,
}

#[derive(Clone, Debug)]
pub struct Local {
    /// Empty for one that the script did not declare, such as the position of a loop.
    pub name: String,
    pub ty: TypeId,
    /// Lambdas share it, so the frame has a handle to it.
    pub is_cell: bool,
    /// It is what a parameter was at the call, which is kept in case the coroutine has to start again.
    pub is_argument: bool,
    /// What it can start as, if a reload adds it to a frame.
    pub first: Option<First>,
}

#[derive(Clone, Copy, Debug)]
pub enum First {
    Scalar(u64),
    Text(TextId),
    /// It is declared empty or null, or nothing will use it again.
    Blank,
}

impl Local {
    pub fn new(name: &str, ty: TypeId) -> Self {
        Self { name: name.to_owned(), ty, is_cell: false, is_argument: false, first: None }
    }
}
