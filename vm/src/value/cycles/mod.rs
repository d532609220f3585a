//! The cycle collector. Counting frees all else at once, and this finds the objects that only keep each other alive.
//!
//! The compiler picks the types whose objects can lie on a cycle or hang from one, and each such object is *tracked*
//! once it is whole: it gets an entry in a [`Tracker`], in the order of making. A collection examines the entries from
//! some point on (`examine`). It needs no roots, since whatever it does not examine shows as a count that it cannot
//! explain. Then it ends the lives of the dead (`dispose`).
//!
//! When that happens depends only on how many tracked objects have been made, and on their logical sizes (`pace` and
//! `weigh`). So it is the same on every tier. A parallel body has a tracker of its own, which is collected at the end of
//! each unit, so it is the same for every schedule too.

mod dispose;
mod examine;
mod pace;
mod table;
mod weigh;

use self::examine::find_dead;
pub use self::pace::Pace;
use self::pace::{HEAVY, RECENT, SAMPLE_SPACING, WIDEST_WINDOW};
use self::table::Table;
use self::weigh::Counted;
use super::{Failure, Runner, Values};
use crate::memory::Block;

/// The tracked objects of a script, or of one task, and how near the next collection is.
#[derive(Default)]
pub struct Tracker {
    table: Table,
    /// The entries before this one were left by a task's earlier units. Only the join's tracker will examine them.
    settled: usize,
    pace: Pace,
    is_collecting: bool,
}

impl Tracker {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.table.len() == 0
    }

    /// Whether the unit that a task is running has tracked anything.
    #[inline]
    pub fn has_unsettled(&self) -> bool {
        self.table.len() > self.settled
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.pace.is_due()
    }

    /// With [`Self::entries`], this is all of its state that a snapshot must keep.
    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// The objects, oldest first. A young one that has died is `None`, since the pace counts it.
    pub fn entries(&self) -> impl Iterator<Item = Option<Block>> {
        let young = self.first_young();
        (0..self.table.len())
            .filter_map(move |at| Some(self.table.object(at)).filter(|object| object.is_some() || at >= young))
    }

    fn first_young(&self) -> usize {
        self.table.len().saturating_sub(self.pace.young as usize).max(self.settled)
    }
}

impl<R: Runner> Values<'_, R> {
    fn tracker(&mut self) -> &mut Tracker {
        self.runner.tracker()
    }

    /// Has the collector know of a handle's object that has just become whole, if its type needs that.
    #[inline]
    pub unsafe fn track(&mut self, object: Block) {
        if self.shapes[object.object_type()].is_tracked {
            self.add_tracked(Some(object));
            self.tracker().pace.count_made(1);
        }
    }

    #[inline]
    unsafe fn add_tracked(&mut self, object: Option<Block>) {
        if self.tracker().table.is_full() {
            self.grow_table();
        }
        let made_at = self.runner.entered_at();
        self.tracker().table.push(object, made_at);
    }

    /// Tracking cannot raise, so the table grows even if the cap refuses.
    #[cold]
    fn grow_table(&mut self) {
        let is_paid = self.allocator().charge(table::SEGMENT_BYTES);
        self.tracker().table.grow(is_paid);
        if !is_paid {
            self.runner.abort_with(Failure::OutOfMemory);
        }
    }

    /// Gives a script that is being restored what [`Tracker::entries`] and [`Tracker::pace`] gave. No object may have
    /// been tracked already, and each must be a handle's.
    pub unsafe fn restore_tracker(&mut self, entries: impl Iterator<Item = Option<Block>>, pace: Pace) {
        for entry in entries {
            let object = entry.filter(|object| self.shapes[object.object_type()].is_tracked);
            self.add_tracked(object);
        }
        self.tracker().pace = pace;
    }

    /// Collects if enough has been made. Every tracked object must be whole, as it is whenever script code may run.
    #[inline]
    pub unsafe fn collect_if_due(&mut self) {
        if self.tracker().is_due() {
            self.consider_collecting();
        }
    }

    #[inline(never)]
    unsafe fn consider_collecting(&mut self) {
        let (sizes_vary, tracker) = (self.shapes.tracked_sizes_vary, self.runner.tracker());
        if tracker.is_collecting {
            return;
        }
        let (young, end) = (tracker.first_young(), tracker.table.len());
        let Some(window) = tracker.pace.look(sizes_vary) else { return self.collect_young(None) };
        let newest = end.saturating_sub(window).max(young)..end;
        let weight = self.weigh_entries(newest.clone());
        if weight >= HEAVY {
            self.collect_young(Some(weight / newest.len() as u64));
        } else if window >= WIDEST_WINDOW && sizes_vary && end > young {
            // An object may grow long after it was made.
            let samples = (young..end).step_by(SAMPLE_SPACING);
            let typical = self.weigh_entries(samples.clone()) / samples.len() as u64;
            if typical >= HEAVY / WIDEST_WINDOW as u64 {
                self.collect_young(Some(typical));
            }
        }
    }

    /// The survivors become old, except for the most recent: those are often still in use, and about to die.
    ///
    /// If heavy objects are the reason, this is given what one weighs. The survivors may yet come to weigh as much.
    unsafe fn collect_young(&mut self, heavy: Option<u64>) {
        let tracker = self.tracker();
        let (young, end) = (tracker.first_young(), tracker.table.len());
        let recent = end - (tracker.pace.made_since_young as usize).min(RECENT).min(end - young);
        if heavy.is_some() || tracker.pace.examines_young() {
            let has_found = self.collect_from(young);
            self.tracker().pace.note_finding(has_found);
        }
        let table = &mut self.tracker().table;
        let kept_young = (recent..table.len()).filter(|&at| table.object(at).is_some()).count();
        let promoted = young..self.compact_from(young) - kept_young;
        let weight = self.weigh_entries(promoted.clone()).max(heavy.unwrap_or(0).saturating_mul(promoted.len() as u64));
        let pace = &mut self.tracker().pace;
        pace.end_young(promoted.len() as u64, weight, kept_young as u64);
        if pace.is_old_overdue() || (pace.has_old_grown() && self.has_old_really_grown()) {
            self.collect_all();
        }
    }

    /// Old objects that counting has freed are still in the total, so they are weighed again before they are examined.
    unsafe fn has_old_really_grown(&mut self) -> bool {
        let settled = self.tracker().settled;
        self.compact_from(settled);
        let old = settled..self.tracker().first_young();
        let weight = self.weigh_entries(old.clone());
        self.tracker().pace.recount_old(old.len() as u64, weight)
    }

    /// Frees every dead cycle, unless a collection is under way already.
    pub unsafe fn collect_all(&mut self) {
        let Tracker { settled, is_collecting: false, .. } = *self.tracker() else { return };
        self.collect_from(settled);
        let survivors = settled..self.compact_from(settled);
        let weight = self.weigh_entries(survivors.clone());
        let count = survivors.len() as u64;
        let pace = Pace::after_full_collection(count, weight, || self.weigh(survivors, Counted::Searched));
        self.tracker().pace = pace;
    }

    /// At the end of a task's unit: frees its dead cycles, and leaves what has survived to the join.
    pub unsafe fn settle_unit(&mut self) {
        let settled = self.tracker().settled;
        self.collect_from(settled);
        let end = self.compact_from(settled);
        let tracker = self.tracker();
        (tracker.settled, tracker.pace) = (end, Pace::default());
    }

    /// Takes over what a task has left, as if it had just been made. If the task's elements should never have run,
    /// their cycles go first, with no destructors.
    pub unsafe fn adopt_tracked(&mut self, mut other: Tracker, has_counted: bool) {
        let start = self.tracker().table.len();
        for at in 0..other.table.len() {
            if let Some(object) = other.table.object(at) {
                self.add_tracked(Some(object));
            }
        }
        let refund = other.table.truncate(0);
        self.allocator().refund(refund);
        if !has_counted {
            let was_silent = self.runner.set_silent(true);
            self.collect_from(start);
            self.runner.set_silent(was_silent);
            self.compact_from(start);
        }
        let tracker = self.tracker();
        tracker.pace.count_made((tracker.table.len() - start) as u64);
    }

    /// Tells whether it has found anything dead.
    unsafe fn collect_from(&mut self, start: usize) -> bool {
        let (graph, table) = (self.graph(), &self.runner.tracker().table);
        let objects: Vec<_> = (start..table.len()).filter_map(|at| table.object(at)).collect();
        let dead = find_dead(graph, objects, 0);
        if dead.is_empty() {
            return false;
        }
        let was_collecting = std::mem::replace(&mut self.tracker().is_collecting, true);
        self.dispose(dead);
        self.tracker().is_collecting = was_collecting;
        true
    }

    /// Closes the gaps that dead objects have left, and gives the table's new length.
    unsafe fn compact_from(&mut self, start: usize) -> usize {
        let table = &mut self.tracker().table;
        let end = table.compact(start);
        let refund = table.truncate(end);
        self.allocator().refund(refund);
        end
    }

    unsafe fn weigh_entries(&mut self, entries: impl Iterator<Item = usize>) -> u64 {
        self.weigh(entries, Counted::All)
    }

    unsafe fn weigh(&mut self, entries: impl Iterator<Item = usize>, counted: Counted) -> u64 {
        let (graph, Tracker { table, pace, .. }) = (self.graph(), self.runner.tracker());
        let objects = entries.filter_map(|at| table.object(at)).zip(0..);
        let weights = objects.map(|(object, at)| weigh::object(graph, object, counted, pace.made().wrapping_add(at)));
        weights.fold(0, u64::saturating_add)
    }
}
