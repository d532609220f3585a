//! What a host function costs, in a program that counts steps.

use abreast_compiler::ir::BYTES_IN_A_STEP;

use super::{Call, Halt};

impl Call<'_> {
    /// Takes steps from the script, and fails if it has too few. The count must depend only on the script's state.
    ///
    /// A function that never calls this is charged for the lengths of the strings and containers that it takes and gives.
    #[inline]
    pub fn take_steps(&self, count: u64) -> Result<(), Halt> {
        self.halting(|machine| machine.take_host_steps(count))
    }

    /// The same for going through so many bytes, at the library's rate.
    #[inline]
    pub fn take_steps_for_bytes(&self, bytes: usize) -> Result<(), Halt> {
        self.take_steps(bytes as u64 / BYTES_IN_A_STEP)
    }

    /// The same, on top of the charge for what the function takes and gives.
    pub fn take_more_steps_for_bytes(&self, bytes: usize) -> Result<(), Halt> {
        self.halting(|machine| machine.take_steps(bytes as u64 / BYTES_IN_A_STEP))
    }

    /// Whether the program counts steps. If not, [`Self::take_steps`] does nothing.
    pub fn counts_steps(&self) -> bool {
        self.machine(|machine| machine.counts_steps())
    }
}
