//! Replaces a loop of a few rounds, whose number is known, by a copy of its body for each.
//!
//! A copy takes in all that only the body leads to, such as handlers and early returns. The header itself stays, as the
//! test that ends the loop. What follows the loop is first made to get the header's values through parameters.

use hashbrown::{HashMap, HashSet};

use super::edit::Replacements;
use super::inline::cost;
use crate::id::Table;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Exit, Function, Op, Value};

const MOST_ROUNDS: usize = 9;
/// How many instructions the copies of one loop may have, and those of all loops of a function.
const LARGEST: usize = 640;
pub const BUDGET: usize = 3000;
/// What any loop counts as, since each takes time to unroll.
const LEAST_COST: usize = 16;
/// Through how many operations a counter is followed.
const DEEPEST: u32 = 4;

/// Unrolls innermost loops and those over a table, and tells whether there was any. With `runs_once`, only those that
/// are inside another.
pub fn unroll(function: &mut Function, runs_once: bool, budget: &mut usize) -> bool {
    if !function.placed().any(|value| function.insts[value].op == Op::Poll) {
        return false;
    }
    let mut flow = Flow::new(function);
    let loops = flow.loops();
    let (mut depths, mut is_header) = (Table::filled(function.blocks.len(), 0), HashSet::new());
    for found in &loops {
        found.blocks.iter().for_each(|&block| depths[block] += 1);
        is_header.insert(found.header);
    }
    let has_loop = |blocks: &[BlockId]| blocks[1..].iter().any(|block| is_header.contains(block));
    let mut is_changed = false;
    for found in loops.iter().filter(|found| !runs_once || depths[found.header] > 1) {
        // Once a loop has been unrolled, what is known of those around it is out of date.
        let may_hold_loops = !is_changed && walks_table(function, found);
        if has_loop(&found.blocks) && !may_hold_loops {
            continue;
        }
        let is_call = |&value: &Value| {
            matches!(function.insts[value].op, Op::Call(_) | Op::Dispatch(_) | Op::Host(_) | Op::Parallel(_))
        };
        if *budget < LEAST_COST || found.blocks.iter().flat_map(|&block| &function.blocks[block].insts).any(is_call) {
            continue;
        }
        let Some((body, rounds)) = rounds_of(function, &flow, found) else { continue };
        let mut copied = vec![found.header];
        copied.extend(under(&flow, body));
        let size = (rounds * copied.iter().map(|&block| cost(function, block)).sum::<usize>()).max(LEAST_COST);
        if (has_loop(&copied) && !may_hold_loops)
            || size > LARGEST.min(*budget)
            || !close(function, &flow, found.header, body)
        {
            continue;
        }
        *budget -= size;
        copy_rounds(function, &flow, found.header, &copied, rounds, body);
        if has_loop(&copied) {
            return true;
        }
        (flow, is_changed) = (Flow::new(function), true);
    }
    is_changed
}

/// Whether a loop's counter indexes a global array. If that is constant, each copy of the body gets constants from it.
fn walks_table(function: &Function, found: &Loop) -> bool {
    let mut insts = found.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    insts.any(|&value| {
        let inst = &function.insts[value];
        matches!(inst.op, Op::Element { .. })
            && function.blocks[found.header].parameters.contains(&inst.args[1])
            && function.insts[inst.args[0]].op == Op::Load
            && matches!(function.insts[function.insts[inst.args[0]].args[0]].op, Op::Global(_))
    })
}

/// The blocks that a block dominates, each after its own dominator.
fn under(flow: &Flow, top: BlockId) -> Vec<BlockId> {
    let (mut blocks, mut next) = (vec![top], 0);
    while let Some(&block) = blocks.get(next) {
        blocks.extend(&flow.dominated[block]);
        next += 1;
    }
    blocks
}

/// The block that starts a round, and how often the header goes there, if constants alone decide that.
fn rounds_of(function: &Function, flow: &Flow, found: &Loop) -> Option<(BlockId, usize)> {
    let header = &function.blocks[found.header];
    let Exit::Branch { condition, then, otherwise } = &header.exit else { return None };
    let stays_if_true = found.blocks.contains(&then.block);
    let (body, exit) = if stays_if_true { (then.block, otherwise.block) } else { (otherwise.block, then.block) };
    if found.blocks.contains(&exit) || flow.predecessors[body].len() != 1 {
        return None;
    }
    // What the edges from inside the loop, or those from outside, agree on for each parameter.
    let arriving = |is_back: bool, known: &[(Value, u64)]| -> Vec<(Value, u64)> {
        let sources =
            flow.predecessors[found.header].iter().filter(|&&from| flow.dominates(found.header, from) == is_back);
        let edges =
            sources.flat_map(|&from| function.blocks[from].exit.edges()).filter(|edge| edge.block == found.header);
        let agreed = |(at, &parameter): (usize, &Value)| {
            let mut words = edges.clone().map(|edge| evaluate(function, known, edge.args[at], DEEPEST));
            let first = words.next()??;
            words.all(|word| word == Some(first)).then_some((parameter, first))
        };
        header.parameters.iter().enumerate().filter_map(agreed).collect()
    };
    let mut known = arriving(false, &[]);
    for round in 0..=MOST_ROUNDS {
        if evaluate(function, &known, *condition, DEEPEST)? != u64::from(stays_if_true) {
            return Some((body, round));
        }
        known = arriving(true, &known);
    }
    None
}

fn evaluate(function: &Function, known: &[(Value, u64)], value: Value, depth: u32) -> Option<u64> {
    let inst = &function.insts[value];
    let operand = |at: usize| evaluate(function, known, inst.args[at], depth.checked_sub(1)?);
    match inst.op {
        Op::Constant(word) => Some(word),
        Op::Unary(operation) => operation.apply(operand(0)?).ok(),
        Op::Binary(operation) => operation.apply(operand(0)?, operand(1)?).ok(),
        _ => known.iter().find(|entry| entry.0 == value).map(|entry| entry.1),
    }
}

/// Has the code after the loop take the header's values as parameters. A handler cannot, and then this does nothing.
fn close(function: &mut Function, flow: &Flow, header: BlockId, body: BlockId) -> bool {
    let own: Vec<_> =
        function.blocks[header].parameters.iter().chain(&function.blocks[header].insts).copied().collect();
    let followers = flow.dominated[header].iter().copied().filter(|&block| block != body);
    // Later blocks come first, so each knows whether those that it leads to want the values.
    let (mut joins, mut used) = (Vec::new(), Vec::new());
    for follower in followers.rev() {
        let mut is_wanted = false;
        for block in under(flow, follower).into_iter().map(|block| &function.blocks[block]) {
            let operands = block.insts.iter().flat_map(|&value| function.insts[value].args.iter().copied());
            let before = used.len();
            used.extend(operands.chain(block.exit.uses()).filter(|value| own.contains(value)));
            is_wanted |= used.len() > before || block.exit.edges().iter().any(|edge| joins.contains(&edge.block));
        }
        if is_wanted {
            joins.push(follower);
        }
    }
    let is_handler =
        |&block: &BlockId| flow.predecessors[block].iter().any(|&from| function.blocks[from].on_error == Some(block));
    if joins.iter().any(is_handler) {
        return false;
    }
    used.sort_unstable();
    used.dedup();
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
        for block in under(flow, join) {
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
    let inner = flow.loops().into_iter().filter(|inner| copied[1..].contains(&inner.header));
    let (looping, mut next): (Vec<_>, _) = (inner.flat_map(|inner| inner.blocks).collect(), header);
    for _ in 0..rounds {
        next = copy_round(function, copied, &looping, next);
    }
    function.blocks[header].exit = Exit::Jump(leave);
    for &from in flow.predecessors[header].iter().filter(|&&from| !flow.dominates(header, from)) {
        function.blocks[from].exit.redirect(header, next);
    }
    for &block in &copied[1..] {
        function.blocks[block] = Block::default();
    }
}

/// Copies the blocks, of which the first is the header, as a round that goes on to `next`. Gives the copy's start.
/// Only the blocks in inner loops, which are `looping`, keep their polls.
fn copy_round(function: &mut Function, copied: &[BlockId], looping: &[BlockId], next: BlockId) -> BlockId {
    let blocks: HashMap<_, _> = copied.iter().map(|&id| (id, function.blocks.push(Block::default()))).collect();
    let block_of = |id: BlockId| if id == copied[0] { next } else { blocks.get(&id).copied().unwrap_or(id) };
    let mut values: HashMap<Value, Value> = HashMap::new();
    for id in copied {
        let mut block = function.blocks[*id].clone();
        if !looping.contains(id) {
            block.insts.retain(|&value| function.insts[value].op != Op::Poll);
        }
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
