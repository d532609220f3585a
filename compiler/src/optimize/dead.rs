//! Removes the instructions and block parameters that nothing needs, and the parameters that can have only one value.

use std::cell::LazyCell;

use hashbrown::HashMap;

use super::edit::{Replacements, retain_parameters};
use crate::id::{Lists, Table};
use crate::ir::{Function, Op, Value, Values};

pub fn remove_dead(function: &mut Function) {
    let mut incoming = incoming_values(function);
    while remove_redundant_parameters(function, &incoming) {
        incoming = incoming_values(function);
    }
    let mut is_live = Table::filled(function.insts.len(), false);
    let needs_shares = LazyCell::new(|| function.placed().any(|value| may_take_steps(function.insts[value].op)));
    let is_needed = |&value: &Value| match function.insts[value].op {
        Op::NextShare => *needs_shares,
        _ => has_effect(function, value),
    };
    let mut pending = Vec::with_capacity(function.insts.len());
    for block in function.blocks.iter() {
        pending.extend(block.insts.iter().copied().filter(is_needed));
        if let Some(operand) = block.exit.operand() {
            pending.push(operand);
        }
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value], true) {
            for &source in function.insts[value].args.iter().chain(&incoming[value]) {
                if !is_live[source] {
                    pending.push(source);
                }
            }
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
fn incoming_values(function: &Function) -> Lists<Value, Value> {
    let mut pairs = Vec::with_capacity(function.blocks.len());
    for block in function.blocks.iter() {
        block.exit.visit_edges(|edge| {
            for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                pairs.push((parameter, argument));
            }
        });
    }
    Lists::group(function.insts.len(), &pairs)
}

fn remove_redundant_parameters(function: &mut Function, incoming: &Lists<Value, Value>) -> bool {
    let inner_blocks = || function.blocks.iter().skip(1).filter(|block| !block.parameters.is_empty());
    let parameters: Vec<Value> = inner_blocks().flat_map(|block| block.parameters.iter().copied()).collect();
    let mut replacements = Replacements::default();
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
    for block in inner_blocks().filter(|block| block.parameters.len() > 1) {
        is_changed |= merge_twins(&block.parameters, incoming, &mut replacements);
    }
    if is_changed {
        retain_parameters(function, |parameter| !replacements.has(parameter));
        replacements.apply(function);
    }
    is_changed
}

/// Replaces each of a block's parameters that always gets what an earlier one gets.
fn merge_twins(parameters: &[Value], incoming: &Lists<Value, Value>, replacements: &mut Replacements) -> bool {
    let (mut firsts, mut is_changed) = (HashMap::new(), false);
    for &parameter in parameters {
        if replacements.has(parameter) || incoming[parameter].is_empty() {
            continue;
        }
        let arguments: Values = incoming[parameter].iter().map(|&value| replacements.get(value)).collect();
        let first = *firsts.entry(arguments).or_insert(parameter);
        if first != parameter {
            replacements.set(parameter, first);
            is_changed = true;
        }
    }
    is_changed
}
