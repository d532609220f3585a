//! A container that a `var` holds, as the object of a library method that writes it.
//!
//! Such a container is one word of the `var`. A callback, an operator or a destructor could give the `var` another type
//! while the method runs, so the method works on the container in a slot, from which it is put back afterwards.

use super::Lowerer;
use super::cleanup::Cleanup;
use super::place::Place;
use crate::ir::{Access, Op, Primitive, Value};
use crate::typed::{Expr, ExprKind};
use crate::types::{Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub struct TakenOut {
    /// The `var`, or the place that a `var&` names.
    owner: Value,
    owner_type: Value,
    /// Where the container was, and where it is now.
    home: Value,
    slot: Value,
    /// Room for what the `var` holds meanwhile.
    spare: Value,
    ty: TypeId,
}

impl<'p> Lowerer<'p> {
    /// The address to pass for a call's first argument, which is written and lies at `home`.
    pub(super) fn receiver(&mut self, home: Value, arguments: &'p [Expr]) -> Value {
        let (types, ty) = (self.types(), arguments[0].ty);
        let ExprKind::Narrow(owner) = &arguments[0].kind else { return home };
        let is_plain = |&part: &TypeId| {
            types.is_scalar(part) || matches!(types[part], Type::String | Type::Array(_) | Type::Map(..))
        };
        let may_get_callback = arguments[1..].iter().any(|argument| argument.ty == TypeId::VAR);
        if !matches!(types[ty], Type::Array(_) | Type::Map(..))
            || (!may_get_callback && types.reachable(ty, false).iter().all(is_plain))
        {
            return home;
        }
        let owner = self.place(owner, Access::Read);
        let (owner_type, slot, spare) = (self.type_of_place(owner, TypeId::VAR), self.slot(ty), self.slot(ty));
        self.blank(slot, ty);
        self.primitive(Primitive::Swap, &[home, slot], ty);
        self.defer(Cleanup::PutBack(TakenOut { owner: owner.address, owner_type, home, slot, spare, ty }));
        // A callback can still read the `var`, unless a copy of the elements would run their destructors again.
        if may_get_callback && !types.traits(ty).has_destructor {
            self.emit(Op::Copy, &[home, slot], ty);
        }
        slot
    }

    /// If the `var` has been given another type meanwhile, it keeps that value.
    pub(super) fn put_back(&mut self, TakenOut { owner, owner_type, home, slot, spare, ty }: TakenOut) {
        let held = self.held_type(Place { address: owner, wide: Some(owner_type) }, TypeId::VAR);
        let is_same = self.equals(held, ty.0.into());
        self.when(is_same, |lowerer| {
            for operands in [[spare, home], [home, slot], [slot, spare]] {
                lowerer.emit(Op::Move, &operands, ty);
            }
        });
        self.emit(Op::Drop, &[slot], ty);
    }
}
