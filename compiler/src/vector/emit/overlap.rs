//! The guards that keep each store apart from its rivals.
//!
//! Two lines with one stride may be of one array, as long as no round of a batch needs what an earlier round of that
//! batch writes. Anything else must lie outside the bytes that the store can reach in this call of the kernel.

use super::Emitter;
use super::values::Held;
use crate::ir::{Op, Value};
use crate::vector::analysis::{Rivals, Touch};
use crate::vector::code::{Id, IntOp, Width};
use crate::vector::{Cause, Reason};

impl Emitter<'_> {
    pub(super) fn keep_rivals_apart(&mut self) {
        for &Rivals { store, other, is_read_first } in &self.analysis.stores.rivals {
            if self.stop_before_fixed_place(store, other) {
                continue;
            }
            let Some(written) = self.reach(store) else { return self.refuse(store.value, Cause::Dependence) };
            let conflicts = match (self.held[store.address], self.held[other.address], self.reach(other)) {
                (Some(Held::Line { origin, stride }), Some(Held::Line { origin: others, stride: same }), _)
                    if stride == same =>
                {
                    let distance = self.build.int(IntOp::Subtract, others, origin);
                    self.lines_conflict(distance, stride, other.is_store, is_read_first)
                }
                (.., Some(_)) if self.is_in_same_array(store, other) => self.build.word(1),
                (.., Some(read)) => {
                    let ends_after = self.build.int(IntOp::Below, written.0, read.1);
                    let starts_before = self.build.int(IntOp::Below, read.0, written.1);
                    self.build.both(ends_after, starts_before)
                }
                // It is checked where it stands.
                (.., None) if !other.is_store => continue,
                (.., None) => self.build.word(1),
            };
            if self.build.as_constant(conflicts) == Some(1) {
                self.refuse(store.value, Cause::Dependence);
            }
            self.exit_if(conflicts, true, Reason::Round);
        }
    }

    /// If a rising line of stores has a rival at one address, runs only the rounds before it gets there.
    fn stop_before_fixed_place(&mut self, store: Touch, other: Touch) -> bool {
        let Some(Held::Line { origin, stride }) = self.held[store.address] else { return false };
        let stride = self.build.as_constant(stride).filter(|&stride| stride.is_power_of_two() && stride < 1 << 31);
        let Some(stride) = stride.filter(|_| self.analysis.divergence.is_invariant(other.address)) else {
            return false;
        };
        let (address, lanes) = (self.word(other.address), i64::from(self.build.lanes()));
        // A place before the line is a huge distance away.
        let distance = self.build.int(IntOp::Subtract, address, origin);
        let rounds = self.build.with(IntOp::ShiftRightLogical, distance, stride.ilog2().into());
        let rounds = self.build.with(IntOp::And, rounds, i64::MAX & -lanes);
        let has_none = self.build.with(IntOp::Equal, rounds, 0);
        self.exit_if(has_none, true, Reason::Round);
        self.rounds = self.build.int(IntOp::Min, self.rounds, rounds);
        true
    }

    /// Whether one of two accesses may be anywhere in the other's array.
    fn is_in_same_array(&self, one: Touch, other: Touch) -> bool {
        let divergence = &self.analysis.divergence;
        let [a, b] = [one, other].map(|touch| &self.function.insts[self.function.base_and_offset(touch.address).0]);
        let is_anywhere = |touch: Touch| !divergence.is_line(touch.address) && !divergence.is_invariant(touch.address);
        (is_anywhere(one) || is_anywhere(other)) && !a.args.is_empty() && a.args.first() == b.args.first()
    }

    /// `distance` is from the store to the other access, in one round.
    fn lines_conflict(&mut self, distance: Id, stride: Id, is_store: bool, is_read_first: bool) -> Id {
        let constants = [distance, stride].map(|word| self.build.as_constant(word).map(|word| word as i64));
        if let [Some(distance), Some(stride)] = constants
            && distance.checked_rem(stride).is_some_and(|rest| rest != 0)
        {
            return self.build.word(0);
        }
        let is_falling = constants[1].is_some_and(|stride| stride < 0);
        let [ahead, step] = [distance, stride].map(|word| if is_falling { self.negated(word) } else { word });
        // A load may be any way ahead of the store, since it then reads what has not been written yet.
        let behind = self.build.with(IntOp::Multiply, step, i64::from(self.build.lanes()) - 1);
        let forbidden = self.build.with(IntOp::Multiply, behind, if is_store { 2 } else { 1 });
        let forbidden = self.build.with(IntOp::Add, forbidden, (!is_read_first).into());
        let shifted = self.build.int(IntOp::Add, ahead, behind);
        self.build.int(IntOp::Below, shifted, forbidden)
    }

    /// The first byte that an access can reach and the one after the last, if the prologue knows them.
    fn reach(&mut self, touch: Touch) -> Option<(Id, Id)> {
        let (divergence, size) = (&self.analysis.divergence, self.types.size(self.function.insts[touch.value].ty));
        let (element, _) = self.function.base_and_offset(touch.address);
        let inst = &self.function.insts[element];
        let (first, last) = if divergence.is_invariant(touch.address) {
            (self.word(touch.address), self.word(touch.address))
        } else if let (true, Some(Held::Line { origin, stride })) =
            (divergence.is_line(touch.address), self.held[touch.address])
        {
            let last = self.build.with(IntOp::Subtract, self.rounds, 1);
            let last = self.on_line(origin, stride, last);
            if self.build.as_constant(stride).is_some_and(|stride| (stride as i64) < 0) {
                (last, origin)
            } else {
                (origin, last)
            }
        } else if matches!(inst.op, Op::Element { .. } | Op::Index { .. }) && divergence.is_invariant(inst.args[0]) {
            let ((length, data), size) = (self.extent(element), self.build.word(self.types.size(inst.ty).into()));
            return Some((data, self.on_line(data, size, length)));
        } else {
            return None;
        };
        Some((first, self.build.with(IntOp::Add, last, size.into())))
    }

    /// Checks a load whose addresses the prologue could not bound.
    pub(super) fn keep_apart_from_stores(&mut self, load: Value, address: Held) {
        if self.analysis.divergence.is_invariant(load) {
            return;
        }
        for &Rivals { store, other, .. } in self.analysis.stores.rivals.iter().filter(|rival| rival.other.value == load)
        {
            let (None, Some((first, end))) = (self.reach(other), self.reach(store)) else { continue };
            let inside = if let Held::Word(address) = address {
                let [offset, size] = [address, end].map(|word| self.build.int(IntOp::Subtract, word, first));
                self.build.int(IntOp::Below, offset, size)
            } else {
                let addresses = self.spread(address, Width::W64);
                let [first, end] = [first, end].map(|word| self.build.splat(word, Width::W64));
                let [is_before, is_not_after] = [first, end].map(|limit| self.build.int(IntOp::Less, addresses, limit));
                self.build.int(IntOp::AndNot, is_before, is_not_after)
            };
            self.bail_if(inside, Reason::Round);
        }
    }
}
