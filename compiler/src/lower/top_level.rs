//! References at the top level. A reload runs the top level again for what is new, and must not bind the old ones again.
//!
//! The statements in a reference's scope are its *stretch*. Once that has run, a second version of it runs instead, which
//! only gives its globals their values.

use hashbrown::{HashMap, HashSet};

use super::Lowerer;
use crate::ir::{GlobalId, Primitive, Value};
use crate::source::Span;
use crate::typed::visit::{Node, walk};
use crate::typed::{Expr, ExprKind, LocalId, Stmt};
use crate::types::TypeId;

/// Calls `visit` for each use of a local.
pub fn locals_in(node: Node<'_>, mut visit: impl FnMut(LocalId)) {
    node.walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => visit(*local),
        Node::Expr(Expr { kind: ExprKind::Lambda(captures), .. }) => captures.iter().for_each(|taken| visit(taken.0)),
        _ => {}
    });
}

impl<'p> Lowerer<'p> {
    pub(super) fn top_level(&mut self, statements: &'p [Stmt]) {
        let mut ends = HashMap::new();
        for (at, statement) in statements.iter().enumerate() {
            let end = if self.options.is_interactive { at + 1 } else { statements.len() };
            ends.extend(if let Stmt::Let(local, _) = statement { Some((*local, end)) } else { None });
            locals_in(Node::Stmt(statement), |local| ends.get_mut(&local).into_iter().for_each(|known| *known = end));
        }
        let mut start = 0;
        while start < statements.len() {
            let (mut end, mut next) = (start + 1, start);
            while next < end {
                if let Stmt::Let(local, _) = &statements[next] {
                    end = end.max(ends[local]);
                }
                next += 1;
            }
            match statements[start] {
                Stmt::Let(..) => self.stretch(&statements[start..end]),
                _ => self.statements(&statements[start..end]),
            }
            start = end;
        }
    }

    fn stretch(&mut self, statements: &'p [Stmt]) {
        let (mut definitions, mut bound) = (Vec::new(), HashSet::new());
        walk(statements, &mut |node| match node {
            Node::Stmt(Stmt::Define(global, value)) => definitions.push((*global, value)),
            Node::Stmt(Stmt::Let(local, _)) => _ = bound.insert(*local),
            _ => {}
        });
        let [first, last] = [0, statements.len() - 1].map(|at| self.span_of(&statements[at]));
        let is_new = self.is_pending(first);
        let (again, after) = (self.split(is_new), self.new_block());
        self.block(statements);
        self.jump(after, &[], again);

        let has_grown = self.is_pending(last);
        self.when(has_grown, |lowerer| lowerer.at(last).fail("a reference ends with the entry that declares it"));
        definitions.iter().for_each(|definition| self.readiness.is_defined[definition.0] = false);
        for (global, value) in definitions {
            let mut used = None;
            locals_in(Node::Expr(value), |local| used = used.or(bound.get(&local).copied()));
            match used {
                Some(reference) => self.fail_if_due(global, reference),
                None => self.initialize_if_due(global, value),
            }
            self.readiness.is_defined[global] = true;
        }
        self.continue_in(after);
    }

    fn fail_if_due(&mut self, global: GlobalId, reference: LocalId) {
        let (is_due, global, reference) = (self.is_due(global), &self.program.globals[global], self.local(reference));
        let message = format!(
            "a reload cannot give '{}' its value, since it does not bind the reference '{}' again",
            global.name, reference.name
        );
        self.when(is_due, |lowerer| lowerer.at(global.span).fail(&message));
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
