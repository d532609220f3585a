//! Addresses, loads and stores.

use cranelift_codegen::ir::{self, InstructionData, Opcode as Operation};

use super::{STACK, Selector};
use crate::execute::x86::machine::{Form, Kind, Memory, Source};
use crate::execute::x86::opcodes::*;

/// Any few offsets up to this add up to one that an instruction can hold.
const LARGEST_OFFSET: u32 = 1 << 27;
/// How many sums are looked through for their constants.
const MOST_SUMS: usize = 3;

/// What widens an int of some bits to a word, with zeros.
pub fn zero_extension(bits: u32) -> Opcode {
    match bits {
        8 => MOVZX,
        16 => MOVZX_16,
        32 => MOV_LOAD32,
        _ => MOV_LOAD,
    }
}

pub fn sign_extension(bits: u32) -> Opcode {
    match bits {
        8 => MOVSX,
        16 => MOVSX_16,
        _ => MOVSXD,
    }
}

impl Selector<'_> {
    /// The terms of a sum of words.
    fn terms(&self, definition: Option<InstructionData>) -> Option<[ir::Value; 2]> {
        let Some(InstructionData::Binary { opcode: Operation::Iadd, args }) = definition else { return None };
        self.is_wide(args[0]).then_some(args)
    }

    /// A value as another and a small constant.
    fn without_offset(&self, mut value: ir::Value) -> (ir::Value, i32) {
        let mut total = 0;
        for _ in 0..MOST_SUMS {
            let Some([base, last]) = self.terms(self.near_definition(value)) else { break };
            let Some(offset) = self.immediate(last).filter(|offset| offset.unsigned_abs() < LARGEST_OFFSET) else {
                break;
            };
            (value, total) = (base, total + offset);
        }
        (value, total)
    }

    /// A value as another and a factor that an address can apply.
    fn without_scale(&self, value: ir::Value) -> (ir::Value, u8) {
        match self.near_definition(value) {
            Some(InstructionData::Binary { opcode: Operation::Ishl, args: [index, count] })
                if let Some(count @ 1..=3) = self.bits(count)
                    && self.is_wide(index) =>
            {
                (index, 1 << count)
            }
            _ => (value, 1),
        }
    }

    /// A word as an operand that does its last additions itself.
    pub(super) fn address(&mut self, value: ir::Value) -> Memory {
        let (value, offset) = self.without_offset(value);
        match self.terms(self.near_definition(value)) {
            Some(terms) if self.bits(terms[1]).is_none() => self.sum(terms).plus(offset),
            _ => self.base(value).plus(offset),
        }
    }

    pub(super) fn sum(&mut self, [one, other]: [ir::Value; 2]) -> Memory {
        let is_base = self.without_scale(one).1 == 1
            && !matches!(self.definition(other), Some(InstructionData::StackAddr { .. }));
        let (base, scaled) = if is_base { (one, other) } else { (other, one) };
        let (index, scale) = self.without_scale(scaled);
        Memory { index: Some((self.value(index), scale)), ..self.base(base) }
    }

    pub(super) fn base(&mut self, value: ir::Value) -> Memory {
        match self.definition(value) {
            Some(InstructionData::StackAddr { stack_slot, offset, .. }) => {
                STACK.plus(self.slots[stack_slot]).plus(offset.into())
            }
            _ => Memory::at(self.value(value)),
        }
    }

    fn place(&mut self, address: ir::Value, offset: i32) -> Memory {
        if offset.unsigned_abs() < LARGEST_OFFSET {
            self.address(address).plus(offset)
        } else {
            Memory::at(self.value(address)).plus(offset)
        }
    }

    pub(super) fn load(&mut self, operation: Operation, result: ir::Value, address: ir::Value, offset: i32) -> Kind {
        let bits = self.graph.value_type(result).bits();
        let opcode = match operation {
            Operation::Load if self.is_float(result) => VMOVSD_LOAD.single(bits == 32),
            Operation::Load => zero_extension(bits),
            Operation::Uload8 => zero_extension(8),
            Operation::Uload16 => zero_extension(16),
            Operation::Uload32 => zero_extension(32),
            Operation::Sload8 => sign_extension(8).wide(bits == 64),
            Operation::Sload16 => sign_extension(16).wide(bits == 64),
            Operation::Sload32 => sign_extension(32),
            _ => unreachable!("no instruction is chosen for {operation}"),
        };
        Kind::Plain(Form::new(opcode, Source::Memory(self.place(address, offset))))
    }

    pub(super) fn store(&mut self, operation: Operation, value: ir::Value, address: ir::Value, offset: i32) {
        let bits = match operation {
            Operation::Istore8 => 8,
            Operation::Istore16 => 16,
            Operation::Istore32 => 32,
            _ => self.graph.value_type(value).bits(),
        };
        let place = Source::Memory(self.place(address, offset));
        let form = match (bits, self.immediate(value)) {
            (8, Some(int)) => Form::new(MOV_CONSTANT8, place).with_byte(int as u8),
            (32 | 64, Some(int)) => Form::new(MOV_CONSTANT.wide(bits == 64), place).with_int(int),
            _ => {
                let opcode = match bits {
                    _ if self.is_float(value) => VMOVSD_STORE.single(bits == 32),
                    8 => MOV_STORE8,
                    16 => MOV_STORE16,
                    _ => MOV_STORE.wide(bits == 64),
                };
                Form::new(opcode, place).with_reg(self.value(value))
            }
        };
        self.effect(form);
    }

    pub(super) fn add_atomically(&mut self, inst: ir::Inst) {
        let (args, before) = (self.graph.inst_args(inst), self.graph.first_result(inst));
        let (place, amount) = (Source::Memory(self.address(args[0])), self.value(args[1]));
        let kind = Kind::Flagged(Form::new(XADD.wide(self.is_wide(before)), place).tied_to(amount));
        let result = Some(self.name(before));
        self.push(kind, result);
    }
}
