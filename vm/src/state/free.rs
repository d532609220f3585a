//! Freeing a whole state at once. Counting would leave its cycles behind.

use abreast_compiler::types::TypeId;
use hashbrown::HashSet;

use crate::execute::machine::Machine;
use crate::memory::{Block, Place};
use crate::value::{Parts, object_of};

impl Machine<'_> {
    /// Frees all that the globals reach. It does nothing if the program can make no cycle, or a frame cannot be read.
    pub(crate) fn free_linked_state(&mut self) {
        if self.executable.any_handle.is_none() && self.executable.program.module.callables.is_empty() {
            return;
        }
        let Some(blocks) = self.reachable_blocks() else { return };
        self.executable.program.module.globals.ids().for_each(|global| self.set_defined(global, false));
        self.shared.holdings.values.lock().clear();
        for (block, is_sequence) in blocks {
            if is_sequence {
                block.free_sequence(&mut self.own.allocator);
                continue;
            }
            let object = object_of(block);
            if Some(object.ty) == self.types.cell && block.count() > 0 {
                self.empty_cell(object.address);
            }
            block.free_object(&mut self.own.allocator, self.types.size(object.ty));
        }
    }

    /// Each block, and whether it is a sequence.
    fn reachable_blocks(&self) -> Option<Vec<(Block, bool)>> {
        let (types, shapes) = (self.types, &self.executable.shapes);
        let mut pending: Vec<(Block, TypeId)> = self.shared.holdings.values.lock().values().copied().collect();
        let open = |place: Place, pending: &mut Vec<_>| {
            pending.extend(self.executable.blocks_in(place).map(|leaf| (leaf.address.block(), leaf.ty)));
        };
        let globals = self.executable.program.module.globals.ids().filter(|&global| self.is_defined(global));
        globals.for_each(|global| open(self.global(global), &mut pending));
        let (mut blocks, mut seen) = (Vec::new(), HashSet::new());
        while let Some((block, ty)) = pending.pop() {
            if block.is_null() || block.count() < 0 || (block.may_repeat() && !seen.insert(block)) {
                continue;
            }
            let is_sequence = types.is_sequence(ty);
            blocks.push((block, is_sequence));
            if is_sequence {
                let mut parts = Parts::in_block(types, block, ty).filter(|_| shapes[ty].has_counted_parts);
                std::iter::from_fn(|| parts.as_mut()?.next(types)).for_each(|part| open(part, &mut pending));
            } else if block.count() > 0 {
                let object = object_of(block);
                match self.executable.frame_parts(object) {
                    Some(parts) => parts.ok()?.into_iter().for_each(|part| open(part, &mut pending)),
                    None => open(object, &mut pending),
                }
            }
        }
        Some(blocks)
    }
}
