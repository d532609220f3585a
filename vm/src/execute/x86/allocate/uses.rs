//! Which values are live at the start of each block, and how far it is to the next use of each.
//!
//! A distance counts instructions along the shortest path. Some edges count as long, so that a use in this round of a
//! loop is nearer than one in the next, that is nearer than one after the loop, and a use in cold code is furthest.

use abreast_compiler::id::Table;

use crate::execute::x86::flow::Flow;
use crate::execute::x86::machine::{BlockId, Function, Value};

pub type Distance = u32;

pub const NEXT_ROUND: Distance = 1 << 10;
pub const AFTER_LOOP: Distance = 1 << 18;
const IN_COLD_CODE: Distance = 1 << 26;
const FURTHEST: Distance = 1 << 30;
pub const NEVER: Distance = Distance::MAX;

/// Sorted by value, with each value once.
pub type Live = Vec<(Value, Distance)>;

pub struct Uses {
    /// A block's parameters are among them.
    pub at_start: Table<BlockId, Live>,
    pub at_end: Table<BlockId, Live>,
}

impl Uses {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let count = function.blocks.len();
        let (mut homes, mut own) = (Table::filled(function.classes.len(), None), Table::filled(count, Live::new()));
        for &id in &flow.order {
            for (inst, position) in function.blocks[id].insts.iter().zip(0..) {
                let from_outside = inst.inputs().into_iter().filter(|&input| homes[input] != Some(id));
                own[id].extend(from_outside.map(|input| (input, position)));
                for output in inst.outputs() {
                    homes[output] = Some(id);
                }
            }
        }
        let mut uses = Self { at_start: Table::filled(count, Live::new()), at_end: Table::filled(count, Live::new()) };
        let mut is_stale = Table::filled(count, true);
        while flow.order.iter().any(|&id| is_stale[id]) {
            for &id in flow.order.iter().rev() {
                if !std::mem::take(&mut is_stale[id]) {
                    continue;
                }
                uses.at_end[id] = uses.after(function, flow, id);
                let length = function.blocks[id].insts.len() as Distance;
                let passing = uses.at_end[id].iter().filter(|entry| homes[entry.0] != Some(id));
                let live = nearest(
                    passing.map(|&(value, distance)| (value, distance + length)).chain(own[id].clone()).collect(),
                );
                if live != uses.at_start[id] {
                    uses.at_start[id] = live;
                    for &from in &flow.predecessors[id] {
                        is_stale[from] = true;
                    }
                }
            }
        }
        uses
    }

    /// From the start of a block.
    pub fn distance(&self, block: BlockId, value: Value) -> Distance {
        let live = &self.at_start[block];
        live.binary_search_by_key(&value, |entry| entry.0).map_or(NEVER, |at| live[at].1)
    }

    /// An argument is needed when its parameter is.
    fn after(&self, function: &Function, flow: &Flow, from: BlockId) -> Live {
        let mut live = Live::new();
        for edge in &function.blocks[from].edges {
            let (length, parameters) = (length_of(flow, from, edge.block), &function.blocks[edge.block].parameters);
            for &(value, distance) in &self.at_start[edge.block] {
                let source = parameters.iter().position(|&known| known == value).map_or(value, |at| edge.args[at]);
                if source.register().is_none() {
                    live.push((source, (distance + length).min(FURTHEST)));
                }
            }
        }
        nearest(live)
    }
}

fn length_of(flow: &Flow, from: BlockId, to: BlockId) -> Distance {
    if flow.is_hot[from] && !flow.is_hot[to] {
        return IN_COLD_CODE;
    }
    let round = if flow.is_back_edge(from, to) { NEXT_ROUND } else { 0 };
    round + AFTER_LOOP * flow.loops_left(from, to).count() as Distance
}

fn nearest(mut live: Live) -> Live {
    // It is a few sorted runs, which this sort merges.
    live.sort();
    live.dedup_by_key(|entry| entry.0);
    live
}
