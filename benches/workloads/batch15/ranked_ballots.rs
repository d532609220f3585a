// Counts a ranked-choice election by instant runoff, and checks the winner against every head-to-head contest.
use rayon::prelude::*;

const VOTERS: u32 = 700_000;
const CANDIDATES: usize = 14;

fn hash(n: u32) -> u32 {
    let x = n.wrapping_mul(747796405).wrapping_add(2891336453);
    let x = ((x >> ((x >> 28) + 4)) ^ x).wrapping_mul(277803737);
    (x >> 22) ^ x
}

// A voter ranks the few candidates whose views are nearest to their own.
fn fill_in(voter: u32) -> Vec<u8> {
    let economy = hash(voter * 3 + 100) % 1000;
    let society = hash(voter * 3 + 101) % 1000;
    let mut gaps: Vec<(u32, u32)> = (0..CANDIDATES as u32)
        .map(|c| ((hash(2 * c) % 1000).abs_diff(economy) + (hash(2 * c + 1) % 1000).abs_diff(society), c))
        .collect();
    gaps.sort();
    gaps.iter().take(2 + hash(voter * 3 + 102) as usize % 7).map(|&(_, c)| c as u8).collect()
}

fn add_duels(mut wins: Vec<usize>, ballot: &[u8]) -> Vec<usize> {
    let mut is_ranked = [false; CANDIDATES];
    for &choice in ballot {
        is_ranked[choice as usize] = true;
        for other in 0..CANDIDATES {
            if !is_ranked[other] {
                wins[choice as usize * CANDIDATES + other] += 1;
            }
        }
    }
    wins
}

fn merge(mut left: Vec<usize>, right: Vec<usize>) -> Vec<usize> {
    left.iter_mut().zip(right).for_each(|(total, more)| *total += more);
    left
}

fn main() {
    let ballots: Vec<Vec<u8>> = (0..VOTERS).into_par_iter().map(fill_in).collect();

    let mut is_running = [true; CANDIDATES];
    let mut checksum = 0;
    for round in 1..CANDIDATES {
        // The last pile is for ballots that have no running candidate left.
        let no_piles = || vec![0; CANDIDATES + 1];
        let piles = ballots
            .par_iter()
            .fold(no_piles, |mut piles, ballot| {
                piles[ballot.iter().map(|&c| c as usize).find(|&c| is_running[c]).unwrap_or(CANDIDATES)] += 1;
                piles
            })
            .reduce(no_piles, merge);
        let last = (0..CANDIDATES).filter(|&c| is_running[c]).min_by_key(|&c| piles[c]).unwrap();
        is_running[last] = false;
        checksum += round * piles[last] + piles[CANDIDATES];
    }

    let winner = is_running.iter().position(|&running| running).unwrap();
    // How many voters prefer each candidate to each other one.
    let no_wins = || vec![0; CANDIDATES * CANDIDATES];
    let wins = ballots.par_iter().fold(no_wins, |wins, ballot| add_duels(wins, ballot)).reduce(no_wins, merge);
    let beaten = (0..CANDIDATES).filter(|c| wins[winner * CANDIDATES + c] > wins[c * CANDIDATES + winner]).count();
    println!("{winner} {beaten} {checksum} {}", wins.iter().sum::<usize>());
}
