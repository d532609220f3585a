//! How a closure becomes a host function.

use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::TypeId;

use super::parameter::Declared;
use super::returned::Destination;
use crate::execute::HostFunction;
use crate::host::dynamic::host_function;
use crate::host::{Call, Parameter, Returned};
use crate::value::{Outcome, Stop};

/// A closure with its types erased.
#[doc(hidden)]
pub struct Erased {
    pub(super) parameters: Vec<Declared>,
    pub(super) result: HostType,
    pub(super) function: Arc<dyn HostFunction>,
}

impl Erased {
    /// How many operands come before those for its parameters.
    pub(super) fn result_operands(&self) -> usize {
        result_operands(&self.result)
    }
}

/// A scalar takes none, and a value of any type takes its address and its type.
fn result_operands(result: &HostType) -> usize {
    usize::from(result.plain().is_none_or(|ty| ty > TypeId::VOID)) + usize::from(*result == HostType::Any)
}

/// A closure whose parameters scripts have types for. `Signature` only tells the closures apart.
pub trait Closure<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    type Gives;
    #[doc(hidden)]
    fn parameters() -> Vec<Declared>;
    /// # Safety
    /// `declared` must be what `parameters` gave, and the call's next operands must be the ones for those.
    #[doc(hidden)]
    unsafe fn apply(&self, call: &Call<'_>, declared: &[Declared]) -> Outcome<Self::Gives>;
}

/// A closure whose result has a type in scripts as well.
pub trait IntoFunction<Signature> {
    #[doc(hidden)]
    fn into_function(self) -> Erased;
}

impl<Signature, F: Closure<Signature, Gives: Returned>> IntoFunction<Signature> for F {
    fn into_function(self) -> Erased {
        let (parameters, result) = (F::parameters(), F::Gives::declare());
        let (declared, operands, scalar) =
            (parameters.clone(), result_operands(&result), result.plain().unwrap_or_default());
        let function = host_function(move |call| {
            let destination = match operands {
                0 => Destination::Word(scalar),
                1 => Destination::Room(call.next_place()),
                _ => Destination::Room(call.next_wide()),
            };
            // SAFETY: the function is declared with just these parameters and this result.
            unsafe { self.apply(call, &declared)?.give(call, destination) }
        });
        Erased { parameters, result, function }
    }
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

            fn parameters() -> Vec<Declared> {
                vec![$($parameter::declare()),*]
            }

            #[inline(always)]
            unsafe fn apply(&self, _call: &Call<'_>, declared: &[Declared]) -> Outcome<Gives> {
                /// Picks the second of the closure's two signatures.
                #[allow(non_snake_case, clippy::too_many_arguments)]
                fn apply<Gives, $($parameter,)*>(closure: impl Fn($($parameter),*) -> Gives, $($parameter: $parameter),*) -> Gives {
                    closure($($parameter),*)
                }
                #[allow(non_snake_case)]
                let [$($parameter),*] = declared else { return Err(Stop) };
                // SAFETY: the parameters take their operands in order.
                Ok(apply(self, $(unsafe { $parameter::take(_call, $parameter) }?),*))
            }
        }
    };
}

closures!(A FA B FB C FC D FD E FE F FF G FG H FH);
