//! The checking mode for tests: makes a program report each access to memory, so that the machine can see whether two
//! elements of a parallel statement touch one address.
//!
//! It goes by the instructions alone, and shares nothing with the proof that it tests. What host functions do is not seen.

use super::{Access, Function, Inst, Module, Op, Operand, Primitive, Value};
use crate::types::TypeId;

/// What is about to be done with a place.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// Its own bytes are read.
    Load,
    /// All that it holds is read.
    Scan,
    /// Its own bytes are written, whatever they were.
    Store,
    /// All that it holds may be written or freed.
    Change,
    /// Its own bytes are read, and written too if its block is shared.
    Unshare,
    /// A lambda's captured reference, which lies at the address `by`, has led to it.
    Follow,
}

impl Usage {
    pub fn from_word(word: u64) -> Option<Self> {
        [Self::Load, Self::Scan, Self::Store, Self::Change, Self::Unshare, Self::Follow]
            .into_iter()
            .find(|&usage| usage as u64 == word)
    }
}

/// The type of a place: known by the instruction, or given by one of its operands.
#[derive(Clone, Copy)]
enum Typing {
    Static(TypeId),
    Wide(Value),
}

pub fn watch(module: &mut Module) {
    module.is_watched = true;
    for function in module.functions.iter_mut() {
        for block in function.blocks.ids() {
            for value in std::mem::take(&mut function.blocks[block].insts) {
                let Inst { op, ref args, ty, site } = function.insts[value];
                let captured = args.first().map(|&word| &function.insts[word]).filter(|word| word.op == Op::Load);
                let by = captured.filter(|_| op == Op::Follow).map(|word| word.args[0]);
                let report = |function: &mut Function, (address, typing, usage): (Value, Typing, Usage)| {
                    let mut constant = |word: u64| function.append(block, Op::Constant(word), &[], TypeId::INT, site);
                    let ty = match typing {
                        Typing::Static(ty) => constant(ty.0.into()),
                        Typing::Wide(ty) => ty,
                    };
                    let operands = [address, ty, constant(usage as u64), by.unwrap_or(address)];
                    function.append(block, Op::Primitive(Primitive::Watch), &operands, TypeId::VOID, site);
                };
                for access in accesses(function, &function.insts[value]) {
                    report(function, access);
                }
                function.blocks[block].insts.push(value);
                if by.is_some() && !module.types.binds_wide(ty) {
                    report(function, (value, Typing::Static(ty), Usage::Follow));
                }
            }
        }
    }
}

fn accesses(function: &Function, inst: &Inst) -> Vec<(Value, Typing, Usage)> {
    let own = |at: usize, usage| (inst.args[at], Typing::Static(inst.ty), usage);
    match inst.op {
        Op::Load => vec![own(0, Usage::Load)],
        Op::Store => vec![own(0, Usage::Store)],
        Op::Unshare | Op::UnshareBox => vec![own(0, Usage::Unshare)],
        Op::Copy => vec![own(1, Usage::Scan), own(0, Usage::Store)],
        Op::Move => vec![own(1, Usage::Change), own(0, Usage::Store)],
        Op::Replace => vec![own(1, Usage::Change), own(0, Usage::Change)],
        Op::Drop => vec![own(0, Usage::Change)],
        Op::Primitive(Primitive::PinBlock) => {
            let is_written = function.constant(inst.args[2]) == Some(Access::Write as u64);
            vec![own(1, if is_written { Usage::Unshare } else { Usage::Load })]
        }
        Op::Primitive(primitive) => {
            let access = |(at, operand): (usize, &Operand)| {
                let usage = match operand {
                    Operand::Read | Operand::Show | Operand::Compare => Usage::Scan,
                    Operand::Change | Operand::Shrink | Operand::Take => Usage::Change,
                    Operand::Word | Operand::Base | Operand::Result => return None,
                };
                let typing = match (primitive, at) {
                    (Primitive::Convert, 1) | (Primitive::Assign, 0) => Typing::Wide(inst.args[at + 1]),
                    _ => Typing::Static(function.insts[inst.args[at]].ty),
                };
                Some((inst.args[at], typing, usage))
            };
            primitive.operands().iter().enumerate().filter_map(access).collect()
        }
        _ => Vec::new(),
    }
}
