//! A loop whose number of rounds is known when it starts pays for them all then, and runs as fast as if nothing were
//! counted. Any other loop pays for each round as that begins.

use crate::arith::Binary;
use crate::ir::{Op, Value};
use crate::lower::Lowerer;
use crate::typed::visit::{Node, walk};
use crate::typed::{Expr, ExprKind, LocalId, Loop, Stmt};
use crate::types::TypeId;

/// `for (...; low < high; counter += stride)`, in which the counter is one of the two ends and nears the other.
struct Counted<'p> {
    counter: LocalId,
    test: Binary,
    low: &'p Expr,
    high: &'p Expr,
    bound: &'p Expr,
    stride: &'p Expr,
}

fn as_local(expr: &Expr) -> Option<LocalId> {
    if let ExprKind::Local(local) = expr.kind { Some(local) } else { None }
}

/// The local that `i += stride` or `i = i + stride` changes, with the operation and the stride.
fn as_step(step: &Expr) -> Option<(LocalId, Binary, &Expr)> {
    let (counter, assignment, operand) = match &step.kind {
        ExprKind::Update(update) => (&update.target, &update.action, update.operand.as_ref()),
        ExprKind::Assign(target, _) => (&**target, step, None),
        _ => return None,
    };
    let ExprKind::Assign(target, sum) = &assignment.kind else { return None };
    let ExprKind::Binary(operation, old, added) = &sum.kind else { return None };
    let stride = operand.map_or(&**added, |operand| &operand.1);
    let is_simple = as_local(old)? == as_local(target)?
        && operand.is_none_or(|operand| as_local(added) == Some(operand.0))
        && matches!(stride.kind, ExprKind::Constant(_) | ExprKind::Local(_))
        && [counter.ty, stride.ty] == [TypeId::INT; 2];
    is_simple.then_some((as_local(counter)?, *operation, stride))
}

impl<'p> Counted<'p> {
    fn of(repeat: &'p Loop) -> Option<Self> {
        let [step] = &repeat.steps[..] else { return None };
        let (counter, operation, stride) = as_step(step)?;
        let (test, low, high) = match &repeat.condition.as_ref()?.kind {
            ExprKind::Binary(test, low, high) | ExprKind::Reversed(test, high, low) => (*test, &**low, &**high),
            _ => return None,
        };
        let (moving, bound) = match operation {
            Binary::Add => (low, high),
            Binary::Subtract => (high, low),
            _ => return None,
        };
        let is_counted = matches!(test, Binary::Less | Binary::LessEqual) && as_local(moving) == Some(counter);
        is_counted.then_some(Self { counter, test, low, high, bound, stride })
    }
}

/// Whether a loop with this body runs all its rounds at once, unless one of them raises.
fn runs_to_its_end(body: &[Stmt]) -> bool {
    let mut may_leave = false;
    walk(body, &mut |node| {
        may_leave |= matches!(node, Node::Stmt(Stmt::Break(_) | Stmt::Return(..) | Stmt::Yield(..)))
    });
    !may_leave
}

impl<'p> Lowerer<'p> {
    /// Tells whether it has paid for all the rounds of a loop over a container.
    pub(in crate::lower) fn pay_for_elements(&mut self, body: &[Stmt], length: Value) -> bool {
        let pays = self.steps.is_some() && runs_to_its_end(body);
        if pays {
            self.emit(Op::Step, &[length], TypeId::VOID);
        }
        pays
    }

    /// Tells whether it has paid for all the rounds of a loop that is about to start.
    pub(in crate::lower) fn pay_for_rounds(&mut self, repeat: &'p Loop) -> bool {
        let (Some(steps), Some(counted)) = (&mut self.steps, Counted::of(repeat)) else { return false };
        let (source, counter) = (self.state.source, counted.counter);
        // No reference to such a counter can have been bound before the loop.
        let is_own = repeat.counters.contains(&counter) || source.locals[counter].name.is_empty();
        if !is_own || source.locals[counter].is_captured || !runs_to_its_end(&repeat.body) {
            return false;
        }
        let mut written = steps.writes.of_statements(source, &repeat.body);
        if !written.add_counter(counter)
            || ![counted.bound, counted.stride].iter().all(|end| written.leaves(source, end))
        {
            return false;
        }
        let rounds = self.scoped(|lowerer| lowerer.count_rounds(&counted));
        self.at(repeat.span).emit(Op::Step, &[rounds], TypeId::VOID);
        true
    }

    /// The number has no sign. It is the largest there is if the counter would never reach the bound.
    fn count_rounds(&mut self, counted: &Counted<'p>) -> Value {
        let [low, high, stride] = [counted.low, counted.high, counted.stride].map(|int| self.scalar(int));
        let [zero, one, sign_bit] = [0, 1, 63].map(|int| self.int(int));
        let (has_rounds, distance) =
            (self.binary(counted.test, low, high), self.binary(Binary::WrapSubtract, high, low));
        if counted.test == Binary::Less && counted.stride.as_constant() == Some(1) {
            return self.emit(Op::Select, &[has_rounds, distance, zero], TypeId::INT);
        }
        let to_last =
            if counted.test == Binary::Less { self.binary(Binary::WrapSubtract, distance, one) } else { distance };
        let divisor = self.binary(Binary::Max, stride, one);
        let strides = self.binary(Binary::Divide, to_last, divisor);
        let rounds = self.binary(Binary::WrapAdd, strides, one);

        let beyond_one = self.binary(Binary::WrapSubtract, stride, one);
        let mut signs = self.binary(Binary::Or, beyond_one, stride);
        signs = self.binary(Binary::Or, signs, to_last);
        let if_endless = self.binary(Binary::ShiftRight, signs, sign_bit);
        let rounds = self.binary(Binary::Or, rounds, if_endless);
        self.emit(Op::Select, &[has_rounds, rounds, zero], TypeId::INT)
    }
}
