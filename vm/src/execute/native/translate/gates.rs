//! The two steps of a loop's gate: whether to try lanes, and the call of the kernel, by its shortcut if that is open.

use std::mem::offset_of;

use abreast_compiler::id::Id;
use abreast_compiler::ir;
use abreast_compiler::loops::Test;
use abreast_compiler::vector::workspace::{ROUNDS, WORDS};
use abreast_compiler::vector::{Kernel, KernelId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_codegen::isa::CallConv;

use super::Translator;
use super::runtime_calls::Frequency;
use crate::execute::lanes::Shortcut;
use crate::execute::native::glue::{self, TRUSTED, field};

/// This many instructions of a loop count as a unit of fuel when they run on lanes.
const INSTRUCTIONS_FOR_A_UNIT: u64 = 128;

/// It is an instruction's last operand.
pub fn kernel_of(function: &ir::Function, value: ir::Value) -> KernelId {
    let number = function.insts[value].args.last().and_then(|&last| function.constant(last));
    KernelId(number.expect("a gate names its kernel") as u32)
}

impl Translator<'_, '_> {
    pub(super) fn least_distance(&mut self, value: ir::Value) -> Value {
        let state = &self.executable.kernels[kernel_of(self.function, value)];
        let address = self.constant(Self::address_of(&state.least_distance));
        self.read(address, 0)
    }

    pub(super) fn run_lanes(&mut self, value: ir::Value) -> Value {
        let (id, words) = (kernel_of(self.function, value), self.operand(value, 0));
        let kernel = &self.executable.program.loops.kernels[id];
        self.with_fast_path(value, Frequency::Common, |translator, ways| {
            let [bound, counter] =
                [Kernel::BOUND_WORD, kernel.counter_word].map(|word| translator.read(words, 8 * word as i32));
            let (low, high) = if kernel.counted.step > 0 { (counter, bound) } else { (bound, counter) };
            let is_over = translator.ins().icmp(IntCC::SignedGreaterThanOrEqual, low, high);
            translator.leave_if(is_over, ways.slow);
            // A last round that this leaves out runs as a scalar.
            let distance = translator.ins().isub(high, low);
            let distance = translator.ins().iadd_imm_u(distance, i64::from(kernel.counted.test == Test::BelowOrAt));
            let rounds = match kernel.counted.step.unsigned_abs() {
                1 => distance,
                step => {
                    let step = translator.constant(step as i64);
                    translator.ins().udiv(distance, step)
                }
            };

            let shortcuts = translator.read_context(field!(shortcuts));
            let shortcut = translator.ins().iadd_imm_u(shortcuts, (id.index() * size_of::<Shortcut>()) as i64);
            let most = translator.read(shortcut, offset_of!(Shortcut, most_rounds) as i32);
            let is_closed = translator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, rounds, most);
            translator.leave_if(is_closed, ways.slow);
            let weight = kernel.weight.next_power_of_two().min(INSTRUCTIONS_FOR_A_UNIT);
            let cost = translator.ins().ushr_imm_u(rounds, i64::from((INSTRUCTIONS_FOR_A_UNIT / weight).ilog2()));
            let fuel = translator.builder.use_var(translator.fuel);
            let is_poll_due = translator.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, fuel, 0);
            translator.leave_if(is_poll_due, ways.slow);

            let [entry, workspace] = [offset_of!(Shortcut, entry), offset_of!(Shortcut, workspace)]
                .map(|at| translator.read(shortcut, at as i32));
            translator.ins().store(TRUSTED, words, workspace, WORDS);
            translator.ins().store(TRUSTED, rounds, workspace, ROUNDS);
            let (left, none) = (translator.ins().isub(fuel, cost), translator.constant(0));
            let left = translator.ins().smax(left, none);
            translator.builder.def_var(translator.fuel, left);
            let signature = translator.builder.import_signature(glue::signature(CallConv::SystemV, &[I64], &[I32]));
            let call = translator.ins().call_indirect(signature, entry, &[workspace]);
            let exit = translator.builder.inst_results(call)[0];
            translator.leave_if(exit, ways.slow);
            translator.read(words, 8 * Kernel::BOUND_WORD as i32)
        })
    }
}
