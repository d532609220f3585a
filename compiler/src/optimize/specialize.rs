//! Gives each innermost loop that computes with `var`s a second copy, for the rounds in which they hold numbers.
//!
//! ```text
//! start:   if the tags are not as expected, go to general
//! quick:   a loop with no fallbacks; where one is needed, the round goes on in general
//! general: one round of the loop as it was, and then start again
//! ```
//!
//! No fallback leads back into the quick loop, so most tags there are constants, and nothing in it may change just
//! anything. The other passes then make much the same of it as of a typed loop.

use hashbrown::HashSet;

use super::Context;
use super::duplicate::copy_blocks;
use super::edit::Leaves;
use super::inline::cost;
use crate::arith::Binary;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Edge, Exit, Function, Op, Primitive, Value, Values};
use crate::types::{TypeId, Types};

/// How many instructions the copy of one loop may have, and how many loops of a function get one.
pub const LARGEST: usize = 600;
pub const MOST_LOOPS: usize = 12;

/// Whether the block is one of several ways, and works on `var`s by the machine's general rules.
pub fn is_fallback(function: &Function, flow: &Flow, block: BlockId) -> bool {
    use Primitive::*;
    let is_general = |&value: &Value| {
        matches!(function.insts[value].op, Op::Primitive(Operate | OperateOnOne | Responds | Convert | DynamicIndex))
    };
    function.blocks[block].insts.iter().any(is_general)
        && flow.predecessors[block].iter().any(|&from| function.blocks[from].exit.edges().len() > 1)
}

/// Tells whether any loop was copied.
pub fn specialize(function: &mut Function, context: Context<'_>) -> bool {
    let computes = |value: Value| function.insts[value].op == Op::Primitive(Primitive::Operate);
    if function.resumes.is_some() || !function.placed().any(computes) || next_loop(function, &HashSet::new()).is_none()
    {
        return false;
    }
    // The addresses of slots' fields must not be among the values that the two copies hand each other.
    super::hoist::hoist(function, context);
    let mut done = HashSet::new();
    while done.len() < MOST_LOOPS
        && let Some(found) = next_loop(function, &done)
    {
        done.insert(found.header);
        test_before_counting(function, &found);
        let flow = Flow::new(function);
        if let Some(found) = flow.loops().into_iter().find(|again| again.header == found.header) {
            copy_loop(function, &context.module.types, &flow, &found);
        }
    }
    true
}

fn next_loop(function: &Function, done: &HashSet<BlockId>) -> Option<Loop> {
    let flow = Flow::new(function);
    let mut loops = flow.innermost_loops().into_iter();
    loops.find(|found| !done.contains(&found.header) && is_worthwhile(function, &flow, found))
}

/// The blocks of a loop that a round can reach with no fallback and no error, in flow order.
fn quick_blocks(function: &Function, flow: &Flow, found: &Loop) -> Vec<BlockId> {
    let (mut reached, mut quick) = (HashSet::<BlockId>::from([found.header]), Vec::new());
    for &block in &found.blocks {
        if reached.contains(&block) && !function.blocks[block].is_rare && !is_fallback(function, flow, block) {
            quick.push(block);
            reached.extend(function.blocks[block].exit.edges().iter().map(|edge| edge.block));
        }
    }
    quick
}

fn is_worthwhile(function: &Function, flow: &Flow, found: &Loop) -> bool {
    let quick = quick_blocks(function, flow, found);
    let has = |block: BlockId, test: fn(Op) -> bool| {
        function.blocks[block].insts.iter().any(|&value| test(function.insts[value].op))
    };
    let is_operator = |op| op == Op::Primitive(Primitive::Operate);
    let is_call = |op| matches!(op, Op::Call(_) | Op::Dispatch(_) | Op::Host(_) | Op::Parallel(_) | Op::Advance);
    let leads_to_handler =
        |&block: &BlockId| function.blocks[block].on_error.is_some_and(|handler| found.blocks.contains(&handler));
    found.blocks.iter().any(|&block| !quick.contains(&block) && has(block, is_operator))
        && flow.predecessors[found.header].iter().any(|from| quick.contains(from))
        && !quick.iter().any(|&block| has(block, is_call))
        && !found.blocks.iter().any(leads_to_handler)
        && quick.iter().map(|&block| cost(function, block)).sum::<usize>() <= LARGEST
}

/// Makes a fallback of the counting in each copy of a `var` that is then tested for a number.
fn test_before_counting(function: &mut Function, found: &Loop) {
    let (mut numeric, mut leaves) = (HashSet::new(), Leaves::new(function));
    let last_number = leaves.constant(function, TypeId::FLOAT32.0.into(), TypeId::INT);
    for &id in found.blocks.iter().rev() {
        for edge in function.blocks[id].exit.edges() {
            let pairs = edge.args.iter().zip(&function.blocks[edge.block].parameters);
            let passed: Values =
                pairs.filter(|(_, parameter)| numeric.contains(*parameter)).map(|(&tag, _)| tag).collect();
            numeric.extend(passed);
        }
        for at in (0..function.blocks[id].insts.len()).rev() {
            let value = function.blocks[id].insts[at];
            let inst = function.insts[value].clone();
            match inst.op {
                Op::Binary(Binary::Equal) if function.constant(inst.args[1]) == Some(TypeId::FLOAT.0.into()) => {
                    numeric.insert(inst.args[0]);
                }
                Op::RetainVar if numeric.contains(&inst.args[0]) => {
                    let block = &mut function.blocks[id];
                    let (insts, exit, on_error) =
                        (block.insts.split_off(at + 1), std::mem::take(&mut block.exit), block.on_error);
                    block.insts.pop();
                    // The instruction becomes the parameter at which the two ways meet.
                    (function.insts[value].op, function.insts[value].args) = (Op::Parameter, Values::new());
                    let after = function.blocks.push(Block {
                        parameters: Values::from_slice(&[value]),
                        insts,
                        exit,
                        on_error,
                        is_rare: false,
                    });
                    let to_after = |word| Edge { block: after, args: Values::from_slice(&[word]) };
                    let counting = function.blocks.push(Block { is_rare: true, ..Block::default() });
                    let counted = function.append(counting, inst.op, &inst.args, inst.ty, inst.site);
                    function.blocks[counting].exit = Exit::Jump(to_after(counted));
                    let operands = [inst.args[0], last_number];
                    let condition =
                        function.append(id, Op::Binary(Binary::LessEqual), &operands, TypeId::BOOL, inst.site);
                    function.blocks[id].exit =
                        Exit::Branch { condition, then: to_after(inst.args[1]), otherwise: counting.into() };
                }
                _ => {}
            }
        }
    }
}

fn copy_loop(function: &mut Function, types: &Types, flow: &Flow, found: &Loop) {
    let (header, quick) = (found.header, quick_blocks(function, flow, found));
    let is_left_out = |block: BlockId| found.blocks.contains(&block) && !quick.contains(&block);
    let expected = super::propagate::constant_parameters(function, header, is_left_out);
    let copies = copy_blocks(function, types, flow, &quick);
    let start = function.block_like(header);
    let is_copy = |block: BlockId| block >= copies[&header];
    for block in function.blocks.ids().filter(|&block| !is_copy(block)) {
        function.blocks[block].exit.redirect(header, start);
    }

    let (mut leaves, mut testing) = (Leaves::new(function), start);
    let given = function.blocks[start].parameters.clone();
    let mut known = given.clone();
    for (at, word) in expected {
        let (ty, site) = (function.insts[given[at]].ty, function.insts[given[at]].site);
        known[at] = leaves.constant(function, word, ty);
        let condition =
            function.append(testing, Op::Binary(Binary::Equal), &[given[at], known[at]], TypeId::BOOL, site);
        let next = function.blocks.push(Block::default());
        let otherwise = Edge { block: header, args: given.clone() };
        function.blocks[std::mem::replace(&mut testing, next)].exit =
            Exit::Branch { condition, then: next.into(), otherwise };
    }
    function.blocks[testing].exit = Exit::Jump(Edge { block: copies[&header], args: known });
}
