//! Removes the instructions and parameters that no effect depends on.
//!
//! Instructions are chosen by looking through those that give their operands, which leaves many of these behind.

use abreast_compiler::id::Table;

use super::flow::Flow;
use super::machine::{BlockId, Function, Inst, Kind, Value};

#[derive(Clone, Copy)]
enum Origin {
    Inst(BlockId, usize),
    Parameter(BlockId, usize),
}

fn has_effect(inst: &Inst) -> bool {
    inst.result.is_none() || matches!(inst.kind, Kind::Flagged(_))
}

pub fn prune(function: &mut Function, flow: &Flow) {
    let is_needed = needed_values(function, flow);
    for &id in &flow.order {
        let mut edges = std::mem::take(&mut function.blocks[id].edges);
        for edge in &mut edges {
            let mut parameters = function.blocks[edge.block].parameters.iter();
            edge.args.retain(|_| parameters.next().is_some_and(|&parameter| is_needed[parameter]));
        }
        function.blocks[id].edges = edges;
    }
    for block in function.blocks.iter_mut() {
        block.parameters.retain(|&parameter| is_needed[parameter]);
        block.insts.retain(|inst| has_effect(inst) || inst.outputs().any(|result| is_needed[result]));
    }
}

fn needed_values(function: &Function, flow: &Flow) -> Table<Value, bool> {
    let mut origins = Table::filled(function.classes.len(), None);
    let mut pending = Vec::new();
    for &id in &flow.order {
        for (at, &parameter) in function.blocks[id].parameters.iter().enumerate() {
            origins[parameter] = Some(Origin::Parameter(id, at));
        }
        for (at, inst) in function.blocks[id].insts.iter().enumerate() {
            match inst.result {
                Some(result) if !has_effect(inst) => origins[result] = Some(Origin::Inst(id, at)),
                _ => pending.extend(inst.inputs()),
            }
        }
    }
    let mut is_needed = Table::filled(function.classes.len(), false);
    while let Some(value) = pending.pop() {
        is_needed[value] = true;
        match origins[value].take() {
            Some(Origin::Inst(block, at)) => pending.extend(function.blocks[block].insts[at].inputs()),
            Some(Origin::Parameter(block, at)) => {
                let edges = flow.predecessors[block].iter().flat_map(|&from| &function.blocks[from].edges);
                pending.extend(edges.filter(|edge| edge.block == block).map(|edge| edge.args[at]));
            }
            None => {}
        }
    }
    is_needed
}
