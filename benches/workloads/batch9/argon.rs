// Melts a crystal of argon: Lennard-Jones molecular dynamics with neighbour lists in a periodic box.
use rayon::prelude::*;
use std::ops::{Add, Mul};

const SIDE: usize = 14;
const ATOMS: usize = SIDE * SIDE * SIDE;
const SPACING: f64 = 1.08;
const BOX: f64 = SIDE as f64 * SPACING;
const CUTOFF: f64 = 2.5;
const REACH: f64 = 2.9;
const DT: f64 = 0.004;
const STEPS: usize = 160;
const REBUILD_EVERY: usize = 20;

#[derive(Clone, Copy, Default)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

impl Add for Vec3 {
    type Output = Vec3;
    fn add(self, o: Vec3) -> Vec3 {
        Vec3 { x: self.x + o.x, y: self.y + o.y, z: self.z + o.z }
    }
}

impl Mul<f64> for Vec3 {
    type Output = Vec3;
    fn mul(self, k: f64) -> Vec3 {
        Vec3 { x: self.x * k, y: self.y * k, z: self.z * k }
    }
}

impl Vec3 {
    fn squared(self) -> f64 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

struct Atom {
    place: Vec3,
    velocity: Vec3,
}

fn nearest_image(d: f64) -> f64 {
    d - BOX * (d * (1.0 / BOX) + 0.5).floor()
}

fn separation(a: Vec3, b: Vec3) -> Vec3 {
    Vec3 { x: nearest_image(a.x - b.x), y: nearest_image(a.y - b.y), z: nearest_image(a.z - b.z) }
}

fn neighbours_of(atoms: &[Atom], i: usize) -> Vec<usize> {
    let place = atoms[i].place;
    (0..atoms.len()).filter(|&j| j != i && separation(place, atoms[j].place).squared() < REACH * REACH).collect()
}

fn force_on(atoms: &[Atom], i: usize, near: &[usize]) -> Vec3 {
    let mut force = Vec3::default();
    for &j in near {
        let d = separation(atoms[i].place, atoms[j].place);
        let r2 = d.squared();
        if r2 < CUTOFF * CUTOFF {
            let inverse2 = 1.0 / r2;
            let inverse6 = inverse2 * inverse2 * inverse2;
            force = force + d * (48.0 * inverse2 * inverse6 * (inverse6 - 0.5));
        }
    }
    force
}

fn main() {
    let mut seed: i64 = 18;
    let mut jitter = || {
        seed = seed * 48271 % 2147483647;
        seed as f64 / 2147483647.0 - 0.5
    };
    let mut atoms: Vec<Atom> = (0..ATOMS)
        .map(|i| Atom {
            place: Vec3 { x: (i % SIDE) as f64, y: (i / SIDE % SIDE) as f64, z: (i / (SIDE * SIDE)) as f64 } * SPACING,
            velocity: Vec3 { x: jitter(), y: jitter(), z: jitter() } * 4.0,
        })
        .collect();

    let mut neighbours: Vec<Vec<usize>> = Vec::new();
    let mut forces = vec![Vec3::default(); ATOMS];
    for step in 0..STEPS {
        if step % REBUILD_EVERY == 0 {
            neighbours = (0..ATOMS).into_par_iter().map(|i| neighbours_of(&atoms, i)).collect();
        }
        forces.par_iter_mut().enumerate().for_each(|(i, force)| *force = force_on(&atoms, i, &neighbours[i]));
        atoms.par_iter_mut().zip(&forces).for_each(|(atom, &force)| {
            atom.velocity = atom.velocity + force * DT;
            atom.place = atom.place + atom.velocity * DT;
        });
    }

    let kinetic: f64 = atoms.par_iter().map(|atom| 0.5 * atom.velocity.squared()).sum();
    let pairs: usize = neighbours.iter().map(Vec::len).sum();
    println!("{}", (kinetic * 10.0).round() as usize * 1_000_000 + pairs);
}
