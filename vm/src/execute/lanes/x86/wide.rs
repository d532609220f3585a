//! The 512-bit registers of AVX-512.
//!
//! Most operations on lanes are the AVX2 ones in a longer encoding, so they are chosen by the same code, with the
//! lowering set to make *wide* parts. An operation with no such form works on 256-bit halves, and a vector is split
//! or joined where the two kinds meet. Masks stay vectors, as the IR has them.

use abreast_compiler::vector::code::{Change, Id, IntOp, Op, Type, Width};

use super::lower::{Lowering, Parts};
use super::vectors::{by_width, widening};
use crate::execute::x86::machine::{Class, Form, Immediate, Kind, MASK, Source, Value};
use crate::execute::x86::opcodes::*;

/// For `vpternlogd`: the bits of the second operand where the first has ones, and elsewhere those of the third.
const CHOOSE: u8 = 0xCA;

impl Lowering<'_> {
    /// Whether vectors of some lanes are kept in wide parts.
    pub fn is_wide(&self, width: Width) -> bool {
        self.has_wide_registers && self.code.lanes * width.bytes() >= 64
    }

    /// Does some work with wide parts, if a vector of those lanes has them.
    pub fn in_parts_of<T>(&mut self, width: Width, work: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.is_wide(width).then_some(width);
        let outer = std::mem::replace(&mut self.wide_lanes, inner);
        let result = work(self);
        self.wide_lanes = outer;
        result
    }

    /// Lowers an instruction to wide parts if it can, and tells whether it has.
    pub fn wide_instruction(&mut self, id: Id) -> bool {
        let inst = &self.code.insts[id];
        let operand = inst.args.last().map(|&last| self.code.insts[last].ty);
        match (inst.op, inst.ty, operand) {
            (Op::Store(access), _, Some(Type::Lanes(width)))
                if self.is_wide(width) && access.is_contiguous() && access.cell.bytes() == width.bytes() =>
            {
                let memory = self.address(inst.args[0]).plus(access.offset);
                for (part, offset) in self.wide_parts(inst.args[1]).into_iter().zip((0..).step_by(64)) {
                    self.write(VMOVUPS_STORE.widest(false), part, memory.plus(offset), Immediate::None);
                }
            }
            (Op::Change(change), Type::Lanes(to), Some(Type::Lanes(from))) if from > to && self.is_wide(from) => {
                let parts = self.wide_parts(inst.args[0]);
                self.values[id] = parts.into_iter().map(|part| self.narrow_wide(change, to, part)).collect();
            }
            (op, Type::Lanes(width), _)
                if self.is_wide(width)
                    && let Some(parts) = self.wide_result(id, op, width) =>
            {
                self.wide_values[id] = parts;
            }
            _ => return false,
        }
        true
    }

    fn wide_result(&mut self, id: Id, op: Op, width: Width) -> Option<Parts> {
        let args = &self.code.insts[id].args;
        Some(match op {
            Op::Int(IntOp::MultiplyHigh) if width == Width::W32 => return None,
            Op::Change(Change::Popcount) => return None,
            Op::Constant(_) => self.in_parts_of(width, |lowering| lowering.kept_constant(id, width)),
            Op::Change(change) if self.code.insts[args[0]].ty.width() < width => {
                let opcode = widening(change, width).widest(false);
                let halves = self.parts(args[0]);
                halves
                    .into_iter()
                    .map(|half| Source::Value(self.compute(Form::new(opcode, half), Class::Wide)))
                    .collect()
            }
            Op::Select => {
                let [masks, yes, no] = [0, 1, 2].map(|at| self.wide_parts(args[at]));
                let choose = |at: usize| {
                    let form = Form::new(VPTERNLOGD, no[at]).with_vvvv(self.in_register(yes[at])).with_byte(CHOOSE);
                    let form = form.tied_to(self.in_register(masks[at]));
                    Source::Value(self.compute(form, Class::Wide))
                };
                (0..masks.len()).map(choose).collect()
            }
            Op::Load(access) if access.is_contiguous() => {
                self.in_parts_of(width, |lowering| lowering.load(access, args, Type::Lanes(width)))
            }
            Op::Splat | Op::Int(_) | Op::Float(_) | Op::Change(_) => {
                self.in_parts_of(width, |lowering| lowering.vector_instruction(id, width))
            }
            _ => return None,
        })
    }

    /// The wide form of a 256-bit instruction on some lanes.
    pub fn wide_vector(&mut self, form: Form, width: Width) -> Value {
        let loads = [VMOVUPS_LOAD, VPMOVZXBQ, VPMOVSXDQ, VPMOVZXDQ].contains(&form.opcode);
        let wide = Form { opcode: form.opcode.widest(width == Width::W64 && !loads), ..form };
        let compares =
            [VCMPPS, VCMPPD, VPCMPEQW, VPCMPEQD, VPCMPEQQ, VPCMPGTW, VPCMPGTD, VPCMPGTQ].contains(&form.opcode);
        if compares {
            self.fresh(Kind::Mask(wide, by_width(width, [VPMOVM2W, VPMOVM2D, VPMOVM2Q])), Class::Wide)
        } else {
            self.compute(wide, Class::Wide)
        }
    }

    fn narrow_wide(&mut self, change: Change, to: Width, part: Source) -> Source {
        let form = match change {
            Change::FloatToInt => Form::new(VCVTTPD2DQ.widest(true), part),
            Change::DoubleToSingle => Form::new(VCVTPD2PS.widest(true), part),
            _ => Form::new(if to == Width::W32 { VPMOVQD } else { VPMOVDW }, Source::Result)
                .with_reg(self.in_register(part)),
        };
        Source::Value(self.compute(form, Class::Vector))
    }

    /// What clears the zero flag if two wide vectors have a bit in common.
    pub fn test_wide_lanes(&mut self, one: Id, other: Id) -> Form {
        let pairs = self.wide_parts(one).into_iter().zip(self.wide_parts(other));
        let mut all = None;
        for (one, other) in pairs {
            let form = Form::new(VPAND.widest(false), other).with_vvvv(self.in_register(one));
            let common = self.compute(form, Class::Wide);
            let join =
                |all| self.compute(Form::new(VPOR.widest(false), Source::Value(common)).with_vvvv(all), Class::Wide);
            all = Some(all.map_or(common, join));
        }
        let all = all.expect("a vector has parts");
        self.effect(Kind::Plain(Form::new(VPTESTMD, Source::Register(all)).with_vvvv(all).with_reg(MASK)));
        Form::new(KORTESTW, Source::Register(MASK)).with_reg(MASK)
    }

    fn wide_parts(&mut self, id: Id) -> Parts {
        self.in_parts_of(self.code.insts[id].ty.width(), |lowering| lowering.parts(id))
    }

    /// The wide parts of a vector that has been made in halves.
    pub fn joined(&mut self, id: Id) -> Parts {
        let halves = self.values[id].clone();
        let join = |pair: &[Source]| {
            let form = Form::new(VINSERTI64X4, pair[1]).with_vvvv(self.in_register(pair[0])).with_byte(1);
            Source::Value(self.compute(form, Class::Wide))
        };
        halves.chunks(2).map(join).collect()
    }

    /// The halves of a vector that has been made in wide parts.
    pub fn split(&mut self, id: Id) -> Parts {
        let mut halves = Parts::new();
        for part in self.wide_values[id].clone() {
            let form = Form::new(VEXTRACTI64X4, Source::Result).with_reg(self.in_register(part)).with_byte(1);
            halves.extend([part, Source::Value(self.compute(form, Class::Vector))]);
        }
        halves
    }
}
