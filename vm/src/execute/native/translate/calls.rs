//! Calls between generated functions. The callee checks that the call may be made, so that calls stay short.

use abreast_compiler::ir::{self, DispatchId, FuncId, Op};
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Inst, InstBuilder, Type, Value};

use super::runtime_calls::Frequency;
use super::{Translator, parameter_types, word_type};
use crate::execute::native::context::MOST_OPERANDS;
use crate::execute::native::glue::{self, TRUSTED, field};
use crate::execute::native::runtime_call::Work;

impl Translator<'_, '_> {
    /// Hands the call to the machine if it is too deep, if a poll is due or if the stack is used up.
    pub(super) fn prologue(&mut self, id: FuncId, arguments: &[Value]) {
        let (function, outer_depth, fuel) = (self.function, self.depth_left, self.spend());
        let (depth_left, refused) = (self.ins().iadd_imm_s(outer_depth, -1), self.cold_block());
        let either = self.ins().bor(fuel, depth_left);
        let is_due = self.is_negative(either);
        self.leave_if(is_due, refused);
        // The floor leaves room for one more frame, so only a function that makes calls must look at it.
        if function.placed().any(|value| matches!(function.insts[value].op, Op::Call(_) | Op::Dispatch(_))) {
            let (pointer, floor) = (self.ins().get_stack_pointer(I64), self.read_context(field!(stack_floor)));
            let is_low = self.ins().icmp(IntCC::UnsignedLessThan, pointer, floor);
            self.leave_if(is_low, refused);
        }
        let accepted = self.new_block();
        self.jump(accepted, &[]);
        self.aside(refused, |translator| translator.hand_over(id, arguments));
        self.builder.switch_to_block(accepted);
        self.depth_left = depth_left;
    }

    pub(super) fn hand_over(&mut self, id: FuncId, arguments: &[Value]) {
        // No function that is compiled makes a call with more.
        let arguments = &arguments[..arguments.len().min(MOST_OPERANDS)];
        let fuel = self.send(Work::Enter(id), TypeId::VOID, arguments, Frequency::Common);
        let result = self.read_context(field!(words));
        self.return_with(fuel, result);
    }

    /// Returns from the function.
    pub(super) fn return_with(&mut self, fuel: Value, word: Value) {
        let results: Vec<_> = [fuel, word].into_iter().chain(self.steps_left()).collect();
        self.ins().return_(&results);
    }

    pub(super) fn call(&mut self, value: ir::Value, callee: FuncId) -> Value {
        let types = parameter_types(&self.executable.program.module.functions[callee]);
        let arguments = self.call_arguments(&self.function.insts[value].args, &types);
        let symbol = self.links.function(self.executable, callee);
        let callee = self.callee(symbol);
        let call = self.ins().call(callee, &arguments);
        self.after_call(call)
    }

    pub(super) fn dispatch(&mut self, value: ir::Value, table: DispatchId) -> Value {
        let (executable, function, ty) = (self.executable, self.function, self.operand(value, 0));
        let (targets, given) = (&executable.tables[table], &function.insts[value].args[1..]);
        let types = match targets.functions.iter().flatten().next() {
            Some(&first) => parameter_types(&executable.program.module.functions[first]),
            None => given.iter().map(|&argument| word_type(function, argument)).collect(),
        };
        let index = self.ins().iadd_imm_s(ty, -i64::from(targets.least));
        let is_outside =
            self.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, index, targets.functions.len() as i64);
        self.raise_if(is_outside, value, &[ty]);
        let cells = Self::address_of(self.links.table(executable, table));
        let offset = self.ins().ishl_imm_u(index, 3);
        let cell = self.ins().iadd_imm_u(offset, cells);
        let code = self.ins().load(I64, TRUSTED, cell, 0);
        let is_missing = self.ins().icmp_imm_u(IntCC::Equal, code, 0);
        self.raise_if(is_missing, value, &[ty]);
        if targets.is_guarded && !executable.regions.is_empty() {
            let is_in_task = self.read_context(field!(is_in_task));
            self.rarely(is_in_task, |translator| _ = translator.perform(value, Frequency::Common));
        }
        let arguments = self.call_arguments(given, &types);
        let signature = self.builder.import_signature(glue::script_signature(executable, &types));
        let call = self.ins().call_indirect(signature, code, &arguments);
        self.after_call(call)
    }

    fn call_arguments(&mut self, given: &[ir::Value], types: &[Type]) -> Vec<Value> {
        let mut arguments = vec![self.builder.use_var(self.fuel), self.depth_left];
        arguments.extend(self.steps_left());
        arguments.extend(given.iter().zip(types).map(|(&argument, &ty)| self.get(argument, ty)));
        arguments
    }

    fn after_call(&mut self, call: Inst) -> Value {
        let results = self.builder.inst_results(call);
        let (fuel, result, steps) = (results[0], results[1], results.get(2).copied());
        if let Some(left) = steps {
            self.set_steps_left(left);
        }
        self.builder.def_var(self.fuel, fuel);
        let has_raised = self.is_negative(fuel);
        self.escape_if(has_raised, |translator| {
            translator.send(Work::Trace, TypeId::VOID, &[], Frequency::Rare);
            translator.go_to_handler();
        });
        result
    }
}
