//! A script's whole state, between calls: hashing it, copying it, and carrying it over to another program.
//!
//! A snapshot and a restore `copy` the state into a new script of the same program. A reload and a load build it in one
//! from the portable form in `save`. Either way, the new script takes the old one's place only once all has gone well.

mod arrival;
mod copy;
mod frame;
mod hash;
mod instance;
mod lending;
mod migration;
mod relocation;
mod save;

use std::sync::Arc;

pub use self::instance::Instance;
pub use self::migration::Migration;

use crate::control::{Error, Limits};
use crate::execute::Settings;
use crate::memory::Block;

/// Something that a reload or a load could not keep, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss(String);

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Instance {
    pub fn snapshot(&mut self) -> Result<Self, Error> {
        self.catch_up()?;
        let mut copy = self.copy(self.shared.settings.clone(), Limits::new())?;
        copy.shared.holdings.registry = self.shared.holdings.registry.clone();
        Ok(copy)
    }

    pub fn restore(&mut self, saved: &Self) -> Result<(), Error> {
        if !Arc::ptr_eq(saved.executable(), self.executable()) {
            return Err(Error::usage("this snapshot is of another program, or from before a reload"));
        }
        let restored = saved.copy(self.shared.settings.clone(), self.shared.limits.clone());
        let mut restored = restored.map_err(|error| self.ended_by(error))?;

        // The host's handles stay this script's, and those that it has dropped stay dropped.
        let is_own = Arc::ptr_eq(&saved.shared.holdings.registry, &self.shared.holdings.registry);
        let mut left = std::mem::take(restored.shared.holdings.values.get_mut());
        for (&number, &(_, ty)) in self.shared.holdings.values.get_mut().iter() {
            let held = if is_own { left.remove(&number) } else { None };
            restored.shared.holdings.values.get_mut().insert(number, held.unwrap_or((Block::null(), ty)));
        }
        // SAFETY: the table had a count of each block.
        unsafe { restored.release_silently(left.into_values()) };
        restored.shared.holdings.registry = self.shared.holdings.registry.clone();
        restored.loaded_keys = std::mem::take(&mut self.loaded_keys);
        self.replace_by(restored);
        Ok(())
    }

    pub fn hash(&mut self) -> Result<u64, Error> {
        self.check_ready()?;
        self.with_machine(hash::hash_state)
    }

    fn copy(&self, settings: Settings, limits: Limits) -> Result<Self, Error> {
        let mut copy = Self::new(self.executable().clone(), settings, limits);
        copy.shared.attachments = self.shared.attachments.clone();
        copy.shared.cleared.clone_from(&self.shared.cleared);
        // SAFETY: this script is at rest, and the copy is empty. It has a count of each object that it is given.
        unsafe {
            let tracked = copy.with_machine(|machine| copy::copy_state(self, machine))?;
            copy.release_silently(tracked.into_iter());
        }
        copy.is_ready = true;
        Ok(copy)
    }

    /// Like any call, this drops what the host has let go of, and obeys a cancellation.
    fn catch_up(&mut self) -> Result<(), Error> {
        self.check_ready()?;
        self.with_machine(|_| Ok(()))
    }

    /// Goes on as another script, which keeps what this one has learnt if they have one program.
    fn replace_by(&mut self, mut other: Self) {
        if Arc::ptr_eq(other.executable(), self.executable()) {
            (other.statements, other.shared.regions) = (self.statements.clone(), self.shared.regions.clone());
            other.resources.inherit_caches(&mut self.resources);
            other.described = self.described.take().or(other.described);
        }
        other.steps_used = other.steps_used.saturating_add(self.steps_used);
        *self = other;
    }
}
