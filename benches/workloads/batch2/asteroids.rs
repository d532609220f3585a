//! Newton's method until it converges, zipped over structs: Kepler's equation places asteroids night after night, and each keeps its closest approach.

use rayon::prelude::*;
use std::f64::consts::{PI, TAU};
use std::hint::black_box;

const ASTEROIDS: usize = 20_000;
const NIGHTS: usize = 90;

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

/// Distances are in astronomical units, and times in years.
struct Orbit {
    axis: f64,
    eccentricity: f64,
    inclination: f64,
    phase: f64,
}

impl Orbit {
    fn eccentric_anomaly(&self, time: f64) -> f64 {
        let mean = (self.phase + TAU * time / (self.axis * self.axis.sqrt())) % TAU;
        let mut anomaly = if self.eccentricity < 0.8 { mean } else { PI };
        for _ in 0..30 {
            let (sin, cos) = anomaly.sin_cos();
            let step = (anomaly - self.eccentricity * sin - mean) / (1.0 - self.eccentricity * cos);
            anomaly -= step;
            if step.abs() < 1e-9 {
                break;
            }
        }
        anomaly
    }

    fn distance_to(&self, earth_x: f64, earth_y: f64, time: f64) -> f64 {
        let (sin, cos) = self.eccentric_anomaly(time).sin_cos();
        let along = self.axis * (cos - self.eccentricity);
        let across = self.axis * (1.0 - self.eccentricity * self.eccentricity).sqrt() * sin;
        let x = along - earth_x;
        let y = across * self.inclination.cos() - earth_y;
        let z = across * self.inclination.sin();
        (x * x + y * y + z * z).sqrt()
    }
}

#[derive(Clone)]
struct Approach {
    distance: f64,
    night: usize,
}

fn main() {
    let mut rng = Lehmer(1);
    let orbits: Vec<Orbit> = (0..ASTEROIDS)
        .map(|_| Orbit {
            axis: rng.between(0.8, 3.5),
            eccentricity: rng.between(0.0, 0.9),
            inclination: rng.between(0.0, 0.5),
            phase: rng.between(0.0, TAU),
        })
        .collect();

    let mut approaches = vec![Approach { distance: f64::INFINITY, night: 0 }; ASTEROIDS];
    for night in 0..black_box(NIGHTS) {
        let time = night as f64 * 5.0 / 365.25;
        let (earth_y, earth_x) = (TAU * time).sin_cos();
        approaches.par_iter_mut().zip(&orbits).for_each(|(closest, orbit)| {
            let distance = orbit.distance_to(earth_x, earth_y, time);
            if distance < closest.distance {
                *closest = Approach { distance, night };
            }
        });
    }

    let checksum: usize = approaches.iter().map(|closest| (closest.distance * 1000.0) as usize + closest.night).sum();
    println!("{checksum}");
}
