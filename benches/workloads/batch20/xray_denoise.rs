// Cleans a grainy X-ray by non-local means: each pixel becomes a mean of those whose surroundings look like its own.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const WIDTH: usize = 640;
const HEIGHT: usize = 480;
const SEARCH: usize = 5;
const PATCH: usize = 1;
const MARGIN: usize = SEARCH + PATCH;

fn tissue(x: usize, y: usize) -> usize {
    let (dx, dy) = (x.abs_diff(WIDTH / 2), y.abs_diff(HEIGHT / 2));
    if dx * dx + 2 * dy * dy > 90_000 {
        return 30;
    }
    if (y + dx * dx / 400) % 48 < 14 { 200 } else { 90 + x / 16 }
}

fn patch_distance(image: &[u8], x: usize, y: usize, other_x: usize, other_y: usize) -> i32 {
    let row = |x: usize, y: usize| &image[(y - PATCH) * WIDTH + x - PATCH..][..2 * PATCH + 1];
    let mut sum = 0;
    for dy in 0..2 * PATCH + 1 {
        for (&a, &b) in row(x, y + dy).iter().zip(row(other_x, other_y + dy)) {
            sum += (a as i32 - b as i32).pow(2);
        }
    }
    sum
}

fn denoise(image: &[u8], strength: f64) -> Vec<u8> {
    let mut clean = image.to_vec();
    clean.par_chunks_mut(WIDTH).enumerate().take(HEIGHT - MARGIN).skip(MARGIN).for_each(|(y, row)| {
        for x in MARGIN..WIDTH - MARGIN {
            let (mut sum, mut weights) = (0.0, 0.0);
            for v in y - SEARCH..y + SEARCH + 1 {
                for u in x - SEARCH..x + SEARCH + 1 {
                    let weight = (-patch_distance(image, x, y, u, v) as f64 / (strength * strength)).exp();
                    sum += weight * image[v * WIDTH + u] as f64;
                    weights += weight;
                }
            }
            row[x] = (sum / weights + 0.5) as u8;
        }
    });
    clean
}

fn squared_error(image: &[u8]) -> usize {
    image.par_iter().enumerate().map(|(i, &pixel)| tissue(i % WIDTH, i / WIDTH).abs_diff(pixel as usize).pow(2)).sum()
}

fn main() {
    let noisy: Vec<u8> = (0..WIDTH * HEIGHT)
        .into_par_iter()
        .map(|i| (tissue(i % WIDTH, i / WIDTH) + scramble(i * 2) % 31 - scramble(i * 2 + 1) % 31) as u8)
        .collect();
    println!("{} {}", squared_error(&noisy), squared_error(&denoise(&noisy, 60.0)));
}
