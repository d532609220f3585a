// Maps rainfall between scattered gauges by kriging, which solves a small linear system for each cell.
use rayon::prelude::*;

const SIDE: usize = 420;
const NEAR: usize = 12;
const MEAN: f64 = 40.0;

struct Rng(u64);

impl Rng {
    fn next(&mut self) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as f64 / 2147483647.0
    }
}

#[derive(Clone, Copy, Default)]
struct Gauge {
    x: f64,
    y: f64,
    rain: f64,
}

#[derive(Clone, Default)]
struct Estimate {
    rain: f64,
    doubt: f64,
}

fn covariance(dx: f64, dy: f64) -> f64 {
    (-(dx * dx + dy * dy).sqrt() / 45.0).exp()
}

fn krige(gauges: &[Gauge], x: f64, y: f64) -> Estimate {
    // Keep the nearest gauges, in order of distance.
    let mut near = [Gauge::default(); NEAR];
    let mut gaps = [f64::INFINITY; NEAR];
    for gauge in gauges {
        let gap = (gauge.x - x) * (gauge.x - x) + (gauge.y - y) * (gauge.y - y);
        if gap >= gaps[NEAR - 1] {
            continue;
        }
        let mut at = NEAR - 1;
        while at > 0 && gaps[at - 1] > gap {
            (gaps[at], near[at]) = (gaps[at - 1], near[at - 1]);
            at -= 1;
        }
        (gaps[at], near[at]) = (gap, *gauge);
    }

    // Factor their covariances row by row, and substitute forward on the way.
    let mut lower = [[0.0; NEAR]; NEAR];
    let (mut weights, mut surprises) = ([0.0; NEAR], [0.0; NEAR]);
    let mut estimate = Estimate { rain: MEAN, doubt: 1.0 };
    for i in 0..NEAR {
        let mut diagonal = 1.05;
        let mut weight = covariance(near[i].x - x, near[i].y - y);
        let mut surprise = near[i].rain - MEAN;
        for j in 0..i {
            let mut entry = covariance(near[i].x - near[j].x, near[i].y - near[j].y);
            for k in 0..j {
                entry -= lower[i][k] * lower[j][k];
            }
            entry /= lower[j][j];
            lower[i][j] = entry;
            diagonal -= entry * entry;
            weight -= entry * weights[j];
            surprise -= entry * surprises[j];
        }
        let pivot = diagonal.sqrt();
        lower[i][i] = pivot;
        weights[i] = weight / pivot;
        surprises[i] = surprise / pivot;
        estimate.rain += weights[i] * surprises[i];
        estimate.doubt -= weights[i] * weights[i];
    }
    estimate
}

fn main() {
    let mut rng = Rng(77031);
    let mut gauges = Vec::new();
    for _ in 0..240 {
        let (x, y) = (rng.next() * SIDE as f64, rng.next() * SIDE as f64);
        gauges.push(Gauge { x, y, rain: 35.0 + 25.0 * (x / 37.0).sin() * (y / 53.0).cos() + 10.0 * rng.next() });
    }

    let mut cells = vec![Estimate::default(); SIDE * SIDE];
    cells.par_chunks_mut(SIDE).enumerate().for_each(|(y, row)| {
        for (x, cell) in row.iter_mut().enumerate() {
            *cell = krige(&gauges, x as f64 + 0.5, y as f64 + 0.5);
        }
    });
    let rain: f64 = cells.iter().map(|cell| cell.rain).sum();
    let doubt: f64 = cells.iter().map(|cell| cell.doubt).sum();
    println!("{rain:.1} {doubt:.1}");
}
