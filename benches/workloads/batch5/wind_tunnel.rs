//! Nine values to a cell, pulled from neighbours by constant tables with wrap-around: air flows past a cylinder by the lattice Boltzmann method.

use rayon::prelude::*;

const WIDTH: usize = 300;
const HEIGHT: usize = 120;
const STEPS: usize = 500;
const RELAXATION: f64 = 1.6;

const DX: [isize; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
const DY: [isize; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
const WEIGHTS: [f64; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

fn equilibrium(k: usize, density: f64, ux: f64, uy: f64) -> f64 {
    let along = DX[k] as f64 * ux + DY[k] as f64 * uy;
    WEIGHTS[k] * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy))
}

fn behind(at: usize, step: isize, size: usize) -> usize {
    (at + size).wrapping_add_signed(-step) % size
}

fn main() {
    let solid: Vec<bool> = (0..WIDTH * HEIGHT)
        .map(|cell| (cell % WIDTH).abs_diff(70).pow(2) + (cell / WIDTH).abs_diff(55).pow(2) < 200)
        .collect();
    let mut air: Vec<[f64; 9]> = vec![std::array::from_fn(|k| equilibrium(k, 1.0, 0.08, 0.0)); WIDTH * HEIGHT];

    let mut next = air.clone();
    for _ in 0..STEPS {
        next.par_iter_mut().enumerate().for_each(|(cell, leaving)| {
            if solid[cell] {
                return;
            }
            let (x, y) = (cell % WIDTH, cell / WIDTH);
            let mut arriving = [0.0; 9];
            let (mut density, mut ux, mut uy) = (0.0, 0.0, 0.0);
            for k in 0..9 {
                let source = behind(y, DY[k], HEIGHT) * WIDTH + behind(x, DX[k], WIDTH);
                arriving[k] = if solid[source] { air[cell][OPPOSITE[k]] } else { air[source][k] };
                density += arriving[k];
                ux += DX[k] as f64 * arriving[k];
                uy += DY[k] as f64 * arriving[k];
            }
            ux /= density;
            uy /= density;
            for k in 0..9 {
                leaving[k] = arriving[k] + RELAXATION * (equilibrium(k, density, ux, uy) - arriving[k]);
            }
        });
        std::mem::swap(&mut air, &mut next);
    }

    let momentum: f64 = air.iter().flat_map(|cell| cell.iter().zip(DX)).map(|(f, dx)| dx as f64 * f).sum();
    println!("{}", (momentum * 1000.0) as i64);
}
