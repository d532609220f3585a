//! The parallel forms. Here they get their types and shapes; whether a body is safe is for the effects to say.

use super::assign::assign;
use super::frame::Enclosing;
use crate::check::calls::builtins::take;
use crate::check::findings::StepInPlace;
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::id::FuncId;
use crate::interface::LanguageItem;
use crate::resolve::Source;
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator, Pattern, StmtKind, UnaryOperator};
use crate::typed::{Callee, Expr, ExprKind, Form, LocalId, Parallel, Range, Space, Stmt};
use crate::types::{Passing, Type, TypeId};

const COUNTED_SHAPE: &str =
    "write parallel_for (int i = a; i < b; i++), with <, <=, > or >=, and i++, i--, i += k or i -= k";

fn is_named(expr: &ast::Expr, name: &ast::Name) -> bool {
    matches!(&expr.kind, ast::ExprKind::Path(path) if path.as_name().is_some_and(|found| found.text == name.text))
}

impl<'a> Checker<'a> {
    /// A statement in the library goes by the name of the function that it serves.
    fn parallel(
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

    fn parallel_range(&mut self, range: Expr) -> Expr {
        let range = self.settle(range);
        if matches!(self.out.types[range.ty], Type::Array(_) | Type::Var | Type::Unknown) {
            return range;
        }
        let message =
            format!("a parallel loop walks an array, but {} is {}", self.quote(range.span), self.describe(&range));
        let hint = match self.out.types[range.ty] {
            Type::Map(..) => "walk m.keys()",
            _ => "to count, write parallel_for (int i = 0; i < n; i++)",
        };
        self.error_with_hint(Code::InvalidParallelLoop, range.span, message, hint)
    }

    pub fn range_parallel(&mut self, header: &'a ast::RangeLoop, span: Span) -> Expr {
        let arrays = self.arguments(&header.ranges);
        if let ([array], [binding]) = (&arrays[..], &header.bindings[..])
            && let Pattern::Name(name) = &binding.pattern
            && !binding.ty.is_reference
            && let Some(size) = self.size_of_range(array)
        {
            let (space, counter, position) = self.each_of(size);
            self.frame.locals[counter].name.clone_from(&name.text);
            let body = self.inside(Enclosing::Parallel, |checker| {
                let declared = checker.resolve_or_auto(checker.frame.scope, &binding.ty);
                let mut body = vec![checker.declare(&binding.ty, declared, name, position).1];
                body.extend(checker.block(&header.body));
                body
            });
            return self.parallel(Form::For, space, body, counter, TypeId::VOID, span);
        }
        let arrays: Vec<_> = arrays.into_iter().map(|array| self.parallel_range(array)).collect();
        let first_local = self.frame.locals.next_id();
        let (mut ranges, mut body) = (Vec::new(), Vec::new());
        self.inside(Enclosing::Parallel, |checker| {
            for (binding, array) in header.bindings.iter().zip(arrays) {
                let (element, variable) = checker.bind_element(binding, &binding.pattern, &array, &mut body);
                ranges.push(Range { array, element, variable });
            }
            body.extend(checker.block(&header.body));
        });
        self.parallel(Form::For, Space::Arrays(ranges), body, first_local, TypeId::VOID, span)
    }

    /// The array that a library function is given, or for a `range`, only its size.
    fn parallel_source(&mut self, array: Expr) -> Expr {
        self.size_of_range(&array).unwrap_or_else(|| self.parallel_range(array))
    }

    /// A space that reads each element of one array, or each int below a size, and that element.
    fn each_of(&mut self, array: Expr) -> (Space, LocalId, Expr) {
        if array.ty == TypeId::INT {
            let span = array.span;
            let variable = self.frame.hidden(TypeId::INT, Passing::Value, span);
            let [zero, one] = [0, 1].map(|int| Expr::constant(int, TypeId::INT, span));
            let bounds = Box::new([zero, array, one]);
            let space = Space::Counted { variable, bounds, is_upward: true, is_inclusive: false, subtracts: false };
            return (space, variable, self.frame.read(variable, span));
        }
        let ty = self.out.types.element_of(array.ty).unwrap_or(array.ty);
        let element = self.frame.hidden(ty, Passing::ConstReference, array.span);
        let read = self.frame.read(element, array.span);
        (Space::Arrays(vec![Range { array, element, variable: element }]), element, read)
    }

    /// Holds a callback where a body can call it, under the name that the script has for it.
    fn with_callback(&mut self, callback: Expr, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let (callback, name) = (self.settle(callback), self.frame.locals.next_id());
        let spelled = self.sources.text(callback.span).to_owned();
        let held = self.with(callback, body);
        self.frame.locals[name].name = spelled;
        held
    }

    pub fn transform(&mut self, array: Expr, function: Expr, weight: Option<Expr>, span: Span) -> Expr {
        let array = self.parallel_source(array);
        self.with(array, |checker, array| {
            checker.with_callback(function, |checker, function| {
                let Some(weight) = weight else { return checker.transform_region(array, function, span) };
                checker.with_callback(weight, |checker, weight| {
                    let (space, first, element) = checker.each_of(array.clone());
                    let weight = checker.call_item(LanguageItem::Observe, &[], vec![weight, element], span);
                    let weight = checker.convert(weight, TypeId::FLOAT);
                    let body = vec![Stmt::Expr(checker.call_item(LanguageItem::CheckWeight, &[], vec![weight], span))];
                    let weights = checker.parallel(Form::Weights, space, body, first, TypeId::VOID, span);
                    checker.with(weights, |checker, _| checker.transform_region(array, function, span))
                })
            })
        })
    }

    pub fn tabulate(&mut self, count: Expr, function: Expr, span: Span) -> Expr {
        self.with_callback(function, |checker, function| checker.transform_region(count, function, span))
    }

    fn transform_region(&mut self, array: Expr, function: Expr, span: Span) -> Expr {
        let (space, first, element) = self.each_of(array);
        let result = self.call_value(function, vec![element]);
        let result = self.settle(result);
        if result.ty == TypeId::VOID {
            return self.error_with_hint(
                Code::InvalidParallelLoop,
                span,
                "this function must give a value for each element",
                "use parallel_for",
            );
        }
        let ty = self.array_of(result.ty, span);
        self.parallel(Form::Transform, space, vec![Stmt::Return(Some(result))], first, ty, span)
    }

    pub fn reduce(&mut self, [array, init, step, combine]: [Expr; 4], span: Span) -> Expr {
        let array = self.parallel_source(array);
        // A step that spells its accumulator's type decides it, so that 0 can start a sum of floats.
        let init = match self.only_parameters(step.ty).as_deref() {
            Some(&[(ty, _), ..]) => self.convert(init, ty),
            _ => self.settle(init),
        };
        if any_unknown([&array, &init]) {
            return unknown(span);
        }

        self.with(array, |checker, array| {
            checker.with(init, |checker, init| {
                checker.with_callback(step, |checker, step| {
                    checker.with_callback(combine, |checker, combine| {
                        let test = checker.test_of_init(&init, &combine, span);
                        checker.with(test, |checker, _| {
                            let chunks = checker.reduce_region(array, init.clone(), step, span);
                            checker.call_item(LanguageItem::CombineChunks, &[], vec![chunks, init, combine], span)
                        })
                    })
                })
            })
        })
    }

    /// Raises if a number would be counted once for each chunk. Of any other `init`, the test does nothing.
    fn test_of_init(&mut self, init: &Expr, combine: &Expr, span: Span) -> Expr {
        if init.ty != TypeId::INT && !init.ty.is_float() {
            return Expr::constant(0, TypeId::INT, span);
        }
        self.call_item(LanguageItem::CheckInit, &[], vec![init.clone(), combine.clone()], span)
    }

    fn reduce_region(&mut self, array: Expr, init: Expr, step: Expr, span: Span) -> Expr {
        let (space, first, element) = self.each_of(array);
        let accumulator = self.frame.hidden(init.ty, Passing::Reference, init.span);
        let body = vec![Stmt::Expr(self.fold_step(self.frame.read(accumulator, init.span), step, element))];
        let ty = self.array_of(init.ty, span);
        self.parallel(Form::Reduce { accumulator, init }, space, body, first, ty, span)
    }

    /// The result of a step that works in place is dropped, so one that never writes its accumulator does nothing.
    pub fn report_lost_steps(&mut self) {
        for StepInPlace { user, span, step, position } in std::mem::take(&mut self.findings.steps_in_place) {
            let step = &self.out.functions[step];
            if step.body.is_some() && step.parameters.get(position).is_some_and(|&own| !step.locals[own].is_written) {
                let name = if self.sources.is_library(span) { "the step".to_owned() } else { self.quote(span) };
                let message = format!(
                    "{name} takes its accumulator as a reference and never writes it, so its result would be lost"
                );
                let error = Code::LostResult.error(span, message).hint("remove the &, or write the accumulator");
                self.findings.diagnostics.push((user, error));
            }
        }
    }

    /// One step of a fold. A function that takes the accumulator as a `T&` works in place, and any other takes it over
    /// and gives the next one.
    pub fn fold_step(&mut self, accumulator: Expr, function: Expr, element: Expr) -> Expr {
        let span = function.span;
        let mut call = self.call_value(function, vec![accumulator.clone(), element]);
        if let ExprKind::Call(callee, arguments, _) = &mut call.kind {
            let parameters = match *callee {
                Callee::Function(function) => self.parameters_of(function),
                Callee::Dispatch(table) => self.out.dispatches[table].parameters.clone(),
                Callee::Host(_) => Vec::new(),
            };
            let at =
                arguments.iter().position(|argument| argument.span == accumulator.span && self.out.is_place(argument));
            match at.and_then(|at| Some((at, parameters.get(at)?.1))) {
                Some((at, Passing::Reference)) => {
                    if let Callee::Function(step) = *callee
                        && call.ty != TypeId::VOID
                    {
                        self.findings.steps_in_place.push(StepInPlace {
                            user: self.frame.id,
                            span,
                            step,
                            position: at,
                        });
                    }
                    return call;
                }
                Some((at, Passing::Value)) => arguments[at] = take(accumulator.clone()),
                _ => {}
            }
        }
        if call.ty == TypeId::VOID {
            let hint = "return the new accumulator, or declare the first parameter as a reference";
            return self.error_with_hint(
                Code::InvalidParallelLoop,
                span,
                "this step neither returns its accumulator nor can write it",
                hint,
            );
        }
        if call.ty.is_float() && accumulator.ty == TypeId::INT {
            let message = "the accumulator is an int, as its first value is, but the step gives a float";
            return self.error_with_hint(Code::InvalidParallelLoop, span, message, "start from 0.0");
        }
        let ty = accumulator.ty;
        assign(accumulator, self.convert(call, ty))
    }
}
