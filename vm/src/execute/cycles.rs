//! The points at which the machine lets the cycle collector run. At each, the compiler expects destructors to run.

use abreast_compiler::types::TypeId;

use super::Machine;
use crate::memory::Address;
use crate::value::{Outcome, Runner, Tracker};

impl Machine<'_> {
    /// The primitive `Track`.
    ///
    /// # Safety
    /// Unless the type is void, a handle to a new object must be at the address.
    #[inline]
    pub(super) unsafe fn track(&mut self, handle: Address, ty: TypeId) {
        if ty != TypeId::VOID {
            // SAFETY: the caller vouches for the handle.
            unsafe { self.values().track(handle.block()) };
        }
        self.collect_if_due();
    }

    /// A task also has the end of its unit noticed, if the unit has tracked anything.
    #[inline]
    pub fn collect_if_due(&mut self) {
        if let Some(task) = &mut self.task {
            task.is_interrupted |= task.tracker.has_unsettled();
        }
        // SAFETY: a machine runs only script code or the host's, between whose steps every tracked object is whole.
        unsafe { self.values().collect_if_due() };
    }

    /// Frees every dead cycle now. In a parallel body, those are the element's own.
    pub fn collect_cycles(&mut self) -> Outcome {
        if self.executable.shapes.has_tracked {
            if self.counts_steps() {
                let tracked = self.tracker().entries().count();
                self.take_steps(tracked as u64)?;
            }
            // SAFETY: as above.
            unsafe { self.values().collect_all() };
        }
        self.check_abort()
    }

    /// Frees the dead cycles of the unit that a task has just run.
    #[inline]
    pub(super) fn collect_unit(&mut self) {
        if self.task.as_ref().is_some_and(|task| task.tracker.has_unsettled()) {
            // SAFETY: as above.
            unsafe { self.values().settle_unit() };
        }
    }

    /// After a loop, takes over what its tasks have tracked. Each comes with its first position.
    pub fn adopt_tracked(&mut self, mut trackers: Vec<(u64, Tracker)>, last_position: u64) {
        trackers.sort_unstable_by_key(|tracker| tracker.0);
        let counted = trackers.partition_point(|tracker| tracker.0 <= last_position);
        let surplus = trackers.split_off(counted);
        // The surplus may be all that holds a cycle of the others, or of older objects, so it is gone before any collection.
        for (trackers, has_counted) in [(surplus, false), (trackers, true)] {
            for (_, tracker) in trackers {
                // SAFETY: as above, and every task has ended.
                unsafe { self.values().adopt_tracked(tracker, has_counted) };
            }
        }
        self.collect_if_due();
    }
}
