//! What is left to do once a state has arrived in another program: giving values to the places that got none.
//!
//! New fields are initialized before the top level runs, so that it finds whole objects. Those whose initializers need a
//! global that is not defined yet wait for just the globals that they need.

use std::collections::BTreeSet;

use abreast_compiler::ir::FuncId;
use abreast_compiler::types::TypeId;
use hashbrown::HashMap;

use super::Loss;
use crate::error::Outcome;
use crate::heap::{Address, Block, Place};
use crate::machine::Machine;
use crate::script::Pending;
use crate::{Error, Script};

/// A field that is blank, after the object that it lies in, and its initializer.
pub type NewField = (Address, Place, FuncId);

#[derive(Default)]
pub struct Arrival {
    pub losses: BTreeSet<Loss>,
    pub blanks: Vec<Place>,
    pub new_fields: Vec<NewField>,
    /// The blocks around the new fields, each with a count of its own so that they stay where they are.
    pub holders: Vec<(Block, TypeId)>,
}

impl Script {
    pub(super) fn settle(&mut self, arrival: &Arrival) -> Result<(), Error> {
        self.with_machine(|machine| arrival.blanks.iter().try_for_each(|&place| machine.blank_whole(place)))?;
        self.shared.unfinished = arrival.holders.iter().map(|holder| holder.0).collect();
        let (mut waiting, mut wanted) = (Vec::<NewField>::new(), HashMap::new());
        self.with_machine(|machine| {
            for &(object, field, initializer) in &arrival.new_fields {
                let missing = wanted.entry(initializer).or_insert_with(|| {
                    let mut globals = machine.executable.program.module.needs.globals_of(initializer);
                    globals.retain(|&global| !machine.is_defined(global));
                    globals
                });
                // An initializer may read the fields before its own.
                let is_behind = waiting.last().is_some_and(|last| (object..field.address).contains(&last.1.address));
                match is_behind || !missing.is_empty() {
                    true => waiting.push((object, field, initializer)),
                    false => machine.initialize_field(object, field, initializer)?,
                }
            }
            Ok(())
        })?;
        if !waiting.is_empty() {
            self.run_top_level(Pending::Globals(wanted.into_values().flatten().collect()))?;
        }
        self.with_machine(|machine| {
            waiting
                .into_iter()
                .try_for_each(|(object, field, initializer)| machine.initialize_field(object, field, initializer))
        })
    }

    pub(super) fn release_holders(&mut self, arrival: &Arrival) {
        self.shared.unfinished.clear();
        self.release_silently(arrival.holders.iter().copied());
    }
}

impl Machine<'_> {
    fn initialize_field(&mut self, object: Address, field: Place, initializer: FuncId) -> Outcome {
        let types = self.types;
        if types.is_scalar(field.ty) {
            field.set_scalar(types, self.call(initializer, &[object.to_word()])?);
            return Ok(());
        }
        let mut room = vec![0; types.size(field.ty).div_ceil(8) as usize];
        let value = Address::of(&mut room);
        self.call(initializer, &[value.to_word(), object.to_word()])?;
        self.silently(|machine| machine.replace(field, value))
    }
}
