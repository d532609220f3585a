//! The host's objects. One lives in a *cell*, behind a handle that every copy of the script's value shares.
//!
//! A parallel body may change only an object that it made or that its element holds, and read any that is not another
//! element's. So no call ever waits for another. Rust's own rule, one writer or many readers, is kept by a lock that is
//! only ever tried: that stops a callback, or the host itself, from using an object that is in use.

use std::any::{self, Any};
use std::marker::PhantomData;
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::{Type, TypeId};
use parking_lot::{MappedRwLockReadGuard, MappedRwLockWriteGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::call::Loan;
use super::plain::undeclared;
use super::values::key_of;
use super::{Call, Fallible, FromScript, IntoScript, ScriptType, Slot, View};
use crate::control::error::{Cause, Outcome, Raised};
use crate::execute::machine::Machine;
use crate::memory::{Address, Block, Place};
use crate::value::{Parts, held_by, object_of};

type Contents = dyn Any + Send + Sync;
pub(crate) type Shared = Arc<RwLock<Contents>>;

/// A handle to an object of the host's, which scripts can hold too. Clones are the same object.
pub struct Object<T>(Shared, PhantomData<T>);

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

    pub(super) fn into_shared(self) -> Shared {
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
        slot.set(|machine, var| {
            let mut word = [0];
            let value = Address::of(&mut word).typed(ty);
            machine.blank_whole(value)?;
            // No body made it, since the host may have given it out before.
            let made = machine.new_cell(held_by(machine.types, value).address, self.0, 0);
            made.inspect_err(|_| machine.drop_value(value))?;
            machine.wrap(var, value)
        })
    }
}

impl<T: Any + Send + Sync> FromScript for Object<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        let found = view.call.machine(|machine| {
            let (types, place) = (machine.types, held_by(machine.types, view.place));
            let class = types.class_of(machine.executable.host_class::<T>().filter(|class| class.is_object)?.ty)?;
            match types.class_of(place.ty)? {
                _ if Some(place.ty) == types.cell => Some(place.address),
                own => Some(place.address.block())
                    .filter(|cell| types.derives(own, class) && !cell.is_null())
                    .map(Block::payload),
            }
        });
        found.map(|cell| Self(shared(cell).clone(), PhantomData)).ok_or_else(|| view.is_not(any::type_name::<T>()))
    }
}

/// What the cell at an address holds.
pub(crate) fn shared<'c>(cell: Address) -> &'c Shared {
    // SAFETY: by the address's claim this is a live cell, which `new_cell` filled in and nothing writes afterwards.
    unsafe { &*cell.pointer().cast() }
}

/// A number that is the same for two cells exactly if they hold one object.
pub(crate) fn identity(cell: Address) -> usize {
    Arc::as_ptr(shared(cell)).addr()
}

pub(super) enum Lock {
    Read(#[expect(dead_code, reason = "it is held to be dropped")] RwLockReadGuard<'static, Contents>),
    Write(#[expect(dead_code, reason = "it is held to be dropped")] RwLockWriteGuard<'static, Contents>),
}

/// Locks the object in a cell until the call ends. A lease keeps the cell alive for that long.
pub(super) fn lock<T: Any>(call: &Call<'_>, cell: Address, is_written: bool) -> Outcome<*mut T> {
    call.machine(|machine| machine.check_may_use::<T>(cell, is_written))?;
    let locked = match is_written {
        true => shared(cell)
            .try_write()
            .and_then(|mut guard| Some((std::ptr::from_mut(guard.downcast_mut()?), Lock::Write(guard)))),
        false => shared(cell)
            .try_read_recursive()
            .and_then(|guard| Some((std::ptr::from_ref::<T>(guard.downcast_ref()?).cast_mut(), Lock::Read(guard)))),
    };
    let (value, lock) = locked.ok_or_else(|| {
        let class = call.machine(|machine| machine.class_name::<T>());
        call.fail(format!("this '{class}' is in use by the host, or by a call that has not returned"))
    })?;
    call.keep(Loan::Locked(lock));
    Ok(value)
}

impl Machine<'_> {
    /// Puts a handle to a new cell at `owner`.
    pub(crate) fn new_cell(&mut self, owner: Address, object: Shared, made_at: u64) -> Outcome {
        let ty = self.types.cell.unwrap_or(TypeId::VOID);
        let block = Block::new_object(&mut self.own.allocator, ty, size_of::<Shared>() as u32, made_at);
        let block = block.ok_or_else(|| self.out_of_memory())?;
        // SAFETY: the payload is new, aligned for a pointer, and large enough.
        unsafe { block.payload().pointer().cast::<Shared>().write(object) };
        owner.set_block(block);
        Ok(())
    }

    /// Lets go of what a cell holds, when its last handle has gone.
    pub(crate) fn empty_cell(&mut self, cell: Address) {
        // SAFETY: the cell is full, and is freed without being looked at again.
        let object = unsafe { cell.pointer().cast::<Shared>().read() };
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(object))).is_err() {
            self.abort(Raised::new(Cause::Fatal("a host object panicked when it was dropped".into())));
        }
    }

    fn class_name<T: Any>(&self) -> String {
        self.executable
            .host_class::<T>()
            .map_or_else(|| any::type_name::<T>().into(), |class| self.types.name(class.ty))
    }

    /// A member has made this check already, in its own words.
    #[inline]
    fn check_may_use<T: Any>(&mut self, cell: Address, is_written: bool) -> Outcome {
        let what = match is_written {
            _ if self.task.is_none() || self.may_use_host_object(cell, is_written) => return Ok(()),
            true => "changes an object that this parallel body did not make",
            false => "reads an object that another element holds",
        };
        Err(self.fail(format!("a host function {what}: a '{}'", self.class_name::<T>())))
    }

    /// A new object like the one in a cell, unless its class cannot be cloned.
    pub(crate) fn clone_host_object(&self, cell: Address) -> Result<Shared, String> {
        let object = shared(cell).try_read_recursive().ok_or("a host object is in use")?;
        let class = self.executable.host_classes.iter().find(|class| class.rust == (*object).type_id());
        let name = class.map(|class| self.types.name(class.ty)).unwrap_or_default();
        let clone = class.and_then(|class| class.clone);
        let clone = clone.ok_or_else(|| format!("host class '{name}' cannot be cloned: bind it with cloneable()"))?;
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| clone(&*object)))
            .map_err(|_| format!("cloning a '{name}' panicked"))
    }

    /// Gives a reduction's accumulator objects of its own, as far as they can be cloned.
    pub(crate) fn clone_host_objects(&mut self, accumulator: Place) -> Outcome {
        let (types, mut pending) = (self.types, vec![accumulator]);
        while let Some(place) = pending.pop() {
            match types[place.ty] {
                Type::Shared(cell) if Some(cell) == types.cell && !place.address.block().is_null() => {
                    let (old, made_at) =
                        (place.address.block(), self.task.as_ref().map_or(0, |task| task.entered_at()));
                    if let Ok(object) = self.clone_host_object(old.payload()) {
                        self.new_cell(place.address, object, made_at)?;
                        self.release(old, place.ty);
                    }
                }
                _ if !types.traits(place.ty).has_links => {}
                Type::Boxed(_) => pending.push(object_of(self.unshare(place)?)),
                _ => {
                    if types.is_container(place.ty) {
                        self.unshare(place)?;
                    }
                    let mut parts = Parts::of(types, place);
                    pending.extend(std::iter::from_fn(|| parts.as_mut()?.next(types)));
                }
            }
        }
        Ok(())
    }
}
