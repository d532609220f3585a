//! A box test and then a crossing count over each polygon's own corners: a fleet's GPS fixes are assigned to delivery zones, hour after hour.

use rayon::prelude::*;

const VANS: usize = 80000;
const ZONES: usize = 80;
const HOURS: usize = 48;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

struct Zone {
    low: Point,
    high: Point,
    corners: Vec<Point>,
}

impl Zone {
    fn contains(&self, p: Point) -> bool {
        if p.x < self.low.x || p.x > self.high.x || p.y < self.low.y || p.y > self.high.y {
            return false;
        }
        let mut inside = false;
        let mut a = self.corners[self.corners.len() - 1];
        for &b in &self.corners {
            if (a.y > p.y) != (b.y > p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y) {
                inside = !inside;
            }
            a = b;
        }
        inside
    }
}

struct Van {
    place: Point,
    velocity: Point,
    zone: Option<usize>,
    crossings: usize,
}

fn main() {
    let mut rng = Lehmer(1);
    let mut zones = Vec::new();
    for _ in 0..ZONES {
        let centre = Point { x: rng.between(0.0, 100.0), y: rng.between(0.0, 100.0) };
        let count = 12 + rng.below(50);
        let mut zone = Zone { low: centre, high: centre, corners: Vec::new() };
        for k in 0..count {
            let angle = std::f64::consts::TAU * k as f64 / count as f64;
            let radius = rng.between(5.0, 9.0);
            let corner = Point { x: centre.x + radius * angle.cos(), y: centre.y + radius * angle.sin() };
            zone.low = Point { x: zone.low.x.min(corner.x), y: zone.low.y.min(corner.y) };
            zone.high = Point { x: zone.high.x.max(corner.x), y: zone.high.y.max(corner.y) };
            zone.corners.push(corner);
        }
        zones.push(zone);
    }
    let mut vans: Vec<Van> = (0..VANS)
        .map(|_| Van {
            place: Point { x: rng.between(0.0, 100.0), y: rng.between(0.0, 100.0) },
            velocity: Point { x: rng.between(-1.0, 1.0), y: rng.between(-1.0, 1.0) },
            zone: None,
            crossings: 0,
        })
        .collect();

    for _ in 0..HOURS {
        vans.par_iter_mut().for_each(|van| {
            van.place.x += van.velocity.x;
            van.place.y += van.velocity.y;
            let zone = zones.iter().position(|zone| zone.contains(van.place));
            if zone != van.zone {
                van.crossings += 1;
            }
            van.zone = zone;
        });
    }

    let checksum: usize = vans.iter().map(|van| van.crossings * 100 + van.zone.map_or(0, |zone| zone + 1)).sum();
    println!("{checksum}");
}
