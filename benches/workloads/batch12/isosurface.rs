// Meshes moving blobs of liquid by marching tetrahedra, and measures the area of each frame's surface.
use std::ops::{Add, Mul, Sub};

use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1_000_000) as f64 / 1e6
    }
}

const N: usize = 72;
const FRAMES: usize = 30;
const TETRAHEDRA: [[usize; 4]; 6] =
    [[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];

#[derive(Clone, Copy, Default)]
struct Vec3(f32, f32, f32);

impl Add for Vec3 {
    type Output = Vec3;
    fn add(self, o: Vec3) -> Vec3 {
        Vec3(self.0 + o.0, self.1 + o.1, self.2 + o.2)
    }
}

impl Sub for Vec3 {
    type Output = Vec3;
    fn sub(self, o: Vec3) -> Vec3 {
        Vec3(self.0 - o.0, self.1 - o.1, self.2 - o.2)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Vec3;
    fn mul(self, k: f32) -> Vec3 {
        Vec3(self.0 * k, self.1 * k, self.2 * k)
    }
}

impl Vec3 {
    fn length_squared(self) -> f32 {
        self.0 * self.0 + self.1 * self.1 + self.2 * self.2
    }
    fn cross(self, o: Vec3) -> Vec3 {
        Vec3(self.1 * o.2 - self.2 * o.1, self.2 * o.0 - self.0 * o.2, self.0 * o.1 - self.1 * o.0)
    }
}

struct Blob {
    centre: Vec3,
    velocity: Vec3,
    strength: f32,
}

#[derive(Clone, Copy, Default)]
struct Corner {
    point: Vec3,
    value: f32,
}

struct Triangle(Vec3, Vec3, Vec3);

impl Triangle {
    fn area(&self) -> f32 {
        (self.1 - self.0).cross(self.2 - self.0).length_squared().sqrt() * 0.5
    }
}

fn density(blobs: &[Blob], point: Vec3) -> f32 {
    blobs.iter().map(|blob| blob.strength / ((point - blob.centre).length_squared() + 1.0)).sum::<f32>() - 1.0
}

fn crossing(a: Corner, b: Corner) -> Vec3 {
    a.point + (b.point - a.point) * (a.value / (a.value - b.value))
}

fn cut(corners: &[Corner], tetrahedron: &[usize], mesh: &mut Vec<Triangle>) {
    let (mut wet, mut dry): (Vec<Corner>, Vec<Corner>) =
        tetrahedron.iter().map(|&k| corners[k]).partition(|corner| corner.value > 0.0);
    if wet.len() > dry.len() {
        std::mem::swap(&mut wet, &mut dry);
    }
    if wet.len() == 1 {
        mesh.push(Triangle(crossing(wet[0], dry[0]), crossing(wet[0], dry[1]), crossing(wet[0], dry[2])));
    } else if wet.len() == 2 {
        let p = crossing(wet[0], dry[0]);
        let q = crossing(wet[1], dry[1]);
        mesh.push(Triangle(p, crossing(wet[0], dry[1]), q));
        mesh.push(Triangle(p, q, crossing(wet[1], dry[0])));
    }
}

fn mesh_layer(field: &[f32], z: usize) -> Vec<Triangle> {
    let mut mesh = Vec::new();
    let mut corners = [Corner::default(); 8];
    for y in 0..N - 1 {
        for x in 0..N - 1 {
            let mut inside = 0;
            for (k, corner) in corners.iter_mut().enumerate() {
                let (cx, cy, cz) = (x + (k & 1), y + (k >> 1 & 1), z + (k >> 2));
                *corner = Corner { point: Vec3(cx as f32, cy as f32, cz as f32), value: field[(cz * N + cy) * N + cx] };
                if corner.value > 0.0 {
                    inside += 1;
                }
            }
            if inside == 0 || inside == 8 {
                continue;
            }
            for tetrahedron in &TETRAHEDRA {
                cut(&corners, tetrahedron, &mut mesh);
            }
        }
    }
    mesh
}

fn random_point(rng: &mut Rng, low: f64, high: f64) -> Vec3 {
    Vec3(rng.between(low, high) as f32, rng.between(low, high) as f32, rng.between(low, high) as f32)
}

fn main() {
    let mut rng = Rng(606);
    let mut blobs: Vec<Blob> = (0..20)
        .map(|_| Blob {
            centre: random_point(&mut rng, 12.0, 60.0),
            velocity: random_point(&mut rng, -0.3, 0.3),
            strength: rng.between(15.0, 35.0) as f32,
        })
        .collect();

    let mut field = vec![0.0; N * N * N];
    let mut checksum = 0;
    for _ in 0..FRAMES {
        field.par_chunks_mut(N * N).enumerate().for_each(|(z, layer)| {
            for y in 0..N {
                for x in 0..N {
                    layer[y * N + x] = density(&blobs, Vec3(x as f32, y as f32, z as f32));
                }
            }
        });
        let mesh: Vec<Triangle> = (0..N - 1).into_par_iter().flat_map_iter(|z| mesh_layer(&field, z)).collect();
        let area: i64 = mesh.par_iter().map(|triangle| (triangle.area() * 64.0) as i64).sum();
        checksum += mesh.len() as i64 + area;
        for blob in &mut blobs {
            blob.centre = blob.centre + blob.velocity;
        }
    }
    println!("{checksum}");
}
