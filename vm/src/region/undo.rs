//! Putting back the index writes of the elements after a failing one, so that they are the serial loop's.
//!
//! A task copies its slots before it starts, but only if the body can raise, an earlier element still might, and something
//! could see the array afterwards. That depends on the schedule, so the copies do not count against the memory cap.

use std::ops::Range;

use smallvec::SmallVec;

use super::Run;
use crate::control::error::Outcome;
use crate::execute::machine::Machine;
use crate::memory::{Address, Place};
use crate::value::{Parts, held_by};

/// What one task's slots of one output held: an array of them, in the order of the elements.
pub struct Saved {
    output: usize,
    positions: Range<u64>,
    copy: Vec<u64>,
    count: u64,
}

impl Machine<'_> {
    pub(super) fn save_slots(&mut self, run: &Run<'_>, positions: Range<u64>) -> Outcome {
        let module = &self.executable.program.module;
        let is_seen = !self.shared.settings.ends_on_error || module.catches_errors || module.types.has_destructors();
        if run.region.outputs.is_empty() || !is_seen || !self.executable.regions[run.id].can_raise {
            return Ok(());
        }
        for (output, &array) in run.arrays[run.ranges().len()..].iter().enumerate() {
            let (stride, ty) = (u64::from(self.stride(array.ty)), self.types.element_of(array.ty).unwrap_or(array.ty));
            let mut saved = Saved { output, positions: positions.clone(), copy: Vec::new(), count: 0 };
            self.visit_slots(run, output, positions.clone(), |_, slots| saved.count += slots.end - slots.start);
            let words = (saved.count * stride).div_ceil(8) as usize;
            saved.copy.try_reserve_exact(words).map_err(|_| self.out_of_memory())?;
            saved.copy.resize(words, 0);
            let mut next = Address::in_vector(&mut saved.copy);
            self.visit_slots(run, output, positions.clone(), |machine, slots| {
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
            let (Range { start, end }, mut next) = (saved.positions, 0);
            let first_undone = start.max(failed + 1);
            self.visit_slots(run, saved.output, start..first_undone, |_, slots| next += slots.end - slots.start);
            self.visit_slots(run, saved.output, first_undone..end, |machine, slots| {
                for slot in slots {
                    machine.exchange(array.address.block().element(slot, stride).typed(ty), copy(next));
                    next += 1;
                }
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
