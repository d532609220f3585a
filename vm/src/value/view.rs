//! Typed views, through which safe code reads script values.
//!
//! Only making the first view of a value is `unsafe`. Each step from there checks the type and the bounds, and gives a
//! view with the same lifetime, so nothing that is done with one can reach memory that is not a live value.

use abreast_compiler::types::{Type, TypeId, Types};

use super::{MapLayout, Parts, Place, Typed, cell, held_by, object_of, word_of};
use crate::memory::{Address, Block};

#[derive(Clone, Copy)]
pub struct Value<'v> {
    types: &'v Types,
    place: Place,
}

impl<'v> Value<'v> {
    /// # Safety
    /// The place must hold a value of its type throughout `'v`. Whatever is read through the view, or through one that
    /// is made from it, must not be freed while that is in use, or written by another thread.
    #[inline(always)]
    pub unsafe fn new(types: &'v Types, place: Place) -> Self {
        Self { types, place }
    }

    #[inline(always)]
    pub fn place(self) -> Place {
        self.place
    }

    #[inline(always)]
    pub fn ty(self) -> TypeId {
        self.place.ty
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        self.place.address
    }

    /// For a `var` its value, for a box its object, and otherwise the value itself.
    #[inline]
    #[must_use]
    pub fn held(self) -> Self {
        // SAFETY: the value is alive, and so is what it holds.
        Self { place: unsafe { held_by(self.types, self.place) }, ..self }
    }

    /// A scalar, in register form.
    #[inline]
    pub fn scalar(self) -> Option<u64> {
        // SAFETY: the type says that a scalar is there.
        self.types.is_scalar(self.ty()).then(|| unsafe { self.place.scalar(self.types) })
    }

    /// A string's bytes.
    #[inline]
    pub fn text(self) -> Option<&'v [u8]> {
        // SAFETY: the type says that a string is there.
        (self.ty() == TypeId::STRING).then(|| unsafe { self.address().block().bytes() })
    }

    /// An array or a string.
    #[inline]
    pub fn as_sequence(self) -> Option<Sequence<'v>> {
        let element = match self.types[self.ty()] {
            Type::Array(element) => element,
            Type::String => TypeId::CHAR,
            _ => return None,
        };
        Some(Sequence { value: self, element, stride: self.types.size(element) })
    }

    pub fn as_map(self) -> Option<Map<'v>> {
        matches!(self.types[self.ty()], Type::Map(..))
            .then(|| Map { value: self, layout: MapLayout::new(self.types, self.ty()) })
    }

    /// An instance's fields, an array's elements, or a map's keys and values in turn. Other values have none.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        // SAFETY: the value is alive, and so is each of its parts.
        let mut parts = unsafe { Parts::of(self.types, self.place) };
        // SAFETY: as above.
        std::iter::from_fn(move || Some(Self { place: unsafe { parts.as_mut()?.next(self.types) }?, ..self }))
    }

    /// What a handle of any kind leads to, unless it is null or has expired.
    #[inline]
    pub fn target(self) -> Option<Object<'v>> {
        let is_weak = matches!(self.types[self.ty()], Type::Weak(_));
        if !is_weak && !self.types.is_handle(self.ty()) {
            return None;
        }
        // SAFETY: the type says that a handle is there, and even a weak one keeps its object's header.
        unsafe {
            let block = self.address().block();
            let is_unset = if is_weak { block.has_expired() } else { block.is_null() };
            (!is_unset).then_some(Object { types: self.types, block })
        }
    }

    /// The type of what it holds, seen through a `shared_ptr` too.
    pub fn unwrapped_type(self) -> TypeId {
        let held = self.held();
        match self.types[held.ty()] {
            Type::Shared(_) => held.target().map_or(TypeId::NULL, |object| object.value().ty()),
            _ => held.ty(),
        }
    }

    /// Whether no other place holds the block that it holds. That is so of a value without a block, too.
    pub fn is_sole_owner(self) -> bool {
        // SAFETY: the value is alive, and the type says whether it is a block.
        unsafe {
            let own = if self.ty() == TypeId::VAR { word_of(self.address()) } else { self.place };
            let is_boxed = self.ty() == TypeId::VAR && matches!(self.types[own.ty], Type::Object(_));
            !(is_boxed || self.types.is_block(own.ty))
                || own.address.block().is_null()
                || own.address.block().is_unique()
        }
    }

    /// For a cell, a number that is the same for two exactly if they hold one object of the host's.
    pub fn host_identity(self) -> Option<usize> {
        // SAFETY: the type says that a cell is there.
        (Some(self.ty()) == self.types.cell).then(|| unsafe { cell::identity(self.address()) })
    }
}

/// A view of an array or a string.
#[derive(Clone, Copy)]
pub struct Sequence<'v> {
    value: Value<'v>,
    element: TypeId,
    stride: u32,
}

impl<'v> Sequence<'v> {
    #[inline(always)]
    pub fn value(self) -> Value<'v> {
        self.value
    }

    #[inline(always)]
    pub fn element_type(self) -> TypeId {
        self.element
    }

    #[inline(always)]
    pub fn stride(self) -> u64 {
        self.stride.into()
    }

    #[inline(always)]
    pub fn length(self) -> u64 {
        // SAFETY: a sequence is there.
        unsafe { self.value.address().block().length() }
    }

    /// Where its elements start.
    #[inline(always)]
    pub fn data(self) -> Address {
        // SAFETY: a sequence is there.
        unsafe { self.value.address().block().data() }
    }

    #[inline]
    pub fn get(self, index: u64) -> Option<Value<'v>> {
        let place = (index < self.length()).then(|| self.data().offset(index * self.stride()).typed(self.element))?;
        Some(Value { place, ..self.value })
    }

    /// How many bytes into the elements an address lies, if it is among them.
    #[inline]
    pub fn offset_of(self, address: Address) -> Option<u64> {
        address.within(self.data(), self.length() * self.stride())
    }

    /// Whether another value is an array with one of its elements, as its parts are, and a copy that shares its block.
    #[inline(always)]
    pub fn overlaps(self, other: Value<'v>) -> bool {
        let starts_in = |one: Self, other: Self| one.length() > 0 && other.offset_of(one.data()).is_some();
        let alike = Self { value: other, ..self };
        other.ty() == self.value.ty() && (starts_in(self, alike) || starts_in(alike, self))
    }

    /// Whether its elements are the host's, or another array's.
    pub fn is_lent(self) -> bool {
        // SAFETY: a sequence is there.
        unsafe { self.value.address().block().is_lent() }
    }

    /// Its elements as they lie in memory, if each is an int or a handle.
    pub fn words(self) -> Option<&'v [u64]> {
        let is_word = self.element == TypeId::INT || self.value.types.is_handle(self.element);
        // SAFETY: that many words are there, and nothing writes them while the view is in use.
        is_word.then(|| unsafe { std::slice::from_raw_parts(self.data().pointer().cast(), self.length() as usize) })
    }
}

/// A view of a map. Its entries go by numbers, which have gaps where some have been erased.
#[derive(Clone, Copy)]
pub struct Map<'v> {
    value: Value<'v>,
    layout: MapLayout,
}

impl<'v> Map<'v> {
    pub fn value(self) -> Value<'v> {
        self.value
    }

    fn block(self) -> Block {
        // SAFETY: a map is there.
        unsafe { self.value.address().block() }
    }

    pub fn length(self) -> u64 {
        // SAFETY: the block is a live map.
        unsafe { self.block().length() }
    }

    /// The numbers of its entries, unless those count up from 0.
    pub fn scattered_entries(self) -> Option<Vec<u32>> {
        // SAFETY: the block is a live map.
        unsafe {
            let has_gaps = self.block().used() > self.length();
            has_gaps.then(|| self.layout.entries(self.block()).map(|entry| entry as u32).collect())
        }
    }

    /// The key and the value of an entry.
    pub fn entry(self, entry: u64) -> Option<[Value<'v>; 2]> {
        // SAFETY: the block is a live map, and the entry is one that it has.
        unsafe {
            let entry = self.layout.next_entry(self.block(), entry).filter(|&found| found == entry)?;
            let places = [self.layout.key(self.block(), entry), self.layout.value(self.block(), entry)];
            Some(places.map(|place| Value { place, ..self.value }))
        }
    }

    /// How many bytes into one of its values an address lies.
    pub fn offset_in_value(self, address: Address) -> Option<u32> {
        // SAFETY: the block is a live map.
        unsafe { self.layout.offset_in_value(self.block(), address) }
    }
}

/// A view of the object behind a handle.
#[derive(Clone, Copy)]
pub struct Object<'v> {
    types: &'v Types,
    block: Block,
}

impl<'v> Object<'v> {
    /// It is the same for two views exactly if they are of one object.
    #[inline]
    pub fn block(self) -> Block {
        self.block
    }

    #[inline]
    pub fn value(self) -> Value<'v> {
        // SAFETY: the object is alive.
        Value { types: self.types, place: unsafe { object_of(self.block) } }
    }
}
