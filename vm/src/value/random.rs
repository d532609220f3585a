//! The script's `random`: a PCG generator, with every draw defined to the bit. The vectorizer spells the same draws out
//! for lanes.

use abreast_compiler::region::{GOLDEN, MIX};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

/// A try fails at most half the time. But a blank generator, as in an optional that has become null, always draws 0.
const MOST_TRIES: u32 = 256;

#[inline]
fn mix(word: u64) -> u64 {
    MIX.iter().fold(word, |word, &(shift, factor)| (word ^ word >> shift).wrapping_mul(factor))
}

#[derive(Clone, Debug)]
pub struct Random(Pcg32);

impl Random {
    #[inline]
    pub fn new(seed: u64) -> Self {
        let [state, stream] = [GOLDEN, GOLDEN.wrapping_mul(2)].map(|offset| mix(seed.wrapping_add(offset)));
        Self(Pcg32::new(state, stream))
    }

    /// The stream for one position of a parallel statement, given the statement's one draw.
    #[inline]
    pub fn stream(draw: u64, position: u64) -> Self {
        Self::new(mix(draw ^ mix(position.wrapping_add(GOLDEN))))
    }

    /// Two outputs, the low word first.
    #[inline]
    pub fn draw(&mut self) -> u64 {
        let low = self.0.next_u32();
        u64::from(self.0.next_u32()) << 32 | u64::from(low)
    }

    /// An int from `low` to `high`, both included and each as likely. `low` is at most `high`.
    pub fn next_int(&mut self, low: i64, high: i64) -> i64 {
        let count = high.abs_diff(low).wrapping_add(1);
        if count == 0 {
            return low.wrapping_add_unsigned(self.draw());
        }
        for _ in 0..MOST_TRIES {
            let product = u128::from(self.draw()) * u128::from(count);
            // The remainder is below `count`, so the division is rarely needed.
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return low.wrapping_add_unsigned((product >> 64) as u64);
            }
        }
        low
    }

    /// At least 0, and below 1.
    #[inline]
    pub fn next_float(&mut self) -> f64 {
        (self.draw() >> 11) as f64 / (1u64 << 53) as f64
    }
}
