//! A write to a copy that nothing reads afterwards. It was most likely meant for the original:
//!
//! ```text
//! for (Unit unit : units) { unit.hp -= 1; }
//! ```

use hashbrown::HashMap;

use super::target;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::typed::visit::Node;
use crate::typed::{Checked, Expr, ExprKind, Function, LocalId, Stmt};
use crate::types::{Passing, TypeId};

/// What has happened so far to a local that started as a copy.
struct Copy {
    loop_depth: usize,
    first_write: Option<Span>,
    is_read_after: bool,
}

struct Copies<'c> {
    program: &'c Checked,
    copies: HashMap<LocalId, Copy>,
    loop_depth: usize,
}

pub fn check(program: &Checked, function: &Function, warnings: &mut Vec<Diagnostic>) {
    for (name, span) in unread_copies(program, function) {
        let message = format!("'{name}' is a copy, and nothing reads it after this write");
        let hint = "to change the original, declare it as a reference, with &";
        warnings.push(Code::UnreadCopy.warning(span, message).hint(hint));
    }
}

fn unread_copies(program: &Checked, function: &Function) -> Vec<(String, Span)> {
    let mut finder = Copies { program, copies: HashMap::new(), loop_depth: 0 };
    function.parameters.iter().for_each(|&parameter| finder.start(parameter));
    function.body.iter().flatten().for_each(|statement| finder.node(Node::Stmt(statement)));
    let unread = finder.copies.into_iter().filter_map(|(id, copy)| {
        let local = &function.locals[id];
        let is_plain = local.passing == Passing::Value && !local.is_captured && !local.name.is_empty();
        let is_harmless = program.types.traits(local.ty).has_destructor
            || program.types.is_handle(local.ty)
            || local.ty == TypeId::VAR;
        (is_plain && !is_harmless && !copy.is_read_after).then_some((local.name.clone(), copy.first_write?))
    });
    unread.collect()
}

impl Copies<'_> {
    fn start(&mut self, local: LocalId) {
        self.copies.insert(local, Copy { loop_depth: self.loop_depth, first_write: None, is_read_after: false });
    }

    fn node(&mut self, node: Node<'_>) {
        match node {
            Node::Stmt(Stmt::Let(local, value)) if self.program.is_place(value) => self.start(*local),
            Node::Stmt(Stmt::Expr(expr))
                if let Some(ExprKind::Local(local)) = target(self.program, expr).map(|target| &target.owner().kind)
                    && let Some(mut copy) = self.copies.remove(local) =>
            {
                // What it reads of the copy only serves the write.
                node.children(&mut |child| self.node(child));
                copy.first_write.get_or_insert(expr.span);
                self.copies.insert(*local, copy);
                return;
            }
            Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => self.read(*local),
            Node::Expr(Expr { kind: ExprKind::Lambda(captures), .. }) => {
                captures.iter().for_each(|capture| self.read(capture.0))
            }
            _ => {}
        }
        let is_loop = usize::from(matches!(node, Node::Stmt(Stmt::Loop(_) | Stmt::Each(_))));
        self.loop_depth += is_loop;
        node.children(&mut |child| self.node(child));
        self.loop_depth -= is_loop;
    }

    fn read(&mut self, local: LocalId) {
        if let Some(copy) = self.copies.get_mut(&local) {
            copy.is_read_after |= copy.first_write.is_some() || self.loop_depth > copy.loop_depth;
        }
    }
}
