//! What the bytecode records about its loops, so that code of another tier can take over in the middle of one, and poll
//! at the same points.

use super::{Bytecode, Reg};
use crate::ir::{BlockId, FuncId, Value};

/// An instruction that a jump goes back to.
pub struct LoopStart {
    pub instruction: u32,
    /// The block of the IR that starts there.
    pub block: BlockId,
    /// The block's parameters and the other values that are in registers there, sorted.
    pub registers: Vec<(Value, Reg)>,
}

/// A jump back to a loop's header that became a copy of the header. It polls only if it goes on to the body.
#[derive(Clone, Copy)]
pub struct RepeatedTest {
    pub instruction: u32,
    pub after: BlockId,
    pub header: BlockId,
    pub body: BlockId,
}

impl LoopStart {
    pub fn register_of(&self, value: Value) -> Option<Reg> {
        self.registers.binary_search_by_key(&value, |entry| entry.0).ok().map(|at| self.registers[at].1)
    }
}

impl Bytecode {
    /// The number of the loop start at an instruction.
    pub fn loop_start_at(&self, instruction: u32) -> Option<usize> {
        self.loop_starts.binary_search_by_key(&instruction, |start| start.instruction).ok()
    }

    pub fn repeated_tests_of(&self, function: FuncId) -> &[RepeatedTest] {
        let before = |end: u32| self.repeated_tests.partition_point(|test| test.instruction < end);
        &self.repeated_tests[before(self.functions[function].start)..before(self.functions[function].end)]
    }
}
