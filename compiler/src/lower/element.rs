//! The function that runs one element of a parallel statement. Its parameters are the region's arguments, in their order.

use super::Lowerer;
use super::expr::Destination;
use super::function::header;
use super::parts::Cut;
use super::place::{Loans, Place, Variable};
use super::region::{Body, Demand, Name, ranges_of};
use crate::arith::Binary;
use crate::ir::{self, Access, FuncId, Op, Primitive, Purpose, Role, Value};
use crate::typed::{self, Expr, ExprKind, LocalId, Parallel, Walk};
use crate::types::TypeId;

impl<'p> Lowerer<'p> {
    /// Builds the function that runs one element.
    pub(super) fn element(&mut self, parallel: &'p Parallel, expr: &Expr, id: FuncId) -> Vec<Demand<'p>> {
        let source = self.state.source;
        let function = ir::Function {
            name: format!("{} body", parallel.name),
            span: expr.span,
            purpose: Purpose::Function,
            ..header(source)
        };
        self.build_function(source, id, function, |lowerer| {
            let position = lowerer.parameter(Role::Scalar, TypeId::INT, "position");
            if let typed::Form::Reduce { accumulator, init } = &parallel.form {
                let address = lowerer.parameter(Role::Reference, init.ty, "accumulator");
                lowerer.state.variables.insert(Name::Local(*accumulator), address.into());
            } else {
                lowerer.parameter(Role::Scalar, TypeId::INT, "accumulator");
            }
            lowerer.bind_counter(parallel, position);
            lowerer.bind_arrays(parallel, position);
            lowerer.bind_shares(parallel);
            let results = match &parallel.form {
                typed::Form::Reduce { init, .. } => Some(lowerer.parameter(Role::Borrowed, init.ty, "init")),
                typed::Form::Transform => Some(lowerer.parameter(Role::Share, expr.ty, "results")),
                typed::Form::For | typed::Form::Weights => None,
            };
            let written_ranges = ranges_of(parallel)
                .iter()
                .filter(|range| lowerer.is_written(range))
                .map(|range| &range.array)
                .collect();
            lowerer.state.body = Some(Body { parallel, written_ranges, demands: Vec::new(), position, results });
            lowerer.mark_entry();
            parallel.outputs.iter().for_each(|output| lowerer.seem_to_find(&output.array));
            lowerer.statements(&parallel.body);
            lowerer.return_statement(None);
            lowerer.state.body.take().map(|body| body.demands).unwrap_or_default()
        })
    }

    /// The parameters for an array that the region walks or writes.
    fn share(&mut self, array: &Expr) -> Place {
        let address = self.parameter(Role::Share, array.ty, self.sources.text(array.span));
        let ty = self.parameter(Role::Scalar, TypeId::INT, ir::Parameter::PLACE_TYPE);
        Place { address, wide: (array.ty == TypeId::VAR).then_some(ty) }
    }

    /// The parameters for the ranges and the outputs. Each range's variable is bound to what stands at a position.
    fn bind_arrays(&mut self, parallel: &'p Parallel, position: Value) {
        let arrays: Vec<_> = ranges_of(parallel).iter().map(|range| self.share(&range.array)).collect();
        for output in &parallel.outputs {
            let place = self.share(&output.array);
            self.bind(output.local, place);
        }
        for (number, (range, array)) in ranges_of(parallel).iter().zip(arrays).enumerate() {
            let place = match array.wide {
                Some(_) => self.dynamic_element(array, range.element, position),
                None => self.element_of_range(number, range, array.address, position).into(),
            };
            self.bind(range.element, place);
        }
    }

    fn bind(&mut self, local: LocalId, place: Place) {
        self.state.variables.insert(Name::Local(local), Variable { place, cell: None, loans: Loans::new() });
    }

    /// The element of an array in a `var`. A variable that cannot carry its place's type gets a copy.
    fn dynamic_element(&mut self, array: Place, element: LocalId, position: Value) -> Place {
        let key = self.int_var(position);
        let place = self.dynamic_step(Primitive::DynamicIndex, array, Some(key), TypeId::VAR, Access::Read, None);
        if self.local(element).is_wide {
            return place;
        }
        let copy = self.slot(TypeId::VAR);
        self.read(place, TypeId::VAR, Destination::Memory(copy));
        self.defer_drop(copy, TypeId::VAR);
        copy.into()
    }

    fn element_of_range(&mut self, number: usize, range: &'p typed::Range, array: Value, position: Value) -> Value {
        let (block, ty) = (self.load(array, range.array.ty), self.local(range.element).ty);
        match &range.walk {
            Walk::Elements => self.emit(Op::Element { checked: false }, &[block, position], ty),
            Walk::Parts(cut) => {
                self.parameter(Role::Scalar, TypeId::INT, "count");
                let role = if cut.ty == TypeId::INT { Role::Scalar } else { Role::Borrowed };
                let word = self.parameter(role, cut.ty, self.sources.text(cut.span));
                self.lend_part([array, block], ty, Cut::new(word, cut.ty), position)
            }
            &Walk::Entries(key) => {
                let (number, map) = (self.int(number as i64), self.type_word(range.array.ty));
                let entry = self.primitive(Primitive::EntryAt, &[number, position], TypeId::INT);
                let key_address = self.primitive(Primitive::EntryKey, &[block, entry, map], self.local(key).ty);
                self.bind(key, key_address.into());
                self.primitive(Primitive::EntryValue, &[block, entry, map], ty)
            }
            Walk::Ints => {
                let bounds = if let ExprKind::List(bounds) = &range.array.kind { &bounds[..] } else { &[] };
                let [from, step] = [0, 2].map(|at| match bounds.get(at).and_then(Expr::as_constant) {
                    Some(word) => self.constant(word, TypeId::INT),
                    None => {
                        let index = self.int(at as i64);
                        let bound = self.emit(Op::Element { checked: false }, &[block, index], TypeId::INT);
                        self.load(bound, TypeId::INT)
                    }
                });
                let distance = self.binary(Binary::WrapMultiply, position, step);
                let int = self.binary(Binary::WrapAdd, from, distance);
                self.spill(int, TypeId::INT)
            }
        }
    }

    /// The parameters for all that says which slots of the outputs an element may touch.
    fn bind_shares(&mut self, parallel: &'p Parallel) {
        for &(local, _) in &parallel.on_entry {
            let value = self.parameter(Role::Scalar, TypeId::INT, "share");
            self.declare(local, |lowerer, home| lowerer.store(home, value, TypeId::INT));
        }
        for output in &parallel.outputs {
            if let Some(order) = &output.order {
                self.parameter(Role::Borrowed, order.ty, "order");
            }
            for window in &output.windows {
                let address = self.parameter(Role::Reference, output.array.ty, self.sources.text(output.array.span));
                self.state.variables.insert(Name::Local(window.local), address.into());
            }
        }
    }

    /// Binds the variable of a counted loop to its value at a position.
    fn bind_counter(&mut self, parallel: &'p Parallel, position: Value) {
        if let typed::Space::Counted { variable, subtracts, ref bounds, .. } = parallel.space {
            let parameters = ["from", "bound", "step"].map(|name| self.parameter(Role::Scalar, TypeId::INT, name));
            let [from, step] = [0, 2]
                .map(|at| bounds[at].as_constant().map_or(parameters[at], |word| self.constant(word, TypeId::INT)));
            let distance = self.binary(Binary::WrapMultiply, position, step);
            let value = self.binary(if subtracts { Binary::WrapSubtract } else { Binary::WrapAdd }, from, distance);
            self.declare(variable, |lowerer, home| lowerer.store(home, value, TypeId::INT));
        }
    }

    /// Constructs the element's slot of a transform's array.
    pub(super) fn give_result(&mut self, value: &'p Expr) -> Option<Value> {
        let (position, results) = self.state.body.as_ref().and_then(|body| Some((body.position, body.results?)))?;
        let (new, block) = (self.owned(value), self.load(results, self.state.function.insts[results].ty));
        let slot = self.emit(Op::Element { checked: false }, &[block, position], value.ty);
        self.emit(Op::Move, &[slot, new], value.ty);
        None
    }
}
