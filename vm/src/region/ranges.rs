//! The containers that a statement walks or writes, how many elements it has, and what stands at each position.

use abreast_compiler::effects::{Rewrite, repeated_range_message};
use abreast_compiler::region::{Array, Range, Space, Walk};
use abreast_compiler::types::{Type, TypeId};
use smallvec::SmallVec;

use super::Run;
use crate::execute::Machine;
use crate::memory::Address;
use crate::value::{Map, Outcome, Sequence, Stop, Value};

#[derive(Clone, Copy)]
pub enum Container<'r> {
    Array(Sequence<'r>),
    Map(Map<'r>),
}

impl<'r> Container<'r> {
    #[inline]
    pub fn value(self) -> Value<'r> {
        match self {
            Self::Array(array) => array.value(),
            Self::Map(map) => map.value(),
        }
    }

    #[inline]
    pub fn as_array(self) -> Option<Sequence<'r>> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    #[inline]
    pub fn length(self) -> u64 {
        match self {
            Self::Array(array) => array.length(),
            Self::Map(map) => map.length(),
        }
    }

    /// How many bytes into one of its elements an address lies.
    #[inline]
    pub fn offset_in_element(self, address: Address) -> Option<u32> {
        match self {
            Self::Array(array) => array.offset_of(address).map(|distance| (distance % array.stride()) as u32),
            Self::Map(map) => map.offset_in_value(address),
        }
    }

    /// Whether a place is this container, which is unique, or an array that has some of its elements: a part or the whole.
    #[inline(always)]
    pub fn is_at(self, place: Value<'r>) -> bool {
        match self {
            _ if place.ty() != self.value().ty() => false,
            _ if place.address() == self.value().address() => true,
            Self::Array(array) => array.overlaps(place),
            Self::Map(_) => false,
        }
    }
}

impl<'r> Run<'r> {
    #[inline]
    pub(super) fn ranges(&self) -> &'r [Range] {
        if let Space::Arrays(ranges) = &self.region.space { ranges } else { &[] }
    }

    /// The array of each output.
    #[inline]
    pub(super) fn outputs(&self) -> impl Iterator<Item = Sequence<'r>> + use<'r> {
        self.arrays[self.ranges().len()..].iter().filter_map(|output| output.as_array())
    }

    /// A range or an output, by its number among all of those.
    #[inline]
    pub(super) fn array(&self, number: usize) -> &'r Array {
        let ranges = self.ranges();
        ranges.get(number).map_or_else(|| &self.region.outputs[number - ranges.len()].array, |range| &range.array)
    }

    /// Finds the containers, and makes the written ones unique.
    #[inline(always)]
    pub(super) fn find_arrays<'m>(
        &self,
        machine: &mut Machine<'m>,
        found: &mut SmallVec<[Container<'m>; 4]>,
    ) -> Outcome {
        let ranges = self.ranges();
        for number in 0..ranges.len() + self.region.outputs.len() {
            let array = self.array(number);
            // SAFETY: the region says that this argument is a wide place, and the views end with the run.
            let mut value = unsafe { Value::new(machine.types, self.arguments.wide(array.address)) };
            // Typed code has made a typed container unique already.
            if array.ty == TypeId::VAR {
                value = value.held();
                if !matches!(self.types[value.ty()], Type::Array(_)) {
                    return Err(self.reject_var(machine, number));
                }
                if ranges.get(number).is_none_or(|range| range.is_written) {
                    // SAFETY: the loop may write the array, and no view of its elements has been made yet.
                    unsafe { machine.values().unshare(value.place()) }?;
                }
            }
            match value.as_sequence().map(Container::Array).or_else(|| value.as_map().map(Container::Map)) {
                Some(container) => found.push(container),
                None => return Err(self.reject_var(machine, number)),
            }
        }
        Ok(())
    }

    #[cold]
    fn reject_var(&self, machine: &mut Machine<'_>, number: usize) -> Stop {
        let reason = match number {
            _ if number >= self.ranges().len() => {
                format!("'{}' takes index writes, and is not an array", self.array(number).name)
            }
            0 => "the range is not an array".to_owned(),
            _ => format!("zipped array {} is not an array", number + 1),
        };
        self.reject(machine, reason, None)
    }

    /// The number of elements. Zipped ranges must all have that many, and must differ.
    #[inline(always)]
    pub(super) fn measure(&self, machine: &mut Machine<'_>) -> Outcome<u64> {
        if let Space::Counted { from, bound, step, is_upward, is_inclusive, subtracts } = self.region.space {
            let [from, bound, step] = [self.int(from), self.int(bound), self.int(step)];
            let step = if subtracts { -i128::from(step) } else { step.into() };
            return count(from, bound, step, is_upward, is_inclusive)
                .map_err(|reason| self.reject(machine, reason, None));
        }
        let first = self.length_of(0);
        for (number, range) in self.ranges().iter().enumerate().skip(1) {
            let is_same =
                |&&earlier: &&usize| self.arrays[earlier].value().place() == self.arrays[number].value().place();
            let same = range.aliases.iter().find(is_same);
            if self.length_of(number) != first || same.is_some() {
                return Err(self.reject_zip(machine, number, same.copied()));
            }
        }
        Ok(first)
    }

    #[cold]
    fn reject_zip(&self, machine: &mut Machine<'_>, number: usize, same: Option<usize>) -> Stop {
        let (length, first) = (self.length_of(number), self.length_of(0));
        let reason = match same {
            Some(earlier) if length == first => repeated_range_message(earlier, number),
            _ => format!(
                "zipped array {} has {length} elements, the range has {first} (zipped arrays must have the same length)",
                number + 1
            ),
        };
        self.reject(machine, reason, Some(Rewrite::OneName.hint("")))
    }

    #[inline(always)]
    fn length_of(&self, range: usize) -> u64 {
        match self.ranges()[range].walk {
            Walk::Elements | Walk::Entries => self.arrays[range].length(),
            Walk::Parts { count } => self.arguments.word(count),
            Walk::Ints => self.bounds(range).map_or(0, |[from, to, step]| {
                let has_any = if step > 0 { from < to } else { step < 0 && from > to };
                if has_any { from.abs_diff(to).div_ceil(step.unsigned_abs()).min(i64::MAX as u64) } else { 0 }
            }),
        }
    }

    /// `from`, `to` and `step`, if a range is one of ints.
    pub(super) fn bounds(&self, range: usize) -> Option<[i64; 3]> {
        let words = self.arrays[range].as_array().filter(|_| self.ranges()[range].walk == Walk::Ints)?.words()?;
        Some(words.first_chunk()?.map(|word| word as i64))
    }

    /// How much work there is, in a unit whose cost is about the same from one run to the next.
    #[inline]
    pub(super) fn size(&self) -> u64 {
        match self.ranges().first().map(|range| range.walk) {
            Some(Walk::Parts { .. }) => self.arrays[0].length().max(self.plan.length),
            _ => self.plan.length,
        }
    }

    /// Positions are not the numbers of entries in a map that has had some erased.
    pub(super) fn number_entries(&mut self) {
        for (range, container) in self.arrays.iter().enumerate() {
            if let Container::Map(map) = container
                && let Some(entries) = map.scattered_entries()
            {
                self.admit().entries.push((range, entries));
            }
        }
    }

    pub(super) fn entry(&self, range: usize, position: u64) -> u64 {
        let numbered = self.admitted.as_ref().and_then(|admitted| admitted.entries.iter().find(|own| own.0 == range));
        numbered.map_or(position, |(_, entries)| entries[position as usize].into())
    }

    /// What a range's variable is bound to at a position, if that lies in its container.
    pub(super) fn element(&self, range: usize, position: u64) -> Option<Value<'r>> {
        match self.arrays[range] {
            Container::Array(array) => array.get(position).filter(|_| self.ranges()[range].walk == Walk::Elements),
            Container::Map(map) => map.entry(self.entry(range, position)).map(|[_, value]| value),
        }
    }
}

/// How many values the serial loop would give its variable.
#[inline]
fn count(from: i64, bound: i64, step: i128, is_upward: bool, is_inclusive: bool) -> Result<u64, String> {
    let has_any = if from == bound { is_inclusive } else { (from < bound) == is_upward };
    if !has_any {
        return Ok(0);
    }
    if step == 0 || (step > 0) != is_upward {
        return Err(format!("a counted loop's step of {step} never reaches its bound (the serial loop would not end)"));
    }
    let (to_last, size) = (from.abs_diff(bound) - u64::from(!is_inclusive), step.unsigned_abs() as u64);
    let length = i128::from(if size == 1 { to_last } else { to_last / size }) + 1;
    match i64::try_from(i128::from(from) + length * step) {
        Ok(_) => Ok(length as u64),
        Err(_) => Err("a counted loop's last step would overflow an int".into()),
    }
}
