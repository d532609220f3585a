//! The checks on entry, in the order that the language gives: the compiler's refusal, lengths, overlap, distinctness and
//! the random draw. A loop that is refused here has run no element.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::diagnostic::{Code, Diagnostic};
use abreast_compiler::effects::{Path, Refusal, Rewrite, Verdict, Written};
use abreast_compiler::ir::{DispatchId, DispatchKind, FuncId};
use abreast_compiler::region::{Form, chunk_length};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Run;
use super::objects::Objects;
use super::plan::Rivals;
use super::races::Watch;
use super::ranges::Container;
use crate::control::Cause;
use crate::execute::Machine;
use crate::memory::{Address, Block};
use crate::value::{Outcome, Random, Stop, Typed, Value};

/// What the checks found out, beyond the compiler's verdict. A plain statement has none of it.
#[derive(Default)]
pub struct Admitted {
    /// The verdicts on the captured function values and `var`s, each with its object and its function.
    pub callees: SmallVec<[(Address, FuncId, Arc<Verdict>); 2]>,
    /// The objects of the handles that are elements, if the body may ask about them.
    pub objects: Option<Objects<'static>>,
    /// The host's objects that the elements hold, with their positions.
    pub host_objects: Option<hashbrown::HashMap<usize, u64>>,
    /// The objects that captured `var`s lead to, which the body may read.
    pub readable: Vec<Block>,
    /// For a range that is a map with gaps, the entry at each position.
    pub entries: Vec<(usize, Vec<u32>)>,
    pub watch: Option<Mutex<Watch>>,
}

impl<'r> Run<'r> {
    pub(super) fn admit(&mut self) -> &mut Admitted {
        self.admitted.get_or_insert_default()
    }

    /// The callees that were found on entry.
    #[inline]
    pub(super) fn callees(&self) -> &[(Address, FuncId, Arc<Verdict>)] {
        self.admitted.as_ref().map_or(&[], |admitted| &admitted.callees)
    }

    /// The compiler's verdict, and those on the callees.
    pub(super) fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        [self.verdict].into_iter().chain(self.callees().iter().map(|callee| &*callee.2))
    }

    /// Each array that the loop writes, with what it writes of an element.
    pub(super) fn written(&self) -> impl Iterator<Item = (Container<'r>, &Written)> {
        self.verdicts().flat_map(|verdict| &verdict.written).map(|written| (self.arrays[written.number], written))
    }

    /// Goes by the compiler's verdict, and by those on the callees that can be found now.
    #[inline(always)]
    pub(super) fn judge(&mut self, machine: &mut Machine<'_>) -> Outcome {
        match &self.verdict.refusal {
            Some(refusal) => Err(self.refuse(machine, true, refusal)),
            None if self.verdict.calls.is_empty() => Ok(()),
            None => self.judge_callees(machine),
        }
    }

    /// The checks that need the arrays.
    #[inline(always)]
    pub(super) fn check(&mut self, machine: &mut Machine<'_>) -> Outcome {
        self.plan.length = self.measure(machine)?;
        for &Rivals { written, other, are_flat } in &self.entry.rivals {
            let (one, another) = (self.arrays[written], self.arrays[other]);
            let overlaps = if are_flat { one.is_at(another.value()) } else { self.overlap(one, another) };
            if overlaps {
                return Err(self.reject_overlap(machine, written, other));
            }
        }
        if !self.entry.is_plain {
            self.check_all(machine)?;
        } else if !self.region.outputs.is_empty() || !self.verdict.checks.is_empty() {
            self.check_reads(machine, self.verdict, None, true)?;
            self.check_shares(machine)?;
        }
        if self.entry.tells_ages {
            self.plan.entered_at = self.shared.clock.fetch_add(1, Relaxed) + 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn check_all(&mut self, machine: &mut Machine<'_>) -> Outcome {
        self.number_entries();
        self.verdicts().try_for_each(|verdict| self.check_reads(machine, verdict, None, true))?;
        if self.entry.has_objects {
            self.check_objects(machine)?;
        }
        if self.types.cell.is_some() {
            self.check_host_objects_distinct(machine)?;
        }
        self.check_shares(machine)?;
        self.draw(machine);
        if self.executable().program.module.is_watched {
            self.start_watch();
        }
        Ok(())
    }

    /// Constructs the array of a transform's results, or of a reduction's chunks. Its elements are not initialized.
    ///
    /// # Safety
    /// There must be room for it at the address.
    #[inline(always)]
    pub(super) unsafe fn make_results(&mut self, machine: &mut Machine<'_>, address: Address) -> Outcome {
        let Some(results) = self.entry.results.map(|ty| address.typed(ty)) else { return Ok(()) };
        if let Form::Reduce { .. } = self.region.form {
            self.plan.unit = chunk_length(self.plan.length);
        }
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

    /// Raises for a fault that shows only in the data.
    #[cold]
    pub(super) fn reject(&self, machine: &mut Machine<'_>, reason: String, hint: Option<String>) -> Stop {
        let error = Code::RefusedLoop.error(self.region.span, format!("{}: {reason}", self.region.name));
        machine.raise(Cause::Refusal(Box::new(Diagnostic { hint, ..error })))
    }

    #[cold]
    fn reject_overlap(&self, machine: &mut Machine<'_>, written: usize, other: usize) -> Stop {
        let (written, other) = (&self.array(written).name, &self.array(other).name);
        let reason =
            format!("the loop also walks or writes '{other}', which overlaps '{written}', which the loop writes");
        self.reject(machine, reason, Some(Rewrite::OneName.hint("")))
    }

    /// Judges each captured function value and `var` by what it holds, and those that it captures in turn.
    #[inline(never)]
    fn judge_callees(&mut self, machine: &mut Machine<'_>) -> Outcome {
        let context = self.executable().program.effects();
        let mut pending = SmallVec::<[_; 2]>::from_iter(self.verdict.calls.iter().cloned());
        let mut judged = SmallVec::<[_; 2]>::new();
        while let Some(call) = pending.pop() {
            let Some((object, function)) = self.callee(&call.0, call.1.table) else { continue };
            // A function value may lead back to itself, by ever longer paths.
            if judged.iter().any(|(known, how)| *known == object && *how == call.1) {
                continue;
            }
            let verdict =
                self.state().verdict_on_entry(&call, function, || context.judge_on_entry(self.id, &call, function));
            if let Some(refusal) = &verdict.refusal {
                return Err(self.refuse(machine, true, refusal));
            }
            judged.push((object, call.1));
            pending.extend(verdict.calls.iter().cloned());
            self.is_in_place |= verdict.is_in_place;
            self.admit().callees.push((object, function, verdict));
        }
        Ok(())
    }

    fn callee(&self, path: &Path, table: DispatchId) -> Option<(Address, FuncId)> {
        let place = self.locate(path, None)?;
        let is_dynamic = self.executable().program.module.dispatches[table].kind == DispatchKind::Dynamic;
        let ty = if is_dynamic { place.unwrapped_type() } else { place.ty() };
        Some((place.address(), self.executable().tables[table].get(ty)?))
    }

    /// `receiver` is the object of a callee that is judged when it is called.
    #[inline]
    pub(super) fn check_reads(
        &self,
        machine: &mut Machine<'_>,
        verdict: &Verdict,
        receiver: Option<Value<'r>>,
        is_on_entry: bool,
    ) -> Outcome {
        for check in &verdict.checks {
            if self.reads_written(check, receiver) {
                return Err(self.refuse(machine, is_on_entry, &check.refusal));
            }
        }
        Ok(())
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
