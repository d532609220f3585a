//! Putting back the index writes of the elements after a failing one, so that they are the serial loop's.
//!
//! A task copies its slots before it starts, but only if the body can raise, an earlier element still might, and something
//! could see the array afterwards. That depends on the schedule, so the copies do not count against the memory cap.

use std::ops::Range;

use smallvec::SmallVec;

use super::Run;
use crate::execute::Machine;
use crate::memory::Address;
use crate::value::{Outcome, Parts, Place, Typed, held_by};

/// What one task's slots of one output held: an array of them, in the order of the elements.
pub struct Saved {
    output: usize,
    positions: Range<u64>,
    copy: Vec<u64>,
    count: u64,
}

impl Run<'_> {
    pub(super) fn save_slots(&self, machine: &mut Machine<'_>, positions: Range<u64>) -> Outcome {
        let module = &self.executable().program.module;
        let is_seen = !self.shared.settings.ends_on_error || module.catches_errors || module.types.has_destructors();
        if self.region.outputs.is_empty() || !is_seen || !self.executable().regions[self.id].can_raise {
            return Ok(());
        }
        for (output, array) in self.outputs().enumerate() {
            let (stride, ty) = (array.stride(), array.element_type());
            let mut saved = Saved { output, positions: positions.clone(), copy: Vec::new(), count: 0 };
            self.visit_slots(output, positions.clone(), |slots| saved.count += slots.end - slots.start);
            let words = (saved.count * stride).div_ceil(8) as usize;
            saved.copy.try_reserve_exact(words).map_err(|_| machine.out_of_memory())?;
            saved.copy.resize(words, 0);
            let mut next = Address::in_vector(&mut saved.copy);
            self.visit_slots(output, positions.clone(), |slots| {
                let count = slots.end - slots.start;
                // SAFETY: the slots are this task's, and lie in the array. The copy has room for all of them.
                unsafe {
                    next.copy_from(array.data().offset(slots.start * stride), count * stride);
                    if self.types.traits(ty).is_counted {
                        (0..count).for_each(|at| machine.values().adopt(next.offset(at * stride).typed(ty)));
                    }
                }
                next = next.offset(count * stride);
            });
            self.leave(|leftovers| leftovers.saved.push(saved));
        }
        Ok(())
    }

    /// Puts back the slots of the elements after the one that failed, if any did, and drops the rest of the copy.
    pub(super) fn restore_slots(&self, machine: &mut Machine<'_>, mut saved: Saved, failed: Option<u64>) {
        let Some(array) = self.outputs().nth(saved.output) else { return };
        let (first, ty) = (Address::in_vector(&mut saved.copy), array.element_type());
        let copy = |at: u64| first.offset(at * array.stride());
        if let Some(failed) = failed.filter(|&failed| failed + 1 < saved.positions.end) {
            let (Range { start, end }, mut next) = (saved.positions, 0);
            let first_undone = start.max(failed + 1);
            self.visit_slots(saved.output, start..first_undone, |slots| next += slots.end - slots.start);
            self.visit_slots(saved.output, first_undone..end, |slots| {
                for slot in slots.filter_map(|slot| array.get(slot)) {
                    // SAFETY: every task has ended, and the copy has a value for each slot, in this order.
                    unsafe { exchange(machine, slot.place(), copy(next)) };
                    next += 1;
                }
            });
        }
        if self.types.traits(ty).is_counted {
            // SAFETY: the copy owns its values.
            (0..saved.count).for_each(|at| unsafe { machine.values().drop_silently(copy(at).typed(ty)) });
        }
    }
}

/// Swaps a value with its earlier copy. A container that a reference leads into stays, and its parts are swapped: it
/// has kept its shape, and its copy is unique.
#[expect(unsafe_op_in_unsafe_fn, reason = "it has the value layer's contract")]
unsafe fn exchange(machine: &Machine<'_>, slot: Place, copy: Address) {
    let (types, mut pending) = (machine.types, SmallVec::<[_; 1]>::from_elem((slot, copy.typed(slot.ty)), 1));
    while let Some((slot, copy)) = pending.pop() {
        if !machine.executable.shapes.is_pinned(slot) {
            slot.address.swap(copy.address, types.size(slot.ty).into());
        } else if types.optional_value(slot.ty).is_none() && held_by(types, slot) != slot {
            pending.push((held_by(types, slot), held_by(types, copy)));
        } else if let Some((mut own, mut copied)) = Parts::of(types, slot).zip(Parts::of(types, copy)) {
            pending.extend(std::iter::from_fn(|| own.next(types).zip(copied.next(types))));
        } else {
            let (text, copied) = (slot.address.block(), copy.address.block());
            text.data().swap(copied.data(), text.length());
        }
    }
}
