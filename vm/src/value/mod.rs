//! Operations on script values, driven by the type table. None recurses on the native stack as deep as a value is.

mod compare;
mod convert;
mod copy;
mod display;
mod drop;
mod dynamic;
mod format;
mod map;
mod sequence;
mod walk;

pub use map::MapLayout;
pub use walk::{Parts, held_by, object_of, word_of};

/// Work lists that are kept from one walk to the next.
#[derive(Default)]
pub struct Scratch {
    drops: Vec<drop::Work>,
    text: Vec<u8>,
}
