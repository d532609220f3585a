// Thins hikers' GPS trails for each zoom level of a map by Douglas-Peucker, and encodes them as polyline text.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        low + (high - low) * (self.0 as f64 / 2147483647.0)
    }
}

#[derive(Clone, Copy, Default)]
struct Point {
    x: f64,
    y: f64,
}

fn record_trail(id: usize) -> Vec<Point> {
    let mut rng = Rng(1 + id * 7919);
    let mut trail = Vec::new();
    let (mut at, mut pace) = (Point::default(), Point::default());
    for _ in 0..rng.between(200.0, 2000.0) as usize {
        pace = Point { x: pace.x * 0.95 + rng.between(-1.0, 1.0), y: pace.y * 0.95 + rng.between(-1.0, 1.0) };
        at = Point { x: at.x + pace.x, y: at.y + pace.y };
        trail.push(at);
    }
    trail
}

fn squared_gap(p: Point, a: Point, b: Point) -> f64 {
    let (dx, dy) = (b.x - a.x, b.y - a.y);
    let along = (((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy + 1e-12)).clamp(0.0, 1.0);
    let (x, y) = (a.x + along * dx - p.x, a.y + along * dy - p.y);
    x * x + y * y
}

fn simplify(trail: &[Point], tolerance: f64, kept: &mut Vec<Point>) {
    let last = trail.len() - 1;
    let (mut farthest, mut widest) = (None, tolerance * tolerance);
    for i in 1..last {
        let gap = squared_gap(trail[i], trail[0], trail[last]);
        if gap > widest {
            (farthest, widest) = (Some(i), gap);
        }
    }
    match farthest {
        None => kept.push(trail[last]),
        Some(i) => {
            simplify(&trail[..=i], tolerance, kept);
            simplify(&trail[i..], tolerance, kept);
        }
    }
}

fn encode(step: f64, text: &mut String) {
    let value = (step * 10.0).round() as i64;
    let mut rest = if value < 0 { -2 * value - 1 } else { 2 * value };
    while rest >= 32 {
        text.push((95 + (rest & 31) as u8) as char);
        rest >>= 5;
    }
    text.push((63 + rest as u8) as char);
}

fn polyline(trail: &[Point], tolerance: f64) -> String {
    let mut kept = vec![trail[0]];
    simplify(trail, tolerance, &mut kept);
    let mut text = String::new();
    for pair in kept.windows(2) {
        encode(pair[1].x - pair[0].x, &mut text);
        encode(pair[1].y - pair[0].y, &mut text);
    }
    text
}

fn main() {
    let trails: Vec<Vec<Point>> = (0..2500).into_par_iter().map(record_trail).collect();
    let sizes = [0.5, 2.0, 8.0, 32.0, 128.0].map(|tolerance| {
        let lines: Vec<String> = trails.par_iter().map(|trail| polyline(trail, tolerance)).collect();
        lines.iter().map(String::len).sum::<usize>()
    });
    println!("{sizes:?}");
}
