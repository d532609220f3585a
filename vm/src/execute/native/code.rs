//! The memory that holds a program's or a kernel's machine code: one arena, so that every call is near, freed with it.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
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

pub struct CodeMemory(ManuallyDrop<JITModule>);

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
        let mut builder = JITBuilder::with_isa(target, cranelift_module::default_libcall_names());
        builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(size).ok()?));
        Some(Self(ManuallyDrop::new(JITModule::new(builder))))
    }
}

/// Whether a page that has been writable can become executable.
fn may_execute() -> bool {
    region::alloc(1, Protection::READ_WRITE).is_ok_and(|page| {
        // SAFETY: the page is new, and nothing uses it.
        unsafe { region::protect(page.as_ptr::<u8>(), page.len(), Protection::READ_EXECUTE) }.is_ok()
    })
}

impl Deref for CodeMemory {
    type Target = JITModule;

    fn deref(&self) -> &JITModule {
        &self.0
    }
}

impl DerefMut for CodeMemory {
    fn deref_mut(&mut self) -> &mut JITModule {
        &mut self.0
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        // SAFETY: this goes with its executable or kernel version, which every machine that could run the code holds.
        unsafe { ManuallyDrop::take(&mut self.0).free_memory() }
    }
}
