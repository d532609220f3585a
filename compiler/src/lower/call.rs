//! Calls, and the convention that both sides keep.
//!
//! A function's parameters are: the address for its result, unless that is a scalar; or for a reference, the caller's
//! lease, and for a wide one the address for its type. Then come its own parameters, a scalar by value and anything
//! else by address, with the type after a wide reference. A host function takes an any-type value as a wide one.

use super::Lowerer;
use super::expr::Destination;
use super::place::{Loan, Place, Plan};
use crate::hand_over::wants_own_copy;
use crate::interface::HostType;
use crate::interface::LanguageItem;
use crate::ir::{Access, DispatchKind, Note, Op, Primitive, Purpose, Role, Value};
use crate::source::Span;
use crate::typed::{self, Callee, Expr, ExprKind, Local, Write};
use crate::types::{Passing, TypeId, Types};

/// How a function takes a parameter.
pub fn role_of(types: &Types, function: &typed::Function, parameter: &Local) -> Role {
    fixed_role(types, parameter.ty, parameter.passing, wants_own_copy(function, parameter))
}

fn fixed_role(types: &Types, ty: TypeId, passing: Passing, wants_own: bool) -> Role {
    let has_destructor = types.traits(ty).has_destructor;
    match passing {
        Passing::Reference => Role::Reference,
        _ if types.is_scalar(ty) => Role::Scalar,
        Passing::ConstReference if has_destructor => Role::Reference,
        Passing::Value if has_destructor || wants_own => Role::Owned,
        _ => Role::Borrowed,
    }
}

/// What a call needs to know about one parameter.
struct Wanted {
    role: Role,
    passing: Passing,
    is_wide: bool,
    is_written: bool,
    is_returned: bool,
    note: Option<Note>,
}

enum Argument<'p> {
    Ready(Place),
    /// A reference is bound last, when all the arguments have been evaluated.
    Planned(Plan<'p>),
}

impl<'p> Lowerer<'p> {
    /// An overridden method that no class overrides is called directly.
    fn resolve(&self, callee: Callee) -> Callee {
        match self.program.targets(callee).next() {
            Some(only) if !self.program.functions[only].is_indirect => Callee::Function(only),
            _ => callee,
        }
    }

    fn wanted(&self, callee: Callee, index: usize, argument: &Expr) -> Wanted {
        // The functions of a table all take their parameters alike.
        let (types, target) = (self.types(), self.program.targets(callee).next().map(|id| &self.program.functions[id]));
        let parameter = target.map(|function| (function, &function.locals[function.parameters[index]]));
        let is_returned = self.program.parameter_use(callee, index).is_returned;
        let (ty, passing, is_any) = match callee {
            Callee::Function(id) => {
                let function = &self.program.functions[id];
                let parameter = &function.locals[function.parameters[index]];
                (parameter.ty, parameter.passing, false)
            }
            Callee::Dispatch(table) => {
                let (ty, passing) = self.program.dispatches[table].parameters[index];
                (ty, passing, false)
            }
            Callee::Host(host) => {
                let (ty, passing) = &self.interface.functions[host].parameters[index];
                // A host's object is never copied: a lease keeps it alive for the call.
                let is_place = *passing == Passing::Reference || Some(argument.ty) == types.cell;
                (argument.ty, if is_place { Passing::Reference } else { Passing::ConstReference }, *ty == HostType::Any)
            }
        };
        let is_opaque = target.is_none() || self.program.opaque_passing(self.interface, callee, index).is_some();
        // A host's object that is only read is still opened as if to be written, which pins it.
        let is_written = self.program.does_write(self.interface, self.state.source, Write::Passed(callee, index))
            || (target.is_none() && passing == Passing::Reference);
        let role = match parameter {
            Some((function, parameter)) if !is_opaque => role_of(types, function, parameter),
            _ => match fixed_role(types, ty, passing, false) {
                Role::Scalar if is_any => Role::Borrowed,
                role => role,
            },
        };
        let is_noted = self.has_regions && passing == Passing::Reference && Some(ty) != self.program.generator;
        let note = parameter
            .filter(|_| is_noted)
            .and_then(|(function, parameter)| self.reference_note(function, parameter, is_written));
        Wanted {
            role,
            passing,
            is_wide: is_any || (passing == Passing::Reference && types.binds_wide(ty)),
            is_written,
            is_returned,
            note,
        }
    }

    fn reference_note(&self, function: &typed::Function, parameter: &Local, is_written: bool) -> Option<Note> {
        if function.purpose != Purpose::Function
            || parameter.name.is_empty()
            || self.sources.is_library(parameter.span) && parameter.name != "this"
        {
            return None;
        }
        if parameter.name == "this" {
            let method = function.name.rsplit("::").next().unwrap_or_default().to_owned();
            let is_packed = function.item == Some(LanguageItem::StoreElement);
            return is_written.then(|| Note::Receiver { method, class: self.types().name(parameter.ty), is_packed });
        }
        let read_only_as = (!is_written && !parameter.is_returned)
            .then(|| format!("const {}& {}", self.types().name(parameter.ty), parameter.name));
        Some(Note::Argument { function: function.name.clone(), parameter: parameter.name.clone(), read_only_as })
    }

    fn argument(&mut self, expr: &'p Expr, wanted: &Wanted, result_access: Access, loan: &mut Loan) -> Argument<'p> {
        let address = match wanted.role {
            _ if wanted.passing == Passing::Reference => {
                let is_written = wanted.is_written || (wanted.is_returned && result_access == Access::Write);
                let is_bound = matches!(wanted.note, Some(Note::Argument { .. })) && crate::typed::inserts(expr);
                return Argument::Planned(self.prepare(
                    expr,
                    if is_written || is_bound { Access::Write } else { Access::Read },
                    loan,
                ));
            }
            Role::Scalar => self.scalar(expr),
            Role::Owned => self.forwarded(expr).unwrap_or_else(|| self.temporary(expr)),
            _ => {
                let address = self.borrow(expr);
                if wanted.passing == Passing::Value && self.program.is_place(expr) {
                    self.at(expr.span).note(Note::Passed, &[address]);
                }
                address
            }
        };
        Argument::Ready(address.into())
    }

    /// An adapter uses each parameter once, so it passes on those that it owns.
    fn forwarded(&mut self, expr: &Expr) -> Option<Value> {
        let (ExprKind::Local(local), Purpose::Glue) = (&expr.kind, &self.state.source.purpose) else { return None };
        let is_owned = self.state.source.parameters.contains(local)
            && role_of(self.types(), self.state.source, self.local(*local)) == Role::Owned;
        is_owned.then(|| self.local_place(*local).address)
    }

    /// Evaluates the arguments, and makes the call with `leading` before them.
    fn invoke(
        &mut self,
        expr: &'p Expr,
        leading: &[Value],
        result: (TypeId, Access),
        loan: &mut Loan,
    ) -> Option<Value> {
        let ExprKind::Call(callee, exprs, name) = &expr.kind else { return None };
        let callee = self.resolve(*callee);
        let wanted: Vec<_> =
            exprs.iter().enumerate().map(|(index, argument)| self.wanted(callee, index, argument)).collect();
        let arguments: Vec<_> =
            exprs.iter().zip(&wanted).map(|(expr, wanted)| self.argument(expr, wanted, result.1, loan)).collect();
        let (mut words, mut owned) = (leading.to_vec(), Vec::new());
        for ((argument, wanted), expr) in arguments.into_iter().zip(wanted).zip(exprs) {
            let mut place = match argument {
                Argument::Ready(place) => place,
                Argument::Planned(plan) => {
                    loan.of_arguments.extend(plan.loans());
                    self.walk(&plan, Some(loan))
                }
            };
            if let Some(note) = wanted.note {
                self.at(if let Note::Receiver { .. } = note { *name } else { expr.span }).note(note, &[place.address]);
            }
            if wanted.passing == Passing::Reference && wanted.is_written && std::ptr::eq(expr, &exprs[0]) {
                place.address = self.receiver(place.address, exprs);
            }
            words.push(place.address);
            if wanted.is_wide {
                words.push(self.type_of_place(place, expr.ty));
            }
            owned.extend((wanted.role == Role::Owned).then_some(place.address));
        }
        if let Some(&argument) = self.handed_over.get(&std::ptr::from_ref(expr)) {
            let place = self.place(argument, Access::Write);
            self.empty(place.address, argument.ty);
        }
        let op = self.at(*name).target(callee, exprs, leading.len(), &mut words, result.1);
        owned.into_iter().for_each(|address| self.hand_over(address));
        Some(self.at(*name).emit(op, &words, result.0))
    }

    /// The instruction for a call. For a table, this puts the type to look for before the other words.
    fn target(
        &mut self,
        callee: Callee,
        arguments: &[Expr],
        receiver: usize,
        words: &mut Vec<Value>,
        access: Access,
    ) -> Op {
        let table = match callee {
            Callee::Host(host) => {
                self.module.host_operands[host] =
                    words.iter().map(|&word| self.state.function.insts[word].ty).collect();
                return Op::Host(host);
            }
            Callee::Function(id) => {
                return Op::Call(self.readers.get(&id).copied().filter(|_| access == Access::Read).unwrap_or(id));
            }
            Callee::Dispatch(table) => table,
        };
        let kind = self.program.dispatches[table].kind;
        let mut object = words[receiver];
        if self.types().is_handle(arguments[0].ty) {
            let handle = self.load(object, arguments[0].ty);
            object = self.emit(Op::Deref, &[handle], arguments[0].ty);
        }
        if kind == DispatchKind::Callable {
            words[receiver] = object;
        }
        let ty = match kind {
            DispatchKind::Dynamic => {
                let ty = self.primitive(Primitive::UnwrappedType, &[object, words[receiver + 1]], TypeId::INT);
                // The callee would drop the arguments that it takes over, so a missing one is found before they go.
                let number = self.int(table.0.into());
                self.primitive(Primitive::Require, &[ty, number], TypeId::VOID);
                ty
            }
            _ => self.emit(Op::TypeOf, &[object], TypeId::INT),
        };
        words.insert(0, ty);
        Op::Dispatch(table)
    }

    pub(super) fn call(&mut self, expr: &'p Expr, to: Destination) -> Option<Value> {
        let (ty, mut loan) = (expr.ty, Loan::default());
        let is_any = matches!(expr.kind, ExprKind::Call(Callee::Host(host), ..) if self.interface.functions[host].result == HostType::Any);
        let result = match to {
            Destination::Memory(address) => address,
            _ if is_any => self.slot(ty),
            _ => return self.invoke(expr, &[], (ty, Access::Read), &mut loan),
        };
        let leading: Vec<_> = [result].into_iter().chain(is_any.then(|| self.type_word(ty))).collect();
        self.invoke(expr, &leading, (TypeId::VOID, Access::Read), &mut loan);
        (to == Destination::Register).then(|| self.load(result, ty))
    }

    /// Calls a function that returns a reference. One lease covers the arguments and the result.
    pub(super) fn call_for_place(&mut self, expr: &'p Expr, access: Access, loan: &mut Loan) -> Place {
        let lease = self.lease(loan);
        let found = self.types().binds_wide(expr.ty).then(|| self.slot(TypeId::INT));
        let leading: Vec<_> = [lease].into_iter().chain(found).collect();
        let word = self.invoke(expr, &leading, (TypeId::ADDRESS, access), loan).unwrap_or(lease);
        let address = self.emit(Op::Returned, &[word], expr.ty);
        Place { address, wide: found.map(|found| self.load(found, TypeId::INT)) }
    }

    /// Returns a reference, with its pins on the caller's lease.
    pub(super) fn result_place(&mut self, expr: &'p Expr, span: Span) -> Option<Value> {
        let (lease, access) = self.state.result_loan?;
        let mut loan = Loan { lease: Some(lease), is_named: true, ..Loan::default() };
        let plan = self.prepare(expr, if crate::typed::inserts(expr) { Access::Write } else { access }, &mut loan);
        let place = self.walk(&plan, Some(&mut loan));
        for own in
            plan.loans().into_iter().filter(|&own| self.state.function.insts[own].op == Op::Lease).collect::<Vec<_>>()
        {
            self.at(span).primitive(Primitive::MergeLease, &[lease, own], TypeId::VOID);
            self.emit(Op::Touch, &[own], TypeId::VOID);
        }
        if let Some(found) = self.state.result {
            let ty = self.type_of_place(place, expr.ty);
            self.store(found, ty, TypeId::INT);
        }
        Some(place.address)
    }
}
