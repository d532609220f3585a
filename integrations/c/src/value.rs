//! Values as C sees them, and the functions that make them. A value owns nothing.

use std::ffi::{CStr, c_char, c_void};

/// Which member of a value is in use: one of the constants from `ABREAST_NONE` to `ABREAST_MAP`.
pub type Kind = u32;
/// No value: the result of a `void` function, or an empty `optional<T>`.
pub const ABREAST_NONE: Kind = 0;
/// A `bool`, in `boolean`.
pub const ABREAST_BOOL: Kind = 1;
/// An `int` or one of the narrow ints, in `integer`.
pub const ABREAST_INT: Kind = 2;
/// A `uint64`, in `uint64`.
pub const ABREAST_UINT64: Kind = 3;
/// A `float` or a `float32`, in `number`.
pub const ABREAST_FLOAT: Kind = 4;
/// A `string`, in `string`.
pub const ABREAST_STRING: Kind = 5;
/// One described struct, in `span`.
pub const ABREAST_STRUCT: Kind = 6;
/// An `array<T>` of numbers, bools or described structs, in `span`.
pub const ABREAST_ARRAY: Kind = 7;
/// Any other `array<T>`, or a tuple, in `list`.
pub const ABREAST_LIST: Kind = 8;
/// A `map<K, V>`, in `list`, which has each key followed by its value.
pub const ABREAST_MAP: Kind = 9;

/// The bytes of a string. Those that Abreast gives are followed by a zero byte, which the length does not count.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    pub data: *const c_char,
    pub length: usize,
}

/// Numbers, bools or structs as they lie in memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Span {
    /// The type of one element as a script spells it, such as "float32" or "Unit".
    pub type_name: *const c_char,
    pub data: *mut c_void,
    pub element_size: usize,
    pub count: usize,
    pub is_writable: bool,
}

/// The parts of a value, each of which is a value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct List {
    pub items: *const Value,
    pub count: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union Payload {
    pub boolean: bool,
    pub integer: i64,
    pub uint64: u64,
    pub number: f64,
    pub string: Text,
    pub span: Span,
    pub list: List,
}

/// An argument, a result or a global. It borrows what it points to, and is never freed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Value {
    pub kind: Kind,
    pub r#as: Payload,
}

/// An empty `optional<T>`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_none() -> Value {
    Value { kind: ABREAST_NONE, r#as: Payload { integer: 0 } }
}

/// A `bool`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_bool(boolean: bool) -> Value {
    Value { kind: ABREAST_BOOL, r#as: Payload { boolean } }
}

/// An `int`, or a narrow int that it fits in.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_int(integer: i64) -> Value {
    Value { kind: ABREAST_INT, r#as: Payload { integer } }
}

/// A `uint64`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_uint64(uint64: u64) -> Value {
    Value { kind: ABREAST_UINT64, r#as: Payload { uint64 } }
}

/// A `float`, or the nearest `float32`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_float(number: f64) -> Value {
    Value { kind: ABREAST_FLOAT, r#as: Payload { number } }
}

/// A `string`, from text that ends in a zero byte. If the text is null, using the value is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_string(text: *const c_char) -> Value {
    // Null with a length of 0 would be an empty string.
    abreast_bytes(text, if text.is_null() { 1 } else { CStr::from_ptr(text).count_bytes() })
}

/// A `string` of any bytes.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_bytes(data: *const c_char, length: usize) -> Value {
    Value { kind: ABREAST_STRING, r#as: Payload { string: Text { data, length } } }
}

/// A described struct that a script may only read. `size` is its `sizeof`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_struct(type_name: *const c_char, data: *const c_void, size: usize) -> Value {
    Value { kind: ABREAST_STRUCT, ..abreast_array(type_name, data, size, 1) }
}

/// A described struct that a script may write, through a parameter `T&`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_writable_struct(type_name: *const c_char, data: *mut c_void, size: usize) -> Value {
    Value { kind: ABREAST_STRUCT, ..abreast_writable_array(type_name, data, size, 1) }
}

/// An array that a script may only read. `type_name` and `element_size` are those of one element.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_array(
    type_name: *const c_char,
    data: *const c_void,
    element_size: usize,
    count: usize,
) -> Value {
    let span = Span { type_name, data: data.cast_mut(), element_size, count, is_writable: false };
    Value { kind: ABREAST_ARRAY, r#as: Payload { span } }
}

/// An array whose elements a script may write, through a parameter `array<T>&`.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_writable_array(
    type_name: *const c_char,
    data: *mut c_void,
    element_size: usize,
    count: usize,
) -> Value {
    let span = Span { type_name, data, element_size, count, is_writable: true };
    Value { kind: ABREAST_ARRAY, r#as: Payload { span } }
}

/// A tuple, or an array whose elements are not numbers, bools or structs.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_list_of(items: *const Value, count: usize) -> Value {
    Value { kind: ABREAST_LIST, r#as: Payload { list: List { items, count } } }
}

/// A map. `items` has each key followed by its value, and `count` counts both.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_map_of(items: *const Value, count: usize) -> Value {
    Value { kind: ABREAST_MAP, ..abreast_list_of(items, count) }
}
