//! The values of `const` globals that are used before their declarations, which lets them be labels and enum values.
//!
//! An initializer is checked early only if it is arithmetic on other constants. That runs no overload and checks no
//! function, so it finds just what the check of the declaration itself will find.

use super::functions::MAX_NESTING;
use crate::check::Checker;
use crate::check::bodies::frame::Frame;
use crate::check::declarations::lookup::Wanted;
use crate::resolve::{ScopeId, Symbol, Variable, VariableId};
use crate::syntax::ast::{self, ExprKind, Initializer, TypeKind};
use crate::typed::Expr;
use crate::types::TypeId;

impl<'a> Checker<'a> {
    /// The value of a global of the type `ty`, if that is a constant.
    pub fn early_constant(&mut self, id: VariableId, ty: TypeId) -> Option<Expr> {
        let Variable { ty: written, declarator, scope, .. } = self.names.variables[id];
        let Some(Initializer::Value(value)) = &declarator?.initializer else { return None };
        let is_plain = self.out.types.is_scalar(ty) || ty == TypeId::STRING;
        if !written.is_const || !is_plain || self.frame.nesting >= MAX_NESTING {
            return None;
        }
        let value = self.in_scope(scope, |checker| {
            checker.is_made_of_constants(scope, value).then(|| checker.expr_as(value, ty))
        })?;
        self.as_known(&value)
    }

    /// The value of an enum's member, if that is a constant.
    pub fn member_constant(&mut self, scope: ScopeId, value: &'a ast::Expr) -> Option<i64> {
        let value = self.in_scope(scope, |checker| {
            let is_constant = checker.frame.nesting < MAX_NESTING && checker.is_made_of_constants(scope, value);
            is_constant.then(|| checker.expr_as(value, TypeId::INT))
        })?;
        value.as_constant().map(|word| word as i64)
    }

    /// Checks something as it would be where it is declared, with none of the current function's locals in sight.
    fn in_scope<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        self.in_frame(Frame::new(self.frame.id, scope, self.names.scopes[scope].class), check).0
    }

    fn is_made_of_constants(&mut self, scope: ScopeId, expr: &'a ast::Expr) -> bool {
        crate::stack::with_room(|| match &expr.kind {
            ExprKind::Int(_)
            | ExprKind::Unsigned(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Char(_)
            | ExprKind::String(_) => true,
            ExprKind::Unary { operand, .. } => self.is_made_of_constants(scope, operand),
            ExprKind::Binary { left, right, .. } => {
                self.is_made_of_constants(scope, left) && self.is_made_of_constants(scope, right)
            }
            ExprKind::Path(path) => match self.resolve_path(scope, path, Wanted::Anything) {
                // A name that is missing has been reported, and needs no second message.
                None | Some(Symbol::Constant(..)) => true,
                Some(Symbol::Variable(id)) => {
                    let ty = self.names.variables[id].ty;
                    if ty.is_const && !self.meanings.globals.contains_key(&id) && ty.kind != TypeKind::Auto {
                        self.variable(id, path.span);
                    }
                    self.meanings.constants.contains_key(&id)
                }
                Some(_) => false,
            },
            _ => false,
        })
    }
}
