//! What an object is at run time: `x is T`, `cast<T&>(place)`, and `this` as a handle.

use crate::arith::Binary;
use crate::check::declarations::lookup::Wanted;
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::resolve::{Symbol, this_name};
use crate::source::Span;
use crate::syntax::ast;
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{ClassId, Type, TypeId};

impl<'a> Checker<'a> {
    /// `value is T`, or `value is E::member` for an enum with payloads.
    pub fn type_test(&mut self, value: &'a ast::Expr, path: &ast::Path, span: Span) -> Expr {
        let (value, scope) = (self.value(value), self.frame.scope);
        let (Some(symbol), Some(last)) = (self.resolve_path(scope, path, Wanted::Type), path.segments.last()) else {
            return unknown(span);
        };
        let (ty, tag) = match symbol {
            Symbol::Member(class, tag) => (self.out.types.classes[class].object, Some(tag)),
            _ => (self.symbol_type(scope, &symbol, last).as_read(), None),
        };
        if any_unknown([&value]) || ty == TypeId::UNKNOWN {
            return unknown(span);
        }
        if matches!(self.out.types[ty], Type::Shared(_) | Type::Weak(_)) || self.out.types.optional_value(ty).is_some()
        {
            let message =
                format!("'is' looks through a handle or an optional, so it cannot test for {}", self.type_name(ty));
            return self.error_with_hint(Code::InvalidType, path.span, message, "name the type that lies inside");
        }
        self.repeatable(value, |checker, value| checker.is_a(value, (ty, tag), span))
    }

    /// `value` can be found any number of times.
    fn is_a(&mut self, value: Expr, (ty, tag): (TypeId, Option<usize>), span: Span) -> Expr {
        let answer = |is_so: bool| Expr::constant(is_so.into(), TypeId::BOOL, span);
        let inner = match self.out.types[value.ty] {
            Type::Weak(object) => {
                let handle =
                    Expr::builtin(Builtin::Lock, vec![value], self.out.types.intern(Type::Shared(object)), span);
                return self.repeatable(handle, |checker, handle| checker.is_a(handle, (ty, tag), span));
            }
            Type::Shared(_) => Some(self.object_of(value.clone())),
            _ if self.out.types.optional_value(value.ty).is_some() => Some(self.value_of(value.clone())),
            _ => None,
        };
        if let Some(inner) = inner {
            let (is_set, is_so) =
                (self.compare_with_null(Binary::NotEqual, value.clone()), self.is_a(inner, (ty, tag), span));
            return Expr::conditional(is_set, is_so, answer(false), span);
        }
        let (value, wanted) = (self.object_of(value), self.out.types.class(ty).map_or(ty, |class| class.object));
        let is_so = match value.ty.as_read() {
            own if (own == wanted || wanted == TypeId::VAR) && self.out.types.can_be_null(own) => {
                self.compare_with_null(Binary::NotEqual, value.clone())
            }
            own if own == wanted || wanted == TypeId::VAR || self.is_subtype(own, wanted) => answer(true),
            own if own == TypeId::VAR || self.is_subtype(wanted, own) => self.holds(value.clone(), wanted, span),
            _ => return answer(false),
        };
        let Some(tag) = tag else { return is_so };
        let member = self.convert(value, ty);
        let (own, tag) = (self.tag_of(member), Expr::constant(tag as u64, TypeId::INT, span));
        Expr::conditional(is_so, self.binary(Binary::Equal, own, tag, TypeId::BOOL), answer(false), span)
    }

    /// The test at run time. An element of a narrow type is an int once it has been read.
    fn holds(&mut self, value: Expr, wanted: TypeId, span: Span) -> Expr {
        let value = if wanted == TypeId::INT { self.as_temporary(value) } else { value };
        let own = Expr::builtin(Builtin::HeldType, vec![value], TypeId::INT, span);
        let id = Expr::constant(wanted.0.into(), TypeId::INT, span);
        match self.out.types.class_of(wanted) {
            Some(_) => Expr::builtin(Builtin::Derives, vec![own, id], TypeId::BOOL, span),
            None => self.binary(Binary::Equal, own, id, TypeId::BOOL),
        }
    }

    /// `cast<T&>(place)`
    pub fn cast_place(&mut self, place: Expr, to: TypeId, span: Span) -> Expr {
        if any_unknown([&place]) || to == TypeId::UNKNOWN {
            return unknown(span);
        }
        let place = self.settle(place);
        if place.ty == to {
            return place;
        }
        let (from, inner) = (self.describe(&place), self.innermost_value(place));
        let object = self.object_of(inner);
        let wanted =
            self.out.types.class(to).filter(|_| self.out.types.optional_value(to).is_none()).map(|class| class.object);
        match wanted {
            Some(wanted) if object.ty == wanted => self.whole(object),
            Some(wanted)
                if object.ty == TypeId::VAR
                    || self.is_subtype(wanted, object.ty)
                    || self.is_subtype(object.ty, wanted) =>
            {
                self.whole(Expr::new(ExprKind::Downcast(Box::new(object)), wanted, span))
            }
            _ => {
                let hint = "cast<T&> gives an instance as a class that derives from its own; cast<T> makes a copy";
                self.error_with_hint(
                    Code::TypeMismatch,
                    span,
                    format!("cannot cast {from} to {}&", self.type_name(to)),
                    hint,
                )
            }
        }
    }

    /// The class of an expression that is the `this` of the method being checked.
    pub fn class_of_this(&self, expr: &Expr) -> Option<ClassId> {
        let mut steps = expr.path().skip_while(|step| matches!(step.kind, ExprKind::Whole(_) | ExprKind::Deref(_)));
        let ExprKind::Local(local) = steps.next()?.kind else { return None };
        self.out.types.class_of(expr.ty).filter(|_| self.frame.find(&this_name(expr.span).text) == Some(local))
    }

    /// A `shared_ptr` to `this`, whose class that is.
    pub fn own_handle(&mut self, this: Expr, class: ClassId) -> Expr {
        self.ask_for_handle(this, class, true)
    }

    /// What a `const` coroutine gets for an object that is not behind a handle: a handle to a copy. Only at run time is
    /// it known whether `this` is such an object.
    pub fn handle_for_reading(&mut self, object: Expr) -> Expr {
        let (span, ty) = (object.span, self.out.types.intern(Type::Shared(object.ty)));
        let copy = object.clone().wrap(ExprKind::Allocate, ty);
        let Some(class) = self.class_of_this(&object) else { return copy };
        let own = self.ask_for_handle(object, class, false);
        self.coalesce(own, copy, span)
    }

    /// Unless it `is_required`, the handle is null if the object was not made by `new`.
    fn ask_for_handle(&mut self, this: Expr, class: ClassId, is_required: bool) -> Expr {
        let (span, object) = (this.span, self.object_of(this));
        if let ExprKind::Deref(handle) = object.kind {
            return *handle;
        }
        let types = &mut self.out.types;
        let root = types.root_of(class);
        types.classes[root].lends_this = true;
        let ty = types.intern(Type::Shared(object.ty));
        Expr::builtin(
            Builtin::OwnHandle,
            vec![object, Expr::constant(is_required.into(), TypeId::BOOL, span)],
            ty,
            span,
        )
    }
}
