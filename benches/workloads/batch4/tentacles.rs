//! Passes back and forth over each element's own array of vec3: tentacles reach for a moving lure by inverse kinematics.

use rayon::prelude::*;
use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};

const TENTACLES: usize = 2000;
const JOINTS: usize = 12;
const FRAMES: usize = 90;
const BONE: f32 = 0.5;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }

    fn point(&mut self, reach: f64) -> Vec3 {
        let mut coordinate = || self.between(-reach, reach) as f32;
        Vec3::new(coordinate(), coordinate(), coordinate())
    }
}

#[derive(Clone, Copy, Default)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

impl Vec3 {
    fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    fn normalize(self) -> Self {
        self / self.length()
    }
}

impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, scale: f32) -> Self {
        Self::new(self.x * scale, self.y * scale, self.z * scale)
    }
}

impl Div<f32> for Vec3 {
    type Output = Self;

    fn div(self, scale: f32) -> Self {
        Self::new(self.x / scale, self.y / scale, self.z / scale)
    }
}

/// The point one bone away from `anchor`, in the direction of `joint`.
fn pulled(joint: Vec3, anchor: Vec3) -> Vec3 {
    anchor + (joint - anchor).normalize() * BONE
}

struct Tentacle {
    root: Vec3,
    lure: Vec3,
    drift: Vec3,
    joints: Vec<Vec3>,
}

impl Tentacle {
    fn reach(&mut self) {
        let joints = &mut self.joints[..];
        let tip = joints.len() - 1;
        for _ in 0..8 {
            if (joints[tip] - self.lure).length() <= 0.001 {
                break;
            }
            joints[tip] = self.lure;
            for i in (0..tip).rev() {
                joints[i] = pulled(joints[i], joints[i + 1]);
            }
            joints[0] = self.root;
            for i in 1..joints.len() {
                joints[i] = pulled(joints[i], joints[i - 1]);
            }
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut tentacles: Vec<Tentacle> = (0..TENTACLES)
        .map(|_| {
            let root = rng.point(50.0);
            let joints = (0..JOINTS).map(|joint| root + Vec3::new(0.0, BONE * joint as f32, 0.0)).collect();
            Tentacle { root, lure: root + rng.point(4.0), drift: rng.point(0.3), joints }
        })
        .collect();

    for _ in 0..black_box(FRAMES) {
        tentacles.par_iter_mut().for_each(|tentacle| {
            tentacle.drift = tentacle.drift + (tentacle.root - tentacle.lure) * 0.005;
            tentacle.lure = tentacle.lure + tentacle.drift;
            tentacle.reach();
        });
    }

    let mut checksum = 0;
    for tentacle in &tentacles {
        for &joint in &tentacle.joints {
            checksum += ((joint - tentacle.root).length() * 100.0) as i64;
        }
    }
    println!("{checksum}");
}
