//! Assigns registers. In SSA form every value is made before it is used, so one pass in flow order does it: each value
//! takes a register that is free there, and if it can, the one of the block parameter that it will be passed to.

use smallvec::SmallVec;

use super::select::{Selection, Unassigned, Virtual, holder};
use crate::id::Table;
use crate::ir::flow::{Flow, live_in};
use crate::ir::{BlockId, Exit, Function, Value, Values};

pub struct Registers {
    pub of: Table<Value, u32>,
    /// How many the frame has, with its parameters and slots.
    pub count: u32,
    /// For each block, the values of other blocks that are in registers at its start.
    pub live: Table<BlockId, Vec<Value>>,
}

const UNASSIGNED: u32 = u32::MAX;

fn read_by(instruction: Unassigned) -> Values {
    let mut read = Values::new();
    instruction.map(|reg, is_written| {
        read.extend(if let (Virtual::Value(value), false) = (reg, is_written) { Some(value) } else { None })
    });
    read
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
    let operands = |value: Value| {
        selection.insts[value]
            .iter()
            .flat_map(|selected| read_by(selected.instruction).into_iter().chain(selected.rest.clone()))
            .collect::<Values>()
    };
    let exit_operands = |id: BlockId| {
        let (exit, test) = (&function.blocks[id].exit, selection.tests[id].iter().flat_map(|test| read_by(test[0])));
        let passed = exit.uses().into_iter().skip(usize::from(matches!(exit, Exit::Branch { .. })));
        passed.map(|value| holder(function, value)).chain(test).collect::<Values>()
    };
    let live = live_in(function, flow, operands, exit_operands);
    let wishes = wishes(function, flow);
    let parameters = &function.blocks[Function::ENTRY].parameters;
    let first = parameters.len() as u32 + function.slots_size / 8;
    let registers = Registers { of: Table::filled(function.insts.len(), UNASSIGNED), count: 0, live: Table::default() };
    let mut allocator =
        Allocator { registers, first, is_taken: vec![false; first as usize], lowest_free: first as usize };
    (0..).zip(parameters).for_each(|(register, &parameter)| allocator.registers.of[parameter] = register);
    // For each value of the block at hand, how many of its instructions come before the last that reads it.
    let mut last_read = Table::filled(function.insts.len(), (BlockId(u32::MAX), 0));
    for &id in &flow.order {
        let block = &function.blocks[id];
        for (at, &value) in block.insts.iter().enumerate() {
            operands(value).into_iter().for_each(|operand| last_read[operand] = (id, at));
        }
        let outliving: Vec<_> = block
            .successors()
            .into_iter()
            .flat_map(|next| live[next].iter().copied())
            .chain(exit_operands(id))
            .collect();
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
            operands(value)
                .into_iter()
                .filter(|&operand| last_read[operand] == (id, at))
                .for_each(|operand| allocator.set_taken(operand, false));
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
    let mut wishes: Table<Value, SmallVec<[Value; 2]>> = Table::filled(function.insts.len(), SmallVec::new());
    let edges = || flow.order.iter().rev().flat_map(|&id| function.blocks[id].exit.edges());
    let pairs = || {
        edges()
            .flat_map(|edge| function.blocks[edge.block].parameters.iter().zip(&edge.args))
            .map(|(&parameter, &argument)| (parameter, holder(function, argument)))
    };
    for (parameter, argument) in pairs() {
        let onward: Values = wishes[parameter]
            .iter()
            .copied()
            .chain([parameter])
            .take(MOST.saturating_sub(wishes[argument].len()))
            .collect();
        wishes[argument].extend(onward);
    }
    for (parameter, argument) in pairs().filter(|&(parameter, argument)| parameter != argument) {
        if wishes[parameter].len() < 2 * MOST {
            wishes[parameter].push(argument);
        }
    }
    wishes
}
