//! A script's whole state, between calls: copying it, hashing it, and carrying it over to another program.
//!
//! A snapshot, a restore and a reload are one operation: a *transfer* of the state into a new script. That is the
//! snapshot, or else it takes the old one's place once all has gone well.

mod arrival;
mod frame;
mod hash;
mod instance;
mod matching;
mod relocation;
mod transfer;

use std::sync::Arc;

use abreast_compiler::ir::Global;
use hashbrown::HashSet;

pub use self::instance::Instance;

use self::arrival::Arrival;
use self::matching::Matching;
use self::transfer::{HostObjects, Transfer};
use crate::control::{Error, Limits};
use crate::execute::{Executable, Pending, Settings};
use crate::memory::Block;

/// Something that a reload could not keep, and what became of it.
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
        let restored = restored.map_err(|error| self.ended_by(error))?;
        let is_own = Arc::ptr_eq(&saved.shared.holdings.registry, &self.shared.holdings.registry);
        self.take_state_of(restored, is_own);
        Ok(())
    }

    pub fn hash(&mut self) -> Result<u64, Error> {
        self.check_ready()?;
        self.with_machine(hash::hash_state)
    }

    fn copy(&self, settings: Settings, limits: Limits) -> Result<Self, Error> {
        let matching = Matching::same(self.executable());
        let (mut copy, arrival) = self.transfer(self.executable(), settings, limits, &matching, HostObjects::Cloned)?;
        copy.release_holders(&arrival);
        copy.is_ready = true;
        Ok(copy)
    }

    /// Like any call, this drops what the host has let go of, and obeys a cancellation.
    fn catch_up(&mut self) -> Result<(), Error> {
        self.check_ready()?;
        self.with_machine(|_| Ok(()))
    }

    /// Goes on as another program. The statements of each file run from its offset on, and `keeps` picks the globals.
    pub fn migrate(
        &mut self,
        executable: &Arc<Executable>,
        settings: &Settings,
        pending_from: Vec<u32>,
        keeps: &dyn Fn(&Global) -> bool,
    ) -> Result<Vec<Loss>, Error> {
        self.try_migrate(executable, settings, pending_from, keeps).map_err(|error| self.ended_by(error))
    }

    fn try_migrate(
        &mut self,
        executable: &Arc<Executable>,
        settings: &Settings,
        pending_from: Vec<u32>,
        keeps: &dyn Fn(&Global) -> bool,
    ) -> Result<Vec<Loss>, Error> {
        self.catch_up()?;
        let (matching, limits) = (Matching::new(self.executable(), executable, keeps), self.shared.limits.clone());
        let (mut new, arrival) = self.transfer(executable, settings.clone(), limits, &matching, HostObjects::Shared)?;
        // The top level may hand values to the host, which must get numbers that are not in use.
        new.shared.holdings.registry = self.shared.holdings.registry.clone();
        let outcome = new.settle(&arrival);
        new.release_holders(&arrival);
        outcome?;
        new.run_top_level(Pending::From(pending_from))?;
        (new.is_ready, new.steps_used) = (true, new.steps_used.saturating_add(self.steps_used));
        std::mem::swap(self, &mut new);
        Ok(arrival.losses.into_iter().collect())
    }

    /// A coroutine that turns out to point at something that was not kept is left behind by the next attempt.
    fn transfer(
        &self,
        executable: &Arc<Executable>,
        settings: Settings,
        limits: Limits,
        matching: &Matching,
        host_objects: HostObjects,
    ) -> Result<(Self, Arrival), Error> {
        let mut stranded = HashSet::<Block>::new();
        loop {
            let (mut new, known) = (Self::new(executable.clone(), settings.clone(), limits.clone()), stranded.len());
            new.shared.attachments = self.shared.attachments.clone();
            let arrival = new
                // SAFETY: the old script is at rest, the new one is empty, and the matching is between their programs.
                .with_machine(|machine| unsafe {
                    Transfer::run(self, machine, matching, host_objects, &mut stranded)
                })?;
            if stranded.len() == known {
                return Ok((new, arrival));
            }
            new.release_holders(&arrival);
        }
    }

    /// Takes another script's state. The host's handles stay this one's, and those that it has dropped stay dropped.
    fn take_state_of(&mut self, mut other: Self, keeps_held: bool) {
        (other.statements, other.shared.regions) = (self.statements.clone(), self.shared.regions.clone());
        let current: Vec<_> =
            self.shared.holdings.values.lock().iter().map(|(&number, held)| (number, held.1)).collect();
        let mut restored = std::mem::take(other.shared.holdings.values.get_mut());
        let held = |(number, ty)| {
            (number, keeps_held.then(|| restored.remove(&number)).flatten().unwrap_or((Block::null(), ty)))
        };
        *other.shared.holdings.values.get_mut() = current.into_iter().map(held).collect();
        // SAFETY: the table had a count of each block.
        unsafe { other.release_silently(restored.into_values()) };
        other.shared.holdings.registry = self.shared.holdings.registry.clone();
        other.resources.inherit_caches(&mut self.resources);
        other.steps_used = self.steps_used;
        std::mem::swap(self, &mut other);
    }
}
