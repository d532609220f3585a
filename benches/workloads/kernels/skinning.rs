//! Float32 vec3 game math over arrays of structs: a mesh skinned to three bones a vertex, frame after frame.

use rayon::prelude::*;
use std::hint::black_box;

const VERTICES: usize = 50_000;
const BONES: usize = 48;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }

    fn unit(&mut self) -> f64 {
        self.next() as f64 / 2147483647.0
    }
}

#[derive(Clone, Copy, Default)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

impl Vec3 {
    const fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn dot(self, o: Self) -> f32 {
        self.x * o.x + self.y * o.y + self.z * o.z
    }

    fn cross(self, o: Self) -> Self {
        Self::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
    }

    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    fn normalize(self) -> Self {
        let size = self.length();
        if size == 0.0 { Self::default() } else { Self::new(self.x / size, self.y / size, self.z / size) }
    }
}

impl std::ops::Add for Vec3 {
    type Output = Self;

    fn add(self, o: Self) -> Self {
        Self::new(self.x + o.x, self.y + o.y, self.z + o.z)
    }
}

impl std::ops::Sub for Vec3 {
    type Output = Self;

    fn sub(self, o: Self) -> Self {
        Self::new(self.x - o.x, self.y - o.y, self.z - o.z)
    }
}

impl std::ops::Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, k: f32) -> Self {
        Self::new(self.x * k, self.y * k, self.z * k)
    }
}

#[derive(Clone, Default)]
struct Bone {
    right: Vec3,
    up: Vec3,
    forward: Vec3,
    origin: Vec3,
}

impl Bone {
    fn rotate(&self, v: Vec3) -> Vec3 {
        self.right * v.x + self.up * v.y + self.forward * v.z
    }

    fn place(&self, p: Vec3) -> Vec3 {
        self.rotate(p) + self.origin
    }

    fn turn(&mut self, amount: f32) {
        self.forward = (self.forward + self.right * amount).normalize();
        self.right = self.up.cross(self.forward).normalize();
        self.up = self.forward.cross(self.right);
    }
}

struct Vertex {
    position: Vec3,
    normal: Vec3,
    bones: [u8; 3],
    weights: [f32; 3],
}

#[derive(Clone, Default)]
struct Skinned {
    position: Vec3,
    normal: Vec3,
}

impl Skinned {
    fn digest(&self) -> i64 {
        ((self.position.x + self.position.y + self.position.z + self.normal.y) * 1000.0) as i64
    }
}

fn random_vector(rng: &mut Lehmer) -> Vec3 {
    let mut draw = || (rng.unit() - 0.5) as f32;
    Vec3::new(draw(), draw(), draw())
}

fn main() {
    let mut rng = Lehmer(1);
    let mut bones = vec![Bone::default(); BONES];
    for bone in &mut bones {
        bone.up = random_vector(&mut rng);
        bone.forward = random_vector(&mut rng);
        bone.origin = random_vector(&mut rng) * 4.0;
        bone.turn(0.0);
    }

    let mesh: Vec<Vertex> = (0..VERTICES)
        .map(|i| {
            let bone = i * BONES / VERTICES;
            let share = (rng.unit() * 0.5) as f32;
            Vertex {
                position: random_vector(&mut rng),
                normal: random_vector(&mut rng).normalize(),
                bones: [bone, (bone + 1) % BONES, rng.index(BONES)].map(|b| b as u8),
                weights: [0.5, share, 0.5 - share],
            }
        })
        .collect();

    let mut skinned = vec![Skinned::default(); VERTICES];
    let mut checksum = 0;
    for frame in 0..black_box(400) {
        for bone in &mut bones {
            bone.turn(0.02);
        }
        skinned.par_iter_mut().zip(&mesh).for_each(|(out, v)| {
            let a = &bones[usize::from(v.bones[0])];
            let b = &bones[usize::from(v.bones[1])];
            let c = &bones[usize::from(v.bones[2])];
            let [wa, wb, wc] = v.weights;
            out.position = a.place(v.position) * wa + b.place(v.position) * wb + c.place(v.position) * wc;
            out.normal = (a.rotate(v.normal) * wa + b.rotate(v.normal) * wb + c.rotate(v.normal) * wc).normalize();
        });
        checksum += skinned[frame * 61 % VERTICES].digest();
    }

    checksum += skinned.iter().map(|vertex| vertex.digest().abs()).sum::<i64>();
    println!("{checksum}");
}
