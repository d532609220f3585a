//! The `float32` forms of `math::` functions, which are chosen as an operator's type is.
//!
//! They take no part in the ranking of overloads. A `float` converts to a `float32` by itself, so they would win
//! calls that they must round, and `math::floor` would no longer name one function.

use crate::check::Checker;
use crate::interface::{HostType, LanguageItem};
use crate::resolve::{DeclaredId, Overloads, Source};
use crate::syntax::ast;
use crate::typed::Expr;
use crate::types::TypeId;

impl Checker<'_> {
    /// The overloads that a call chooses among. That is the `float32` form alone, if there is one, some argument is a
    /// `float32`, and the others are too, or are ints or float literals.
    pub fn overloads_for(&mut self, set: Overloads, spelled: &[ast::Expr], arguments: &[Expr]) -> Overloads {
        let adapts = |(spelled, argument): (&ast::Expr, &Expr)| {
            matches!(argument.ty.as_read(), TypeId::FLOAT32 | TypeId::INT)
                || matches!(spelled.kind, ast::ExprKind::Float(_))
        };
        if self.has_library_function(&set)
            && arguments.iter().any(|argument| argument.ty == TypeId::FLOAT32)
            && spelled.iter().zip(arguments).all(adapts)
            && set.iter().any(|&id| self.is_float32_form(id))
        {
            // A `using` may have put the script's own overloads beside it.
            return set
                .iter()
                .copied()
                .filter(|&id| self.is_float32_form(id) || !self.names.functions[id].is_library())
                .collect();
        }
        self.without_float32_form(set)
    }

    pub fn without_float32_form(&self, set: Overloads) -> Overloads {
        if !self.has_library_function(&set) || !set.iter().any(|&id| self.is_float32_form(id)) {
            return set;
        }
        set.iter().copied().filter(|&id| !self.is_float32_form(id)).collect()
    }

    fn is_float32_form(&self, id: DeclaredId) -> bool {
        let declared = &self.names.functions[id];
        let Source::Host(host) = declared.source else { return declared.item() == Some(LanguageItem::Float32Form) };
        let function = &self.interface.functions[host];
        function.operation.is_some() && function.result == HostType::Float32
    }
}
