// Finds the voltage drop across a chip's power grid, by conjugate gradients on a sparse matrix.
use rayon::prelude::*;

const SIDE: usize = 360;
const NODES: usize = SIDE * SIDE;
const PAD_PITCH: usize = 40;
const ITERATIONS: usize = 600;

// A matrix in compressed rows.
struct Sparse {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    fn add(&mut self, column: usize, value: f64) {
        self.columns.push(column as u32);
        self.values.push(value);
    }

    fn row_times(&self, row: usize, xs: &[f64]) -> f64 {
        let span = self.starts[row]..self.starts[row + 1];
        self.values[span.clone()]
            .iter()
            .zip(&self.columns[span])
            .map(|(value, &column)| value * xs[column as usize])
            .sum()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.par_iter().zip(b).map(|(x, y)| x * y).sum()
}

fn solve(matrix: &Sparse, loads: &[f64]) -> Vec<f64> {
    let mut solution = vec![0.0; NODES];
    let mut image = vec![0.0; NODES];
    let mut residual = loads.to_vec();
    let mut direction = loads.to_vec();
    let mut error = dot(&residual, &residual);
    for _ in 0..ITERATIONS {
        image.par_iter_mut().enumerate().for_each(|(i, out)| *out = matrix.row_times(i, &direction));
        let step = error / dot(&direction, &image);
        (&mut solution, &mut residual, &direction, &image).into_par_iter().for_each(|(x, r, d, q)| {
            *x += step * d;
            *r -= step * q;
        });
        let next_error = dot(&residual, &residual);
        let keep = next_error / error;
        direction.par_iter_mut().zip(&residual).for_each(|(d, r)| *d = r + keep * *d);
        error = next_error;
    }
    solution
}

fn main() {
    let mut seed: i64 = 9;
    let mut uniform = || {
        seed = seed * 48271 % 2147483647;
        seed as f64 / 2147483647.0
    };
    let (widths, loads): (Vec<f64>, Vec<f64>) = (0..NODES).map(|_| (0.5 + uniform(), 1e-4 * uniform())).unzip();

    let mut grid = Sparse { starts: vec![0], columns: Vec::new(), values: Vec::new() };
    for i in 0..NODES {
        let (x, y) = (i % SIDE, i / SIDE);
        let mut diagonal = if x % PAD_PITCH == PAD_PITCH / 2 && y % PAD_PITCH == PAD_PITCH / 2 { 5.0 } else { 0.0 };
        for (nx, ny) in [(x, y.wrapping_sub(1)), (x.wrapping_sub(1), y), (x + 1, y), (x, y + 1)] {
            if nx >= SIDE || ny >= SIDE {
                continue;
            }
            let conductance = (widths[i] + widths[ny * SIDE + nx]) / 2.0;
            grid.add(ny * SIDE + nx, -conductance);
            diagonal += conductance;
        }
        grid.add(i, diagonal);
        grid.starts.push(grid.columns.len());
    }

    let drops = solve(&grid, &loads);
    let total: f64 = drops.iter().sum();
    let worst = drops.iter().copied().fold(0.0, f64::max);
    println!("{}", (total * 10.0).round() as i64 * 100_000 + (worst * 1e5).round() as i64);
}
