//! The quick way into a closure that takes only numbers and the world, and gives a number or nothing.
//!
//! Such a closure can neither run script code nor see the script's memory. So generated code calls it with no
//! [`Call`], and without telling the machine where it stands. See [`QuickCall`].

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use abreast_compiler::types::TypeId;

use super::closure::Closure;
use super::returned::Destination;
use crate::execute::{DECLINED, HostFunction, Machine, Operands, QuickCall};
use crate::host::{Call, Returned};
use crate::value::Outcome;

/// What a closure's parameters are taken from.
#[doc(hidden)]
pub struct QuickOperands<'q, 'm> {
    pub(super) machine: &'q Machine<'m>,
    next: *const u64,
}

impl QuickOperands<'_, '_> {
    /// # Safety
    /// The call must have one more operand.
    #[inline(always)]
    pub(super) unsafe fn next_word(&mut self) -> u64 {
        let word = self.next;
        self.next = word.wrapping_add(1);
        // SAFETY: the caller vouches for it.
        unsafe { word.read() }
    }
}

/// A closure with both its ways in.
pub(super) struct Quick<F, Signature> {
    pub closure: Arc<F>,
    /// The type of its result's word.
    pub result: TypeId,
    pub general: Arc<dyn HostFunction>,
    pub signature: PhantomData<fn(Signature)>,
}

impl<Signature, F: Closure<Signature, Gives: Returned>> HostFunction for Quick<F, Signature> {
    unsafe fn call(&self, machine: &mut Machine<'_>, operands: Operands<'_>, types: &[TypeId]) -> Outcome<u64> {
        // SAFETY: the caller's claim is the same.
        unsafe { self.general.call(machine, operands, types) }
    }

    fn quick_call(&self) -> Option<QuickCall> {
        Some(QuickCall { code: Self::enter, function: std::ptr::from_ref(self).cast() })
    }
}

impl<Signature, F: Closure<Signature, Gives: Returned>> Quick<F, Signature> {
    /// # Safety
    /// As [`QuickCall`] says.
    unsafe extern "C" fn enter(function: *const (), machine: &mut Machine<'_>, operands: *const u64) -> u64 {
        // SAFETY: the caller passes what `quick_call` gave.
        let this = unsafe { &*function.cast::<Self>() };
        if !machine.may_call_quickly() {
            return DECLINED;
        }
        let attempt = AssertUnwindSafe(|| {
            // SAFETY: the caller vouches for the operands, and each parameter has said that it can be taken quickly.
            let given = unsafe { this.closure.apply_quickly(&mut QuickOperands { machine, next: operands }) };
            let Some(given) = given else { return DECLINED };
            match given.quick_word() {
                Some(word) if word != DECLINED => word,
                _ => this.give_slowly(given, machine),
            }
        });
        catch_unwind(attempt).unwrap_or_else(|panic| {
            let stop = machine.host_panicked(&*panic);
            machine.leave_outcome(Err(stop))
        })
    }

    /// For an error, and for a result that is not just a word.
    #[cold]
    #[inline(never)]
    fn give_slowly(&self, given: F::Gives, machine: &mut Machine<'_>) -> u64 {
        // SAFETY: the function was declared with a result of this type, which is passed as a word.
        let outcome = unsafe { given.give(&Call::inward(machine), Destination::Word(self.result)) };
        machine.leave_outcome(outcome)
    }
}
