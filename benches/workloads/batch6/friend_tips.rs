//! A local map of counts for each element, filled by two hops through adjacency lists: each member of a social network is told the stranger with the most friends in common.

use rayon::prelude::*;
use std::collections::HashMap;

const MEMBERS: usize = 30000;
const INVITATIONS: usize = 10;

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

/// The stranger, and how many friends they have in common with the member.
fn tip_for(member: usize, friends: &[Vec<usize>]) -> Option<(usize, usize)> {
    let mut in_common = HashMap::new();
    for &friend in &friends[member] {
        for &other in &friends[friend] {
            *in_common.entry(other).or_insert(0) += 1;
        }
    }
    in_common.remove(&member);
    for friend in &friends[member] {
        in_common.remove(friend);
    }
    in_common.into_iter().max_by_key(|&(other, count)| (count, other))
}

fn main() {
    let mut rng = Lehmer(1);
    let mut friends = vec![Vec::new(); MEMBERS];
    for member in 0..MEMBERS {
        for _ in 0..INVITATIONS {
            let reach = if rng.below(5) == 0 { MEMBERS - 1 } else { 100 };
            let other = (member + 1 + rng.below(reach)) % MEMBERS;
            if !friends[member].contains(&other) {
                friends[member].push(other);
                friends[other].push(member);
            }
        }
    }

    let tips: Vec<_> = (0..MEMBERS).into_par_iter().map(|member| tip_for(member, &friends)).collect();
    let checksum: usize = tips.iter().flatten().map(|(stranger, in_common)| stranger * in_common).sum();
    println!("{checksum}");
}
