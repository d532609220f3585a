//! Cuts an array into parts that a loop is lent in place.
//!
//! # Safety
//! Each block must be a live array, and the offsets' an array of ints.

#![expect(unsafe_op_in_unsafe_fn, reason = "the functions share one contract, which stands above")]

use abreast_compiler::region::PART_WORDS;

use super::Machine;
use crate::memory::{Address, Block};
use crate::value::Outcome;

const _: () = assert!(Block::SEQUENCE_WORDS < PART_WORDS as usize);

impl Machine<'_> {
    pub(super) unsafe fn count_chunks(&mut self, array: Block, length: i64) -> Outcome<u64> {
        if length < 1 {
            return Err(self.fail(format!("chunks: a part must have at least 1 element, not {length}")));
        }
        Ok(array.length().div_ceil(length as u64))
    }

    pub(super) unsafe fn count_parts(&mut self, array: Block, offsets: Block) -> Outcome<u64> {
        let (size, mut earlier) = (array.length() as i64, 0);
        for at in 0..offsets.length() {
            let offset = offsets.element(at, 8).read::<u64>() as i64;
            if !(0..=size).contains(&offset) {
                return Err(self.fail(format!("parts: offset {offset} is out of bounds for array of size {size}")));
            }
            if offset < earlier {
                return Err(self.fail(format!("parts: offsets may not fall, but {offset} follows {earlier}")));
            }
            earlier = offset;
        }
        Ok(offsets.length().saturating_sub(1))
    }
}

/// Makes an array of some elements in the room for a part, and gives its address. They must outlast every use of that.
#[inline]
pub(super) unsafe fn lend(room: Address, first: Address, length: u64) -> Address {
    room.set_block(Block::lent(room.offset(8), first.pointer(), length));
    room
}
