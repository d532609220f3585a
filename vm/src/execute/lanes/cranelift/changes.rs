//! The instructions for operations on one vector. Widening makes two parts of one, and narrowing one of two.

use abreast_compiler::vector::code::{Change, Id, Width};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I32, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::control::Translator;
use super::parts::{Parts, floats, ints};

impl Translator<'_, '_> {
    pub fn change(&mut self, change: Change, id: Id, width: Width) -> Parts {
        use Change::*;
        let from = self.width_of(id);
        let takes_floats = matches!(change, Sqrt | Floor | Ceil | Trunc | FloatToInt | SingleToDouble | DoubleToSingle);
        let parts = self.parts(id, if takes_floats { floats(from) } else { ints(from) });
        if from < width {
            parts.into_iter().flat_map(|part| self.widen(change, part)).collect()
        } else if from > width {
            parts.chunks(2).map(|pair| self.narrow(change, [pair[0], pair[1]], width)).collect()
        } else {
            parts.into_iter().map(|part| self.change_in_place(change, part)).collect()
        }
    }

    pub fn sign_extended(&mut self, part: Value) -> [Value; 2] {
        [self.ins().swiden_low(part), self.ins().swiden_high(part)]
    }

    pub fn zero_extended(&mut self, part: Value) -> [Value; 2] {
        [self.ins().uwiden_low(part), self.ins().uwiden_high(part)]
    }

    fn widen(&mut self, change: Change, part: Value) -> [Value; 2] {
        match change {
            Change::SignExtend => self.sign_extended(part),
            Change::ZeroExtend => self.zero_extended(part),
            // Only the low half of a part becomes doubles in one step.
            _ => [part, self.interleave(part, part, Width::W64, 1)].map(|half| {
                if change == Change::IntToFloat {
                    let half = self.cast(half, I32X4);
                    let wide = self.ins().swiden_low(half);
                    self.ins().fcvt_from_sint(F64X2, wide)
                } else {
                    let half = self.cast(half, F32X4);
                    self.ins().fvpromote_low(half)
                }
            }),
        }
    }

    fn narrow(&mut self, change: Change, pair: [Value; 2], width: Width) -> Value {
        let [low, high] = match change {
            Change::DoubleToSingle => pair.map(|part| self.ins().fvdemote(part)),
            // On x86, Cranelift converts doubles only as these three instructions together.
            Change::FloatToInt => pair.map(|part| {
                let (wide, zeros) = (self.ins().fcvt_to_sint_sat(I64X2, part), self.filled(I64X2, 0));
                self.ins().snarrow(wide, zeros)
            }),
            Change::Pack if width == Width::W16 => return self.ins().snarrow(pair[0], pair[1]),
            _ => return self.every_other(pair[0], pair[1], width, 0),
        };
        self.interleave(low, high, Width::W64, 0)
    }

    fn change_in_place(&mut self, change: Change, part: Value) -> Value {
        match change {
            Change::Sqrt => self.ins().sqrt(part),
            Change::Floor => self.ins().floor(part),
            Change::Ceil => self.ins().ceil(part),
            Change::Trunc => self.ins().trunc(part),
            Change::IntToFloat => self.ins().fcvt_from_sint(F32X4, part),
            Change::FloatToInt => self.ins().fcvt_to_sint_sat(I32X4, part),
            Change::Popcount => self.popcount(part),
            _ => unreachable!("{change:?} changes the width"),
        }
    }

    /// Counts the bits of each byte, and adds each lane's counts up in its lowest byte.
    fn popcount(&mut self, part: Value) -> Value {
        let bytes = self.cast(part, I8X16);
        let counts = self.ins().popcnt(bytes);
        let mut sums = self.cast(counts, I64X2);
        for bits in [32, 16, 8] {
            let count = self.ins().iconst(I32, bits);
            let upper = self.ins().ushr(sums, count);
            sums = self.ins().iadd(sums, upper);
        }
        let lowest = self.filled(I64X2, 0xFF);
        self.ins().band(sums, lowest)
    }
}
