//! Script memory, as raw bytes. This layer knows sizes and counts, and nothing of what a value means.
//!
//! Each script has one [`Heap`], which owns all its memory and frees it at once when it is dropped. Each thread takes
//! from it through an [`Allocator`] of its own. An [`Address`] or a [`Block`] is only a pointer: making one is safe,
//! and every use of what it points to is `unsafe`.

mod address;
mod allocator;
mod block;
mod budget;
mod constant;
mod heap;
mod large;
mod page;

#[cfg(feature = "native")]
pub use address::Number;
pub use address::{Address, Room};
pub use allocator::Allocator;
#[cfg(feature = "native")]
pub use allocator::buffers;
#[cfg(feature = "native")]
pub use block::offsets;
pub use block::{Block, Counting, Entry};
pub use constant::Constant;
pub use heap::{Heap, HeapSettings};
