//! Sets what a body reads against what its loop writes, in the terms of the function that holds the statement.
//!
//! A read that is sure to meet a write is refused, one that cannot is admitted, and any other is checked on entry.

use std::sync::Arc;

use super::admit::{Admission, Owner, Read, argument_of};
use super::verdict::{WindowRead, Written, element_bytes};
use super::{handles, refusal};
use crate::effects::summaries::alias::must_cover;
use crate::effects::summaries::analyze::Analysis;
use crate::effects::summaries::calls::Actual;
use crate::effects::summaries::instructions::objects_in_vars;
use crate::effects::summaries::path::{Key, Path, Root, Step};
use crate::effects::summaries::summary::{Fact, Kind, Witness, push_new};
use crate::region::{LEADING_PARAMETERS, Space};
use crate::types::{TypeId, Types};

type Facts = [(Fact, Arc<Witness>)];

/// Whether a read meets what the loop writes of an array.
#[derive(PartialEq)]
enum Meeting {
    Never,
    Perhaps,
    Surely,
}

fn slots_of(types: &Types, array: &Path) -> Path {
    array.then(Step::Index(Key::Any, types.element_of(array.ty()).unwrap_or(TypeId::VAR)))
}

fn meeting(parent: &Analysis<'_>, read: &Path, is_deep: bool, array: &Path, written: &Written) -> Meeting {
    let is_in_array = must_cover(array, read) && read.last_crossing() <= array.steps.len();
    match read.steps.get(array.steps.len() + 1..).filter(|_| is_in_array) {
        _ if read.is_vague() => {}
        // units[j].position
        Some(fields) if written.overlaps(&element_bytes(parent.types(), fields)) => return Meeting::Surely,
        Some(_) => return Meeting::Never,
        // A copy of the array, or of what holds it.
        None if is_deep && must_cover(read, array) => return Meeting::Surely,
        None => {}
    }
    let (aliases, slots) = (&parent.aliases, slots_of(parent.types(), array));
    let (slots, read) = (aliases.last(&slots), aliases.last(read));
    if aliases.covers(slots, read) || (is_deep && aliases.covers(read, slots)) {
        Meeting::Perhaps
    } else {
        Meeting::Never
    }
}

impl Admission<'_> {
    pub(super) fn compare(&mut self, parent: &Analysis<'_>, actuals: &[Actual], facts: &Facts) {
        self.compare_with_objects(parent, actuals, facts);
        self.compare_foreign_reads(parent, actuals, facts);
        self.find_shared_leases(facts);
        for read in std::mem::take(&mut self.reads) {
            if !self.compare_window(&read) {
                self.compare_with_arrays(parent, actuals, read);
            }
        }
    }

    fn compare_with_arrays(&mut self, parent: &Analysis<'_>, actuals: &[Actual], read: Read) {
        let mut needs_check = false;
        for place in parent.substitute(&read.path, actuals) {
            for written in self.verdict.written.clone().iter().filter(|written| !written.bytes.is_empty()) {
                let arrays = &actuals[LEADING_PARAMETERS + written.array.address].places;
                for array in arrays {
                    let meeting = meeting(parent, &place, read.is_deep, array, written);
                    if meeting == Meeting::Surely && arrays.len() == 1 && !array.crosses() {
                        let (context, witness) = (self.context, &read.witness);
                        self.refuse(
                            witness,
                            refusal::reads_written(context, self.region, &read.path, Some(written), witness),
                        );
                    }
                    needs_check |= meeting != Meeting::Never;
                }
            }
        }
        if needs_check {
            self.check_on_entry(read);
        }
    }

    /// Leaves a read to the entry check if it is of an output's fixed slots, and tells whether it is.
    fn compare_window(&mut self, Read { path, witness, .. }: &Read) -> bool {
        let outputs = self.region.outputs.iter().enumerate();
        let mut windows =
            outputs.flat_map(|(number, output)| output.windows.iter().map(move |window| (number, window)));
        let found = windows.find(|(_, window)| Some(window.address) == argument_of(path));
        let Some((output, window)) = found.filter(|_| !path.crosses()) else { return false };
        let address = self.region.outputs[output].array.address;
        let Some(written) = self.verdict.written.iter().find(|written| written.array.address == address) else {
            return false;
        };
        let is_met = |inside| written.overlaps(&element_bytes(&self.context.module.types, inside));
        if path.steps.get(1..).is_some_and(is_met)
            && self.verdict.window_reads.iter().all(|known| known.bounds != window.bounds)
        {
            let refusal = refusal::reads_written(self.context, self.region, path, Some(written), witness);
            self.verdict.window_reads.push(WindowRead { output, bounds: window.bounds, refusal });
        }
        true
    }

    /// Finds the references that might lead to what the body writes in the objects of its elements.
    fn compare_with_objects(&mut self, parent: &Analysis<'_>, actuals: &[Actual], facts: &Facts) {
        let (types, aliases) = (parent.types(), &parent.aliases);
        let Space::Arrays(ranges) = &self.region.space else { return };
        let elements = || ranges.iter().map(|range| types.element_of(range.array.ty).unwrap_or(TypeId::VAR));
        if !elements().any(|ty| types.traits(ty).has_links) {
            return;
        }
        let (catalog, element) = (&self.context.effects.catalog, self.region.element);
        let in_objects = catalog.in_objects.common(&self.context.effects.summaries[element].touched);
        let statement = Witness::new(element, self.region.span, None, false);
        let inherited = catalog.facts(&in_objects).map(|fact| (fact, &statement));
        let facts = facts.iter().map(|(fact, witness)| (fact, witness)).chain(inherited);
        // What is written through a `var`, or by a callee that is not known yet, is only known by its class.
        let is_in_object = |path: &Path| path.root == Root::Made || self.owner(path) == Owner::ElementObject;
        let writes: Vec<_> = facts.filter(|(fact, _)| fact.kind.changes() && is_in_object(&fact.path)).collect();
        let Some(&(_, first)) = writes.first() else { return };
        let is_through_var = |fact: &Fact| {
            let is_held_by_vars = objects_in_vars(types).any(|ty| ty == fact.path.root_type);
            fact.kind.writes() && fact.path.root == Root::Made && is_held_by_vars
        };
        self.verdict.is_in_place |=
            elements().any(|ty| ty == TypeId::VAR) && writes.iter().any(|write| is_through_var(write.0));
        for (Fact { path, .. }, _) in &writes {
            let (object, steps) = (path.type_at(path.last_crossing()), &path.steps[path.last_crossing()..]);
            push_new(&mut self.verdict.object_bytes, (object, element_bytes(types, steps)));
        }

        let written: Vec<_> = writes.iter().flat_map(|(fact, _)| parent.substitute(&fact.path, actuals)).collect();
        let meets = |used: &Path| written.iter().any(|write| aliases.overlap(aliases.last(write), aliases.last(used)));
        let mut used: Vec<_> = self.reads.iter().map(|read| (read.path.clone(), read.witness.clone())).collect();
        for Written { array, .. } in &self.verdict.written {
            used.push((Path::new(Root::Parameter(LEADING_PARAMETERS + array.address), array.ty), first.clone()));
        }
        for (path, witness) in used.iter().filter(|used| parent.substitute(&used.0, actuals).iter().any(meets)) {
            self.check_reference(path, witness);
        }
    }

    /// Admits the reads through handles that can meet nothing which the loop writes.
    fn compare_foreign_reads(&mut self, parent: &Analysis<'_>, actuals: &[Actual], facts: &Facts) {
        let (context, region, types, aliases) = (self.context, self.region, parent.types(), &parent.aliases);
        let writes =
            facts.iter().filter(|(fact, _)| fact.kind.changes() && self.owner(&fact.path) == Owner::ElementObject);
        let writes: Vec<_> = writes.map(|(fact, _)| fact.path.anonymous()).collect();
        let hides_writes = handles::has_handle_elements(types, region) && handles::may_hide_writes(types, facts);
        self.verdict.may_repeat_objects = writes.is_empty() && !hides_writes && self.verdict.host_objects.is_empty();

        let arrays =
            self.verdict.written.iter().flat_map(|written| &actuals[LEADING_PARAMETERS + written.array.address].places);
        let slots: Vec<_> = arrays.map(|array| slots_of(types, array)).collect();
        let is_in_array =
            |place: &Path| slots.iter().any(|slots| aliases.overlap(aliases.last(slots), aliases.last(place)));
        // The way to an array in a `var` may go through a handle that no path shows.
        let is_in_var = |slots: &Path| (0..slots.steps.len()).any(|at| slots.type_at(at) == TypeId::VAR);
        let hides_array = types.traits(TypeId::VAR).has_links && slots.iter().any(is_in_var);

        for read in std::mem::take(&mut self.foreign_reads) {
            let (path, places) = (&read.path, handles::places_read(context, region, &read.path));
            let meets_object =
                places.iter().any(|place| writes.iter().any(|write| handles::may_meet(types, place, write)));
            let may_meet_array = hides_array || places.iter().any(is_in_array);
            // The entry check can follow a path only from what exists by then, and only if it names each step.
            let can_be_followed =
                !path.is_lost() && path.root != Root::Unknown && self.owner(&path.prefix(0)) != Owner::Body;
            if hides_writes || meets_object || (may_meet_array && !can_be_followed) {
                self.refuse(&read.witness, refusal::foreign_handle(context, region, path, &read.witness));
            } else if may_meet_array {
                self.check_on_entry(read);
            }
        }
    }

    /// Other elements may read the fields of an element that the loop does not write. The objects that an unknown callee
    /// reaches are known only by their class, so they may be anybody's.
    fn find_shared_leases(&mut self, facts: &Facts) {
        let (types, effects) = (&self.context.module.types, self.context.effects);
        self.verdict.has_unknown_callee = facts.iter().any(|(fact, _)| matches!(fact.kind, Kind::Call(_)));
        let inherited = effects.catalog.facts(&effects.summaries[self.region.element].touched);
        let all = facts.iter().map(|(fact, _)| fact).chain(inherited);
        for Fact { path, .. } in all.filter(|fact| fact.kind == Kind::Settle) {
            let is_shared = match self.owner(path) {
                Owner::Body => path.root == Root::Made && self.verdict.has_unknown_callee,
                Owner::ElementObject => false,
                Owner::Share { .. } => {
                    let bytes = element_bytes(types, path.steps.get(1..).unwrap_or_default());
                    !self.share(path).is_some_and(|share| self.verdict.written[share].overlaps(&bytes))
                }
                Owner::Enclosing | Owner::Foreign => true,
            };
            if is_shared {
                self.verdict.add_shared_lease(types, path.ty());
            }
        }
    }
}
