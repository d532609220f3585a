//! Addresses of script values.
//!
//! An `Address` stands for the claim that a value lies there, or room for one, of the type that its user expects, and
//! that no other thread writes it meanwhile. Making one from a word is therefore unsafe, and using one is not. The
//! claim comes from the compiler: from types, from loans and from the verdicts on parallel bodies.

use abreast_compiler::types::{TypeId, Types};

use super::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Address(*mut u8);

// SAFETY: threads only meet in a parallel loop, whose verdict keeps what one writes apart from what another touches.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

/// An address, and the type of what is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub address: Address,
    pub ty: TypeId,
}

impl Address {
    /// # Safety
    /// The word must be an address that typed code computed, and be used only as that code's types and loans allow.
    #[inline(always)]
    pub unsafe fn from_word(word: u64) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(word as usize))
    }

    /// Room of the machine's own, which must outlive the address.
    pub fn of(words: &mut [u64]) -> Self {
        Self(words.as_mut_ptr().cast())
    }

    /// The same, without disturbing the addresses into the vector that are in use already.
    pub fn in_vector(words: &mut Vec<u64>) -> Self {
        Self(words.as_mut_ptr().cast())
    }

    #[inline(always)]
    pub(super) fn from_pointer(pointer: *mut u8) -> Self {
        Self(pointer)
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
    pub fn typed(self, ty: TypeId) -> Place {
        Place { address: self, ty }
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

    #[inline(always)]
    pub fn read<T: Plain>(self) -> T {
        // SAFETY: by the type's claim a `T` is here, and `T` has no invalid bits.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn write<T: Plain>(self, value: T) {
        // SAFETY: by the type's claim there is room for a `T` here, which no other thread touches.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    pub fn block(self) -> Block {
        // SAFETY: by the type's claim this is a place of a block's type.
        unsafe { Block::from_word(self.read()) }
    }

    #[inline(always)]
    pub fn set_block(self, block: Block) {
        self.write(block.to_word());
    }

    /// The address that a lambda holds here.
    pub fn reference(self) -> Self {
        // SAFETY: by the type's claim this is a captured reference, which the lambda cannot outlive.
        unsafe { Self::from_word(self.read()) }
    }

    /// The two may overlap.
    #[inline(always)]
    pub fn copy_from(self, source: Self, bytes: u64) {
        // SAFETY: by the type's claim both have that many bytes.
        unsafe { std::ptr::copy(source.0, self.0, bytes as usize) }
    }

    /// The two are one, or apart.
    pub fn swap(self, other: Self, bytes: u64) {
        if self != other {
            // SAFETY: by the type's claim both have that many bytes, and two values of one type never overlap in part.
            unsafe { std::ptr::swap_nonoverlapping(self.0, other.0, bytes as usize) }
        }
    }

    pub fn fill(self, byte: u8, bytes: u64) {
        // SAFETY: by the type's claim there is room for that many bytes.
        unsafe { self.0.write_bytes(byte, bytes as usize) }
    }

    pub fn write_bytes(self, bytes: &[u8]) {
        self.copy_from(Self(bytes.as_ptr().cast_mut()), bytes.len() as u64);
    }
}

/// A number, for which any bits will do.
pub trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for f32 {}

impl Place {
    /// The scalar here, in register form.
    #[inline]
    pub fn scalar(self, types: &Types) -> u64 {
        match (self.ty, types.size(self.ty)) {
            (_, 8) => self.address.read(),
            (_, 1) => self.address.read::<u8>().into(),
            (TypeId::INT32, _) => i64::from(self.address.read::<i32>()) as u64,
            (TypeId::UINT32, _) => self.address.read::<u32>().into(),
            _ => f64::from(self.address.read::<f32>()).to_bits(),
        }
    }

    #[inline]
    pub fn set_scalar(self, types: &Types, word: u64) {
        match (self.ty, types.size(self.ty)) {
            (_, 8) => self.address.write(word),
            (_, 1) => self.address.write(word as u8),
            (TypeId::FLOAT32, _) => self.address.write(f64::from_bits(word) as f32),
            _ => self.address.write(word as u32),
        }
    }
}
