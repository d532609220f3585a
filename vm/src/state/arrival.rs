//! What is left to do once a state has arrived in another program: giving values to the places that got none.
//!
//! New fields are initialized before the top level runs, so that it finds whole objects. Only the globals that their
//! initializers may use are defined sooner.

use std::collections::BTreeSet;

use abreast_compiler::ir::FuncId;
use abreast_compiler::types::TypeId;

use super::Loss;
use crate::error::Outcome;
use crate::heap::{Address, Block, Place};
use crate::machine::Machine;
use crate::script::Pending;
use crate::{Error, Script};

#[derive(Default)]
pub struct Arrival {
    pub losses: BTreeSet<Loss>,
    pub blanks: Vec<Place>,
    /// The blanks that are fields with an initializer, each after the object that it lies in.
    pub new_fields: Vec<(Address, Place, FuncId)>,
    /// The blocks around the new fields, each with a count of its own so that they stay where they are.
    pub holders: Vec<(Block, TypeId)>,
}

impl Script {
    pub(super) fn settle(&mut self, arrival: &Arrival) -> Result<(), Error> {
        self.with_machine(|machine| arrival.blanks.iter().try_for_each(|&place| machine.blank_whole(place)))?;
        if arrival.new_fields.is_empty() {
            return Ok(());
        }
        let counts: Vec<_> = arrival.holders.iter().map(|holder| holder.0.count()).collect();
        self.run_top_level(Pending::GlobalsOfFields)?;
        self.with_machine(|machine| {
            for &(object, field, initializer) in &arrival.new_fields {
                machine.initialize_field(object, field, initializer)?;
            }
            // A write to a value that is held goes to a copy of it, whose new fields would stay blank.
            let mut values = arrival.holders.iter().zip(counts).filter(|((_, ty), _)| !machine.types.is_handle(*ty));
            let Some(((_, ty), _)) = values.find(|((block, _), before)| block.count() < *before) else { return Ok(()) };
            let name = machine.types.name(*ty);
            Err(machine
                .fail(format!("an initializer writes a value of type {name} while that is being given its new fields")))
        })
    }

    pub(super) fn release_holders(&mut self, arrival: &Arrival) {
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
