//! The xor scan by carry-less multiplication: a word times all ones is its own scan.

use std::arch::x86_64::*;
use std::mem::transmute;

use abreast_vm::Vectors;
use abreast_vm::host::Writer;

use super::scan::Scan;

/// Scans as much as it can, and gives the words that are left, with the state before them.
pub fn xor_scan<'w>(
    vectors: Vectors,
    scan: Scan,
    words: &'w [i64],
    state: i64,
    out: &mut Writer<'_, i64>,
) -> (&'w [i64], i64) {
    if !vectors.has_avx2() || !is_x86_feature_detected!("vpclmulqdq") {
        return (words, state);
    }
    let (rows, rest) = words.as_chunks();
    // SAFETY: the processor has both sets of instructions.
    (rest, unsafe { scan_rows(scan, rows, state, out) })
}

/// For the parities of four words, whether each follows an odd number of ones, and whether the next row does.
const CARRIES: [([i64; 4], [i64; 4]); 16] = {
    let (mut carries, mut signs) = ([([0; 4], [0; 4]); 16], 0usize);
    while signs < 16 {
        let mut word = 0;
        while word < 4 {
            carries[signs].0[word] = -((signs & ((1 << word) - 1)).count_ones() as i64 % 2);
            carries[signs].1[word] = -(signs.count_ones() as i64 % 2);
            word += 1;
        }
        signs += 1;
    }
    carries
};

#[target_feature(enable = "avx2,vpclmulqdq")]
fn scan_rows(scan: Scan, rows: &[[i64; 4]], state: i64, out: &mut Writer<'_, i64>) -> i64 {
    // SAFETY: any 32 bytes are a vector, and four words.
    let (vector, words) =
        unsafe { (|row| transmute::<[i64; 4], __m256i>(row), |row| transmute::<__m256i, [i64; 4]>(row)) };
    let [ones, kept, flipped, mut state] = [-1, scan.kept, scan.flipped, state].map(|word| vector([word; 4]));
    out.extend_rows(rows.iter().map(|&row| {
        let seen = _mm256_xor_si256(_mm256_and_si256(vector(row), kept), flipped);
        let (even, odd) = (_mm256_clmulepi64_epi128::<0>(seen, ones), _mm256_clmulepi64_epi128::<1>(seen, ones));
        let scanned = _mm256_unpacklo_epi64(even, odd);
        let (within, onward) = &CARRIES[_mm256_movemask_pd(_mm256_castsi256_pd(scanned)) as usize % 16];
        let row = _mm256_xor_si256(_mm256_xor_si256(scanned, vector(*within)), state);
        state = _mm256_xor_si256(state, vector(*onward));
        words(row)
    }));
    words(state)[0]
}
