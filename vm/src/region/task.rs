//! Running ranges of units: on the calling thread while that is cheapest, and otherwise as tasks of the pool.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use abreast_compiler::region::Form;
use abreast_runtime::{Job, Tick};
use web_time::Instant;

use super::Run;
use crate::control::profile::Alarm;
use crate::control::{Cause, Raised};
use crate::execute::{Machine, Progress, Task};
use crate::memory::{Address, Room};
use crate::value::{Outcome, Place, Typed};

impl Run<'_> {
    #[inline(always)]
    pub(super) fn run_tasks(&self, machine: &mut Machine<'_>) {
        let (settings, units) = (&self.shared.settings, self.plan.units());
        if self.admitted.as_ref().is_some_and(|admitted| admitted.watch.is_some()) {
            return self.run_backwards(machine);
        }
        let expected = self.state().cost().map(|nanos| nanos * self.size() as f64);
        let is_alone = units <= 1 || !settings.pool.is_worth_sharing(f64::INFINITY);
        let is_small = || expected.is_some_and(|nanos| !settings.pool.is_worth_sharing(nanos));
        let mut first = 0;
        if !settings.keeps_stats && (is_alone || is_small()) {
            first = machine.run_task_here(self, &self.plan, !is_alone, |machine| self.run_units(machine, 0..units));
            if first == units {
                return;
            }
        }
        self.share_out(machine, first, expected.filter(|_| first == 0));
    }

    /// The check for races takes the order that is least like the serial loop's.
    #[cold]
    fn run_backwards(&self, machine: &mut Machine<'_>) {
        for unit in (0..self.plan.units()).rev() {
            machine.run_task_here(self, &self.plan, false, |machine| self.run_units(machine, unit..unit + 1));
        }
    }

    /// Gives the pool the units from `first` on. `expected` is the time that all the units are likely to take.
    #[inline(never)]
    fn share_out(&self, machine: &mut Machine<'_>, first: u64, expected: Option<f64>) {
        let (settings, plan, units) = (&self.shared.settings, &self.plan, self.plan.units());
        let helpers = machine.helpers();
        // What has run already is skipped by the tasks, so that the pool and the limit count the same units.
        let task = |range: Range<u64>, tick: &Tick<'_>| {
            helpers
                .run_task(self, plan, tick, |machine| _ = self.run_units(machine, range.start.max(first)..range.end));
        };
        let (started, measure) = (Instant::now(), settings.keeps_stats);
        let job = Job {
            length: units,
            grain: self.grain(machine),
            expected_nanos: expected.map(|nanos| nanos / units.max(1) as f64),
            measure,
            task: &task,
            limit: &self.limit,
        };
        let stats = Alarm::waiting(helpers.alarm.as_deref(), || settings.pool.run(job));
        let elements = plan.length.saturating_sub(first * plan.unit);
        let size = self.size() as f64 * elements as f64 / plan.length as f64;
        self.state().record(&stats, elements, size, measure.then(|| started.elapsed()));
    }

    /// How many units are best kept together: a batch, unless that would leave threads idle.
    fn grain(&self, machine: &Machine<'_>) -> u64 {
        let units = self.plan.units();
        let batch = self.executable().regions[self.id].kernel.map_or(1, |kernel| machine.batch_size(kernel, units));
        if batch <= units / self.shared.settings.pool.threads() as u64 { batch } else { 1 }
    }

    /// Gives the unit at which it paused, or else the end.
    fn run_units(&self, machine: &mut Machine<'_>, units: Range<u64>) -> u64 {
        if units.is_empty() {
            return units.end;
        }
        let first_position = units.start * self.plan.unit;
        let end = self.counting_steps(machine, units.start, |machine| match self.region.form {
            Form::Reduce { accumulator, init } if !self.executable().regions[self.id].has_task_of_chunks => {
                self.run_chunk_by_chunk(machine, units, self.arguments.address(init).typed(accumulator))
            }
            _ => self.run_together(machine, units),
        });
        if let Some(postponed) = machine.task_mut().and_then(Task::take_postponed) {
            self.leave(|leftovers| leftovers.postponed.extend(postponed));
        }
        if let Some(tracker) = machine.task_mut().and_then(Task::take_tracker) {
            self.leave(|leftovers| leftovers.trackers.push((first_position, tracker)));
        }
        end
    }

    #[inline(always)]
    fn run_together(&self, machine: &mut Machine<'_>, Range { mut start, end }: Range<u64>) -> u64 {
        let first = start;
        // Nothing before these can fail any more, so unless one of them does, none will have to be put back.
        let mut is_saved = self.finished.load(Acquire) != first;
        let mut saving = if is_saved { self.save_slots(machine, first..end) } else { Ok(()) };
        let mut has_failed = false;
        while start < end {
            if let Some(task) = machine.task_mut() {
                task.turn_to(start);
            }
            let outcome = saving.and_then(|()| self.run_range(machine, start..end, Address::NULL));
            let (position, has_ended, raised) = match machine.progress(outcome) {
                Progress::Done => {
                    self.complete(start..end);
                    break;
                }
                Progress::Paused(unit) => {
                    self.complete(start..unit);
                    self.finished.fetch_max(if has_failed { 0 } else { unit }, AcqRel);
                    return unit;
                }
                Progress::Failed { position, has_ended, raised } => (position, has_ended, raised),
            };
            // An element that a pending abort has caught up with has given its result already.
            let unit = self.plan.unit_of(position);
            self.complete(start..unit + u64::from(has_ended));
            has_failed = true;
            if !self.fail_unit(machine, unit, position, raised) {
                break;
            }
            start = unit + 1;
            saving = if std::mem::replace(&mut is_saved, true) { Ok(()) } else { self.save_slots(machine, start..end) };
        }
        if !has_failed && end < self.plan.length {
            _ = self.finished.compare_exchange(first, end, AcqRel, Relaxed);
        }
        end
    }

    #[inline(never)]
    fn run_chunk_by_chunk(&self, machine: &mut Machine<'_>, chunks: Range<u64>, init: Place) -> u64 {
        for chunk in chunks.clone().take_while(|&chunk| chunk < self.limit.load(Relaxed)) {
            if machine.task_mut().is_some_and(|task| !task.start_chunk(chunk)) {
                return chunk;
            }
            machine.steps.next_share();
            let outcome = self.run_chunk(machine, chunk, init);
            if let Progress::Failed { position, raised, .. } = machine.progress(outcome)
                && !self.fail_unit(machine, chunk, position, raised)
            {
                break;
            }
        }
        chunks.end
    }

    /// Folds a chunk's elements into a copy of `init`, which becomes the chunk's result.
    fn run_chunk(&self, machine: &mut Machine<'_>, chunk: u64, init: Place) -> Outcome {
        let Some(results) = self.results else { return Ok(()) };
        let (size, start) = (self.types.size(init.ty), chunk * self.plan.unit);
        let mut room = Room::new(size);
        let (accumulator, positions) =
            (room.address().typed(init.ty), start..(start + self.plan.unit).min(self.plan.length));
        // SAFETY: the region says that `init` is such a value. The accumulator is moved to this chunk's result, or dropped.
        unsafe {
            machine.values().copy_value(accumulator.address, init);
            let cloned = if self.types.cell.is_some() { machine.clone_host_objects(accumulator) } else { Ok(()) };
            let folded = cloned.and_then(|()| self.run_range(machine, positions, accumulator.address));
            folded.and_then(|()| machine.end_chunk()).inspect_err(|_| machine.values().drop_silently(accumulator))?;
            results.address.block().element(chunk, size).copy_from(accumulator.address, size.into());
        }
        self.complete(chunk..chunk + 1);
        Ok(())
    }

    /// Runs rounds of the task's loop until an element raises. The task's position is then that element's.
    #[inline(always)]
    fn run_range(&self, machine: &mut Machine<'_>, rounds: Range<u64>, accumulator: Address) -> Outcome {
        let (task, arguments, plan) = (self.region.task, self.arguments.words(), &self.plan);
        let Some(results) = self.results.filter(|_| self.executable().regions[self.id].has_task_of_chunks) else {
            // SAFETY: these are the parameters of such a task, and the checks on entry have passed.
            return unsafe { machine.call_task(task, rounds, [accumulator.to_word()], arguments) };
        };
        // Only the last chunk can be shorter.
        let (results, full) = (results.address.to_word(), rounds.end.min(plan.length / plan.unit).max(rounds.start));
        // SAFETY: as above, for a task of chunks.
        unsafe {
            machine.call_task(task, rounds.start..full, [results, plan.unit, plan.unit], arguments)?;
            machine.call_task(task, full..rounds.end, [results, plan.unit, plan.length % plan.unit], arguments)
        }
    }

    /// Records that some results have been constructed, if they might have to be dropped again.
    #[inline]
    fn complete(&self, units: Range<u64>) {
        let element = self.results.and_then(|results| self.types.element_of(results.ty));
        if element.is_some_and(|element| self.types.traits(element).is_counted) && !units.is_empty() {
            self.leave(|leftovers| leftovers.constructed.push(units));
        }
    }

    /// Records an element's error, and tells whether later units still run.
    #[cold]
    fn fail_unit(&self, machine: &mut Machine<'_>, unit: u64, position: u64, raised: Box<Raised>) -> bool {
        let goes_on = self.is_in_place && !raised.is_final() && !matches!(raised.cause, Cause::Overtaken);
        if !goes_on {
            self.limit.fetch_min(if raised.is_final() { 0 } else { unit + 1 }, Relaxed);
        }
        let loser = self.leave(|leftovers| leftovers.fail(position, raised));
        match loser {
            Some(loser) => machine.discard(loser),
            None => _ = self.shared.failed_runs.fetch_add(1, Relaxed),
        }
        goes_on
    }
}
