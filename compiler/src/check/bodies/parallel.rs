//! `parallel_for`. Here it gets its types and its shape; whether its body is safe is for the effects to say.

use super::frame::Enclosing;
use super::ranges::Walked;
use crate::check::Checker;
use crate::diagnostic::Code;
use crate::id::FuncId;
use crate::resolve::Source;
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator, StmtKind, UnaryOperator};
use crate::typed::{Expr, ExprKind, Form, LocalId, Parallel, Range, Space, Stmt, Walk};
use crate::types::{Passing, TypeId};

const COUNTED_SHAPE: &str =
    "write parallel_for (int i = a; i < b; i++), with <, <=, > or >=, and i++, i--, i += k or i -= k";

fn is_named(expr: &ast::Expr, name: &ast::Name) -> bool {
    matches!(&expr.kind, ast::ExprKind::Path(path) if path.as_name().is_some_and(|found| found.text == name.text))
}

impl<'a> Checker<'a> {
    /// A statement in the library goes by the name of the function that it serves.
    pub(super) fn parallel(
        &mut self,
        form: Form,
        space: Space,
        body: Vec<Stmt>,
        first_local: LocalId,
        ty: TypeId,
        span: Span,
    ) -> Expr {
        let parent =
            |&function: &FuncId| match self.names.functions[self.instances[function].declared.as_ref()?.0].source {
                Source::Lambda(_, class) => Some(self.out.lambdas[&class].parent),
                _ => None,
            };
        let outermost = std::iter::successors(Some(self.frame.id), parent).last().unwrap_or(self.frame.id);
        let function = &self.out.functions[outermost].name;
        let name = match form {
            Form::For => "parallel_for",
            Form::Transform | Form::Weights => "parallel_transform",
            Form::Reduce { .. } => "parallel_reduce",
        };
        let name =
            if self.sources.is_library(span) { function.rsplit("::").next().unwrap_or(name) } else { name }.to_owned();
        let parallel = Parallel { name, form, space, body, first_local, outputs: Vec::new(), on_entry: Vec::new() };
        Expr::new(ExprKind::Parallel(Box::new(parallel)), ty, span)
    }

    pub fn counted_parallel(&mut self, header: &'a ast::CountedLoop, span: Span) -> Expr {
        let declared = match header.init.as_ref().map(|init| &init.kind) {
            Some(StmtKind::Declaration(ast::Declaration { ty, declarators, .. }))
                if declarators.len() == 1 && !ty.is_reference =>
            {
                Some((ty, &declarators[0]))
            }
            _ => None,
        };
        let Some((written, declarator)) = declared else {
            return self.error_with_hint(
                Code::InvalidParallelLoop,
                span,
                "a counted parallel_for declares one int variable",
                COUNTED_SHAPE,
            );
        };
        let ty = self.resolve_or_auto(self.frame.scope, written);
        let mut from = self.initial_value(ty, declarator);
        if !matches!(from.ty, TypeId::INT | TypeId::UNKNOWN) {
            from = self.error_with_hint(
                Code::InvalidParallelLoop,
                declarator.span,
                "the variable of a counted parallel_for is an int",
                COUNTED_SHAPE,
            );
        }
        let (bound, is_upward, is_inclusive) = self.counted_bound(header.condition.as_ref(), &declarator.name, span);
        let (step, subtracts) = self.counted_step(&header.steps, &declarator.name, span);
        if step.as_constant().is_some_and(|step| step != 0 && ((step as i64 > 0) != subtracts) != is_upward) {
            self.error_with_hint(
                Code::InvalidParallelLoop,
                step.span,
                "this step leads away from the bound",
                COUNTED_SHAPE,
            );
        }
        let variable = self.frame.hidden(TypeId::INT, Passing::Value, declarator.name.span);
        let body = self.inside(Enclosing::Parallel, |checker| {
            checker.name_local(variable, &declarator.name);
            checker.block(&header.body)
        });
        let space =
            Space::Counted { variable, bounds: Box::new([from, bound, step]), is_upward, is_inclusive, subtracts };
        self.parallel(Form::For, space, body, variable, TypeId::VOID, span)
    }

    fn counted_bound(
        &mut self,
        condition: Option<&'a ast::Expr>,
        variable: &ast::Name,
        span: Span,
    ) -> (Expr, bool, bool) {
        use BinaryOperator::*;
        if let Some(ast::ExprKind::Binary {
            operator: operator @ (Less | LessEqual | Greater | GreaterEqual),
            left,
            right,
            ..
        }) = condition.map(|condition| &condition.kind)
            && is_named(left, variable)
            && !crate::resolve::mentions(right, &variable.text)
        {
            return (
                self.expr_as(right, TypeId::INT),
                matches!(operator, Less | LessEqual),
                matches!(operator, LessEqual | GreaterEqual),
            );
        }
        let message = "a counted parallel_for compares its variable with a bound";
        (
            self.error_with_hint(
                Code::InvalidParallelLoop,
                condition.map_or(span, |condition| condition.span),
                message,
                COUNTED_SHAPE,
            ),
            true,
            false,
        )
    }

    fn counted_step(&mut self, steps: &'a [ast::Expr], variable: &ast::Name, span: Span) -> (Expr, bool) {
        use UnaryOperator::*;
        match steps {
            [ast::Expr { kind: ast::ExprKind::Unary { operator, operand, .. }, span }]
                if is_named(operand, variable)
                    && matches!(operator, PreIncrement | PostIncrement | PreDecrement | PostDecrement) =>
            {
                return (Expr::constant(1, TypeId::INT, *span), matches!(operator, PreDecrement | PostDecrement));
            }
            [ast::Expr { kind: ast::ExprKind::Assign { operator: Some(operator), target, value, .. }, .. }]
                if is_named(target, variable)
                    && !is_named(value, variable)
                    && matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract) =>
            {
                let step = self.expr_as(value, TypeId::INT);
                if step.as_constant().is_some() || matches!(value.kind, ast::ExprKind::Path(_)) {
                    return (step, *operator == BinaryOperator::Subtract);
                }
            }
            _ => {}
        }
        let message = "a counted parallel_for steps its variable by a constant or a name";
        (
            self.error_with_hint(
                Code::InvalidParallelLoop,
                steps.first().map_or(span, |step| step.span),
                message,
                COUNTED_SHAPE,
            ),
            false,
        )
    }

    pub fn range_parallel(&mut self, header: &'a ast::RangeLoop, span: Span) -> Expr {
        let sources = self.arguments(&header.ranges);
        let source = |(binding, source)| self.parallel_source(source, Some(binding));
        let sources: Vec<_> = header.bindings.iter().zip(sources).map(source).collect();
        let first_local = self.frame.locals.next_id();
        let (mut ranges, mut body) = (Vec::new(), Vec::new());
        let space = self.inside(Enclosing::Parallel, |checker| {
            let space = match (&sources[..], &header.bindings[..]) {
                ([source], [binding]) if let Some((space, counter)) = checker.counted_space(source) => {
                    let span = binding.pattern.span();
                    checker.frame.locals[counter].name = checker.sources.text(span).to_owned();
                    checker.bind_int(binding, checker.frame.read(counter, span), &mut body);
                    space
                }
                _ => {
                    for (binding, source) in header.bindings.iter().zip(sources) {
                        ranges.push(checker.bind_range(binding, source, &mut body));
                    }
                    Space::Arrays(ranges)
                }
            };
            body.extend(checker.block(&header.body));
            space
        });
        self.parallel(Form::For, space, body, first_local, TypeId::VOID, span)
    }

    /// Declares the variables for one range of a `parallel_for`.
    fn bind_range(&mut self, binding: &'a ast::Binding, source: Walked, body: &mut Vec<Stmt>) -> Range {
        let (array, walk, pattern) = match source {
            Walked::Ints(bounds) => {
                let span = binding.pattern.span();
                let element = self.frame.hidden(TypeId::INT, Passing::Value, span);
                let variable = self.bind_int(binding, self.frame.read(element, span), body);
                return Range { array: self.list_of_bounds(bounds), walk: Walk::Ints, element, variable };
            }
            Walked::Parts(array, cut) => (array, Walk::Parts(cut), &binding.pattern),
            Walked::Whole(whole) => {
                let (key, pattern) = self.bind_key(binding, &whole, body);
                (whole, key.map_or(Walk::Elements, Walk::Entries), pattern)
            }
        };
        let (element, variable) = self.bind_element(binding, pattern, &array, matches!(walk, Walk::Parts(_)), body);
        Range { array, walk, element, variable }
    }
}
