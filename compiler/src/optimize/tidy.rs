//! Tidies the control flow: drops what cannot be reached, skips empty blocks and joins those that follow each other.

use std::cell::OnceCell;

use super::edit::Replacements;
use crate::id::Table;
use crate::ir::{Block, BlockId, Edge, Exit, Function, Value};

pub fn tidy(function: &mut Function) {
    for id in function.blocks.ids() {
        let block = &function.blocks[id];
        if block.on_error.is_some() && !block.insts.iter().any(|&value| function.can_raise(value)) {
            function.blocks[id].on_error = None;
        }
    }
    let mut predecessors = drop_unreached(function);
    if thread_jumps(function) {
        predecessors = drop_unreached(function);
    }
    join(function, &predecessors);
}

/// Empties the blocks that cannot be reached, and counts the edges into each of the others. An edge to a handler counts
/// twice, since nothing may be joined to one.
fn drop_unreached(function: &mut Function) -> Table<BlockId, u32> {
    let mut predecessors = Table::filled(function.blocks.len(), 0);
    predecessors[Function::ENTRY] = 2;
    let mut pending = Vec::with_capacity(function.blocks.len());
    pending.push(Function::ENTRY);
    while let Some(id) = pending.pop() {
        let block = &function.blocks[id];
        block.visit_successors(|next| {
            predecessors[next] += 1;
            if predecessors[next] == 1 {
                pending.push(next);
            }
        });
        if let Some(handler) = block.on_error {
            predecessors[handler] += 1;
        }
    }
    for (block, &count) in function.blocks.iter_mut().zip(predecessors.iter()) {
        if count == 0 && !block.is_blank() {
            *block = Block::default();
        }
    }
    predecessors
}

/// Whether a block has no instructions, and only its own exit uses its parameters.
fn is_bare(function: &Function, uses: &OnceCell<Table<Value, u32>>, id: BlockId) -> bool {
    let block = &function.blocks[id];
    // An edge gains nothing by passing over a block unless that jumps, branches or returns.
    let leads_on = matches!(block.exit, Exit::Jump(_) | Exit::Branch { .. } | Exit::Return(_));
    if !block.insts.is_empty() || id == Function::ENTRY || !leads_on {
        return false;
    }
    block.parameters.iter().all(|&parameter| {
        let mut own = 0;
        block.exit.visit_uses(|used| own += usize::from(used == parameter));
        uses.get_or_init(|| function.use_counts())[parameter] as usize == own
    })
}

/// The exit of an edge's block, with the edge's arguments in place of the block's parameters.
fn exit_after(function: &Function, edge: &Edge) -> Exit {
    let block = &function.blocks[edge.block];
    let mut exit = block.exit.clone();
    exit.map_values(|value| {
        block.parameters.iter().position(|&parameter| parameter == value).map_or(value, |at| edge.args[at])
    });
    match exit {
        Exit::Branch { condition, then, otherwise } if let Some(word) = function.constant(condition) => {
            Exit::Jump(if word != 0 { then } else { otherwise })
        }
        exit => exit,
    }
}

/// Tells whether any exit has changed.
fn thread_jumps(function: &mut Function) -> bool {
    /// Bounds the work on a cycle of empty blocks.
    const MOST_SKIPPED: usize = 16;
    let (uses, mut has_changed) = (OnceCell::new(), false);
    let is_bare: Table<BlockId, bool> = function.blocks.ids().map(|id| is_bare(function, &uses, id)).collect();
    // A block that tests its own parameter is where `&&`, `||` or an inlined test has joined.
    let tests_parameter =
        |block: &Block| matches!(block.exit, Exit::Branch { condition, .. } if block.parameters.contains(&condition));
    for id in function.blocks.ids().rev() {
        let exit = &function.blocks[id].exit;
        let mut may_change = matches!(exit, Exit::Branch { then, otherwise, .. } if then.block == otherwise.block);
        exit.visit_edges(|edge| may_change |= is_bare[edge.block]);
        if !may_change {
            continue;
        }
        let mut exit = function.blocks[id].exit.clone();
        for edge in exit.edges_mut() {
            for _ in 0..MOST_SKIPPED {
                let next = &function.blocks[edge.block];
                if !is_bare[edge.block] || !(matches!(next.exit, Exit::Jump(_)) || tests_parameter(next)) {
                    break;
                }
                let Exit::Jump(further) = exit_after(function, edge) else { break };
                *edge = further;
            }
        }
        exit = match exit {
            Exit::Branch { then, otherwise, .. } if then == otherwise => Exit::Jump(then),
            Exit::Jump(edge)
                if is_bare[edge.block]
                    && id != Function::ENTRY
                    && (matches!(function.blocks[edge.block].exit, Exit::Return(_))
                        || tests_parameter(&function.blocks[edge.block])) =>
            {
                exit_after(function, &edge)
            }
            exit => exit,
        };
        has_changed |= function.blocks[id].exit != exit;
        function.blocks[id].exit = exit;
    }
    has_changed
}

/// Whether a handler, or any code after it, may use one of some values.
fn may_use(function: &Function, handler: BlockId, is_wanted: impl Fn(Value) -> bool) -> bool {
    const MOST_SEARCHED: usize = 32;
    let (mut blocks, mut next) = (vec![handler], 0);
    while let Some(block) = blocks.get(next).map(|&id| &function.blocks[id]) {
        let operands = block.insts.iter().flat_map(|&value| function.insts[value].args.iter().copied());
        if blocks.len() > MOST_SEARCHED || operands.chain(block.exit.uses()).any(&is_wanted) {
            return true;
        }
        block.visit_successors(|successor| {
            if !blocks.contains(&successor) {
                blocks.push(successor);
            }
        });
        next += 1;
    }
    false
}

fn join(function: &mut Function, predecessors: &Table<BlockId, u32>) {
    let mut replacements = Replacements::default();
    for id in function.blocks.ids().filter(|&id| id != Function::ENTRY) {
        while let Exit::Jump(Edge { block: next, .. }) = function.blocks[id].exit
            && predecessors[next] == 1
            && next != id
        {
            let (first, second) = (&function.blocks[id], &function.blocks[next]);
            // A handler may use the first block's values only as long as it does not handle that block.
            let is_quiet = second.on_error.is_none() && !second.insts.iter().any(|&value| function.can_raise(value));
            let is_parameter = |value| first.parameters.contains(&replacements.get(value));
            let is_unused = |handler| first.parameters.is_empty() || !may_use(function, handler, is_parameter);
            if !is_quiet
                && first.on_error != second.on_error
                && !(first.insts.is_empty() && second.on_error.is_none_or(is_unused))
            {
                break;
            }
            let second = std::mem::take(&mut function.blocks[next]);
            let first = &mut function.blocks[id];
            first.insts.extend(second.insts);
            for (&parameter, argument) in
                second.parameters.iter().zip(std::mem::replace(&mut first.exit, second.exit).uses())
            {
                replacements.set(parameter, argument);
            }
            if !is_quiet {
                first.on_error = second.on_error;
            }
        }
    }
    replacements.apply(function);
}
