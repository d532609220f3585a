//! Loads and stores. Only active lanes touch memory, at addresses that typed code computed and checked for them.

use abreast_compiler::vectorize::Cell;

use super::registers::{Chunk, LaneSet, Ones, Source, Target};
use super::{Bail, CHUNK};
use crate::heap::{Address, Block};

/// A batch that stores more than this before it is sure to end is left to a scalar tier.
const LONGEST_LOG: usize = 1 << 16;

/// Each lane's address, less a constant.
#[derive(Clone, Copy)]
pub enum Addresses {
    Line { base: u64, stride: u64 },
    Column(Source, u64),
}

#[inline(always)]
fn address(word: u64) -> Address {
    // SAFETY: the word is what an active lane's typed code computed as an address.
    unsafe { Address::from_word(word) }
}

#[inline(always)]
pub fn block(word: u64) -> Block {
    // SAFETY: the word is a block that an active lane's typed code holds.
    unsafe { Block::from_word(word) }
}

#[inline(always)]
pub fn read(cell: Cell, at: u64) -> u64 {
    match cell {
        Cell::Word => address(at).read(),
        Cell::Byte => address(at).read::<u8>().into(),
        Cell::Int32 => i64::from(address(at).read::<i32>()) as u64,
        Cell::Uint32 => address(at).read::<u32>().into(),
        Cell::Float32 => f64::from(address(at).read::<f32>()).to_bits(),
        Cell::Length => block(at).length(),
        Cell::Data => block(at).data().to_word(),
    }
}

#[inline(always)]
pub fn write(cell: Cell, at: u64, word: u64) {
    match cell {
        Cell::Byte => address(at).write(word as u8),
        Cell::Int32 | Cell::Uint32 => address(at).write(word as u32),
        Cell::Float32 => address(at).write(f64::from_bits(word) as f32),
        Cell::Word | Cell::Length | Cell::Data => address(at).write(word),
    }
}

/// Runs `$work` with the cell as a constant, for the common ones.
macro_rules! for_cell {
    ($cell:ident, $work:expr) => {
        match $cell {
            Cell::Word => {
                let $cell = Cell::Word;
                $work
            }
            Cell::Float32 => {
                let $cell = Cell::Float32;
                $work
            }
            Cell::Byte => {
                let $cell = Cell::Byte;
                $work
            }
            _ => $work,
        }
    };
}

impl Addresses {
    #[inline(always)]
    fn of(self, lane: usize) -> u64 {
        match self {
            Self::Line { base, stride } => base.wrapping_add(stride.wrapping_mul(lane as u64)),
            Self::Column(column, offset) => column.lane(lane).wrapping_add(offset),
        }
    }

    /// Where lane 0's word is, if the others follow it.
    #[inline(always)]
    pub fn contiguous(self, cell: Cell) -> Option<u64> {
        if let (Self::Line { base, stride: 8 }, Cell::Word) = (self, cell) { Some(base) } else { None }
    }

    #[inline(always)]
    pub fn load(self, cell: Cell, active: &LaneSet, to: Target) {
        if self.contiguous(cell).is_none() {
            return self.gather(cell, active, to);
        }
        for (chunk, lanes) in active.chunks() {
            if lanes == u32::MAX {
                // SAFETY: every word of it is an active lane's.
                to.set_chunk(chunk, unsafe { self.chunk(chunk).read_unaligned() });
            } else {
                Ones(lanes)
                    .map(|lane| chunk * CHUNK + lane)
                    .for_each(|lane| to.set_lane(lane, read(cell, self.of(lane))));
            }
        }
    }

    #[inline(always)]
    pub fn store(self, cell: Cell, active: &LaneSet, from: Source) {
        if self.contiguous(cell).is_none() {
            return self.scatter(cell, active, from);
        }
        for (chunk, lanes) in active.chunks() {
            if lanes == u32::MAX {
                // SAFETY: every word of it is an active lane's own.
                unsafe { self.chunk(chunk).write_unaligned(from.chunk(chunk)) };
            } else {
                Ones(lanes)
                    .map(|lane| chunk * CHUNK + lane)
                    .for_each(|lane| write(cell, self.of(lane), from.lane(lane)));
            }
        }
    }

    #[inline(always)]
    fn chunk(self, chunk: usize) -> *mut Chunk {
        address(self.of(chunk * CHUNK)).pointer().cast()
    }

    /// This is compiled for the baseline alone, since plain loads are faster than most processors' gathers.
    #[inline(never)]
    fn gather(self, cell: Cell, active: &LaneSet, to: Target) {
        for_cell!(cell, self.visit(active, |lane, at| to.set_lane(lane, read(cell, at))));
    }

    #[inline(never)]
    fn scatter(self, cell: Cell, active: &LaneSet, from: Source) {
        for_cell!(cell, self.visit(active, |lane, at| write(cell, at, from.lane(lane))));
    }

    #[inline(always)]
    fn visit(self, active: &LaneSet, visit: impl Fn(usize, u64)) {
        match self {
            Self::Line { base, stride } => active.for_each(|lane| visit(lane, Self::Line { base, stride }.of(lane))),
            Self::Column(..) => active.for_each(|lane| visit(lane, self.of(lane))),
        }
    }
}

/// What a batch's stores have overwritten: for each chunk, its lanes, their addresses and their bytes.
#[derive(Default)]
pub struct Log {
    entries: Vec<Entry>,
}

struct Entry {
    cell: Cell,
    lanes: u32,
    addresses: Chunk,
    words: Chunk,
}

impl Log {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    #[inline(always)]
    pub fn save(&mut self, cell: Cell, addresses: Addresses, active: &LaneSet) -> Result<(), Bail> {
        // A float is kept as its bits, which converting might change.
        let cell = if cell == Cell::Float32 { Cell::Uint32 } else { cell };
        for (chunk, lanes) in active.chunks() {
            let mut entry = Entry { cell, lanes, addresses: [0; CHUNK], words: [0; CHUNK] };
            (0..CHUNK).for_each(|lane| entry.addresses[lane] = addresses.of(chunk * CHUNK + lane));
            if lanes == u32::MAX && addresses.contiguous(cell).is_some() {
                // SAFETY: every word of it is an active lane's own.
                entry.words = unsafe { addresses.chunk(chunk).read_unaligned() };
            } else {
                Ones(lanes).for_each(|lane| entry.words[lane] = read(cell, entry.addresses[lane]));
            }
            self.entries.push(entry);
        }
        if self.entries.len() * CHUNK > LONGEST_LOG { Err(Bail) } else { Ok(()) }
    }

    #[cold]
    pub fn undo(&mut self) {
        for Entry { cell, lanes, addresses, words } in self.entries.drain(..).rev() {
            Ones(lanes).for_each(|lane| write(cell, addresses[lane], words[lane]));
        }
    }
}
