//! Lending the host's world to a script: to its functions, and to whatever else runs its code.

use std::any::Any;

use super::{Program, Script};
use crate::control::Error;
use crate::host::Lent;
use crate::state::Loss;

impl Script {
    /// Lends a world to the calls that are made through the result. Host functions get it as `&W` or `&mut W`.
    pub fn lend<'a, W: Any + Send + Sync>(&'a mut self, world: &'a mut W) -> Lent<'a, Self> {
        Lent::to_write(self, world)
    }

    /// Lends a world that may only be read, so that several scripts can have it at once.
    pub fn lend_to_read<'a, W: Any + Send + Sync>(&'a mut self, world: &'a W) -> Lent<'a, Self> {
        Lent::to_read(self, world)
    }
}

impl Lent<'_, Script> {
    /// [`Script::run`], with the world.
    pub fn run(&mut self) -> Result<(), Error> {
        self.with_world(Script::run)
    }

    /// [`Script::reload`], with the world.
    pub fn reload(&mut self, program: &Program) -> Result<Vec<Loss>, Error> {
        self.with_world(|script| script.reload(program))
    }

    /// [`Script::load`], with the world.
    pub fn load(&mut self, bytes: &[u8]) -> Result<Vec<Loss>, Error> {
        self.with_world(|script| script.load(bytes))
    }

    /// [`Script::finish`], with the world.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.with_world(Script::finish)
    }
}
