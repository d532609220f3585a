//! The routine that makes a short array of one number.

use crate::execute::DECLINED;
use crate::memory::{Address, Allocator, Block, Number};
use crate::value::text::MOST_BYTES;

/// `count, address of the number`. It gives the block.
///
/// # Safety
/// A `T` must be at the address.
pub unsafe extern "C" fn filled<T: Number>(allocator: &mut Allocator, count: u64, number: u64, _: u64) -> u64 {
    let size = size_of::<T>() as u64;
    if !(1..=MOST_BYTES / size).contains(&count) {
        return DECLINED;
    }
    let block = Block::new_sequence(allocator, count, count * size).or_else(|| allocator.refuse_again());
    let Some(block) = block else { return DECLINED };
    // SAFETY: the caller vouches for the number, and the block is new and has room for that many.
    unsafe {
        let number: T = Address::from_word(number).read();
        // Any sequence has room for one piece, and the last piece may overlap the one before it.
        let (piece, last) = (Block::LEAST_ROOM, (count * size).saturating_sub(Block::LEAST_ROOM));
        let fill =
            |offset| (0..piece / size).for_each(|index| block.data().offset(offset + index * size).write(number));
        (0..last).step_by(piece as usize).for_each(fill);
        fill(last);
        block.set_length(count);
    }
    block.to_word()
}
