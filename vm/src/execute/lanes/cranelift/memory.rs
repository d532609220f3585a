//! The instructions for loads of lanes, and for stores. None touches a byte outside its cells or their windows.
//!
//! Lanes that are not contiguous are loaded and stored one by one. Where a window allows it, one load of 16 bytes for
//! each lane and a transposition serve several fields. Cells move as floats where they can, because a float goes
//! straight between memory and a vector register, with its bits unchanged.

use abreast_compiler::vector::code::{Access, Cell, Id, Layout, Type, Width};
use cranelift_codegen::ir::types::{F32, F32X4, F64, F64X2, I8X16, I16X8, I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::control::Translator;
use super::parts::{Known, Parts, floats, lanes_in_part};
use super::{PART_BYTES, VALID};

/// A word and an offset.
type Address = (Value, i32);

impl Translator<'_, '_> {
    fn lane_address(&mut self, access: Access, operands: &[Id], lane: u32) -> Address {
        let key = || Known::Address(access.layout, [operands[0], operands[1]], lane);
        let base = match access.layout {
            Layout::Strided(stride) => return (self.word(operands[0]), access.offset + lane as i32 * stride),
            Layout::One => self.word(operands[0]),
            Layout::Stepped if lane == 0 => self.word(operands[0]),
            Layout::Stepped => self.once(key(), |translator| {
                let (previous, _) = translator.lane_address(access, operands, lane - 1);
                let stride = translator.word(operands[1]);
                translator.ins().iadd(previous, stride)
            }),
            Layout::Indexed(scale) => {
                self.once(key(), |translator| translator.indexed(operands[0], operands[1], scale, lane))
            }
        };
        (base, access.offset)
    }

    fn indexed(&mut self, base: Id, indexes: Id, scale: u8, lane: u32) -> Value {
        let width = self.width_of(indexes);
        let part = self.int_parts(indexes)[(lane / lanes_in_part(width)) as usize];
        let mut offset = self.ins().extractlane(part, (lane % lanes_in_part(width)) as u8);
        if width != Width::W64 {
            offset = self.ins().sextend(I64, offset);
        }
        if scale > 1 {
            offset = self.ins().ishl_imm_u(offset, i64::from(scale.ilog2()));
        }
        if self.code.constant(base) == Some(0) {
            return offset;
        }
        let base = self.word(base);
        self.ins().iadd(base, offset)
    }

    /// The first lane of each part.
    fn first_lanes(&self, width: Width) -> impl Iterator<Item = u32> + use<> {
        (0..self.code.lanes).step_by(lanes_in_part(width) as usize)
    }

    // Loads.

    pub fn load(&mut self, access: Access, operands: &[Id], width: Width) -> Parts {
        let firsts = self.first_lanes(width);
        let load_part = |first: u32| match access.window {
            _ if access.is_contiguous() => {
                let address = self.lane_address(access, operands, first);
                self.load_contiguous(access.cell, address, width)
            }
            Some(window) => self.load_by_window(access, operands, first, window, width),
            None => self.gather(access, operands, first, width),
        };
        firsts.map(load_part).collect()
    }

    fn load_contiguous(&mut self, cell: Cell, (base, offset): Address, width: Width) -> Value {
        let bytes = match (cell, width) {
            (Cell::U8, Width::W16) => return self.ins().uload8x8(VALID, base, offset),
            (Cell::U8, Width::W32) => {
                let four = self.ins().load(F32, VALID, base, offset);
                self.ins().scalar_to_vector(F32X4, four)
            }
            (Cell::U8, Width::W64) => {
                let two = self.ins().uload16(I32, VALID, base, offset);
                self.ins().scalar_to_vector(I32X4, two)
            }
            (Cell::I32, Width::W64) => return self.ins().sload32x2(VALID, base, offset),
            (Cell::U32, Width::W64) => return self.ins().uload32x2(VALID, base, offset),
            _ => return self.ins().load(floats(width), VALID, base, offset),
        };
        let mut part = self.cast(bytes, I8X16);
        for _ in 0..width.bytes().ilog2() {
            part = self.ins().uwiden_low(part);
        }
        part
    }

    fn gather(&mut self, access: Access, operands: &[Id], first: u32, width: Width) -> Value {
        let load_cell = |translator: &mut Self, lane: u32| {
            let (base, offset) = translator.lane_address(access, operands, first + lane);
            match access.cell {
                Cell::U8 => translator.ins().uload8(I32, VALID, base, offset),
                Cell::I64 => translator.ins().load(F64, VALID, base, offset),
                _ => translator.ins().load(F32, VALID, base, offset),
            }
        };
        let cell = load_cell(self, 0);
        let mut part = self.ins().scalar_to_vector(if access.cell == Cell::U8 { I32X4 } else { floats(width) }, cell);
        for lane in 1..lanes_in_part(width) {
            let cell = load_cell(self, lane);
            part = self.ins().insertlane(part, cell, lane as u8);
        }
        part
    }

    fn load_by_window(&mut self, access: Access, operands: &[Id], first: u32, window: i32, width: Width) -> Value {
        let at = (access.offset - window) as u32;
        let row = |translator: &mut Self, lane: u32| {
            let (base, offset) = translator.lane_address(Access { offset: window, ..access }, operands, first + lane);
            translator.once(Known::Window(base, offset), |translator| translator.ins().load(I8X16, VALID, base, offset))
        };
        // The first lane's window may hold the bytes of all four.
        if let (Cell::U8, Layout::Strided(stride @ 1..=5)) = (access.cell, access.layout)
            && at + 3 * (stride as u32) < PART_BYTES
        {
            let row = row(self, 0);
            let spread = self.shuffle(row, row, 1, |byte| at + byte / 4 * stride as u32);
            return self.byte_of_lanes(spread, 0);
        }
        let rows: Parts = (0..lanes_in_part(width)).map(|lane| row(self, lane)).collect();
        let column = self.column(&rows, at / width.bytes());
        if access.cell == Cell::U8 { self.byte_of_lanes(column, at % 4) } else { column }
    }

    /// One byte of each 32-bit lane.
    fn byte_of_lanes(&mut self, part: Value, byte: u32) -> Value {
        let mut part = self.cast(part, I32X4);
        if byte > 0 {
            let count = self.ins().iconst(I32, i64::from(8 * byte));
            part = self.ins().ushr(part, count);
        }
        let lowest = self.filled(I32X4, 0xFF);
        self.ins().band(part, lowest)
    }

    // Stores.

    pub fn store(&mut self, access: Access, operands: &[Id]) {
        let values = &operands[access.operands()..];
        match self.code.insts[values[0]].ty {
            Type::Word => self.store_word(access, operands[0], values[0]),
            Type::Lanes(width) if access.is_contiguous() => self.store_contiguous(access, operands, values[0], width),
            Type::Lanes(width) => self.scatter(access, operands, values, width),
        }
        self.known.clear();
    }

    fn store_word(&mut self, access: Access, base: Id, word: Id) {
        let (base, word) = (self.word(base), self.word(word));
        match access.cell {
            Cell::U8 => self.ins().istore8(VALID, word, base, access.offset),
            Cell::I64 => self.ins().store(VALID, word, base, access.offset),
            _ => self.ins().istore32(VALID, word, base, access.offset),
        };
    }

    fn store_contiguous(&mut self, access: Access, operands: &[Id], value: Id, width: Width) {
        let size = access.cell.bytes();
        for (mut part, first) in self.int_parts(value).into_iter().zip(self.first_lanes(width)) {
            if size < width.bytes() {
                // The low bytes of each lane, side by side.
                part = self.shuffle(part, part, 1, |byte| (byte / size * width.bytes() + byte % size) % PART_BYTES);
            }
            let address = self.lane_address(access, operands, first);
            self.write_bytes(part, 0, size * lanes_in_part(width), address);
        }
    }

    fn scatter(&mut self, access: Access, operands: &[Id], values: &[Id], width: Width) {
        let fields: Vec<_> = values.iter().map(|&value| self.int_parts(value)).collect();
        for (at, first) in self.first_lanes(width).enumerate() {
            let parts: Parts = fields.iter().map(|parts| parts[at]).collect();
            for lane in 0..lanes_in_part(width) {
                let (record, from) = self.record(&parts, width, lane);
                let address = self.lane_address(access, operands, first + lane);
                self.write_bytes(record, from, access.cell.bytes() * parts.len() as u32, address);
            }
        }
    }

    /// A part in which one lane of each of some parts stand side by side, and the offset at which they start.
    fn record(&mut self, parts: &[Value], width: Width, lane: u32) -> (Value, u32) {
        match *parts {
            [only] => (only, lane * width.bytes()),
            [a, b] if width == Width::W32 => (self.interleave(a, b, width, lane / 2), lane % 2 * 8),
            [a, b, c] => (self.column(&[a, b, c, c], lane), 0),
            _ => (self.column(parts, lane), 0),
        }
    }

    /// Stores some bytes of a part, from an offset that is a multiple of the largest piece.
    fn write_bytes(&mut self, part: Value, from: u32, count: u32, (base, offset): Address) {
        let size = 1 << count.ilog2();
        let mut piece = part;
        if size < PART_BYTES {
            let pieces = self.cast(part, [I8X16, I16X8, F32X4, F64X2][count.ilog2() as usize]);
            piece = self.ins().extractlane(pieces, (from / size) as u8);
        }
        self.ins().store(VALID, piece, base, offset);
        if size < count {
            self.write_bytes(part, from + size, count - size, (base, offset + size as i32));
        }
    }
}
