//! A small nested matrix built and solved with pivoting for each element: stocks' returns are regressed on market factors over a rolling window.

use rayon::prelude::*;

const STOCKS: usize = 3200;
const DAYS: usize = 750;
const WINDOW: usize = 60;
const FACTORS: usize = 6;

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

/// Solves the equations whose right-hand sides are the last column.
fn solve(mut m: [[f64; FACTORS + 1]; FACTORS]) -> [f64; FACTORS] {
    for column in 0..FACTORS {
        let pivot = (column + 1..FACTORS)
            .fold(column, |best, row| if m[row][column].abs() > m[best][column].abs() { row } else { best });
        m.swap(column, pivot);
        let above = m[column];
        for row in &mut m[column + 1..] {
            let ratio = row[column] / above[column];
            for (x, y) in row[column..].iter_mut().zip(&above[column..]) {
                *x -= ratio * y;
            }
        }
    }
    let mut x = [0.0; FACTORS];
    for row in (0..FACTORS).rev() {
        let known: f64 = (row + 1..FACTORS).map(|k| m[row][k] * x[k]).sum();
        x[row] = (m[row][FACTORS] - known) / m[row][row];
    }
    x
}

/// Recent days, and days of heavy trading, count for more.
fn betas(factors: &[[f64; FACTORS]], returns: &[f64], volumes: &[f64], start: usize) -> [f64; FACTORS] {
    let mut m = [[0.0; FACTORS + 1]; FACTORS];
    for day in start..start + WINDOW {
        let weight = volumes[day] * (WINDOW + day - start) as f64;
        for (row, factor) in m.iter_mut().zip(&factors[day]) {
            let weighted = weight * factor;
            for (sum, other) in row.iter_mut().zip(&factors[day]) {
                *sum += weighted * other;
            }
            row[FACTORS] += weighted * returns[day];
        }
    }
    solve(m)
}

#[derive(Clone, Default)]
struct Stock {
    returns: Vec<f64>,
    volumes: Vec<f64>,
    drift: f64,
}

fn main() {
    let mut rng = Lehmer(1);
    let factors: Vec<[f64; FACTORS]> = (0..DAYS).map(|_| std::array::from_fn(|_| rng.between(-0.02, 0.02))).collect();
    let mut stocks = vec![Stock::default(); STOCKS];
    for stock in &mut stocks {
        let beta = rng.between(0.5, 1.5);
        for moves in &factors {
            stock.returns.push(beta * moves[0] + rng.between(-0.01, 0.01));
            stock.volumes.push(rng.between(0.5, 2.0));
        }
    }

    stocks.par_iter_mut().for_each(|stock| {
        let mut before = betas(&factors, &stock.returns, &stock.volumes, 0);
        for start in (5..=DAYS - WINDOW).step_by(5) {
            let now = betas(&factors, &stock.returns, &stock.volumes, start);
            for (now, before) in now.iter().zip(before) {
                stock.drift += (now - before).abs();
            }
            before = now;
        }
    });

    let drift: f64 = stocks.iter().map(|stock| stock.drift).sum();
    println!("{}", (drift * 1000.0) as i64);
}
