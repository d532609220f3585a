// Keys an actor out of green-screen footage, softens the matte, removes green spill and lays it over a backdrop.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const W: usize = 1280;
const H: usize = 720;

#[derive(Clone, Copy)]
struct Pixel {
    r: u8,
    g: u8,
    b: u8,
}

fn rgb(r: usize, g: usize, b: usize) -> Pixel {
    Pixel { r: r as u8, g: g as u8, b: b as u8 }
}

fn opacity(p: Pixel) -> f32 {
    let green = p.g as f32;
    let excess = (green - p.r.max(p.b) as f32) / (green + 16.0);
    ((0.5 - excess) * 2.5).clamp(0.0, 1.0)
}

fn blend(front: u8, back: u8, alpha: f32) -> u8 {
    (front as f32 * alpha + back as f32 * (1.0 - alpha) + 0.5) as u8
}

fn main() {
    let mut rng = Rng(17);
    let (mut footage, mut backdrop) = (Vec::new(), Vec::new());
    for y in 0..H {
        for x in 0..W {
            let distance = x.abs_diff(640).pow(2) * 3 + y.abs_diff(400).pow(2);
            footage.push(if distance < 90000 + rng.below(20000) {
                rgb(150 + rng.below(60), 120 + rng.below(80), 90 + rng.below(40))
            } else {
                rgb(30 + rng.below(40), 170 + rng.below(60), 40 + rng.below(40))
            });
            backdrop.push(rgb(x % 256, y % 256, (x + y) / 8));
        }
    }

    let mut matte = vec![0.0f32; W * H];
    let mut picture = vec![rgb(0, 0, 0); W * H];
    let mut total = 0;
    for frame in 0..30 {
        matte.par_iter_mut().zip(&footage).for_each(|(alpha, &pixel)| *alpha = opacity(pixel));
        picture.par_chunks_mut(W).enumerate().for_each(|(y, row)| {
            for (x, out) in row.iter_mut().enumerate() {
                let mut sum = 0.0;
                for near_y in [y.saturating_sub(1), y, (y + 1).min(H - 1)] {
                    for near_x in [x.saturating_sub(1), x, (x + 1).min(W - 1)] {
                        sum += matte[near_y * W + near_x];
                    }
                }
                let alpha = sum / 9.0;
                let (front, back) = (footage[y * W + x], backdrop[y * W + (x + frame * 7) % W]);
                let green = (front.g as u32).min((front.r as u32 + front.b as u32) / 2 + 10) as u8;
                *out = Pixel {
                    r: blend(front.r, back.r, alpha),
                    g: blend(green, back.g, alpha),
                    b: blend(front.b, back.b, alpha),
                };
            }
        });
        total += picture.par_iter().map(|p| p.r as u64 + 2 * p.g as u64 + p.b as u64).sum::<u64>();
        for _ in 0..2000 {
            let at = rng.below(W * H);
            footage[at].g = rng.below(256) as u8;
        }
    }
    println!("{}", total / 1000);
}
