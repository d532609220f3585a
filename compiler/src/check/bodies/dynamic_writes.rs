//! Writes into the `var` that a call gives, as in `units.front().hp = 0`.
//!
//! That `var` is a temporary, so the write is lost unless it goes through a handle. Only the running script can tell
//! whether it does, so it tests each value on the way, and raises if none is a handle.

use crate::check::Checker;
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::TypeId;

impl Checker<'_> {
    /// Whether a place lies in a temporary `var`, or behind a handle that one may hold.
    pub fn is_in_temporary_var(&self, place: &Expr) -> bool {
        !self.is_lasting(place) && place.path().any(|step| matches!(step.kind, ExprKind::DynamicField(..)))
    }

    /// `write` gets the target, and gives the code that writes it.
    pub fn unless_lost(&mut self, target: Expr, write: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        if !self.is_in_temporary_var(&target) {
            return write(self, target);
        }
        let span = target.span;
        let message =
            format!("{} is part of a copy that a call gave, so writing it would change nothing", self.quote(span));
        self.repeatable(target, |checker, target| {
            let fail = Expr::builtin(Builtin::Fail, vec![Expr::text(message, span)], TypeId::VOID, span);
            let test = Expr::conditional(checker.is_behind_handle(&target), Expr::nothing(span), fail, span);
            let written = write(checker, target);
            checker.with(test, |_, _| written)
        })
    }

    /// Tests the values on the way to a place, the outermost first. The place must be repeatable.
    pub fn is_behind_handle(&self, place: &Expr) -> Expr {
        let (span, mut is_behind) = (place.span, Expr::constant(0, TypeId::BOOL, place.span));
        for step in place.path().skip(1).filter(|step| step.ty == TypeId::VAR) {
            let held = Expr::builtin(Builtin::Identity, vec![step.clone()], TypeId::INT, span);
            let is_handle = Expr::builtin(Builtin::IsHandle, vec![held], TypeId::BOOL, span);
            is_behind = Expr::conditional(is_handle, Expr::constant(1, TypeId::BOOL, span), is_behind, span);
        }
        is_behind
    }
}
