//! Operations on script values, driven by the type table. None recurses on the native stack as deep as a value is.

mod compare;
mod convert;
mod copy;
mod display;
mod drop;
mod dynamic;
mod format;
mod lease;
mod map;
mod random;
mod sequence;
mod walk;

use std::sync::atomic::AtomicU64;

use abreast_compiler::types::TypeId;

use crate::memory::Block;

pub use lease::Leases;
pub use map::MapLayout;
pub use random::Random;
pub use walk::{Parts, held_by, object_of, word_of};

/// Work lists that are kept from one walk to the next.
#[derive(Default)]
pub struct Scratch {
    /// The coroutines whose release waits for another's to end.
    coroutines: Vec<(Block, TypeId)>,
    drops: Vec<drop::Work>,
    text: Vec<u8>,
    /// The number of the entry that was last found in a map.
    pub last_entry: AtomicU64,
}
