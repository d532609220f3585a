//! The checks on entry, in the order that the language gives: the compiler's refusal, lengths, overlap, distinctness and
//! the random draw. A loop that is refused here has run no element.

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::effects::{Check, Path, Refusal, Verdict, Written};
use abreast_compiler::ir::{DispatchId, DispatchKind, FuncId};
use abreast_compiler::region::{Form, Range, Space, chunk_length};
use abreast_compiler::types::{Type, TypeId};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Run;
use crate::control::Cause;
use crate::execute::Machine;
use crate::memory::{Address, Block};
use crate::value::{Object, Outcome, Random, Sequence, Stop, Typed, Value};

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
}

impl<'r> Run<'r> {
    pub(super) fn ranges(&self) -> &'r [Range] {
        if let Space::Arrays(ranges) = &self.region.space { ranges } else { &[] }
    }

    /// The compiler's verdict, and those on the callees that were found on entry.
    pub(super) fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        [self.verdict].into_iter().chain(self.admitted.callees.iter().map(|callee| &callee.2))
    }

    /// Each array that the loop writes, with what it writes of an element.
    pub(super) fn written(&self) -> impl Iterator<Item = (Sequence<'r>, &Written)> {
        let first = if self.ranges().is_empty() { 3 } else { 0 };
        self.verdicts()
            .flat_map(|verdict| &verdict.written)
            .map(move |written| (self.arrays[(written.array.address - first) / 2], written))
    }

    /// Goes by the compiler's verdict, and by those on the callees that can be found now.
    pub(super) fn judge(&mut self, machine: &mut Machine<'_>) -> Outcome {
        if let Some(refusal) = &self.verdict.refusal {
            return Err(self.refuse(machine, true, refusal));
        }
        self.admitted.is_in_place = self.verdict.is_in_place;
        if !self.verdict.calls.is_empty() {
            self.judge_callees(machine)?;
        }
        Ok(())
    }

    /// The checks that need the arrays.
    pub(super) fn check(&mut self, machine: &mut Machine<'_>) -> Outcome {
        self.check_ranges(machine)?;
        self.check_arrays_apart(machine)?;
        self.verdicts().try_for_each(|verdict| self.check_reads(machine, verdict, None, true))?;
        self.check_objects_distinct(machine)?;
        if self.types.cell.is_some() {
            self.check_host_objects_distinct(machine)?;
        }
        let outputs = self.region.outputs.iter().zip(&self.arrays[self.ranges().len()..]);
        outputs.into_iter().try_for_each(|(output, &array)| self.check_shares_apart(machine, output, array))?;
        self.check_windows(machine)?;
        self.draw(machine);
        if self.executable().shapes.any_strong_handle.is_some() || self.executable().program.module.has_pins {
            self.plan.entered_at = self.shared.clock.fetch_add(1, Relaxed) + 1;
        }
        Ok(())
    }

    /// Constructs the array of a transform's results, or of a reduction's chunks. Its elements are not initialized.
    ///
    /// # Safety
    /// There must be room for it at the address.
    pub(super) unsafe fn make_results(&mut self, machine: &mut Machine<'_>, address: Address) -> Outcome {
        let element = match self.region.form {
            Form::For => return Ok(()),
            Form::Transform { result, .. } => result,
            Form::Reduce { accumulator, .. } => {
                self.plan.unit = chunk_length(self.plan.length);
                accumulator
            }
        };
        let results = address.typed(self.types.find(&Type::Array(element)).unwrap_or(element));
        // SAFETY: the caller vouches for the room. The tasks construct every element, or else the join frees the block.
        unsafe {
            let block = machine.values().new_sequence(results, self.plan.units())?;
            if self.plan.length > 0 {
                block.set_length(self.plan.units());
            }
        }
        self.results = Some(results);
        Ok(())
    }

    /// A refusal that is not made on entry is of a callee that has just become known.
    #[cold]
    pub(super) fn refuse(&self, machine: &mut Machine<'_>, is_on_entry: bool, refusal: &Refusal) -> Stop {
        let name = is_on_entry.then_some(self.region.name.as_str());
        machine.raise(Cause::Refusal(Box::new(refusal.diagnostic(name, &self.executable().program.sources))))
    }

    #[cold]
    pub(super) fn reject(&self, machine: &mut Machine<'_>, reason: impl std::fmt::Display) -> Stop {
        machine.fail(format!("{}: {reason}", self.region.name))
    }

    /// Judges each captured function value and `var` by what it holds, and those that it captures in turn.
    fn judge_callees(&mut self, machine: &mut Machine<'_>) -> Outcome {
        let (context, mut pending) = (self.executable().program.effects(), self.verdict.calls.clone());
        let mut judged = Vec::new();
        while let Some(call) = pending.pop() {
            let Some((object, function)) = self.callee(&call.0, call.1.table) else { continue };
            // A function value may lead back to itself, by ever longer paths.
            if judged.contains(&(object, call.1.clone())) {
                continue;
            }
            let verdict = context.judge_on_entry(self.id, &call, function);
            if let Some(refusal) = &verdict.refusal {
                return Err(self.refuse(machine, true, refusal));
            }
            judged.push((object, call.1));
            pending.extend(verdict.calls.iter().cloned());
            self.admitted.is_in_place |= verdict.is_in_place;
            self.admitted.callees.push((object, function, verdict));
        }
        Ok(())
    }

    fn callee(&self, path: &Path, table: DispatchId) -> Option<(Address, FuncId)> {
        let place = self.locate(path, None)?;
        let is_dynamic = self.executable().program.module.dispatches[table].kind == DispatchKind::Dynamic;
        let ty = if is_dynamic { place.unwrapped_type() } else { place.ty() };
        Some((place.address(), self.executable().tables[table].get(ty)?))
    }

    /// Finds the arrays, and makes the written ones unique. For a counted loop, it also finds the number of elements.
    pub(super) fn find_arrays<'m>(
        &mut self,
        machine: &mut Machine<'m>,
        found: &mut SmallVec<[Sequence<'m>; 4]>,
    ) -> Outcome {
        let region = self.region;
        let ranges = match region.space {
            Space::Arrays(ref ranges) => ranges.as_slice(),
            Space::Counted { from, bound, step, is_upward, is_inclusive, subtracts } => {
                let [from, bound, step] = [from, bound, step].map(|at| i128::from(self.arguments.word(at) as i64));
                let length = count(from, bound, if subtracts { -step } else { step }, is_upward, is_inclusive);
                self.plan.length = length.map_err(|reason| self.reject(machine, reason))?;
                &[]
            }
        };
        let arrays = ranges
            .iter()
            .map(|range| (&range.array, range.is_written))
            .chain(region.outputs.iter().map(|output| (&output.array, true)));
        for (index, (array, is_written)) in arrays.enumerate() {
            // SAFETY: the region says that this argument is a wide place, and the views end with the run.
            let value = unsafe { Value::new(machine.types, self.arguments.wide(array.address)) }.held();
            let is_accepted = array.ty != TypeId::VAR || matches!(self.types[value.ty()], Type::Array(_));
            let Some(sequence) = value.as_sequence().filter(|_| is_accepted) else {
                return Err(match index {
                    _ if index >= ranges.len() => {
                        self.reject(machine, format_args!("'{}' takes index writes, and is not an array", array.name))
                    }
                    0 => self.reject(machine, "the range is not an array"),
                    _ => self.reject(machine, format_args!("zipped array {} is not an array", index + 1)),
                });
            };
            if is_written {
                // SAFETY: the loop may write the array, and no view of its elements has been made yet.
                unsafe { machine.values().unshare(value.place()) }?;
            }
            found.push(sequence);
        }
        Ok(())
    }

    /// Zipped arrays must differ, and have one length, which is the number of elements.
    fn check_ranges(&mut self, machine: &mut Machine<'_>) -> Outcome {
        for (index, range) in self.ranges().iter().enumerate() {
            let (length, number) = (self.arrays[index].length(), index + 1);
            match range
                .aliases
                .iter()
                .find(|&&earlier| self.arrays[earlier].value().place() == self.arrays[index].value().place())
            {
                _ if index == 0 => self.plan.length = length,
                _ if length != self.plan.length => {
                    let reason = "zipped arrays must have the same length";
                    return Err(self.reject(
                        machine,
                        format_args!(
                            "zipped array {number} has {length} elements, the range has {} ({reason})",
                            self.plan.length
                        ),
                    ));
                }
                Some(0) => return Err(self.reject(machine, format_args!("zipped array {number} is the range itself"))),
                Some(earlier) => {
                    return Err(self.reject(
                        machine,
                        format_args!("zipped arrays {} and {number} are the same array", earlier + 1),
                    ));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// No written array may be, hold or lie in another that the loop walks or writes.
    fn check_arrays_apart(&self, machine: &mut Machine<'_>) -> Outcome {
        let (ranges, outputs) = (self.ranges(), &self.region.outputs);
        let is_written = |index: usize| ranges.get(index).is_none_or(|range| range.is_written);
        let name = |index: usize| {
            ranges.get(index).map_or_else(|| &outputs[index - ranges.len()].array.name, |range| &range.array.name)
        };
        for (index, &array) in self.arrays.iter().enumerate().filter(|&(index, _)| is_written(index)) {
            for (other_index, &other) in self.arrays.iter().enumerate().filter(|&(other_index, _)| other_index != index)
            {
                if self.contains(array.value(), other.value()) || self.contains(other.value(), array.value()) {
                    let (name, other) = (name(index), name(other_index));
                    return Err(self.reject(
                        machine,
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
        &self,
        machine: &mut Machine<'_>,
        verdict: &Verdict,
        receiver: Option<Value<'r>>,
        is_on_entry: bool,
    ) -> Outcome {
        let is_written =
            |check: &&Check| self.written().any(|(array, written)| self.reads_from(check, receiver, array, written));
        match verdict.checks.iter().find(is_written) {
            Some(check) => Err(self.refuse(machine, is_on_entry, &check.refusal)),
            None => Ok(()),
        }
    }

    /// No object may belong to two elements, or to an element and to all of them as a capture.
    fn check_objects_distinct(&mut self, machine: &mut Machine<'_>) -> Outcome {
        let (types, mut objects) = (self.types, None::<HashMap<Block, u64>>);
        if self.executable().shapes.any_handle.is_none() && self.executable().program.module.callables.is_empty() {
            return Ok(());
        }
        let is_handle = |ty: TypeId| matches!(types[ty], Type::Shared(_) | Type::Weak(_) | Type::Coroutine(_));
        let may_hold =
            |element: TypeId| is_handle(element) || (element == TypeId::VAR && types.traits(element).has_links);
        let ranges = self.arrays[..self.ranges().len()].iter().copied();
        let arrays: Vec<_> = ranges.filter(|array| may_hold(array.element_type())).collect();
        for position in (0..self.plan.length).take_while(|_| !arrays.is_empty() && !self.verdict.may_repeat_objects) {
            for array in &arrays {
                let handle = array.get(position).map(Value::held).filter(|held| is_handle(held.ty()));
                let Some(object) = handle.and_then(Value::target).map(Object::block) else { continue };
                if let Some(first) = objects.get_or_insert_default().insert(object, position) {
                    let (what, who) = if let Form::Reduce { .. } = self.region.form {
                        ("input elements", "the step")
                    } else {
                        ("elements", "a body")
                    };
                    let reason = format!("an object {who} reaches through a handle element belongs to one element");
                    return Err(self.reject(
                        machine,
                        format_args!("{what} {first} and {position} hold the same object ({reason})"),
                    ));
                }
            }
        }
        self.admitted.objects = objects;
        let mut readable = Vec::new();
        for verdict in self.verdicts() {
            self.check_captured_objects(machine, verdict, None, true)?;
            for check in &verdict.variables {
                let held = self.locate(&check.path, None).map(Value::held);
                let handle = held.filter(|held| matches!(types[held.ty()], Type::Shared(_)));
                let Some(object) = handle.and_then(Value::target) else { continue };
                let holds_written = self.written().any(|(array, _)| self.contains(object.value(), array.value()));
                let objects = self.admitted.objects.as_ref();
                if holds_written || objects.is_some_and(|objects| objects.contains_key(&object.block())) {
                    return Err(self.refuse(machine, true, &check.refusal));
                }
                readable.push(object.block());
            }
        }
        self.admitted.readable = readable;
        Ok(())
    }

    pub(super) fn check_captured_objects(
        &self,
        machine: &mut Machine<'_>,
        verdict: &Verdict,
        receiver: Option<Value<'r>>,
        is_on_entry: bool,
    ) -> Outcome {
        let Some(objects) = &self.admitted.objects else { return Ok(()) };
        let is_held = |check: &&Check| {
            self.locate(&check.path, receiver)
                .is_some_and(|object| objects.contains_key(&Block::around(object.address())))
        };
        let is_written = |check: &&Check| self.reads_from_objects(check, receiver, objects.keys());
        match verdict.objects.iter().find(is_held).or_else(|| verdict.references.iter().find(is_written)) {
            Some(check) => Err(self.refuse(machine, is_on_entry, &check.refusal)),
            None => Ok(()),
        }
    }

    /// Takes one draw from each captured generator. In a nested loop, that is the outer element's stream.
    fn draw(&mut self, machine: &mut Machine<'_>) {
        if self.verdicts().all(|verdict| verdict.generators.is_empty()) {
            return;
        }
        let paths = self.verdicts().flat_map(|verdict| &verdict.generators);
        let (generators, mut sources): (Vec<_>, Vec<_>) =
            (paths.filter_map(|path| self.locate(path, None)).collect(), Vec::new());
        for address in generators.into_iter().map(Value::address) {
            let source = machine.stream(address);
            let stream = sources.iter().position(|&known| known == source).unwrap_or_else(|| {
                // SAFETY: the verdict's path leads to a generator, which is this thread's to draw from.
                self.plan.draws.push(unsafe { &mut *source.pointer().cast::<Random>() }.draw());
                sources.push(source);
                sources.len() - 1
            });
            self.plan.generators.push((address, stream));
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
