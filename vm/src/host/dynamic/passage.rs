//! Calling script code: copying or lending each argument, and reading the result.
//!
//! A lent slice becomes a block that lives on the caller's stack and whose elements are the host's. It is pinned, so it
//! cannot be resized or replaced, and a copy of it is made at once. Nothing can therefore refer to it after the call.

use abreast_compiler::ir::{Export, FuncId, Module, Parameter, Role};
use abreast_compiler::types::{Passing, Signature, Type, TypeId};
use smallvec::SmallVec;

use super::{Call, Fallible, InPlace, Slot, View};
use crate::memory::{Address, Block};
use crate::value::{Outcome, Place, Stop, Typed};

/// Has a scalar filled in, and gives its word.
///
/// # Safety
/// The type must be a scalar's.
#[inline(always)]
pub(in crate::host) unsafe fn fill_word(
    call: &Call<'_>,
    ty: TypeId,
    fill: impl FnOnce(Slot<'_>) -> Fallible,
) -> Outcome<u64> {
    let mut room = [0];
    let place = Address::of(&mut room).typed(ty);
    // SAFETY: a word is room for any scalar.
    unsafe { Slot::construct(call, place, fill).map(|()| place.scalar(call.types())) }
}

/// # Safety
/// The word must be a scalar of the type.
#[inline(always)]
pub(in crate::host) unsafe fn view_word<T>(
    call: &Call<'_>,
    word: u64,
    ty: TypeId,
    read: impl FnOnce(View<'_>) -> T,
) -> T {
    let mut room = [0];
    let place = Address::of(&mut room).typed(ty);
    // SAFETY: a word is room for any scalar, and it outlasts the view.
    unsafe {
        place.set_scalar(call.types(), word);
        read(View::new(call, place))
    }
}

/// The arguments of one call, as they are made.
#[doc(hidden)]
pub struct Passage<'p> {
    pub(in crate::host) call: &'p Call<'p>,
    /// The types and the roles of the parameters that are still to come.
    types: std::slice::Iter<'p, (TypeId, Passing)>,
    roles: std::slice::Iter<'p, Parameter>,
    words: SmallVec<[u64; 12]>,
    /// The room that is left for values.
    room: Address,
    /// The values that have been made, and whether the callee takes each over.
    made: SmallVec<[(Place, bool); 4]>,
    lent: SmallVec<[LentArgument; 4]>,
    parameter_count: usize,
}

/// The host's memory, with its position among the script's parameters and among the words.
struct LentArgument {
    values: InPlace,
    parameter: usize,
    operand: usize,
}

/// The words of room that an argument may need beyond its value: a lent block, and the place of that.
const LENT_WORDS: usize = Block::SEQUENCE_WORDS + 1;

impl Passage<'_> {
    #[inline]
    pub(in crate::host) fn next_type(&self) -> Outcome<TypeId> {
        self.types.as_slice().first().map(|parameter| parameter.0).ok_or(Stop)
    }

    /// The type of the next parameter, if that is passed as a word.
    #[inline]
    pub(in crate::host) fn next_scalar(&self) -> Option<TypeId> {
        self.next_type().ok().filter(|_| self.roles.as_slice().first().is_some_and(|next| next.role == Role::Scalar))
    }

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

    /// # Safety
    /// The word must be a scalar of the type that [`Self::next_scalar`] gives.
    #[inline]
    pub(in crate::host) unsafe fn word(&mut self, word: u64) -> Outcome {
        self.next()?;
        self.words.push(word);
        Ok(())
    }

    /// Passes a new value, which `fill` fills in.
    pub(in crate::host) fn copy(&mut self, fill: impl FnOnce(Slot<'_>) -> Fallible) -> Outcome {
        let (ty, passing, role) = self.next()?;
        if role == Role::Scalar {
            // SAFETY: the parameter is a scalar.
            self.words.push(unsafe { fill_word(self.call, ty, fill) }?);
            return Ok(());
        }
        let place = self.place(ty);
        // SAFETY: the passage has room for each parameter.
        unsafe { Slot::construct(self.call, place, fill) }?;
        self.made.push((place, role == Role::Owned));
        self.words.push(place.address.to_word());
        if passing == Passing::Reference && self.call.types().binds_wide(ty) {
            self.roles.next();
            self.words.push(ty.0.into());
        }
        Ok(())
    }

    /// Passes the host's own memory: so many elements of an array, or else one plain struct.
    ///
    /// # Safety
    /// The data must be aligned, have the parameter's layout, and outlast the call. If the callee writes the parameter,
    /// it must be writable, and no other argument may overlap it.
    pub(in crate::host) unsafe fn lend(&mut self, data: *mut u8, length: usize) -> Outcome {
        let (ty, _, role) = self.next()?;
        let mut place = Address::from_pointer(data).typed(ty);
        if let Type::Array(_) = self.call.types()[ty] {
            let header = self.take_room(Block::SEQUENCE_WORDS);
            place.address = self.take_room(1);
            // SAFETY: the room outlasts the call, and the caller vouches for the elements.
            unsafe { place.address.set_block(Block::lent(header, data, length as u64)) };
        }
        // SAFETY: the place holds a value by now.
        let values = unsafe { InPlace::of(self.call, place) };
        let parameter = self.parameter_count - self.types.len() - 1;
        self.lent.push(LentArgument { values, parameter, operand: self.words.len() });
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

/// What a call has given.
pub(in crate::host) enum Answer<'a> {
    /// A scalar of the result's type, or nothing if that is `void`.
    Word(u64),
    Value(View<'a>),
}

/// The script code that the host calls.
#[derive(Clone, Copy)]
pub(in crate::host) struct Callee<'c> {
    pub function: FuncId,
    pub signature: &'c Signature,
    /// Its object, if it is a function value's.
    pub receiver: Option<Address>,
    /// Whether it writes each parameter. If that is not known, it may write any `T&`.
    pub writes: Option<&'c [bool]>,
}

impl<'c> Callee<'c> {
    #[inline]
    pub fn of_export(export: &'c Export) -> Self {
        Self { function: export.function, signature: &export.signature, receiver: None, writes: Some(&export.writes) }
    }

    fn may_write(self, at: usize) -> bool {
        self.writes.map_or(self.signature.parameters[at].1 == Passing::Reference, |writes| writes[at])
    }
}

/// Calls a function with arguments of any type.
///
/// # Safety
/// The signature must be the function's, and `pass` must pass one argument for each of its parameters, or fail.
#[inline(never)]
#[expect(unsafe_op_in_unsafe_fn, reason = "the signature vouches for each argument and for the result")]
pub(in crate::host) unsafe fn call_with_memory<T>(
    call: &Call<'_>,
    module: &Module,
    callee @ Callee { function, signature, receiver, .. }: Callee<'_>,
    pass: impl FnOnce(&mut Passage<'_>) -> Outcome,
    read: impl FnOnce(Answer<'_>) -> Fallible<T>,
) -> Outcome<T> {
    let result = signature.result;
    let words_of = |ty: TypeId| module.types.size(ty).div_ceil(8) as usize;
    let needed = signature.parameters.iter().map(|parameter| words_of(parameter.0) + LENT_WORDS).sum::<usize>();
    let mut room = SmallVec::<[u64; 32]>::from_elem(0, needed + words_of(result));

    // The room for a result in memory, and then the object, come before the parameters that a script declares.
    let roles = &module.functions[function].parameters;
    let is_in_memory = roles.first().is_some_and(|first| first.role == Role::Result);
    let roles = roles[usize::from(is_in_memory) + usize::from(receiver.is_some())..].iter();
    let (types, room) = (signature.parameters.iter(), Address::of(&mut room));
    let (words, made, lent) = Default::default();
    let mut passage = Passage { call, parameter_count: types.len(), types, roles, words, room, made, lent };
    let place = is_in_memory.then(|| passage.place(result));
    for address in [place.map(|place| place.address), receiver].into_iter().flatten() {
        passage.words.push(address.to_word());
    }

    let passed = pass(&mut passage).and_then(|()| call.machine(|machine| machine.check_abort()));
    let word = passed.and_then(|()| call.machine(|machine| machine.call_back(function, &passage.words)));
    for lent in passage.lent.iter().filter(|lent| callee.may_write(lent.parameter)) {
        call.standardize_written_nans(function, lent.operand, lent.values);
    }
    let output = word.and_then(|word| {
        let output = read(place.map_or(Answer::Word(word), |place| Answer::Value(View::new(call, place))));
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
