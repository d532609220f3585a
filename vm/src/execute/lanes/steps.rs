//! The steps of rounds that run on lanes. Each round is offered so few that all of them together cannot run out.

use abreast_compiler::vector::{MOST_ROUNDS, MOST_STEPS_OF_A_ROUND};

use super::Gate;
use crate::execute::Machine;

impl Machine<'_> {
    /// Fills in the kernel's words for steps, if it has them, before a call for at most so many rounds.
    #[inline]
    pub(super) fn offer_steps(&mut self, gate: &Gate<'_>, rounds: u64) {
        let Some(words) = gate.kernel.step_words() else { return };
        let are_units = gate.kernel.region.is_some();
        let share = if are_units { self.steps.share } else { self.steps.left / rounds.clamp(1, MOST_ROUNDS) };
        for (at, word) in [(words.share, share.min(MOST_STEPS_OF_A_ROUND)), (words.total, 0)] {
            // SAFETY: the gate has room for all of its kernel's words.
            unsafe { gate.words.offset(8 * at as u64).write(word) };
        }
    }

    #[inline]
    pub(super) fn take_steps_of_lanes(&mut self, gate: &Gate<'_>) {
        let Some(words) = gate.kernel.step_words() else { return };
        let total = gate.word(words.total) as u64;
        match gate.kernel.region {
            Some(_) => self.steps.earlier += total,
            None => self.steps.left -= total,
        }
    }
}
