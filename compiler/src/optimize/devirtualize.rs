//! Turns a call of a method with a few small overrides into tests of the object's type and direct calls, which can then
//! be inlined. A processor guesses such tests better than a jump through a table.

use super::Context;
use super::edit::{Leaves, Replacements};
use crate::arith::Binary;
use crate::ir::{Block, BlockId, DispatchKind, Edge, Exit, FuncId, Function, Inst, Module, Op, Role};
use crate::types::{TypeId, Types};

const MOST_TARGETS: usize = 5;
const LARGEST_TARGET: usize = 24;

pub fn devirtualize(function: &mut Function, context: Context<'_>) {
    let mut replacements = Replacements::default();
    for block in function.blocks.ids() {
        // From the end, so that each call leaves the instructions before it where they are.
        for at in (0..function.blocks[block].insts.len()).rev() {
            let Op::Dispatch(table) = function.insts[function.blocks[block].insts[at]].op else { continue };
            let table = &context.module.dispatches[table];
            let is_small =
                |target: &(TypeId, FuncId)| context.known[target.1].is_some_and(|known| known.size <= LARGEST_TARGET);
            if table.kind == DispatchKind::Override
                && (1..=MOST_TARGETS).contains(&table.targets.len())
                && table.targets.iter().all(is_small)
            {
                expand(function, context.module, block, at, &table.targets, &mut replacements);
            }
        }
    }
    replacements.apply(function);
}

/// Whether an instruction gives an object as the class that a test has found. It is written as a field of the object's
/// own type, which costs nothing. While it stays behind the test, so does every use of that class's fields.
pub fn is_narrowing(types: &Types, inst: &Inst) -> bool {
    matches!(inst.op, Op::Field { owner, .. } if owner == types.family(inst.ty))
}

/// The table has every type that the object can be, so one of them needs no test.
fn expand(
    function: &mut Function,
    module: &Module,
    block: BlockId,
    at: usize,
    targets: &[(TypeId, FuncId)],
    replacements: &mut Replacements,
) {
    let (insts, on_error) = (function.blocks[block].insts.split_off(at + 1), function.blocks[block].on_error);
    let (exit, mut leaves) = (std::mem::take(&mut function.blocks[block].exit), Leaves::new(function));
    let call = function.blocks[block].insts.remove(at);
    let (inst, after) =
        (function.insts[call].clone(), function.blocks.push(Block { insts, exit, on_error, ..Block::default() }));
    let has_result = inst.ty != TypeId::VOID;
    if has_result {
        replacements.set(call, function.add_parameter(after, Op::Parameter, inst.ty));
    }
    let mut testing = block;
    for (number, &(ty, target)) in targets.iter().enumerate().rev() {
        let (mut calling, mut args) = (testing, inst.args[1..].to_vec());
        if number > 0 {
            let id = leaves.constant(function, ty.0.into(), TypeId::INT);
            let condition =
                function.append(testing, Op::Binary(Binary::Equal), &[inst.args[0], id], TypeId::BOOL, inst.site);
            let [then, otherwise] = [(); 2].map(|()| function.blocks.push(Block { on_error, ..Block::default() }));
            function.blocks[testing].exit = Exit::Branch { condition, then: then.into(), otherwise: otherwise.into() };
            (calling, testing) = (then, otherwise);
        }
        let (callee, owner) = (&module.functions[target], module.types.family(ty));
        let mut parameters = callee.parameters.iter().zip(&callee.blocks[Function::ENTRY].parameters);
        if let Some(this) = parameters.position(|(parameter, &value)| {
            parameter.role != Role::Result && module.types.family(callee.insts[value].ty) == owner
        }) {
            args[this] = function.append(calling, Op::Field { owner, offset: 0 }, &[args[this]], ty, inst.site);
        }
        let result = function.append(calling, Op::Call(target), &args, inst.ty, inst.site);
        function.blocks[calling].exit =
            Exit::Jump(Edge { block: after, args: has_result.then_some(result).into_iter().collect() });
    }
}
