//! Expressions: scalars, construction in place, and assignment.

use hashbrown::HashSet;

use super::Lowerer;
use super::cleanup::{Cleanup, dies_unseen};
use super::place::{Loan, Loans, Place, Variable};
use super::region::Name;
use crate::arith::Unary;
use crate::ir::{Access, BlockId, Exit, Op, Primitive, Value};
use crate::stack::with_room;
use crate::syntax::format::FormatSpec;
use crate::typed::visit::Node;
use crate::typed::{Expr, ExprKind, LocalId, Update};
use crate::types::{Passing, Type, TypeId, VAR_PAYLOAD};

/// Where an expression's value goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// It is a scalar, or nothing, and lowering gives it back.
    Register,
    Memory(Value),
    Nowhere,
}

/// Whether evaluating the expression runs no script code, and changes nothing but its own target.
fn is_quiet(expr: &Expr) -> bool {
    let mut is_quiet = true;
    Node::Expr(expr).walk(&mut |node| {
        use ExprKind::*;
        is_quiet &=
            matches!(node, Node::Expr(Expr { kind: Constant(_) | Local(_) | Unary(..) | Binary(..) | Assign(..), .. }));
    });
    is_quiet
}

impl<'p> Lowerer<'p> {
    pub(super) fn scalar(&mut self, expr: &'p Expr) -> Value {
        // An expression that always raises gives nothing, and nothing runs after it.
        self.lower(expr, Destination::Register).unwrap_or_else(|| self.constant(0, expr.ty))
    }

    pub(super) fn init(&mut self, expr: &'p Expr, address: Value) {
        if self.types().is_scalar(expr.ty) {
            let value = self.scalar(expr);
            self.store(address, value, expr.ty);
        } else {
            self.lower(expr, Destination::Memory(address));
        }
    }

    pub(super) fn effect(&mut self, expr: &'p Expr) {
        match expr.kind {
            ExprKind::Assign(..) | ExprKind::Update(_) => _ = self.lower(expr, Destination::Nowhere),
            ExprKind::Call(callee, ..) if self.program.returns_reference(callee) => {
                _ = self.lending(|l| l.place(expr, Access::Read))
            }
            _ if expr.ty == TypeId::VOID || self.types().is_scalar(expr.ty) => {
                _ = self.lower(expr, Destination::Register)
            }
            _ => _ = self.temporary(expr),
        }
    }

    pub(super) fn lower(&mut self, expr: &'p Expr, to: Destination) -> Option<Value> {
        let depth = self.depth();
        let value = with_room(|| self.lower_by_kind(expr, to));
        // A lambda may refer to a temporary.
        if dies_unseen(self.types(), expr.ty) {
            self.drop_plain_temporaries(depth);
        }
        value
    }

    fn lower_by_kind(&mut self, expr: &'p Expr, to: Destination) -> Option<Value> {
        let ty = expr.ty;
        self.at(expr.span);
        match (&expr.kind, to) {
            _ if self.program.is_place(expr) => self.lending(|lowerer| {
                let place = lowerer.place(expr, Access::Read);
                lowerer.read(place, ty, to)
            }),
            (ExprKind::Constant(_), Destination::Memory(address)) => {
                self.blank_value(address, ty);
                None
            }
            (ExprKind::Constant(word), _) => Some(self.constant(*word, ty)),
            (ExprKind::Unary(operation, operand), _) => {
                let operand = self.scalar(operand);
                Some(self.at(expr.span).unary(*operation, operand, ty))
            }
            (ExprKind::Binary(operation, left, right) | ExprKind::Reversed(operation, left, right), _) => {
                let mut operands = [self.scalar(left), self.scalar(right)];
                if let ExprKind::Reversed(..) = expr.kind {
                    operands.reverse();
                }
                Some(self.at(expr.span).emit(Op::Binary(*operation), &operands, ty))
            }
            (ExprKind::Conditional(condition, then, otherwise), _) => {
                self.conditional(condition, [then, otherwise], ty, to)
            }
            (ExprKind::With(local, value, body), _) => self.lending(|lowerer| {
                lowerer.bind_hidden(*local, value);
                lowerer.lower(body, to)
            }),
            (ExprKind::Retype(inner), _) => self.lower(inner, to),
            (ExprKind::Assign(target, value), Destination::Nowhere) if self.assign_in_place(target, value) => None,
            (ExprKind::Assign(target, value), _) => self.lending(|lowerer| lowerer.assign(target, value, to)),
            (ExprKind::Update(update), _) => self.lending(|lowerer| lowerer.update(update, to)),
            (ExprKind::Call(..), _) if self.lazy_assertion(expr) => None,
            (ExprKind::Call(..), _) => self.lending(|lowerer| lowerer.call(expr, to)),
            (ExprKind::Builtin(builtin, arguments), _) => {
                self.lending(|lowerer| lowerer.builtin(*builtin, arguments, expr, to))
            }
            (ExprKind::Convert(inner), _) => self.lending(|lowerer| lowerer.convert(inner, ty, to)),
            (ExprKind::DynamicBinary { .. } | ExprKind::DynamicUnary { .. }, _) => {
                self.lending(|lowerer| lowerer.dynamic_operator(expr, to))
            }
            (ExprKind::Parallel(parallel), _) => self.lending(|lowerer| lowerer.parallel(parallel, expr, to)),
            (_, Destination::Memory(address)) => {
                self.construct(expr, address);
                None
            }
            _ => None,
        }
    }

    /// The expressions that only ever make a value in memory.
    fn construct(&mut self, expr: &'p Expr, address: Value) {
        let ty = expr.ty;
        match &expr.kind {
            ExprKind::Text(text) => {
                let text = self.text(text);
                self.store(address, text, ty);
            }
            ExprKind::List(items) => self.container(address, ty, |lowerer| lowerer.list(address, ty, items)),
            ExprKind::Pairs(items) => self.container(address, ty, |lowerer| lowerer.pairs(address, ty, items)),
            ExprKind::Join(parts) => self.container(address, ty, |lowerer| {
                parts.iter().for_each(|(part, spec)| lowerer.lending(|lowerer| lowerer.append(address, part, *spec)));
            }),
            ExprKind::Build { .. } => self.build(expr, address).into_iter().for_each(|part| self.hand_over(part)),
            ExprKind::Allocate(object) => {
                let payload = self.primitive(Primitive::Allocate, &[address], object.ty);
                self.defer(Cleanup::Deallocate(address, object.ty));
                if self.types().is_handle(ty) && self.types().lends_this(object.ty) {
                    self.primitive(Primitive::Enroll, &[payload], object.ty);
                }
                self.init(object, payload);
                self.hand_over(address);
                if self.types().is_handle(ty) {
                    self.primitive(Primitive::Track, &[address], object.ty);
                }
            }
            ExprKind::Lambda(captures) => self.closure(address, ty, captures),
            ExprKind::Wrap(inner) => self.wrap(inner, address),
            _ => {}
        }
    }

    /// Copies what is at a place.
    pub(super) fn read(&mut self, place: Place, ty: TypeId, to: Destination) -> Option<Value> {
        match (to, place.wide) {
            (Destination::Nowhere, _) => {}
            (Destination::Register, _) => return Some(self.load(place.address, ty)),
            (Destination::Memory(address), Some(wide)) if ty == TypeId::VAR => {
                self.read_wide_var(address, place.address, wide)
            }
            (Destination::Memory(address), Some(wide)) => {
                _ = self.primitive(Primitive::Convert, &[address, place.address, wide], ty)
            }
            (Destination::Memory(address), None) => _ = self.emit(Op::Copy, &[address, place.address], ty),
        }
        None
    }

    /// Makes every container of a value empty and every handle null, whatever was there.
    pub(super) fn blank(&mut self, address: Value, ty: TypeId) -> Option<Value> {
        match self.types()[ty] {
            Type::Object(class) => {
                for field in self.types().classes[class]
                    .fields
                    .iter()
                    .filter(|field| self.program.types.traits(field.ty).is_counted)
                {
                    let inner = self.field(address, ty, field.offset, field.ty);
                    self.blank(inner, field.ty);
                }
            }
            Type::Var => {
                let zero = self.int(0);
                self.store_var(address, zero, zero);
            }
            _ if self.types().is_block(ty) => {
                let op = if self.types().element_of(ty).is_some() { Op::Empty } else { Op::Constant(0) };
                let nothing = self.emit(op, &[], ty);
                self.store(address, nothing, ty);
            }
            _ => {}
        }
        None
    }

    /// Goes to one of two blocks by a condition, without making a bool of `&&`, `||` or `!`.
    pub(super) fn branch(&mut self, condition: &'p Expr, then: BlockId, otherwise: BlockId) {
        match &condition.kind {
            ExprKind::Constant(word) => self.exit(Exit::Jump(if *word != 0 { then } else { otherwise }.into())),
            ExprKind::Unary(Unary::Not, inner) => self.branch(inner, otherwise, then),
            ExprKind::Conditional(test, first, second) => {
                let arms = [self.new_block(), self.new_block()];
                self.branch(test, arms[0], arms[1]);
                for (block, arm) in arms.into_iter().zip([first, second]) {
                    self.state.block = block;
                    self.branch(arm, then, otherwise);
                }
            }
            _ => {
                let condition = self.scoped(|lowerer| lowerer.scalar(condition));
                self.exit(Exit::Branch { condition, then: then.into(), otherwise: otherwise.into() });
            }
        }
    }

    fn conditional(&mut self, condition: &'p Expr, arms: [&'p Expr; 2], ty: TypeId, to: Destination) -> Option<Value> {
        let (blocks, joined) = ([self.new_block(), self.new_block()], self.new_block());
        let has_value = to == Destination::Register && ty != TypeId::VOID;
        let result = has_value.then(|| self.state.function.add_parameter(joined, Op::Parameter, ty));
        self.branch(condition, blocks[0], blocks[1]);
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.state.block = block;
            let value = self
                .scoped(|lowerer| if has_value { Some(lowerer.scalar(arm)) } else { lowerer.lower(arm, to).and(None) });
            self.jump(joined, value.as_slice(), joined);
        }
        result
    }

    /// Gives the local of an expression its value, or its place.
    fn bind_hidden(&mut self, id: LocalId, value: &'p Expr) {
        let local = self.local(id);
        let variable = match local.passing {
            Passing::ConstReference => {
                self.bind_constant(id, value, false);
                return;
            }
            Passing::Value => self.temporary(value).into(),
            Passing::Reference => {
                let mut loan = Loan::default();
                let plan = self.prepare(value, self.access_of(local), &mut loan);
                Variable { place: self.walk(&plan, Some(&mut loan)), cell: None, loans: Loans::new() }
            }
        };
        self.state.variables.insert(Name::Local(id), variable);
    }

    /// Binds a `const T&`, or for `void` only evaluates it.
    pub(super) fn bind_constant(&mut self, local: LocalId, value: &'p Expr, is_named: bool) -> Loans {
        if value.ty == TypeId::VOID {
            self.effect(value);
            return Loans::new();
        }
        let variable = self.hold(value, is_named);
        self.state.variables.insert(Name::Local(local), variable.clone());
        variable.loans
    }

    pub(super) fn assign(&mut self, target: &'p Expr, value: &'p Expr, to: Destination) -> Option<Value> {
        let (ty, plan) = (target.ty, self.prepare(target, Access::Write, &mut Loan::default()));
        if self.types().is_scalar(ty) {
            let (value, place) = (self.scalar(value), self.walk(&plan, None));
            self.at(target.span).store(place.address, value, ty);
            return Some(value);
        }
        let new = self.temporary(value);
        // Dropping the old value may run code that moves the place, so the expression's own value is copied first.
        let result = (to != Destination::Nowhere).then(|| {
            let copy = self.slot(ty);
            self.emit(Op::Copy, &[copy, new], ty);
            self.defer_drop(copy, ty);
            copy
        });
        if let ExprKind::Entry { map, default: None, .. } = &target.kind {
            self.assign_entry(plan, map.ty, new);
        } else {
            let place = self.walk(&plan, None);
            self.hand_over(new);
            match place.wide {
                Some(wide) => self.at(target.span).assign_wide(place.address, wide, new, ty),
                None => _ = self.at(target.span).emit(Op::Replace, &[place.address, new], ty),
            }
        }
        result.and_then(|copy| self.deliver(copy, ty, to))
    }

    /// Moves a temporary to the destination.
    pub(super) fn deliver(&mut self, temporary: Value, ty: TypeId, to: Destination) -> Option<Value> {
        match to {
            Destination::Register => return Some(self.load(temporary, ty)),
            Destination::Memory(address) => {
                self.hand_over(temporary);
                self.emit(Op::Move, &[address, temporary], ty);
            }
            Destination::Nowhere => {}
        }
        None
    }

    fn update(&mut self, update: &'p Update, to: Destination) -> Option<Value> {
        let (ty, mut loan) = (update.target.ty, Loan::default());
        let plan = self.prepare(&update.target, Access::Write, &mut loan);
        update.operand.iter().for_each(|(local, operand)| _ = self.bind_constant(*local, operand, false));
        self.note_number(update.place, &update.target);
        if let Some((_, operand)) = &update.operand {
            self.note_number(update.place, operand);
        }
        let is_plain_text = ty == TypeId::STRING
            && update.operand.as_ref().is_none_or(|operand| operand.1.ty == ty || self.types().is_scalar(operand.1.ty));
        let is_plain_scalar = self.types().is_scalar(ty) && is_quiet(&update.action);
        let needs_loan = !is_plain_text && !is_plain_scalar;
        let place = self.walk(&plan, needs_loan.then_some(&mut loan));
        self.state.variables.insert(Name::Local(update.place), Variable { place, cell: None, loans: Loans::new() });
        let old = (update.gives_old && to != Destination::Nowhere).then(|| {
            let old = self.slot(ty);
            self.read(place, ty, Destination::Memory(old));
            self.defer_drop(old, ty);
            old
        });
        self.effect(&update.action);
        match old {
            Some(old) => self.deliver(old, ty, to),
            None => self.read(place, ty, to),
        }
    }

    /// Starts an empty container at an address, and has `fill` add to it.
    fn container(&mut self, address: Value, ty: TypeId, fill: impl FnOnce(&mut Self)) {
        self.blank(address, ty);
        self.defer(Cleanup::Drop(address, ty));
        fill(self);
        self.hand_over(address);
    }

    fn list(&mut self, address: Value, ty: TypeId, items: &'p [Expr]) {
        if !items.is_empty() {
            let count = self.int(items.len() as i64);
            self.primitive(Primitive::Reserve, &[address, count], ty);
        }
        for item in items {
            self.scoped(|lowerer| {
                let value = lowerer.temporary(item);
                let room = lowerer.primitive(Primitive::Push, &[address], item.ty);
                lowerer.deliver(value, item.ty, Destination::Memory(room));
            });
        }
    }

    fn pairs(&mut self, address: Value, ty: TypeId, items: &'p [Expr]) {
        let pairs = items.as_chunks().0;
        if !pairs.is_empty() {
            let count = self.int(pairs.len() as i64);
            self.primitive(Primitive::Reserve, &[address, count], ty);
        }
        // The keys so far, for as long as they are all constants.
        let mut constants = Some(HashSet::new());
        for [key, value] in pairs {
            let is_new = match (&mut constants, &key.kind) {
                (Some(earlier), ExprKind::Text(text)) => earlier.insert(text.to_vec()),
                (Some(earlier), ExprKind::Constant(word)) => earlier.insert(word.to_le_bytes().into()),
                _ => {
                    constants = None;
                    false
                }
            };
            self.scoped(|lowerer| {
                let (key, new) = (lowerer.borrow(key), lowerer.temporary(value));
                // Of two entries with one key, the later wins.
                if !is_new {
                    lowerer.primitive(Primitive::Erase, &[address, key], ty);
                }
                lowerer.hand_over(new);
                lowerer.primitive(Primitive::Enter, &[address, key, new], ty);
            });
        }
    }

    pub(super) fn append(&mut self, string: Value, part: &'p Expr, spec: Option<FormatSpec>) {
        let value = self.borrow(part);
        self.at(part.span);
        let Some(spec) = spec else {
            self.primitive(Primitive::Append, &[string, value], part.ty);
            return;
        };
        self.module.specs.push(spec);
        let number = self.int(self.module.specs.len() as i64 - 1);
        self.primitive(Primitive::Format, &[string, value, number], part.ty);
    }

    /// Builds an object's base and fields, and gives their addresses. Each is dropped if what follows raises.
    pub(super) fn build(&mut self, expr: &'p Expr, address: Value) -> Vec<Value> {
        let (ExprKind::Build { base, fields }, Type::Object(class)) = (&expr.kind, &self.types()[expr.ty]) else {
            return Vec::new();
        };
        let class = &self.types().classes[*class];
        let mut parts = Vec::new();
        if let Some(base) = base {
            self.init(base, address);
            self.defer_drop(address, base.ty);
            self.abandon_on_error(address, expr.ty);
            parts.push(address);
        }
        self.state.unfinished.push(address);
        for (value, field) in fields.iter().zip(&class.fields[class.fields.len() - fields.len()..]) {
            let part = self.field(address, expr.ty, field.offset, field.ty);
            self.init(value, part);
            self.defer_drop(part, field.ty);
            parts.push(part);
        }
        self.state.unfinished.pop();
        if base.is_some() {
            self.finish_building(address);
        }
        if class.value != class.object {
            self.primitive(Primitive::Become, &[address], expr.ty);
        }
        parts
    }

    fn closure(&mut self, address: Value, ty: TypeId, captures: &[(LocalId, Passing)]) {
        let Type::Object(class) = self.types()[ty] else { return };
        for (&(local, passing), field) in captures.iter().zip(&self.types().classes[class].fields) {
            let part = self.field(address, ty, field.offset, field.ty);
            if passing == Passing::Reference && self.types().is_handle(field.ty) {
                let cell = self.variable(Name::Local(local)).place.address;
                self.emit(Op::Copy, &[part, cell], field.ty);
                continue;
            }
            let place = self.local_place(local);
            match (passing, place.wide) {
                (Passing::Reference, None) => self.store(part, place.address, TypeId::ADDRESS),
                (Passing::Reference, Some(wide)) => {
                    let [first, second] = [(0, TypeId::ADDRESS), (VAR_PAYLOAD, TypeId::INT)]
                        .map(|(at, ty)| self.field(part, field.ty, at, ty));
                    self.store(first, place.address, TypeId::ADDRESS);
                    self.store(second, wide, TypeId::INT);
                }
                _ => _ = self.read(place, field.ty, Destination::Memory(part)),
            }
        }
    }
}
