//! One call of a host function: its arguments go out, and its result or its error comes back.
//!
//! The result is copied into the script as soon as the host gives it, so it may point into the host's stack.

use std::ffi::{CStr, c_char, c_void};

use abreast_vm::host::{self, Elements, Fallible, Received, Slot};
use smallvec::SmallVec;

use crate::declaration::Prototype;
use crate::error::contain;
use crate::inward::check;
use crate::outward::Reader;
use crate::pointers::Data;
use crate::types::Type;
use crate::value::{ABREAST_ARRAY, ABREAST_STRUCT, Value};

/// A function that scripts call. The arguments have the declared types, and last until it returns. Unless it is `void`,
/// it calls `abreast_return` or `abreast_raise`. It must not be left by an exception or by `longjmp`.
pub type HostFunction =
    Option<unsafe extern "C" fn(call: *mut Call, arguments: *const Value, count: usize, data: *mut c_void)>;

/// The call that a host function is serving. Only that function may use it, on its own thread, until it returns.
pub struct Call<'a> {
    call: &'a host::Call<'a>,
    prototype: &'a Prototype,
    /// Where the result goes, until it has been given.
    result: Option<Slot<'a>>,
    /// The first thing that has gone wrong.
    outcome: Fallible,
}

pub(crate) struct Bound {
    pub prototype: Prototype,
    pub function: unsafe extern "C" fn(*mut Call, *const Value, usize, *mut c_void),
    pub data: Data,
}

impl Bound {
    /// # Safety
    /// The arguments and the result must be those of the prototype, and the data must not have been released.
    pub unsafe fn run(&self, call: &host::Call<'_>, received: &[Received<'_>], result: Option<Slot<'_>>) -> Fallible {
        let Self { prototype, function, data } = self;
        let mut reader = Reader::in_place();
        let mut arguments = SmallVec::<[Value; 8]>::new();
        for (argument, parameter) in received.iter().zip(&prototype.parameters) {
            arguments.push(match (argument, &parameter.ty) {
                (Received::Read(view), ty) => reader.read(*view, ty)?,
                (Received::Written(elements), Type::Struct(plain)) => {
                    reader.span(ABREAST_STRUCT, plain, *elements, true)
                }
                (Received::Written(elements), Type::Array { element, .. }) => {
                    reader.span(ABREAST_ARRAY, element, *elements, true)
                }
                (Received::Written(_), ty) => unreachable!("no declaration lets {ty} be written"),
            });
        }

        let mut served = Call { call, prototype, result, outcome: Ok(()) };
        function(&raw mut served, arguments.as_ptr(), arguments.len(), data.get());

        // A struct that was misaligned has been written in a copy.
        for (argument, value) in received.iter().zip(&arguments) {
            if let &Received::Written(Elements { data: home, count: 1.. }) = argument
                && let span = value.r#as.span
                && span.data.cast() != home
            {
                home.copy_from_nonoverlapping(span.data.cast(), span.count * span.element_size);
            }
        }
        served.outcome?;
        match served.result {
            Some(_) => Err(format!("the host's '{}' has returned no value", prototype.name).into()),
            None => Ok(()),
        }
    }
}

/// Does one thing for a host function, unless its call has failed already, and tells whether the call is still well.
unsafe fn serve(call: *mut Call, work: impl FnOnce(&mut Call) -> Fallible) -> bool {
    let Some(call) = call.as_mut().filter(|call| call.outcome.is_ok()) else { return false };
    let outcome = contain(None, || Some(work(call)));
    call.outcome = outcome.unwrap_or_else(|| Err("Abreast panicked while it served a host function".into()));
    call.outcome.is_ok()
}

/// Gives the call its result, which is copied at once. If that fails, as it does for a value of another type than the
/// declared one, it gives false and the script gets the error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_return(call: *mut Call, value: Value) -> bool {
    serve(call, |call| {
        let Prototype { name, result, .. } = call.prototype;
        let checked = check(&value, result).map_err(|failure| failure.about(format_args!("the result of '{name}'")))?;
        match call.result.take() {
            Some(slot) => checked.fill(slot),
            None if matches!(result, Type::Void) => Ok(()),
            None => Err(format!("the host's '{name}' has returned twice").into()),
        }
    })
}

/// Has the call raise an error that the script can catch, once the host function has returned. The message is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_raise(call: *mut Call, message: *const c_char) {
    serve(call, |call| match message.is_null() {
        true => Err(format!("the host's '{}' has failed", call.prototype.name).into()),
        false => Err(CStr::from_ptr(message).to_string_lossy().into()),
    });
}

/// The context that the calling script was made with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_call_context(call: *const Call) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(contain(0, || call.as_ref().map_or(0, |call| call.call.tag())))
}

/// For long work. It gives false if the script has been cancelled or has timed out, and the function should then return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_call_poll(call: *mut Call) -> bool {
    serve(call, |call| Ok(call.call.poll()?))
}

/// Charges the script for the function's work. It gives false if too few steps are left, and the function should then
/// return. The count must be the same on every machine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_call_take_steps(call: *mut Call, steps: u64) -> bool {
    serve(call, |call| Ok(call.call.take_steps(steps)?))
}
