//! Which tier runs a range of elements. Where lanes and machine code both could, `auto` now and then runs neighbouring
//! elements on each, and goes on with the one that has been faster of late.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use abreast_compiler::id::Id;
use abreast_compiler::vectorize::LaneCode;
use smallvec::SmallVec;

use super::Run;
use crate::error::Outcome;
use crate::lanes::{self, CHUNK, Compiled};
use crate::machine::Machine;
use crate::tier::{SAMPLE_HEAT, Tier};

const HOT: u64 = 64;
/// How many elements each tier gets in a trial, if they are cheap. Fewer than the least say nothing.
const TRIAL: u64 = 1024;
const LEAST_TRIAL: u64 = 128;
const LONG_TRIAL: Duration = Duration::from_micros(20);
/// How many elements pass between trials that agree with the choice. Those with loops vary more in their cost.
const BETWEEN_TRIALS: u64 = 1 << 18;
const BETWEEN_TRIALS_WITH_LOOPS: u64 = 1 << 15;
/// How many trials in a row it takes to change a firm choice.
const FIRMNESS: i8 = 3;

/// What one thread has learnt about one region.
#[derive(Clone, Copy)]
pub struct Record {
    /// Lanes are preferred unless this is negative.
    lead: i8,
    until_trial: u64,
}

type Parameters = SmallVec<[u64; 16]>;

impl<'m> Machine<'m> {
    fn lane_code(&self, run: &Run<'_>) -> Option<&'m LaneCode> {
        let uses_lanes = matches!(self.shared.settings.tier, Tier::Lanes | Tier::Auto);
        self.executable.program.lanes[run.id].as_ref().ok().filter(|_| uses_lanes)
    }

    /// Machine code for lanes takes microseconds to make, so it is made at once when a loop has run enough elements.
    #[inline]
    fn compiled_lanes(&self, run: &Run<'_>, code: &LaneCode, elements: u64) -> Option<&'m Compiled> {
        let (settings, region) = (&self.shared.settings, &self.executable.regions[run.id]);
        let is_hot = || settings.pool.is_stressed() || region.lane_heat.fetch_add(elements, Relaxed) + elements >= HOT;
        let is_wanted = settings.tier == Tier::Auto && (region.compiled.get().is_some() || is_hot());
        is_wanted.then(|| region.compiled.get_or_init(|| Compiled::new(code, settings.vectors)).as_ref())?
    }

    /// How many units are best kept together: a batch, unless that would leave threads idle.
    pub(super) fn grain(&self, run: &Run<'_>) -> u64 {
        let share = run.length / (self.shared.settings.pool.threads() as u64 * 4);
        match self.lane_code(run).filter(|_| run.unit == 1) {
            Some(code) if share >= CHUNK as u64 => lanes::width(code).min(share - share % CHUNK as u64),
            Some(_) => share.max(1),
            None => 1,
        }
    }

    /// Runs elements until one raises. The task's position is then that element's.
    pub(super) fn run_on_best_tier(&mut self, run: &Run<'_>, positions: Range<u64>, accumulator: u64) -> Outcome {
        let (Range { mut start, end }, mut parameters) = (positions, Parameters::from_slice(&[0, 0, accumulator]));
        run.arguments.words().iter().for_each(|&word| parameters.push(word));
        let Some(code) = self.lane_code(run) else { return self.without_lanes(run, &mut parameters, start..end) };
        if self.shared.settings.tier == Tier::Lanes {
            return self.vector(run, code, &mut parameters, start..end);
        }
        let heat = 1 + ((end - start) / 64).min(SAMPLE_HEAT.into()) as u32;
        if self.native_function(run.region.task, heat).is_none() {
            // An interpreter is no match for lanes, unless they would run nearly empty.
            return match end - start {
                ..4 => self.scalar(run, &mut parameters, start..end),
                _ => self.vector(run, code, &mut parameters, start..end),
            };
        }
        if self.own.records.is_empty() {
            self.own.records = vec![Record { lead: 1, until_trial: 0 }; self.executable.regions.len()];
        }
        while start < end {
            let Record { lead, until_trial } = self.own.records[run.id.index()];
            if until_trial == 0 && end - start >= 2 * LEAST_TRIAL {
                start = self.trial(run, code, &mut parameters, start..end)?;
                continue;
            }
            let next = if until_trial == 0 { end } else { end.min(start + until_trial) };
            self.own.records[run.id.index()].until_trial = until_trial.saturating_sub(next - start);
            if lead < 0 || next - start < CHUNK as u64 / 2 {
                self.scalar(run, &mut parameters, start..next)?;
            } else {
                self.vector(run, code, &mut parameters, start..next)?;
            }
            start = next;
        }
        Ok(())
    }

    /// Gives the first position that has not run.
    #[cold]
    fn trial(&mut self, run: &Run<'_>, code: &LaneCode, parameters: &mut Parameters, all: Range<u64>) -> Outcome<u64> {
        let count = TRIAL.min((all.end - all.start) / 2 / LEAST_TRIAL * LEAST_TRIAL);
        let (middle, started) = (all.start + count, Instant::now());
        self.vector(run, code, parameters, all.start..middle)?;
        let on_lanes = started.elapsed();
        let fewer = if on_lanes > LONG_TRIAL { LEAST_TRIAL } else { count };
        self.scalar(run, parameters, middle..middle + fewer)?;
        // Neighbours may differ in their cost, so lanes lose only by a clear margin.
        let lanes_won = on_lanes * (4 * fewer) as u32 <= (started.elapsed() - on_lanes) * (5 * count) as u32;
        let record = &mut self.own.records[run.id.index()];
        record.lead = (record.lead + if lanes_won { 1 } else { -1 }).clamp(-FIRMNESS, FIRMNESS - 1);
        if lanes_won == (record.lead >= 0) {
            record.until_trial = if code.has_loops() { BETWEEN_TRIALS_WITH_LOOPS } else { BETWEEN_TRIALS };
        }
        Ok(middle + fewer)
    }

    /// While the body may yet get machine code it runs in stretches that double, since not every loop can be entered.
    fn without_lanes(&mut self, run: &Run<'_>, parameters: &mut Parameters, all: Range<u64>) -> Outcome {
        let (Range { mut start, end }, mut stretch) = (all, 1u64);
        while start < end {
            let may_change = self.uses_native() && !self.executable.native.has(run.region.task);
            let next = if may_change { end.min(start.saturating_add(stretch)) } else { end };
            self.scalar(run, parameters, start..next)?;
            (start, stretch) = (next, stretch.saturating_mul(2));
        }
        Ok(())
    }

    fn scalar(&mut self, run: &Run<'_>, parameters: &mut Parameters, positions: Range<u64>) -> Outcome {
        (parameters[0], parameters[1]) = (positions.start, positions.end);
        self.call(run.region.task, parameters)?;
        self.check_doom_after_element()
    }

    /// Each batch that bails out is run by a scalar tier, which takes twice as much each time in case more would.
    fn vector(&mut self, run: &Run<'_>, code: &LaneCode, parameters: &mut Parameters, all: Range<u64>) -> Outcome {
        let (Range { mut start, end }, mut fallback) = (all, lanes::width(code));
        while start < end {
            (parameters[0], parameters[1]) = (start, end);
            let reached = self.run_on_lanes(code, self.compiled_lanes(run, code, end - start), parameters);
            if self.shared.settings.keeps_stats {
                self.shared.regions[run.id].count_on_lanes(reached - start);
            }
            start = end.min(reached.saturating_add(fallback));
            fallback = fallback.saturating_mul(2);
            if reached < end {
                self.task.iter_mut().for_each(|task| task.position = reached);
                self.poll()?;
                self.scalar(run, parameters, reached..start)?;
            }
        }
        Ok(())
    }
}
