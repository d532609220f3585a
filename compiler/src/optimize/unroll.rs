//! Replaces a loop of a few rounds, whose number is known, by a copy of its body for each.
//!
//! A copy takes in all that only the body leads to, such as handlers and early returns. The header itself stays, as the
//! test that ends the loop. What follows the loop is first made to get the header's values through parameters.

use hashbrown::HashMap;

use super::edit::Replacements;
use super::inline::cost;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Exit, Function, Op, Value};
use crate::loops::Counted;

const MOST_ROUNDS: usize = 9;
/// How many instructions the copies of one loop may have, and those of all loops of a function.
const LARGEST: usize = 640;
pub const BUDGET: usize = 3000;

/// Unrolls innermost loops, and tells whether there was any. With `runs_once`, only those that are inside another.
pub fn unroll(function: &mut Function, runs_once: bool, budget: &mut usize) -> bool {
    let mut flow = Flow::new(function);
    let loops = flow.loops();
    let is_around = |outer: &Loop, inner: &Loop| outer.header != inner.header && outer.blocks.contains(&inner.header);
    let mut is_changed = false;
    for found in &loops {
        let Some(counted) = Counted::of(function, found) else { continue };
        let Some(rounds) = rounds_of(function, &flow, &counted) else { continue };
        if runs_once && !loops.iter().any(|outer| is_around(outer, found)) {
            continue;
        }
        let is_copied = |&block: &BlockId| block == found.header || flow.dominates(counted.body.block, block);
        let copied: Vec<_> = flow.order.iter().copied().filter(is_copied).collect();
        let has_loop = loops.iter().any(|other| other.header != found.header && copied.contains(&other.header));
        let ops =
            found.blocks.iter().flat_map(|&block| &function.blocks[block].insts).map(|&value| function.insts[value].op);
        let has_call =
            ops.into_iter().any(|op| matches!(op, Op::Call(_) | Op::Dispatch(_) | Op::Host(_) | Op::Parallel(_)));
        let size = rounds * copied.iter().map(|&block| cost(function, block)).sum::<usize>();
        if has_loop || has_call || size > LARGEST.min(*budget) || !close(function, &flow, &counted) {
            continue;
        }
        *budget -= size;
        copy_rounds(function, &flow, found.header, &copied, rounds, counted.body.block);
        (flow, is_changed) = (Flow::new(function), true);
    }
    is_changed
}

fn rounds_of(function: &Function, flow: &Flow, counted: &Counted) -> Option<usize> {
    let (header, test) = (&function.blocks[counted.header], &function.insts[counted.condition]);
    let bound = function.constant(counted.bound)?;
    let at = header.parameters.iter().position(|&parameter| parameter == counted.counter)?;
    let entries = flow.predecessors[counted.header].iter().filter(|&&from| !flow.dominates(counted.header, from));
    let edges =
        entries.flat_map(|&from| function.blocks[from].exit.edges()).filter(|edge| edge.block == counted.header);
    let mut starts = edges.map(|edge| function.constant(edge.args[at]));
    let start = starts.next()??;
    let (Op::Binary(comparison), Exit::Branch { then, .. }) = (test.op, &header.exit) else { return None };
    if !starts.all(|other| other == Some(start)) || flow.predecessors[counted.body.block].len() != 1 {
        return None;
    }
    (0..=MOST_ROUNDS).find(|&round| {
        let counter = start.wrapping_add((counted.step as u64).wrapping_mul(round as u64));
        let (left, right) = if test.args[0] == counted.counter { (counter, bound) } else { (bound, counter) };
        comparison.apply(left, right) != Ok(u64::from(then.block == counted.body.block))
    })
}

/// Has the code after the loop take the header's values as parameters. A handler cannot, and then this does nothing.
fn close(function: &mut Function, flow: &Flow, counted: &Counted) -> bool {
    let header = &function.blocks[counted.header];
    let own: Vec<_> = header.parameters.iter().chain(&header.insts).copied().collect();
    let followers = flow.dominated[counted.header].iter().copied().filter(|&block| block != counted.body.block);
    let is_handler =
        |block: BlockId| flow.predecessors[block].iter().any(|&from| function.blocks[from].on_error == Some(block));
    let (handlers, joins): (Vec<_>, Vec<_>) = followers.partition(|&block| is_handler(block));
    let under = |top: BlockId| {
        flow.order[flow.rank[top] as usize..].iter().copied().filter(move |&block| flow.dominates(top, block))
    };
    let own_uses = |block: BlockId| {
        let block = &function.blocks[block];
        let operands = block.insts.iter().flat_map(|&value| function.insts[value].args.iter().copied());
        operands.chain(block.exit.uses()).filter(|value| own.contains(value))
    };
    let mut used: Vec<_> = joins.iter().flat_map(|&join| under(join)).flat_map(own_uses).collect();
    used.sort_unstable();
    used.dedup();
    let needs_values = |block: BlockId| {
        let leads_to_join = function.blocks[block].exit.edges().iter().any(|edge| joins.contains(&edge.block));
        own_uses(block).next().is_some() || (leads_to_join && !used.is_empty())
    };
    if handlers.iter().flat_map(|&handler| under(handler)).any(needs_values) {
        return false;
    }
    for edge in function.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
        if joins.contains(&edge.block) {
            edge.args.extend(used.iter().copied());
        }
    }
    for &join in &joins {
        let mut renamed = Replacements::default();
        for &value in &used {
            let inst = &function.insts[value];
            let op = if inst.op.gives_address() { Op::PlaceParameter } else { Op::Parameter };
            renamed.set(value, function.add_parameter(join, op, inst.ty));
        }
        for block in under(join) {
            function.map_values_in(block, |value| renamed.get(value));
        }
    }
    true
}

fn copy_rounds(
    function: &mut Function,
    flow: &Flow,
    header: BlockId,
    copied: &[BlockId],
    rounds: usize,
    body: BlockId,
) {
    let Exit::Branch { then, otherwise, .. } = function.blocks[header].exit.clone() else { return };
    let (stay, leave) = if then.block == body { (then, otherwise) } else { (otherwise, then) };
    function.blocks[header].exit = Exit::Jump(stay);
    let mut next = header;
    for _ in 0..rounds {
        next = copy_round(function, copied, next);
    }
    function.blocks[header].exit = Exit::Jump(leave);
    for &from in flow.predecessors[header].iter().filter(|&&from| !flow.dominates(header, from)) {
        for edge in function.blocks[from].exit.edges_mut().into_iter().filter(|edge| edge.block == header) {
            edge.block = next;
        }
    }
    for &block in &copied[1..] {
        function.blocks[block] = Block::default();
    }
}

/// Copies the blocks, of which the first is the header, as a round that goes on to `next`. Gives the copy's start.
fn copy_round(function: &mut Function, copied: &[BlockId], next: BlockId) -> BlockId {
    let blocks: HashMap<_, _> = copied.iter().map(|&id| (id, function.blocks.push(Block::default()))).collect();
    let block_of = |id: BlockId| if id == copied[0] { next } else { blocks.get(&id).copied().unwrap_or(id) };
    let mut values: HashMap<Value, Value> = HashMap::new();
    for id in copied {
        let mut block = function.blocks[*id].clone();
        block.insts.retain(|&value| function.insts[value].op != Op::Poll);
        for value in block.parameters.iter_mut().chain(&mut block.insts) {
            let copy = function.insts.push(function.insts[*value].clone());
            values.insert(std::mem::replace(value, copy), copy);
        }
        for edge in block.exit.edges_mut() {
            edge.block = block_of(edge.block);
        }
        block.on_error = block.on_error.map(block_of);
        function.blocks[blocks[id]] = block;
        function.map_values_in(blocks[id], |value| values.get(&value).copied().unwrap_or(value));
    }
    blocks[&copied[0]]
}
