//! A program's constant strings. They lie outside every heap, and their counts never change.

use std::sync::Arc;

use super::{Address, Block};

#[derive(Clone)]
pub struct Constant {
    block: Block,
    /// The memory of the block.
    _words: Arc<Vec<u64>>,
}

impl Constant {
    pub fn new(text: &[u8]) -> Self {
        let mut words = vec![0; Block::SEQUENCE_WORDS + text.len().max(Block::LEAST_ROOM as usize).div_ceil(8)];
        // SAFETY: there is room for the header and the text, and it does not move or go before the constant does.
        let block = unsafe { Block::constant(Address::in_vector(&mut words), text) };
        Self { block, _words: Arc::new(words) }
    }

    #[inline(always)]
    pub fn block(&self) -> Block {
        self.block
    }
}
