//! Lending the host's world for one call, and handing it to the host functions that take it.
//!
//! A [`Lent`] borrows both the script and the world. The script has the world only inside a method of the `Lent`,
//! which takes it back on every way out, so not even `mem::forget` lets a script keep it.

use std::any::{self, Any};
use std::marker::PhantomData;
use std::ptr::NonNull;

use abreast_compiler::interface::HostType;

use super::parameter::Declared;
use super::values::key_of;
use crate::control::{Error, LentWorld};
use crate::execute::{Executable, Machine};
use crate::host::{Bindings, Call, Caller, Reentry};
use crate::value::{Outcome, Stop};

/// What a host function does with the world.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorldUse {
    Nothing,
    Reads,
    Writes,
}

impl WorldUse {
    /// # Panics
    /// If the function could have a `&mut` to the world beside another reference to it.
    pub(super) fn of(parameters: &[Declared]) -> Self {
        let count =
            |wanted| parameters.iter().filter(|own| matches!(own, Declared::World(to) if *to == wanted)).count();
        match (count(Self::Reads), count(Self::Writes)) {
            (0, 0) => Self::Nothing,
            (_, 0) => Self::Reads,
            (0, 1) => Self::Writes,
            _ => panic!("a host function that writes the world can take it only once"),
        }
    }

    /// What script code may do with the world while such a function is calling it.
    pub(super) fn leaves(self, world: LentWorld) -> LentWorld {
        match self {
            Self::Nothing => world,
            Self::Reads => world.read_only(),
            Self::Writes => LentWorld::NONE,
        }
    }
}

impl Bindings {
    /// Makes a `&W` or a `&mut W` among the parameters of later closures mean the world that has been lent.
    ///
    /// # Panics
    /// If the type has been declared as something else, or an earlier closure takes it.
    pub fn world<W: Any + Send + Sync>(&mut self) -> &mut Self {
        let (class, interface) = (HostType::Class(key_of::<W>()), self.interface());
        let mut parameters = interface.functions.iter().flat_map(|function| &function.parameters);
        assert!(
            interface.class(&key_of::<W>()).is_none() && parameters.all(|parameter| parameter.0 != class),
            "declare {} as a world before any function takes it, and as nothing else",
            any::type_name::<W>()
        );
        if !self.is_world::<W>() {
            self.worlds.push(any::TypeId::of::<W>());
        }
        self
    }

    pub(super) fn is_world<W: Any>(&self) -> bool {
        self.worlds.contains(&any::TypeId::of::<W>())
    }
}

/// The world, for a parameter of a host function.
#[inline(always)]
pub(super) fn lent_world<W: Any>(call: &Call<'_>, is_written: bool) -> Outcome<NonNull<W>> {
    call.machine(|machine| world_of(machine, is_written)).ok_or_else(|| not_lent::<W>(call))
}

#[inline(always)]
pub(super) fn world_of<W: Any>(machine: &Machine<'_>, is_written: bool) -> Option<NonNull<W>> {
    // A body that calls a function which writes the world is refused before it runs. This does not rely on that.
    machine.shared.limits.world.get().get(is_written).filter(|_| !(is_written && machine.task().is_some()))
}

#[cold]
fn not_lent<W: Any>(call: &Call<'_>) -> Stop {
    let name = any::type_name::<W>();
    match call.machine(|machine| machine.shared.limits.world.get().get::<W>(false)) {
        Some(_) => call.fail(format!("this function writes the host's {name}, which this call may only read")),
        None => call.fail(format!("this function needs the host's {name}, which has not been lent to this call")),
    }
}

/// A script together with the world that the host lends to it. Pass it to a call in the place of the script.
#[must_use = "the world is lent only to the calls that are made through this"]
pub struct Lent<'a, C> {
    caller: &'a mut C,
    world: LentWorld,
    borrow: PhantomData<&'a mut ()>,
}

impl<'a, C: Caller> Lent<'a, C> {
    pub(crate) fn to_write<W: Any + Send + Sync>(caller: &'a mut C, world: &'a mut W) -> Self {
        Self { caller, world: LentWorld::to_write(world), borrow: PhantomData }
    }

    pub(crate) fn to_read<W: Any + Send + Sync>(caller: &'a mut C, world: &'a W) -> Self {
        Self { caller, world: LentWorld::to_read(world), borrow: PhantomData }
    }

    /// The work must not hand the caller on to the host's code, which could move it out, world and all.
    #[inline]
    pub(crate) fn with_world<T>(&mut self, work: impl FnOnce(&mut C) -> T) -> T {
        struct TakeBack<'c, C: Caller>(&'c mut C, LentWorld);

        impl<C: Caller> Drop for TakeBack<'_, C> {
            fn drop(&mut self) {
                // SAFETY: this is the world that the caller had before, whose own lender will take it back.
                unsafe { self.0.replace_world(self.1) };
            }
        }

        // SAFETY: `self` borrows the world, and the guard takes it back before this returns or unwinds.
        let before = unsafe { self.caller.replace_world(self.world) };
        let guard = TakeBack(self.caller, before);
        work(guard.0)
    }
}

impl<C: Caller> Caller for Lent<'_, C> {
    #[inline]
    fn enter<T>(&mut self, work: impl FnOnce(&Call<'_>, &Executable) -> Outcome<T>) -> Result<T, Error> {
        self.with_world(|caller| caller.enter(work))
    }

    unsafe fn replace_world(&mut self, world: LentWorld) -> LentWorld {
        std::mem::replace(&mut self.world, world)
    }
}

impl Reentry<'_> {
    /// Lends a world to the calls back into the script. A function that takes `&mut World` passes it on in this way.
    pub fn lend<'a, W: Any + Send + Sync>(&'a mut self, world: &'a mut W) -> Lent<'a, Self> {
        Lent::to_write(self, world)
    }

    /// Lends a world that the calls back into the script may only read.
    pub fn lend_to_read<'a, W: Any + Send + Sync>(&'a mut self, world: &'a W) -> Lent<'a, Self> {
        Lent::to_read(self, world)
    }
}

impl<C> std::fmt::Debug for Lent<'_, C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lent").finish_non_exhaustive()
    }
}
