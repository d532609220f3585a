//! Calling script code with Rust's values. Numbers of just the script's types go as bare words, and the rest through
//! the dynamic layer's [`Passage`].

use abreast_compiler::ir::Role;
use abreast_compiler::types::TypeId;

use super::plain::is_array_of;
use super::values::WordType;
use crate::execute::Executable;
use crate::host::dynamic::{Answer, Callee, Passage, call_with_memory, fill_word, view_word};
use crate::host::{Arguments, Call, Fallible, FromScript, Output, Passable};
use crate::value::Outcome;

/// A value as a scalar of the script's.
///
/// # Safety
/// The type must be a scalar's.
#[inline(always)]
pub(super) unsafe fn to_word<T: Passable>(call: &Call<'_>, value: T, ty: TypeId) -> Outcome<u64> {
    if let Some(word) = value.as_word(WordType(ty)) {
        return Ok(word);
    }
    // SAFETY: the caller vouches for the type.
    unsafe { fill_word(call, ty, |slot| value.fill(slot)) }
}

/// # Safety
/// The word must be a scalar of the type.
#[inline(always)]
pub(super) unsafe fn from_word<T: FromScript>(call: &Call<'_>, word: u64, ty: TypeId) -> Fallible<T> {
    if let Some(value) = T::from_word(word, WordType(ty)) {
        return Ok(value);
    }
    // SAFETY: the caller vouches for the word.
    unsafe { view_word(call, word, ty, T::from_script) }
}

#[inline(always)]
pub(super) fn pass_value<T: Passable>(to: &mut Passage<'_>, value: T) -> Outcome {
    match to.next_scalar().and_then(|ty| value.as_word(WordType(ty))) {
        // SAFETY: the word is a scalar of the parameter's type.
        Some(word) => unsafe { to.word(word) },
        None => to.copy(|slot| value.fill(slot)),
    }
}

pub(super) fn lend_slice<T: 'static>(to: &mut Passage<'_>, data: *mut T, length: usize) -> Outcome {
    let ty = to.next_type()?;
    if !to.call.machine(|machine| is_array_of::<T>(machine.executable, ty)) {
        return Err(to.call.fail("only numbers and plain structs can be lent"));
    }
    // SAFETY: the elements outlast the call and have the array's layout. The signature has been checked, so the script
    // writes them only if the host lent them to be written.
    unsafe { to.lend(data.cast(), length) }
}

/// Calls a function.
///
/// # Safety
/// The signature must be the function's, and `can_call` must have accepted it for these types.
#[inline]
#[expect(unsafe_op_in_unsafe_fn, reason = "the checked signature vouches for each argument and for the result")]
pub(super) unsafe fn invoke<A: Arguments, R: Output>(
    call: &Call<'_>,
    executable: &Executable,
    callee @ Callee { function, signature, .. }: Callee<'_>,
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
    let read = |answer: Answer<'_>| match answer {
        Answer::Word(word) => R::from_word(call, word, result),
        Answer::Value(view) => R::from_view(view),
    };
    call_with_memory(call, module, callee, |to| A::pass(arguments, to), read)
}
