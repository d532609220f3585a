//! Addresses in script memory.
//!
//! Arithmetic on an address is safe. Each method that reads or writes is `unsafe`, and all ask the same of their
//! caller: the bytes must be allocated, initialized if they are read, and not in use by a thread that writes them.

use smallvec::SmallVec;

use super::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Address(*mut u8);

// SAFETY: an address gives no safe access to what it points to.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

impl Address {
    pub const NULL: Self = Self(std::ptr::null_mut());

    #[inline(always)]
    pub fn from_word(word: u64) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(word as usize))
    }

    #[inline(always)]
    pub fn from_pointer<T>(pointer: *mut T) -> Self {
        Self(pointer.cast())
    }

    pub fn of(words: &mut [u64]) -> Self {
        Self::from_pointer(words.as_mut_ptr())
    }

    /// The same, without disturbing the addresses into the vector that are in use already.
    pub fn in_vector(words: &mut Vec<u64>) -> Self {
        Self::from_pointer(words.as_mut_ptr())
    }

    #[inline(always)]
    pub fn pointer(self) -> *mut u8 {
        self.0
    }

    #[inline(always)]
    pub fn to_word(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    #[inline(always)]
    #[must_use]
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes as usize))
    }

    /// How far this lies beyond `start`, if that is less than `length`.
    pub fn within(self, start: Self, length: u64) -> Option<u64> {
        Some(self.0.addr().wrapping_sub(start.0.addr()) as u64).filter(|&distance| distance < length)
    }
}

#[expect(unsafe_op_in_unsafe_fn, reason = "each method is one access, under the contract at the top of the file")]
impl Address {
    #[inline(always)]
    pub unsafe fn read<T: Number>(self) -> T {
        self.0.cast::<T>().read_unaligned()
    }

    #[inline(always)]
    pub unsafe fn write<T: Number>(self, value: T) {
        self.0.cast::<T>().write_unaligned(value);
    }

    #[inline(always)]
    pub unsafe fn block(self) -> Block {
        Block::from_word(self.read())
    }

    #[inline(always)]
    pub unsafe fn set_block(self, block: Block) {
        self.write(block.to_word());
    }

    /// The address that is stored here.
    #[inline(always)]
    pub unsafe fn reference(self) -> Self {
        Self::from_word(self.read())
    }

    /// The two may overlap.
    #[inline(always)]
    pub unsafe fn copy_from(self, source: Self, bytes: u64) {
        std::ptr::copy(source.0, self.0, bytes as usize);
    }

    /// The same, with no call for the sizes that small values have.
    #[inline(always)]
    pub unsafe fn copy_words(self, source: Self, bytes: u32) {
        match bytes {
            8 => self.copy_from(source, 8),
            16 => self.copy_from(source, 16),
            24 => self.copy_from(source, 24),
            32 => self.copy_from(source, 32),
            40 => self.copy_from(source, 40),
            _ => self.copy_from(source, bytes.into()),
        }
    }

    /// The two must be one, or apart.
    pub unsafe fn swap(self, other: Self, bytes: u64) {
        if self != other {
            std::ptr::swap_nonoverlapping(self.0, other.0, bytes as usize);
        }
    }

    pub unsafe fn fill(self, byte: u8, bytes: u64) {
        self.0.write_bytes(byte, bytes as usize);
    }

    /// A few bytes are copied as their two ends, which is quicker than a call.
    #[inline(always)]
    pub unsafe fn write_bytes(self, bytes: &[u8]) {
        let length = bytes.len() as u64;
        if length > 16 {
            self.copy_from(Self(bytes.as_ptr().cast_mut()), length);
        } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            self.write(u64::from_ne_bytes(first));
            self.offset(length - 8).write(u64::from_ne_bytes(last));
        } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            self.write(u32::from_ne_bytes(first));
            self.offset(length - 4).write(u32::from_ne_bytes(last));
        } else if length > 0 {
            for at in [0, length / 2, length - 1] {
                self.offset(at).write(bytes[at as usize]);
            }
        }
    }
}

/// A type for which any bits will do.
pub trait Number: Copy {}

impl Number for u8 {}
impl Number for u16 {}
impl Number for i32 {}
impl Number for u32 {}
impl Number for u64 {}
impl Number for f32 {}

/// Zeroed room for a temporary value, on the native stack if it is small. It must not move while its address is in use.
pub struct Room(SmallVec<[u64; 8]>);

impl Room {
    #[inline]
    pub fn new(bytes: u32) -> Self {
        match bytes.div_ceil(8) as usize {
            ..=8 => Self(SmallVec::from_buf([0; 8])),
            words => Self(SmallVec::from_elem(0, words)),
        }
    }

    #[inline]
    pub fn address(&mut self) -> Address {
        Address::from_pointer(self.0.as_mut_ptr())
    }
}
