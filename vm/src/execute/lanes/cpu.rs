//! The instruction sets.

/// Which vector instructions lanes and the library's kernels use. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vectors(Level);

/// A value proves that the processor has its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    /// What every processor of the target has, such as SSE2 or NEON.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Default for Vectors {
    fn default() -> Self {
        Self::available().last().unwrap_or(Self(Level::Baseline))
    }
}

impl Vectors {
    /// The sets that this processor has, the widest last.
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = [
            (Level::Baseline, true),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, x86::has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, x86::has_avx512()),
        ];
        levels.into_iter().filter(|level| level.1).map(|level| Self(level.0))
    }

    /// The widest set that the processor has, up to the one that is called `baseline`, `avx2` or `avx512`.
    pub fn up_to(name: &str) -> Option<Self> {
        let most = ["baseline", "avx2", "avx512"].iter().position(|known| *known == name)?;
        Self::available().take(most + 1).last()
    }

    /// Whether these include AVX2.
    pub fn has_avx2(self) -> bool {
        self.0 != Level::Baseline
    }

    /// Whether these include AVX-512.
    #[cfg(target_arch = "x86_64")]
    pub fn has_avx512(self) -> bool {
        self.0 == Level::Avx512
    }

    /// Does some work with these instructions, as far as it is inlined.
    #[inline]
    pub fn widen<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            Level::Baseline => work(),
            // SAFETY: the level proves that the processor has the instructions.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::with_avx2(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::with_avx512(work) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
    }

    pub fn has_avx512() -> bool {
        has_avx2()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512dq,avx512vl,avx512bw")]
    pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
