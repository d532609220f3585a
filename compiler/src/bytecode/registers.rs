//! Assigns registers. In SSA form every value is made before it is used, so one pass in flow order does it: each value
//! takes a register that is free there, and if it can, the one of the block parameter that it will be passed to.

use smallvec::SmallVec;

use super::select::{Selection, Unassigned, Virtual, holder};
use crate::id::{Lists, Table};
use crate::ir::flow::{Flow, live_in};
use crate::ir::{BlockId, Function, Value};

pub struct Registers {
    pub of: Table<Value, u32>,
    /// How many the frame has, with its parameters and slots.
    pub count: u32,
    /// For each block, the values of other blocks that are in registers at its start.
    pub live: Lists<BlockId, Value>,
}

const UNASSIGNED: u32 = u32::MAX;

/// The values whose registers are read, by each instruction and by each block's exit.
fn operands(function: &Function, flow: &Flow, selection: &Selection) -> (Lists<Value, Value>, Lists<BlockId, Value>) {
    let mut of_instructions = Vec::with_capacity(function.insts.len());
    let mut of_exits = Vec::with_capacity(2 * function.blocks.len());
    for &id in &flow.order {
        let block = &function.blocks[id];
        for &value in &block.insts {
            let Some(selected) = &selection.insts[value] else { continue };
            visit_reads(selected.instruction, |read| of_instructions.push((value, read)));
            of_instructions.extend(selected.rest.iter().map(|&read| (value, read)));
        }
        if let Some([test, _]) = selection.tests[id] {
            visit_reads(test, |read| of_exits.push((id, read)));
        } else if let Some(operand) = block.exit.operand() {
            of_exits.push((id, holder(function, operand)));
        }
        block.exit.visit_edges(|edge| of_exits.extend(edge.args.iter().map(|&arg| (id, holder(function, arg)))));
    }
    (Lists::group(function.insts.len(), &of_instructions), Lists::group(function.blocks.len(), &of_exits))
}

fn visit_reads(instruction: Unassigned, mut visit: impl FnMut(Value)) {
    instruction.map(|reg, is_written| {
        if let (Virtual::Value(value), false) = (reg, is_written) {
            visit(value);
        }
    });
}

struct Allocator {
    registers: Registers,
    /// The first register after the slots.
    first: u32,
    is_taken: Vec<bool>,
    /// Every register from `first` up to this one is taken.
    lowest_free: usize,
}

impl Allocator {
    fn set_taken(&mut self, value: Value, is_taken: bool) {
        let register = self.registers.of[value] as usize;
        self.is_taken[register] = is_taken;
        if !is_taken && register >= self.first as usize {
            self.lowest_free = self.lowest_free.min(register);
        }
    }

    fn assign(&mut self, value: Value, wishes: &[Value]) {
        let wished = wishes
            .iter()
            .map(|&other| self.registers.of[other])
            .find(|&register| register != UNASSIGNED && !self.is_taken[register as usize]);
        self.registers.of[value] = wished.unwrap_or_else(|| {
            while self.is_taken.get(self.lowest_free) == Some(&true) {
                self.lowest_free += 1;
            }
            self.is_taken.resize(self.is_taken.len().max(self.lowest_free + 1), false);
            self.lowest_free as u32
        });
        self.set_taken(value, true);
    }
}

pub fn allocate(function: &Function, flow: &Flow, selection: &Selection) -> Registers {
    let (operands, exit_operands) = operands(function, flow, selection);
    let live = live_in(function, flow, |value| operands[value].iter().copied(), |id| exit_operands[id].iter().copied());
    let wishes = wishes(function, flow);
    let parameters = &function.blocks[Function::ENTRY].parameters;
    let first = parameters.len() as u32 + function.slots_size / 8;
    let registers = Registers { of: Table::filled(function.insts.len(), UNASSIGNED), count: 0, live: Lists::default() };
    let mut allocator =
        Allocator { registers, first, is_taken: vec![false; first as usize], lowest_free: first as usize };
    (0..).zip(parameters).for_each(|(register, &parameter)| allocator.registers.of[parameter] = register);
    // For each value of the block at hand, how many of its instructions come before the last that reads it.
    let mut last_read = Table::filled(function.insts.len(), (BlockId(u32::MAX), 0));
    let mut outliving: Vec<Value> = Vec::new();
    for &id in &flow.order {
        let block = &function.blocks[id];
        for (at, &value) in block.insts.iter().enumerate() {
            operands[value].iter().for_each(|&operand| last_read[operand] = (id, at));
        }
        outliving.clear();
        block.visit_successors(|next| outliving.extend(&live[next]));
        outliving.extend(&exit_operands[id]);
        outliving.iter().for_each(|&value| last_read[value] = (id, usize::MAX));
        live[id].iter().for_each(|&value| allocator.set_taken(value, true));
        for &parameter in &block.parameters {
            if id == Function::ENTRY {
                allocator.set_taken(parameter, true)
            } else {
                allocator.assign(parameter, &wishes[parameter])
            }
        }
        block
            .parameters
            .iter()
            .filter(|&&parameter| last_read[parameter].0 != id)
            .for_each(|&parameter| allocator.set_taken(parameter, false));
        for (at, &value) in block.insts.iter().enumerate().filter(|&(_, &value)| selection.insts[value].is_some()) {
            for &operand in operands[value].iter().filter(|&&operand| last_read[operand] == (id, at)) {
                allocator.set_taken(operand, false);
            }
            allocator.assign(value, &wishes[value]);
            allocator.set_taken(value, last_read[value].0 == id);
        }
        outliving.iter().chain(&live[id]).for_each(|&value| allocator.set_taken(value, false));
    }
    Registers { count: (allocator.is_taken.len() as u32).max(1), live, ..allocator.registers }
}

/// For each value, those whose registers would save it a move: the parameters that it is passed to, directly or by way
/// of others, and for a parameter, its arguments.
fn wishes(function: &Function, flow: &Flow) -> Table<Value, SmallVec<[Value; 2]>> {
    const MOST: usize = 6;
    let mut wishes: Table<Value, SmallVec<[Value; 2]>> = function.insts.ids().map(|_| SmallVec::new()).collect();
    let mut pairs = Vec::new();
    for &id in flow.order.iter().rev() {
        function.blocks[id].exit.visit_edges(|edge| {
            let arguments = edge.args.iter().map(|&argument| holder(function, argument));
            pairs.extend(function.blocks[edge.block].parameters.iter().copied().zip(arguments));
        });
    }
    for &(parameter, argument) in &pairs {
        let mut onward = SmallVec::<[Value; 2 * MOST]>::from_slice(&wishes[parameter]);
        onward.push(parameter);
        onward.truncate(MOST.saturating_sub(wishes[argument].len()));
        wishes[argument].extend_from_slice(&onward);
    }
    for (parameter, argument) in pairs.into_iter().filter(|&(parameter, argument)| parameter != argument) {
        if wishes[parameter].len() < 2 * MOST {
            wishes[parameter].push(argument);
        }
    }
    wishes
}
