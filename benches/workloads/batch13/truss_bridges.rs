// Checks candidate steel truss bridges by the stiffness method, and scores each by its weight, sag and stress.
use rayon::prelude::*;

const DESIGNS: i64 = 18_000;
const BAYS: usize = 14;
const STEEL: f64 = 200e9;
const LOAD: f64 = 60e3;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

struct Joint {
    x: f64,
    y: f64,
}

struct Bar {
    a: usize,
    b: usize,
    area: f64,
}

#[derive(Default)]
struct Bridge {
    joints: Vec<Joint>,
    bars: Vec<Bar>,
}

struct Verdict {
    kilos: f64,
    sag: f64,
    stress: f64,
}

// Even joints lie on the deck, and odd ones above it.
fn design(seed: i64) -> Bridge {
    let mut rng = Rng(seed * 7919 + 5);
    let mut bridge = Bridge::default();
    for j in 0..=2 * BAYS {
        let y = if j % 2 == 0 { 0.0 } else { 3.0 + rng.below(200) as f64 / 100.0 };
        bridge.joints.push(Joint { x: 2.0 * j as f64, y });
        if j >= 1 {
            bridge.bars.push(Bar { a: j - 1, b: j, area: 0.002 + rng.below(30) as f64 * 1e-4 });
        }
        if j >= 2 {
            bridge.bars.push(Bar { a: j - 2, b: j, area: 0.005 + rng.below(60) as f64 * 1e-4 });
        }
    }
    bridge
}

// A bar's length, and how much it stretches for a move of each of its ends along x and y.
fn geometry(bridge: &Bridge, bar: &Bar) -> (f64, [f64; 4]) {
    let dx = bridge.joints[bar.b].x - bridge.joints[bar.a].x;
    let dy = bridge.joints[bar.b].y - bridge.joints[bar.a].y;
    let length = (dx * dx + dy * dy).sqrt();
    (length, [-dx / length, -dy / length, dx / length, dy / length])
}

fn freedoms(bar: &Bar) -> [usize; 4] {
    [2 * bar.a, 2 * bar.a + 1, 2 * bar.b, 2 * bar.b + 1]
}

fn solve(matrix: &mut [Vec<f64>], mut values: Vec<f64>) -> Vec<f64> {
    let n = values.len();
    for pivot in 0..n {
        for row in pivot + 1..n {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            let (above, below) = matrix.split_at_mut(row);
            for (cell, source) in below[0][pivot..].iter_mut().zip(&above[pivot][pivot..]) {
                *cell -= factor * source;
            }
            values[row] -= factor * values[pivot];
        }
    }
    for row in (0..n).rev() {
        for column in row + 1..n {
            values[row] -= matrix[row][column] * values[column];
        }
        values[row] /= matrix[row][row];
    }
    values
}

fn analyse(bridge: &Bridge) -> Verdict {
    let n = 2 * bridge.joints.len();
    let mut stiffness = vec![vec![0.0; n]; n];
    for bar in &bridge.bars {
        let (length, pull) = geometry(bridge, bar);
        let at = freedoms(bar);
        for i in 0..4 {
            for j in 0..4 {
                stiffness[at[i]][at[j]] += STEEL * bar.area / length * pull[i] * pull[j];
            }
        }
    }
    for support in [0, 1, n - 1] {
        stiffness[support][support] += 1e18;
    }
    let mut forces = vec![0.0; n];
    for bay in 1..BAYS {
        forces[4 * bay + 1] = -LOAD;
    }
    let moves = solve(&mut stiffness, forces);

    let mut verdict = Verdict { kilos: 0.0, sag: -moves.iter().copied().fold(f64::INFINITY, f64::min), stress: 0.0 };
    for bar in &bridge.bars {
        let (length, pull) = geometry(bridge, bar);
        let stretch: f64 = pull.iter().zip(freedoms(bar)).map(|(pull, at)| pull * moves[at]).sum();
        verdict.stress = verdict.stress.max((STEEL * stretch / length).abs());
        verdict.kilos += 7850.0 * bar.area * length;
    }
    verdict
}

fn main() {
    let verdicts: Vec<Verdict> = (0..DESIGNS).into_par_iter().map(|seed| analyse(&design(seed))).collect();
    let sound = verdicts.iter().filter(|verdict| verdict.stress < 300e6);
    println!("{}", sound.map(|verdict| verdict.kilos as i64 + (verdict.sag * 1000.0) as i64).sum::<i64>());
}
