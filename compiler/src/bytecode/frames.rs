//! A quick test that a program's frames and globals are sure to fit, which spares `check` from generating any code.

use hashbrown::HashSet;

use super::MAX_FRAME;
use crate::id::Table;
use crate::ir::{self, Module, Op, SlotId};
use crate::types::TypeId;

/// Whether a function or the globals are large enough that only generating code can tell if they fit.
pub fn may_exceed_frames(module: &Module) -> bool {
    // Inlining stacks a few functions' locals on each other. Each other register holds what an instruction gives.
    const SAFE_WORDS: u32 = MAX_FRAME / 8;
    const SAFE_VALUES: usize = MAX_FRAME as usize * 2 / 3;
    const SAFE_GLOBAL_BYTES: u32 = 1 << 24;
    let is_large = |function: &ir::Function| {
        let mut tops: Table<SlotId, u32> = Table::default();
        for slot in function.slots.iter() {
            let floor = slot.below.map_or(0, |below| tops[below]);
            tops.push(floor.saturating_add(module.types.size(slot.ty).div_ceil(8)));
        }
        let mut constants = HashSet::new();
        let values = function.insts.iter().filter(|inst| match inst.op {
            Op::Constant(word) => constants.insert(word),
            Op::Store | Op::Copy | Op::Move | Op::Replace | Op::Drop | Op::Hold | Op::Unhold | Op::Touch => false,
            op => inst.ty != TypeId::VOID && !op.gives_address(),
        });
        tops.iter().any(|&top| top > SAFE_WORDS) || (function.insts.len() > SAFE_VALUES && values.count() > SAFE_VALUES)
    };
    module.globals_size() > SAFE_GLOBAL_BYTES || module.functions.iter().any(is_large)
}
