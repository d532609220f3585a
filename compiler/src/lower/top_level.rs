//! References at the top level. A reload runs the top level again for what is new, and must not bind the old ones again.
//!
//! The statements from a reference to its last use are its *stretch*. When nothing in that needs the reference, a second
//! version of the stretch runs instead, which only gives its globals their values.

use hashbrown::HashMap;

use super::Lowerer;
use crate::arith::Binary;
use crate::check::tree::{Expr, ExprKind, LocalId, Stmt};
use crate::check::visit::{Node, walk};
use crate::ir::{GlobalId, Op, Primitive, Value};
use crate::source::Span;
use crate::types::TypeId;

/// Calls `visit` for each use of a local.
fn locals_in(node: Node<'_>, mut visit: impl FnMut(LocalId)) {
    node.walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => visit(*local),
        Node::Expr(Expr { kind: ExprKind::Lambda(captures), .. }) => captures.iter().for_each(|taken| visit(taken.0)),
        _ => {}
    });
}

fn has_node(value: &Expr, is_wanted: impl Fn(&Expr) -> bool) -> bool {
    let mut is_found = false;
    Node::Expr(value).walk(&mut |node| is_found |= matches!(node, Node::Expr(expr) if is_wanted(expr)));
    is_found
}

impl<'p> Lowerer<'p> {
    pub(super) fn top_level(&mut self, statements: &'p [Stmt]) {
        let mut last_uses = HashMap::new();
        for (at, statement) in statements.iter().enumerate() {
            locals_in(Node::Stmt(statement), |local| _ = last_uses.insert(local, at));
        }
        let mut start = 0;
        while start < statements.len() {
            let (mut end, mut next, mut references, mut must_last) = (start + 1, start, Vec::new(), false);
            while next < end {
                if let Stmt::Let(local, value) = &statements[next] {
                    end = end.max(last_uses.get(local).map_or(0, |last| last + 1));
                    must_last |= self.keeps_destructor_waiting(value);
                    references.push(*local);
                }
                next += 1;
            }
            match references.is_empty() || must_last {
                true => self.statements(&statements[start..end]),
                false => self.stretch(&statements[start..end], &references),
            }
            start = end;
        }
    }

    /// Whether a reference to this may hold a temporary whose end a script could see, and so must last as long as its scope.
    fn keeps_destructor_waiting(&self, value: &Expr) -> bool {
        let types = self.types();
        let has_links = |expr: &Expr| types.traits(expr.ty).has_links && types.has_destructors();
        let may_destruct = |expr: &Expr| types.traits(expr.ty).has_destructor || has_links(expr);
        has_links(value) || has_node(value, |expr| may_destruct(expr) && !self.program.is_place(expr))
    }

    fn stretch(&mut self, statements: &'p [Stmt], references: &[LocalId]) {
        let mut definitions = Vec::<(GlobalId, &Expr, bool)>::new();
        walk(statements, &mut |node| {
            if let Node::Stmt(Stmt::Define(global, value)) = node {
                // A parallel loop is lowered only once, so that it is one loop to `explain` and `--stats`.
                let mut needs_stretch = has_node(value, |expr| matches!(expr.kind, ExprKind::Parallel(_)));
                locals_in(Node::Expr(value), |local| needs_stretch |= references.contains(&local));
                definitions.push((*global, value, needs_stretch));
            }
        });
        let [first, last] = [0, statements.len() - 1].map(|at| self.span_of(&statements[at]));
        let [mut is_needed, is_used] = [first, last].map(|span| self.is_pending(span));
        let is_stale = self.binary(Binary::Less, is_needed, is_used);
        self.when(is_stale, |lowerer| lowerer.at(last).fail("a reference ends with the entry that declares it"));
        for &(global, ..) in definitions.iter().filter(|definition| definition.2) {
            let is_due = self.is_due(global);
            is_needed = self.emit(Op::Binary(Binary::Or), &[is_needed, is_due], TypeId::BOOL);
        }
        let (without, after) = (self.split(is_needed), self.new_block());
        self.block(statements);
        self.jump(after, &[], without);
        definitions.iter().for_each(|definition| self.readiness.is_defined[definition.0] = false);
        for (global, value, needs_stretch) in definitions {
            if !needs_stretch {
                self.initialize_if_due(global, value);
            }
            self.readiness.is_defined[global] = true;
        }
        self.continue_in(after);
    }

    fn span_of(&self, statement: &Stmt) -> Span {
        match statement {
            Stmt::Let(local, _) => self.local(*local).span,
            Stmt::Define(global, _) => self.program.globals[*global].span,
            Stmt::If(arms, _) => arms[0].0.span,
            _ => self.state.span,
        }
    }

    fn is_pending(&mut self, span: Span) -> Value {
        let place = [span.file.0, span.start].map(|word| self.int(word.into()));
        self.primitive(Primitive::IsPending, &place, TypeId::BOOL)
    }
}
