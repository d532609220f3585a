//! Finds the constants that lie in the temporaries which an instruction gets by address, as the `"+"` of `c == "+"` does.

use abreast_compiler::ir::{self, Op};

use super::Translator;

/// Through how many blocks a store is looked for.
const MOST_BLOCKS: usize = 12;

impl Translator<'_, '_> {
    /// The constant that is sure to be at an offset from the address in an operand of the current block's instruction.
    pub(super) fn constant_at(&self, value: ir::Value, at: usize, offset: u32) -> Option<Op> {
        let function = self.function;
        let word_of = |address: ir::Value| match function.base_and_offset(address) {
            (base, offset) if let Op::Slot(slot) = function.insts[base].op => Some((slot, offset)),
            _ => None,
        };
        let (slot, start) = word_of(function.insts[value].args[at])?;
        let mut block = self.current;
        let mut end = function.blocks[block].insts.iter().position(|&own| own == value)?;
        for _ in 0..MOST_BLOCKS {
            for inst in function.blocks[block].insts[..end].iter().rev().map(|&earlier| &function.insts[earlier]) {
                match inst.op {
                    Op::Store if word_of(inst.args[0])? == (slot, start + offset) => {
                        let stored = function.insts[inst.args[1]].op;
                        return matches!(stored, Op::Constant(_) | Op::Text(_) | Op::Empty).then_some(stored);
                    }
                    Op::Store | Op::Retain | Op::RetainVar => {}
                    op if op.only_reads() => {}
                    _ => return None,
                }
            }
            let [from] = self.flow.predecessors[block][..] else { return None };
            if function.blocks[from].on_error == Some(block) {
                return None;
            }
            (block, end) = (from, function.blocks[from].insts.len());
        }
        None
    }
}
