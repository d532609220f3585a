//! A float32 dot product over a sliding window, tabulated: a recording is resampled to one pitch after another by a polyphase filter.

use rayon::prelude::*;
use std::f64::consts::PI;
use std::hint::black_box;

const SAMPLES: usize = 220_500;
const TAPS: usize = 32;
const PHASES: usize = 128;
const PITCHES: usize = 80;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

/// A sinc under a Hann window, for a point that lies `fraction` of the way from one sample to the next.
fn filter_for(fraction: f64) -> [f32; TAPS] {
    let half = (TAPS / 2) as f64;
    std::array::from_fn(|tap| {
        let x = PI * (tap as f64 - half + 1.0 - fraction);
        let sinc = if x == 0.0 { 1.0 } else { x.sin() / x };
        (sinc * (0.5 + 0.5 * (x / half).cos())) as f32
    })
}

fn resample(input: &[f32], filters: &[[f32; TAPS]], step: f64) -> Vec<f32> {
    let length = ((input.len() - TAPS) as f64 / step) as usize;
    (0..length)
        .into_par_iter()
        .map(|i| {
            let position = i as f64 * step;
            let first = position as usize;
            let taps = &filters[(position.fract() * PHASES as f64) as usize];
            input[first..first + TAPS].iter().zip(taps).map(|(sample, tap)| sample * tap).sum()
        })
        .collect()
}

fn main() {
    let mut rng = Lehmer(1);
    let recording: Vec<f32> =
        (0..SAMPLES).map(|i| ((i % 200) as f64 / 200.0 - 0.5 + rng.between(-0.1, 0.1)) as f32).collect();
    let filters: Vec<_> = (0..PHASES).map(|phase| filter_for(phase as f64 / PHASES as f64)).collect();

    let mut checksum = 0;
    for pitch in 0..black_box(PITCHES) {
        let output = resample(&recording, &filters, 0.7 + 0.6 * pitch as f64 / PITCHES as f64);
        let level: f64 = output.iter().step_by(16).map(|sample| sample.abs() as f64).sum();
        checksum += level as i64;
    }
    println!("{checksum}");
}
