//! Writes to a `var` that is a copy, as in `units.front().hp = 0`.
//!
//! Such a write is lost unless it goes through a handle. Only the running script can tell whether it does, so it tests
//! each value on the way, and raises if none is a handle.

use crate::check::Checker;
use crate::source::Span;
use crate::typed::{Builtin, Callee, Expr, ExprKind, LocalId, is_same};
use crate::types::{Passing, Type, TypeId, Types};

/// What the object of a method is, if it ends with the statement.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Temporary {
    /// A copy of what a container holds, as `front` and `get` give.
    Element,
    /// It may be a new instance, which a method may well change in the course of some other work.
    Other,
}

impl Temporary {
    /// Whether it is a mistake to change one that holds this type.
    pub fn loses_writes(self, types: &Types, ty: TypeId) -> bool {
        self == Self::Element
            || matches!(types[ty], Type::Array(_) | Type::Map(..))
            || types.structure(ty).is_container()
    }
}

impl Checker<'_> {
    pub fn temporary_of(&mut self, object: &Expr) -> Option<Temporary> {
        if self.is_tested_copy(object.owner()) {
            return Some(Temporary::Element);
        }
        if self.is_lasting(object) {
            return None;
        }
        let containers =
            [self.out.types.array(TypeId::VAR), self.out.types.intern(Type::Map(TypeId::STRING, TypeId::VAR))];
        let is_element = self
            .dynamic_method_name(object.root())
            .is_some_and(|name| containers.into_iter().any(|ty| self.has_method(ty, &name)));
        Some(if is_element { Temporary::Element } else { Temporary::Other })
    }

    /// Whether it is the hidden local into which a `?.` has put a value.
    fn is_tested_copy(&self, object: &Expr) -> bool {
        let ExprKind::Local(local) = object.kind else { return false };
        let local = &self.frame.locals[local];
        local.passing == Passing::Value
            && local.name.is_empty()
            && self.frame.tested.iter().any(|tested| is_same(&tested.1, object))
    }

    /// A table's function gets copies of the arguments. Makes const those that its call binds references to, and tells
    /// whether there are any.
    pub fn protect_copied_arguments(&mut self, call: &Expr, receiver: LocalId) -> bool {
        let (parameters, arguments) = match &call.kind {
            ExprKind::Call(Callee::Function(function), arguments, _) => (self.parameters_of(*function), arguments),
            ExprKind::Call(Callee::Dispatch(table), arguments, _) => {
                (self.out.dispatches[*table].parameters.clone(), arguments)
            }
            _ => return false,
        };
        let mut has_any = false;
        for (argument, (_, passing)) in arguments.iter().zip(parameters) {
            if let (&ExprKind::Local(local), Passing::Reference) = (&argument.kind, passing)
                && local != receiver
            {
                self.frame.locals[local].is_const = true;
                has_any = true;
            }
        }
        has_any
    }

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
            let test =
                Expr::conditional(checker.has_handle(target.path().skip(1), span), Expr::nothing(span), fail, span);
            let written = write(checker, target);
            checker.with(test, |_, _| written)
        })
    }

    /// Tests the values on the way to a place, the outermost first. The place must be repeatable.
    pub fn has_handle<'e>(&self, steps: impl Iterator<Item = &'e Expr>, span: Span) -> Expr {
        let mut is_behind = Expr::constant(0, TypeId::BOOL, span);
        for step in steps.filter(|step| step.ty == TypeId::VAR) {
            let held = Expr::builtin(Builtin::Identity, vec![step.clone()], TypeId::INT, span);
            let is_handle = Expr::builtin(Builtin::IsHandle, vec![held], TypeId::BOOL, span);
            is_behind = Expr::conditional(is_handle, Expr::constant(1, TypeId::BOOL, span), is_behind, span);
        }
        is_behind
    }
}
