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

use super::{Divergence, Places, private_slot};
use crate::arith::{Binary, Unary};
use crate::id::{Table, ids};
use crate::ir::{Function, Op, Value};
use crate::loops::Affine;
use crate::types::{TypeId, Types};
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
    pub rivals: Vec<Rivals>,
}

/// A store and another access, which a guard must keep apart.
#[derive(Clone, Copy)]
pub struct Rivals {
    pub store: Touch,
    pub other: Touch,
    /// The other is a load that comes before the store in every round.
    pub is_read_first: bool,
}

/// A touch, and what has been found out about it.
struct Access {
    touch: Touch,
    /// Only a line of addresses has one.
    position: Option<Position>,
    is_in_inner_loop: bool,
    is_direct: bool,
}

/// What the steps of the analysis read.
struct Facts<'f> {
    kernel: &'f Kernel,
    round: &'f Round,
    function: &'f Function,
    divergence: &'f Divergence,
    places: Places<'f>,
}

/// Where a line of addresses lies: the array, the index and the offset in the element.
#[derive(PartialEq, Eq, Hash)]
struct Position(Value, Affine, u32);

impl Update {
    /// How many a round may have.
    pub const MOST: usize = 32;

    pub fn is_checked(self, function: &Function) -> bool {
        function.can_raise(self.operation) || function.can_raise(self.result)
    }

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
                let address = function.insts[update.store].args[0];
                divergence.varies(address) && !divergence.is_line(address) && private_slot(function, address).is_none()
            };
            updates.extend(update.filter(|update| run.contains(&update.load) && is_scattered(update)));
        }
    }
    updates.truncate(Update::MOST);
    updates
}

impl Stores {
    pub fn is_part_of_update(&self, value: Value) -> bool {
        self.updates.iter().any(|update| [update.load, update.operation, update.result, update.store].contains(&value))
    }

    pub fn new(types: &Types, kernel: &Kernel, round: &Round, divergence: &Divergence) -> Result<Self, Obstacle> {
        let function = &round.function;
        let facts =
            &Facts { kernel, round, function, divergence, places: Places::new(function, &kernel.source, types) };
        let mut own = Self {
            updates: if kernel.region.is_none() { find_updates(round, divergence) } else { Vec::new() },
            cells: Table::default(),
            cell_of: HashMap::new(),
            is_volatile: HashSet::new(),
            rivals: Vec::new(),
        };
        let mut accesses = own.collect_accesses(facts)?;
        let mut tangled = Vec::new();
        for store in (0..accesses.len()).filter(|&at| accesses[at].touch.is_store) {
            facts.check_store(&accesses[store])?;
            own.compare_with_others(facts, &accesses, store, &mut tangled);
        }
        for pair in tangled {
            own.untangle(facts, &mut accesses, pair);
        }
        own.make_cells(&accesses);
        facts.check_rows()?;
        Ok(own)
    }

    /// All accesses in their order, but those of the slots that each round has to itself.
    fn collect_accesses(&mut self, facts: &Facts<'_>) -> Result<Vec<Access>, Obstacle> {
        let (round, function, mut accesses) = (facts.round, facts.function, Vec::new());
        let is_private = |address: &Value| private_slot(function, *address).is_some();
        for (block, value) in round.instructions() {
            let inst = &function.insts[value];
            match inst.op {
                Op::Load if self.is_part_of_update(value) => {}
                Op::Load | Op::Store if is_private(&inst.args[0]) => _ = self.is_volatile.insert(value),
                Op::Load | Op::Store => {
                    let touch = Touch { value, address: inst.args[0], is_store: inst.op == Op::Store };
                    accesses.push(facts.access(touch, round.loop_of[block].is_some()));
                }
                Op::Field { .. } | Op::Index { .. } => {}
                _ if inst.args.iter().any(is_private) => return Err(Obstacle::at(function, value, Cause::ChosenPlace)),
                _ => {}
            }
        }
        let mut passed = round.flow.order.iter().flat_map(|&block| function.blocks[block].exit.uses());
        if let Some(address) = passed.find(is_private) {
            return Err(Obstacle::at(function, address, Cause::ChosenPlace));
        }
        for carried in &round.carried {
            if let Some(address) = carried.address {
                accesses.push(facts.access(Touch { value: carried.parameter, address, is_store: true }, false));
            }
        }
        Ok(accesses)
    }

    /// Finds what may be of the same place as one store: its rivals, or if its round owns the place, the accesses that
    /// are *tangled* with it, since a lane cannot tell beforehand whether they are of its cell.
    fn compare_with_others(
        &mut self,
        facts: &Facts<'_>,
        accesses: &[Access],
        at: usize,
        tangled: &mut Vec<[usize; 2]>,
    ) {
        let (function, places, store) = (facts.function, &facts.places, accesses[at].touch);
        for (other_at, access) in accesses.iter().enumerate().filter(|&(other_at, _)| other_at != at) {
            let other = access.touch;
            if function.insts[store.value].ty != function.insts[other.value].ty
                || self.are_updates_alike(function, store.value, other.value)
                || !places.may_be_same(store.address, other.address, function.insts[store.value].ty)
            {
                continue;
            }
            let (positions, is_earlier) = (accesses[at].position.as_ref().zip(access.position.as_ref()), other_at < at);
            if facts.is_owned(store) {
                let is_settled =
                    positions.is_some_and(|(one, other)| one.0 == other.0 && one.1.distance_from(&other.1).is_some());
                let has_same_owner =
                    places.owner(other.address).is_none_or(|owner| Some(owner) == places.owner(store.address));
                if has_same_owner && !is_settled {
                    tangled.push([at, other_at]);
                }
            } else if positions.is_none_or(|(one, other)| one != other) && !(other.is_store && is_earlier) {
                self.rivals.push(Rivals { store, other, is_read_first: is_earlier && !access.is_in_inner_loop });
            }
        }
    }

    /// Such updates may share a place. A checked one tests what the place held before the batch, which an unchecked one
    /// could change by any amount.
    fn are_updates_alike(&self, function: &Function, one: Value, other: Value) -> bool {
        let is_checked =
            |store| self.updates.iter().find(|update| update.store == store).map(|update| update.is_checked(function));
        is_checked(one).is_some() && is_checked(one) == is_checked(other)
    }

    /// Sends both accesses straight to memory, and so every other one of their cells too.
    fn untangle(&mut self, facts: &Facts<'_>, accesses: &mut [Access], pair: [usize; 2]) {
        let [store, other] = pair.map(|at| accesses[at].touch);
        if facts.divergence.is_invariant(other.address) {
            return self.rivals.push(Rivals { store, other, is_read_first: false });
        }
        for at in 0..accesses.len() {
            let position = &accesses[at].position;
            if pair.iter().any(|&with| at == with || (position.is_some() && *position == accesses[with].position)) {
                accesses[at].is_direct = true;
                self.is_volatile.insert(accesses[at].touch.value);
            }
        }
    }

    fn make_cells(&mut self, accesses: &[Access]) {
        let delayed = accesses.iter().filter(|access| !access.is_direct);
        let delayed: Vec<_> = delayed.filter_map(|access| Some((access.touch, access.position.as_ref()?))).collect();
        let mut cells: HashMap<&Position, CellId> = HashMap::new();
        for &(touch, position) in delayed.iter().filter(|(touch, _)| touch.is_store) {
            cells.entry(position).or_insert_with(|| self.cells.push(touch.value));
        }
        self.cell_of =
            delayed.iter().filter_map(|(touch, position)| Some((touch.value, *cells.get(position)?))).collect();
    }
}

impl Facts<'_> {
    fn access(&self, touch: Touch, is_in_inner_loop: bool) -> Access {
        let (element, offset) = self.function.base_and_offset(touch.address);
        let args = &self.function.insts[element].args;
        let position = self
            .divergence
            .is_line(touch.address)
            .then(|| Position(args[0], Affine::of(self.function, args[1]), offset));
        Access { touch, is_direct: position.is_none(), position, is_in_inner_loop }
    }

    /// Whether the place is known to belong to one round.
    fn is_owned(&self, store: Touch) -> bool {
        self.kernel.region.is_some() && !self.divergence.is_invariant(store.address)
    }

    /// Refuses a store whose lanes could not be made in the order of the rounds.
    fn check_store(&self, access: &Access) -> Result<(), Obstacle> {
        let (function, divergence, store) = (self.function, self.divergence, access.touch);
        if self.is_owned(store) && self.places.owner(store.address).is_none() {
            return Err(Obstacle::at(function, store.value, Cause::ChosenPlace));
        }
        let element = &function.insts[function.base_and_offset(store.address).0];
        let is_scatter = matches!(element.op, Op::Element { .. } | Op::Index { .. })
            && divergence.is_invariant(element.args[0])
            && !access.is_in_inner_loop;
        let is_in_order = access.position.is_some()
            || divergence.is_invariant(store.address)
            || (divergence.varies(store.address) && (self.is_owned(store) || is_scatter));
        if is_in_order { Ok(()) } else { Err(Obstacle::at(function, store.value, Cause::Dependence)) }
    }

    /// A delayed store writes back what it does not change, so every slot of its line must be the round's own.
    fn check_rows(&self) -> Result<(), Obstacle> {
        let is_made_first = |value: &Value| self.divergence.is_line(*value) || self.divergence.is_invariant(*value);
        for (_, value) in self.round.instructions() {
            let inst = &self.function.insts[value];
            if matches!(inst.op, Op::CheckRow(_)) && inst.args.iter().all(is_made_first) && !is_made_first(&value) {
                return Err(Obstacle::at(self.function, value, Cause::Dependence));
            }
        }
        Ok(())
    }
}
