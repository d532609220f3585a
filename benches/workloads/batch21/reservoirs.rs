// Plans a hydro dam's weekly releases for each water level and price, working backwards over uncertain inflows.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const WEEKS: i32 = 52;
const LEVELS: usize = 200;
const RELEASES: i32 = 25;
const CAPACITY: f64 = 1000.0;
const PRICES: [f64; 5] = [25.0, 40.0, 55.0, 80.0, 130.0];

struct Inflow {
    volume: f64,
    chance: f64,
}

struct Choice {
    value: f64,
    release: i32,
}

fn price_odds(from: usize, to: usize) -> f64 {
    match to.abs_diff(from) {
        0 if from == 0 || from == PRICES.len() - 1 => 0.8,
        0 => 0.6,
        1 => 0.2,
        _ => 0.0,
    }
}

fn forecast(dam: usize, week: i32) -> Vec<Inflow> {
    let usual = (10 + (scramble(dam) % 20) as i32 + (40 - 4 * (week - 20).abs()).max(0)) as f64;
    (0..7)
        .map(f64::from)
        .map(|k| Inflow { volume: usual * (0.4 + 0.2 * k), chance: (4.0 - (k - 3.0).abs()) / 16.0 })
        .collect()
}

fn worth(values: &[f64], water: f64) -> f64 {
    let place = water.min(CAPACITY) / CAPACITY * (LEVELS - 1) as f64;
    let below = (place as usize).min(LEVELS - 2);
    values[below] + (values[below + 1] - values[below]) * (place - below as f64)
}

fn decide(water: f64, price: f64, inflows: &[Inflow], future: &[f64]) -> Choice {
    let mut best = Choice { value: f64::NEG_INFINITY, release: 0 };
    for release in (0..RELEASES).take_while(|release| (release * 3) as f64 <= water) {
        let left = water - (release * 3) as f64;
        let head = 0.6 + 0.4 * ((water + left) / (2.0 * CAPACITY)).sqrt();
        let mut value = price * release as f64 * 3.0 * head - if left < 150.0 { 2.0 * (150.0 - left) } else { 0.0 };
        for inflow in inflows {
            value += inflow.chance * worth(future, left + inflow.volume);
        }
        if value > best.value {
            best = Choice { value, release };
        }
    }
    best
}

fn main() {
    let (mut total, mut releases) = (0.0, 0);
    for dam in 0..10 {
        let mut plan: Vec<_> = (0..PRICES.len() * LEVELS)
            .into_par_iter()
            .map(|i| Choice { value: (i % LEVELS) as f64 * 200.0, release: 0 })
            .collect();
        for week in (0..WEEKS).rev() {
            let inflows = forecast(dam, week);
            let expected = |from: usize, level: usize| -> f64 {
                (0..PRICES.len()).map(|to| price_odds(from, to) * plan[to * LEVELS + level].value).sum()
            };
            let future: Vec<Vec<f64>> =
                (0..PRICES.len()).map(|from| (0..LEVELS).map(|level| expected(from, level)).collect()).collect();
            plan.par_iter_mut().enumerate().for_each(|(i, choice)| {
                let water = (i % LEVELS) as f64 * CAPACITY / (LEVELS - 1) as f64;
                *choice = decide(water, PRICES[i / LEVELS], &inflows, &future[i / LEVELS]);
            });
            releases += plan.iter().map(|choice| choice.release).sum::<i32>();
        }
        total += plan[2 * LEVELS + LEVELS / 2].value;
    }
    println!("{total:.2} {releases}");
}
