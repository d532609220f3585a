//! The steps that a machine has left, in a program that counts them.
//!
//! Lowering has fixed where script code takes steps, and all that is charged here goes by lengths. Neither depends on
//! the tier, the schedule or what is shared, so neither does the point at which a script runs out.
//!
//! In a parallel statement, each unit has an equal *share* of what was left on entry, and the join takes their total.

use abreast_compiler::interface::HostId;
use abreast_compiler::ir::{BYTES_IN_A_STEP, ELEMENTS_IN_A_STEP};
use abreast_compiler::types::TypeId;

use super::{Machine, Operands};
use crate::control::{Cause, Limit, Raised};
use crate::value::{Outcome, Place, Stop, Typed, held_by};

#[derive(Clone, Copy)]
pub struct Steps {
    /// Those of the call, or of the unit that a task is running. Generated code uses these three words too,
    /// and keeps this one in a register between its runtime calls.
    pub(super) left: u64,
    /// What the call or each unit starts with.
    pub(super) share: u64,
    /// What a task's earlier units have taken.
    pub(super) earlier: u64,
    /// The host function that is running has said what it costs.
    is_priced: bool,
}

impl Steps {
    pub const UNLIMITED: Self = Self::new(u64::MAX);

    pub const fn new(share: u64) -> Self {
        Self { left: share, share, earlier: 0, is_priced: false }
    }

    pub fn left(self) -> u64 {
        self.left
    }

    pub fn used(self) -> u64 {
        self.earlier + (self.share - self.left)
    }

    /// Takes what the units of a statement have used of their shares, which together were no more than is left.
    pub fn take_shares(&mut self, total: u64) {
        self.left -= total;
    }

    /// A task starts on its next unit.
    #[inline(always)]
    pub fn next_share(&mut self) {
        (self.earlier, self.left) = (self.used(), self.share);
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub fn counts_steps(&self) -> bool {
        self.executable.program.module.counts_steps
    }

    /// The instruction `Step`.
    #[inline(always)]
    pub(super) fn step(&mut self, count: u64) -> Outcome {
        self.steps.left = self.steps.left.checked_sub(count).ok_or_else(|| self.run_out())?;
        Ok(())
    }

    /// Takes steps for the machine's own work, if the program counts them.
    #[inline]
    pub fn take_steps(&mut self, count: u64) -> Outcome {
        if self.counts_steps() && !self.is_silent { self.step(count) } else { Ok(()) }
    }

    /// The same for a host function, which is then not charged for the sizes of its arguments and its result.
    pub fn take_host_steps(&mut self, count: u64) -> Outcome {
        self.steps.is_priced = true;
        self.take_steps(count)
    }

    #[cold]
    fn run_out(&mut self) -> Stop {
        self.steps.left = 0;
        self.raise(Cause::Limit(Limit::Steps))
    }

    /// Makes a call of a host function, and then pays for the strings and containers that it has taken and given.
    ///
    /// # Safety
    /// The operands must be those of the call.
    #[inline(never)]
    #[expect(unsafe_op_in_unsafe_fn, reason = "it has the value layer's contract")]
    pub(super) unsafe fn counting_host_call(&mut self, function: HostId, operands: Operands<'_>) -> Outcome<u64> {
        let outer = std::mem::take(&mut self.steps.is_priced);
        let outcome = self.call_host(function, operands);
        if !std::mem::replace(&mut self.steps.is_priced, outer) && outcome.is_ok() {
            let types = self.executable.program.module.host_operands[function].iter().enumerate();
            let count = types.map(|(at, &ty)| self.steps_to_go_through(operands.address(at).typed(ty))).sum();
            // The caller owns the result by now, so this cannot raise.
            if self.steps.left < count {
                self.abort(Raised::new(Cause::Limit(Limit::Steps)));
            }
            self.steps.left = self.steps.left.saturating_sub(count);
        }
        outcome
    }

    /// # Safety
    /// Unless the place is a scalar's, it must hold a value.
    unsafe fn steps_to_go_through(&self, place: Place) -> u64 {
        // SAFETY: the caller vouches for the value.
        unsafe {
            let held = if place.ty == TypeId::VAR { held_by(self.types, place) } else { place };
            match held.ty {
                TypeId::STRING => held.address.block().length() / BYTES_IN_A_STEP,
                ty if self.types.is_sequence(ty) => held.address.block().length() / ELEMENTS_IN_A_STEP,
                _ => 0,
            }
        }
    }
}
