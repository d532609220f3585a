//! The words behind `bits`. The bits of the last word beyond the size are always zero.

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "it calls instructions that only some processors have")]
mod carryless;
mod scan;

use abreast_vm::host::{Bindings, Call, Halt, NewArray};

use self::scan::Scan;
use crate::{part, part_lengths};

/// How many words are worth a task.
const PART: usize = 1 << 15;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::pack_bits", pack)
        .function("builtin::find_bits", find)
        .function("builtin::scan_bits", scan)
        .pure_function("builtin::count_bits", |call: &Call<'_>, words: &[i64]| {
            call.vectors().widen(
                #[inline(always)]
                || count(words),
            ) as i64
        })
        .pure_function("builtin::fold_bits", |words: &[i64], size: i64, table: i64, init: i64| {
            let (scan, whole) = (Scan::of(table as u8), size as usize / 64);
            let (state, skipped) = start(words, init);
            // The first and the last word may be partly outside the fold, so they go bit by bit.
            let head = whole.min(1);
            let state = (skipped..64 * head).fold(state, |state, at| scan.step(state, bit(words, at)));
            let state = scan.fold(&words[head..whole], state);
            ((64 * whole).max(skipped)..size as usize).fold(state, |state, at| scan.step(state, bit(words, at)))
        });
}

#[inline(always)]
fn count(words: &[i64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

fn bit(words: &[i64], at: usize) -> bool {
    words[at / 64] >> (at % 64) & 1 == 1
}

/// The first state, and how many bits that has used up. A negative `init` stands for none.
fn start(words: &[i64], init: i64) -> (bool, usize) {
    if init < 0 && !words.is_empty() { (bit(words, 0), 1) } else { (init == 1, 0) }
}

fn pack(flags: &[bool], words: NewArray<'_, i64>) -> Result<(), Halt> {
    const SIZE: usize = PART / 16;
    let lengths = part_lengths(flags.len().div_ceil(64), SIZE);
    words
        .write(&lengths, |number, writer| writer.extend(part(flags, number, 64 * SIZE).chunks(64).map(word_of)))
        .map(drop)
}

/// Up to 64 flags. One product gathers the low bits of eight bytes in its top byte.
fn word_of(flags: &[bool]) -> i64 {
    let byte = |eight: &[bool; 8]| u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let (eights, rest) = flags.as_chunks();
    let high = rest.iter().rfold(0, |word, &flag| word << 1 | u64::from(flag));
    eights.iter().rfold(high, |word, eight| word << 8 | byte(eight)) as i64
}

fn find(words: &[i64], indexes: NewArray<'_, i64>) -> Result<(), Halt> {
    const SIZE: usize = PART / 16;
    let counts = indexes.call().map_parts(words.chunks(SIZE), count)?;
    let written = indexes.write(&counts, |number, writer| {
        for (&word, first) in part(words, number, SIZE).iter().zip((64 * (number * SIZE) as i64..).step_by(64)) {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            writer.extend(rests.take_while(|&rest| rest != 0).map(|rest| first + i64::from(rest.trailing_zeros())));
        }
    });
    written.map(drop)
}

/// The caller clears the bits beyond the size.
fn scan(words: &[i64], table: i64, init: i64, out: NewArray<'_, i64>) -> Result<(), Halt> {
    let (call, scan, (first, skipped)) = (out.call(), Scan::of(table as u8), start(words, init));
    let (vectors, lengths) = (call.vectors(), part_lengths(words.len(), PART));
    // With no initial value, the first word goes bit by bit.
    let head = (skipped > 0).then(|| {
        let next = |word: i64, at| word | i64::from(scan.step(word >> (at - 1) & 1 == 1, bit(words, at))) << at;
        (1..64).fold(i64::from(first), next)
    });
    let input = |number| &part(words, number, PART)[if number == 0 { skipped } else { 0 }..];
    let mut states = vec![head.map_or(first, |word| word < 0)];
    if lengths.len() > 1 {
        let ends =
            call.map_parts(0..lengths.len() - 1, |number| [false, true].map(|state| scan.fold(input(number), state)))?;
        ends.iter().for_each(|ends| states.push(ends[usize::from(states[states.len() - 1])]));
    }
    let written = out.write(&lengths, |number, writer| {
        writer.extend(head.filter(|_| number == 0));
        scan.run(vectors, input(number), states[number], writer);
    });
    written.map(drop)
}
