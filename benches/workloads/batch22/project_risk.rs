// Plays a building project's plan with uncertain task lengths, to find its likely end and the tasks that decide it.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

struct Task {
    least: f64,
    likely: f64,
    most: f64,
    needs: Vec<usize>,
}
struct Outcome {
    days: f64,
    critical: Vec<usize>,
}

const TASKS: usize = 400;
const TRIALS: usize = 80000;

// A length from the triangular distribution over a task's three estimates.
fn draw(task: &Task, n: usize) -> f64 {
    let u = scramble(n) as f64 / 4294967296.0;
    let span = task.most - task.least;
    if u * span < task.likely - task.least {
        task.least + (u * span * (task.likely - task.least)).sqrt()
    } else {
        task.most - ((1.0 - u) * span * (task.most - task.likely)).sqrt()
    }
}

fn play(tasks: &[Task], trial: usize) -> Outcome {
    let mut ends = vec![0.0; TASKS];
    let mut held_by = vec![None; TASKS];
    for (i, task) in tasks.iter().enumerate() {
        let mut start = 0.0;
        for &need in &task.needs {
            if ends[need] > start {
                (start, held_by[i]) = (ends[need], Some(need));
            }
        }
        ends[i] = start + draw(task, trial * TASKS + i);
    }
    let critical = std::iter::successors(Some(TASKS - 1), |&task| held_by[task]).collect();
    Outcome { days: ends[TASKS - 1], critical }
}

fn plan(i: usize) -> Task {
    let likely = (2 + scramble(i * 8) % 12) as f64;
    let most = likely * (1.25 + (scramble(i * 8 + 1) % 8) as f64 * 0.25);
    let needs = (0..=scramble(i * 8 + 2) % 4).filter_map(|k| i.checked_sub(1 + scramble(i * 8 + 3 + k) % 30)).collect();
    Task { least: likely * 0.75, likely, most, needs }
}

fn main() {
    let tasks: Vec<Task> = (0..TASKS).map(plan).collect();
    let outcomes: Vec<Outcome> = (0..TRIALS).into_par_iter().map(|trial| play(&tasks, trial)).collect();
    let mut days: Vec<f64> = outcomes.iter().map(|outcome| outcome.days).collect();
    days.par_sort_by(f64::total_cmp);
    let mut blame = vec![0; TASKS];
    for &task in outcomes.iter().flat_map(|outcome| &outcome.critical) {
        blame[task] += 1;
    }
    let (total, often) = (blame.iter().sum::<usize>(), blame.iter().filter(|&&n| n > TRIALS / 4).count());
    println!("{:.3} {:.3} {total} {often}", days[TRIALS / 2], days[TRIALS * 9 / 10]);
}
