//! Running ranges of units: on the calling thread while that is cheapest, and otherwise as tasks of the pool.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::time::{Duration, Instant};

use abreast_compiler::ir::{FuncId, TextId};
use abreast_compiler::region::Form;
use abreast_compiler::types::TypeId;
use abreast_compiler::vector::Kernel;
use abreast_runtime::{Job, Tick};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Run;
use super::join::{Effect, Postponed};
use crate::Random;
use crate::control::error::{Cause, Outcome, Raised, Stop};
use crate::execute::machine::Machine;
use crate::memory::{Address, Block, Counting};

/// How long a loop that was expected to be small may run on the calling thread before the rest is shared out.
const PATIENCE: Duration = Duration::from_micros(60);

/// How many rounds a task runs before it first looks for machine code. It is a multiple of every kernel's lanes.
const FIRST_STRETCH: u64 = 64;

/// How a task can get help.
enum Help<'t> {
    /// The loop runs on the calling thread, and has since that time if it has polled.
    Pause(Option<Instant>),
    Offer(&'t Tick<'t>),
    None,
}

/// One thread's state while it runs units of a region.
pub struct Task<'t> {
    run: &'t Run<'t>,
    pub position: u64,
    /// The chunk, in a reduction whose task runs one at a time.
    chunk: Option<u64>,
    help: Help<'t>,
    /// Something must be raised before the next element starts.
    pub is_interrupted: bool,
    /// The element at `position` had run to its end when its error was raised.
    has_ended: bool,
    /// The generator for each stream, with the unit that it was made for.
    streams: Vec<(u64, Random)>,
    /// The callees that have been admitted, some only for one object.
    pub callees: Vec<(FuncId, Option<Address>)>,
    postponed: Vec<Postponed>,
    /// Which of those is the last release of each block.
    releases: Option<HashMap<Block, usize>>,
}

impl<'t> Task<'t> {
    #[inline(always)]
    fn new(run: &'t Run<'t>, help: Help<'t>) -> Self {
        let draws = run.admitted.draws.len();
        let streams = if draws == 0 { Vec::new() } else { vec![(u64::MAX, Random::new(0)); draws] };
        Self {
            run,
            position: 0,
            chunk: None,
            help,
            is_interrupted: false,
            has_ended: false,
            streams,
            callees: Vec::new(),
            postponed: Vec::new(),
            releases: None,
        }
    }

    fn unit(&self) -> u64 {
        self.chunk.unwrap_or_else(|| self.run.unit_of(self.position))
    }

    /// A kernel is about to run units from this one on.
    pub fn turn_to(&mut self, unit: u64) {
        self.position = unit * self.run.unit;
    }

    /// How many units the whole statement has.
    pub fn units(&self) -> u64 {
        self.run.units()
    }

    pub(super) fn whereabouts(&self) -> (&'t Run<'t>, u64, u64) {
        (self.run, self.unit(), self.position)
    }

    pub fn entered_at(&self) -> u64 {
        self.run.entered_at
    }

    /// Whether an earlier element has failed, in this loop or in one around it.
    pub fn is_overtaken(&self) -> bool {
        std::iter::successors(Some(self.whereabouts()), |(run, ..)| run.outer)
            .any(|(run, unit, _)| unit >= run.limit.load(Relaxed))
    }

    pub fn offer_work(&mut self) {
        match &mut self.help {
            Help::Pause(since) => self.is_interrupted |= since.get_or_insert_with(Instant::now).elapsed() > PATIENCE,
            Help::Offer(tick) => tick.share(),
            Help::None => {}
        }
    }

    /// Has something done after the join, in element order.
    pub fn after_join(&mut self, effect: Effect) {
        self.postponed.push(Postponed { position: self.position, effect });
    }

    /// Keeps a release for after the join, and tells whether that has taken the place of an earlier one.
    pub(super) fn postpone(&mut self, block: Block, ty: TypeId) -> bool {
        let earlier = self.releases.get_or_insert_default().insert(block, self.postponed.len());
        earlier.into_iter().for_each(|at| self.postponed[at].effect = Effect::Nothing);
        self.after_join(Effect::Release(block, ty));
        // Copying one handle in every element must not take memory for each.
        if let Some(releases) = self
            .releases
            .as_mut()
            .filter(|releases| self.postponed.len() > 2 * releases.len() + 1024 && earlier.is_some())
        {
            self.postponed.retain(|postponed| !matches!(postponed.effect, Effect::Nothing));
            for (at, postponed) in self.postponed.iter().enumerate() {
                if let Effect::Release(block, _) = postponed.effect {
                    releases.insert(block, at);
                }
            }
        }
        earlier.is_some()
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub fn advance(&mut self, position: u64) -> Outcome {
        match &mut self.task {
            Some(task) if task.is_interrupted => self.interrupt(position),
            Some(task) => {
                task.position = position;
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// A pending abort belongs to the element that has just ended, and a pause to the one that has not begun.
    #[cold]
    fn interrupt(&mut self, position: u64) -> Outcome {
        self.check_abort_after_element()?;
        let Some(task) = &mut self.task else { return Ok(()) };
        task.position = position;
        task.is_interrupted &= matches!(task.help, Help::Pause(_));
        let starts_unit = task.chunk.is_none() && position.is_multiple_of(task.run.unit);
        if task.is_interrupted && starts_unit { Err(self.raise(Cause::Paused)) } else { Ok(()) }
    }

    /// The element's stream if the generator is one that its loop captured, and otherwise the generator itself.
    #[inline]
    pub fn stream(&mut self, generator: Address) -> Address {
        let Some(task) = &mut self.task else { return generator };
        let (admitted, unit) = (&task.run.admitted, task.unit());
        let Some(&(_, number)) = admitted.generators.iter().find(|known| known.0 == generator) else {
            return generator;
        };
        let (made_for, stream) = &mut task.streams[number];
        if *made_for != unit {
            (*made_for, *stream) = (unit, Random::stream(admitted.draws[number], unit));
        }
        crate::host::ScriptValue::address(stream)
    }

    /// The first generator that the running body has captured, and the statement's draw from it.
    pub fn first_generator(&self) -> Option<(Address, u64)> {
        let admitted = &self.task.as_ref()?.run.admitted;
        admitted.generators.first().map(|&(address, number)| (address, admitted.draws[number]))
    }

    #[cold]
    pub fn leaves_row(&mut self, name: TextId) -> Stop {
        self.fail(format!(
            "row write to '{}' leaves its row",
            String::from_utf8_lossy(&self.executable.program.module.texts[name])
        ))
    }

    pub(super) fn run_tasks(&mut self, run: &Run<'_>) {
        let (shared, units) = (self.shared, run.units());
        let (pool, state) = (&*shared.settings.pool, &shared.regions[run.id]);
        let (expected, mut first) = (state.nanos_per_element().map(|nanos| nanos * run.unit as f64), 0);
        let is_alone = !pool.is_worth_sharing(f64::INFINITY);
        if !shared.settings.keeps_stats
            && (is_alone || units <= 1 || expected.is_some_and(|nanos| !pool.is_worth_sharing(nanos * units as f64)))
        {
            let help = if is_alone || units <= 1 { Help::None } else { Help::Pause(None) };
            let (top, depth_left, counting) = (self.top, self.depth_left, self.counting);
            let mut machine = Machine::within(shared, self.own, Some(Task::new(run, help)));
            (machine.top, machine.depth_left, machine.counting) = (top, depth_left, counting);
            first = machine.run_units(run, 0..units);
            if first == units {
                return;
            }
        }
        let depth_left = self.depth_left;
        let task = |range: Range<u64>, tick: &Tick<'_>| {
            shared.with_resources(|own| {
                let task = Some(Task::new(run, Help::Offer(tick)));
                let mut machine = Machine::within(shared, own, task);
                (machine.depth_left, machine.counting) = (depth_left, Counting::Atomic);
                machine.run_units(run, range.start.max(first)..range.end);
            });
        };
        let (started, measure) = (Instant::now(), shared.settings.keeps_stats);
        // What has run already is skipped by the tasks, so that the pool and the limit count the same units.
        let job = Job {
            length: units,
            grain: self.grain(run),
            expected_nanos: expected.filter(|_| first == 0),
            measure,
            task: &task,
            limit: &run.limit,
        };
        let stats = pool.run(job);
        state.record(&stats, run.length.saturating_sub(first * run.unit), measure.then(|| started.elapsed()));
    }

    /// How many units are best kept together: a batch, unless that would leave threads idle.
    fn grain(&self, run: &Run<'_>) -> u64 {
        let share = run.units() / self.shared.settings.pool.threads() as u64;
        let batch = self.executable.regions[run.id].kernel.map_or(1, |kernel| self.batch_size(kernel, run.units()));
        if batch <= share { batch } else { 1 }
    }

    /// Counts the rounds that a kernel has run for this task's statement.
    pub fn count_on_lanes(&self, kernel: &Kernel, rounds: u64) {
        let Some(run) = self.task.as_ref().map(|task| task.run) else { return };
        let elements = match kernel.region {
            Some(_) => rounds * run.unit,
            None if kernel.runs_elements => rounds,
            None => return self.shared.regions[run.id].count_on_lanes(0, rounds),
        };
        self.shared.regions[run.id].count_on_lanes(elements, 0);
    }

    /// Gives the unit at which it paused, or else the end.
    fn run_units(&mut self, run: &Run<'_>, units: Range<u64>) -> u64 {
        if units.is_empty() {
            return units.end;
        }
        let end = match run.region.form {
            Form::Reduce { accumulator, init } if !self.executable.regions[run.id].has_task_of_chunks => {
                self.run_chunk_by_chunk(run, units, accumulator, run.arguments.address(init))
            }
            _ => self.run_together(run, units),
        };
        if let Some(task) = self.task.as_mut().filter(|task| !task.postponed.is_empty()) {
            run.leave(|leftovers| leftovers.postponed.append(&mut task.postponed));
        }
        end
    }

    fn position(&self) -> u64 {
        self.task.as_ref().map_or(0, |task| task.position)
    }

    fn run_together(&mut self, run: &Run<'_>, Range { mut start, end }: Range<u64>) -> u64 {
        let first = start;
        // Nothing before these can fail any more, so unless one of them does, none will have to be put back.
        let mut is_saved = run.finished.load(Acquire) != first;
        let mut outcome = if is_saved { self.save_slots(run, first..end) } else { Ok(()) };
        let mut has_failed = false;
        while start < end {
            self.task.iter_mut().for_each(|task| task.turn_to(start));
            outcome = outcome.and_then(|()| self.run_range(run, start..end, 0));
            let Some(raised) = self.error.take().filter(|_| outcome.is_err()) else {
                self.complete(run, start..end);
                break;
            };
            let position = self.position();
            let unit = run.unit_of(position);
            if let Cause::Paused = raised.cause {
                self.complete(run, start..unit);
                run.finished.fetch_max(if has_failed { 0 } else { unit }, AcqRel);
                return unit;
            }
            // An element that a pending abort has caught up with has given its result already.
            let has_result = self.task.as_mut().is_some_and(|task| std::mem::take(&mut task.has_ended));
            self.complete(run, start..unit + u64::from(has_result));
            has_failed = true;
            if !self.fail_unit(run, unit, position, raised) {
                break;
            }
            start = unit + 1;
            outcome = if std::mem::replace(&mut is_saved, true) { Ok(()) } else { self.save_slots(run, start..end) };
        }
        if !has_failed && end < run.length {
            _ = run.finished.compare_exchange(first, end, AcqRel, Relaxed);
        }
        end
    }

    fn run_chunk_by_chunk(&mut self, run: &Run<'_>, chunks: Range<u64>, ty: TypeId, init: Address) -> u64 {
        let size = self.types.size(ty);
        let mut room = SmallVec::<[u64; 16]>::from_elem(0, size.div_ceil(8) as usize);
        let accumulator = Address::of(&mut room).typed(ty);
        for chunk in chunks.clone().take_while(|&chunk| chunk < run.limit.load(Relaxed)) {
            let (start, Some(task), Some(results)) = (chunk * run.unit, &mut self.task, run.results) else { break };
            if task.is_interrupted && matches!(task.help, Help::Pause(_)) {
                return chunk;
            }
            (task.chunk, task.position) = (Some(chunk), start);
            self.copy_value(accumulator.address, init.typed(ty));
            let cloned = if self.types.cell.is_some() { self.clone_host_objects(accumulator) } else { Ok(()) };
            let positions = start..(start + run.unit).min(run.length);
            if cloned.and_then(|()| self.run_range(run, positions, accumulator.address.to_word())).is_ok() {
                results.address.block().element(chunk, size).copy_from(accumulator.address, size.into());
                self.complete(run, chunk..chunk + 1);
                continue;
            }
            self.silently(|machine| machine.drop_value(accumulator));
            let (position, raised) = (self.position(), self.error.take());
            if !raised.is_some_and(|raised| self.fail_unit(run, chunk, position, raised)) {
                break;
            }
        }
        chunks.end
    }

    /// Runs rounds of the task's loop until an element raises. The task's position is then that element's.
    fn run_range(&mut self, run: &Run<'_>, rounds: Range<u64>, accumulator: u64) -> Outcome {
        if let Some(Task { help: Help::Offer(_), .. }) = self.task {
            self.poll()?;
        }
        let Some(results) = run.results.filter(|_| self.executable.regions[run.id].has_task_of_chunks) else {
            return self.call_task(run, rounds, [accumulator]);
        };
        // Only the last chunk can be shorter.
        let (results, full) = (results.address.to_word(), rounds.end.min(run.length / run.unit).max(rounds.start));
        self.call_task(run, rounds.start..full, [results, run.unit, run.unit])?;
        self.call_task(run, full..rounds.end, [results, run.unit, run.length % run.unit])
    }

    /// While the task may yet get machine code it runs in stretches that double, since not every loop can be entered.
    /// Its parameters are the start and end of a stretch, then `own`, then the statement's arguments.
    fn call_task<const OWN: usize>(
        &mut self,
        run: &Run<'_>,
        Range { mut start, end }: Range<u64>,
        own: [u64; OWN],
    ) -> Outcome {
        let (arguments, leading) = (run.arguments.words(), 2 + OWN);
        let mut parameters = SmallVec::<[u64; 24]>::from_elem(0, leading + arguments.len());
        let parameters = parameters.as_mut_slice();
        parameters[2..leading].copy_from_slice(&own);
        parameters[leading..].copy_from_slice(arguments);
        let mut stretch = FIRST_STRETCH;
        while start < end {
            let may_change = self.uses_native() && !self.executable.native.has(run.region.task);
            let next = if may_change { end.min(start.saturating_add(stretch)) } else { end };
            (parameters[0], parameters[1]) = (start, next);
            self.call(run.region.task, parameters)?;
            self.check_abort_after_element()?;
            (start, stretch) = (next, stretch.saturating_mul(2));
        }
        Ok(())
    }

    pub(super) fn check_abort_after_element(&mut self) -> Outcome {
        self.check_abort().inspect_err(|_| self.task.iter_mut().for_each(|task| task.has_ended = true))
    }

    /// Records that some results have been constructed, if they might have to be dropped again.
    fn complete(&self, run: &Run<'_>, units: Range<u64>) {
        let element = run.results.and_then(|results| self.types.element_of(results.ty));
        if element.is_some_and(|element| self.types.traits(element).is_counted) && !units.is_empty() {
            run.leave(|leftovers| leftovers.constructed.push(units));
        }
    }

    /// Records an element's error, and tells whether later units still run.
    fn fail_unit(&mut self, run: &Run<'_>, unit: u64, position: u64, raised: Box<Raised>) -> bool {
        let goes_on = run.admitted.is_in_place && !raised.is_final() && !matches!(raised.cause, Cause::Overtaken);
        if !goes_on {
            run.limit.fetch_min(if raised.is_final() { 0 } else { unit + 1 }, Relaxed);
        }
        self.pending_abort.take().into_iter().for_each(|abort| self.discard(abort));
        let loser = run.leave(|leftovers| leftovers.fail(position, raised));
        match loser {
            Some(loser) => self.discard(loser),
            None => _ = self.shared.failed_runs.fetch_add(1, Relaxed),
        }
        goes_on
    }
}
