//! Pages for code on macOS, which are mapped with `MAP_JIT`.
//!
//! Under the hardened runtime, `mprotect` may agree to make a page executable and running it still kills the process.
//! A `MAP_JIT` mapping is either refused at once, when the program lacks the entitlement, or it works.

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE, c_void};

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut c_void, length: usize);
}

pub struct Pages {
    start: *mut u8,
    size: usize,
    used: usize,
}

// SAFETY: it owns its mapping, which belongs to no thread.
unsafe impl Send for Pages {}

impl Pages {
    pub fn new(size: usize) -> Option<Self> {
        let size = size.checked_next_multiple_of(region::page::size())?;
        let (protection, flags) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
        // SAFETY: the system chooses the address, so no memory that is in use changes.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, protection, flags, -1, 0) };
        if start == MAP_FAILED {
            return None;
        }
        Some(Self { start: start.cast(), size, used: 0 })
    }

    /// Unused pages for so many bytes.
    pub fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        let bytes = bytes.checked_next_multiple_of(region::page::size())?;
        if bytes > self.size - self.used {
            return None;
        }
        let start = self.start.wrapping_add(self.used);
        self.used += bytes;
        Some(start)
    }

    /// # Safety
    /// `start` must be what `take` has just given, for at least the length of the code.
    pub unsafe fn fill(&mut self, start: *mut u8, code: &[u8]) -> Option<()> {
        // On Arm, a thread can either write all such pages or run them. Other threads keep running theirs meanwhile.
        // SAFETY: the pages are unused, and this thread runs no generated code until it has protected them again.
        unsafe {
            #[cfg(target_arch = "aarch64")]
            libc::pthread_jit_write_protect_np(0);
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            #[cfg(target_arch = "aarch64")]
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(start.cast(), code.len());
        }
        Some(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and the owner of the arena outlasts every run of its code.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}
