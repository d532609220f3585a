//! A uint8 image filter with an inner loop over a row: an RGB photo sharpened at one strength after another.

use rayon::prelude::*;
use std::hint::black_box;

const WIDTH: usize = 960;
const HEIGHT: usize = 540;
const STRIDE: usize = WIDTH * 3;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }
}

/// The border is left alone. The strength is in sixteenths.
fn sharpen(photo: &[u8], out: &mut [u8], strength: i32) {
    out.par_chunks_exact_mut(STRIDE).enumerate().take(HEIGHT - 1).skip(1).for_each(|(y, out)| {
        let row = |y: usize| &photo[y * STRIDE..][..STRIDE];
        let (above, here, below) = (row(y - 1), row(y), row(y + 1));
        let out = &mut out[..STRIDE];
        for x in 3..STRIDE - 3 {
            let around = i32::from(above[x]) + i32::from(here[x - 3]) + i32::from(here[x + 3]) + i32::from(below[x]);
            let detail = 4 * i32::from(here[x]) - around;
            out[x] = (i32::from(here[x]) + detail * strength / 16).clamp(0, 255) as u8;
        }
    });
}

fn main() {
    let mut rng = Lehmer(1);
    let mut photo = vec![0; STRIDE * HEIGHT];
    for y in 0..HEIGHT {
        for x in 0..STRIDE {
            photo[y * STRIDE + x] = ((x / 5 + y) % 224 + rng.index(32)) as u8;
        }
    }

    let mut out = photo.clone();
    let mut checksum = 0;
    for pass in 0..black_box(800) {
        sharpen(&photo, &mut out, 4 + pass as i32 % 24);
        checksum += i64::from(out[pass * 7919 % out.len()]);
    }

    checksum += out.iter().map(|&value| i64::from(value).pow(2)).sum::<i64>();
    println!("{checksum}");
}
