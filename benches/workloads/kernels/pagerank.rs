//! Gathers through an index array: PageRank, as a sparse matrix in compressed rows times a vector.

use rayon::prelude::*;
use std::hint::black_box;

const PAGES: usize = 60_000;
const DAMPING: f64 = 0.85;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }
}

fn main() {
    // The links into a page are sources[starts[page]] up to sources[starts[page + 1]].
    let mut rng = Lehmer(1);
    let mut starts = vec![0_u32];
    let mut sources = Vec::new();
    let mut links_out = vec![0_i64; PAGES];
    for _ in 0..PAGES {
        let most = if rng.index(8) == 0 { 60 } else { 14 };
        for _ in 0..2 + rng.index(most) {
            let source = rng.index(PAGES);
            sources.push(source as u32);
            links_out[source] += 1;
        }
        starts.push(sources.len() as u32);
    }
    let weights: Vec<f64> = sources.iter().map(|&source| 1.0 / links_out[source as usize] as f64).collect();

    let mut rank = vec![1.0; PAGES];
    let mut next = vec![0.0; PAGES];
    for _ in 0..black_box(340) {
        next.par_iter_mut().enumerate().for_each(|(page, out)| {
            let links = starts[page] as usize..starts[page + 1] as usize;
            let sum: f64 = weights[links.clone()]
                .iter()
                .zip(&sources[links])
                .map(|(weight, &source)| weight * rank[source as usize])
                .sum();
            *out = 1.0 - DAMPING + DAMPING * sum;
        });
        std::mem::swap(&mut rank, &mut next);
    }

    let checksum: i64 = rank.iter().map(|value| (value * value * 1e6) as i64).sum();
    println!("{checksum}");
}
