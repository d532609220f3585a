//! The Rust types that the host can pass to script code and get back.

use abreast_compiler::interface::HostType;
use abreast_compiler::types::TypeId;

use super::invoke::{from_word, lend_slice, pass_value};
use super::values::{WordType, type_of};
use crate::host::dynamic::Passage;
use crate::host::{Bytes, Call, Fallible, FromScript, Handed, HostSignature, IntoScript, Passable, View};
use crate::value::Outcome;

/// What the host can pass to a script: a [`Passable`] value, a `&str`, or a slice of numbers or plain structs.
pub trait Argument {
    /// The same type, borrowed for just one call.
    type Passed<'a>;
    #[doc(hidden)]
    fn declare() -> (HostType, Handed);
    #[doc(hidden)]
    fn pass(value: Self::Passed<'_>, to: &mut Passage<'_>) -> Outcome;
    /// The value as a scalar of that type, if it is one with no more ado.
    #[doc(hidden)]
    fn to_word(_: &Self::Passed<'_>, _: TypeId) -> Option<u64> {
        None
    }
}

impl<T: Passable> Argument for T {
    type Passed<'a> = T;

    fn declare() -> (HostType, Handed) {
        (T::declare(), Handed::Copied)
    }

    #[inline(always)]
    fn pass(value: T, to: &mut Passage<'_>) -> Outcome {
        pass_value(to, value)
    }

    #[inline(always)]
    fn to_word(value: &T, ty: TypeId) -> Option<u64> {
        value.as_word(WordType(ty))
    }
}

impl Argument for &str {
    type Passed<'a> = &'a str;

    fn declare() -> (HostType, Handed) {
        (HostType::String, Handed::Copied)
    }

    fn pass(value: &str, to: &mut Passage<'_>) -> Outcome {
        pass_value(to, Bytes(value))
    }
}

impl<T: Copy + Send + Sync + 'static> Argument for &[T] {
    type Passed<'a> = &'a [T];

    fn declare() -> (HostType, Handed) {
        (HostType::Array(Box::new(type_of::<T>())), Handed::Lent)
    }

    #[inline]
    fn pass(value: &[T], to: &mut Passage<'_>) -> Outcome {
        lend_slice(to, value.as_ptr().cast_mut(), value.len())
    }
}

impl<T: Copy + Send + Sync + 'static> Argument for &mut [T] {
    type Passed<'a> = &'a mut [T];

    fn declare() -> (HostType, Handed) {
        (HostType::Array(Box::new(type_of::<T>())), Handed::LentToWrite)
    }

    #[inline]
    fn pass(value: &mut [T], to: &mut Passage<'_>) -> Outcome {
        lend_slice(to, value.as_mut_ptr(), value.len())
    }
}

/// One [`Argument`], or a tuple of them.
pub trait Arguments {
    /// The same types, borrowed for just one call.
    type Passed<'a>;
    #[doc(hidden)]
    fn declare() -> Vec<(HostType, Handed)>;
    #[doc(hidden)]
    fn pass(values: Self::Passed<'_>, to: &mut Passage<'_>) -> Outcome;
    /// The values as scalars, if they all are. `ty` gives the type of each in turn.
    #[doc(hidden)]
    fn to_words(values: &Self::Passed<'_>, ty: impl FnMut() -> Option<TypeId>) -> Option<impl AsRef<[u64]>>;
}

/// Each kind of argument but a tuple can stand alone.
macro_rules! lone_arguments {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Arguments for $ty {
            type Passed<'a> = <Self as Argument>::Passed<'a>;

            fn declare() -> Vec<(HostType, Handed)> {
                vec![<Self as Argument>::declare()]
            }

            #[inline]
            fn pass(value: <Self as Argument>::Passed<'_>, to: &mut Passage<'_>) -> Outcome {
                <Self as Argument>::pass(value, to)
            }

            #[inline(always)]
            fn to_words(
                value: &<Self as Argument>::Passed<'_>,
                mut ty: impl FnMut() -> Option<TypeId>,
            ) -> Option<impl AsRef<[u64]>> {
                Some([<Self as Argument>::to_word(value, ty()?)?])
            }
        }
    )*};
}

lone_arguments! {
    [T: IntoScript] T;
    [] &str;
    [T: Copy + Send + Sync + 'static] &[T];
    [T: Copy + Send + Sync + 'static] &mut [T];
}

macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {
        tuples!(@ $($first $($rest)*)?);
        $(tuples!($($rest)*);)?
    };
    (@ $($item:ident)*) => {
        impl<$($item: Argument),*> Arguments for ($($item,)*) {
            type Passed<'a> = ($($item::Passed<'a>,)*);

            fn declare() -> Vec<(HostType, Handed)> {
                vec![$($item::declare()),*]
            }

            #[inline]
            #[allow(non_snake_case)]
            fn pass(($($item,)*): Self::Passed<'_>, _to: &mut Passage<'_>) -> Outcome {
                $($item::pass($item, _to)?;)*
                Ok(())
            }

            #[inline(always)]
            #[allow(non_snake_case)]
            fn to_words(
                ($($item,)*): &Self::Passed<'_>,
                mut _ty: impl FnMut() -> Option<TypeId>,
            ) -> Option<impl AsRef<[u64]>> {
                Some([$($item::to_word($item, _ty()?)?),*])
            }
        }
    };
}

tuples!(A B C D E F G H);

/// What script code can give the host: a [`FromScript`] value, or `()`.
pub trait Output: Sized {
    #[doc(hidden)]
    fn declare() -> HostType;
    /// # Safety
    /// The word must be a scalar of the type.
    #[doc(hidden)]
    unsafe fn from_word(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<Self>;
    #[doc(hidden)]
    fn from_view(view: View<'_>) -> Fallible<Self>;
}

impl<T: FromScript> Output for T {
    fn declare() -> HostType {
        T::declare()
    }

    #[inline]
    unsafe fn from_word(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<Self> {
        // SAFETY: the caller vouches for the word.
        unsafe { from_word(call, word, ty) }
    }

    fn from_view(view: View<'_>) -> Fallible<Self> {
        T::from_script(view)
    }
}

impl Output for () {
    fn declare() -> HostType {
        HostType::Void
    }

    #[inline]
    unsafe fn from_word(_: &Call<'_>, _: u64, _: TypeId) -> Fallible {
        Ok(())
    }

    fn from_view(_: View<'_>) -> Fallible {
        Ok(())
    }
}

/// The signature with which the host calls script code, if it passes an `A` and expects an `R`.
pub(super) fn signature_of<A: Arguments, R: Output>() -> HostSignature {
    HostSignature { parameters: A::declare(), result: R::declare() }
}
