// Scores poses of a drug molecule in the pocket of a protein by their contact and electrostatic energy.
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

struct Rng(usize);
impl Rng {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        low + (high - low) * (self.0 as f64 / 2147483647.0)
    }
}

struct Atom {
    x: f64,
    y: f64,
    z: f64,
    radius: f64,
    charge: f64,
}
struct Pose {
    x: f64,
    y: f64,
    z: f64,
    yaw: f64,
    pitch: f64,
}

fn make_atom(rng: &mut Rng, reach: f64) -> Atom {
    let [x, y, z] = [(); 3].map(|_| rng.between(-reach, reach));
    Atom { x, y, z, radius: rng.between(1.2, 1.9), charge: rng.between(-0.4, 0.4) }
}

fn place(atom: &Atom, pose: &Pose) -> Atom {
    let x = atom.x * pose.yaw.cos() - atom.y * pose.yaw.sin();
    let y = atom.x * pose.yaw.sin() + atom.y * pose.yaw.cos();
    let tilted_y = y * pose.pitch.cos() - atom.z * pose.pitch.sin();
    let tilted_z = y * pose.pitch.sin() + atom.z * pose.pitch.cos();
    Atom { x: x + pose.x, y: tilted_y + pose.y, z: tilted_z + pose.z, ..*atom }
}

fn energy(pose: &Pose, ligand: &[Atom], protein: &[Atom]) -> f64 {
    let mut total = 0.0;
    for atom in ligand {
        let a = place(atom, pose);
        for b in protein {
            let squared = (a.x - b.x).powi(2) + (a.y - b.y).powi(2) + (a.z - b.z).powi(2);
            if squared > 64.0 {
                continue;
            }
            let contact = a.radius + b.radius;
            let sixth = (contact * contact / (squared + 0.5)).powi(3);
            total += (0.15 * (sixth * sixth - 2.0 * sixth)).min(10.0) + 83.0 * a.charge * b.charge / (squared + 0.5);
        }
    }
    total
}

fn main() {
    let mut rng = Rng(99);
    let mut protein = Vec::new();
    while protein.len() < 600 {
        let atom = make_atom(&mut rng, 13.0);
        if atom.x * atom.x + atom.y * atom.y + atom.z * atom.z > 49.0 {
            protein.push(atom);
        }
    }
    let ligand: Vec<Atom> = (0..24).map(|_| make_atom(&mut rng, 3.0)).collect();
    let poses: Vec<Pose> = (0..10000)
        .map(|_| {
            let [x, y, z] = [(); 3].map(|_| rng.between(-3.0, 3.0));
            Pose { x, y, z, yaw: rng.between(0.0, TAU), pitch: rng.between(0.0, PI) }
        })
        .collect();

    let energies: Vec<f64> = poses.par_iter().map(|pose| energy(pose, &ligand, &protein)).collect();
    let (at, best) = energies.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).unwrap();
    let bound = energies.iter().filter(|&&e| e < 0.0).count();
    println!("{at} {best:.3} {bound} {:.2}", energies.iter().sum::<f64>() / poses.len() as f64);
}
