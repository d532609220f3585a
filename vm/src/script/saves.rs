//! A script's state as bytes, for another process, another machine or a later version of the script.

use super::Script;
use crate::control::Error;
use crate::host::{Caller, FromScript, View};
use crate::memory::Address;
use crate::state::Loss;
use crate::value::Typed;

impl Script {
    /// Writes all that a snapshot would hold. The bytes do not count against the memory cap. A host's object whose
    /// class is not `saveable` is an error.
    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        self.0.save()
    }

    /// Takes the state of a save, and tells what could not be kept. The script need not have run, so one from
    /// [`Program::instantiate`](super::Program::instantiate) will do. No destructor runs, and on an error nothing changes.
    ///
    /// A save of this very program comes back just as it was. One of another version comes back by the rules of
    /// [`Self::reload`]. The bytes are not trusted: any that are not a save are an error of the kind `Usage`.
    pub fn load(&mut self, bytes: &[u8]) -> Result<Vec<Loss>, Error> {
        self.0.load(bytes)
    }

    /// After a load, gives the `Callback` or `Coroutine` that had this key when it was saved. Each key serves once.
    pub fn claim<T: FromScript>(&mut self, key: u64) -> Result<T, Error> {
        let number = self.0.loaded_number(key);
        let claimed = self.enter(|call, _| {
            let held = call.machine(|machine| machine.shared.holdings.values.lock().get(&number?).copied());
            let (block, ty) =
                held.ok_or_else(|| call.fail(format!("the last load has left no value with the key {key}")))?;
            let mut handle = [block.to_word()];
            // SAFETY: the script holds the object, if there is one, and no script code runs meanwhile.
            T::from_script(unsafe { View::new(call, Address::of(&mut handle).typed(ty)) })
                .map_err(|error| call.fail(error))
        })?;
        self.0.note_claimed(key);
        Ok(claimed)
    }
}
