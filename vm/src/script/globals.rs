//! The host's access to a script's functions and globals, by their names.

use std::ptr::NonNull;

use super::Script;
use crate::control::{Error, LentWorld};
use crate::execute::Executable;
use crate::host::{
    Arguments, Call, Caller, Fallible, FromScript, Function, InPlace, Output, Passable, Slot, View, is_array_of,
    plain_slice,
};
use crate::memory::Room;
use crate::value::{Outcome, Place, Typed};

impl Caller for Script {
    #[inline]
    fn enter<T>(&mut self, work: impl FnOnce(&Call<'_>, &Executable) -> Outcome<T>) -> Result<T, Error> {
        self.0.check_ready()?;
        self.0.with_machine(|machine| {
            let executable = machine.executable;
            // What the host passes in may be all that the script ever makes.
            machine.collect_if_due();
            work(&Call::inward(machine), executable)
        })
    }

    #[inline]
    unsafe fn replace_world(&mut self, world: LentWorld) -> LentWorld {
        // SAFETY: the script is at rest, and the caller vouches for the world.
        unsafe { self.0.shared.limits.world.replace(world) }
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
        let globals = &self.0.executable().program.module.globals;
        let id = match globals.entries().find(|(_, global)| global.name == name) {
            None => return Err(Error::usage(format!("the script has no global '{name}'"))),
            Some((_, global)) if is_written && global.is_const => {
                return Err(Error::usage(format!("global '{name}' is const")));
            }
            Some((id, _)) => id,
        };
        self.enter(|call, _| {
            work(call, call.machine(|machine| machine.check_global(id).map(|()| machine.shared.global(id)))?)
        })
    }

    /// A copy of a global.
    pub fn get<T: FromScript>(&mut self, name: &str) -> Result<T, Error> {
        self.get_with(name, T::from_script)
    }

    /// What `read` makes of a global.
    #[doc(hidden)]
    pub fn get_with<T>(&mut self, name: &str, read: impl FnOnce(View<'_>) -> Fallible<T>) -> Result<T, Error> {
        self.with_global(name, false, |call, place| {
            // SAFETY: the global holds a value, and no script code runs meanwhile.
            read(unsafe { View::new(call, place) }).map_err(|error| call.fail(format!("global '{name}': {error}")))
        })
    }

    /// Gives a global a new value. If that does not fit, the global stays as it is.
    pub fn set<T: Passable>(&mut self, name: &str, value: T) -> Result<(), Error> {
        self.set_with(name, |slot| value.fill(slot))
    }

    /// The same, with a value that `fill` fills in.
    #[doc(hidden)]
    pub fn set_with(&mut self, name: &str, fill: impl FnOnce(Slot<'_>) -> Fallible) -> Result<(), Error> {
        self.with_global(name, true, |call, place| {
            let mut room = Room::new(call.types().size(place.ty));
            let new = room.address().typed(place.ty);
            let fill = |slot: Slot<'_>| fill(slot).map_err(|error| format!("global '{name}': {error}").into());
            // SAFETY: there is room for the new value, and the global holds one to be replaced.
            unsafe {
                Slot::construct(call, new, fill)?;
                call.machine(|machine| machine.values().replace(place, new.address))
            }
        })
    }

    fn elements<T: Copy + 'static>(&mut self, name: &str, is_written: bool) -> Result<NonNull<[T]>, Error> {
        self.with_global(name, is_written, |call, array| {
            // SAFETY: the global holds a value.
            let elements = call.machine(|machine| unsafe {
                if is_written && is_array_of::<T>(machine.executable, array.ty) {
                    machine.values().unshare(array)?;
                }
                plain_slice(machine, array)
            })?;
            // SAFETY: the script is at rest. Whatever shares the block cannot tell one NaN from another.
            unsafe { call.standardize_nans(InPlace::of(call, array)) };
            Ok(elements)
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
