//! Statements.

use super::Lowerer;
use super::cleanup::{Cleanup, Target, WayOut, dies_unseen};
use super::parts::Cut;
use super::place::{Loan, Loans, Variable};
use super::region::Name;
use crate::arith::Binary;
use crate::ir::{Access, BlockId, Exit, Note, Op, Primitive, Role, Value};
use crate::stack::with_room;
use crate::typed::{Each, Expr, ExprKind, Local, LocalId, Loop, Stmt};
use crate::types::{Passing, Type, TypeId};

impl<'p> Lowerer<'p> {
    pub(super) fn statements(&mut self, statements: &'p [Stmt]) {
        if self.state.frame.is_some() {
            return self.coroutine_statements(statements);
        }
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn block(&mut self, statements: &'p [Stmt]) {
        self.scoped(|lowerer| with_room(|| lowerer.statements(statements)));
    }

    pub(super) fn statement(&mut self, statement: &'p Stmt) {
        self.mark_statement(statement);
        match statement {
            Stmt::Expr(expr) => self.scoped(|lowerer| lowerer.effect(expr)),
            Stmt::Let(local, value) => {
                self.let_statement(*local, value);
                self.mark_variable(*local);
            }
            Stmt::Define(global, value) => self.define_global(*global, value),
            Stmt::Construct(build) => self.construct_this(build),
            Stmt::Block(statements) => self.block(statements),
            Stmt::If(arms, otherwise) => {
                let after = self.new_block();
                for (condition, body) in arms {
                    let [then, next] = [self.new_block(), self.new_block()];
                    self.mark_condition(condition);
                    self.branch(condition, then, next);
                    self.state.block = then;
                    self.block(body);
                    self.jump(after, &[], next);
                }
                self.block(otherwise);
                self.continue_in(after);
            }
            Stmt::Loop(repeat) => self.loop_statement(repeat),
            Stmt::Each(each) if self.yields_in(each) => self.scoped(|lowerer| lowerer.each_with_yields(each)),
            Stmt::Each(each) => self.scoped(|lowerer| lowerer.each(each)),
            Stmt::Switch { subject, cases, default } => self.switch(subject, cases, *default),
            Stmt::Break(_) => self.jump_out(|target| target.after),
            Stmt::Continue(_) => self.jump_out(|target| target.next_round),
            Stmt::Return(value, _) => self.return_statement(value.as_ref()),
            Stmt::Yield(value, span) => self.at(*span).yield_statement(value.as_ref()),
            Stmt::Throw(value, span) => self.scoped(|lowerer| {
                let thrown = lowerer.owned(value);
                lowerer.at(*span).raise(Primitive::Throw, thrown);
            }),
            Stmt::Try { body, caught, handler } => self.try_statement(body, *caught, handler),
        }
    }

    /// How the containers on the way to a `T&`'s place are opened.
    pub(super) fn access_of(&self, local: &Local) -> Access {
        let is_result_written = self.state.result_loan.is_some_and(|loan| loan.1 == Access::Write);
        if local.is_written || (local.is_returned && is_result_written) { Access::Write } else { Access::Read }
    }

    fn let_statement(&mut self, id: LocalId, value: &'p Expr) {
        let local = self.local(id);
        self.note_number(id, value);
        let loans = match local.passing {
            Passing::Value => return self.declare(id, |lowerer, home| lowerer.init(value, home)),
            Passing::ConstReference if self.types().is_scalar(value.ty) && self.program.is_place(value) => {
                // A scalar is always copied. The hold is there to see whether the copy might go stale, for a warning.
                let (address, slot) = (self.peek(value), self.slot(value.ty));
                let copy = self.load(address, value.ty);
                let hold = self.emit(Op::Hold, &[address, slot], value.ty);
                let variable = Variable { loans: Loans::from_iter([hold]), ..self.spill(copy, value.ty).into() };
                self.state.variables.insert(Name::Local(id), variable);
                Loans::from_iter([hold])
            }
            Passing::ConstReference => self.bind_constant(id, value, true),
            Passing::Reference => self.bind_reference(id, value),
        };
        if local.stands_for_copy {
            let address = self.variable(Name::Local(id)).place.address;
            self.at(value.span).note(Note::Passed, &[address]);
        } else if let Some(&own) = loans.last().filter(|_| !local.name.is_empty()) {
            self.at(local.span).note(Note::Named { name: local.name.clone(), span: local.span }, &[own]);
        }
        // A lambda may use it for as long as it is in scope, and so may a loop that writes through it. A loop
        // that only reads marks each use, so a write that is followed by a `break` needs no copy.
        if local.is_captured || (local.name.is_empty() && local.passing == Passing::Reference) {
            self.use_to_end_of_scope(&loans);
        }
    }

    fn use_to_end_of_scope(&mut self, loans: &Loans) {
        loans.iter().for_each(|&loan| self.defer(Cleanup::Touch(loan)));
    }

    fn bind_reference(&mut self, id: LocalId, value: &'p Expr) -> Loans {
        let (local, mut loan) = (self.local(id), Loan { is_named: true, ..Loan::default() });
        let plan = self.prepare(value, self.access_of(local), &mut loan);
        let mut place = self.walk(&plan, Some(&mut loan));
        let found = &self.state.function.insts[place.address];
        if Some(value.ty) != self.program.generator {
            self.at(value.span).note(Note::Alias, &[place.address]);
        } else if self.state.frame.is_some() && found.op == Op::Stream {
            // Each use finds the stream again, so that no address of one lasts across a `yield`.
            place.address = found.args[0];
        }
        place.wide = local.is_wide.then(|| self.type_of_place(place, value.ty));
        let loans: Loans = plan.loans().into_iter().chain(loan.lease).collect();
        loans.iter().for_each(|&loan| _ = self.emit(Op::Touch, &[loan], TypeId::VOID));
        self.state.variables.insert(Name::Local(id), Variable { place, cell: None, loans: loans.clone() });
        loans
    }

    /// If a constructor's body raises, its fields and its base are dropped. If it returns, they are not.
    fn construct_this(&mut self, build: &'p Expr) {
        let Some(this) = self.state.result else { return };
        if !matches!(build.kind, ExprKind::Build { .. }) {
            return self.delegate(build, this);
        }
        let parts = self.scoped(|lowerer| {
            let parts = lowerer.build(build, this);
            parts.iter().for_each(|&part| lowerer.hand_over(part));
            parts
        });
        let base = if let ExprKind::Build { base: Some(base), .. } = &build.kind { base.ty } else { TypeId::VOID };
        for part in parts {
            let ty = if part == this { base } else { self.state.function.insts[part].ty };
            if self.types().traits(ty).is_counted {
                self.defer(Cleanup::Unbuild(part, ty));
            }
        }
        self.abandon_on_error(this, build.ty);
        if let Some(this) = self.state.source.constructed {
            self.mark_variable(this);
        }
    }

    fn jump_out(&mut self, block_of: impl Fn(&Target) -> Option<BlockId>) {
        match self.state.targets.iter().rev().find_map(|target| Some((block_of(target)?, target.depth))) {
            Some((block, depth)) if self.has_many_entries(depth) => {
                self.leave_by_chain(depth, WayOut::Jump(block), None)
            }
            Some((block, depth)) => {
                self.leave(depth, None);
                self.exit(Exit::Jump(block.into()));
            }
            // In a parallel body, `continue` ends the element.
            None => self.return_statement(None),
        }
    }

    pub(super) fn return_statement(&mut self, value: Option<&'p Expr>) {
        let span = value.map_or(self.state.span, |value| value.span);
        let (mut moved, has_many_entries) = (None, self.has_many_entries(0));
        let word = self.scoped(|lowerer| match (value, lowerer.state.result) {
            (None, _) => lowerer.state.frame.map(|_| lowerer.constant(0, TypeId::BOOL)),
            (Some(value), _) if lowerer.state.body.is_some() => lowerer.give_result(value),
            (Some(value), _) if lowerer.state.result_loan.is_some() => lowerer.result_place(value, span),
            (Some(value), None) => Some(lowerer.scalar(value)),
            (Some(value), Some(result)) => {
                // Shared cleanup drops every local, so there the result is a copy, unless a script could tell.
                let is_copied = has_many_entries && dies_unseen(lowerer.types(), value.ty);
                moved = lowerer.movable(value).filter(|_| !is_copied);
                match moved {
                    Some(local) => _ = lowerer.emit(Op::Move, &[result, local], value.ty),
                    None => lowerer.init(value, result),
                }
                None
            }
        });
        if has_many_entries && moved.is_none() && self.state.result_loan.is_none() {
            let way = WayOut::Return(word.map(|word| self.state.function.insts[word].ty));
            return self.at(span).leave_by_chain(0, way, word);
        }
        self.leave(0, moved);
        self.at(span).exit(Exit::Return(word));
    }

    /// The address of a local that the function owns, if the expression is no more than that.
    fn movable(&mut self, value: &Expr) -> Option<Value> {
        let inner = if let ExprKind::Retype(inner) = &value.kind { inner } else { value };
        let ExprKind::Local(id) = inner.kind else { return None };
        let (local, address) = (self.local(id), self.variable(Name::Local(id)).place.address);
        let function = &self.state.function;
        let parameter =
            function.blocks[crate::ir::Function::ENTRY].parameters.iter().position(|&parameter| parameter == address);
        let is_owned = parameter.is_none_or(|at| function.parameters[at].role == Role::Owned);
        (local.passing == Passing::Value && !local.is_captured && is_owned).then_some(address)
    }

    /// Lowers a loop's body. `continue` goes on after it, and `break` goes to `after`.
    pub(super) fn round(&mut self, after: BlockId, is_paid: bool, body: impl FnOnce(&mut Self)) {
        if !is_paid {
            self.take_one_step();
        }
        let next_round = self.new_block();
        self.state.targets.push(Target { after: Some(after), next_round: Some(next_round), depth: self.depth() });
        self.scoped(body);
        self.state.targets.pop();
        self.continue_in(next_round);
    }

    /// Jumps back. A loop that is stopped there cleans up as if it had raised.
    pub(super) fn repeat(&mut self, header: BlockId, args: &[Value], after: BlockId) {
        self.emit(Op::Poll, &[], TypeId::VOID);
        self.jump(header, args, after);
    }

    fn loop_statement(&mut self, repeat: &'p Loop) {
        let is_paid = self.pay_for_rounds(repeat);
        let [header, body, after] = [(); 3].map(|()| self.new_block());
        self.continue_in(header);
        let test = |lowerer: &mut Self, then| match &repeat.condition {
            Some(condition) => lowerer.branch(condition, then, after),
            None => lowerer.continue_in(then),
        };
        if repeat.tests_first {
            test(self, body);
            self.state.block = body;
        }
        self.at(repeat.span).round(after, is_paid, |lowerer| lowerer.statements(&repeat.body));
        self.mark_point(repeat.condition.as_ref().map_or(repeat.span, |condition| condition.span));
        repeat.counters.iter().for_each(|&counter| self.renew(counter));
        repeat.steps.iter().for_each(|step| self.scoped(|lowerer| lowerer.effect(step)));
        if !repeat.tests_first {
            test(self, body);
            self.state.block = body;
        }
        self.at(repeat.span).repeat(header, &[], after);
    }

    /// Gives the next round its own copy of a counter that a lambda may have kept.
    fn renew(&mut self, counter: LocalId) {
        let (Variable { place, cell: Some(cell), .. }, ty) =
            (self.variable(Name::Local(counter)), self.local(counter).ty)
        else {
            return;
        };
        let (old, new) = (self.local_place(counter).address, self.slot(cell));
        self.scoped(|lowerer| lowerer.make_cell(new, ty, |lowerer, home| _ = lowerer.emit(Op::Copy, &[home, old], ty)));
        self.emit(Op::Replace, &[place.address, new], cell);
    }

    /// The address and the block of what a loop walks, the loans that keep that in place, and how it is cut.
    fn walked_block(&mut self, each: &'p Each) -> ([Value; 2], Loans, Option<Cut>) {
        let (element, ty) = (self.local(each.element), each.range.ty);
        if element.passing != Passing::Reference && !self.is_alias(ty) {
            // Like a name, it ends with its last use. So a write that is followed by a `break` needs no copy.
            let held = self.hold(&each.range, true);
            let cut = each.cut.as_ref().map(|cut| self.cut(cut));
            return ([held.place.address, self.load(held.place.address, ty)], held.loans, cut);
        }
        let (access, mut loan) = (self.access_of(element), Loan::default());
        let plan = self.prepare(&each.range, access, &mut loan);
        let cut = each.cut.as_ref().map(|cut| self.cut(cut));
        let address = self.walk(&plan, Some(&mut loan)).address;
        if element.passing == Passing::Reference {
            self.at(each.range.span).note(Note::Alias, &[address]);
        }
        let block = self.open(address, ty, access, Some(&mut loan));
        if let (Some(lease), Passing::Reference) = (loan.lease, element.passing) {
            self.note(Note::Named { name: element.name.clone(), span: element.span }, &[lease]);
        }
        ([address, block], plan.loans().into_iter().chain(loan.lease).collect(), cut)
    }

    fn each(&mut self, each: &'p Each) {
        let (([array, block], loans, cut), ty) = (self.walked_block(each), each.range.ty);
        let length = match cut {
            Some(cut) => self.at(each.range.span).count_parts(block, cut),
            None => self.emit(Op::Length, &[block], TypeId::INT),
        };
        let zero = self.int(0);
        let is_paid = self.pay_for_elements(&each.body, length);
        let (header, mut cursor) = self.block_with(TypeId::INT);
        self.jump(header, &[zero], header);
        for &loan in &loans {
            self.emit(Op::Touch, &[loan], TypeId::VOID);
        }
        let has_more = if let Type::Map(..) = self.types()[ty] {
            cursor = self.primitive(Primitive::NextEntry, &[block, cursor], ty);
            self.binary(Binary::LessEqual, zero, cursor)
        } else {
            self.binary(Binary::Less, cursor, length)
        };
        let after = self.split(has_more);
        let places = match cut {
            Some(cut) => vec![(each.element, self.lend_part([array, block], ty, cut, cursor))],
            None => self.entry_places(each, block, cursor),
        };
        for (local, address) in places {
            self.state.variables.insert(Name::Local(local), Variable { loans: loans.clone(), ..address.into() });
        }
        self.round(after, is_paid, |lowerer| {
            for local in each.key.into_iter().chain([each.element]) {
                lowerer.mark_variable(local);
                if lowerer.local(local).is_captured {
                    lowerer.use_to_end_of_scope(&loans);
                }
            }
            lowerer.statements(&each.body);
        });
        self.mark_point(each.range.span);
        let one = self.int(1);
        let next = self.binary(Binary::WrapAdd, cursor, one);
        self.at(each.range.span).repeat(header, &[next], after);
    }

    /// A loop's key, if it has one, and its element, each with its address at a cursor.
    pub(super) fn entry_places(&mut self, each: &Each, block: Value, cursor: Value) -> Vec<(LocalId, Value)> {
        let Some(key) = each.key else {
            let ty = self.local(each.element).ty;
            return vec![(each.element, self.emit(Op::Element { checked: false }, &[block, cursor], ty))];
        };
        let operands = [block, cursor, self.type_word(each.range.ty)];
        let parts = [(key, Primitive::EntryKey), (each.element, Primitive::EntryValue)];
        parts.map(|(local, primitive)| (local, self.primitive(primitive, &operands, self.local(local).ty))).into()
    }

    fn switch(&mut self, subject: &'p Expr, cases: &'p [(Vec<i64>, Vec<Stmt>)], default: Option<usize>) {
        let (value, after) = (self.scoped(|lowerer| lowerer.scalar(subject)), self.new_block());
        let blocks: Vec<_> = cases.iter().map(|_| self.new_block()).collect();
        let mut edges: Vec<_> = cases
            .iter()
            .zip(&blocks)
            .flat_map(|(case, &block)| case.0.iter().map(move |&label| (label, block.into())))
            .collect();
        edges.sort_by_key(|edge| edge.0);
        self.exit(Exit::Switch { value, cases: edges, otherwise: default.map_or(after, |index| blocks[index]).into() });
        self.state.targets.push(Target { after: Some(after), next_round: None, depth: self.depth() });
        for (case, block) in cases.iter().zip(blocks) {
            self.state.block = block;
            self.block(&case.1);
            self.continue_in(after);
        }
        self.state.targets.pop();
        self.state.block = after;
    }

    /// An int, or another if working it out raises.
    pub(super) fn attempt(&mut self, value: &'p Expr, otherwise: &'p Expr) -> Value {
        let (catch, (after, result)) = (self.new_block(), self.block_with(TypeId::INT));
        let value = self.scoped(|lowerer| {
            lowerer.defer(Cleanup::Catch(catch));
            lowerer.scalar(value)
        });
        self.jump(after, &[value], catch);
        self.primitive(Primitive::Dismiss, &[], TypeId::VOID);
        let otherwise = self.scalar(otherwise);
        self.jump(after, &[otherwise], after);
        result
    }

    fn try_statement(&mut self, body: &'p [Stmt], caught: LocalId, handler: &'p [Stmt]) {
        let [catch, after] = [self.new_block(), self.new_block()];
        self.scoped(|lowerer| {
            lowerer.defer(Cleanup::Catch(catch));
            lowerer.statements(body);
        });
        self.jump(after, &[], catch);
        self.scoped(|lowerer| {
            let error = lowerer.at(lowerer.local(caught).span).slot(TypeId::VAR);
            lowerer.mark_catch();
            lowerer.primitive(Primitive::Catch, &[error], TypeId::VAR);
            lowerer.defer_drop(error, TypeId::VAR);
            lowerer.declare(caught, |lowerer, home| {
                _ = lowerer.deliver(error, TypeId::VAR, super::expr::Destination::Memory(home))
            });
            lowerer.mark_variable(caught);
            lowerer.statements(handler);
        });
        self.continue_in(after);
    }
}
