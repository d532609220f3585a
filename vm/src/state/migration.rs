//! Saves, loads and reloads. Each load or reload builds a new script from a body, gives it what is new, and has it run
//! its `on_reload`, all before that script takes the old one's place.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use abreast_compiler::ir::GlobalId;
use abreast_compiler::types::TypeId;

use super::arrival::Arrival;
use super::lending::lendable_types;
use super::save::{self, Description, File, Kept, Matching, Source};
use super::{Instance, Loss};
use crate::control::Error;
use crate::execute::{Executable, Pending, Settings};
use crate::memory::Block;

/// The description of a script's program, which is made when it is first needed.
pub struct Described {
    description: Description,
    json: OnceLock<String>,
}

impl Described {
    fn new(executable: &Executable) -> Arc<Self> {
        Arc::new(Self { description: save::describe(executable), json: OnceLock::new() })
    }
}

/// How a script goes on in new code.
pub enum Migration {
    /// Constants are worked out again, and no statement runs.
    Reload,
    /// The text of each file from an offset on is new, and runs. All that comes before is kept.
    Extension(Vec<u32>),
    /// The code is what it was, and only the process is new.
    Continuation,
}

impl Migration {
    fn keeps(&self, executable: &Executable, id: GlobalId) -> bool {
        let module = &executable.program.module;
        let global = &module.globals[id];
        // The optimizer may have relied on such a constant's value.
        let is_literal = global.is_const && module.literals.contains(&id);
        match self {
            Self::Reload => !global.is_const,
            Self::Extension(firsts) => {
                !is_literal && firsts.get(global.span.file.0 as usize).is_none_or(|&first| global.span.start < first)
            }
            Self::Continuation => !is_literal,
        }
    }
}

/// For each key of the last load: the number of its value among the holdings, and whether the host has no handle to that.
pub type LoadedKeys = BTreeMap<u64, (u64, bool)>;

impl Instance {
    fn described(&mut self) -> Arc<Described> {
        self.described.get_or_insert_with(|| Described::new(&self.shared.executable)).clone()
    }

    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        self.catch_up()?;
        let Described { description, json } = &*self.described();
        let json = json.get_or_init(|| serde_json::to_string(description).expect("a description has no maps"));
        let mut bytes = save::start_file(json);
        self.with_machine(|machine| save::write(machine, &mut bytes, None))?;
        save::finish_file(&mut bytes);
        Ok(bytes)
    }

    pub fn load(&mut self, bytes: &[u8]) -> Result<Vec<Loss>, Error> {
        self.try_load(bytes).map_err(|error| self.ended_by(error))
    }

    pub fn migrate(
        &mut self,
        executable: &Arc<Executable>,
        settings: &Settings,
        how: &Migration,
    ) -> Result<Vec<Loss>, Error> {
        self.try_migrate(executable, settings, how).map_err(|error| self.ended_by(error))
    }

    /// An empty script for this one's state to go on in.
    fn successor(&self, executable: &Arc<Executable>, settings: &Settings) -> Self {
        let mut new = Self::new(executable.clone(), settings.clone(), self.shared.limits.clone());
        new.shared.attachments = self.shared.attachments.clone();
        new
    }

    fn try_load(&mut self, bytes: &[u8]) -> Result<Vec<Loss>, Error> {
        let file = File::open(bytes).map_err(Error::usage)?;
        let mut new = self.successor(self.executable(), &self.shared.settings);
        new.with_machine(|machine| machine.expect_bytes(file.description_bytes()))?;
        let (saved, Described { description, .. }) = (file.description().map_err(Error::usage)?, &*self.described());

        let how = if saved.version == description.version { Migration::Continuation } else { Migration::Reload };
        let saved = saved.renamed_for(description).unwrap_or(saved);
        let matching = Matching::new(&saved, description, &self.executable().program.module.types);
        let arrival = new.arrive(&matching, file.body, None, &how)?;
        new.pair_with_handles(self);
        let losses = new.complete(arrival, &matching, &how, self)?;
        self.replace_by(new);
        Ok(losses)
    }

    fn try_migrate(
        &mut self,
        executable: &Arc<Executable>,
        settings: &Settings,
        how: &Migration,
    ) -> Result<Vec<Loss>, Error> {
        self.catch_up()?;
        let (old, described) = (self.described(), Described::new(executable));
        let types = &executable.program.module.types;
        let renamed = old.description.renamed_for(&described.description);
        let before = renamed.as_ref().unwrap_or(&old.description);
        let matching = Matching::new(before, &described.description, types);
        let (mut body, mut kept) = (Vec::new(), Kept::default());
        if let Migration::Extension(_) = how {
            kept.lendable = lendable_types(&self.executable().program.module.types, types, &matching);
        }
        self.with_machine(|machine| save::write(machine, &mut body, Some(&mut kept)))?;
        let shares_heap = !kept.lent.is_empty();
        let mut new =
            if shares_heap { self.beside(executable, settings) } else { self.successor(executable, settings) };
        new.described = Some(described.clone());

        let arrival = match new.arrive(&matching, &body, Some((self.executable(), kept)), how) {
            Err(error) if shares_heap => return Err(self.leave_heap(error)),
            arrival => arrival?,
        };
        let completed = new.complete(arrival, &matching, how, self);
        if shares_heap {
            let given_up = if completed.is_ok() { &mut *self } else { &mut new };
            given_up.vacate();
        }
        let losses = completed?;
        new.loaded_keys = std::mem::take(&mut self.loaded_keys);
        self.replace_by(new);
        Ok(losses)
    }

    /// Moves to a new heap, after an error has left half-built values in this one, which only its end can free.
    fn leave_heap(&mut self, error: Error) -> Error {
        let (error, executable, settings) =
            (self.ended_by(error), self.executable().clone(), self.shared.settings.clone());
        // If that fails too, the script stays whole where it is.
        _ = self.try_migrate(&executable, &settings, &Migration::Continuation);
        error
    }

    fn arrive(
        &mut self,
        matching: &Matching<'_>,
        body: &[u8],
        running: Option<(&Executable, Kept)>,
        how: &Migration,
    ) -> Result<Arrival, Error> {
        let executable = self.executable().clone();
        let (keeps, reports_unkept) = (&|global| how.keeps(&executable, global), matches!(how, Migration::Reload));
        let source = Source { matching, body, running, keeps, reports_unkept };
        // SAFETY: this script is empty, and the matching leads to its program. If anything is lent, it lies in
        // this heap and has a type that `lendable_types` has passed.
        self.with_machine(|machine| unsafe { save::read(machine, source) })
    }

    /// Runs the code that a state needs once it has arrived. That may hand values to the host, which must get numbers
    /// that the `old` script has not given out.
    fn complete(
        &mut self,
        arrival: Arrival,
        matching: &Matching<'_>,
        how: &Migration,
        old: &Self,
    ) -> Result<Vec<Loss>, Error> {
        self.shared.holdings.registry = old.shared.holdings.registry.clone();
        self.settle(&arrival)?;
        let (executable, mut losses) = (self.executable().clone(), Vec::from_iter(arrival.losses));
        let (program, module) = (&executable.program, &executable.program.module);
        self.run_top_level(Pending::From(match how {
            Migration::Extension(firsts) => firsts.clone(),
            _ => vec![u32::MAX; program.sources.files().len()],
        }))?;
        if let Migration::Reload = how {
            for place in matching.new_statements().into_iter().map(|at| save::place(program, module.statements[at])) {
                losses.push(Loss(format!("the new top-level statement at {place} did not run")));
            }
            self.run_reload_hooks(&executable)?;
        }
        self.is_ready = true;
        Ok(losses)
    }

    /// Calls each `void on_reload()`: the script's own, and those of its modules and namespaces.
    fn run_reload_hooks(&mut self, executable: &Executable) -> Result<(), Error> {
        let module = &executable.program.module;
        for export in &module.exports {
            let name = &module.functions[export.function].name;
            if name.rsplit("::").next() != Some("on_reload") {
                continue;
            }
            if !export.signature.parameters.is_empty() || export.signature.result != TypeId::VOID {
                return Err(Error::usage(format!("'{name}' must be declared as void on_reload()")));
            }
            // SAFETY: the function takes no arguments, and every global is defined.
            self.with_machine(|machine| unsafe { machine.call(export.function, &[]) })?;
        }
        Ok(())
    }

    /// After a load, the holdings are numbered by their keys. A handle of the `old` script's that has such a number and
    /// the same type gets that value. Any other value gets a new number, and waits to be claimed.
    fn pair_with_handles(&mut self, old: &Self) {
        let mut handles: BTreeMap<_, _> =
            old.shared.holdings.values.lock().iter().map(|(&number, &(_, ty))| (number, (Block::null(), ty))).collect();
        let unclaimed = old.loaded_keys.values().filter(|known| known.1).map(|known| known.0);
        for number in unclaimed.chain(old.shared.holdings.registry.dropped()) {
            handles.remove(&number);
        }
        let mut waiting = Vec::new();
        for (key, held) in std::mem::take(self.shared.holdings.values.get_mut()) {
            match handles.get_mut(&key).filter(|handle| handle.1 == held.1) {
                Some(handle) => {
                    *handle = held;
                    self.loaded_keys.insert(key, (key, false));
                }
                None => waiting.push((key, held)),
            }
        }
        for (key, held) in waiting {
            let number = old.shared.holdings.registry.issue();
            handles.insert(number, held);
            self.loaded_keys.insert(key, (number, true));
        }
        *self.shared.holdings.values.get_mut() = handles;
    }

    /// The number among the holdings of the value that had a key in the save that was last loaded.
    pub fn loaded_number(&self, key: u64) -> Option<u64> {
        self.loaded_keys.get(&key).map(|known| known.0)
    }

    /// The host now has a handle of its own to that value.
    pub fn note_claimed(&mut self, key: u64) {
        if let Some((number, true)) = self.loaded_keys.remove(&key) {
            self.shared.holdings.registry.let_go(number);
        }
    }
}
