//! Steps to bytes, with the code that starts and ends a call around them.

use hashbrown::HashMap;

use super::allocate::REGISTERS;
use super::lower::Lowered;
use super::step::*;
use super::{FUEL, LOG_END, LOG_START};

const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const NOP: u8 = 0x90;
const LONG_NOP: [u8; 8] = [0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0];
const VZEROUPPER_AND_RET: [u8; 4] = [0xC5, 0xF8, 0x77, 0xC3];

struct Encoder<'e> {
    registers: &'e [Option<u8>],
    bytes: Vec<u8>,
    labels: HashMap<Label, usize>,
    /// Where each jump ends.
    jumps: Vec<(usize, Label)>,
}

pub fn encode(lowered: &Lowered, registers: &[Option<u8>]) -> Vec<u8> {
    let mut encoder = Encoder { registers, bytes: Vec::new(), labels: HashMap::new(), jumps: Vec::new() };
    let lasting = || lowered.initial.iter().filter_map(|&(value, _)| Some((value, registers[value.0]?)));
    lasting().for_each(|(value, register)| encoder.vex(VMOVUPD, register, 0, Operand::Memory(value.home())));
    let bases = &BASES[..lowered.bases.len().min(BASES.len())];
    for (&register, start) in bases.iter().zip(&lowered.bases) {
        encoder.bytes.extend([0x40 | register >> 3, PUSH | register & 7]);
        encoder.plain(MOV, register, Operand::Memory(start.home()), None);
    }
    encoder.plain(MOV, LOG, Operand::Memory(Memory::at(FRAME, LOG_START)), None);
    encoder.plain(MOV_CONSTANT, 0, Operand::Register(FUEL_LEFT), Some(FUEL));
    encoder.align(64);
    encoder.batches(&lowered.steps);
    encoder.step(Step::Label(Label::Done));
    let is_written = |value: Value| lowered.steps.iter().any(|step| step.result() == Some(value));
    for (value, register) in lasting().filter(|lasting| is_written(lasting.0)) {
        encoder.vex(VMOVUPD_OUT, register, 0, Operand::Memory(value.home()));
    }
    encoder.leave(bases);
    encoder.step(Step::Label(Label::Bail));
    encoder.plain(MOV_OUT, LOG, Operand::Memory(Memory::at(FRAME, LOG_END)), None);
    encoder.leave(bases);
    for (end, label) in encoder.jumps {
        let distance = encoder.labels[&label] as i32 - end as i32;
        encoder.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
    }
    encoder.bytes
}

impl Encoder<'_> {
    /// A short body with no branches stands there several times, since jumping back would be much of its cost.
    fn batches(&mut self, steps: &[Step]) {
        const SHORT: usize = 24;
        const COPIES: usize = 4;
        let is_branch = |step: &Step| matches!(step, Step::Jump(_, label) if *label != Label::Bail);
        let cost = steps.iter().filter(|step| !matches!(step, Step::Label(_))).count();
        let [first, body @ .., back] = steps else { return };
        self.step(*first);
        for _ in (1..COPIES).filter(|_| cost <= SHORT && !body.iter().any(is_branch)) {
            body.iter().for_each(|step| self.step(*step));
            self.step(Step::Jump(Some(Condition::NotBelow), Label::Done));
        }
        body.iter().chain([back]).for_each(|step| self.step(*step));
    }

    /// Pads with few instructions that do nothing.
    fn align(&mut self, boundary: usize) {
        let gap = self.bytes.len().next_multiple_of(boundary) - self.bytes.len();
        self.bytes.extend([LONG_NOP.repeat(gap / LONG_NOP.len()), vec![NOP; gap % LONG_NOP.len()]].concat());
    }

    fn leave(&mut self, bases: &[u8]) {
        self.bytes.extend(bases.iter().rev().flat_map(|register| [0x40 | register >> 3, POP | register & 7]));
        self.plain(MOV, ADDRESS, Operand::Register(NEXT), None);
        self.bytes.extend(VZEROUPPER_AND_RET);
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Vector { opcode, first, is_result, second, third, last } => {
                self.vector(opcode, (first, is_result), second, third, last)
            }
            Step::Plain { plain, register, operand, constant } => self.plain(plain, register, operand, constant),
            Step::Label(label) => _ = self.labels.insert(label, self.bytes.len()),
            Step::Jump(condition, label) => {
                match condition {
                    Some(condition) => self.bytes.extend([0x0F, 0x80 | condition as u8]),
                    None => self.bytes.push(0xE9),
                }
                self.bytes.extend([0; 4]);
                self.jumps.push((self.bytes.len(), label));
            }
        }
    }

    /// A value's register, or the given spare one once the value has been loaded into it.
    fn in_register(&mut self, value: Value, spare: u8) -> u8 {
        self.registers[value.0].unwrap_or_else(|| {
            self.vex(VMOVUPD, REGISTERS + spare, 0, Operand::Memory(value.home()));
            REGISTERS + spare
        })
    }

    fn vector(
        &mut self,
        opcode: Opcode,
        (first, is_result): (Value, bool),
        second: Option<Value>,
        third: Operand,
        last: Last,
    ) {
        let register =
            if is_result { self.registers[first.0].unwrap_or(REGISTERS) } else { self.in_register(first, 0) };
        let second = second.map_or(0, |second| self.in_register(second, 1));
        let last = match last {
            Last::Nothing => None,
            Last::Byte(byte) => Some(byte),
            Last::Mask(mask) => Some(self.in_register(mask, 2) << 4),
        };
        let third = match third {
            Operand::Value(value) => self.registers[value.0].map_or(Operand::Memory(value.home()), Operand::Register),
            other => other,
        };
        if !(opcode == VMOVUPD && matches!(third, Operand::Register(same) if same == register)) {
            self.vex(opcode, register, second, third);
            self.bytes.extend(last);
        }
        if is_result && register == REGISTERS {
            self.vex(VMOVUPD_OUT, register, 0, Operand::Memory(first.home()));
        }
    }

    fn vex(&mut self, opcode: Opcode, register: u8, second: u8, operand: Operand) {
        let size = u8::from(opcode.is_quad) << 7 | u8::from(opcode.is_wide) << 2;
        let high_bits = !high_bits(register, operand) << 5;
        let last = size | (!second & 15) << 3 | opcode.prefix;
        if opcode.map == 1 && !opcode.is_quad && high_bits & 0x60 == 0x60 {
            self.bytes.extend([0xC5, high_bits & 0x80 | last, opcode.byte]);
        } else {
            self.bytes.extend([0xC4, high_bits | opcode.map, last, opcode.byte]);
        }
        self.operands(register, operand);
    }

    fn plain(&mut self, Plain(opcode, is_quad): Plain, register: u8, operand: Operand, constant: Option<i32>) {
        self.bytes.push(0x40 | u8::from(is_quad) << 3 | high_bits(register, operand));
        self.bytes.extend(opcode);
        self.operands(register, operand);
        self.bytes.extend(constant.into_iter().flat_map(i32::to_le_bytes));
    }

    /// Memory always takes an index byte and an offset, which suits every register.
    fn operands(&mut self, register: u8, operand: Operand) {
        const NO_INDEX: u8 = 4;
        match operand {
            Operand::Memory(Memory { base, index, offset }) => {
                let (index, power) = index.unwrap_or((NO_INDEX, 0));
                let (form, length) = if i8::try_from(offset).is_ok() { (0b0100_0100, 1) } else { (0b1000_0100, 4) };
                self.bytes.extend([form | (register & 7) << 3, power << 6 | (index & 7) << 3 | base & 7]);
                self.bytes.extend(&offset.to_le_bytes()[..length]);
            }
            Operand::Register(other) => self.bytes.push(0b1100_0000 | (register & 7) << 3 | other & 7),
            Operand::Value(_) => unreachable!("a value has become a register or its slot by now"),
        }
    }
}

/// The fourth bits of the register's number, the index's and the base's.
fn high_bits(register: u8, operand: Operand) -> u8 {
    let (index, base) = match operand {
        Operand::Memory(memory) => (memory.index.map_or(0, |index| index.0), memory.base),
        Operand::Register(other) => (0, other),
        Operand::Value(_) => (0, 0),
    };
    (register >> 3) << 2 | (index >> 3) << 1 | base >> 3
}
