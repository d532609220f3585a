//! Which slots of an output each element owns, and the checks on entry that no slot has two users.
//!
//! A share starts at `key * stride + start`. That wraps, exactly as it does in the body's check of a row.

use std::ops::Range;

use abreast_compiler::region::{Output, Shape, Space};
use abreast_compiler::types::Type;

use super::Run;
use crate::execute::Machine;
use crate::value::{Outcome, Sequence, Typed};

#[derive(Clone, Copy)]
pub struct Layout {
    pub stride: i64,
    start: i64,
    /// How many slots a share has, or in a column how far apart they are.
    pub length: i64,
    pub is_column: bool,
}

impl Layout {
    pub fn first(self, key: i64) -> i128 {
        key.wrapping_mul(self.stride).wrapping_add(self.start).into()
    }

    /// The first stretch of neighbours among some slots that the element with a key owns. It may be empty.
    pub fn owned(self, key: i64, slots: &Range<i128>) -> Range<i128> {
        let (first, length) = (self.first(key), i128::from(self.length));
        if self.is_column {
            let slot = slots.start + (first - slots.start).rem_euclid(length);
            return slot..slots.end.min(slot + 1);
        }
        slots.start.max(first)..slots.end.min(first + length)
    }
}

impl Run<'_> {
    fn int(&self, argument: usize) -> i64 {
        self.arguments.word(argument) as i64
    }

    pub(super) fn layout(&self, output: &Output) -> Layout {
        let [stride, start, length] = output.layout.map_or([1, 0, 1], |at| [0, 1, 2].map(|next| self.int(at + next)));
        Layout { stride, start, length, is_column: output.shape == Shape::Column }
    }

    /// By how much each element's key exceeds the one before, if that is always the same.
    pub(super) fn key_step(&self, output: &Output) -> Option<i64> {
        let Space::Counted { step, subtracts, .. } = self.region.space else { return None };
        output.order.is_none().then(|| if subtracts { self.int(step).wrapping_neg() } else { self.int(step) })
    }

    fn int_in(&self, array: Sequence<'_>, index: u64) -> Option<i64> {
        let element = array.get(index)?.held();
        let is_integral =
            matches!(self.types[element.ty().as_read()], Type::Int | Type::Bool | Type::Char | Type::Enum(_));
        element.scalar().filter(|_| is_integral).map(|word| word as i64)
    }

    /// The key of the element at a position. An element without one raises before it can touch the output.
    pub(super) fn key_at(&self, output: &Output, position: u64) -> Option<i64> {
        let variable = match self.region.space {
            Space::Counted { from, step, subtracts, .. } => {
                let distance = (position as i64).wrapping_mul(self.int(step));
                self.int(from).wrapping_add(if subtracts { distance.wrapping_neg() } else { distance })
            }
            Space::Arrays(_) => self.int_in(self.arrays[output.indexed_by?], position)?,
        };
        match output.order {
            Some((order, ty)) => {
                // SAFETY: the region says that this argument is the address of such an array.
                let order = unsafe { self.view(self.arguments.address(order).typed(ty)) };
                self.int_in(order.as_sequence()?, variable as u64)
            }
            None => Some(variable),
        }
    }

    pub(super) fn check_shares_apart(
        &self,
        machine: &mut Machine<'_>,
        output: &Output,
        array: Sequence<'_>,
    ) -> Outcome {
        let (name, layout) = (&output.array.name, self.layout(output));
        let length = layout.length;
        if length < 1 && (output.shape == Shape::Row || self.plan.length > 0) {
            return Err(self.reject(machine, format_args!("a row of '{name}' must have at least 1 slot, not {length}")));
        }
        if self.plan.length < 2 {
            return Ok(());
        }
        let [one, other] = match self.key_step(output) {
            Some(_) if output.shape == Shape::Slot => return Ok(()),
            Some(_) => [0, self.plan.length - 1].map(|position| self.key_at(output, position).unwrap_or(0)),
            None => self.check_keys_distinct(machine, output, array)?,
        };
        let (distance, slots) = (u128::from(one.abs_diff(other)), u128::from(length.unsigned_abs()));
        let reason = match output.shape {
            Shape::Column if distance >= slots => {
                format!(
                    "columns {one} to {other} of '{name}' do not fit in a row of {length}, so two could share slots"
                )
            }
            Shape::Row if (distance + 1) * slots > 1 << 64 => {
                format!("the indexes of rows {one} to {other} of '{name}' would overflow an int")
            }
            _ => return Ok(()),
        };
        Err(self.reject(machine, reason))
    }

    /// Gives the least key and the greatest.
    fn check_keys_distinct(
        &self,
        machine: &mut Machine<'_>,
        output: &Output,
        array: Sequence<'_>,
    ) -> Outcome<[i64; 2]> {
        // A bit for each slot is quickest, unless there are far more slots than elements.
        let slots = array.length().min(self.plan.length.saturating_mul(64));
        let (mut seen, mut others) = (vec![0u64; slots.div_ceil(64) as usize], hashbrown::HashSet::new());
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        for position in 0..self.plan.length {
            let Some(key) = self.key_at(output, position) else { continue };
            (least, greatest) = (least.min(key), greatest.max(key));
            let is_new = match seen.get_mut((key as u64 / 64) as usize) {
                Some(word) => std::mem::replace(word, *word | 1 << (key % 64)) & 1 << (key % 64) == 0,
                None => others.insert(key),
            };
            if !is_new {
                let first = (0..position).find(|&earlier| self.key_at(output, earlier) == Some(key)).unwrap_or(0);
                let name = &output.array.name;
                return Err(self.reject(
                    machine,
                    format_args!("elements {first} and {position} write '{name}' at the same index {key}"),
                ));
            }
        }
        Ok([least.min(greatest), greatest])
    }

    /// No element may own a slot that all of them read.
    pub(super) fn check_windows(&self, machine: &mut Machine<'_>) -> Outcome {
        for read in self.verdicts().flat_map(|verdict| &verdict.window_reads) {
            let output = &self.region.outputs[read.output];
            let (layout, start) = (self.layout(output), i128::from(self.int(read.bounds)));
            let window = start..start + i128::from(self.int(read.bounds + 1));
            let mut keys = (0..self.plan.length).filter_map(|position| self.key_at(output, position));
            if !self.is_beside_shares(output, &window) && keys.any(|key| !layout.owned(key, &window).is_empty()) {
                return Err(self.refuse(machine, true, &read.refusal));
            }
        }
        Ok(())
    }

    /// The usual case, which takes no search: the slots lie before all the shares of a counted loop, or after them.
    fn is_beside_shares(&self, output: &Output, slots: &Range<i128>) -> bool {
        let layout = self.layout(output);
        if self.key_step(output).is_none() || layout.is_column || self.plan.length == 0 {
            return false;
        }
        let ends = [0, self.plan.length - 1].map(|position| {
            self.key_at(output, position)?.checked_mul(layout.stride)?.checked_add(layout.start).map(i128::from)
        });
        let [Some(one), Some(other)] = ends else { return false };
        slots.end <= one.min(other) || one.max(other) + i128::from(layout.length) <= slots.start
    }

    /// The slots of an output that some elements own, as stretches of neighbours, in the order of the elements.
    pub(super) fn visit_slots(&self, number: usize, positions: Range<u64>, mut visit: impl FnMut(Range<u64>)) {
        let (output, array) = (&self.region.outputs[number], self.arrays[self.ranges().len() + number]);
        let (mut layout, count) = (self.layout(output), positions.end.saturating_sub(positions.start));
        let (around, whole) = (self.shares_around(array), 0..i128::from(array.length()));
        // Shares that follow each other without a gap are one long share.
        let is_gapless = self.key_step(output).and_then(|step| step.checked_mul(layout.stride)) == Some(layout.length);
        let total = i64::try_from(count).ok().and_then(|count| count.checked_mul(layout.length));
        let first = self.key_at(output, positions.start).map_or(0, |key| layout.first(key));
        let mut together = 1;
        if let Some(total) = total.filter(|&total| first + i128::from(total) <= i64::MAX.into())
            && is_gapless
            && !layout.is_column
        {
            (layout.length, together) = (total, count.max(1));
        }
        for position in positions.step_by(together as usize) {
            let Some(key) = self.key_at(output, position) else { continue };
            visit_common((layout, key), &around, whole.clone(), &mut visit);
        }
    }

    /// The shares of an array that the elements around an inner loop own, beyond which it may touch nothing.
    fn shares_around(&self, array: Sequence<'_>) -> Vec<(Layout, i64)> {
        let mut shares = Vec::new();
        for (outer, _, position) in std::iter::successors(self.outer, |(outer, ..)| outer.outer) {
            for (output, own) in outer.region.outputs.iter().zip(&outer.arrays[outer.ranges().len()..]) {
                if own.value().address() == array.value().address() {
                    let nothing = (Layout { stride: 0, start: 0, length: 0, is_column: false }, 0);
                    shares.push(outer.key_at(output, position).map_or(nothing, |key| (outer.layout(output), key)));
                }
            }
        }
        shares
    }
}

/// Visits those of some slots that lie in a share and in all of the others.
fn visit_common(
    (layout, key): (Layout, i64),
    others: &[(Layout, i64)],
    mut slots: Range<i128>,
    visit: &mut dyn FnMut(Range<u64>),
) {
    loop {
        let owned = layout.owned(key, &slots);
        if owned.is_empty() {
            return;
        }
        slots.start = owned.end;
        match others.split_first() {
            Some((&next, rest)) => visit_common(next, rest, owned, visit),
            None => visit(owned.start as u64..owned.end as u64),
        }
    }
}
