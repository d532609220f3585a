//! The instructions for operations on lanes.

use abreast_compiler::vector::code::{Cell, Change, FloatOp, Id, IntOp, Layout, Op, Scalar, Width};
use smallvec::smallvec;

use super::Request;
use super::lower::{Lowering, Parts, WORKSPACE};
use crate::execute::x86::machine::{Class, Form, Immediate, Source, Value};
use crate::execute::x86::opcodes::*;

/// Puts the 64-bit quarters of a register in order, after an instruction that has packed each half by itself.
pub const IN_ORDER: u8 = 0b11_01_10_00;

/// The choice for 16, 32 and 64 bits.
pub fn by_width<T: Copy>(width: Width, choices: [T; 3]) -> T {
    choices[width.bytes().ilog2() as usize - 1]
}

fn by_float(width: Width, single: Opcode, double: Opcode) -> Opcode {
    if width == Width::W64 { double } else { single }
}

/// What makes lanes of some width from ones half as wide.
pub fn widening(change: Change, to: Width) -> Opcode {
    match change {
        Change::SignExtend => by_float(to, VPMOVSXWD, VPMOVSXDQ),
        Change::ZeroExtend => by_float(to, VPMOVZXWD, VPMOVZXDQ),
        Change::IntToFloat => VCVTDQ2PD,
        _ => VCVTPS2PD,
    }
}

impl Lowering<'_> {
    pub fn vector(&mut self, form: Form) -> Source {
        Source::Value(match self.wide_lanes {
            Some(width) if form.opcode.is_long => self.wide_vector(form, width),
            _ => self.compute(form, Class::Vector),
        })
    }

    pub fn one(&mut self, opcode: Opcode, a: Source) -> Source {
        self.vector(Form::new(opcode, a))
    }

    fn two_form(&mut self, opcode: Opcode, a: Source, b: Source) -> Form {
        Form { vvvv: Some(self.in_register(a)), ..Form::new(opcode, b) }
    }

    pub fn two(&mut self, opcode: Opcode, a: Source, b: Source) -> Source {
        let form = self.two_form(opcode, a, b);
        self.vector(form)
    }

    pub fn two_with(&mut self, opcode: Opcode, a: Source, b: Source, byte: u8) -> Source {
        let form = self.two_form(opcode, a, b);
        self.vector(form.with_byte(byte))
    }

    pub fn shifted(&mut self, opcode: Opcode, a: Source, count: u8) -> Source {
        let source = Source::Register(self.in_register(a));
        self.vector(Form::new(opcode, source).with_byte(count))
    }

    /// The low or the high 128 bits of a part, in the low bits of a register.
    pub fn half(&mut self, part: Source, is_high: bool) -> Source {
        if !is_high {
            return part;
        }
        let form = Form { reg: Some(self.in_register(part)), ..Form::new(VEXTRACTI128, Source::Result) };
        self.vector(form.with_byte(1))
    }

    /// One lane of a part. One of 32 bits is extended with zeros.
    pub fn lane_as_word(&mut self, part: Source, width: Width, lane: u32) -> Value {
        let in_half = 16 / width.bytes();
        let half = self.half(part, lane >= in_half);
        let reg = Some(self.in_register(half));
        let form = match lane % in_half {
            0 => Form::new(by_float(width, VMOVD, VMOVQ_TO_WORD), Source::Result),
            lane => Form::new(by_float(width, VPEXTRD, VPEXTRQ), Source::Result).with_byte(lane as u8),
        };
        self.compute(Form { reg, ..form }, Class::Word)
    }

    pub fn vector_instruction(&mut self, id: Id, width: Width) -> Parts {
        let inst = &self.code.insts[id];
        match (inst.op, &inst.args[..]) {
            (Op::Splat, &[word]) => smallvec![self.splat(word, width); self.part_count(width)],
            (Op::Int(op), &[a, b]) => {
                let count = self.code.constant(b).map(|count| count.min(255) as u8);
                self.each_pair(a, b, |lowering, a, b| lowering.int(op, width, a, b, count))
            }
            (Op::Float(op), &[a, b]) => self.each_pair(a, b, |lowering, a, b| lowering.float(op, width, a, b)),
            (Op::Change(change), &[a]) => self.change(change, a, width),
            (Op::Select, &[mask, yes, no]) => {
                let mut masks = self.parts(mask).into_iter();
                self.each_pair(no, yes, |lowering, no, yes| {
                    let immediate =
                        masks.next().map_or(Immediate::None, |mask| Immediate::Register(lowering.in_register(mask)));
                    let form = lowering.two_form(by_width(width, [VPBLENDVB, VBLENDVPS, VBLENDVPD]), no, yes);
                    lowering.vector(Form { immediate, ..form })
                })
            }
            (Op::Fold(op), &[total, floats]) => smallvec![self.fold(op, total, floats, width); self.part_count(width)],
            (Op::LaneByLane(scalar), operands) => self.lane_by_lane(scalar, operands),
            (op, _) => unreachable!("{op:?} gives no lanes"),
        }
    }

    fn each_pair(&mut self, a: Id, b: Id, mut apply: impl FnMut(&mut Self, Source, Source) -> Source) -> Parts {
        let pairs = self.parts(a).into_iter().zip(self.parts(b));
        pairs.map(|(a, b)| apply(self, a, b)).collect()
    }

    fn splat(&mut self, word: Id, width: Width) -> Source {
        let (inst, opcode) = (&self.code.insts[word], by_width(width, [VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ]));
        // No store comes between a load and its splat.
        if let Op::Load(access) = inst.op
            && access.layout == Layout::One
            && access.cell != Cell::U8
            && access.cell.bytes() >= width.bytes()
        {
            let memory = self.address(inst.args[0]).plus(access.offset);
            return self.one(opcode, Source::Memory(memory));
        }
        let word = Source::Value(self.word(word));
        let low = self.one(VMOVQ_FROM_WORD, word);
        self.one(opcode, low)
    }

    /// `count` is the second operand, if that is a constant.
    fn int(&mut self, op: IntOp, width: Width, a: Source, b: Source, count: Option<u8>) -> Source {
        use IntOp::*;
        let opcodes = match (op, count) {
            (ShiftLeft, Some(count)) => return self.shifted(by_width(width, [VPSLLW, VPSLLD, VPSLLQ]), a, count),
            (ShiftRightLogical, Some(count)) => {
                return self.shifted(by_width(width, [VPSRLW, VPSRLD, VPSRLQ]), a, count);
            }
            (ShiftRight, Some(count)) => return self.shifted(by_width(width, [VPSRAW, VPSRAD, VPSRAD]), a, count),
            (Less, _) => return self.two(by_width(width, [VPCMPGTW, VPCMPGTD, VPCMPGTQ]), b, a),
            (MultiplyHigh, _) if width == Width::W32 => {
                let a_odd = self.shifted(VPSRLQ, a, 32);
                let b_odd = if count.is_some() { b } else { self.shifted(VPSRLQ, b, 32) };
                let (even, odd) = (self.two(VPMULUDQ, a, b), self.two(VPMULUDQ, a_odd, b_odd));
                let even = self.shifted(VPSRLQ, even, 32);
                return self.two_with(VPBLENDD, even, odd, 0b1010_1010);
            }
            (Add, _) => [VPADDW, VPADDD, VPADDQ],
            (Subtract, _) => [VPSUBW, VPSUBD, VPSUBQ],
            (Multiply, _) => [VPMULLW, VPMULLD, VPMULLD],
            (MultiplyHigh, _) => [VPMULHUW; 3],
            (MultiplySignedHalves, _) => [VPMULDQ; 3],
            (MultiplyUnsignedHalves, _) => [VPMULUDQ; 3],
            (And, _) => [VPAND; 3],
            (AndNot, _) => [VPANDN; 3],
            (Or, _) => [VPOR; 3],
            (Xor, _) => [VPXOR; 3],
            (ShiftLeft, _) => [VPSLLVD, VPSLLVD, VPSLLVQ],
            (ShiftRightLogical, _) => [VPSRLVD, VPSRLVD, VPSRLVQ],
            (ShiftRight, _) => [VPSRAVD; 3],
            (Min, _) => [VPMINSW, VPMINSD, VPMINSD],
            (Max, _) => [VPMAXSW, VPMAXSD, VPMAXSD],
            (Equal, _) => [VPCMPEQW, VPCMPEQD, VPCMPEQQ],
            (Divide | Below, _) => unreachable!("lanes have no {op:?}"),
        };
        self.two(by_width(width, opcodes), a, b)
    }

    fn float(&mut self, op: FloatOp, width: Width, a: Source, b: Source) -> Source {
        use FloatOp::*;
        // Only the second operand can be a constant in memory.
        let is_reversed = matches!(a, Source::Constant(_)) && !matches!(op, Subtract | Divide | Lesser | Greater);
        let (a, b) = if is_reversed { (b, a) } else { (a, b) };
        let mut compare = |predicate| self.two_with(by_float(width, VCMPPS, VCMPPD), a, b, predicate);
        let (single, double) = match op {
            Equal => return compare(0),
            Less => return compare(if is_reversed { 14 } else { 1 }),
            LessEqual => return compare(if is_reversed { 13 } else { 2 }),
            Unordered => return compare(3),
            NotEqual => return compare(4),
            Add => (VADDPS, VADDPD),
            Subtract => (VSUBPS, VSUBPD),
            Multiply => (VMULPS, VMULPD),
            Divide => (VDIVPS, VDIVPD),
            Lesser => (VMINPS, VMINPD),
            Greater => (VMAXPS, VMAXPD),
        };
        self.two(by_float(width, single, double), a, b)
    }

    fn change(&mut self, change: Change, id: Id, width: Width) -> Parts {
        use Change::*;
        let (parts, from) = (self.parts(id), self.code.insts[id].ty.width());
        if from < width {
            let (opcode, count) = (widening(change, width), self.part_count(width));
            let widen = |at: usize| {
                // All the lanes of a splat are alike.
                let half = self.half(parts[at / 2], at % 2 == 1 && self.code.insts[id].op != Op::Splat);
                self.one(opcode, half)
            };
            return (0..count).map(widen).collect();
        }
        if from > width {
            return parts.chunks(2).map(|pair| self.narrow(change, width, pair[0], pair[pair.len() - 1])).collect();
        }
        let round = |lowering: &mut Self, part, mode: u8| {
            const QUIETLY: u8 = 8;
            lowering.vector(Form::new(by_float(width, VROUNDPS, VROUNDPD), part).with_byte(QUIETLY | mode))
        };
        let change_part = |part| match change {
            Sqrt => self.one(by_float(width, VSQRTPS, VSQRTPD), part),
            Floor => round(self, part, 1),
            Ceil => round(self, part, 2),
            Trunc => round(self, part, 3),
            IntToFloat => self.one(VCVTDQ2PS, part),
            FloatToInt => self.one(VCVTTPS2DQ, part),
            _ => self.popcount(part),
        };
        parts.into_iter().map(change_part).collect()
    }

    /// One part from two.
    fn narrow(&mut self, change: Change, width: Width, low: Source, high: Source) -> Source {
        let packed = match (change, width) {
            (Change::FloatToInt | Change::DoubleToSingle, _) => {
                let opcode = if change == Change::FloatToInt { VCVTTPD2DQ } else { VCVTPD2PS };
                let [low, high] = [low, high].map(|part| self.one(opcode, part));
                return if self.code.lanes == 4 { low } else { self.two_with(VINSERTI128, low, high, 1) };
            }
            (_, Width::W32) => self.two_with(VSHUFPS, low, high, 0b10_00_10_00),
            (Change::Pack, _) => self.two(VPACKSSDW, low, high),
            _ => {
                let kept = self.lanes_of(Width::W32, |_| 0xFFFF);
                let [low, high] = [low, high].map(|part| self.two(VPAND, part, kept));
                self.two(VPACKUSDW, low, high)
            }
        };
        self.vector(Form::new(VPERMQ, packed).with_byte(IN_ORDER))
    }

    /// Looks each four bits up in a table, and adds up the bytes.
    fn popcount(&mut self, part: Source) -> Source {
        let table = self.constant(std::array::from_fn(|at| (at % 16).count_ones() as u8));
        let (nibbles, zeros) = (self.constant([0x0F; 32]), self.constant([0; 32]));
        let [low, high] = [part, self.shifted(VPSRLW, part, 4)].map(|bits| {
            let nibble = self.two(VPAND, bits, nibbles);
            self.two(VPSHUFB, table, nibble)
        });
        let counts = self.two(VPADDB, low, high);
        self.two(VPSADBW, counts, zeros)
    }

    fn fold(&mut self, op: FloatOp, total: Id, floats: Id, width: Width) -> Source {
        let opcode = if op == FloatOp::Add { by_float(width, VADDSS, VADDSD) } else { by_float(width, VMULSS, VMULSD) };
        let (mut total, parts, in_half) = (self.parts(total)[0], self.parts(floats), 16 / width.bytes());
        for lane in 0..self.code.lanes {
            let mut float = self.half(parts[(lane / in_half / 2) as usize], lane / in_half % 2 == 1);
            let first_word = (lane % in_half * width.bytes() / 4) as u8;
            if first_word > 0 {
                float = self.vector(Form::new(VPSHUFD.short(), float).with_byte(first_word | (first_word + 1) << 2));
            }
            total = self.two(opcode, total, float);
        }
        total
    }

    /// What clears the zero flag if two vectors have a bit in common.
    pub fn test_lanes(&mut self, one: Id, other: Id) -> Form {
        let (width, constant) = (self.code.insts[one].ty.width(), self.code.constant(other));
        let parts = if constant.is_some() {
            self.parts(one)
        } else {
            self.each_pair(one, other, |lowering, a, b| lowering.two(VPAND, a, b))
        };
        let all =
            parts[1..].iter().fold(parts[0], |all, &part| if part == all { all } else { self.two(VPOR, all, part) });
        let all = self.in_register(all);
        let form = match constant {
            Some(bits) if bits == width.sign() && width != Width::W16 => {
                Form::new(by_float(width, VTESTPS, VTESTPD), Source::Register(all))
            }
            Some(_) => Form::new(VPTEST, self.parts(other)[0]),
            None => Form::new(VPTEST, Source::Register(all)),
        };
        let opcode = if self.code.lanes * width.bytes() < 32 { form.opcode.short() } else { form.opcode };
        Form { reg: Some(all), opcode, ..form }
    }

    /// Writes the operands side by side, and finds the results in the place of the last.
    fn lane_by_lane(&mut self, scalar: Scalar, operands: &[Id]) -> Parts {
        let parts: Vec<_> = operands.iter().flat_map(|&operand| self.parts(operand)).collect();
        let start = WORKSPACE.plus(self.frame.operands);
        for (&part, offset) in parts.iter().zip((0..).step_by(32)) {
            self.write(VMOVUPS_STORE, part, start.plus(offset), Immediate::None);
        }
        self.request(Request::EachLane(scalar));
        let last = parts.len() - self.part_count(Width::W64)..parts.len();
        last.map(|part| self.one(VMOVUPS_LOAD, Source::Memory(start.plus(32 * part as i32)))).collect()
    }
}
