// Finds depth in pairs of camera images, by matching census codes along each row and smoothing the costs.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

const WIDTH: usize = 640;
const HEIGHT: usize = 360;
const SHIFTS: usize = 48;
const PAIRS: usize = 18;
const SMALL_JUMP: i64 = 3;
const LARGE_JUMP: i64 = 20;

struct Image {
    pixels: Vec<u8>,
}

impl Image {
    fn at(&self, x: i64, y: i64) -> u8 {
        self.pixels[y.clamp(0, HEIGHT as i64 - 1) as usize * WIDTH + x.clamp(0, WIDTH as i64 - 1) as usize]
    }
}

/// For each pixel, a bit for each of the 5 by 5 around it that is darker.
fn census(image: &Image) -> Vec<u32> {
    let mut codes = vec![0; WIDTH * HEIGHT];
    codes.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
        for (x, out) in row.iter_mut().enumerate() {
            let (x, y) = (x as i64, y as i64);
            let centre = image.at(x, y);
            let mut code = 0;
            for dy in -2..3 {
                for dx in -2..3 {
                    code = code << 1 | u32::from(image.at(x + dx, y + dy) < centre);
                }
            }
            *out = code;
        }
    });
    codes
}

fn disparities(left: &[u32], right: &[u32]) -> Vec<u8> {
    let mut result = vec![0; WIDTH * HEIGHT];
    result.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
        let mut before = vec![0i64; SHIFTS];
        let mut costs = vec![0i64; SHIFTS];
        let mut least = 0;
        for x in SHIFTS..WIDTH {
            let mut best = 0;
            for d in 0..SHIFTS {
                let mut path = before[d].min(least + LARGE_JUMP);
                if d > 0 {
                    path = path.min(before[d - 1] + SMALL_JUMP);
                }
                if d + 1 < SHIFTS {
                    path = path.min(before[d + 1] + SMALL_JUMP);
                }
                costs[d] = (left[y * WIDTH + x] ^ right[y * WIDTH + x - d]).count_ones() as i64 + path - least;
                if costs[d] < costs[best] {
                    best = d;
                }
            }
            row[x] = best as u8;
            least = costs[best];
            std::mem::swap(&mut before, &mut costs);
        }
    });
    result
}

fn main() {
    let mut rng = Rng(77);
    let right = Image { pixels: (0..WIDTH * HEIGHT).map(|_| rng.below(240) as u8).collect() };

    let mut checksum = 0;
    for pair in 0..PAIRS {
        let mut left = Image { pixels: vec![0; WIDTH * HEIGHT] };
        left.pixels.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
            let mut noise = Rng(1 + (pair * HEIGHT + y) as i64 * 7919);
            for (x, pixel) in row.iter_mut().enumerate() {
                let shift = 4 + (x / 80 * 7 + y / 60 * 11 + pair) % 40;
                *pixel = right.at(x as i64 - shift as i64, y as i64) + noise.below(16) as u8;
            }
        });
        for d in disparities(&census(&left), &census(&right)) {
            checksum += d as usize * (pair + 1);
        }
    }
    println!("{checksum}");
}
