//! Arguments and results, by each convention.
//!
//! Arguments that find no register go to the bottom of the caller's frame. Only script functions have that many, and
//! they are told where that is in one more register.

use cranelift_codegen::ir::{self, AbiParam, ExternalName, InstructionData, Signature};
use cranelift_codegen::isa::CallConv;

use super::{STACK, Selector};
use crate::execute::x86::machine::{Action, Class, Exit, Form, Kind, Memory, Source, Value};
use crate::execute::x86::opcodes::*;
use crate::execute::x86::registers::{Convention, R10, R11, RAX, RDI, RDX, Register, Registers};

/// No convention passes an argument in these.
const CODE: Register = R11;
const FURTHER_ARGUMENTS: Register = R10;

pub fn convention(signature: &Signature) -> Convention {
    match signature.call_conv {
        CallConv::Tail => Convention::SCRIPT,
        CallConv::PreserveAll => Convention::KEEPS_ALL,
        CallConv::WindowsFastcall => Convention::WINDOWS,
        _ => Convention::SYSTEM_V,
    }
}

/// The register of each parameter that has one.
fn parameter_registers(signature: &Signature) -> Vec<Option<Register>> {
    let (convention, mut words, mut floats) = (convention(signature), 0, 0);
    let mut registers = Vec::new();
    for parameter in &signature.params {
        let is_float = parameter.value_type.is_float();
        let float = (floats < convention.floats).then(|| Register::vector(floats));
        registers.push(if is_float { float } else { convention.words.get(words).copied() });
        words += usize::from(!is_float || convention.is_positional);
        floats += u8::from(is_float || convention.is_positional);
    }
    registers
}

/// Only a script function has a third result: the steps, which it gives back in the register that it got them in.
fn result_register(at: usize, result: &AbiParam) -> Register {
    if result.value_type.is_float() { Register::vector(0) } else { [RAX, RDX, RDI][at] }
}

/// How many bytes a function's calls need at the bottom of its frame.
pub fn room_for_arguments(function: &ir::Function) -> i32 {
    let room = |signature: &Signature| {
        let further = parameter_registers(signature).iter().filter(|register| register.is_none()).count();
        convention(signature).shadow + 8 * further as i32
    };
    function.dfg.signatures.values().map(room).max().unwrap_or(0)
}

impl Selector<'_> {
    fn fixed(
        &mut self,
        action: Action,
        inputs: Vec<(Value, Register)>,
        outputs: Vec<(Value, Register)>,
        clobbers: Registers,
    ) {
        let kind = Kind::fixed(action, inputs, outputs, clobbers);
        self.push(kind, None);
    }

    pub(super) fn receive(&mut self, parameters: &[ir::Value]) {
        let address = self.function.classes.push(Class::Word);
        let (mut outputs, mut further) = (vec![(address, FURTHER_ARGUMENTS)], Vec::new());
        for (&parameter, register) in parameters.iter().zip(parameter_registers(&self.source.signature)) {
            match register {
                Some(register) => outputs.push((self.name(parameter), register)),
                None => further.push(parameter),
            }
        }
        self.fixed(Action::Nothing, Vec::new(), outputs, Registers::NONE);
        for (parameter, offset) in further.into_iter().zip((0..).step_by(8)) {
            let opcode = if self.is_float(parameter) { VMOVSD_LOAD } else { MOV_LOAD };
            let kind = Kind::Plain(Form::new(opcode, Source::Memory(Memory::at(address).plus(offset))));
            let result = Some(self.name(parameter));
            self.push(kind, result);
        }
    }

    pub(super) fn give_back(&mut self, results: &[ir::Value]) {
        let registers =
            self.source.signature.returns.iter().enumerate().map(|(at, result)| result_register(at, result));
        let inputs = results.iter().map(|&result| self.value(result)).zip(registers).collect();
        self.fixed(Action::Nothing, inputs, Vec::new(), Registers::NONE);
        self.function.end(self.current, Exit::Return, []);
    }

    pub(super) fn call(&mut self, inst: ir::Inst) {
        let graph = self.graph;
        let signature = &graph.signatures[graph.call_signature(inst).expect("it is a call")];
        let (mut inputs, mut offset) = (Vec::new(), 0);
        for (&argument, register) in graph.inst_variable_args(inst).iter().zip(parameter_registers(signature)) {
            let value = self.value(argument);
            if let Some(register) = register {
                inputs.push((value, register));
            } else {
                assert_eq!(signature.call_conv, CallConv::Tail, "the runtime takes its arguments in registers");
                let opcode = if self.is_float(argument) { VMOVSD_STORE } else { MOV_STORE };
                self.effect(Form::new(opcode, Source::Memory(STACK.plus(offset))).with_reg(value));
                offset += 8;
            }
        }
        if offset > 0 {
            inputs.push((STACK.base, FURTHER_ARGUMENTS));
        }
        let action = if let InstructionData::Call { func_ref, .. } = graph.insts[inst] {
            let ExternalName::User(name) = graph.ext_funcs[func_ref].name else {
                unreachable!("a callee is generated")
            };
            Action::Call(self.source.params.user_named_funcs()[name].index)
        } else {
            inputs.push((self.value(graph.inst_args(inst)[0]), CODE));
            Action::CallAddress(CODE)
        };
        let mut outputs = Vec::new();
        for (at, (&result, kind)) in graph.inst_results(inst).iter().zip(&signature.returns).enumerate() {
            outputs.push((self.name(result), result_register(at, kind)));
        }
        // A callee may leave anything in the high bits of a narrow result.
        let narrow =
            graph.inst_results(inst).first().filter(|&&result| !self.is_wide(result) && !self.is_float(result));
        if narrow.is_some() {
            outputs[0].0 = self.function.classes.push(Class::Word);
        }
        let whole = outputs.first().map(|output| output.0);
        self.fixed(action, inputs, outputs, Registers::ALL.without(convention(signature).kept));
        if let Some((&result, whole)) = narrow.zip(whole) {
            let kind = Kind::Plain(Form::new(
                super::memory::zero_extension(graph.value_type(result).bits()),
                Source::Value(whole),
            ));
            let result = Some(self.name(result));
            self.push(kind, result);
        }
    }
}
