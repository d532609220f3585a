//! Rust's values as a script's, and back. Both ways copy.

use std::any::{self, Any};
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use abreast_compiler::interface::HostType;
use abreast_compiler::types::TypeId;

use crate::host::{Contents, Fallible, Slot, View};

/// A Rust type that has a type in scripts.
pub trait ScriptType {
    /// The script's type.
    fn declare() -> HostType;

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

        /// The word of a value that is a number.
        pub(super) fn word_of(value: &dyn Any) -> Option<u64> {
            None$(.or(value.downcast_ref::<$ty>().map(|number| number.word())))*
        }

        $(
            impl Sealed for $ty {}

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

                fn all_into_script(items: Vec<Self>, mut slot: Slot<'_>) -> Fallible {
                    if slot.set_plain_array(&items)? {
                        return Ok(());
                    }
                    slot.open(false)?;
                    items.into_iter().try_for_each(|item| item.into_script(slot.push()?))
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
    u8: Uint8 UINT8, |word| word as u8, u64::from, set_int,
        Contents::Int(int) => int.try_into().ok(), Contents::Char(byte) => Some(byte);
    f64: Float FLOAT, f64::from_bits, f64::to_bits, set_float,
        Contents::Float(x) => Some(x), Contents::Float32(x) => Some(x.into()), Contents::Int(int) => Some(int as f64);
    f32: Float32 FLOAT32, |word| f64::from_bits(word) as f32, |float| f64::from(float).to_bits(), set_float,
        Contents::Float(x) => Some(x as f32), Contents::Float32(x) => Some(x), Contents::Int(int) => Some(int as f32);
}

/// A script's string as the bytes that it is, which need not be UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes<B>(pub B);

macro_rules! script_types {
    ($(impl$(<$($generic:ident $(: $bound:path)?),*>)? for $ty:ty = $declared:expr;)*) => {$(
        impl$(<$($generic $(: $bound)?),*>)? ScriptType for $ty {
            #[inline]
            fn declare() -> HostType {
                $declared
            }
        }
    )*};
}

script_types! {
    impl for String = HostType::String;
    impl<B> for Bytes<B> = HostType::String;
    impl<T: ScriptType> for Vec<T> = HostType::Array(Box::new(T::declare()));
    impl<T> for Option<T> = HostType::Var;
    impl<K: ScriptType, V: ScriptType> for BTreeMap<K, V> = HostType::Map(Box::new(K::declare()), Box::new(V::declare()));
    impl<K: ScriptType, V: ScriptType, S> for HashMap<K, V, S> = BTreeMap::<K, V>::declare();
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

impl<T: IntoScript> IntoScript for Vec<T> {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        T::all_into_script(self, slot)
    }
}

impl<T: FromScript> FromScript for Vec<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        match view.contents()? {
            Contents::Array(items) => items.map(T::from_script).collect(),
            _ => Err(view.is_not("an array")),
        }
    }
}

/// `None` is null.
impl<T: IntoScript> IntoScript for Option<T> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        match self {
            Some(value) => value.into_script(slot),
            None => slot.set_null(),
        }
    }
}

impl<T: FromScript> FromScript for Option<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        match view.contents()? {
            Contents::Null => Ok(None),
            _ => T::from_script(view).map(Some),
        }
    }
}

impl<K: IntoScript, V: IntoScript> IntoScript for BTreeMap<K, V> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        slot.open(true)?;
        self.into_iter().try_for_each(|(key, value)| value.into_script(slot.entry(|slot| key.into_script(slot))?))
    }
}

/// The entries go in by the order of their keys, so that a script sees the same map in every run.
impl<K: IntoScript + Ord, V: IntoScript, S> IntoScript for HashMap<K, V, S> {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        BTreeMap::from_iter(self).into_script(slot)
    }
}

fn entries<K: FromScript, V: FromScript, Map: FromIterator<(K, V)>>(view: View<'_>) -> Fallible<Map> {
    let Contents::Map(mut items) = view.contents()? else { return Err(view.is_not("a map")) };
    let pairs = std::iter::from_fn(|| items.next().zip(items.next()));
    pairs.map(|(key, value)| Ok((K::from_script(key)?, V::from_script(value)?))).collect()
}

impl<K: FromScript + Ord, V: FromScript> FromScript for BTreeMap<K, V> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        entries(view)
    }
}

impl<K: FromScript + Hash + Eq, V: FromScript, S: BuildHasher + Default> FromScript for HashMap<K, V, S> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        entries(view)
    }
}
