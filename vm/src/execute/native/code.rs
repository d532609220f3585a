//! The memory that holds a program's or a kernel's machine code: one arena, so that every call is near, freed with it.
//!
//! It links its functions itself, because Cranelift's `JITModule` logs each one at the level that games show by default.
//! Generated code names only other generated functions, and has every other address as a constant.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetFrontendConfig, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context, ir};
use cranelift_jit::{ArenaMemoryProvider, BranchProtection, JITMemoryKind, JITMemoryProvider};
use cranelift_module::{FuncId, ModuleError, ModuleReloc, ModuleRelocTarget, ModuleResult};
use region::Protection;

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
    arena: ArenaMemoryProvider,
    functions: Vec<Function>,
    /// The calls in the code that is still writable.
    unlinked: Vec<CallSite>,
}

struct Function {
    signature: ir::Signature,
    /// Where its code is, once it has been defined.
    address: Option<usize>,
}

/// A place in the code that is to get the distance to a function.
struct CallSite {
    address: usize,
    callee: usize,
    kind: Reloc,
    addend: i64,
}

impl CodeMemory {
    /// `None` if there is no back end for this processor, or if the system refuses executable memory.
    pub fn new(instructions: usize) -> Option<Self> {
        if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) || !may_execute() {
            return None;
        }
        let mut flags = settings::builder();
        FLAGS.iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let target = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let size = (LEAST_ARENA + instructions * ARENA_PER_INSTRUCTION).min(LARGEST_ARENA);
        let arena = ArenaMemoryProvider::new_with_size(size).ok()?;
        Some(Self { target, arena, functions: Vec::new(), unlinked: Vec::new() })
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

    /// It is an error if the arena is full, or if the code refers to anything but a declared function.
    #[expect(clippy::result_large_err, reason = "the error is Cranelift's")]
    pub fn define_bytes(
        &mut self,
        function: FuncId,
        alignment: u64,
        bytes: &[u8],
        calls: &[ModuleReloc],
    ) -> ModuleResult<()> {
        let start = self.arena.allocate(bytes.len(), alignment, JITMemoryKind::Executable);
        let start = start.map_err(|err| ModuleError::Allocation { err })?;
        // SAFETY: the arena has just given so many bytes, which stay writable until the next `link`.
        unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        let start = start.expose_provenance();
        for &ModuleReloc { offset, kind, ref name, addend } in calls {
            let (&ModuleRelocTarget::User { index, .. }, Reloc::X86CallPCRel4 | Reloc::X86PCRel4 | Reloc::Arm64Call) =
                (name, kind)
            else {
                return Err(CodegenError::Unsupported(format!("a reference to {name}")).into());
            };
            assert!(offset as usize + size_of::<u32>() <= bytes.len());
            self.unlinked.push(CallSite { address: start + offset as usize, callee: index as usize, kind, addend });
        }
        self.functions[function.as_u32() as usize].address = Some(start);
        Ok(())
    }

    /// Points each new call at its function, and makes the new code executable. `None` if a callee has no code.
    pub fn link(&mut self) -> Option<()> {
        for CallSite { address, callee, kind, addend } in std::mem::take(&mut self.unlinked) {
            // No distance in the arena is beyond the reach of a call.
            let distance = self.functions[callee].address? as i64 + addend - address as i64;
            let site = std::ptr::with_exposed_provenance_mut::<u32>(address);
            // SAFETY: these four bytes lie in code that is still writable.
            unsafe {
                site.write_unaligned(match kind {
                    // The low 26 bits of a `bl` count instructions.
                    Reloc::Arm64Call => site.read_unaligned() | ((distance >> 2) as u32 & ((1 << 26) - 1)),
                    _ => distance as u32,
                });
            }
        }
        self.arena.finalize(BranchProtection::None).ok()
    }

    /// The code of a function that has been defined and linked.
    pub fn address(&self, function: FuncId) -> *const u8 {
        let address = self.functions[function.as_u32() as usize].address;
        std::ptr::with_exposed_provenance(address.expect("the function has been defined"))
    }
}

/// Whether a page that has been writable can become executable.
fn may_execute() -> bool {
    region::alloc(1, Protection::READ_WRITE).is_ok_and(|page| {
        // SAFETY: the page is new, and nothing uses it.
        unsafe { region::protect(page.as_ptr::<u8>(), page.len(), Protection::READ_EXECUTE) }.is_ok()
    })
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        // SAFETY: this goes with its executable or kernel version, which every machine that could run the code holds.
        unsafe { self.arena.free_memory() }
    }
}
