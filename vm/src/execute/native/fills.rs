//! The routines that make a short array of one number, and that make a short array grow.

use crate::execute::DECLINED;
use crate::memory::{Address, Allocator, Block, Number};
use crate::value::sequence::grown_capacity;
use crate::value::text::MOST_BYTES;

type Piece = [u8; Block::LEAST_ROOM as usize];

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
        let (start, last) = (block.data().pointer(), (count * size).saturating_sub(Block::LEAST_ROOM) as usize);
        let piece = [number; Block::LEAST_ROOM as usize].as_ptr().cast::<Piece>().read();
        let fill = |offset| start.add(offset).cast::<Piece>().write(piece);
        (0..last).step_by(size_of::<Piece>()).for_each(fill);
        fill(last);
        block.set_length(count);
    }
    block.to_word()
}

/// `address of an array, size of its elements`. It gives the address of a new last element, if the array was full.
///
/// # Safety
/// Such an array must be at the address, and its elements must need no more alignment than a word's.
pub unsafe extern "C" fn pushed(allocator: &mut Allocator, array: u64, stride: u64, _: u64) -> u64 {
    // SAFETY: the caller vouches for the array. A unique block that is not pinned is this place's alone, so its elements
    // can be moved. The new block has room for those and one more.
    unsafe {
        let array = Address::from_word(array);
        let old = array.block();
        let (length, is_new) = (old.length(), old == Block::empty());
        let capacity = grown_capacity(length, stride);
        if length < old.capacity()
            || capacity * stride > MOST_BYTES
            || !(is_new || (old.is_unique() && old.pins() == 0))
        {
            return DECLINED;
        }
        let new = Block::new_sequence(allocator, capacity, capacity * stride).or_else(|| allocator.refuse_again());
        let Some(new) = new else { return DECLINED };
        new.set_length(length + 1);
        array.set_block(new);
        if !is_new {
            new.data().copy_from(old.data(), length * stride);
            old.free_sequence(allocator);
        }
        new.data().offset(length * stride).to_word()
    }
}
