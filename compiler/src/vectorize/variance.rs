//! How each value differs between the lanes that compute it together.

use std::ops::Range;

use super::body::Body;
use crate::arith::Binary;
use crate::id::Table;
use crate::ir::{BlockId, Exit, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Uniform,
    /// It grows by the same amount from each lane to the next.
    Linear,
    Varying,
}

pub struct Variance<'b> {
    body: &'b Body,
    pub kinds: Table<Value, Kind>,
    /// For each rank, whether lanes may part at the end of that block.
    parts: Vec<bool>,
}

impl<'b> Variance<'b> {
    /// Starts from all being uniform, and gives that up value by value until nothing changes.
    pub fn of(body: &'b Body) -> Self {
        let kinds = Table::filled(body.function.insts.len(), Kind::Uniform);
        let mut variance = Self { body, kinds, parts: vec![false; body.order.len()] };
        variance.kinds[body.position] = Kind::Linear;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (rank, &id) in body.order.iter().enumerate() {
                let block = &body.function.blocks[id];
                for (at, &parameter) in block.parameters.iter().enumerate() {
                    if parameter != body.position && variance.varies(id, at) {
                        changed |= std::mem::replace(&mut variance.kinds[parameter], Kind::Varying) != Kind::Varying;
                    }
                }
                for &value in &block.insts {
                    let kind = variance.result(value, id);
                    changed |= std::mem::replace(&mut variance.kinds[value], kind) != kind;
                }
                if let Exit::Branch { condition: tested, .. } | Exit::Switch { value: tested, .. } = block.exit {
                    let parts = variance.seen_from(tested, id) != Kind::Uniform;
                    changed |= std::mem::replace(&mut variance.parts[rank], parts) != parts;
                }
            }
        }
        variance
    }

    /// Whether lanes that reach a block together may have computed the value in different rounds of a loop.
    pub fn is_left_behind(&self, value: Value, user: BlockId) -> bool {
        self.body.loops_left(self.body.home[value], user).any(|ranks| self.parts_in(ranks.clone()))
    }

    pub fn seen_from(&self, value: Value, user: BlockId) -> Kind {
        let (source, _) = self.body.source(value);
        if self.is_left_behind(source, user) { Kind::Varying } else { self.kinds[source] }
    }

    fn parts_in(&self, ranks: Range<usize>) -> bool {
        self.parts[ranks].contains(&true)
    }

    /// A parameter is uniform if its arguments are, and the lanes that arrive together all came the same way.
    fn varies(&self, id: BlockId, at: usize) -> bool {
        let (body, rank) = (self.body, self.body.rank[id]);
        let sources = &body.flow.predecessors[id];
        let has_varying_argument = sources.iter().any(|&from| {
            let edges = body.function.blocks[from].exit.edges();
            edges.iter().any(|edge| edge.block == id && self.seen_from(edge.args[at], from) != Kind::Uniform)
        });
        let (back, forward): (Vec<BlockId>, Vec<_>) = sources.iter().partition(|&&from| body.rank[from] >= rank);
        let leaves_unevenly = |&from: &BlockId| body.loops_left(from, id).any(|ranks| self.parts_in(ranks.clone()));
        let own_loop = body.loops.iter().find(|ranks| ranks.start == rank);
        has_varying_argument
            || sources.iter().any(leaves_unevenly)
            || (forward.len() > 1 && self.parts_in(self.fork_before(id)..rank))
            || (back.len() > 1 && own_loop.is_some_and(|ranks| self.parts_in(ranks.clone())))
    }

    /// The first rank at which lanes on their way to a block could have parted.
    fn fork_before(&self, id: BlockId) -> usize {
        let dominator = self.body.flow.dominator[id];
        self.body.loops_left(dominator, id).last().map_or(self.body.rank[dominator], |ranks| ranks.start)
    }

    fn result(&self, value: Value, id: BlockId) -> Kind {
        use Binary::*;
        let inst = &self.body.function.insts[value];
        let kind = |at: usize| self.seen_from(inst.args[at], id);
        let most = (0..inst.args.len()).map(kind).max().unwrap_or(Kind::Uniform);
        match inst.op {
            _ if most != Kind::Linear => most,
            Op::Binary(Add | Subtract | WrapAdd | WrapSubtract) => most,
            Op::Binary(Multiply | WrapMultiply) if kind(0) != kind(1) => most,
            Op::Element { .. } if kind(0) == Kind::Uniform => most,
            _ => Kind::Varying,
        }
    }
}
