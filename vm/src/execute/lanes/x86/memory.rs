//! The instructions for loads and stores.
//!
//! Lanes that are not contiguous are loaded and stored one by one, since the gather instructions are no faster on most
//! processors. Where a window allows it, one load of 16 bytes for each lane and a transposition serve several fields.

use abreast_compiler::vector::code::{Access, Cell, Id, Layout, Op, Type, Width};
use smallvec::smallvec;

use super::lower::{Lowering, Parts, WORKSPACE};
use super::vectors::IN_ORDER;
use crate::execute::x86::machine::{Class, Form, Immediate, Kind, Memory, Source};
use crate::execute::x86::opcodes::*;

/// In a shuffle of bytes, this gives 0.
const NO_BYTE: u8 = 0x80;

impl Lowering<'_> {
    /// One lane's address, without the access's offset.
    fn lane_address(&mut self, access: Access, operands: &[Id], lane: u32) -> Memory {
        match access.layout {
            Layout::One => self.address(operands[0]),
            Layout::Strided(stride) => self.address(operands[0]).plus(lane as i32 * stride),
            Layout::Stepped => {
                let (mut base, stride) = (self.word(operands[0]), self.word(operands[1]));
                for _ in 0..lane / 2 {
                    let next = Memory { base, index: Some((stride, 2)), offset: 0 };
                    base = self.compute(Form::new(LEA, Source::Memory(next)), Class::Word);
                }
                Memory { base, index: (lane % 2 == 1).then_some((stride, 1)), offset: 0 }
            }
            Layout::Indexed(scale) => {
                let width = self.code.insts[operands[1]].ty.width();
                let home = WORKSPACE.plus(self.index_homes[&operands[1]]);
                let source = Source::Memory(home.plus((lane * width.bytes()) as i32));
                let index =
                    self.compute(Form::new(if width == Width::W64 { MOV_LOAD } else { MOVSXD }, source), Class::Word);
                match self.code.constant(operands[0]) {
                    Some(0) if scale == 1 => Memory { base: index, index: None, offset: 0 },
                    _ => Memory { base: self.word(operands[0]), index: Some((index, scale)), offset: 0 },
                }
            }
        }
    }

    /// Loading a lane back costs less than extracting it.
    pub fn put_indexes_home(&mut self, id: Id) {
        let Some(&offset) = self.index_homes.get(&id) else { return };
        for (part, at) in self.parts(id).into_iter().zip((0..).step_by(32)) {
            let (reg, home) = (Some(self.in_register(part)), WORKSPACE.plus(offset + at));
            // Nothing has been loaded from there that this would change.
            self.effect(Kind::Plain(Form { reg, ..Form::new(VMOVUPS_STORE, Source::Memory(home)) }));
        }
    }

    /// The lanes of each part.
    fn lanes_by_part(&self, width: Width) -> impl Iterator<Item = std::ops::Range<u32>> + use<> {
        let (lanes, in_part) = (self.code.lanes, self.part_bytes() / width.bytes());
        (0..lanes).step_by(in_part as usize).map(move |first| first..lanes.min(first + in_part))
    }

    pub fn load(&mut self, access: Access, operands: &[Id], ty: Type) -> Parts {
        let Type::Lanes(width) = ty else {
            let opcode = match access.cell {
                Cell::U8 => MOVZX,
                Cell::I32 => MOVSXD,
                Cell::U32 => MOV_LOAD32,
                _ => MOV_LOAD,
            };
            let memory = self.address(operands[0]).plus(access.offset);
            return smallvec![Source::Value(self.compute(Form::new(opcode, Source::Memory(memory)), Class::Word))];
        };
        let by_part = self.lanes_by_part(width);
        let load_part = |lanes: std::ops::Range<u32>| match access.window {
            _ if access.is_contiguous() => {
                let opcode = match (access.cell, width) {
                    (Cell::U8, Width::W16) => VPMOVZXBW,
                    (Cell::U8, Width::W32) => VPMOVZXBD,
                    (Cell::U8, Width::W64) => VPMOVZXBQ,
                    (Cell::I32, Width::W64) => VPMOVSXDQ,
                    (Cell::U32, Width::W64) => VPMOVZXDQ,
                    _ => VMOVUPS_LOAD,
                };
                let memory = self.lane_address(access, operands, lanes.start).plus(access.offset);
                self.one(
                    if lanes.len() as u32 * width.bytes() < 32 { opcode.short() } else { opcode },
                    Source::Memory(memory),
                )
            }
            Some(window) => self.load_by_window(access, operands, lanes, window),
            None => self.gather(access, operands, lanes),
        };
        by_part.map(load_part).collect()
    }

    fn gather(&mut self, access: Access, operands: &[Id], lanes: std::ops::Range<u32>) -> Source {
        let (opcode, words) = match access.cell {
            Cell::U8 => (VPBROADCASTB, 1),
            Cell::I64 => (VPBROADCASTQ, 2),
            _ => (VPBROADCASTD, 1),
        };
        let mut part = None;
        for (lane, position) in lanes.zip(0..) {
            let memory = self.lane_address(access, operands, lane).plus(access.offset);
            let cell = self.one(opcode, Source::Memory(memory));
            part =
                Some(part.map_or(cell, |part| {
                    self.two_with(VPBLENDD, part, cell, ((1 << words) - 1) << (position * words))
                }));
        }
        let part = part.expect("a part has lanes");
        if access.cell == Cell::U8 { self.low_byte(part) } else { part }
    }

    fn low_byte(&mut self, part: Source) -> Source {
        let kept = self.lanes_of(Width::W32, |_| 0xFF);
        self.two(VPAND, part, kept)
    }

    fn load_by_window(&mut self, access: Access, operands: &[Id], lanes: std::ops::Range<u32>, window: i32) -> Source {
        let (at, in_half) = ((access.offset - window) as u32, if access.cell == Cell::I64 { 2 } else { 4 });
        // The windows of a lane of the low half and of its fellow in the high half.
        let row = |lowering: &mut Self, number: u32| {
            let [low, high] = [0, in_half].map(|half| lanes.start + number + half);
            let memory = lowering.lane_address(access, operands, low).plus(window);
            let row = lowering.one(VMOVUPS_LOAD.short(), Source::Memory(memory));
            if !lanes.contains(&high) {
                return row;
            }
            let memory = lowering.lane_address(access, operands, high).plus(window);
            lowering.two_with(VINSERTI128, row, Source::Memory(memory), 1)
        };
        if let (Cell::U8, Layout::Strided(stride @ 1..)) = (access.cell, access.layout)
            && at + 3 * (stride as u32) < 16
        {
            let place = |byte: usize| {
                if byte.is_multiple_of(4) { at as u8 + (byte % 16 / 4) as u8 * stride as u8 } else { NO_BYTE }
            };
            let (row, places) = (row(self, 0), self.constant(std::array::from_fn(place)));
            return self.two(VPSHUFB, row, places);
        }
        let rows: Vec<_> = (0..in_half).map(|number| row(self, number)).collect();
        if access.cell == Cell::I64 {
            return self.two(if at == 0 { VUNPCKLPD } else { VUNPCKHPD }, rows[0], rows[1]);
        }
        let column = self.column(&rows, at / 4);
        match (access.cell, at % 4) {
            (Cell::U8, 0) => self.low_byte(column),
            (Cell::U8, byte) => {
                let shifted = self.shifted(VPSRLD, column, 8 * byte as u8);
                if byte == 3 { shifted } else { self.low_byte(shifted) }
            }
            _ => column,
        }
    }

    /// In each half, one column of the matrix that four rows of 32-bit lanes make.
    fn column(&mut self, rows: &[Source], number: u32) -> Source {
        let opcode = if number < 2 { VUNPCKLPS } else { VUNPCKHPS };
        let (first, second) = (self.two(opcode, rows[0], rows[1]), self.two(opcode, rows[2], rows[3]));
        self.two(if number.is_multiple_of(2) { VUNPCKLPD } else { VUNPCKHPD }, first, second)
    }

    pub fn write(&mut self, opcode: Opcode, value: Source, memory: Memory, immediate: Immediate) {
        let reg = Some(self.in_register(value));
        self.effect(Kind::Plain(Form { reg, immediate, ..Form::new(opcode, Source::Memory(memory)) }));
        self.epoch += 1;
    }

    /// Stores some bytes of a part, from an offset that is a multiple of the largest piece.
    fn write_bytes(&mut self, part: Source, from: u32, count: u32, memory: Memory) {
        let piece = 1 << count.ilog2();
        let index = |size: u32| Immediate::Byte((from % 16 / size) as u8);
        let (opcode, immediate) = match (piece, from % 16) {
            (32, _) => (VMOVUPS_STORE, Immediate::None),
            (16, _) if from == 16 => (VEXTRACTI128, Immediate::Byte(1)),
            (16, _) => (VMOVUPS_STORE.short(), Immediate::None),
            (8, 0) => (VMOVQ_STORE, Immediate::None),
            (8, _) => (VMOVHPS, Immediate::None),
            (4, 0) => (VMOVD, Immediate::None),
            (4, _) => (VPEXTRD, index(4)),
            (2, _) => (VPEXTRW, index(2)),
            _ => (VPEXTRB, index(1)),
        };
        let source = self.half(part, from >= 16 && piece < 16);
        self.write(opcode, source, memory, immediate);
        if piece < count {
            self.write_bytes(part, from + piece, count - piece, memory.plus(piece as i32));
        }
    }

    pub fn store(&mut self, access: Access, operands: &[Id]) {
        let values = &operands[access.operands()..];
        let Type::Lanes(width) = self.code.insts[values[0]].ty else {
            let inst = &self.code.insts[values[0]];
            if inst.op == Op::First && access.cell.bytes() <= self.code.insts[inst.args[0]].ty.width().bytes() {
                let (part, memory) = (self.parts(inst.args[0])[0], self.address(operands[0]).plus(access.offset));
                return self.write_bytes(part, 0, access.cell.bytes(), memory);
            }
            let (word, memory) = (Source::Value(self.word(values[0])), self.address(operands[0]).plus(access.offset));
            let opcode = match access.cell {
                Cell::I64 => MOV_STORE,
                Cell::U8 => MOV_STORE8,
                _ => MOV_STORE32,
            };
            return self.write(opcode, word, memory, Immediate::None);
        };
        let (size, columns) = (access.cell.bytes(), values.iter().map(|&value| self.parts(value)).collect::<Vec<_>>());
        for (at, lanes) in self.lanes_by_part(width).enumerate() {
            let parts: Vec<_> = columns.iter().map(|parts| parts[at]).collect();
            if access.is_contiguous() {
                let (packed, memory) =
                    (self.packed(parts[0], width, size), self.lane_address(access, operands, lanes.start));
                self.write_bytes(packed, 0, lanes.len() as u32 * size, memory.plus(access.offset));
                continue;
            }
            for (lane, position) in lanes.zip(0..) {
                let (record, from) = self.record(&parts, width, position);
                let memory = self.lane_address(access, operands, lane).plus(access.offset);
                self.write_bytes(record, from, size * parts.len() as u32, memory);
            }
        }
    }

    /// The low bytes of each lane, side by side.
    fn packed(&mut self, part: Source, width: Width, size: u32) -> Source {
        if size == width.bytes() {
            return part;
        }
        if width == Width::W16 {
            let bytes = self.two(VPACKUSWB, part, part);
            return self.vector(Form::new(VPERMQ, bytes).with_byte(IN_ORDER));
        }
        let size = size as usize;
        let places = self.constant(std::array::from_fn(|at| (at % 16 / size * 4 + at % 16 % size) as u8 % 16));
        let halves = self.two(VPSHUFB, part, places);
        let words = self.lanes_of(Width::W32, |word| word / size as u64 * 4 + word % size as u64);
        self.two(VPERMD, words, halves)
    }

    /// A register in which one lane of each part stand side by side, and the offset at which they start.
    fn record(&mut self, parts: &[Source], width: Width, lane: u32) -> (Source, u32) {
        let in_half = 16 / width.bytes();
        let (half, lane) = (lane / in_half * 16, lane % in_half);
        match *parts {
            [only] => (only, half + lane * width.bytes()),
            [a, b] if width == Width::W64 => (self.two(if lane == 0 { VUNPCKLPD } else { VUNPCKHPD }, a, b), half),
            [a, b] => (self.two(if lane < 2 { VUNPCKLPS } else { VUNPCKHPS }, a, b), half + lane % 2 * 8),
            _ => (self.column(&[parts[0], parts[1], parts[2], parts[parts.len() - 1]], lane), half),
        }
    }
}
