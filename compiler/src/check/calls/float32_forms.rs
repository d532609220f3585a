//! The `float32` forms of `math::` functions, which are chosen as an operator's type is.
//!
//! They take no part in the ranking of overloads. A `float` converts to a `float32` by itself, so they would win
//! calls that they must round, and `math::floor` would no longer name one function.

use crate::check::Checker;
use crate::check::declarations::functions::{DeclaredId, Source};
use crate::check::declarations::names::LIBRARY;
use crate::interface::HostType;
use crate::syntax::ast;
use crate::typed::Expr;
use crate::types::TypeId;

impl Checker<'_> {
    /// The overloads that a call chooses among. That is the `float32` form alone, if there is one, some argument is a
    /// `float32`, and the others are too, or are ints or float literals.
    pub fn overloads_for(
        &mut self,
        set: Vec<DeclaredId>,
        spelled: &[ast::Expr],
        arguments: &[Expr],
    ) -> Vec<DeclaredId> {
        let adapts = |(spelled, argument): (&ast::Expr, &Expr)| {
            matches!(argument.ty.as_read(), TypeId::FLOAT32 | TypeId::INT)
                || matches!(spelled.kind, ast::ExprKind::Float(_))
        };
        if arguments.iter().any(|argument| argument.ty == TypeId::FLOAT32)
            && spelled.iter().zip(arguments).all(adapts)
            && let Some(&form) = set.iter().find(|&&id| self.is_float32_form(id))
        {
            return vec![form];
        }
        self.without_float32_form(set)
    }

    pub fn without_float32_form(&mut self, mut set: Vec<DeclaredId>) -> Vec<DeclaredId> {
        set.retain(|&id| !self.is_float32_form(id));
        set
    }

    fn is_float32_form(&mut self, id: DeclaredId) -> bool {
        if self.scopes[LIBRARY].namespaces.get("math") != Some(&self.declared[id].scope) {
            return false;
        }
        match self.declared[id].source {
            Source::Host(host) => {
                let function = &self.interface.functions[host];
                function.operation.is_some() && function.result == HostType::Float32
            }
            _ => !self.is_generic(id) && self.shape(id, &[]).result == Some(TypeId::FLOAT32),
        }
    }
}
