//! Giving a script many strings at once, with no allocation for each on the host's side.

use std::ops::Range;

use abreast_compiler::interface::HostType;
use smallvec::SmallVec;

use super::returned::Destination;
use crate::execute::Machine;
use crate::host::{Bindings, Call, Returned};
use crate::value::{Outcome, Place, Typed};

/// A result that scripts see as an `array<string>`.
#[derive(Default)]
pub struct Strings {
    bytes: SmallVec<[u8; 256]>,
    /// Where each string ends in `bytes`.
    ends: SmallVec<[usize; 16]>,
}

impl Strings {
    #[inline]
    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
    }

    /// Pushes strings that lie end to end in `text`. `ends` says where each ends there, and so must not fall.
    #[inline]
    pub fn push_all(&mut self, text: &[u8], ends: &[usize]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&text[..ends.last().copied().unwrap_or(0)]);
        self.ends.extend(ends.iter().map(|end| start + end));
    }

    /// Makes room for so many more strings, of so many bytes in all.
    pub fn reserve(&mut self, count: usize, bytes: usize) {
        self.ends.reserve(count);
        self.bytes.reserve(bytes);
    }

    /// A result that scripts see as an `array<array<string>>`, whose rows have these lengths.
    pub fn in_rows(self, lengths: Vec<usize>) -> impl Returned {
        assert_eq!(lengths.iter().sum::<usize>(), self.ends.len(), "the rows must hold all the strings");
        Rows { strings: self, lengths }
    }

    /// # Safety
    /// There must be room for an `array<string>` at the place.
    #[expect(unsafe_op_in_unsafe_fn, reason = "the array is whole after each string")]
    unsafe fn construct(&self, machine: &mut Machine<'_>, array: Place, wanted: Range<usize>) -> Outcome {
        let (block, stride) = (machine.values().new_sequence(array, wanted.len() as u64)?, machine.stride(array.ty));
        let (bytes, mut start) = (&self.bytes[..], wanted.start.checked_sub(1).map_or(0, |before| self.ends[before]));
        for (index, &end) in (0..).zip(&self.ends[wanted]) {
            let made = machine.values().new_string(block.element(index, stride), &bytes[start..end]);
            made.inspect_err(|_| machine.values().drop_value(array))?;
            block.set_length(index + 1);
            start = end;
        }
        Ok(())
    }
}

struct Rows {
    strings: Strings,
    lengths: Vec<usize>,
}

impl Rows {
    /// # Safety
    /// There must be room for an `array<array<string>>` at the place.
    #[expect(unsafe_op_in_unsafe_fn, reason = "the array is whole after each row")]
    unsafe fn construct(&self, machine: &mut Machine<'_>, rows: Place) -> Outcome {
        let (block, stride) =
            (machine.values().new_sequence(rows, self.lengths.len() as u64)?, machine.stride(rows.ty));
        let (row, mut start) = (machine.types.element_of(rows.ty).expect("rows are an array"), 0);
        for (index, &length) in (0..).zip(&self.lengths) {
            let made = self.strings.construct(machine, block.element(index, stride).typed(row), start..start + length);
            made.inspect_err(|_| machine.values().drop_value(rows))?;
            block.set_length(index + 1);
            start += length;
        }
        Ok(())
    }
}

impl Returned for Rows {
    fn declare(bindings: &mut Bindings) -> HostType {
        HostType::Array(Box::new(Strings::declare(bindings)))
    }

    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        let rows = destination.place()?;
        // SAFETY: the caller vouches for the room.
        call.machine(|machine| unsafe { self.construct(machine, rows) }).map(|()| 0)
    }
}

impl Returned for Strings {
    fn declare(_: &mut Bindings) -> HostType {
        HostType::Array(Box::new(HostType::String))
    }

    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        let array = destination.place()?;
        // SAFETY: the caller vouches for the room.
        call.machine(|machine| unsafe { self.construct(machine, array, 0..self.ends.len()) }).map(|()| 0)
    }
}
