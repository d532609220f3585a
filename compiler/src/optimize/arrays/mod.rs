//! Moves small local arrays of a fixed size into the frame, where they cost no allocation.
//!
//! An array qualifies if it is made in one place, by a fill of constant length or by a run of pushes, and is afterwards
//! only indexed, measured, moved to another local and dropped. Each of those steps comes after the one before on every
//! path, so every use sees the array that was made last, and one piece of the frame can serve them all.
//!
//! An array of arrays qualifies if its rows do, and all have one length. It becomes one array, row after row.

mod find;
mod rewrite;

use self::find::Finder;
use self::rewrite::Mover;
use super::edit::{Leaves, Replacements};
use super::frame::room_for;
use super::places::slot_of;
use super::split;
use crate::ir::{Function, Inst, Op, Primitive, Slot, SlotId, Value};
use crate::types::{Type, TypeId, Types};

/// In bytes: the largest array that is moved, and how much of a frame they may take together.
const LARGEST: u32 = 2048;
pub const MOST_ROOM: u32 = 4096;

/// Tells whether any array was moved.
pub fn localize(function: &mut Function, types: &Types) -> bool {
    let mut candidates: Vec<_> = function.placed().filter_map(|value| made_in(function, types, value)).collect();
    candidates.sort_unstable();
    candidates.dedup();
    if candidates.is_empty() {
        return false;
    }
    let finder = Finder::new(function, types);
    let find =
        |(slot, has_rows, ty)| Some((if has_rows { finder.find_with_rows(slot) } else { finder.find(slot) }?, ty));
    let found: Vec<_> = candidates.into_iter().filter_map(find).collect();
    let own = function.slots.iter().filter(|slot| slot.round == Slot::APART);
    let mut room: u32 = own.map(|slot| room_for(slot, types)).sum();
    let (mut leaves, mut replacements, mut is_changed) = (Leaves::new(function), Replacements::default(), false);
    for (array, ty) in found {
        let slot = Slot { ty, length: array.length, below: None, round: Slot::APART, offset: 0 };
        let size = room_for(&slot, types);
        if size <= LARGEST && room + size <= MOST_ROOM {
            room += size;
            let slot = function.slots.push(slot);
            let first = leaves.get(function, Op::Slot(slot), ty);
            Mover { function, types, leaves: &mut leaves, first, ty, length: array.length }
                .apply(&array, &mut replacements);
            is_changed = true;
        }
    }
    replacements.apply(function);
    is_changed
}

/// If the instruction fills or extends a local array of flat values or of rows of them: its slot, whether it has rows,
/// and the type of the values.
fn made_in(function: &Function, types: &Types, value: Value) -> Option<(SlotId, bool, TypeId)> {
    let Inst { op: Op::Primitive(Primitive::Fill | Primitive::Push), args, .. } = &function.insts[value] else {
        return None;
    };
    let (slot, _) = slot_of(function, args[0])?;
    let Type::Array(element) = types[function.slots[slot].ty] else { return None };
    let (has_rows, element) = if let Type::Array(inner) = types[element] { (true, inner) } else { (false, element) };
    let traits = types.traits(element);
    let is_flat =
        !traits.is_counted && !traits.has_links && !traits.has_hidden && types.size(element) <= split::LARGEST;
    is_flat.then_some((slot, has_rows, element))
}

/// Makes a field of each element of a local array whose index is a constant in bounds. Tells whether there was any.
pub fn resolve_indexes(function: &mut Function, types: &Types) -> bool {
    let mut is_changed = false;
    for value in function.placed().collect::<Vec<_>>() {
        if let Inst { op: Op::Index { length }, ref args, ty, .. } = function.insts[value]
            && let Some(index) = function.constant(args[1]).filter(|&index| index < length.into())
        {
            let inst = &mut function.insts[value];
            inst.op = Op::Field { owner: TypeId::VOID, offset: index as u32 * types.size(ty) };
            inst.args.truncate(1);
            is_changed = true;
        }
    }
    is_changed
}
