//! Calling a script's functions, and reading and setting its globals.

use std::ffi::c_char;
use std::ops::Range;

use abreast_vm::host::{DynamicFunction, Given, Handed, Slot, View};
use smallvec::SmallVec;

use crate::declaration::{self, Prototype};
use crate::error::{Error, Failure, guard};
use crate::inward::{Checked, check};
use crate::outward::Reader;
use crate::pointers::{free_shared, handle_out, hold, new_shared, null_argument, slice, text};
use crate::script::{Script, State};
use crate::value::{Value, abreast_none};

/// A script's function, whose types have been checked. It finds itself again after a reload, and in any other script
/// that has such a function. Any thread may use it.
pub struct Function {
    function: DynamicFunction,
    prototype: Prototype,
}

/// Finds a function by a declaration such as "void tick(array<Unit>& units, float dt)". Of several overloads, it takes
/// the one that fits.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_function(
    script: *mut Script,
    declaration: *const c_char,
    function: *mut *mut Function,
) -> *mut Error {
    guard(|| {
        let out = handle_out(function, "function")?;
        Script::with(script, |State { script, declared, .. }| {
            let prototype = declaration::function(text(declaration, "declaration")?, &declared.structs)?;
            let function = DynamicFunction::new(script, &prototype.name, prototype.signature())?;
            *out = new_shared(Function { function, prototype });
            Ok(())
        })
    })
}

/// Frees the handle to a function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_function_free(function: *mut Function) {
    free_shared(function);
}

/// Calls a function. Arrays, and structs that it takes as `T&`, are lent until it returns, and the rest is copied.
///
/// `result` may be null. What it points to lasts until the script gives its next result or global, or is freed.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_call(
    script: *mut Script,
    function: *const Function,
    arguments: *const Value,
    count: usize,
    result: *mut Value,
) -> *mut Error {
    guard(|| {
        let Function { function, prototype } = &*hold(function, "function")?;
        let checked = check_arguments(prototype, slice(arguments, count, "arguments")?)?;
        let given = checked.iter().zip(&prototype.parameters).map(|(argument, parameter)| match argument {
            Checked::Memory { elements, .. } if parameter.handed != Handed::Copied => Given::Lent(*elements),
            _ => Given::Copied(|slot: Slot<'_>| argument.fill(slot)),
        });
        Script::with(script, |state| {
            // The script may have a program from another engine than the one that the function was found in.
            if let Some(other) = prototype.structs.iter().find(|own| state.declared.structs.get(&own.name) != Some(own))
            {
                return Err(Failure::Usage(format!("this script has another '{}' than the function's", other.name)));
            }
            if result.is_null() {
                return Ok(function.call(&mut state.script, given, |_| Ok(()))?);
            }
            let mut reader = Reader::copying();
            let read =
                |view: Option<View<'_>>| view.map_or(Ok(abreast_none()), |view| reader.read(view, &prototype.result));
            result.write(function.call(&mut state.script, given, read)?);
            // An argument may have been the result before this one, so that is freed only now.
            state.result = reader.storage;
            Ok(())
        })
    })
}

unsafe fn check_arguments<'a>(
    Prototype { name, parameters, .. }: &'a Prototype,
    arguments: &[Value],
) -> Result<SmallVec<[Checked<'a>; 8]>, Failure> {
    if arguments.len() != parameters.len() {
        let (wanted, given) = (parameters.len(), arguments.len());
        return Err(Failure::Usage(format!("'{name}' takes {wanted} arguments, but is given {given}")));
    }
    let (mut checked, mut loans) = (SmallVec::new(), Loans::default());
    for (number, (argument, parameter)) in (1..).zip(arguments.iter().zip(parameters)) {
        let argument = check(argument, &parameter.ty)
            .and_then(|argument| loans.add(&argument, parameter.handed).map(|()| argument))
            .map_err(|failure| failure.about(format_args!("argument {number} of '{name}'")))?;
        checked.push(argument);
    }
    Ok(checked)
}

/// The memory that one call is lent, and whether it may write each part. The compiler's proof that a parallel loop has
/// no race takes two arrays to be apart, so one that is written must overlap no other.
#[derive(Default)]
struct Loans(SmallVec<[(Range<usize>, bool); 8]>);

impl Loans {
    fn add(&mut self, argument: &Checked<'_>, handed: Handed) -> Result<(), Failure> {
        let &Checked::Memory { elements, bytes, is_writable, .. } = argument else { return Ok(()) };
        let is_written = match handed {
            Handed::Copied => return Ok(()),
            Handed::Lent => false,
            Handed::LentToWrite => true,
        };
        if is_written && !is_writable {
            return Err(Failure::Usage("the function may write it, but it is not writable".to_owned()));
        }
        let own = elements.data.addr()..elements.data.addr() + bytes;
        let clashes = |(other, is_other_written): &(Range<usize>, bool)| {
            (is_written || *is_other_written) && own.start < other.end && other.start < own.end
        };
        if self.0.iter().any(clashes) {
            return Err(Failure::Usage("it overlaps an earlier argument, and one of them is written".to_owned()));
        }
        self.0.push((own, is_written));
        Ok(())
    }
}

/// Copies a global, by a declaration such as "int score".
///
/// What `value` points to lasts until the script gives its next result or global, or is freed.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_get(
    script: *mut Script,
    declaration: *const c_char,
    value: *mut Value,
) -> *mut Error {
    guard(|| {
        if value.is_null() {
            return Err(null_argument("value"));
        }
        Script::with(script, |state| {
            let (ty, name) = declaration::variable(text(declaration, "declaration")?, &state.declared.structs)?;
            let mut reader = Reader::copying();
            value.write(state.script.get_with(&name, |view| reader.read(view, &ty))?);
            state.result = reader.storage;
            Ok(())
        })
    })
}

/// Gives a global a copy of the value. If that does not fit, the global stays as it is.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_set(
    script: *mut Script,
    declaration: *const c_char,
    value: Value,
) -> *mut Error {
    guard(|| {
        Script::with(script, |state| {
            let (ty, name) = declaration::variable(text(declaration, "declaration")?, &state.declared.structs)?;
            let checked = check(&value, &ty).map_err(|failure| failure.about(format_args!("global '{name}'")))?;
            Ok(state.script.set_with(&name, |slot| checked.fill(slot))?)
        })
    })
}
