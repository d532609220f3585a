//! Gathers at computed coordinates, blended in float32 and packed into uint32: a tiled floor is drawn in perspective with bilinear filtering.

use rayon::prelude::*;
use std::hint::black_box;
use std::ops::{Add, Mul, Sub};

const WIDTH: usize = 800;
const HEIGHT: usize = 450;
const TEXELS: usize = 256;
const FRAMES: usize = 40;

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

fn lerp(from: Vec3, to: Vec3, t: f32) -> Vec3 {
    from + (to - from) * t
}

struct Texture {
    size: i32,
    texels: Vec<Vec3>,
}

impl Texture {
    fn at(&self, x: i32, y: i32) -> Vec3 {
        self.texels[((y & (self.size - 1)) * self.size + (x & (self.size - 1))) as usize]
    }

    fn sample(&self, u: f32, v: f32) -> Vec3 {
        let (x, y) = (u.floor() as i32, v.floor() as i32);
        let top = lerp(self.at(x, y), self.at(x + 1, y), u - x as f32);
        let bottom = lerp(self.at(x, y + 1), self.at(x + 1, y + 1), u - x as f32);
        lerp(top, bottom, v - y as f32)
    }
}

fn pack(colour: Vec3) -> u32 {
    ((colour.x * 255.0) as u32) << 16 | ((colour.y * 255.0) as u32) << 8 | (colour.z * 255.0) as u32
}

fn main() {
    let mut rng = Lehmer(1);
    let texels = (0..TEXELS * TEXELS)
        .map(|_| Vec3::new(rng.between(0.2, 0.6) as f32, rng.between(0.4, 0.9) as f32, rng.between(0.0, 0.3) as f32))
        .collect();
    let ground = Texture { size: TEXELS as i32, texels };
    let fog = Vec3::new(0.7, 0.8, 0.9);

    let mut screen = vec![0_u32; WIDTH * HEIGHT];
    let mut checksum = 0;
    for frame in 0..black_box(FRAMES) {
        let turn = frame as f32 / FRAMES as f32;
        let cosine = (1.0 - turn * turn) / (1.0 + turn * turn);
        let sine = 2.0 * turn / (1.0 + turn * turn);
        screen.par_iter_mut().enumerate().for_each(|(i, pixel)| {
            let depth = 9000.0 / (i / WIDTH + 20) as f32;
            let across = ((i % WIDTH) as f32 - (WIDTH / 2) as f32) * depth / 400.0;
            let colour = ground.sample(across * cosine - depth * sine, across * sine + depth * cosine + frame as f32);
            *pixel = pack(lerp(colour, fog, depth / 500.0));
        });
        checksum += screen[frame..].iter().step_by(53).map(|&pixel| pixel as u64).sum::<u64>();
    }
    println!("{checksum}");
}
