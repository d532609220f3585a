//! What a bound closure can take.

#![expect(unsafe_op_in_unsafe_fn, reason = "each `take` reads one operand, which its caller vouches for")]

use std::any::Any;
use std::marker::PhantomData;
use std::ptr::NonNull;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Passing, TypeId};

use super::handles::Reentry;
use super::invoke::from_word;
use super::plain::plain_slice;
use super::quick::QuickOperands;
use super::values::type_of;
use super::world::{WorldUse, lent_world, world_of};
use crate::host::dynamic::Loan;
use crate::host::{Bindings, Bytes, Call, FromScript, InPlace, ScriptType, View};
use crate::memory::Address;
use crate::value::{Outcome, Place, Stop};

/// All of a call's arguments as one string, made in the way that `print` makes one.
pub struct Formatted<'a>(pub &'a [u8]);

/// What a parameter stands for.
#[doc(hidden)]
#[derive(Clone)]
pub enum Declared {
    Operand(HostType, Passing),
    TypeArgument(HostType),
    Call,
    /// With what the same function does with the world.
    Reentry(WorldUse),
    World(WorldUse),
}

impl Declared {
    /// How many operands a call has for it.
    pub(super) fn operands(&self) -> usize {
        match self {
            Self::Operand(HostType::Any, _) => 2,
            Self::Operand(..) => 1,
            _ => 0,
        }
    }

    /// Completes the parameters of one function with what each must know about the others.
    pub(super) fn together(mut parameters: Vec<Self>) -> Vec<Self> {
        let world_use = WorldUse::of(&parameters);
        for parameter in &mut parameters {
            if let Self::Reentry(own) = parameter {
                *own = world_use;
            }
        }
        parameters
    }
}

/// A parameter that a call spells as its type argument. So `get<Unit>(id)` and `get<Tower>(id)` can be two overloads.
pub struct TypeArgument<T>(PhantomData<fn() -> T>);

impl<T: ScriptType> Parameter for TypeArgument<T> {
    type Item<'a> = Self;

    fn declare(bindings: &mut Bindings) -> Declared {
        T::declare_types(bindings);
        Declared::TypeArgument(T::declare())
    }

    unsafe fn take<'a>(_: &'a Call<'a>, _: &Declared) -> Outcome<Self> {
        Ok(Self(PhantomData))
    }
}

impl Parameter for Reentry<'_> {
    type Item<'a> = Reentry<'a>;

    fn declare(_: &mut Bindings) -> Declared {
        Declared::Reentry(WorldUse::Nothing)
    }

    unsafe fn take<'a>(call: &'a Call<'a>, declared: &Declared) -> Outcome<Reentry<'a>> {
        let Declared::Reentry(world_use) = declared else { return Err(Stop) };
        Ok(Reentry { call, world: world_use.leaves(call.machine(|machine| machine.shared.limits.world.get())) })
    }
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
    fn declare(bindings: &mut Bindings) -> Declared;
    /// # Safety
    /// `declared` must be what `declare` gave, and the call's next operand must be the one for it.
    #[doc(hidden)]
    unsafe fn take<'a>(call: &'a Call<'a>, declared: &Declared) -> Outcome<Self::Item<'a>>;
    /// Whether it is a number or the world.
    #[doc(hidden)]
    fn is_quick(_: &Declared) -> bool {
        false
    }
    /// `None` where `take` would fail.
    ///
    /// # Safety
    /// As for `take`, and `is_quick` must hold. The value must not outlast the call.
    #[doc(hidden)]
    unsafe fn take_quickly<'a>(_: &mut QuickOperands<'_, '_>) -> Option<Self::Item<'a>> {
        None
    }
}

impl<T: FromScript> Parameter<ByValue> for T {
    type Item<'a> = T;

    fn declare(bindings: &mut Bindings) -> Declared {
        T::declare_types(bindings);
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
            // A plain enum comes as a word.
            _ if let ty = call.next_type()
                && call.types().is_scalar(ty) =>
            {
                from_word(call, call.next_word(), ty)
            }
            _ => T::from_script(View::new(call, call.next_place())),
        };
        value.map_err(|error| call.fail(error))
    }

    fn is_quick(declared: &Declared) -> bool {
        T::NUMBER.is_some() && matches!(declared, Declared::Operand(_, Passing::Value))
    }

    #[inline(always)]
    unsafe fn take_quickly<'a>(operands: &mut QuickOperands<'_, '_>) -> Option<Self::Item<'a>> {
        T::from_word(operands.next_word(), T::NUMBER?)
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

            fn declare(_: &mut Bindings) -> Declared {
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

    fn declare(_: &mut Bindings) -> Declared {
        read(HostType::Array(Box::new(type_of::<T>())))
    }

    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<&'a [T]> {
        let array = call.next_place();
        let slice = call.machine(|machine| plain_slice::<T>(machine, array))?;
        if slice.is_empty() {
            return Ok(&[]);
        }
        let first = call.with_standard_nans(InPlace::of(call, array))?;
        // SAFETY: the array, or its copy, is held for the call.
        Ok(unsafe { std::slice::from_raw_parts(first.pointer().cast(), slice.len()) })
    }
}

/// An array of floats whose NaNs keep their bits, for a function that treats all NaNs alike and takes so little time
/// that a search for them would show.
pub struct AnyNans<'a>(pub &'a [f64]);

impl Parameter for AnyNans<'_> {
    type Item<'a> = AnyNans<'a>;

    fn declare(bindings: &mut Bindings) -> Declared {
        <&[f64] as Parameter>::declare(bindings)
    }

    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<AnyNans<'a>> {
        let array = call.next_place();
        let slice = call.machine(|machine| plain_slice::<f64>(machine, array))?;
        // SAFETY: the array is held for the call.
        Ok(AnyNans(unsafe { slice.as_ref() }))
    }
}

impl<T: Copy + Send + Sync + 'static> Parameter for &mut [T] {
    type Item<'a> = &'a mut [T];

    fn declare(_: &mut Bindings) -> Declared {
        Declared::Operand(HostType::Array(Box::new(type_of::<T>())), Passing::Reference)
    }

    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<&'a mut [T]> {
        let array = call.next_place();
        let block = call.machine(|machine| machine.values().unshare(array))?;
        call.claim(block.data(), block.length() * size_of::<T>() as u64)?;
        let mut slice = call.machine(|machine| plain_slice::<T>(machine, array))?;
        call.standardize_nans(InPlace::of(call, array));
        // SAFETY: the block is the array's alone, no other parameter has claimed it, and no script code runs meanwhile.
        Ok(unsafe { slice.as_mut() })
    }
}

/// A number, a struct or an object of the host's, or its world.
impl<T: Any + Send + Sync> Parameter<ByReference> for &T {
    type Item<'a> = &'a T;

    fn declare(bindings: &mut Bindings) -> Declared {
        if bindings.is_world::<T>() { Declared::World(WorldUse::Reads) } else { read(type_of::<T>()) }
    }

    #[inline(always)]
    unsafe fn take<'a>(call: &'a Call<'a>, declared: &Declared) -> Outcome<&'a T> {
        // SAFETY: the value is held, locked or lent until the call ends.
        borrow_any(call, declared, false).map(|value| unsafe { &*value })
    }

    fn is_quick(declared: &Declared) -> bool {
        matches!(declared, Declared::World(_))
    }

    #[inline(always)]
    unsafe fn take_quickly<'a>(operands: &mut QuickOperands<'_, '_>) -> Option<Self::Item<'a>> {
        // SAFETY: as in `take`.
        world_of::<T>(operands.machine, false).map(|world| unsafe { world.as_ref() })
    }
}

impl<T: Any + Send + Sync> Parameter<ByReference> for &mut T {
    type Item<'a> = &'a mut T;

    fn declare(bindings: &mut Bindings) -> Declared {
        match bindings.is_world::<T>() {
            true => Declared::World(WorldUse::Writes),
            false => Declared::Operand(type_of::<T>(), Passing::Reference),
        }
    }

    #[inline(always)]
    unsafe fn take<'a>(call: &'a Call<'a>, declared: &Declared) -> Outcome<&'a mut T> {
        // SAFETY: the value is claimed or locked until the call ends. If it is the world, no other parameter takes it,
        // no other thread is running the script, and a call back into the script goes without it.
        borrow_any(call, declared, true).map(|value| unsafe { &mut *value })
    }

    fn is_quick(declared: &Declared) -> bool {
        matches!(declared, Declared::World(_))
    }

    #[inline(always)]
    unsafe fn take_quickly<'a>(operands: &mut QuickOperands<'_, '_>) -> Option<Self::Item<'a>> {
        // SAFETY: as in `take`.
        world_of::<T>(operands.machine, true).map(|mut world| unsafe { world.as_mut() })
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

#[inline(always)]
unsafe fn borrow_any<T: Any>(call: &Call<'_>, declared: &Declared, is_written: bool) -> Outcome<*mut T> {
    match declared {
        Declared::World(_) => lent_world(call, is_written).map(NonNull::as_ptr),
        _ => borrow(call, is_written),
    }
}

/// The next operand as a `T`, which the compiler has matched it with.
#[inline]
unsafe fn borrow<T: Any>(call: &Call<'_>, is_written: bool) -> Outcome<*mut T> {
    if !is_written && call.next_type() <= TypeId::UINT8 {
        return Err(call.fail("a host function takes a number by value, or as &mut"));
    }
    let first @ Place { mut address, ty } = call.next_place();
    if call.types().cell == Some(ty) {
        return super::object::lock(call, address, is_written);
    }
    if is_written {
        call.claim(address, size_of::<T>() as u64)?;
        call.standardize_nans(InPlace { first, count: 1 });
    } else {
        address = call.with_standard_nans(InPlace { first, count: 1 })?;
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
