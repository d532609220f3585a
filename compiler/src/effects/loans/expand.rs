//! Replaces each loan by what it needs: nothing, a copy, or pins that end where the reference is last used.

use hashbrown::HashSet;

use super::{Extent, Uses};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Access, BlockId, Exit, Function, Inst, Op, Ownership, Primitive, Value};
use crate::types::{TypeId, Types};

/// Tells whether the function pins anything.
pub fn expand(
    function: &mut Function,
    types: &Types,
    costly: &HashSet<Value>,
    claims: &HashSet<Value>,
    ownership: impl Fn(&Value) -> Ownership,
) -> bool {
    if !function.is_present() {
        return false;
    }
    let costly = &super::handles::copy_handles(function, types, costly);
    let leases: Vec<_> = costly.iter().copied().filter(|&loan| function.insts[loan].op == Op::Lease).collect();
    if !leases.is_empty() {
        end_leases_early(function, costly);
    }
    let is_kept = |&&loan: &&Value| function.insts[loan].op == Op::Lease || !types.is_scalar(function.insts[loan].ty);
    let slots: HashSet<Value> =
        costly.iter().filter(is_kept).filter_map(|&loan| function.insts[loan].args.last().copied()).collect();
    let mut same: Table<Value, Value> = function.insts.ids().collect();
    let mut insts = Vec::new();
    for id in function.blocks.ids() {
        insts.append(&mut function.blocks[id].insts);
        for value in insts.drain(..) {
            let Inst { op, args, ty, site } = function.insts[value].clone();
            let is_claimed = |address: &Value| claims.contains(address);
            let claim = |function: &mut Function, address: Value| {
                function.append(id, Op::Primitive(Primitive::Claim), &[address], function.insts[address].ty, site);
            };
            for address in lent_addresses(function, value).filter(is_claimed).collect::<Vec<_>>() {
                claim(function, address);
            }
            let is_costly = args.last().is_some_and(|slot| slots.contains(slot));
            let rewritten = match op {
                Op::Hold => {
                    same[value] = args[usize::from(is_costly)];
                    is_costly.then(|| (Op::Copy, vec![args[1], args[0]]))
                }
                Op::Unhold => is_costly.then(|| (Op::Drop, args.to_vec())),
                Op::KeepLoan => is_costly.then(|| (Op::Keep, args.to_vec())),
                Op::Lease if is_costly => {
                    let ownership = Op::Constant(ownership(&value) as u64);
                    Some((
                        Op::Primitive(Primitive::OpenLease),
                        vec![function.append(id, ownership, &[], TypeId::INT, site)],
                    ))
                }
                Op::Lease => Some((Op::Constant(0), Vec::new())),
                Op::EndLease => is_costly.then(|| (Op::Primitive(Primitive::CloseLease), args.to_vec())),
                Op::Pin(access) => {
                    let access =
                        function.append(id, Op::Constant((access == Access::Write).into()), &[], TypeId::INT, site);
                    Some((Op::Primitive(Primitive::PinBlock), vec![args[0], args[1], access]))
                }
                Op::Touch | Op::Note(_) => None,
                _ => {
                    function.blocks[id].insts.push(value);
                    if op == Op::Primitive(Primitive::Allocate) && is_claimed(&value) {
                        claim(function, value);
                    }
                    continue;
                }
            };
            if let Some((new, operands)) = rewritten {
                function.insts[value] = Inst { op: new, args: operands.into(), ty, site };
                function.blocks[id].insts.push(value);
            }
            if op == Op::Lease && is_costly {
                function.append(id, Op::Store, &[args[0], value], TypeId::INT, site);
            }
        }
    }
    function.map_values(|mut value| {
        while let Some(&next) = same.get(value).filter(|&&next| next != value) {
            value = next;
        }
        value
    });
    skip_empty_handlers(function);
    !leases.is_empty()
}

/// The places that an instruction passes to a callee, or captures in a lambda, by reference.
pub fn lent_addresses(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let Inst { op, args, ty, .. } = &function.insts[value];
    let lent = match op {
        Op::Call(_) | Op::Dispatch(_) => &args[..],
        Op::Store if *ty == TypeId::ADDRESS => &args[1..],
        _ => &[],
    };
    lent.iter().copied().filter(|&arg| function.insts[arg].op.gives_address() && function.insts[arg].op != Op::Hold)
}

/// Most loans need nothing, which leaves chains of handlers that only lead to the next. Each was made after that one.
fn skip_empty_handlers(function: &mut Function) {
    let mut first_with_work: Table<BlockId, BlockId> = function.blocks.ids().collect();
    for id in function.blocks.ids() {
        let block = &mut function.blocks[id];
        if let Exit::Jump(edge) = &mut block.exit
            && edge.block < id
            && edge.args.is_empty()
        {
            edge.block = first_with_work[edge.block];
            if block.insts.is_empty() && block.parameters.is_empty() {
                first_with_work[id] = edge.block;
            }
        }
    }
    for block in function.blocks.iter_mut() {
        block.on_error = block.on_error.map(|handler| first_with_work[handler]);
    }
}

/// Loosens each lease wherever control leaves the code from which a use can still be reached, which is just before the last
/// use reads or writes. It ends with its scope, or at a `yield`. Ending it again does nothing.
fn end_leases_early(function: &mut Function, costly: &HashSet<Value>) {
    let flow = Flow::new(function);
    let uses = Uses::new(function, &flow);
    let (mut ends, mut yields): (Vec<(BlockId, usize, Value)>, Vec<_>) = Default::default();
    for &(lease, start) in
        uses.loans().iter().filter(|loan| costly.contains(&loan.0) && function.insts[loan.0].op == Op::Lease)
    {
        let (extent, scope) = (uses.extent(function, &flow, lease, start), uses.scope(function, &flow, lease, start));
        let passes = |part: &Extent, id| part.get(&id).is_some_and(|range| range.end > function.blocks[id].insts.len());
        let is_yield = |&id: &BlockId| matches!(function.blocks[id].exit, Exit::Yield(..));
        let idle = scope.keys().copied().filter(is_yield).filter(|&id| passes(&scope, id) && !passes(&extent, id));
        yields.extend(idle.map(|id| (id, lease)));
        for (&id, range) in &extent {
            let block = &function.blocks[id];
            if range.end <= block.insts.len() {
                ends.push((id, range.end, lease));
            }
            // Out of scope, the slot's room may be another's.
            let is_left = |next: &BlockId| !extent.contains_key(next) && *next != start.0 && scope.contains_key(next);
            ends.extend(block.successors().into_iter().filter(is_left).map(|next| (next, 0, lease)));
        }
    }
    ends.sort_unstable();
    ends.dedup();
    for (block, at, lease) in ends.into_iter().rev() {
        let (slot, site) = (function.insts[lease].args[0], function.insts[lease].site);
        let end = function.make(Op::Primitive(Primitive::LoosenLease), &[slot], TypeId::VOID, site);
        function.blocks[block].insts.insert(at, end);
    }
    yields.sort_unstable();
    for (block, lease) in yields {
        let (slot, site) = (function.insts[lease].args[0], function.insts[lease].site);
        function.append(block, Op::EndLease, &[slot], TypeId::VOID, site);
    }
}
