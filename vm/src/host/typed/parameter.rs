//! What a bound closure can take.

#![expect(unsafe_op_in_unsafe_fn, reason = "each `take` reads one operand, which its caller vouches for")]

use std::any::Any;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Passing, TypeId};

use super::handles::Reentry;
use super::invoke::from_word;
use super::plain::plain_slice;
use super::values::type_of;
use crate::host::dynamic::Loan;
use crate::host::{Bytes, Call, FromScript, View};
use crate::memory::Address;
use crate::value::{Outcome, Place};

/// All of a call's arguments as one string, made in the way that `print` makes one.
pub struct Formatted<'a>(pub &'a [u8]);

/// What a parameter stands for.
#[doc(hidden)]
#[derive(Clone)]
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
    /// # Safety
    /// `declared` must be what `declare` gave, and the call's next operand must be the one for it.
    #[doc(hidden)]
    unsafe fn take<'a>(call: &'a Call<'a>, declared: &Declared) -> Outcome<Self::Item<'a>>;
}

impl<T: FromScript> Parameter<ByValue> for T {
    type Item<'a> = T;

    fn declare() -> Declared {
        let ty = T::declare();
        let is_word = ty.plain().is_some_and(|ty| ty <= TypeId::UINT8);
        Declared::Operand(ty, if is_word { Passing::Value } else { Passing::ConstReference })
    }

    #[inline(always)]
    unsafe fn take<'a>(call: &'a Call<'a>, declared: &Declared) -> Outcome<T> {
        // The host's `declare` is not asked again, since it might give another answer.
        let value = match (T::NUMBER, declared) {
            (Some(number), _) => from_word(call, call.next_word(), number.0),
            (_, Declared::Operand(ty, Passing::Value)) => {
                from_word(call, call.next_word(), ty.plain().unwrap_or_default())
            }
            (_, Declared::Operand(HostType::Any, _)) => T::from_script(View::new(call, call.next_wide())),
            _ => T::from_script(View::new(call, call.next_place())),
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
            unsafe fn take<'a>($call: &'a Call<'a>, _: &Declared) -> Outcome<$item> {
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
    View<'_> => View<'a>: read(HostType::Any), |call| {
        call.start_viewing();
        Ok(View::new(call, call.next_wide()))
    };
}

impl<T: Copy + Send + Sync + 'static> Parameter for &[T] {
    type Item<'a> = &'a [T];

    fn declare() -> Declared {
        read(HostType::Array(Box::new(type_of::<T>())))
    }

    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<&'a [T]> {
        let array = call.next_place();
        let slice = call.machine(|machine| plain_slice::<T>(machine, array))?;
        // SAFETY: the array is held for the call.
        Ok(unsafe { slice.as_ref() })
    }
}

impl<T: Copy + Send + Sync + 'static> Parameter for &mut [T] {
    type Item<'a> = &'a mut [T];

    fn declare() -> Declared {
        Declared::Operand(HostType::Array(Box::new(type_of::<T>())), Passing::Reference)
    }

    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<&'a mut [T]> {
        let array = call.next_place();
        let block = call.machine(|machine| machine.values().unshare(array))?;
        call.claim(block.data(), block.length() * size_of::<T>() as u64)?;
        let mut slice = call.machine(|machine| plain_slice::<T>(machine, array))?;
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
    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<&'a T> {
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
    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<&'a mut T> {
        // SAFETY: the value is claimed or locked until the call ends.
        borrow(call, true).map(|value| unsafe { &mut *value })
    }
}

/// A value that was not aligned as Rust needs it. It goes back to where it came from, if it may have been written.
struct Aligned<T>(std::mem::ManuallyDrop<T>, Option<Address>);

impl<T> Drop for Aligned<T> {
    fn drop(&mut self) {
        let Some(home) = self.1 else { return };
        // SAFETY: the place holds a `T`, is still claimed, and such a type is plain bytes.
        unsafe { home.pointer().cast::<T>().write_unaligned(std::ptr::read(&*self.0)) };
    }
}

/// The next operand as a `T`, which the compiler has matched it with.
#[inline]
unsafe fn borrow<T: Any>(call: &Call<'_>, is_written: bool) -> Outcome<*mut T> {
    if !is_written && call.next_type() <= TypeId::UINT8 {
        return Err(call.fail("a host function takes a number by value, or as &mut"));
    }
    let Place { address, ty } = call.next_place();
    if call.types().cell == Some(ty) {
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
