//! `var`s. Arithmetic on ints and floats is written out as tests of the type word, so where the optimizer knows that
//! word, the `var` is compiled as its type. The rest is left to primitives.

use super::Lowerer;
use super::expr::Destination;
use super::place::{Loan, Place};
use crate::arith::{Binary, Unary};
use crate::ir::{Access, BlockId, DispatchId, Exit, Op, Primitive, Value};
use crate::syntax::ast::BinaryOperator;
use crate::typed::{Expr, ExprKind};
use crate::types::{Type, TypeId, VAR_PAYLOAD};

impl<'p> Lowerer<'p> {
    fn var_fields(&mut self, address: Value) -> [Value; 2] {
        [0, VAR_PAYLOAD].map(|offset| self.field(address, TypeId::VAR, offset, TypeId::INT))
    }

    /// A `var`'s type and word.
    pub(super) fn load_var(&mut self, address: Value) -> (Value, Value) {
        self.var_fields(address).map(|field| self.load(field, TypeId::INT)).into()
    }

    pub(super) fn store_var(&mut self, address: Value, ty: Value, word: Value) {
        for (field, value) in self.var_fields(address).into_iter().zip([ty, word]) {
            self.store(field, value, TypeId::INT);
        }
    }

    fn wrap_scalar(&mut self, value: Value, ty: TypeId, address: Value) {
        let word =
            self.unary(if ty == TypeId::FLOAT32 { Unary::PackFloat32 } else { Unary::Reinterpret }, value, TypeId::INT);
        let ty = self.type_word(ty);
        self.store_var(address, ty, word);
    }

    pub(super) fn wrap(&mut self, inner: &'p Expr, address: Value) {
        if self.types().is_scalar(inner.ty) {
            let value = self.scalar(inner);
            self.wrap_scalar(value, inner.ty, address);
        } else {
            let value = self.owned(inner);
            self.primitive(Primitive::Wrap, &[address, value], inner.ty);
        }
    }

    pub(super) fn type_of_place(&mut self, place: Place, ty: TypeId) -> Value {
        place.wide.unwrap_or_else(|| self.type_word(ty))
    }

    /// The type of what is at a place, seen through `var`s, boxes and handles.
    pub(super) fn held_type(&mut self, place: Place, ty: TypeId) -> Value {
        let own = self.type_of_place(place, ty);
        self.primitive(Primitive::UnwrappedType, &[place.address, own], TypeId::INT)
    }

    /// A step whose result has a type that is only known at run time. Every place that takes one is a `var` or wide.
    pub(super) fn dynamic_step(
        &mut self,
        primitive: Primitive,
        place: Place,
        key: Option<Value>,
        ty: TypeId,
        access: Access,
        loan: Option<&mut Loan>,
    ) -> Place {
        let list = self.types().find(&Type::Array(TypeId::VAR));
        match (primitive, key, access, &loan, list) {
            (Primitive::DynamicIndex, Some(key), Access::Read, None, Some(list)) => self.read_element(place, key, list),
            _ => self.any_step(primitive, place, key, ty, access, loan),
        }
    }

    /// An element to read, which takes no primitive if a `var` holds an array of `var`s and the key is an int.
    fn read_element(&mut self, place: Place, key: Value, list: TypeId) -> Place {
        let (joined, otherwise, var) = (self.new_block(), self.new_block(), self.type_word(TypeId::VAR));
        let address = self.state.function.add_parameter(joined, Op::PlaceParameter, TypeId::VAR);
        let wide = self.state.function.add_parameter(joined, Op::Parameter, TypeId::INT);
        let require = |lowerer: &mut Self, word: Value, ty: TypeId| {
            let (condition, then) = (lowerer.equals(word, ty.0.into()), lowerer.new_block());
            lowerer.exit_to(Exit::Branch { condition, then: then.into(), otherwise: otherwise.into() }, then);
        };
        place.wide.into_iter().for_each(|wide| require(self, wide, TypeId::VAR));
        let [(held, block), (key_type, index)] = [place.address, key].map(|address| self.load_var(address));
        require(self, held, list);
        require(self, key_type, TypeId::INT);
        let element = self.emit(Op::Element { checked: true }, &[block, index], TypeId::VAR);
        self.jump(joined, &[element, var], otherwise);
        let found = self.any_step(Primitive::DynamicIndex, place, Some(key), TypeId::VAR, Access::Read, None);
        let ty = self.type_of_place(found, TypeId::VAR);
        self.jump(joined, &[found.address, ty], joined);
        Place { address, wide: Some(wide) }
    }

    /// Constructs a `var` from a place of any type.
    pub(super) fn read_wide_var(&mut self, to: Value, from: Value, wide: Value) {
        let (is_var, done) = (self.equals(wide, TypeId::VAR.0.into()), self.new_block());
        let otherwise = self.split(is_var);
        self.emit(Op::Copy, &[to, from], TypeId::VAR);
        self.jump(done, &[], otherwise);
        self.primitive(Primitive::Convert, &[to, from, wide], TypeId::VAR);
        self.continue_in(done);
    }

    fn any_step(
        &mut self,
        primitive: Primitive,
        place: Place,
        key: Option<Value>,
        ty: TypeId,
        access: Access,
        loan: Option<&mut Loan>,
    ) -> Place {
        let (outer, found) = (self.type_of_place(place, TypeId::VAR), self.slot(TypeId::INT));
        let lease = match loan {
            Some(loan) => self.lease(loan),
            None => self.int(0),
        };
        let access = self.int((access == Access::Write).into());
        let operands: Vec<_> = [place.address, outer].into_iter().chain(key).chain([found, lease, access]).collect();
        let address = self.primitive(primitive, &operands, ty);
        Place { address, wide: Some(self.load(found, TypeId::INT)) }
    }

    /// Stores a value, which it takes over, in a place whose own type may refuse it.
    pub(super) fn assign_wide(&mut self, address: Value, wide: Value, mut value: Value, ty: TypeId) {
        if ty != TypeId::VAR {
            let wrapped = self.slot(TypeId::VAR);
            self.primitive(Primitive::Wrap, &[wrapped, value], ty);
            value = wrapped;
        }
        self.primitive(Primitive::Assign, &[address, wide, value], ty);
    }

    pub(super) fn convert(&mut self, inner: &'p Expr, ty: TypeId, to: Destination) -> Option<Value> {
        let place = self.place(inner, Access::Read);
        let from = self.type_of_place(place, inner.ty);
        if let Destination::Memory(result) = to {
            return Some(self.primitive(Primitive::Convert, &[result, place.address, from], ty));
        }
        let (joined, converted) = self.block_with(ty);
        if place.wide.is_none() && ty != TypeId::FLOAT32 {
            let (held, word) = self.load_var(place.address);
            let sources = [(ty, Unary::Reinterpret)]
                .into_iter()
                .chain((ty == TypeId::FLOAT).then_some((TypeId::INT, Unary::IntToFloat)));
            for (source, conversion) in sources {
                let is_source = self.equals(held, source.0.into());
                let otherwise = self.split(is_source);
                let value = self.unary(conversion, word, ty);
                self.jump(joined, &[value], otherwise);
            }
        }
        let result = self.slot(ty);
        self.primitive(Primitive::Convert, &[result, place.address, from], ty);
        let value = self.load(result, ty);
        self.jump(joined, &[value], joined);
        Some(converted)
    }

    /// Applies an operator to two `var`s that both hold an int or a float, stores the result and goes to `done`.
    /// Lowering goes on where they do not.
    fn on_numbers(&mut self, operator: BinaryOperator, operands: [Value; 2], result: Value, done: BlockId) {
        let [(left_type, left), (right_type, right)] = operands.map(|operand| self.load_var(operand));
        let otherwise = self.new_block();
        // Each type is tested by itself, so that one which is known costs nothing.
        for (own, other) in [(TypeId::INT, TypeId::FLOAT), (TypeId::FLOAT, TypeId::INT)] {
            let is_own = self.equals(left_type, own.0.into());
            let next_left = self.split(is_own);
            for types in [[own, own], [own, other]] {
                let ty = types[0].max(types[1]);
                let Some((operation, is_reversed)) = Binary::of(operator, ty == TypeId::FLOAT) else { continue };
                let is_it = self.equals(right_type, types[1].0.into());
                let next_right = self.split(is_it);
                let mut words = [(left, types[0]), (right, types[1])].map(|(word, own)| {
                    self.unary(if own == ty { Unary::Reinterpret } else { Unary::IntToFloat }, word, ty)
                });
                if is_reversed {
                    words.reverse();
                }
                let ty = if operation.is_comparison() { TypeId::BOOL } else { ty };
                let value = self.emit(Op::Binary(operation), &words, ty);
                self.wrap_scalar(value, ty, result);
                self.jump(done, &[], next_right);
            }
            self.jump(otherwise, &[], next_left);
        }
        self.continue_in(otherwise);
    }

    fn unwrap_bool(&mut self, address: Value) -> Value {
        let word = self.load_var(address).1;
        self.unary(Unary::Reinterpret, word, TypeId::BOOL)
    }

    pub(super) fn equal_vars(&mut self, operands: [Value; 2]) -> Value {
        let (result, done) = (self.slot(TypeId::VAR), self.new_block());
        self.on_numbers(BinaryOperator::Equal, operands, result, done);
        let is_equal = self.primitive(Primitive::Equal, &operands, TypeId::VAR);
        self.wrap_scalar(is_equal, TypeId::BOOL, result);
        self.continue_in(done);
        self.unwrap_bool(result)
    }

    pub(super) fn dynamic_operator(&mut self, expr: &'p Expr, to: Destination) -> Option<Value> {
        let result = if let Destination::Memory(result) = to { result } else { self.slot(TypeId::VAR) };
        let done = self.new_block();
        let (primitive, symbol, operands, methods) = match &expr.kind {
            ExprKind::DynamicBinary { operator, left, right, methods } => {
                let operands = [self.operand(left, Some(right)), self.borrow(right)];
                self.at(expr.span).on_numbers(*operator, operands, result, done);
                (Primitive::Operate, operator.symbol(), operands.to_vec(), *methods)
            }
            ExprKind::DynamicUnary { operator, operand, methods } => {
                (Primitive::OperateOnOne, operator.symbol(), vec![self.borrow(operand)], *methods)
            }
            _ => return None,
        };
        self.at(expr.span).on_instances(methods, &operands, result, done);
        let symbol = self.text(symbol.as_bytes());
        self.primitive(primitive, &[&[result, symbol], operands.as_slice()].concat(), TypeId::VAR);
        self.continue_in(done);
        (to == Destination::Register).then(|| self.unwrap_bool(result))
    }

    /// Calls the operator's method and goes to `done`, if the first operand has one.
    fn on_instances(&mut self, table: DispatchId, operands: &[Value], result: Value, done: BlockId) {
        if self.program.dispatches[table].targets.is_empty() {
            return;
        }
        let (tag, last_scalar) = (self.load_var(operands[0]).0, self.type_word(TypeId::FLOAT32));
        let may_have_methods = self.binary(Binary::Less, last_scalar, tag);
        self.when(may_have_methods, |lowerer| lowerer.call_operator(table, operands, result, done));
    }

    fn call_operator(&mut self, table: DispatchId, operands: &[Value], result: Value, done: BlockId) {
        let (var, number) = (self.type_word(TypeId::VAR), self.int(table.0.into()));
        let held = self.primitive(Primitive::UnwrappedType, &[operands[0], var], TypeId::INT);
        let responds = self.primitive(Primitive::Responds, &[held, number], TypeId::BOOL);
        let otherwise = self.split(responds);
        // The method gets copies, so that the operands themselves need not be in memory.
        self.scoped(|lowerer| {
            let mut arguments = vec![held, result];
            for (at, &operand) in operands.iter().enumerate() {
                let is_alias = lowerer.is_alias(TypeId::VAR);
                let copy = if is_alias && at == 0 { operand } else { lowerer.slot(TypeId::VAR) };
                if copy != operand {
                    lowerer.emit(Op::Copy, &[copy, operand], TypeId::VAR);
                }
                if !is_alias {
                    lowerer.defer_drop(copy, TypeId::VAR);
                }
                arguments.extend([copy].into_iter().chain((at == 0).then_some(var)));
            }
            lowerer.emit(Op::Dispatch(table), &arguments, TypeId::VOID);
        });
        self.jump(done, &[], otherwise);
    }
}
