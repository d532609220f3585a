//! Copies small functions into their callers, larger ones into loops, and nearly all into parallel bodies. A loop with no
//! calls keeps its values in registers, and can run on vector lanes. Each copied instruction remembers the call, for
//! stack traces.

use super::Context;
use super::arrays::MOST_ROOM;
use super::edit::{Leaves, Replacements};
use crate::id::{Id, Table};
use crate::ir::flow::{Flow, reverse_postorder};
use crate::ir::{
    Block, BlockId, Edge, Exit, FuncId, Function, InlineId, Inlined, Op, Primitive, Purpose, Role, Site, Slot, SlotId,
    Value, Values,
};
use crate::types::TypeId;

/// The sizes up to which a function is copied: anywhere, into a loop, into a loop if that is likely to pay, and into a
/// parallel body.
const TINY: usize = 16;
const SMALL: usize = 80;
const MEDIUM: usize = 400;
const LARGE: usize = 1500;
/// How much one function may grow.
pub const BUDGET: usize = 6000;
/// A call that was not worth copying into its own function may be, once that has been copied into a loop. Each round
/// goes one call deeper.
pub const ROUNDS: u8 = 6;

#[derive(Clone, Copy)]
pub struct Caller<'c> {
    pub id: FuncId,
    pub is_body: bool,
    /// How many calls of each function the program has.
    pub calls: &'c Table<FuncId, u32>,
}

/// How many instructions a block has that cost anything.
pub fn cost(function: &Function, block: BlockId) -> usize {
    let ops = function.blocks[block].insts.iter().map(|&value| function.insts[value].op);
    ops.filter(|op| !op.is_leaf() && !matches!(op, Op::Field { .. })).count()
}

pub fn size(function: &Function) -> usize {
    function.blocks.ids().map(|block| cost(function, block)).sum()
}

/// Whether a function only computes, unless it fails: it leaves nothing to the machine, nor do those that it calls.
pub fn is_light(function: &Function, context: Context<'_>) -> bool {
    let is_light = |&value: &Value| match function.insts[value].op {
        Op::Call(callee) => context.known[callee].is_some_and(|known| known.is_light),
        Op::Host(_) => function.insts[value].args.first().is_some_and(|&first| {
            function.insts[first].op.gives_address() && Some(function.insts[first].ty) == context.module.generator
        }),
        Op::Primitive(primitive) => primitive.only_reads() || matches!(primitive, Primitive::Push | Primitive::Pop),
        Op::Dispatch(_) | Op::Parallel(_) => false,
        _ => true,
    };
    if function.placed().all(|value| is_light(&value)) {
        return true;
    }
    let is_failing = failing_blocks(function, &reverse_postorder(function));
    function.blocks.entries().all(|(id, block)| is_failing[id] || block.insts.iter().all(is_light))
}

/// For each block, whether it is sure to end in an error.
fn failing_blocks(function: &Function, order: &[BlockId]) -> Table<BlockId, bool> {
    let mut is_failing = Table::filled(function.blocks.len(), false);
    for &id in order.iter().rev() {
        let exit = &function.blocks[id].exit;
        is_failing[id] = !matches!(exit, Exit::Return(_)) && exit.edges().iter().all(|edge| is_failing[edge.block]);
    }
    is_failing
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
pub fn inline(
    function: &mut Function,
    context: Context<'_>,
    caller: Caller<'_>,
    round: u8,
    budget: &mut usize,
) -> bool {
    if !function.placed().any(|value| matches!(function.insts[value].op, Op::Call(_))) {
        return false;
    }
    let mut is_looping = Table::filled(function.blocks.len(), false);
    let flow = Flow::new(function);
    let is_failing = failing_blocks(function, &flow.order);
    flow.loops().iter().flat_map(|found| &found.blocks).for_each(|&block| is_looping[block] = true);
    // A small function that calls only itself takes one copy of itself, which halves the calls.
    let is_plain = |op: Op| !matches!(op, Op::Slot(_)) && !matches!(op, Op::Call(callee) if callee != caller.id);
    let itself =
        (round == 1 && size(function) <= TINY && function.placed().all(|value| is_plain(function.insts[value].op)))
            .then(|| function.clone());
    let (mut replacements, mut is_changed) = (Replacements::default(), false);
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
            let is_light = context.known[id].is_some_and(|known| known.is_light);
            let largest = match (caller.is_body && (round == 1 || is_light), is_looping[block]) {
                _ if callee.purpose == Purpose::Rare || callee.slots_size > MOST_ROOM + MOST_ROOM / 8 => 0,
                _ if is_failing[block] && !is_looping[block] => 0,
                (true, _) => LARGE,
                (_, false) if round > 1 => 0,
                (_, true) if is_light => MEDIUM,
                _ if round > 2 => 0,
                // Most of a function on `var`s is for the types that a call does not have.
                (_, true) if caller.calls[id] == 1 || takes_var(callee) => MEDIUM,
                // An object that no call is given can live in registers.
                (_, true) if works_on_local(function, call, callee) => MEDIUM,
                (_, true) => SMALL,
                _ if caller.id == context.module.main => 0,
                _ => TINY + 2 * function.insts[call].args.len(),
            };
            if size <= largest && (size <= *budget || size <= TINY / 2) {
                *budget = budget.saturating_sub(size);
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
        function.make(op, &inst.args.iter().map(|&arg| value_of(arg)).collect::<Values>(), inst.ty, site_of(inst.site));
    }
    for copied in callee.blocks.iter() {
        let mut exit = copied.exit.clone();
        exit.map_values(value_of);
        exit.change_edges(|edge| edge.block = block_of(edge.block));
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
        let on_error = copied.on_error.map(block_of).or(handler);
        function.blocks.push(Block { parameters, insts, exit, on_error, is_rare: copied.is_rare });
    }
    let entry = block_of(Function::ENTRY);
    std::mem::take(&mut function.blocks[entry].parameters)
        .into_iter()
        .zip(inst.args)
        .for_each(|(parameter, argument)| replacements.set(parameter, argument));
    function.blocks[block].exit = Exit::Jump(entry.into());
}
