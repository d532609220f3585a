//! Splitting and parsing strings in a reduction: a web server's log is searched for the traffic under one path after another.

use rayon::prelude::*;
use std::hint::black_box;
use std::ops::Add;

const LINES: usize = 40_000;
const QUERIES: usize = 60;
const METHODS: [&str; 5] = ["GET", "GET", "GET", "POST", "PUT"];
const SECTIONS: [&str; 6] = ["api", "images", "docs", "shop", "blog", "account"];
const STATUSES: [u32; 7] = [200, 200, 200, 200, 304, 404, 500];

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

#[derive(Default)]
struct Traffic {
    hits: u64,
    errors: u64,
    bytes: u64,
    slowest: u64,
}

impl Add for Traffic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            errors: self.errors + other.errors,
            bytes: self.bytes + other.bytes,
            slowest: self.slowest.max(other.slowest),
        }
    }
}

/// A line is "client method path status bytes milliseconds".
fn traffic_of(line: &str, prefix: &str) -> Traffic {
    let fields: Vec<&str> = line.split(' ').collect();
    if fields[1] != "GET" || !fields[2].starts_with(prefix) {
        return Traffic::default();
    }
    let number = |field: usize| fields[field].parse::<u64>().unwrap();
    Traffic { hits: 1, errors: u64::from(number(3) >= 400), bytes: number(4), slowest: number(5) }
}

fn main() {
    let mut rng = Lehmer(1);
    let log: Vec<String> = (0..LINES)
        .map(|_| {
            let client = format!("10.0.{}.{}", rng.below(256), rng.below(256));
            let method = METHODS[rng.below(METHODS.len())];
            let path = format!("/{}/{}", SECTIONS[rng.below(SECTIONS.len())], rng.below(10_000));
            let status = STATUSES[rng.below(STATUSES.len())];
            format!("{client} {method} {path} {status} {} {}", rng.below(90_000), rng.below(3000))
        })
        .collect();

    let mut checksum = 0;
    for query in 0..black_box(QUERIES) {
        let mut prefix = format!("/{}/", SECTIONS[query % SECTIONS.len()]);
        if query >= SECTIONS.len() {
            prefix += &(query / SECTIONS.len()).to_string();
        }
        let total = log.par_iter().map(|line| traffic_of(line, &prefix)).reduce(Traffic::default, |a, b| a + b);
        checksum += total.hits + 7 * total.errors + total.bytes + total.slowest;
    }
    println!("{checksum}");
}
