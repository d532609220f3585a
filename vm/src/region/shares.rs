//! Which slots of an output each element owns, and the checks on entry that no slot has two users.
//!
//! A share starts at `key * stride + start`. That wraps, exactly as it does in the body's check of a row.

use std::ops::Range;

use abreast_compiler::effects::{Rewrite, unfit_columns_message};
use abreast_compiler::region::{Output, Shape, Space};
use abreast_compiler::types::{Type, TypeId};

use super::Run;
use super::ranges::Container;
use crate::execute::Machine;
use crate::value::{Outcome, Sequence, Value};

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
    #[inline]
    pub(super) fn layout(&self, output: &Output) -> Layout {
        let [stride, start, length] = output.layout.map_or([1, 0, 1], |at| [0, 1, 2].map(|next| self.int(at + next)));
        Layout { stride, start, length, is_column: output.shape == Shape::Column }
    }

    /// By how much each element's key exceeds the one before, if that is always the same.
    pub(super) fn key_step(&self, output: &Output) -> Option<i64> {
        self.progression(output).filter(|_| output.order.is_none()).map(|[_, step]| step)
    }

    /// The first value of an output's variable and its step, if the variable counts.
    #[inline]
    fn progression(&self, output: &Output) -> Option<[i64; 2]> {
        match self.region.space {
            Space::Counted { from, step, subtracts, .. } => {
                Some([self.int(from), if subtracts { self.int(step).wrapping_neg() } else { self.int(step) }])
            }
            Space::Arrays(_) => self.bounds(output.indexed_by?).map(|[from, _, step]| [from, step]),
        }
    }

    fn order_of(&self, output: &Output) -> Option<Sequence<'_>> {
        self.argument(output.order?.0)?.as_sequence()
    }

    fn as_int(&self, element: Value<'_>) -> Option<i64> {
        let element = element.held();
        let is_integral =
            matches!(self.types[element.ty().as_read()], Type::Int | Type::Bool | Type::Char | Type::Enum(_));
        element.scalar().filter(|_| is_integral).map(|word| word as i64)
    }

    /// The key of the element at a position. An element without one raises before it can touch the output.
    pub(super) fn key_at(&self, output: &Output, position: u64) -> Option<i64> {
        let variable = match (self.progression(output), output.indexed_by) {
            (Some([from, step]), _) => from.wrapping_add((position as i64).wrapping_mul(step)),
            (None, range) => match self.arrays[range?] {
                Container::Map(map) if output.is_by_key => self.as_int(map.entry(self.entry(range?, position))?[0])?,
                _ => self.as_int(self.element(range?, position)?)?,
            },
        };
        if output.order.is_some() { self.as_int(self.order_of(output)?.get(variable as u64)?) } else { Some(variable) }
    }

    /// All the keys, if they stand side by side in an array of ints.
    fn listed_keys(&self, output: &Output) -> Option<&[u64]> {
        let (keys, first) = match (self.progression(output), self.order_of(output)) {
            (Some([from, 1]), Some(order)) => (order, usize::try_from(from).ok()?),
            (None, None) if output.order.is_none() => (self.arrays[output.indexed_by?].as_array()?, 0),
            _ => return None,
        };
        keys.words().filter(|_| keys.element_type() == TypeId::INT)?.get(first..)?.get(..self.plan.length as usize)
    }

    /// No slot may have two owners, or an owner and be one that all elements read.
    #[inline]
    pub(super) fn check_shares(&self, machine: &mut Machine<'_>) -> Outcome {
        for (number, output) in self.region.outputs.iter().enumerate() {
            // The slots of a counted loop are distinct whatever their shift.
            if output.shape != Shape::Slot || self.key_step(output).is_none() {
                self.check_shares_apart(machine, output, self.arrays[self.ranges().len() + number].length())?;
            }
        }
        if self.verdict.window_reads.is_empty() { Ok(()) } else { self.check_windows(machine) }
    }

    /// `size` is that of the output's array.
    fn check_shares_apart(&self, machine: &mut Machine<'_>, output: &Output, size: u64) -> Outcome {
        let (name, layout) = (&output.array.name, self.layout(output));
        let length = layout.length;
        if length < 1 && (output.shape == Shape::Row || self.plan.length > 0) {
            return Err(self.reject(
                machine,
                format!("a row of '{name}' must have at least 1 slot, not {length}"),
                None,
            ));
        }
        if self.plan.length < 2 {
            return Ok(());
        }
        let key_at = |position| self.key_at(output, position);
        let ends = match (self.key_step(output), self.listed_keys(output)) {
            (Some(_), _) => Ok([key_at(0).unwrap_or(0), key_at(self.plan.length - 1).unwrap_or(0)]),
            (None, Some(keys)) => distinct_keys(keys.iter().map(|&key| Some(key as i64)), size),
            (None, None) => distinct_keys((0..self.plan.length as usize).map(|position| key_at(position as u64)), size),
        };
        let [one, other] = ends.map_err(|(position, key)| {
            let first = (0..position).find(|&earlier| key_at(earlier) == Some(key)).unwrap_or(0);
            let reason = format!("elements {first} and {position} write '{name}' at the same index {key}");
            self.reject(machine, reason, Some(Rewrite::DistinctIndexes.hint(name)))
        })?;
        let (distance, slots) = (u128::from(one.abs_diff(other)), u128::from(length.unsigned_abs()));
        // Distinct keys are at least 1 apart.
        let gap =
            u128::from(self.key_step(output).unwrap_or(1).unsigned_abs()) * u128::from(layout.stride.unsigned_abs());
        match output.shape {
            Shape::Row | Shape::Block if gap < slots => {
                let reason =
                    format!("each element would own {length} slots of '{name}', but they start only {gap} apart");
                Err(self.reject(machine, reason, Some(Rewrite::Row.hint(name))))
            }
            Shape::Column if distance >= slots => Err(self.reject(
                machine,
                unfit_columns_message(name, [one, other], length),
                Some(Rewrite::Column.hint(name)),
            )),
            Shape::Row | Shape::Block if distance * u128::from(layout.stride.unsigned_abs()) + slots > 1 << 64 => {
                let reason = format!("the indexes of rows {one} to {other} of '{name}' would overflow an int");
                Err(self.reject(machine, reason, None))
            }
            _ => Ok(()),
        }
    }

    /// No element may own a slot that all of them read.
    fn check_windows(&self, machine: &mut Machine<'_>) -> Outcome {
        for read in &self.verdict.window_reads {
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
    fn shares_around(&self, array: Container<'_>) -> Vec<(Layout, i64)> {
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

/// The least key and the greatest, or the first position whose key has come before, with that key.
fn distinct_keys(keys: impl ExactSizeIterator<Item = Option<i64>>, size: u64) -> Result<[i64; 2], (u64, i64)> {
    // A bit for each slot is quickest, unless there are far more slots than elements.
    let slots = size.min((keys.len() as u64).saturating_mul(64));
    let (mut seen, mut others) = (vec![0u64; slots.div_ceil(64) as usize], hashbrown::HashSet::new());
    let (mut least, mut greatest) = (i64::MAX, i64::MIN);
    for (position, key) in (0..).zip(keys) {
        let Some(key) = key else { continue };
        (least, greatest) = (least.min(key), greatest.max(key));
        let bit = 1 << (key as u64 % 64);
        let is_new = match seen.get_mut((key as u64 / 64) as usize) {
            Some(word) => std::mem::replace(word, *word | bit) & bit == 0,
            None => others.insert(key),
        };
        if !is_new {
            return Err((position, key));
        }
    }
    Ok([least.min(greatest), greatest])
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
