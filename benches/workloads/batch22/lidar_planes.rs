// Finds the floor and walls in laser scans of rooms: tries planes through random points, and peels off the best.
use glam::{Vec3, vec3};
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

fn unit(n: usize) -> f32 {
    (scramble(n) % 4096) as f32 / 4096.0
}

struct Plane {
    normal: Vec3,
    offset: f32,
}
impl Plane {
    fn holds(&self, point: Vec3) -> bool {
        (self.normal.dot(point) - self.offset).abs() < 0.03
    }
}

fn scan(n: usize) -> Vec3 {
    let (u, v, noise) = (unit(n * 4) * 8.0, unit(n * 4 + 1) * 8.0, unit(n * 4 + 2));
    match scramble(n * 4 + 3) % 8 {
        0 | 1 => vec3(u, noise * 0.03125, v),
        2 => vec3(noise * 0.03125, u * 0.5, v),
        3 => vec3(u, v * 0.5, 8.0 + noise * 0.03125),
        4 => vec3(u, 4.0 + u * 0.25 + noise * 0.03125, v),
        _ => vec3(u, noise * 4.0, v),
    }
}

fn guess(points: &[Vec3], n: usize) -> Plane {
    let [a, b, c] = [0, 1, 2].map(|k| points[scramble(n * 3 + k) % points.len()]);
    let across = (b - a).cross(c - a);
    let normal = if across.length() > 0.001 { across / across.length() } else { Vec3::Y };
    Plane { normal, offset: normal.dot(a) }
}

const POINTS: usize = 60000;
const TRIES: usize = 400;

fn main() {
    let (mut clutter, mut offsets) = (0, 0.0);
    for room in 0..6 {
        let mut points: Vec<Vec3> = (0..POINTS).into_par_iter().map(|i| scan(room * POINTS + i)).collect();
        for round in 0..4 {
            let planes: Vec<Plane> = (0..TRIES).map(|k| guess(&points, (room * 4 + round) * TRIES + k)).collect();
            let votes: Vec<usize> =
                planes.par_iter().map(|plane| points.iter().filter(|&&point| plane.holds(point)).count()).collect();
            let best = &planes[(0..TRIES).min_by_key(|&k| std::cmp::Reverse(votes[k])).unwrap()];
            points = points.into_par_iter().filter(|&point| !best.holds(point)).collect();
            offsets += best.offset.abs() as f64;
        }
        clutter += points.len();
    }
    println!("{clutter} {offsets:.2}");
}
