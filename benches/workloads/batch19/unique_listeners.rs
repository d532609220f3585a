// Estimates each radio station's audience from a log of plays with HyperLogLog sketches, and how far audiences overlap.
use rayon::prelude::*;

fn scramble(n: usize) -> u32 {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h ^ h >> 16
}

const STATIONS: usize = 120;
const REGISTERS: usize = 1024;
const PLAYS: usize = 500_000;

struct Play {
    station: usize,
    listener: String,
    seconds: u32,
}

fn play(n: usize) -> Play {
    let listener = scramble(3 * n) % 400_000;
    let taste = scramble(3 * n + 1);
    let station = (listener % 30 * 4 + taste % 7 * (taste >> 29)) as usize % STATIONS;
    Play { station, listener: format!("user-{listener}@radio.example"), seconds: scramble(3 * n + 2) % 300 }
}

fn hash(text: &str) -> usize {
    scramble(text.bytes().fold(2166136261_u32, |h, c| (h ^ c as u32).wrapping_mul(16777619)) as usize) as usize
}

struct Audiences {
    ranks: Vec<u8>,
}

impl Audiences {
    fn new() -> Self {
        Audiences { ranks: vec![0; STATIONS * REGISTERS] }
    }

    fn add(mut self, play: Play) -> Self {
        if play.seconds >= 30 {
            let h = hash(&play.listener);
            let rank = &mut self.ranks[play.station * REGISTERS + h % REGISTERS];
            *rank = (*rank).max((h / REGISTERS | 1 << 22).trailing_zeros() as u8 + 1);
        }
        self
    }

    fn merge(mut self, right: Self) -> Self {
        for (rank, other) in self.ranks.iter_mut().zip(right.ranks) {
            *rank = other.max(*rank);
        }
        self
    }

    // The number of people who listened to either station.
    fn either(&self, a: usize, b: usize) -> i64 {
        let sketch = |station: usize| &self.ranks[station * REGISTERS..][..REGISTERS];
        let sum: f64 = sketch(a).iter().zip(sketch(b)).map(|(&x, &y)| 1.0 / (1 << x.max(y)) as f64).sum();
        (0.7205 * REGISTERS as f64 * REGISTERS as f64 / sum) as i64
    }
}

fn main() {
    let mut week = Audiences::new();
    let (mut reach, mut overlap) = (0, 0);
    for day in 0..7 {
        let log: Vec<Play> = (0..PLAYS).into_par_iter().map(|i| play(day * PLAYS + i)).collect();
        let parts = log.into_par_iter().with_min_len(PLAYS / 64).fold(Audiences::new, Audiences::add);
        week = week.merge(parts.reduce(Audiences::new, Audiences::merge));
        let sizes: Vec<i64> = (0..STATIONS).into_par_iter().map(|a| week.either(a, a)).collect();
        let shared = (0..STATIONS).into_par_iter().map(|a| {
            (0..STATIONS).filter(|&b| b != a).map(|b| sizes[a] + sizes[b] - week.either(a, b)).fold(0, i64::max)
        });
        reach += sizes.iter().sum::<i64>();
        overlap += shared.sum::<i64>();
    }
    println!("{reach} {overlap}");
}
