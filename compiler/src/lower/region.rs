//! Parallel statements. The body becomes a function of its own, and what it uses of the function around it becomes the
//! region's arguments, in the order in which it comes to need them.

use super::Lowerer;
use super::cleanup::Cleanup;
use super::expr::Destination;
use super::place::{Loan, Loans, Place, Plan, Variable};
use crate::ir::{self, Access, FuncId, Note, Op, Role, Value};
use crate::region::{self, Form, Region, Space};
use crate::typed::is_same;
use crate::typed::{self, Expr, ExprKind, LocalId, Parallel, Walk, Write};
use crate::types::{Passing, TypeId};

/// What a variable of the function being built stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Local(LocalId),
}

/// An argument that the body asked for.
pub enum Demand<'p> {
    Variable(Name),
    Index(&'p Expr),
}

pub struct Body<'p> {
    pub parallel: &'p Parallel,
    pub written_ranges: Vec<&'p Expr>,
    pub demands: Vec<Demand<'p>>,
    pub position: Value,
    /// The address of a transform's array.
    pub results: Option<Value>,
}

impl<'p> Body<'p> {
    pub fn written(&self) -> impl Iterator<Item = &'p Expr> {
        self.written_ranges.iter().copied().chain(self.parallel.outputs.iter().map(|output| &output.array))
    }
}

pub fn ranges_of(parallel: &Parallel) -> &[typed::Range] {
    if let typed::Space::Arrays(ranges) = &parallel.space { ranges } else { &[] }
}

fn may_follow_handle(step: &Expr) -> bool {
    match &step.kind {
        ExprKind::Deref(handle) => handle.ty != TypeId::ADDRESS,
        ExprKind::DynamicIndex(..) | ExprKind::DynamicField(..) | ExprKind::Downcast(_) => true,
        _ => false,
    }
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
        self.seem_to_read(index);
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
        let (mut plans, mut cuts) = (Vec::new(), Vec::new());
        for (number, &(array, is_written)) in arrays.iter().enumerate() {
            plans.push(self.prepare(array, if is_written { Access::Write } else { Access::Read }, &mut loan));
            if let Some(Walk::Parts(cut)) = ranges.get(number).map(|range| &range.walk) {
                cuts.push((number, self.cut(cut)));
            }
        }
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
        arguments.extend(self.find_arrays(&arrays, &plans, &mut loan));
        for (number, cut) in cuts {
            let block = self.load(arguments[2 * number], ranges[number].array.ty);
            arguments.extend([self.at(ranges[number].array.span).count_parts(block, cut), cut.word()]);
        }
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

    pub(super) fn is_written(&self, range: &typed::Range) -> bool {
        self.program.does_write(self.interface, self.state.source, Write::Bound(range.element))
    }

    /// Each array's address and type. Finding a written one may move what holds the others, so those are found first.
    /// The loan keeps alive each object that holds one, since an element may drop its handle.
    fn find_arrays(&mut self, arrays: &[(&'p Expr, bool)], plans: &[Plan<'p>], loan: &mut Loan) -> Vec<Value> {
        let mut words = vec![Value::default(); 2 * arrays.len()];
        for wants_written in [true, false] {
            for (index, &(array, is_written)) in arrays.iter().enumerate().filter(|(_, array)| array.1 == wants_written)
            {
                let place = self.walk(&plans[index], array.path().any(may_follow_handle).then_some(&mut *loan));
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
        // After the arrays, each range of parts has their number and its cut.
        let first_cut = first_array + 2 * (ranges.len() + parallel.outputs.len());
        let cuts_in =
            |ranges: &[typed::Range]| ranges.iter().filter(|range| matches!(range.walk, Walk::Parts(_))).count();
        let space = match parallel.space {
            typed::Space::Counted { is_upward, is_inclusive, subtracts, .. } => {
                Space::Counted { from: 0, bound: 1, step: 2, is_upward, is_inclusive, subtracts }
            }
            typed::Space::Arrays(_) => {
                let range = |(index, range): (usize, &typed::Range)| {
                    let walk = match range.walk {
                        Walk::Elements => region::Walk::Elements,
                        Walk::Parts(_) => region::Walk::Parts { count: first_cut + 2 * cuts_in(&ranges[..index]) },
                        Walk::Entries(_) => region::Walk::Entries,
                        Walk::Ints => region::Walk::Ints,
                    };
                    let aliases = (0..index).filter(|&earlier| self.may_be_same(&ranges[earlier].array, &range.array));
                    let (array, is_written) = (array(index, &range.array), self.is_written(range));
                    region::Range { array, walk, is_written, aliases: aliases.collect() }
                };
                Space::Arrays(ranges.iter().enumerate().map(range).collect())
            }
        };
        let first_int = first_cut + 2 * cuts_in(ranges);
        let mut next = first_int + parallel.on_entry.len();
        let mut take = || {
            next += 1;
            next - 1
        };
        let outputs = parallel.outputs.iter().enumerate().map(|(index, output)| {
            let variable = &self.local(output.variable).name;
            let order = output.order.as_ref().map(|order| (take(), order.ty));
            let window = |window: &typed::Window| region::Window { address: take(), bounds: first_int + window.bounds };
            let has_key = |range: &typed::Range| matches!(range.walk, Walk::Entries(key) if key == output.variable);
            region::Output {
                array: array(ranges.len() + index, &output.array),
                indexed_by: ranges.iter().position(|range| range.variable == output.variable || has_key(range)),
                is_by_key: ranges.iter().any(has_key),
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
}
