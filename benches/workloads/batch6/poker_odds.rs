//! Counting into small local tables, then a ladder of early returns on bit masks: every run of the last cards is dealt to find two poker hands' odds.

use rayon::prelude::*;

const DEALS: usize = 4000;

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

fn straight_top(ranks: u32) -> Option<u32> {
    let low = ranks << 1 | ranks >> 12;
    (4..14).rev().find(|top| low >> (top - 4) & 31 == 31)
}

fn highest(mut ranks: u32, count: u32) -> u32 {
    while ranks.count_ones() > count {
        ranks &= ranks - 1;
    }
    ranks
}

fn score(kind: u32, main: u32, kickers: u32) -> u32 {
    kind << 26 | main << 13 | kickers
}

fn strength(cards: &[usize]) -> u32 {
    let mut suits = [0u32; 4];
    let mut counts = [0; 13];
    for card in cards {
        suits[card / 13] |= 1 << (card % 13);
        counts[card % 13] += 1;
    }
    if let Some(&suit) = suits.iter().find(|suit| suit.count_ones() >= 5) {
        return match straight_top(suit) {
            Some(top) => score(8, top, 0),
            None => score(5, highest(suit, 5), 0),
        };
    }
    let mut held = [0; 5];
    for (rank, &count) in counts.iter().enumerate() {
        held[count] |= 1 << rank;
    }
    let ranks = 8191 ^ held[0];
    if held[4] != 0 {
        return score(7, held[4], highest(ranks ^ held[4], 1));
    }
    let three = highest(held[3], 1);
    let rest = (held[3] ^ three) | held[2];
    if three != 0 && rest != 0 {
        return score(6, three, highest(rest, 1));
    }
    if let Some(top) = straight_top(ranks) {
        return score(4, top, 0);
    }
    if three != 0 {
        return score(3, three, highest(held[1], 2));
    }
    let pairs = highest(held[2], 2);
    score(pairs.count_ones(), pairs, highest(ranks ^ pairs, 5 - 2 * pairs.count_ones()))
}

/// Two points for each win of the first hand, and one for each tie.
fn points(deck: &[usize]) -> usize {
    let mut total = 0;
    for turn in 7..52 {
        for river in turn + 1..52 {
            let mine = strength(&[deck[0], deck[1], deck[4], deck[5], deck[6], deck[turn], deck[river]]);
            let theirs = strength(&[deck[2], deck[3], deck[4], deck[5], deck[6], deck[turn], deck[river]]);
            total += usize::from(mine > theirs) + usize::from(mine >= theirs);
        }
    }
    total
}

fn main() {
    let mut rng = Lehmer(1);
    let mut decks: Vec<Vec<usize>> = vec![(0..52).collect(); DEALS];
    for deck in &mut decks {
        for i in 0..7 {
            deck.swap(i, i + rng.below(52 - i));
        }
    }

    let totals: Vec<usize> = decks.par_iter().map(|deck| points(deck)).collect();
    let checksum = totals.iter().fold(0, |sum, total| (sum * 31 + total) % 1000000007);
    println!("{checksum}");
}
