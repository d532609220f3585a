//! A scan of each string's chars with a switch, a rolling code and a table: sequencer reads are screened for a contaminant's k-mers.

use rayon::prelude::*;
use std::hint::black_box;

const READS: usize = 10_000;
const LENGTH: usize = 150;
const SCREENS: usize = 30;
const K: usize = 10;
const BASES: &[u8] = b"ACGT";

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }
}

fn code_of(base: u8) -> Option<usize> {
    match base {
        b'A' => Some(0),
        b'C' => Some(1),
        b'G' => Some(2),
        b'T' => Some(3),
        _ => None,
    }
}

/// A k-mer counts as the lesser of itself and its reverse complement. An unknown base starts the window again.
fn hits_in(read: &str, is_marked: &[bool]) -> usize {
    let (mut forward, mut backward, mut known, mut hits) = (0, 0, 0, 0);
    for base in read.bytes() {
        let Some(code) = code_of(base) else {
            known = 0;
            continue;
        };
        forward = (forward << 2 | code) & ((1 << (2 * K)) - 1);
        backward = backward >> 2 | (3 - code) << (2 * (K - 1));
        known += 1;
        if known >= K && is_marked[forward.min(backward)] {
            hits += 1;
        }
    }
    hits
}

fn main() {
    let mut rng = Lehmer(1);
    let mut base = || match rng.below(401) {
        400 => 'N',
        draw => BASES[draw % 4] as char,
    };
    let reads: Vec<String> = (0..READS).map(|_| (0..LENGTH).map(|_| base()).collect()).collect();

    let mut checksum = 0;
    for screen in 0..black_box(SCREENS) {
        let mut is_marked = vec![false; 1 << (2 * K)];
        for _ in 0..20_000 {
            is_marked[rng.below(1 << (2 * K))] = true;
        }
        let suspects: Vec<&String> = reads.par_iter().filter(|read| hits_in(read, &is_marked) >= 7).collect();
        checksum += suspects.iter().map(|read| read.as_bytes()[screen % LENGTH] as u64).sum::<u64>();
    }
    println!("{checksum}");
}
