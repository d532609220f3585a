//! The steps of a parallel statement. Each unit has an equal share of what was left on entry, so whether it runs out
//! does not depend on the others. The join then takes the steps of the units that are sure to have run.

use super::Run;
use crate::execute::{Machine, Steps};

/// The steps that one task has taken.
pub struct Spent {
    first_unit: u64,
    steps: u64,
}

impl Run<'_> {
    #[inline]
    pub(super) fn share_steps(&mut self, machine: &Machine<'_>) {
        self.share = machine.counts_steps().then(|| machine.steps.left() / self.plan.units().max(1));
    }

    /// Runs the units of a task, from the given one on.
    #[inline(always)]
    pub(super) fn counting_steps<T>(
        &self,
        machine: &mut Machine<'_>,
        first_unit: u64,
        work: impl FnOnce(&mut Machine<'_>) -> T,
    ) -> T {
        if let Some(share) = self.share {
            machine.steps = Steps::new(share);
        }
        let result = work(machine);
        if self.share.is_some() && machine.steps.used() > 0 {
            self.leave(|leftovers| leftovers.spent.push(Spent { first_unit, steps: machine.steps.used() }));
        }
        result
    }

    /// Unless the loop goes on after an error, a task stops at its first, and the tasks after that may not have run.
    pub(super) fn take_spent(&self, machine: &mut Machine<'_>, spent: &[Spent], failed: Option<u64>) {
        let last = failed.filter(|_| !self.is_in_place).map_or(u64::MAX, |failed| self.plan.unit_of(failed));
        let total = spent.iter().filter(|task| task.first_unit <= last).map(|task| task.steps).sum();
        machine.steps.take_shares(total);
    }
}
