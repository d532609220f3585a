//! Match finding through a local hash table, with bytes pushed to a growing result: a voxel world's chunks are compressed by LZ77 for one autosave after another.

use rayon::prelude::*;

const CHUNKS: usize = 256;
const VOXELS: usize = 16384;
const SAVES: usize = 20;
const SLOTS: usize = 4096;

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

fn compress(data: &[u8]) -> Vec<u8> {
    let mut last_seen = vec![None; SLOTS];
    let mut packed = Vec::new();
    let mut at = 0;
    while at < data.len() {
        let from = match data[at..] {
            [a, b, c, ..] => last_seen[(a as usize * 961 + b as usize * 31 + c as usize) % SLOTS].replace(at),
            _ => None,
        };
        let (distance, length) = from.map_or((0, 0), |from| {
            (at - from, data[from..].iter().zip(&data[at..]).take(127).take_while(|(a, b)| a == b).count())
        });
        if length >= 4 {
            packed.extend([128 + length as u8, distance as u8, (distance >> 8) as u8]);
            at += length;
        } else {
            packed.push(data[at]);
            at += 1;
        }
    }
    packed
}

fn main() {
    let mut rng = Lehmer(1);
    let mut chunks = vec![Vec::new(); CHUNKS];
    for chunk in &mut chunks {
        while chunk.len() < VOXELS {
            let block = rng.below(12) as u8;
            let run = 1 + rng.below(14);
            chunk.resize((chunk.len() + run).min(VOXELS), block);
        }
    }

    let mut checksum = 0;
    for _ in 0..SAVES {
        for chunk in &mut chunks {
            for _ in 0..20 {
                let voxel = rng.below(VOXELS);
                chunk[voxel] = rng.below(128) as u8;
            }
        }
        let saved: Vec<Vec<u8>> = chunks.par_iter().map(|chunk| compress(chunk)).collect();
        for packed in &saved {
            checksum = (checksum * 31 + packed.len() + packed[packed.len() / 2] as usize) % 1000000007;
        }
    }
    println!("{checksum}");
}
