//! Which accesses of a round could meet, as far as their types and the origins of their addresses show.

use crate::ir::{Function, Inst, Op, Value};
use crate::types::TypeId;

#[derive(Clone, Copy)]
pub struct Places<'p> {
    round: &'p Function,
    source: &'p Function,
}

impl<'p> Places<'p> {
    /// `source` is the function that the round was cut from, which still shows how its inputs were made.
    pub fn new(round: &'p Function, source: &'p Function) -> Self {
        Self { round, source }
    }

    fn definition(self, value: Value) -> &'p Inst {
        let own = &self.round.insts[value];
        let is_parameter = matches!(own.op, Op::Parameter | Op::PlaceParameter);
        self.source.insts.get(value).filter(|_| is_parameter).unwrap_or(own)
    }

    /// Follows first operands for as long as `leads_on` holds.
    fn trace(self, mut value: Value, leads_on: impl Fn(Op) -> bool) -> Value {
        while leads_on(self.definition(value).op) {
            value = self.definition(value).args[0];
        }
        value
    }

    /// The global or the parameter from which an address is found, through any containers and handles. `None` if a
    /// condition chooses it.
    pub fn owner(self, address: Value) -> Option<Value> {
        use Op::*;
        let is_step =
            |op| matches!(op, Field { .. } | Element { .. } | Index { .. } | Payload | Deref | Follow | Returned);
        let root = self.trace(address, |op| is_step(op) || matches!(op, Load | Unshare | UnshareBox));
        let is_fixed =
            self.definition(root).op.is_leaf() || self.source.blocks[Function::ENTRY].parameters.contains(&root);
        is_fixed.then_some(root)
    }

    /// Whether two loads or stores could be of one place.
    pub fn may_alias(self, one: Value, other: Value) -> bool {
        let [one, other] = [one, other].map(|access| &self.round.insts[access]);
        one.ty == other.ty && self.may_be_same(one.args[0], other.args[0])
    }

    /// The same for two addresses of places of one type. All memory is typed, so two fields are one place only if they
    /// are the same field of the same class.
    pub fn may_be_same(self, one: Value, other: Value) -> bool {
        use Op::*;
        let is_known = |op| matches!(op, Element { .. } | Index { .. } | Payload | Deref | Slot(_) | Global(_));
        let is_field = |op| matches!(op, Field { owner, .. } if owner != TypeId::VOID);
        let [last, other_last] = [one, other].map(|address| self.definition(address).op);
        let parts_differ = match (is_field(last), is_field(other_last)) {
            (true, true) => last != other_last,
            (true, false) => is_known(other_last),
            (false, true) => is_known(last),
            (false, false) => false,
        };
        let in_place = |op| matches!(op, Field { .. } | Index { .. });
        let [root, other_root] = [one, other].map(|address| self.definition(self.trace(address, in_place)).op);
        let roots_differ =
            is_known(root) && is_known(other_root) && (root.is_leaf() || other_root.is_leaf()) && root != other_root;
        let is_private = [one, other].map(|address| self.private_slot(address).is_some());
        !parts_differ && !roots_differ && is_private[0] == is_private[1]
    }

    /// The slot that an address lies in, if each round has that slot to itself.
    pub fn private_slot(self, mut address: Value) -> Option<Value> {
        while let Op::Field { .. } | Op::Index { .. } = self.round.insts[address].op {
            address = self.round.insts[address].args[0];
        }
        matches!(self.round.insts[address].op, Op::Slot(_)).then_some(address)
    }
}
