//! A sort of structs by a key, then a forward scan that emits a few events for each: a physics engine finds the crates that overlap by sweep and prune, frame after frame.

use rayon::prelude::*;

const CRATES: usize = 20000;
const FRAMES: usize = 35;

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

#[derive(Clone, Copy)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

fn vec3(x: f64, y: f64, z: f64) -> Vec3 {
    Vec3 { x: x as f32, y: y as f32, z: z as f32 }
}

impl std::ops::Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

struct Crate {
    id: usize,
    low: Vec3,
    high: Vec3,
    velocity: Vec3,
}

fn contacts_of(i: usize, crates: &[Crate]) -> impl Iterator<Item = (usize, usize)> {
    let a = &crates[i];
    crates[i + 1..]
        .iter()
        .take_while(|b| b.low.x <= a.high.x)
        .filter(|b| a.low.y <= b.high.y && b.low.y <= a.high.y && a.low.z <= b.high.z && b.low.z <= a.high.z)
        .map(|b| (a.id, b.id))
}

fn main() {
    let mut rng = Lehmer(1);
    let mut crates: Vec<Crate> = (0..CRATES)
        .map(|id| {
            let low = vec3(rng.between(0.0, 400.0), rng.between(0.0, 10.0), rng.between(0.0, 400.0));
            let size = vec3(rng.between(0.5, 3.0), rng.between(0.5, 3.0), rng.between(0.5, 3.0));
            Crate { id, low, high: low + size, velocity: vec3(rng.between(-0.2, 0.2), 0.0, rng.between(-0.2, 0.2)) }
        })
        .collect();

    let mut checksum = 0;
    for _ in 0..FRAMES {
        crates.par_iter_mut().for_each(|one| {
            one.low = one.low + one.velocity;
            one.high = one.high + one.velocity;
        });
        crates.par_sort_by(|a, b| a.low.x.total_cmp(&b.low.x));
        let contacts: Vec<_> = (0..CRATES).into_par_iter().flat_map_iter(|i| contacts_of(i, &crates)).collect();
        checksum += contacts.iter().map(|(first, second)| first ^ second).sum::<usize>();
    }
    println!("{checksum}");
}
