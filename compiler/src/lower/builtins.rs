//! The primitives of containers, handles and coroutines.

use super::Lowerer;
use super::expr::Destination;
use super::place::Loan;
use crate::arith::Binary;
use crate::ir::{Access, Op, Primitive, Value};
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{Type, TypeId};

impl<'p> Lowerer<'p> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &'p [Expr],
        expr: &'p Expr,
        to: Destination,
    ) -> Option<Value> {
        if builtin.written() > 0 {
            return self.change(builtin, arguments, expr, to);
        }
        let (first, last, span) = (&arguments[0], &arguments[arguments.len() - 1], expr.span);
        let result = if let Destination::Memory(address) = to { Some(address) } else { None };
        let (primitive, operands, ty) = match builtin {
            Builtin::Length => {
                let block = self.block_of(first);
                return Some(self.at(span).emit(Op::Length, &[block], TypeId::INT));
            }
            Builtin::InRow => {
                let [index, start, length] = [0, 1, 2].map(|at| self.scalar(&arguments[at]));
                let ExprKind::Text(name) = &last.kind else { return None };
                let (offset, name) = (self.binary(Binary::WrapSubtract, index, start), self.text_id(name));
                self.at(span).emit(Op::CheckRow(name), &[offset, length], TypeId::INT);
                return Some(index);
            }
            Builtin::Attempt => return Some(self.attempt(first, last)),
            Builtin::Identity => return Some(self.identity(first)),
            Builtin::SteadyType if self.is_alias(first.ty) => return Some(self.type_word(TypeId::NULL)),
            Builtin::SteadyType => {
                let var = self.peek(first);
                return Some(self.load_var(var).0);
            }
            Builtin::HeldType => {
                let place = self.place(first, Access::Read);
                return Some(self.own_type(place, first.ty));
            }
            Builtin::Derives => (Primitive::Derives, vec![self.scalar(first)], TypeId(last.as_constant()? as u32)),
            Builtin::IsHandle => (Primitive::IsHandle, vec![self.scalar(first)], TypeId::BOOL),
            Builtin::OwnHandle => {
                (Primitive::OwnHandle, vec![self.place(first, Access::Read).address, self.scalar(last)], expr.ty)
            }
            Builtin::Yielded | Builtin::Done => return self.ask_coroutine(builtin, first, expr.ty, to),
            Builtin::Downcast => return result.and_then(|result| self.downcast(first, expr.ty, result)),
            Builtin::Fail => {
                let message = self.peek(first);
                self.at(span).raise(Primitive::Fail, message);
                return None;
            }
            Builtin::Contains => {
                let plan = self.prepare(first, Access::Read, &mut Loan::default());
                let (key, map) = (self.peek(last), self.walk(&plan, None).address);
                let operands = [self.load(map, first.ty), key, self.type_word(first.ty)];
                let (found, zero) = (self.primitive(Primitive::Lookup, &operands, TypeId::VOID), self.int(0));
                return Some(self.binary(Binary::NotEqual, found, zero));
            }
            Builtin::NextEntry => {
                let cursor = self.scalar(last);
                (Primitive::NextEntry, vec![self.block_of(first), cursor], first.ty)
            }
            Builtin::EntryKey | Builtin::EntryValue => {
                let part = if builtin == Builtin::EntryKey { Primitive::EntryKey } else { Primitive::EntryValue };
                let cursor = self.scalar(last);
                let operands = [self.block_of(first), cursor, self.type_word(first.ty)];
                let place = self.at(span).primitive(part, &operands, expr.ty);
                return self.read(place.into(), expr.ty, to);
            }
            Builtin::Equal => return Some(self.equal(first, last)),
            Builtin::IsPending => {
                self.module.statements.push(span);
                (Primitive::IsPending, vec![self.scalar(first), self.scalar(last)], TypeId::BOOL)
            }
            Builtin::IsDue => (Primitive::IsDue, vec![self.scalar(first)], TypeId::BOOL),
            Builtin::Responds => (Primitive::Responds, vec![self.scalar(first), self.scalar(last)], TypeId::BOOL),
            Builtin::Order => (Primitive::Order, vec![self.borrow(first), self.peek(last)], TypeId::INT),
            Builtin::EightBytes => {
                let index = self.scalar(last);
                (Primitive::EightBytes, vec![self.block_of(first), index], TypeId::INT)
            }
            Builtin::Fill => (Primitive::Fill, vec![self.scalar(first), self.peek(last)], expr.ty),
            Builtin::Downgrade => (Primitive::Downgrade, vec![self.peek(first)], expr.ty),
            Builtin::Lock => (Primitive::Lock, vec![self.peek(first)], expr.ty),
            Builtin::Expired => (Primitive::Expired, vec![self.peek(first)], TypeId::BOOL),
            _ => (Primitive::Truth, vec![self.peek(first)], TypeId::BOOL),
        };
        let operands: Vec<_> = result.into_iter().chain(operands).collect();
        Some(self.at(span).primitive(primitive, &operands, ty))
    }

    /// The block of a container or a handle, to be used before any other code runs.
    pub(super) fn block_of(&mut self, expr: &'p Expr) -> Value {
        let address = self.peek(expr);
        self.load(address, expr.ty)
    }

    fn identity(&mut self, expr: &'p Expr) -> Value {
        match expr.ty {
            TypeId::NULL => self.scalar(expr),
            ty => {
                let address = self.peek(expr);
                self.identity_at(address, ty)
            }
        }
    }

    fn equal(&mut self, left: &'p Expr, right: &'p Expr) -> Value {
        let (ty, span) = (left.ty, left.span.to(right.span));
        if matches!(self.types()[ty], Type::Shared(_) | Type::Weak(_) | Type::Coroutine(_)) {
            let held = self.borrow(left);
            let (right, left) = (self.block_of(right), self.load(held, ty));
            return self.binary(Binary::Equal, left, right);
        }
        let operands = [self.operand(left, Some(right)), self.borrow(right)];
        self.at(span);
        match ty {
            TypeId::VAR => self.equal_vars(operands),
            _ if self.is_compared_in_line(ty) => self.equal_in_line(operands, ty),
            _ => self.primitive(Primitive::Equal, &operands, ty),
        }
    }

    fn downcast(&mut self, handle: &'p Expr, ty: TypeId, result: Value) -> Option<Value> {
        let Type::Shared(object) = self.types()[ty] else { return None };
        let address = self.peek(handle);
        self.blank(result, ty);
        let (block, null) = (self.load(address, handle.ty), self.int(0));
        let is_set = self.binary(Binary::NotEqual, block, null);
        self.when(is_set, |lowerer| {
            let payload = lowerer.emit(Op::Payload, &[block], object);
            let own = lowerer.emit(Op::TypeOf, &[payload], TypeId::INT);
            let derives = lowerer.primitive(Primitive::Derives, &[own], object);
            lowerer.when(derives, |lowerer| _ = lowerer.emit(Op::Copy, &[result, address], ty));
        });
        None
    }

    /// The primitives that write their first argument, which is found after the others have been evaluated.
    fn change(&mut self, builtin: Builtin, arguments: &'p [Expr], expr: &'p Expr, to: Destination) -> Option<Value> {
        let (target, last, span) = (&arguments[0], &arguments[arguments.len() - 1], expr.span);
        let (ty, mut loan) = (target.ty, Loan::default());
        let plan = self.prepare(target, Access::Write, &mut loan);
        if builtin == Builtin::Swap {
            let other = self.prepare(last, Access::Write, &mut loan);
            let places = [&plan, &other].map(|plan| self.walk(plan, Some(&mut loan)).address);
            self.at(span).primitive(Primitive::Swap, &places, ty);
            return None;
        }
        let mut operands = match builtin {
            Builtin::Insert | Builtin::Remove | Builtin::Truncate | Builtin::Reserve => {
                vec![self.scalar(&arguments[1])]
            }
            Builtin::Erase => vec![self.borrow(last)],
            _ => Vec::new(),
        };
        let new = matches!(builtin, Builtin::Push | Builtin::Insert).then(|| self.temporary(last));
        let address = self.walk(&plan, None).address;
        operands.insert(0, address);
        self.at(span);
        match builtin {
            Builtin::Push | Builtin::Insert => {
                let room = self.primitive(
                    if builtin == Builtin::Push { Primitive::Push } else { Primitive::Insert },
                    &operands,
                    last.ty,
                );
                self.deliver(new?, last.ty, Destination::Memory(room))
            }
            Builtin::Pop | Builtin::Remove => {
                let taken = self.primitive(
                    if builtin == Builtin::Pop { Primitive::Pop } else { Primitive::Remove },
                    &operands,
                    expr.ty,
                );
                self.deliver(taken, expr.ty, to)
            }
            Builtin::Take if self.is_alias(ty) || !self.types().traits(ty).is_counted => {
                self.read(address.into(), ty, to)
            }
            Builtin::Take if let Destination::Memory(result) = to => {
                self.emit(Op::Move, &[result, address], ty);
                self.blank(address, ty)
            }
            Builtin::Append => {
                self.append(address, last, None);
                None
            }
            Builtin::Clear if let Type::Map(..) = self.types()[ty] => {
                let empty = self.slot(ty);
                self.blank(empty, ty);
                Some(self.emit(Op::Replace, &[address, empty], ty))
            }
            Builtin::Clear => {
                let zero = self.int(0);
                Some(self.primitive(Primitive::Truncate, &[address, zero], ty))
            }
            Builtin::Truncate => Some(self.primitive(Primitive::Truncate, &operands, ty)),
            Builtin::Reserve => Some(self.primitive(Primitive::Reserve, &operands, ty)),
            _ => Some(self.primitive(Primitive::Erase, &operands, ty)),
        }
    }
}
