//! Small fixed loops over a local tile, from uint8 through float32: a photo's 8 by 8 blocks are transformed and quantized as in JPEG.

use rayon::prelude::*;
use std::array;
use std::f64::consts::PI;
use std::hint::black_box;

const WIDTH: usize = 1024;
const HEIGHT: usize = 768;
const QUALITIES: usize = 50;
const BLOCKS: usize = (WIDTH / 8) * (HEIGHT / 8);

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut photo = vec![0_u8; WIDTH * HEIGHT];
    for (y, row) in photo.chunks_exact_mut(WIDTH).enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = ((x * x / 300 + x * y / 200) % 224 + rng.below(32)) as u8;
        }
    }

    let basis: [[f32; 8]; 8] = array::from_fn(|u| {
        let scale = if u == 0 { 0.125_f64.sqrt() } else { 0.5 };
        array::from_fn(|x| (scale * (((2 * x + 1) * u) as f64 * PI / 16.0).cos()) as f32)
    });

    let mut coefficients = vec![0_i32; BLOCKS * 64];
    let mut checksum = 0;
    for quality in 0..black_box(QUALITIES) {
        let steps: [f32; 64] =
            array::from_fn(|i| (2.0 + ((1 + i / 8 + i % 8) * (QUALITIES - quality)) as f64 / 16.0) as f32);

        coefficients.par_chunks_exact_mut(64).enumerate().for_each(|(block, out)| {
            let corner = block / (WIDTH / 8) * 8 * WIDTH + block % (WIDTH / 8) * 8;
            let mut rows = [[0.0_f32; 8]; 8];
            for (y, row) in rows.iter_mut().enumerate() {
                let pixels = &photo[corner + y * WIDTH..][..8];
                for (sum, wave) in row.iter_mut().zip(&basis) {
                    *sum = pixels.iter().zip(wave).map(|(&pixel, weight)| (pixel as f32 - 128.0) * weight).sum();
                }
            }
            for (v, wave) in basis.iter().enumerate() {
                for u in 0..8 {
                    let sum: f32 = rows.iter().zip(wave).map(|(row, weight)| row[u] * weight).sum();
                    out[v * 8 + u] = (sum / steps[v * 8 + u]).round() as i32;
                }
            }
        });
        checksum += coefficients.par_iter().map(|c| c.abs() as i64).sum::<i64>();
    }
    println!("{checksum}");
}
