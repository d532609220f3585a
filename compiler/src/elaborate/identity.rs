//! Which reductions test their `init`. The test is one more call of `combine`, so it is kept only where nothing could tell.

use hashbrown::HashSet;

use crate::id::FuncId;
use crate::interface::{HostEffect, Interface, LanguageItem};
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Checked, Expr, ExprKind, Function, Stmt};
use crate::types::Passing;

/// Empties each instance of the library's test whose `combine` may have effects.
pub fn keep_unseen_tests(program: &mut Checked, interface: &Interface) {
    for id in program.functions.ids() {
        let function = &program.functions[id];
        if function.item == Some(LanguageItem::CombinedWithItself)
            && function.body.is_some()
            && has_effects(program, interface, id)
        {
            let init = function.parameters[0];
            let init = Expr::new(ExprKind::Local(init), function.locals[init].ty, function.span);
            program.functions[id].body = Some(vec![Stmt::Return(Some(init))]);
        }
    }
}

/// Whether a call could do more than compute with numbers and read variables.
fn has_effects(program: &Checked, interface: &Interface, function: FuncId) -> bool {
    let (mut pending, mut seen, mut is_quiet) = (vec![function], HashSet::new(), true);
    while let Some(id) = pending.pop() {
        let function = &program.functions[id];
        if !seen.insert(id) {
            continue;
        }
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
            is_quiet &= is_harmless(program, interface, function, node);
            if let Node::Expr(Expr { kind: ExprKind::Call(Callee::Function(callee), ..), .. }) = node {
                pending.push(*callee);
            }
        });
    }
    !is_quiet
}

fn is_harmless(program: &Checked, interface: &Interface, function: &Function, node: Node<'_>) -> bool {
    use ExprKind::*;
    let is_own = |place: &Expr| matches!(place.owner().kind, Local(local) if !function.captures.contains(&local));
    let expr = match node {
        Node::Stmt(Stmt::Let(local, place)) => {
            return function.locals[*local].passing != Passing::Reference || is_own(place);
        }
        Node::Stmt(Stmt::Each(each)) => return !function.locals[each.element].is_written,
        Node::Stmt(_) => return true,
        Node::Expr(expr) => expr,
    };
    match &expr.kind {
        _ if program.types.traits(expr.ty).has_destructor => false,
        Constant(_) | Text(_) | Local(_) | Global(_) | Field(..) | Element(..) | Lambda(_) | Wrap(_) => true,
        Unary(..) | Binary(..) | Reversed(..) | Conditional(..) | With(..) => true,
        Assign(target, _) => is_own(target),
        Update(update) => is_own(&update.target),
        Builtin(self::Builtin::Take, places) => is_own(&places[0]),
        Builtin(self::Builtin::Length, _) => true,
        Call(Callee::Function(callee), arguments, _) => {
            let is_written = |at: usize| {
                let callee = &program.functions[*callee];
                let parameter = &callee.locals[callee.parameters[at]];
                parameter.passing == Passing::Reference && parameter.is_written
            };
            arguments.iter().enumerate().all(|(at, argument)| !is_written(at) || is_own(argument))
        }
        Call(Callee::Host(host), ..) => {
            matches!(interface.functions[*host].effect, HostEffect::Pure | HostEffect::Fallible)
        }
        _ => false,
    }
}
