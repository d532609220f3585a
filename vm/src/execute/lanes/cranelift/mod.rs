//! Machine code for kernels on 128-bit vectors, by way of Cranelift: for NEON, and for x86-64 without AVX2.
//!
//! Both get the same Cranelift IR, so every instruction here must be one that both of Cranelift's back ends can lower.
//! Its optimizer is off, so float operations stay as the vector IR has them.

mod changes;
mod control;
mod memory;
mod parts;
mod vectors;
mod words;

use abreast_compiler::vector::Plan;
use cranelift_codegen::Context;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, ModuleError};

use super::requests::Server;
use super::{Entry, Exit, Poll};
use crate::execute::native::CodeMemory;

/// A vector is one or more *parts*, each a register of this size.
pub const PART_BYTES: u32 = 16;
/// The code spills to the thread's stack, of which it may take this much.
const LARGEST_FRAME: u32 = 32 << 10;
/// Every address of the vector IR is valid, and none need be aligned.
const VALID: MemFlagsData = MemFlagsData::new().with_notrap();

/// Without SSE4.1, Cranelift shuffles and rounds by calling functions.
#[cfg(target_arch = "x86_64")]
pub fn suits_processor() -> bool {
    is_x86_feature_detected!("sse4.1")
}

#[cfg(not(target_arch = "x86_64"))]
pub fn suits_processor() -> bool {
    cfg!(target_arch = "aarch64")
}

type Code = unsafe extern "C" fn(workspace: *mut u8) -> Exit;

pub struct Compiled {
    code: Code,
    /// The code holds its address.
    server: Box<Server>,
    _memory: Box<CodeMemory>,
}

// SAFETY: nothing uses the memory's module once the code is finished, except to free it.
unsafe impl Send for Compiled {}
// SAFETY: likewise.
unsafe impl Sync for Compiled {}

impl Compiled {
    /// `None` if the system refuses executable memory, or the code is too large.
    pub fn new(plan: &Plan) -> Option<Self> {
        let server = Box::new(Server::new(plan));
        let mut memory = Box::new(CodeMemory::new(plan.code.insts.len() + plan.epilogue.insts.len())?);
        let host = memory.isa().default_call_conv();
        let saving_stub =
            define(&mut memory, signature(CallConv::PreserveAll, &[I64], &[]), |builder, _, workspace| {
                write_saving_stub(builder, host, workspace, &server)
            })?;
        let kernel = define(&mut memory, signature(host, &[I64], &[I32]), |builder, memory, workspace| {
            let saving_stub = memory.import(saving_stub, builder.func);
            control::translate(builder, plan, workspace, &server, saving_stub)
        })?;
        memory.link()?;
        // SAFETY: the function is finished, and has this signature.
        let code = unsafe { std::mem::transmute::<*const u8, Code>(memory.address(kernel)) };
        Some(Self { code, server, _memory: memory })
    }

    pub fn workspace_size(&self) -> usize {
        self.server.mailbox.end as usize
    }

    /// Only on Windows does the host pass one word otherwise than System V does.
    pub fn entry(&self) -> Option<Entry> {
        (!cfg!(windows)).then_some(Entry(self.code as usize))
    }

    /// # Safety
    /// The workspace must be as large as this asks, and ready for the plan.
    #[inline]
    pub unsafe fn run(&self, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
        // SAFETY: the caller vouches for the workspace, and the code was made for this processor.
        unsafe { self.server.with_poll(workspace, poll, || (self.code)(workspace)) }
    }
}

fn signature(call_conv: CallConv, parameters: &[Type], results: &[Type]) -> Signature {
    let list = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
    Signature { params: list(parameters), returns: list(results), call_conv }
}

/// Makes machine code of a function whose one parameter is the workspace.
fn define(
    memory: &mut CodeMemory,
    signature: Signature,
    write: impl FnOnce(&mut FunctionBuilder<'_>, &mut CodeMemory, Value),
) -> Option<FuncId> {
    let function = memory.declare(&signature);
    let (mut work, mut scratch) = (Context::new(), FunctionBuilderContext::new());
    work.func.signature = signature;
    let mut builder = FunctionBuilder::new(&mut work.func, &mut scratch);
    let entry = builder.create_block();
    let workspace = builder.append_block_param(entry, I64);
    builder.switch_to_block(entry);
    write(&mut builder, memory, workspace);
    builder.seal_all_blocks();
    builder.finalize(memory.target_config());
    let outcome = memory.define(function, &mut work);
    if let Err(ModuleError::Compilation(error)) = &outcome {
        debug_assert!(false, "{error:?} in\n{}", work.func);
    }
    outcome.ok()?;
    let frame = work.compiled_code()?.buffer.frame_layout()?.frame_to_fp_offset;
    (frame <= LARGEST_FRAME).then_some(function)
}

/// Writes the function through which the code makes requests. It saves every register, so that a request costs nothing
/// until it is made. Such a function can have no result, so the answer replaces the number of the request.
fn write_saving_stub(builder: &mut FunctionBuilder<'_>, host: CallConv, workspace: Value, server: &Server) {
    let signature = builder.import_signature(signature(host, &[I64; 2], &[I64]));
    let callee = builder.ins().iconst(I64, (serve as *const ()).expose_provenance() as i64);
    let address = builder.ins().iconst(I64, std::ptr::from_ref(server).expose_provenance() as i64);
    let call = builder.ins().call_indirect(signature, callee, &[workspace, address]);
    let answer = builder.inst_results(call)[0];
    builder.ins().store(VALID, answer, workspace, server.mailbox.request);
    builder.ins().return_(&[]);
}

/// Answers 0 if the code is to stop.
///
/// # Safety
/// That of [`Server::serve`].
unsafe extern "C" fn serve(workspace: *mut u8, server: &Server) -> u64 {
    // SAFETY: the caller vouches for it.
    unsafe { server.serve(workspace) }.into()
}
