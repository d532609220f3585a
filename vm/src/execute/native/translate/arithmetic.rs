//! The operations on ints. Every fault is left to `arith`.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, MemFlagsData, Opcode, Value};

use super::runtime_calls::Frequency;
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
            IntToChar | IntToUint8 => {
                let is_outside = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, int, i64::from(u8::MAX));
                self.raise_if(is_outside, value, &[int]);
                int
            }
            IntToInt32 | IntToUint32 => {
                let low = self.ins().ireduce(I32, int);
                let kept =
                    if operation == IntToInt32 { self.ins().sextend(I64, low) } else { self.ins().uextend(I64, low) };
                let is_outside = self.ins().icmp(IntCC::NotEqual, kept, int);
                self.raise_if(is_outside, value, &[int]);
                int
            }
            UnpackFloat32 => {
                let bits = self.ins().ireduce(I32, int);
                self.ins().bitcast(F32, MemFlagsData::new(), bits)
            }
            _ => self.perform(value, Frequency::Common),
        }
    }

    pub(super) fn binary(&mut self, value: ir::Value, operation: Binary) -> Value {
        use Binary::*;
        let [left, right] = self.function.insts[value].args[..] else { unreachable!("it has two operands") };
        let (a, b) = (self.get(left, I64), self.get(right, I64));
        let is_checked = self.needs_check(value);
        if is_checked && matches!(operation, ShiftLeft | ShiftRight | ShiftRightLogical) {
            let is_outside = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, b, 63);
            self.raise_if(is_outside, value, &[a, b]);
        }
        match operation {
            Add | Subtract | Multiply if is_checked => self.checked(value, operation, a, b),
            // A guard can tell that an index lies between its first and last value only if it does not wrap around.
            WrapAdd | WrapSubtract | WrapMultiply
                if let Some(refusal) =
                    self.refusal.filter(|_| self.tried.is_some() && self.may_overflow(value, operation)) =>
            {
                self.overflowing(value, operation, a, b, |translator, wraps| translator.leave_if(wraps, refusal))
            }
            Divide | Remainder => self.divide(value, operation, a, b),
            ShiftLeft => self.ins().ishl(a, b),
            ShiftRight => self.ins().sshr(a, b),
            ShiftRightLogical => self.ins().ushr(a, b),
            Add | WrapAdd if let Some(word) = self.function.constant(right) => self.plus(a, word as i64),
            Subtract | WrapSubtract if let Some(word) = self.function.constant(right) => {
                self.plus(a, word.wrapping_neg() as i64)
            }
            Add | WrapAdd => self.ins().iadd(a, b),
            Subtract | WrapSubtract => self.ins().isub(a, b),
            Multiply | WrapMultiply if let Some(factor) = self.function.constant(right) => self.times(a, factor as i64),
            Multiply | WrapMultiply => self.ins().imul(a, b),
            And => self.ins().band(a, b),
            Or => self.ins().bor(a, b),
            Xor => self.ins().bxor(a, b),
            Min => self.ins().smin(a, b),
            Max => self.ins().smax(a, b),
            Equal => self.compare(IntCC::Equal, a, b),
            NotEqual => self.compare(IntCC::NotEqual, a, b),
            Less if self.bounds.is_unsigned(value) => self.compare(IntCC::UnsignedLessThan, a, b),
            LessEqual if self.bounds.is_unsigned(value) => self.compare(IntCC::UnsignedLessThanOrEqual, a, b),
            Less => self.compare(IntCC::SignedLessThan, a, b),
            LessEqual => self.compare(IntCC::SignedLessThanOrEqual, a, b),
            _ => self.perform(value, Frequency::Common),
        }
    }

    /// A sum, a difference or a product. `check` is to leave if its condition, that the result wraps around, holds.
    fn overflowing(
        &mut self,
        value: ir::Value,
        operation: Binary,
        a: Value,
        b: Value,
        check: impl FnOnce(&mut Self, Value),
    ) -> Value {
        let step = self.function.constant(self.function.insts[value].args[1]).map(|word| word as i64);
        let adds = matches!(operation, Binary::Add | Binary::WrapAdd);
        let (result, wraps) = match (operation, step) {
            (Binary::Multiply | Binary::WrapMultiply, _) => self.ins().smul_overflow(a, b),
            // With a constant, one comparison of the other operand tells.
            (_, Some(step)) => {
                let change = if adds { i128::from(step) } else { -i128::from(step) };
                let (beyond, end) =
                    if change >= 0 { (IntCC::SignedGreaterThan, i64::MAX) } else { (IntCC::SignedLessThan, i64::MIN) };
                let wraps = self.ins().icmp_imm_s(beyond, a, (i128::from(end) - change) as i64);
                check(self, wraps);
                return self.plus(a, change as i64);
            }
            _ if adds => self.ins().sadd_overflow(a, b),
            _ => self.ins().ssub_overflow(a, b),
        };
        check(self, wraps);
        result
    }

    fn checked(&mut self, value: ir::Value, operation: Binary, a: Value, b: Value) -> Value {
        self.overflowing(value, operation, a, b, |translator, wraps| {
            // The message names only the operator, so any operands that overflow will do, and the real ones need not be kept.
            let operands = [i64::MAX, if operation == Binary::Subtract { -2 } else { 2 }];
            translator.raise_with_if(wraps, value, |translator| operands.map(|int| translator.constant(int)).into());
        })
    }

    /// A product that wraps around.
    pub(super) fn times(&mut self, int: Value, factor: i64) -> Value {
        match factor as u64 {
            1 => int,
            power if power.is_power_of_two() => self.ins().ishl_imm_u(int, i64::from(power.ilog2())),
            _ => self.ins().imul_imm_s(int, factor),
        }
    }

    pub(super) fn plus(&mut self, int: Value, offset: i64) -> Value {
        let (base, own) = self.split_offset(int);
        match own.wrapping_add(offset) {
            _ if offset == 0 => int,
            0 => base,
            total => self.ins().iadd_imm_s(base, total),
        }
    }

    /// An int as another, and a constant that has been added to that.
    pub(super) fn split_offset(&self, int: Value) -> (Value, i64) {
        if let Some(InstructionData::Binary { opcode: Opcode::Iadd, args: [base, offset] }) = self.definition(int)
            && let Some(InstructionData::UnaryImm { opcode: Opcode::Iconst, imm }) = self.definition(offset)
        {
            return (base, imm.bits());
        }
        (int, 0)
    }

    pub(super) fn compare(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        let holds = self.ins().icmp(condition, a, b);
        self.ins().uextend(I64, holds)
    }

    pub(super) fn select(&mut self, value: ir::Value) -> Value {
        if self.function.is_float(value) {
            return self.float_select(value);
        }
        let [condition, then, otherwise] = [0, 1, 2].map(|at| self.operand(value, at));
        let args = &self.function.insts[value].args;
        match (self.function.constant(args[1]), self.function.constant(args[2])) {
            (Some(1), Some(0)) => condition,
            (Some(0), Some(1)) => {
                let fails = self.negated(condition);
                self.ins().uextend(I64, fails)
            }
            _ => self.ins().select(condition, then, otherwise),
        }
    }
}
