//! What the host keeps of a script: its functions by name, its function values and its coroutines.

use std::marker::PhantomData;
use std::sync::Arc;

use abreast_compiler::interface::HostType;
use abreast_compiler::ir::FuncId;
use abreast_compiler::ir::coroutine::VALUE;
use abreast_compiler::types::{Passing, Type, TypeId};

use super::arguments::signature_of;
use super::invoke::invoke;
use crate::control::{Error, LentWorld};
use crate::execute::{Executable, Holdings, Registry};
use crate::host::dynamic::{Callee, Lookup, fits};
use crate::host::{Arguments, Call, Caller, Fallible, FromScript, Output, ScriptType, View};
use crate::memory::Block;
use crate::value::{Outcome, Typed};

/// A host function that takes one may call back into the script. It is then serial, and taken to write everything.
pub struct Reentry<'c> {
    pub(super) call: &'c Call<'c>,
    /// As much of the world as the host function does not hold itself.
    pub(super) world: LentWorld,
}

impl Reentry<'_> {
    /// Frees every dead cycle now, which runs their destructors.
    pub fn collect_cycles(&mut self) -> Result<(), Error> {
        self.enter(|call, _| call.machine(|machine| machine.collect_cycles()))
    }
}

impl Caller for Reentry<'_> {
    fn enter<T>(&mut self, work: impl FnOnce(&Call<'_>, &Executable) -> Outcome<T>) -> Result<T, Error> {
        if self.call.is_writing() {
            return Err(Error::usage(
                "a host function that writes one of its arguments cannot call back into the script",
            ));
        }
        if self.call.is_viewing() {
            return Err(Error::usage("a host function that takes a view cannot call back into the script"));
        }
        self.call.machine(|machine| {
            let executable = machine.executable;
            // SAFETY: a function that calls back is serial, and the guard ends before the borrow of `self` does.
            let _lent = unsafe { machine.shared.limits.world.lend(self.world) };
            let outcome = machine.poll().and_then(|()| work(&Call::inward(machine), executable));
            outcome.map_err(|_| {
                let (error, raised) = machine.take_error();
                // The host may look at an error that ends the run, but not stop it.
                if raised.can_be_caught() {
                    machine.discard(raised)
                } else {
                    machine.abort(raised)
                }
                error
            })
        })
    }

    unsafe fn replace_world(&mut self, world: LentWorld) -> LentWorld {
        std::mem::replace(&mut self.world, world)
    }
}

/// A script's function, whose signature has been checked. It finds itself again after a reload.
pub struct Function<A, R> {
    lookup: Lookup,
    signature: PhantomData<fn(A) -> R>,
}

impl<A: Arguments, R: Output> Function<A, R> {
    /// Finds the function of that name, or of its overloads the one that fits.
    pub fn new(caller: &mut impl Caller, name: &str) -> Result<Self, Error> {
        Ok(Self { lookup: Lookup::new(caller, name, signature_of::<A, R>)?, signature: PhantomData })
    }

    /// Calls it. Slices are lent until it returns.
    #[inline]
    pub fn call(&self, caller: &mut impl Caller, arguments: A::Passed<'_>) -> Result<R, Error> {
        self.lookup.enter(caller, signature_of::<A, R>, |call, executable, export| {
            // SAFETY: the lookup has checked the signature.
            unsafe { invoke::<A, R>(call, executable, Callee::of_export(export), arguments) }
        })
    }

    /// For each parameter, whether the function may write what it is lent.
    pub fn writes(&self, caller: &mut impl Caller) -> Result<Vec<bool>, Error> {
        self.lookup.enter(caller, signature_of::<A, R>, |_, _, export| Ok(export.writes.clone()))
    }
}

impl<A, R> Clone for Function<A, R> {
    fn clone(&self) -> Self {
        Self { lookup: self.lookup.clone(), signature: PhantomData }
    }
}

impl<A, R> std::fmt::Debug for Function<A, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Function({})", self.lookup.name())
    }
}

/// The number of a value in the script's [`Holdings`].
#[derive(Debug)]
struct Token {
    number: u64,
    registry: Arc<Registry>,
}

impl Drop for Token {
    fn drop(&mut self) {
        self.registry.let_go(self.number);
    }
}

impl Token {
    /// Holds the value if `suits` accepts its type.
    fn hold(view: View<'_>, wanted: &str, suits: impl FnOnce(&Executable, &Type) -> bool) -> Fallible<Arc<Self>> {
        let token = view.call.machine(|machine| {
            let value =
                Some(view.value().held()).filter(|value| suits(machine.executable, &machine.types[value.ty()]))?;
            let object = value.target()?.block();
            // SAFETY: the object is alive, and the value is a handle of this type to it.
            let block = unsafe { machine.values().retain(object, value.ty()) };
            let Holdings { values, registry } = &machine.shared.holdings;
            let number = registry.issue();
            values.lock().insert(number, (block, value.ty()));
            Some(Self { number, registry: registry.clone() })
        });
        token.map(Arc::new).ok_or_else(|| {
            format!("expected {wanted} that is set and has the host's types, but found {}", view.type_name()).into()
        })
    }

    /// The value, and the function that runs it.
    fn find(&self, call: &Call<'_>) -> Outcome<(Block, TypeId, FuncId)> {
        call.machine(|machine| {
            let (holdings, executable) = (&machine.shared.holdings, machine.executable);
            if !Arc::ptr_eq(&holdings.registry, &self.registry) {
                return Err(machine.fail("this value belongs to another script"));
            }
            let found =
                holdings.values.lock().get(&self.number).copied().filter(|(block, _)| !block.is_null()).and_then(
                    |(block, ty)| {
                        let table = executable.program.module.callables.iter().find(|known| known.0 == ty)?.1;
                        // SAFETY: the table has a count of the object.
                        Some((block, ty, executable.tables[table].get(unsafe { block.object_type() })?))
                    },
                );
            found.ok_or_else(|| {
                machine.fail("this value is gone: a reload could not keep it, or it is newer than a restored snapshot")
            })
        })
    }
}

/// A script's function value, which the host can call later.
pub struct Callback<A, R>(Arc<Token>, PhantomData<fn(A) -> R>);

impl<A: Arguments, R: Output> ScriptType for Callback<A, R> {
    fn declare() -> HostType {
        HostType::Function(A::declare().into_iter().map(|argument| argument.0).collect(), Box::new(R::declare()))
    }
}

impl<A: Arguments, R: Output> FromScript for Callback<A, R> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        let suits = |executable: &Executable, ty: &Type| {
            let Type::Function(signature) = ty else { return false };
            let writes = |at: usize| signature.parameters[at].1 == Passing::Reference;
            signature_of::<A, R>().can_call(executable, signature, writes)
        };
        Token::hold(view, "a function", suits).map(|token| Self(token, PhantomData))
    }
}

impl<A: Arguments, R: Output> Callback<A, R> {
    /// Calls it, in the script that it came from.
    pub fn call(&self, caller: &mut impl Caller, arguments: A::Passed<'_>) -> Result<R, Error> {
        caller.enter(|call, executable| {
            let (block, ty, function) = self.0.find(call)?;
            let Type::Function(signature) = &executable.program.module.types[ty] else {
                return Err(call.fail("this is no function"));
            };
            let callee = Callee { function, signature, receiver: Some(block.payload()), writes: None };
            // SAFETY: the signature was checked when the value was taken, and a reload keeps only a value whose type fits.
            unsafe { invoke::<A, R>(call, executable, callee, arguments) }
        })
    }
}

/// A script's coroutine, which the host can resume later.
pub struct Coroutine<T>(Arc<Token>, PhantomData<fn() -> T>);

impl<T: Output> ScriptType for Coroutine<T> {
    fn declare() -> HostType {
        HostType::Coroutine(Box::new(T::declare()))
    }
}

impl<T: Output> FromScript for Coroutine<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        let suits = |executable: &Executable, ty: &Type| matches!(*ty, Type::Coroutine(yields) if fits(executable, &T::declare(), yields));
        Token::hold(view, "a coroutine", suits).map(|token| Self(token, PhantomData))
    }
}

impl<T: Output> Coroutine<T> {
    /// Runs it to its next `yield` and gives the value, or `None` once it has ended.
    pub fn resume(&self, caller: &mut impl Caller) -> Result<Option<T>, Error> {
        caller.enter(|call, executable| {
            let (block, ty, function) = self.0.find(call)?;
            // SAFETY: the function resumes this class of frame.
            let has_yielded =
                call.machine(|machine| unsafe { machine.call_back(function, &[block.payload().to_word()]) })? != 0;
            let (true, &Type::Coroutine(yields)) = (has_yielded, &executable.program.module.types[ty]) else {
                return Ok(None);
            };
            // SAFETY: the frame holds what it has just yielded, until it is resumed again.
            let value = unsafe { View::new(call, block.payload().offset(VALUE.into()).typed(yields)) };
            T::from_view(value).map(Some).map_err(|error| call.fail(error))
        })
    }
}

macro_rules! held {
    ($($name:ident<$($generic:ident),*>)*) => {$(
        impl<$($generic),*> $name<$($generic),*> {
            /// A number for the host to keep with a save, by which `Script::claim` finds the value after a load.
            pub fn key(&self) -> u64 {
                self.0.number
            }
        }

        impl<$($generic),*> Clone for $name<$($generic),*> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), PhantomData)
            }
        }

        impl<$($generic),*> std::fmt::Debug for $name<$($generic),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.0.number)
            }
        }
    )*};
}

held!(Callback<A, R> Coroutine<T>);
