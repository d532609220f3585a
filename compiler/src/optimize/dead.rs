//! Removes the instructions and block parameters that nothing needs, and the parameters that can have only one value.

use std::cell::LazyCell;

use hashbrown::HashMap;

use super::edit::{Replacements, retain_parameters};
use crate::id::Table;
use crate::ir::{BlockId, Exit, Function, Op, Value};

pub fn remove_dead(function: &mut Function) {
    while remove_redundant_parameters(function) {}
    let incoming = incoming_values(function);
    let mut is_live = Table::filled(function.insts.len(), false);
    let needs_shares = LazyCell::new(|| function.placed().any(|value| may_take_steps(function.insts[value].op)));
    let is_needed = |&value: &Value| match function.insts[value].op {
        Op::NextShare => *needs_shares,
        _ => has_effect(function, value),
    };
    let mut pending: Vec<Value> = function.placed().filter(is_needed).collect();
    for block in function.blocks.iter() {
        if let Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } | Exit::Return(Some(value)) =
            block.exit
        {
            pending.push(value);
        }
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value], true) {
            pending.extend(function.insts[value].args.iter().chain(&incoming[value]));
        }
    }
    function.blocks.iter_mut().for_each(|block| block.insts.retain(|&value| is_live[value]));
    retain_parameters(function, |parameter| is_live[parameter]);
}

fn has_effect(function: &Function, value: Value) -> bool {
    let op = function.insts[value].op;
    function.can_raise(value) || !(op.only_reads() || op == Op::Stream)
}

fn may_take_steps(op: Op) -> bool {
    op == Op::Step || !(op.only_reads() || matches!(op, Op::Store | Op::Move | Op::Unshare | Op::UnshareBox))
}

/// For each block parameter, the arguments that it gets.
pub fn incoming_values(function: &Function) -> Table<Value, Vec<Value>> {
    let mut incoming = Table::filled(function.insts.len(), Vec::new());
    for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
        function.blocks[edge.block]
            .parameters
            .iter()
            .zip(&edge.args)
            .for_each(|(&parameter, &argument)| incoming[parameter].push(argument));
    }
    incoming
}

fn remove_redundant_parameters(function: &mut Function) -> bool {
    let is_inner = |id: &BlockId| *id != Function::ENTRY;
    let parameters: Vec<Value> =
        function.blocks.ids().filter(is_inner).flat_map(|id| function.blocks[id].parameters.clone()).collect();
    if parameters.is_empty() {
        return false;
    }
    let (incoming, mut replacements) = (incoming_values(function), Replacements::default());
    let mut is_changed = false;
    // They were made from uses back to definitions, or the other way round, so both orders are tried.
    for &parameter in parameters.iter().chain(parameters.iter().rev()) {
        let mut others =
            incoming[parameter].iter().map(|&value| replacements.get(value)).filter(|&value| value != parameter);
        if !replacements.has(parameter)
            && let Some(only) = others.next()
            && others.all(|other| other == only)
        {
            replacements.set(parameter, only);
            is_changed = true;
        }
    }
    for block in function.blocks.ids().filter(is_inner) {
        is_changed |= merge_twins(&function.blocks[block].parameters, &incoming, &mut replacements);
    }
    if is_changed {
        retain_parameters(function, |parameter| !replacements.has(parameter));
        replacements.apply(function);
    }
    is_changed
}

/// Replaces each of a block's parameters that always gets what an earlier one gets.
fn merge_twins(parameters: &[Value], incoming: &Table<Value, Vec<Value>>, replacements: &mut Replacements) -> bool {
    let (mut firsts, mut is_changed) = (HashMap::new(), false);
    for &parameter in parameters.iter().filter(|_| parameters.len() > 1) {
        if replacements.has(parameter) || incoming[parameter].is_empty() {
            continue;
        }
        let arguments: Vec<Value> = incoming[parameter].iter().map(|&value| replacements.get(value)).collect();
        let first = *firsts.entry(arguments).or_insert(parameter);
        if first != parameter {
            replacements.set(parameter, first);
            is_changed = true;
        }
    }
    is_changed
}
