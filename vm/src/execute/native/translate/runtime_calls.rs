//! The code that makes a runtime call, and that joins one to a fast path.

use abreast_compiler::interface::HostId;
use abreast_compiler::ir::{self, Op};
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, FuncRef, InstBuilder, Value};

use super::{Translator, word_type};
use crate::execute::native::glue::{self, field};
use crate::execute::native::runtime_call::{RuntimeCall, Work, server};
use crate::execute::{DECLINED, QuickCall, Routine};

#[derive(Clone, Copy, PartialEq)]
pub enum Frequency {
    /// An ordinary call, before which the code saves what it needs.
    Common,
    /// A call in a cold block that some programs make often. It is `Common` where that costs the other blocks nothing.
    Occasional,
    /// A dearer call that disturbs no register, so that it costs nothing until it is made.
    Rare,
}

/// The ways on from a fast path: to the runtime call that does all of the instruction, or past that with the result.
#[derive(Clone, Copy)]
pub struct Ways {
    pub slow: Block,
    pub done: Block,
}

impl Translator<'_, '_> {
    /// Gives the most fuel that may be kept, which is negative if the runtime call raised.
    pub(super) fn send(&mut self, work: Work, ty: TypeId, operands: &[Value], frequency: Frequency) -> Value {
        (0..).zip(operands).for_each(|(at, &operand)| self.write_context(field!(words) + 8 * at, operand));
        if may_call(work) {
            self.write_context(field!(depth_left), self.depth_left);
        }
        self.give_steps_to_machine();
        let call = RuntimeCall { work, ty, operand_count: operands.len() as u32, instruction: self.instruction };
        let call = Self::address_of(self.links.runtime_call(call));
        let call = self.constant(call);
        if frequency == Frequency::Rare || (frequency == Frequency::Occasional && !self.links.has_free_cold_calls) {
            self.write_context(field!(runtime_call), call);
            let saving_stub = self.callee(self.links.saving_stub);
            self.ins().call(saving_stub, &[]);
        } else {
            let signature = glue::signature(self.links.code.isa().default_call_conv(), &[I64; 2], &[]);
            let (signature, context) = (self.builder.import_signature(signature), self.ins().get_pinned_reg(I64));
            let server = self.constant(server(work) as usize as i64);
            self.ins().call_indirect(signature, server, &[context, call]);
        }
        self.take_steps_from_machine();
        self.read_context(field!(fuel))
    }

    pub(super) fn callee(&mut self, symbol: cranelift_module::FuncId) -> FuncRef {
        *self.callees.entry(symbol).or_insert_with(|| self.links.code.import(symbol, self.builder.func))
    }

    pub(super) fn leave_if_raised(&mut self, fuel: Value) {
        let (has_raised, handler) = (self.is_negative(fuel), self.handler_block());
        self.leave_if(has_raised, handler);
    }

    /// Has the machine do all of an instruction, and gives the result's word.
    pub(super) fn perform(&mut self, value: ir::Value, frequency: Frequency) -> Value {
        let (function, inst) = (self.function, &self.function.insts[value]);
        let operands: Vec<_> = inst.args.iter().map(|&arg| self.get(arg, word_type(function, arg))).collect();
        let allowed = self.send(Work::Perform(inst.op), inst.ty, &operands, frequency);
        if function.can_raise(value) {
            self.leave_if_raised(allowed);
        }
        if !inst.op.is_pure() {
            self.limit_fuel(allowed);
        }
        if let Op::Primitive(_) = inst.op {
            self.read_length_again(value);
        }
        self.read_context(field!(words))
    }

    /// Has the machine do an operation that cannot raise, as a part of the current instruction.
    pub(super) fn request(&mut self, op: Op, ty: TypeId, operands: &[Value], frequency: Frequency) {
        let allowed = self.send(Work::Perform(op), ty, operands, frequency);
        self.limit_fuel(allowed);
    }

    fn limit_fuel(&mut self, allowed: Value) {
        let fuel = self.builder.use_var(self.fuel);
        let fuel = self.ins().smin(fuel, allowed);
        self.builder.def_var(self.fuel, fuel);
    }

    /// Gives a routine's result. Control goes to `declined` if it has none.
    pub(super) fn call_routine(&mut self, routine: Routine, operands: &[Value], declined: Block) -> Value {
        let mut arguments = vec![self.read_context(field!(allocator))];
        arguments.extend(operands);
        arguments.resize(4, self.constant(0));
        self.call_unless_declined(routine as usize, &arguments, declined)
    }

    fn call_unless_declined(&mut self, code: usize, arguments: &[Value], declined: Block) -> Value {
        let signature = glue::signature(self.links.code.isa().default_call_conv(), &vec![I64; arguments.len()], &[I64]);
        let (signature, address) = (self.builder.import_signature(signature), self.constant(code as i64));
        let call = self.ins().call_indirect(signature, address, arguments);
        let result = self.builder.inst_results(call)[0];
        self.leave_if_equal(result, DECLINED as i64, declined);
        result
    }

    pub(super) fn host_call(&mut self, value: ir::Value, function: HostId) -> Value {
        let Some((routine, gives_block)) = self.executable.routines[function] else {
            return match self.executable.hosts[function].quick_call() {
                // A guard has no slow path to pick up an outcome.
                Some(quick) if self.refusal.is_none() => self.quick_host_call(value, quick),
                _ => self.leave_to_machine(value),
            };
        };
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let given = usize::from(gives_block)..translator.function.insts[value].args.len();
            let operands: Vec<_> = given.map(|at| translator.operand(value, at)).collect();
            let result = translator.call_routine(routine, &operands, ways.slow);
            if gives_block {
                let address = translator.operand(value, 0);
                translator.write(address, 0, result);
            }
            result
        })
    }

    fn quick_host_call(&mut self, value: ir::Value, quick: QuickCall) -> Value {
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let function = translator.function;
            for (at, &operand) in (0..).zip(&function.insts[value].args) {
                let word = translator.get(operand, word_type(function, operand));
                translator.write_context(field!(words) + 8 * at, word);
            }
            let context = translator.ins().get_pinned_reg(I64);
            let arguments = [
                translator.constant(quick.function.expose_provenance() as i64),
                translator.read_context(field!(machine)),
                translator.ins().iadd_imm_u(context, i64::from(field!(words))),
            ];
            translator.call_unless_declined(quick.code as usize, &arguments, ways.slow)
        })
    }

    /// If the condition holds, has the machine raise the error that the instruction gives for these operands.
    pub(super) fn raise_if(&mut self, condition: Value, value: ir::Value, operands: &[Value]) {
        self.raise_with_if(condition, value, |_| operands.to_vec());
    }

    /// The same, with operands that are made only then.
    pub(super) fn raise_with_if(
        &mut self,
        condition: Value,
        value: ir::Value,
        operands: impl FnOnce(&mut Self) -> Vec<Value>,
    ) {
        let inst = &self.function.insts[value];
        if !self.needs_check(value) {
            return;
        } else if let Some(refusal) = self.refusal {
            return self.leave_if(condition, refusal);
        }
        self.escape_if(condition, |translator| {
            let operands = operands(translator);
            translator.send(Work::Perform(inst.op), inst.ty, &operands, Frequency::Rare);
            translator.go_to_handler();
        });
    }

    /// An instruction whose result is a word. Its fast path ends by giving that, and may take either way before.
    pub(super) fn with_fast_path(
        &mut self,
        value: ir::Value,
        frequency: Frequency,
        fast: impl FnOnce(&mut Self, Ways) -> Value,
    ) -> Value {
        let ways = Ways { slow: self.cold_block(), done: self.new_block() };
        let joined = self.builder.append_block_param(ways.done, I64);
        let result = fast(self, ways);
        self.jump(ways.done, &[result]);
        self.aside(ways.slow, |translator| {
            if let Some(refusal) = translator.refusal {
                return translator.jump(refusal, &[]);
            }
            let result = translator.perform(value, frequency);
            translator.jump(ways.done, &[result]);
        });
        self.builder.switch_to_block(ways.done);
        joined
    }

    /// Ends a fast path early if the condition holds.
    pub(super) fn finish_if(&mut self, condition: Value, ways: Ways, result: Value) {
        let next = self.new_block();
        self.ins().brif(condition, ways.done, &[result.into()], next, &[]);
        self.builder.switch_to_block(next);
    }
}

/// Whether the runtime call may run script code, for which it must know the depth.
fn may_call(work: Work) -> bool {
    use Op::*;
    !matches!(
        work,
        Work::Trace
            | Work::Perform(
                Unary(_) | Binary(_) | Element { .. } | Index { .. } | Deref | CheckRow(_) | CheckGlobal(_) | Poll
            )
    )
}
