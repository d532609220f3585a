//! Simple numeric array loops that a compiler would vectorize: audio blocks are mixed, filtered, clipped and metered.

use std::hint::black_box;

const TRACKS: usize = 6;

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

fn add_scaled(mix: &mut [f64], track: &[f64], gain: f64) {
    for (sum, sample) in mix.iter_mut().zip(track) {
        *sum += sample * gain;
    }
}

fn soften(out: &mut [f64], mix: &[f64]) {
    for (sample, near) in out[1..].iter_mut().zip(mix.windows(3)) {
        *sample = 0.25 * near[0] + 0.5 * near[1] + 0.25 * near[2];
    }
}

fn clip(samples: &mut [f64]) {
    for sample in samples {
        *sample = sample.clamp(-1.0, 1.0);
    }
}

fn count_loud(samples: &[f64]) -> usize {
    samples.iter().filter(|sample| sample.abs() > 0.9).count()
}

fn main() {
    let (block, blocks) = black_box((2048, 70_000));
    let mut rng = Lehmer(1);
    let tracks: Vec<Vec<f64>> = (0..TRACKS).map(|_| (0..block).map(|_| rng.unit() * 2.0 - 1.0).collect()).collect();

    let mut mix = vec![0.0; block];
    let mut out = vec![0.0; block];
    let mut checksum = 0;
    for _ in 0..blocks {
        mix.fill(0.0);
        for track in &tracks {
            add_scaled(&mut mix, track, rng.unit());
        }
        soften(&mut out, &mix);
        clip(&mut out);
        checksum += count_loud(&out);
    }

    checksum += out.iter().map(|sample| (sample.abs() * 1e6) as usize).sum::<usize>();
    println!("{checksum}");
}
