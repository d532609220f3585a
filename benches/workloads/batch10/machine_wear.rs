// Decodes the wear of each machine in a plant from its alarm codes, by Viterbi on a hidden Markov model.
use rayon::prelude::*;

const STATES: usize = 16;
const CODES: usize = 24;
const MACHINES: usize = 1000;
const HOURS: usize = 1500;

// Turns weights into the logarithms of probabilities, in thousandths.
fn log_odds(weights: &[f64]) -> Vec<i64> {
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| (1000.0 * (weight / total).ln()).round() as i64).collect()
}

#[derive(Default)]
struct Model {
    moves: Vec<Vec<i64>>,     // by the old state, and then the new one
    emissions: Vec<Vec<i64>>, // by the state, and then the code
}

impl Model {
    // The likeliest state in each hour.
    fn decode(&self, codes: &[u8]) -> Vec<usize> {
        let mut scores = vec![0; STATES];
        let mut next = vec![0; STATES];
        let mut came_from = vec![0u8; codes.len() * STATES];
        for (hour, &code) in codes.iter().enumerate() {
            for to in 0..STATES {
                let (mut best, mut best_from) = (i64::MIN, 0);
                for from in 0..STATES {
                    let score = scores[from] + self.moves[from][to];
                    if score > best {
                        (best, best_from) = (score, from);
                    }
                }
                next[to] = best + self.emissions[to][code as usize];
                came_from[hour * STATES + to] = best_from as u8;
            }
            std::mem::swap(&mut scores, &mut next);
        }

        let mut path = vec![0; codes.len()];
        let top = scores.iter().max().unwrap();
        let mut state = scores.iter().position(|score| score == top).unwrap();
        for hour in (0..codes.len()).rev() {
            path[hour] = state;
            state = came_from[hour * STATES + state] as usize;
        }
        path
    }
}

fn main() {
    // A machine mostly stays as it is, sometimes wears a little more, and is overhauled when worn out.
    let mut model = Model::default();
    for state in 0..STATES {
        let mut moves = [0.02; STATES];
        moves[state] = 30.0;
        moves[(state + 1) % STATES] = 1.0;
        model.moves.push(log_odds(&moves));
        let emissions: Vec<f64> = (0..CODES).map(|code| 1.0 / (1 + code.abs_diff(state + 4).pow(2)) as f64).collect();
        model.emissions.push(log_odds(&emissions));
    }

    let logs: Vec<Vec<u8>> = (0..MACHINES)
        .into_par_iter()
        .map(|machine| {
            let mut seed = 1 + machine * 104_729;
            let mut wear = machine % STATES;
            (0..HOURS)
                .map(|_| {
                    seed = seed * 48271 % 2147483647;
                    if seed % 32 == 0 {
                        wear = (wear + 1) % STATES;
                    }
                    (wear + seed / 32 % 5 + seed / 1024 % 5) as u8
                })
                .collect()
        })
        .collect();

    let wear_hours: Vec<usize> = logs.par_iter().map(|codes| model.decode(codes).iter().sum()).collect();
    println!("{}", wear_hours.iter().fold(0, |sum, hours| (sum * 31 + hours) % 1_000_000_007));
}
