//! Lets the library write one formula for vectors of every length.
//!
//! In a method of `vec2`, `builtin::by_component(this * k)` is checked as `vec2(x * k, y * k)` would be, and
//! `builtin::sum_by_component(this * o)` as `x * o.x + y * o.y`. No trace of either is left in the typed tree.

use crate::arith::BinaryOperator;
use crate::check::{Checker, unknown};
use crate::interface::{Attributes, Gathering, LanguageItem};
use crate::source::Span;
use crate::syntax::ast;
use crate::typed::{Expr, ExprKind};
use crate::types::TypeId;

impl<'a> Checker<'a> {
    /// The vectors are of the method's class, or of the type that a free function gives.
    pub fn by_component(&mut self, gathering: Gathering, formula: &'a ast::Expr, span: Span) -> Expr {
        let own = self.frame.class.map(|class| self.out.types.classes[class].value);
        let vector = own.or(self.frame.result).unwrap_or(TypeId::UNKNOWN);
        let mut results = Vec::new();
        for field in 0..self.stored_types(vector).len() {
            self.frame.component = Some((vector, field));
            results.push(self.argument(formula));
        }
        self.frame.component = None;
        match gathering {
            Gathering::Vector => self.construct(vector, results, span),
            Gathering::Sum => {
                let sum = results.into_iter().reduce(|sum, term| self.operate(BinaryOperator::Add, sum, term, span));
                sum.unwrap_or(unknown(span))
            }
        }
    }

    /// What a name stands for in such a formula. Anywhere else it stays as it is.
    pub fn current_component(&self, named: Expr) -> Expr {
        match self.frame.component {
            Some((vector, field)) if named.ty == vector => {
                named.wrap(|whole| ExprKind::Field(whole, field), self.out.types.parts(vector)[field])
            }
            _ => named,
        }
    }

    /// The type of the first argument whose class has one of the marks.
    pub fn marked_class_among(&self, arguments: &[Expr], marks: &[LanguageItem]) -> Option<TypeId> {
        let mark = |ty| Attributes::of(&self.written_class(ty)?.attributes).item;
        arguments.iter().map(|argument| argument.ty).find(|&ty| mark(ty).is_some_and(|mark| marks.contains(&mark)))
    }
}
