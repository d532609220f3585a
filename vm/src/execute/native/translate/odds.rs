//! Guesses about which blocks run often. They decide the order of the code, and who pays for saving registers.

use abreast_compiler::id::Table;
use abreast_compiler::ir::flow::Flow;
use abreast_compiler::ir::{Block, BlockId, Exit, Function, Module, Op, Primitive, Purpose};

pub struct Odds {
    /// It runs only after an error, ends in one, or is what a `var` falls back on.
    is_cold: Table<BlockId, bool>,
    /// How many loops are around it.
    depth: Table<BlockId, u32>,
}

impl Odds {
    pub fn new(module: &Module, function: &Function, flow: &Flow) -> Self {
        let count = function.blocks.len();
        let mut odds = Self { is_cold: Table::filled(count, true), depth: Table::filled(count, 0) };
        flow.loops().iter().flat_map(|found| &found.blocks).for_each(|&block| odds.depth[block] += 1);
        let (mut is_reached, mut pending) = (Table::filled(count, false), vec![Function::ENTRY]);
        while let Some(id) = pending.pop() {
            let block = &function.blocks[id];
            if !std::mem::replace(&mut is_reached[id], true) {
                odds.is_cold[id] = block.is_rare
                    || matches!(block.exit, Exit::Unwind | Exit::Unreachable)
                    || (is_fallback(module, function, block) && is_one_of_several(function, flow, id));
                pending.extend(block.exit.edges().iter().map(|edge| edge.block));
            }
        }
        odds
    }

    pub fn is_cold(&self, block: BlockId) -> bool {
        self.is_cold[block]
    }

    /// Whether a branch more likely goes to the first block than to the second.
    pub fn favors(&self, first: BlockId, second: BlockId) -> bool {
        let weight = |block| (!self.is_cold[block], self.depth[block]);
        weight(first) >= weight(second)
    }
}

/// Whether the block works on `var`s by the machine's general rules, or is a rare case of the library's.
fn is_fallback(module: &Module, function: &Function, block: &Block) -> bool {
    use Primitive::*;
    let mut ops = block.insts.iter().map(|&value| function.insts[value].op);
    ops.any(|op| match op {
        Op::Call(callee) => module.functions[callee].purpose == Purpose::Rare,
        _ => matches!(op, Op::Primitive(Operate | OperateOnOne | Convert | Truth | DynamicIndex | Assign)),
    })
}

fn is_one_of_several(function: &Function, flow: &Flow, block: BlockId) -> bool {
    flow.predecessors[block].iter().any(|&from| function.blocks[from].exit.edges().len() > 1)
}
