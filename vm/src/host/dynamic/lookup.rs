//! Finding a script's function by its name and the host's signature, once for each program that it is called in.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abreast_compiler::ir::Export;

use super::{Call, HostSignature};
use crate::control::{Error, LentWorld};
use crate::execute::Executable;
use crate::value::Outcome;

/// A way into a script: the `Script` itself, the [`Reentry`](crate::host::Reentry) of a host function that it is calling, or either of those
/// with a world [`Lent`](crate::host::Lent) to it. It is sealed.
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

const EXPORT_BITS: u32 = 24;

/// A name, and where it was last found. Every use of one must give it the same signature.
pub(in crate::host) struct Lookup {
    name: Arc<str>,
    /// The executable's serial number, and below that the function's number among its exports.
    found: AtomicU64,
}

impl Lookup {
    /// Finds the function of that name, or of its overloads the one that fits.
    pub fn new(caller: &mut impl Caller, name: &str, wanted: impl FnOnce() -> HostSignature) -> Result<Self, Error> {
        let lookup = Self { name: name.into(), found: AtomicU64::new(0) };
        lookup.enter(caller, wanted, |_, _, _| Ok(()))?;
        Ok(lookup)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Enters the script, and gives the work a function that can be called with the wanted signature.
    #[inline]
    pub fn enter<T>(
        &self,
        caller: &mut impl Caller,
        wanted: impl FnOnce() -> HostSignature,
        work: impl FnOnce(&Call<'_>, &Executable, &Export) -> Outcome<T>,
    ) -> Result<T, Error> {
        let mut mismatch = None;
        let result = caller.enter(|call, executable| match self.find(executable, wanted) {
            Ok(export) => work(call, executable, export).map(Some),
            Err(error) => {
                mismatch = Some(Box::new(error));
                Ok(None)
            }
        })?;
        result.ok_or_else(|| *mismatch.expect("a call with no result has found no function"))
    }

    #[inline]
    fn find<'e>(
        &self,
        executable: &'e Executable,
        wanted: impl FnOnce() -> HostSignature,
    ) -> Result<&'e Export, Error> {
        let found = self.found.load(Relaxed);
        let number = if found >> EXPORT_BITS == executable.serial {
            found % (1 << EXPORT_BITS)
        } else {
            self.search(executable, wanted)?
        };
        Ok(&executable.program.module.exports[number as usize])
    }

    #[cold]
    fn search(&self, executable: &Executable, wanted: impl FnOnce() -> HostSignature) -> Result<u64, Error> {
        let (module, name, wanted) = (&executable.program.module, &self.name, wanted());
        let named = || {
            (0..1 << EXPORT_BITS)
                .zip(&module.exports)
                .filter(|(_, export)| *module.functions[export.function].name == **name)
        };
        let fitting =
            named().filter(|(_, export)| wanted.can_call(executable, &export.signature, |at| export.writes[at]));
        if let Some((number, _)) = fitting.min_by_key(|(_, export)| wanted.conversions(&export.signature)) {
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
        let wanted = wanted.spell(&executable.program.interface);
        Err(Error::usage(format!("the script's '{name}' is {}, but the host calls it as {wanted}", has.join(" or "))))
    }
}

impl Clone for Lookup {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), found: self.found.load(Relaxed).into() }
    }
}
