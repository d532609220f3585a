// Maps the yield of a cooled batch reactor over its operating conditions, by Runge-Kutta integration.
use rayon::prelude::*;
use std::ops::{Add, Mul};

const COOLANTS: usize = 80;
const CHARGES: usize = 60;
const STEPS: i64 = 1200;
const DT: f64 = 0.05;
const RUNAWAY: f64 = 375.0;

// The feed turns into the product, which decays to waste. Both reactions give off heat.
#[derive(Clone, Copy)]
struct State {
    feed: f64,
    product: f64,
    kelvin: f64,
}

impl Add for State {
    type Output = State;
    fn add(self, other: State) -> State {
        State {
            feed: self.feed + other.feed,
            product: self.product + other.product,
            kelvin: self.kelvin + other.kelvin,
        }
    }
}

impl Mul<f64> for State {
    type Output = State;
    fn mul(self, k: f64) -> State {
        State { feed: self.feed * k, product: self.product * k, kelvin: self.kelvin * k }
    }
}

#[derive(Default)]
struct Outcome {
    best_yield: f64,
    best_step: i64,
    ran_away: bool,
}

fn arrhenius(rate_at_330: f64, activation: f64, kelvin: f64) -> f64 {
    rate_at_330 * (activation * (1.0 / 330.0 - 1.0 / kelvin)).exp()
}

fn slope(s: State, coolant: f64) -> State {
    let forming = arrhenius(0.08, 6000.0, s.kelvin) * s.feed;
    let decaying = arrhenius(0.01, 8500.0, s.kelvin) * s.product;
    State {
        feed: -forming,
        product: forming - decaying,
        kelvin: 32.0 * forming + 20.0 * decaying - 0.45 * (s.kelvin - coolant),
    }
}

fn advance(s: State, coolant: f64) -> State {
    let k1 = slope(s, coolant);
    let k2 = slope(s + k1 * (DT / 2.0), coolant);
    let k3 = slope(s + k2 * (DT / 2.0), coolant);
    let k4 = slope(s + k3 * DT, coolant);
    s + (k1 + k2 * 2.0 + k3 * 2.0 + k4) * (DT / 6.0)
}

fn run_batch(coolant: f64, charge: f64) -> Outcome {
    let mut state = State { feed: charge, product: 0.0, kelvin: 300.0 };
    let mut outcome = Outcome::default();
    for step in 1..=STEPS {
        state = advance(state, coolant);
        if state.kelvin > RUNAWAY {
            outcome.ran_away = true;
            break;
        }
        if state.product / charge > outcome.best_yield {
            outcome.best_yield = state.product / charge;
            outcome.best_step = step;
        }
    }
    outcome
}

fn main() {
    let outcomes: Vec<Outcome> = (0..COOLANTS * CHARGES)
        .into_par_iter()
        .map(|i| run_batch(300.0 + 0.5 * (i / CHARGES) as f64, 1.0 + 0.05 * (i % CHARGES) as f64))
        .collect();

    let checksum: i64 =
        outcomes
            .iter()
            .map(|outcome| {
                if outcome.ran_away { 1_000_000 } else { (outcome.best_yield * 1e4).round() as i64 + outcome.best_step }
            })
            .sum();
    println!("{checksum}");
}
