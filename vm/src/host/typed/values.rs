//! The traits that carry Rust's values to a script and back, and the numbers and strings that have them. Both ways copy.

use std::any::{self, Any};

use abreast_compiler::interface::HostType;
use abreast_compiler::types::TypeId;

use crate::host::{Bindings, Contents, Fallible, PlainField, Slot, View};
use crate::value::nans::{standard, standard_32};

/// A Rust type that has a type in scripts.
pub trait ScriptType {
    /// The script's type.
    fn declare() -> HostType;

    /// The script's type in a field of a derived type, where an `Option` is an `optional` and not a `var`.
    #[doc(hidden)]
    fn declare_strictly() -> HostType {
        Self::declare()
    }

    /// Declares the host's types that it is made of, unless they have been declared.
    #[doc(hidden)]
    fn declare_types(_: &mut Bindings) {}

    /// For a number, its type, which spares each call from working that out.
    #[doc(hidden)]
    const NUMBER: Option<WordType> = None;
}

/// The type of a scalar. A host cannot name this, so it cannot override the shortcuts that go by words.
#[derive(Clone, Copy)]
pub struct WordType(pub(super) TypeId);

/// Keeps a host from adding a [`Number`].
pub trait Sealed {}

/// A value that can be given to a script.
pub trait IntoScript: ScriptType + Sized {
    /// Fills in a blank value of the script's.
    fn into_script(self, slot: Slot<'_>) -> Fallible;

    /// Its word, if it is a scalar of just this type.
    #[doc(hidden)]
    #[inline]
    fn to_word(&self, _ty: WordType) -> Option<u64> {
        None
    }

    #[doc(hidden)]
    fn all_into_script(items: Vec<Self>, mut slot: Slot<'_>) -> Fallible {
        slot.open(false)?;
        items.into_iter().try_for_each(|item| item.into_script(slot.push()?))
    }
}

/// A value that can be made from a script's.
pub trait FromScript: ScriptType + Sized {
    /// Reads a value of the script's. An error says why it does not fit.
    fn from_script(view: View<'_>) -> Fallible<Self>;

    #[doc(hidden)]
    #[inline]
    fn from_word(_word: u64, _ty: WordType) -> Option<Self> {
        None
    }
}

/// A scalar.
pub trait Number: Sealed + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const TYPE: HostType;
    #[doc(hidden)]
    fn word(self) -> u64;
}

/// The script's type for a number, or for a type that the host declares.
pub(super) fn type_of<T: Any>() -> HostType {
    number_type(any::TypeId::of::<T>()).unwrap_or_else(|| HostType::Class(key_of::<T>()))
}

pub(super) fn key_of<T: Any>() -> String {
    format!("{} {:?}", any::type_name::<T>(), any::TypeId::of::<T>())
}

macro_rules! numbers {
    ($($ty:ty: $host:ident $id:ident, $from:expr, $to:expr, $set:ident, $($found:pat => $value:expr),+;)*) => {
        #[inline]
        pub(crate) fn number_type(ty: any::TypeId) -> Option<HostType> {
            $(if ty == any::TypeId::of::<$ty>() {
                return Some(HostType::$host);
            })*
            None
        }

        $(
            impl Sealed for $ty {}

            // SAFETY: the script's type has the same bytes, and the same values.
            unsafe impl PlainField for $ty {}

            impl Number for $ty {
                const TYPE: HostType = HostType::$host;

                #[inline]
                fn word(self) -> u64 {
                    $to(self)
                }
            }

            impl ScriptType for $ty {
                const NUMBER: Option<WordType> = Some(WordType(TypeId::$id));

                fn declare() -> HostType {
                    Self::TYPE
                }
            }

            impl IntoScript for $ty {
                fn into_script(self, mut slot: Slot<'_>) -> Fallible {
                    slot.$set(self.into())
                }

                #[inline]
                fn to_word(&self, WordType(ty): WordType) -> Option<u64> {
                    (ty == TypeId::$id || ty == TypeId::$id.as_read()).then(|| self.word())
                }

                fn all_into_script(items: Vec<Self>, slot: Slot<'_>) -> Fallible {
                    slot.set_plain_items(items)
                }
            }

            impl FromScript for $ty {
                fn from_script(view: View<'_>) -> Fallible<Self> {
                    match view.contents()? {
                        $($found => $value.ok_or_else(|| format!("this number does not fit in {}", stringify!($ty)).into()),)+
                        _ => Err(view.is_not(stringify!($ty))),
                    }
                }

                #[inline]
                fn from_word(word: u64, WordType(ty): WordType) -> Option<Self> {
                    (ty == TypeId::$id).then(|| $from(word))
                }
            }
        )*
    };
}

numbers! {
    bool: Bool BOOL, |word| word != 0, u64::from, set_bool, Contents::Bool(value) => Some(value);
    i64: Int INT, |word| word as i64, |int| int as u64, set_int, Contents::Int(int) => Some(int);
    i32: Int32 INT32, |word| word as i32, |int| i64::from(int) as u64, set_int, Contents::Int(int) => int.try_into().ok();
    u32: Uint32 UINT32, |word| word as u32, u64::from, set_int, Contents::Int(int) => int.try_into().ok();
    i16: Int16 INT16, |word| word as i16, |int| i64::from(int) as u64, set_int, Contents::Int(int) => int.try_into().ok();
    u16: Uint16 UINT16, |word| word as u16, u64::from, set_int, Contents::Int(int) => int.try_into().ok();
    i8: Int8 INT8, |word| word as i8, |int| i64::from(int) as u64, set_int, Contents::Int(int) => int.try_into().ok();
    u64: Uint64 UINT64, u64::from, u64::from, set_uint64,
        Contents::Uint64(int) => Some(int), Contents::Int(int) => int.try_into().ok();
    u8: Uint8 UINT8, |word| word as u8, u64::from, set_int,
        Contents::Int(int) => int.try_into().ok(), Contents::Char(byte) => Some(byte);
    f64: Float FLOAT, |word| standard(f64::from_bits(word)), f64::to_bits, set_float,
        Contents::Float(x) => Some(x), Contents::Float32(x) => Some(standard(x.into())), Contents::Int(int) => Some(int as f64);
    f32: Float32 FLOAT32, |word| standard_32(f64::from_bits(word) as f32), |float| f64::from(float).to_bits(), set_float,
        Contents::Float(x) => Some(standard_32(x as f32)), Contents::Float32(x) => Some(x), Contents::Int(int) => Some(int as f32);
}

/// Sizes and indexes are `int`s, and one that does not fit on the other side is an error.
macro_rules! sizes {
    ($($ty:ty)*) => {$(
        impl ScriptType for $ty {
            const NUMBER: Option<WordType> = Some(WordType(TypeId::INT));

            fn declare() -> HostType {
                HostType::Int
            }
        }

        impl IntoScript for $ty {
            fn into_script(self, mut slot: Slot<'_>) -> Fallible {
                slot.set_int(self.try_into().map_err(|_| format!("{self} does not fit in an int"))?)
            }

            #[inline]
            fn to_word(&self, ty: WordType) -> Option<u64> {
                i64::try_from(*self).ok()?.to_word(ty)
            }
        }

        impl FromScript for $ty {
            fn from_script(view: View<'_>) -> Fallible<Self> {
                let int = i64::from_script(view)?;
                int.try_into().map_err(|_| format!("{int} does not fit in {}", stringify!($ty)).into())
            }

            #[inline]
            fn from_word(word: u64, ty: WordType) -> Option<Self> {
                i64::from_word(word, ty)?.try_into().ok()
            }
        }
    )*};
}

sizes!(usize isize);

// SAFETY: it has as many bytes as an `int`, and any bits are valid in both.
#[cfg(target_pointer_width = "64")]
unsafe impl PlainField for usize {}
// SAFETY: as above.
#[cfg(target_pointer_width = "64")]
unsafe impl PlainField for isize {}

/// A script's string as the bytes that it is, which need not be UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes<B>(pub B);

impl ScriptType for String {
    fn declare() -> HostType {
        HostType::String
    }
}

impl<B> ScriptType for Bytes<B> {
    fn declare() -> HostType {
        HostType::String
    }
}

impl IntoScript for String {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        slot.set_text(self.as_bytes())
    }
}

impl FromScript for String {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        match view.contents()? {
            Contents::Enum(name) => Ok(name),
            _ => Ok(super::parameter::utf8(&Bytes::<Vec<u8>>::from_script(view)?.0)?.to_owned()),
        }
    }
}

impl<B: AsRef<[u8]>> IntoScript for Bytes<B> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        slot.set_text(self.0.as_ref())
    }
}

impl FromScript for Bytes<Vec<u8>> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        match view.contents()? {
            Contents::String(bytes) => Ok(Self(bytes.to_vec())),
            Contents::Char(byte) => Ok(Self(vec![byte])),
            _ => Err(view.is_not("a string")),
        }
    }
}
