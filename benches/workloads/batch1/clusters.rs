//! A nearest-centre search over nested arrays, then a reduction into arrays: k-means sorts customers into segments.

use rayon::prelude::*;
use std::hint::black_box;

const CUSTOMERS: usize = 40_000;
const FEATURES: usize = 8;
const SEGMENTS: usize = 16;
const ROUNDS: usize = 180;

type Point = [f64; FEATURES];

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

#[derive(Default)]
struct Totals {
    sums: [Point; SEGMENTS],
    counts: [usize; SEGMENTS],
}

impl Totals {
    fn add(&mut self, segment: usize, sums: &Point, count: usize) {
        for (sum, value) in self.sums[segment].iter_mut().zip(sums) {
            *sum += value;
        }
        self.counts[segment] += count;
    }

    fn merged(mut self, right: Self) -> Self {
        for segment in 0..SEGMENTS {
            self.add(segment, &right.sums[segment], right.counts[segment]);
        }
        self
    }
}

fn squared_distance(a: &Point, b: &Point) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

fn nearest(customer: &Point, centres: &[Point]) -> usize {
    let mut best = 0;
    let mut least = f64::INFINITY;
    for (i, centre) in centres.iter().enumerate() {
        let distance = squared_distance(customer, centre);
        if distance < least {
            least = distance;
            best = i;
        }
    }
    best
}

fn main() {
    // The features are whole numbers, so their sums are exact in any order.
    let mut rng = Lehmer(1);
    let customers: Vec<Point> = (0..CUSTOMERS)
        .map(|_| {
            let kind = rng.below(23);
            std::array::from_fn(|f| ((kind * (f + 3) % 11 * 40) as f64 + rng.between(0.0, 400.0)).floor())
        })
        .collect();

    let mut centres = customers[..SEGMENTS].to_vec();
    for _ in 0..black_box(ROUNDS) {
        let totals = customers
            .par_chunks(1024)
            .map(|chunk| {
                let mut totals = Totals::default();
                for customer in chunk {
                    totals.add(nearest(customer, &centres), customer, 1);
                }
                totals
            })
            .reduce(Totals::default, Totals::merged);
        for ((centre, sums), count) in centres.iter_mut().zip(totals.sums).zip(totals.counts) {
            if count > 0 {
                *centre = sums.map(|sum| sum / count as f64);
            }
        }
    }

    let checksum: i64 = centres.iter().flatten().map(|value| (value * 1000.0) as i64).sum();
    println!("{checksum}");
}
