//! Conditional writes to two buffers by rows: triangles are drawn with edge functions and a depth test, a scanline to an element.

use rayon::prelude::*;
use std::hint::black_box;

const WIDTH: usize = 960;
const HEIGHT: usize = 540;
const TRIANGLES: usize = 1500;
const FRAMES: usize = 24;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

struct Vertex {
    x: f32,
    y: f32,
    depth: f32,
}

struct Triangle {
    a: Vertex,
    b: Vertex,
    c: Vertex,
    colour: u32,
}

fn edge(from: &Vertex, to: &Vertex, x: f32, y: f32) -> f32 {
    (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)
}

fn vertex_near(rng: &mut Lehmer, x: usize, y: usize) -> Vertex {
    Vertex {
        x: (x + rng.below(101)) as f32 - 50.0,
        y: (y + rng.below(101)) as f32 - 50.0,
        depth: rng.between(1.0, 100.0) as f32,
    }
}

fn random_triangle(rng: &mut Lehmer) -> Triangle {
    let (x, y) = (rng.below(WIDTH), rng.below(HEIGHT));
    let (a, mut b, mut c) = (vertex_near(rng, x, y), vertex_near(rng, x, y), vertex_near(rng, x, y));
    if edge(&a, &b, c.x, c.y) < 0.0 {
        std::mem::swap(&mut b, &mut c);
    }
    Triangle { a, b, c, colour: rng.below(1 << 24) as u32 }
}

fn draw_row(y: f32, pixels: &mut [u32], depths: &mut [f32], triangles: &[Triangle]) {
    pixels.fill(0);
    depths.fill(1000.0);
    for Triangle { a, b, c, colour } in triangles {
        if y < a.y.min(b.y).min(c.y) || y > a.y.max(b.y).max(c.y) {
            continue;
        }
        let area = edge(a, b, c.x, c.y);
        if area == 0.0 {
            continue;
        }
        let left = a.x.min(b.x).min(c.x) as usize;
        let right = (a.x.max(b.x).max(c.x) as usize).min(WIDTH);
        for column in left..right {
            let x = column as f32 + 0.5;
            let (u, v, w) = (edge(b, c, x, y), edge(c, a, x, y), edge(a, b, x, y));
            if u < 0.0 || v < 0.0 || w < 0.0 {
                continue;
            }
            let depth = (u * a.depth + v * b.depth + w * c.depth) / area;
            if depth < depths[column] {
                depths[column] = depth;
                pixels[column] = *colour;
            }
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut pixels = vec![0; WIDTH * HEIGHT];
    let mut depths = vec![0.0; WIDTH * HEIGHT];
    let mut checksum = 0;
    for _ in 0..black_box(FRAMES) {
        let triangles: Vec<Triangle> = (0..TRIANGLES).map(|_| random_triangle(&mut rng)).collect();
        let rows = pixels.par_chunks_mut(WIDTH).zip(depths.par_chunks_mut(WIDTH));
        rows.enumerate().for_each(|(row, (pixels, depths))| draw_row(row as f32 + 0.5, pixels, depths, &triangles));
        checksum += pixels.iter().step_by(7).map(|&pixel| pixel as u64).sum::<u64>();
    }
    println!("{checksum}");
}
