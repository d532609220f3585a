//! How a closure becomes a host function.

use std::marker::PhantomData;
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::TypeId;

use super::parameter::Declared;
use super::quick::{Quick, QuickOperands};
use super::returned::Destination;
use crate::execute::HostFunction;
use crate::host::dynamic::{exact_type, host_function};
use crate::host::{Bindings, Call, Parameter, Returned};
use crate::value::{Outcome, Stop};

/// A closure with its types erased.
#[doc(hidden)]
pub struct Erased {
    pub(super) parameters: Vec<Declared>,
    pub(super) result: HostType,
    pub(super) function: Arc<dyn HostFunction>,
}

impl Erased {
    /// How many operands its parameters have. Those of its result come before them.
    pub(super) fn parameter_operands(&self) -> usize {
        self.parameters.iter().map(Declared::operands).sum()
    }
}

/// The type of a result that is a plain enum, which each program numbers in its own way.
fn enum_type(call: &Call<'_>, result: &HostType) -> Outcome<TypeId> {
    let ty = call.machine(|machine| exact_type(machine.executable, result));
    ty.ok_or_else(|| call.fail("this function's result has no type that the host has declared"))
}

/// A closure whose parameters scripts have types for. `Signature` only tells the closures apart.
pub trait Closure<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    type Gives;
    #[doc(hidden)]
    fn parameters(bindings: &mut Bindings) -> Vec<Declared>;
    /// # Safety
    /// `declared` must be what `parameters` gave, and the call's next operands must be the ones for those.
    #[doc(hidden)]
    unsafe fn apply(&self, call: &Call<'_>, declared: &[Declared]) -> Outcome<Self::Gives>;
    #[doc(hidden)]
    fn is_quick(declared: &[Declared]) -> bool;
    /// `None` if it has not been called, since `apply` would fail.
    ///
    /// # Safety
    /// `is_quick` must hold, and the operands must be the ones for its parameters.
    #[doc(hidden)]
    unsafe fn apply_quickly(&self, operands: &mut QuickOperands<'_, '_>) -> Option<Self::Gives>;
}

/// A closure whose result has a type in scripts as well.
pub trait IntoFunction<Signature> {
    #[doc(hidden)]
    fn into_function(self, bindings: &mut Bindings) -> Erased;
}

impl<Signature: 'static, F: Closure<Signature, Gives: Returned>> IntoFunction<Signature> for F {
    fn into_function(self, bindings: &mut Bindings) -> Erased {
        let (parameters, result) = (F::parameters(bindings), F::Gives::declare(bindings));
        let (declared, declared_result, plain) = (parameters.clone(), result.clone(), result.plain());
        let own_operands: usize = parameters.iter().map(Declared::operands).sum();
        let closure = Arc::new(self);
        let shared = closure.clone();
        let mut function = host_function(move |call| {
            // A scalar takes no operand, and a value of any type takes its address and its type.
            let destination = match (call.operand_count() - own_operands, plain) {
                (0, Some(scalar)) => Destination::Word(scalar),
                (0, None) => Destination::Word(enum_type(call, &declared_result)?),
                (1, _) => Destination::Room(call.next_place()),
                _ => Destination::Room(call.next_wide()),
            };
            // SAFETY: the function is declared with just these parameters and this result.
            unsafe { shared.apply(call, &declared)?.give(call, destination) }
        });
        if let Some(result) = plain.filter(|&ty| ty <= TypeId::UINT8 && F::is_quick(&parameters)) {
            function = Arc::new(Quick { closure, result, general: function, signature: PhantomData });
        }
        Erased { parameters, result, function }
    }
}

/// Calls a closure by the second of its two signatures.
macro_rules! call_with {
    ($closure:expr, $($parameter:ident = $argument:expr),*) => {{
        #[inline(always)]
        #[allow(non_snake_case, clippy::too_many_arguments)]
        fn call<Gives, $($parameter,)*>(closure: impl Fn($($parameter),*) -> Gives, $($parameter: $parameter),*) -> Gives {
            closure($($parameter),*)
        }
        call($closure, $($argument),*)
    }};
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

            fn parameters(_bindings: &mut Bindings) -> Vec<Declared> {
                Declared::together(vec![$($parameter::declare(_bindings)),*])
            }

            #[inline(always)]
            unsafe fn apply(&self, _call: &Call<'_>, declared: &[Declared]) -> Outcome<Gives> {
                #[allow(non_snake_case)]
                let [$($parameter),*] = declared else { return Err(Stop) };
                // SAFETY: the parameters take their operands in order.
                Ok(call_with!(self, $($parameter = unsafe { $parameter::take(_call, $parameter) }?),*))
            }

            fn is_quick(declared: &[Declared]) -> bool {
                #[allow(non_snake_case)]
                let [$($parameter),*] = declared else { return false };
                true $(&& $parameter::is_quick($parameter))*
            }

            #[inline(always)]
            unsafe fn apply_quickly(&self, _operands: &mut QuickOperands<'_, '_>) -> Option<Gives> {
                // SAFETY: the parameters take their operands in order, and the closure cannot keep what it borrows.
                Some(call_with!(self, $($parameter = unsafe { $parameter::take_quickly(_operands) }?),*))
            }
        }
    };
}

closures!(A FA B FB C FC D FD E FE F FF G FG H FH);
