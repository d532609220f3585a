//! The memory that holds a program's or a kernel's machine code: one arena, so that every call is near, freed with it.
//!
//! It links its functions itself, because Cranelift's `JITModule` logs each one at the level that games show by default.
//! Generated code names only other generated functions, and has every other address as a constant.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetFrontendConfig, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context, ir};
use cranelift_module::{FuncId, ModuleReloc, ModuleRelocTarget, ModuleResult};

use crate::execute::arena::Arena;

/// The address space that is set aside: some for any program, and more for each of its instructions. Only the pages that
/// are used take memory.
const LEAST_ARENA: usize = 1 << 20;
const ARENA_PER_INSTRUCTION: usize = 2 << 10;
/// How far a call reaches on ARM.
const LARGEST_ARENA: usize = 127 << 20;

const FLAGS: &[(&str, &str)] = &[
    // Cranelift's own optimizer sinks into loops what ours has moved out of them, and takes a good part of its time.
    ("opt_level", "none"),
    ("enable_pinned_reg", "true"),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
    ("unwind_info", "false"),
];

pub struct CodeMemory {
    target: OwnedTargetIsa,
    arena: Arena,
    functions: Vec<Function>,
    unlinked: Batch,
}

struct Function {
    signature: ir::Signature,
    /// Where its code is, once it has been linked.
    address: Option<usize>,
}

/// The code that has been defined since the last link.
#[derive(Default)]
struct Batch {
    code: Vec<u8>,
    /// The number of each function, and its offset in the code.
    starts: Vec<(usize, usize)>,
    calls: Vec<CallSite>,
}

/// Four bytes of a batch that are to get the distance to a function.
struct CallSite {
    offset: usize,
    callee: usize,
    kind: Reloc,
    addend: i64,
}

impl CodeMemory {
    /// `None` if there is no back end for this processor, or if the system refuses executable memory.
    pub fn new(instructions: usize) -> Option<Self> {
        if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return None;
        }
        let mut flags = settings::builder();
        FLAGS.iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let target = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let size = (LEAST_ARENA + instructions * ARENA_PER_INSTRUCTION).min(LARGEST_ARENA);
        Some(Self { target, arena: Arena::new(size)?, functions: Vec::new(), unlinked: Batch::default() })
    }

    pub fn isa(&self) -> &dyn TargetIsa {
        &*self.target
    }

    pub fn target_config(&self) -> TargetFrontendConfig {
        self.target.frontend_config()
    }

    pub fn declare(&mut self, signature: &ir::Signature) -> FuncId {
        self.functions.push(Function { signature: signature.clone(), address: None });
        FuncId::from_u32(self.functions.len() as u32 - 1)
    }

    /// Lets the function that is being built call another.
    pub fn import(&self, callee: FuncId, caller: &mut ir::Function) -> ir::FuncRef {
        let signature = caller.import_signature(self.functions[callee.as_u32() as usize].signature.clone());
        let name = caller.declare_imported_user_function(ir::UserExternalName::new(0, callee.as_u32()));
        let name = ir::ExternalName::user(name);
        caller.import_function(ir::ExtFuncData { name, signature, colocated: true, patchable: false })
    }

    /// Has Cranelift compile a function.
    #[expect(clippy::result_large_err, reason = "the error is Cranelift's")]
    pub fn define(&mut self, function: FuncId, work: &mut Context) -> ModuleResult<()> {
        work.compile(&*self.target, &mut ControlPlane::default())?;
        let code = work.compiled_code().expect("it has just been compiled");
        let call = |reloc| ModuleReloc::from_mach_reloc(reloc, &work.func, function);
        let calls: Vec<_> = code.buffer.relocs().iter().map(call).collect();
        let alignment = code.buffer.alignment.max(self.target.function_alignment().preferred);
        self.define_bytes(function, alignment.into(), code.code_buffer(), &calls)
    }

    /// It is an error if the code refers to anything but a declared function.
    #[expect(clippy::result_large_err, reason = "the error is Cranelift's")]
    pub fn define_bytes(
        &mut self,
        function: FuncId,
        alignment: u64,
        bytes: &[u8],
        calls: &[ModuleReloc],
    ) -> ModuleResult<()> {
        let start = self.unlinked.code.len().next_multiple_of(alignment as usize);
        self.unlinked.code.resize(start, 0);
        self.unlinked.code.extend_from_slice(bytes);
        for &ModuleReloc { offset, kind, ref name, addend } in calls {
            let (&ModuleRelocTarget::User { index, .. }, Reloc::X86CallPCRel4 | Reloc::X86PCRel4 | Reloc::Arm64Call) =
                (name, kind)
            else {
                return Err(CodegenError::Unsupported(format!("a reference to {name}")).into());
            };
            let offset = start + offset as usize;
            self.unlinked.calls.push(CallSite { offset, callee: index as usize, kind, addend });
        }
        self.unlinked.starts.push((function.as_u32() as usize, start));
        Ok(())
    }

    /// Points each new call at its function, and makes the new code executable. `None` if the arena is full, or if a
    /// callee has no code.
    pub fn link(&mut self) -> Option<()> {
        let Batch { mut code, starts, calls } = std::mem::take(&mut self.unlinked);
        if starts.is_empty() {
            return Some(());
        }
        let link = |code: &mut [u8], base: usize| {
            for (function, offset) in starts {
                self.functions[function].address = Some(base + offset);
            }
            for CallSite { offset, callee, kind, addend } in calls {
                // No distance in the arena is beyond the reach of a call.
                let distance = self.functions[callee].address? as i64 + addend - (base + offset) as i64;
                let site = code[offset..].first_chunk_mut()?;
                let linked = match kind {
                    // The low 26 bits of a `bl` count instructions.
                    Reloc::Arm64Call => u32::from_le_bytes(*site) | ((distance >> 2) as u32 & ((1 << 26) - 1)),
                    _ => distance as u32,
                };
                *site = linked.to_le_bytes();
            }
            Some(())
        };
        self.arena.add(&mut code, link).map(drop)
    }

    /// The code of a function that has been defined and linked.
    pub fn address(&self, function: FuncId) -> *const u8 {
        let address = self.functions[function.as_u32() as usize].address;
        std::ptr::with_exposed_provenance(address.expect("the function has been linked"))
    }
}
