//! Copies small functions into their callers, larger ones into loops, and nearly all into parallel bodies, which can only
//! run on vector lanes if they make no calls. Each copied instruction remembers the call, for stack traces.

use super::Context;
use super::edit::{Leaves, Replacements};
use crate::id::{Id, Table};
use crate::ir::flow::Flow;
use crate::ir::{
    Block, BlockId, Edge, Exit, FuncId, Function, InlineId, Inlined, Op, Purpose, Role, Site, Slot, SlotId, Value,
};
use crate::types::TypeId;

/// The sizes up to which a function is copied: anywhere, into a loop, and into a parallel body or its only call in a loop.
const TINY: usize = 16;
const SMALL: usize = 80;
const LARGE: usize = 1500;
/// How much one function may grow.
const BUDGET: usize = 4000;
/// A call that was not worth copying into its own function may be, once that has been copied into a loop.
pub const ROUNDS: u8 = 2;

#[derive(Clone, Copy)]
pub struct Caller<'c> {
    pub id: FuncId,
    pub is_body: bool,
    /// How many calls of each function the program has.
    pub calls: &'c Table<FuncId, u32>,
}

/// How many instructions a function has that cost anything.
pub fn size(function: &Function) -> usize {
    function
        .placed()
        .filter(|&value| !function.insts[value].op.is_leaf() && !matches!(function.insts[value].op, Op::Field { .. }))
        .count()
}

fn takes_var(function: &Function) -> bool {
    function.blocks[Function::ENTRY].parameters.iter().any(|&parameter| function.insts[parameter].ty == TypeId::VAR)
}

fn works_on_local(function: &Function, call: Value, callee: &Function) -> bool {
    let mut pairs = function.insts[call].args.iter().zip(&callee.parameters);
    pairs.any(|(&arg, parameter)| {
        parameter.role == Role::Reference && matches!(function.insts[function.base_and_offset(arg).0].op, Op::Slot(_))
    })
}

/// Tells whether any call was replaced.
pub fn inline(function: &mut Function, context: Context<'_>, caller: Caller<'_>, round: u8) -> bool {
    if !function.placed().any(|value| matches!(function.insts[value].op, Op::Call(_))) {
        return false;
    }
    let mut is_looping = Table::filled(function.blocks.len(), false);
    Flow::new(function).loops().iter().flat_map(|found| &found.blocks).for_each(|&block| is_looping[block] = true);
    // A small function that calls only itself takes one copy of itself, which halves the calls.
    let is_plain = |op: Op| !matches!(op, Op::Slot(_)) && !matches!(op, Op::Call(callee) if callee != caller.id);
    let itself =
        (round == 1 && size(function) <= TINY && function.placed().all(|value| is_plain(function.insts[value].op)))
            .then(|| function.clone());
    let (mut budget, mut replacements, mut is_changed) = (BUDGET, Replacements::default(), false);
    for block in function.blocks.ids() {
        // From the end, so that each call leaves the instructions before it where they are.
        for at in (0..function.blocks[block].insts.len()).rev() {
            let call = function.blocks[block].insts[at];
            let Op::Call(id) = function.insts[call].op else { continue };
            let (callee, size) = match (context.known[id], &itself) {
                (Some(known), _) => (&context.module.functions[id], known.size),
                (None, Some(itself)) if id == caller.id => (itself, TINY),
                _ => continue,
            };
            let largest = match (caller.is_body && round == 1, is_looping[block]) {
                _ if callee.purpose == Purpose::Rare => 0,
                (true, _) => LARGE,
                (_, false) if round > 1 => 0,
                // Most of a function on `var`s is for the types that a call does not have.
                (_, true) if caller.calls[id] == 1 || takes_var(callee) => LARGE / 4,
                // An object that no call is given can live in registers.
                (_, true) if works_on_local(function, call, callee) => LARGE / 4,
                (_, true) => SMALL,
                _ if caller.id == context.module.main => 0,
                _ => TINY + 2 * function.insts[call].args.len(),
            };
            if size <= largest && (size <= budget || size <= TINY / 2) {
                budget = budget.saturating_sub(size);
                copy_in(function, block, at, (id, callee), round, &mut replacements);
                is_changed = true;
            }
        }
    }
    if is_changed {
        replacements.apply(function);
        Leaves::gather(function);
    }
    is_changed
}

fn copy_in(
    function: &mut Function,
    block: BlockId,
    at: usize,
    (id, callee): (FuncId, &Function),
    round: u8,
    replacements: &mut Replacements,
) {
    let rest = function.blocks[block].insts.split_off(at + 1);
    let Some(call) = function.blocks[block].insts.pop() else { return };
    let (handler, inst) = (function.blocks[block].on_error, function.insts[call].clone());
    let exit = std::mem::take(&mut function.blocks[block].exit);
    let after = function.blocks.push(Block { insts: rest, exit, on_error: handler, ..Block::default() });
    if inst.ty != TypeId::VOID {
        replacements.set(call, function.add_parameter(after, Op::Parameter, inst.ty));
    }
    let (values, blocks, slots) = (function.insts.len(), function.blocks.len(), function.slots.len());
    let (own_call, value_of, block_of) = (
        function.inlined.push(Inlined { function: id, call: inst.site }),
        |value: Value| Value::new(values + value.index()),
        |block: BlockId| BlockId::new(blocks + block.index()),
    );
    let site_of = |site: Site| Site {
        inlined: Some(site.inlined.map_or(own_call, |inner| InlineId::new(own_call.index() + 1 + inner.index()))),
        ..site
    };
    callee.inlined.iter().for_each(|inner| _ = function.inlined.push(Inlined { call: site_of(inner.call), ..*inner }));
    callee.slots.iter().for_each(|slot| _ = function.slots.push(Slot { round, ..*slot }));
    for inst in callee.insts.iter() {
        let op = if let Op::Slot(slot) = inst.op { Op::Slot(SlotId::new(slots + slot.index())) } else { inst.op };
        function.make(op, &inst.args.iter().map(|&arg| value_of(arg)).collect::<Vec<_>>(), inst.ty, site_of(inst.site));
    }
    for copied in callee.blocks.iter() {
        let mut exit = copied.exit.clone();
        exit.map_values(value_of);
        exit.edges_mut().into_iter().for_each(|edge| edge.block = block_of(edge.block));
        let exit = match (exit, handler) {
            (Exit::Return(value), _) => {
                Exit::Jump(Edge { block: after, args: value.into_iter().filter(|_| inst.ty != TypeId::VOID).collect() })
            }
            (Exit::Unwind, Some(handler)) => Exit::Jump(handler.into()),
            (exit, _) => exit,
        };
        let (parameters, insts) = (
            copied.parameters.iter().map(|&value| value_of(value)).collect(),
            copied.insts.iter().map(|&value| value_of(value)).collect(),
        );
        function.blocks.push(Block { parameters, insts, exit, on_error: copied.on_error.map(block_of).or(handler) });
    }
    let entry = block_of(Function::ENTRY);
    std::mem::take(&mut function.blocks[entry].parameters)
        .into_iter()
        .zip(inst.args)
        .for_each(|(parameter, argument)| replacements.set(parameter, argument));
    function.blocks[block].exit = Exit::Jump(entry.into());
}
