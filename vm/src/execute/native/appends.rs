//! The routines that append to a string.

#![expect(unsafe_op_in_unsafe_fn, reason = "each has the value layer's contract for its operands")]

use crate::execute::DECLINED;
use crate::memory::{Address, Allocator, Block};
use crate::value::text;

fn outcome(is_done: bool) -> u64 {
    if is_done { 0 } else { DECLINED }
}

/// `address, block`
pub unsafe extern "C" fn text(allocator: &mut Allocator, string: u64, more: u64, _: u64) -> u64 {
    outcome(text::append_block(allocator, Address::from_word(string), Block::from_word(more)))
}

/// `address, int`
pub unsafe extern "C" fn int(allocator: &mut Allocator, string: u64, int: u64, _: u64) -> u64 {
    outcome(text::append(allocator, Address::from_word(string), itoa::Buffer::new().format(int as i64).as_bytes()))
}

/// `address, char`
pub unsafe extern "C" fn char(allocator: &mut Allocator, string: u64, byte: u64, _: u64) -> u64 {
    outcome(text::append(allocator, Address::from_word(string), &[byte as u8]))
}
