//! Putting back the index writes of the elements after a failing one, so that they are the serial loop's.
//!
//! A task copies its slots before it starts, but only if the body can raise, an earlier element still might, and something
//! could see the array afterwards. That depends on the schedule, so the copies do not count against the memory cap.

use std::ops::Range;

use abreast_compiler::region::Space;
use smallvec::SmallVec;

use super::Run;
use crate::error::Outcome;
use crate::heap::{Address, Place};
use crate::machine::Machine;
use crate::value::{Parts, held_by};

/// What one task's slots of one output held: an array of them, in the order of the elements.
pub struct Saved {
    output: usize,
    positions: Range<u64>,
    copy: Vec<u64>,
    count: u64,
}

impl Machine<'_> {
    /// Visits the slots of an output that some elements own, a run of neighbours at a time, with the position of the
    /// run's first element and how many slots each element has.
    fn slots(
        &mut self,
        run: &Run<'_>,
        number: usize,
        positions: Range<u64>,
        mut visit: impl FnMut(&mut Self, u64, u64, Range<u64>),
    ) {
        let (output, length) =
            (&run.region.outputs[number], run.arrays[run.ranges().len() + number].address.block().length());
        let row = output.row.map_or(1, |row| run.arguments.word(row));
        let is_contiguous =
            matches!(run.region.space, Space::Counted { step, subtracts: false, .. } if run.arguments.word(step) == 1);
        let together = if is_contiguous { (positions.end - positions.start).max(1) } else { 1 };
        for position in positions.step_by(together as usize) {
            let Some(index) = self.index_at(run, output, position).map(i128::from) else { continue };
            // Rows that lie before the array have no slots, and a row that it ends in has some.
            let skipped = (-index).clamp(0, together.into());
            let [start, end] = [skipped, together.into()]
                .map(|elements| ((index + elements).saturating_mul(row.into())).clamp(0, length.into()) as u64);
            visit(self, position + skipped as u64, row, start..end);
        }
    }

    pub(super) fn save_slots(&mut self, run: &Run<'_>, positions: Range<u64>) -> Outcome {
        let module = &self.executable.program.module;
        let is_seen =
            !self.shared.settings.ends_on_error || module.error_type.is_some() || module.types.has_destructors();
        if run.region.outputs.is_empty() || !is_seen || !self.executable.regions[run.id].can_raise {
            return Ok(());
        }
        for (output, &array) in run.arrays[run.ranges().len()..].iter().enumerate() {
            let (stride, ty) = (u64::from(self.stride(array.ty)), self.types.element_of(array.ty).unwrap_or(array.ty));
            let mut saved = Saved { output, positions: positions.clone(), copy: Vec::new(), count: 0 };
            self.slots(run, output, positions.clone(), |_, _, _, slots| saved.count += slots.end - slots.start);
            let words = (saved.count * stride).div_ceil(8) as usize;
            saved.copy.try_reserve_exact(words).map_err(|_| self.out_of_memory())?;
            saved.copy.resize(words, 0);
            let mut next = Address::in_vector(&mut saved.copy);
            self.slots(run, output, positions.clone(), |machine, _, _, slots| {
                let count = slots.end - slots.start;
                if count > 0 {
                    next.copy_from(array.address.block().data().offset(slots.start * stride), count * stride);
                }
                if machine.types.traits(ty).is_counted {
                    (0..count).for_each(|at| machine.adopt(next.offset(at * stride).typed(ty)));
                }
                next = next.offset(count * stride);
            });
            run.leave(|leftovers| leftovers.saved.push(saved));
        }
        Ok(())
    }

    /// Puts back the slots of the elements after the one that failed, if any did, and drops the rest of the copy.
    pub(super) fn restore_slots(&mut self, run: &Run<'_>, mut saved: Saved, failed: Option<u64>) {
        let array: Place = run.arrays[run.ranges().len() + saved.output];
        let (stride, ty) = (self.stride(array.ty), self.types.element_of(array.ty).unwrap_or(array.ty));
        let first = Address::in_vector(&mut saved.copy);
        let copy = |at: u64| first.offset(at * u64::from(stride));
        if let Some(failed) = failed.filter(|&failed| failed + 1 < saved.positions.end) {
            let mut next = 0;
            self.slots(run, saved.output, saved.positions, |machine, position, row, slots| {
                let count = slots.end - slots.start;
                for at in (failed + 1).saturating_sub(position).saturating_mul(row)..count {
                    let slot = array.address.block().element(slots.start + at, stride).typed(ty);
                    machine.exchange(slot, copy(next + at));
                }
                next += count;
            });
        }
        if self.types.traits(ty).is_counted {
            self.silently(|machine| (0..saved.count).for_each(|at| machine.drop_value(copy(at).typed(ty))));
        }
    }

    /// Swaps a value with its earlier copy. A container that a reference leads into stays, and its parts are swapped: it
    /// has kept its shape, and its copy is unique.
    fn exchange(&self, slot: Place, copy: Address) {
        let (types, mut pending) = (self.types, SmallVec::<[_; 1]>::from_elem((slot, copy.typed(slot.ty)), 1));
        while let Some((slot, copy)) = pending.pop() {
            if !self.is_pinned(slot) {
                slot.address.swap(copy.address, types.size(slot.ty).into());
            } else if held_by(types, slot) != slot {
                pending.push((held_by(types, slot), held_by(types, copy)));
            } else if let Some((mut own, mut copied)) = Parts::of(types, slot).zip(Parts::of(types, copy)) {
                pending.extend(std::iter::from_fn(|| own.next(types).zip(copied.next(types))));
            } else {
                let (text, copied) = (slot.address.block(), copy.address.block());
                text.data().swap(copied.data(), text.length());
            }
        }
    }
}
