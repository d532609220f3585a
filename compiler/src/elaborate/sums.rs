//! Recognizes the callbacks of a sum of ints, by what they do with their accumulator.

use crate::arith::Binary;
use crate::typed::visit::Node;
use crate::typed::{Expr, ExprKind, Function, LocalId, Stmt};
use crate::types::{Passing, TypeId};

/// Whether a step adds at most one term to its accumulator, and uses that for nothing else. So are
/// `(sum, x) => sum + x * x`, `(count, x) => x > 0 ? count + 1 : count` and `(int& sum, x) => { if (x > 0) sum += x; }`.
pub fn adds_a_term(step: &Function) -> bool {
    Accumulator::of(step).and_then(|sum| sum.additions_in(step.body.as_deref()?)).is_some_and(|count| count <= 1)
}

/// Whether a function is `(a, b) => a + b` or `(int& a, b) => { a += b; }`.
pub fn adds_its_arguments(combine: &Function) -> bool {
    let Some(sum) = Accumulator::of(combine) else { return false };
    let term = match combine.body.as_deref() {
        Some([Stmt::Return(Some(value), _)]) if !sum.is_in_place => sum.term_of(value),
        Some([Stmt::Expr(update)]) => sum.term_of_update(update),
        _ => None,
    };
    term.zip(combine.parameters.last()).is_some_and(|(term, &last)| is_local(term, last))
}

fn is_local(expr: &Expr, local: LocalId) -> bool {
    matches!(expr.kind, ExprKind::Local(own) if own == local)
}

#[derive(Clone, Copy)]
struct Accumulator {
    local: LocalId,
    /// The function writes it, and whatever it returns is dropped.
    is_in_place: bool,
}

impl Accumulator {
    fn of(function: &Function) -> Option<Self> {
        let &local = function.parameters.iter().nth_back(1)?;
        let declared = &function.locals[local];
        (declared.ty == TypeId::INT).then_some(Self { local, is_in_place: declared.passing == Passing::Reference })
    }

    /// A lambda might capture it.
    fn may_be_used_by(self, expr: &Expr) -> bool {
        let mut is_used = false;
        Node::Expr(expr).walk(&mut |node| {
            if let Node::Expr(expr) = node {
                is_used |= is_local(expr, self.local) || matches!(expr.kind, ExprKind::Lambda(_));
            }
        });
        is_used
    }

    /// The `term` in `sum + term` or `term + sum`.
    fn term_of(self, expr: &Expr) -> Option<&Expr> {
        let ExprKind::Binary(Binary::Add, left, right) = &expr.kind else { return None };
        let (_, term) = [(left, right), (right, left)].into_iter().find(|pair| is_local(pair.0, self.local))?;
        (!self.may_be_used_by(term)).then_some(term)
    }

    /// The `term` in `sum += term`, or the 1 in `sum++`.
    fn term_of_update(self, expr: &Expr) -> Option<&Expr> {
        let ExprKind::Update(update) = &expr.kind else { return None };
        let ExprKind::Assign(_, value) = &update.action.kind else { return None };
        let ExprKind::Binary(Binary::Add, _, constant) = &value.kind else { return None };
        let term = update.operand.as_ref().map_or(&**constant, |operand| &operand.1);
        (is_local(&update.target, self.local) && !self.may_be_used_by(term)).then_some(term)
    }

    /// The most terms that some statements can add. `None` if they do anything else with the accumulator.
    fn additions_in(self, statements: &[Stmt]) -> Option<usize> {
        let additions = |statement: &Stmt| match statement {
            Stmt::Let(_, value) if !self.may_be_used_by(value) => Some(0),
            Stmt::Expr(update) => self.term_of_update(update).map(|_| 1),
            Stmt::Return(None, _) => Some(0),
            Stmt::Return(Some(value), _) if !self.is_in_place => self.additions_to(value),
            Stmt::Block(inner) => self.additions_in(inner),
            Stmt::If(arms, otherwise) => {
                let mut most = self.additions_in(otherwise)?;
                for (condition, arm) in arms {
                    most = most.max(self.additions_in(arm).filter(|_| !self.may_be_used_by(condition))?);
                }
                Some(most)
            }
            _ => None,
        };
        statements.iter().map(additions).sum()
    }

    /// The same for a value that is returned.
    fn additions_to(self, value: &Expr) -> Option<usize> {
        match &value.kind {
            _ if is_local(value, self.local) => Some(0),
            ExprKind::Conditional(condition, then, otherwise) if !self.may_be_used_by(condition) => {
                Some(self.additions_to(then)?.max(self.additions_to(otherwise)?))
            }
            _ => self.term_of(value).map(|_| 1),
        }
    }
}
