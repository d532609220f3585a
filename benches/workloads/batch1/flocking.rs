//! Neighbour search through a grid of buckets, in vec3: birds steer with those near them, frame after frame.

use rayon::prelude::*;
use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};

const BIRDS: usize = 12_000;
const FRAMES: usize = 40;
const CELLS: usize = 32;
const SIGHT: f32 = 4.0;
const REACH: f32 = 64.0;
const TOP_SPEED: f32 = 0.5;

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

struct Bird {
    position: Vec3,
    velocity: Vec3,
}

fn cell_of(coordinate: f32) -> usize {
    (((coordinate + REACH) / SIGHT) as usize).min(CELLS - 1)
}

/// The flock flies low, so the grid covers only the ground plane.
fn fly(bird: &Bird, flock: &[Bird], grid: &[Vec<usize>]) -> Bird {
    let mut centre = Vec3::default();
    let mut heading = Vec3::default();
    let mut avoid = Vec3::default();
    let mut seen = 0;
    let column = cell_of(bird.position.x);
    let row = cell_of(bird.position.z);
    for z in row.saturating_sub(1)..(row + 2).min(CELLS) {
        for x in column.saturating_sub(1)..(column + 2).min(CELLS) {
            for &index in &grid[z * CELLS + x] {
                let other = &flock[index];
                let offset = other.position - bird.position;
                let squared = offset.dot(offset);
                if squared == 0.0 || squared > SIGHT * SIGHT {
                    continue;
                }
                centre = centre + offset;
                heading = heading + other.velocity;
                avoid = avoid - offset / squared;
                seen += 1;
            }
        }
    }
    let mut velocity = bird.velocity - bird.position * 0.0001;
    if seen > 0 {
        let seen = seen as f32;
        velocity = velocity + (centre / seen * 0.01 + (heading / seen - bird.velocity) * 0.05 + avoid * 0.03);
    }
    let speed = velocity.length();
    if speed > TOP_SPEED {
        velocity = velocity * (TOP_SPEED / speed);
    }
    Bird { position: bird.position + velocity, velocity }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut flock: Vec<Bird> = (0..BIRDS)
        .map(|_| {
            let mut position = rng.point(60.0);
            position.y *= 0.1;
            Bird { position, velocity: rng.point(0.3) }
        })
        .collect();

    let mut grid = vec![Vec::new(); CELLS * CELLS];
    for _ in 0..black_box(FRAMES) {
        for cell in &mut grid {
            cell.clear();
        }
        for (i, bird) in flock.iter().enumerate() {
            grid[cell_of(bird.position.z) * CELLS + cell_of(bird.position.x)].push(i);
        }
        flock = flock.par_iter().map(|bird| fly(bird, &flock, &grid)).collect();
    }

    let checksum: i64 = flock.iter().map(|bird| bird.position.dot(bird.position) as i64).sum();
    println!("{checksum}");
}
