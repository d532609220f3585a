// Shuffles and deals rounds of five-card poker, ranks each hand, and counts the wins by seat and by kind of hand.
use std::cmp::Reverse;
use std::collections::HashMap;

const ROUNDS: usize = 50000;
const SEATS: usize = 6;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Suit { Clubs, Diamonds, Hearts, Spades }

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind { HighCard, Pair, TwoPairs, Three, Straight, Flush, FullHouse, Four, StraightFlush }

struct Card { rank: i64, suit: Suit }

#[derive(PartialEq, PartialOrd)]
struct Score { kind: Kind, ranks: Vec<i64> }

fn shuffle(deck: &mut [Card], dice: &mut Dice) {
    for i in (1..deck.len()).rev() { deck.swap(i, dice.roll(i as i64 + 1) as usize); }
}

fn score(hand: &[Card]) -> Score {
    let mut counts: HashMap<i64, i64> = HashMap::new();
    for card in hand { *counts.entry(card.rank).or_default() += 1; }
    let mut ranks: Vec<i64> = counts.keys().copied().collect();
    ranks.sort_by_key(|rank| Reverse((counts[rank], *rank)));
    let kind = match (ranks.len(), counts[&ranks[0]]) {
        (2, 4) => Kind::Four,
        (2, _) => Kind::FullHouse,
        (3, 3) => Kind::Three,
        (3, _) => Kind::TwoPairs,
        (4, _) => Kind::Pair,
        _ => {
            if ranks[0] == 14 && ranks[1] == 5 { ranks = vec![5, 4, 3, 2, 1]; }
            match (ranks[0] - ranks[4] == 4, hand.iter().all(|card| card.suit == hand[0].suit)) {
                (true, true) => Kind::StraightFlush,
                (true, false) => Kind::Straight,
                (false, true) => Kind::Flush,
                (false, false) => Kind::HighCard,
            }
        }
    };
    Score { kind, ranks }
}

fn main() {
    let mut dice = Dice(79);
    let suits = [Suit::Clubs, Suit::Diamonds, Suit::Hearts, Suit::Spades];
    let mut deck: Vec<Card> = suits.into_iter().flat_map(|suit| (2..=14).map(move |rank| Card { rank, suit })).collect();
    let mut seat_wins = [0i64; SEATS];
    let mut kind_wins = [0; Kind::StraightFlush as usize + 1];
    for _ in 0..ROUNDS {
        shuffle(&mut deck, &mut dice);
        let scores: Vec<Score> = deck.chunks(5).take(SEATS).map(score).collect();
        let mut winner = 0;
        for seat in 1..SEATS { if scores[winner] < scores[seat] { winner = seat; } }
        seat_wins[winner] += 1;
        kind_wins[scores[winner].kind as usize] += 1;
    }
    let checksum = seat_wins.iter().chain(&kind_wins).fold(0, |sum, wins| (sum * 31 + wins) % 1000000007);
    println!("{checksum}");
}
