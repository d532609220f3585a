//! The instructions that give words.

use abreast_compiler::vector::code::{Cell, Id, Inst, IntOp, Op, Width};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value};

use super::VALID;
use super::control::Translator;

impl Translator<'_, '_> {
    pub fn word(&mut self, id: Id) -> Value {
        match self.code.constant(id) {
            Some(word) => self.ins().iconst(I64, word as i64),
            None => self.values[id][0],
        }
    }

    /// A word that is 0 or 1, as the comparison from which it was extended if there is one.
    pub fn condition(&mut self, id: Id) -> Value {
        let word = self.word(id);
        let graph = &self.builder.func.dfg;
        match graph.value_def(word).inst().map(|inst| graph.insts[inst]) {
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => arg,
            _ => word,
        }
    }

    pub fn word_instruction(&mut self, inst: &Inst) -> Value {
        match (inst.op, &inst.args[..]) {
            (Op::Workspace, _) => self.workspace,
            (Op::Table(words), _) => self.ins().iconst(I64, words.as_ptr().expose_provenance() as i64),
            (Op::Load(access), &[base]) => {
                let base = self.word(base);
                match access.cell {
                    Cell::U8 => self.ins().uload8(I64, VALID, base, access.offset),
                    Cell::I32 => self.ins().sload32(VALID, base, access.offset),
                    Cell::U32 => self.ins().uload32(VALID, base, access.offset),
                    _ => self.ins().load(I64, VALID, base, access.offset),
                }
            }
            (Op::First, &[lanes]) => {
                let part = self.int_parts(lanes)[0];
                let lane = self.ins().extractlane(part, 0);
                if self.width_of(lanes) == Width::W64 { lane } else { self.ins().sextend(I64, lane) }
            }
            (Op::Any, &[one, other]) => {
                let common = self.common_bits(one, other);
                let holds = self.ins().vany_true(common);
                self.ins().uextend(I64, holds)
            }
            (Op::Select, &[condition, yes, no]) => {
                let (condition, yes, no) = (self.condition(condition), self.word(yes), self.word(no));
                self.ins().select(condition, yes, no)
            }
            (Op::Int(op), &[a, b]) => self.on_words(op, a, b),
            (op, _) => unreachable!("{op:?} gives no word"),
        }
    }

    fn on_words(&mut self, op: IntOp, a: Id, b: Id) -> Value {
        use IntOp::*;
        let power = self.code.constant(b).filter(|word| word.is_power_of_two()).map(u64::ilog2);
        let (a, b) = (self.word(a), self.word(b));
        match op {
            // A shift can become part of an address.
            Multiply if let Some(power) = power => self.ins().ishl_imm_u(a, i64::from(power)),
            // The divisor is positive wherever the quotient is used, and no other may trap.
            Divide => {
                let one = self.ins().iconst(I64, 1);
                let divisor = self.ins().smax(b, one);
                self.ins().sdiv(a, divisor)
            }
            ShiftLeft | ShiftRightLogical | ShiftRight => self.shift_by(op, a, b),
            Equal | Less | Below => {
                let holds = self.on_ints(op, a, b);
                self.ins().uextend(I64, holds)
            }
            _ => self.on_ints(op, a, b),
        }
    }

    /// The operations that Cranelift has for words and for parts alike.
    pub fn on_ints(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        match op {
            IntOp::Add => self.ins().iadd(a, b),
            IntOp::Subtract => self.ins().isub(a, b),
            IntOp::Multiply => self.ins().imul(a, b),
            IntOp::And => self.ins().band(a, b),
            IntOp::AndNot => self.ins().band_not(b, a),
            IntOp::Or => self.ins().bor(a, b),
            IntOp::Xor => self.ins().bxor(a, b),
            IntOp::Min => self.ins().smin(a, b),
            IntOp::Max => self.ins().smax(a, b),
            IntOp::Equal => self.ins().icmp(IntCC::Equal, a, b),
            IntOp::Less => self.ins().icmp(IntCC::SignedLessThan, a, b),
            IntOp::Below => self.ins().icmp(IntCC::UnsignedLessThan, a, b),
            _ => unreachable!("{op:?} is not one instruction"),
        }
    }

    /// Shifts an int, or all the lanes of a part, by one count. Cranelift takes the count modulo the width.
    pub fn shift_by(&mut self, op: IntOp, a: Value, count: Value) -> Value {
        match op {
            IntOp::ShiftLeft => self.ins().ishl(a, count),
            IntOp::ShiftRightLogical => self.ins().ushr(a, count),
            _ => self.ins().sshr(a, count),
        }
    }
}
