// Cools a sheet of magnetic spins through its critical point, flipping the squares of a checkerboard in turn.
use rayon::prelude::*;

fn scramble(n: usize) -> u32 {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h ^ h >> 16
}

const SIZE: usize = 512;

fn row(spins: &[i8], y: usize) -> &[i8] {
    &spins[y % SIZE * SIZE..][..SIZE]
}

fn sweep(spins: &[i8], next: &mut [i8], turn: usize, odds: &[u32; 5]) {
    next.par_chunks_mut(SIZE).enumerate().for_each(|(y, out)| {
        let (above, here, below) = (row(spins, y + SIZE - 1), row(spins, y), row(spins, y + 1));
        for (x, slot) in out.iter_mut().enumerate() {
            let mut spin = here[x];
            if (x + y + turn) % 2 == 0 {
                let around = above[x] + below[x] + here[(x + SIZE - 1) % SIZE] + here[(x + 1) % SIZE];
                if scramble((turn * SIZE + y) * SIZE + x) % 65536 < odds[(spin * around + 4) as usize / 2] {
                    spin = -spin;
                }
            }
            *slot = spin;
        }
    });
}

fn energy(spins: &[i8]) -> i64 {
    (0..SIZE)
        .into_par_iter()
        .map(|y| {
            let (here, below) = (row(spins, y), row(spins, y + 1));
            -(0..SIZE).map(|x| (here[x] * (here[(x + 1) % SIZE] + below[x])) as i64).sum::<i64>()
        })
        .sum()
}

fn main() {
    let mut spins: Vec<i8> = (0..SIZE * SIZE).into_par_iter().map(|i| (scramble(i) % 2) as i8 * 2 - 1).collect();
    let mut next = vec![0; SIZE * SIZE];
    let mut energies = 0;
    for stage in 0..20 {
        let temperature = 3.2 - stage as f64 * 0.08;
        let odds = std::array::from_fn(|k| (65536.0 * ((8.0 - 4.0 * k as f64) / temperature).exp().min(1.0)) as u32);
        for turn in 1..=30 {
            sweep(&spins, &mut next, stage * 30 + turn, &odds);
            std::mem::swap(&mut spins, &mut next);
        }
        energies += energy(&spins);
    }
    println!("{energies} {}", spins.par_iter().map(|&spin| spin as i64).sum::<i64>());
}
