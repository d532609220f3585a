//! Keeps the slots of `var`s in variables, where only loads and stores reach them.
//!
//! The optimizer has to leave the stores to such a slot in place, since a handler finds what it drops in memory. In
//! generated code a handler is a block like any other, so a loop need not store what only an error would read.

use abreast_compiler::ir::flow::Flow;
use abreast_compiler::ir::{self, Function, Op, SlotId};
use abreast_compiler::types::{TypeId, VAR_PAYLOAD};
use cranelift_codegen::ir::types::I64;
use cranelift_frontend::{FunctionBuilder, Variable};
use hashbrown::HashSet;

use super::Translator;

/// Each may have to be handed to every handler, so only the first few in the innermost loops are kept.
const MOST_SLOTS: usize = 16;

/// For each slot that is kept, the variables for its tag and its word.
pub struct VarSlots(Vec<(SlotId, [Variable; 2])>);

fn slot_of(function: &Function, address: ir::Value) -> Option<(SlotId, u32)> {
    let (base, offset) = function.base_and_offset(address);
    if let Op::Slot(slot) = function.insts[base].op { Some((slot, offset)) } else { None }
}

impl VarSlots {
    pub fn new(builder: &mut FunctionBuilder<'_>, function: &Function, flow: &Flow) -> Self {
        let is_var = |slot: &ir::Slot| slot.ty == TypeId::VAR && slot.length == 1;
        if !function.slots.iter().any(is_var) {
            return Self(Vec::new());
        }
        let mut addresses: Vec<_> = function.blocks.iter().flat_map(|block| block.exit.uses()).collect();
        for inst in function.placed().map(|value| &function.insts[value]) {
            let is_word = inst.ty == TypeId::INT && matches!(inst.op, Op::Load | Op::Store);
            addresses.extend(inst.args.iter().skip(usize::from(is_word || matches!(inst.op, Op::Field { .. }))));
        }
        let mut is_settled: HashSet<_> =
            addresses.into_iter().filter_map(|address| Some(slot_of(function, address)?.0)).collect();
        let loops = flow.loops();
        let in_loops = loops.iter().flat_map(|found| &found.blocks).flat_map(|&block| &function.blocks[block].insts);
        let stores = in_loops.map(|&value| &function.insts[value]).filter(|inst| inst.op == Op::Store);
        // A variable for a word that goes on to the next round would be one more parameter of the loop, with its moves.
        let edges = function.blocks.iter().flat_map(|block| block.exit.edges());
        let headers: HashSet<_> = flow.headers().collect();
        let to_headers = edges.filter(|edge| headers.contains(&edge.block));
        let carried: HashSet<_> = to_headers.flat_map(|edge| edge.args.iter().copied()).collect();
        let is_carried =
            |inst: &&ir::Inst| carried.contains(&inst.args[1]) && function.constant(inst.args[1]).is_none();
        is_settled
            .extend(stores.clone().filter(is_carried).filter_map(|inst| Some(slot_of(function, inst.args[0])?.0)));
        let slots = stores.filter_map(|inst| Some(slot_of(function, inst.args[0])?.0));
        let kept = slots.filter(|&slot| is_var(&function.slots[slot]) && is_settled.insert(slot)).take(MOST_SLOTS);
        Self(kept.map(|slot| (slot, [(); 2].map(|()| builder.declare_var(I64)))).collect())
    }
}

impl Translator<'_, '_> {
    /// The variable that stands for the word which the instruction loads or stores.
    pub(super) fn slot_variable(&self, value: ir::Value) -> Option<Variable> {
        let (slot, offset) = slot_of(self.function, self.function.insts[value].args[0])?;
        self.var_slots.0.iter().find(|kept| kept.0 == slot).map(|kept| kept.1[usize::from(offset == VAR_PAYLOAD)])
    }

    /// For code that takes over the interpreter's frame.
    pub(super) fn read_var_slots(&mut self) {
        for (slot, variables) in self.var_slots.0.clone() {
            let address = self.slot_address(self.function.slots[slot].offset);
            for (variable, offset) in variables.into_iter().zip([0, VAR_PAYLOAD]) {
                let word = self.read(address, offset as i32);
                self.builder.def_var(variable, word);
            }
        }
    }
}
