//! One round of a task's loop, with the code before it, as a graph that can be run from top to bottom.

use std::ops::Range;

use super::Obstacle;
use crate::arith::Unary;
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Block, BlockId, Exit, Function, Op, Value};
use crate::types::OBJECT_HEADER_SIZE;

/// A body with more instructions stays scalar.
const LARGEST: usize = 4000;

pub struct Body {
    /// The task, with no handlers. A block from which the round cannot end is empty, and unreachable at its end.
    pub function: Function,
    pub flow: Flow,
    pub position: Value,
    /// Where a round starts, where it ends, and what follows the last. The first two have parameters to match.
    pub header: BlockId,
    pub end: BlockId,
    pub epilogue: BlockId,
    /// Every edge leads forward or to the start of a loop, and each loop's blocks stand together.
    pub order: Vec<BlockId>,
    pub rank: Table<BlockId, usize>,
    /// The ranks of each inner loop's blocks, each loop before those around it.
    pub loops: Vec<Range<usize>>,
    pub home: Table<Value, BlockId>,
}

impl Body {
    pub fn cut(task: &Function) -> Result<Self, Obstacle> {
        let whole = |what| Obstacle { what, span: task.span };
        if task.insts.len() > LARGEST {
            return Err(whole("its size"));
        }
        let (mut function, tangled) = (task.clone(), whole("the shape of its control flow"));
        let advance = task.placed().find(|&value| task.insts[value].op == Op::Advance).ok_or(tangled)?;
        let position = task.insts[advance].args[0];
        let header = task.blocks.ids().find(|&id| task.blocks[id].parameters.contains(&position)).ok_or(tangled)?;
        let Exit::Branch { then, otherwise, .. } = &task.blocks[header].exit else { return Err(tangled) };
        if !task.blocks[then.block].insts.contains(&advance) || !otherwise.args.is_empty() {
            return Err(tangled);
        }
        let end = close_round(&mut function, header);
        function.blocks[header].exit = Exit::Jump(then.clone());
        cut_dead_ends(&mut function, end);
        let flow = Flow::new(&function);
        let (order, rank, loops) = lay_out(&function, &flow);
        let leads_on = |from: BlockId, to: BlockId| rank[to] > rank[from] || flow.dominates(to, from);
        let is_ordered = |&from: &BlockId| function.blocks[from].successors().iter().all(|&to| leads_on(from, to));
        if !flow.is_reached(end) || !order.iter().all(is_ordered) {
            return Err(tangled);
        }
        let mut home = Table::filled(function.insts.len(), Function::ENTRY);
        for (id, block) in function.blocks.entries() {
            block.parameters.iter().chain(&block.insts).for_each(|&value| home[value] = id);
        }
        Ok(Self { function, flow, position, header, end, epilogue: otherwise.block, order, rank, loops, home })
    }

    /// The value that a use of this one really reads, and the constant that it adds to that.
    pub fn source(&self, mut value: Value) -> (Value, u32) {
        let mut total = 0;
        loop {
            let inst = &self.function.insts[value];
            total += match inst.op {
                Op::Field { offset, .. } => offset,
                Op::Payload | Op::Deref => OBJECT_HEADER_SIZE,
                Op::Follow | Op::Returned | Op::CheckRow(_) | Op::Unary(Unary::Reinterpret) => 0,
                _ => return (value, total),
            };
            value = inst.args[0];
        }
    }

    /// The loops that control has left on its way from one block to another, from the inside out.
    pub fn loops_left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = &Range<usize>> {
        let (from, to) = (self.rank[from], self.rank[to]);
        self.loops.iter().filter(move |ranks| ranks.contains(&from) && !ranks.contains(&to))
    }

    pub fn obstacle(&self, what: &'static str, value: Value) -> Obstacle {
        Obstacle { what, span: self.function.insts[value].site.span }
    }

    pub fn whole(&self, what: &'static str) -> Obstacle {
        Obstacle { what, span: self.function.span }
    }
}

/// Has the edges that start another round lead to a new block instead.
fn close_round(function: &mut Function, header: BlockId) -> BlockId {
    let flow = Flow::new(function);
    let end = function.blocks.push(Block { exit: Exit::Return(None), ..Block::default() });
    for parameter in function.blocks[header].parameters.clone() {
        function.add_parameter(end, Op::Parameter, function.insts[parameter].ty);
    }
    for &from in flow.predecessors[header].iter().filter(|&&from| flow.dominates(header, from)) {
        let edges = function.blocks[from].exit.edges_mut().into_iter();
        edges.filter(|edge| edge.block == header).for_each(|edge| edge.block = end);
    }
    function.blocks.iter_mut().for_each(|block| block.on_error = None);
    end
}

fn cut_dead_ends(function: &mut Function, end: BlockId) {
    let (flow, mut can_end, mut pending) =
        (Flow::new(function), Table::filled(function.blocks.len(), false), vec![end]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut can_end[block], true) {
            pending.extend(&flow.predecessors[block]);
        }
    }
    for &block in flow.order.iter().filter(|&&block| !can_end[block]) {
        function.blocks[block].insts.clear();
        function.blocks[block].exit = Exit::Unreachable;
    }
}

fn lay_out(function: &Function, flow: &Flow) -> (Vec<BlockId>, Table<BlockId, usize>, Vec<Range<usize>>) {
    let (loops, mut keys) = (flow.loops(), Table::<BlockId, _>::filled(function.blocks.len(), Vec::new()));
    for found in loops.iter().rev() {
        found.blocks.iter().for_each(|&block| keys[block].push(flow.rank[found.header]));
    }
    flow.order.iter().for_each(|&block| keys[block].push(flow.rank[block]));
    let (mut order, mut rank) = (flow.order.clone(), Table::filled(function.blocks.len(), usize::MAX));
    order.sort_by_key(|&block| &keys[block]);
    order.iter().enumerate().for_each(|(at, &block)| rank[block] = at);
    let loops = loops.iter().map(|found| rank[found.header]..rank[found.header] + found.blocks.len()).collect();
    (order, rank, loops)
}
