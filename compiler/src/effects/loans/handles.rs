//! A lease that only keeps one object alive during a call, as that of `next.tick()` may, becomes a copy of the handle.
//! That needs no record, and the optimizer treats it as any local.

use hashbrown::{HashMap, HashSet};

use crate::ir::flow::Flow;
use crate::ir::{Function, Op, Value};
use crate::types::{Type, TypeId, Types};

/// Rewrites those of the costly loans that it can, and gives the others.
pub fn copy_handles(function: &mut Function, types: &Types, costly: &HashSet<Value>) -> HashSet<Value> {
    // The frame of a coroutine lists its leases.
    let is_lease = |loan: &Value| function.insts[*loan].op == Op::Lease && function.resumes.is_none();
    let leases = costly.iter().copied().filter(is_lease).map(|lease| (function.insts[lease].args[0], lease));
    let copies = find(function, types, leases.collect());
    if copies.is_empty() {
        return costly.clone();
    }
    for id in function.blocks.ids() {
        for value in std::mem::take(&mut function.blocks[id].insts) {
            let inst = function.insts[value].clone();
            let slot = slot_of(function, value);
            if let Some((slot, &ty)) = slot.zip(slot.and_then(|slot| copies.get(&slot))) {
                match inst.op {
                    Op::Lease => {
                        set_slot_type(function, slot, ty);
                        let null = function.append(id, Op::Constant(0), &[], ty, inst.site);
                        function.append(id, Op::Store, &[slot, null], ty, inst.site);
                    }
                    Op::Pin(_) => {
                        function.append(id, Op::Copy, &[slot, inst.args[1]], ty, inst.site);
                        function.insts[value].args[1] = slot;
                    }
                    Op::EndLease => _ = function.append(id, Op::Drop, &[slot], ty, inst.site),
                    _ => {}
                }
            }
            function.blocks[id].insts.push(value);
        }
    }
    let is_left = |&loan: &Value| slot_of(function, loan).is_none_or(|slot| !copies.contains_key(&slot));
    costly.iter().copied().filter(is_left).collect()
}

/// The slot of the lease that an instruction opens, pins with or ends.
fn slot_of(function: &Function, value: Value) -> Option<Value> {
    let inst = &function.insts[value];
    match inst.op {
        Op::Lease | Op::EndLease => Some(inst.args[0]),
        Op::Pin(_) if function.insts[inst.args[0]].op == Op::Lease => slot_of(function, inst.args[0]),
        _ => None,
    }
}

/// Of some leases, by their slots, those that pin one handle and nothing else, each with the handle's type. Each must
/// end just after its last use, since a copy cannot let go any earlier.
fn find(function: &Function, types: &Types, mut leases: HashMap<Value, Value>) -> HashMap<Value, TypeId> {
    let mut handles = HashMap::new();
    if leases.is_empty() {
        return handles;
    }
    let flow = Flow::new(function);
    for (id, block) in function.blocks.entries() {
        for (at, &value) in block.insts.iter().enumerate() {
            let inst = &function.insts[value];
            for &operand in &inst.args {
                let slot =
                    if function.insts[operand].op == Op::Lease { function.insts[operand].args[0] } else { operand };
                let Some(&lease) = leases.get(&slot) else { continue };
                let is_touch =
                    |&before: &Value| function.insts[before].op == Op::Touch && function.insts[before].args[0] == lease;
                let is_plain = match inst.op {
                    Op::Lease | Op::Touch | Op::Note(_) => true,
                    // On the way of an error, each cleanup has a block of its own.
                    Op::EndLease if at == 0 => flow.sources(id).all(|from| {
                        let before = &function.blocks[from];
                        before.on_error != Some(id) && before.insts.last().is_some_and(is_touch)
                    }),
                    Op::EndLease => is_touch(&block.insts[at - 1]),
                    Op::Pin(_) => matches!(types[inst.ty], Type::Shared(_)) && handles.insert(slot, inst.ty).is_none(),
                    _ => false,
                };
                if !is_plain {
                    leases.remove(&slot);
                }
            }
        }
    }
    handles.retain(|slot, _| leases.contains_key(slot));
    handles
}

fn set_slot_type(function: &mut Function, address: Value, ty: TypeId) {
    if let Op::Slot(slot) = function.insts[address].op {
        (function.slots[slot].ty, function.insts[address].ty) = (ty, ty);
    }
}
