//! The registers of a batch, and sets of its lanes.

use std::marker::PhantomData;

use abreast_compiler::vectorize::{LaneCode, Line, Reg};

use super::{CHUNK, CHUNKS};

/// How many lanes the widest vector has.
const VECTOR: usize = 8;
/// A column has a vector to spare, so that those of one instruction fall in different sets of the cache.
const COLUMN: usize = CHUNK * CHUNKS + VECTOR;

pub type Chunk = [u64; CHUNK];

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Vector([u64; VECTOR]);

#[derive(Default)]
pub struct Storage {
    vectors: Vec<Vector>,
    places: Vec<Place>,
}

/// The addresses of a register's own words, and of those to read.
#[derive(Clone, Copy, Default)]
struct Place {
    home: usize,
    view: usize,
}

/// Registers must be those of the code that this was made for, which the compiler numbered within its counts.
#[derive(Clone, Copy)]
pub struct Registers<'s> {
    words: *mut u64,
    places: *mut Place,
    scalars: u16,
    storage: PhantomData<&'s mut Storage>,
}

/// A register, ready to be read.
#[derive(Clone, Copy)]
pub struct Source {
    words: *const u64,
    /// It is 0 for a scalar, whose one chunk stands for all, and otherwise all ones.
    reach: usize,
}

/// A column, ready to be written.
#[derive(Clone, Copy)]
pub struct Target(*mut u64);

impl<'s> Registers<'s> {
    #[inline]
    pub fn new(storage: &'s mut Storage, code: &LaneCode) -> Self {
        let (scalars, columns) = (usize::from(code.scalars), usize::from(code.columns));
        let vectors = (scalars * CHUNK + columns * COLUMN) / VECTOR;
        if storage.vectors.len() < vectors || storage.places.len() < scalars + columns {
            storage.vectors.resize(vectors.max(storage.vectors.len()), Vector([0; VECTOR]));
            storage.places.resize((scalars + columns).max(storage.places.len()), Place::default());
        }
        let words: *mut u64 = storage.vectors.as_mut_ptr().cast();
        for (column, place) in storage.places[scalars..][..columns].iter_mut().enumerate() {
            let home = words.wrapping_add(scalars * CHUNK + column * COLUMN).expose_provenance();
            *place = Place { home, view: home };
        }
        Self { words, places: storage.places.as_mut_ptr(), scalars: code.scalars, storage: PhantomData }
    }

    #[inline(always)]
    fn vector(self, Reg(scalar): Reg) -> *mut u64 {
        debug_assert!(scalar < self.scalars);
        self.words.wrapping_add(usize::from(scalar) * CHUNK)
    }

    #[inline(always)]
    fn place(self, Reg(column): Reg) -> *mut Place {
        debug_assert!(column >= self.scalars);
        self.places.wrapping_add(column.into())
    }

    #[inline(always)]
    pub fn scalar(self, register: Reg) -> u64 {
        // SAFETY: the storage has a chunk for each scalar.
        unsafe { self.vector(register).read() }
    }

    #[inline(always)]
    pub fn set_scalar(self, register: Reg, word: u64) {
        // SAFETY: as for `scalar`.
        unsafe { self.vector(register).write(word) }
    }

    #[inline(always)]
    pub fn splat(self, register: Reg) {
        // SAFETY: as for `scalar`.
        unsafe { self.vector(register).cast::<Chunk>().write([self.scalar(register); CHUNK]) }
    }

    #[inline(always)]
    pub fn line(self, line: Line) -> (u64, u64) {
        (self.scalar(line.base), self.scalar(line.stride))
    }

    #[inline(always)]
    pub fn set_line(self, line: Line, (base, stride): (u64, u64)) {
        self.set_scalar(line.base, base);
        self.set_scalar(line.stride, stride);
    }

    #[inline(always)]
    pub fn source(self, register: Reg) -> Source {
        if register.0 < self.scalars {
            return Source { words: self.vector(register), reach: 0 };
        }
        // SAFETY: the storage has a place for each column.
        Source { words: std::ptr::with_exposed_provenance(unsafe { (*self.place(register)).view }), reach: usize::MAX }
    }

    #[inline(always)]
    pub fn target(self, column: Reg) -> Target {
        // SAFETY: the storage has a place for each column.
        let place = unsafe { &mut *self.place(column) };
        place.view = place.home;
        Target(std::ptr::with_exposed_provenance_mut(place.home))
    }

    /// Gives one column another's words, unless those are borrowed, and tells whether it has.
    #[inline(always)]
    pub fn trade(self, to: Reg, from: Reg) -> bool {
        // SAFETY: the storage has a place for each column.
        unsafe {
            let is_own = (*self.place(from)).view == (*self.place(from)).home;
            if is_own {
                self.place(to).swap(self.place(from));
            }
            is_own
        }
    }

    /// Has a column be read from other memory, until it is next written.
    ///
    /// # Safety
    /// Each chunk that is read meanwhile must lie in memory that is alive and that nothing writes.
    #[inline(always)]
    pub unsafe fn borrow(self, column: Reg, address: u64) {
        // SAFETY: the storage has a place for each column.
        unsafe { (*self.place(column)).view = address as usize }
    }
}

impl Source {
    #[inline(always)]
    pub fn uniform(self) -> Option<u64> {
        (self.reach == 0).then(|| self.lane(0))
    }

    #[inline(always)]
    pub fn chunk(self, chunk: usize) -> Chunk {
        // SAFETY: a chunk with an active lane is one that the register has, or that it has borrowed.
        unsafe { self.words.add((chunk * CHUNK) & self.reach).cast::<Chunk>().read_unaligned() }
    }

    #[inline(always)]
    pub fn lane(self, lane: usize) -> u64 {
        // SAFETY: as for `chunk`.
        unsafe { self.words.add(lane & self.reach).read_unaligned() }
    }
}

impl Target {
    #[inline(always)]
    pub fn as_source(self) -> Source {
        Source { words: self.0, reach: usize::MAX }
    }

    #[inline(always)]
    pub fn set_chunk(self, chunk: usize, words: Chunk) {
        // SAFETY: the column has room for every chunk.
        unsafe { self.0.cast::<Chunk>().add(chunk).write(words) }
    }

    #[inline(always)]
    pub fn set_lane(self, lane: usize, word: u64) {
        // SAFETY: as for `set_chunk`.
        unsafe { self.0.add(lane).write(word) }
    }
}

/// A bit for each lane, and one for each chunk that has any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LaneSet {
    lanes: [u32; CHUNKS],
    chunks: u32,
}

impl LaneSet {
    pub const NONE: Self = Self { lanes: [0; CHUNKS], chunks: 0 };

    #[inline(always)]
    pub fn first_of(count: usize) -> Self {
        let lanes = std::array::from_fn(|chunk| ((1u64 << count.saturating_sub(chunk * CHUNK).min(CHUNK)) - 1) as u32);
        Self { lanes, chunks: (1 << count.div_ceil(CHUNK)) - 1 }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.chunks == 0
    }

    /// Each chunk that has lanes, and those.
    #[inline(always)]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, u32)> {
        Ones(self.chunks).map(|chunk| (chunk % CHUNKS, self.lanes[chunk % CHUNKS]))
    }

    /// Visits each lane, in order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (chunk, lanes) in self.chunks() {
            if lanes == u32::MAX {
                for lane in 0..CHUNK {
                    visit(chunk * CHUNK + lane);
                }
            } else {
                Ones(lanes).for_each(|lane| visit(chunk * CHUNK + lane));
            }
        }
    }

    /// The first and the last lane of a set that is not empty.
    #[inline(always)]
    pub fn ends(&self) -> [usize; 2] {
        let [first, last] = [self.chunks.trailing_zeros(), (self.chunks | 1).ilog2()].map(|at| at as usize % CHUNKS);
        let within = [self.lanes[first].trailing_zeros(), (self.lanes[last] | 1).ilog2()];
        [first * CHUNK + within[0] as usize, last * CHUNK + within[1] as usize]
    }

    #[inline(always)]
    pub fn has_only_full_chunks(&self) -> bool {
        self.lanes.iter().fold(true, |all, &lanes| all & (lanes.wrapping_add(1) <= 1))
    }

    #[inline(always)]
    pub fn set_chunk(&mut self, chunk: usize, lanes: u32) {
        self.lanes[chunk] = lanes;
        self.chunks = self.chunks & !(1 << chunk) | u32::from(lanes != 0) << chunk;
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        self.lanes.iter_mut().zip(other.lanes).for_each(|(own, more)| *own |= more);
        self.chunks |= other.chunks;
    }
}

/// The places of a word's set bits.
pub struct Ones(pub u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }
}
