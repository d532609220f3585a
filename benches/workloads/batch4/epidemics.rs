//! Small structs with operators passed through helper functions: an ensemble of epidemics is integrated by Runge-Kutta, with a lockdown rule.

use rayon::prelude::*;
use std::ops::{Add, Mul};

const SCENARIOS: usize = 8000;
const STEPS: usize = 1460;
const DT: f64 = 0.25;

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

/// Shares of the population.
#[derive(Clone, Copy)]
struct State {
    susceptible: f64,
    exposed: f64,
    infectious: f64,
}

impl Add for State {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            susceptible: self.susceptible + other.susceptible,
            exposed: self.exposed + other.exposed,
            infectious: self.infectious + other.infectious,
        }
    }
}

impl Mul<f64> for State {
    type Output = Self;

    fn mul(self, scale: f64) -> Self {
        Self {
            susceptible: self.susceptible * scale,
            exposed: self.exposed * scale,
            infectious: self.infectious * scale,
        }
    }
}

struct Disease {
    contact: f64,
    onset: f64,
    recovery: f64,
    lockdown_at: f64,
}

impl Disease {
    fn slope(&self, now: State) -> State {
        let rate = if now.infectious > self.lockdown_at { self.contact * 0.4 } else { self.contact };
        let infections = rate * now.susceptible * now.infectious;
        let onsets = self.onset * now.exposed;
        State {
            susceptible: -infections,
            exposed: infections - onsets,
            infectious: onsets - self.recovery * now.infectious,
        }
    }

    fn step(&self, now: State) -> State {
        let k1 = self.slope(now);
        let k2 = self.slope(now + k1 * (DT / 2.0));
        let k3 = self.slope(now + k2 * (DT / 2.0));
        let k4 = self.slope(now + k3 * DT);
        now + (k1 + k2 * 2.0 + k3 * 2.0 + k4) * (DT / 6.0)
    }
}

#[derive(Default)]
struct Forecast {
    peak: f64,
    peak_step: usize,
    spared: f64,
}

fn forecast(disease: &Disease) -> Forecast {
    let mut now = State { susceptible: 0.9999, exposed: 0.0001, infectious: 0.0 };
    let mut result = Forecast::default();
    for step in 0..STEPS {
        now = disease.step(now);
        if now.infectious > result.peak {
            result.peak = now.infectious;
            result.peak_step = step;
        }
    }
    result.spared = now.susceptible;
    result
}

fn main() {
    let mut rng = Lehmer(1);
    let diseases: Vec<Disease> = (0..SCENARIOS)
        .map(|_| Disease {
            contact: rng.between(0.2, 0.9),
            onset: rng.between(0.1, 0.5),
            recovery: rng.between(0.07, 0.2),
            lockdown_at: rng.between(0.01, 0.2),
        })
        .collect();

    let forecasts: Vec<Forecast> = diseases.par_iter().map(forecast).collect();

    let checksum: usize =
        forecasts.iter().map(|result| ((result.peak + result.spared) * 1e6) as usize + result.peak_step).sum();
    println!("{checksum}");
}
