//! Gives the slots that are still in use their offsets. Those whose scopes never overlap share their room.

use crate::id::Table;
use crate::ir::{Function, Op, SlotId};
use crate::types::Types;

pub fn place_slots(function: &mut Function, types: &Types) {
    let mut sizes: Table<SlotId, u32> = Table::filled(function.slots.len(), 0);
    for value in function.placed() {
        if let Op::Slot(slot) = function.insts[value].op {
            sizes[slot] = types.size(function.slots[slot].ty).max(1).next_multiple_of(8);
        }
    }
    let mut own_size = 0;
    for id in function.slots.ids().filter(|&id| !function.slots[id].is_inlined).collect::<Vec<_>>() {
        let offset =
            function.slots[id].below.map_or(0, |below| function.slots[below].offset.saturating_add(sizes[below]));
        function.slots[id].offset = offset;
        own_size = own_size.max(offset.saturating_add(sizes[id]));
    }
    // Only one inlined call runs at a time, so each keeps the offsets that it had, above the function's own slots.
    function.slots_size = own_size;
    for id in function.slots.ids() {
        let slot = &mut function.slots[id];
        if slot.is_inlined && sizes[id] > 0 {
            slot.offset = slot.offset.saturating_add(own_size);
            function.slots_size = function.slots_size.max(slot.offset.saturating_add(sizes[id]));
        }
    }
}
