//! Removes the parameters of Cranelift's blocks that only ever get one value.
//!
//! A variable that passes through a loop with branches in it gets such parameters. Each hides from Cranelift that the
//! loop leaves the value alone, and may cost a register and a move in every round.

use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, BlockArg, Function, Value};

pub fn remove_redundant_parameters(function: &mut Function) {
    let blocks: Vec<Block> = function.layout.blocks().collect();
    let exits: Vec<_> = blocks.iter().filter_map(|&block| function.layout.last_inst(block)).collect();
    let graph = &mut function.dfg;
    let mut incoming: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for &exit in &exits {
        for call in graph.insts[exit].branch_destination(&graph.jump_tables, &graph.exception_tables) {
            let parameters = graph.block_params(call.block(&graph.value_lists));
            for (&parameter, argument) in parameters.iter().zip(call.args(&graph.value_lists)) {
                if let BlockArg::Value(argument) = argument {
                    incoming[parameter].push(graph.resolve_aliases(argument));
                }
            }
        }
    }
    let parameters: Vec<Value> = blocks.iter().flat_map(|&block| graph.block_params(block)).copied().collect();
    let same = equal_values(&parameters, &incoming);
    for &exit in &exits {
        let mut calls = graph.insts[exit].branch_destination(&graph.jump_tables, &graph.exception_tables).to_vec();
        for call in &mut calls {
            let parameters = graph.block_params(call.block(&graph.value_lists)).to_vec();
            for at in (0..parameters.len()).rev().filter(|&at| same[parameters[at]].is_some()) {
                call.remove(at, &mut graph.value_lists);
            }
        }
        graph.insts[exit]
            .branch_destination_mut(&mut graph.jump_tables, &mut graph.exception_tables)
            .copy_from_slice(&calls);
    }
    for &parameter in parameters.iter().filter(|&&parameter| same[parameter].is_some()) {
        graph.remove_block_param(parameter);
        graph.change_to_alias(parameter, resolve(&same, parameter));
    }
}

/// For each parameter whose arguments are all itself or one other value, that value.
fn equal_values(
    parameters: &[Value],
    incoming: &SecondaryMap<Value, Vec<Value>>,
) -> SecondaryMap<Value, Option<Value>> {
    let (mut same, mut is_changed) = (SecondaryMap::<Value, Option<Value>>::new(), true);
    while std::mem::take(&mut is_changed) {
        for &parameter in parameters.iter().chain(parameters.iter().rev()) {
            let mut others =
                incoming[parameter].iter().map(|&value| resolve(&same, value)).filter(|&value| value != parameter);
            if same[parameter].is_none()
                && let Some(only) = others.next()
                && others.all(|other| other == only)
            {
                (same[parameter], is_changed) = (Some(only), true);
            }
        }
    }
    same
}

fn resolve(same: &SecondaryMap<Value, Option<Value>>, mut value: Value) -> Value {
    while let Some(next) = same[value] {
        value = next;
    }
    value
}
