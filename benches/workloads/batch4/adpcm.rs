//! A branchy integer codec with a step table, writing a row of bytes: blocks of 16-bit sound are packed to four bits a sample.

use rayon::prelude::*;
use std::hint::black_box;

const BLOCKS: usize = 1000;
const SAMPLES: usize = 512;
const BYTES: usize = SAMPLES / 2;
const VOLUMES: i32 = 64;
const INDEX_CHANGES: [i32; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];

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

struct Encoder {
    predicted: i32,
    index: i32,
}

impl Encoder {
    fn encode(&mut self, sample: i32, steps: &[i32]) -> u8 {
        let mut step = steps[self.index as usize];
        let mut difference = (sample - self.predicted).abs();
        let is_falling = sample < self.predicted;
        let mut change = step >> 3;
        let mut code = 0;
        for bit in [4, 2, 1] {
            if difference >= step {
                code |= bit;
                difference -= step;
                change += step;
            }
            step >>= 1;
        }
        self.predicted = (self.predicted + if is_falling { -change } else { change }).clamp(-32768, 32767);
        self.index = (self.index + INDEX_CHANGES[code as usize]).clamp(0, steps.len() as i32 - 1);
        if is_falling { code | 8 } else { code }
    }
}

fn main() {
    let steps: Vec<i32> = std::iter::successors(Some(7), |&step| (step < 30_000).then(|| step * 11 / 10 + 1)).collect();

    let mut rng = Lehmer(1);
    let sound: Vec<i16> = (0..BLOCKS * SAMPLES)
        .map(|i| ((i as i32 % 220 - 110).abs() * 400 - 22_000 + rng.below(3000) as i32) as i16)
        .collect();

    let mut packed = vec![0_u8; BLOCKS * BYTES];
    let mut checksum = 0;
    for take in 1..=black_box(VOLUMES) {
        let volume = 256 * take / VOLUMES;
        let scaled = |sample: i16| (sample as i32 * volume) >> 8;
        packed.par_chunks_exact_mut(BYTES).zip(sound.par_chunks_exact(SAMPLES)).for_each(|(bytes, samples)| {
            let mut encoder = Encoder { predicted: scaled(samples[0]), index: 30 };
            for (byte, pair) in bytes.iter_mut().zip(samples.chunks_exact(2)) {
                let low = encoder.encode(scaled(pair[0]), &steps);
                let high = encoder.encode(scaled(pair[1]), &steps);
                *byte = high << 4 | low;
            }
        });
        checksum += packed.iter().step_by(5).map(|&byte| byte as u64).sum::<u64>();
    }
    println!("{checksum}");
}
