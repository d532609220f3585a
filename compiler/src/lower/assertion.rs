//! `assert(condition, message)`, which must cost a loop no more than a branch.
//!
//! If making the message has no effect, it is made only once the condition has failed. Otherwise the numbers in it are
//! still worked out, since that may raise.

use super::Lowerer;
use crate::interface::LanguageItem;
use crate::ir::{Exit, Op};
use crate::typed::{Builtin, Callee, Expr, ExprKind};
use crate::types::TypeId;

impl<'p> Lowerer<'p> {
    /// Lowers the call if it is such an assertion, and tells whether it was.
    pub(super) fn lazy_assertion(&mut self, expr: &'p Expr) -> bool {
        let ExprKind::Call(Callee::Function(id), arguments, name) = &expr.kind else { return false };
        let (function, [condition, message]) = (&self.program.functions[*id], &arguments[..]) else { return false };
        if function.item != Some(LanguageItem::Assert) {
            return false;
        }
        let parts = match &message.kind {
            ExprKind::Join(parts) => parts.iter().map(|part| &part.0).collect(),
            _ => vec![message],
        };
        let (numbers, texts): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| self.types().is_scalar(part.ty));
        let is_string_at_hand = |text: &Expr| text.ty == TypeId::STRING && self.is_at_hand(text);
        if !texts.into_iter().all(is_string_at_hand) || !numbers.iter().all(|number| only_reads(number)) {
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
        for number in numbers {
            self.scoped(|lowerer| _ = lowerer.scalar(number));
        }
        true
    }

    /// Whether reading a value can raise nothing.
    fn is_at_hand(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Text(_) | ExprKind::Constant(_) | ExprKind::Local(_) => true,
            ExprKind::Field(object, _) => self.types().optional_value(object.ty).is_none() && self.is_at_hand(object),
            _ => false,
        }
    }
}

/// Whether all that an expression can do is to give a value, or raise.
fn only_reads(value: &Expr) -> bool {
    use ExprKind::{Binary, Constant, Deref, Element, Field, Global, Local, Open, Unary};
    crate::stack::with_room(|| match &value.kind {
        Constant(_) | Local(_) | Global(_) => true,
        Field(inner, _) | Deref(inner) | Open(inner) | Unary(_, inner) => only_reads(inner),
        Element(one, other) | Binary(_, one, other) => only_reads(one) && only_reads(other),
        ExprKind::Builtin(Builtin::Length, operands) => only_reads(&operands[0]),
        _ => false,
    })
}
