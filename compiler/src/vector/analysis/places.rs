//! Which accesses of a round could meet, as far as their types and the origins of their addresses show.

use crate::ir::{Function, Inst, Op, Value};
use crate::optimize::Locator;
use crate::types::{TypeId, Types};

pub struct Places<'p> {
    round: &'p Function,
    source: &'p Function,
    locator: Locator<'p>,
}

impl<'p> Places<'p> {
    /// `source` is the function that the round was cut from, which still shows how its inputs were made.
    pub fn new(round: &'p Function, source: &'p Function, types: &'p Types) -> Self {
        Self { round, source, locator: Locator::new(source, types) }
    }

    fn definition(&self, value: Value) -> &'p Inst {
        let own = &self.round.insts[value];
        let is_parameter = matches!(own.op, Op::Parameter | Op::PlaceParameter);
        self.source.insts.get(value).filter(|_| is_parameter).unwrap_or(own)
    }

    /// Follows first operands for as long as `leads_on` holds.
    fn trace(&self, mut value: Value, leads_on: impl Fn(Op) -> bool) -> Value {
        while leads_on(self.definition(value).op) {
            value = self.definition(value).args[0];
        }
        value
    }

    /// The global or the parameter from which an address is found, through any containers and handles. `None` if a
    /// condition chooses it.
    pub fn owner(&self, address: Value) -> Option<Value> {
        use Op::*;
        let is_step =
            |op| matches!(op, Field { .. } | Element { .. } | Index { .. } | Payload | Deref | Follow | Returned);
        let root = self.trace(address, |op| is_step(op) || matches!(op, Load | Unshare | UnshareBox));
        let is_fixed =
            self.definition(root).op.is_leaf() || self.source.blocks[Function::ENTRY].parameters.contains(&root);
        is_fixed.then_some(root)
    }

    /// Whether two loads or stores could be of one place.
    pub fn may_alias(&self, one: Value, other: Value) -> bool {
        let [one, other] = [one, other].map(|access| &self.round.insts[access]);
        one.ty == other.ty && self.may_be_same(one.args[0], other.args[0], one.ty)
    }

    /// The same for two addresses of places of one type.
    pub fn may_be_same(&self, one: Value, other: Value, ty: TypeId) -> bool {
        let is_private = [one, other].map(|address| private_slot(self.round, address).is_some());
        let [one, other] =
            [one, other].map(|address| self.locator.locate(&|value| self.definition(value), address, ty));
        is_private[0] == is_private[1] && one.may_be(&other)
    }
}

/// The slot that an address lies in, if each round has that slot to itself.
pub fn private_slot(round: &Function, mut address: Value) -> Option<Value> {
    while let Op::Field { .. } | Op::Index { .. } = round.insts[address].op {
        address = round.insts[address].args[0];
    }
    matches!(round.insts[address].op, Op::Slot(_)).then_some(address)
}
