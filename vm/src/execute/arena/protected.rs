//! Pages that are first writable and then executable, as most systems allow.

use cranelift_jit::{ArenaMemoryProvider, BranchProtection, JITMemoryKind, JITMemoryProvider};
use region::Protection;

pub struct Pages(ArenaMemoryProvider);

impl Pages {
    pub fn new(size: usize) -> Option<Self> {
        // Cranelift's arena panics if it is refused.
        if may_execute() { ArenaMemoryProvider::new_with_size(size).ok().map(Self) } else { None }
    }

    /// Unused pages for so many bytes.
    pub fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        self.0.allocate(bytes, region::page::size() as u64, JITMemoryKind::Executable).ok()
    }

    /// # Safety
    /// `start` must be what `take` has just given, for at least the length of the code.
    pub unsafe fn fill(&mut self, start: *mut u8, code: &[u8]) -> Option<()> {
        // SAFETY: the pages stay writable until they are finalized.
        unsafe { start.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        self.0.finalize(BranchProtection::None).ok()
    }
}

/// Whether a page that has been writable can become executable.
fn may_execute() -> bool {
    region::alloc(1, Protection::READ_WRITE).is_ok_and(|page| {
        // SAFETY: the page is new, and nothing uses it.
        unsafe { region::protect(page.as_ptr::<u8>(), page.len(), Protection::READ_EXECUTE) }.is_ok()
    })
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the owner of the arena outlasts every run of its code.
        unsafe { self.0.free_memory() }
    }
}
