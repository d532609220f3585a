//! What the host keeps of a script: its functions by name, its function values and its coroutines.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abreast_compiler::interface::HostType;
use abreast_compiler::ir::coroutine::VALUE;
use abreast_compiler::ir::{Export, FuncId};
use abreast_compiler::types::{Passing, Type, TypeId};

use super::arguments::{can_call, fits};
use super::invoke::invoke;
use crate::control::{Error, LentWorld};
use crate::execute::{Executable, Holdings, Registry};
use crate::host::{Arguments, Call, Fallible, FromScript, Output, ScriptType, View};
use crate::memory::Block;
use crate::value::{Outcome, Typed};

/// A way into a script: the `Script` itself, the [`Reentry`] of a host function that it is calling, or either of those
/// with a world [`Lent`](super::world::Lent) to it. It is sealed.
pub trait Caller {
    #[doc(hidden)]
    fn enter<T>(&mut self, work: impl FnOnce(&Call<'_>, &Executable) -> Outcome<T>) -> Result<T, Error>;

    /// Sets the world that its calls have, and gives the one that they had.
    ///
    /// # Safety
    /// The world must be replaced again before its borrow ends.
    #[doc(hidden)]
    unsafe fn replace_world(&mut self, world: LentWorld) -> LentWorld;
}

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
    name: Arc<str>,
    /// The executable's serial number, and below that the function's number among its exports.
    found: AtomicU64,
    signature: PhantomData<fn(A) -> R>,
}

const EXPORT_BITS: u32 = 24;

impl<A: Arguments, R: Output> Function<A, R> {
    /// Finds the function of that name, or of its overloads the one that fits.
    pub fn new(caller: &mut impl Caller, name: &str) -> Result<Self, Error> {
        let function = Self { name: name.into(), found: AtomicU64::new(0), signature: PhantomData };
        caller.enter(|_, executable| Ok(function.find(executable).map(drop)))?.map(|()| function)
    }

    #[inline]
    fn find<'e>(&self, executable: &'e Executable) -> Result<&'e Export, Error> {
        let found = self.found.load(Relaxed);
        let number = if found >> EXPORT_BITS == executable.serial {
            found % (1 << EXPORT_BITS)
        } else {
            self.search(executable)?
        };
        Ok(&executable.program.module.exports[number as usize])
    }

    #[cold]
    fn search(&self, executable: &Executable) -> Result<u64, Error> {
        let (module, interface, name) = (&executable.program.module, &executable.program.interface, &self.name);
        let named = || {
            (0..1 << EXPORT_BITS)
                .zip(&module.exports)
                .filter(|(_, export)| *module.functions[export.function].name == **name)
        };
        let fitting =
            named().filter(|(_, export)| can_call::<A, R>(executable, &export.signature, |at| export.writes[at]));
        let converted = |export: &Export| {
            A::declare()
                .iter()
                .zip(&export.signature.parameters)
                .filter(|(host, own)| host.0.plain().is_some_and(|ty| ty != own.0))
                .count()
        };
        if let Some((number, _)) = fitting.min_by_key(|(_, export)| converted(export)) {
            self.found.store(executable.serial << EXPORT_BITS | number, Relaxed);
            return Ok(number);
        }
        let spelled = |export: &Export| {
            format!(
                "{}({})",
                module.types.name(export.signature.result),
                module.types.parameter_list(export.signature.parameters.iter().copied())
            )
        };
        let has: Vec<_> = named().map(|(_, export)| spelled(export)).collect();
        if has.is_empty() {
            return Err(Error::usage(format!(
                "the script has no function '{name}', or only one that is generic or returns a reference"
            )));
        }
        let passed = A::declare().into_iter().map(|(ty, handed)| handed.spell(&interface.type_text(&ty)));
        let wanted = format!("{}({})", interface.type_text(&R::declare()), passed.collect::<Vec<_>>().join(", "));
        Err(Error::usage(format!("the script's '{name}' is {}, but the host calls it as {wanted}", has.join(" or "))))
    }

    /// Calls it. Slices are lent until it returns.
    #[inline]
    pub fn call(&self, caller: &mut impl Caller, arguments: A::Passed<'_>) -> Result<R, Error> {
        let mut mismatch = None;
        let result = caller.enter(|call, executable| match self.find(executable) {
            Ok(export) => {
                // SAFETY: `find` has checked the signature.
                unsafe { invoke::<A, R>(call, executable, (export.function, &export.signature), None, arguments) }
                    .map(Some)
            }
            Err(error) => {
                mismatch = Some(Box::new(error));
                Ok(None)
            }
        })?;
        result.ok_or_else(|| *mismatch.expect("a call with no result has found no function"))
    }

    /// For each parameter, whether the function may write what it is lent.
    pub fn writes(&self, caller: &mut impl Caller) -> Result<Vec<bool>, Error> {
        caller.enter(|_, executable| Ok(self.find(executable).map(|export| export.writes.clone())))?
    }
}

impl<A, R> Clone for Function<A, R> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), found: self.found.load(Relaxed).into(), signature: PhantomData }
    }
}

impl<A, R> std::fmt::Debug for Function<A, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Function({})", self.name)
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
        let suits = |executable: &Executable, ty: &Type| matches!(ty, Type::Function(signature) if can_call::<A, R>(executable, signature, |at| signature.parameters[at].1 == Passing::Reference));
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
            // SAFETY: the signature was checked when the value was taken, and a reload keeps only a value whose type fits.
            unsafe { invoke::<A, R>(call, executable, (function, signature), Some(block.payload()), arguments) }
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
