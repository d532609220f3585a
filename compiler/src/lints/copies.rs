//! A write to a copy that nothing reads afterwards. It was most likely meant for the original:
//!
//! ```text
//! for (Unit unit : units) { unit.hp -= 1; }
//! units.find(unit => unit.is_hit)?.hurt(1);
//! ```

use hashbrown::HashMap;

use super::target;
use crate::diagnostic::{Code, Diagnostic};
use crate::id::Table;
use crate::interface::LanguageItem;
use crate::source::Span;
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Checked, Expr, ExprKind, Function, Local, LocalId, Stmt};
use crate::types::{Passing, TypeId};

/// What has happened so far to a local that started as a copy.
struct Copy {
    loop_depth: usize,
    /// The original has a place, so a reference could be bound to it.
    has_place: bool,
    first_write: Option<Span>,
    is_read_after: bool,
}

struct Copies<'c> {
    program: &'c Checked,
    locals: &'c Table<LocalId, Local>,
    copies: HashMap<LocalId, Copy>,
    loop_depth: usize,
}

const REACH_THE_ORIGINAL: &str = "to change the original, reach it by its index or its key";

pub fn check(program: &Checked, function: &Function, warnings: &mut Vec<Diagnostic>) {
    for (name, span, has_place) in unread_copies(program, function) {
        let message = format!("'{name}' is a copy, and nothing reads it after this write");
        let hint =
            if has_place { "to change the original, declare it as a reference, with &" } else { REACH_THE_ORIGINAL };
        warnings.push(Code::UnreadCopy.warning(span, message).hint(hint));
    }
    walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
        if let Some(copy) = written_result(program, function, node) {
            let message = "this gives a copy, so what is written to it is lost";
            warnings.push(Code::UnreadCopy.warning(copy.span, message).hint(REACH_THE_ORIGINAL));
        }
    });
}

/// Whether an expression is a call such as `xs.front()` or `m.get(key)`, whose result shares nothing with the original.
fn gives_copy(program: &Checked, expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Call(Callee::Function(id), ..) if matches!(program.functions[id].item, Some(LanguageItem::GivesCopy | LanguageItem::LookUp)))
        && program.types.optional_value(expr.ty).unwrap_or(expr.ty) != TypeId::VAR
}

/// Such a call, if a statement does nothing with its result but write it.
fn written_result<'e>(program: &Checked, function: &Function, node: Node<'e>) -> Option<&'e Expr> {
    let written = match node {
        // `for (auto& [i, x] : xs.enumerate()) { x = 0; }`
        Node::Stmt(Stmt::Each(each)) if function.locals[each.element].is_written => &each.range,
        // `m.get(key)?.push(1);`
        Node::Stmt(Stmt::Expr(Expr { kind: ExprKind::With(local, value, test), .. })) => {
            let ExprKind::Conditional(_, write, _) = &test.kind else { return None };
            matches!(target(program, write)?.owner().kind, ExprKind::Local(owner) if owner == *local)
                .then_some(&**value)?
        }
        // `queue.front().advance();`
        Node::Stmt(Stmt::Expr(expr)) => target(program, expr)?.owner(),
        _ => return None,
    };
    gives_copy(program, written).then_some(written)
}

/// Only the running script knows whether a field of a `var` is behind a handle.
fn may_follow_handle(place: &Expr) -> bool {
    place.path().any(|step| matches!(step.kind, ExprKind::DynamicField(..)))
}

fn unread_copies(program: &Checked, function: &Function) -> Vec<(String, Span, bool)> {
    let mut finder = Copies { program, locals: &function.locals, copies: HashMap::new(), loop_depth: 0 };
    function.parameters.iter().for_each(|&parameter| finder.start(parameter, true));
    function.body.iter().flatten().for_each(|statement| finder.node(Node::Stmt(statement)));
    let unread = finder.copies.into_iter().filter_map(|(id, copy)| {
        let local = &function.locals[id];
        let is_plain =
            (local.passing == Passing::Value || !copy.has_place) && !local.is_captured && !local.name.is_empty();
        let is_harmless = program.types.traits(local.ty).has_destructor || program.types.is_handle(local.ty);
        (is_plain && !is_harmless && !copy.is_read_after).then_some((
            local.name.clone(),
            copy.first_write?,
            copy.has_place,
        ))
    });
    unread.collect()
}

impl Copies<'_> {
    fn start(&mut self, local: LocalId, has_place: bool) {
        self.copies
            .insert(local, Copy { loop_depth: self.loop_depth, has_place, first_write: None, is_read_after: false });
    }

    /// Whether a place is an element of the temporary that a loop over a `var` walks.
    fn is_in_temporary_range(&self, place: &Expr) -> bool {
        let range = match &place.owner().kind {
            ExprKind::Call(Callee::Function(id), arguments, _)
                if self.program.functions[*id].item == Some(LanguageItem::EntryValue) =>
            {
                &arguments[0]
            }
            _ => place,
        };
        let ExprKind::Local(owner) = range.owner().kind else { return false };
        let is_hidden_var = self.locals[owner].ty == TypeId::VAR && self.locals[owner].name.is_empty();
        is_hidden_var && !may_follow_handle(range) && self.copies.get(&owner).is_some_and(|copy| !copy.has_place)
    }

    fn node(&mut self, node: Node<'_>) {
        match node {
            Node::Stmt(Stmt::Let(local, value)) if self.program.is_place(value) => {
                self.start(*local, !self.is_in_temporary_range(value))
            }
            Node::Stmt(Stmt::Let(local, value)) if gives_copy(self.program, value) => self.start(*local, false),
            // A loop over a `var` keeps a temporary range in a hidden local.
            Node::Stmt(Stmt::Let(local, value))
                if let Local { ty: TypeId::VAR, name, passing, .. } = &self.locals[*local]
                    && name.is_empty()
                    && (*passing == Passing::Value || matches!(value.kind, ExprKind::Call(..))) =>
            {
                self.start(*local, false)
            }
            // `for (auto& unit : units.values())` refers into an array that ends with the loop.
            Node::Stmt(Stmt::Each(each))
                if matches!(each.range.kind, ExprKind::Call(..))
                    && !self.program.is_place(&each.range)
                    && !gives_copy(self.program, &each.range) =>
            {
                self.loop_depth += 1;
                self.start(each.element, false);
                self.loop_depth -= 1;
            }
            // `if (auto x = e)` moves the value out of a hidden copy of `e`.
            Node::Stmt(Stmt::Let(local, Expr { kind: ExprKind::Builtin(Builtin::Take, taken), .. }))
                if let ExprKind::Local(holder) = taken[0].owner().kind
                    && let Some(&Copy { has_place, .. }) = self.copies.get(&holder) =>
            {
                self.start(*local, has_place)
            }
            Node::Stmt(Stmt::Expr(expr))
                if let Some(target) = target(self.program, expr).filter(|target| !may_follow_handle(target))
                    && let ExprKind::Local(local) = &target.owner().kind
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
