//! Quotients and remainders, by multiplying where the divisor is a constant, and in 32 bits where those will do.

use abreast_compiler::arith::Binary;
use abreast_compiler::ir;
use abreast_compiler::loops::Interval;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Translator;
use super::runtime_calls::Frequency;

impl Translator<'_, '_> {
    pub(super) fn divide(&mut self, value: ir::Value, operation: Binary, a: Value, b: Value) -> Value {
        let (left, right) = (self.operand_range(value, 0), self.operand_range(value, 1));
        if right.low == right.high && right.low > 0 {
            let quotient = self.quotient(a, left, right.low as u64);
            if operation == Binary::Divide {
                return quotient;
            }
            let multiple = self.times(quotient, right.low as i64);
            return self.ins().isub(a, multiple);
        }
        if right.low > 0 && left.union(right).is_within(Interval::unsigned(32)) {
            return self.divide_small(operation, a, b);
        }
        self.with_fast_path(value, Frequency::Rare, |translator, ways| {
            let (large, below) = (translator.new_block(), translator.ins().iadd_imm_s(b, -1));
            let both = translator.ins().bor(a, below);
            let is_large = translator.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, both, i64::from(i32::MAX));
            translator.leave_if(is_large, large);
            let result = translator.divide_small(operation, a, b);
            translator.jump(ways.done, &[result]);
            translator.builder.switch_to_block(large);
            let successor = translator.ins().iadd_imm_s(b, 1);
            let is_special = translator.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, successor, 1);
            translator.leave_if(is_special, ways.slow);
            if operation == Binary::Divide { translator.ins().sdiv(a, b) } else { translator.ins().srem(a, b) }
        })
    }

    fn divide_small(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|int| self.ins().ireduce(I32, int));
        let result = if operation == Binary::Divide { self.ins().udiv(a, b) } else { self.ins().urem(a, b) };
        self.ins().uextend(I64, result)
    }

    /// An int of some range over a positive constant, rounded toward zero.
    ///
    /// By Granlund and Montgomery, with `2^bits` the least power of two that is not below the divisor, multiplying by
    /// `2^(n + bits) / divisor + 1` and shifting right by `n + bits` divides every int whose size is at most `2^n`,
    /// but gives one too few if it is negative.
    pub(super) fn quotient(&mut self, int: Value, range: Interval, divisor: u64) -> Value {
        let bits = i64::from(divisor.next_power_of_two().ilog2());
        let factor = |n: i64| ((1u128 << (n + bits)) / u128::from(divisor) + 1) as i64;
        match (divisor.is_power_of_two(), range.low >= 0) {
            _ if divisor == 1 => int,
            (true, true) => self.ins().ushr_imm_u(int, bits),
            (true, false) => {
                let (biased, is_negative) = (self.ins().iadd_imm_s(int, divisor as i64 - 1), self.is_negative(int));
                let toward_zero = self.ins().select(is_negative, biased, int);
                self.ins().sshr_imm_u(toward_zero, bits)
            }
            (false, true) if range.is_within(Interval::unsigned(31)) && bits <= 32 => {
                let product = self.ins().imul_imm_s(int, factor(31));
                self.ins().ushr_imm_u(product, 31 + bits)
            }
            (false, true) => {
                let factor = self.constant(factor(63));
                let high = self.ins().umulhi(int, factor);
                self.ins().ushr_imm_u(high, bits - 1)
            }
            (false, false) => {
                // As a signed int the factor is 2^64 too small, which adding the int makes up for.
                let factor = self.constant(factor(63));
                let high = self.ins().smulhi(int, factor);
                let high = self.ins().iadd(high, int);
                let (low, sign) = (self.ins().sshr_imm_u(high, bits - 1), self.ins().ushr_imm_u(int, 63));
                self.ins().iadd(low, sign)
            }
        }
    }
}
