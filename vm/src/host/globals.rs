//! The host's access to a script's functions and globals, by their names.

use std::ptr::NonNull;

use super::{Arguments, Call, Caller, FromScript, Function, IntoScript, Output, Slot, View};
use crate::control::error::{Error, Outcome};
use crate::execute::executable::Executable;
use crate::memory::{Address, Place};
use crate::script::Script;

impl Caller for Script {
    #[inline]
    fn enter<T>(&mut self, work: impl FnOnce(&Call<'_>, &Executable) -> Outcome<T>) -> Result<T, Error> {
        self.check_ready()?;
        self.with_machine(|machine| {
            let executable = machine.executable;
            work(&Call::inward(machine), executable)
        })
    }
}

impl Script {
    /// A handle to the function of that name. `A` is its arguments, as one type or a tuple, and `R` its result.
    pub fn function<A: Arguments, R: Output>(&mut self, name: &str) -> Result<Function<A, R>, Error> {
        Function::new(self, name)
    }

    /// Runs `work` on the global of that name.
    fn with_global<T>(
        &mut self,
        name: &str,
        is_written: bool,
        work: impl FnOnce(&Call<'_>, Place) -> Outcome<T>,
    ) -> Result<T, Error> {
        let globals = &self.executable().program.module.globals;
        let id = match globals.entries().find(|(_, global)| global.name == name) {
            None => return Err(Error::usage(format!("the script has no global '{name}'"))),
            Some((_, global)) if is_written && global.is_const => {
                return Err(Error::usage(format!("global '{name}' is const")));
            }
            Some((id, _)) => id,
        };
        self.enter(|call, _| work(call, call.machine(|machine| machine.check_global(id).map(|()| machine.global(id)))?))
    }

    /// A copy of a global.
    pub fn get<T: FromScript>(&mut self, name: &str) -> Result<T, Error> {
        self.with_global(name, false, |call, place| {
            T::from_script(View::new(call, place)).map_err(|error| call.fail(format!("global '{name}': {error}")))
        })
    }

    /// Gives a global a new value. If that does not fit, the global stays as it is.
    pub fn set<T: IntoScript>(&mut self, name: &str, value: T) -> Result<(), Error> {
        self.with_global(name, true, |call, place| {
            let mut room = vec![0; call.machine(|machine| machine.types.size(place.ty)).div_ceil(8) as usize];
            let new = Address::of(&mut room).typed(place.ty);
            Slot::construct(call, new, |slot| {
                value.into_script(slot).map_err(|error| format!("global '{name}': {error}").into())
            })?;
            call.machine(|machine| machine.replace(place, new.address))
        })
    }

    fn elements<T: Copy + 'static>(&mut self, name: &str, is_written: bool) -> Result<NonNull<[T]>, Error> {
        self.with_global(name, is_written, |call, array| {
            call.machine(|machine| {
                if is_written && machine.is_array_of::<T>(array.ty) {
                    machine.unshare(array)?;
                }
                machine.plain_slice(array)
            })
        })
    }

    /// The elements of a global array of numbers or plain structs, where they lie.
    pub fn slice<T: Copy + 'static>(&mut self, name: &str) -> Result<&[T], Error> {
        // SAFETY: nothing can change the script while it is borrowed.
        self.elements(name, false).map(|elements| unsafe { elements.as_ref() })
    }

    /// The same, to be written.
    pub fn slice_mut<T: Copy + 'static>(&mut self, name: &str) -> Result<&mut [T], Error> {
        // SAFETY: the block is the global's alone, and nothing can use the script while it is borrowed.
        self.elements(name, true).map(|mut elements| unsafe { elements.as_mut() })
    }
}
