//! The frames of suspended coroutines hold addresses, which must follow what a transfer has copied.

use crate::memory::{Address, Block};

pub struct Relocation {
    /// The new words that point somewhere: each with its old value and the old block that it lies in.
    pointers: Vec<(Address, Address, Block)>,
    /// Where pieces of memory have gone, if any word might point into them: the old start, the length and the new start.
    moves: Option<Vec<(Address, u64, Address)>>,
}

impl Relocation {
    pub fn new(has_coroutines: bool) -> Self {
        Self { pointers: Vec::new(), moves: has_coroutines.then(Vec::new) }
    }

    pub fn moved(&mut self, old: Address, length: u64, new: Address) {
        self.moves.iter_mut().for_each(|moves| moves.push((old, length, new)));
    }

    pub fn points(&mut self, word: Address, target: Address, holder: Block) {
        self.pointers.push((word, target, holder));
    }

    /// Writes every word, and gives the holders of those that point at something that has not been copied.
    ///
    /// # Safety
    /// The words must still be there.
    pub unsafe fn finish(&mut self) -> Vec<Block> {
        let mut moves = self.moves.take().filter(|_| !self.pointers.is_empty()).unwrap_or_default();
        moves.sort_unstable_by_key(|&(start, length, _)| (start, length));
        let mut dangling = Vec::new();
        for &(word, target, holder) in &self.pointers {
            let candidate = moves[..moves.partition_point(|moved| moved.0 <= target)].last();
            let found = candidate.and_then(|&(start, length, new)| Some(new.offset(target.within(start, length + 1)?)));
            // SAFETY: the caller vouches for the word.
            unsafe { word.write(found.unwrap_or(target).to_word()) };
            let is_fixed = target.pointer().is_null() || target == Block::empty().address();
            dangling.extend((found.is_none() && !is_fixed).then_some(holder));
        }
        dangling
    }
}
