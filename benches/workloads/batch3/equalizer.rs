//! Recurrences in float32 on objects that own arrays: each track of a mixing desk runs a block of sound through its chain of biquad filters.

use rayon::prelude::*;
use std::hint::black_box;

const TRACKS: usize = 96;
const BLOCK: usize = 512;
const BANDS: usize = 5;
const BLOCKS: usize = 900;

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

struct Biquad {
    b0: f32,
    b1: f32,
    b2: f32,
    a1: f32,
    a2: f32,
    z1: f32,
    z2: f32,
}

impl Biquad {
    /// A peaking filter, where `k` is the tangent of half its centre's angle a sample.
    fn peaking(k: f32, gain: f32) -> Self {
        let norm = 1.0 / (1.0 + k + k * k);
        let middle = 2.0 * (k * k - 1.0) * norm;
        let b0 = (1.0 + gain * k + k * k) * norm;
        let b2 = (1.0 - gain * k + k * k) * norm;
        Self { b0, b1: middle, b2, a1: middle, a2: (1.0 - k + k * k) * norm, z1: 0.0, z2: 0.0 }
    }

    fn process(&mut self, x: f32) -> f32 {
        let y = self.b0 * x + self.z1;
        self.z1 = self.b1 * x - self.a1 * y + self.z2;
        self.z2 = self.b2 * x - self.a2 * y;
        y
    }
}

struct Track {
    cue: usize,
    bands: Vec<Biquad>,
    output: Vec<f32>,
    peak: f32,
}

impl Track {
    fn play(&mut self, tape: &[f32]) {
        let mut peak = 0.0_f32;
        for (out, &input) in self.output.iter_mut().zip(&tape[self.cue..]) {
            *out = self.bands.iter_mut().fold(input, |sample, band| band.process(sample));
            peak = peak.max(out.abs());
        }
        self.peak = peak;
        self.cue = (self.cue + BLOCK) % (tape.len() - BLOCK);
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let tape: Vec<f32> = (0..48_000).map(|_| rng.between(-0.5, 0.5) as f32).collect();
    let mut tracks = Vec::new();
    for i in 0..TRACKS {
        let bands = (0..BANDS).map(|band| {
            let k = rng.between(0.005, 0.01) * (1 << (2 * band)) as f64;
            Biquad::peaking(k as f32, rng.between(0.3, 2.5) as f32)
        });
        tracks.push(Track { cue: i * 401, bands: bands.collect(), output: vec![0.0; BLOCK], peak: 0.0 });
    }

    let mut checksum = 0;
    for block in 0..black_box(BLOCKS) {
        tracks.par_iter_mut().for_each(|track| track.play(&tape));
        for track in &tracks {
            checksum += ((track.peak + track.output[block % BLOCK]) * 1000.0) as i64;
        }
    }
    println!("{checksum}");
}
