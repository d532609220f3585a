//! The operations that the processor does itself. What it has no instruction for, and every fault, is left to `arith`.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir::{self, Op};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, MemFlagsData, Opcode, Value};

use super::errands::Frequency;
use super::{Translator, type_of};

impl Translator<'_, '_> {
    pub(super) fn unary(&mut self, value: ir::Value, operation: Unary) -> Value {
        use Unary::*;
        let operand = self.function.insts[value].args[0];
        if operation == Reinterpret {
            return self.get(operand, type_of(self.function, value));
        }
        // Cranelift drops whichever of these is not used.
        let (int, x) = (self.get(operand, I64), self.get(operand, F64));
        match operation {
            Negate | Abs => {
                let is_least = self.ins().icmp_imm_s(IntCC::Equal, int, i64::MIN);
                self.raise_if(is_least, value, &[int]);
                if operation == Abs { self.ins().iabs(int) } else { self.ins().ineg(int) }
            }
            Not => self.ins().bxor_imm_u(int, 1),
            Complement => self.ins().bnot(int),
            Popcount => self.ins().popcnt(int),
            FloatNegate => self.ins().fneg(x),
            FloatAbs => self.ins().fabs(x),
            Sqrt => self.ins().sqrt(x),
            Floor => self.ins().floor(x),
            Ceil => self.ins().ceil(x),
            Trunc => self.ins().trunc(x),
            Round => {
                let nearly_half = self.ins().f64const(0.5f64.next_down());
                let away = self.ins().fcopysign(nearly_half, x);
                let sum = self.ins().fadd(x, away);
                self.ins().trunc(sum)
            }
            IsNan => self.compare_floats(FloatCC::Unordered, x, x),
            IsInf => {
                let (size, infinity) = (self.ins().fabs(x), self.ins().f64const(f64::INFINITY));
                self.compare_floats(FloatCC::Equal, size, infinity)
            }
            IntToFloat => self.ins().fcvt_from_sint(F64, int),
            IntToFloat32 => {
                let narrow = self.ins().fcvt_from_sint(F32, int);
                self.ins().fpromote(F64, narrow)
            }
            FloatToInt => self.with_fast_path(value, Frequency::Rare, |translator, ways| {
                let (size, limit) = (translator.ins().fabs(x), translator.ins().f64const(-(i64::MIN as f64)));
                let is_doubtful = translator.ins().fcmp(FloatCC::UnorderedOrGreaterThanOrEqual, size, limit);
                translator.leave_if(is_doubtful, ways.slow);
                translator.ins().fcvt_to_sint_sat(I64, x)
            }),
            FloatToFloat32 => {
                let narrow = self.in_singles(x).unwrap_or_else(|| self.ins().fdemote(F32, x));
                self.ins().fpromote(F64, narrow)
            }
            IntToChar | IntToUint8 => self.within(value, int, 0, u8::MAX.into()),
            IntToInt32 => self.within(value, int, i32::MIN.into(), i32::MAX.into()),
            IntToUint32 => self.within(value, int, 0, u32::MAX.into()),
            PackFloat32 => {
                let narrow = self.ins().fdemote(F32, x);
                let bits = self.ins().bitcast(I32, MemFlagsData::new(), narrow);
                self.ins().uextend(I64, bits)
            }
            UnpackFloat32 => {
                let bits = self.ins().ireduce(I32, int);
                let narrow = self.ins().bitcast(F32, MemFlagsData::new(), bits);
                self.ins().fpromote(F64, narrow)
            }
            _ => self.perform(value, Frequency::Common),
        }
    }

    /// Rounding the result of one of these operations on two singles gives what the operation on singles does.
    fn in_singles(&mut self, x: Value) -> Option<Value> {
        use Opcode::{Fadd, Fdiv, Fmul, Fsub, Sqrt};
        Some(match self.definition(x)? {
            InstructionData::Binary { opcode: opcode @ (Fadd | Fsub | Fmul | Fdiv), args: [a, b] } => {
                let (a, b) = (self.as_single(a)?, self.as_single(b)?);
                let (inst, graph) = self.ins().Binary(opcode, F32, a, b);
                graph.first_result(inst)
            }
            InstructionData::Unary { opcode: Sqrt, arg } => {
                let single = self.as_single(arg)?;
                self.ins().sqrt(single)
            }
            _ => return None,
        })
    }

    fn as_single(&mut self, x: Value) -> Option<Value> {
        match self.definition(x)? {
            InstructionData::Unary { opcode: Opcode::Fpromote, arg } => Some(arg),
            InstructionData::Unary { opcode: Opcode::Fneg, arg } => self.as_single(arg).map(|x| self.ins().fneg(x)),
            InstructionData::UnaryIeee64 { imm, .. } => {
                let double = f64::from_bits(imm.bits());
                (f64::from(double as f32) == double).then(|| self.ins().f32const(double as f32))
            }
            _ => None,
        }
    }

    fn definition(&self, x: Value) -> Option<InstructionData> {
        let graph = &self.builder.func.dfg;
        graph.value_def(x).inst().map(|inst| graph.insts[inst])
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
        let (a, b, x, y) = (self.get(left, I64), self.get(right, I64), self.get(left, F64), self.get(right, F64));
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
            FloatAdd => self.ins().fadd(x, y),
            FloatSubtract => self.ins().fsub(x, y),
            FloatMultiply => self.ins().fmul(x, y),
            FloatDivide => self.ins().fdiv(x, y),
            FloatMin => self.ins().fmin(x, y),
            FloatMax => self.ins().fmax(x, y),
            FloatEqual => self.compare_floats(FloatCC::Equal, x, y),
            FloatNotEqual => self.compare_floats(FloatCC::NotEqual, x, y),
            FloatLess => self.compare_floats(FloatCC::LessThan, x, y),
            FloatLessEqual => self.compare_floats(FloatCC::LessThanOrEqual, x, y),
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

    fn compare_floats(&mut self, condition: FloatCC, x: Value, y: Value) -> Value {
        let holds = self.ins().fcmp(condition, x, y);
        self.ins().uextend(I64, holds)
    }
}
