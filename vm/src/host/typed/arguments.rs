//! The Rust types that the host can pass to script code and get back, and whether they suit a signature.

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Passing, Signature, Type, TypeId};

use super::invoke::{Passage, from_word};
use super::values::{WordType, type_of};
use crate::execute::Executable;
use crate::host::{Bytes, Call, Fallible, FromScript, IntoScript, Passable, View};
use crate::value::Outcome;

/// How the host hands an argument over.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handed {
    Copied,
    Lent,
    LentToWrite,
}

impl Handed {
    /// A parameter that would take such an argument.
    pub(super) fn spell(self, ty: &str) -> String {
        match self {
            Self::Copied => ty.to_owned(),
            Self::Lent => format!("const {ty}&"),
            Self::LentToWrite => format!("{ty}&"),
        }
    }
}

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
        to.value(value)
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
        to.value(Bytes(value))
    }
}

impl<T: Copy + Send + Sync + 'static> Argument for &[T] {
    type Passed<'a> = &'a [T];

    fn declare() -> (HostType, Handed) {
        (HostType::Array(Box::new(type_of::<T>())), Handed::Lent)
    }

    #[inline]
    fn pass(value: &[T], to: &mut Passage<'_>) -> Outcome {
        to.lend(value.as_ptr().cast_mut(), value.len())
    }
}

impl<T: Copy + Send + Sync + 'static> Argument for &mut [T] {
    type Passed<'a> = &'a mut [T];

    fn declare() -> (HostType, Handed) {
        (HostType::Array(Box::new(type_of::<T>())), Handed::LentToWrite)
    }

    #[inline]
    fn pass(value: &mut [T], to: &mut Passage<'_>) -> Outcome {
        to.lend(value.as_mut_ptr(), value.len())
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

/// Whether values of a Rust type can stand for those of a script's. What a `var` holds is checked when it is met.
pub(super) fn fits(executable: &Executable, host: &HostType, ty: TypeId) -> bool {
    let types = &executable.program.module.types;
    match (host, &types[ty.as_read()]) {
        (HostType::Void, Type::Void) => true,
        (HostType::Void, _) | (_, Type::Void) => false,
        (HostType::Any | HostType::Var, _) | (_, Type::Var) => true,
        (_, Type::Int) => host.plain().is_some_and(|own| own.as_read() == TypeId::INT),
        (HostType::Float | HostType::Float32, Type::Float | Type::Float32) => true,
        (HostType::String, Type::Enum(_) | Type::Char) => true,
        (HostType::Array(host), &Type::Array(element)) | (HostType::Coroutine(host), &Type::Coroutine(element)) => {
            fits(executable, host, element)
        }
        (HostType::Optional(host), _) => types.optional_value(ty).is_some_and(|value| fits(executable, host, value)),
        (HostType::Tuple(hosts), _) if types.is_tuple(ty) => {
            let parts = types.parts(ty);
            hosts.len() == parts.len() && hosts.iter().zip(parts).all(|(host, part)| fits(executable, host, part))
        }
        (HostType::Map(host_key, host), &Type::Map(key, value)) => {
            fits(executable, host_key, key) && fits(executable, host, value)
        }
        (HostType::Function(parameters, result), Type::Function(signature)) => {
            parameters.len() == signature.parameters.len()
                && parameters.iter().zip(&signature.parameters).all(|(host, own)| fits(executable, host, own.0))
                && fits(executable, result, signature.result)
        }
        _ => exact_type(executable, host) == Some(ty),
    }
}

pub(super) fn exact_type(executable: &Executable, host: &HostType) -> Option<TypeId> {
    match host {
        HostType::Array(element) => {
            executable.program.module.types.find(&Type::Array(exact_type(executable, element)?))
        }
        HostType::Class(key) => {
            let number = executable.program.interface.classes.iter().position(|class| class.key == *key)?;
            executable.host_classes.get(number).map(|class| class.ty)
        }
        _ => host.plain(),
    }
}

/// Whether script code with a signature can be called with these types. `writes` says which parameters it writes.
pub(super) fn can_call<A: Arguments, R: Output>(
    executable: &Executable,
    signature: &Signature,
    writes: impl Fn(usize) -> bool,
) -> bool {
    let arguments = A::declare();
    let takes = |at: usize| {
        let ((host, handed), (ty, passing)) = (&arguments[at], signature.parameters[at]);
        match handed {
            // The write to a copy would be lost.
            Handed::Copied => fits(executable, host, ty) && !writes(at),
            Handed::Lent => exact_type(executable, host) == Some(ty) && !writes(at),
            Handed::LentToWrite => exact_type(executable, host) == Some(ty) && passing != Passing::Value,
        }
    };
    arguments.len() == signature.parameters.len()
        && (0..arguments.len()).all(takes)
        && fits(executable, &R::declare(), signature.result)
}
