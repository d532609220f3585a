//! Steps to bytes, with the code that starts and ends a call around them.
//!
//! Steps are those of AVX2. AVX-512 has the same under another prefix, but for the few that make, test and use masks.

use hashbrown::HashMap;

use super::lower::Lowered;
use super::step::*;
use super::{FUEL, LOG_END, LOG_START};

const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const NOP: u8 = 0x90;
const LONG_NOP: [u8; 8] = [0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0];
const VZEROUPPER_AND_RET: [u8; 4] = [0xC5, 0xF8, 0x77, 0xC3];
/// The one mask register that is used, and the instruction that tests it.
const K1: u8 = 1;
const KORTESTB_K1: [u8; 4] = [0xC5, 0xF9, 0x98, 0xC9];
/// The truth table of `second ? third : first`.
const SELECT: u8 = 0xB8;

struct Encoder<'e> {
    width: Width,
    registers: &'e [Option<u8>],
    bytes: Vec<u8>,
    labels: HashMap<Label, usize>,
    /// Where each jump ends.
    jumps: Vec<(usize, Label)>,
}

pub fn encode(lowered: &Lowered, registers: &[Option<u8>]) -> Vec<u8> {
    let mut encoder =
        Encoder { width: lowered.width, registers, bytes: Vec::new(), labels: HashMap::new(), jumps: Vec::new() };
    let lasting = || lowered.initial.iter().filter_map(|&(value, _)| Some((value, registers[value.0]?)));
    lasting().for_each(|(value, register)| encoder.emit(VMOVUPD, register, 0, Operand::Memory(value.home())));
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
        encoder.emit(VMOVUPD_OUT, register, 0, Operand::Memory(value.home()));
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
            self.emit(VMOVUPD, spare, 0, Operand::Memory(value.home()));
            spare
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
        let spare = self.width.first_spare();
        let register =
            if is_result { self.registers[first.0].unwrap_or(spare) } else { self.in_register(first, spare) };
        let second = second.map_or(0, |second| self.in_register(second, spare + 1));
        let third = match third {
            Operand::Value(value) => self.registers[value.0].map_or(Operand::Memory(value.home()), Operand::Register),
            other => other,
        };
        match last {
            Last::Nothing => self.operation(opcode, register, second, third, None),
            Last::Byte(byte) => self.operation(opcode, register, second, third, Some(byte)),
            Last::Mask(mask) => {
                let mask = self.in_register(mask, spare + 2);
                self.blend(register, second, third, mask);
            }
        }
        if is_result && register == spare {
            self.emit(VMOVUPD_OUT, register, 0, Operand::Memory(first.home()));
        }
    }

    fn operation(&mut self, opcode: Opcode, register: u8, second: u8, third: Operand, byte: Option<u8>) {
        match (self.width, opcode) {
            (Width::Avx512, VCMPPD | VPCMPEQQ | VPCMPGTQ) => {
                self.emit(opcode, K1, second, third);
                self.bytes.extend(byte);
                self.emit(VPMOVM2Q, register, 0, Operand::Register(K1));
            }
            (Width::Avx512, VPTEST) => {
                self.emit(VPTESTMQ, K1, register, third);
                self.bytes.extend(KORTESTB_K1);
            }
            (Width::Avx512, VTESTPD) => {
                let mut both = register;
                if third != Operand::Register(register) {
                    both = self.width.first_spare();
                    self.emit(VANDPD, both, register, third);
                }
                self.emit(VPMOVQ2M, K1, 0, Operand::Register(both));
                self.bytes.extend(KORTESTB_K1);
            }
            _ => {
                self.emit(opcode, register, second, third);
                self.bytes.extend(byte);
            }
        }
    }

    fn blend(&mut self, to: u8, old: u8, new: Operand, mask: u8) {
        if self.width == Width::Avx2 {
            self.emit(VBLENDVPD, to, old, new);
            return self.bytes.push(mask << 4);
        }
        // This instruction overwrites its first operand. It picks bit by bit, which suits a mask of whole words.
        let work = if to == old { to } else { self.width.first_spare() };
        self.emit(VMOVUPD, work, 0, Operand::Register(old));
        self.emit(VPTERNLOGQ, work, mask, new);
        self.bytes.push(SELECT);
        self.emit(VMOVUPD, to, 0, Operand::Register(work));
    }

    fn emit(&mut self, opcode: Opcode, register: u8, second: u8, operand: Operand) {
        match self.width {
            _ if opcode == VMOVUPD && operand == Operand::Register(register) => {}
            Width::Avx2 => self.vex(opcode, register, second, operand),
            Width::Avx512 => self.evex(opcode, register, second, operand),
        }
    }

    fn vex(&mut self, opcode: Opcode, register: u8, second: u8, operand: Operand) {
        let size = u8::from(opcode.vex_w) << 7 | u8::from(opcode.extent == Extent::Whole) << 2;
        let high_bits = !high_bits(register, operand) << 5;
        let last = size | (!second & 15) << 3 | opcode.prefix;
        if opcode.map == 1 && !opcode.vex_w && high_bits & 0x60 == 0x60 {
            self.bytes.extend([0xC5, high_bits & 0x80 | last, opcode.byte]);
        } else {
            self.bytes.extend([0xC4, high_bits | opcode.map, last, opcode.byte]);
        }
        self.operands(register, operand, true);
    }

    fn evex(&mut self, opcode: Opcode, register: u8, second: u8, operand: Operand) {
        self.bytes.extend([
            0x62,
            !high_bits(register, operand) << 5 | !register & 16 | opcode.map,
            u8::from(opcode.evex_w) << 7 | (!second & 15) << 3 | 4 | opcode.prefix,
            (opcode.extent as u8) << 5 | (!second & 16) >> 1,
            opcode.byte,
        ]);
        // A short offset would be scaled, by an amount that differs from one instruction to the next.
        self.operands(register, operand, matches!(operand, Operand::Memory(Memory { offset: 0, .. })));
    }

    fn plain(&mut self, Plain(opcode, is_quad): Plain, register: u8, operand: Operand, constant: Option<i32>) {
        self.bytes.push(0x40 | u8::from(is_quad) << 3 | high_bits(register, operand));
        self.bytes.extend(opcode);
        self.operands(register, operand, true);
        self.bytes.extend(constant.into_iter().flat_map(i32::to_le_bytes));
    }

    /// Memory always takes an index byte and an offset, which suits every register.
    fn operands(&mut self, register: u8, operand: Operand, may_shorten: bool) {
        const NO_INDEX: u8 = 4;
        match operand {
            Operand::Memory(Memory { base, index, offset }) => {
                let (index, power) = index.unwrap_or((NO_INDEX, 0));
                let (form, length) =
                    if may_shorten && i8::try_from(offset).is_ok() { (0b0100_0100, 1) } else { (0b1000_0100, 4) };
                self.bytes.extend([form | (register & 7) << 3, power << 6 | (index & 7) << 3 | base & 7]);
                self.bytes.extend(&offset.to_le_bytes()[..length]);
            }
            Operand::Register(other) => self.bytes.push(0b1100_0000 | (register & 7) << 3 | other & 7),
            Operand::Value(_) => unreachable!("a value has become a register or its slot by now"),
        }
    }
}

/// The fourth bits of the register's number, the index's and the base's. A register operand has its fifth for an index.
fn high_bits(register: u8, operand: Operand) -> u8 {
    let (index, base) = match operand {
        Operand::Memory(memory) => (memory.index.map_or(0, |index| index.0), memory.base),
        Operand::Register(other) => (other >> 1, other),
        Operand::Value(_) => (0, 0),
    };
    (register & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3
}
