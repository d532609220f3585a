//! Executable memory. All generated code lies in an [`Arena`], and where the system gives none, no code is generated.
//!
//! Code is finished elsewhere and copied in. After that its pages are never written again, so any thread may run it
//! while more is added.

#[cfg_attr(target_os = "macos", path = "map_jit.rs")]
#[cfg_attr(not(target_os = "macos"), path = "protected.rs")]
mod pages;

use self::pages::Pages;

/// Address space for code. Only the pages that are used take memory. Dropping it frees the code, so its owner must
/// outlast every run of that.
pub struct Arena(Pages);

impl Arena {
    /// Apple's systems other than macOS kill a process that runs generated code, and asking them first does not tell.
    pub const IS_ALLOWED: bool = cfg!(target_os = "macos") || !cfg!(target_vendor = "apple");

    /// `None` if the system refuses executable memory.
    pub fn new(size: usize) -> Option<Self> {
        if Self::IS_ALLOWED { Pages::new(size).map(Self) } else { None }
    }

    /// Copies code to the start of a new page, makes it executable, and gives its address. Before that, `link` is told
    /// the address, and may change the code to suit it. `None` if the arena is full, or if `link` fails.
    pub fn add(&mut self, code: &mut [u8], link: impl FnOnce(&mut [u8], usize) -> Option<()>) -> Option<usize> {
        let start = self.0.take(code.len().max(1))?;
        link(code, start.expose_provenance())?;
        // SAFETY: these pages have just been taken, for so many bytes.
        unsafe { self.0.fill(start, code) }?;
        Some(start.addr())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A function that gives 7, on both processors that have a back end.
    const SEVEN: &[u8] =
        if cfg!(target_arch = "aarch64") { b"\xe0\x00\x80\x52\xc0\x03\x5f\xd6" } else { b"\xb8\x07\0\0\0\xc3" };

    #[test]
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn code_stays_executable_while_the_arena_fills_up() {
        let mut arena = Arena::new(2 * region::page::size()).unwrap();
        let mut add = || {
            arena.add(&mut [0; SEVEN.len()], |code, _| {
                code.copy_from_slice(SEVEN);
                Some(())
            })
        };
        let addresses = [add().unwrap(), add().unwrap()];
        assert_eq!(add(), None);
        for address in addresses {
            let code = std::ptr::with_exposed_provenance::<u8>(address);
            // SAFETY: the arena holds a function of this type there.
            let seven = unsafe { std::mem::transmute::<*const u8, extern "C" fn() -> u32>(code) };
            assert_eq!(seven(), 7);
        }
    }
}
