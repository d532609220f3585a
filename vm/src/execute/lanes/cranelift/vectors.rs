//! The instructions for arithmetic on lanes.

use abreast_compiler::vector::code::{FloatOp, Id, Inst, IntOp, Op, Width};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I32X4};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use smallvec::smallvec;

use super::control::Translator;
use super::parts::{Parts, floats, ints, lanes_in_part};

impl Translator<'_, '_> {
    pub fn vector_instruction(&mut self, inst: &Inst, width: Width) -> Parts {
        use IntOp::*;
        let ty = ints(width);
        match (inst.op, &inst.args[..]) {
            (Op::Splat, &[word]) => {
                let word = self.word(word);
                let lane = if width == Width::W64 { word } else { self.ins().ireduce(ty.lane_type(), word) };
                smallvec![self.ins().splat(ty, lane); self.part_count(width)]
            }
            (Op::Int(op @ (ShiftLeft | ShiftRightLogical | ShiftRight)), &[a, b]) => self.shift(op, a, b, width),
            (Op::Int(MultiplyHigh), &[a, b]) => self.each_pair(a, b, ty, |translator, a, b| {
                let [low, high] = translator.whole_products(a, b, Self::zero_extended);
                translator.every_other(low, high, width, 1)
            }),
            (Op::Int(MultiplySignedHalves), &[a, b]) => self.multiply_halves(a, b, Self::sign_extended),
            (Op::Int(MultiplyUnsignedHalves), &[a, b]) => self.multiply_halves(a, b, Self::zero_extended),
            (Op::Int(op), &[a, b]) => self.each_pair(a, b, ty, |translator, a, b| translator.on_ints(op, a, b)),
            (Op::Float(op), &[a, b]) => {
                self.each_pair(a, b, floats(width), |translator, a, b| translator.on_floats(op, a, b))
            }
            (Op::Change(change), &[a]) => self.change(change, a, width),
            (Op::Select, &[mask, yes, no]) => {
                let [masks, yes, no] = [mask, yes, no].map(|id| self.parts(id, ty));
                (0..masks.len()).map(|at| self.ins().bitselect(masks[at], yes[at], no[at])).collect()
            }
            (Op::Fold(op), &[total, terms]) => smallvec![self.fold(op, total, terms, width); self.part_count(width)],
            (op, _) => unreachable!("{op:?} gives no lanes"),
        }
    }

    fn each_pair(&mut self, a: Id, b: Id, ty: Type, apply: impl Fn(&mut Self, Value, Value) -> Value) -> Parts {
        let pairs = self.parts(a, ty).into_iter().zip(self.parts(b, ty));
        pairs.map(|(a, b)| apply(self, a, b)).collect()
    }

    /// A part that has a bit set if two vectors have one in common.
    pub fn common_bits(&mut self, one: Id, other: Id) -> Value {
        if self.is_uniform(other) {
            let (parts, wanted) = (self.int_parts(one), self.int_parts(other)[0]);
            let all = self.union(&parts);
            let is_every_bit = self.code.constant(other) == Some(self.width_of(other).ones());
            return if is_every_bit { all } else { self.ins().band(all, wanted) };
        }
        let parts = if one == other {
            self.int_parts(one)
        } else {
            self.each_pair(one, other, ints(self.width_of(one)), |translator, a, b| translator.ins().band(a, b))
        };
        self.union(&parts)
    }

    fn union(&mut self, parts: &[Value]) -> Value {
        parts[1..].iter().fold(parts[0], |all, &part| self.ins().bor(all, part))
    }

    // Ints.

    /// The products of two parts' lanes, as two parts of the next width up.
    fn whole_products(&mut self, a: Value, b: Value, extend: fn(&mut Self, Value) -> [Value; 2]) -> [Value; 2] {
        let (a, b) = (extend(self, a), extend(self, b));
        [0, 1].map(|half| self.ins().imul(a[half], b[half]))
    }

    /// A vector of 64-bit lanes has an even number of parts, and the low halves of each two fill one.
    fn multiply_halves(&mut self, a: Id, b: Id, extend: fn(&mut Self, Value) -> [Value; 2]) -> Parts {
        let (a, b, mut products) = (self.int_parts(a), self.int_parts(b), Parts::new());
        for (a, b) in a.chunks(2).zip(b.chunks(2)) {
            let [a, b] = [a, b].map(|pair| {
                let halves = self.every_other(pair[0], pair[1], Width::W32, 0);
                self.cast(halves, I32X4)
            });
            products.extend(self.whole_products(a, b, extend));
        }
        products
    }

    fn shift(&mut self, op: IntOp, a: Id, counts: Id, width: Width) -> Parts {
        let (ty, most) = (ints(width), u64::from(width.bits() - 1));
        match self.code.constant(counts) {
            Some(count) if count > most && op != IntOp::ShiftRight => {
                smallvec![self.filled(ty, 0); self.part_count(width)]
            }
            Some(count) => {
                let count = self.ins().iconst(I32, count.min(most) as i64);
                self.int_parts(a).into_iter().map(|part| self.shift_by(op, part, count)).collect()
            }
            None => {
                let is_uniform = self.is_uniform(counts);
                let shift = |translator: &mut Self, part, counts| {
                    if is_uniform {
                        let count = translator.ins().extractlane(counts, 0);
                        translator.shift_by(op, part, count)
                    } else {
                        translator.shift_each_lane(op, part, counts, width)
                    }
                };
                self.each_pair(a, counts, ty, |translator, part, counts| {
                    if op == IntOp::ShiftRight {
                        let most = translator.filled(ty, most);
                        let counts = translator.ins().umin(counts, most);
                        return shift(translator, part, counts);
                    }
                    let (high_bits, zeros) = (translator.filled(ty, !most), translator.filled(ty, 0));
                    let excess = translator.ins().band(counts, high_bits);
                    let is_in_range = translator.ins().icmp(IntCC::Equal, excess, zeros);
                    let shifted = shift(translator, part, counts);
                    translator.ins().band(shifted, is_in_range)
                })
            }
        }
    }

    /// Cranelift has no shift with a count for each lane.
    fn shift_each_lane(&mut self, op: IntOp, part: Value, counts: Value, width: Width) -> Value {
        let mut result = part;
        for lane in 0..lanes_in_part(width) as u8 {
            let [int, count] = [part, counts].map(|part| self.ins().extractlane(part, lane));
            let shifted = self.shift_by(op, int, count);
            result = self.ins().insertlane(result, shifted, lane);
        }
        result
    }

    // Floats.

    fn on_floats(&mut self, op: FloatOp, a: Value, b: Value) -> Value {
        match op {
            FloatOp::Add => self.ins().fadd(a, b),
            FloatOp::Subtract => self.ins().fsub(a, b),
            FloatOp::Multiply => self.ins().fmul(a, b),
            FloatOp::Divide => self.ins().fdiv(a, b),
            // Cranelift's `fmin` and `fmax` treat NaN and zeros otherwise. This form is one instruction on x86.
            FloatOp::Lesser | FloatOp::Greater => {
                let (low, high) = if op == FloatOp::Lesser { (a, b) } else { (b, a) };
                let mask = self.ins().fcmp(FloatCC::LessThan, low, high);
                let mask = self.cast(mask, self.builder.func.dfg.value_type(a));
                self.ins().bitselect(mask, a, b)
            }
            FloatOp::Equal => self.ins().fcmp(FloatCC::Equal, a, b),
            FloatOp::NotEqual => self.ins().fcmp(FloatCC::NotEqual, a, b),
            FloatOp::Less => self.ins().fcmp(FloatCC::LessThan, a, b),
            FloatOp::LessEqual => self.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            FloatOp::Unordered => self.ins().fcmp(FloatCC::Unordered, a, b),
        }
    }

    /// Only sums and products are folded, and Cranelift spells those alike for scalars and vectors.
    fn fold(&mut self, op: FloatOp, total: Id, terms: Id, width: Width) -> Value {
        let ty = floats(width);
        let first = self.parts(total, ty)[0];
        let mut total = self.ins().extractlane(first, 0);
        for part in self.parts(terms, ty) {
            for lane in 0..lanes_in_part(width) as u8 {
                let term = self.ins().extractlane(part, lane);
                total = self.on_floats(op, total, term);
            }
        }
        self.ins().splat(ty, total)
    }
}
