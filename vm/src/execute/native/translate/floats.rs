//! The operations on floats. One that is exact in either width is done in singles if its operands are `float32`s.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::ir::{self, Op};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

use super::runtime_calls::Frequency;
use super::{Translator, type_of};
use crate::execute::native::{elementary, glue};

/// It has no instruction for a minimum or a maximum by `arith`'s rule.
const IS_X86: bool = cfg!(target_arch = "x86_64");

fn condition_of(operation: Binary) -> Option<FloatCC> {
    match operation {
        Binary::FloatEqual => Some(FloatCC::Equal),
        Binary::FloatNotEqual => Some(FloatCC::NotEqual),
        Binary::FloatLess => Some(FloatCC::LessThan),
        Binary::FloatLessEqual => Some(FloatCC::LessThanOrEqual),
        _ => None,
    }
}

impl Translator<'_, '_> {
    pub(super) fn float_constant(&mut self, x: f64, ty: Type) -> Value {
        if ty == F32 { self.ins().f32const(x as f32) } else { self.ins().f64const(x) }
    }

    /// The narrowest type that holds each of the instruction's operands exactly.
    fn operand_width(&self, value: ir::Value) -> Type {
        let is_single = |&operand: &ir::Value| match self.function.constant(operand).map(f64::from_bits) {
            Some(x) => f64::from(x as f32) == x,
            None => type_of(self.function, operand) == F32,
        };
        if self.function.insts[value].args.iter().all(is_single) { F32 } else { F64 }
    }

    fn float_operand(&mut self, value: ir::Value, at: usize, ty: Type) -> Value {
        self.get(self.function.insts[value].args[at], ty)
    }

    pub(super) fn float_unary(&mut self, value: ir::Value, operation: Unary) -> Value {
        use Unary::*;
        let ty = match operation {
            SingleSqrt | FloatToFloat32 | PackFloat32 => F32,
            Sqrt => F64,
            _ => self.operand_width(value),
        };
        let x = self.float_operand(value, 0, ty);
        match operation {
            FloatNegate => self.ins().fneg(x),
            FloatAbs => self.ins().fabs(x),
            Sqrt | SingleSqrt => self.ins().sqrt(x),
            Floor => self.ins().floor(x),
            Ceil => self.ins().ceil(x),
            Trunc => self.ins().trunc(x),
            Round => {
                let nearly_half = if ty == F32 { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
                let nearly_half = self.float_constant(nearly_half, ty);
                let away = self.ins().fcopysign(nearly_half, x);
                let sum = self.ins().fadd(x, away);
                self.ins().trunc(sum)
            }
            IsNan => self.compare_floats(FloatCC::Unordered, x, x),
            IsInf => {
                let (size, infinity) = (self.ins().fabs(x), self.float_constant(f64::INFINITY, ty));
                self.compare_floats(FloatCC::Equal, size, infinity)
            }
            FloatToInt => self.with_fast_path(value, Frequency::Rare, |translator, ways| {
                let (size, limit) = (translator.ins().fabs(x), translator.float_constant(-(i64::MIN as f64), ty));
                let is_doubtful = translator.ins().fcmp(FloatCC::UnorderedOrGreaterThanOrEqual, size, limit);
                translator.leave_if(is_doubtful, ways.slow);
                translator.ins().fcvt_to_sint_sat(I64, x)
            }),
            FloatToFloat32 => x,
            PackFloat32 => {
                let bits = self.ins().bitcast(I32, MemFlagsData::new(), x);
                self.ins().uextend(I64, bits)
            }
            _ => self.call_elementary(value),
        }
    }

    pub(super) fn float_binary(&mut self, value: ir::Value, operation: Binary) -> Value {
        use Binary::*;
        let ty = match operation {
            SingleAdd | SingleSubtract | SingleMultiply | SingleDivide => F32,
            FloatAdd | FloatSubtract | FloatMultiply | FloatDivide => F64,
            _ => self.operand_width(value),
        };
        let [x, y] = [0, 1].map(|at| self.float_operand(value, at, ty));
        match operation {
            FloatAdd | SingleAdd => self.ins().fadd(x, y),
            FloatSubtract | SingleSubtract => self.ins().fsub(x, y),
            FloatMultiply | SingleMultiply => self.ins().fmul(x, y),
            FloatDivide | SingleDivide => self.ins().fdiv(x, y),
            FloatMin | FloatMax if IS_X86 => self.extreme(value, operation == FloatMin, [x, y]),
            FloatMin => self.ins().fmin(x, y),
            FloatMax => self.ins().fmax(x, y),
            _ if let Some(condition) = condition_of(operation) => self.compare_floats(condition, x, y),
            _ => self.call_elementary(value),
        }
    }

    fn call_elementary(&mut self, value: ir::Value) -> Value {
        let inst = &self.function.insts[value];
        let Some(address) = elementary::address_of(inst.op) else { return self.perform(value, Frequency::Common) };
        let arguments: Vec<_> = inst.args.iter().map(|&operand| self.get(operand, F64)).collect();
        let signature =
            glue::signature(self.links.code.isa().default_call_conv(), &[F64; 2][..arguments.len()], &[F64]);
        let (signature, address) = (self.builder.import_signature(signature), self.constant(address as i64));
        let call = self.ins().call_indirect(signature, address, &arguments);
        self.builder.inst_results(call)[0]
    }

    /// `x` if it is strictly the lesser, or the greater, and otherwise `y`. That is one instruction on x86.
    fn first_if_beyond(&mut self, is_min: bool, x: Value, y: Value) -> Value {
        let (less, more) = if is_min { (x, y) } else { (y, x) };
        let is_beyond = self.ins().fcmp(FloatCC::LessThan, less, more);
        self.ins().select(is_beyond, x, y)
    }

    /// The least or the greatest of two floats, by `arith`'s rule and with no branch.
    fn extreme(&mut self, value: ir::Value, is_min: bool, [x, y]: [Value; 2]) -> Value {
        let other = self.first_if_beyond(is_min, y, x);
        match self.function.constant(self.function.insts[value].args[1]).map(f64::from_bits) {
            Some(bound) if bound.abs() > 0.0 => return other,
            // Adding 0.0 changes only -0.0.
            Some(bound) if bound.to_bits() == 0 => return if is_min { other } else { self.ins().fadd(other, y) },
            _ => {}
        }
        // The two choices differ only for zeros and NaN. Joining their bits is right, but for the sign of a maximum.
        let one = self.first_if_beyond(is_min, x, y);
        // A running maximum waits for itself, so there a branch that only NaN takes beats the longer way below.
        let is_running =
            self.function.insts[value].args.iter().any(|&operand| self.function.insts[operand].op == Op::Parameter);
        if !is_min && is_running {
            let (ty, done) = (self.builder.func.dfg.value_type(x), self.new_block());
            let is_nan = self.ins().fcmp(FloatCC::Unordered, one, other);
            self.escape_if(is_nan, |translator| {
                let nan = translator.float_constant(f64::NAN, ty);
                translator.jump(done, &[nan]);
            });
            let common = self.ins().band(one, other);
            self.jump(done, &[common]);
            self.builder.switch_to_block(done);
            return self.builder.append_block_param(done, ty);
        }
        let joined = self.ins().bor(one, other);
        if is_min {
            return joined;
        }
        // Their difference is 0.0, or for two zeros -0.0, which makes 0.0 of -0.0.
        let difference = self.ins().bxor(one, other);
        self.ins().fsub(joined, difference)
    }

    pub(super) fn float_select(&mut self, value: ir::Value) -> Value {
        let (args, ty) = (&self.function.insts[value].args, type_of(self.function, value));
        let (test, [then, otherwise]) = (&self.function.insts[args[0]], [1, 2].map(|at| self.get(args[at], ty)));
        let condition = self.get(args[0], I64);
        match test.op {
            Op::Binary(Binary::FloatLess) if test.args[..] == [args[1], args[2]] => {
                self.first_if_beyond(true, then, otherwise)
            }
            Op::Binary(Binary::FloatLess) if test.args[..] == [args[2], args[1]] => {
                self.first_if_beyond(false, then, otherwise)
            }
            _ => self.ins().select(condition, then, otherwise),
        }
    }

    fn compare_floats(&mut self, condition: FloatCC, x: Value, y: Value) -> Value {
        let holds = self.ins().fcmp(condition, x, y);
        self.ins().uextend(I64, holds)
    }
}
