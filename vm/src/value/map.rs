//! Maps: entries in the order of insertion, and after them a hash table of their numbers.
//!
//! An entry is a hash, a key and a value. Erasing one zeroes its hash, which leaves a gap until the map is next
//! rebuilt. If the first entry is erased, the word after its hash counts entries from there on that are too.

use abreast_compiler::types::{Type, TypeId, Types};

use super::keys::{MOST_KEY_PARTS, hash_key, is_key};
use super::{Outcome, Place, Runner, Typed, Values};
use crate::memory::{Address, Allocator, Block, Room};

const HASH: u32 = 8;
const VACANT: u32 = u32::MAX;
const LEAST_CAPACITY: u64 = 4;
const MOST_CAPACITY: u64 = 1 << 31;

#[derive(Clone, Copy)]
pub struct MapLayout {
    pub key: TypeId,
    pub value: TypeId,
    pub value_offset: u32,
    pub stride: u32,
}

impl MapLayout {
    #[cfg(feature = "native")]
    pub const KEY_OFFSET: u32 = HASH;

    #[inline(always)]
    pub fn new(types: &Types, map: TypeId) -> Self {
        let (key, value) =
            if let Type::Map(key, value) = types[map] { (key, value) } else { (TypeId::VOID, TypeId::VOID) };
        let value_offset = HASH + types.size(key).next_multiple_of(8);
        Self { key, value, value_offset, stride: value_offset + types.size(value).next_multiple_of(8) }
    }

    /// The capacity of a map that is to have room for so many entries.
    pub fn capacity_for(entries: u64) -> u64 {
        entries.clamp(LEAST_CAPACITY, 2 * MOST_CAPACITY).next_power_of_two()
    }

    /// How far after the first entry the table starts.
    pub fn table_offset(self, capacity: u64) -> u64 {
        capacity * u64::from(self.stride)
    }

    /// The bytes of the entries and the table, which has two cells for each.
    pub fn room(self, capacity: u64) -> u64 {
        self.table_offset(capacity) + 2 * capacity * size_of_val(&VACANT) as u64
    }

    #[inline]
    pub(super) unsafe fn hash(self, block: Block, entry: u64) -> u64 {
        block.element(entry, self.stride).read()
    }

    #[inline]
    pub unsafe fn key(self, block: Block, entry: u64) -> Place {
        block.element(entry, self.stride).offset(HASH.into()).typed(self.key)
    }

    #[inline]
    pub unsafe fn value(self, block: Block, entry: u64) -> Place {
        block.element(entry, self.stride).offset(self.value_offset.into()).typed(self.value)
    }

    pub unsafe fn offset_in_value(self, block: Block, address: Address) -> Option<u32> {
        let distance = address.within(block.data(), block.used() * u64::from(self.stride))?;
        ((distance % u64::from(self.stride)) as u32).checked_sub(self.value_offset)
    }

    /// The first entry from the cursor on that has not been erased.
    #[inline]
    pub unsafe fn next_entry(self, block: Block, cursor: u64) -> Option<u64> {
        let skipped = if cursor == 0 { self.erased_count(block).map_or(0, |count| count.read()) } else { 0 };
        (cursor + skipped..block.used()).find(|&entry| self.hash(block, entry) != 0)
    }

    /// The numbers of the entries that have not been erased.
    pub unsafe fn entries(self, block: Block) -> impl Iterator<Item = u64> {
        std::iter::successors(self.next_entry(block, 0), move |entry| self.next_entry(block, entry + 1))
    }

    /// The newest entry.
    pub unsafe fn last_entry(self, block: Block) -> Option<u64> {
        (0..block.used()).rev().find(|&entry| self.hash(block, entry) != 0)
    }

    /// Where the count of the erased entries at the start is, if there are any. It may be too low.
    unsafe fn erased_count(self, block: Block) -> Option<Address> {
        let has_one = block.used() > 0 && self.hash(block, 0) == 0 && self.stride > HASH;
        has_one.then(|| block.data().offset(HASH.into()))
    }

    /// The cells of the table in which an entry with this hash may be, in order. At least half of all are vacant.
    #[inline]
    unsafe fn cells(self, block: Block, hash: u64) -> impl Iterator<Item = Address> {
        let (table, mask) = (block.element(block.capacity(), self.stride), 2 * block.capacity() - 1);
        (hash >> 1..).map(move |cell| table.offset((cell & mask) * 4))
    }

    #[inline(always)]
    unsafe fn link(self, block: Block, entry: u64) {
        for cell in self.cells(block, self.hash(block, entry)) {
            if cell.read::<u32>() == VACANT {
                return cell.write(entry as u32);
            }
        }
    }

    /// Takes an entry's number out of the table. Each later one in its run moves back if a search would no longer
    /// reach it, so no marker is left for searches to step over.
    #[inline]
    unsafe fn unlink(self, block: Block, entry: u64) {
        let (table, mask) = (block.element(block.capacity(), self.stride), 2 * block.capacity() - 1);
        let (cell, home) = (|at: u64| table.offset((at & mask) * 4), |entry: u64| self.hash(block, entry) >> 1);
        let mut hole = home(entry);
        while u64::from(cell(hole).read::<u32>()) != entry {
            hole += 1;
        }
        for at in hole + 1.. {
            let later = cell(at).read::<u32>();
            if later == VACANT {
                return cell(hole).write(VACANT);
            }
            let distance_from_home = at.wrapping_sub(home(later.into())) & mask;
            if distance_from_home >= at - hole {
                cell(hole).write(later);
                hole = at;
            }
        }
    }

    /// How many bytes a map's entries take, the erased ones included.
    pub unsafe fn entry_bytes(self, block: Block) -> u64 {
        block.used() * u64::from(self.stride)
    }

    /// A new block with the bytes of the same entries in the same places, and the same table.
    pub unsafe fn duplicate(self, allocator: &mut Allocator, old: Block) -> Option<Block> {
        let capacity = old.capacity();
        let new = Block::new_sequence(allocator, capacity, self.room(capacity))?;
        new.data().copy_from(old.data(), self.entry_bytes(old));
        new.element(capacity, self.stride).copy_from(old.element(capacity, self.stride), capacity * 8);
        new.set_length(old.length());
        new.set_used(old.used());
        Some(new)
    }

    /// A new block with so many entries, whose keys and values are all zeros. It has no table until it is rehashed.
    pub unsafe fn with_blank_entries(self, allocator: &mut Allocator, count: u64) -> Option<Block> {
        let new = self.rebuilt(allocator, Block::empty(), count)?;
        new.data().fill(0, count * u64::from(self.stride));
        new.set_length(count);
        new.set_used(count);
        Some(new)
    }

    /// A new block with the bytes of the entries that have not been erased, and room for at least `capacity`.
    pub unsafe fn rebuilt(self, allocator: &mut Allocator, old: Block, capacity: u64) -> Option<Block> {
        let capacity =
            Some(Self::capacity_for(capacity.max(old.length()))).filter(|&capacity| capacity <= MOST_CAPACITY)?;
        let new = Block::new_sequence(allocator, capacity, self.room(capacity))?;
        new.element(capacity, self.stride).fill(u8::MAX, capacity * 8);
        if old.used() == old.length() {
            new.data().copy_from(old.data(), self.table_offset(old.used()));
        } else {
            for (to, from) in (0..).zip((0..old.used()).filter(|&entry| self.hash(old, entry) != 0)) {
                new.element(to, self.stride).copy_words(old.element(from, self.stride), self.stride);
            }
        }
        for entry in 0..old.length() {
            self.link(new, entry);
        }
        new.set_length(old.length());
        new.set_used(old.length());
        Some(new)
    }

    #[inline(always)]
    unsafe fn find_hashed(self, types: &Types, block: Block, key: Address, hash: u64) -> Option<u64> {
        for cell in self.cells(block, hash) {
            let entry = Some(cell.read::<u32>()).filter(|&entry| entry != VACANT)?.into();
            if self.hash(block, entry) == hash && is_key(types, self.key(block, entry), key) {
                return Some(entry);
            }
        }
        None
    }
}

impl<R: Runner> Values<'_, R> {
    #[inline(always)]
    pub(super) unsafe fn find_entry(&mut self, block: Block, layout: MapLayout, key: Address) -> Option<u64> {
        if block.length() == 0 {
            return None;
        }
        let hashed = hash_key(self.types, key.typed(layout.key));
        if hashed.bytes() > 0 {
            self.runner.spend_later(hashed.bytes());
        }
        if hashed.is_too_large() { None } else { layout.find_hashed(self.types, block, key, hashed.hash) }
    }

    /// The hash for a key that is to go into a map.
    #[inline(always)]
    unsafe fn admit_key(&mut self, key: Place) -> Outcome<u64> {
        let hashed = hash_key(self.types, key);
        if hashed.bytes() > 0 {
            self.runner.spend(hashed.bytes())?;
        }
        if hashed.is_too_large() {
            return Err(self.fail(format!("a map's key cannot hold more than {MOST_KEY_PARTS} values")));
        }
        Ok(hashed.hash)
    }

    /// Makes the table for entries that were blank and now have their keys. Tells whether those all differ.
    pub unsafe fn rehash(&mut self, block: Block, layout: MapLayout) -> Outcome<bool> {
        for entry in 0..block.used() {
            let key = layout.key(block, entry);
            let hash = self.admit_key(key)?;
            if layout.find_hashed(self.types, block, key.address, hash).is_some() {
                return Ok(false);
            }
            block.element(entry, layout.stride).write(hash);
            layout.link(block, entry);
        }
        Ok(true)
    }

    #[inline(always)]
    pub unsafe fn lookup(&mut self, block: Block, map: TypeId, key: Address) -> Option<Place> {
        let layout = self.shapes[map].map;
        self.find_entry(block, layout, key).map(|entry| layout.value(block, entry))
    }

    #[inline]
    pub unsafe fn find(&mut self, block: Block, map: TypeId, key: Address) -> Outcome<Place> {
        match self.lookup(block, map, key) {
            Some(value) => Ok(value),
            None => {
                let shown = self.key_text(key.typed(self.shapes[map].map.key))?;
                Err(self.fail(format!("Key {shown} not found in map")))
            }
        }
    }

    /// Adds an entry for a key that the map does not have, and gives the place at which to construct its value.
    pub unsafe fn add_entry(&mut self, map: Place, key: Address) -> Outcome<Place> {
        let (layout, mut block) = (self.shapes[map.ty].map, map.address.block());
        self.check_unpinned(block)?;
        let hash = self.admit_key(key.typed(layout.key))?;
        if !block.is_unique() || block.used() == block.capacity() {
            block = self.reallocate(map, block.length() + block.length() / 2 + 1)?;
        }
        let (entry, key) = (block.used(), key.typed(layout.key));
        block.element(entry, layout.stride).write(hash);
        match key.ty {
            TypeId::STRING => layout.key(block, entry).address.set_block(self.retain(key.address.block(), key.ty)),
            _ => self.copy_value(layout.key(block, entry).address, key),
        }
        layout.link(block, entry);
        block.set_used(entry + 1);
        block.set_length(block.length() + 1);
        Ok(layout.value(block, entry))
    }

    /// Takes the value over, and gives it to the map unless that has the key already.
    pub unsafe fn enter(&mut self, map: Place, key: Address, value: Address) -> Outcome {
        let (layout, is_present) = (self.shapes[map.ty].map, self.lookup(map.address.block(), map.ty, key).is_some());
        let outcome = if is_present { self.unshare(map).map(|_| None) } else { self.add_entry(map, key).map(Some) };
        match outcome {
            Ok(Some(room)) => room.address.copy_from(value, self.types.size(room.ty).into()),
            _ => self.drop_value(value.typed(layout.value)),
        }
        outcome.map(|_| ())
    }

    /// Has the entries follow each other from the first place on.
    pub unsafe fn compact_map(&mut self, map: Place) -> Outcome {
        let block = map.address.block();
        if block.used() == block.length() { Ok(()) } else { self.reallocate(map, 0).map(drop) }
    }

    pub unsafe fn erase(&mut self, map: Place, key: Address) -> Outcome<bool> {
        let (layout, mut block) = (self.shapes[map.ty].map, map.address.block());
        let Some(mut entry) = self.find_entry(block, layout, key) else { return Ok(false) };
        self.check_unpinned(block)?;
        // A map that is mostly erased entries would make each walk over it slow.
        if !block.is_unique() || block.used() > 4 * block.length() + 16 {
            block = self.reallocate(map, 2 * block.length())?;
            entry = self.find_entry(block, layout, key).unwrap_or(entry);
        }
        // A destructor may use the map, so the entry leaves it before it is dropped.
        layout.unlink(block, entry);
        let mut room = Room::new(layout.stride);
        let (taken, erased) = (room.address(), block.element(entry, layout.stride));
        taken.copy_words(erased, layout.stride);
        for offset in [0, HASH].into_iter().filter(|&offset| offset < layout.stride) {
            erased.offset(offset.into()).write(0u64);
        }
        block.set_length(block.length() - 1);
        if let Some(count) = layout.erased_count(block) {
            count.write(layout.next_entry(block, 0).unwrap_or(block.used()));
        }
        self.drop_value(taken.offset(HASH.into()).typed(layout.key));
        self.drop_value(taken.offset(layout.value_offset.into()).typed(layout.value));
        Ok(true)
    }
}
