//! The names that a lambda uses and does not declare, which decide what it captures.
//!
//! They are found in the syntax, since a lambda whose parameters have no types is checked only when it is called.

use crate::source::Span;
use crate::syntax::ast::{self, Expr, ExprKind, Initializer, Name, Stmt, StmtKind, TemplatePart};

/// Each name once, in the order of first use. `this` counts as a name.
pub fn free_names(lambda: &ast::Lambda) -> Vec<Name> {
    let mut finder = Finder::default();
    finder.lambda(lambda);
    finder.free
}

#[derive(Default)]
struct Finder<'a> {
    bound: Vec<&'a str>,
    free: Vec<Name>,
}

impl<'a> Finder<'a> {
    fn name(&mut self, name: &Name) {
        if !self.bound.contains(&&*name.text) && self.free.iter().all(|known| known.text != name.text) {
            self.free.push(name.clone());
        }
    }

    fn scoped(&mut self, find: impl FnOnce(&mut Self)) {
        let outside = self.bound.len();
        find(self);
        self.bound.truncate(outside);
    }

    fn lambda(&mut self, lambda: &'a ast::Lambda) {
        lambda.captures.iter().for_each(|capture| self.name(&capture.name));
        self.block(lambda.parameters.iter().flat_map(ast::Parameter::names).chain(&lambda.name), &lambda.body);
    }

    fn block(&mut self, declared: impl IntoIterator<Item = &'a Name>, block: &'a ast::Block) {
        self.scoped(|finder| {
            finder.bound.extend(declared.into_iter().map(|name| &*name.text));
            block.statements.iter().for_each(|statement| finder.statement(statement));
        });
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        use ExprKind::*;
        match &expr.kind {
            Int(_) | Unsigned(_) | Float(_) | Bool(_) | Char(_) | String(_) | Null | Host(_) | Error => {}
            This => self.name(&this_name(expr.span)),
            Path(path) => match path.segments.as_slice() {
                [only] => self.name(&only.name),
                [first, ..] if first.name.text == "super" => self.name(&this_name(expr.span)),
                _ => {}
            },
            Template(parts) => self.exprs(parts.iter().filter_map(|part| match part {
                TemplatePart::Value(value, _) => Some(value),
                TemplatePart::Text(_) => None,
            })),
            Array(items) | Tuple(items) | New { arguments: items, .. } => self.exprs(items),
            Map(pairs) => self.exprs(pairs.iter().flat_map(|(key, value)| [key, value])),
            Unary { operand, .. } | Is { value: operand, .. } | Member { object: operand, .. } => self.expr(operand),
            Binary { left: a, right: b, .. }
            | Assign { target: a, value: b, .. }
            | Index { object: a, index: b, .. } => {
                self.exprs([&**a, b]);
            }
            Conditional { condition, then, otherwise } => self.exprs([&**condition, then, otherwise]),
            Call { callee, arguments } => self.exprs([&**callee].into_iter().chain(arguments)),
            Lambda(lambda) => self.lambda(lambda),
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        use StmtKind::*;
        match &statement.kind {
            Break | Continue | Using(_) | Error => {}
            Expr(expr) | YieldFrom(expr) => self.expr(expr),
            Function(lambda) => {
                self.lambda(lambda);
                self.bound.extend(lambda.name.as_ref().map(|name| &*name.text));
            }
            Return(expr) | Yield(expr) | Throw(expr) => self.exprs(expr),
            Declaration(declaration) => {
                for declarator in &declaration.declarators {
                    match &declarator.initializer {
                        Some(Initializer::Value(value)) => self.expr(value),
                        Some(Initializer::Arguments(arguments)) => self.exprs(arguments),
                        None => {}
                    }
                    self.bound.push(&declarator.name.text);
                }
            }
            Unpack(binding, value) => {
                self.expr(value);
                self.bound.extend(binding.pattern.names().into_iter().map(|name| &*name.text));
            }
            Block(block) => self.block([], block),
            If { arms, otherwise } => {
                self.exprs(arms.iter().map(|arm| &arm.condition));
                arms.iter().for_each(|arm| self.block(bound_by(arm.binding.as_deref()), &arm.body));
                otherwise.iter().for_each(|body| self.block([], body));
            }
            While { binding, condition, body } => {
                self.expr(condition);
                self.block(bound_by(binding.as_deref()), body);
            }
            DoWhile { body, condition } => {
                self.expr(condition);
                self.block([], body);
            }
            For(header) | ParallelFor(header) => self.scoped(|finder| {
                header.init.iter().for_each(|init| finder.statement(init));
                finder.exprs(header.condition.iter().chain(&header.steps));
                finder.block([], &header.body);
            }),
            RangeFor(header) | ParallelRangeFor(header) => {
                self.exprs(&header.ranges);
                self.block(bound_by(&header.bindings), &header.body);
            }
            Switch { subject, cases } => {
                self.expr(subject);
                for case in cases {
                    let mut names = Vec::new();
                    for label in &case.labels {
                        let ast::CaseLabel::Value(label) = label else { continue };
                        match label.as_member_pattern() {
                            Some((_, bound)) => names.extend(bound),
                            None => self.expr(label),
                        }
                    }
                    self.block(names, &case.body);
                }
            }
            Try { body, binding, handler } => {
                self.block([], body);
                self.block(binding, handler);
            }
        }
    }
}

fn bound_by<'a>(bindings: impl IntoIterator<Item = &'a ast::Binding>) -> impl Iterator<Item = &'a Name> {
    bindings.into_iter().flat_map(|binding| binding.pattern.names())
}

/// Whether an expression uses a name that it does not declare.
pub fn mentions(expr: &Expr, name: &str) -> bool {
    let mut finder = Finder::default();
    finder.expr(expr);
    finder.free.iter().any(|free| free.text == name)
}

pub fn this_name(span: Span) -> Name {
    Name { text: "this".into(), span }
}
