//! Dense matrix work by rows: a batch passes through an autoencoder with tied weights, by dot products and then by scaled rows.

use rayon::prelude::*;
use std::hint::black_box;

const BATCH: usize = 512;
const INPUTS: usize = 256;
const HIDDEN: usize = 96;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn unit(&mut self) -> f64 {
        self.next() as f64 / 2147483647.0
    }
}

/// codes = relu(batch * weights transposed)
fn encode(batch: &[f64], weights: &[f64], codes: &mut [f64]) {
    codes.par_chunks_exact_mut(HIDDEN).zip(batch.par_chunks_exact(INPUTS)).for_each(|(codes, inputs)| {
        for (code, weights) in codes.iter_mut().zip(weights.chunks_exact(INPUTS)) {
            let sum: f64 = inputs.iter().zip(weights).map(|(input, weight)| input * weight).sum();
            *code = sum.max(0.0);
        }
    });
}

/// batch = 0.9 * batch + 0.1 * codes * weights
fn decode(codes: &[f64], weights: &[f64], batch: &mut [f64]) {
    batch.par_chunks_exact_mut(INPUTS).zip(codes.par_chunks_exact(HIDDEN)).for_each(|(row, codes)| {
        for value in row.iter_mut() {
            *value *= 0.9;
        }
        for (code, weights) in codes.iter().zip(weights.chunks_exact(INPUTS)) {
            let share = 0.1 * code;
            for (value, weight) in row.iter_mut().zip(weights) {
                *value += share * weight;
            }
        }
    });
}

fn main() {
    let mut rng = Lehmer(1);
    let weights: Vec<f64> = (0..HIDDEN * INPUTS).map(|_| (rng.unit() - 0.5) * 0.16).collect();
    let mut batch: Vec<f64> = (0..BATCH * INPUTS).map(|_| rng.unit()).collect();

    let mut codes = vec![0.0; BATCH * HIDDEN];
    for _ in 0..black_box(38) {
        encode(&batch, &weights, &mut codes);
        decode(&codes, &weights, &mut batch);
    }

    let checksum: i64 = batch.iter().map(|value| (value.abs() * 1e6) as i64).sum();
    println!("{checksum}");
}
