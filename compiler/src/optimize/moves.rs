//! Makes a move of each copy that is the last use of a local, so that its blocks stay unique and need no counting.
//!
//! ```text
//! array<int> row = ...;
//! rows.push(row);          // Nothing reads `row` again, so it is left empty.
//! ```
//!
//! The local is still dropped where it was, and by then holds nothing. Only values whose end no script can notice are
//! moved. A *use* is any instruction with an operand that has been found from the local, and so may lead into its blocks.

use hashbrown::HashSet;

use super::edit::Leaves;
use super::places::exposed_slots;
use crate::id::Table;
use crate::ir::{BlockId, Exit, Function, Inst, Op, Primitive, Role, Value};
use crate::types::{Type, TypeId, Types, VAR_PAYLOAD};

/// How many instructions are searched for another use after one copy, and how many are visited in a whole function.
const MOST_SEARCHED: usize = 1000;
const BUDGET: usize = 200_000;

struct Finder<'f> {
    function: &'f Function,
    types: &'f Types,
    /// The instructions that have each value as an operand, and the parameters that it is passed to.
    users: Table<Value, Vec<Value>>,
    budget: usize,
}

pub fn move_last_uses(function: &mut Function, types: &Types) {
    let is_copy = |value: Value| {
        let (inst, traits) = (&function.insts[value], types.traits(function.insts[value].ty));
        let is_empty_valid = || types.leaves(inst.ty).iter().all(|leaf| !matches!(types[leaf.1], Type::Boxed(_)));
        inst.op == Op::Copy && traits.is_counted && !traits.has_destructor && !traits.has_links && is_empty_valid()
    };
    // A lease keeps hold of blocks in ways that no operand shows, and a coroutine's locals are saved with its frame.
    let has_leases = || function.placed().any(|value| function.insts[value].op == Op::Primitive(Primitive::OpenLease));
    if function.resumes.is_some() || !function.placed().any(is_copy) || has_leases() {
        return;
    }
    let (mut finder, is_exposed) = (Finder::new(function, types), exposed_slots(function));
    let owned = function.blocks[Function::ENTRY].parameters.iter().zip(&function.parameters);
    let owned: Vec<_> = owned.filter(|(_, parameter)| parameter.role == Role::Owned).map(|(&value, _)| value).collect();
    let mut last_uses = Vec::new();
    for (id, block) in function.blocks.entries() {
        for (at, &copy) in block.insts.iter().enumerate().filter(|&(_, &value)| is_copy(value)) {
            let local = function.base_and_offset(function.insts[copy].args[1]).0;
            let is_own = match function.insts[local].op {
                Op::Slot(slot) => !is_exposed[slot],
                _ => owned.contains(&local),
            };
            if is_own && !types.traits(function.insts[local].ty).has_destructor && finder.is_last_use(local, id, at) {
                last_uses.push((id, at));
            }
        }
    }
    let mut leaves = Leaves::new(function);
    for (block, at) in last_uses.into_iter().rev() {
        make_move(function, types, &mut leaves, block, at);
    }
}

impl<'f> Finder<'f> {
    fn new(function: &'f Function, types: &'f Types) -> Self {
        let mut users = Table::filled(function.insts.len(), Vec::new());
        for value in function.placed() {
            function.insts[value].args.iter().for_each(|&operand| users[operand].push(value));
        }
        for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
            for (&argument, &parameter) in edge.args.iter().zip(&function.blocks[edge.block].parameters) {
                users[argument].push(parameter);
            }
        }
        Self { function, types, users, budget: BUDGET }
    }

    /// The local's address, and all the addresses and blocks that are found from it. `None` if one is kept in memory.
    fn found_from(&mut self, local: Value) -> Option<HashSet<Value>> {
        let (function, mut found, mut pending) = (self.function, HashSet::from([local]), vec![local]);
        while let Some(source) = pending.pop() {
            for &user in &self.users[source] {
                self.budget = self.budget.checked_sub(1)?;
                let inst = &function.insts[user];
                let leads_inside = match inst.op {
                    Op::Store if inst.args[1] == source => return None,
                    Op::Load if let Op::Field { owner: TypeId::VAR, offset } = function.insts[source].op => offset > 0,
                    Op::Load | Op::Unshare | Op::UnshareBox | Op::Primitive(Primitive::PinBlock) => {
                        !self.types.is_scalar(inst.ty) || inst.ty == TypeId::ADDRESS
                    }
                    Op::Parameter => !self.types.is_scalar(function.insts[source].ty),
                    op => op.gives_address() || inst.ty == TypeId::ADDRESS,
                };
                if leads_inside && found.insert(user) {
                    pending.push(user);
                }
            }
        }
        Some(found)
    }

    /// Whether every path from a copy drops or replaces all of the local before it makes any other use of it.
    fn is_last_use(&mut self, local: Value, block: BlockId, at: usize) -> bool {
        let function = self.function;
        let Some(found) = self.found_from(local) else { return false };
        let own_type = function.insts[local].ty;
        let ends_it =
            |inst: &Inst| matches!(inst.op, Op::Drop | Op::Replace) && inst.args[0] == local && inst.ty == own_type;
        if found.contains(&function.insts[function.blocks[block].insts[at]].args[0]) {
            return false;
        }
        let (mut pending, mut seen, mut searched, mut is_ended) = (vec![(block, at + 1)], HashSet::new(), 0, false);
        'paths: while let Some((id, start)) = pending.pop() {
            let block = &function.blocks[id];
            for &value in &block.insts[start..] {
                let inst = &function.insts[value];
                (searched, self.budget) = (searched + 1, self.budget.saturating_sub(1));
                if function.can_raise(value) {
                    pending.extend(block.on_error.filter(|&handler| seen.insert(handler)).map(|handler| (handler, 0)));
                }
                if ends_it(inst) {
                    is_ended = true;
                    continue 'paths;
                } else if searched > MOST_SEARCHED
                    || self.budget == 0
                    || inst.args.iter().any(|operand| found.contains(operand))
                {
                    return false;
                }
            }
            if matches!(block.exit, Exit::Return(_) | Exit::Unwind) {
                return false;
            }
            let next = block.exit.edges().into_iter().map(|edge| edge.block);
            pending.extend(next.filter(|&next| seen.insert(next)).map(|next| (next, 0)));
        }
        is_ended
    }
}

fn make_move(function: &mut Function, types: &Types, leaves: &mut Leaves, block: BlockId, at: usize) {
    let (rest, copy) = (function.blocks[block].insts.split_off(at + 1), function.blocks[block].insts[at]);
    function.insts[copy].op = Op::Move;
    let Inst { ref args, ty, site, .. } = function.insts[copy];
    let mut pending = vec![(args[1], ty)];
    while let Some((address, ty)) = pending.pop() {
        let mut field = |offset, inner| {
            (function.append(block, Op::Field { owner: types.family(ty), offset }, &[address], inner, site), inner)
        };
        match types[ty] {
            Type::Object(class) => {
                let counted = types.classes[class].fields.iter().filter(|part| types.traits(part.ty).is_counted);
                pending.extend(counted.map(|part| field(part.offset, part.ty)));
            }
            Type::Var => pending.extend([0, VAR_PAYLOAD].map(|offset| field(offset, TypeId::INT))),
            _ => {
                let nothing = leaves.get(function, if ty == TypeId::INT { Op::Constant(0) } else { Op::Empty }, ty);
                function.append(block, Op::Store, &[address, nothing], ty, site);
            }
        }
    }
    function.blocks[block].insts.extend(rest);
}
