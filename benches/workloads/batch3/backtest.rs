//! A sweep of parameters, each a stateful pass over one shared series: a moving-average trading rule is tried on a price history.

use rayon::prelude::*;

const DAYS: usize = 20_000;
const FASTS: usize = 40;
const SLOWS: usize = 120;
const FEE: f64 = 0.001;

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

struct Outcome {
    equity: f64,
    drawdown: f64,
    trades: i64,
}

fn trade(prices: &[f64], fast: usize, slow: usize) -> Outcome {
    let (mut fast_sum, mut slow_sum) = (0.0, 0.0);
    let (mut cash, mut shares) = (1000.0, 0.0);
    let mut peak: f64 = cash;
    let mut drawdown: f64 = 0.0;
    let mut trades = 0;
    for (day, &price) in prices.iter().enumerate() {
        fast_sum += price;
        slow_sum += price;
        if day >= fast {
            fast_sum -= prices[day - fast];
        }
        if day < slow {
            continue;
        }
        slow_sum -= prices[day - slow];

        let is_rising = fast_sum / fast as f64 > slow_sum / slow as f64;
        if is_rising && shares == 0.0 {
            shares = cash * (1.0 - FEE) / price;
            cash = 0.0;
            trades += 1;
        } else if !is_rising && shares > 0.0 {
            cash = shares * price * (1.0 - FEE);
            shares = 0.0;
            trades += 1;
        }
        let equity = cash + shares * price;
        peak = peak.max(equity);
        drawdown = drawdown.max(1.0 - equity / peak);
    }
    Outcome { equity: cash + shares * prices[prices.len() - 1], drawdown, trades }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut prices = vec![100.0; DAYS];
    for day in 1..DAYS {
        prices[day] = prices[day - 1] * rng.between(0.985, 1.0153);
    }

    let outcomes: Vec<Outcome> =
        (0..FASTS * SLOWS).into_par_iter().map(|i| trade(&prices, 5 + i / SLOWS, 50 + 2 * (i % SLOWS))).collect();

    let checksum: i64 = outcomes
        .iter()
        .map(|outcome| outcome.equity as i64 + (outcome.drawdown * 1000.0) as i64 + outcome.trades)
        .sum();
    println!("{checksum}");
}
