// Follows aircraft through noisy radar plots with a Kalman filter for each, and ignores the plots that are clutter.
use std::ops::{Add, Mul, Sub};

use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1_000_000) as f64 / 1e6
    }
}

const TRACKS: usize = 1500;
const SWEEPS: usize = 400;

struct Matrix {
    rows: usize,
    columns: usize,
    cells: Vec<f64>,
}

impl Matrix {
    fn new(rows: usize, columns: usize, cells: Vec<f64>) -> Matrix {
        Matrix { rows, columns, cells }
    }

    fn diagonal(values: &[f64]) -> Matrix {
        let n = values.len();
        let mut cells = vec![0.0; n * n];
        for (i, &value) in values.iter().enumerate() {
            cells[i * n + i] = value;
        }
        Matrix::new(n, n, cells)
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.cells[row * self.columns + column]
    }

    fn transposed(&self) -> Matrix {
        let mut flipped = vec![0.0; self.cells.len()];
        for r in 0..self.rows {
            for c in 0..self.columns {
                flipped[c * self.rows + r] = self.at(r, c);
            }
        }
        Matrix::new(self.columns, self.rows, flipped)
    }

    fn inverse_2x2(&self) -> Matrix {
        let c = &self.cells;
        let det = c[0] * c[3] - c[1] * c[2];
        Matrix::new(2, 2, vec![c[3] / det, -c[1] / det, -c[2] / det, c[0] / det])
    }
}

impl Mul for &Matrix {
    type Output = Matrix;
    fn mul(self, other: &Matrix) -> Matrix {
        let mut product = vec![0.0; self.rows * other.columns];
        for r in 0..self.rows {
            for c in 0..other.columns {
                product[r * other.columns + c] = (0..self.columns).map(|k| self.at(r, k) * other.at(k, c)).sum();
            }
        }
        Matrix::new(self.rows, other.columns, product)
    }
}

impl Add for &Matrix {
    type Output = Matrix;
    fn add(self, other: &Matrix) -> Matrix {
        Matrix::new(self.rows, self.columns, self.cells.iter().zip(&other.cells).map(|(a, b)| a + b).collect())
    }
}

impl Sub for &Matrix {
    type Output = Matrix;
    fn sub(self, other: &Matrix) -> Matrix {
        Matrix::new(self.rows, self.columns, self.cells.iter().zip(&other.cells).map(|(a, b)| a - b).collect())
    }
}

struct Model {
    motion: Matrix,
    sensor: Matrix,
    drift: Matrix,
    noise: Matrix,
}

struct Aircraft {
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
    rng: Rng,
}

struct Track {
    state: Matrix,
    spread: Matrix,
    rejected: i64,
}

impl Track {
    fn update(&mut self, model: &Model, plot: &Matrix) {
        let Model { motion, sensor, drift, noise } = model;
        self.state = motion * &self.state;
        self.spread = &(&(motion * &self.spread) * &motion.transposed()) + drift;
        let surprise = plot - &(sensor * &self.state);
        let weight = (&(&(sensor * &self.spread) * &sensor.transposed()) + noise).inverse_2x2();
        if (&(&surprise.transposed() * &weight) * &surprise).at(0, 0) > 16.0 {
            self.rejected += 1;
            return;
        }
        let gain = &(&self.spread * &sensor.transposed()) * &weight;
        self.state = &self.state + &(&gain * &surprise);
        self.spread = &self.spread - &(&(&gain * sensor) * &self.spread);
    }
}

fn fly(plane: &mut Aircraft) -> Matrix {
    plane.vx += plane.rng.between(-3.0, 3.0);
    plane.vy += plane.rng.between(-3.0, 3.0);
    plane.x += plane.vx;
    plane.y += plane.vy;
    let error = if plane.rng.below(20) == 0 { 2000.0 } else { 50.0 };
    Matrix::new(2, 1, vec![plane.x + plane.rng.between(-error, error), plane.y + plane.rng.between(-error, error)])
}

fn main() {
    let model = Model {
        motion: Matrix::new(4, 4, vec![1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]),
        sensor: Matrix::new(2, 4, vec![1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]),
        drift: Matrix::diagonal(&[1.0, 1.0, 4.0, 4.0]),
        noise: Matrix::diagonal(&[900.0, 900.0]),
    };
    let mut rng = Rng(747);
    let mut planes: Vec<Aircraft> = (0..TRACKS)
        .map(|_| Aircraft {
            x: rng.between(0.0, 1e5),
            y: rng.between(0.0, 1e5),
            vx: 150.0,
            vy: -80.0,
            rng: Rng(1 + rng.below(1_000_000) as i64),
        })
        .collect();
    let mut tracks: Vec<Track> = planes
        .iter()
        .map(|p| Track {
            state: Matrix::new(4, 1, vec![p.x, p.y, 0.0, 0.0]),
            spread: Matrix::diagonal(&[900.0, 900.0, 4e4, 4e4]),
            rejected: 0,
        })
        .collect();
    for _ in 0..SWEEPS {
        tracks.par_iter_mut().zip(&mut planes).for_each(|(track, plane)| track.update(&model, &fly(plane)));
    }
    let checksum: i64 = tracks.iter().map(|t| (t.state.at(0, 0) + t.state.at(1, 0)) as i64 + 1000 * t.rejected).sum();
    println!("{checksum}");
}
