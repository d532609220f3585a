//! Fixed-point math from uint8 planes to uint8 structs, by rows: video is converted from YUV 4:2:0 to RGB as it fades in.

use rayon::prelude::*;
use std::hint::black_box;

const WIDTH: usize = 1280;
const HEIGHT: usize = 720;
const FRAMES: usize = 100;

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

#[derive(Clone, Copy, Default)]
struct Pixel {
    red: u8,
    green: u8,
    blue: u8,
}

fn to_byte(fixed: i32) -> u8 {
    ((fixed + 128) >> 8).clamp(0, 255) as u8
}

fn to_rgb(luma: u8, u: u8, v: u8, gain: i32) -> Pixel {
    let light = (luma as i32 - 16) * gain;
    let blue = u as i32 - 128;
    let red = v as i32 - 128;
    Pixel {
        red: to_byte(light + 409 * red),
        green: to_byte(light - 100 * blue - 208 * red),
        blue: to_byte(light + 516 * blue),
    }
}

fn plane(rng: &mut Lehmer, size: usize) -> Vec<u8> {
    (0..size).map(|i| (16 + i / 7 % 190 + rng.below(30)) as u8).collect()
}

fn main() {
    let mut rng = Lehmer(1);
    let lumas = plane(&mut rng, WIDTH * HEIGHT);
    let us = plane(&mut rng, WIDTH * HEIGHT / 4);
    let vs = plane(&mut rng, WIDTH * HEIGHT / 4);

    let mut screen = vec![Pixel::default(); WIDTH * HEIGHT];
    let mut checksum = 0;
    for frame in 1..=black_box(FRAMES) {
        let gain = (298 * frame / FRAMES) as i32;
        screen.par_chunks_exact_mut(WIDTH).zip(lumas.par_chunks_exact(WIDTH)).enumerate().for_each(
            |(y, (row, lumas))| {
                let us = &us[y / 2 * (WIDTH / 2)..][..WIDTH / 2];
                let vs = &vs[y / 2 * (WIDTH / 2)..][..WIDTH / 2];
                for (x, (pixel, &luma)) in row.iter_mut().zip(lumas).enumerate() {
                    *pixel = to_rgb(luma, us[x / 2], vs[x / 2], gain);
                }
            },
        );
        for pixel in screen[frame..].iter().step_by(101) {
            checksum += pixel.red as u64 + 2 * pixel.green as u64 + 3 * pixel.blue as u64;
        }
    }
    println!("{checksum}");
}
