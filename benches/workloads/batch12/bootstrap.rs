// Judges a shop's A/B tests, with bootstrap intervals for the change in mean spend and in median visit length.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1_000_000) as f64 / 1e6
    }
}

const EXPERIMENTS: usize = 8;
const VISITORS: usize = 1500;
const REPLICATES: usize = 1000;

struct Visit {
    seconds: f64,
    spend: f64,
}

struct Summary {
    mean_spend: f64,
    median_seconds: f64,
}

struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    fn excludes_zero(&self) -> bool {
        self.low > 0.0 || self.high < 0.0
    }
}

fn make_visits(rng: &mut Rng, buyers_in_100: usize, patience: f64) -> Vec<Visit> {
    (0..VISITORS)
        .map(|_| Visit {
            seconds: 5.0 + patience * rng.between(0.0, 1.0) * rng.between(0.0, 1.0),
            spend: if rng.below(100) < buyers_in_100 { rng.between(5.0, 120.0) } else { 0.0 },
        })
        .collect()
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let below = position as usize;
    let above = (below + 1).min(sorted.len() - 1);
    sorted[below] + (sorted[above] - sorted[below]) * (position - below as f64)
}

/// Draws as many visits as there are, with replacement.
fn redraw(visits: &[Visit], rng: &mut Rng) -> Summary {
    let mut lengths = Vec::new();
    let mut spend = 0.0;
    for _ in 0..visits.len() {
        let visit = &visits[rng.below(visits.len())];
        lengths.push(visit.seconds);
        spend += visit.spend;
    }
    lengths.sort_unstable_by(f64::total_cmp);
    Summary { mean_spend: spend / visits.len() as f64, median_seconds: quantile(&lengths, 0.5) }
}

fn interval(mut changes: Vec<f64>) -> Interval {
    changes.sort_by(f64::total_cmp);
    Interval { low: quantile(&changes, 0.025), high: quantile(&changes, 0.975) }
}

fn digest(found: Interval) -> i64 {
    ((found.high - found.low) * 1000.0) as i64 + if found.excludes_zero() { 1_000_000 } else { 0 }
}

fn main() {
    let mut rng = Rng(1979);
    let mut checksum = 0;
    for experiment in 0..EXPERIMENTS {
        let control = make_visits(&mut rng, 12, 300.0);
        let variant = make_visits(&mut rng, 12 + experiment, 300.0 + 10.0 * experiment as f64);
        let base = 1 + rng.below(1_000_000_000);
        let changes: Vec<Summary> = (0..REPLICATES)
            .into_par_iter()
            .map(|i| {
                let mut draws = Rng((base + i * 104729) as i64);
                let before = redraw(&control, &mut draws);
                let after = redraw(&variant, &mut draws);
                Summary {
                    mean_spend: after.mean_spend - before.mean_spend,
                    median_seconds: after.median_seconds - before.median_seconds,
                }
            })
            .collect();
        checksum += digest(interval(changes.iter().map(|change| change.mean_spend).collect()));
        checksum += digest(interval(changes.iter().map(|change| change.median_seconds).collect()));
    }
    println!("{checksum}");
}
