//! Backward induction in place over a shrinking local array: American puts are valued on binomial trees, a step to each day until they expire.

use rayon::prelude::*;

const PUTS: usize = 28000;
const RATE: f64 = 0.04;
const DAY: f64 = 1.0 / 365.0;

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

struct Put {
    spot: f64,
    strike: f64,
    volatility: f64,
    days: usize,
}

fn value(put: &Put) -> f64 {
    let up = (put.volatility * DAY.sqrt()).exp();
    let growth = (RATE * DAY).exp();
    let chance = (growth - 1.0 / up) / (up - 1.0 / up);
    let rise = chance / growth;
    let fall = (1.0 - chance) / growth;

    let lowest = put.spot * up.powf(-(put.days as f64));
    let mut prices: Vec<f64> =
        std::iter::successors(Some(lowest), |price| Some(price * (up * up))).take(put.days + 1).collect();
    let mut values: Vec<f64> = prices.iter().map(|price| (put.strike - price).max(0.0)).collect();
    for day in (0..put.days).rev() {
        for node in 0..day + 1 {
            prices[node] *= up;
            values[node] = (fall * values[node] + rise * values[node + 1]).max(put.strike - prices[node]);
        }
    }
    values[0]
}

fn main() {
    let mut rng = Lehmer(1);
    let puts: Vec<Put> = (0..PUTS)
        .map(|_| Put {
            spot: rng.between(80.0, 120.0),
            strike: rng.between(80.0, 120.0),
            volatility: rng.between(0.1, 0.6),
            days: 30 + rng.below(500),
        })
        .collect();

    let values: Vec<f64> = puts.par_iter().map(value).collect();
    println!("{}", (100.0 * values.iter().sum::<f64>()) as i64);
}
