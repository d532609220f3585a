// Compresses textures for a graphics card as BC1: each 4 by 4 block keeps two colours, and two bits for each texel.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const SIZE: usize = 1024;
type Colour = [u8; 3];
#[derive(Default)]
struct Block {
    first: u16,
    second: u16,
    picks: u32,
    error: i32,
}

fn distance(p: Colour, q: Colour) -> i32 {
    (0..3).map(|c| (p[c] as i32 - q[c] as i32).pow(2)).sum()
}
fn pack([r, g, b]: Colour) -> u16 {
    (r as u16) >> 3 << 11 | (g as u16) >> 2 << 5 | (b as u16) >> 3
}
fn unpack(word: u16) -> Colour {
    [(word >> 11) * 255 / 31, (word >> 5 & 63) * 255 / 63, (word & 31) * 255 / 31].map(|c| c as u8)
}
fn blend(p: Colour, q: Colour) -> Colour {
    std::array::from_fn(|c| ((2 * p[c] as u32 + q[c] as u32) / 3) as u8)
}

fn compress(image: &[Colour], left: usize, top: usize) -> Block {
    let texels: [Colour; 16] = std::array::from_fn(|k| image[(top + k / 4) * SIZE + left + k % 4]);
    let mut block = Block::default();
    let mut widest = -1;
    for (i, &p) in texels.iter().enumerate() {
        for &q in &texels[i + 1..] {
            let apart = distance(p, q);
            if apart > widest {
                (widest, block.first, block.second) = (apart, pack(p), pack(q));
            }
        }
    }
    if block.first < block.second {
        std::mem::swap(&mut block.first, &mut block.second);
    }
    let (high, low) = (unpack(block.first), unpack(block.second));
    let palette = [high, low, blend(high, low), blend(low, high)];
    for (i, &texel) in texels.iter().enumerate() {
        let (best, least) = palette.iter().map(|&c| distance(texel, c)).enumerate().min_by_key(|pair| pair.1).unwrap();
        block.picks |= (best as u32) << (2 * i);
        block.error += least;
    }
    block
}

fn paint(texture: usize, i: usize) -> Colour {
    let (x, y) = (i % SIZE, i / SIZE);
    let brick = scramble((x + y / 22 * 25) / 50 + y / 22 * 64 + texture * 4096);
    let grain = scramble(i + texture) % 40;
    [90 + brick % 120 + grain, 40 + (brick >> 8) % 90 + grain, x / 8 + grain / 2].map(|c| c as u8)
}

fn main() {
    let (mut digest, mut error) = (0, 0);
    for texture in 0..12 {
        let image: Vec<Colour> = (0..SIZE * SIZE).into_par_iter().map(|i| paint(texture, i)).collect();
        let blocks: Vec<Block> = (0..SIZE * SIZE / 16)
            .into_par_iter()
            .map(|i| compress(&image, i % (SIZE / 4) * 4, i / (SIZE / 4) * 4))
            .collect();
        for block in &blocks {
            digest = (digest * 31 + block.first as u64 + block.second as u64 + block.picks as u64) % 1_000_000_007;
            error += block.error as i64;
        }
    }
    println!("{digest} {error}");
}
