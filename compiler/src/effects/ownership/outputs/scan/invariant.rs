//! Restates what is the same for every element in the terms of the function that holds the statement.

use super::locals::Binding;
use super::{BODY, Scan};
use crate::effects::ownership::outputs::atoms::is_small;
use crate::stack::with_room;
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Expr, ExprKind, Local, LocalId, Stmt};
use crate::types::{Passing, Type, TypeId};

#[derive(Clone)]
pub struct Invariant {
    pub expr: Expr,
    /// The parameters through which it was reached, each as a call and a position among its arguments.
    pub parameters: Vec<(usize, usize)>,
    /// The `T&` locals through which it was reached, each with its frame.
    pub references: Vec<(usize, LocalId)>,
    /// It is in a copy or a `const T&`, which does not see the writes that are made during this frame.
    pub frozen_in: Option<usize>,
}

impl From<Expr> for Invariant {
    fn from(expr: Expr) -> Self {
        Self { expr, parameters: Vec::new(), references: Vec::new(), frozen_in: None }
    }
}

impl Binding {
    /// What a copy or a `const T&` that lasts for a frame stands for.
    pub fn frozen_in(self, frame: usize) -> Self {
        match self {
            Self::Place(place) => {
                let earlier = place.frozen_in.filter(|_| frame != BODY);
                Self::Place(Invariant { frozen_in: earlier.or(Some(frame)), ..place })
            }
            other => other,
        }
    }
}

impl Scan<'_> {
    /// Whether a local belongs to the code around the statement.
    pub(super) fn is_outside(&self, local: LocalId) -> bool {
        self.frame == BODY && (local < self.parallel.first_local || local >= self.context.first_added)
    }

    /// What a value that is not an int stands for.
    pub(super) fn binding_of(&self, value: &Expr) -> Option<Binding> {
        match &value.kind {
            ExprKind::Lambda(captures) => {
                let capture = |&(local, passing): &(LocalId, Passing)| {
                    let binding =
                        self.binding_of(&Expr::new(ExprKind::Local(local), self.local(local).ty, value.span))?;
                    Some(if passing == Passing::Reference { binding } else { binding.frozen_in(BODY) })
                };
                Some(Binding::Lambda(captures.iter().map(capture).collect()))
            }
            ExprKind::Local(local) if !self.is_outside(*local) => self.frames[self.frame].bindings.get(local).cloned(),
            _ => self.invariant(value).map(Binding::Place),
        }
    }

    /// What a capture stands for, of a lambda that was made before the loop.
    pub(super) fn capture_of(&self, lambda: &Invariant, number: usize, capture: &Local) -> Option<Invariant> {
        let (types, ty) = (&self.context.program.types, capture.ty);
        let variables = &self.context.program.functions[self.context.function].locals;
        let field = &types.classes[types.class_of(lambda.expr.ty)?].fields[number];
        let in_lambda = || Expr::new(ExprKind::Field(Box::new(lambda.expr.clone()), number), field.ty, capture.span);
        // Where it can, the capture goes by the name of its variable, so that it matches the body's own uses of that.
        let is_unchanged = |local: LocalId| {
            variables[local].passing == Passing::Value && !variables[local].is_written && self.is_int(ty)
        };
        match self.captured_variable(&lambda.expr, number) {
            Some((local, passing)) if passing == Passing::Reference || is_unchanged(local) => {
                Some(Expr::new(ExprKind::Local(local), ty, variables[local].span).into())
            }
            _ if field.ty == TypeId::ADDRESS => {
                Some(Expr { span: capture.span, ..in_lambda().wrap(ExprKind::Deref, ty) }.into())
            }
            _ if capture.passing != Passing::Reference => {
                Some(Invariant { frozen_in: Some(BODY), ..in_lambda().into() })
            }
            _ => None,
        }
    }

    /// The variable that a lambda captured, if the lambda is a local of the statement's function that never changes.
    fn captured_variable(&self, lambda: &Expr, number: usize) -> Option<(LocalId, Passing)> {
        let function = &self.context.program.functions[self.context.function];
        let ExprKind::Local(holder) = lambda.kind else { return None };
        let mut found = None;
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
            if let Node::Stmt(Stmt::Let(local, Expr { kind: ExprKind::Lambda(captures), .. })) = node
                && *local == holder
            {
                found = Some(captures[number]);
            }
        });
        found.filter(|_| !function.locals[holder].is_written)
    }

    pub(super) fn invariant(&self, expr: &Expr) -> Option<Invariant> {
        with_room(|| match &expr.kind {
            ExprKind::Local(local) if !self.is_outside(*local) => {
                let known = match self.frames[self.frame].bindings.get(local)? {
                    Binding::Int(int) if expr.ty == TypeId::INT => self.atoms.code(int.as_fixed()?, expr.span).into(),
                    Binding::Place(place) => place.clone(),
                    _ => return None,
                };
                is_small(&known.expr).then_some(known)
            }
            ExprKind::Constant(_) | ExprKind::Text(_) | ExprKind::Global(_) | ExprKind::Local(_) => {
                Some(expr.clone().into())
            }
            _ if let Some(parent) = expr.parent() => self.invariant_step(expr, self.invariant(parent)?),
            _ => Some(Expr::new(self.invariant_operation(expr)?, expr.ty, expr.span).into()),
        })
    }

    fn operand(&self, expr: &Expr) -> Option<Box<Expr>> {
        Some(Box::new(self.invariant(expr)?.expr))
    }

    fn invariant_operation(&self, expr: &Expr) -> Option<ExprKind> {
        use ExprKind::{Binary, Conditional, Convert, Reversed, Unary, Wrap};
        Some(match &expr.kind {
            Unary(operation, operand) => Unary(*operation, self.operand(operand)?),
            Binary(operation, left, right) => Binary(*operation, self.operand(left)?, self.operand(right)?),
            Reversed(operation, left, right) => Reversed(*operation, self.operand(left)?, self.operand(right)?),
            Conditional(test, then, otherwise) if self.is_int(expr.ty) => {
                Conditional(self.operand(test)?, self.operand(then)?, self.operand(otherwise)?)
            }
            Wrap(inner) => Wrap(self.operand(inner)?),
            Convert(inner) => Convert(self.operand(inner)?),
            ExprKind::Builtin(builtin @ (Builtin::Length | Builtin::InRow), operands) => {
                let operands = operands.iter().map(|operand| Some(*self.operand(operand)?));
                ExprKind::Builtin(*builtin, operands.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// A step into a place that is invariant.
    fn invariant_step(&self, step: &Expr, mut outer: Invariant) -> Option<Invariant> {
        let (types, parent) = (&self.context.program.types, Box::new(outer.expr));
        let kind = match &step.kind {
            // An override may name a field that the class of the caller's variable lacks.
            ExprKind::Field(_, field) => match types[parent.ty] {
                Type::Object(class) if *field < types.classes[class].fields.len() => ExprKind::Field(parent, *field),
                _ => return None,
            },
            ExprKind::Open(_) => ExprKind::Open(parent),
            ExprKind::DynamicField(_, name) => ExprKind::DynamicField(parent, name.clone()),
            ExprKind::Element(_, index) => ExprKind::Element(parent, self.operand(index)?),
            ExprKind::DynamicIndex(_, index) => ExprKind::DynamicIndex(parent, self.operand(index)?),
            // A default is code of the callee's, which its caller cannot run.
            ExprKind::Entry { key, default, .. } if self.frame == BODY => {
                ExprKind::Entry { map: parent, key: self.operand(key)?, default: default.clone() }
            }
            ExprKind::Deref(_) => {
                outer.frozen_in = None;
                ExprKind::Deref(parent)
            }
            _ => return None,
        };
        outer.expr = Expr::new(kind, step.ty, step.span);
        Some(outer)
    }
}
