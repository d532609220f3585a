//! A slice copied and sorted twice for each window: sensors' readings are screened for spikes by their median and their median absolute deviation.

use rayon::prelude::*;

const SENSORS: usize = 600;
const READINGS: usize = 1500;
const REACH: usize = 10;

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

fn median(mut xs: Vec<f64>) -> f64 {
    xs.sort_by(f64::total_cmp);
    xs[xs.len() / 2]
}

fn spikes(readings: &[f64]) -> Vec<usize> {
    (REACH..readings.len() - REACH)
        .filter(|&i| {
            let window = &readings[i - REACH..=i + REACH];
            let middle = median(window.to_vec());
            let spread = median(window.iter().map(|x| (x - middle).abs()).collect());
            (readings[i] - middle).abs() > 4.5 * spread
        })
        .collect()
}

fn main() {
    let mut rng = Lehmer(1);
    let mut sensors = vec![Vec::new(); SENSORS];
    for readings in &mut sensors {
        let mut level = rng.between(10.0, 30.0);
        for _ in 0..READINGS {
            level += rng.between(-0.05, 0.05);
            let noise = rng.between(-0.3, 0.3);
            readings.push(level + if rng.below(100) == 0 { 20.0 * noise } else { noise });
        }
    }

    let found: Vec<usize> = sensors.par_iter().flat_map_iter(|readings| spikes(readings)).collect();
    let checksum = found.iter().fold(0, |sum, i| (sum * 31 + i) % 1000000007);
    println!("{checksum}");
}
