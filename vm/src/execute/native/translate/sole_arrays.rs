//! Finds the local arrays that nothing ever copies or pins. Changing one needs no test that it is unique.
//!
//! Such an array may still be the constant empty block. That has no room and no element, so every change of it fails
//! the test that it has to make anyway.
//!
//! Since only its own instructions change such an array, one that a loop pushes or pops also has its length in a
//! variable. Otherwise each push would wait for the store of the one before.

use abreast_compiler::id::Table;
use abreast_compiler::ir::flow::Flow;
use abreast_compiler::ir::{Function, Op, Primitive, Role, SlotId, Value};
use abreast_compiler::types::{Type, Types};
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I64;
use cranelift_frontend::{FunctionBuilder, Variable};

use super::Translator;
use crate::memory::offsets::LENGTH;

const MOST_LENGTHS: usize = 3;
/// Stands for a length that has not been read. Every push and pop turns it down, and the machine's is followed by a read.
const UNKNOWN: i64 = -1;

pub struct SoleArrays {
    is_sole: Table<SlotId, bool>,
    lengths: Vec<(SlotId, Variable)>,
}

impl SoleArrays {
    pub fn new(builder: &mut FunctionBuilder<'_>, function: &Function, flow: &Flow, types: &Types) -> Self {
        let mut arrays = Self { is_sole: find(function, types), lengths: Vec::new() };
        let loops = if arrays.is_sole.iter().any(|&is_sole| is_sole) { flow.loops() } else { Vec::new() };
        for &value in loops.iter().flat_map(|found| &found.blocks).flat_map(|&block| &function.blocks[block].insts) {
            let inst = &function.insts[value];
            if matches!(inst.op, Op::Primitive(Primitive::Push | Primitive::Pop))
                && let Some(slot) = slot_at(function, inst.args[0]).filter(|&slot| arrays.is_sole[slot])
                && arrays.lengths.len() < MOST_LENGTHS
                && arrays.lengths.iter().all(|known| known.0 != slot)
            {
                let (variable, unknown) = (builder.declare_var(I64), builder.ins().iconst(I64, UNKNOWN));
                builder.def_var(variable, unknown);
                arrays.lengths.push((slot, variable));
            }
        }
        arrays
    }
}

impl Translator<'_, '_> {
    fn changed_slot(&self, value: Value) -> Option<SlotId> {
        slot_at(self.function, *self.function.insts[value].args.first()?)
    }

    /// Whether the instruction's first operand is such an array.
    pub(super) fn changes_sole_array(&self, value: Value) -> bool {
        self.changed_slot(value).is_some_and(|slot| self.sole_arrays.is_sole[slot])
    }

    /// The variable with that array's length, if it has one.
    pub(super) fn length_variable(&self, value: Value) -> Option<Variable> {
        let slot = self.changed_slot(value)?;
        self.sole_arrays.lengths.iter().find(|known| known.0 == slot).map(|known| known.1)
    }

    /// To be called after each instruction that may have given an array another length or block.
    pub(super) fn read_length_again(&mut self, value: Value) {
        if let Some(variable) = self.length_variable(value) {
            let address = self.operand(value, 0);
            let block = self.read(address, 0);
            let length = self.read(block, LENGTH);
            self.builder.def_var(variable, length);
        }
    }
}

fn find(function: &Function, types: &Types) -> Table<SlotId, bool> {
    let mut is_sole: Table<_, _> = function.slots.iter().map(|slot| matches!(types[slot.ty], Type::Array(_))).collect();
    if !is_sole.iter().any(|&is_sole| is_sole) {
        return is_sole;
    }
    let holders = holders(function, &mut is_sole);
    for block in function.blocks.iter() {
        // A gate hands a kernel its words, and a kernel keeps nothing.
        let is_gate = block.insts.iter().any(|&it| function.insts[it].op == Op::Primitive(Primitive::RunLanes));
        for inst in block.insts.iter().map(|&value| &function.insts[value]) {
            for (at, &operand) in inst.args.iter().enumerate() {
                let is_stored = (inst.op, at) == (Op::Store, 1);
                if is_stored && is_gate {
                    continue;
                }
                if let Some(slot) = slot_at(function, operand) {
                    let is_emptied = inst.op == Op::Store && function.insts[inst.args[1]].op == Op::Empty;
                    is_sole[slot] &= at == 0 && (is_emptied || only_changes(inst.op));
                } else if let Some(slot) = holders[operand] {
                    let is_returned = is_stored && is_result(function, inst.args[0]);
                    is_sole[slot] &= is_returned || matches!(inst.op, Op::Element { .. } | Op::Length | Op::Release);
                }
            }
        }
        for slot in block.exit.uses().into_iter().filter_map(|value| slot_at(function, value)) {
            is_sole[slot] = false;
        }
    }
    is_sole
}

fn slot_at(function: &Function, address: Value) -> Option<SlotId> {
    let Op::Slot(slot) = function.insts[function.base_and_offset(address).0].op else { return None };
    Some(slot)
}

/// Whether an instruction leaves the array at its first operand with a block of its own.
fn only_changes(op: Op) -> bool {
    use Primitive::*;
    matches!(op, Op::Field { .. } | Op::Load | Op::Unshare | Op::Drop)
        || matches!(op, Op::Primitive(Fill | Push | Pop | Insert | Remove | Reserve | Truncate))
}

fn is_result(function: &Function, address: Value) -> bool {
    let first = function.blocks[Function::ENTRY].parameters.first();
    first == Some(&function.base_and_offset(address).0) && function.parameters[0].role == Role::Result
}

/// The slot that each block has been read from. Two slots whose blocks meet in a parameter are given up.
fn holders(function: &Function, is_sole: &mut Table<SlotId, bool>) -> Table<Value, Option<SlotId>> {
    let mut holders = Table::filled(function.insts.len(), None);
    for value in function.placed().filter(|&value| matches!(function.insts[value].op, Op::Load | Op::Unshare)) {
        holders[value] = slot_at(function, function.insts[value].args[0]).filter(|&slot| is_sole[slot]);
    }
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
            for (&argument, &parameter) in edge.args.iter().zip(&function.blocks[edge.block].parameters) {
                match (holders[argument], holders[parameter]) {
                    (Some(slot), None) => (holders[parameter], is_changed) = (Some(slot), true),
                    (Some(one), Some(other)) if one != other => (is_sole[one], is_sole[other]) = (false, false),
                    _ => {}
                }
            }
        }
    }
    holders
}
