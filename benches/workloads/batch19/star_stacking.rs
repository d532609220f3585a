// Aligns noisy photos of the night sky and stacks them, leaving out the samples that lie far from each pixel's median.
use rayon::prelude::*;

fn scramble(n: usize) -> u32 {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h ^ h >> 16
}

const WIDTH: usize = 1800;
const HEIGHT: usize = 1200;
const FRAMES: usize = 16;
const MARGIN: usize = 8;

struct Photo {
    dx: usize,
    dy: usize,
    pixels: Vec<u16>,
}

fn expose(frame: usize) -> Photo {
    let dx = scramble(frame + 1) as usize % MARGIN;
    let dy = scramble(frame + 101) as usize % MARGIN;
    let mut pixels = vec![0; WIDTH * HEIGHT];
    pixels.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let star = scramble((y + MARGIN - dy) / 2 * WIDTH + (x + MARGIN - dx) / 2);
            let noise = scramble((frame * HEIGHT + y) * WIDTH + x);
            let level = 900 + if star % 200 == 0 { star >> 18 } else { 0 } + noise % 64 + (noise >> 6) % 64;
            *pixel = if noise >> 24 == 0 { 60000 } else { level as u16 };
        }
    });
    Photo { dx, dy, pixels }
}

// Gives a pixel's level, and how many of its samples were left out.
fn stack(photos: &[Photo], x: usize, y: usize) -> (u16, usize) {
    let mut samples = [0; FRAMES];
    for (sample, photo) in samples.iter_mut().zip(photos) {
        *sample = photo.pixels[(y + photo.dy) * WIDTH + x + photo.dx] as u32;
    }
    samples.sort_unstable();
    let median = samples[FRAMES / 2];
    let limit = 2 * (samples[FRAMES * 3 / 4] - samples[FRAMES / 4]);
    let near = samples.iter().filter(|sample| sample.abs_diff(median) <= limit);
    let (sum, kept) = near.fold((0, 0), |(sum, kept), sample| (sum + sample, kept + 1));
    ((sum / kept) as u16, FRAMES - kept as usize)
}

fn main() {
    let photos: Vec<Photo> = (0..FRAMES).map(expose).collect();
    const STACKED_WIDTH: usize = WIDTH - MARGIN;
    let mut stacked = vec![0; STACKED_WIDTH * (HEIGHT - MARGIN)];
    let mut rejected = vec![0; HEIGHT - MARGIN];
    stacked.par_chunks_mut(STACKED_WIDTH).zip(&mut rejected).enumerate().for_each(|(y, (row, rejected))| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let (level, left_out) = stack(&photos, x, y);
            *pixel = level;
            *rejected += left_out;
        }
    });
    println!("{} {}", stacked.par_iter().map(|&level| level as u64).sum::<u64>(), rejected.iter().sum::<usize>());
}
