//! A script's whole state, between calls: copying it, hashing it, carrying it over to another program, and freeing it.
//!
//! A snapshot, a restore and a reload are one operation: a *transfer* of the state into a new script. That is the
//! snapshot, or else it takes the old one's place once all has gone well.

mod arrival;
mod frame;
mod free;
mod hash;
mod matching;
mod relocation;
mod transfer;

use std::sync::Arc;

use abreast_compiler::ir::Global;
use hashbrown::HashSet;
use parking_lot::Mutex;

use self::arrival::Arrival;
use self::matching::Matching;
use self::transfer::{HostObjects, Transfer};
use crate::memory::Block;
use crate::script::Pending;
use crate::{Error, Executable, Limits, Program, Script, Settings};

/// A copy of a script's state. Clones are cheap, and it may go to any thread.
#[derive(Clone, Debug)]
pub struct Snapshot(Arc<Mutex<Script>>);

/// Something that a reload could not keep, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss(String);

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Script {
    /// Copies the globals and all that they reach, and the values that the host holds. It does not count against the
    /// memory cap. Host objects are cloned, and one that cannot be is an error.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        self.catch_up()?;
        let mut copy = self.copy(self.shared.settings.clone(), Limits::new())?;
        copy.shared.holdings.registry = self.shared.holdings.registry.clone();
        Ok(Snapshot(Arc::new(Mutex::new(copy))))
    }

    /// Goes back to a snapshot of this program. No destructor runs, and on an error nothing changes.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let saved = snapshot.0.lock();
        if !Arc::ptr_eq(saved.executable(), self.executable()) {
            return Err(Error::usage("this snapshot is of another program, or from before a reload"));
        }
        let restored = saved.copy(self.shared.settings.clone(), self.shared.limits.clone());
        let restored = restored.map_err(|error| self.ended_by(error))?;
        let is_own = Arc::ptr_eq(&saved.shared.holdings.registry, &self.shared.holdings.registry);
        self.take_state_of(restored, is_own);
        Ok(())
    }

    /// A number for the state, which depends on its values alone: not on addresses, threads, tiers or machines.
    /// It does not look into host objects, or at the fields of a host's struct that scripts cannot see.
    pub fn hash(&mut self) -> Result<u64, Error> {
        self.check_ready()?;
        self.with_machine(|machine| machine.hash_state())
    }

    /// Goes on with a new version of the program, and tells what could not be kept. On an error nothing changes.
    ///
    /// Globals that are not `const`, fields and enum members are kept by name and type. What is new is initialized, and
    /// so is every constant. No other top-level statement runs.
    pub fn reload(&mut self, program: &Program) -> Result<Vec<Loss>, Error> {
        let pending_from = vec![u32::MAX; program.sources().files().len()];
        self.migrate(program, pending_from, &|global| !global.is_const).map_err(|error| self.ended_by(error))
    }

    /// Reloads a program whose main file has gained text from the byte `offset` on, and runs that text with any file
    /// that it is the first to import. Constants are kept too. A REPL is built on this, with `Engine::interactive`.
    pub fn extend(&mut self, program: &Program, offset: u32) -> Result<Vec<Loss>, Error> {
        let (old, new) = (self.executable().program.sources.files(), program.sources().files());
        let first_pending = |(number, file): (usize, &abreast_compiler::source::SourceFile)| match number {
            0 => offset,
            _ if old.iter().any(|known| known.name == file.name) => u32::MAX,
            _ => 0,
        };
        let pending_from: Vec<_> = new.iter().enumerate().map(first_pending).collect();
        let is_old = |global: &Global| global.span.start < pending_from[global.span.file.0 as usize];
        self.migrate(program, pending_from.clone(), &is_old).map_err(|error| self.ended_by(error))
    }

    fn copy(&self, settings: Settings, limits: Limits) -> Result<Script, Error> {
        let matching = Matching::same(self.executable());
        let (mut copy, _) = self.transfer(self.executable(), settings, limits, &matching, HostObjects::Cloned)?;
        copy.is_ready = true;
        Ok(copy)
    }

    /// Like any call, this drops what the host has let go of, and obeys a cancellation.
    fn catch_up(&mut self) -> Result<(), Error> {
        self.check_ready()?;
        self.with_machine(|_| Ok(()))
    }

    fn migrate(
        &mut self,
        program: &Program,
        pending_from: Vec<u32>,
        keeps: &dyn Fn(&Global) -> bool,
    ) -> Result<Vec<Loss>, Error> {
        self.catch_up()?;
        let (matching, limits) =
            (Matching::new(self.executable(), &program.executable, keeps), self.shared.limits.clone());
        let (mut new, arrival) =
            self.transfer(&program.executable, program.settings.clone(), limits, &matching, HostObjects::Shared)?;
        // The top level may hand values to the host, which must get numbers that are not in use.
        new.shared.holdings.registry = self.shared.holdings.registry.clone();
        let outcome = new.settle(&arrival);
        new.release_holders(&arrival);
        outcome?;
        new.run_top_level(Pending::From(pending_from))?;
        new.is_ready = true;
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
    ) -> Result<(Script, Arrival), Error> {
        let mut stranded = HashSet::<Block>::new();
        loop {
            let (mut new, known) = (Script::new(executable.clone(), settings.clone(), limits.clone()), stranded.len());
            new.shared.attachments = self.shared.attachments.clone();
            let arrival = new
                .with_machine(|machine| Transfer::run(&self.shared, machine, matching, host_objects, &mut stranded))?;
            if stranded.len() == known {
                return Ok((new, arrival));
            }
            new.release_holders(&arrival);
        }
    }

    /// Takes another script's state. The host's handles stay this one's, and those that it has dropped stay dropped.
    fn take_state_of(&mut self, mut other: Script, keeps_held: bool) {
        std::mem::swap(&mut self.shared.regions, &mut other.shared.regions);
        let current: Vec<_> =
            self.shared.holdings.values.lock().iter().map(|(&number, held)| (number, held.1)).collect();
        let mut restored = std::mem::take(other.shared.holdings.values.get_mut());
        let held = |(number, ty)| {
            (number, keeps_held.then(|| restored.remove(&number)).flatten().unwrap_or((Block::null(), ty)))
        };
        *other.shared.holdings.values.get_mut() = current.into_iter().map(held).collect();
        other.release_silently(restored.into_values());
        other.shared.holdings.registry = self.shared.holdings.registry.clone();
        std::mem::swap(self, &mut other);
    }

    fn release_silently(&mut self, blocks: impl Iterator<Item = (Block, abreast_compiler::types::TypeId)>) {
        let mut machine = crate::execute::machine::Machine::new(&self.shared, &mut self.resources);
        machine.silently(|machine| blocks.for_each(|(block, ty)| machine.release(block, ty)));
    }
}
