// Tests genetic markers for a link with a disease, and prunes those that are inherited along with a stronger neighbour.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const PEOPLE: usize = 4000;
const MARKERS: usize = 6000;
const WINDOW: usize = 30;

fn genotype(marker: usize, is_ill: &[bool]) -> Vec<u8> {
    let (mut block, mut own) = (Rng(1 + marker / 8 * 104729), Rng(7 + marker * 7919));
    let frequency = 100 + block.below(400);
    let effect = if block.below(20) == 0 { 50 } else { 0 };
    is_ill
        .iter()
        .map(|&ill| {
            let chance = if ill { frequency + effect } else { frequency };
            let inherited = (block.below(1000) < chance) as u8 + (block.below(1000) < chance) as u8;
            if own.below(100) < marker % 8 * 6 { own.below(3) as u8 } else { inherited }
        })
        .collect()
}

fn chi_squared(copies: &[u8], is_ill: &[bool]) -> f64 {
    let mut table = [[0u32; 3]; 2];
    for (&count, &ill) in copies.iter().zip(is_ill) {
        table[ill as usize][count as usize] += 1;
    }
    let mut total = 0.0;
    for row in table {
        for column in 0..3 {
            let expected =
                row.iter().sum::<u32>() as f64 * (table[0][column] + table[1][column]) as f64 / PEOPLE as f64;
            if expected > 0.0 {
                total += (row[column] as f64 - expected).powi(2) / expected;
            }
        }
    }
    total
}

fn linkage(a: &[u8], b: &[u8]) -> f64 {
    let (mut sum_a, mut sum_b, mut sum_aa, mut sum_bb, mut sum_ab) = (0, 0, 0, 0, 0);
    for (&a, &b) in a.iter().zip(b) {
        let (a, b) = (a as i32, b as i32);
        sum_a += a;
        sum_b += b;
        sum_aa += a * a;
        sum_bb += b * b;
        sum_ab += a * b;
    }
    let n = PEOPLE as i32;
    let covariance = (n * sum_ab - sum_a * sum_b) as f64;
    covariance * covariance / (n * sum_aa - sum_a * sum_a) as f64 / (n * sum_bb - sum_b * sum_b) as f64
}

fn main() {
    let mut rng = Rng(23);
    let is_ill: Vec<bool> = (0..PEOPLE).map(|_| rng.below(100) < 40).collect();
    let genotypes: Vec<Vec<u8>> = (0..MARKERS).into_par_iter().map(|marker| genotype(marker, &is_ill)).collect();
    let scores: Vec<f64> = genotypes.par_iter().map(|copies| chi_squared(copies, &is_ill)).collect();
    let leaders: Vec<usize> = (0..MARKERS)
        .into_par_iter()
        .filter(|&marker| {
            !(marker.saturating_sub(WINDOW)..MARKERS.min(marker + WINDOW + 1))
                .any(|other| scores[other] > scores[marker] && linkage(&genotypes[marker], &genotypes[other]) > 0.5)
        })
        .collect();
    let hits = leaders.iter().filter(|&&marker| scores[marker] > 20.0).count();
    println!("{} {hits} {:.2}", leaders.len(), scores.iter().copied().fold(0.0, f64::max));
}
