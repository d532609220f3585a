// Predicts a day of passes of a satellite fleet over its ground stations, from Keplerian orbits.
use rayon::prelude::*;
use std::f64::consts::TAU;

const SATELLITES: usize = 900;
const STATIONS: usize = 12;
const SAMPLES: usize = 2880;
const INTERVAL: f64 = 30.0;
const EARTH_RADIUS: f64 = 6371.0;
const EARTH_SPIN: f64 = 7.2921159e-5;
const MU: f64 = 398600.4418;
const MIN_SINE: f64 = 0.17; // of the elevation

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
    z: f64,
}

struct Orbit {
    axis: f64,
    eccentricity: f64,
    inclination: f64,
    node: f64,
    perigee: f64,
    anomaly: f64,
}

impl Orbit {
    // Where the satellite is, in a frame that turns with the Earth.
    fn at(&self, time: f64) -> Point {
        let Orbit { axis, eccentricity, inclination, node, perigee, anomaly } = *self;
        let mean = anomaly + (MU / (axis * axis * axis)).sqrt() * time;
        let mut e = mean;
        for _ in 0..20 {
            let change = (e - eccentricity * e.sin() - mean) / (1.0 - eccentricity * e.cos());
            e -= change;
            if change.abs() < 1e-9 {
                break;
            }
        }
        let p = axis * (e.cos() - eccentricity);
        let q = axis * (1.0 - eccentricity * eccentricity).sqrt() * e.sin();
        let u = p * perigee.cos() - q * perigee.sin();
        let v = p * perigee.sin() + q * perigee.cos();
        let flat = v * inclination.cos();
        let turn = node - EARTH_SPIN * time;
        Point { x: u * turn.cos() - flat * turn.sin(), y: u * turn.sin() + flat * turn.cos(), z: v * inclination.sin() }
    }
}

struct Pass {
    station: usize,
    rise: usize,
    set: usize,
}

fn sees(up: Point, satellite: Point) -> bool {
    let dx = satellite.x - up.x * EARTH_RADIUS;
    let dy = satellite.y - up.y * EARTH_RADIUS;
    let dz = satellite.z - up.z * EARTH_RADIUS;
    dx * up.x + dy * up.y + dz * up.z > MIN_SINE * (dx * dx + dy * dy + dz * dz).sqrt()
}

fn passes_of(orbit: &Orbit, stations: &[Point]) -> Vec<Pass> {
    let mut passes = Vec::new();
    let mut risen = vec![None; stations.len()];
    for sample in 0..SAMPLES {
        let place = orbit.at(sample as f64 * INTERVAL);
        for (station, (&up, risen)) in stations.iter().zip(&mut risen).enumerate() {
            if sees(up, place) {
                risen.get_or_insert(sample);
            } else if let Some(rise) = risen.take() {
                passes.push(Pass { station, rise, set: sample });
            }
        }
    }
    passes
}

fn main() {
    let mut seed: i64 = 1957;
    let mut between = |low: f64, high: f64| {
        seed = seed * 48271 % 2147483647;
        low + (high - low) * (seed as f64 / 2147483647.0)
    };
    let stations: Vec<Point> = (0..STATIONS)
        .map(|_| {
            let latitude = between(-1.2, 1.2);
            let longitude = between(0.0, TAU);
            let ring = latitude.cos();
            Point { x: ring * longitude.cos(), y: ring * longitude.sin(), z: latitude.sin() }
        })
        .collect();
    let fleet: Vec<Orbit> = (0..SATELLITES)
        .map(|_| {
            let eccentricity = between(0.0, 0.3);
            Orbit {
                eccentricity,
                axis: (EARTH_RADIUS + between(400.0, 1200.0)) / (1.0 - eccentricity),
                inclination: between(0.3, 1.8),
                node: between(0.0, TAU),
                perigee: between(0.0, TAU),
                anomaly: between(0.0, TAU),
            }
        })
        .collect();

    let passes: Vec<Pass> = fleet.par_iter().flat_map_iter(|orbit| passes_of(orbit, &stations)).collect();
    let mut contact = [0; STATIONS];
    for pass in &passes {
        contact[pass.station] += pass.set - pass.rise;
    }
    let checksum = contact.iter().fold(passes.len(), |sum, samples| (sum * 31 + samples) % 1_000_000_007);
    println!("{checksum}");
}
