//! The ways out of a kernel.

use super::Emitter;
use super::values::Held;
use crate::ir::{GlobalId, Value};
use crate::loops::Interval;
use crate::vector::code::{Cell, Id, IntOp, Op, Type, Width};
use crate::vector::{Reason, workspace};

impl Emitter<'_> {
    /// The reason for the failure of an instruction's own check.
    pub(super) fn blame(&self, value: Value) -> Reason {
        if self.analysis.divergence.is_invariant(value) {
            Reason::Eager(self.function.insts[value].site)
        } else {
            Reason::Round
        }
    }

    /// Leaves if a word is as given, whichever lanes are active.
    pub(super) fn exit_if(&mut self, condition: Id, holds: bool, reason: Reason) {
        if let Some(inner) = self.build.negated_word(condition) {
            return self.exit_if(inner, !holds, reason);
        }
        if self.build.as_constant(condition) != Some(u64::from(!holds)) {
            let exit = self.exit_number(reason);
            self.build.once(Op::ExitIf(holds, exit), &[condition], Type::Word);
        }
    }

    /// Leaves unless `0 <= index < limit`, whichever lanes are active.
    pub(super) fn require_below(&mut self, index: Id, limit: Id, reason: Reason) {
        let is_below = self.build.int(IntOp::Below, index, limit);
        self.exit_if(is_below, false, reason);
    }

    /// Leaves if a word or a mask holds in an active lane.
    pub(super) fn bail_if(&mut self, condition: Id, reason: Reason) {
        if self.build.type_of(condition) != Type::Word {
            return self.bail_if_bits(condition, self.build.width_of(condition).sign(), reason);
        }
        let is_reached = self.is_occupied(self.active);
        let fails = self.build.both(condition, is_reached);
        self.exit_if(fails, true, reason);
    }

    /// Leaves if a word or an active lane has any of some bits.
    pub(super) fn bail_if_bits(&mut self, value: Id, bits: u64, reason: Reason) {
        let Type::Lanes(width) = self.build.type_of(value) else {
            let found = self.build.with(IntOp::And, value, bits as i64);
            let has_none = self.build.with(IntOp::Equal, found, 0);
            let has_some = self.build.not(has_none);
            return self.bail_if(has_some, reason);
        };
        let (value, bits) = (self.only_active(value), self.build.constant(Type::Lanes(width), bits));
        let fails = self.build.any(value, bits);
        self.exit_if(fails, true, reason);
    }

    /// Leaves unless a word or each active lane lies in a range. For lanes, its size is a power of two.
    pub(super) fn require_within(&mut self, value: Id, range: Interval, reason: Reason) {
        let most = (range.high - range.low) as u64;
        let distance = self.build.with(IntOp::Subtract, value, range.low as i64);
        if self.build.type_of(value) != Type::Word {
            debug_assert!(most.wrapping_add(1) & most == 0, "{range:?} has an odd size");
            return self.bail_if_bits(distance, !most, reason);
        }
        let most = self.build.word(most as i64);
        let is_outside = self.build.int(IntOp::Below, most, distance);
        self.bail_if(is_outside, reason);
    }

    /// Checks what has been assumed about an int that comes from memory. Its lanes are as wide as its type needs.
    pub(super) fn check_assumption(&mut self, value: Value, held: Held) -> Held {
        if let (Some(_), Held::Word(int) | Held::Lanes(int)) = (self.analysis.widths.assumption(value), held) {
            self.require_within(
                int,
                self.analysis.widths.ranges.of(value),
                Reason::Size(self.function.insts[value].site),
            );
        }
        held
    }

    /// A uniform block or address may be null where no lane would reach it.
    pub(super) fn require_not_null(&mut self, pointer: Id) {
        let is_null = self.build.with(IntOp::Equal, pointer, 0);
        self.exit_if(is_null, true, Reason::Round);
    }

    pub(super) fn check_global(&mut self, value: Value, global: GlobalId) {
        let flags = self.shared(workspace::GLOBAL_FLAGS);
        let is_defined = self.load_word(flags, global.0 as i32, Cell::U8);
        let is_undefined = self.build.with(IntOp::Equal, is_defined, 0);
        self.bail_if(is_undefined, self.blame(value));
    }

    /// The lanes, with 0 in those that are not active.
    pub(super) fn only_active(&mut self, lanes: Id) -> Id {
        match self.mask_of(self.active, self.build.width_of(lanes)) {
            Some(mask) => self.build.int(IntOp::And, lanes, mask),
            None => lanes,
        }
    }

    /// Some addresses, with another in the lanes that are not active.
    pub(super) fn active_or(&mut self, addresses: Id, other: impl FnOnce(&mut Self) -> Id) -> Id {
        let Some(mask) = self.mask_of(self.active, Width::W64) else { return addresses };
        let other = other(self);
        let other = self.build.splat(other, Width::W64);
        self.build.select(mask, addresses, other)
    }
}
