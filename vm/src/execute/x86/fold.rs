//! Makes one instruction of two: of a load and its only use, and of a step and the test of its result against zero.

use abreast_compiler::id::Table;

use super::flow::Flow;
use super::machine::{Block, Exit, Form, Function, Inst, Kind, Memory, Source, Value};
use super::opcodes::*;

/// Among how many of the last loads an operand is looked for.
const MOST_LOADS: usize = 32;

/// A load whose memory has not been written since.
#[derive(Clone, Copy)]
struct Load {
    position: usize,
    result: Value,
    memory: Memory,
    /// It reads 32 bits, and gives a word.
    is_widening: bool,
    /// It reads 512 bits.
    is_widest: bool,
}

pub fn fold(function: &mut Function, flow: &Flow) {
    let mut uses = Table::filled(function.classes.len(), 0);
    for block in flow.order.iter().map(|&id| &function.blocks[id]) {
        let arguments = block.edges.iter().flat_map(|edge| edge.args.iter().copied());
        for value in block.insts.iter().flat_map(Inst::inputs).chain(arguments) {
            uses[value] += 1;
        }
    }
    for &id in &flow.order {
        let insts = &mut function.blocks[id].insts;
        let (mut loads, mut is_folded) = (Vec::new(), vec![false; insts.len()]);
        for (position, inst) in insts.iter_mut().enumerate() {
            let (is_barrier, own) = (may_write(inst), as_load(inst, position));
            if let Kind::Plain(form) | Kind::Flagged(form) | Kind::Set(form, _) | Kind::Mask(form, _) = &mut inst.kind
                && let Some(load) = fold_into(form, &loads)
            {
                is_folded[load.position] = true;
            }
            if is_barrier {
                loads.clear();
            }
            loads.extend(own.filter(|load| uses[load.result] == 1));
        }
        let mut is_folded = is_folded.into_iter();
        insts.retain(|_| is_folded.next() == Some(false));
        fold_test(&mut function.blocks[id]);
    }
}

fn fold_test(block: &mut Block) -> Option<()> {
    let (Exit::Branch(holds), [.., step, test]) = (block.exit, &mut block.insts[..]) else { return None };
    let (Kind::Plain(form), Kind::Plain(comparison)) = (&step.kind, &test.kind) else { return None };
    let holds = match holds {
        _ if *comparison != Form::new(CMP_CONSTANT, Source::Value(step.result?)).with_int(0) => return None,
        Condition::Less => Condition::Sign,
        Condition::GreaterOrEqual => Condition::NoSign,
        Condition::Equal | Condition::NotEqual => holds,
        _ => return None,
    };
    step.kind = Kind::Flagged(match form.rm {
        Source::Memory(Memory { base, index: None, offset }) if form.opcode == LEA => {
            Form::new(ADD_CONSTANT, Source::Result).tied_to(base).with_int(offset)
        }
        _ if [ADD, SUB, AND, OR, XOR, AND_CONSTANT].contains(&form.opcode) => *form,
        _ => return None,
    });
    block.insts.pop();
    block.exit = Exit::Branch(holds);
    Some(())
}

/// Whether it may write memory, or a reserved register that an address may use.
fn may_write(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Plain(form) => inst.result.is_none() && (matches!(form.rm, Source::Memory(_)) || form.opcode == MOV_LOAD),
        Kind::Flagged(form) => matches!(form.rm, Source::Memory(_)),
        Kind::Fixed(_) => true,
        Kind::Set(..) | Kind::Mask(..) | Kind::Word(_) | Kind::Zeros => false,
    }
}

fn as_load(inst: &Inst, position: usize) -> Option<Load> {
    let Kind::Plain(Form { opcode, rm: Source::Memory(memory), .. }) = inst.kind else { return None };
    let is_plain = [MOV_LOAD, MOV_LOAD32, VMOVSD_LOAD, VMOVSD_LOAD.single(true), VMOVUPS_LOAD]
        .contains(&Opcode { evex: None, ..opcode });
    Some(Load {
        position,
        result: inst.result.filter(|_| is_plain)?,
        memory,
        is_widening: opcode == MOV_LOAD32,
        is_widest: opcode.evex.is_some(),
    })
}

fn fold_into(form: &mut Form, loads: &[Load]) -> Option<Load> {
    let Source::Value(last) = form.rm else { return None };
    let opcode = form.opcode;
    let find = |value: Value| {
        loads.iter().rev().take(MOST_LOADS).find(|load| {
            load.result == value && !(load.is_widening && opcode.is_wide) && (load.is_widest || opcode.evex.is_none())
        })
    };
    let load = find(last).or_else(|| {
        let first = form.tied.as_mut().or(form.vvvv.as_mut()).filter(|_| opcode.commutes())?;
        find(*first).inspect(|_| *first = last)
    })?;
    form.rm = Source::Memory(load.memory);
    Some(*load)
}
