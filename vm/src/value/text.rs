//! Making and growing strings where nothing unusual is in the way. These need only an allocator, so routines use them too.
//!
//! A string of at most one byte is a constant, and takes no memory.

use abreast_compiler::ir::BYTES_IN_A_STEP;
use abreast_compiler::types::{TypeId, VAR_PAYLOAD};

use crate::memory::{Address, Allocator, Block};

/// The most bytes that a routine goes through. It leaves more to the machine, which looks at the limits first.
pub const MOST_BYTES: u64 = 2 << 10;
/// The room that a string gets when something is first appended to it.
const FIRST_ROOM: u64 = 32;

/// `None` if there is no memory.
#[inline(always)]
pub fn new(allocator: &mut Allocator, text: &[u8]) -> Option<Block> {
    match *text {
        [] => Some(Block::empty()),
        [byte] => Some(Block::of_byte(byte)),
        _ => {
            let block = with_room(allocator, text.len() as u64)?;
            // SAFETY: the block is new, and has room for the text.
            unsafe { extend(block, text) };
            Some(block)
        }
    }
}

/// An empty string that can use all of its block.
#[inline(always)]
fn with_room(allocator: &mut Allocator, room: u64) -> Option<Block> {
    let room = Block::fitted_room(room);
    Block::new_sequence(allocator, room, room)
}

#[inline(always)]
unsafe fn extend(block: Block, text: &[u8]) {
    block.data().offset(block.length()).write_bytes(text);
    block.set_length(block.length() + text.len() as u64);
}

#[inline(always)]
unsafe fn has_room(block: Block, more: u64) -> bool {
    block.is_unique() && block.pins() == 0 && more <= block.capacity() - block.length()
}

/// Appends to the string at an address, and tells whether it could. It does not if the string is shared or pinned, if
/// that would take long, or if there is no memory.
#[inline(always)]
pub unsafe fn append(allocator: &mut Allocator, string: Address, text: &[u8]) -> bool {
    let block = string.block();
    if has_room(block, text.len() as u64) && text.len() as u64 <= MOST_BYTES {
        extend(block, text);
        return true;
    }
    if block == Block::empty() && (1..=FIRST_ROOM / 2).contains(&(text.len() as u64)) {
        let Some(new) = with_room(allocator, FIRST_ROOM).or_else(|| allocator.refuse_again()) else { return false };
        extend(new, text);
        string.set_block(new);
        return true;
    }
    append_to_new_block(allocator, string, text)
}

/// The same for the text of another string.
#[cfg(feature = "native")]
#[inline(always)]
pub unsafe fn append_block(allocator: &mut Allocator, string: Address, more: Block) -> bool {
    let mut block = string.block();
    let length = more.length();
    if length.wrapping_sub(1) >= Block::LEAST_ROOM {
        return append(allocator, string, more.bytes());
    }
    if block == Block::empty() {
        let Some(new) = with_room(allocator, FIRST_ROOM).or_else(|| allocator.refuse_again()) else { return false };
        block = new;
        string.set_block(block);
    } else if !has_room(block, Block::LEAST_ROOM) {
        return append(allocator, string, more.bytes());
    }
    // Copying all the room that any string has takes no branch on the length.
    block.data().offset(block.length()).copy_from(more.data(), Block::LEAST_ROOM);
    block.set_length(block.length() + length);
    true
}

/// The same for the text of a `var` that holds an int, a bool, or a string too short to cost a step.
#[inline(always)]
pub unsafe fn append_var(allocator: &mut Allocator, string: Address, var: Address) -> bool {
    let payload = var.offset(VAR_PAYLOAD.into());
    match TypeId(var.read::<u64>() as u32) {
        TypeId::STRING if payload.block().length() < BYTES_IN_A_STEP => {
            append(allocator, string, payload.block().bytes())
        }
        TypeId::INT => append(allocator, string, itoa::Buffer::new().format(payload.read::<u64>() as i64).as_bytes()),
        TypeId::BOOL => append(allocator, string, if payload.read::<u8>() == 0 { b"false" } else { b"true" }),
        _ => false,
    }
}

#[inline(never)]
unsafe fn append_to_new_block(allocator: &mut Allocator, string: Address, text: &[u8]) -> bool {
    let old = string.block();
    let (length, is_constant) = (old.length() + text.len() as u64, old.count() < 0);
    if text.is_empty() {
        return true;
    } else if length > MOST_BYTES || !(is_constant || (old.is_unique() && old.pins() == 0)) {
        return false;
    }
    let room = (length + FIRST_ROOM / 2).max(2 * old.length()).max(FIRST_ROOM);
    let Some(new) = with_room(allocator, room).or_else(|| allocator.refuse_again()) else { return false };
    extend(new, old.bytes());
    extend(new, text);
    string.set_block(new);
    if !is_constant {
        old.free_sequence(allocator);
    }
    true
}
