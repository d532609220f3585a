//! The marks for a debugger. Each of these does nothing in a program that is not compiled for one, or in the library.
//!
//! A mark is an instruction that effect analysis ignores, so a program has the same verdicts with and without them.

use super::Lowerer;
use super::cleanup::Cleanup;
use super::place::Variable;
use super::region::Name;
use crate::ir::marks::{self, Callee, Mark, MarkId, Point};
use crate::ir::{Op, Purpose, Value};
use crate::source::Span;
use crate::typed::{Builtin, ExprKind, Form, LocalId, Stmt};
use crate::types::TypeId;

/// Where a debugger stops before a statement. It has no such place if it stops inside the statement instead.
fn span_of(statement: &Stmt, local_span: impl Fn(LocalId) -> Span) -> Option<Span> {
    match statement {
        Stmt::Expr(expr) | Stmt::Construct(expr) | Stmt::Switch { subject: expr, .. } => Some(expr.span),
        Stmt::Let(local, _) => Some(local_span(*local)),
        Stmt::Loop(repeat) if repeat.tests_first => Some(repeat.span),
        Stmt::Each(each) => Some(each.range.span),
        Stmt::Break(span) | Stmt::Continue(span) => Some(*span),
        Stmt::Return(_, span) | Stmt::Yield(_, span) | Stmt::Throw(_, span) => Some(*span),
        Stmt::Define(..) | Stmt::Block(_) | Stmt::If(..) | Stmt::Loop(_) | Stmt::Try { .. } => None,
    }
}

impl Lowerer<'_> {
    fn mark(&mut self, mark: Mark, operands: &[Value]) -> MarkId {
        let id = self.module.marks.push(mark);
        self.emit(Op::Mark(id), operands, TypeId::VOID);
        id
    }

    /// Starts the function being built, whose parameters have their homes.
    pub(super) fn mark_entry(&mut self) {
        let function = &self.state.function;
        let is_main = self.state.id == self.program.main;
        // The body of any other parallel form only calls a function that the script has given it.
        let is_own_body = self.state.body.as_ref().is_none_or(|body| matches!(body.parallel.form, Form::For));
        let is_written = function.purpose != Purpose::Glue && (is_main || !self.sources.is_library(function.span));
        if !self.options.is_debugged || !is_own_body || !is_written {
            return;
        }
        let callee = Callee { name: function.name.clone(), span: function.span, is_element: self.state.body.is_some() };
        self.state.entry_mark = Some(self.mark(Mark::Enter(callee), &[]));
        let leave = self.module.marks.push(Mark::Leave);
        self.defer(Cleanup::Mark(leave));

        // The object whose field is being initialized is not whole yet.
        if matches!(self.state.function.purpose, Purpose::FieldInitializer(_)) {
            return;
        }
        let mut locals: Vec<LocalId> = self.state.variables.keys().map(|&Name::Local(local)| local).collect();
        locals.sort_unstable();
        // A constructor has no object until it has built one.
        locals.retain(|&local| Some(local) != self.state.source.constructed);
        for local in locals {
            self.mark_variable(local);
        }
    }

    pub(super) fn mark_statement(&mut self, statement: &Stmt) {
        if let Some(span) = self.state.entry_mark.and_then(|_| span_of(statement, |local| self.local(local).span)) {
            self.mark_point(span);
        }
    }

    /// The condition of an `if`, but for the one that the checker puts around each top-level statement.
    pub(super) fn mark_condition(&mut self, condition: &crate::typed::Expr) {
        if !matches!(condition.kind, ExprKind::Builtin(Builtin::IsPending, _)) {
            self.mark_point(condition.span);
        }
    }

    pub(super) fn mark_point(&mut self, span: Span) {
        if self.state.entry_mark.is_some() && !self.sources.is_library(span) {
            let point = Point { span, line: self.sources.position(span).line, is_in_try: self.is_in_try() };
            self.mark(Mark::Statement(point), &[]);
        }
    }

    /// Shows a local, which has just got its value, to the end of the current scope.
    pub(super) fn mark_variable(&mut self, id: LocalId) {
        let local = self.local(id);
        let is_shown = self.state.entry_mark.is_some() && !local.name.is_empty() && !local.is_share;
        let Some(variable) = self.state.variables.get(&Name::Local(id)).filter(|_| is_shown).cloned() else { return };
        let bind = self
            .module
            .marks
            .push(Mark::Bind(marks::Variable { name: local.name.clone(), is_cell: variable.cell.is_some() }));
        self.mark_place(bind, id, &variable);
        let unbind = self.module.marks.push(Mark::Unbind(bind));
        self.defer(Cleanup::Mark(unbind));
        self.state.marked_locals.insert(unbind, (bind, id));
    }

    /// The operands are the variable's address and type, and then the slots of the leases that keep it in place.
    fn mark_place(&mut self, mark: MarkId, id: LocalId, variable: &Variable) {
        let ty = variable.place.wide.unwrap_or_else(|| self.type_word(self.local(id).ty));
        let mut operands = vec![variable.place.address, ty];
        let leases = self.leases_of(variable);
        operands.extend(leases.iter().map(|&lease| self.state.function.insts[lease].args[0]));
        self.emit(Op::Mark(mark), &operands, TypeId::VOID);
        // So a lease cannot end before the mark, and leave a variable that never expires.
        for lease in leases {
            self.emit(Op::Touch, &[lease], TypeId::VOID);
        }
    }

    /// Holds need no such care. Without the optimizer each is a copy, which lasts to the end of its scope.
    fn leases_of(&self, variable: &Variable) -> Vec<Value> {
        variable.loans.iter().copied().filter(|&loan| self.state.function.insts[loan].op == Op::Lease).collect()
    }

    pub(super) fn mark_catch(&mut self) {
        if self.state.entry_mark.is_some() {
            self.mark(Mark::Catch, &[]);
        }
    }

    pub(super) fn mark_suspension(&mut self) {
        if self.state.entry_mark.is_some() {
            self.mark(Mark::Leave, &[]);
        }
    }

    /// Enters a coroutine again after a `yield`, with the variables that can have lasted across it.
    pub(super) fn mark_resumption(&mut self) {
        let Some(entry) = self.state.entry_mark else { return };
        self.emit(Op::Mark(entry), &[], TypeId::VOID);
        let in_scope: Vec<_> =
            self.deferred_marks().filter_map(|unbind| self.state.marked_locals.get(&unbind).copied()).collect();
        for (bind, local) in in_scope {
            let variable = self.variable(Name::Local(local));
            if self.leases_of(&variable).is_empty() {
                self.mark_place(bind, local, &variable);
            }
        }
    }
}
