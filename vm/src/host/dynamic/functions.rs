//! Calls in both directions for a host that knows its signatures only at run time, such as one written in C.
//!
//! Values are read through a [`View`] and written through a [`Slot`], as in the typed API. Only lent memory is raw.

use abreast_compiler::interface::{self, HostClass, HostEffect, HostKind, HostType};
use abreast_compiler::types::{Passing, Type, TypeId};
use smallvec::SmallVec;

use super::{
    Answer, Bindings, Call, Callee, Caller, Elements, Fallible, Handed, HostSignature, Lookup, Passage, Slot, View,
};
use super::{InPlace, call_with_memory, fill_word, host_function, layout_of, view_word};
use crate::control::Error;
use crate::memory::Address;
use crate::value::{Outcome, Typed};

/// One argument of a host function.
pub enum Received<'a> {
    Read(View<'a>),
    /// The script's own memory, which the function may write until it returns. A lone struct may be misaligned.
    Written(Elements),
}

/// One argument for a script's function.
pub enum Given<Fill> {
    /// The closure fills in a blank value.
    Copied(Fill),
    Lent(Elements),
}

/// The type, if a value of it is passed as a word.
fn scalar(ty: &HostType) -> Option<TypeId> {
    ty.plain().filter(|&ty| ty <= TypeId::UINT8)
}

fn is_struct(ty: &HostType, classes: &[HostClass]) -> bool {
    let HostType::Class(key) = ty else { return false };
    classes.iter().any(|class| class.key == *key && matches!(class.kind, HostKind::Struct { .. }))
}

fn can_be_copied(ty: &HostType, classes: &[HostClass]) -> bool {
    match ty {
        HostType::String | HostType::Var => true,
        HostType::Array(inner) | HostType::Optional(inner) => can_be_copied(inner, classes),
        HostType::Map(key, value) => can_be_copied(key, classes) && can_be_copied(value, classes),
        HostType::Tuple(parts) => parts.iter().all(|part| can_be_copied(part, classes)),
        _ => scalar(ty).is_some() || is_struct(ty, classes),
    }
}

fn can_be_lent(ty: &HostType, classes: &[HostClass]) -> bool {
    match ty {
        HostType::Array(element) => layout_of(element, classes).is_some() && can_be_copied(element, classes),
        _ => is_struct(ty, classes),
    }
}

fn can_cross(signature: &HostSignature, classes: &[HostClass]) -> bool {
    let can_be_handed = |(ty, handed): &(HostType, Handed)| match handed {
        Handed::Copied => can_be_copied(ty, classes),
        Handed::Lent | Handed::LentToWrite => can_be_lent(ty, classes),
    };
    signature.parameters.iter().all(can_be_handed)
        && (signature.result == HostType::Void || can_be_copied(&signature.result, classes))
}

impl Bindings {
    /// Binds a function by its signature. The body gets the arguments, and unless it gives `void`, a slot for its result.
    /// It is an error if the signature has a type that only the typed API can pass.
    pub fn bind_dynamic(
        &mut self,
        name: &str,
        signature: HostSignature,
        effect: HostEffect,
        body: impl Fn(&Call<'_>, &[Received<'_>], Option<Slot<'_>>) -> Fallible + Send + Sync + 'static,
    ) -> Result<(), String> {
        if !can_cross(&signature, &self.interface.classes) {
            return Err(format!("'{name}' cannot be bound as {}", signature.spell(&self.interface)));
        }
        let parameter = |(ty, handed): &(HostType, Handed)| match handed {
            Handed::LentToWrite => (ty.clone(), Passing::Reference),
            _ if scalar(ty).is_some() => (ty.clone(), Passing::Value),
            _ => (ty.clone(), Passing::ConstReference),
        };
        let parameters: Vec<_> = signature.parameters.iter().map(parameter).collect();
        let declaration = interface::HostFunction::new(name, parameters.clone(), signature.result.clone(), effect);
        let scalar_result = scalar(&signature.result);
        let function = host_function(move |call| {
            // A result in memory is the first operand.
            let room = (call.operand_count() > parameters.len()).then(|| call.next_place());
            let mut words = SmallVec::<[u64; 8]>::from_elem(0, parameters.len());
            let mut arguments = SmallVec::<[Received<'_>; 8]>::new();
            // SAFETY: the function is declared with just these parameters and this result.
            unsafe {
                for (parameter, word) in parameters.iter().zip(&mut words) {
                    arguments.push(receive(call, parameter, word)?);
                }
                let fill = |slot: Slot<'_>| body(call, &arguments, Some(slot));
                match (room, scalar_result) {
                    (Some(place), _) => Slot::construct(call, place, fill).map(|()| 0),
                    (None, Some(ty)) => fill_word(call, ty, fill),
                    (None, None) => body(call, &arguments, None).map(|()| 0).map_err(|error| call.fail(error)),
                }
            }
        });
        self.add(declaration, function);
        Ok(())
    }
}

/// Takes the next operand. If it is a scalar, its view is of `room`.
///
/// # Safety
/// The operand must be the one for the parameter, and if that is written, its type must be one that can be lent.
#[expect(unsafe_op_in_unsafe_fn, reason = "the operand is held for the call")]
unsafe fn receive<'a>(
    call: &'a Call<'a>,
    (ty, passing): &(HostType, Passing),
    room: &'a mut u64,
) -> Outcome<Received<'a>> {
    if let Some(ty) = scalar(ty) {
        let place = Address::of(std::slice::from_mut(room)).typed(ty);
        place.set_scalar(call.types(), call.next_word());
        return Ok(Received::Read(View::new(call, place)));
    }
    let place = call.next_place();
    if *passing != Passing::Reference {
        call.start_viewing();
        return Ok(Received::Read(View::new(call, place)));
    }
    let (start, count, element) = match call.types()[place.ty] {
        Type::Array(element) => {
            let block = call.machine(|machine| machine.values().unshare(place))?;
            (block.data(), block.length(), element)
        }
        _ => (place.address, 1, place.ty),
    };
    let bytes = count * u64::from(call.types().size(element));
    call.claim(start, bytes)?;
    call.machine(|machine| machine.spend(bytes))?;
    call.standardize_nans(InPlace { first: start.typed(element), count });
    Ok(Received::Written(Elements { data: start.pointer(), count: count as usize }))
}

/// A script's function, whose signature has been checked. It finds itself again after a reload.
pub struct DynamicFunction {
    lookup: Lookup,
    signature: HostSignature,
}

impl DynamicFunction {
    /// Finds the function of that name, or of its overloads the one that fits.
    pub fn new(caller: &mut impl Caller, name: &str, signature: HostSignature) -> Result<Self, Error> {
        Ok(Self { lookup: Lookup::new(caller, name, || signature.clone())?, signature })
    }

    /// Calls it. `read` is given the result, unless that is `void`.
    ///
    /// # Safety
    /// There must be one argument for each parameter, and it must be lent exactly if the signature says so. What is
    /// lent must be aligned, have the layout of its type in this script, and outlast the call. If it is lent to be
    /// written, nothing else may use it meanwhile.
    pub unsafe fn call<T>(
        &self,
        caller: &mut impl Caller,
        arguments: impl IntoIterator<Item = Given<impl FnOnce(Slot<'_>) -> Fallible>>,
        read: impl FnOnce(Option<View<'_>>) -> Fallible<T>,
    ) -> Result<T, Error> {
        let pass = |to: &mut Passage<'_>| {
            arguments.into_iter().try_for_each(|argument| match argument {
                Given::Copied(fill) => to.copy(fill),
                // SAFETY: the caller vouches for the memory, and the lookup has checked its type.
                Given::Lent(Elements { data, count }) => unsafe { to.lend(data, count) },
            })
        };
        let wanted = || self.signature.clone();
        self.lookup.enter(caller, wanted, |call, executable, export| {
            let (module, result) = (&executable.program.module, export.signature.result);
            let read = |answer: Answer<'_>| match answer {
                Answer::Value(view) => read(Some(view)),
                Answer::Word(_) if result == TypeId::VOID => read(None),
                // SAFETY: the word is a scalar of the result's type.
                Answer::Word(word) => unsafe { view_word(call, word, result, |view| read(Some(view))) },
            };
            // SAFETY: the signature is the function's, and the caller vouches for the arguments.
            unsafe { call_with_memory(call, module, Callee::of_export(export), pass, read) }
        })
    }
}
