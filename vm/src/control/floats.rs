//! The processor's floating-point mode. A host's thread may flush tiny numbers to zero, or round in another way, and a
//! script's results must not depend on that.

use std::marker::PhantomData;

/// Keeps the thread in the default mode until it is dropped, and then gives it its own back.
pub struct DefaultFloats(Option<u64>, PhantomData<*const ()>);

impl DefaultFloats {
    #[inline]
    pub fn enter() -> Self {
        let own = Some(mode()).filter(|mode| mode & CONTROL != DEFAULT);
        own.into_iter().for_each(|mode| set_mode(mode & !CONTROL | DEFAULT));
        Self(own, PhantomData)
    }
}

impl Drop for DefaultFloats {
    #[inline]
    fn drop(&mut self) {
        self.0.into_iter().for_each(set_mode);
    }
}

cfg_select! {
    target_arch = "x86_64" => {
        /// All of MXCSR but its flags of exceptions so far.
        const CONTROL: u64 = 0xFFC0;
        const DEFAULT: u64 = 0x1F80;

        #[inline]
        fn mode() -> u64 {
            let mut mode = 0u32;
            // SAFETY: it only stores the register in the local.
            unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack, preserves_flags)) };
            mode.into()
        }

        fn set_mode(mode: u64) {
            // SAFETY: the mode is the default one, or the one that the thread had.
            unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &(mode as u32), options(nostack)) };
        }
    }
    target_arch = "aarch64" => {
        /// All of FPCR.
        const CONTROL: u64 = u64::MAX;
        const DEFAULT: u64 = 0;

        #[inline]
        fn mode() -> u64 {
            let mode;
            // SAFETY: it only reads the register.
            unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) mode, options(nostack, preserves_flags)) };
            mode
        }

        fn set_mode(mode: u64) {
            // SAFETY: the mode is the default one, or the one that the thread had.
            unsafe { std::arch::asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
        }
    }
    _ => {
        const CONTROL: u64 = 0;
        const DEFAULT: u64 = 0;

        fn mode() -> u64 {
            DEFAULT
        }

        fn set_mode(_: u64) {}
    }
}
