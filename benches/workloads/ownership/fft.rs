//! A radix-2 Fourier transform in place: a permutation, and then stages whose butterflies lie in stepped blocks.

use rayon::prelude::*;
use std::f64::consts::PI;
use std::hint::black_box;
use std::ops::{Add, Mul, Sub};

const BITS: u32 = 18;
const SIZE: usize = 1 << BITS;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }
}

#[derive(Clone, Copy, Default)]
struct Complex {
    re: f64,
    im: f64,
}

impl Add for Complex {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

fn transform(signal: &[Complex], points: &mut [Complex], order: &[usize], twiddles: &[Complex]) {
    points.par_iter_mut().zip(order).for_each(|(point, &from)| *point = signal[from]);
    for half in (0..BITS).map(|stage| 1 << stage) {
        points.par_chunks_exact_mut(2 * half).for_each(|block| {
            let (evens, odds) = block.split_at_mut(half);
            for ((even, odd), &twiddle) in evens.iter_mut().zip(odds).zip(&twiddles[half..]) {
                let turned = *odd * twiddle;
                (*even, *odd) = (*even + turned, *even - turned);
            }
        });
    }
}

fn main() {
    // The twiddles of the stage whose halves have n points start at n.
    let mut twiddles = vec![Complex::default(); SIZE];
    for half in (0..BITS).map(|stage| 1 << stage) {
        for j in 0..half {
            let angle = -PI * j as f64 / half as f64;
            twiddles[half + j] = Complex { re: angle.cos(), im: angle.sin() };
        }
    }
    let order: Vec<usize> = (0..SIZE).into_par_iter().map(|i| i.reverse_bits() >> (usize::BITS - BITS)).collect();

    let mut rng = Lehmer(1);
    let mut signal: Vec<_> =
        (0..SIZE).map(|_| Complex { re: (rng.next() % 2001) as f64 / 1000.0 - 1.0, im: 0.0 }).collect();

    let mut points = vec![Complex::default(); SIZE];
    let mut power = 0.0;
    for round in 0..black_box(100) {
        signal[round].re = 1.0;
        transform(&signal, &mut points, &order, &twiddles);
        let point = points[round * 1009 + 1];
        power += point.re * point.re + point.im * point.im;
    }
    println!("{}", power as i64);
}
