//! Answers the library's questions about the callbacks that it has been given, where nothing could tell a shortcut from
//! the long way. Each question is a generic function whose body calls the callbacks, and the answer replaces that body.

use hashbrown::HashSet;

use super::sums;
use crate::id::FuncId;
use crate::interface::{HostEffect, Interface, LanguageItem};
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Checked, Expr, ExprKind, Function, Stmt, writes};
use crate::types::TypeId;

/// How many nodes the callbacks of a cheap sum may have in all.
const MOST_CHEAP_NODES: usize = 120;

pub fn answer(program: &mut Checked, interface: &Interface) {
    for id in program.functions.ids() {
        let function = &program.functions[id];
        let is_quiet = || reached(program, id).into_iter().all(|own| has_no_effects(program, interface, own));
        let truth = |holds: bool| Expr::constant(holds.into(), TypeId::BOOL, function.span);
        let answer = match function.item.filter(|_| function.body.is_some()) {
            // The test of `init` is one more call of `combine`.
            Some(LanguageItem::CombinedWithItself) if !is_quiet() => {
                let init = function.parameters[0];
                Expr::new(ExprKind::Local(init), function.locals[init].ty, function.span)
            }
            Some(LanguageItem::IsQuiet) => truth(is_quiet()),
            Some(LanguageItem::IsCheapSum) => truth(is_sum(program, function) && is_cheap(program, id) && is_quiet()),
            _ => continue,
        };
        program.functions[id].body = Some(vec![Stmt::returning(answer)]);
    }
}

fn body_of(function: &Function) -> &[Stmt] {
    function.body.as_deref().unwrap_or_default()
}

/// What a function calls directly, in order.
fn callees(function: &Function) -> Vec<FuncId> {
    let mut callees = Vec::new();
    walk(body_of(function), &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Call(Callee::Function(callee), ..), .. }) = node {
            callees.push(*callee);
        }
    });
    callees
}

/// A function, and those that it leads to.
fn reached(program: &Checked, function: FuncId) -> Vec<&Function> {
    let (mut pending, mut seen) = (vec![function], HashSet::new());
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(callees(&program.functions[id]));
        }
    }
    seen.into_iter().map(|id| &program.functions[id]).collect()
}

/// Whether a function's own code does no more than compute, read variables and write its own.
fn has_no_effects(program: &Checked, interface: &Interface, function: &Function) -> bool {
    let is_own =
        |place: &Expr| matches!(place.owner().kind, ExprKind::Local(local) if !function.captures.contains(&local));
    let mut is_quiet = true;
    walk(body_of(function), &mut |node| {
        let is_contained = |(place, write)| is_own(place) || !program.does_write(interface, function, write);
        is_quiet &= writes(node).into_iter().all(is_contained);
        if let Node::Expr(expr) = node {
            is_quiet &= only_computes(program, interface, expr);
        }
    });
    is_quiet
}

fn only_computes(program: &Checked, interface: &Interface, expr: &Expr) -> bool {
    use ExprKind::*;
    let traits = program.types.traits(expr.ty);
    match &expr.kind {
        _ if traits.has_destructor => false,
        Constant(_) | Text(_) | Local(_) | Global(_) | Field(..) | Element(..) | Entry { .. } | Open(_) => true,
        Unary(..) | Binary(..) | Reversed(..) | Conditional(..) | With(..) | Assign(..) | Update(_) => true,
        Lambda(_) | Wrap(_) | Build { .. } | Call(Callee::Function(_), ..) => true,
        Builtin(self::Builtin::Take | self::Builtin::Length | self::Builtin::Contains, _) => true,
        Call(Callee::Host(host), ..) => {
            matches!(interface.functions[*host].effect, HostEffect::Pure | HostEffect::Fallible)
        }
        _ => false,
    }
}

/// Whether a call runs only a few operations, with no loop and no recursion.
fn is_cheap(program: &Checked, function: FuncId) -> bool {
    let (mut pending, mut nodes) = (vec![function], 0);
    while let Some(id) = pending.pop().filter(|_| nodes <= MOST_CHEAP_NODES) {
        walk(body_of(&program.functions[id]), &mut |node| {
            nodes += if let Node::Stmt(Stmt::Loop(_) | Stmt::Each(_)) = node { MOST_CHEAP_NODES } else { 1 };
        });
        pending.extend(callees(&program.functions[id]));
    }
    nodes <= MOST_CHEAP_NODES
}

/// Whether the question's first call adds a term to its accumulator, and its second adds its two arguments.
fn is_sum(program: &Checked, question: &Function) -> bool {
    let [step, combine] = callees(question)[..] else { return false };
    sums::adds_a_term(&program.functions[step]) && sums::adds_its_arguments(&program.functions[combine])
}
