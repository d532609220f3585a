//! Counted blocks: sequences (strings, arrays and maps) and objects (boxes, and what handles lead to).
//!
//! Counts need atomic instructions only while a region runs on several threads. A constant has a negative count, which
//! is never written.
//!
//! # Safety
//! Each `unsafe` method asks that the block be alive, and of the kind that the method is for. One that writes anything
//! but a count also asks that no other thread be using the block.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicI64, AtomicU32};

use abreast_compiler::types::{OBJECT_HEADER_SIZE, TYPE_BEFORE_PAYLOAD, TypeId};
use abreast_compiler::vector::workspace::{BLOCK_COUNT, BLOCK_DATA, BLOCK_LENGTH};

use super::{Address, Allocator};

const UNCOUNTED: i64 = i64::MIN / 2;
/// From this size on, a sequence's elements start at a cache line, so that vector loads do not straddle two.
const ALIGNED_FROM: u64 = 1024;
const CACHE_LINE: u64 = 64;

#[repr(C)]
struct Header {
    count: AtomicI64,
    /// For a container, how many references lead into it. For a handle's object, how many weak handles there are.
    pins: AtomicU32,
    /// For an object, its type. For a map, how many entries it has used, erased ones included.
    extra: u32,
}

#[repr(C)]
struct Sequence {
    header: Header,
    length: u64,
    data: Pointer,
    capacity: u64,
    /// The size of the allocation.
    bytes: u64,
}

/// It fills a word on every target, since vector code reads it as one.
#[repr(C, align(8))]
struct Pointer {
    address: *mut u8,
    #[cfg(target_pointer_width = "32")]
    high_half: u32,
}

impl Pointer {
    #[inline(always)]
    const fn to(address: *mut u8) -> Self {
        Self {
            address,
            #[cfg(target_pointer_width = "32")]
            high_half: 0,
        }
    }
}

#[repr(C)]
struct Object {
    header: Header,
    /// Two flags, and above them when it was made, on the clock that counts entries of regions. If it is tracked, the
    /// address of its entry takes the place of that.
    stamp: u64,
}

/// The cycle collector has an entry for the object.
const TRACKED: u64 = 1;
/// The object has been found in a dead cycle: its weak handles have expired, and its destructors have had their turn.
const FINALIZED: u64 = 2;
const FLAG_BITS: u32 = 2;

/// The cycle collector's record of one object.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Null once it has died.
    pub object: Block,
    /// When the object was made, except during a collection.
    pub word: u64,
}

/// Where generated code finds the fields of a block.
#[cfg(feature = "native")]
pub mod offsets {
    use std::mem::offset_of;

    use super::{Header, Object, Sequence};

    pub const COUNT: i32 = offset_of!(Header, count) as i32;
    pub const PINS: i32 = offset_of!(Header, pins) as i32;
    pub const LENGTH: i32 = offset_of!(Sequence, length) as i32;
    pub const DATA: i32 = offset_of!(Sequence, data) as i32;
    pub const CAPACITY: i32 = offset_of!(Sequence, capacity) as i32;
    pub const BYTES: i32 = offset_of!(Sequence, bytes) as i32;
    pub const EXTRA: i32 = offset_of!(Header, extra) as i32;
    pub const STAMP: i32 = offset_of!(Object, stamp) as i32;
    /// A flag in the stamp.
    pub const FINALIZED: u64 = super::FINALIZED;

    /// The stamp of a new object.
    pub fn stamp(made_at: u64) -> u64 {
        made_at << super::FLAG_BITS
    }
}

const SEQUENCE: u64 = size_of::<Sequence>() as u64;
const _: () = assert!(std::mem::offset_of!(Header, count) == BLOCK_COUNT as usize);
const _: () = assert!(std::mem::offset_of!(Sequence, length) == BLOCK_LENGTH as usize);
const _: () = assert!(std::mem::offset_of!(Sequence, data) == BLOCK_DATA as usize);
const _: () = assert!(size_of::<Object>() == OBJECT_HEADER_SIZE as usize);
const _: () = assert!(std::mem::offset_of!(Header, extra) == (OBJECT_HEADER_SIZE - TYPE_BEFORE_PAYLOAD) as usize);

// SAFETY: the static sequences are never written.
unsafe impl Sync for Sequence {}

static EMPTY: Sequence = Sequence::constant(&ONE_BYTE_TEXTS[0], 0);

static ONE_BYTE_TEXTS: [[u64; 2]; 256] = {
    let (mut texts, mut byte) = ([[0; 2]; _], 0);
    while byte < texts.len() {
        texts[byte][0] = (byte as u64).to_le();
        byte += 1;
    }
    texts
};

static ONE_BYTE_STRINGS: [Sequence; 256] = {
    let (mut strings, mut byte) = ([const { Sequence::constant(&[0; 2], 0) }; _], 0);
    while byte < strings.len() {
        strings[byte] = Sequence::constant(&ONE_BYTE_TEXTS[byte], 1);
        byte += 1;
    }
    strings
};

impl Sequence {
    const fn constant(text: &'static [u64; 2], length: u64) -> Self {
        let data = text.as_ptr().cast_mut().cast();
        Self { header: Header::new(UNCOUNTED, 0), length, data: Pointer::to(data), capacity: length, bytes: 0 }
    }
}

impl Header {
    #[inline(always)]
    const fn new(count: i64, extra: u32) -> Self {
        Self { count: AtomicI64::new(count), pins: AtomicU32::new(0), extra }
    }
}

/// Whether other threads may be counting too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    Plain,
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(Address);

/// A field of a block's header.
macro_rules! field {
    ($block:expr, $kind:ident . $($field:ident).+ $(= $value:expr)?) => {
        (*$block.0.pointer().cast::<$kind>()).$($field).+ $(= $value)?
    };
}

impl Block {
    /// How many words the header of a sequence takes.
    pub const SEQUENCE_WORDS: usize = SEQUENCE as usize / 8;
    pub const SEQUENCE_BYTES: u64 = SEQUENCE;
    /// Every sequence but a lent one has at least so many bytes of room, which may all be read or copied.
    pub const LEAST_ROOM: u64 = 16;
    /// The room that gives a sequence's elements the largest alignment that a host's struct may have.
    pub const ALIGNED_ROOM: u64 = ALIGNED_FROM;

    #[inline(always)]
    pub fn from_word(word: u64) -> Self {
        Self(Address::from_word(word))
    }

    #[inline(always)]
    pub fn to_word(self) -> u64 {
        self.0.to_word()
    }

    #[inline(always)]
    pub fn empty() -> Self {
        Self(Address::from_pointer((&raw const EMPTY).cast_mut()))
    }

    /// The constant string of one byte.
    #[inline(always)]
    pub fn of_byte(byte: u8) -> Self {
        Self(Address::from_pointer((&raw const ONE_BYTE_STRINGS[usize::from(byte)]).cast_mut()))
    }

    pub fn address(self) -> Address {
        self.0
    }

    pub fn null() -> Self {
        Self(Address::NULL)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == Address::NULL
    }

    /// Where the fields of a box or an object are.
    #[inline(always)]
    pub fn payload(self) -> Address {
        self.0.offset(OBJECT_HEADER_SIZE.into())
    }

    /// The box or object that has its fields at an address.
    #[inline(always)]
    pub fn around(payload: Address) -> Self {
        Self(payload.offset(u64::from(OBJECT_HEADER_SIZE).wrapping_neg()))
    }

    /// The size of the block for a sequence with `room` bytes.
    #[inline(always)]
    pub fn sequence_size(room: u64) -> u64 {
        let padding = if room >= ALIGNED_FROM { CACHE_LINE } else { 0 };
        Allocator::block_size(room.max(Self::LEAST_ROOM).saturating_add(SEQUENCE + padding))
    }

    /// The most room that a sequence can have in the block that it needs for this much.
    #[inline(always)]
    pub fn fitted_room(room: u64) -> u64 {
        if room >= ALIGNED_FROM { room } else { Self::sequence_size(room) - SEQUENCE }
    }

    /// An empty sequence with `room` bytes for `capacity` elements.
    #[inline(always)]
    pub fn new_sequence(allocator: &mut Allocator, capacity: u64, room: u64) -> Option<Self> {
        let (is_aligned, bytes) = (room >= ALIGNED_FROM, Self::sequence_size(room));
        let start = allocator.allocate(bytes)?;
        let data = start.offset(SEQUENCE).pointer();
        let data = data.wrapping_add(if is_aligned { data.align_offset(CACHE_LINE as usize) } else { 0 });
        let sequence = Sequence { header: Header::new(1, 0), length: 0, data: Pointer::to(data), capacity, bytes };
        // SAFETY: the allocation is new, aligned for the header, and larger than it.
        unsafe { start.pointer().cast::<Sequence>().write(sequence) };
        Some(Self(start))
    }

    /// An object of `size` bytes, whose fields are not initialized.
    #[inline]
    pub fn new_object(allocator: &mut Allocator, ty: TypeId, size: u32, made_at: u64) -> Option<Self> {
        let (start, stamp) = (allocator.allocate((OBJECT_HEADER_SIZE + size).into())?, made_at << FLAG_BITS);
        // SAFETY: the allocation is new, aligned for the header, and at least as large.
        unsafe { start.pointer().cast::<Object>().write(Object { header: Header::new(1, ty.0), stamp }) };
        Some(Self(start))
    }
}

#[expect(unsafe_op_in_unsafe_fn, reason = "the contract is at the top of the file")]
impl Block {
    #[inline(always)]
    unsafe fn counters(&self) -> (&AtomicI64, &AtomicU32) {
        (&field!(self, Header.count), &field!(self, Header.pins))
    }

    /// Negative for a constant.
    #[inline(always)]
    pub unsafe fn count(self) -> i64 {
        self.counters().0.load(Acquire)
    }

    #[inline(always)]
    pub unsafe fn is_unique(self) -> bool {
        self.count() == 1
    }

    /// Adds to the count, unless the block is a constant, and gives the new one.
    #[inline(always)]
    pub unsafe fn add_count(self, change: i64, counting: Counting) -> i64 {
        let counter = self.counters().0;
        match (counter.load(Relaxed), counting) {
            (count, _) if count < 0 => count,
            (count, Counting::Plain) => {
                counter.store(count + change, Relaxed);
                count + change
            }
            (_, Counting::Atomic) => counter.fetch_add(change, AcqRel) + change,
        }
    }

    /// Adds one to the count of an object, unless it has died.
    pub unsafe fn try_retain(self) -> bool {
        self.counters().0.fetch_update(AcqRel, Acquire, |count| (count > 0).then_some(count + 1)).is_ok()
    }

    #[inline(always)]
    pub unsafe fn pins(self) -> u32 {
        self.counters().1.load(Acquire)
    }

    /// Whether a walk over values may come to the block more than once.
    #[inline]
    pub unsafe fn may_repeat(self) -> bool {
        self.count() != 1 || self.pins() > 0
    }

    /// Gives the new number. One that would overflow stays, and the block with it.
    pub unsafe fn add_pins(self, change: i32) -> u32 {
        let add = |pins: u32| (pins != u32::MAX).then(|| pins.wrapping_add_signed(change));
        self.counters().1.fetch_update(AcqRel, Acquire, add).map_or(u32::MAX, |old| old.wrapping_add_signed(change))
    }

    // Sequences.

    /// Makes a pinned array of elements that lie elsewhere. The room for its header and the elements must outlast every
    /// use of it, and nothing may drop it.
    pub unsafe fn lent(room: Address, data: *mut u8, length: u64) -> Self {
        let header = Header { pins: AtomicU32::new(1), ..Header::new(1, 0) };
        room.pointer().cast::<Sequence>().write(Sequence {
            header,
            length,
            data: Pointer::to(data),
            capacity: length,
            bytes: 0,
        });
        Self(room)
    }

    /// Makes a string that is never counted, in room for its header and its text.
    pub(super) unsafe fn constant(room: Address, text: &[u8]) -> Self {
        let (header, length, data) = (Header::new(UNCOUNTED, 0), text.len() as u64, room.offset(SEQUENCE));
        data.write_bytes(text);
        let sequence = Sequence { header, length, data: Pointer::to(data.pointer()), capacity: length, bytes: 0 };
        room.pointer().cast::<Sequence>().write(sequence);
        Self(room)
    }

    /// Whether a sequence has been made by [`Self::lent`].
    pub unsafe fn is_lent(self) -> bool {
        self.count() > 0 && field!(self, Sequence.bytes) == 0u64
    }

    /// Frees the memory, and leaves the elements alone.
    #[inline]
    pub unsafe fn free_sequence(self, allocator: &mut Allocator) {
        allocator.free(self.0, field!(self, Sequence.bytes));
    }

    #[inline(always)]
    pub unsafe fn length(self) -> u64 {
        field!(self, Sequence.length)
    }

    #[inline(always)]
    pub unsafe fn set_length(self, length: u64) {
        field!(self, Sequence.length = length);
    }

    #[inline(always)]
    pub unsafe fn capacity(self) -> u64 {
        field!(self, Sequence.capacity)
    }

    #[inline(always)]
    pub unsafe fn data(self) -> Address {
        Address::from_pointer(field!(self, Sequence.data.address))
    }

    #[inline(always)]
    pub unsafe fn element(self, index: u64, stride: u32) -> Address {
        self.data().offset(index * u64::from(stride))
    }

    /// A string's bytes. They must be let go before the string can change.
    #[inline]
    pub unsafe fn bytes<'b>(self) -> &'b [u8] {
        std::slice::from_raw_parts(self.data().pointer(), self.length() as usize)
    }

    #[inline(always)]
    pub unsafe fn used(self) -> u64 {
        field!(self, Header.extra).into()
    }

    #[inline(always)]
    pub unsafe fn set_used(self, used: u64) {
        field!(self, Header.extra = used as u32);
    }

    // Objects.

    #[inline]
    pub unsafe fn free_object(self, allocator: &mut Allocator, size: u32) {
        allocator.free(self.0, (OBJECT_HEADER_SIZE + size).into());
    }

    #[inline(always)]
    pub unsafe fn object_type(self) -> TypeId {
        TypeId(field!(self, Header.extra))
    }

    pub unsafe fn set_object_type(self, ty: TypeId) {
        field!(self, Header.extra = ty.0);
    }

    #[inline]
    pub unsafe fn made_at(self) -> u64 {
        self.entry().map_or(field!(self, Object.stamp) >> FLAG_BITS, |entry| (*entry).word)
    }

    #[inline(always)]
    pub unsafe fn entry(self) -> Option<*mut Entry> {
        let stamp = field!(self, Object.stamp);
        (stamp & TRACKED != 0).then(|| Address::from_word(stamp & !(TRACKED | FINALIZED)).pointer().cast())
    }

    /// The entry must stay where it is until the object has another, or has forgotten it.
    #[inline]
    pub unsafe fn set_entry(self, entry: *mut Entry) {
        let flags = TRACKED | (field!(self, Object.stamp) & FINALIZED);
        field!(self, Object.stamp = Address::from_pointer(entry).to_word() | flags);
    }

    /// Clears the object's entry, if it has one. This must be done when its last handle goes.
    #[inline(always)]
    pub unsafe fn forget_entry(self) {
        if let Some(entry) = self.entry() {
            (*entry).object = Self::null();
            let flags = field!(self, Object.stamp) & FINALIZED;
            field!(self, Object.stamp = (*entry).word << FLAG_BITS | flags);
        }
    }

    #[inline(always)]
    pub unsafe fn is_finalized(self) -> bool {
        field!(self, Object.stamp) & FINALIZED != 0
    }

    pub unsafe fn set_finalized(self) {
        field!(self, Object.stamp) |= FINALIZED;
    }

    /// Whether a weak handle to the object, which may be null, leads nowhere.
    #[inline]
    pub unsafe fn has_expired(self) -> bool {
        self.is_null() || self.count() == 0 || self.is_finalized()
    }
}
