//! Reductions to several values and to a histogram: a dashboard's totals and price bands, for one range of days after another.

use rayon::prelude::*;
use std::hint::black_box;

const SALES: i64 = 200_000;
const BANDS: usize = 64;
const CHUNK: usize = 4096;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }
}

struct Sale {
    day: i32,
    cents: i32,
    quantity: i32,
}

#[derive(Clone, Copy)]
struct Summary {
    count: i64,
    revenue: i64,
    cheapest: i64,
    dearest: i64,
}

impl Summary {
    const EMPTY: Self = Self { count: 0, revenue: 0, cheapest: i64::MAX, dearest: 0 };

    fn add(&mut self, sale: &Sale) {
        let cents = i64::from(sale.cents);
        self.count += 1;
        self.revenue += cents * i64::from(sale.quantity);
        self.cheapest = self.cheapest.min(cents);
        self.dearest = self.dearest.max(cents);
    }

    fn merged(self, o: Self) -> Self {
        Self {
            count: self.count + o.count,
            revenue: self.revenue + o.revenue,
            cheapest: self.cheapest.min(o.cheapest),
            dearest: self.dearest.max(o.dearest),
        }
    }
}

fn add_counts(mut left: Vec<i64>, right: Vec<i64>) -> Vec<i64> {
    for (count, more) in left.iter_mut().zip(right) {
        *count += more;
    }
    left
}

fn main() {
    let mut rng = Lehmer(1);
    let sales: Vec<Sale> = (0..SALES)
        .map(|i| Sale {
            day: (i * 365 / SALES) as i32,
            cents: 99 + rng.below(20_000) as i32,
            quantity: 1 + rng.below(9) as i32,
        })
        .collect();

    let mut checksum = 0;
    for _ in 0..black_box(550) {
        let first = rng.below(60) as i32;
        let last = 364 - rng.below(60) as i32;
        let is_wanted = |sale: &&Sale| (first..=last).contains(&sale.day);
        let summary = sales
            .par_chunks(CHUNK)
            .map(|chunk| {
                let mut total = Summary::EMPTY;
                for sale in chunk.iter().filter(is_wanted) {
                    total.add(sale);
                }
                total
            })
            .reduce(|| Summary::EMPTY, Summary::merged);

        let span = summary.dearest - summary.cheapest + 1;
        let bands = sales
            .par_chunks(CHUNK)
            .map(|chunk| {
                let mut counts = vec![0; BANDS];
                for sale in chunk.iter().filter(is_wanted) {
                    let band = (i64::from(sale.cents) - summary.cheapest) * BANDS as i64 / span;
                    counts[band as usize] += i64::from(sale.quantity);
                }
                counts
            })
            .reduce(|| vec![0; BANDS], add_counts);

        checksum += summary.count + summary.revenue;
        checksum += bands.iter().zip(0..).map(|(count, band)| count * band).sum::<i64>();
    }
    println!("{checksum}");
}
