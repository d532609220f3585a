//! The instruction sets. The lanes are written once, and compiled for each; only turning lanes into bits and back needs
//! an instruction that the compiler would not find.

use std::ops::Range;

use super::CHUNK;
use super::batch::Batch;
use super::registers::Chunk;

pub(super) trait Cpu {
    /// A bit for each lane's sign.
    #[inline(always)]
    fn signs(chunk: Chunk) -> u32 {
        chunk.iter().enumerate().fold(0, |bits, (lane, word)| bits | ((word >> 63) as u32) << lane)
    }

    /// `new` in the given lanes, and `old` in the others.
    #[inline(always)]
    fn blend(lanes: u32, new: Chunk, mut old: Chunk) -> Chunk {
        const BITS: Chunk = {
            let (mut bits, mut lane) = ([0; CHUNK], 0);
            while lane < CHUNK {
                (bits[lane], lane) = (1 << lane, lane + 1);
            }
            bits
        };
        for lane in 0..CHUNK {
            old[lane] = if u64::from(lanes) & BITS[lane] != 0 { new[lane] } else { old[lane] };
        }
        old
    }
}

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

struct Baseline;

impl Cpu for Baseline {}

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

    pub(super) fn run(self, batch: &mut Batch<'_, '_>, positions: Range<u64>) -> u64 {
        match self.0 {
            Level::Baseline => batch.run::<Baseline>(positions),
            // SAFETY: the level proves that the processor has the instructions.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe {
                x86::with_avx2(
                    #[inline(always)]
                    || batch.run::<x86::Avx2>(positions),
                )
            },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe {
                x86::with_avx512(
                    #[inline(always)]
                    || batch.run::<x86::Avx512>(positions),
                )
            },
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Chunk, Cpu};

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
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

    /// Each of these is named only inside the function above that enables its instructions.
    pub struct Avx2;
    pub struct Avx512;

    impl Cpu for Avx2 {
        #[inline(always)]
        fn signs(chunk: Chunk) -> u32 {
            let mut bits = 0;
            // SAFETY: any bits are a vector, and the processor has the instruction.
            unsafe {
                for (at, vector) in transmute::<Chunk, [__m256d; 8]>(chunk).into_iter().enumerate() {
                    bits |= (_mm256_movemask_pd(vector) as u32) << (4 * at);
                }
            }
            bits
        }

        #[inline(always)]
        fn blend(lanes: u32, new: Chunk, old: Chunk) -> Chunk {
            // SAFETY: any bits are a vector or a chunk, and the processor has the instructions.
            unsafe {
                let (new, mut old) = (transmute::<Chunk, [__m256d; 8]>(new), transmute::<Chunk, [__m256d; 8]>(old));
                // Each lane has its own bits every four places, and the last vector's is the sign.
                let mut signs = _mm256_sllv_epi64(_mm256_set1_epi64x(lanes.into()), _mm256_set_epi64x(32, 33, 34, 35));
                for at in (0..8).rev() {
                    old[at] = _mm256_blendv_pd(old[at], new[at], _mm256_castsi256_pd(signs));
                    signs = _mm256_slli_epi64(signs, 4);
                }
                transmute::<[__m256d; 8], Chunk>(old)
            }
        }
    }

    impl Cpu for Avx512 {
        #[inline(always)]
        fn signs(chunk: Chunk) -> u32 {
            // SAFETY: any bits are a vector, and the processor has the instruction.
            unsafe {
                let [a, b, c, d] = transmute::<Chunk, [__m512i; 4]>(chunk);
                u32::from_le_bytes([
                    _mm512_movepi64_mask(a),
                    _mm512_movepi64_mask(b),
                    _mm512_movepi64_mask(c),
                    _mm512_movepi64_mask(d),
                ])
            }
        }

        #[inline(always)]
        fn blend(lanes: u32, new: Chunk, old: Chunk) -> Chunk {
            // SAFETY: any bits are a vector or a chunk, and the processor has the instruction.
            unsafe {
                let (new, mut old) = (transmute::<Chunk, [__m512i; 4]>(new), transmute::<Chunk, [__m512i; 4]>(old));
                for at in 0..4 {
                    old[at] = _mm512_mask_blend_epi64((lanes >> (8 * at)) as u8, old[at], new[at]);
                }
                transmute::<[__m512i; 4], Chunk>(old)
            }
        }
    }
}
