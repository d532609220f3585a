// Searches the light curves of stars for planets, by folding each at many periods and fitting a box-shaped dip.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        low + (high - low) * (self.0 as f64 / 2147483647.0)
    }
}

const BINS: usize = 128;

struct Reading {
    day: f64,
    flux: f64,
}

fn observe(rng: &mut Rng, period: f64) -> Vec<Reading> {
    let mut curve = Vec::new();
    let depth = rng.between(0.0, 0.002);
    let mut day = 0.0;
    for _ in 0..3000 {
        day += rng.between(0.01, 0.05);
        let dip = if day % period < 0.15 { depth } else { 0.0 };
        curve.push(Reading { day, flux: 1.0 - dip + rng.between(-0.003, 0.003) });
    }
    let mean = curve.iter().map(|reading| reading.flux).sum::<f64>() / curve.len() as f64;
    for reading in &mut curve {
        reading.flux -= mean;
    }
    curve
}

fn dip_power(curve: &[Reading], frequency: f64) -> f64 {
    let (mut sums, mut counts) = ([0.0; BINS], [0; BINS]);
    for reading in curve {
        let bin = (reading.day * frequency * BINS as f64) as usize % BINS;
        sums[bin] += reading.flux;
        counts[bin] += 1;
    }
    let mut best: f64 = 0.0;
    for start in 0..BINS {
        let (mut sum, mut inside) = (0.0, 0);
        for width in 0..8 {
            sum += sums[(start + width) % BINS];
            inside += counts[(start + width) % BINS];
            if sum < 0.0 {
                best = best.max(sum * sum / (inside * (curve.len() - inside)) as f64);
            }
        }
    }
    best
}

fn main() {
    let mut rng = Rng(1995);
    let frequencies: Vec<f64> = (0..2000).map(|i| 0.1 + i as f64 * 0.0002).collect();
    let (mut recovered, mut total) = (0, 0.0);
    for _ in 0..24 {
        let period = rng.between(2.0, 10.0);
        let curve = observe(&mut rng, period);
        let powers: Vec<f64> = frequencies.par_iter().map(|&frequency| dip_power(&curve, frequency)).collect();
        let best = (0..powers.len()).min_by(|&a, &b| powers[b].total_cmp(&powers[a])).unwrap();
        let found = 1.0 / frequencies[best];
        if (found - period).abs() < 0.02 {
            recovered += 1;
        }
        total += found;
    }
    println!("{recovered} {total:.3}");
}
