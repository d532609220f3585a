//! Turning the host's pointers into references. Each function here refuses null, and names the argument if it does.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use crate::Release;
use crate::error::Failure;

pub fn null_argument(name: &str) -> Failure {
    Failure::Usage(format!("'{name}' is null"))
}

pub unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T, Failure> {
    pointer.as_ref().ok_or_else(|| null_argument(name))
}

/// The pointer may be null if the count is zero.
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    check_elements(pointer.cast(), count, size_of::<T>(), align_of::<T>(), name)?;
    Ok(std::slice::from_raw_parts(pointer, count))
}

/// Checks what can be known of so many elements without reading them.
pub fn check_elements(start: *const u8, count: usize, size: usize, align: usize, name: &str) -> Result<(), Failure> {
    if start.is_null() {
        return Err(null_argument(name));
    }
    if !start.addr().is_multiple_of(align) {
        return Err(Failure::Usage(format!("'{name}' is not aligned to {align} bytes")));
    }
    let bytes = count.checked_mul(size).filter(|&bytes| isize::try_from(bytes).is_ok());
    match bytes.and_then(|bytes| start.addr().checked_add(bytes)) {
        Some(_) => Ok(()),
        None => Err(Failure::Usage(format!("'{name}' cannot have {count} elements"))),
    }
}

pub fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str, Failure> {
    str::from_utf8(bytes)
        .map_err(|error| Failure::Usage(format!("'{name}' must be UTF-8, but byte {} is not", error.valid_up_to())))
}

/// Text that ends in a zero byte.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    if pointer.is_null() {
        return Err(null_argument(name));
    }
    utf8(CStr::from_ptr(pointer).to_bytes(), name)
}

/// Where a function puts a new handle. It holds null until then, so that the host may free it even after an error.
pub unsafe fn handle_out<'a, T>(out: *mut *mut T, name: &str) -> Result<&'a mut *mut T, Failure> {
    if out.is_null() {
        return Err(null_argument(name));
    }
    out.write(std::ptr::null_mut());
    Ok(&mut *out)
}

pub fn new_handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// Frees what [`new_handle`] has given, unless it is null.
pub unsafe fn free_handle<T>(handle: *mut T) {
    if !handle.is_null() {
        crate::error::contain((), || drop(Box::from_raw(handle)));
    }
}

/// A handle that a host function may free while a call is using it.
pub fn new_shared<T>(value: T) -> *mut T {
    Arc::into_raw(Arc::new(value)).cast_mut()
}

/// Keeps what [`new_shared`] has given until the result is dropped.
#[inline]
pub unsafe fn hold<T>(handle: *const T, name: &str) -> Result<Arc<T>, Failure> {
    borrow(handle, name)?;
    Arc::increment_strong_count(handle);
    Ok(Arc::from_raw(handle))
}

/// Lets go of what [`new_shared`] has given, unless it is null.
pub unsafe fn free_shared<T>(handle: *mut T) {
    if !handle.is_null() {
        crate::error::contain((), || drop(Arc::from_raw(handle)));
    }
}

/// The pointer that the host gives along with a callback.
#[derive(Clone, Copy)]
pub struct Data(*mut c_void);

// SAFETY: it is only handed back to the host, which has been told on which threads.
unsafe impl Send for Data {}
// SAFETY: likewise.
unsafe impl Sync for Data {}

impl Data {
    pub fn new(data: *mut c_void) -> Self {
        Self(data)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}

/// The same pointer, with the host's way to free it.
pub struct OwnedData(Data, Release);

impl OwnedData {
    pub unsafe fn new(data: *mut c_void, release: Release) -> Self {
        Self(Data(data), release)
    }

    pub fn get(&self) -> *mut c_void {
        self.0.get()
    }
}

impl Drop for OwnedData {
    fn drop(&mut self) {
        if let Some(release) = self.1 {
            // SAFETY: the host has given this function for this pointer, and it is called once.
            unsafe { release(self.get()) }
        }
    }
}
