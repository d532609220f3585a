//! `assert(condition, message)`, which must cost a loop no more than a branch.
//!
//! If no script could tell whether the message was made, it is made only once the condition has failed.

use super::Lowerer;
use crate::interface::LanguageItem;
use crate::ir::{Exit, Op};
use crate::typed::{Callee, Expr, ExprKind};
use crate::types::TypeId;

impl<'p> Lowerer<'p> {
    /// Lowers the call if it is such an assertion, and tells whether it was.
    pub(super) fn lazy_assertion(&mut self, expr: &'p Expr) -> bool {
        let ExprKind::Call(Callee::Function(id), arguments, name) = &expr.kind else { return false };
        let (function, [condition, message]) = (&self.program.functions[*id], &arguments[..]) else { return false };
        if function.item != Some(LanguageItem::Assert) || !self.is_silent(message) {
            return false;
        }
        let [holds, fails] = [self.new_block(), self.new_block()];
        self.branch(condition, holds, fails);
        self.state.block = fails;
        self.scoped(|lowerer| {
            let arguments = [lowerer.constant(0, TypeId::BOOL), lowerer.borrow(message)];
            lowerer.at(*name).emit(Op::Call(*id), &arguments, TypeId::VOID);
            lowerer.exit(Exit::Unreachable);
        });
        self.state.block = holds;
        true
    }

    /// Whether making the text has no effect, and can raise nothing but a lack of memory.
    fn is_silent(&self, text: &Expr) -> bool {
        let is_plain =
            |part: &Expr| (part.ty == TypeId::STRING || self.types().is_scalar(part.ty)) && self.is_silent(part);
        match &text.kind {
            ExprKind::Text(_) | ExprKind::Constant(_) | ExprKind::Local(_) => true,
            ExprKind::Field(object, _) => self.is_silent(object),
            ExprKind::Join(parts) => parts.iter().all(|(part, spec)| spec.is_none() && is_plain(part)),
            _ => false,
        }
    }
}
