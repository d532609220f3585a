// Recognises pen gestures by finding the nearest stored example under dynamic time warping.
use rayon::prelude::*;

const KINDS: usize = 16;
const BAND: usize = 12;

struct Rng(u64);

impl Rng {
    fn next(&mut self) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as f64 / 2147483647.0
    }
}

struct Vec2 {
    x: f32,
    y: f32,
}

impl Vec2 {
    fn distance(&self, other: &Vec2) -> f32 {
        let (dx, dy) = (self.x - other.x, self.y - other.y);
        (dx * dx + dy * dy).sqrt()
    }
}

struct Gesture {
    kind: usize,
    points: Vec<Vec2>,
}

fn draw(kind: usize, rng: &mut Rng) -> Gesture {
    let count = 40 + (rng.next() * 24.0) as usize;
    let haste = rng.next() * 1.6 - 0.8;
    let mut points = Vec::new();
    for i in 0..count {
        let share = i as f64 / (count as f64 - 1.0);
        let angle = (share + haste * share * (1.0 - share)) * std::f64::consts::PI;
        let x = (angle * (1 + kind % 4) as f64).cos() + rng.next() - 0.5;
        let y = (angle * (1 + kind / 4) as f64).sin() + rng.next() - 0.5;
        points.push(Vec2 { x: x as f32, y: y as f32 });
    }
    Gesture { kind, points }
}

fn warp_distance(a: &[Vec2], b: &[Vec2]) -> f32 {
    let mut above = vec![f32::INFINITY; b.len() + 1];
    let mut row = vec![f32::INFINITY; b.len() + 1];
    above[0] = 0.0;
    for (i, point) in a.iter().enumerate() {
        let middle = i * b.len() / a.len();
        row.fill(f32::INFINITY);
        for j in middle.saturating_sub(BAND)..(middle + BAND).min(b.len()) {
            row[j + 1] = point.distance(&b[j]) + above[j].min(above[j + 1]).min(row[j]);
        }
        std::mem::swap(&mut above, &mut row);
    }
    above[b.len()] / (a.len() + b.len()) as f32
}

fn main() {
    let mut rng = Rng(2024);
    let examples: Vec<Gesture> = (0..96).map(|i| draw(i % KINDS, &mut rng)).collect();
    let strokes: Vec<Gesture> = (0..700).map(|i| draw(i % KINDS, &mut rng)).collect();

    let matches: Vec<(bool, f32)> = strokes
        .par_iter()
        .map(|stroke| {
            let (mut best, mut kind) = (f32::INFINITY, 0);
            for example in &examples {
                let distance = warp_distance(&stroke.points, &example.points);
                if distance < best {
                    best = distance;
                    kind = example.kind;
                }
            }
            (kind == stroke.kind, best)
        })
        .collect();

    let right = matches.iter().filter(|(is_right, _)| *is_right).count();
    let total: f64 = matches.iter().map(|&(_, distance)| distance as f64).sum();
    println!("{right} {total:.2}");
}
