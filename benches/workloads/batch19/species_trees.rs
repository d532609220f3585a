// Searches for the family tree of some species that explains their DNA with the fewest mutations.
use rayon::prelude::*;
use std::borrow::Cow;

fn scramble(n: usize) -> u32 {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h ^ h >> 16
}

const SPECIES: usize = 40;
const SITES: usize = 1500;

// The nodes below SPECIES are leaves. Each fork adds a node, which joins two earlier ones.
#[derive(Clone)]
struct Tree {
    leaves: Vec<usize>,
    forks: Vec<(usize, usize)>,
}

// A site holds one bit for each base that it could be.
fn evolve() -> Vec<Vec<u8>> {
    let mut genomes = vec![vec![1; SITES]];
    for s in 1..SPECIES {
        let mut genome = genomes[scramble(s) as usize % s].clone();
        for (site, base) in genome.iter_mut().enumerate() {
            let luck = scramble(s * SITES + site);
            if luck % 10 == 0 {
                *base = 1 << (luck >> 30);
            }
        }
        genomes.push(genome);
    }
    genomes
}

fn mutations(tree: &Tree, genomes: &[Vec<u8>]) -> u32 {
    let mut nodes: Vec<Cow<[u8]>> = tree.leaves.iter().map(|&species| Cow::from(&genomes[species])).collect();
    let mut count = 0;
    for &(left, right) in &tree.forks {
        let mut parent = vec![0; SITES];
        for ((base, a), b) in parent.iter_mut().zip(nodes[left].iter()).zip(nodes[right].iter()) {
            let common = a & b;
            *base = if common != 0 { common } else { a | b };
            count += u32::from(common == 0);
        }
        nodes.push(parent.into());
    }
    count
}

fn varied(tree: &Tree, draw: usize) -> Tree {
    let mut tree = tree.clone();
    tree.leaves.swap(scramble(2 * draw) as usize % SPECIES, scramble(2 * draw + 1) as usize % SPECIES);
    tree
}

fn main() {
    let genomes = evolve();
    let mut best =
        Tree { leaves: (0..SPECIES).collect(), forks: (0..SPECIES - 1).map(|i| (2 * i, 2 * i + 1)).collect() };
    let mut fewest = mutations(&best, &genomes);
    let mut total = 0;
    for round in 0..100 {
        let scores: Vec<_> =
            (0..200).into_par_iter().map(|i| mutations(&varied(&best, round * 200 + i), &genomes)).collect();
        total += scores.iter().map(|&score| score as u64).sum::<u64>();
        let (i, &least) = scores.iter().enumerate().min_by_key(|&(_, score)| score).unwrap();
        if least < fewest {
            fewest = least;
            best = varied(&best, round * 200 + i);
        }
    }
    println!("{fewest} {total}");
}
