//! Native stack for the passes that recurse over a tree.
//!
//! The parser bounds how deep a tree is. The functions whose frames are large ask for room at each level, so a compile
//! takes more stack only for a program that is deep, and works on a thread with very little. The room that they are
//! given covers the recursion with small frames, such as cloning or dropping a tree.

const ROOM: usize = if cfg!(debug_assertions) { 4 << 20 } else { 1 << 20 };

/// Goes one level further into a tree.
#[inline]
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(ROOM, 4 * ROOM, work)
}

/// Runs a whole compile, with enough stack that an ordinary program never needs more.
pub fn with_room_to_compile<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(3 * ROOM, 4 * ROOM, work)
}
