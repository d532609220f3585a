// Simulates a random quantum circuit on the state vector of 18 qubits, and measures each qubit's chance of being 1.
use rayon::prelude::*;
use std::ops::{Add, Mul};

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const QUBITS: usize = 18;
const STATES: usize = 1 << QUBITS;

#[derive(Clone, Copy, Default)]
struct Complex {
    re: f64,
    im: f64,
}

impl Add for Complex {
    type Output = Complex;
    fn add(self, o: Complex) -> Complex {
        Complex { re: self.re + o.re, im: self.im + o.im }
    }
}

impl Mul for Complex {
    type Output = Complex;
    fn mul(self, o: Complex) -> Complex {
        Complex { re: self.re * o.re - self.im * o.im, im: self.re * o.im + self.im * o.re }
    }
}

enum Gate {
    Rotate { target: usize, angle: f64 },
    ControlledNot { control: usize, target: usize },
    ControlledPhase { control: usize, target: usize, angle: f64 },
}

fn main() {
    let mut rng = Rng(31);
    let mut circuit = Vec::new();
    for _ in 0..1200 {
        let target = rng.below(QUBITS);
        let control = (target + 1 + rng.below(QUBITS - 1)) % QUBITS;
        let angle = rng.below(100) as f64 * 0.002;
        circuit.push(match rng.below(4) {
            0 => Gate::ControlledNot { control, target },
            1 => Gate::ControlledPhase { control, target, angle },
            _ => Gate::Rotate { target, angle },
        });
    }

    let mut state = vec![Complex::default(); STATES];
    let mut next = state.clone();
    state[0].re = 1.0;
    for gate in circuit {
        match gate {
            Gate::Rotate { target, angle } => {
                let (stay, flip) = (Complex { re: angle.cos(), im: 0.0 }, Complex { re: 0.0, im: -angle.sin() });
                next.par_iter_mut()
                    .enumerate()
                    .for_each(|(i, out)| *out = stay * state[i] + flip * state[i ^ (1 << target)]);
                std::mem::swap(&mut state, &mut next);
            }
            Gate::ControlledNot { control, target } => {
                next.par_iter_mut().enumerate().for_each(|(i, out)| *out = state[i ^ (((i >> control) & 1) << target)]);
                std::mem::swap(&mut state, &mut next);
            }
            Gate::ControlledPhase { control, target, angle } => {
                let turn = Complex { re: angle.cos(), im: angle.sin() };
                let mask = (1 << control) | (1 << target);
                state.par_iter_mut().enumerate().filter(|(i, _)| i & mask == mask).for_each(|(_, z)| *z = *z * turn);
            }
        }
    }

    let mut weighted = 0.0;
    for qubit in 0..QUBITS {
        let ones = state.par_iter().enumerate().filter(|(i, _)| (i >> qubit) & 1 == 1);
        weighted += (qubit + 1) as f64 * ones.map(|(_, z)| z.re * z.re + z.im * z.im).sum::<f64>();
    }
    println!("{weighted:.6}");
}
