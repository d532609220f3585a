//! A stencil over a grid of nested arrays: raindrops rippling over a pond of uneven depth.

use rayon::prelude::*;
use std::hint::black_box;

const ROWS: usize = 400;
const COLUMNS: usize = 500;
const DAMPING: f64 = 0.998;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }

    fn unit(&mut self) -> f64 {
        self.next() as f64 / 2147483647.0
    }
}

/// Writes the next surface over the previous one.
fn advance(surface: &[Vec<f64>], depth: &[Vec<f64>], previous: &mut [Vec<f64>]) {
    previous.par_iter_mut().enumerate().take(ROWS - 1).skip(1).for_each(|(y, out)| {
        let (above, here, below) = (&surface[y - 1][..COLUMNS], &surface[y][..COLUMNS], &surface[y + 1][..COLUMNS]);
        let (depth, out) = (&depth[y][..COLUMNS], &mut out[..COLUMNS]);
        for x in 1..COLUMNS - 1 {
            let around = above[x] + below[x] + here[x - 1] + here[x + 1];
            let pull = depth[x] * (around - 4.0 * here[x]);
            out[x] = (2.0 * here[x] - out[x] + pull) * DAMPING;
        }
    });
}

fn main() {
    let mut rng = Lehmer(1);
    let mut depth = vec![vec![0.0; COLUMNS]; ROWS];
    let mut surface = depth.clone();
    for y in 1..ROWS - 1 {
        for x in 1..COLUMNS - 1 {
            depth[y][x] = 0.2 + rng.unit() * 0.1;
            surface[y][x] = rng.unit() * 0.01;
        }
    }

    let mut previous = surface.clone();
    for _ in 0..black_box(3000) {
        let y = 1 + rng.index(ROWS - 2);
        let x = 1 + rng.index(COLUMNS - 2);
        surface[y][x] -= 1.0;
        advance(&surface, &depth, &mut previous);
        std::mem::swap(&mut surface, &mut previous);
    }

    let checksum: i64 = surface.iter().flatten().map(|height| (height.abs() * 1e6) as i64).sum();
    println!("{checksum}");
}
