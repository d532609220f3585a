//! Moves constants and the addresses of slots and globals from the entry block to where they are used: before the
//! outermost loop around the use, or else just before it. Most then become immediates, and take no register at all.

use hashbrown::HashMap;

use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Value};

/// How many registers one loop may spend on them.
const MOST_BEFORE_A_LOOP: usize = 500;

pub fn place_leaves(function: &mut Function, flow: &Flow) {
    let mut before_loop: Table<BlockId, Option<BlockId>> = Table::filled(function.blocks.len(), None);
    for found in flow.loops() {
        found.blocks.iter().for_each(|&block| before_loop[block] = Some(flow.dominator[found.header]));
    }
    let mut copies: HashMap<BlockId, HashMap<Value, Value>> = HashMap::new();
    // Last blocks first, so that what is put before a loop is not copied again.
    for &block in flow.order.iter().rev() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let own: Vec<_> = copies.get(&block).map(|copies| copies.values().copied().collect()).unwrap_or_default();
        let mut near = |function: &mut Function, value: Value| {
            let inst = function.insts[value].clone();
            match before_loop[block].map(|before| (before, copies.entry(before).or_default())) {
                _ if !inst.op.is_leaf() => value,
                Some((before, known)) if known.len() < MOST_BEFORE_A_LOOP => {
                    *known.entry(value).or_insert_with(|| function.append(before, inst.op, &[], inst.ty, inst.site))
                }
                _ => function.append(block, inst.op, &[], inst.ty, inst.site),
            }
        };
        for value in insts {
            if !function.insts[value].op.is_leaf() || own.contains(&value) {
                function.insts[value].args =
                    function.insts[value].args.clone().into_iter().map(|arg| near(function, arg)).collect();
                function.blocks[block].insts.push(value);
            }
        }
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        exit.map_values(|value| near(function, value));
        function.blocks[block].exit = exit;
    }
}
