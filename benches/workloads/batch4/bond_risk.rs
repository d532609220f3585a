//! A binary search and an interpolation inside a float reduction: a book of bonds is discounted on a yield curve, bumped at one point after another.

use rayon::prelude::*;

const BONDS: usize = 6000;
const POINTS: usize = 40;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

#[derive(Clone, Default)]
struct Curve {
    times: Vec<f64>,
    rates: Vec<f64>,
}

impl Curve {
    fn rate_at(&self, time: f64) -> f64 {
        let high = self.times.partition_point(|&point| point <= time).clamp(1, self.times.len() - 1);
        let low = high - 1;
        let along = (time - self.times[low]) / (self.times[high] - self.times[low]);
        self.rates[low] + (self.rates[high] - self.rates[low]) * along
    }

    fn discount(&self, time: f64) -> f64 {
        (1.0 + self.rate_at(time)).powf(-time)
    }
}

struct Bond {
    face: f64,
    coupon: f64,
    maturity: f64,
    payments_a_year: u32,
}

impl Bond {
    fn value(&self, curve: &Curve) -> f64 {
        let period = 1.0 / self.payments_a_year as f64;
        let mut sum = self.face * curve.discount(self.maturity);
        let mut time = self.maturity;
        while time > 0.0 {
            sum += self.face * self.coupon * period * curve.discount(time);
            time -= period;
        }
        sum
    }
}

fn book_value(book: &[Bond], curve: &Curve) -> f64 {
    book.par_iter().map(|bond| bond.value(curve)).sum()
}

fn main() {
    let mut rng = Lehmer(1);
    let mut curve = Curve::default();
    for i in 0..POINTS {
        let along = i as f64 / (POINTS - 1) as f64;
        curve.times.push(30.0 * along * along);
        curve.rates.push(0.02 + 0.03 * along + rng.between(-0.001, 0.001));
    }
    let book: Vec<Bond> = (0..BONDS)
        .map(|_| Bond {
            face: 1000.0 * (1 + rng.below(100)) as f64,
            coupon: rng.between(0.01, 0.07),
            maturity: rng.between(0.5, 30.0),
            payments_a_year: 1 << rng.below(3),
        })
        .collect();

    let base = book_value(&book, &curve);
    let mut checksum = base as usize;
    for point in 0..POINTS {
        let mut bumped = curve.clone();
        bumped.rates[point] += 0.0001;
        checksum += (point + 1) * (base - book_value(&book, &bumped)) as usize;
    }
    println!("{checksum}");
}
