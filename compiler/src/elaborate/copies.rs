//! A copy that nothing writes is the same as a `const T&`, which costs nothing unless its source changes meanwhile.
//!
//! That matters most in a parallel body, where every thread would otherwise count the same shared block up and down.

use hashbrown::HashSet;

use crate::typed::visit::{Node, walk};
use crate::typed::{Checked, ExprKind, Function, LocalId, Stmt};
use crate::types::{Passing, TypeId};

pub fn borrow_unwritten_copies(program: &mut Checked) {
    for id in program.functions.ids() {
        for copy in unwritten_copies(program, &program.functions[id]) {
            let local = &mut program.functions[id].locals[copy];
            (local.passing, local.stands_for_copy) = (Passing::ConstReference, true);
        }
    }
}

fn unwritten_copies(program: &Checked, function: &Function) -> Vec<LocalId> {
    let is_plain = |ty: TypeId| {
        let traits = program.types.traits(ty);
        traits.is_counted && !traits.has_destructor && !traits.has_links && ty != TypeId::VAR
    };
    // What a parallel loop captures must stay apart from what the loop writes.
    let (mut copies, mut captured) = (Vec::new(), HashSet::new());
    walk(
        function.body.as_deref().filter(|_| function.coroutine.is_none()).unwrap_or_default(),
        &mut |node| match node {
            Node::Stmt(Stmt::Let(id, value)) => {
                let local = &function.locals[*id];
                let is_unwritten =
                    local.passing == Passing::Value && !local.is_written && !local.is_captured && !local.is_returned;
                let is_copy =
                    value.ty == local.ty && program.is_place(value) && !program.is_wide(value, &function.locals);
                if is_unwritten && is_copy && !local.name.is_empty() && is_plain(local.ty) {
                    copies.push(*id);
                }
            }
            Node::Expr(expr) if let ExprKind::Parallel(parallel) = &expr.kind => node.walk(&mut |inner| {
                if let Node::Expr(inner) = inner
                    && let ExprKind::Local(local) = inner.kind
                    && local < parallel.first_local
                {
                    captured.insert(local);
                }
            }),
            _ => {}
        },
    );
    copies.retain(|copy| !captured.contains(copy));
    copies
}
