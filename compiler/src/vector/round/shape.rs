//! Gives the loops inside a round one shape: a block before the header, one latch and one exit block.
//!
//! Whatever the code after a loop uses of it arrives as a parameter of that exit block. That is where lanes that leave
//! in different rounds keep their values.

use hashbrown::HashMap;

use crate::arith::Binary;
use crate::id::Table;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Edge, Exit, Function, Op, Site, Value};
use crate::loops::defined_inside;
use crate::types::TypeId;

pub struct InnerLoop {
    pub header: BlockId,
    pub latch: BlockId,
    pub exit: BlockId,
    /// In flow order, the header first and inner loops included.
    pub blocks: Vec<BlockId>,
}

/// Gives the loops, each before those around it. `None` if one has no exit, or a cycle has no header.
pub(super) fn regularize(function: &mut Function) -> Option<Vec<InnerLoop>> {
    let mut loops = Vec::new();
    for header in Flow::new(function).loops().iter().map(|found| found.header) {
        let flow = Flow::new(function);
        let (latches, entries): (Vec<_>, Vec<_>) =
            flow.predecessors[header].iter().partition(|&&from| flow.dominates(header, from));
        funnel(function, &entries, header);
        let latch = funnel(function, &latches, header);
        let flow = Flow::new(function);
        let found = flow.loops().into_iter().find(|found| found.header == header)?;
        let exit = join_exits(function, &flow, &found)?;
        loops.push(InnerLoop { header, latch, exit, blocks: Vec::new() });
    }
    let flow = Flow::new(function);
    for found in flow.loops() {
        let inner = loops.iter_mut().find(|inner| inner.header == found.header)?;
        inner.blocks = found.blocks;
    }
    let leads_on = |from: BlockId, to: BlockId| flow.rank[to] > flow.rank[from] || flow.dominates(to, from);
    let is_reducible =
        flow.order.iter().all(|&from| function.blocks[from].successors().iter().all(|&to| leads_on(from, to)));
    is_reducible.then_some(loops)
}

/// Has the edges from some blocks to a target pass through one new block.
fn funnel(function: &mut Function, sources: &[BlockId], target: BlockId) -> BlockId {
    let block = function.blocks.push(Block::default());
    let parameters = function.blocks[target].parameters.clone();
    let args = parameters.iter().map(|&parameter| add_like(function, block, parameter)).collect();
    function.blocks[block].exit = Exit::Jump(Edge { block: target, args });
    for &from in sources {
        for edge in function.blocks[from].exit.edges_mut() {
            if edge.block == target {
                edge.block = block;
            }
        }
    }
    block
}

/// A new parameter that can take a value.
fn add_like(function: &mut Function, block: BlockId, value: Value) -> Value {
    let inst = function.insts[value].clone();
    let op = if inst.op.gives_address() { Op::PlaceParameter } else { Op::Parameter };
    let parameter = function.add_parameter(block, op, inst.ty);
    function.insts[parameter].site = inst.site;
    parameter
}

/// Leads every edge that leaves the loop to one new block, which then goes where the edge went.
fn join_exits(function: &mut Function, flow: &Flow, found: &Loop) -> Option<BlockId> {
    let mut is_member = Table::filled(function.blocks.len(), false);
    found.blocks.iter().for_each(|&block| is_member[block] = true);
    let mut targets = Vec::new();
    for next in found.blocks.iter().flat_map(|&block| function.blocks[block].successors()) {
        if !is_member[next] && !targets.contains(&next) {
            targets.push(next);
        }
    }
    let exit = function.blocks.push(Block::default());
    let site = Site { span: function.span, inlined: None };
    let constant =
        |function: &mut Function, word, ty| function.append(Function::ENTRY, Op::Constant(word), &[], ty, site);

    let escaping = escaping_values(function, flow, found, &is_member);
    let replacements: HashMap<_, _> =
        escaping.iter().map(|&(value, _)| (value, add_like(function, exit, value))).collect();
    for &id in flow.order.iter().filter(|&&id| !is_member[id]) {
        let replace = |value: Value| replacements.get(&value).copied().unwrap_or(value);
        for value in function.blocks[id].insts.clone() {
            function.insts[value].args.iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        function.blocks[id].exit.map_values(replace);
    }
    let mut onward = Vec::new();
    for &block in &targets {
        let parameters = function.blocks[block].parameters.clone();
        onward.push(Edge { block, args: parameters.iter().map(|&value| add_like(function, exit, value)).collect() });
    }
    let selector = (targets.len() > 1).then(|| function.add_parameter(exit, Op::Parameter, TypeId::INT));

    // An edge passes `UNUSED` for whatever its own target has no use for.
    for &from in &found.blocks {
        let mut old = std::mem::take(&mut function.blocks[from].exit);
        for edge in old.edges_mut().into_iter().filter(|edge| targets.contains(&edge.block)) {
            let mut args: Vec<_> =
                escaping.iter().map(|&(value, home)| flow.dominates(home, from).then_some(value)).collect();
            for way in &onward {
                args.extend((0..way.args.len()).map(|at| (way.block == edge.block).then(|| edge.args[at])));
            }
            if selector.is_some() {
                let number = targets.iter().position(|&target| target == edge.block)?;
                args.push(Some(constant(function, number as u64, TypeId::INT)));
            }
            let mut unused = || constant(function, 0, InnerLoop::UNUSED);
            *edge = Edge { block: exit, args: args.into_iter().map(|arg| arg.unwrap_or_else(&mut unused)).collect() };
        }
        function.blocks[from].exit = old;
    }

    let (last, mut block) = (onward.pop()?, exit);
    for (number, then) in onward.into_iter().enumerate() {
        let label = constant(function, number as u64, TypeId::INT);
        let condition = function.append(block, Op::Binary(Binary::Equal), &[selector?, label], TypeId::BOOL, site);
        let next = function.blocks.push(Block::default());
        function.blocks[block].exit = Exit::Branch { condition, then, otherwise: next.into() };
        block = next;
    }
    function.blocks[block].exit = Exit::Jump(last);
    Some(exit)
}

/// The values of the loop that code after it uses, each with its block.
fn escaping_values(
    function: &Function,
    flow: &Flow,
    found: &Loop,
    is_member: &Table<BlockId, bool>,
) -> Vec<(Value, BlockId)> {
    let (is_inside, mut is_used) = (defined_inside(function, found), Table::filled(function.insts.len(), false));
    for block in flow.order.iter().filter(|&&id| !is_member[id]).map(|&id| &function.blocks[id]) {
        let operands = block.insts.iter().flat_map(|&value| function.insts[value].args.iter().copied());
        operands.chain(block.exit.uses()).for_each(|used| is_used[used] = is_inside[used]);
    }
    let values = found.blocks.iter().flat_map(|&id| {
        let block = &function.blocks[id];
        block.parameters.iter().chain(&block.insts).map(move |&value| (value, id))
    });
    values.filter(|&(value, _)| is_used[value]).collect()
}

impl InnerLoop {
    /// The type of the constant that stands for an argument which nothing will read.
    pub const UNUSED: TypeId = TypeId::VOID;
}
