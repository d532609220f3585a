//! Unary and binary operators, and the folding of constant ones.

use crate::arith::{Binary, Unary};
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::resolve::Symbol;
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator as Operator, Name, UnaryOperator};
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{Type, TypeId};

pub fn method_name(symbol: &str, span: Span) -> Name {
    Name { text: format!("operator{symbol}"), span }
}

/// The operator that a script writes for this one, and its operands in the order that that takes.
fn as_written<'e>(operator: Operator, left: &'e Expr, right: &'e Expr) -> (&'static str, [&'e Expr; 2]) {
    match operator {
        Operator::NotEqual => ("==", [left, right]),
        Operator::GreaterEqual => ("<", [left, right]),
        Operator::Greater | Operator::LessEqual => ("<", [right, left]),
        _ => (operator.symbol(), [left, right]),
    }
}

fn is_comparison(operator: Operator) -> bool {
    Binary::of(operator, false).is_some_and(|(operation, _)| operation.is_comparison())
}

impl<'a> Checker<'a> {
    /// An operation whose constant operand does not make it raise is done at once.
    pub fn unary(&self, operation: Unary, operand: Expr, ty: TypeId) -> Expr {
        match operand.as_constant().map(|word| operation.apply(word)) {
            _ if operand.ty == TypeId::UNKNOWN => operand,
            Some(Ok(word)) => Expr::constant(word, ty, operand.span),
            _ => operand.wrap(|operand| ExprKind::Unary(operation, operand), ty),
        }
    }

    pub fn binary(&self, operation: Binary, left: Expr, right: Expr, ty: TypeId) -> Expr {
        self.ordered((operation, false), left, right, ty)
    }

    fn ordered(&self, (operation, is_reversed): (Binary, bool), left: Expr, right: Expr, ty: TypeId) -> Expr {
        let span = left.span.to(right.span);
        let words = left.as_constant().zip(right.as_constant());
        match words.map(|(a, b)| if is_reversed { operation.apply(b, a) } else { operation.apply(a, b) }) {
            _ if any_unknown([&left, &right]) => unknown(span),
            Some(Ok(word)) => Expr::constant(word, ty, span),
            _ if is_reversed => Expr::new(ExprKind::Reversed(operation, Box::new(left), Box::new(right)), ty, span),
            _ => Expr::new(ExprKind::Binary(operation, Box::new(left), Box::new(right)), ty, span),
        }
    }

    fn not(&mut self, test: Expr) -> Expr {
        let test = self.truth(test);
        self.unary(Unary::Not, test, TypeId::BOOL)
    }

    pub fn unary_expr(&mut self, operator: UnaryOperator, operand: &'a ast::Expr, span: Span) -> Expr {
        use UnaryOperator::*;
        match operator {
            PreIncrement | PostIncrement => {
                return self.increment(Operator::Add, operand, operator == PostIncrement, span);
            }
            PreDecrement | PostDecrement => {
                return self.increment(Operator::Subtract, operand, operator == PostDecrement, span);
            }
            _ => {}
        }
        let (is_this, value) = (operand.kind == ast::ExprKind::This, self.value(operand));
        let (ty, name) = (value.ty, method_name(operator.symbol(), span));
        let is_free = self.free_operator(&name.text, std::slice::from_ref(&value)).is_some();
        let is_optional = self.out.types.optional_value(ty).is_some();
        // `a ** b` is read as `a * (*b)`.
        let before = self.sources.text(Span { start: span.start.saturating_sub(1), ..span });
        let is_power = before.starts_with("**");
        match (operator, &self.out.types[ty]) {
            (_, Type::Unknown) => value,
            (Negate | BitNot | Not, _) if is_free => self.call_operator(&name, vec![value]),
            (Dereference, _) if is_this => value,
            (Dereference, Type::Object(_)) if is_optional => self.value_of(value),
            (Not, Type::Object(_)) if is_optional => self.not(value),
            (Dereference, Type::Var) if !is_power => self.non_null(value),
            (Dereference, Type::Shared(_)) => self.whole(self.object_of(value)),
            (Negate, Type::Int | Type::Char | Type::Enum(_)) => {
                self.unary(Unary::Negate, Expr { span, ..value }, TypeId::INT)
            }
            (BitNot, Type::Int | Type::Char | Type::Enum(_)) => self.unary(Unary::Complement, value, TypeId::INT),
            (Plus, Type::Int | Type::Char | Type::Enum(_)) => self.unary(Unary::Reinterpret, value, TypeId::INT),
            (Negate | BitNot, Type::Uint64) => self.unsigned_unary(operator == Negate, value),
            (Negate, Type::Float | Type::Float32) => self.unary(Unary::FloatNegate, value, ty),
            (Plus, Type::Uint64 | Type::Float | Type::Float32 | Type::Var) => self.as_temporary(value),
            (Negate | BitNot, Type::Var) => {
                let methods = self.selector(&name.text, 0, true);
                value.wrap(|operand| ExprKind::DynamicUnary { operator, operand, methods }, TypeId::VAR)
            }
            (Negate | BitNot | Not, Type::Object(_) | Type::Boxed(_)) => {
                self.method_call(value, &name, &[], Vec::new())
            }
            (Not, _) => self.not(value),
            (Dereference, _) if is_power => self.error_with_hint(
                Code::UnsupportedSyntax,
                span,
                "there is no '**'",
                "write math::pow(a, b), or 1 << n for a power of two",
            ),
            _ => self.error(
                Code::InvalidOperands,
                span,
                format!("'{}' cannot be applied to {}", operator.symbol(), self.describe(&value)),
            ),
        }
    }

    pub fn binary_expr(&mut self, operator: Operator, left: &'a ast::Expr, right: &'a ast::Expr, span: Span) -> Expr {
        if let Operator::And | Operator::Or = operator {
            let (left, right) = (self.condition(left), self.condition(right));
            let decided = Expr::constant(u64::from(operator == Operator::Or), TypeId::BOOL, span);
            return match (left.as_constant().and(right.as_constant()), operator) {
                (Some(_), Operator::And) => self.binary(Binary::And, left, right, TypeId::BOOL),
                (Some(_), _) => self.binary(Binary::Or, left, right, TypeId::BOOL),
                (None, Operator::And) => Expr::conditional(left, right, decided, span),
                (None, _) => Expr::conditional(left, decided, right, span),
            };
        }
        let (a, b) = (self.argument(left), self.argument(right));
        if operator == Operator::Coalesce {
            let a = self.settle(a);
            return self.coalesce(a, b, span);
        }
        let a = self.beside(left, a, b.ty);
        let b = self.beside(right, b, a.ty);
        self.operate(operator, a, b, span)
    }

    /// Lets a literal take its type from the other operand.
    pub fn beside(&mut self, spelled: &ast::Expr, operand: Expr, other: TypeId) -> Expr {
        let adapts = if self.is_literal(&operand) {
            let inner = self.out.types.optional_value(other).unwrap_or(other);
            (self.out.types.element_of(inner).is_some() || self.out.types.is_tuple(inner))
                && !self.is_unsettled(other)
                && self.conversion_cost(&operand, other).is_some()
                || matches!(other, TypeId::VAR | TypeId::UNKNOWN)
        } else {
            match self.out.types.optional_value(other).unwrap_or(other) {
                _ if self.out.types.is_handle(other) => self.class_of_this(&operand).is_some(),
                TypeId::FLOAT32 => matches!(spelled.kind, ast::ExprKind::Float(_)),
                TypeId::UINT64 => other != TypeId::UINT64 && self.fits_unsigned(&operand),
                _ => false,
            }
        };
        if adapts { self.convert(operand, other) } else { operand }
    }

    pub fn operate(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        let (left, right) = (self.settle(left), self.settle(right));
        let (a, b) = (left.ty, right.ty);
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let result = if any_unknown([&left, &right]) {
            unknown(span)
        } else if let Some(name) = self.operator_function(operator, &left, &right) {
            self.overloaded(operator, &Name { text: name, span }, left, right)
        } else if [a, b].contains(&TypeId::UINT64) && self.is_number(a) && self.is_number(b) {
            self.unsigned_binary(operator, left, right, span)
        } else if let Some(ty) = self.arithmetic_type(operator, a, b) {
            self.arithmetic(operator, left, right, ty)
        } else if is_equality && (a == TypeId::NULL || b == TypeId::NULL) {
            self.null_test(operator, left, right)
        } else if let Some(name) = self.operator_method(operator, &left, &right) {
            self.overloaded(operator, &Name { text: name, span }, left, right)
        } else if operator == Operator::Add && (a == TypeId::STRING || b == TypeId::STRING) {
            self.join(vec![(left, None), (right, None)], span)
        } else if (a == TypeId::VAR || b == TypeId::VAR) && !is_equality {
            self.dynamic_binary(operator, left, right, span)
        } else if is_comparison(operator) {
            self.compare(operator, left, right, span)
        } else if operator == Operator::Multiply && self.is_scaled_from_left(b) && self.out.types.is_scalar(a) {
            self.with(left, |checker, scale| checker.method_call(right, &method_name("*", span), &[], vec![scale]))
        } else {
            self.report_operands(operator, &left, &right, span)
        };
        Expr { span, ..result }
    }

    /// Whether `2.0 * v` means `v * 2.0`, as it does for the host's classes, which can have no free operators.
    fn is_scaled_from_left(&self, ty: TypeId) -> bool {
        self.out.types.class(ty).is_some_and(|class| class.host.is_some())
    }

    pub fn is_library_class(&self, ty: TypeId) -> bool {
        self.out.types.class_of(ty).is_some_and(|class| self.sources.is_library(self.out.types.classes[class].span))
    }

    fn is_number(&self, ty: TypeId) -> bool {
        matches!(
            self.out.types[ty],
            Type::Int | Type::Uint64 | Type::Char | Type::Enum(_) | Type::Float | Type::Float32
        )
    }

    /// The type in which two numbers, or two bools, are combined.
    fn arithmetic_type(&self, operator: Operator, a: TypeId, b: TypeId) -> Option<TypeId> {
        let types = &self.out.types;

        let is_logic =
            is_comparison(operator) || matches!(operator, Operator::BitAnd | Operator::BitOr | Operator::BitXor);
        let ty = match (&types[a], &types[b]) {
            (Type::Bool, Type::Bool) if is_logic => TypeId::BOOL,
            (Type::Enum(_), Type::Enum(_)) if a != b => return None,
            _ if !self.is_number(a) || !self.is_number(b) => return None,
            _ => [TypeId::FLOAT, TypeId::FLOAT32].into_iter().find(|&ty| a == ty || b == ty).unwrap_or(TypeId::INT),
        };
        Binary::of(operator, ty.is_float()).map(|_| ty)
    }

    fn arithmetic(&mut self, operator: Operator, left: Expr, right: Expr, ty: TypeId) -> Expr {
        let [left, right] = [left, right].map(|operand| {
            let is_small = ty.is_float() && !operand.ty.is_float();
            let operand = if is_small { self.convert(operand, TypeId::INT) } else { operand };
            self.convert(operand, ty)
        });
        if let (Operator::Divide, TypeId::INT, Some(a), Some(b)) =
            (operator, ty, left.as_constant(), right.as_constant())
            && Binary::Remainder.apply(a, b) != Ok(0)
        {
            self.frame.inexact_divisions.insert(left.span.to(right.span));
        }
        let Some(operation) = Binary::of(operator, ty.is_float()) else { return unknown(left.span) };
        match ty {
            _ if is_comparison(operator) => self.ordered(operation, left, right, TypeId::BOOL),
            TypeId::FLOAT32 => self.ordered((operation.0.on_singles(), operation.1), left, right, ty),
            _ => self.ordered(operation, left, right, ty),
        }
    }

    fn null_test(&mut self, operator: Operator, left: Expr, right: Expr) -> Expr {
        let tested = if left.ty == TypeId::NULL { right } else { left };
        if !self.check_nullable(&tested) {
            return unknown(tested.span);
        }
        self.compare_with_null(if operator == Operator::Equal { Binary::Equal } else { Binary::NotEqual }, tested)
    }

    /// The name of the free function that an operator comes down to.
    fn operator_function(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Option<String> {
        let is_declared =
            |operand: &Expr| matches!(self.out.types[operand.ty], Type::Object(_) | Type::Boxed(_) | Type::Enum(_));
        if !is_declared(left) && !is_declared(right) {
            return None;
        }
        let (symbol, operands) = as_written(operator, left, right);
        let name = method_name(symbol, left.span).text;
        self.free_operator(&name, &operands.map(Expr::clone)).map(|_| name)
    }

    /// The name of the method of a class that an operator comes down to.
    fn operator_method(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Option<String> {
        let (symbol, [owner, _]) = as_written(operator, left, right);
        self.out.types.class_of(owner.ty)?;
        let name = method_name(symbol, left.span).text;
        let Symbol::Functions(set) = self.methods(owner.ty, &name)? else { return None };
        let appends_text = right.ty == TypeId::STRING && !self.is_viable(&set, std::slice::from_ref(right));
        (!appends_text).then_some(name)
    }

    fn overloaded(&mut self, operator: Operator, name: &Name, left: Expr, right: Expr) -> Expr {
        self.by_less(operator, left, right, |checker, a, b| checker.call_operator(name, vec![a, b]))
    }

    /// Applies an operator through `apply`, which stands for `<` in all four orderings and for `==` in `!=`.
    fn by_less(
        &mut self,
        operator: Operator,
        left: Expr,
        right: Expr,
        apply: impl FnOnce(&mut Self, Expr, Expr) -> Expr,
    ) -> Expr {
        let result = match operator {
            Operator::Greater | Operator::LessEqual => self.with(left, |checker, left| apply(checker, right, left)),
            _ => apply(self, left, right),
        };
        let is_negated = matches!(operator, Operator::NotEqual | Operator::LessEqual | Operator::GreaterEqual);
        if is_negated { self.not(result) } else { result }
    }

    /// Compares two values that are not numbers.
    fn compare(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        let is_text = |ty| matches!(ty, TypeId::STRING | TypeId::CHAR);
        let common = if is_text(left.ty) && is_text(right.ty) {
            Some(TypeId::STRING)
        } else {
            self.common_type(left.ty, right.ty)
        };
        let Some(ty) = common else { return self.report_operands(operator, &left, &right, span) };
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        match (operator, &self.out.types[ty]) {
            (Operator::Equal | Operator::NotEqual, _) => self.by_less(operator, left, right, |_, a, b| {
                Expr::builtin(Builtin::Equal, vec![a, b], TypeId::BOOL, span)
            }),
            (_, Type::String) => {
                let order = Expr::builtin(Builtin::Order, vec![left, right], TypeId::INT, span);
                self.arithmetic(operator, order, Expr::constant(0, TypeId::INT, span), TypeId::INT)
            }
            (_, Type::Object(_)) if self.out.types.is_tuple(ty) => {
                self.by_less(operator, left, right, |checker, a, b| checker.tuple_is_less(a, b, span))
            }
            (_, Type::Array(_)) => self.by_less(operator, left, right, |checker, a, b| {
                checker.call_item(LanguageItem::IsLess, &[], vec![a, b], span)
            }),
            _ => self.report_operands(operator, &left, &right, span),
        }
    }

    fn dynamic_binary(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        let [left, right] = [left, right].map(|operand| Box::new(self.convert(operand, TypeId::VAR)));
        let methods = self.selector(&method_name(operator.symbol(), span).text, 1, true);
        let ty = if is_comparison(operator) { TypeId::BOOL } else { TypeId::VAR };
        Expr::new(ExprKind::DynamicBinary { operator, left, right, methods }, ty, span)
    }

    fn report_operands(&mut self, operator: Operator, left: &Expr, right: &Expr, span: Span) -> Expr {
        let symbol = operator.symbol();
        let error = Code::InvalidOperands.error(
            span,
            format!("'{symbol}' cannot be applied to {} and {}", self.describe(left), self.describe(right)),
        );
        let error = match self.out.types[left.ty] {
            _ if operator == Operator::Remainder && (left.ty.is_float() || right.ty.is_float()) => {
                error.hint("write math::fmod(a, b)")
            }
            _ if [left, right].iter().any(|operand| self.out.types.optional_value(operand.ty).is_some()) => {
                error.hint("write *o for an optional's value, or o ?? fallback")
            }
            Type::Object(_) if self.written_class(left.ty).is_none() => error,
            Type::Array(_) if operator == Operator::Add => error.hint("write a.append(b)"),
            Type::Object(_) | Type::Boxed(_) => {
                let wanted = match operator {
                    Operator::Equal | Operator::NotEqual => "==",
                    _ if is_comparison(operator) => "<",
                    _ => symbol,
                };
                error.hint(format!("give {} a method operator{wanted}", self.describe(left)))
            }
            _ => error,
        };
        self.report(error)
    }
}
