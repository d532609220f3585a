//! Giving a script many strings at once, with no allocation for each on the host's side.

use abreast_compiler::interface::HostType;
use smallvec::SmallVec;

use super::convert::Destination;
use super::{Call, Returned};
use crate::control::error::{Outcome, Stop};
use crate::execute::machine::Machine;
use crate::memory::Place;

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

    fn construct(&self, machine: &mut Machine<'_>, array: Place) -> Outcome {
        let (block, stride) = (machine.new_sequence(array, self.ends.len() as u64)?, machine.stride(array.ty));
        let mut start = 0;
        for (index, &end) in (0..).zip(&self.ends) {
            let made = machine.new_string(block.element(index, stride), &self.bytes[start..end]);
            made.inspect_err(|_| machine.drop_value(array))?;
            block.set_length(index + 1);
            start = end;
        }
        Ok(())
    }
}

impl Returned for Strings {
    fn declare() -> HostType {
        HostType::Array(Box::new(HostType::String))
    }

    fn give(self, call: &Call<'_>, Destination(place): Destination) -> Outcome<u64> {
        let array = place.ok_or(Stop)?;
        call.machine(|machine| self.construct(machine, array)).map(|()| 0)
    }
}
