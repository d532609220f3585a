//! The shape of a function's control flow: order, dominators, loops and liveness.
//!
//! An instruction can raise anywhere in its block, so an edge to a handler counts as leaving from the block's start.

use super::{BlockId, Function, Value};
use crate::id::{Lists, Table};

const UNREACHED: u32 = u32::MAX;
/// Most loops have no more blocks than this.
const USUAL_LOOP: usize = 16;

/// The blocks that can be reached, their predecessors and their dominators.
pub struct Flow {
    /// In reverse postorder, with each handler after the code that it handles.
    pub order: Vec<BlockId>,
    pub rank: Table<BlockId, u32>,
    /// One entry for each edge, those to handlers included.
    pub predecessors: Lists<BlockId, BlockId>,
    /// The entry block is its own.
    pub dominator: Table<BlockId, BlockId>,
    pub dominated: Lists<BlockId, BlockId>,
    pub dominance: Dominance,
}

/// The numbers that a walk of the dominator tree gives each block and its last descendant.
#[derive(Clone)]
pub struct Dominance(Table<BlockId, (u32, u32)>);

impl Dominance {
    /// See [`Flow::dominates`].
    #[inline]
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
        let (count, order) = (function.blocks.len(), reverse_postorder(function));
        let (mut rank, mut pairs) = (Table::filled(count, UNREACHED), Vec::with_capacity(2 * order.len()));
        let mut goes_back = false;
        for (number, &block) in order.iter().enumerate() {
            rank[block] = number as u32;
            function.blocks[block].visit_successors(|next| {
                goes_back |= rank[next] != UNREACHED;
                pairs.push((next, block));
            });
        }
        let mut flow = Self {
            order,
            rank,
            predecessors: Lists::group(count, &pairs),
            dominator: Table::filled(count, Function::ENTRY),
            dominated: Lists::default(),
            dominance: Dominance(Table::filled(count, (0, 0))),
        };
        flow.find_dominators(function, goes_back);
        pairs.clear();
        pairs.extend(flow.order[1..].iter().map(|&block| (flow.dominator[block], block)));
        flow.dominated = Lists::group(count, &pairs);
        flow.number_tree();
        flow
    }

    pub fn is_reached(&self, block: BlockId) -> bool {
        self.rank[block] != UNREACHED
    }

    /// Whether every path to `block` runs all of `above` first, or the two are one.
    #[inline]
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

    /// The headers of the loops, each before those of the loops around it.
    pub fn headers(&self) -> impl Iterator<Item = BlockId> {
        let is_header = |&block: &BlockId| self.predecessors[block].iter().any(|&from| self.dominates(block, from));
        self.order.iter().rev().copied().filter(is_header)
    }

    /// The loops, in the same order.
    pub fn loops(&self) -> Vec<Loop> {
        let mut seen_for = Table::filled(self.rank.len(), None);
        let (mut loops, mut pending) = (Vec::new(), Vec::new());
        for header in self.headers() {
            pending.extend(self.predecessors[header].iter().filter(|&&from| self.dominates(header, from)));
            let mut blocks = Vec::with_capacity(USUAL_LOOP);
            blocks.push(header);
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

    /// The loops that have no other inside them.
    pub fn innermost_loops(&self) -> Vec<Loop> {
        let (mut loops, mut is_header) = (self.loops(), Table::filled(self.rank.len(), false));
        for found in &loops {
            is_header[found.header] = true;
        }
        loops.retain(|found| found.blocks[1..].iter().all(|&block| !is_header[block]));
        loops
    }

    /// Cooper, Harvey and Kennedy's iteration. Its first round leaves out the edges that go back, and so is the only
    /// one if there are none.
    fn find_dominators(&mut self, function: &Function, goes_back: bool) {
        let (mut passed, mut search) = (Table::filled(self.rank.len(), 0), 0);
        for round in 0.. {
            let mut needs_another = round == 0 && goes_back;
            for &block in &self.order[1..] {
                search += 1;
                let mut common = None;
                for &from in self.predecessors[block].iter().rev() {
                    if round == 0 && self.rank[from] >= self.rank[block] {
                        continue;
                    }
                    let source =
                        if function.blocks[from].on_error == Some(block) { self.dominator[from] } else { from };
                    common =
                        Some(common.map_or(source, |other| self.common_dominator(other, source, &mut passed, search)));
                }
                let common = common.unwrap_or(Function::ENTRY);
                needs_another |= round > 0 && self.dominator[block] != common;
                self.dominator[block] = common;
            }
            if !needs_another {
                break;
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
        // Each block is first numbered as if it were the root, so that its last number counts its descendants.
        let numbers = &mut self.dominance.0;
        for &block in self.order[1..].iter().rev() {
            numbers[self.dominator[block]].1 += numbers[block].1 + 1;
        }
        for &parent in &self.order {
            let mut next = numbers[parent].0 + 1;
            for &block in &self.dominated[parent] {
                numbers[block] = (next, next + numbers[block].1);
                next = numbers[block].1 + 1;
            }
        }
    }
}

/// The blocks that can be reached, as in [`Flow::order`].
pub fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    enum Step {
        Enter(BlockId),
        Leave(BlockId),
    }
    let count = function.blocks.len();
    let (mut is_seen, mut order) = (Table::filled(count, false), Vec::with_capacity(count));
    let mut stack = Vec::with_capacity(2 * count);
    stack.push(Step::Enter(Function::ENTRY));
    // Successors are taken from last to first, which puts the first one directly after its block.
    while let Some(step) = stack.pop() {
        match step {
            Step::Enter(block) if std::mem::replace(&mut is_seen[block], true) => {}
            Step::Enter(block) => {
                stack.push(Step::Leave(block));
                function.blocks[block].visit_successors(|next| stack.push(Step::Enter(next)));
            }
            Step::Leave(block) => order.push(block),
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
) -> Lists<BlockId, Value> {
    let mut home = Table::filled(function.insts.len(), Function::ENTRY);
    let mut uses = Vec::new();
    for &id in &flow.order {
        let block = &function.blocks[id];
        block.parameters.iter().chain(&block.insts).for_each(|&value| home[value] = id);
    }
    for &id in &flow.order {
        let mut note_use = |value: Value| {
            if home[value] != id {
                uses.push((value, id));
            }
        };
        for &value in &function.blocks[id].insts {
            operands(value).into_iter().for_each(&mut note_use);
        }
        exit_operands(id).into_iter().for_each(note_use);
    }
    // With the uses of each value together, a block has it already exactly if it is the last that the block has got.
    uses.sort_unstable_by_key(|&(value, _)| value);
    let mut last_live = Table::filled(function.blocks.len(), None);
    let (mut live, mut pending) = (Vec::new(), Vec::new());
    for (value, used_in) in uses {
        pending.push(used_in);
        while let Some(block) = pending.pop() {
            if block != home[value] && last_live[block].replace(value) != Some(value) {
                live.push((block, value));
                pending.extend(&flow.predecessors[block]);
            }
        }
    }
    Lists::group(function.blocks.len(), &live)
}
