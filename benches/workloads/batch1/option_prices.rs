//! A closed formula mapped over structs: a book of options is valued by Black-Scholes under one market shock after another.

use rayon::prelude::*;
use std::f64::consts::TAU;
use std::hint::black_box;

const OPTIONS: usize = 50_000;
const SCENARIOS: usize = 120;
const RATE: f64 = 0.03;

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

struct Contract {
    spot: f64,
    strike: f64,
    years: f64,
    volatility: f64,
    is_call: bool,
}

/// The normal distribution function, by the polynomial of Abramowitz and Stegun.
fn normal_cdf(x: f64) -> f64 {
    let t = 1.0 / (1.0 + 0.2316419 * x.abs());
    let series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
    let tail = (-0.5 * x * x).exp() / TAU.sqrt() * series;
    if x < 0.0 { tail } else { 1.0 - tail }
}

fn price(option: &Contract, shock: f64) -> f64 {
    let spot = option.spot * shock;
    let spread = option.volatility * option.years.sqrt();
    let d1 = ((spot / option.strike).ln() + RATE * option.years) / spread + 0.5 * spread;
    let d2 = d1 - spread;
    let discounted = option.strike * (-RATE * option.years).exp();
    if option.is_call {
        spot * normal_cdf(d1) - discounted * normal_cdf(d2)
    } else {
        discounted * normal_cdf(-d2) - spot * normal_cdf(-d1)
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let book: Vec<Contract> = (0..OPTIONS)
        .map(|_| {
            let spot = rng.between(20.0, 200.0);
            Contract {
                spot,
                strike: spot * rng.between(0.7, 1.3),
                years: rng.between(0.1, 3.0),
                volatility: rng.between(0.1, 0.6),
                is_call: rng.below(2) == 0,
            }
        })
        .collect();

    let mut checksum = 0;
    for scenario in 0..black_box(SCENARIOS) {
        let shock = 0.8 + 0.4 * scenario as f64 / SCENARIOS as f64;
        let prices: Vec<f64> = book.par_iter().map(|option| price(option, shock)).collect();
        checksum += prices.iter().sum::<f64>() as i64;
    }
    println!("{checksum}");
}
