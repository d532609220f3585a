//! Turns `x < low || x > high` on floats, which is two branches, into one branch on both comparisons.
//!
//! Tests of floats are tests of data, which a processor often guesses wrong, and on lanes each branch needs masks of
//! its own. Tests of ints stay apart: they are mostly of bounds, and the ranges of ints are found from them.

use super::choose::is_cheap;
use super::hoist::can_run_early;
use crate::arith::{Binary, Unary};
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Edge, Exit, Function, Op, Value};
use crate::types::{TypeId, Types};

/// How many instructions of the second test are worth running even when the first has decided.
const MOST_INSTRUCTIONS: usize = 6;

/// Tells whether any branch was removed.
pub fn conjoin(function: &mut Function, types: &Types) -> bool {
    let tests_floats = |id: BlockId| matches!(function.blocks[id].exit, Exit::Branch { condition, .. } if is_about_floats(function, condition));
    if function.blocks.ids().filter(|&id| tests_floats(id)).count() < 2 {
        return false;
    }
    let (flow, mut is_changed) = (Flow::new(function), false);
    for &block in &flow.order {
        while absorb_next_test(function, types, &flow, block) {
            is_changed = true;
        }
    }
    is_changed
}

fn is_about_floats(function: &Function, condition: Value) -> bool {
    let inst = &function.insts[condition];
    match inst.op {
        Op::Unary(Unary::Not) => is_about_floats(function, inst.args[0]),
        // The second operand is enough to go by, and keeps a long chain from being walked again and again.
        Op::Binary(Binary::And | Binary::Or) => is_about_floats(function, inst.args[1]),
        Op::Binary(operation) => operation.takes_floats(),
        _ => false,
    }
}

/// Whether a block only works out its test, and could do that whatever has been tested before.
fn is_harmless(function: &Function, types: &Types, id: BlockId) -> bool {
    let block = &function.blocks[id];
    let work = block.insts.iter().filter(|&&value| !matches!(function.insts[value].op, Op::Field { .. }));
    let is_harmless = |&value: &Value| match function.insts[value].op {
        Op::Field { .. } | Op::Load => can_run_early(function, types, value, &[]),
        _ => is_cheap(function, value),
    };
    block.parameters.is_empty() && work.count() <= MOST_INSTRUCTIONS && block.insts.iter().all(is_harmless)
}

fn absorb_next_test(function: &mut Function, types: &Types, flow: &Flow, block: BlockId) -> bool {
    let Some((first, ways)) = float_branch(function, block) else { return false };
    for (onward, decided, decides_if) in [(&ways[0], &ways[1], false), (&ways[1], &ways[0], true)] {
        let next = onward.block;
        if flow.predecessors[next].len() == 1
            && let Some((second, [then, otherwise])) = float_branch(function, next)
            && (then == *decided || otherwise == *decided)
            && is_harmless(function, types, next)
        {
            let mut insts = std::mem::take(&mut function.blocks[next]).insts;
            function.blocks[block].insts.append(&mut insts);
            let site = function.insts[second].site;
            // The first test is made to mean what the second does.
            let agrees = decides_if == (then == *decided);
            let first = if agrees {
                first
            } else {
                function.append(block, Op::Unary(Unary::Not), &[first], TypeId::BOOL, site)
            };
            let operation = if then == *decided { Binary::Or } else { Binary::And };
            let condition = function.append(block, Op::Binary(operation), &[first, second], TypeId::BOOL, site);
            function.blocks[block].exit = Exit::Branch { condition, then, otherwise };
            return true;
        }
    }
    false
}

fn float_branch(function: &Function, block: BlockId) -> Option<(Value, [Edge; 2])> {
    match &function.blocks[block].exit {
        Exit::Branch { condition, then, otherwise } if is_about_floats(function, *condition) => {
            Some((*condition, [then.clone(), otherwise.clone()]))
        }
        _ => None,
    }
}
