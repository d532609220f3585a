//! `if` and `while`, whose conditions may declare a name for the value that they test: `if (auto x = e)`.

use super::frame::Enclosing;
use crate::arith::{Binary, Unary};
use crate::check::{Checker, unknown};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, IfArm};
use crate::typed::{Expr, Loop, Stmt};
use crate::types::{Passing, Type, TypeId};

/// Each arm that declares a name lies inside the one before it, so their number is limited as nesting is.
const MOST_DECLARING_ARMS: usize = 200;

/// A condition that declares a name.
struct Declaring {
    /// What holds the tested value.
    before: Vec<Stmt>,
    test: Expr,
    /// The declaration of the name, and then the body.
    body: Vec<Stmt>,
}

impl<'a> Checker<'a> {
    pub fn if_statement(&mut self, arms: &'a [IfArm], otherwise: Option<&'a ast::Block>) -> Stmt {
        if let Some(excess) = arms.iter().filter_map(|arm| arm.binding.as_deref()).nth(MOST_DECLARING_ARMS) {
            let message = format!("more than {MOST_DECLARING_ARMS} conditions of one 'if' declare a name");
            return Stmt::Throw(self.error(Code::LimitExceeded, excess.span, message), excess.span);
        }
        let plain = arms.iter().take_while(|arm| arm.binding.is_none());
        let checked: Vec<_> = plain.map(|arm| (self.condition(&arm.condition), self.block(&arm.body))).collect();
        let rest = match &arms[checked.len()..] {
            [IfArm { binding: Some(binding), condition, body }, later @ ..] => {
                let Declaring { mut before, test, body } = self.declaring(binding, condition, body);
                let later = crate::stack::with_room(|| self.if_statement(later, otherwise));
                before.push(Stmt::If(vec![(test, body)], vec![later]));
                before
            }
            _ => otherwise.map(|block| self.block(block)).unwrap_or_default(),
        };
        if checked.is_empty() { Stmt::Block(rest) } else { Stmt::If(checked, rest) }
    }

    pub fn declaring_while(
        &mut self,
        binding: &'a ast::Binding,
        condition: &'a ast::Expr,
        body: &'a ast::Block,
        span: Span,
    ) -> Stmt {
        let Declaring { before: mut round, test, body } =
            self.inside(Enclosing::Loop, |checker| checker.declaring(binding, condition, body));
        let leave = Stmt::Break(test.span);
        round.push(Stmt::If(vec![(self.unary(Unary::Not, test, TypeId::BOOL), vec![leave])], Vec::new()));
        round.extend(body);
        let (steps, counters) = (Vec::new(), Vec::new());
        Stmt::Loop(Box::new(Loop { condition: None, tests_first: true, body: round, steps, counters, span }))
    }

    fn declaring(&mut self, binding: &'a ast::Binding, condition: &'a ast::Expr, block: &'a ast::Block) -> Declaring {
        let (value, mut before, mut body) = (self.value(condition), Vec::new(), Vec::new());
        let ty = self.resolve_or_auto(self.frame.scope, &binding.ty);
        // A copy is moved out of what holds it, so that must not be const.
        let holder = ast::Type { is_const: binding.ty.is_const && binding.ty.is_reference, ..binding.ty.clone() };
        let held = self.declare_unnamed(&holder, binding.pattern.span(), value, &mut before);
        let test = self.has_value(held.clone(), condition.span);
        let mut value = self.value_of(held);
        if crate::resolve::passing_of(&binding.ty) == Passing::Value {
            value = self.moved(value);
        }
        self.in_block(|checker| {
            checker.declare_pattern(&binding.ty, ty, &binding.pattern, value, &mut body);
            body.extend(checker.block(block));
        });
        Declaring { before, test, body }
    }

    fn has_value(&mut self, held: Expr, span: Span) -> Expr {
        match self.out.types[held.ty].clone() {
            Type::Unknown => unknown(span),
            Type::Bool => held,
            Type::Weak(_) => {
                self.error_with_hint(Code::TypeMismatch, span, "a weak handle may have expired", "call .lock()")
            }
            _ if self.check_nullable(&Expr { span, ..held.clone() }) => self.compare_with_null(Binary::NotEqual, held),
            _ => unknown(span),
        }
    }
}
