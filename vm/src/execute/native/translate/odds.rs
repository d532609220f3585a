//! Guesses about which blocks run often. They decide the order of the code, and who pays for saving registers.

use abreast_compiler::arith::Binary;
use abreast_compiler::id::Table;
use abreast_compiler::ir::flow::Flow;
use abreast_compiler::ir::{Block, BlockId, Exit, Function, Inst, Module, Op, Primitive, Purpose, Value};
use abreast_compiler::is_fallback;
use abreast_compiler::types::TypeId;
use hashbrown::HashSet;

use super::gates::kernel_of;
use crate::execute::executable::Executable;

pub struct Odds {
    /// It runs only after an error, ends in one, or is what a `var` falls back on.
    is_cold: Table<BlockId, bool>,
    /// It runs only after an error.
    is_cleanup: Table<BlockId, bool>,
    /// The tags of `var`s that are tested for a number.
    numeric_tags: HashSet<Value>,
    /// How many loops are around it.
    depth: Table<BlockId, u32>,
    /// Three or more branches lead to it, as each test of `a || b || c` does to one block.
    is_way_out: Table<BlockId, bool>,
}

impl Odds {
    pub fn new(executable: &Executable, function: &Function, flow: &Flow) -> Self {
        let module = &executable.program.module;
        let count = function.blocks.len();
        let numeric_tags = function.placed().filter_map(|value| match function.insts[value] {
            Inst { op: Op::Binary(Binary::Equal), ref args, .. }
                if function.constant(args[1]) == Some(TypeId::FLOAT.0.into()) =>
            {
                Some(args[0])
            }
            _ => None,
        });
        let branches = |&&block: &&BlockId| matches!(function.blocks[block].exit, Exit::Branch { .. });
        let mut odds = Self {
            is_cold: Table::filled(count, true),
            is_cleanup: Table::filled(count, true),
            numeric_tags: numeric_tags.collect(),
            depth: Table::filled(count, 0),
            is_way_out: function
                .blocks
                .ids()
                .map(|id| flow.predecessors[id].iter().filter(branches).count() >= 3)
                .collect(),
        };
        flow.loops().iter().flat_map(|found| &found.blocks).for_each(|&block| odds.depth[block] += 1);
        let mut pending = vec![Function::ENTRY];
        while let Some(id) = pending.pop() {
            let block = &function.blocks[id];
            if std::mem::take(&mut odds.is_cleanup[id]) {
                odds.is_cold[id] = block.is_rare
                    || matches!(block.exit, Exit::Unwind | Exit::Unreachable)
                    || is_fallback(function, flow, id)
                    || calls_idle_kernel(executable, function, block)
                    || is_second_guess(function, flow, id)
                    || (calls_rare(module, function, block) && is_one_of_several(function, flow, id));
                pending.extend(block.exit.edges().iter().map(|edge| edge.block));
            }
        }
        odds
    }

    pub fn is_cold(&self, block: BlockId) -> bool {
        self.is_cold[block]
    }

    pub fn is_cleanup(&self, block: BlockId) -> bool {
        self.is_cleanup[block]
    }

    pub fn is_likely_number(&self, tag: Value) -> bool {
        self.numeric_tags.contains(&tag)
    }

    /// Whether a branch more likely goes to the first block than to the second.
    pub fn favors(&self, first: BlockId, second: BlockId) -> bool {
        let weight = |block| (!self.is_cold[block], self.depth[block], !self.is_way_out[block]);
        weight(first) >= weight(second)
    }
}

/// Whether the block is a rare case of the library's.
fn calls_rare(module: &Module, function: &Function, block: &Block) -> bool {
    let is_rare = |op| matches!(op, Op::Call(callee) if module.functions[callee].purpose == Purpose::Rare);
    block.insts.iter().any(|&value| is_rare(function.insts[value].op))
}

/// Whether the block calls the kernel of a loop that has been short so far, or is to stay scalar.
fn calls_idle_kernel(executable: &Executable, function: &Function, block: &Block) -> bool {
    let calls = block.insts.iter().filter(|&&value| function.insts[value].op == Op::Primitive(Primitive::RunLanes));
    calls.map(|&call| kernel_of(function, call)).any(|kernel| executable.kernels[kernel].is_idle())
}

fn is_one_of_several(function: &Function, flow: &Flow, block: BlockId) -> bool {
    flow.predecessors[block].iter().any(|&from| function.blocks[from].exit.edges().len() > 1)
}

/// Whether the block only follows a test that a `var` holds a float, when it does not.
fn is_second_guess(function: &Function, flow: &Flow, id: BlockId) -> bool {
    let &[from] = &flow.predecessors[id][..] else { return false };
    let Exit::Branch { condition, otherwise, .. } = &function.blocks[from].exit else { return false };
    let Inst { op: Op::Binary(Binary::Equal), args, .. } = &function.insts[*condition] else { return false };
    let falls_back = function.blocks[id].exit.edges().iter().any(|edge| is_fallback(function, flow, edge.block));
    otherwise.block == id && falls_back && function.constant(args[1]) == Some(TypeId::FLOAT.0.into())
}
