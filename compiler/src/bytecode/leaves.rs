//! Moves constants and the addresses of slots and globals from the entry block to where they are used: before the
//! outermost loop around the use, or else just before it. Most then become immediates, and take no register at all.

use hashbrown::HashMap;

use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Inst, Value};

/// How many registers one loop may spend on them.
const MOST_BEFORE_A_LOOP: usize = 500;

pub fn place_leaves(function: &mut Function, flow: &Flow) {
    let mut before_loop: Table<BlockId, Option<BlockId>> = Table::filled(function.blocks.len(), None);
    for found in flow.loops() {
        found.blocks.iter().for_each(|&block| before_loop[block] = Some(flow.dominator[found.header]));
    }
    // The copy of each leaf that stands in a block before a loop, and how many each such block has.
    let mut copies: HashMap<(BlockId, Value), Value> = HashMap::new();
    let mut counts = Table::filled(function.blocks.len(), 0);
    let first_copy = function.insts.next_id();
    let mut insts = Vec::new();
    // Last blocks first, so that what is put before a loop is not copied again.
    for &block in flow.order.iter().rev() {
        insts.append(&mut function.blocks[block].insts);
        let mut near = |function: &mut Function, value: Value| {
            let Inst { op, ty, site, .. } = function.insts[value];
            match before_loop[block] {
                _ if !op.is_leaf() => value,
                Some(before) if counts[before] < MOST_BEFORE_A_LOOP => {
                    *copies.entry((before, value)).or_insert_with(|| {
                        counts[before] += 1;
                        function.append(before, op, &[], ty, site)
                    })
                }
                _ => function.append(block, op, &[], ty, site),
            }
        };
        for value in insts.drain(..) {
            if !function.insts[value].op.is_leaf() || value >= first_copy {
                for at in 0..function.insts[value].args.len() {
                    function.insts[value].args[at] = near(function, function.insts[value].args[at]);
                }
                function.blocks[block].insts.push(value);
            }
        }
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        exit.map_values(|value| near(function, value));
        function.blocks[block].exit = exit;
    }
}
