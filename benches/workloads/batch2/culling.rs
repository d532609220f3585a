//! A zipped loop with early exits, in vec3: a scene's props are culled against a moving camera and given a level of detail.

use rayon::prelude::*;
use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};

const PROPS: usize = 100_000;
const FRAMES: usize = 200;
const HIDDEN: u8 = 0;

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

struct Prop {
    centre: Vec3,
    radius: f32,
}

struct Plane {
    normal: Vec3,
    offset: f32,
}

impl Plane {
    fn distance(&self, point: Vec3) -> f32 {
        self.normal.dot(point) + self.offset
    }
}

struct Camera {
    eye: Vec3,
    planes: Vec<Plane>,
}

impl Camera {
    fn new(eye: Vec3, forward: Vec3) -> Self {
        let up = Vec3::new(0.0, 1.0, 0.0);
        let right = Vec3::new(forward.z, 0.0, -forward.x);
        let mut planes = Vec::new();
        for side in [forward + right, forward - right, forward + up * 1.5, forward - up * 1.5, forward] {
            let normal = side.normalize();
            planes.push(Plane { normal, offset: -normal.dot(eye) });
        }
        planes.push(Plane { normal: forward * -1.0, offset: forward.dot(eye) + 600.0 });
        Self { eye, planes }
    }

    fn sees(&self, prop: &Prop) -> bool {
        self.planes.iter().all(|plane| plane.distance(prop.centre) >= -prop.radius)
    }

    fn detail(&self, prop: &Prop) -> u8 {
        let size = prop.radius / (prop.centre - self.eye).length();
        if size > 0.05 {
            3
        } else if size > 0.01 {
            2
        } else {
            1
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let props: Vec<Prop> = (0..PROPS)
        .map(|_| {
            let mut centre = rng.point(500.0);
            centre.y *= 0.2;
            Prop { centre, radius: rng.between(0.5, 8.0) as f32 }
        })
        .collect();

    let mut levels = vec![HIDDEN; PROPS];
    let mut checksum = 0;
    for frame in 0..black_box(FRAMES) {
        let along = frame as f32 / FRAMES as f32;
        let forward = Vec3::new(1.0 - 2.0 * along, 0.0, 0.5).normalize();
        let camera = Camera::new(Vec3::new(400.0 * along - 200.0, 2.0, -300.0), forward);
        levels.par_iter_mut().zip(&props).for_each(|(level, prop)| {
            *level = if camera.sees(prop) { camera.detail(prop) } else { HIDDEN };
        });
        checksum += levels.par_iter().map(|&level| level as u64).sum::<u64>();
    }
    println!("{checksum}");
}
