//! Script memory: addresses, counted blocks, and the allocator that accounts for them.

mod address;
mod allocator;
mod block;

pub use address::{Address, Place};
pub use allocator::{Allocator, Budget};
#[cfg(feature = "native")]
pub use block::offsets;
pub use block::{Block, Constant, Counting};
