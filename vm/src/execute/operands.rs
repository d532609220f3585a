//! The operands of an instruction, as the words that typed code has computed for them.

use abreast_compiler::types::TypeId;

use crate::memory::{Address, Block};
use crate::value::{Place, Typed};

#[derive(Clone, Copy)]
pub struct Operands<'o>(&'o [u64]);

impl<'o> Operands<'o> {
    pub const NONE: Self = Self(&[]);

    #[inline(always)]
    pub fn new(words: &'o [u64]) -> Self {
        Self(words)
    }

    #[inline]
    pub fn words(self) -> &'o [u64] {
        self.0
    }

    #[inline]
    pub fn word(self, at: usize) -> u64 {
        self.0[at]
    }

    #[inline]
    pub fn address(self, at: usize) -> Address {
        Address::from_word(self.0[at])
    }

    #[inline]
    pub fn block(self, at: usize) -> Block {
        Block::from_word(self.0[at])
    }

    #[inline]
    pub fn ty(self, at: usize) -> TypeId {
        TypeId(self.0[at] as u32)
    }

    /// An address, and the type after it.
    #[inline]
    pub fn wide(self, at: usize) -> Place {
        self.address(at).typed(self.ty(at + 1))
    }

    #[inline]
    #[must_use]
    pub fn from(self, at: usize) -> Self {
        Self(&self.0[at..])
    }
}
