// Compares staffing levels for a call centre, by simulating many days of it event by event.
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Add;

const FEWEST_AGENTS: i64 = 30;
const LEVELS: i64 = 16;
const DAYS: i64 = 80;
const HOUR: i64 = 3_600_000;
const TARGET_WAIT: i64 = 20_000;
const CALLS_PER_HOUR: [f64; 10] = [220.0, 380.0, 520.0, 560.0, 470.0, 430.0, 500.0, 480.0, 360.0, 240.0];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Arrival,
    HangUp,
}

struct Caller {
    arrived: i64,
    patience: i64,
}

#[derive(Default)]
struct Report {
    prompt: i64,
    late: i64,
    abandoned: i64,
    waited: i64,
}

impl Add for Report {
    type Output = Report;
    fn add(self, o: Report) -> Report {
        Report {
            prompt: self.prompt + o.prompt,
            late: self.late + o.late,
            abandoned: self.abandoned + o.abandoned,
            waited: self.waited + o.waited,
        }
    }
}

struct Dice {
    state: i64,
}

impl Dice {
    // An exponentially distributed time, in milliseconds.
    fn delay(&mut self, mean: f64) -> i64 {
        self.state = self.state * 48271 % 2147483647;
        1 + (-mean * (self.state as f64 / 2147483647.0).ln()) as i64
    }
}

fn simulate_day(agents: i64, day: i64) -> Report {
    let mut dice = Dice { state: 1 + day * 7_654_321 };
    let mut events = BinaryHeap::new();
    let mut queue = VecDeque::new();
    let mut report = Report::default();
    let mut idle = agents;
    events.push(Reverse((0, Event::Arrival)));
    while let Some(Reverse((now, event))) = events.pop() {
        match event {
            Event::Arrival => {
                queue.push_back(Caller { arrived: now, patience: dice.delay(150_000.0) });
                let next = now + dice.delay(HOUR as f64 / CALLS_PER_HOUR[(now / HOUR) as usize]);
                if next < CALLS_PER_HOUR.len() as i64 * HOUR {
                    events.push(Reverse((next, Event::Arrival)));
                }
            }
            Event::HangUp => idle += 1,
        }
        while idle > 0
            && let Some(caller) = queue.pop_front()
        {
            let wait = now - caller.arrived;
            if wait > caller.patience {
                report.abandoned += 1;
                continue;
            }
            if wait <= TARGET_WAIT {
                report.prompt += 1;
            } else {
                report.late += 1;
            }
            report.waited += wait;
            idle -= 1;
            events.push(Reverse((now + 45_000 + dice.delay(230_000.0), Event::HangUp)));
        }
    }
    report
}

fn main() {
    let mut checksum = 0;
    for agents in FEWEST_AGENTS..FEWEST_AGENTS + LEVELS {
        let total =
            (0..DAYS).into_par_iter().map(|day| simulate_day(agents, day)).reduce(Report::default, |a, b| a + b);
        checksum =
            (checksum * 31 + total.prompt + 3 * total.late + 7 * total.abandoned + total.waited / 1000) % 1_000_000_007;
    }
    println!("{checksum}");
}
