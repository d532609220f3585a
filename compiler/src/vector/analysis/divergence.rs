//! What differs between the lanes of a batch: values, and the ways that they take.
//!
//! Everything starts out as *uniform*. A value *varies* if an operand does, or if it is a parameter of a block that
//! lanes reach by different edges or in different rounds of an inner loop. A branch on a varying value *splits* lanes.

use super::{Passing, Totals};
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::{BlockId, Exit, Function, Op, Value};
use crate::vector::Assumptions;
use crate::vector::round::{Round, Source};

pub struct Divergence {
    varies: Table<Value, bool>,
    is_invariant: Table<Value, bool>,
    is_line: Table<Value, bool>,
    /// It is the length of each lane's array, which is assumed to be one.
    is_shared_length: Table<Value, bool>,
    /// Lanes may part ways between the block's dominator and the block, and stay in their loop.
    is_split: Table<BlockId, bool>,
    /// Either all the lanes that are still in the block's loop reach it, or none does.
    is_whole: Table<BlockId, bool>,
    is_divergent: Vec<bool>,
}

impl Divergence {
    pub fn new(round: &Round, totals: &Totals, assumptions: &Assumptions) -> Self {
        let function = &round.function;
        let (values, blocks) =
            (Table::filled(function.insts.len(), false), Table::filled(function.blocks.len(), false));
        let mut own = Self {
            varies: values.clone(),
            is_invariant: values.clone(),
            is_shared_length: values.clone(),
            is_line: values,
            is_split: blocks.clone(),
            is_whole: blocks,
            is_divergent: vec![false; round.loops.len()],
        };
        for &(parameter, source) in &round.sources {
            own.is_line[parameter] = matches!(source, Source::Induction(..));
            own.varies[parameter] = own.is_line[parameter];
            own.is_invariant[parameter] = matches!(source, Source::Fixed(_) | Source::StreamKey | Source::Generator);
        }
        for (carried, passing) in round.carried.iter().zip(&totals.passing) {
            own.varies[carried.parameter] = *passing != Passing::Steady;
        }
        for (block, value) in round.instructions() {
            own.varies[value] = matches!(function.insts[function.base_and_offset(value).0].op, Op::Slot(_));
            own.is_invariant[value] = !own.varies[value] && (block == Function::ENTRY || block == round.prologue);
            let inst = &function.insts[value];
            own.is_shared_length[value] =
                inst.op == Op::Length && assumptions.has_one_length(function.insts[inst.args[0]].site);
            own.is_line[value] =
                own.continues_line(function, value) && !assumptions.is_exact(function.insts[value].site);
        }
        let deciders: Vec<_> = round.flow.order.iter().map(|&block| deciders(round, block)).collect();
        while own.spread(round, &deciders) {}
        own
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varies[value]
    }

    /// Whether the value is the same in every round.
    pub fn is_invariant(&self, value: Value) -> bool {
        self.is_invariant[value]
    }

    /// Whether the value is an int or an address that gains one invariant amount from each round to the next.
    pub fn is_line(&self, value: Value) -> bool {
        self.is_line[value]
    }

    /// Whether lanes may leave an inner loop one by one.
    pub fn is_divergent(&self, inner: usize) -> bool {
        self.is_divergent[inner]
    }

    /// Whether all the lanes that are still in a loop leave it together when a block branches out of it.
    pub fn leave_together(&self, round: &Round, block: BlockId) -> bool {
        self.is_whole[block] && !self.splits(round, block)
    }

    /// Whether the lanes that reach a block are always those that reached its dominator, and are still running.
    pub fn has_dominators_lanes(&self, round: &Round, block: BlockId) -> bool {
        let (mut is_seen, own) = (Table::filled(round.function.blocks.len(), false), round.loop_of[block]);
        let mut pending = vec![round.flow.dominator[block]];
        while let Some(from) = pending.pop() {
            let successors = round.function.blocks[from].successors();
            if successors.is_empty() || own.is_some_and(|own| round.loops[own].latch == from) {
                return false;
            }
            for to in successors {
                if own.is_some() && round.loop_left(from, to) == own {
                    if !self.leave_together(round, from) {
                        return false;
                    }
                } else if to != block && !std::mem::replace(&mut is_seen[to], true) {
                    pending.push(to);
                }
            }
        }
        true
    }

    fn splits(&self, round: &Round, block: BlockId) -> bool {
        matches!(round.function.blocks[block].exit, Exit::Branch { condition, .. } if self.varies[condition])
    }

    fn continues_line(&self, function: &Function, value: Value) -> bool {
        use Binary::*;
        let inst = &function.insts[value];
        let [first, second] = [0, 1].map(|at| inst.args.get(at).copied().unwrap_or(value));
        let (line, fixed) = (|operand: Value| self.is_line[operand], |operand: Value| self.is_invariant[operand]);
        let has_one_line = (line(first) && fixed(second)) || (fixed(first) && line(second));
        match inst.op {
            Op::Binary(Add | WrapAdd | Subtract | WrapSubtract) => has_one_line || (line(first) && line(second)),
            Op::Binary(Multiply | WrapMultiply) => has_one_line,
            Op::Binary(ShiftLeft) => line(first) && function.constant(second).is_some_and(|count| count < 64),
            Op::Unary(Unary::Negate) | Op::Field { .. } => line(first),
            Op::Element { .. } | Op::Index { .. } => fixed(first) && line(second),
            Op::CheckRow(_) => line(first) && fixed(second),
            _ => false,
        }
    }

    /// Tells whether anything more has been found to vary.
    fn spread(&mut self, round: &Round, deciders: &[Vec<BlockId>]) -> bool {
        let (function, mut is_changed) = (&round.function, false);
        for (&id, deciders) in round.flow.order.iter().zip(deciders) {
            let block = &function.blocks[id];
            self.is_split[id] = deciders.iter().any(|&decider| self.splits(round, decider));
            let exited = round.loops.iter().position(|inner| inner.exit == id);
            let above = round.flow.dominator[exited.map_or(id, |inner| round.loops[inner].header)];
            self.is_whole[id] = round.loop_of[id].is_none_or(|inner| {
                round.flow.dominates(id, round.loops[inner].latch) || (self.is_whole[above] && !self.is_split[id])
            });
            let sources = round.flow.predecessors[id].iter().flat_map(|&from| function.blocks[from].exit.edges());
            let edges: Vec<_> = sources.filter(|edge| edge.block == id).collect();
            let arrive_apart =
                (self.is_split[id] && edges.len() > 1) || exited.is_some_and(|inner| self.is_divergent[inner]);
            for edge in edges {
                for (&parameter, &argument) in block.parameters.iter().zip(&edge.args) {
                    if arrive_apart || self.varies[argument] {
                        is_changed |= !std::mem::replace(&mut self.varies[parameter], true);
                    }
                }
            }
            for &value in block.insts.iter().filter(|&&value| !self.is_shared_length[value]) {
                self.varies[value] |= function.insts[value].args.iter().any(|&arg| self.varies[arg]);
            }
            for inner in block.successors().into_iter().filter_map(|to| round.loop_left(id, to)) {
                self.is_divergent[inner] |= !self.leave_together(round, id);
            }
        }
        is_changed
    }
}

/// The blocks whose branches decide by which edge a lane reaches a block.
fn deciders(round: &Round, block: BlockId) -> Vec<BlockId> {
    let (flow, own) = (&round.flow, round.loop_of[block]);
    if block == Function::ENTRY || round.loops.iter().any(|inner| inner.header == block || inner.exit == block) {
        return Vec::new();
    }
    let (mut between, mut pending) = (Vec::new(), flow.predecessors[block].to_vec());
    while let Some(from) = pending.pop() {
        if !between.contains(&from) {
            between.push(from);
            if from != flow.dominator[block] {
                pending.extend(&flow.predecessors[from]);
            }
        }
    }
    // A lane that leaves the loop does not reach the block at all.
    let stays =
        |from: BlockId| round.function.blocks[from].successors().iter().all(|&to| round.loop_left(from, to).is_none());
    between.retain(|&from| round.loop_of[from] == own && stays(from));
    between
}
