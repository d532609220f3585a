//! What a coroutine keeps across a `yield`: values in slots, with their names, and never an address.
//!
//! So a `const T&` that lasts past a `yield` is a copy, and a loop around one keeps its container and its position in
//! slots, and finds its element from those in each round.

use hashbrown::{HashMap, HashSet};

use super::Lowerer;
use super::cleanup::dies_unseen;
use super::place::Place;
use super::region::Name;
use super::top_level::locals_in;
use crate::arith::Binary;
use crate::ir::coroutine::{First, Local, Stop};
use crate::ir::{Op, Primitive, Role, Value};
use crate::source::Span;
use crate::typed::visit::Node;
use crate::typed::{Each, Expr, ExprKind, LocalId, Stmt, Write, writes};
use crate::types::{Passing, Type, TypeId};

/// Each `yield` has code to drop the locals in its scope, so a long list of steps, each with a local of its own, would
/// cost the square of its length. In a block with more locals than this, a plain one ends after its last use.
const MANY_LOCALS: usize = 32;

fn has_yield(statement: &Stmt) -> bool {
    let mut is_found = false;
    Node::Stmt(statement).walk(&mut |node| is_found |= matches!(node, Node::Stmt(Stmt::Yield(..))));
    is_found
}

impl<'p> Lowerer<'p> {
    /// Notes that a local of the script's lives at an address.
    pub(super) fn name_resident(&mut self, address: Value, id: LocalId) {
        if self.state.frame.is_some() {
            let local = self.local(id);
            let is_cell = self.state.function.insts[address].ty != local.ty;
            self.state.residents.insert(address, Local { is_cell, ..Local::new(&local.name, local.ty) });
        }
    }

    /// Binds a coroutine's parameters to their homes in its frame. One that the code writes is a copy, so that the
    /// argument stays as it was, unless a script could tell that it is kept.
    pub(super) fn bind_arguments(&mut self, homes: &[Value]) {
        let mut parameters: Vec<(Role, Place)> = Vec::new();
        for (&id, &home) in self.state.source.parameters.iter().zip(homes) {
            let (local, types) = (self.local(id), self.types());
            let is_scalar = types.is_scalar(local.ty);
            let is_argument = is_scalar || (local.is_written || local.is_cell) && dies_unseen(types, local.ty);
            self.state.residents.insert(home, Local { is_argument, ..Local::new(&local.name, local.ty) });
            if is_argument {
                self.defer_drop(home, local.ty);
            }
            parameters.push(match (is_scalar, is_argument) {
                (true, _) => (Role::Scalar, self.load(home, local.ty).into()),
                (false, true) => (Role::Borrowed, home.into()),
                (false, false) => (Role::Owned, home.into()),
            });
        }
        self.bind_parameters(&parameters);
    }

    /// Lists what is in the frame at the `yield` that comes next.
    pub(super) fn add_stop(&mut self, span: Span) {
        let kept = self.keep_locals().into_iter();
        let local = |(address, ty)| self.state.residents.get(&address).cloned().unwrap_or_else(|| Local::new("", ty));
        let stop = Stop { span, locals: kept.map(local).collect(), is_portable: false };
        if let Some(frame) = &mut self.state.function.resumes {
            frame.stops.push(stop);
        }
    }

    pub(super) fn coroutine_statements(&mut self, statements: &'p [Stmt]) {
        let (depth, last_uses) = (self.depth(), self.last_uses(statements));
        // A debugger shows a local to the end of its scope.
        let ends_early = last_uses.len() > MANY_LOCALS && !self.options.is_debugged;
        let mut last_uses = last_uses.into_iter().peekable();
        let last_yield = statements.iter().rposition(has_yield).unwrap_or(0);
        // The slots of the locals that have ended, but lie below one that has not.
        let mut ended = HashSet::new();
        for (at, statement) in statements.iter().enumerate() {
            match statement {
                Stmt::Let(local, value) if at < last_yield && self.can_own(*local, value) => {
                    self.mark_statement(statement);
                    self.own(*local, value);
                    self.mark_variable(*local);
                }
                _ => self.statement(statement),
            }
            if !has_yield(statement) {
                self.forget_first_values(statement, &statements[..at]);
            }
            while let Some((_, local)) = last_uses.next_if(|last_use| last_use.0 == at) {
                let address = self.variable(Name::Local(local)).place.address;
                if let Some(resident) = self.state.residents.get_mut(&address) {
                    resident.first.get_or_insert(First::Blank);
                }
                if ends_early && dies_unseen(self.types(), self.local(local).ty) {
                    self.end_early(address, depth);
                    if let Op::Slot(slot) = self.state.function.insts[address].op {
                        ended.insert(slot);
                    }
                }
            }
            while let Some(top) = self.state.last_slot.filter(|top| ended.remove(top)) {
                self.state.last_slot = self.state.function.slots[top].below;
            }
        }
    }

    /// A local that a reload adds cannot start as the constant that it is declared with, if a statement on the way to the
    /// `yield` sets it up. A step such as `count++` in an inner block only counts from then on.
    fn forget_first_values(&mut self, statement: &Stmt, earlier: &[Stmt]) {
        let mut written = Vec::new();
        Node::Stmt(statement).walk(&mut |node| written.extend(writes(node).into_iter().map(|write| (node, write))));
        for (node, (place, write)) in written {
            let ExprKind::Local(local) = place.owner().kind else { continue };
            let Some(variable) = self.state.variables.get(&Name::Local(local)) else { continue };
            let Some(resident) = self.state.residents.get_mut(&variable.place.address) else { continue };
            let is_declared_here = || earlier.iter().rev().any(|it| matches!(it, Stmt::Let(own, _) if *own == local));
            // A step names its local twice.
            let mut mentions = 0;
            locals_in(node, |named| mentions += usize::from(named == local));
            let is_replaced = write == Write::Assigned && place.parent().is_none() && mentions == 1;
            if resident.first.is_some()
                && self.program.does_write(self.interface, self.state.source, write)
                && (is_replaced || is_declared_here())
            {
                resident.first = None;
            }
        }
    }

    /// Whether a local is a value, or a `const T&` that no script could tell from one.
    fn can_own(&self, id: LocalId, value: &Expr) -> bool {
        let (local, root) = (self.local(id), value.root());
        let keeps_temporary =
            value.parent().is_some() && !self.program.is_place(root) && !dies_unseen(self.types(), root.ty);
        match local.passing {
            Passing::Value => true,
            Passing::ConstReference => !self.is_alias(local.ty) && !keeps_temporary && local.ty != TypeId::VOID,
            Passing::Reference => false,
        }
    }

    fn own(&mut self, id: LocalId, value: &'p Expr) {
        self.note_number(id, value);
        self.declare(id, |lowerer, home| lowerer.init(value, home));
        let first = match &value.kind {
            &ExprKind::Constant(word) if self.types().is_scalar(value.ty) => First::Scalar(word),
            ExprKind::Constant(_) => First::Blank,
            ExprKind::Text(text) => First::Text(self.text_id(text)),
            ExprKind::List(items) | ExprKind::Pairs(items) if items.is_empty() => First::Blank,
            _ => return,
        };
        let address = self.variable(Name::Local(id)).place.address;
        if let Some(resident) = self.state.residents.get_mut(&address).filter(|resident| !resident.name.is_empty()) {
            resident.first = Some(first);
        }
    }

    /// The statements' own values that have no destructor and that nothing refers to, each after the position of its last
    /// use, in that order.
    fn last_uses(&self, statements: &[Stmt]) -> Vec<(usize, LocalId)> {
        let (mut last_uses, mut referred_to) = (HashMap::new(), HashSet::new());
        let is_plain = |&id: &LocalId| {
            let local = self.local(id);
            local.passing == Passing::Value && !local.is_captured && !self.is_alias(local.ty)
        };
        for (at, statement) in statements.iter().enumerate() {
            let declared = if let Stmt::Let(local, _) = statement { Some(*local) } else { None };
            let binds_reference = declared.is_some_and(|local| self.local(local).passing != Passing::Value);
            locals_in(Node::Stmt(statement), |local| {
                last_uses.entry(local).and_modify(|last| *last = at);
                if binds_reference {
                    referred_to.insert(local);
                }
            });
            if let Some(local) = declared.filter(is_plain) {
                last_uses.insert(local, at);
            }
        }
        let ends_early = |&(local, at): &(LocalId, usize)| at + 1 < statements.len() && !referred_to.contains(&local);
        let mut endings: Vec<_> = last_uses.into_iter().filter(ends_early).map(|(local, at)| (at, local)).collect();
        endings.sort_unstable();
        endings
    }

    /// Whether a loop can be suspended, and can walk a copy of its container.
    pub(super) fn yields_in(&self, each: &Each) -> bool {
        let is_copy = self.local(each.element).passing != Passing::Reference && !self.is_alias(each.range.ty);
        self.state.frame.is_some() && is_copy && each.cut.is_none() && each.body.iter().any(has_yield)
    }

    pub(super) fn each_with_yields(&mut self, each: &'p Each) {
        let (range, ty, zero) = (self.temporary(&each.range), each.range.ty, self.int(0));
        if let Type::Map(..) = self.types()[ty] {
            self.primitive(Primitive::Compact, &[range], ty);
        }
        let cursor = self.spill(zero, TypeId::INT);
        self.defer_drop(cursor, TypeId::INT);
        let header = self.new_block();
        self.continue_in(header);
        let (block, position) = (self.load(range, ty), self.load(cursor, TypeId::INT));
        let length = self.emit(Op::Length, &[block], TypeId::INT);
        // The position may have come from a save, so both of its ends are tested.
        let ends = [self.binary(Binary::LessEqual, zero, position), self.binary(Binary::Less, position, length)];
        let has_more = self.emit(Op::Binary(Binary::And), &ends, TypeId::BOOL);
        let after = self.split(has_more);
        self.round(after, false, |lowerer| {
            lowerer.bind_entry(each, block, position);
            lowerer.statements(&each.body);
        });
        self.mark_point(each.range.span);
        let (position, one) = (self.load(cursor, TypeId::INT), self.int(1));
        let next = self.binary(Binary::WrapAdd, position, one);
        self.store(cursor, next, TypeId::INT);
        self.at(each.range.span).repeat(header, &[], after);
    }

    /// A key or an element that has no name is only read at the start of the round.
    fn bind_entry(&mut self, each: &Each, block: Value, position: Value) {
        for (id, address) in self.entry_places(each, block, position) {
            let local = self.local(id);
            if local.name.is_empty() {
                self.state.variables.insert(Name::Local(id), address.into());
            } else {
                self.declare(id, |lowerer, home| _ = lowerer.emit(Op::Copy, &[home, address], local.ty));
                self.mark_variable(id);
            }
        }
    }
}
