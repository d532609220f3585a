// Brings out the detail in foggy photos: equalizes a clipped histogram for each tile, and blends between the tiles.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;
const TILE: usize = 120;
const ACROSS: usize = WIDTH / TILE;
const DOWN: usize = HEIGHT / TILE;

fn tone_curve(photo: &[u8], left: usize, top: usize) -> [u8; 256] {
    let mut counts = [0usize; 256];
    for row in photo.chunks(WIDTH).skip(top).take(TILE) {
        for &shade in &row[left..left + TILE] {
            counts[shade as usize] += 1;
        }
    }
    let excess: usize = counts.iter().map(|count| count.saturating_sub(200)).sum();
    let mut sum = 0;
    counts.map(|count| {
        sum += count.min(200) + excess / 256;
        (sum * 255 / (TILE * TILE)) as u8
    })
}

// The two tiles whose centres lie around a position, and how far it is from the first to the second.
fn between(position: usize, tiles: usize) -> (usize, usize, f64) {
    let at = ((position as f64 + 0.5) / TILE as f64 - 0.5).clamp(0.0, tiles as f64 - 1.0);
    let first = at as usize;
    (first, (first + 1).min(tiles - 1), at - first as f64)
}

fn main() {
    let mut photo = vec![0u8; WIDTH * HEIGHT];
    let (mut brightness, mut bright) = (0, 0);
    for shot in 0..12 {
        photo.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
            for (x, shade) in row.iter_mut().enumerate() {
                let shape = scramble(x / 37 + y / 53 * 64 + shot * 4096) % 30;
                *shade = (170 - y / 10 + shape + scramble(y * WIDTH + x + shot) % 12) as u8;
            }
        });
        let curves: Vec<[u8; 256]> = (0..ACROSS * DOWN)
            .into_par_iter()
            .map(|t| tone_curve(&photo, t % ACROSS * TILE, t / ACROSS * TILE))
            .collect();
        photo.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
            let (up, down, v) = between(y, DOWN);
            for (x, shade) in row.iter_mut().enumerate() {
                let (left, right, u) = between(x, ACROSS);
                let tone = |tile: usize| curves[tile][*shade as usize] as f64;
                let above = tone(up * ACROSS + left) * (1.0 - u) + tone(up * ACROSS + right) * u;
                let below = tone(down * ACROSS + left) * (1.0 - u) + tone(down * ACROSS + right) * u;
                *shade = (above * (1.0 - v) + below * v + 0.5) as u8;
            }
        });
        brightness += photo.par_iter().map(|&shade| shade as u64).sum::<u64>();
        bright += photo.par_iter().filter(|&&shade| shade > 200).count();
    }
    println!("{brightness} {bright}");
}
