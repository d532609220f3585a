//! Monte Carlo with a generator for each element and loops of uneven length: particles scatter in a wall until they leave it or are absorbed.

use rayon::prelude::*;
use std::hint::black_box;

const THICKNESS: f64 = 12.0;
const ABSORPTION: f64 = 0.01;

struct XorShift(u64);

impl XorShift {
    fn new(seed: usize) -> Self {
        Self((seed as u64 + 1).wrapping_mul(0x9E3779B97F4A7C15))
    }

    fn unit(&mut self) -> f64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as f64 / 9007199254740992.0
    }
}

/// How often it scatters, doubled, and 1 more if it gets through.
fn follow(particle: usize) -> i64 {
    let mut rng = XorShift::new(particle);
    let (mut depth, mut heading, mut scatters) = (0.0, 1.0, 0);
    loop {
        depth += heading * 2.0 * rng.unit();
        if depth > THICKNESS {
            return 2 * scatters + 1;
        }
        if depth < 0.0 || rng.unit() < ABSORPTION {
            return 2 * scatters;
        }
        heading = 0.3 * heading + 0.7 * (2.0 * rng.unit() - 1.0);
        scatters += 1;
    }
}

fn main() {
    let fates: Vec<i64> = (0..black_box(2_000_000)).into_par_iter().map(follow).collect();
    println!("{}", fates.iter().sum::<i64>());
}
