//! Direct forms of functions on numbers and strings, which generated code calls as routines.
//!
//! A direct form sees nothing of the machine. Its result may be a piece of an argument, which is then copied straight
//! into the script's memory.

#![expect(unsafe_op_in_unsafe_fn, reason = "each operand is what typed code has computed for its declared type")]

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Passing, TypeId};
use smallvec::SmallVec;

use super::closure::{Erased, IntoFunction};
use super::parameter::Declared;
use crate::execute::{DECLINED, HostFunction, Machine, Operands, Routine};
use crate::host::Bindings;
use crate::memory::{Address, Allocator, Block};
use crate::value::{Outcome, text};

/// Binds a closure together with a *direct form*, which is tried first and costs little more than a call in Rust.
///
/// The direct form is a function with the same types in scripts, and no effect. It takes one to three of `i64`, `f64`
/// and `&[u8]`. It gives `Some` of what the closure would, or `None` to leave the call to the closure, which it must
/// do for an error, and for more than about [`MOST_DIRECT_BYTES`] of work.
pub struct Direct<Form, Closure>(pub Form, pub Closure);

pub const MOST_DIRECT_BYTES: usize = text::MOST_BYTES as usize;

/// A direct result that scripts see as an `array<string>`. Any pieces beyond `most` are left out.
pub struct Pieces<I> {
    pub most: usize,
    pub pieces: I,
}

/// A direct result that scripts see as a string, and that needs no allocation while it is short.
pub type TextBuffer = SmallVec<[u8; 128]>;

#[doc(hidden)]
pub trait DirectParameter {
    type Item<'a>;
    const DECLARED: (HostType, Passing);
    unsafe fn take<'a>(word: u64) -> Self::Item<'a>;
}

macro_rules! parameters {
    ($($ty:ty => $item:ty: $host:ident, $passing:ident, |$word:ident| $take:expr;)*) => {$(
        impl DirectParameter for $ty {
            type Item<'a> = $item;
            const DECLARED: (HostType, Passing) = (HostType::$host, Passing::$passing);

            #[inline(always)]
            unsafe fn take<'a>($word: u64) -> Self::Item<'a> {
                $take
            }
        }
    )*};
}

parameters! {
    i64 => i64: Int, Value, |word| word as i64;
    f64 => f64: Float, Value, |word| f64::from_bits(word);
    &[u8] => &'a [u8]: String, ConstReference, |word| Address::from_word(word).block().bytes();
}

#[doc(hidden)]
pub trait DirectResult {
    fn declare() -> HostType;
    /// Gives a scalar's word, or a new block.
    fn give(self, allocator: &mut Allocator) -> Option<u64>;
}

macro_rules! results {
    ($($ty:ty: $host:ident, |$value:ident, $allocator:tt| $give:expr;)*) => {$(
        impl DirectResult for $ty {
            fn declare() -> HostType {
                HostType::$host
            }

            #[inline(always)]
            fn give(self, $allocator: &mut Allocator) -> Option<u64> {
                let $value = self;
                Some($give)
            }
        }
    )*};
}

results! {
    bool: Bool, |value, _| value.into();
    i64: Int, |value, _| value as u64;
    f64: Float, |value, _| value.to_bits();
    &[u8]: String, |text, allocator| new_text(text, allocator)?.to_word();
    TextBuffer: String, |text, allocator| new_text(&text, allocator)?.to_word();
}

#[inline(always)]
fn new_text(bytes: &[u8], allocator: &mut Allocator) -> Option<Block> {
    if bytes.len() > MOST_DIRECT_BYTES {
        return None;
    }
    text::new(allocator, bytes).or_else(|| allocator.refuse_again())
}

impl<'a, I: Iterator<Item = &'a [u8]>> DirectResult for Pieces<I> {
    fn declare() -> HostType {
        HostType::Array(Box::new(HostType::String))
    }

    #[inline(always)]
    fn give(self, allocator: &mut Allocator) -> Option<u64> {
        const STRIDE: u32 = size_of::<u64>() as u32;
        let capacity = self.most as u64;
        let array = Block::new_sequence(allocator, capacity, capacity.checked_mul(STRIDE.into())?);
        let array = array.or_else(|| allocator.refuse_again())?;
        // SAFETY: the array is new, has room for each piece that is taken, and holds only new strings up to its length.
        unsafe {
            for (index, piece) in (0..capacity).zip(self.pieces) {
                let Some(text) = new_text(piece, allocator) else {
                    let made = (0..index).map(|index| array.element(index, STRIDE).block());
                    made.filter(|text| text.is_unique()).for_each(|text| text.free_sequence(allocator));
                    array.free_sequence(allocator);
                    return None;
                };
                array.element(index, STRIDE).set_block(text);
                array.set_length(index + 1);
            }
        }
        Some(array.to_word())
    }
}

/// A direct form, for strings that live for `'a`. `Parameters` only tells the forms apart.
#[doc(hidden)]
pub trait DirectForm<'a, Parameters> {
    fn declare() -> (Vec<(HostType, Passing)>, HostType);
    /// # Safety
    /// The words must be the operands for the parameters, and their strings must stay as they are for `'a`.
    unsafe fn apply(&self, words: [u64; 3], allocator: &mut Allocator) -> Option<u64>;
}

/// Tells [`Direct`] from closures, among the signatures that [`IntoFunction`] is implemented for.
#[doc(hidden)]
pub struct DirectSignature<Form, Closure>(PhantomData<(Form, Closure)>);

macro_rules! forms {
    ($(($($parameter:ident $at:literal),*))*) => {$(
        impl<'a, Form, Gives: DirectResult, $($parameter: DirectParameter),*> DirectForm<'a, ($($parameter,)*)> for Form
        where
            Form: Fn($($parameter::Item<'a>),*) -> Option<Gives>,
        {
            fn declare() -> (Vec<(HostType, Passing)>, HostType) {
                (vec![$($parameter::DECLARED),*], Gives::declare())
            }

            #[inline(always)]
            unsafe fn apply(&self, words: [u64; 3], allocator: &mut Allocator) -> Option<u64> {
                self($($parameter::take(words[$at])),*)?.give(allocator)
            }
        }

        impl<Form, Closure, Signature, Gives, $($parameter),*>
            IntoFunction<DirectSignature<fn($($parameter),*) -> Gives, Signature>> for Direct<Form, Closure>
        where
            Form: Fn($($parameter),*) -> Gives + for<'a> DirectForm<'a, ($($parameter,)*)> + Copy + Send + Sync + 'static,
            Closure: IntoFunction<Signature>,
        {
            fn into_function(self, bindings: &mut Bindings) -> Erased {
                with_form::<Form, ($($parameter,)*)>(self.1.into_function(bindings))
            }
        }
    )*};
}

forms!((A 0) (A 0, B 1) (A 0, B 1, C 2));

/// # Panics
/// If the form's types are not the closure's.
fn with_form<Form: for<'a> DirectForm<'a, Parameters> + Copy, Parameters>(mut erased: Erased) -> Erased {
    let (parameters, result) = Form::declare();
    let operands = erased.parameters.iter().filter(|declared| !matches!(declared, Declared::Call));
    let is_same = |(declared, own): (&Declared, &(HostType, Passing))| matches!(declared, Declared::Operand(ty, passing) if (ty, passing) == (&own.0, &own.1));
    let agrees = operands.clone().count() == parameters.len() && operands.zip(&parameters).all(is_same);
    assert!(agrees && result == erased.result, "a direct form has other types than its closure");
    erased.function = Arc::new(Both { routine: routine::<Form, Parameters>, closure: erased.function });
    erased
}

struct Both {
    routine: Routine,
    closure: Arc<dyn HostFunction>,
}

impl HostFunction for Both {
    unsafe fn call(&self, machine: &mut Machine<'_>, operands: Operands<'_>, types: &[TypeId]) -> Outcome<u64> {
        self.closure.call(machine, operands, types)
    }

    fn routine(&self) -> Option<Routine> {
        Some(self.routine)
    }
}

unsafe extern "C" fn routine<Form, Parameters>(allocator: &mut Allocator, first: u64, second: u64, third: u64) -> u64
where
    Form: for<'a> DirectForm<'a, Parameters> + Copy,
{
    const { assert!(size_of::<Form>() == 0, "a direct form captures nothing") };
    // SAFETY: a `Form` has been bound, it may be copied, and it has no bytes.
    let form = unsafe { std::ptr::dangling::<Form>().read() };
    let outcome = catch_unwind(AssertUnwindSafe(|| form.apply([first, second, third], allocator)));
    outcome.ok().flatten().unwrap_or(DECLINED)
}
