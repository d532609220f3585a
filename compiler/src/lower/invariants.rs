//! What is the same for every element of a parallel body, and what the checks on entry need to know of it.

use super::Lowerer;
use crate::ir::Value;
use crate::typed::is_same;
use crate::typed::{Builtin, Expr, ExprKind, LocalId};
use crate::types::{Passing, Type, TypeId};

/// Whether an expression has one value for all the elements of a body whose own locals start at `first`.
pub fn is_invariant(expr: &Expr, first: LocalId) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Constant(_) | Text(_) | Global(_) => true,
        Local(local) => *local < first,
        Field(a, _) | Deref(a) | Open(a) | DynamicField(a, _) | Unary(_, a) | Wrap(a) | Convert(a) => {
            is_invariant(a, first)
        }
        Element(a, b) | DynamicIndex(a, b) | Entry { map: a, key: b, .. } | Binary(_, a, b) => {
            is_invariant(a, first) && is_invariant(b, first)
        }
        Builtin(self::Builtin::Length, operands) => is_invariant(&operands[0], first),
        _ => false,
    }
}

impl<'p> Lowerer<'p> {
    /// Whether a place lies around the body being built, so that the body is refused if it could see the place change.
    pub(super) fn is_enclosing(&self, place: &Expr) -> bool {
        let Some(body) = &self.state.body else { return false };
        // Drawing from a captured generator is the one change that a body may make.
        let has_generator = |generator| self.types().reachable(place.ty, false).contains(&generator);
        matches!(place.owner().kind, ExprKind::Local(_) | ExprKind::Global(_))
            && is_invariant(place.owner(), body.parallel.first_local)
            && !place.path().any(|step| step.ty == TypeId::VAR)
            && !self.program.generator.is_some_and(has_generator)
    }

    /// Whether an inner loop's entry check could have to look into slots of an outer loop's output that other elements
    /// are writing. It does unless the slots hold nothing, or the step into the output names one for the whole loop.
    pub(super) fn is_out_of_reach(&self, output: LocalId, step: Option<&Expr>) -> bool {
        let Some(parallel) = self.state.body.as_ref().map(|body| body.parallel) else { return false };
        let is_own = parallel
            .outputs
            .iter()
            .any(|own| own.local == output || own.windows.iter().any(|window| window.local == output));
        let slot = self.types().element_of(self.local(output).ty).unwrap_or(TypeId::VAR);
        let names_one = match step.map(|step| &step.kind) {
            Some(ExprKind::Element(_, index)) => {
                matches!(index.kind, ExprKind::Local(local) if local < parallel.first_local)
            }
            Some(ExprKind::DynamicIndex(_, index)) => is_invariant(index, parallel.first_local),
            _ => false,
        };
        !is_own && self.types().traits(slot).is_counted && !names_one
    }

    /// Shows the effects a read that is really made once, on entry. They then refuse a loop that writes what is read,
    /// whose serial twin would see that write. The code never runs, and the optimizer removes it.
    pub(super) fn seem_to_read(&mut self, value: &'p Expr) {
        // A body cannot write the whole of a variable around it, but a reference may lead into an array.
        let is_plain = match value.kind {
            ExprKind::Local(local) => self.local(local).passing == Passing::Value,
            _ => matches!(value.kind, ExprKind::Constant(_) | ExprKind::Text(_) | ExprKind::Global(_)),
        };
        let types = self.types();
        if is_plain || !(types.is_scalar(value.ty) || types.is_block(value.ty)) {
            return;
        }
        let never = self.constant(0, TypeId::BOOL);
        self.when(never, |lowerer| {
            lowerer.scoped(|lowerer| {
                let address = lowerer.peek(value);
                lowerer.load(address, value.ty);
            });
        });
    }

    /// The same for the indexes, keys and handles on the way to an output.
    pub(super) fn seem_to_find(&mut self, output: &'p Expr) {
        for step in output.path() {
            match &step.kind {
                ExprKind::Element(_, key) | ExprKind::Entry { key, .. } => self.seem_to_read(key),
                ExprKind::DynamicIndex(_, key) if let ExprKind::Wrap(key) = &key.kind => self.seem_to_read(key),
                ExprKind::Deref(handle) if handle.ty != TypeId::ADDRESS => self.seem_to_read(handle),
                _ => {}
            }
        }
    }

    /// An index. In a body, one that leads to a container and is the same for all elements becomes an argument of the
    /// region, so that the entry check can tell `buffers[cur]` from `buffers[1 - cur]`.
    pub(super) fn index(&mut self, element: &'p Expr, index: &'p Expr) -> Value {
        let is_hoisted = self.state.body.as_ref().is_some_and(|body| {
            let is_beside_written =
                body.written().any(|array| array.parent().is_some() && is_same(array.root(), element.root()));
            let leads_on = matches!(self.types()[element.ty], Type::Array(_) | Type::Object(_) | Type::Boxed(_))
                && self.types().traits(element.ty).is_counted;
            // Any other index is left where it is, since it may raise.
            let is_safe = matches!(index.kind, ExprKind::Local(_)) || is_beside_written;
            leads_on && is_safe && index.as_constant().is_none() && is_invariant(index, body.parallel.first_local)
        });
        if is_hoisted { self.hoist(index) } else { self.scalar(index) }
    }
}
