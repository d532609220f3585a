//! The primitives that resize arrays and strings.

use abreast_compiler::types::TypeId;

use super::shape::Contents;
use super::{Outcome, Place, Runner, Typed, Values, text};
use crate::memory::{Address, Block, Room};

/// The least room, in bytes, that a growing sequence gets.
const LEAST_ROOM: u64 = 32;
/// It gets room for this many elements too, unless they are large.
const FEW_ELEMENTS: u64 = 4;

/// The capacity that a sequence gets when it is full.
#[inline]
pub fn grown_capacity(length: u64, stride: u64) -> u64 {
    let first = match stride {
        1 => LEAST_ROOM,
        ..=64 => FEW_ELEMENTS,
        _ => 1,
    };
    (2 * length).max(first)
}

impl<R: Runner> Values<'_, R> {
    /// The size of an array's or a string's elements, or of a map's values.
    #[inline]
    pub(super) fn stride(&self, ty: TypeId) -> u32 {
        self.shapes[ty].stride
    }

    /// The block of the sequence at a place: unique, not pinned, and with room for so many more elements.
    #[inline]
    pub unsafe fn make_room(&mut self, place: Place, more: u64) -> Outcome<Block> {
        let block = place.address.block();
        self.check_unpinned(block)?;
        if block.is_unique() && more <= block.capacity() - block.length() { Ok(block) } else { self.grow(place, more) }
    }

    unsafe fn grow(&mut self, place: Place, more: u64) -> Outcome<Block> {
        let length = place.address.block().length();
        let least = if more == 0 { 0 } else { grown_capacity(length, self.stride(place.ty).into()) };
        self.reallocate(place, length.saturating_add(more).max(least))
    }

    fn size_of(&mut self, count: u64) -> Outcome<u64> {
        if count as i64 >= 0 {
            Ok(count)
        } else {
            Err(self.fail(format!("a size cannot be negative, but this one is {}", count as i64)))
        }
    }

    /// Constructs an empty array or string with room for exactly so many elements.
    #[inline]
    pub unsafe fn new_sequence(&mut self, result: Place, capacity: u64) -> Outcome<Block> {
        result.address.set_block(Block::empty());
        let shape = &self.shapes[result.ty];
        if capacity == 0 {
            return Ok(Block::empty());
        } else if shape.map.key != TypeId::VOID {
            return self.reallocate(result, capacity);
        }
        let room = capacity.saturating_mul(shape.stride.into()).max(shape.least_room);
        self.runner.spend(room)?;
        let block = Block::new_sequence(self.allocator(), capacity, room).ok_or_else(|| self.out_of_memory())?;
        result.address.set_block(block);
        Ok(block)
    }

    #[inline]
    pub unsafe fn new_string(&mut self, result: Address, bytes: &[u8]) -> Outcome {
        result.set_block(Block::empty());
        self.runner.spend(bytes.len() as u64)?;
        result.set_block(text::new(self.allocator(), bytes).ok_or_else(|| self.out_of_memory())?);
        Ok(())
    }

    pub unsafe fn fill(&mut self, result: Place, count: u64, value: Address) -> Outcome {
        let (count, stride) = (self.size_of(count)?, self.stride(result.ty));
        let (block, element) =
            (self.new_sequence(result, count)?, self.types.element_of(result.ty).unwrap_or(TypeId::VOID));
        if count == 0 {
            return Ok(());
        }
        /// Doubling the filled part stays this small, so that its source stays in the cache.
        const LARGEST_PIECE: u64 = 1 << 14;
        /// So many elements are quicker to copy one by one.
        const FIRST_PIECE: u64 = 16;
        let mut filled = count.min(FIRST_PIECE);
        match stride {
            1 => {
                block.data().fill(value.read(), count);
                filled = count;
            }
            _ => (0..filled).for_each(|index| block.element(index, stride).copy_words(value, stride)),
        }
        while filled < count {
            let more = filled.min(count - filled).min(LARGEST_PIECE.div_ceil(stride.into()));
            block.element(filled, stride).copy_from(block.data(), more * u64::from(stride));
            filled += more;
        }
        if self.types.traits(element).is_counted {
            (0..count).for_each(|index| self.adopt(block.element(index, stride).typed(element)));
        }
        block.set_length(count);
        Ok(())
    }

    pub unsafe fn reserve(&mut self, array: Place, capacity: u64) -> Outcome {
        let (capacity, block) = (self.size_of(capacity)?, array.address.block());
        if block == Block::empty() {
            self.new_sequence(array, capacity)?;
        } else if capacity > block.length() && (capacity > block.capacity() || !block.is_unique()) {
            self.check_unpinned(block)?;
            // Reserving a little more each time must not make growth quadratic.
            self.reallocate(array, capacity.max(block.length() + block.length() / 2))?;
        }
        Ok(())
    }

    /// Room for an element at an index, which may be the length.
    pub unsafe fn insert(&mut self, array: Place, index: u64) -> Outcome<Address> {
        let (length, stride) = (array.address.block().length(), self.stride(array.ty));
        if index > length {
            return Err(self.out_of_bounds(index, length));
        }
        let moved = (length - index) * u64::from(stride);
        self.runner.spend(moved)?;
        let block = self.make_room(array, 1)?;
        if moved > 0 {
            block.element(index + 1, stride).copy_from(block.element(index, stride), moved);
        }
        block.set_length(length + 1);
        Ok(block.element(index, stride))
    }

    /// Takes an element out, and gives its address, just beyond the end.
    pub unsafe fn remove(&mut self, array: Place, index: Option<u64>) -> Outcome<Address> {
        let (length, stride) = (array.address.block().length(), self.stride(array.ty));
        match index {
            Some(index) if index >= length => return Err(self.out_of_bounds(index, length)),
            None if length == 0 => return Err(self.fail("cannot pop from an empty array")),
            _ => {}
        }
        let (block, last) = (self.make_room(array, 0)?, length - 1);
        if let Some(index) = index.filter(|&index| index != last) {
            self.runner.spend((last - index) * u64::from(stride))?;
            let mut room = Room::new(stride);
            let taken = room.address();
            taken.copy_from(block.element(index, stride), stride.into());
            block
                .element(index, stride)
                .copy_from(block.element(index + 1, stride), (last - index) * u64::from(stride));
            block.element(last, stride).copy_from(taken, stride.into());
        }
        block.set_length(last);
        Ok(block.element(last, stride))
    }

    pub unsafe fn truncate(&mut self, array: Place, length: u64) -> Outcome {
        let (length, block) = (self.size_of(length)?, array.address.block());
        let Some(extra) = block.length().checked_sub(length).filter(|&extra| extra > 0) else { return Ok(()) };
        self.check_unpinned(block)?;
        let is_counted = self.types.element_of(array.ty).is_some_and(|element| self.types.traits(element).is_counted);
        if !is_counted && block.is_unique() {
            block.set_length(length);
            return Ok(());
        }
        if let Contents::Elements(element) = self.shapes[array.ty].contents
            && block.is_unique()
            && length > 0
            && !self.types.traits(element).has_links
            && !self.types.traits(element).has_destructor
        {
            let stride = self.stride(array.ty);
            block.set_length(length);
            (length..length + extra).for_each(|index| self.drop_value(block.element(index, stride).typed(element)));
            return Ok(());
        }
        if length == 0 && (is_counted || !block.is_unique()) {
            array.address.set_block(Block::empty());
            self.release(block, array.ty);
            return Ok(());
        }
        let (block, mut tail) = (self.unshare(array)?, [Block::empty().to_word()]);
        // A destructor may use the array, so the elements leave it before they are dropped.
        let tail = Address::of(&mut tail).typed(array.ty);
        if is_counted {
            let (moved, stride) = (self.new_sequence(tail, extra)?, self.stride(array.ty));
            moved.data().copy_from(block.element(length, stride), extra * u64::from(stride));
            moved.set_length(extra);
        }
        block.set_length(length);
        self.drop_value(tail);
        Ok(())
    }

    /// The bytes may be the string's own only if something else holds that too.
    #[inline]
    pub unsafe fn append_bytes(&mut self, string: Address, bytes: &[u8]) -> Outcome {
        if bytes.is_empty() || text::append(self.allocator(), string, bytes) {
            return Ok(());
        }
        let block = self.make_room(string.typed(TypeId::STRING), bytes.len() as u64)?;
        block.data().offset(block.length()).write_bytes(bytes);
        block.set_length(block.length() + bytes.len() as u64);
        Ok(())
    }
}
