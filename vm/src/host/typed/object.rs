//! The host's objects, which scripts hold in cells.
//!
//! A parallel body may change only an object that it made or that its element holds, and read any that is not another
//! element's. So no call ever waits for another. Rust's own rule, one writer or many readers, is kept by a lock that is
//! only ever tried: that stops a callback, or the host itself, from using an object that is in use.

use std::any::{self, Any};
use std::marker::PhantomData;
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use parking_lot::{MappedRwLockReadGuard, MappedRwLockWriteGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::plain::undeclared;
use super::values::key_of;
use crate::execute::Machine;
use crate::host::dynamic::Loan;
use crate::host::{Call, Fallible, FromScript, IntoScript, ScriptType, Slot, View};
use crate::memory::Address;
use crate::value::cell::{HostObject, host_object};
use crate::value::{Outcome, Typed, held_by};

/// A handle to an object of the host's, which scripts can hold too. Clones are the same object.
pub struct Object<T>(HostObject, PhantomData<T>);

impl<T: Any + Send + Sync> Object<T> {
    /// The first handle to a value.
    pub fn new(value: T) -> Self {
        Self(Arc::new(RwLock::new(value)), PhantomData)
    }

    /// Reads the object, once no call is changing it.
    pub fn read(&self) -> MappedRwLockReadGuard<'_, T> {
        RwLockReadGuard::map(self.0.read_recursive(), |value| value.downcast_ref().expect("it was made from a T"))
    }

    /// Changes the object, once no call is using it. A script that uses it meanwhile gets an error.
    pub fn write(&self) -> MappedRwLockWriteGuard<'_, T> {
        RwLockWriteGuard::map(self.0.write(), |value| value.downcast_mut().expect("it was made from a T"))
    }

    pub(super) fn into_shared(self) -> HostObject {
        self.0
    }
}

impl<T> Clone for Object<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> std::fmt::Debug for Object<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Object<{}>", any::type_name::<T>())
    }
}

impl<T: Any> ScriptType for Object<T> {
    fn declare() -> HostType {
        HostType::Class(key_of::<T>())
    }
}

impl<T: Any> IntoScript for Object<T> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        let ty = slot.call.machine(|machine| {
            machine.executable.host_class::<T>().filter(|class| class.is_object).map(|class| class.ty)
        });
        let ty = ty.ok_or_else(undeclared::<T>)?;
        // SAFETY: a value of the class is one handle to a cell, or a box around one, and the `var` takes it over.
        unsafe {
            slot.set(|machine, var| {
                let mut word = [0];
                let value = Address::of(&mut word).typed(ty);
                machine.blank_whole(value)?;
                // No body made it, since the host may have given it out before.
                let owner = held_by(machine.types, value).address;
                let made = machine.values().new_cell(owner, self.0, 0);
                made.inspect_err(|_| machine.values().drop_value(value))?;
                machine.values().wrap(var, value)
            })
        }
    }
}

impl<T: Any + Send + Sync> FromScript for Object<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        let (types, value) = (view.call.types(), view.value().held());
        let class = view.call.machine(|machine| {
            types.class_of(machine.executable.host_class::<T>().filter(|class| class.is_object)?.ty)
        });
        let cell = match types.class_of(value.ty()).zip(class) {
            Some(_) if Some(value.ty()) == types.cell => Some(value),
            Some((own, class)) if types.derives(own, class) => {
                value.parts().next().and_then(|handle| Some(handle.target()?.value()))
            }
            _ => None,
        };
        let cell =
            cell.filter(|cell| Some(cell.ty()) == types.cell).ok_or_else(|| view.is_not(any::type_name::<T>()))?;
        // SAFETY: it is a live cell.
        Ok(Self(unsafe { host_object(cell.address()) }.clone(), PhantomData))
    }
}

/// Locks the object in a cell until the call ends.
///
/// # Safety
/// A cell must be at the address, and stay alive for that long.
pub(super) unsafe fn lock<T: Any>(call: &Call<'_>, cell: Address, is_written: bool) -> Outcome<*mut T> {
    let class = || call.machine(|machine| class_name::<T>(machine));
    // SAFETY: the caller vouches for the cell.
    let (object, may_use) =
        unsafe { (host_object(cell), call.machine(|machine| machine.may_use_host_object(cell, is_written))) };
    // A member has made this check already, in its own words.
    if !may_use {
        let what = match is_written {
            true => "changes an object that this parallel body did not make",
            false => "reads an object that another element holds",
        };
        return Err(call.fail(format!("a host function {what}: a '{}'", class())));
    }
    let locked = if is_written {
        object.try_write().and_then(|mut guard| Some((std::ptr::from_mut(guard.downcast_mut()?), Loan::Writing(guard))))
    } else {
        let guard = object.try_read_recursive();
        guard.and_then(|guard| Some((std::ptr::from_ref::<T>(guard.downcast_ref()?).cast_mut(), Loan::Reading(guard))))
    };
    let (value, loan) = locked.ok_or_else(|| {
        call.fail(format!("this '{}' is in use by the host, or by a call that has not returned", class()))
    })?;
    call.keep(loan);
    Ok(value)
}

fn class_name<T: Any>(machine: &Machine<'_>) -> String {
    let class = machine.executable.host_class::<T>();
    class.map_or_else(|| any::type_name::<T>().into(), |class| machine.types.name(class.ty))
}
