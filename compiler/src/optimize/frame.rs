//! Gives the slots that are still in use their offsets. Those whose scopes never overlap share their room.

use super::inline::ROUNDS;
use crate::id::Table;
use crate::ir::{Function, Op, Slot, SlotId};
use crate::types::Types;

pub fn place_slots(function: &mut Function, types: &Types) {
    let mut sizes: Table<SlotId, u32> = Table::filled(function.slots.len(), 0);
    for value in function.placed() {
        if let Op::Slot(slot) = function.insts[value].op {
            sizes[slot] = room_for(&function.slots[slot], types);
        }
    }
    let mut size = 0;
    for id in function.slots.ids().filter(|&id| function.slots[id].round == 0).collect::<Vec<_>>() {
        let offset =
            function.slots[id].below.map_or(0, |below| function.slots[below].offset.saturating_add(sizes[below]));
        function.slots[id].offset = offset;
        size = size.max(offset.saturating_add(sizes[id]));
    }
    // Of the calls that one round has inlined, only one runs at a time. So each keeps the offsets that it had, above
    // the slots of the rounds before.
    for round in 1..=ROUNDS {
        let floor = size;
        for (slot, &own) in
            function.slots.iter_mut().zip(sizes.iter()).filter(|(slot, own)| slot.round == round && **own > 0)
        {
            slot.offset = slot.offset.saturating_add(floor);
            size = size.max(slot.offset.saturating_add(own));
        }
    }
    for (slot, &own) in function.slots.iter_mut().zip(sizes.iter()).filter(|(slot, _)| slot.round == Slot::APART) {
        slot.offset = size;
        size = size.saturating_add(own);
    }
    function.slots_size = size;
}

pub fn room_for(slot: &Slot, types: &Types) -> u32 {
    (types.size(slot.ty) * slot.length).max(1).next_multiple_of(8)
}
