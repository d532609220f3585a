//! The sixteen scans of booleans, a word at a time.
//!
//! Each input bit does one of four things to the state: keeps it, flips it, clears it or sets it. What the two kinds of
//! bit do decides the kernel, and negating the input, the output or both makes the rest fit it.

use abreast_vm::Vectors;
use abreast_vm::host::Writer;

const ONES: i64 = -1;
const ODD_PLACES: i64 = 0xAAAA_AAAA_AAAA_AAAA_u64 as i64;
const BLOCK: usize = 32;

/// What a 0 and a 1 do to the state.
#[derive(Clone, Copy)]
enum Kernel {
    /// Clear, and set.
    Copy,
    /// Clear, and keep.
    And,
    /// Clear, and flip.
    Less,
    /// Keep, and flip.
    Xor,
}

#[derive(Clone, Copy)]
pub struct Scan {
    table: u8,
    kernel: Kernel,
    /// The kernel sees `word & kept ^ flipped`, and its output and its state are xored with `negated`.
    pub(super) kept: i64,
    pub(super) flipped: i64,
    negated: i64,
}

fn spread(bit: bool) -> i64 {
    -i64::from(bit)
}

impl Scan {
    /// Bit `2 * state + input` of the table is the next state.
    pub fn of(table: u8) -> Self {
        let [zero, one] = [0, 1].map(|input| [table >> input & 1 == 1, table >> (2 + input) & 1 == 1]);
        let is_constant = |effect: [bool; 2]| effect[0] == effect[1];
        let (kernel, kept, flipped, negated) = match (is_constant(zero), is_constant(one)) {
            (true, true) => (Kernel::Copy, zero != one, zero[0], false),
            (false, false) => (Kernel::Xor, zero != one, zero[0], false),
            (is_reset_by_zero, _) => {
                let (reset, other) = if is_reset_by_zero { (zero, one) } else { (one, zero) };
                (if other[0] { Kernel::Less } else { Kernel::And }, true, !is_reset_by_zero, reset[0])
            }
        };
        Self { table, kernel, kept: spread(kept), flipped: spread(flipped), negated: spread(negated) }
    }

    pub fn step(self, state: bool, input: bool) -> bool {
        self.table >> (2 * u8::from(state) + u8::from(input)) & 1 == 1
    }

    #[inline(always)]
    fn seen(self, word: i64) -> i64 {
        word & self.kept ^ self.flipped
    }

    /// The state after whole words.
    pub fn fold(self, words: &[i64], state: bool) -> bool {
        let (state, mut seen) = (spread(state) ^ self.negated, words.iter().map(|&word| self.seen(word)));
        let last = match self.kernel {
            Kernel::Copy => seen.next_back().unwrap_or(state),
            Kernel::And => seen.fold(state, |all, word| all & spread(word == ONES)),
            // A word of ones flips the state an even number of times.
            Kernel::Less => seen.rfind(|&word| word != ONES).map_or(state, less),
            Kernel::Xor => state ^ prefix_xor(seen.fold(0, |all, word| all ^ word)),
        };
        (last ^ self.negated) < 0
    }

    pub fn run(self, vectors: Vectors, words: &[i64], state: bool, out: &mut Writer<'_, i64>) {
        let state = spread(state) ^ self.negated;
        vectors.widen(
            #[inline(always)]
            || match self.kernel {
                Kernel::Copy => out.extend(words.iter().map(|&word| self.seen(word))),
                Kernel::And => self.and(words, state, out),
                Kernel::Less => self.less(words, state, out),
                Kernel::Xor => self.xor(vectors, words, state, out),
            },
        );
    }

    /// Only the first word with a zero needs a scan.
    #[inline(always)]
    fn and(self, words: &[i64], state: i64, out: &mut Writer<'_, i64>) {
        if state == ONES {
            let mut kept = 0;
            for block in words.as_chunks::<BLOCK>().0 {
                if block.iter().fold(0, |any, &word| any | !(word ^ self.flipped)) != 0 {
                    break;
                }
                kept += BLOCK;
            }
            kept += words[kept..].iter().take_while(|&&word| self.seen(word) == ONES).count();
            out.fill(kept, !self.negated);
            out.extend(
                words.get(kept).map(|&word| self.seen(word)).map(|word| word & !word.wrapping_add(1) ^ self.negated),
            );
        }
        out.fill(words.len(), self.negated);
    }

    /// A word that has a zero ends in the same state from either start, so its successor need not wait for it.
    #[inline(always)]
    fn less(self, words: &[i64], mut state: i64, out: &mut Writer<'_, i64>) {
        const LONG: usize = 4 * BLOCK;
        let (blocks, rest) = words.as_chunks::<LONG>();
        let mut carries = [0; LONG + 1];
        for block in blocks {
            let mut has_ones = false;
            for (carry, &word) in carries[1..].iter_mut().zip(block) {
                *carry = (less(word ^ self.flipped) as u64 >> 63) as i64;
                has_ones |= word ^ self.flipped == ONES;
            }
            if has_ones {
                self.less_in_turn(block, &mut state, out);
            } else {
                (carries[0], state) = (state & 1, -carries[LONG]);
                out.extend(
                    block
                        .iter()
                        .zip(&carries)
                        .map(|(&word, carry)| less((word ^ self.flipped) & !carry) ^ self.negated),
                );
            }
        }
        self.less_in_turn(rest, &mut state, out);
    }

    #[inline(always)]
    fn less_in_turn(self, words: &[i64], state: &mut i64, out: &mut Writer<'_, i64>) {
        out.extend(words.iter().map(|&word| {
            let scanned = less(self.seen(word) & !(*state & 1));
            *state = scanned >> 63;
            scanned ^ self.negated
        }));
    }

    #[inline(always)]
    fn xor(self, _vectors: Vectors, words: &[i64], state: i64, out: &mut Writer<'_, i64>) {
        #[cfg(target_arch = "x86_64")]
        let (words, state) = super::carryless::xor_scan(_vectors, self, words, state, out);
        let mut state = state;
        out.extend(words.iter().map(|&word| {
            let scanned = prefix_xor(self.seen(word)) ^ state;
            state = scanned >> 63;
            scanned
        }));
    }
}

/// Every other bit of each run of ones, from its first. A borrow runs through those that start at an even place.
#[inline(always)]
fn less(word: i64) -> i64 {
    ((word << 1 | ODD_PLACES).wrapping_sub(word) ^ ODD_PLACES) & word
}

#[inline(always)]
fn prefix_xor(word: i64) -> i64 {
    (0..6).fold(word, |word, doubling| word ^ word << (1 << doubling))
}
