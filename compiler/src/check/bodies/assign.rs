//! Assignment in all its forms. Whether the target is `const` is judged later, with every other write.

use super::operators::method_name;
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator};
use crate::typed::{Builtin, Callee, Expr, ExprKind, Update};
use crate::types::{Passing, Type, TypeId};

impl<'a> Checker<'a> {
    /// Reports a target whose change nobody could see.
    pub fn check_target(&mut self, target: &Expr) -> bool {
        if target.ty == TypeId::UNKNOWN || self.is_lasting(target) || self.is_in_temporary_var(target) {
            return target.ty != TypeId::UNKNOWN;
        }
        let quoted = self.quote(target.span);
        match self.as_known(target.root()) {
            Some(_) => {
                self.error(Code::NotWritable, target.span, format!("{quoted} is a constant, and cannot be written"))
            }
            None if self.out.types.is_tuple(target.ty) && self.is_literal(target) => {
                let hint = "write auto [a, b] = t to declare names for the parts, or swap(a, b)";
                self.error_with_hint(Code::NotWritable, target.span, "a tuple of places cannot be assigned to", hint)
            }
            None => {
                let hint = "write a variable, a field or an element; a function gives a place only if it returns T&";
                self.error_with_hint(
                    Code::NotWritable,
                    target.span,
                    format!("{quoted} is a temporary, so writing it would change nothing"),
                    hint,
                )
            }
        };
        false
    }

    pub fn assignment(&mut self, target: &'a ast::Expr, value: &'a ast::Expr) -> Expr {
        let target = self.flexible(target);
        let value = self.expr_as(value, target.ty);
        if let Some(stored) = self.store_packed(&target, std::slice::from_ref(&value)) {
            return stored;
        }
        if let Some(stored) = self.store_property(&target, |_, _| value.clone()) {
            return stored;
        }
        if !self.check_target(&target) {
            return unknown(target.span);
        }
        self.unless_lost(target, |_, target| assign(target, value))
    }

    /// A library class that packs its elements has no place for `[]` to give, so it has a method that stores one.
    /// That takes the index, and then `operands`.
    fn store_packed(&mut self, target: &Expr, operands: &[Expr]) -> Option<Expr> {
        let ExprKind::Call(Callee::Function(function), arguments, _) = &target.kind else { return None };
        let (function, [object, index]) = (&self.out.functions[*function], &arguments[..]) else { return None };
        if function.item != Some(LanguageItem::PackedElement) {
            return None;
        }
        let setter = self.marked_method(object.ty, LanguageItem::StoreElement, target.span)?;
        let is_lasting = self.check_target(object);
        let arguments = [index].into_iter().chain(operands).cloned().collect();
        let stored = self.method_call(object.clone(), &setter, &[], arguments);
        Some(if is_lasting { stored } else { unknown(target.span) })
    }

    pub fn compound(
        &mut self,
        operator: BinaryOperator,
        target: &'a ast::Expr,
        value: &'a ast::Expr,
        span: Span,
    ) -> Expr {
        let (target, operand) = (self.flexible(target), self.argument(value));
        let operand = self.beside(value, operand, target.ty);
        let operand = self.settle(operand);
        self.update(operator, target, operand, false, span)
    }

    pub fn increment(&mut self, operator: BinaryOperator, target: &'a ast::Expr, gives_old: bool, span: Span) -> Expr {
        let target = self.flexible(target);
        let is_number = matches!(
            self.out.types[target.ty.as_read()],
            Type::Int | Type::Uint64 | Type::Char | Type::Float | Type::Float32
        );
        if !is_number && !matches!(target.ty, TypeId::VAR | TypeId::UNKNOWN) {
            let symbol = operator.symbol().repeat(2);
            return self.error(
                Code::InvalidOperands,
                span,
                format!("'{symbol}' cannot be applied to {}", self.describe(&target)),
            );
        }
        self.update(operator, target, Expr::constant(1, TypeId::INT, span), gives_old, span)
    }

    fn update(&mut self, operator: BinaryOperator, target: Expr, operand: Expr, gives_old: bool, span: Span) -> Expr {
        if let BinaryOperator::BitAnd | BinaryOperator::BitOr | BinaryOperator::BitXor = operator
            && target.ty == TypeId::BOOL
        {
            let symbol = Expr::constant(operator.symbol().as_bytes()[0].into(), TypeId::CHAR, span);
            if let Some(stored) = self.store_packed(&target, &[operand.clone(), symbol]) {
                return stored;
            }
        }
        let combine = |checker: &mut Self, current| checker.operate(operator, current, operand.clone(), span);
        if let Some(stored) = self.store_property(&target, combine) {
            return stored;
        }
        if !self.check_target(&target) || any_unknown([&operand]) {
            return unknown(span);
        }
        self.unless_lost(target, |checker, target| checker.update_place(operator, target, operand, gives_old, span))
    }

    fn update_place(
        &mut self,
        operator: BinaryOperator,
        target: Expr,
        operand: Expr,
        gives_old: bool,
        span: Span,
    ) -> Expr {
        let ty = target.ty;
        let place = self.frame.hidden(ty, Passing::Reference, target.span);
        self.frame.locals[place].is_wide = self.out.is_wide(&target, &self.frame.locals);
        let (value, operand) = match self.as_known(&operand) {
            Some(constant) => (constant, None),
            None => {
                self.warn_of_int_division(&operand, ty);
                let local = self.frame.hidden(operand.ty, Passing::ConstReference, operand.span);
                (self.frame.read(local, operand.span), Some((local, operand)))
            }
        };
        let current = self.frame.read(place, target.span);
        let method = method_name(&format!("{}=", operator.symbol()), span);
        let action = if ty == TypeId::STRING && operator == BinaryOperator::Add {
            Expr::builtin(Builtin::Append, vec![current, value], TypeId::VOID, span)
        } else if (self.out.types.class_of(ty).is_some() && self.has_method(ty, &method.text))
            || self.free_operator(&method.text, &[current.clone(), value.clone()]).is_some()
        {
            self.call_operator(&method, vec![current, value])
        } else {
            let combined = self.operate(operator, current.clone(), value, span);
            let is_narrowed = ty == TypeId::CHAR && combined.ty == TypeId::INT;
            assign(current, if is_narrowed { self.cast(combined, ty, span) } else { self.convert(combined, ty) })
        };
        Expr::new(ExprKind::Update(Box::new(Update { target, operand, place, action, gives_old })), ty, span)
    }
}

pub fn assign(target: Expr, value: Expr) -> Expr {
    let (ty, span) = (target.ty, target.span.to(value.span));
    Expr::new(ExprKind::Assign(Box::new(target), Box::new(value)), ty, span)
}
