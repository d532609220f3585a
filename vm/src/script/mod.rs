//! The public face of the machine: a compiled program, and one running script with the calls that its host makes.

mod globals;
mod program;
mod saves;
mod world;

use std::sync::Arc;

use abreast_compiler::source::{SourceFile, Span};
use hashbrown::HashMap;
use parking_lot::Mutex;

pub use self::program::Program;
use crate::control::Error;
use crate::region::RegionStats;
use crate::state::{Instance, Loss, Migration};

#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub regions: Vec<RegionStats>,
    /// Where writes had to copy a container first, and how many bytes: the most first.
    pub copies: Vec<(Span, u64)>,
}

/// A running script: its globals and its memory, which no other script shares.
pub struct Script(Instance);

/// A copy of a script's state. Clones are cheap, and it may go to any thread.
#[derive(Clone)]
pub struct Snapshot(Arc<Mutex<Instance>>);

impl Script {
    /// Runs the top-level statements, from a state in which no global is defined.
    pub fn run(&mut self) -> Result<(), Error> {
        self.0.run()
    }

    /// Drops the globals, last first, running their destructors and those of dead cycles.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.0.finish()
    }

    /// Frees every dead cycle now, which runs their destructors. A script does that by itself from time to time.
    pub fn collect_cycles(&mut self) -> Result<(), Error> {
        self.0.check_ready()?;
        self.0.with_machine(|machine| machine.collect_cycles())
    }

    /// Gives each call from now on this many steps, in place of [`Limits::steps`](crate::Limits::steps).
    pub fn set_steps(&mut self, steps: u64) -> Result<(), Error> {
        let limits = self.0.shared.limits.clone().steps(steps);
        self.0.check_can_count(&limits)?;
        self.0.shared.limits = limits;
        Ok(())
    }

    /// Gives each call from now on this much time, in place of [`Limits::timeout`](crate::Limits::timeout).
    pub fn set_timeout(&mut self, timeout: std::time::Duration) {
        self.0.shared.limits = self.0.shared.limits.clone().timeout(timeout);
    }

    /// The steps that the script has taken in all, if its program counts them. This is no part of its state, so a
    /// restore or a load does not turn it back.
    pub fn steps_used(&self) -> u64 {
        self.0.steps_used
    }

    /// The bytes that the script's values take.
    pub fn live_bytes(&mut self) -> u64 {
        self.0.live_bytes()
    }

    /// Drops every global without running destructors, collects the cycles, and gives the bytes that are left. A
    /// test of the engine expects none.
    pub fn leaked_bytes(mut self) -> u64 {
        self.0.drop_roots();
        self.live_bytes()
    }

    pub fn stats(&self) -> Stats {
        let program = &self.0.shared.executable.program;
        let mut lines: HashMap<_, (Span, u64)> = HashMap::new();
        for (&instruction, &bytes) in self.0.shared.copies.lock().iter() {
            let origin = program.bytecode.origins[instruction as usize];
            let Some(frame) = program.frames(origin.function, origin.site).next() else { continue };
            let line =
                lines.entry((frame.span.file, program.sources.position(frame.span).line)).or_insert((frame.span, 0));
            *line = (line.0.min(frame.span), line.1 + bytes);
        }
        let mut copies: Vec<_> = lines.into_values().collect();
        copies.sort_by_key(|&(span, bytes)| (std::cmp::Reverse(bytes), span));
        Stats { regions: self.0.statements.stats(self.0.executable()), copies }
    }

    /// Copies the globals and all that they reach, and the values that the host holds. It does not count against the
    /// memory cap. Host objects are cloned, and one that cannot be is an error.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        Ok(Snapshot(Arc::new(Mutex::new(self.0.snapshot()?))))
    }

    /// Goes back to a snapshot of this program. No destructor runs, and on an error nothing changes.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.0.restore(&snapshot.0.lock())
    }

    /// A number for the state, which depends on its values alone: not on addresses, threads, tiers or machines.
    /// It does not look into host objects, or at the fields of a host's struct that scripts cannot see.
    pub fn hash(&mut self) -> Result<u64, Error> {
        self.0.hash()
    }

    /// Goes on with a new version of the program, and tells what could not be kept. On an error nothing changes.
    ///
    /// Globals that are not `const`, fields and enum members are kept by name and type, lambdas take their new bodies,
    /// and coroutines go on in their new code. What is new is initialized, and so is every constant. No other top-level
    /// statement runs, but the script's `void on_reload()` does.
    pub fn reload(&mut self, program: &Program) -> Result<Vec<Loss>, Error> {
        // An editor empties a file before it writes it.
        let old = self.0.executable().program.sources.files();
        let had_text = |number: usize, name: &str| {
            // The main file comes first, and may have a new name.
            let main = old.first().filter(|_| number == 0);
            old.iter().filter(|file| file.name == name).chain(main).any(|file| !file.text.trim().is_empty())
        };
        let mut files = program.sources().files().iter().enumerate();
        if let Some((_, file)) =
            files.find(|(number, file)| file.text.trim().is_empty() && had_text(*number, &file.name))
        {
            return Err(Error::usage(format!("'{}' has become empty, so it may be half written", file.name)));
        }
        self.0.migrate(&program.executable, &program.settings, &Migration::Reload)
    }

    /// Reloads a program whose main file has gained text from the byte `offset` on, and runs that text with any file
    /// that it is the first to import. Constants are kept too. A REPL is built on this, with `Engine::interactive`.
    ///
    /// Globals that are arrays or maps of plain values are taken over as they lie, so their size adds nothing to its cost.
    pub fn extend(&mut self, program: &Program, offset: u32) -> Result<Vec<Loss>, Error> {
        let (old, new) = (self.0.executable().program.sources.files(), program.sources().files());
        let first_pending = |(number, file): (usize, &SourceFile)| match number {
            0 => offset,
            _ if old.iter().any(|known| known.name == file.name) => u32::MAX,
            _ => 0,
        };
        let firsts = new.iter().enumerate().map(first_pending).collect();
        self.0.migrate(&program.executable, &program.settings, &Migration::Extension(firsts))
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Script").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}
