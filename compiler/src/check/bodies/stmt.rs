//! Statements: the dispatch on their kinds, declarations, jumps and errors.

use super::frame::Enclosing;
use crate::check::{Checker, unknown};
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::resolve::passing_of;
use crate::source::Span;
use crate::stack::with_room;
use crate::syntax::ast::{self, Initializer, Name, StmtKind};
use crate::typed::{Expr, LocalId, Loop, Stmt};
use crate::types::{Passing, Type, TypeId};

impl<'a> Checker<'a> {
    pub fn statements(&mut self, statements: &'a [ast::Stmt], out: &mut Vec<Stmt>) {
        statements.iter().for_each(|statement| self.statement(statement, out));
    }

    pub fn block(&mut self, block: &'a ast::Block) -> Vec<Stmt> {
        let mut out = Vec::new();
        self.in_block(|checker| with_room(|| checker.statements(&block.statements, &mut out)));
        out
    }

    pub fn statement(&mut self, statement: &'a ast::Stmt, out: &mut Vec<Stmt>) {
        let span = statement.span;
        let checked = match &statement.kind {
            // It may have been a `return`, so none is missed, and no result is inferred without it.
            StmtKind::Error => {
                self.frame.result.get_or_insert(TypeId::UNKNOWN);
                Stmt::Throw(unknown(span), span)
            }
            StmtKind::Using(using) => return self.using_statement(using, span),
            StmtKind::Declaration(declaration) => {
                return out.extend(
                    declaration.declarators.iter().map(|declarator| self.declaration(&declaration.ty, declarator)),
                );
            }
            StmtKind::Expr(expr) => Stmt::Expr(self.effect(expr)),
            StmtKind::Block(block) => Stmt::Block(self.block(block)),
            StmtKind::Unpack(binding, value) => {
                let value = self.value(value);
                return self.declare_pattern(&binding.ty, None, &binding.pattern, value, out);
            }
            StmtKind::If { arms, otherwise } => self.if_statement(arms, otherwise.as_ref()),
            StmtKind::While { binding: Some(binding), condition, body } => {
                self.declaring_while(binding, condition, body, span)
            }
            StmtKind::While { binding: None, condition, body } => self.while_loop(condition, body, true, span),
            StmtKind::DoWhile { body, condition } => self.while_loop(condition, body, false, span),
            StmtKind::For(header) => self.for_loop(header, span),
            StmtKind::RangeFor(header) => self.range_loop(header, span),
            StmtKind::ParallelFor(header) => Stmt::Expr(self.counted_parallel(header, span)),
            StmtKind::ParallelRangeFor(header) => Stmt::Expr(self.range_parallel(header, span)),
            StmtKind::Switch { subject, cases } => self.switch(subject, cases),
            StmtKind::Break => self.jump(Stmt::Break(span), span),
            StmtKind::Continue => self.jump(Stmt::Continue(span), span),
            StmtKind::Return(value) => self.return_statement(value.as_ref(), span),
            StmtKind::Yield(value) => self.yield_statement(value.as_ref(), span),
            StmtKind::YieldFrom(inner) => self.yield_from(inner, span),
            StmtKind::Function(lambda) => self.local_function(lambda),
            StmtKind::Throw(Some(value)) => Stmt::Throw(self.expr_as(value, TypeId::VAR), span),
            StmtKind::Throw(None) => match self.frame.caught.last() {
                Some(&caught) => Stmt::Throw(self.frame.read(caught, span), span),
                None => {
                    Stmt::Throw(self.error(Code::MisplacedStatement, span, "'throw;' stands only in a catch"), span)
                }
            },
            StmtKind::Try { body, binding, handler } => self.try_statement(body, binding.as_ref(), handler, span),
        };
        out.push(checked);
    }

    /// Where the name stands, if an expression of the script's is a call.
    pub fn called_name(&self, spelled: &ast::Expr) -> Option<Span> {
        match &spelled.kind {
            ast::ExprKind::Call { callee, .. } if !self.sources.is_library(spelled.span) => match &callee.kind {
                ast::ExprKind::Member { name, .. } => Some(name.span),
                _ => Some(callee.span),
            },
            _ => None,
        }
    }

    /// An expression whose value is dropped.
    pub fn effect(&mut self, spelled: &'a ast::Expr) -> Expr {
        if let ast::ExprKind::Assign { operator: Some(ast::BinaryOperator::Coalesce), target, value, .. } =
            &spelled.kind
        {
            return self.assign_if_null(target, value, true, spelled.span);
        }
        let called_name = self.called_name(spelled);
        self.frame.dropped_call = called_name;
        let expr = self.flexible(spelled);
        match (called_name, &spelled.kind) {
            _ if expr.ty == TypeId::UNKNOWN => {}
            (Some(name), _) => self.check_dropped(&expr, name),
            (_, ast::ExprKind::Binary { operator: ast::BinaryOperator::Equal, .. }) => {
                self.warn(Code::LostResult, spelled.span, "this comparison has no effect", "write = to assign");
            }
            _ => {}
        }
        self.settle(expr)
    }

    fn declaration(&mut self, written: &'a ast::Type, declarator: &'a ast::Declarator) -> Stmt {
        let ty = self.resolve_or_auto(self.frame.scope, written);
        let value = match (passing_of(written), &declarator.initializer) {
            (Passing::Reference, Some(Initializer::Value(place))) => self.argument(place),
            (Passing::Reference, _) => self.error_with_hint(
                Code::InvalidReference,
                declarator.span,
                "a reference must be bound to a place",
                "write = and the place",
            ),
            _ => self.initial_value(ty, declarator),
        };
        self.declare(written, ty, &declarator.name, value).1
    }

    /// Declares a local of a written type for a value or a place.
    pub fn declare(&mut self, written: &ast::Type, ty: Option<TypeId>, name: &Name, value: Expr) -> (LocalId, Stmt) {
        let (local, declaration) = self.new_local(written, ty, name.span, value);
        self.name_local(local, name);
        (local, declaration)
    }

    /// The same, before it has a name.
    pub fn new_local(&mut self, written: &ast::Type, ty: Option<TypeId>, span: Span, value: Expr) -> (LocalId, Stmt) {
        let passing = match passing_of(written) {
            Passing::Reference if ty.is_none() && (self.is_const(&value) || self.as_known(&value).is_some()) => {
                Passing::ConstReference
            }
            passing => passing,
        };
        let ty = ty.unwrap_or(if passing == Passing::Reference { value.ty } else { value.ty.as_read() });
        let value = if passing == Passing::Reference { self.bind(value, ty) } else { self.convert(value, ty) };
        let id = self.frame.hidden(ty, passing, span);
        let is_wide = passing == Passing::Reference && (value.ty != ty || self.out.is_wide(&value, &self.frame.locals));
        let local = &mut self.frame.locals[id];
        (local.is_wide, local.is_const) = (is_wide, local.is_const || written.is_const);
        if written.is_const
            && let Some(constant) = self.as_known(&value)
        {
            self.frame.constants.insert(id, constant);
        }
        (id, Stmt::Let(id, value))
    }

    fn jump(&mut self, jump: Stmt, span: Span) -> Stmt {
        let is_break = matches!(jump, Stmt::Break(_));
        let message = match self.frame.enclosing.iter().rfind(|&&around| is_break || around != Enclosing::Switch) {
            Some(Enclosing::Parallel) if is_break => {
                "'break' is not allowed in a parallel_for body: iterations are independent; use 'continue' for the next element"
            }
            Some(_) => return jump,
            None if is_break => "'break' stands only in a loop or a switch",
            None => "'continue' stands only in a loop",
        };
        Stmt::Expr(self.error(Code::MisplacedStatement, span, message))
    }

    fn return_statement(&mut self, value: Option<&'a ast::Expr>, span: Span) -> Stmt {
        let is_in_body = self.frame.enclosing.contains(&Enclosing::Parallel);
        let may_give_nothing = matches!(self.frame.result, None | Some(TypeId::VOID));
        self.frame.returned_call = value.filter(|_| may_give_nothing).and_then(|value| self.called_name(value));
        let value = match (value, self.frame.result) {
            (None, _) if is_in_body => return Stmt::Return(None, span),
            _ if self.frame.id == self.out.main && !is_in_body => self.error_with_hint(
                Code::MisplacedStatement,
                span,
                "'return' stands only in a function",
                "to end the script, call io::exit(0)",
            ),
            (Some(_), _) if is_in_body => self.error_with_hint(
                Code::InvalidParallelLoop,
                span,
                "a parallel_for body has nothing to return a value to",
                "store it in the element, or in out[i]",
            ),
            (None, None | Some(TypeId::VOID | TypeId::UNKNOWN)) => {
                self.frame.result.get_or_insert(TypeId::VOID);
                return Stmt::Return(None, span);
            }
            (None, Some(ty)) => self.error(
                Code::InvalidReturn,
                span,
                format!("this return needs a value of type {}", self.type_name(ty)),
            ),
            (Some(place), result) if self.frame.returns_reference => {
                let place = self.argument(place);
                self.bind_result(place, result)
            }
            (Some(value), None | Some(TypeId::VOID)) => {
                let value = self.flexible(value);
                let value = self.settle(value);
                match (*self.frame.result.get_or_insert(value.ty), value.ty) {
                    (TypeId::VOID, TypeId::VOID) => {
                        return Stmt::Block(vec![Stmt::Expr(value), Stmt::Return(None, span)]);
                    }
                    (TypeId::VOID, ty) if ty != TypeId::UNKNOWN => {
                        self.error(Code::InvalidReturn, value.span, "nothing can be returned here")
                    }
                    _ => value,
                }
            }
            (Some(value), Some(ty)) => self.expr_as(value, ty),
        };
        Stmt::returning(value)
    }

    fn bind_result(&mut self, place: Expr, result: Option<TypeId>) -> Expr {
        let ty = result.unwrap_or(place.ty);
        self.frame.result = Some(ty);
        self.bind(place, ty)
    }

    fn yield_statement(&mut self, value: Option<&'a ast::Expr>, span: Span) -> Stmt {
        let value = match (value, self.frame.yields) {
            (_, None) => Some(self.error_with_hint(
                Code::MisplacedStatement,
                span,
                "'yield' stands only in a coroutine",
                "declare it as coroutine T name()",
            )),
            (None, Some(TypeId::VOID | TypeId::UNKNOWN)) => None,
            (None, Some(ty)) => Some(self.error(
                Code::InvalidReturn,
                span,
                format!("this yield needs a value of type {}", self.type_name(ty)),
            )),
            (Some(_), Some(TypeId::VOID)) => {
                Some(self.error(Code::InvalidReturn, span, "a coroutine void yields no value"))
            }
            (Some(value), Some(ty)) => Some(self.expr_as(value, ty)),
        };
        Stmt::Yield(value, span)
    }

    /// `while (inner.next()) { yield inner.value(); }`
    fn yield_from(&mut self, inner: &'a ast::Expr, span: Span) -> Stmt {
        let (inner, mut out) = (self.value(inner), Vec::new());
        let Some(yields) = self.frame.yields else { return self.yield_statement(None, span) };
        if !matches!(self.out.types[inner.ty], Type::Coroutine(_) | Type::Var | Type::Unknown) {
            let message =
                format!("'yield from' needs a coroutine, but {} is {}", self.quote(inner.span), self.describe(&inner));
            return Stmt::Expr(self.error_with_hint(
                Code::TypeMismatch,
                inner.span,
                message,
                "yield each element in a for loop",
            ));
        }
        let gives_nothing = self.out.types[inner.ty] == Type::Coroutine(TypeId::VOID);
        if inner.ty != TypeId::VAR
            && ![inner.ty, yields].contains(&TypeId::UNKNOWN)
            && gives_nothing != (yields == TypeId::VOID)
        {
            let message = format!("a coroutine {} cannot yield from {}", self.type_name(yields), self.describe(&inner));
            return Stmt::Expr(self.error(Code::TypeMismatch, inner.span, message));
        }
        let inner = self.hidden_value(inner, Passing::Value, &mut out);
        let has_yielded = self.call_named(&inner, "next");
        let value = (yields != TypeId::VOID && !gives_nothing).then(|| {
            let value = self.call_named(&inner, "value");
            self.convert(value, yields)
        });
        let (condition, body) = (Some(self.truth(has_yielded)), vec![Stmt::Yield(value, span)]);
        out.push(Stmt::Loop(Box::new(Loop {
            condition,
            tests_first: true,
            body,
            steps: Vec::new(),
            counters: Vec::new(),
            span,
        })));
        Stmt::Block(out)
    }

    fn try_statement(
        &mut self,
        body: &'a ast::Block,
        binding: Option<&Name>,
        handler: &'a ast::Block,
        span: Span,
    ) -> Stmt {
        self.frame.try_depth += 1;
        let body = self.block(body);
        self.frame.try_depth -= 1;
        self.note_catch(span);

        self.out.catches_errors |=
            !matches!(self.out.functions[self.frame.id].item, Some(LanguageItem::CheckInit | LanguageItem::ShortSum));
        let caught = self.frame.hidden(TypeId::VAR, Passing::Value, binding.map_or(span, |name| name.span));
        self.frame.caught.push(caught);
        let handler = self.in_block(|checker| {
            binding.iter().for_each(|name| checker.name_local(caught, name));
            checker.block(handler)
        });
        self.frame.caught.pop();
        Stmt::Try { body, caught, handler }
    }
}
