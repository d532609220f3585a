//! What a bound closure can take and give, and how it becomes a host function.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Passing, TypeId};

use super::call::Loan;
use super::values::{scalar_type, type_of};
use super::{Bytes, Call, FromScript, HostFunction, IntoScript, Reentry, Slot, View};
use crate::Random;
use crate::control::error::{Outcome, Stop};
use crate::memory::{Address, Place};

/// A plain value that scripts hold, copy and drop as bytes, and see nothing of.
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

impl Returned for Random {
    fn declare() -> HostType {
        type_of::<Self>()
    }

    fn give(mut self, _: &Call<'_>, Destination(place): Destination) -> Outcome<u64> {
        place.ok_or(Stop)?.address.copy_from(self.address(), size_of::<Self>() as u64);
        Ok(0)
    }
}

/// All of a call's arguments as one string, made in the way that `print` makes one.
pub struct Formatted<'a>(pub &'a [u8]);

/// What a parameter stands for.
#[doc(hidden)]
pub enum Declared {
    Operand(HostType, Passing),
    Call,
    Reentry,
}

/// These keep apart the families of types that can be parameters.
#[doc(hidden)]
pub struct ByValue;
#[doc(hidden)]
pub struct ByReference;

/// A type that a bound closure can take.
#[diagnostic::on_unimplemented(
    note = "take a number, a string, a slice, a reference to a declared type, or a `FromScript` value"
)]
pub trait Parameter<Family = ()> {
    #[doc(hidden)]
    type Item<'a>;
    #[doc(hidden)]
    fn declare() -> Declared;
    #[doc(hidden)]
    fn take<'a>(call: &'a Call<'a>) -> Outcome<Self::Item<'a>>;
}

impl<T: FromScript> Parameter<ByValue> for T {
    type Item<'a> = T;

    fn declare() -> Declared {
        Declared::Operand(
            T::declare(),
            if scalar_type::<T>().is_some() { Passing::Value } else { Passing::ConstReference },
        )
    }

    #[inline(always)]
    fn take<'a>(call: &'a Call<'a>) -> Outcome<T> {
        let value = match scalar_type::<T>() {
            Some(scalar) => super::invoke::from_word(call, call.next_word(), scalar),
            None if T::declare() == HostType::Any => T::from_script(View::new(call, call.next_wide())),
            None => T::from_script(View::new(call, call.next_place())),
        };
        value.map_err(|error| call.fail(error))
    }
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str, String> {
    std::str::from_utf8(bytes)
        .map_err(|error| format!("this string must be UTF-8, but byte {} is not", error.valid_up_to()))
}

macro_rules! parameters {
    ($($ty:ty => $item:ty: $declared:expr, |$call:ident| $take:expr;)*) => {$(
        impl Parameter for $ty {
            type Item<'a> = $item;

            fn declare() -> Declared {
                $declared
            }

            #[inline]
            fn take<'a>($call: &'a Call<'a>) -> Outcome<$item> {
                $take
            }
        }
    )*};
}

fn read(ty: HostType) -> Declared {
    Declared::Operand(ty, Passing::ConstReference)
}

parameters! {
    &Call<'_> => &'a Call<'a>: Declared::Call, |call| Ok(call);
    Reentry<'_> => Reentry<'a>: Declared::Reentry, |call| Ok(Reentry(call));
    Bytes<&[u8]> => Bytes<&'a [u8]>: read(HostType::String), |call| call.next_text().map(Bytes);
    Formatted<'_> => Formatted<'a>: read(HostType::Formatted), |call| call.next_text().map(Formatted);
    &str => &'a str: read(HostType::String), |call| utf8(call.next_text()?).map_err(|error| call.fail(error));
    View<'_> => View<'a>: read(HostType::Any), |call| Ok(View::new(call, call.next_wide()));
}

impl<T: Copy + Send + Sync + 'static> Parameter for &[T] {
    type Item<'a> = &'a [T];

    fn declare() -> Declared {
        read(HostType::Array(Box::new(type_of::<T>())))
    }

    fn take<'a>(call: &'a Call<'a>) -> Outcome<&'a [T]> {
        let array = call.next_place();
        let slice = call.machine(|machine| machine.plain_slice::<T>(array))?;
        // SAFETY: the array is held for the call.
        Ok(unsafe { slice.as_ref() })
    }
}

impl<T: Copy + Send + Sync + 'static> Parameter for &mut [T] {
    type Item<'a> = &'a mut [T];

    fn declare() -> Declared {
        Declared::Operand(HostType::Array(Box::new(type_of::<T>())), Passing::Reference)
    }

    fn take<'a>(call: &'a Call<'a>) -> Outcome<&'a mut [T]> {
        let array = call.next_place();
        let block = call.machine(|machine| machine.unshare(array))?;
        call.claim(block.data(), block.length() * size_of::<T>() as u64)?;
        let mut slice = call.machine(|machine| machine.plain_slice::<T>(array))?;
        // SAFETY: the block is the array's alone, no other parameter has claimed it, and no script code runs meanwhile.
        Ok(unsafe { slice.as_mut() })
    }
}

/// A number, a struct or an object of the host's.
impl<T: Any + Send + Sync> Parameter<ByReference> for &T {
    type Item<'a> = &'a T;

    fn declare() -> Declared {
        read(type_of::<T>())
    }

    #[inline]
    fn take<'a>(call: &'a Call<'a>) -> Outcome<&'a T> {
        // SAFETY: the value is held or locked until the call ends.
        borrow(call, false).map(|value| unsafe { &*value })
    }
}

impl<T: Any + Send + Sync> Parameter<ByReference> for &mut T {
    type Item<'a> = &'a mut T;

    fn declare() -> Declared {
        Declared::Operand(type_of::<T>(), Passing::Reference)
    }

    #[inline]
    fn take<'a>(call: &'a Call<'a>) -> Outcome<&'a mut T> {
        // SAFETY: the value is claimed or locked until the call ends.
        borrow(call, true).map(|value| unsafe { &mut *value })
    }
}

/// A value that was not aligned as Rust needs it. It goes back to where it came from, if it may have been written.
struct Aligned<T>(std::mem::ManuallyDrop<T>, Option<Address>);

impl<T> Drop for Aligned<T> {
    fn drop(&mut self) {
        // SAFETY: the place holds a `T`, is still claimed, and such a type is plain bytes.
        self.1
            .into_iter()
            .for_each(|home| unsafe { home.pointer().cast::<T>().write_unaligned(std::ptr::read(&*self.0)) });
    }
}

/// The next operand as a `T`, which the compiler has matched it with.
#[inline]
fn borrow<T: Any>(call: &Call<'_>, is_written: bool) -> Outcome<*mut T> {
    if !is_written && call.next_type() <= TypeId::UINT8 {
        return Err(call.fail("a host function takes a number by value, or as &mut"));
    }
    let Place { address, ty } = call.next_place();
    if call.machine(|machine| machine.types.cell) == Some(ty) {
        return super::object::lock(call, address, is_written);
    }
    if is_written {
        call.claim(address, size_of::<T>() as u64)?;
    }
    let pointer = address.pointer().cast::<T>();
    if pointer.is_aligned() {
        return Ok(pointer);
    }
    // SAFETY: a `T` is here. Only a plain struct can be out of line, and its bytes may be copied.
    let copy = std::mem::ManuallyDrop::new(unsafe { pointer.read_unaligned() });
    let mut copy = Box::new(Aligned(copy, is_written.then_some(address)));
    let pointer = std::ptr::from_mut(&mut *copy.0);
    call.keep(Loan::Copied(copy));
    Ok(pointer)
}

/// Where a result that is not a scalar is constructed.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Destination(pub(super) Option<Place>);

/// A type that a bound closure can give.
#[diagnostic::on_unimplemented(
    note = "give an `IntoScript` value or `()`, or a `Result` of one; wrap a host's object in `Object::new`"
)]
pub trait Returned {
    #[doc(hidden)]
    fn declare() -> HostType;
    #[doc(hidden)]
    fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64>;
}

impl<T: IntoScript> Returned for T {
    fn declare() -> HostType {
        T::declare()
    }

    #[inline(always)]
    fn give(self, call: &Call<'_>, Destination(place): Destination) -> Outcome<u64> {
        match place.filter(|_| T::NUMBER.is_none()) {
            Some(place) => Slot::construct(call, place, |slot| self.into_script(slot)).map(|()| 0),
            None => super::invoke::to_word(call, self, scalar_type::<T>().ok_or(Stop)?),
        }
    }
}

impl Returned for &'static str {
    fn declare() -> HostType {
        HostType::String
    }

    fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        Bytes(self).give(call, destination)
    }
}

impl Returned for () {
    fn declare() -> HostType {
        HostType::Void
    }

    #[inline]
    fn give(self, _: &Call<'_>, _: Destination) -> Outcome<u64> {
        Ok(0)
    }
}

/// An `Err` is an error that the script can catch.
impl<T: Returned, E: Display> Returned for Result<T, E> {
    fn declare() -> HostType {
        T::declare()
    }

    #[inline]
    fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        self.map_err(|error| call.fail(error))?.give(call, destination)
    }
}

/// A closure with its types erased.
#[doc(hidden)]
pub struct Erased {
    pub(super) parameters: Vec<Declared>,
    pub(super) result: HostType,
    pub(super) function: Arc<HostFunction>,
}

impl Erased {
    /// How many operands come before those for its parameters.
    pub(super) fn result_operands(&self) -> usize {
        result_operands(&self.result)
    }
}

/// A scalar takes none, and a value of any type takes its address and its type.
fn result_operands(result: &HostType) -> usize {
    usize::from(result.plain().is_none_or(|ty| ty > TypeId::VOID)) + usize::from(*result == HostType::Any)
}

/// A closure whose parameters scripts have types for. `Signature` only tells the closures apart.
pub trait Closure<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    type Gives;
    #[doc(hidden)]
    fn parameters() -> Vec<Declared>;
    #[doc(hidden)]
    fn apply(&self, call: &Call<'_>) -> Outcome<Self::Gives>;
}

/// A closure whose result has a type in scripts as well.
pub trait IntoFunction<Signature> {
    #[doc(hidden)]
    fn into_function(self) -> Erased;
}

impl<Signature, F: Closure<Signature, Gives: Returned>> IntoFunction<Signature> for F {
    fn into_function(self) -> Erased {
        let result = F::Gives::declare();
        let operands = result_operands(&result);
        let function = move |call: &Call<'_>| {
            let destination = (operands > 0).then(|| if operands > 1 { call.next_wide() } else { call.next_place() });
            self.apply(call)?.give(call, Destination(destination))
        };
        Erased { parameters: F::parameters(), result, function: Arc::new(function) }
    }
}

macro_rules! closures {
    ($first:ident $family:ident $($rest:ident)*) => {
        closures!(@ $first $family $($rest)*);
        closures!($($rest)*);
    };
    () => {
        closures!(@);
    };
    (@ $($parameter:ident $family:ident)*) => {
        impl<Function, Gives, $($parameter, $family,)*> Closure<fn($(($parameter, $family)),*) -> Gives> for Function
        where
            Function: Fn($($parameter),*) -> Gives + for<'a> Fn($($parameter::Item<'a>),*) -> Gives + Send + Sync + 'static,
            $($parameter: Parameter<$family>,)*
        {
            type Gives = Gives;

            fn parameters() -> Vec<Declared> {
                vec![$($parameter::declare()),*]
            }

            #[inline(always)]
            fn apply(&self, _call: &Call<'_>) -> Outcome<Gives> {
                /// Picks the second of the closure's two signatures.
                #[allow(non_snake_case, clippy::too_many_arguments)]
                fn apply<Gives, $($parameter,)*>(closure: impl Fn($($parameter),*) -> Gives, $($parameter: $parameter),*) -> Gives {
                    closure($($parameter),*)
                }
                Ok(apply(self, $($parameter::take(_call)?),*))
            }
        }
    };
}

closures!(A FA B FB C FC D FD E FE F FF G FG H FH);
