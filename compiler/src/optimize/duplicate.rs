//! Makes a second copy of some of a loop's blocks.

use hashbrown::HashMap;

use super::edit::Leaves;
use crate::ir::flow::Flow;
use crate::ir::{Block, BlockId, Function, Op, Slot, Value};
use crate::types::Types;

/// Gives the copy of each block. The blocks are in flow order, and so are the copies, which come after all other blocks.
/// An edge between two of the blocks leads between their copies. Nothing leads into the copies yet.
pub fn copy_blocks(
    function: &mut Function,
    types: &Types,
    flow: &Flow,
    blocks: &[BlockId],
) -> HashMap<BlockId, BlockId> {
    pass_through_slots(function, types, flow, blocks);
    let copies: HashMap<_, _> = blocks.iter().map(|&id| (id, function.blocks.push(Block::default()))).collect();
    let mut values: HashMap<Value, Value> = HashMap::new();
    for id in blocks {
        let mut block = function.blocks[*id].clone();
        for value in block.parameters.iter_mut().chain(&mut block.insts) {
            let copy = function.insts.push(function.insts[*value].clone());
            values.insert(std::mem::replace(value, copy), copy);
        }
        for edge in block.exit.edges_mut() {
            edge.block = copies.get(&edge.block).copied().unwrap_or(edge.block);
        }
        function.blocks[copies[id]] = block;
        function.map_values_in(copies[id], |value| values.get(&value).copied().unwrap_or(value));
    }
    copies
}

/// Has each value of these blocks reach other blocks through a slot of its own, so that either copy can make it.
/// Promotion does away with the slots again.
fn pass_through_slots(function: &mut Function, types: &Types, flow: &Flow, blocks: &[BlockId]) {
    let mut homes = HashMap::new();
    for &id in blocks {
        let block = &function.blocks[id];
        homes.extend(block.parameters.iter().chain(&block.insts).map(|&value| (value, id)));
    }
    let (mut slots, mut leaves) = (HashMap::new(), Leaves::new(function));
    for &id in &flow.order {
        let mut fetch = |function: &mut Function, value: Value| {
            if homes.get(&value).is_none_or(|&home| home == id) {
                return value;
            }
            let (ty, own) = (function.word_type(types, value), function.insts[value].clone());
            let slot = *slots.entry(value).or_insert_with(|| {
                let slot = function.slots.push(Slot { ty, length: 1, below: None, round: Slot::APART, offset: 0 });
                leaves.get(function, Op::Slot(slot), ty)
            });
            let word = function.append(id, Op::Load, &[slot], ty, own.site);
            if own.op.gives_address() { function.append(id, Op::Follow, &[word], own.ty, own.site) } else { word }
        };
        if id == Function::ENTRY {
            continue;
        }
        for value in std::mem::take(&mut function.blocks[id].insts) {
            let args = function.insts[value].args.clone().into_iter().map(|arg| fetch(function, arg)).collect();
            function.insts[value].args = args;
            function.blocks[id].insts.push(value);
        }
        let mut exit = std::mem::take(&mut function.blocks[id].exit);
        exit.map_values(|value| fetch(function, value));
        function.blocks[id].exit = exit;
    }
    for &id in blocks {
        let block = &function.blocks[id];
        for value in [&block.parameters[..], &block.insts].concat() {
            if let Some(&slot) = slots.get(&value) {
                function.append(id, Op::Store, &[slot, value], function.insts[slot].ty, function.insts[value].site);
            }
        }
    }
}
