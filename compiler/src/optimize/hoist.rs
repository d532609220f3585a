//! Moves out of a loop what gives the same result in every round: arithmetic, loads, lengths and uniqueness checks.
//!
//! What is moved runs even if the loop would not have run it. So nothing moves that can raise, and nothing reads memory
//! that only a test inside the loop shows to be there.

use super::Context;
use super::devirtualize::is_narrowing;
use super::memory::{Clobbers, Memory};
use crate::id::Table;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{BlockId, Edge, Exit, Function, Inst, Op, Role, Value};
use crate::types::{Type, TypeId, Types};

/// Tells whether the function has a loop.
pub fn hoist(function: &mut Function, context: Context<'_>) -> bool {
    let polls = function.placed().any(|value| matches!(function.insts[value].op, Op::Poll | Op::Advance));
    if !polls || !add_preheaders(function) {
        return false;
    }
    let (flow, memory) = (Flow::new(function), Memory::new(function, context));
    let mut inside = Table::filled(function.insts.len(), None);
    for found in flow.loops() {
        for block in found.blocks.iter().map(|&id| &function.blocks[id]) {
            block.parameters.iter().chain(&block.insts).for_each(|&value| inside[value] = Some(found.header));
        }
        // Once a container is made unique before the loop, loads of it need not wait for that inside.
        while hoist_from(function, &flow, &memory, &found, &mut inside) {}
    }
    true
}

/// Gives each loop one block through which it is entered, and that does nothing else. Tells whether there is a loop.
fn add_preheaders(function: &mut Function) -> bool {
    let (flow, mut has_loop) = (Flow::new(function), false);
    for header in flow.headers() {
        has_loop = true;
        let preheader = function.block_like(header);
        let args = function.blocks[preheader].parameters.clone();
        function.blocks[preheader].exit = Exit::Jump(Edge { block: header, args });
        for &from in flow.predecessors[header].iter().filter(|&&from| !flow.dominates(header, from)) {
            function.blocks[from].exit.redirect(header, preheader);
        }
    }
    has_loop
}

/// Whether this is a word of a wide place, which only a test shows to be a `var`.
fn may_be_no_var(function: &Function, word: Value) -> bool {
    let Inst { op: Op::Field { owner: TypeId::VAR, .. }, args, .. } = &function.insts[word] else { return false };
    let parameter = function.blocks[Function::ENTRY].parameters.iter().position(|&parameter| parameter == args[0]);
    match function.insts[args[0]].op {
        Op::Slot(_) | Op::Global(_) | Op::Field { .. } => false,
        _ => parameter.is_none_or(|at| !matches!(function.parameters[at].role, Role::Borrowed | Role::Owned)),
    }
}

/// What an address is found from, through fields and through references that inlining has left behind.
fn root(function: &Function, mut address: Value) -> &Inst {
    while let Inst { op: Op::Field { .. } | Op::Follow | Op::Returned, args, .. } = &function.insts[address] {
        address = args[0];
    }
    &function.insts[address]
}

/// Whether the instruction is harmless before a loop, where it may come before the tests that lead to it, as long as it
/// does not raise. `checked` are the loop's checks of globals.
pub fn can_run_early(function: &Function, types: &Types, value: Value, checked: &[Op]) -> bool {
    let inst = &function.insts[value];
    match inst.op {
        // Only a test says that an index is in bounds, that a handle is not null, what class an object is of, or that
        // a global is ready.
        Op::Payload => types.binds_wide(function.insts[inst.args[0]].ty),
        Op::Field { .. } => !is_narrowing(types, inst),
        Op::Load if may_be_no_var(function, inst.args[0]) => false,
        Op::Load | Op::Unshare => match *root(function, inst.args[0]) {
            Inst { op: Op::Global(global), .. } => !checked.contains(&Op::CheckGlobal(global)),
            Inst { op: Op::Deref, ty, .. } => !matches!(types[ty], Type::Coroutine(_)),
            _ => true,
        },
        op => op.is_pure() || op == Op::Length,
    }
}

fn hoist_from(
    function: &mut Function,
    flow: &Flow,
    memory: &Memory<'_>,
    found: &Loop,
    inside: &mut Table<Value, Option<BlockId>>,
) -> bool {
    let mut clobbers = Clobbers::default();
    found.blocks.iter().for_each(|&block| memory.add_block(&mut clobbers, function, block));
    let is_yielding = found.blocks.iter().any(|&block| matches!(function.blocks[block].exit, Exit::Yield(..)));
    let preheader = flow.dominator[found.header];
    let insts = found.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    let checked: Vec<_> =
        insts.map(|&value| function.insts[value].op).filter(|op| matches!(op, Op::CheckGlobal(_))).collect();
    let mut unshares = false;
    for &block in found.blocks.iter().filter(|_| !is_yielding) {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&value| {
            let inst = &function.insts[value];
            let is_invariant = can_run_early(function, memory.types(), value, &checked)
                && !function.can_raise(value)
                && inst.args.iter().all(|&arg| inside[arg] != Some(found.header))
                && memory.knowledge(function, value).is_none_or(|knowledge| !clobbers.undoes(&knowledge));
            if is_invariant {
                unshares |= inst.op == Op::Unshare;
                inside[value] = None;
                function.blocks[preheader].insts.push(value);
            }
            !is_invariant
        });
        function.blocks[block].insts = insts;
    }
    unshares
}
