//! Gives registers to the values that are used the most for the time that they live. The others stay in their slots.

use std::ops::Range;

use super::Initial;
use super::lower::Lowered;
use super::step::{Label, Step, Value};

/// How many times as often a step inside a loop is taken to run.
const ROUNDS: f64 = 8.0;

/// For each value, its register.
pub fn allocate(lowered: &mut Lowered) -> Vec<Option<u8>> {
    remove_unused(lowered);
    super::forward::forward(&mut lowered.steps, lowered.values);
    let (steps, loops) = (&lowered.steps, loops(&lowered.steps));
    // A step reads at an even time and writes at the next, so its result may take the register of an operand.
    let (mut lives, mut weights) = (vec![0..0; lowered.values], vec![0.0; lowered.values]);
    for (at, step) in steps.iter().enumerate() {
        let weight = loops.iter().filter(|round| round.contains(&(2 * at))).fold(1.0, |weight, _| weight * ROUNDS);
        for (Value(value), time) in
            step.sources().map(|value| (value, 2 * at)).chain(step.result().map(|value| (value, 2 * at + 1)))
        {
            lives[value] = if lives[value].end == 0 { time } else { lives[value].start }..time + 1;
            weights[value] += weight;
        }
    }
    for round in &loops {
        for life in lives
            .iter_mut()
            .filter(|life| life.end > 0 && round.contains(&life.start) != round.contains(&(life.end - 1)))
        {
            *life = life.start.min(round.start)..life.end.max(round.end);
        }
    }
    for &(Value(value), _) in &lowered.initial {
        lives[value] = 0..2 * steps.len();
        // One that never changes costs only a load wherever it is used.
        weights[value] *= if steps.iter().any(|step| step.result() == Some(Value(value))) { 1.0 } else { 0.25 };
    }
    let density = |value: usize| weights[value] / (lives[value].len() as f64).sqrt();
    let mut by_need: Vec<_> = (0..lowered.values).filter(|&value| weights[value] > 0.0).collect();
    by_need.sort_by(|&one, &other| density(other).total_cmp(&density(one)));
    let mut registers = vec![None; lowered.values];
    let mut taken = vec![Vec::<Range<usize>>::new(); lowered.width.first_spare().into()];
    for value in by_need {
        let life = &lives[value];
        let free = taken
            .iter()
            .position(|others| others.iter().all(|other| other.end <= life.start || life.end <= other.start));
        free.into_iter().for_each(|register| taken[register].push(life.clone()));
        registers[value] = free.map(|register| register as u8);
    }
    registers
}

fn remove_unused(lowered: &mut Lowered) {
    loop {
        let (mut is_read, before) = (vec![false; lowered.values], lowered.steps.len());
        for step in &lowered.steps {
            step.sources().filter(|&value| step.result() != Some(value)).for_each(|Value(value)| is_read[value] = true);
        }
        lowered.steps.retain(|step| step.result().is_none_or(|Value(value)| is_read[value]));
        if lowered.steps.len() == before {
            // General registers read a scalar from its slot.
            return lowered
                .initial
                .retain(|&(Value(value), initial)| is_read[value] || matches!(initial, Initial::Scalar(_)));
        }
    }
}

/// The times of each inner loop, each before those around it.
fn loops(steps: &[Step]) -> Vec<Range<usize>> {
    let round = |(at, step): (usize, &Step)| {
        let &Step::Jump(_, target @ Label::Before(_)) = step else { return None };
        Some(2 * steps.iter().position(|step| matches!(step, Step::Label(label) if *label == target))?..2 * at + 2)
    };
    steps.iter().enumerate().filter_map(round).collect()
}
