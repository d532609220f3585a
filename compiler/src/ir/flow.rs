//! The shape of a function's control flow: order, dominators, loops and liveness.
//!
//! An instruction can raise anywhere in its block, so an edge to a handler counts as leaving from the block's start.

use smallvec::SmallVec;

use super::{BlockId, Function, Value};
use crate::id::Table;

const UNREACHED: u32 = u32::MAX;

/// The blocks that can be reached, their predecessors and their dominators.
pub struct Flow {
    /// In reverse postorder, with each handler after the code that it handles.
    pub order: Vec<BlockId>,
    pub rank: Table<BlockId, u32>,
    /// One entry for each edge, those to handlers included.
    pub predecessors: Table<BlockId, SmallVec<[BlockId; 2]>>,
    /// The entry block is its own.
    pub dominator: Table<BlockId, BlockId>,
    pub dominated: Table<BlockId, SmallVec<[BlockId; 2]>>,
    pub dominance: Dominance,
}

/// The numbers that a walk of the dominator tree gives each block and its last descendant.
#[derive(Clone)]
pub struct Dominance(Table<BlockId, (u32, u32)>);

impl Dominance {
    /// See [`Flow::dominates`].
    pub fn holds(&self, above: BlockId, block: BlockId) -> bool {
        let (first, last) = self.0[above];
        (first..=last).contains(&self.0[block].0)
    }
}

/// A natural loop.
pub struct Loop {
    pub header: BlockId,
    /// In flow order, the header first and inner loops included.
    pub blocks: Vec<BlockId>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut flow = Self {
            order: reverse_postorder(function),
            rank: Table::filled(count, UNREACHED),
            predecessors: Table::filled(count, SmallVec::new()),
            dominator: Table::filled(count, Function::ENTRY),
            dominated: Table::filled(count, SmallVec::new()),
            dominance: Dominance(Table::filled(count, (0, 0))),
        };
        for (rank, &block) in flow.order.iter().enumerate() {
            flow.rank[block] = rank as u32;
            for next in function.blocks[block].successors() {
                flow.predecessors[next].push(block);
            }
        }
        flow.find_dominators(function);
        flow.number_tree();
        flow
    }

    pub fn is_reached(&self, block: BlockId) -> bool {
        self.rank[block] != UNREACHED
    }

    /// Whether every path to `block` runs all of `above` first, or the two are one.
    pub fn dominates(&self, above: BlockId, block: BlockId) -> bool {
        self.dominance.holds(above, block)
    }

    /// The blocks that lead to a block, each once.
    pub fn sources(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone {
        self.predecessors[block].chunk_by(|one, next| one == next).map(|same| same[0])
    }

    /// Whether every round of a loop that goes on to another runs a block.
    pub fn is_in_every_round(&self, block: BlockId, header: BlockId) -> bool {
        self.sources(header).filter(|&from| self.dominates(header, from)).all(|latch| self.dominates(block, latch))
    }

    /// The loops, each before those around it.
    pub fn loops(&self) -> Vec<Loop> {
        let mut seen_for = Table::filled(self.rank.len(), None);
        let mut loops = Vec::new();
        for &header in self.order.iter().rev() {
            let mut pending: Vec<_> =
                self.predecessors[header].iter().copied().filter(|&from| self.dominates(header, from)).collect();
            if pending.is_empty() {
                continue;
            }
            let mut blocks = vec![header];
            seen_for[header] = Some(header);
            while let Some(block) = pending.pop() {
                if seen_for[block].replace(header) != Some(header) {
                    blocks.push(block);
                    pending.extend(&self.predecessors[block]);
                }
            }
            blocks.sort_unstable_by_key(|&block| self.rank[block]);
            loops.push(Loop { header, blocks });
        }
        loops
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self, function: &Function) {
        let mut is_known = Table::filled(self.rank.len(), false);
        is_known[Function::ENTRY] = true;
        let (mut changed, mut passed, mut search) = (true, Table::filled(self.rank.len(), 0), 0);
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                search += 1;
                let sources = self.predecessors[block].iter().rev().filter(|&&from| is_known[from]).map(|&from| {
                    if function.blocks[from].on_error == Some(block) { self.dominator[from] } else { from }
                });
                let Some(common) = sources.reduce(|a, b| self.common_dominator(a, b, &mut passed, search)) else {
                    continue;
                };
                changed |= !is_known[block] || self.dominator[block] != common;
                (is_known[block], self.dominator[block]) = (true, common);
            }
        }
    }

    /// A block that this search has passed before lies under `a`, so a join of many edges climbs each block once.
    fn common_dominator(
        &self,
        mut a: BlockId,
        mut b: BlockId,
        passed: &mut Table<BlockId, u64>,
        search: u64,
    ) -> BlockId {
        while a != b && passed[b] != search {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            passed[*later] = search;
            *later = self.dominator[*later];
        }
        a
    }

    fn number_tree(&mut self) {
        let mut sizes = Table::filled(self.rank.len(), 1);
        for &block in self.order[1..].iter().rev() {
            sizes[self.dominator[block]] += sizes[block];
        }
        let mut next_free = Table::filled(self.rank.len(), 1);
        self.dominance.0[Function::ENTRY] = (0, sizes[Function::ENTRY] - 1);
        for &block in &self.order[1..] {
            let parent = self.dominator[block];
            let first = next_free[parent];
            self.dominated[parent].push(block);
            self.dominance.0[block] = (first, first + sizes[block] - 1);
            next_free[parent] += sizes[block];
            next_free[block] = first + 1;
        }
    }
}

fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let mut is_seen = Table::filled(function.blocks.len(), false);
    let mut order = Vec::new();
    is_seen[Function::ENTRY] = true;
    // Successors are taken from last to first, which puts the first one directly after its block.
    let mut stack = vec![(Function::ENTRY, function.blocks[Function::ENTRY].successors())];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some(next) if std::mem::replace(&mut is_seen[next], true) => {}
            Some(next) => stack.push((next, function.blocks[next].successors())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// For each block, the values of other blocks that it or something after it needs.
/// `operands` says which values an instruction really reads.
pub fn live_in<I: IntoIterator<Item = Value>>(
    function: &Function,
    flow: &Flow,
    mut operands: impl FnMut(Value) -> I,
    mut exit_operands: impl FnMut(BlockId) -> I,
) -> Table<BlockId, Vec<Value>> {
    let mut home = Table::filled(function.insts.len(), Function::ENTRY);
    let mut uses = Vec::new();
    for &id in &flow.order {
        let block = &function.blocks[id];
        block.parameters.iter().chain(&block.insts).for_each(|&value| home[value] = id);
    }
    for &id in &flow.order {
        let used = function.blocks[id].insts.iter().flat_map(|&value| operands(value)).chain(exit_operands(id));
        uses.extend(used.filter(|&value| home[value] != id).map(|value| (value, id)));
    }
    // With the uses of each value together, a block has it already exactly if it is the block's last entry.
    uses.sort_unstable();
    let mut live: Table<BlockId, Vec<Value>> = Table::filled(function.blocks.len(), Vec::new());
    let mut pending = Vec::new();
    for (value, used_in) in uses {
        pending.push(used_in);
        while let Some(block) = pending.pop() {
            if block != home[value] && live[block].last() != Some(&value) {
                live[block].push(value);
                pending.extend(&flow.predecessors[block]);
            }
        }
    }
    live
}
