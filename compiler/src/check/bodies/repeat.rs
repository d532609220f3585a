//! Lets one expression of a script's stand several times in the tree, although its code runs only once.
//!
//! `xs[next()] ??= 1` tests its target and then writes it. So the index goes into a hidden local, and what is left is a
//! place that can be found again at no risk. No reference is held meanwhile, so the right side may still resize `xs`.

use crate::check::Checker;
use crate::typed::{Expr, ExprKind, LocalId};
use crate::types::Passing;

impl Checker<'_> {
    /// `body` gets the same place as `expr`, or if that is none, a temporary with its value.
    pub fn repeatable(&mut self, mut expr: Expr, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let mut hidden = Vec::new();
        self.hide_code(&mut expr, &mut hidden);
        hidden.into_iter().rfold(body(self, expr), |inner, (local, value)| {
            let (ty, span) = (inner.ty, inner.span);
            Expr::new(ExprKind::With(local, Box::new(value), Box::new(inner)), ty, span)
        })
    }

    fn hide_code(&mut self, place: &mut Expr, hidden: &mut Vec<(LocalId, Expr)>) {
        if let Some((parent, key)) = place.parent_mut() {
            crate::stack::with_room(|| self.hide_code(parent, hidden));
            if let Some(key) = key.filter(|key| key.as_constant().is_none()) {
                self.hide(key, Passing::ConstReference, hidden);
            }
        } else if !self.out.is_place(place) {
            self.hide(place, Passing::Value, hidden);
        } else if let ExprKind::Call(..) = place.kind {
            self.hide(place, Passing::Reference, hidden);
        }
    }

    fn hide(&mut self, expr: &mut Expr, passing: Passing, hidden: &mut Vec<(LocalId, Expr)>) {
        let local = self.frame.hidden(expr.ty, passing, expr.span);
        self.frame.locals[local].is_wide = passing == Passing::Reference && self.out.is_wide(expr, &self.frame.locals);
        let read = self.frame.read(local, expr.span);
        hidden.push((local, std::mem::replace(expr, read)));
    }
}
