// Guards stripes of data with two parity blocks, loses two disks of each stripe, and rebuilds them in a Galois field.
use rayon::prelude::*;

const STRIPES: u32 = 2400;
const DISKS: usize = 10;
const BLOCK: usize = 4096;

fn twice(x: u8) -> u8 {
    (x << 1) ^ if x >= 128 { 0x1D } else { 0 }
}

struct Field {
    powers: [u8; 510],
    logs: [u8; 256],
}

impl Field {
    fn new() -> Field {
        let (mut powers, mut logs) = ([0; 510], [0; 256]);
        let mut x = 1;
        for i in 0..255 {
            powers[i] = x;
            powers[i + 255] = x;
            logs[x as usize] = i as u8;
            x = twice(x);
        }
        Field { powers, logs }
    }

    fn times(&self, a: u8, b: u8) -> u8 {
        if a == 0 || b == 0 { 0 } else { self.powers[self.logs[a as usize] as usize + self.logs[b as usize] as usize] }
    }

    fn inverse(&self, a: u8) -> u8 {
        self.powers[255 - self.logs[a as usize] as usize]
    }
}

struct Stripe {
    blocks: Vec<Vec<u8>>,
    p: Vec<u8>,
    q: Vec<u8>,
}

fn parity(blocks: &[Vec<u8>]) -> (Vec<u8>, Vec<u8>) {
    let (mut p, mut q) = (vec![0; BLOCK], vec![0; BLOCK]);
    for block in blocks {
        for ((p, q), byte) in p.iter_mut().zip(&mut q).zip(block) {
            *p ^= byte;
            *q = twice(*q) ^ byte;
        }
    }
    (p, q)
}

fn make_stripe(id: u32) -> Stripe {
    let mut seed = id;
    let mut blocks = vec![vec![0; BLOCK]; DISKS];
    for block in &mut blocks {
        for byte in block {
            seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
            *byte = (seed >> 24) as u8;
        }
    }
    let (p, q) = parity(&blocks);
    Stripe { blocks, p, q }
}

fn rebuild(stripe: &mut Stripe, field: &Field, a: usize, b: usize) {
    let (p, q) = parity(&stripe.blocks);
    let weight_b = field.powers[DISKS - 1 - b];
    let scale = field.inverse(field.powers[DISKS - 1 - a] ^ weight_b);
    for i in 0..BLOCK {
        let both = p[i] ^ stripe.p[i];
        let first = field.times(scale, q[i] ^ stripe.q[i] ^ field.times(weight_b, both));
        stripe.blocks[a][i] = first;
        stripe.blocks[b][i] = both ^ first;
    }
}

fn digest(stripe: &Stripe) -> u64 {
    stripe.blocks.iter().flatten().fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte as u32)) as u64
}

fn main() {
    let field = Field::new();
    let mut stripes: Vec<Stripe> = (0..STRIPES).into_par_iter().map(make_stripe).collect();
    let before: u64 = stripes.par_iter().map(digest).sum();
    stripes.par_iter_mut().enumerate().for_each(|(id, stripe)| {
        let (a, b) = (id % DISKS, (id + 3) % DISKS);
        stripe.blocks[a].fill(0);
        stripe.blocks[b].fill(0);
        rebuild(stripe, &field, a, b);
    });
    let after: u64 = stripes.par_iter().map(digest).sum();
    println!("{after} {}", after == before);
}
