//! Calling script code with Rust's values: converting or lending each argument, and converting the result.
//!
//! A lent slice becomes a block that lives on the caller's stack and whose elements are the host's. It is pinned, so it
//! cannot be resized or replaced, and a copy of it is made at once. Nothing can therefore refer to it after the call.

use abreast_compiler::interface::HostType;
use abreast_compiler::ir::{FuncId, Module, Role};
use abreast_compiler::types::{Passing, Signature, Type, TypeId};
use smallvec::SmallVec;

use super::values::type_of;
use super::{Bytes, Call, Fallible, FromScript, IntoScript, Slot, View};
use crate::control::error::{Outcome, Stop};
use crate::execute::executable::Executable;
use crate::memory::{Address, Block, Place};

/// A value as a scalar of the script's.
#[inline(always)]
pub(super) fn to_word<T: IntoScript>(call: &Call<'_>, value: T, ty: TypeId) -> Outcome<u64> {
    value.to_word(ty).map(Ok).unwrap_or_else(|| {
        let mut room = [0];
        let place = Address::of(&mut room).typed(ty);
        Slot::construct(call, place, |slot| value.into_script(slot))?;
        Ok(call.machine(|machine| place.scalar(machine.types)))
    })
}

#[inline(always)]
pub(super) fn from_word<T: FromScript>(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<T> {
    T::from_word(word, ty).map(Ok).unwrap_or_else(|| {
        let mut room = [0];
        let place = Address::of(&mut room).typed(ty);
        call.machine(|machine| place.set_scalar(machine.types, word));
        T::from_script(View::new(call, place))
    })
}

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

/// What the host can pass to a script: an [`IntoScript`] value, a `&str`, or a slice of numbers or plain structs.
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

impl<T: IntoScript> Argument for T {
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
        value.to_word(ty)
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

impl<A: Argument> Arguments for A {
    type Passed<'a> = A::Passed<'a>;

    fn declare() -> Vec<(HostType, Handed)> {
        vec![A::declare()]
    }

    #[inline]
    fn pass(value: Self::Passed<'_>, to: &mut Passage<'_>) -> Outcome {
        A::pass(value, to)
    }

    #[inline(always)]
    fn to_words(value: &Self::Passed<'_>, mut ty: impl FnMut() -> Option<TypeId>) -> Option<impl AsRef<[u64]>> {
        Some([A::to_word(value, ty()?)?])
    }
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
    #[doc(hidden)]
    fn from_word(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<Self>;
    #[doc(hidden)]
    fn from_view(view: View<'_>) -> Fallible<Self>;
}

impl<T: FromScript> Output for T {
    fn declare() -> HostType {
        T::declare()
    }

    #[inline]
    fn from_word(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<Self> {
        from_word(call, word, ty)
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
    fn from_word(_: &Call<'_>, _: u64, _: TypeId) -> Fallible {
        Ok(())
    }

    fn from_view(_: View<'_>) -> Fallible {
        Ok(())
    }
}

impl Executable {
    /// Whether values of a Rust type can stand for those of a script's. What a `var` holds is checked when it is met.
    pub(super) fn fits(&self, host: &HostType, ty: TypeId) -> bool {
        let types = &self.program.module.types;
        match (host, &types[ty.as_read()]) {
            (HostType::Void, Type::Void) => true,
            (HostType::Void, _) | (_, Type::Void) => false,
            (HostType::Any | HostType::Var, _) | (_, Type::Var) => true,
            (HostType::Int | HostType::Int32 | HostType::Uint32 | HostType::Uint8, Type::Int) => true,
            (HostType::Float | HostType::Float32, Type::Float | Type::Float32) => true,
            (HostType::String, Type::Enum(_) | Type::Char) => true,
            (HostType::Array(host), &Type::Array(element)) | (HostType::Coroutine(host), &Type::Coroutine(element)) => {
                self.fits(host, element)
            }
            (HostType::Map(host_key, host), &Type::Map(key, value)) => {
                self.fits(host_key, key) && self.fits(host, value)
            }
            (HostType::Function(parameters, result), Type::Function(signature)) => {
                parameters.len() == signature.parameters.len()
                    && parameters.iter().zip(&signature.parameters).all(|(host, own)| self.fits(host, own.0))
                    && self.fits(result, signature.result)
            }
            _ => self.exact_type(host) == Some(ty),
        }
    }

    fn exact_type(&self, host: &HostType) -> Option<TypeId> {
        match host {
            HostType::Array(element) => self.program.module.types.find(&Type::Array(self.exact_type(element)?)),
            HostType::Class(key) => {
                let number = self.program.interface.classes.iter().position(|class| class.key == *key)?;
                self.host_classes.get(number).map(|class| class.ty)
            }
            _ => host.plain(),
        }
    }

    /// Whether script code with a signature can be called with these types. `writes` says which parameters it writes.
    pub(super) fn can_call<A: Arguments, R: Output>(
        &self,
        signature: &Signature,
        writes: impl Fn(usize) -> bool,
    ) -> bool {
        let arguments = A::declare();
        let takes = |at: usize| {
            let ((host, handed), (ty, passing)) = (&arguments[at], signature.parameters[at]);
            match handed {
                // The write to a copy would be lost.
                Handed::Copied => self.fits(host, ty) && !writes(at),
                Handed::Lent => self.exact_type(host) == Some(ty) && !writes(at),
                Handed::LentToWrite => self.exact_type(host) == Some(ty) && passing != Passing::Value,
            }
        };
        arguments.len() == signature.parameters.len()
            && (0..arguments.len()).all(takes)
            && self.fits(&R::declare(), signature.result)
    }
}

/// The arguments of one call, as they are made.
#[doc(hidden)]
pub struct Passage<'p> {
    call: &'p Call<'p>,
    /// The types and the roles of the parameters that are still to come.
    types: std::slice::Iter<'p, (TypeId, Passing)>,
    roles: std::slice::Iter<'p, abreast_compiler::ir::Parameter>,
    words: SmallVec<[u64; 12]>,
    /// The room that is left for values.
    room: Address,
    /// The values that have been made, and whether the callee takes each over.
    made: SmallVec<[(Place, bool); 4]>,
}

/// The words of room that an argument may need beyond its value: a lent block, and the place of that.
const LENT_WORDS: usize = Block::LENT_WORDS + 1;

impl Passage<'_> {
    #[inline]
    fn next(&mut self) -> Outcome<(TypeId, Passing, Role)> {
        let (&(ty, passing), parameter) = self.types.next().zip(self.roles.next()).ok_or(Stop)?;
        Ok((ty, passing, parameter.role))
    }

    fn take_room(&mut self, words: usize) -> Address {
        let room = self.room;
        self.room = room.offset(8 * words as u64);
        room
    }

    fn place(&mut self, ty: TypeId) -> Place {
        let size = self.call.machine(|machine| machine.types.size(ty));
        self.take_room(size.div_ceil(8) as usize).typed(ty)
    }

    #[inline(always)]
    fn value<T: IntoScript>(&mut self, value: T) -> Outcome {
        let (ty, passing, role) = self.next()?;
        if role != Role::Scalar {
            return self.construct(value, ty, passing, role);
        }
        self.words.push(to_word(self.call, value, ty)?);
        Ok(())
    }

    fn construct<T: IntoScript>(&mut self, value: T, ty: TypeId, passing: Passing, role: Role) -> Outcome {
        let place = self.place(ty);
        Slot::construct(self.call, place, |slot| value.into_script(slot))?;
        self.made.push((place, role == Role::Owned));
        self.words.push(place.address.to_word());
        if passing == Passing::Reference && self.call.machine(|machine| machine.types.binds_wide(ty)) {
            self.roles.next();
            self.words.push(ty.0.into());
        }
        Ok(())
    }

    fn lend<T: 'static>(&mut self, data: *mut T, length: usize) -> Outcome {
        let (ty, _, role) = self.next()?;
        if !self.call.machine(|machine| machine.is_array_of::<T>(ty)) {
            return Err(self.call.fail("only numbers and plain structs can be lent"));
        }
        let (header, mut place) = (self.take_room(Block::LENT_WORDS), self.take_room(1).typed(ty));
        // SAFETY: the room and the elements outlast the call, the elements have the array's layout, and the signature
        // has been checked, so that the script writes them only if the host lent them to be written.
        place.address.set_block(unsafe { Block::lent(header, data.cast(), length as u64) });
        if role == Role::Owned {
            let copy = self.place(ty);
            self.call.machine(|machine| machine.copy_value(copy.address, place));
            self.made.push((copy, true));
            place = copy;
        }
        self.words.push(place.address.to_word());
        Ok(())
    }
}

/// Calls a function whose signature has been checked. `receiver` is its object, if it is a function value's.
#[inline]
pub(super) fn invoke<A: Arguments, R: Output>(
    call: &Call<'_>,
    executable: &Executable,
    (function, signature): (FuncId, &Signature),
    receiver: Option<Address>,
    arguments: A::Passed<'_>,
) -> Outcome<R> {
    let (module, result) = (&executable.program.module, signature.result);
    let mut parameters = module.functions[function].parameters.iter().zip(&signature.parameters);
    let next_scalar = || parameters.next().filter(|(own, _)| own.role == Role::Scalar).map(|(_, declared)| declared.0);
    // An object, or a result in memory, would be one more parameter.
    if module.functions[function].parameters.len() == signature.parameters.len()
        && let Some(words) = A::to_words(&arguments, next_scalar)
    {
        let word =
            call.machine(|machine| machine.check_abort().and_then(|()| machine.call_back(function, words.as_ref())))?;
        return R::from_word(call, word, result).map_err(|error| call.fail(error));
    }
    invoke_with_memory::<A, R>(call, module, (function, signature), receiver, arguments)
}

#[inline(never)]
fn invoke_with_memory<A: Arguments, R: Output>(
    call: &Call<'_>,
    module: &Module,
    (function, signature): (FuncId, &Signature),
    receiver: Option<Address>,
    arguments: A::Passed<'_>,
) -> Outcome<R> {
    let result = signature.result;
    let words_of = |ty: TypeId| module.types.size(ty).div_ceil(8) as usize;
    let mut roles = module.functions[function].parameters.iter();
    let needed = signature.parameters.iter().map(|parameter| words_of(parameter.0) + LENT_WORDS).sum::<usize>();
    let mut room = SmallVec::<[u64; 32]>::from_elem(0, needed + words_of(result));
    let is_in_memory = roles.as_slice().first().is_some_and(|first| first.role == Role::Result);
    roles.by_ref().take(usize::from(is_in_memory) + usize::from(receiver.is_some())).for_each(drop);
    let (types, room) = (signature.parameters.iter(), Address::of(&mut room));
    let mut passage = Passage { call, types, roles, words: SmallVec::new(), room, made: SmallVec::new() };
    let place = is_in_memory.then(|| passage.place(result));
    place
        .map(|place| place.address)
        .into_iter()
        .chain(receiver)
        .for_each(|address| passage.words.push(address.to_word()));

    let passed = A::pass(arguments, &mut passage).and_then(|()| call.machine(|machine| machine.check_abort()));
    let word = passed.and_then(|()| call.machine(|machine| machine.call_back(function, &passage.words)));
    let output = word.and_then(|word| {
        let output =
            place.map_or_else(|| R::from_word(call, word, result), |place| R::from_view(View::new(call, place)));
        place.into_iter().for_each(|place| call.machine(|machine| machine.drop_value(place)));
        output.map_err(|error| call.fail(error))
    });
    for &(place, _) in passage.made.iter().rev().filter(|(_, is_taken)| !is_taken || passed.is_err()) {
        call.machine(|machine| machine.drop_value(place));
    }
    output
}
