//! The checks on entry, in the order that the language gives: the compiler's refusal, lengths, overlap, distinctness and
//! the random draw. A loop that is refused here has run no element.

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::effects::{Check, Path, Refusal, Verdict, Written};
use abreast_compiler::ir::{DispatchId, DispatchKind, FuncId};
use abreast_compiler::region::{Form, Range, Space, chunk_length};
use abreast_compiler::types::{Type, TypeId};
use hashbrown::HashMap;

use super::Run;
use crate::Random;
use crate::control::error::{Cause, Outcome, Stop};
use crate::execute::machine::Machine;
use crate::execute::operations::Operands;
use crate::host::ScriptValue;
use crate::memory::{Address, Block, Place};
use crate::value::{held_by, word_of};

/// What the checks found out, beyond the compiler's verdict.
#[derive(Default)]
pub struct Admitted {
    pub is_in_place: bool,
    /// The verdicts on the captured function values and `var`s, each with its object and its function.
    pub callees: Vec<(Address, FuncId, Verdict)>,
    /// The objects of the handles that are elements, with their positions.
    pub objects: Option<HashMap<Block, u64>>,
    /// The same for the host's objects that the elements hold.
    pub host_objects: Option<HashMap<usize, u64>>,
    /// The objects that captured `var`s lead to, which the body may read.
    pub readable: Vec<Block>,
    /// For each captured generator, the number of its stream, and for each stream the statement's draw.
    pub generators: Vec<(Address, usize)>,
    pub draws: Vec<u64>,
}

impl Run<'_> {
    pub(super) fn ranges(&self) -> &[Range] {
        if let Space::Arrays(ranges) = &self.region.space { ranges } else { &[] }
    }

    /// The compiler's verdict, and those on the callees that were found on entry.
    pub(super) fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        [self.verdict].into_iter().chain(self.admitted.callees.iter().map(|callee| &callee.2))
    }

    /// Each array that the loop writes, with what it writes of an element.
    pub(super) fn written(&self) -> impl Iterator<Item = (Place, &Written)> {
        let first = if self.ranges().is_empty() { 3 } else { 0 };
        self.verdicts()
            .flat_map(|verdict| &verdict.written)
            .map(move |written| (self.arrays[(written.array.address - first) / 2], written))
    }
}

impl Machine<'_> {
    pub(super) fn enter_region(&mut self, run: &mut Run<'_>, operands: Operands<'_>) -> Outcome {
        if let Some(refusal) = &run.verdict.refusal {
            return Err(self.refuse(Some(run), refusal));
        }
        run.admitted.is_in_place = run.verdict.is_in_place;
        if !run.verdict.calls.is_empty() {
            self.judge_callees(run)?;
        }
        self.measure(run)?;
        self.check_arrays_apart(run)?;
        run.verdicts().try_for_each(|verdict| self.check_reads(run, verdict, None, true))?;
        self.check_objects_distinct(run)?;
        if self.types.cell.is_some() {
            self.check_host_objects_distinct(run)?;
        }
        let outputs = run.region.outputs.iter().zip(&run.arrays[run.ranges().len()..]);
        outputs.into_iter().try_for_each(|(output, &array)| self.check_shares_apart(run, output, array))?;
        self.check_windows(run)?;
        self.draw(run);
        if self.executable.any_handle.is_some() || !self.executable.program.module.callables.is_empty() {
            run.entered_at = self.shared.clock.fetch_add(1, Relaxed) + 1;
        }
        let element = match run.region.form {
            Form::For => return Ok(()),
            Form::Transform { result, .. } => result,
            Form::Reduce { accumulator, .. } => {
                run.unit = chunk_length(run.length);
                accumulator
            }
        };
        let results = operands.address(0).typed(self.types.find(&Type::Array(element)).unwrap_or(element));
        let block = self.new_sequence(results, run.units())?;
        if run.length > 0 {
            block.set_length(run.units());
        }
        run.results = Some(results);
        Ok(())
    }

    /// With no run, the refusal is of a callee that has just become known.
    #[cold]
    pub(super) fn refuse(&mut self, run: Option<&Run<'_>>, refusal: &Refusal) -> Stop {
        let diagnostic = refusal.diagnostic(run.map(|run| run.region.name.as_str()), &self.executable.program.sources);
        self.raise(Cause::Refusal(Box::new(diagnostic)))
    }

    #[cold]
    pub(super) fn reject(&mut self, run: &Run<'_>, reason: impl std::fmt::Display) -> Stop {
        self.fail(format!("{}: {reason}", run.region.name))
    }

    /// Judges each captured function value and `var` by what it holds, and those that it captures in turn.
    fn judge_callees(&mut self, run: &mut Run<'_>) -> Outcome {
        let (context, mut pending) = (self.executable.program.effects(), run.verdict.calls.clone());
        let mut judged = Vec::new();
        while let Some(call) = pending.pop() {
            let Some((object, function)) = self.callee(run, &call.0, call.1.table) else { continue };
            // A function value may lead back to itself, by ever longer paths.
            if judged.contains(&(object, call.1.clone())) {
                continue;
            }
            let verdict = context.judge_on_entry(run.id, &call, function);
            if let Some(refusal) = &verdict.refusal {
                return Err(self.refuse(Some(run), refusal));
            }
            judged.push((object, call.1));
            pending.extend(verdict.calls.iter().cloned());
            run.admitted.is_in_place |= verdict.is_in_place;
            run.admitted.callees.push((object, function, verdict));
        }
        Ok(())
    }

    fn callee(&self, run: &Run<'_>, path: &Path, table: DispatchId) -> Option<(Address, FuncId)> {
        let place = self.locate(run, path, None)?;
        let is_dynamic = self.executable.program.module.dispatches[table].kind == DispatchKind::Dynamic;
        Some((
            place.address,
            self.executable.tables[table].get(if is_dynamic { self.unwrapped_type(place) } else { place.ty })?,
        ))
    }

    /// Finds the arrays and the number of elements, and makes the written arrays unique.
    fn measure(&mut self, run: &mut Run<'_>) -> Outcome {
        let region = run.region;
        let ranges = match region.space {
            Space::Arrays(ref ranges) => ranges.as_slice(),
            Space::Counted { from, bound, step, is_upward, is_inclusive, subtracts } => {
                let [from, bound, step] = [from, bound, step].map(|at| i128::from(run.arguments.word(at) as i64));
                let length = count(from, bound, if subtracts { -step } else { step }, is_upward, is_inclusive);
                run.length = length.map_err(|reason| self.reject(run, reason))?;
                &[]
            }
        };
        let arrays = ranges
            .iter()
            .map(|range| (&range.array, range.is_written))
            .chain(region.outputs.iter().map(|output| (&output.array, true)));
        for (index, (array, is_written)) in arrays.enumerate() {
            let mut place = run.arguments.wide(array.address);
            if array.ty == TypeId::VAR {
                place = held_by(self.types, place);
                if !matches!(self.types[place.ty], Type::Array(_)) {
                    return Err(match index {
                        _ if index >= ranges.len() => {
                            self.reject(run, format_args!("'{}' takes index writes, and is not an array", array.name))
                        }
                        0 => self.reject(run, "the range is not an array"),
                        _ => self.reject(run, format_args!("zipped array {} is not an array", index + 1)),
                    });
                }
            }
            if is_written {
                self.unshare(place)?;
            }
            run.arrays.push(place);
        }
        for (index, range) in ranges.iter().enumerate() {
            let (length, number) = (run.arrays[index].address.block().length(), index + 1);
            match range.aliases.iter().find(|&&earlier| run.arrays[earlier] == run.arrays[index]) {
                _ if index == 0 => run.length = length,
                _ if length != run.length => {
                    let reason = "zipped arrays must have the same length";
                    return Err(self.reject(
                        run,
                        format_args!(
                            "zipped array {number} has {length} elements, the range has {} ({reason})",
                            run.length
                        ),
                    ));
                }
                Some(0) => return Err(self.reject(run, format_args!("zipped array {number} is the range itself"))),
                Some(earlier) => {
                    return Err(
                        self.reject(run, format_args!("zipped arrays {} and {number} are the same array", earlier + 1))
                    );
                }
                None => {}
            }
        }
        Ok(())
    }

    /// No written array may be, hold or lie in another that the loop walks or writes.
    fn check_arrays_apart(&mut self, run: &Run<'_>) -> Outcome {
        let (ranges, outputs) = (run.ranges(), &run.region.outputs);
        let is_written = |index: usize| ranges.get(index).is_none_or(|range| range.is_written);
        let name = |index: usize| {
            ranges.get(index).map_or_else(|| &outputs[index - ranges.len()].array.name, |range| &range.array.name)
        };
        for (index, &array) in run.arrays.iter().enumerate().filter(|&(index, _)| is_written(index)) {
            for (other_index, &other) in run.arrays.iter().enumerate().filter(|&(other_index, _)| other_index != index)
            {
                if self.contains(array, other) || self.contains(other, array) {
                    let (name, other) = (name(index), name(other_index));
                    return Err(self.reject(
                        run,
                        format_args!(
                            "the loop also walks or writes '{other}', which overlaps '{name}', which the loop writes"
                        ),
                    ));
                }
            }
        }
        Ok(())
    }

    /// `receiver` is the object of a callee that is judged when it is called.
    pub(super) fn check_reads(
        &mut self,
        run: &Run<'_>,
        verdict: &Verdict,
        receiver: Option<Place>,
        is_on_entry: bool,
    ) -> Outcome {
        let is_written = |check: &&Check| {
            run.written().any(|(array, written)| self.reads_from(run, check, receiver, array, written))
        };
        match verdict.checks.iter().find(is_written) {
            Some(check) => Err(self.refuse(is_on_entry.then_some(run), &check.refusal)),
            None => Ok(()),
        }
    }

    /// No object may belong to two elements, or to an element and to all of them as a capture.
    fn check_objects_distinct(&mut self, run: &mut Run<'_>) -> Outcome {
        let (types, mut objects) = (self.types, None::<HashMap<Block, u64>>);
        if self.executable.any_handle.is_none() && self.executable.program.module.callables.is_empty() {
            return Ok(());
        }
        let is_handle = |ty: TypeId| matches!(types[ty], Type::Shared(_) | Type::Weak(_) | Type::Coroutine(_));
        let may_hold =
            |element: TypeId| is_handle(element) || (element == TypeId::VAR && types.traits(element).has_links);
        let arrays = run.arrays[..run.ranges().len()]
            .iter()
            .filter_map(|array| Some((array.address.block(), types.element_of(array.ty).filter(|&ty| may_hold(ty))?)));
        let arrays: Vec<_> = arrays.collect();
        for position in (0..run.length).take_while(|_| !arrays.is_empty() && !run.verdict.may_repeat_objects) {
            for &(block, ty) in &arrays {
                let element = block.element(position, types.size(ty));
                let handle = if ty == TypeId::VAR { word_of(element) } else { element.typed(ty) };
                let Some(object) = is_handle(handle.ty)
                    .then(|| handle.address.block())
                    .filter(|object| !object.is_null() && object.count() > 0)
                else {
                    continue;
                };
                if let Some(first) = objects.get_or_insert_default().insert(object, position) {
                    let (what, who) = if let Form::Reduce { .. } = run.region.form {
                        ("input elements", "the step")
                    } else {
                        ("elements", "a body")
                    };
                    let reason = format!("an object {who} reaches through a handle element belongs to one element");
                    return Err(
                        self.reject(run, format_args!("{what} {first} and {position} hold the same object ({reason})"))
                    );
                }
            }
        }
        run.admitted.objects = objects;
        let mut readable = Vec::new();
        for verdict in run.verdicts() {
            self.check_captured_objects(run, verdict, None, true)?;
            for check in &verdict.variables {
                let handle = self
                    .locate(run, &check.path, None)
                    .map(|place| held_by(types, place))
                    .filter(|held| matches!(types[held.ty], Type::Shared(_)));
                let Some(object) = handle.map(|handle| handle.address.block()).filter(|object| !object.is_null())
                else {
                    continue;
                };
                let holds_written =
                    run.written().any(|(array, _)| self.contains(crate::value::object_of(object), array));
                if holds_written || run.admitted.objects.as_ref().is_some_and(|objects| objects.contains_key(&object)) {
                    return Err(self.refuse(Some(run), &check.refusal));
                }
                readable.push(object);
            }
        }
        run.admitted.readable = readable;
        Ok(())
    }

    pub(super) fn check_captured_objects(
        &mut self,
        run: &Run<'_>,
        verdict: &Verdict,
        receiver: Option<Place>,
        is_on_entry: bool,
    ) -> Outcome {
        let Some(objects) = &run.admitted.objects else { return Ok(()) };
        let is_held = |check: &&Check| {
            self.locate(run, &check.path, receiver)
                .is_some_and(|object| objects.contains_key(&Block::around(object.address)))
        };
        let is_written = |check: &&Check| self.reads_from_objects(run, check, receiver, objects.keys());
        match verdict.objects.iter().find(is_held).or_else(|| verdict.references.iter().find(is_written)) {
            Some(check) => Err(self.refuse(is_on_entry.then_some(run), &check.refusal)),
            None => Ok(()),
        }
    }

    /// Takes one draw from each captured generator. In a nested loop, that is the outer element's stream.
    fn draw(&mut self, run: &mut Run<'_>) {
        if run.verdicts().all(|verdict| verdict.generators.is_empty()) {
            return;
        }
        let paths = run.verdicts().flat_map(|verdict| &verdict.generators);
        let (generators, mut sources): (Vec<_>, Vec<_>) =
            (paths.filter_map(|path| self.locate(run, path, None)).collect(), Vec::new());
        for Place { address, .. } in generators {
            let source = self.stream(address);
            let stream = sources.iter().position(|&known| known == source).unwrap_or_else(|| {
                run.admitted.draws.push(Random::at(source).draw());
                sources.push(source);
                sources.len() - 1
            });
            run.admitted.generators.push((address, stream));
        }
    }
}

/// How many values the serial loop would give its variable.
fn count(from: i128, bound: i128, step: i128, is_upward: bool, is_inclusive: bool) -> Result<u64, String> {
    let direction = if is_upward { 1 } else { -1 };
    let distance = (bound - from) * direction + i128::from(is_inclusive);
    if distance <= 0 {
        return Ok(0);
    }
    if step * direction <= 0 {
        return Err(format!("a counted loop's step of {step} never reaches its bound (the serial loop would not end)"));
    }
    let length = if step.abs() == 1 { distance } else { (distance + step.abs() - 1) / step.abs() };
    match i64::try_from(from + length * step) {
        Ok(_) => Ok(length as u64),
        Err(_) => Err("a counted loop's last step would overflow an int".into()),
    }
}
