//! Giving a script many strings at once, with no allocation for each on the host's side.

use abreast_compiler::interface::HostType;
use smallvec::SmallVec;

use super::returned::Destination;
use crate::execute::Machine;
use crate::host::{Bindings, Call, Returned};
use crate::value::{Outcome, Place};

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

    /// # Safety
    /// There must be room for an `array<string>` at the place.
    #[expect(unsafe_op_in_unsafe_fn, reason = "the array is whole after each string")]
    unsafe fn construct(&self, machine: &mut Machine<'_>, array: Place) -> Outcome {
        let (block, stride) = (machine.values().new_sequence(array, self.ends.len() as u64)?, machine.stride(array.ty));
        let mut start = 0;
        for (index, &end) in (0..).zip(&self.ends) {
            let made = machine.values().new_string(block.element(index, stride), &self.bytes[start..end]);
            made.inspect_err(|_| machine.values().drop_value(array))?;
            block.set_length(index + 1);
            start = end;
        }
        Ok(())
    }
}

impl Returned for Strings {
    fn declare(_: &mut Bindings) -> HostType {
        HostType::Array(Box::new(HostType::String))
    }

    unsafe fn give(self, call: &Call<'_>, destination: Destination) -> Outcome<u64> {
        let array = destination.place()?;
        // SAFETY: the caller vouches for the room.
        call.machine(|machine| unsafe { self.construct(machine, array) }).map(|()| 0)
    }
}
