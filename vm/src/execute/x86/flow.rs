//! The order of a function's blocks, its loops, and a guess at how often each block runs.
//!
//! The blocks fall into *parts*, each all hot or all cold. The first is all that the entry leads to through no cold
//! block. Only a cycle within one part counts as a loop.

use abreast_compiler::id::Table;
use smallvec::SmallVec;

use super::machine::{BlockId, Function};

pub struct Flow {
    /// Part by part, each in reverse postorder. Each block comes after one of its predecessors.
    pub order: Vec<BlockId>,
    pub predecessors: Table<BlockId, SmallVec<[BlockId; 2]>>,
    /// How many edges lead to each block.
    pub edge_counts: Table<BlockId, u32>,
    pub is_hot: Table<BlockId, bool>,
    /// The first block of each block's part.
    part: Table<BlockId, BlockId>,
    rank: Table<BlockId, usize>,
    /// The header of the innermost loop around each block, and for a header, that of the loop around its own.
    innermost: Table<BlockId, Option<BlockId>>,
    outer: Table<BlockId, Option<BlockId>>,
    /// How likely a block is to run, if each loop had one round and each branch were a toss of a coin.
    chance: Table<BlockId, f64>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut flow = Self {
            order: Vec::new(),
            predecessors: Table::filled(count, SmallVec::new()),
            edge_counts: Table::filled(count, 0),
            is_hot: function.blocks.iter().map(|block| !block.is_cold).collect(),
            part: Table::filled(count, Function::ENTRY),
            rank: Table::filled(count, 0),
            innermost: Table::filled(count, None),
            outer: Table::filled(count, None),
            chance: Table::filled(count, 0.0),
        };
        flow.find_order(function);
        for (rank, &block) in flow.order.iter().enumerate() {
            flow.rank[block] = rank;
            for edge in &function.blocks[block].edges {
                flow.edge_counts[edge.block] += 1;
                if flow.predecessors[edge.block].last() != Some(&block) {
                    flow.predecessors[edge.block].push(block);
                }
            }
        }
        flow.find_loops();
        flow.guess_chances(function);
        flow
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The headers of the loops around a block, from the innermost outward.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.outer[header])
    }

    /// The headers of the loops that an edge leaves.
    pub fn loops_left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = BlockId> {
        self.loops_around(from).take_while(move |&header| self.loops_around(to).all(|other| other != header))
    }

    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.part[from] == self.part[to] && self.rank[to] <= self.rank[from]
    }

    /// Whether a block of a loop runs in most of its rounds.
    pub fn is_usual(&self, block: BlockId, header: BlockId) -> bool {
        self.chance[block] > 0.5 * self.chance[header]
    }

    fn find_order(&mut self, function: &Function) {
        let (mut is_seen, mut done) = (Table::filled(function.blocks.len(), false), 0);
        self.append_part(function, Function::ENTRY, &mut is_seen);
        while let Some(&block) = self.order.get(done) {
            for edge in &function.blocks[block].edges {
                if !is_seen[edge.block] {
                    self.append_part(function, edge.block, &mut is_seen);
                }
            }
            done += 1;
        }
    }

    /// Reverse postorder puts a block's last successor right after it.
    fn append_part(&mut self, function: &Function, start: BlockId, is_seen: &mut Table<BlockId, bool>) {
        let first = self.order.len();
        let mut stack = vec![(start, function.blocks[start].edges.iter())];
        is_seen[start] = true;
        while let Some((block, edges)) = stack.last_mut() {
            match edges.next() {
                Some(edge) if is_seen[edge.block] || self.is_hot[edge.block] != self.is_hot[start] => {}
                Some(edge) => {
                    is_seen[edge.block] = true;
                    stack.push((edge.block, function.blocks[edge.block].edges.iter()));
                }
                None => {
                    self.part[*block] = start;
                    self.order.push(*block);
                    stack.pop();
                }
            }
        }
        self.order[first..].reverse();
    }

    /// Inner loops are found first, since their headers come later.
    fn find_loops(&mut self) {
        let mut seen_for = Table::filled(self.rank.len(), None);
        for &header in self.order.iter().rev() {
            let latches = self.predecessors[header].iter().filter(|&&from| self.is_back_edge(from, header));
            let mut pending: Vec<_> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            (self.innermost[header], seen_for[header]) = (Some(header), Some(header));
            while let Some(block) = pending.pop() {
                // Code that starts in the middle of a nest has loops with a second way in.
                let is_outside = self.part[block] != self.part[header] || self.rank[block] < self.rank[header];
                if is_outside || seen_for[block].replace(header) == Some(header) {
                    continue;
                }
                match self.innermost[block] {
                    None => self.innermost[block] = Some(header),
                    Some(inner) => _ = self.outer[inner].get_or_insert(header),
                }
                pending.extend(&self.predecessors[block]);
            }
        }
    }

    fn guess_chances(&mut self, function: &Function) {
        for at in 0..self.order.len() {
            let block = self.order[at];
            if self.part[block] == block {
                self.chance[block] = 1.0;
            }
            if let Some(header) = self.innermost[block].filter(|&header| self.chance[header] < self.chance[block]) {
                self.chance[block] = self.chance[header];
            }
            let targets = function.blocks[block].edges.iter().map(|edge| edge.block);
            let ways = targets
                .clone()
                .filter(|&to| self.part[to] == self.part[block] && self.loops_left(block, to).next().is_none())
                .count();
            for to in targets {
                if self.part[to] == self.part[block] && !self.is_back_edge(block, to) {
                    // Every loop ends some time.
                    let left = self.loops_left(block, to).last();
                    self.chance[to] += left.map_or(self.chance[block] / ways as f64, |header| self.chance[header]);
                }
            }
        }
    }
}
