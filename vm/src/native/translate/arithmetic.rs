//! The operations on ints. Every fault is left to `arith`.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir::{self, Op};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

use super::errands::Frequency;
use super::{Translator, type_of};

impl Translator<'_, '_> {
    pub(super) fn unary(&mut self, value: ir::Value, operation: Unary) -> Value {
        use Unary::*;
        let operand = self.function.insts[value].args[0];
        if operation == Reinterpret {
            return self.get(operand, type_of(self.function, value));
        }
        let int = self.get(operand, I64);
        match operation {
            Negate | Abs => {
                let is_least = self.ins().icmp_imm_s(IntCC::Equal, int, i64::MIN);
                self.raise_if(is_least, value, &[int]);
                if operation == Abs { self.ins().iabs(int) } else { self.ins().ineg(int) }
            }
            Not => self.ins().bxor_imm_u(int, 1),
            Complement => self.ins().bnot(int),
            Popcount => self.ins().popcnt(int),
            IntToFloat => self.ins().fcvt_from_sint(F64, int),
            IntToFloat32 => self.ins().fcvt_from_sint(F32, int),
            IntToChar | IntToUint8 => self.within(value, int, 0, u8::MAX.into()),
            IntToInt32 => self.within(value, int, i32::MIN.into(), i32::MAX.into()),
            IntToUint32 => self.within(value, int, 0, u32::MAX.into()),
            UnpackFloat32 => {
                let bits = self.ins().ireduce(I32, int);
                self.ins().bitcast(F32, MemFlagsData::new(), bits)
            }
            _ => self.perform(value, Frequency::Common),
        }
    }

    fn within(&mut self, value: ir::Value, int: Value, least: i64, most: i64) -> Value {
        let distance = self.ins().iadd_imm_s(int, -least);
        let is_outside = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, distance, most - least);
        self.raise_if(is_outside, value, &[int]);
        int
    }

    pub(super) fn binary(&mut self, value: ir::Value, operation: Binary) -> Value {
        use Binary::*;
        let [left, right] = self.function.insts[value].args[..] else { unreachable!("it has two operands") };
        let (a, b) = (self.get(left, I64), self.get(right, I64));
        let can_raise = self.function.can_raise(value);
        if can_raise && matches!(operation, ShiftLeft | ShiftRight | ShiftRightLogical) && !self.is_masked_count(right)
        {
            let is_outside = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, b, 63);
            self.raise_if(is_outside, value, &[a, b]);
        }
        match operation {
            Add | Subtract | Multiply => self.checked(value, operation, a, b),
            Divide | Remainder if can_raise => self.with_fast_path(value, Frequency::Rare, |translator, ways| {
                let successor = translator.ins().iadd_imm_s(b, 1);
                let is_special = translator.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, successor, 1);
                translator.leave_if(is_special, ways.slow);
                if operation == Divide { translator.ins().sdiv(a, b) } else { translator.ins().srem(a, b) }
            }),
            Divide => self.ins().sdiv(a, b),
            Remainder => self.ins().srem(a, b),
            ShiftLeft => self.ins().ishl(a, b),
            ShiftRight => self.ins().sshr(a, b),
            ShiftRightLogical => self.ins().ushr(a, b),
            WrapAdd => self.ins().iadd(a, b),
            WrapSubtract => self.ins().isub(a, b),
            WrapMultiply => self.ins().imul(a, b),
            And => self.ins().band(a, b),
            Or => self.ins().bor(a, b),
            Xor => self.ins().bxor(a, b),
            Min => self.ins().smin(a, b),
            Max => self.ins().smax(a, b),
            Equal => self.compare(IntCC::Equal, a, b),
            NotEqual => self.compare(IntCC::NotEqual, a, b),
            Less => self.compare(IntCC::SignedLessThan, a, b),
            LessEqual => self.compare(IntCC::SignedLessThanOrEqual, a, b),
            _ => self.perform(value, Frequency::Common),
        }
    }

    /// Whether a shift's count is spelled like `n & 63`.
    fn is_masked_count(&self, count: ir::Value) -> bool {
        let inst = &self.function.insts[count];
        inst.op == Op::Binary(Binary::And) && self.function.constant(inst.args[1]).is_some_and(|mask| mask < 64)
    }

    fn checked(&mut self, value: ir::Value, operation: Binary, a: Value, b: Value) -> Value {
        let step = self.function.constant(self.function.insts[value].args[1]).map(|word| word as i64);
        let (result, overflows) = match (operation, step) {
            (Binary::Multiply, _) => self.ins().smul_overflow(a, b),
            // A constant moves the result one way, so one comparison tells if it has wrapped around.
            (_, Some(step)) => {
                let adds = operation == Binary::Add;
                let result = if adds { self.ins().iadd(a, b) } else { self.ins().isub(a, b) };
                let wrapped = if adds == (step >= 0) { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan };
                (result, self.ins().icmp(wrapped, result, a))
            }
            (Binary::Add, None) => self.ins().sadd_overflow(a, b),
            _ => self.ins().ssub_overflow(a, b),
        };
        // The message names only the operator, so any operands that overflow will do, and the real ones need not be kept.
        let operands = [i64::MAX, if operation == Binary::Subtract { -2 } else { 2 }].map(|int| self.constant(int));
        self.raise_if(overflows, value, &operands);
        result
    }

    fn compare(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        let holds = self.ins().icmp(condition, a, b);
        self.ins().uextend(I64, holds)
    }

    pub(super) fn select(&mut self, value: ir::Value) -> Value {
        if self.function.is_float(value) {
            return self.float_select(value);
        }
        let [condition, then, otherwise] = [0, 1, 2].map(|at| self.operand(value, at));
        self.ins().select(condition, then, otherwise)
    }
}
