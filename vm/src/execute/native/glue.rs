//! The calling convention of generated code, and the two small functions that lead into it and out of it.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

use super::context::FUEL;
use super::runtime_call::{Server, serve};
use crate::execute::{Executable, Machine};

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// The offset in the machine of the number of steps that are left.
pub const STEPS_LEFT: i32 = std::mem::offset_of!(Machine<'_>, steps.left) as i32;

/// The offset of a field of the context.
macro_rules! field {
    ($name:ident) => {
        std::mem::offset_of!($crate::execute::native::context::Context<'_>, $name) as i32
    };
}
pub(super) use field;

pub fn signature(convention: CallConv, parameters: &[Type], results: &[Type]) -> Signature {
    let list = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
    Signature { params: list(parameters), returns: list(results), call_conv: convention }
}

/// How many words a function takes before its own parameters, which is also how many it gives.
pub fn leading_words(executable: &Executable) -> usize {
    2 + usize::from(executable.program.module.counts_steps)
}

/// `(fuel, depth left, steps left, parameters...) -> (fuel, word, steps left)`, with the steps only if they are counted.
pub fn script_signature(executable: &Executable, parameters: &[Type]) -> Signature {
    let leading = vec![I64; leading_words(executable)];
    signature(CallConv::Tail, &[&leading, parameters].concat(), &leading)
}

/// Starts a function, and gives its parameters.
pub fn begin(builder: &mut FunctionBuilder<'_>) -> Vec<Value> {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.block_params(entry).to_vec()
}

/// Writes the function through which the machine calls any code with such parameters.
pub fn trampoline(builder: &mut FunctionBuilder<'_>, executable: &Executable, host: CallConv, parameters: &[Type]) {
    builder.func.signature = signature(host, &[I64; 3], &[I64]);
    let [context, code, words] = begin(builder)[..] else { return };
    // The host expects to find the reserved register as it left it.
    let saved = builder.ins().get_pinned_reg(I64);
    builder.ins().set_pinned_reg(context);
    let mut arguments =
        vec![builder.ins().iconst(I64, FUEL), builder.ins().load(I64, TRUSTED, context, field!(depth_left))];
    let counts_steps = executable.program.module.counts_steps;
    let machine = counts_steps.then(|| builder.ins().load(I64, TRUSTED, context, field!(machine)));
    arguments.extend(machine.map(|machine| builder.ins().load(I64, TRUSTED, machine, STEPS_LEFT)));
    arguments.extend((0..).zip(parameters).map(|(at, &ty)| builder.ins().load(ty, TRUSTED, words, at * 8)));
    let signature = builder.import_signature(script_signature(executable, parameters));
    let call = builder.ins().call_indirect(signature, code, &arguments);
    let [fuel, result, ref steps @ ..] = builder.inst_results(call).to_vec()[..] else { return };
    if let Some((machine, &steps)) = machine.zip(steps.first()) {
        builder.ins().store(TRUSTED, steps, machine, STEPS_LEFT);
    }
    builder.ins().store(TRUSTED, result, context, field!(words));
    builder.ins().set_pinned_reg(saved);
    builder.ins().return_(&[fuel]);
}

/// Writes the function for rare runtime calls. It saves every register, so the code around its calls need not.
pub fn saving_stub(builder: &mut FunctionBuilder<'_>, host: CallConv) {
    builder.func.signature = signature(CallConv::PreserveAll, &[], &[]);
    begin(builder);
    let context = builder.ins().get_pinned_reg(I64);
    let call = builder.ins().load(I64, TRUSTED, context, field!(runtime_call));
    let server = builder.ins().iconst(I64, serve as Server as usize as i64);
    let signature = builder.import_signature(signature(host, &[I64; 2], &[]));
    builder.ins().call_indirect(signature, server, &[context, call]);
    builder.ins().return_(&[]);
}
