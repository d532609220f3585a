//! Vectors as lists of parts, and the moves of lanes between parts.
//!
//! Every part is full. Cranelift's vectors have types and the vector IR's have none, so a part keeps the type with
//! which it was made, and each use casts it, which costs nothing.

use abreast_compiler::vector::code::{Id, Layout, Op, Width};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I16X8, I32X4, I64X2};
use cranelift_codegen::ir::{ConstantData, Endianness, InstBuilder, MemFlagsData, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::PART_BYTES;
use super::control::Translator;

pub type Parts = SmallVec<[Value; 4]>;

/// Work that the loads or stores of neighbouring fields have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Known {
    /// A lane's address, from the operands that give it.
    Address(Layout, [Id; 2], u32),
    /// The 16 bytes at an address and an offset.
    Window(Value, i32),
    Shuffle(Value, Value, [u8; 16]),
}

pub fn ints(width: Width) -> Type {
    match width {
        Width::W16 => I16X8,
        Width::W32 => I32X4,
        Width::W64 => I64X2,
    }
}

pub fn floats(width: Width) -> Type {
    if width == Width::W64 { F64X2 } else { F32X4 }
}

/// How many lanes a part has.
pub fn lanes_in_part(width: Width) -> u32 {
    PART_BYTES / width.bytes()
}

impl Translator<'_, '_> {
    pub fn width_of(&self, id: Id) -> Width {
        self.code.insts[id].ty.width()
    }

    pub fn part_count(&self, width: Width) -> usize {
        (self.code.lanes / lanes_in_part(width)) as usize
    }

    pub fn cast(&mut self, part: Value, ty: Type) -> Value {
        if self.builder.func.dfg.value_type(part) == ty {
            return part;
        }
        self.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), part)
    }

    /// A part whose lanes a function gives.
    fn lanes_of(&mut self, ty: Type, lane: impl Fn(u64) -> u64) -> Value {
        let size = ty.lane_type().bytes() as usize;
        let bytes: [u8; 16] = std::array::from_fn(|at| lane((at / size) as u64).to_le_bytes()[at % size]);
        let constant = self.builder.func.dfg.constants.insert(ConstantData::from(&bytes[..]));
        self.ins().vconst(ty, constant)
    }

    /// A part with the same low bits in every lane.
    pub fn filled(&mut self, ty: Type, word: u64) -> Value {
        self.lanes_of(ty, |_| word)
    }

    /// A vector's parts, in a type of its width. A constant is made anew for each use, so that it never takes a
    /// register for long.
    pub fn parts(&mut self, id: Id, ty: Type) -> Parts {
        let count = self.part_count(self.width_of(id));
        match self.code.insts[id].op {
            Op::Constant(word) => smallvec![self.filled(ty, word); count],
            Op::Steps(step) => {
                let firsts = (0..self.code.lanes.into()).step_by(ty.lane_count() as usize);
                firsts.map(|first: u64| self.lanes_of(ty, |lane| (first + lane).wrapping_mul(step))).collect()
            }
            _ => self.values[id].clone().into_iter().map(|part| self.cast(part, ty)).collect(),
        }
    }

    pub fn int_parts(&mut self, id: Id) -> Parts {
        self.parts(id, ints(self.width_of(id)))
    }

    /// Whether all the lanes of a vector are sure to be alike.
    pub fn is_uniform(&self, id: Id) -> bool {
        matches!(self.code.insts[id].op, Op::Constant(_) | Op::Splat)
    }

    pub fn once(&mut self, key: Known, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let value = compute(self);
        self.known.insert(key, value);
        value
    }

    /// Sees two parts as one row of elements of `size` bytes. Element `n` of the result is the row's `source(n)`.
    pub fn shuffle(&mut self, a: Value, b: Value, size: u32, source: impl Fn(u32) -> u32) -> Value {
        let places = std::array::from_fn(|at| (source(at as u32 / size) * size + at as u32 % size) as u8);
        self.once(Known::Shuffle(a, b, places), |translator| {
            let first = translator.cast(a, I8X16);
            let second = if a == b { first } else { translator.cast(b, I8X16) };
            let mask = translator.builder.func.dfg.immediates.push(ConstantData::from(&places[..]));
            translator.ins().shuffle(first, second, mask)
        })
    }

    /// The lanes of one half of each part, in turns. Half 0 is the low one.
    pub fn interleave(&mut self, a: Value, b: Value, width: Width, half: u32) -> Value {
        let count = lanes_in_part(width);
        self.shuffle(a, b, width.bytes(), |lane| lane % 2 * count + half * count / 2 + lane / 2)
    }

    /// Every other lane of two parts, from lane 0 or 1 on.
    pub fn every_other(&mut self, a: Value, b: Value, width: Width, first: u32) -> Value {
        self.shuffle(a, b, width.bytes(), |lane| 2 * lane + first)
    }

    /// One column of the matrix whose rows are two parts of 64-bit lanes, or four of 32-bit lanes.
    pub fn column(&mut self, rows: &[Value], number: u32) -> Value {
        if let [a, b] = *rows {
            return self.interleave(a, b, Width::W64, number);
        }
        let upper = self.interleave(rows[0], rows[1], Width::W32, number / 2);
        let lower = self.interleave(rows[2], rows[3], Width::W32, number / 2);
        self.interleave(upper, lower, Width::W64, number % 2)
    }
}
