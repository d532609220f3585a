//! The slots that each round has to itself, such as a small local array. They lie in the workspace, with the lanes' copies
//! of each element side by side.

use super::Emitter;
use super::values::Held;
use crate::ir::{Op, Value};
use crate::vector::Cause;
use crate::vector::code::{IntOp, Op as VectorOp};

/// The most bytes that one lane's private slot may take.
const LARGEST_SLOT: u32 = 4096;

impl Emitter<'_> {
    /// The size of a slot's elements, and how many bytes the round uses of it.
    fn private_shape(&self, slot: Value) -> (u32, u32) {
        let (mut element, mut size) = (None, 0);
        for (_, value) in self.round.instructions() {
            let inst = &self.function.insts[value];
            match inst.op {
                Op::Index { length } if inst.args[0] == slot => {
                    element = Some(self.types.size(inst.ty));
                    size = size.max(length.saturating_mul(self.types.size(inst.ty)));
                }
                Op::Load | Op::Store
                    if let (base, offset) = self.function.base_and_offset(inst.args[0])
                        && base == slot =>
                {
                    size = size.max(offset + self.types.size(inst.ty));
                }
                _ => {}
            }
        }
        (element.unwrap_or(size.next_multiple_of(8)).max(1), size)
    }

    /// The address at some offset of a private slot.
    pub(super) fn private_element(&mut self, slot: Value, offset: u32) -> Held {
        let (lanes, (element, size)) = (self.build.lanes(), self.private_shape(slot));
        if size > LARGEST_SLOT {
            self.refuse(slot, Cause::Size);
        }
        if !self.slots.contains_key(&slot) {
            let start = self.reserve(size.next_multiple_of(element).min(2 * LARGEST_SLOT) * lanes);
            self.slots.insert(slot, start);
        }
        let start = i64::from(self.slots[&slot]) + i64::from(offset - offset % element) * i64::from(lanes);
        let workspace = self.workspace();
        Held::Strided {
            base: self.build.with(IntOp::Add, workspace, start + i64::from(offset % element)),
            stride: element as i32,
        }
    }

    pub(super) fn private_index(&mut self, value: Value, length: u32) -> Held {
        let [slot, index] = [0, 1].map(|at| self.function.insts[value].args[at]);
        let Held::Strided { base, stride } = self.private_element(slot, 0) else { unreachable!("a slot is strided") };
        let (length, row) = (self.build.word(length.into()), stride as u32 * self.build.lanes());
        match self.checked_index(value, index, length, row) {
            Held::Lanes(rows) => {
                let columns = self.build.pure(VectorOp::Steps(stride as u64), &[], self.build.type_of(rows));
                Held::Indexed { base, indexes: self.build.int(IntOp::Add, rows, columns), scale: 1 }
            }
            _ => {
                let (index, row) = (self.word(index), self.build.word(row.into()));
                Held::Strided { base: self.on_line(base, row, index), stride }
            }
        }
    }
}
