//! A function's entry and exit, and the homes of its locals.

use super::Lowerer;
use super::builder::State;
use super::call::role_of;
use super::cleanup::Cleanup;
use super::place::{Loans, Place, Variable};
use super::region::Name;
use crate::id::Table;
use crate::ir::{self, Access, Exit, FuncId, Op, Primitive, Role, Value};
use crate::typed::{self, LocalId};
use crate::types::{Passing, Type, TypeId, VAR_PAYLOAD};

impl<'p> Lowerer<'p> {
    /// Builds the function `id` with `lower`, and goes back to the one that was being built.
    pub(super) fn build_function<T>(
        &mut self,
        source: &'p typed::Function,
        id: FuncId,
        mut header: ir::Function,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        // Room for most functions, so that few have to move as they grow.
        (header.insts, header.blocks) = (Table::with_capacity(128), Table::with_capacity(32));
        self.outer.push(std::mem::replace(&mut self.state, State::new(source, id, header)));
        let result = lower(self);
        if let Some(outer) = self.outer.pop() {
            let mut function = std::mem::replace(&mut self.state, outer).function;
            // All functions are in memory together, and the room that these have to spare would be a third of that.
            function.insts.shrink_to_fit();
            function.blocks.shrink_to_fit();
            self.module.functions[id] = function;
        }
        result
    }

    /// Lowers the tree's function `source` as `id`. `access` is what callers will do with a reference that it returns.
    pub(super) fn function(&mut self, source_id: FuncId, id: FuncId, access: Access) {
        let source = &self.program.functions[source_id];
        self.readiness.enter(source_id);
        let gives_writable = source.returns_reference && access == Access::Write;
        self.build_function(source, id, ir::Function { gives_writable, ..header(source) }, |lowerer| {
            if source.returns_reference {
                lowerer.state.result_loan = Some((lowerer.parameter(Role::Scalar, TypeId::INT, "lease"), access));
                let is_wide = lowerer.types().binds_wide(source.result);
                lowerer.state.result = is_wide.then(|| lowerer.parameter(Role::Result, TypeId::INT, "type"));
            } else if source.result != TypeId::VOID && !lowerer.types().is_scalar(source.result) {
                lowerer.state.result = Some(lowerer.parameter(Role::Result, source.result, "result"));
            }
            let parameters: Vec<_> = source.parameters.iter().map(|&local| lowerer.own_parameter(local)).collect();
            if let Some(coroutine) = source.coroutine {
                return lowerer.start_coroutine(coroutine, &parameters);
            }
            lowerer.bind_parameters(&parameters);
            lowerer.pay_for_call(source_id);
            lowerer.function_body();
        });
    }

    fn own_parameter(&mut self, id: LocalId) -> (Role, Place) {
        let local = self.local(id);
        let role = role_of(self.types(), self.state.source, local);
        let address = self.parameter(role, local.ty, &local.name);
        (
            role,
            Place {
                address,
                wide: local.is_wide.then(|| self.parameter(Role::Scalar, TypeId::INT, ir::Parameter::PLACE_TYPE)),
            },
        )
    }

    pub(super) fn function_body(&mut self) {
        let source = self.state.source;
        let body = source.body.as_deref().unwrap_or_default();
        self.mark_entry();
        match std::ptr::eq(source, &self.program.functions[self.program.main]) {
            true => self.top_level(body),
            false => self.statements(body),
        }
        self.at(source.span);
        if source.result == TypeId::VOID || source.constructed.is_some() || source.coroutine.is_some() {
            self.return_statement(None);
        } else {
            self.exit(Exit::Unreachable);
        }
    }

    pub(super) fn bind_parameters(&mut self, parameters: &[(Role, Place)]) {
        let source = self.state.source;
        let pairs = || source.parameters.iter().copied().zip(parameters.iter().copied());
        // Making a cell can raise, so first every value that was handed over gets its cleanup.
        for (local, (_, place)) in pairs().filter(|(_, (role, _))| *role == Role::Owned) {
            self.defer_drop(place.address, self.local(local).ty);
        }
        for (id, (role, Place { address, wide })) in pairs() {
            let local = self.local(id);
            let is_copied = role == Role::Borrowed && local.passing == Passing::Value && local.is_written;
            if role == Role::Scalar {
                self.declare(id, |lowerer, home| lowerer.store(home, address, local.ty));
            } else if role == Role::Owned && local.is_cell {
                self.declare(id, |lowerer, home| {
                    _ = lowerer.deliver(address, local.ty, super::expr::Destination::Memory(home))
                });
            } else if is_copied || local.is_cell {
                self.declare(id, |lowerer, home| _ = lowerer.emit(Op::Copy, &[home, address], local.ty));
            } else {
                self.state.variables.insert(
                    Name::Local(id),
                    Variable { place: Place { address, wide }, cell: None, loans: Loans::new() },
                );
            }
        }
        if let (Some(this), Some(result)) = (source.constructed, self.state.result) {
            self.state.variables.insert(Name::Local(this), result.into());
        }
        if let Some(&(_, closure)) = parameters.first() {
            self.bind_captures(closure.address);
        }
    }

    fn bind_captures(&mut self, closure: Value) {
        let source = self.state.source;
        let ty = self.local(source.parameters[0]).ty;
        let Type::Object(class) = self.types()[ty] else { return };
        for (&id, field) in source.captures.iter().zip(&self.types().classes[class].fields) {
            let (local, home) = (self.local(id), self.field(closure, ty, field.offset, field.ty));
            let mut variable = Variable::from(home);
            if local.passing == Passing::Reference && self.types().is_handle(field.ty) {
                variable.cell = Some(field.ty);
            } else if local.passing == Passing::Reference {
                let first = if local.is_wide { self.field(home, field.ty, 0, TypeId::ADDRESS) } else { home };
                let word = self.load(first, TypeId::ADDRESS);
                variable.place.address = self.emit(Op::Follow, &[word], local.ty);
                variable.place.wide = local.is_wide.then(|| {
                    let second = self.field(home, field.ty, VAR_PAYLOAD, TypeId::INT);
                    self.load(second, TypeId::INT)
                });
            }
            self.state.variables.insert(Name::Local(id), variable);
        }
    }

    /// Gives a local a home, in which `init` constructs its value, and drops it at the end of the scope.
    pub(super) fn declare(&mut self, id: LocalId, init: impl FnOnce(&mut Self, Value)) {
        let local = self.local(id);
        let cell = self.types().find(&Type::Shared(local.ty)).filter(|_| local.is_cell);
        let slot = self.slot(cell.unwrap_or(local.ty));
        self.scoped(|lowerer| match cell {
            Some(_) => lowerer.make_cell(slot, local.ty, init),
            None => init(lowerer, slot),
        });
        self.defer_drop(slot, cell.unwrap_or(local.ty));
        self.state.variables.insert(Name::Local(id), Variable { cell, ..slot.into() });
        self.name_resident(slot, id);
    }

    pub(super) fn make_cell(&mut self, slot: Value, ty: TypeId, init: impl FnOnce(&mut Self, Value)) {
        let payload = self.primitive(Primitive::Allocate, &[slot], ty);
        self.defer(Cleanup::Deallocate(slot, ty));
        init(self, payload);
        self.hand_over(slot);
        self.primitive(Primitive::Track, &[slot], ty);
    }
}

pub fn header(source: &typed::Function) -> ir::Function {
    ir::Function {
        name: source.name.clone(),
        span: source.span,
        purpose: source.purpose.clone(),
        ..ir::Function::default()
    }
}
