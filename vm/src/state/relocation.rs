//! A suspended coroutine may hold a reference, whose address must follow what a snapshot has copied.

use crate::memory::Address;

pub struct Relocation {
    /// The new words that point somewhere, each with its old value.
    pointers: Vec<(Address, Address)>,
    /// Where pieces of memory have gone, if any word might point into them: the old start, the length and the new start.
    moves: Option<Vec<(Address, u64, Address)>>,
}

impl Relocation {
    pub fn new(may_have_addresses: bool) -> Self {
        Self { pointers: Vec::new(), moves: may_have_addresses.then(Vec::new) }
    }

    pub fn moved(&mut self, old: Address, length: u64, new: Address) {
        self.moves.iter_mut().for_each(|moves| moves.push((old, length, new)));
    }

    pub fn points(&mut self, word: Address, target: Address) {
        self.pointers.push((word, target));
    }

    /// Writes every word. One that points at nothing that has been copied is null, or leads to a constant.
    ///
    /// # Safety
    /// The words must still be there.
    pub unsafe fn finish(&mut self) {
        let mut moves = self.moves.take().filter(|_| !self.pointers.is_empty()).unwrap_or_default();
        moves.sort_unstable_by_key(|&(start, length, _)| (start, length));
        for &(word, target) in &self.pointers {
            let candidate = moves[..moves.partition_point(|moved| moved.0 <= target)].last();
            let found = candidate.and_then(|&(start, length, new)| Some(new.offset(target.within(start, length + 1)?)));
            // SAFETY: the caller vouches for the word.
            unsafe { word.write(found.unwrap_or(target).to_word()) };
        }
    }
}
