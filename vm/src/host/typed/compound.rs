//! Rust's containers as a script's, and back: vectors, arrays, options, tuples and maps. Both ways copy.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use abreast_compiler::interface::HostType;

use super::values::WordType;
use crate::host::{Bindings, Contents, Expected, Fallible, FromScript, IntoScript, ScriptType, Slot, View};

/// What can be given to a script: an [`IntoScript`] value, or a tuple of such.
///
/// A tuple is not `IntoScript` itself, because as the arguments of a call it stands for several values.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be given to a script",
    note = "derive `ScriptValue` or `Plain` for it, or wrap a host's object in `Object::new`"
)]
pub trait Passable: ScriptType + Sized {
    #[doc(hidden)]
    fn fill(self, slot: Slot<'_>) -> Fallible;

    #[doc(hidden)]
    fn fill_with_all(items: Vec<Self>, mut slot: Slot<'_>) -> Fallible {
        slot.open(false)?;
        items.into_iter().try_for_each(|item| item.fill(slot.push()?))
    }

    #[doc(hidden)]
    #[inline]
    fn as_word(&self, _ty: WordType) -> Option<u64> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<T: IntoScript> Passable for T {
    #[inline]
    fn fill(self, slot: Slot<'_>) -> Fallible {
        self.into_script(slot)
    }

    fn fill_with_all(items: Vec<Self>, slot: Slot<'_>) -> Fallible {
        T::all_into_script(items, slot)
    }

    #[inline(always)]
    fn as_word(&self, ty: WordType) -> Option<u64> {
        self.to_word(ty)
    }
}

/// Declares containers. `$make` builds the script's type from those of the parts.
macro_rules! containers {
    ($(impl[$($generics:tt)*] for $ty:ty = ($($part:ident),*) $make:expr;)*) => {$(
        impl<$($generics)*> ScriptType for $ty {
            fn declare() -> HostType {
                $make($(Box::new($part::declare())),*)
            }

            fn declare_strictly() -> HostType {
                $make($(Box::new($part::declare_strictly())),*)
            }

            fn declare_types(bindings: &mut Bindings) {
                $($part::declare_types(bindings);)*
            }
        }
    )*};
}

containers! {
    impl[T: ScriptType] for Vec<T> = (T) HostType::Array;
    impl[T: ScriptType, const N: usize] for [T; N] = (T) HostType::Array;
    impl[K: ScriptType, V: ScriptType] for BTreeMap<K, V> = (K, V) HostType::Map;
    impl[K: ScriptType, V: ScriptType, S] for HashMap<K, V, S> = (K, V) HostType::Map;
}

impl<T: Passable> IntoScript for Vec<T> {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        T::fill_with_all(self, slot)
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

impl<T: Passable, const N: usize> IntoScript for [T; N] {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        T::fill_with_all(self.into(), slot)
    }
}

impl<T: FromScript, const N: usize> FromScript for [T; N] {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        let wrong_size =
            |items: Vec<T>| format!("expected an array of size {N}, but its size is {}", items.len()).into();
        Vec::from_script(view)?.try_into().map_err(wrong_size)
    }
}

impl<T: ScriptType> ScriptType for Option<T> {
    fn declare() -> HostType {
        HostType::Var
    }

    fn declare_strictly() -> HostType {
        Optional::<T>::declare()
    }

    fn declare_types(bindings: &mut Bindings) {
        T::declare_types(bindings);
    }
}

/// `None` is null.
impl<T: Passable> IntoScript for Option<T> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        match self {
            Some(value) => value.fill(slot.into_value()?),
            None if slot.can_be_null() => Ok(()),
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

/// An `Option` that a closure takes or gives as an `optional<T>`. A bare one is a `var` there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Optional<T>(pub Option<T>);

impl<T: ScriptType> ScriptType for Optional<T> {
    fn declare() -> HostType {
        HostType::Optional(Box::new(T::declare_strictly().widened()))
    }

    fn declare_types(bindings: &mut Bindings) {
        T::declare_types(bindings);
    }
}

impl<T: Passable> IntoScript for Optional<T> {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        self.0.into_script(slot)
    }
}

impl<T: FromScript> FromScript for Optional<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        Option::from_script(view).map(Self)
    }
}

macro_rules! tuples {
    ($($count:literal: $($part:ident $at:tt)*;)*) => {$(
        impl<$($part: ScriptType),*> ScriptType for ($($part,)*) {
            fn declare() -> HostType {
                HostType::Tuple(vec![$($part::declare_strictly().widened()),*])
            }

            fn declare_types(bindings: &mut Bindings) {
                $($part::declare_types(bindings);)*
            }
        }

        /// A `var` gets an array, since the program may have no such tuple.
        impl<$($part: Passable),*> Passable for ($($part,)*) {
            fn fill(self, mut slot: Slot<'_>) -> Fallible {
                slot.open(false)?;
                let is_tuple = slot.expected() == Expected::Tuple($count);
                $(self.$at.fill(if is_tuple { slot.field($at)? } else { slot.push()? })?;)*
                Ok(())
            }
        }

        impl<$($part: FromScript),*> FromScript for ($($part,)*) {
            fn from_script(view: View<'_>) -> Fallible<Self> {
                let parts: [View<'_>; $count] = parts_of(view)?;
                Ok(($($part::from_script(parts[$at])?,)*))
            }
        }
    )*};
}

tuples! {
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}

/// The parts of a tuple or an array, which must have just so many.
fn parts_of<const N: usize>(view: View<'_>) -> Fallible<[View<'_>; N]> {
    let parts = match view.contents()? {
        Contents::Array(items) => items.take(N + 1).collect(),
        _ => Vec::new(),
    };
    parts.try_into().map_err(|_| view.is_not(&format!("a tuple of {N}")))
}

impl<K: Passable, V: Passable> IntoScript for BTreeMap<K, V> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        slot.open(true)?;
        self.into_iter().try_for_each(|(key, value)| value.fill(slot.entry(|slot| key.fill(slot))?))
    }
}

/// The entries go in by the order of their keys, so that a script sees the same map in every run.
impl<K: Passable + Ord, V: Passable, S> IntoScript for HashMap<K, V, S> {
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
