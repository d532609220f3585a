//! The calls that a loop walks without making their arrays: `range(...)` is counted, and the parts of `xs.chunks(k)` and
//! `xs.parts(offsets)` are lent in place. Anywhere else, those are ordinary calls of the library.

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::resolve::{DeclaredId, Overloads, passing_of};
use crate::syntax::ast::{self, Pattern};
use crate::typed::{Callee, Expr, ExprKind, LocalId, Space, Stmt};
use crate::types::{Passing, Structure, Type, TypeId};

pub enum Walked {
    /// `from`, `to` and `step`, each with the test that `range` would make of it.
    Ints([Expr; 3]),
    /// An array, and the length or the offsets by which it is cut.
    Parts(Expr, Expr),
    Whole(Expr),
}

impl Checker<'_> {
    fn is_call_of(&self, expr: &Expr, item: LanguageItem) -> bool {
        let ExprKind::Call(callee, ..) = expr.kind else { return false };
        matches!(callee, Callee::Function(function) if self.out.functions[function].item == Some(item))
    }

    /// What a loop walks. `binding` is its variable, unless it is a parallel function's.
    pub fn walked(&mut self, source: Expr, binding: Option<&ast::Binding>) -> Walked {
        let has_one_name = binding.is_none_or(|binding| matches!(binding.pattern, Pattern::Name(_)));
        let is_writable = binding.is_some_and(|binding| passing_of(&binding.ty) == Passing::Reference);
        match &source.kind {
            _ if !has_one_name => Walked::Whole(source),
            _ if self.is_call_of(&source, LanguageItem::Range) => Walked::Ints(self.bounds_of(source)),
            ExprKind::Call(_, arguments, _) if self.is_call_of(&source, LanguageItem::Parts) => {
                // A part cannot last across a `yield`, so a coroutine that only reads gets copies.
                let is_read =
                    binding.is_none_or(|binding| self.range_passing(binding, &arguments[0]) != Passing::Reference);
                if is_read && self.frame.yields.is_some() {
                    return Walked::Whole(source);
                }
                Walked::Parts(arguments[0].clone(), arguments[1].clone())
            }
            ExprKind::Call(Callee::Dispatch(_), arguments, name)
                if is_writable
                    && arguments[0].ty == TypeId::VAR
                    && matches!(self.sources.text(*name), "chunks" | "parts") =>
            {
                let message = "the parts of a var are copies, so writing them would change nothing";
                let hint = "give the array a type, such as array<int>, or write const auto&";
                Walked::Whole(self.error_with_hint(Code::InvalidLoop, source.span, message, hint))
            }
            _ => Walked::Whole(source),
        }
    }

    fn bounds_of(&mut self, range: Expr) -> [Expr; 3] {
        let constant = |int| Expr::constant(int, TypeId::INT, range.span);
        let ExprKind::Call(_, arguments, name) = &range.kind else { return [0, 0, 1].map(constant) };
        let mut tested = |item, int: &Expr| match int.as_constant() {
            Some(word) if word as i64 > 0 || (item == LanguageItem::RangeStep && word != 0) => int.clone(),
            _ => Expr { span: range.span, ..self.call_item(item, &[], vec![int.clone()], *name) },
        };
        match &arguments[..] {
            [from, to, step] => [from.clone(), to.clone(), tested(LanguageItem::RangeStep, step)],
            [from, to] => [from.clone(), to.clone(), constant(1)],
            arguments => [constant(0), tested(LanguageItem::RangeSize, &arguments[0]), constant(1)],
        }
    }

    /// The same for a parallel statement, which walks only arrays and maps.
    pub(super) fn parallel_source(&mut self, source: Expr, binding: Option<&ast::Binding>) -> Walked {
        let source = match self.walked(source, binding) {
            Walked::Whole(source) => self.settle(source),
            other => return other,
        };
        let has_key =
            binding.is_some_and(|binding| matches!(&binding.pattern, Pattern::Parts(parts, _) if parts.len() == 2));
        let (what, hint) = match (&self.out.types[source.ty], has_key) {
            (Type::Unknown, _) | (Type::Array(_), _) | (Type::Var, false) | (Type::Map(..), true) => {
                return Walked::Whole(source);
            }
            (_, true) => ("[key, value] needs a map", "give the map a type, such as map<string, int>"),
            (Type::Map(..), false) if binding.is_some() => {
                ("a parallel loop walks an array", "write auto& [key, value]")
            }
            _ if matches!(self.out.types.structure(source.ty), Structure::Set | Structure::Deque) => {
                ("a parallel loop walks an array", "call .to_array()")
            }
            _ => ("a parallel loop walks an array", "to count, write parallel_for (int i = 0; i < n; i++)"),
        };
        let message = format!("{what}, but {} is {}", self.quote(source.span), self.describe(&source));
        Walked::Whole(self.error_with_hint(Code::InvalidParallelLoop, source.span, message, hint))
    }

    /// A range with a step of 1 or -1 is a counted loop. Gives its space and its variable.
    pub(super) fn counted_space(&mut self, source: &Walked) -> Option<(Space, LocalId)> {
        let Walked::Ints(bounds) = source else { return None };
        let step = bounds[2].as_constant().map(|step| step as i64).filter(|step| step.unsigned_abs() == 1)?;
        Some(self.counting(bounds.clone(), step > 0))
    }

    pub(super) fn counting(&mut self, bounds: [Expr; 3], is_upward: bool) -> (Space, LocalId) {
        let variable = self.frame.hidden(TypeId::INT, Passing::Value, bounds[1].span);
        let bounds = Box::new(bounds);
        (Space::Counted { variable, bounds, is_upward, is_inclusive: false, subtracts: false }, variable)
    }

    pub(super) fn list_of_bounds(&mut self, bounds: [Expr; 3]) -> Expr {
        let span = bounds[0].span.to(bounds[1].span);
        Expr::new(ExprKind::List(bounds.into()), self.array_of(TypeId::INT, span), span)
    }

    /// Declares a loop's variable for an int of a range. No array holds that, so a reference to it is a copy.
    pub(super) fn bind_int(&mut self, binding: &ast::Binding, int: Expr, body: &mut Vec<Stmt>) -> LocalId {
        let Pattern::Name(name) = &binding.pattern else { unreachable!("a range is only counted for one name") };
        let declared = self.resolve_or_auto(self.frame.scope, &binding.ty);
        let (variable, declaration) =
            self.declare(&ast::Type { is_reference: false, ..binding.ty.clone() }, declared, name, int);
        body.push(declaration);
        variable
    }

    /// If a parallel function of the library is given `range(...)`, and can count through that, lets it do so. Gives the
    /// overloads that apply: a script has no other way to reach those that count, so its errors do not name them.
    pub fn count_first_argument(&mut self, set: Overloads, arguments: &mut [Expr]) -> Overloads {
        let counts =
            |&overload: &DeclaredId| self.names.functions[overload].item() == Some(LanguageItem::TakesCounting);
        let Some(first) = arguments.first_mut().filter(|_| set.iter().any(counts)) else { return set };
        if self.is_call_of(first, LanguageItem::Range) {
            let bounds = self.bounds_of(first.clone());
            *first = self.call_item(LanguageItem::Counting, &[], bounds.into(), first.span);
        } else if !self.sources.is_library(first.span) && !set.iter().all(counts) {
            return set.iter().copied().filter(|overload| !counts(overload)).collect();
        }
        set
    }
}
