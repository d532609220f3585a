//! `parallel_transform`, `parallel_reduce` and the library's `tabulate`. Each is a parallel statement that calls its callback.

use super::assign::assign;
use super::ranges::Walked;
use crate::arith::Binary;
use crate::check::calls::builtins::take;
use crate::check::findings::StepInPlace;
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::source::Span;
use crate::typed::{Callee, Expr, ExprKind, Form, LocalId, Range, Space, Stmt, Walk};
use crate::types::{Passing, TypeId};

/// A source that has been evaluated, so that several statements can walk it.
#[derive(Clone)]
enum Held {
    /// As in [`Range`].
    Array(Expr, Walk),
    /// A range with a step of 1.
    Counted([Expr; 3]),
}

impl Checker<'_> {
    fn with_source(&mut self, source: Expr, body: impl FnOnce(&mut Self, Held) -> Expr) -> Expr {
        if let Some(bounds) = self.marked_method(source.ty, LanguageItem::Bounds, source.span) {
            let bounds = self.method_call(source, &bounds, &[], Vec::new());
            return self.with(bounds, |checker, bounds| body(checker, Held::Array(bounds, Walk::Ints)));
        }
        match self.parallel_source(source, None) {
            Walked::Ints([from, to, step]) if step.as_constant() == Some(1) => self.with_int(from, |checker, from| {
                checker.with_int(to, |checker, to| body(checker, Held::Counted([from, to, step])))
            }),
            Walked::Ints(bounds) => {
                let bounds = self.list_of_bounds(bounds);
                self.with(bounds, |checker, bounds| body(checker, Held::Array(bounds, Walk::Ints)))
            }
            Walked::Parts(array, cut) => self.with(array, |checker, array| {
                checker.with(cut, |checker, cut| body(checker, Held::Array(array, Walk::Parts(cut))))
            }),
            Walked::Whole(array) => {
                self.with(array, |checker, array| body(checker, Held::Array(array, Walk::Elements)))
            }
        }
    }

    /// A constant stays one.
    fn with_int(&mut self, int: Expr, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        if int.as_constant().is_some() { body(self, int) } else { self.with(int, body) }
    }

    /// A space that reads each element of a source, its first local, and that element.
    fn each_of(&mut self, source: Held) -> (Space, LocalId, Expr) {
        let (array, walk) = match source {
            Held::Counted(bounds) => {
                let (span, (space, counter)) = (bounds[1].span, self.counting(bounds, true));
                return (space, counter, self.frame.read(counter, span));
            }
            Held::Array(array, walk) => (array, walk),
        };
        let (ty, passing) = match walk {
            Walk::Ints => (TypeId::INT, Passing::Value),
            Walk::Parts(_) => (array.ty, Passing::ConstReference),
            _ => (self.out.types.element_of(array.ty).unwrap_or(array.ty), Passing::ConstReference),
        };
        let element = self.frame.hidden(ty, passing, array.span);
        let read = self.frame.read(element, array.span);
        (Space::Arrays(vec![Range { array, walk, element, variable: element }]), element, read)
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
        self.with_source(array, |checker, array| {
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
        let [zero, one] = [0, 1].map(|int| Expr::constant(int, TypeId::INT, count.span));
        let source = Held::Counted([zero, count, one]);
        self.with_callback(function, |checker, function| checker.transform_region(source, function, span))
    }

    fn transform_region(&mut self, array: Held, function: Expr, span: Span) -> Expr {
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
        self.parallel(Form::Transform, space, vec![Stmt::returning(result)], first, ty, span)
    }

    pub fn reduce(&mut self, [array, init, step, combine]: [Expr; 4], span: Span) -> Expr {
        // A step that spells its accumulator's type decides it, so that 0 can start a sum of floats.
        let init = match self.only_parameters(step.ty).as_deref() {
            Some(&[(ty, _), ..]) => self.convert(init, ty),
            _ => self.settle(init),
        };
        if any_unknown([&array, &init]) {
            return unknown(span);
        }
        self.with_source(array, |checker, array| {
            checker.with(init, |checker, init| {
                checker.with_callback(step, |checker, step| {
                    checker.with_callback(combine, |checker, combine| {
                        let test = checker.test_of_init(&init, &combine, span);
                        checker.with(test, |checker, _| checker.fold_source(array, [init, step, combine], span))
                    })
                })
            })
        })
    }

    /// A short reduction of ints may take one plain loop, which gives the least int to say that it has not.
    fn fold_source(&mut self, source: Held, [init, step, combine]: [Expr; 3], span: Span) -> Expr {
        let errors = self.findings.diagnostics.len();
        let chunks = self.reduce_region(source.clone(), init.clone(), step.clone(), span);
        let total = self.call_item(LanguageItem::CombineChunks, &[], vec![chunks, init.clone(), combine.clone()], span);
        let is_sound = total.ty == TypeId::INT && self.findings.diagnostics.len() == errors;
        let xs = match source {
            _ if !is_sound || !self.is_lambda(step.ty) || !self.is_lambda(combine.ty) => return total,
            Held::Array(xs, Walk::Elements)
                if self.out.types.element_of(xs.ty).is_some_and(|ty| self.out.types.is_scalar(ty)) =>
            {
                xs
            }
            Held::Counted(bounds) => self.call_item(LanguageItem::Counting, &[], bounds.into(), span),
            Held::Array(..) => return total,
        };
        let short = self.call_item(LanguageItem::ShortReduction, &[], vec![xs, init, step, combine], span);
        self.with(short, |checker, short| {
            let none = Expr::constant(i64::MIN as u64, TypeId::INT, span);
            Expr::conditional(checker.binary(Binary::Equal, short.clone(), none, TypeId::BOOL), total, short, span)
        })
    }

    /// Raises if a number would be counted once for each chunk. Of any other `init`, the test does nothing.
    fn test_of_init(&mut self, init: &Expr, combine: &Expr, span: Span) -> Expr {
        if init.ty != TypeId::INT && !init.ty.is_float() {
            return Expr::constant(0, TypeId::INT, span);
        }
        self.call_item(LanguageItem::CheckInit, &[], vec![init.clone(), combine.clone()], span)
    }

    fn reduce_region(&mut self, array: Held, init: Expr, step: Expr, span: Span) -> Expr {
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
