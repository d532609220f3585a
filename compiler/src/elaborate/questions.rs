//! A loop asks a `var` whether it holds a set or a deque. In a program that puts none in a `var`, the answer is known.

use crate::id::DispatchId;
use crate::typed::visit::change_expressions;
use crate::typed::{Builtin, Checked, DispatchKind, Expr, ExprKind};

/// Replaces each choice that hangs on an empty table with its second arm.
pub fn settle_empty_tables(program: &mut Checked) {
    let Checked { functions, dispatches, .. } = program;
    if !dispatches.iter().any(|table| table.kind == DispatchKind::Dynamic && table.targets.is_empty()) {
        return;
    }
    let asks_empty_table = |condition: &Expr| match &condition.kind {
        ExprKind::Builtin(Builtin::Responds, operands) => {
            operands[1].as_constant().is_some_and(|table| dispatches[DispatchId(table as u32)].targets.is_empty())
        }
        _ => false,
    };
    for body in functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        change_expressions(body, &mut |expr| {
            if let ExprKind::Conditional(condition, _, otherwise) = &expr.kind
                && asks_empty_table(condition)
            {
                *expr = Expr::clone(otherwise);
            }
        });
    }
}
