//! The operations on ints. Every fault is left to `arith`.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir;
use abreast_compiler::loops::Interval;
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
        let is_checked = self.needs_check(value);
        if is_checked && matches!(operation, ShiftLeft | ShiftRight | ShiftRightLogical) {
            let is_outside = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, b, 63);
            self.raise_if(is_outside, value, &[a, b]);
        }
        match operation {
            Add | Subtract | Multiply if is_checked => self.checked(value, operation, a, b),
            // A guard can tell that an index lies between its first and last value only if it does not wrap around.
            WrapAdd | WrapSubtract | WrapMultiply if let Some(refusal) = self.refusal.filter(|_| self.is_trying) => {
                let (result, overflows) = self.overflowing(value, operation, a, b);
                self.leave_if(overflows, refusal);
                result
            }
            Divide | Remainder => self.divide(value, operation, a, b),
            ShiftLeft => self.ins().ishl(a, b),
            ShiftRight => self.ins().sshr(a, b),
            ShiftRightLogical => self.ins().ushr(a, b),
            Add | WrapAdd => self.ins().iadd(a, b),
            Subtract | WrapSubtract => self.ins().isub(a, b),
            Multiply | WrapMultiply => self.ins().imul(a, b),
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

    /// Numbers that are not negative divide faster, and on many processors so do those of 32 bits.
    fn divide(&mut self, value: ir::Value, operation: Binary, a: Value, b: Value) -> Value {
        let (left, right) = (self.operand_range(value, 0), self.operand_range(value, 1));
        let is_small = |range: Interval| range.is_within(Interval::unsigned(32));
        if right.low > 0 && is_small(left) && is_small(right) {
            return self.divide_small(operation, a, b);
        } else if right.low == right.high && !self.function.can_raise(value) {
            return self.divide_as(operation, left.low < 0 || right.low < 0, a, b);
        }
        self.with_fast_path(value, Frequency::Rare, |translator, ways| {
            let below = translator.ins().iadd_imm_s(b, -1);
            let both = translator.ins().bor(a, below);
            let is_large = translator.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, both, i64::from(i32::MAX));
            let large = translator.new_block();
            translator.leave_if(is_large, large);
            let result = translator.divide_small(operation, a, b);
            translator.jump(ways.done, &[result]);
            translator.builder.switch_to_block(large);
            let successor = translator.ins().iadd_imm_s(b, 1);
            let is_special = translator.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, successor, 1);
            translator.leave_if(is_special, ways.slow);
            translator.divide_as(operation, true, a, b)
        })
    }

    fn divide_small(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|int| self.ins().ireduce(I32, int));
        let result = self.divide_as(operation, false, a, b);
        self.ins().uextend(I64, result)
    }

    fn divide_as(&mut self, operation: Binary, is_signed: bool, a: Value, b: Value) -> Value {
        match (operation, is_signed) {
            (Binary::Divide, true) => self.ins().sdiv(a, b),
            (Binary::Divide, false) => self.ins().udiv(a, b),
            (_, true) => self.ins().srem(a, b),
            (_, false) => self.ins().urem(a, b),
        }
    }

    /// The result of a sum, a difference or a product, and whether it has wrapped around.
    fn overflowing(&mut self, value: ir::Value, operation: Binary, a: Value, b: Value) -> (Value, Value) {
        let step = self.function.constant(self.function.insts[value].args[1]).map(|word| word as i64);
        let adds = matches!(operation, Binary::Add | Binary::WrapAdd);
        match (operation, step) {
            (Binary::Multiply | Binary::WrapMultiply, _) => self.ins().smul_overflow(a, b),
            // A constant moves the result one way, so one comparison tells if it has wrapped around.
            (_, Some(step)) => {
                let result = if adds { self.ins().iadd(a, b) } else { self.ins().isub(a, b) };
                let wrapped = if adds == (step >= 0) { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan };
                (result, self.ins().icmp(wrapped, result, a))
            }
            _ if adds => self.ins().sadd_overflow(a, b),
            _ => self.ins().ssub_overflow(a, b),
        }
    }

    fn checked(&mut self, value: ir::Value, operation: Binary, a: Value, b: Value) -> Value {
        let (result, overflows) = self.overflowing(value, operation, a, b);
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
