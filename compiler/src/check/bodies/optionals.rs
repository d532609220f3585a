//! Optionals, and the operators for whatever can be null: `== null`, `??`, `??=`, `?.` and `?[]`.

use super::assign::assign;
use crate::arith::Binary;
use crate::check::calls::convert::FROM_VAR;
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::typed::{Builtin, Expr, ExprKind, Update};
use crate::types::{OPTIONAL_VALUE, Passing, Type, TypeId};

impl<'a> Checker<'a> {
    /// The types of the fields of an optional, or of an enum with payloads.
    pub fn stored_types(&mut self, ty: TypeId) -> Vec<TypeId> {
        if let Some(class) = self.out.types.class_of(ty) {
            self.complete(class);
        }
        self.out.types.parts(ty)
    }

    /// The place of a payload of the type `ty`, in one field of an optional or an enum.
    pub fn payload(&mut self, holder: Expr, field: usize, ty: TypeId) -> Expr {
        let (stored, span) = (self.stored_types(holder.ty)[field], holder.span);
        let place = holder.wrap(|holder| ExprKind::Field(holder, field), stored);
        if stored == ty { place } else { self.index(place, Expr::constant(0, TypeId::INT, span), span) }
    }

    /// The place of an optional's value, which raises if there is none. Anything else stays as it is.
    pub fn value_of(&mut self, expr: Expr) -> Expr {
        match self.out.types.optional_value(expr.ty) {
            Some(ty) => self.payload(expr, OPTIONAL_VALUE, ty),
            None => expr,
        }
    }

    /// The same, through any number of optionals.
    pub fn innermost_value(&mut self, mut expr: Expr) -> Expr {
        while self.out.types.optional_value(expr.ty).is_some() {
            expr = self.value_of(expr);
        }
        expr
    }

    /// An optional of the type `ty` that holds a value, which has been converted.
    pub fn optional_with(&mut self, value: Expr, ty: TypeId) -> Expr {
        let (stored, span) = (self.stored_types(ty), value.span);
        let mut fields = vec![stored_as(value, stored[OPTIONAL_VALUE]), Expr::constant(1, TypeId::BOOL, span)];
        fields.truncate(stored.len());
        Expr::build(fields, ty, span)
    }

    /// Converts an optional to another type that can be null, by converting its value if it has one.
    pub fn convert_optional(&mut self, optional: Expr, to: TypeId) -> Expr {
        let span = optional.span;
        self.with(optional, |checker, optional| {
            let has_value = checker.compare_with_null(Binary::NotEqual, optional.clone());
            let value = checker.value_of(optional);
            Expr::conditional(has_value, checker.convert(value, to), Expr::constant(0, to, span), span)
        })
    }

    /// Reports an operand that is never null.
    pub fn check_nullable(&mut self, operand: &Expr) -> bool {
        let can_be_null = self.out.types.can_be_null(operand.ty);
        if !can_be_null && operand.ty != TypeId::UNKNOWN {
            let message = format!("{} is {}, which is never null", self.quote(operand.span), self.describe(operand));
            self.error(Code::InvalidOperands, operand.span, message);
        }
        can_be_null
    }

    /// `*v` for a `var`, which an optional turns into.
    pub fn non_null(&mut self, var: Expr) -> Expr {
        let span = var.span;
        self.with(var, |checker, var| {
            let fail = Expr::builtin(
                Builtin::Fail,
                vec![Expr::text("cannot use null: the var has no value", span)],
                var.ty,
                span,
            );
            Expr::conditional(checker.compare_with_null(Binary::NotEqual, var.clone()), var, fail, span)
        })
    }

    /// `v.get(key)` on a `var`, as a condition. Like an optional it may hold anything, and only null and `false` are false.
    pub fn has_found(&mut self, found: Expr) -> Expr {
        let span = found.span;
        self.with(found, |checker, found| {
            let held = Expr::builtin(Builtin::Identity, vec![found.clone()], TypeId::INT, span);
            let is_bool = checker.binary(
                Binary::Equal,
                held,
                Expr::constant(TypeId::BOOL.0.into(), TypeId::INT, span),
                TypeId::BOOL,
            );
            let is_set = checker.compare_with_null(Binary::NotEqual, found.clone());
            Expr::conditional(is_bool, checker.convert(found, TypeId::BOOL), is_set, span)
        })
    }

    /// `left ?? right`, where `right` may still be a literal.
    pub fn coalesce(&mut self, left: Expr, right: Expr, span: Span) -> Expr {
        if !self.check_nullable(&left) || any_unknown([&right]) {
            return unknown(span);
        }
        self.with(left, |checker, left| {
            let has_value = checker.compare_with_null(Binary::NotEqual, left.clone());
            let value = checker.value_of(left.clone());
            let wanted = value.ty.as_read();
            let fits = checker.conversion_cost(&right, wanted).is_some_and(|cost| cost <= FROM_VAR);
            let ty = match checker.out.types.optional_value(left.ty) {
                Some(_) if fits => wanted,
                Some(_) if checker.out.types.can_be_null(right.ty) => checker.natural_type(&[&left, &right]),
                // If they have nothing in common, the fallback gets the message.
                Some(_) => checker.common_type(wanted, right.ty).unwrap_or(wanted),
                None => checker.natural_type(&[&left, &right]),
            };
            Expr::conditional(has_value, checker.convert(value, ty), checker.convert(right, ty), span)
        })
    }

    /// `target ??= value`. Unless it `is_dropped`, it gives what the target then holds.
    pub fn assign_if_null(
        &mut self,
        target: &'a ast::Expr,
        value: &'a ast::Expr,
        is_dropped: bool,
        span: Span,
    ) -> Expr {
        let target = self.flexible(target);
        let value = self.expr_as(value, target.ty);
        if !self.check_nullable(&target) || !self.check_target(&target) {
            return unknown(span);
        }
        self.unless_lost(target, |checker, target| checker.store_if_null(target, value, is_dropped, span))
    }

    fn store_if_null(&mut self, target: Expr, value: Expr, is_dropped: bool, span: Span) -> Expr {
        self.repeatable(target, |checker, target| {
            let current = checker.read_for_update(target.clone());
            let is_null = checker.compare_with_null(Binary::Equal, current);
            let stored = checker.store_in(target.clone(), value);
            let store = Expr::conditional(is_null, stored, Expr::nothing(span), span);
            if is_dropped {
                return store;
            }
            let result = checker.value_of(target);
            checker.with(store, |checker, _| checker.as_temporary(result))
        })
    }

    /// The value of a place that is about to be written, so that a map first gets a key that it lacks.
    fn read_for_update(&mut self, target: Expr) -> Expr {
        if !target.path().any(|step| matches!(step.kind, ExprKind::Entry { .. } | ExprKind::DynamicIndex(..))) {
            return target;
        }
        let (ty, span) = (target.ty, target.span);
        let place = self.frame.hidden(ty, Passing::Reference, span);
        let update = Update { target, operand: None, place, action: Expr::nothing(span), gives_old: false };
        Expr::new(ExprKind::Update(Box::new(update)), ty, span)
    }

    /// An assignment that gives nothing.
    fn store_in(&mut self, target: Expr, value: Expr) -> Expr {
        Expr { ty: TypeId::VOID, ..assign(target, value) }
    }

    /// In a chain of members, calls and indexes, the first object before a `?.` or `?[` that is still to be tested.
    pub fn first_untested(&self, chain: &'a ast::Expr) -> Option<&'a ast::Expr> {
        let (mut link, mut first) = (chain, None);
        loop {
            link = match &link.kind {
                ast::ExprKind::Call { callee, .. } => callee,
                ast::ExprKind::Member { object, skips_null, .. } | ast::ExprKind::Index { object, skips_null, .. } => {
                    if self.tested(object).is_some() {
                        return first;
                    }
                    first = if *skips_null { Some(&**object) } else { first };
                    object
                }
                _ => return first,
            };
        }
    }

    fn tested(&self, object: &ast::Expr) -> Option<&Expr> {
        self.frame.tested.iter().find(|tested| tested.0 == object.span).map(|tested| &tested.1)
    }

    /// The object before a `.`, `?.`, `[` or `?[`.
    pub fn link_object(&mut self, object: &'a ast::Expr) -> Expr {
        self.tested(object).cloned().unwrap_or_else(|| self.value(object))
    }

    /// A chain that is skipped from `object` on if that is null. Its links are places, so `unit?.bag.push(x)` writes
    /// the unit's own bag.
    pub fn skipping_chain(&mut self, object: &'a ast::Expr, chain: &'a ast::Expr) -> Expr {
        self.unless_null(object, |checker, value| {
            checker.frame.tested.push((object.span, value));
            let reached = checker.flexible(chain);
            checker.frame.tested.pop();
            reached
        })
    }

    /// `reach` gets an object that is not null.
    fn unless_null(&mut self, object: &'a ast::Expr, reach: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let object = self.value(object);
        let span = object.span;
        // In `unit?.place?.x`, the first test is enough.
        let is_tested = !self.frame.tested.is_empty() && !self.out.types.can_be_null(object.ty);
        if is_tested || matches!(self.out.types[object.ty], Type::Weak(_)) {
            return reach(self, object);
        }
        if !self.check_nullable(&object) {
            return reach(self, unknown(span));
        }
        self.repeatable(object, |checker, object| {
            let is_set = checker.compare_with_null(Binary::NotEqual, object.clone());
            let object = checker.innermost_value(object);
            let reached = reach(checker, object);
            let (reached, ty) = match reached.ty {
                TypeId::UNKNOWN => return reached,
                TypeId::VOID => (reached, TypeId::VOID),
                ty if checker.out.types.can_be_null(ty) => (reached, ty),
                ty => {
                    let ty = checker.optional_of(ty.as_read(), span);
                    (checker.convert(reached, ty), ty)
                }
            };
            Expr::conditional(is_set, reached, Expr::constant(0, ty, span), span)
        })
    }
}

/// A payload as the field of the type `stored` holds it.
pub fn stored_as(payload: Expr, stored: TypeId) -> Expr {
    let span = payload.span;
    if payload.ty == stored { payload } else { Expr::new(ExprKind::List(vec![payload]), stored, span) }
}
