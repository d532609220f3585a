//! In a test, an `assert` of a comparison tells both of its values when it fails. `assert(f() == 3, "why")` becomes:
//!
//! ```text
//! left = f(); holds = left == 3; message = "why";
//! assert(holds, holds ? message : `${message}: ${left} == ${3} is false`)
//! ```

use super::call::Receiver;
use crate::arith::BinaryOperator;
use crate::check::Checker;
use crate::interface::LanguageItem;
use crate::resolve::Symbol;
use crate::source::Span;
use crate::syntax::ast;
use crate::typed::Expr;
use crate::types::TypeId;

fn is_comparison(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

impl<'a> Checker<'a> {
    /// Checks a call if it is such an assertion.
    pub(super) fn telling_assertion(
        &mut self,
        callee: Option<&Symbol>,
        spelled: &'a [ast::Expr],
        span: Span,
    ) -> Option<Expr> {
        let Symbol::Functions(set) = callee.filter(|_| self.options.is_for_tests)? else { return None };
        let is_assert = set.iter().all(|&id| self.names.functions[id].item() == Some(LanguageItem::Assert));
        let [condition, message @ ..] = spelled else { return None };
        let ast::ExprKind::Binary { operator, left, right, .. } = &condition.kind else { return None };
        if !is_assert || !is_comparison(*operator) || message.len() > 1 {
            return None;
        }
        let (one, other) = (self.argument(left), self.argument(right));
        let one = self.beside(left, one, other.ty);
        let other = self.beside(right, other, one.ty);
        let message = message.first().map(|message| self.expr_as(message, TypeId::STRING));

        Some(self.evaluated_once(one, |checker, one| {
            checker.evaluated_once(other, |checker, other| {
                let mut parts = shown(one.clone());
                parts.push(Expr::text(format!(" {} ", operator.symbol()), span));
                parts.extend(shown(other.clone()));
                parts.push(Expr::text(" is false", span));
                let holds = checker.operate(*operator, one, other, condition.span);
                let holds = checker.convert(holds, TypeId::BOOL);
                checker.with(holds, |checker, holds| {
                    let message = checker.failure_message(&holds, message, parts, span);
                    checker.call(set, &[], Receiver::None, vec![holds, message], span)
                })
            })
        }))
    }

    /// Gives `body` an expression for the value that it can use twice. A constant stays one, since its type may yet adapt.
    fn evaluated_once(&mut self, value: Expr, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let value = self.settle(value);
        if value.as_constant().is_some() { body(self, value) } else { self.with(value, body) }
    }

    /// The script's own message is always made, as any argument is. The parts are joined only after a failure.
    fn failure_message(&mut self, holds: &Expr, own: Option<Expr>, parts: Vec<Expr>, span: Span) -> Expr {
        let after = |checker: &mut Self, start: Vec<Expr>| {
            let text = checker.join(start.into_iter().chain(parts).map(|part| (part, None)).collect(), span);
            Expr::conditional(holds.clone(), Expr::text("", span), text, span)
        };
        match own {
            Some(own) => self.with(own, |checker, own| after(checker, vec![own, Expr::text(": ", span)])),
            None => after(self, Vec::new()),
        }
    }
}

/// A value, with quotes if it is text.
fn shown(value: Expr) -> Vec<Expr> {
    let quote = match value.ty {
        TypeId::STRING => Expr::text("\"", value.span),
        TypeId::CHAR => Expr::text("'", value.span),
        _ => return vec![value],
    };
    vec![quote.clone(), value, quote]
}
