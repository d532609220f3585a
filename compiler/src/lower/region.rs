//! Parallel statements. The body becomes a function of its own, and what it uses of the function around it becomes the
//! region's arguments, in the order in which it comes to need them.

use super::Lowerer;
use super::cleanup::Cleanup;
use super::expr::Destination;
use super::function::header;
use super::place::{Loan, Loans, Place, Plan, Variable};
use crate::arith::Binary;
use crate::ir::{self, Access, Exit, FuncId, Note, Op, Primitive, Purpose, Role, Value};
use crate::region::{self, Form, LEADING_PARAMETERS, Region, Space};
use crate::typed::is_same;
use crate::typed::{self, Expr, ExprKind, LocalId, Parallel};
use crate::types::{Passing, TypeId};

/// What a variable of the function being built stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Local(LocalId),
}

/// An argument that the body asked for.
enum Demand<'p> {
    Variable(Name),
    Index(&'p Expr),
}

pub struct Body<'p> {
    pub parallel: &'p Parallel,
    written_ranges: Vec<&'p Expr>,
    demands: Vec<Demand<'p>>,
    position: Value,
    /// The address of a transform's array.
    results: Option<Value>,
}

impl<'p> Body<'p> {
    pub fn written(&self) -> impl Iterator<Item = &'p Expr> {
        self.written_ranges.iter().copied().chain(self.parallel.outputs.iter().map(|output| &output.array))
    }
}

fn ranges_of(parallel: &Parallel) -> &[typed::Range] {
    if let typed::Space::Arrays(ranges) = &parallel.space { ranges } else { &[] }
}

impl<'p> Lowerer<'p> {
    /// A variable. One that a body does not declare is captured.
    pub(super) fn variable(&mut self, name: Name) -> Variable {
        if let Some(known) = self.state.variables.get(&name) {
            return known.clone();
        }
        let outside = self.outer.iter().rev().find_map(|state| state.variables.get(&name));
        let (is_wide, cell) = outside.map_or((false, None), |variable| (variable.place.wide.is_some(), variable.cell));
        let Name::Local(local) = name;
        let (ty, spelled) = (cell.unwrap_or(self.local(local).ty), &self.local(local).name);
        let address =
            self.declare_parameter(ir::Parameter { role: Role::Reference, name: spelled.into(), is_capture: true }, ty);
        let place = Place {
            address,
            wide: is_wide.then(|| self.parameter(Role::Scalar, TypeId::INT, ir::Parameter::PLACE_TYPE)),
        };
        self.state.body.iter_mut().for_each(|body| body.demands.push(Demand::Variable(name)));
        self.state.variables.entry(name).or_insert(Variable { place, cell, loans: Loans::new() }).clone()
    }

    /// An int that the function around the body evaluates, once.
    pub(super) fn hoist(&mut self, index: &'p Expr) -> Value {
        self.state.body.iter_mut().for_each(|body| body.demands.push(Demand::Index(index)));
        self.parameter(Role::Scalar, TypeId::INT, "index")
    }

    pub(super) fn int_var(&mut self, value: Value) -> Value {
        let (slot, ty) = (self.slot(TypeId::VAR), self.type_word(TypeId::INT));
        self.store_var(slot, ty, value);
        slot
    }

    pub(super) fn parallel(&mut self, parallel: &'p Parallel, expr: &'p Expr, to: Destination) -> Option<Value> {
        let (mut arguments, mut loan) = (Vec::new(), Loan::default());
        if let typed::Space::Counted { bounds, .. } = &parallel.space {
            arguments.extend(bounds.iter().map(|bound| self.scalar(bound)));
        }
        let (ranges, outputs) = (ranges_of(parallel), &parallel.outputs);
        let arrays = ranges
            .iter()
            .map(|range| (&range.array, self.is_written(range)))
            .chain(outputs.iter().map(|output| (&output.array, true)));
        let arrays: Vec<_> = arrays.collect();
        let plans: Vec<_> = arrays
            .iter()
            .map(|&(array, is_written)| {
                self.prepare(array, if is_written { Access::Write } else { Access::Read }, &mut loan)
            })
            .collect();
        let ints: Vec<_> = parallel.on_entry.iter().map(|(_, value)| self.scalar(value)).collect();
        let orders: Vec<_> =
            outputs.iter().map(|output| output.order.as_ref().map(|order| self.borrow(order))).collect();
        let result = if let Destination::Memory(result) = to { result } else { self.int(0) };
        let extra = match &parallel.form {
            typed::Form::Reduce { init, .. } => Some(self.borrow(init)),
            typed::Form::Transform => Some(result),
            typed::Form::For | typed::Form::Weights => None,
        };
        let element = self.reserve();
        let mut region = self.describe(parallel, expr, element);
        let demands = self.element(parallel, expr, element);
        let demanded: Vec<_> = demands.into_iter().flat_map(|demand| self.satisfy(demand)).collect();
        arguments.extend(self.find_arrays(&arrays, &plans));
        arguments.extend(ints);
        for (output, order) in region.outputs.iter().zip(orders) {
            let address = arguments[output.array.address];
            arguments.extend(order.into_iter().chain(output.windows.iter().map(|_| address)));
        }
        arguments.extend(extra.into_iter().chain(demanded));
        (region.argument_count, region.task) = (arguments.len(), self.task(element, region.form, expr.ty));
        let region = self.module.regions.push(region);
        arguments.insert(0, result);
        self.at(expr.span).emit(Op::Parallel(region), &arguments, expr.ty);
        None
    }

    fn is_written(&self, range: &typed::Range) -> bool {
        self.local(range.element).passing == Passing::Reference && self.local(range.element).is_written
    }

    /// Each array's address and type. Finding a written one may move what holds the others, so those are found first.
    fn find_arrays(&mut self, arrays: &[(&'p Expr, bool)], plans: &[Plan<'p>]) -> Vec<Value> {
        let mut words = vec![Value::default(); 2 * arrays.len()];
        for wants_written in [true, false] {
            for (index, &(array, is_written)) in arrays.iter().enumerate().filter(|(_, array)| array.1 == wants_written)
            {
                let place = self.walk(&plans[index], None);
                plans[index].loans().into_iter().for_each(|loan| self.defer(Cleanup::Touch(loan)));
                if is_written {
                    self.at(array.span).note(Note::Alias, &[place.address]);
                }
                if is_written && array.ty != TypeId::VAR {
                    self.emit(Op::Unshare, &[place.address], array.ty);
                }
                (words[2 * index], words[2 * index + 1]) = (place.address, self.type_of_place(place, array.ty));
            }
        }
        words
    }

    fn satisfy(&mut self, demand: Demand<'p>) -> Vec<Value> {
        let name = match demand {
            Demand::Index(index) => return vec![self.scalar(index)],
            Demand::Variable(name) => name,
        };
        let Variable { mut place, cell, loans } = self.variable(name);
        loans.into_iter().for_each(|loan| self.defer(Cleanup::Touch(loan)));
        // The body gets a copy of a scalar, so that the variable itself can stay in a register.
        let Name::Local(local) = name;
        let local = self.local(local);
        if local.passing == Passing::Value && cell.is_none() && self.types().is_scalar(local.ty) {
            let value = self.load(place.address, local.ty);
            place.address = self.spill(value, local.ty);
        }
        [place.address].into_iter().chain(place.wide).collect()
    }

    fn describe(&self, parallel: &'p Parallel, expr: &Expr, element: FuncId) -> Region {
        let ranges = ranges_of(parallel);
        let first_array = if ranges.is_empty() { 3 } else { 0 };
        let array = |index: usize, expr: &Expr| region::Array {
            address: first_array + 2 * index,
            ty: expr.ty,
            name: self.sources.text(expr.span).to_owned(),
        };
        let space = match parallel.space {
            typed::Space::Counted { is_upward, is_inclusive, subtracts, .. } => {
                Space::Counted { from: 0, bound: 1, step: 2, is_upward, is_inclusive, subtracts }
            }
            typed::Space::Arrays(_) => Space::Arrays(
                ranges
                    .iter()
                    .enumerate()
                    .map(|(index, range)| {
                        let aliases = (0..index)
                            .filter(|&earlier| self.may_be_same(&ranges[earlier].array, &range.array))
                            .collect();
                        region::Range { array: array(index, &range.array), is_written: self.is_written(range), aliases }
                    })
                    .collect(),
            ),
        };
        let first_int = first_array + 2 * (ranges.len() + parallel.outputs.len());
        let mut next = first_int + parallel.on_entry.len();
        let mut take = || {
            next += 1;
            next - 1
        };
        let outputs = parallel.outputs.iter().enumerate().map(|(index, output)| {
            let variable = &self.local(output.variable).name;
            let order = output.order.as_ref().map(|order| (take(), order.ty));
            let window = |window: &typed::Window| region::Window { address: take(), bounds: first_int + window.bounds };
            region::Output {
                array: array(ranges.len() + index, &output.array),
                indexed_by: ranges.iter().position(|range| range.variable == output.variable),
                order,
                shape: output.shape,
                layout: output.layout.map(|at| first_int + at),
                windows: output.windows.iter().map(window).collect(),
                variable: match &output.order {
                    Some(order) => format!("{}[{variable}]", self.sources.text(order.span)),
                    None => variable.clone(),
                },
            }
        });
        let outputs = outputs.collect();
        let item = self.types().element_of(expr.ty).unwrap_or(TypeId::VOID);
        let form = match parallel.form {
            typed::Form::For | typed::Form::Weights => Form::For,
            typed::Form::Transform => Form::Transform { result: item, output: take() },
            typed::Form::Reduce { .. } => Form::Reduce { accumulator: item, init: take() },
        };
        let (name, is_weights, is_in_try) =
            (parallel.name.clone(), matches!(parallel.form, typed::Form::Weights), self.is_in_try());
        Region {
            name,
            span: expr.span,
            form,
            space,
            outputs,
            element,
            task: element,
            parent: self.state.id,
            argument_count: 0,
            is_weights,
            is_in_try,
        }
    }

    /// Two copies may share their blocks, so equal addresses mean one array only if one name could lead to both.
    fn may_be_same(&self, one: &Expr, other: &Expr) -> bool {
        let is_alias = |array: &Expr| match array.owner().kind {
            ExprKind::Local(local) => self.local(local).passing == Passing::Reference,
            ExprKind::Global(_) => false,
            _ => true,
        };
        is_alias(one) || is_alias(other) || is_same(one.root(), other.root())
    }

    /// Builds the function that runs one element.
    fn element(&mut self, parallel: &'p Parallel, expr: &Expr, id: FuncId) -> Vec<Demand<'p>> {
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
            lowerer.bind_space(parallel, position);
            lowerer.bind_outputs(parallel);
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

    /// The parameters for the outputs, and for all that says which of their slots an element may touch.
    fn bind_outputs(&mut self, parallel: &'p Parallel) {
        for output in &parallel.outputs {
            let place = self.share(&output.array);
            self.state.variables.insert(Name::Local(output.local), Variable { place, cell: None, loans: Loans::new() });
        }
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

    /// Binds the loop's variables to what stands at a position.
    fn bind_space(&mut self, parallel: &'p Parallel, position: Value) {
        if let typed::Space::Counted { variable, subtracts, ref bounds, .. } = parallel.space {
            let parameters = ["from", "bound", "step"].map(|name| self.parameter(Role::Scalar, TypeId::INT, name));
            let [from, step] = [0, 2]
                .map(|at| bounds[at].as_constant().map_or(parameters[at], |word| self.constant(word, TypeId::INT)));
            let distance = self.binary(Binary::WrapMultiply, position, step);
            let value = self.binary(if subtracts { Binary::WrapSubtract } else { Binary::WrapAdd }, from, distance);
            self.declare(variable, |lowerer, home| lowerer.store(home, value, TypeId::INT));
        }
        for range in ranges_of(parallel) {
            let (array, element) = (self.share(&range.array), self.local(range.element));
            let mut place = if array.wide.is_some() {
                let key = self.int_var(position);
                self.dynamic_step(Primitive::DynamicIndex, array, Some(key), TypeId::VAR, Access::Read, None)
            } else {
                let block = self.load(array.address, range.array.ty);
                self.emit(Op::Element { checked: false }, &[block, position], element.ty).into()
            };
            if place.wide.is_some() && !element.is_wide {
                let copy = self.slot(TypeId::VAR);
                self.read(place, TypeId::VAR, Destination::Memory(copy));
                self.defer_drop(copy, TypeId::VAR);
                place = copy.into();
            }
            self.state
                .variables
                .insert(Name::Local(range.element), Variable { place, cell: None, loans: Loans::new() });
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

    /// Builds the loop over a range of elements or of chunks. `results` is the type of the statement.
    fn task(&mut self, element: FuncId, form: Form, results: TypeId) -> FuncId {
        let (id, inner) = (self.reserve(), &self.module.functions[element]);
        let function = ir::Function {
            name: inner.name.clone(),
            span: inner.span,
            purpose: Purpose::Glue,
            ..ir::Function::default()
        };
        let values = inner.blocks[ir::Function::ENTRY].parameters.iter().map(|&value| inner.insts[value].ty);
        let parameters: Vec<_> = inner.parameters.iter().cloned().zip(values).collect();
        let declare = |lowerer: &mut Self, from: usize| -> Vec<_> {
            parameters[from..].iter().map(|(parameter, ty)| lowerer.declare_parameter(parameter.clone(), *ty)).collect()
        };
        self.build_function(self.state.source, id, function, |lowerer| {
            let [start, end] = ["start", "end"].map(|name| lowerer.parameter(Role::Scalar, TypeId::INT, name));
            match form {
                Form::Reduce { accumulator, init } if form.has_task_of_chunks(lowerer.types()) => {
                    let address = lowerer.parameter(Role::Share, results, "results");
                    let [distance, length] =
                        ["distance", "length"].map(|name| lowerer.parameter(Role::Scalar, TypeId::INT, name));
                    let (arguments, local) = (declare(lowerer, LEADING_PARAMETERS), lowerer.slot(accumulator));
                    lowerer.count(start, end, |lowerer, chunk| {
                        lowerer.start_share();
                        lowerer.emit(Op::Copy, &[local, arguments[init]], accumulator);
                        let (first, zero) = (lowerer.binary(Binary::WrapMultiply, chunk, distance), lowerer.int(0));
                        lowerer.count(zero, length, |lowerer, offset| {
                            let position = lowerer.binary(Binary::WrapAdd, first, offset);
                            lowerer.emit(Op::Advance, &[position], TypeId::VOID);
                            lowerer.run_element(element, position, &[&[local], &arguments[..]].concat());
                        });
                        let block = lowerer.load(address, results);
                        let slot = lowerer.emit(Op::Element { checked: false }, &[block, chunk], accumulator);
                        lowerer.emit(Op::Move, &[slot, local], accumulator);
                    });
                }
                _ => {
                    let arguments = declare(lowerer, LEADING_PARAMETERS - 1);
                    lowerer.count(start, end, |lowerer, position| {
                        lowerer.emit(Op::Advance, &[position], TypeId::VOID);
                        // The machine starts each chunk of a reduction.
                        if !matches!(form, Form::Reduce { .. }) {
                            lowerer.start_share();
                        }
                        lowerer.run_element(element, position, &arguments);
                    });
                }
            }
            lowerer.exit(Exit::Return(None));
        });
        id
    }

    /// A loop from `start` up to `end`.
    fn count(&mut self, start: Value, end: Value, round: impl FnOnce(&mut Self, Value)) {
        let (header, counter) = self.block_with(TypeId::INT);
        self.jump(header, &[start], header);
        let has_more = self.binary(Binary::Less, counter, end);
        let after = self.split(has_more);
        round(self, counter);
        let one = self.int(1);
        let next = self.binary(Binary::WrapAdd, counter, one);
        self.jump(header, &[next], after);
    }

    fn run_element(&mut self, element: FuncId, position: Value, arguments: &[Value]) {
        self.emit(Op::Call(element), &[&[position], arguments].concat(), TypeId::VOID);
    }
}
