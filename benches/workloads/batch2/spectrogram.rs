//! Strided updates of a local array of structs with operators: each window of a recording goes through a fast Fourier transform.

use rayon::prelude::*;
use std::f64::consts::TAU;
use std::ops::{Add, Mul, Sub};

const WINDOW: usize = 1024;
const HOP: usize = 32;
const WINDOWS: usize = 40_000;
const BANDS: usize = 16;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

#[derive(Clone, Copy)]
struct Complex {
    re: f64,
    im: f64,
}

impl Complex {
    fn power(self) -> f64 {
        self.re * self.re + self.im * self.im
    }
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

fn fft(values: &mut [Complex], twiddles: &[Complex]) {
    let n = values.len();
    let mut j = 0;
    for i in 1..n {
        let mut bit = n >> 1;
        while j & bit != 0 {
            j ^= bit;
            bit >>= 1;
        }
        j ^= bit;
        if i < j {
            values.swap(i, j);
        }
    }
    let mut half = 1;
    while half < n {
        let stride = n / (2 * half);
        for block in values.chunks_exact_mut(2 * half) {
            let (lows, highs) = block.split_at_mut(half);
            for (k, (low, high)) in lows.iter_mut().zip(highs).enumerate() {
                let (even, odd) = (*low, *high * twiddles[k * stride]);
                *low = even + odd;
                *high = even - odd;
            }
        }
        half *= 2;
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let recording: Vec<f64> =
        (0..WINDOWS * HOP + WINDOW).map(|i| (i % (40 + i / 8000)) as f64 / 100.0 + rng.between(-0.3, 0.1)).collect();
    let angle = |i: usize| TAU * i as f64 / WINDOW as f64;
    let hann: Vec<f64> = (0..WINDOW).map(|i| 0.5 - 0.5 * angle(i).cos()).collect();
    let twiddles: Vec<Complex> = (0..WINDOW / 2).map(|i| Complex { re: angle(i).cos(), im: -angle(i).sin() }).collect();

    let spectra: Vec<Vec<f64>> = (0..WINDOWS)
        .into_par_iter()
        .map(|window| {
            let samples = &recording[window * HOP..][..WINDOW];
            let mut values: Vec<Complex> =
                samples.iter().zip(&hann).map(|(sample, weight)| Complex { re: sample * weight, im: 0.0 }).collect();
            fft(&mut values, &twiddles);
            let bands = values[..WINDOW / 2].chunks_exact(WINDOW / 2 / BANDS);
            bands.map(|bins| bins.iter().map(|bin| bin.power()).sum()).collect()
        })
        .collect();

    let checksum: i64 = spectra.iter().flatten().map(|power| power.sqrt() as i64).sum();
    println!("{checksum}");
}
