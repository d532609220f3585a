//! The calling convention of generated code, and the two small functions that lead into it and out of it.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

use super::context::FUEL;
use super::runtime_call::{Server, serve};

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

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

/// `(fuel, depth left, parameters...) -> (fuel, word)`
pub fn script_signature(parameters: &[Type]) -> Signature {
    signature(CallConv::Tail, &[&[I64; 2], parameters].concat(), &[I64; 2])
}

/// Starts a function, and gives its parameters.
pub fn begin(builder: &mut FunctionBuilder<'_>) -> Vec<Value> {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.block_params(entry).to_vec()
}

/// Writes the function through which the machine calls any code with such parameters.
pub fn trampoline(builder: &mut FunctionBuilder<'_>, host: CallConv, parameters: &[Type]) {
    builder.func.signature = signature(host, &[I64; 3], &[I64]);
    let [context, code, words] = begin(builder)[..] else { return };
    // The host expects to find the reserved register as it left it.
    let saved = builder.ins().get_pinned_reg(I64);
    builder.ins().set_pinned_reg(context);
    let mut arguments =
        vec![builder.ins().iconst(I64, FUEL), builder.ins().load(I64, TRUSTED, context, field!(depth_left))];
    arguments.extend((0..).zip(parameters).map(|(at, &ty)| builder.ins().load(ty, TRUSTED, words, at * 8)));
    let signature = builder.import_signature(script_signature(parameters));
    let call = builder.ins().call_indirect(signature, code, &arguments);
    let [fuel, result] = *builder.inst_results(call) else { return };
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
