//! When each store of a batch happens, and which accesses must be shown not to meet.
//!
//! A store to a line of addresses is *delayed*: its *cell* is a variable for the length of the batch, and is written
//! when nothing can bail out any more. Any other store is *direct*: it happens at once, and is logged.
//!
//! `counts[key] += x` may hit one place from several lanes. It is an *update*: the lanes find its addresses and operands,
//! and the batch ends by making all the updates one by one, in the serial loop's order.
//!
//! The rounds of a parallel statement never meet each other's accesses, so only those of one lane matter there. In any
//! other loop, each store and each access that might be of the same place are *rivals*, which a guard keeps apart.

use hashbrown::{HashMap, HashSet};

use super::{Divergence, Places};
use crate::arith::{Binary, Unary};
use crate::id::{Table, ids};
use crate::ir::{Function, Op, Value};
use crate::loops::Affine;
use crate::types::TypeId;
use crate::vector::round::Round;
use crate::vector::{Cause, Kernel, Obstacle};

ids! {
    CellId "cell";
}

/// A load or a store, or a place that the rounds carry as a value.
#[derive(Clone, Copy, PartialEq)]
pub struct Touch {
    pub value: Value,
    pub address: Value,
    pub is_store: bool,
}

/// A load, an operation on what it gives, and a store of the result to the same address.
#[derive(Clone, Copy)]
pub struct Update {
    pub load: Value,
    pub operation: Value,
    /// The check that the result fits a narrow type, or else the operation again.
    pub result: Value,
    pub store: Value,
    pub operand: Value,
}

pub struct Stores {
    pub updates: Vec<Update>,
    /// A store to each cell.
    pub cells: Table<CellId, Value>,
    /// The cell of each load and store that has one.
    pub cell_of: HashMap<Value, CellId>,
    /// The loads that may follow a direct store to their place.
    pub is_volatile: HashSet<Value>,
    /// Each store with another access. The flag says that the other is a load which comes first in every round.
    pub rivals: Vec<(Touch, Touch, bool)>,
}

/// Where a line of addresses lies: the array, the index and the offset in the element.
#[derive(PartialEq, Eq, Hash)]
struct Position(Value, Affine, u32);

const MOST_UPDATES: usize = 32;

impl Update {
    fn of(function: &Function, uses: &Table<Value, u32>, store: Value) -> Option<Self> {
        use Binary::*;
        let (Op::Store, &[address, result]) = (function.insts[store].op, &function.insts[store].args[..]) else {
            return None;
        };
        let is_checked = matches!(function.insts[result].op, Op::Unary(Unary::IntToInt32 | Unary::IntToUint32));
        let operation = if is_checked { function.insts[result].args[0] } else { result };
        let (Op::Binary(kind), &[left, right]) = (function.insts[operation].op, &function.insts[operation].args[..])
        else {
            return None;
        };
        let is_known = match function.insts[store].ty {
            TypeId::INT => matches!(kind, Add | WrapAdd | Subtract | WrapSubtract | Min | Max | Or | Xor),
            TypeId::INT32 | TypeId::UINT32 => is_checked && matches!(kind, Add | WrapAdd),
            TypeId::FLOAT => matches!(kind, FloatAdd | FloatSubtract),
            TypeId::FLOAT32 => matches!(kind, SingleAdd | SingleSubtract),
            _ => false,
        };
        let is_load = |value: Value| function.insts[value].op == Op::Load && function.insts[value].args[0] == address;
        let (load, operand) = if is_load(right) && kind.commutes() { (right, left) } else { (left, right) };
        let is_alone = [load, operation, result].iter().all(|&value| uses[value] == 1);
        (is_known && is_load(load) && is_alone).then_some(Self { load, operation, result, store, operand })
    }
}

/// Those in which no other store comes between the load and the store.
fn find_updates(round: &Round, divergence: &Divergence) -> Vec<Update> {
    let (function, uses, mut updates) = (&round.function, round.function.use_counts(), Vec::new());
    for &block in round.flow.order.iter().filter(|&&block| round.loop_of[block].is_none()) {
        for run in function.blocks[block].insts.split_inclusive(|&value| function.insts[value].op == Op::Store) {
            let update = run.last().and_then(|&last| Update::of(function, &uses, last));
            let is_scattered = |update: &Update| {
                let (address, places) = (function.insts[update.store].args[0], Places::new(function, function));
                divergence.varies(address) && !divergence.is_line(address) && places.private_slot(address).is_none()
            };
            updates.extend(update.filter(|update| run.contains(&update.load) && is_scattered(update)));
        }
    }
    updates.truncate(MOST_UPDATES);
    updates
}

impl Stores {
    pub fn is_part_of_update(&self, value: Value) -> bool {
        self.updates.iter().any(|update| [update.load, update.operation, update.result, update.store].contains(&value))
    }

    pub fn new(kernel: &Kernel, round: &Round, divergence: &Divergence) -> Result<Self, Obstacle> {
        let (function, places) = (&round.function, Places::new(&round.function, &kernel.source));
        let mut own = Self {
            updates: if kernel.region.is_none() { find_updates(round, divergence) } else { Vec::new() },
            cells: Table::default(),
            cell_of: HashMap::new(),
            is_volatile: HashSet::new(),
            rivals: Vec::new(),
        };
        let (mut touches, mut looping) = (Vec::new(), HashSet::new());
        for (block, value) in round.instructions() {
            let inst = &function.insts[value];
            let leaks_slot = |&arg: &Value| places.private_slot(arg).is_some();
            match inst.op {
                Op::Load if own.is_part_of_update(value) => {}
                Op::Load | Op::Store if leaks_slot(&inst.args[0]) => _ = own.is_volatile.insert(value),
                Op::Load | Op::Store => {
                    touches.push(Touch { value, address: inst.args[0], is_store: inst.op == Op::Store })
                }
                Op::Field { .. } | Op::Index { .. } => {}
                _ if inst.args.iter().any(leaks_slot) => return Err(Obstacle::at(function, value, Cause::ChosenPlace)),
                _ => {}
            }
            if round.loop_of[block].is_some() {
                looping.insert(value);
            }
        }
        let mut passed = round.flow.order.iter().flat_map(|&block| function.blocks[block].exit.uses());
        if let Some(address) = passed.find(|&value| places.private_slot(value).is_some()) {
            return Err(Obstacle::at(function, address, Cause::ChosenPlace));
        }
        let carried = round.carried.iter().filter_map(|carried| Some((carried.parameter, carried.address?)));
        touches.extend(carried.map(|(value, address)| Touch { value, address, is_store: true }));

        let position = |touch: &Touch| {
            let (element, offset) = function.base_and_offset(touch.address);
            let args = &function.insts[element].args;
            divergence.is_line(touch.address).then(|| Position(args[0], Affine::of(function, args[1]), offset))
        };
        let positions: Vec<_> = touches.iter().map(position).collect();
        let mut is_direct: Vec<_> = positions.iter().map(Option::is_none).collect();
        let mut tangled = Vec::new();
        for (at, store) in touches.iter().enumerate().filter(|(_, touch)| touch.is_store) {
            let is_fixed = divergence.is_invariant(store.address);
            let is_owned = kernel.region.is_some() && !is_fixed;
            let (element, _) = function.base_and_offset(store.address);
            let is_scatter = matches!(function.insts[element].op, Op::Element { .. } | Op::Index { .. })
                && divergence.is_invariant(function.insts[element].args[0])
                && !looping.contains(&store.value);
            if is_owned && places.owner(store.address).is_none() {
                return Err(Obstacle::at(function, store.value, Cause::ChosenPlace));
            } else if is_direct[at] && !is_fixed && !(divergence.varies(store.address) && (is_owned || is_scatter)) {
                return Err(Obstacle::at(function, store.value, Cause::Dependence));
            }
            for (other_at, other) in touches.iter().enumerate().filter(|&(other_at, _)| other_at != at) {
                let has_same_type = function.insts[store.value].ty == function.insts[other.value].ty;
                let are_updates = own.is_part_of_update(store.value) && own.is_part_of_update(other.value);
                if !has_same_type || are_updates || !places.may_be_same(store.address, other.address) {
                    continue;
                }
                let pair = positions[at].as_ref().zip(positions[other_at].as_ref());
                if is_owned {
                    let is_settled =
                        pair.is_some_and(|(one, other)| one.0 == other.0 && one.1.distance_from(&other.1).is_some());
                    let has_same_owner =
                        places.owner(other.address).is_none_or(|owner| Some(owner) == places.owner(store.address));
                    if has_same_owner && !is_settled {
                        tangled.push((at, other_at));
                    }
                } else if pair.is_none_or(|(one, other)| one != other) && !(other.is_store && other_at < at) {
                    let comes_first = !other.is_store && other_at < at && !looping.contains(&other.value);
                    own.rivals.push((*store, *other, comes_first));
                }
            }
        }
        // Once one access goes straight to memory, so must every other that could be of its place.
        while let Some((store, other)) = tangled.pop() {
            if divergence.is_invariant(touches[other].address) {
                own.rivals.push((touches[store], touches[other], false));
                continue;
            }
            for (at, touch) in touches.iter().enumerate() {
                let shares_cell =
                    |with: usize| at == with || (positions[at].is_some() && positions[at] == positions[with]);
                if shares_cell(store) || shares_cell(other) {
                    is_direct[at] = true;
                    own.is_volatile.insert(touch.value);
                }
            }
        }
        let mut cells: HashMap<&Position, CellId> = HashMap::new();
        let delayed = || touches.iter().zip(&positions).zip(&is_direct).filter(|(_, is_direct)| !**is_direct);
        for ((touch, position), _) in delayed().filter(|((touch, _), _)| touch.is_store) {
            if let Some(position) = position {
                cells.entry(position).or_insert_with(|| own.cells.push(touch.value));
            }
        }
        own.cell_of = delayed()
            .filter_map(|((touch, position), _)| Some((touch.value, *cells.get(position.as_ref()?)?)))
            .collect();
        // A delayed store writes back what it does not change, so every slot of its line must be the round's own.
        let is_late_row_check = |&(_, value): &(_, Value)| {
            let inst = &function.insts[value];
            let is_made_first = divergence.is_line(value) || divergence.is_invariant(value);
            let could_be_first = inst.args.iter().all(|&arg| divergence.is_line(arg) || divergence.is_invariant(arg));
            matches!(inst.op, Op::CheckRow(_)) && could_be_first && !is_made_first
        };
        match round.instructions().find(is_late_row_check) {
            Some((_, value)) => Err(Obstacle::at(function, value, Cause::Dependence)),
            None => Ok(own),
        }
    }
}
