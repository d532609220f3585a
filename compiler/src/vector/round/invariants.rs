//! Moves what is the same in every round to the prologue, checks and loads included, and turns the places that the
//! rounds write at one address into values.
//!
//! Both take for granted that no store changes what has been loaded. The guards of `emit::overlap` see to that.

use hashbrown::HashSet;

use super::{Cut, Source};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Block, Exit, Function, Op, Slot, Value};
use crate::vector::analysis::Places;
use crate::vector::{Assumptions, Kernel};

/// For each value, whether it is a constant, a fixed word or in the prologue.
pub(super) fn invariant_values(cut: &Cut<'_>) -> Table<Value, bool> {
    let function = &cut.function;
    let mut is_invariant = Table::filled(function.insts.len(), false);
    for &(parameter, source) in &cut.sources {
        is_invariant[parameter] = matches!(source, Source::Fixed(_) | Source::StreamKey | Source::Generator);
    }
    // Each lane has a private slot of its own.
    for &value in [Function::ENTRY, cut.prologue].iter().flat_map(|&block| &function.blocks[block].insts) {
        is_invariant[value] = !matches!(function.insts[function.base_and_offset(value).0].op, Op::Slot(_));
    }
    is_invariant
}

pub(super) fn hoist(cut: &mut Cut<'_>, kernel: &Kernel, assumptions: &Assumptions) {
    let (mut is_invariant, flow) = (invariant_values(cut), Flow::new(&cut.function));
    // First all that the addresses of stores need, and then the loads that none of those stores can reach.
    for moves_numbers in [false, true] {
        let function = &cut.function;
        let places = Places::new(function, &kernel.source, &cut.module.types);
        let stores: Vec<_> = function.placed().filter(|&value| function.insts[value].op == Op::Store).collect();
        let mut moved = Vec::new();
        for &value in flow.order.iter().flat_map(|&block| &function.blocks[block].insts) {
            let inst = &function.insts[value];
            let can_move = match inst.op {
                Op::Load => {
                    let mut rivals = stores.iter().filter(|&&store| places.may_alias(store, value));
                    rivals.all(|&store| moves_numbers && !is_invariant[function.insts[store].args[0]])
                }
                Op::Element { .. } | Op::Length | Op::Unshare | Op::UnshareBox | Op::CheckGlobal(_) => true,
                op => op.is_pure() && !op.is_leaf(),
            };
            let has_operands = inst.args.iter().all(|&arg| is_invariant[arg]);
            if can_move && has_operands && !is_invariant[value] && !assumptions.is_exact(function.insts[value].site) {
                is_invariant[value] = true;
                moved.push(value);
            }
        }
        let is_moved: HashSet<_> = moved.iter().copied().collect();
        cut.function.blocks.iter_mut().for_each(|block| block.insts.retain(|value| !is_moved.contains(value)));
        cut.function.blocks[cut.prologue].insts.extend(moved);
    }
}

/// Gives each place that is stored to at an invariant address a slot, which the optimizer then turns into values.
/// Tells whether there was any.
pub(super) fn carry_stored_places(cut: &mut Cut<'_>) -> bool {
    let is_invariant = invariant_values(cut);
    let accesses: Vec<_> =
        cut.function.placed().filter(|&value| matches!(cut.function.insts[value].op, Op::Load | Op::Store)).collect();
    let exit = std::mem::take(&mut cut.function.blocks[cut.prologue].exit);
    let first = cut.function.blocks.push(Block { exit, ..Block::default() });
    cut.function.blocks[cut.prologue].exit = Exit::Jump(first.into());
    let end = cut.function.blocks.ids().find(|&block| cut.function.blocks[block].insts.contains(&cut.sink));
    let Some(end) = end else { return false };
    let mut has_carried = false;
    for &store in &accesses {
        let inst = cut.function.insts[store].clone();
        let address = inst.args[0];
        if inst.op != Op::Store || is_invariant.get(address) != Some(&true) {
            continue;
        }
        let parameter = cut.new_parameter(inst.ty, Source::Memory);
        let function = &mut cut.function;
        function.insts[parameter].site = inst.site;
        let slot = function.slots.push(Slot { ty: inst.ty, length: 1, below: None, round: 0, offset: 0 });
        let slot = function.append(Function::ENTRY, Op::Slot(slot), &[], inst.ty, inst.site);
        for &access in &accesses {
            if function.base_and_offset(function.insts[access].args[0]) == function.base_and_offset(address) {
                function.insts[access].args[0] = slot;
            }
        }
        function.append(first, Op::Store, &[slot, parameter], inst.ty, inst.site);
        let next = function.make(Op::Load, &[slot], inst.ty, inst.site);
        let before_sink = function.blocks[end].insts.len() - 1;
        function.blocks[end].insts.insert(before_sink, next);
        function.insts[cut.sink].args.extend([next, address]);
        has_carried = true;
    }
    has_carried
}
