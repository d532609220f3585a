//! What is left to do once a state has arrived in another program: giving values to the places that got none.
//!
//! New fields are initialized before the top level runs, so that it finds whole objects. Each comes after the new fields
//! that its initializer names. Those that need a global that is not defined yet wait for just the globals that they need.

use std::collections::{BTreeMap, BTreeSet};

use abreast_compiler::ir::{FuncId, GlobalId};
use abreast_compiler::types::TypeId;
use hashbrown::{HashMap, HashSet};

use super::{Instance, Loss};
use crate::control::Error;
use crate::execute::{Machine, Pending};
use crate::memory::{Address, Block};
use crate::value::{Outcome, Place};

/// A field that is blank, after the object that it lies in, and its initializer.
type NewField = (Address, Place, FuncId);

#[derive(Default)]
pub struct Arrival {
    pub losses: BTreeSet<Loss>,
    /// What to say about a later use of null, by the type of the place that was left so.
    pub cleared: BTreeMap<TypeId, String>,
    pub new_fields: Vec<NewField>,
    /// The blocks around the new fields, and the objects of dead cycles. Each has a count of its own, so that it stays
    /// where it is.
    pub holders: Vec<(Block, TypeId)>,
    /// The coroutines that seem to be running until their locals have their new fields: where each state is, and what
    /// it will be.
    pub paused: Vec<(Address, i64)>,
    /// How many bytes of the memory cap these lists and the reader's have taken.
    charged: u64,
}

impl Arrival {
    pub fn charge(&mut self, machine: &mut Machine<'_>, bytes: u64) -> Outcome {
        if !machine.allocator().charge(bytes) {
            return Err(machine.out_of_memory());
        }
        self.charged += bytes;
        Ok(())
    }
}

/// When an initializer runs. The least is first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    waits: bool,
    /// The length of the longest chain of new fields that it reads.
    depth: u32,
}

#[derive(Default)]
struct Turns {
    of: HashMap<FuncId, Turn>,
    /// The globals that some wait for.
    missing: HashSet<GlobalId>,
}

impl Turns {
    fn new(machine: &Machine<'_>, fields: &[NewField]) -> Self {
        let (mut turns, new) = (Self::default(), fields.iter().map(|field| field.2).collect());
        fields.iter().for_each(|field| _ = turns.find(machine, &new, field.2));
        turns
    }

    /// Of initializers that read each other's fields, the one that is met first runs last.
    fn find(&mut self, machine: &Machine<'_>, new: &HashSet<FuncId>, initializer: FuncId) -> Turn {
        if let Some(&known) = self.of.get(&initializer) {
            return known;
        }
        let needs = &machine.executable.program.module.needs;
        let mut missing = needs.globals_of(initializer);
        missing.retain(|&global| !machine.shared.is_defined(global));
        let mut turn = Turn { waits: !missing.is_empty(), depth: 0 };
        self.missing.extend(missing);
        self.of.insert(initializer, turn);
        for other in needs.fields_of(initializer).into_iter().filter(|other| new.contains(other)) {
            let earlier = stacker::maybe_grow(32 << 10, 1 << 20, || self.find(machine, new, other));
            turn = Turn { waits: turn.waits || earlier.waits, depth: turn.depth.max(earlier.depth + 1) };
        }
        self.of.insert(initializer, turn);
        turn
    }
}

impl Instance {
    /// Gives the new fields their values. After an error the script is only fit to be dropped.
    pub(super) fn settle(&mut self, arrival: &Arrival) -> Result<(), Error> {
        self.shared.cleared.clone_from(&arrival.cleared);
        self.shared.unfinished = arrival.holders.iter().map(|holder| holder.0).collect();
        let turns = self.with_machine(|machine| Ok(Turns::new(machine, &arrival.new_fields)))?;
        let mut fields = arrival.new_fields.clone();
        fields.sort_by_key(|field| turns.of[&field.2]);
        let (ready, waiting) = fields.split_at(fields.partition_point(|field| !turns.of[&field.2].waits));
        self.initialize_fields(ready)?;
        if !waiting.is_empty() {
            self.run_top_level(Pending::Globals(turns.missing))?;
        }
        self.initialize_fields(waiting)?;

        self.shared.unfinished.clear();
        // SAFETY: each paused frame is among the holders, and the reader took a count of each of those.
        unsafe {
            arrival.paused.iter().for_each(|&(state, number)| state.write(number as u64));
            self.release_silently(arrival.holders.iter().copied());
        }
        self.with_machine(|machine| {
            machine.allocator().refund(arrival.charged);
            Ok(())
        })
    }

    fn initialize_fields(&mut self, fields: &[NewField]) -> Result<(), Error> {
        self.with_machine(|machine| {
            // SAFETY: the field is blank, its block is held in place, and the code is its initializer.
            fields
                .iter()
                .try_for_each(|&(object, field, code)| unsafe { machine.initialize_field(object, field, code) })
        })
    }
}
