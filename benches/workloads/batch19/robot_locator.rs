// Tracks a robot among beacons with a particle filter, which moves, weighs and resamples its guesses at each step.
use rayon::prelude::*;
use std::f64::consts::TAU;

fn scramble(n: usize) -> u32 {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h ^ h >> 16
}

fn jitter(n: usize) -> f64 {
    scramble(n) as f64 / 4294967296.0 - 0.5
}

const GUESSES: usize = 50_000;
const STEPS: usize = 80;
struct Beacon {
    x: f64,
    y: f64,
}

#[derive(Clone, Copy)]
struct Pose {
    x: f64,
    y: f64,
    heading: f64,
}

impl Pose {
    fn advance(&mut self, distance: f64, turn: f64) {
        self.heading += turn;
        self.x += distance * self.heading.cos();
        self.y += distance * self.heading.sin();
    }

    fn range_to(&self, beacon: &Beacon) -> f64 {
        let (dx, dy) = (beacon.x - self.x, beacon.y - self.y);
        (dx * dx + dy * dy).sqrt()
    }
}

// The weight is a whole number, so that sums of weights are exact.
fn weigh(guess: &Pose, beacons: &[Beacon], ranges: &[f64]) -> usize {
    let misfit: f64 = beacons.iter().zip(ranges).map(|(beacon, range)| (guess.range_to(beacon) - range).powi(2)).sum();
    1 + (10000.0 * (-misfit / 18.0).exp()) as usize
}

fn main() {
    let beacons: Vec<_> =
        (0..12).map(|k| Beacon { x: 100.0 * jitter(2 * k + 1), y: 100.0 * jitter(2 * k + 2) }).collect();
    let mut robot = Pose { x: 3.0, y: -4.0, heading: 0.5 };
    let mut guesses: Vec<_> = (0..GUESSES)
        .into_par_iter()
        .map(|i| Pose { x: 30.0 * jitter(3 * i), y: 30.0 * jitter(3 * i + 1), heading: TAU * jitter(3 * i + 2) })
        .collect();
    let mut error = 0.0;
    for step in 1..=STEPS {
        let turn = 0.08 + 0.3 * jitter(step);
        robot.advance(1.0, turn);
        let ranges: Vec<_> = (0..12).map(|k| robot.range_to(&beacons[k]) + 2.0 * jitter(step * 12 + k)).collect();
        guesses.par_iter_mut().enumerate().for_each(|(i, guess)| {
            let draw = 4 * (step * GUESSES + i);
            guess.advance(1.0 + 0.4 * jitter(draw), turn + 0.2 * jitter(draw + 1));
        });
        let weights: Vec<_> = guesses.par_iter().map(|guess| weigh(guess, &beacons, &ranges)).collect();
        let mut total = 0;
        let totals: Vec<_> = weights
            .iter()
            .map(|weight| {
                total += weight;
                total
            })
            .collect();
        guesses = (0..GUESSES)
            .into_par_iter()
            .map(|i| {
                let mark = (2 * i + 1) * total / (2 * GUESSES);
                guesses[totals.partition_point(|&sum| sum <= mark)]
            })
            .collect();
        let (x, y) =
            guesses.par_iter().map(|guess| (guess.x, guess.y)).reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        error += robot.range_to(&Beacon { x: x / GUESSES as f64, y: y / GUESSES as f64 });
    }
    println!("{error:.2}");
}
