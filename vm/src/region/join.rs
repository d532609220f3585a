//! After the last task: the first error, the slots to put back, and what was postponed, all in element order.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::region::Form;

use super::Run;
use super::steps::Spent;
use super::undo::Saved;
use crate::control::Raised;
use crate::execute::{Machine, Postponed};
use crate::value::{Outcome, Place, Tracker, Typed};

/// What the tasks leave for the join. Most runs leave nothing.
#[derive(Default)]
pub struct Leftovers {
    failure: Option<(u64, Box<Raised>)>,
    pub spent: Vec<Spent>,
    pub saved: Vec<Saved>,
    pub postponed: Vec<Postponed>,
    /// Each task's tracked objects, after its first position.
    pub trackers: Vec<(u64, Tracker)>,
    /// The units whose results exist.
    pub constructed: Vec<Range<u64>>,
}

impl Leftovers {
    /// Keeps the error that ranks first, and gives back the other.
    pub fn fail(&mut self, position: u64, raised: Box<Raised>) -> Option<Box<Raised>> {
        let rank = |position: u64, raised: &Raised| (!raised.is_final(), position);
        match &self.failure {
            Some((first, kept)) if rank(*first, kept) <= rank(position, &raised) => Some(raised),
            _ => self.failure.replace((position, raised)).map(|failure| failure.1),
        }
    }
}

impl Run<'_> {
    pub(super) fn leave<T>(&self, change: impl FnOnce(&mut Leftovers) -> T) -> T {
        change(self.leftovers.lock().get_or_insert_default())
    }

    #[inline]
    pub(super) fn join(&mut self, machine: &mut Machine<'_>) -> Outcome {
        self.leftovers.get_mut().take().map_or(Ok(()), |leftovers| self.settle_leftovers(machine, *leftovers))
    }

    #[inline(never)]
    fn settle_leftovers(&self, machine: &mut Machine<'_>, leftovers: Leftovers) -> Outcome {
        let Leftovers { failure, spent, saved, postponed, trackers, constructed } = leftovers;
        let failed = failure.as_ref().map(|failure| failure.0);
        if failed.is_some() {
            self.shared.failed_runs.fetch_sub(1, Relaxed);
        }
        self.take_spent(machine, &spent, failed);
        let outcome = failure.map_or(Ok(()), |failure| Err(machine.resume(failure.1)));
        saved.into_iter().for_each(|saved| self.restore_slots(machine, saved, failed));
        machine.catch_up(postponed, failed);
        if let (Some(results), Some(failed)) = (self.results, failed) {
            let is_transform = matches!(self.region.form, Form::Transform { .. });
            // SAFETY: the tasks have constructed just these results, and nothing else knows of the array.
            unsafe { drop_results(machine, results, constructed, if is_transform { failed } else { 0 }) };
        }
        if !trackers.is_empty() {
            machine.adopt_tracked(trackers, failed.filter(|_| !self.is_in_place).unwrap_or(u64::MAX));
        }
        outcome
    }
}

/// Destroys the first `certain` results in order. Which others exist depends on the schedule, so nothing may show
/// that they are dropped.
#[expect(unsafe_op_in_unsafe_fn, reason = "it has the value layer's contract")]
unsafe fn drop_results(machine: &mut Machine<'_>, results: Place, mut constructed: Vec<Range<u64>>, certain: u64) {
    let (block, stride, ty) = (
        results.address.block(),
        machine.stride(results.ty),
        machine.types.element_of(results.ty).unwrap_or(results.ty),
    );
    constructed.sort_unstable_by_key(|units| units.start);
    let result = |unit| block.element(unit, stride).typed(ty);
    // A later result may share an object with an earlier one, and must not be the last to hold it.
    for unit in constructed.iter().cloned().flatten().filter(|&unit| unit >= certain) {
        machine.values().drop_silently(result(unit));
    }
    for unit in constructed.into_iter().flatten().filter(|&unit| unit < certain) {
        machine.values().drop_value(result(unit));
    }
    block.free_sequence(machine.allocator());
}
