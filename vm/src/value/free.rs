//! The quick way to drop: it goes straight down through blocks whose end runs no code, and frees them as it comes back.
//!
//! It hands all else to the general walk in `drop`, which keeps the same order. That includes whatever lies too deep,
//! so the native stack stays shallow.

use abreast_compiler::ir::coroutine::{DONE, HAS_VALUE, STATE, VALUE};
use abreast_compiler::types::TypeId;

use super::drop::Work;
use super::shape::{Contents, Shape};
use super::{Runner, Sharing, Values, word_of};
use crate::memory::{Address, Block, Counting};

/// Through how many blocks it goes down.
pub const DEEPEST: u32 = 48;

impl<R: Runner> Values<'_, R> {
    /// Drops the fields of a value that has no destructor, last to first.
    #[inline(always)]
    pub(super) unsafe fn drop_fields(&mut self, address: Address, shape: &Shape, depth_left: u32) {
        for &(offset, ty) in shape.counted.iter().rev() {
            let address = address.offset(offset.into());
            if ty != TypeId::VAR {
                self.release_within(address.block(), ty, depth_left);
            } else if let held = word_of(address)
                && !self.shapes[held.ty].is_scalar
            {
                self.release_within(held.address.block(), held.ty, depth_left);
            }
        }
    }

    #[inline(always)]
    pub(super) unsafe fn release_within(&mut self, block: Block, ty: TypeId, depth_left: u32) {
        if block.is_null() {
            return;
        }
        let (count, shape) = (block.count(), &self.shapes[ty]);
        if count < 0 {
            return;
        } else if shape.is_watched && (shape.sharing == Sharing::Weak || self.runner.is_in_body()) {
            return self.run_drops(Work::Release(block, ty));
        }
        if count > 1 {
            let counting = self.counting();
            if block.add_count(-1, counting) != 0 {
                return;
            }
            // The other threads have let go meanwhile, so this one has the only count.
            block.add_count(1, Counting::Plain);
        }
        match shape.contents {
            _ if block.pins() > 0 => self.run_drops(Work::Release(block, ty)),
            Contents::Flat => block.free_sequence(self.allocator()),
            _ => self.free_with_parts(block, ty, depth_left),
        }
    }

    /// Frees a block whose only count is the caller's, and which has no pins.
    #[inline(never)]
    unsafe fn free_with_parts(&mut self, block: Block, ty: TypeId, depth_left: u32) {
        let shapes = self.shapes;
        let Some(depth_left) = depth_left.checked_sub(1) else { return self.run_drops(Work::Release(block, ty)) };
        match shapes[ty].contents {
            // Splitting text makes so many of these that they are worth a loop with no fields to look up.
            Contents::Elements(TypeId::STRING) => {
                let stride = shapes[ty].stride;
                for index in 0..block.length() {
                    self.release_within(block.element(index, stride).block(), TypeId::STRING, depth_left);
                }
                block.free_sequence(self.allocator());
            }
            Contents::Elements(element) if !shapes[element].is_destructed => {
                let shape = &shapes[element];
                for index in 0..block.length() {
                    self.drop_fields(block.element(index, shape.size), shape, depth_left);
                }
                block.free_sequence(self.allocator());
            }
            Contents::Entries if !shapes[shapes[ty].map.value].is_destructed => {
                let layout = shapes[ty].map;
                let (key, value) = (&shapes[layout.key], &shapes[layout.value]);
                for entry in (0..block.used()).filter(|&entry| layout.hash(block, entry) != 0) {
                    self.drop_fields(layout.key(block, entry).address, key, depth_left);
                    self.drop_fields(layout.value(block, entry).address, value, depth_left);
                }
                block.free_sequence(self.allocator());
            }
            Contents::Object if shapes[block.object_type()].ends_quietly && !block.is_finalized() => {
                let shape = &shapes[block.object_type()];
                block.forget_entry();
                self.drop_fields(block.payload(), shape, depth_left);
                block.free_object(self.allocator(), shape.size);
            }
            // A coroutine that has ended has no locals left to drop, so it need not run.
            Contents::Object
                if let Some(frame) = &shapes[block.object_type()].frame
                    && block.payload().offset(STATE.into()).read::<u64>().cast_signed() == DONE
                    && !shapes[frame.yields].is_destructed
                    && !block.is_finalized() =>
            {
                block.forget_entry();
                if block.payload().offset(HAS_VALUE.into()).read::<u64>() != 0 {
                    self.drop_fields(block.payload().offset(VALUE.into()), &shapes[frame.yields], depth_left);
                }
                block.free_object(self.allocator(), shapes[block.object_type()].size);
            }
            _ => self.run_drops(Work::Release(block, ty)),
        }
    }
}
