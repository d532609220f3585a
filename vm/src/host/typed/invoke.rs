//! Calling script code with Rust's values: converting or lending each argument, and converting the result.
//!
//! A lent slice becomes a block that lives on the caller's stack and whose elements are the host's. It is pinned, so it
//! cannot be resized or replaced, and a copy of it is made at once. Nothing can therefore refer to it after the call.

use abreast_compiler::ir::{FuncId, Module, Role};
use abreast_compiler::types::{Passing, Signature, TypeId};
use smallvec::SmallVec;

use super::plain::is_array_of;
use super::values::WordType;
use crate::execute::Executable;
use crate::host::{Arguments, Call, Fallible, FromScript, Output, Passable, Slot, View};
use crate::memory::{Address, Block};
use crate::value::{Outcome, Place, Stop, Typed};

/// A value as a scalar of the script's.
///
/// # Safety
/// The type must be a scalar's.
#[inline(always)]
pub(super) unsafe fn to_word<T: Passable>(call: &Call<'_>, value: T, ty: TypeId) -> Outcome<u64> {
    if let Some(word) = value.as_word(WordType(ty)) {
        return Ok(word);
    }
    let mut room = [0];
    let place = Address::of(&mut room).typed(ty);
    // SAFETY: a word is room for any scalar.
    unsafe { Slot::construct(call, place, |slot| value.fill(slot)).map(|()| place.scalar(call.types())) }
}

/// # Safety
/// The word must be a scalar of the type.
#[inline(always)]
pub(super) unsafe fn from_word<T: FromScript>(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<T> {
    if let Some(value) = T::from_word(word, WordType(ty)) {
        return Ok(value);
    }
    let mut room = [0];
    let place = Address::of(&mut room).typed(ty);
    // SAFETY: a word is room for any scalar, and it outlasts the view.
    unsafe {
        place.set_scalar(call.types(), word);
        T::from_script(View::new(call, place))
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
const LENT_WORDS: usize = Block::SEQUENCE_WORDS + 1;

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
        let size = self.call.types().size(ty);
        self.take_room(size.div_ceil(8) as usize).typed(ty)
    }

    #[inline(always)]
    pub(super) fn value<T: Passable>(&mut self, value: T) -> Outcome {
        let (ty, passing, role) = self.next()?;
        if role != Role::Scalar {
            return self.construct(value, ty, passing, role);
        }
        // SAFETY: the parameter is a scalar.
        self.words.push(unsafe { to_word(self.call, value, ty) }?);
        Ok(())
    }

    fn construct<T: Passable>(&mut self, value: T, ty: TypeId, passing: Passing, role: Role) -> Outcome {
        let place = self.place(ty);
        // SAFETY: the passage has room for each parameter.
        unsafe { Slot::construct(self.call, place, |slot| value.fill(slot)) }?;
        self.made.push((place, role == Role::Owned));
        self.words.push(place.address.to_word());
        if passing == Passing::Reference && self.call.types().binds_wide(ty) {
            self.roles.next();
            self.words.push(ty.0.into());
        }
        Ok(())
    }

    pub(super) fn lend<T: 'static>(&mut self, data: *mut T, length: usize) -> Outcome {
        let (ty, _, role) = self.next()?;
        if !self.call.machine(|machine| is_array_of::<T>(machine.executable, ty)) {
            return Err(self.call.fail("only numbers and plain structs can be lent"));
        }
        let (header, mut place) = (self.take_room(Block::SEQUENCE_WORDS), self.take_room(1).typed(ty));
        // SAFETY: the room and the elements outlast the call, the elements have the array's layout, and the signature
        // has been checked, so that the script writes them only if the host lent them to be written.
        unsafe { place.address.set_block(Block::lent(header, data.cast(), length as u64)) };
        if role == Role::Owned {
            let copy = self.place(ty);
            // SAFETY: the passage has room for each parameter.
            self.call.machine(|machine| unsafe { machine.values().copy_value(copy.address, place) });
            self.made.push((copy, true));
            place = copy;
        }
        self.words.push(place.address.to_word());
        Ok(())
    }
}

/// Calls a function. `receiver` is its object, if it is a function value's.
///
/// # Safety
/// The signature must be the function's, and `can_call` must have accepted it for these types.
#[inline]
#[expect(unsafe_op_in_unsafe_fn, reason = "the checked signature vouches for each argument and for the result")]
pub(super) unsafe fn invoke<A: Arguments, R: Output>(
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
#[expect(unsafe_op_in_unsafe_fn, reason = "it is part of `invoke`")]
unsafe fn invoke_with_memory<A: Arguments, R: Output>(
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
        if let Some(place) = place {
            call.machine(|machine| machine.values().drop_value(place));
        }
        output.map_err(|error| call.fail(error))
    });
    for &(place, _) in passage.made.iter().rev().filter(|(_, is_taken)| !is_taken || passed.is_err()) {
        call.machine(|machine| machine.values().drop_value(place));
    }
    output
}
