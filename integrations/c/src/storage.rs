//! The memory behind the pointers that the host is given.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use abreast_vm::host::LARGEST_ALIGNMENT;

use crate::pointers::{free_handle, new_handle};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Chunk(#[expect(dead_code, reason = "it is reached through pointers")] MaybeUninit<[u8; 64]>);

const _: () = assert!(align_of::<Chunk>() >= LARGEST_ALIGNMENT);

/// Copies of plain data. Each is aligned for any struct, and stays where it is until the storage is dropped.
#[derive(Default)]
pub struct Storage(Vec<Vec<Chunk>>);

impl Storage {
    /// Room for so many bytes, which hold nothing yet.
    pub fn room(&mut self, bytes: usize) -> *mut u8 {
        let mut chunks = Vec::<Chunk>::with_capacity(bytes.div_ceil(size_of::<Chunk>()));
        let start = chunks.as_mut_ptr().cast();
        self.0.push(chunks);
        start
    }

    /// # Safety
    /// So many bytes must be readable at `start`. They need not be aligned, and some may be padding.
    pub unsafe fn copy(&mut self, start: *const u8, bytes: usize) -> *mut u8 {
        let copy = self.room(bytes);
        copy.copy_from_nonoverlapping(start, bytes);
        copy
    }

    pub fn slice<T: Copy>(&mut self, items: &[T]) -> *const T {
        // SAFETY: these are the bytes of the slice.
        unsafe { self.copy(items.as_ptr().cast(), size_of_val(items)) }.cast()
    }

    /// A copy with a zero byte after it.
    pub fn text(&mut self, text: impl AsRef<[u8]>) -> *const c_char {
        let text = text.as_ref();
        let copy = self.room(text.len() + 1);
        // SAFETY: there is room for the text and one more byte.
        unsafe {
            copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
            copy.add(text.len()).write(0);
        }
        copy.cast()
    }
}

/// A struct that the host reads, followed by what its pointers lead to. The host's pointer is to both.
#[repr(C)]
struct Published<T> {
    public: T,
    storage: Storage,
}

/// Gives the host a struct that owns what it points to.
pub fn publish<T>(make: impl FnOnce(&mut Storage) -> T) -> *mut T {
    let mut storage = Storage::default();
    let public = make(&mut storage);
    new_handle(Published { public, storage }).cast()
}

/// Frees what [`publish`] has given, unless it is null.
pub unsafe fn free_published<T>(public: *mut T) {
    free_handle(public.cast::<Published<T>>());
}
