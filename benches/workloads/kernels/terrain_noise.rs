//! Integer hashing with wrapping multiplies, shifts, xor and modulo by a constant: chunks of terrain from octaves of value noise.

use rayon::prelude::*;
use std::hint::black_box;

const SIZE: usize = 256;
const OCTAVES: u32 = 5;

/// A 32-bit hash of a lattice point.
fn hash(x: u32, y: u32, seed: u32) -> u32 {
    let mut h =
        x.wrapping_mul(374761393).wrapping_add(y.wrapping_mul(668265263)).wrapping_add(seed.wrapping_mul(2246822519));
    h = (h ^ (h >> 15)).wrapping_mul(0x85EBCA6B);
    h = (h ^ (h >> 13)).wrapping_mul(0xC2B2AE35);
    h ^ (h >> 16)
}

/// From 0 to 999, on a lattice whose cells are `1 << shift` wide.
fn noise(x: u32, y: u32, shift: u32, seed: u32) -> u32 {
    let cell = 1 << shift;
    let (cx, cy) = (x >> shift, y >> shift);
    let (fx, fy) = (x & (cell - 1), y & (cell - 1));
    let top = hash(cx, cy, seed) % 1000 * (cell - fx) + hash(cx + 1, cy, seed) % 1000 * fx;
    let bottom = hash(cx, cy + 1, seed) % 1000 * (cell - fx) + hash(cx + 1, cy + 1, seed) % 1000 * fx;
    (top * (cell - fy) + bottom * fy) >> (2 * shift)
}

fn main() {
    let mut heights = vec![0_u32; SIZE * SIZE];
    let mut checksum = 0;
    for chunk in 0..black_box(448) {
        let (left, top) = (chunk % 16 * SIZE, chunk / 16 * SIZE);
        heights.par_iter_mut().enumerate().for_each(|(i, out)| {
            let (x, y) = ((left + i % SIZE) as u32, (top + i / SIZE) as u32);
            let mut height = 0;
            for octave in 0..OCTAVES {
                height += noise(x, y, 7 - octave, octave) >> octave;
            }
            if hash(x, y, 99) % 97 == 0 {
                height += 40;
            }
            *out = height;
        });
        for i in 0..SIZE {
            checksum += u64::from(heights[i * SIZE + i]);
        }
    }

    checksum += heights.iter().map(|&height| u64::from(height)).sum::<u64>();
    println!("{checksum}");
}
