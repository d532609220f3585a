//! Takes the tests of tags that do not change out of loops over `var`s.
//!
//! ```text
//! if (n holds an int && xs holds an array) { a copy of the loop, without those tests }
//! else { the loop as it was }
//! ```
//!
//! Lowering tests for the likeliest type first, so the copy is for the case that each first test passes. Once its bound is
//! known to be an int, the copy is a counted loop like any other.

use super::duplicate::copy_blocks;
use super::inline::cost;
use super::specialize::{LARGEST, MOST_LOOPS, is_fallback};
use crate::arith::Binary;
use crate::id::Table;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Edge, Exit, Function, Op, Value};
use crate::loops::defined_inside;
use crate::types::Types;

/// An operator tries at most this many types before it falls back.
const MOST_TESTS: usize = 3;

/// Tells whether any loop was copied. What is the same in every round must have been hoisted.
pub fn unswitch(function: &mut Function, types: &Types) -> bool {
    let flow = Flow::new(function);
    let mut has_copied = false;
    for header in flow.innermost_loops().iter().map(|found| found.header).take(MOST_LOOPS) {
        let flow = Flow::new(function);
        if let Some(found) = flow.loops().into_iter().find(|found| found.header == header) {
            has_copied |= unswitch_loop(function, types, &flow, &found);
        }
    }
    has_copied
}

fn unswitch_loop(function: &mut Function, types: &Types, flow: &Flow, found: &Loop) -> bool {
    let (header, is_inside) = (found.header, defined_inside(function, found));
    let (mut kept, mut guesses) = (Vec::new(), Vec::new());
    let mut is_reached = Table::filled(function.blocks.len(), false);
    is_reached[header] = true;
    for &id in &found.blocks {
        if !is_reached[id] {
            continue;
        }
        kept.push(id);
        match tag_test(function, flow, id) {
            Some((condition, then)) if !is_inside[condition] => {
                guesses.push((id, condition));
                is_reached[then] = true;
            }
            _ => function.blocks[id].exit.edges().iter().for_each(|edge| is_reached[edge.block] = true),
        }
    }
    let has_handler = |&id: &BlockId| function.blocks[id].on_error.is_some_and(|to| found.blocks.contains(&to));
    if guesses.is_empty()
        || found.blocks.iter().any(has_handler)
        || kept.iter().map(|&id| cost(function, id)).sum::<usize>() > LARGEST
    {
        return false;
    }

    let copies = copy_blocks(function, types, flow, &kept);
    let start = function.block_like(header);
    for &from in flow.predecessors[header].iter().filter(|&&from| !flow.dominates(header, from)) {
        function.blocks[from].exit.redirect(header, start);
    }
    let (args, mut testing) = (function.blocks[start].parameters.clone(), start);
    for (id, condition) in guesses {
        let exit = &mut function.blocks[copies[&id]].exit;
        let Exit::Branch { then, .. } = std::mem::take(exit) else { unreachable!("a test branches") };
        *exit = Exit::Jump(then);
        let (next, otherwise) = (function.blocks.push(Block::default()), Edge { block: header, args: args.clone() });
        function.blocks[testing].exit = Exit::Branch { condition, then: next.into(), otherwise };
        testing = next;
    }
    function.blocks[testing].exit = Exit::Jump(Edge { block: copies[&header], args });
    true
}

/// If the block ends by testing a tag: the condition, and the block that follows if that holds. Such a test is known by
/// the fallback that follows when it and the tests after it all fail.
fn tag_test(function: &Function, flow: &Flow, id: BlockId) -> Option<(Value, BlockId)> {
    let test = |id: BlockId| match &function.blocks[id].exit {
        Exit::Branch { condition, then, otherwise } if function.insts[*condition].op == Op::Binary(Binary::Equal) => {
            Some((*condition, then.block, otherwise.block))
        }
        _ => None,
    };
    let (condition, then, mut otherwise) = test(id)?;
    for _ in 0..MOST_TESTS {
        if is_fallback(function, flow, otherwise) {
            return Some((condition, then));
        } else if function.blocks[otherwise].insts.len() > 1 {
            break;
        }
        (_, _, otherwise) = test(otherwise)?;
    }
    None
}
