//! What a bound closure can give.

#![expect(unsafe_op_in_unsafe_fn, reason = "each `give` constructs one result, whose room its caller vouches for")]

use std::fmt::Display;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::TypeId;

use super::invoke::to_word;
use super::values::type_of;
use crate::host::{Bindings, Bytes, Call, Fallible, Passable, Slot};
use crate::value::{Outcome, Place, Random, Stop};

/// Where a result goes.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Destination {
    /// It is the call's word, as a scalar of this type.
    Word(TypeId),
    Room(Place),
}

impl Destination {
    pub(super) fn place(self) -> Outcome<Place> {
        if let Self::Room(place) = self { Ok(place) } else { Err(Stop) }
    }
}

/// A type that a bound closure can give.
#[diagnostic::on_unimplemented(
    note = "give an `IntoScript` value or `()`, or a `Result` of one; wrap a host's object in `Object::new`"
)]
pub trait Returned {
    #[doc(hidden)]
    fn declare(bindings: &mut Bindings) -> HostType;
    /// # Safety
    /// The destination must be the one that typed code has given for what `declare` gave.
    #[doc(hidden)]
    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64>;
    /// What `give` would give, if it is a number or nothing.
    #[doc(hidden)]
    fn quick_word(&self) -> Option<u64> {
        None
    }
}

impl<T: Passable> Returned for T {
    fn declare(bindings: &mut Bindings) -> HostType {
        T::declare_types(bindings);
        T::declare()
    }

    #[inline(always)]
    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        match (T::NUMBER, destination) {
            (Some(number), _) => to_word(call, self, number.0),
            (_, Destination::Word(ty)) => to_word(call, self, ty),
            (_, Destination::Room(place)) => Slot::construct(call, place, |slot| self.fill(slot)).map(|()| 0),
        }
    }

    #[inline(always)]
    fn quick_word(&self) -> Option<u64> {
        self.as_word(T::NUMBER?)
    }
}

impl Returned for &'static str {
    fn declare(_: &mut Bindings) -> HostType {
        HostType::String
    }

    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        Bytes(self).give(call, destination)
    }
}

impl Returned for () {
    fn declare(_: &mut Bindings) -> HostType {
        HostType::Void
    }

    #[inline]
    unsafe fn give(self, _: &Call<'_>, _: Destination) -> Outcome<u64> {
        Ok(0)
    }

    #[inline(always)]
    fn quick_word(&self) -> Option<u64> {
        Some(0)
    }
}

/// An `Err` is an error that the script can catch.
impl<T: Returned, E: Display> Returned for Result<T, E> {
    fn declare(bindings: &mut Bindings) -> HostType {
        T::declare(bindings)
    }

    #[inline]
    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        self.map_err(|error| call.fail(error))?.give(call, destination)
    }

    #[inline(always)]
    fn quick_word(&self) -> Option<u64> {
        self.as_ref().ok()?.quick_word()
    }
}

type Fill = Box<dyn FnOnce(Slot<'_>) -> Fallible>;

/// A result that a closure fills in. It is a `var`, or with `IS_TYPED`, of the type that the call spells.
pub struct Built<const IS_TYPED: bool>(Fill);

impl<const IS_TYPED: bool> Built<IS_TYPED> {
    pub fn new(fill: impl FnOnce(Slot<'_>) -> Fallible + 'static) -> Self {
        Self(Box::new(fill))
    }
}

impl<const IS_TYPED: bool> Returned for Built<IS_TYPED> {
    fn declare(_: &mut Bindings) -> HostType {
        if IS_TYPED { HostType::Any } else { HostType::Var }
    }

    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        Slot::construct(call, destination.place()?, self.0).map(|()| 0)
    }
}

impl Returned for Random {
    fn declare(_: &mut Bindings) -> HostType {
        type_of::<Self>()
    }

    unsafe fn give(self, _: &Call<'_>, destination: Destination) -> Outcome<u64> {
        destination.place()?.address.pointer().cast::<Self>().write(self);
        Ok(0)
    }
}
