//! References at the top level. A reload runs the top level again for what is new, and must not bind the old ones again.
//!
//! The statements in a reference's scope are its *stretch*. Once that has run, a second version of it runs instead, which
//! only gives its globals their values.

use hashbrown::{HashMap, HashSet};

use super::Lowerer;
use crate::ir::{GlobalId, Primitive, Value};
use crate::source::Span;
use crate::typed::visit::Node;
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
        let (first, last) = (self.span_of(&statements[0]), statements.iter().rev().find_map(|last| self.span_of(last)));
        let (Some(first), Some(last)) = (first, last) else { return self.block(statements) };
        let is_new = self.is_pending(first);
        let (again, after) = (self.split(is_new), self.new_block());
        let earlier_definitions = self.module.definitions.len();
        self.block(statements);
        self.jump(after, &[], again);

        let has_grown = self.is_pending(last);
        self.when(has_grown, |lowerer| lowerer.at(last).fail("a reference ends with the entry that declares it"));
        // The second version defines the same globals, and lists them again.
        for global in self.module.definitions.split_off(earlier_definitions) {
            self.readiness.is_defined[global] = false;
        }
        let mut references = HashSet::new();
        for statement in statements {
            match statement {
                Stmt::Let(local, _) => _ = references.insert(*local),
                Stmt::Block(static_fields) => {
                    static_fields.iter().for_each(|field| self.define_again(field, &references))
                }
                _ => self.define_again(statement, &references),
            }
        }
        self.continue_in(after);
    }

    /// Lowers a statement for the second version of its stretch, if it defines a global or the globals of a pattern.
    fn define_again(&mut self, statement: &'p Stmt, references: &HashSet<LocalId>) {
        let (mut globals, mut used) = (Vec::new(), None);
        Node::Stmt(statement).walk(&mut |node| {
            if let Node::Stmt(Stmt::Define(global, _)) = node {
                globals.push(*global);
            }
        });
        locals_in(Node::Stmt(statement), |local| used = used.or(references.get(&local).copied()));
        match used {
            _ if globals.is_empty() => {}
            None => self.statement(statement),
            Some(reference) => {
                for global in globals {
                    self.fail_if_due(global, reference);
                    self.module.definitions.push(global);
                    self.readiness.is_defined[global] = true;
                }
            }
        }
    }

    fn fail_if_due(&mut self, global: GlobalId, reference: LocalId) {
        let (is_due, global, reference) = (self.is_due(global), &self.program.globals[global], self.local(reference));
        let message = format!(
            "a reload cannot give '{}' its value, since it does not bind the reference '{}' again",
            global.name, reference.name
        );
        self.when(is_due, |lowerer| lowerer.at(global.span).fail(&message));
    }

    /// Where the script wrote a statement of the top level. The block for a class's static fields has no such place.
    fn span_of(&self, statement: &Stmt) -> Option<Span> {
        match statement {
            Stmt::Let(local, _) => Some(self.local(*local).span),
            Stmt::Define(global, _) => Some(self.program.globals[*global].span),
            Stmt::If(arms, _) => Some(arms[0].0.span),
            _ => None,
        }
    }

    fn is_pending(&mut self, span: Span) -> Value {
        let place = [span.file.0, span.start].map(|word| self.int(word.into()));
        self.primitive(Primitive::IsPending, &place, TypeId::BOOL)
    }
}
