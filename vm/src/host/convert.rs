//! How Rust's types stand for the script's, as parameters and as results, and how a closure becomes a host function.

use std::fmt::Display;
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Passing, Type, TypeId};

use super::{Call, HostFunction};
use crate::Random;
use crate::error::{Outcome, Stop};
use crate::heap::{Address, Place};
use crate::machine::Machine;

/// A scalar.
pub trait Number: Copy + 'static {
    const TYPE: HostType;
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty: $host:ident, $from:expr, $to:expr;)*) => {$(
        impl Number for $ty {
            const TYPE: HostType = HostType::$host;

            fn from_word(word: u64) -> Self {
                $from(word)
            }

            fn to_word(self) -> u64 {
                $to(self)
            }
        }

        impl Parameter for $ty {
            type Item<'a> = Self;

            fn declare() -> Option<(HostType, Passing)> {
                Some((Self::TYPE, Passing::Value))
            }

            fn take<'a>(call: &'a Call<'a>) -> Outcome<Self> {
                Ok(Self::from_word(call.next_word()))
            }
        }

        impl Parameter for &[$ty] {
            type Item<'a> = &'a [$ty];

            fn declare() -> Option<(HostType, Passing)> {
                Some((HostType::Array(Box::new(<$ty>::TYPE)), Passing::ConstReference))
            }

            fn take<'a>(call: &'a Call<'a>) -> Outcome<&'a [$ty]> {
                let block = call.next_address().block();
                // SAFETY: the operand is an array of this type, with Rust's layout, and it is held for the call.
                Ok(unsafe { std::slice::from_raw_parts(block.data().pointer().cast(), block.length() as usize) })
            }
        }

        impl Returned for $ty {
            fn declare() -> HostType {
                Self::TYPE
            }

            fn give(self, _: &Call<'_>, _: Destination) -> Outcome<u64> {
                Ok(self.to_word())
            }
        }

        impl Element for $ty {
            fn construct(self, machine: &mut Machine<'_>, place: Place) -> Outcome {
                place.set_scalar(machine.types, self.to_word());
                Ok(())
            }
        }
    )*};
}

numbers! {
    bool: Bool, |word| word != 0, u64::from;
    i64: Int, |word| word as i64, |int| int as u64;
    i32: Int32, |word| word as i32, |int| i64::from(int) as u64;
    u32: Uint32, |word| word as u32, u64::from;
    u8: Uint8, |word| word as u8, u64::from;
    f64: Float, f64::from_bits, f64::to_bits;
    f32: Float32, |word| f64::from_bits(word) as f32, |float| f64::from(float).to_bits();
}

/// A plain value that scripts hold, copy and drop as bytes.
///
/// # Safety
/// A copy of its bytes must be a second, independent value. It must need no drop, and no alignment above 8.
pub unsafe trait ScriptValue: Send + Sync + Sized + 'static {
    const NAME: &'static str;

    #[doc(hidden)]
    fn at<'a>(address: Address) -> &'a mut Self {
        // SAFETY: by the address's claim, a value of the type is there that nothing else touches meanwhile.
        unsafe { &mut *address.pointer().cast() }
    }

    #[doc(hidden)]
    fn address(&mut self) -> Address {
        // SAFETY: this is the address of a live value, and it is used as one of this type.
        unsafe { Address::from_word(std::ptr::from_mut(self).expose_provenance() as u64) }
    }
}

// SAFETY: a generator is two ints.
unsafe impl ScriptValue for Random {
    const NAME: &'static str = "random";
}

/// A script's string as the bytes that it is, which need not be UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes<B>(pub B);

/// All of a call's arguments as one string, made in the way that `print` makes one.
pub struct Formatted<'a>(pub &'a [u8]);

/// A type that a bound closure can take.
pub trait Parameter {
    type Item<'a>;
    /// `None` if the script passes nothing for it.
    #[doc(hidden)]
    fn declare() -> Option<(HostType, Passing)>;
    #[doc(hidden)]
    fn take<'a>(call: &'a Call<'a>) -> Outcome<Self::Item<'a>>;
}

macro_rules! parameters {
    ($($ty:ty => $item:ty: $declared:expr, |$call:ident| $take:expr;)*) => {$(
        impl Parameter for $ty {
            type Item<'a> = $item;

            fn declare() -> Option<(HostType, Passing)> {
                $declared.map(|ty| (ty, Passing::ConstReference))
            }

            fn take<'a>($call: &'a Call<'a>) -> Outcome<$item> {
                $take
            }
        }
    )*};
}

parameters! {
    &Call<'_> => &'a Call<'a>: None, |call| Ok(call);
    Bytes<&[u8]> => Bytes<&'a [u8]>: Some(HostType::String), |call| Ok(Bytes(call.next_address().block().bytes()));
    Formatted<'_> => Formatted<'a>: Some(HostType::Formatted), |call| Ok(Formatted(call.next_address().block().bytes()));
    &str => &'a str: Some(HostType::String), |call| {
        let text = std::str::from_utf8(call.next_address().block().bytes());
        text.map_err(|error| call.machine(|machine| machine.fail(format!("this string must be UTF-8, but byte {} is not", error.valid_up_to()))))
    };
    String => String: Some(HostType::String), |call| <&str>::take(call).map(str::to_owned);
    super::View<'_> => super::View<'a>: Some(HostType::Any), |call| Ok(super::View::new(call, call.next_wide()));
}

impl<T: ScriptValue> Parameter for &mut T {
    type Item<'a> = &'a mut T;

    fn declare() -> Option<(HostType, Passing)> {
        Some((HostType::Class(T::NAME.to_owned()), Passing::Reference))
    }

    fn take<'a>(call: &'a Call<'a>) -> Outcome<&'a mut T> {
        call.next_exclusive().map(T::at)
    }
}

/// Where a result that is not a scalar is constructed.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Destination(pub(super) Option<Place>);

/// A type that a bound closure can give.
pub trait Returned {
    #[doc(hidden)]
    fn declare() -> HostType;
    #[doc(hidden)]
    fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64>;
}

/// A result that can also be an element of an array.
pub trait Element: Returned {
    #[doc(hidden)]
    fn construct(self, machine: &mut Machine<'_>, place: Place) -> Outcome;
}

macro_rules! in_memory {
    ($(impl$(<$generic:ident: $bound:path>)? for $ty:ty: $declared:expr, |$this:ident, $machine:ident, $place:ident| $construct:expr;)*) => {$(
        impl$(<$generic: $bound>)? Returned for $ty {
            fn declare() -> HostType {
                $declared
            }

            fn give(self, call: &Call<'_>, Destination(place): Destination) -> Outcome<u64> {
                call.machine(|machine| self.construct(machine, place.ok_or(Stop)?)).map(|()| 0)
            }
        }

        impl$(<$generic: $bound>)? Element for $ty {
            fn construct(self, $machine: &mut Machine<'_>, $place: Place) -> Outcome {
                let $this = self;
                $construct
            }
        }
    )*};
}

in_memory! {
    impl for String: HostType::String, |text, machine, place| machine.new_string(place.address, text.as_bytes());
    impl for &'static str: HostType::String, |text, machine, place| machine.new_string(place.address, text.as_bytes());
    impl<B: AsRef<[u8]>> for Bytes<B>: HostType::String, |text, machine, place| machine.new_string(place.address, text.0.as_ref());
    impl for Random: HostType::Class(Self::NAME.to_owned()), |value, _machine, place| {
        let mut value = value;
        Ok(place.address.copy_from(value.address(), size_of::<Self>() as u64))
    };
    impl<T: Element> for Vec<T>: HostType::Array(Box::new(T::declare())), |items, machine, place| {
        let (block, element) = (machine.new_sequence(place, items.len() as u64)?, machine.types.element_of(place.ty).ok_or(Stop)?);
        for (index, item) in (0..).zip(items) {
            item.construct(machine, block.element(index, machine.types.size(element)).typed(element)).inspect_err(|_| machine.drop_value(place))?;
            block.set_length(index + 1);
        }
        Ok(())
    };
}

impl Returned for () {
    fn declare() -> HostType {
        HostType::Void
    }

    fn give(self, _: &Call<'_>, _: Destination) -> Outcome<u64> {
        Ok(0)
    }
}

/// An `Err` is an error that the script can catch.
impl<T: Returned, E: Display> Returned for Result<T, E> {
    fn declare() -> HostType {
        T::declare()
    }

    fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        match self {
            Ok(value) => value.give(call, destination),
            Err(error) => {
                let message = error.to_string();
                Err(call.machine(|machine| if machine.error.is_some() { Stop } else { machine.fail(message) }))
            }
        }
    }
}

/// The id that a program has for a type that a host declared.
fn type_id(machine: &Machine<'_>, ty: &HostType) -> Option<TypeId> {
    let types = machine.types;
    Some(match ty {
        HostType::Array(element) => types.find(&Type::Array(type_id(machine, element)?))?,
        HostType::Class(name) => types.classes.iter().find(|class| class.name == *name)?.value,
        _ => ty.plain()?,
    })
}

fn destination(call: &Call<'_>, result: &HostType) -> Destination {
    Destination(match result {
        HostType::Any => Some(call.next_wide()),
        HostType::String | HostType::Var | HostType::Array(_) | HostType::Class(_) => {
            let address = call.next_address();
            call.machine(|machine| type_id(machine, result)).map(|ty| address.typed(ty))
        }
        _ => None,
    })
}

#[doc(hidden)]
pub struct Erased(pub(super) Arc<HostFunction>);

/// A closure whose parameters and result scripts have types for. `Signature` only tells the closures apart.
pub trait IntoFunction<Signature> {
    #[doc(hidden)]
    fn into_function(self) -> (Vec<(HostType, Passing)>, HostType, Erased);
}

macro_rules! functions {
    ($first:ident $($rest:ident)*) => {
        functions!(@ $first $($rest)*);
        functions!($($rest)*);
    };
    () => {
        functions!(@);
    };
    (@ $($parameter:ident)*) => {
        impl<Closure, Gives, $($parameter,)*> IntoFunction<fn($($parameter),*) -> Gives> for Closure
        where
            Closure: Fn($($parameter),*) -> Gives + for<'a> Fn($($parameter::Item<'a>),*) -> Gives + Send + Sync + 'static,
            Gives: Returned,
            $($parameter: Parameter,)*
        {
            fn into_function(self) -> (Vec<(HostType, Passing)>, HostType, Erased) {
                /// Picks the second of the closure's two signatures.
                #[allow(non_snake_case, clippy::too_many_arguments)]
                fn apply<Gives, $($parameter,)*>(closure: impl Fn($($parameter),*) -> Gives, $($parameter: $parameter),*) -> Gives {
                    closure($($parameter),*)
                }
                let result = Gives::declare();
                let function = move |call: &Call<'_>| {
                    let destination = destination(call, &result);
                    apply(&self, $($parameter::take(call)?),*).give(call, destination)
                };
                let parameters: &[Option<(HostType, Passing)>] = &[$($parameter::declare()),*];
                (parameters.iter().flatten().cloned().collect(), Gives::declare(), Erased(Arc::new(function)))
            }
        }
    };
}

functions!(A B C D E F G H);
