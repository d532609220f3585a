//! Copying. A copy shares its blocks with the original, and the first write to a shared block makes it unique.
//!
//! A copy always completes. If a block must not be shared and there is no memory for another, it is shared after all,
//! and the run ends at its next poll. A lent block ends with its call, so the copy of that is empty instead.

use abreast_compiler::types::{Type, TypeId};
use smallvec::SmallVec;

use super::shape::Contents;
use super::{Failure, Outcome, Place, Runner, Sharing, Typed, Values, object_of};
use crate::memory::{Address, Block};

/// New blocks whose bytes have been copied, and whose contents have no counts of their own yet.
type Unadopted = SmallVec<[(Block, TypeId); 4]>;

impl<R: Runner> Values<'_, R> {
    /// Constructs a copy.
    #[inline]
    pub unsafe fn copy_value(&mut self, to: Address, from: Place) {
        to.copy_words(from.address, self.shapes[from.ty].size);
        self.adopt(to.typed(from.ty));
    }

    /// Makes a value of its own out of a copy of another's bytes.
    #[inline]
    pub unsafe fn adopt(&mut self, place: Place) {
        let mut unadopted = Unadopted::new();
        self.adopt_flat(place, &mut unadopted);
        if !unadopted.is_empty() {
            self.adopt_blocks(unadopted);
        }
    }

    /// The block for a copy. A flat instance's type stands for its box in a `var`.
    #[inline]
    pub unsafe fn retain(&mut self, block: Block, ty: TypeId) -> Block {
        if self.retain_quickly(block, ty) { block } else { self.retain_slowly(block, ty) }
    }

    /// Takes a count of a block that a copy simply shares, and tells whether it is one.
    #[inline(always)]
    pub unsafe fn retain_quickly(&mut self, block: Block, ty: TypeId) -> bool {
        block.is_null() || {
            let sharing = self.shapes[ty].sharing;
            let is_shared = sharing == Sharing::Handle || (sharing == Sharing::Lazy && block.pins() == 0);
            is_shared && block.add_count(1, self.counting()) != 0
        }
    }

    #[inline(never)]
    pub unsafe fn retain_slowly(&mut self, block: Block, ty: TypeId) -> Block {
        let mut unadopted = Unadopted::new();
        let copy = self.share(block, ty, &mut unadopted);
        self.adopt_blocks(unadopted);
        copy
    }

    #[inline(always)]
    unsafe fn share(&mut self, block: Block, ty: TypeId, unadopted: &mut Unadopted) -> Block {
        match self.shapes[ty].sharing {
            _ if block.is_null() => {}
            Sharing::Weak => _ = block.add_pins(1),
            Sharing::Lazy if block.pins() > 0 => return self.copy_at_once(block, ty, unadopted),
            Sharing::Eager if block.count() > 0 => return self.copy_at_once(block, ty, unadopted),
            _ => _ = block.add_count(1, self.counting()),
        }
        block
    }

    #[cold]
    unsafe fn copy_at_once(&mut self, block: Block, ty: TypeId, unadopted: &mut Unadopted) -> Block {
        if self.types.is_sequence(ty) {
            self.runner.spend_later(block.length() * u64::from(self.shapes[ty].stride));
        }
        let copy = self.copy_bytes(block, ty, 0).inspect(|&copy| unadopted.push((copy, ty)));
        copy.unwrap_or_else(|| {
            self.runner.abort_with(Failure::OutOfMemory);
            if matches!(self.types[ty], Type::Array(_)) && block.is_lent() {
                return Block::empty();
            }
            block.add_count(1, self.counting());
            block
        })
    }

    #[inline(always)]
    unsafe fn adopt_flat(&mut self, place: Place, unadopted: &mut Unadopted) {
        for leaf in self.shapes.blocks_in(place) {
            leaf.address.set_block(self.share(leaf.address.block(), leaf.ty, unadopted));
        }
    }

    #[inline]
    unsafe fn adopt_blocks(&mut self, mut unadopted: Unadopted) {
        while let Some((block, ty)) = unadopted.pop() {
            let shape = &self.shapes[ty];
            match shape.contents {
                Contents::Flat => {}
                Contents::Elements(element) => {
                    for index in 0..block.length() {
                        self.adopt_flat(block.element(index, shape.stride).typed(element), &mut unadopted);
                    }
                }
                Contents::Entries => {
                    for entry in shape.map.entries(block) {
                        self.adopt_flat(shape.map.key(block, entry), &mut unadopted);
                        self.adopt_flat(shape.map.value(block, entry), &mut unadopted);
                    }
                }
                Contents::Object => self.adopt_flat(object_of(block), &mut unadopted),
            }
        }
    }

    /// A new block with the same bytes, and for a sequence at least the given capacity.
    #[inline]
    pub(super) unsafe fn copy_bytes(&mut self, block: Block, ty: TypeId, capacity: u64) -> Option<Block> {
        match self.types[ty] {
            Type::Map(..) => self.shapes[ty].map.rebuilt(self.allocator(), block, capacity),
            Type::Array(_) | Type::String => {
                let (stride, length) = (u64::from(self.stride(ty)), block.length());
                let capacity = capacity.max(length);
                let room = capacity.checked_mul(stride)?.max(self.shapes[ty].least_room);
                let copy = Block::new_sequence(self.allocator(), capacity, room)?;
                if length > 0 {
                    copy.data().copy_from(block.data(), length * stride);
                }
                copy.set_length(length);
                Some(copy)
            }
            _ => {
                let object = object_of(block);
                let copy = self.new_object(object.ty)?;
                copy.payload().copy_from(object.address, self.types.size(object.ty).into());
                Some(copy)
            }
        }
    }

    #[inline]
    pub fn new_object(&mut self, ty: TypeId) -> Option<Block> {
        let (size, made_at) = (self.shapes[ty].size, self.runner.entered_at());
        Block::new_object(self.allocator(), ty, size, made_at)
    }

    /// Puts a box or handle at `owner`, and gives the address at which to construct its object.
    #[inline]
    pub unsafe fn allocate(&mut self, owner: Address, ty: TypeId) -> Outcome<Address> {
        let block = self.new_object(ty).ok_or_else(|| self.out_of_memory())?;
        owner.set_block(block);
        Ok(block.payload())
    }

    /// Makes the container at a place unique, so that it can be written. The empty block has nothing to write.
    #[inline]
    pub unsafe fn unshare(&mut self, place: Place) -> Outcome<Block> {
        let block = place.address.block();
        if block.is_unique() || block == Block::empty() { Ok(block) } else { self.reallocate(place, 0) }
    }

    /// Gives the container at a place a new, unique block with at least the given capacity.
    #[inline(never)]
    pub(super) unsafe fn reallocate(&mut self, place: Place, capacity: u64) -> Outcome<Block> {
        let old = place.address.block();
        if !old.is_unique() && old != Block::empty() {
            self.runner.before_copy(place)?;
        }
        self.runner.spend(capacity.max(old.length()).saturating_mul(self.stride(place.ty).into()))?;
        let new = self.copy_bytes(old, place.ty, capacity).ok_or_else(|| self.out_of_memory())?;
        place.address.set_block(new);
        if old.is_unique() && self.types.element_of(place.ty).is_some() {
            old.free_sequence(self.allocator());
        } else if old != Block::empty() {
            if !matches!(self.shapes[place.ty].contents, Contents::Flat) {
                self.adopt_blocks(Unadopted::from_iter([(new, place.ty)]));
            }
            self.release(old, place.ty);
        }
        Ok(new)
    }

    /// Moves a value in, and drops the one that was there. It takes the new value over even if it raises.
    pub unsafe fn replace(&mut self, place: Place, new: Address) -> Outcome {
        let outcome = self.check_replaceable(place);
        if outcome.is_ok() {
            place.address.swap(new, self.types.size(place.ty).into());
        }
        self.drop_value(new.typed(place.ty));
        outcome
    }

    #[inline]
    pub unsafe fn swap(&mut self, one: Place, other: Address) -> Outcome {
        if one.address != other {
            self.check_replaceable(one)?;
            self.check_replaceable(other.typed(one.ty))?;
            one.address.swap(other, self.types.size(one.ty).into());
        }
        Ok(())
    }
}
