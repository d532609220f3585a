//! Index writes and row writes: finding the arrays that a parallel body writes as `out[i]` or `out[i * k + e]`.
//!
//! Such an array is found once, on entry, and each use of that very form goes straight to the element's own slots.
//! Any other use of it stays an ordinary use of enclosing state, which the effects then refuse.

use super::Lowerer;
use super::region::Name;
use crate::arith::{Binary, Unary};
use crate::check::tree::{Builtin, Callee, Expr, ExprKind, LocalId, Parallel, Space, Stmt};
use crate::check::visit::{Node, walk};
use crate::ir::{DispatchKind, Op, Value};
use crate::types::{Passing, Type, TypeId};

#[derive(Clone)]
pub struct Output<'p> {
    pub name: Name,
    pub array: &'p Expr,
    pub variable: LocalId,
    pub row: Option<&'p Expr>,
}

/// The int that an index is, without the conversions that change nothing.
fn bare(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Unary(Unary::Reinterpret, inner) | ExprKind::Wrap(inner) | ExprKind::Convert(inner) => bare(inner),
        _ => expr,
    }
}

fn array_and_index(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match &expr.kind {
        ExprKind::Element(array, index) if array.ty != TypeId::STRING => Some((array, bare(index))),
        ExprKind::DynamicIndex(array, index) => Some((array, bare(index))),
        _ => None,
    }
}

/// Whether an expression has one value for all the elements of a body whose own locals start at `first`.
pub fn is_invariant(expr: &Expr, first: LocalId) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Constant(_) | Text(_) | Global(_) => true,
        Local(local) => *local < first,
        Field(a, _) | Deref(a) | Open(a) | DynamicField(a, _) | Unary(_, a) | Wrap(a) | Convert(a) => {
            is_invariant(a, first)
        }
        Element(a, b) | DynamicIndex(a, b) | Entry { map: a, key: b, .. } | Binary(_, a, b) => {
            is_invariant(a, first) && is_invariant(b, first)
        }
        Builtin(self::Builtin::Length, operands) => is_invariant(&operands[0], first),
        _ => false,
    }
}

/// Whether two invariant expressions are spelled alike.
pub fn is_same(one: &Expr, other: &Expr) -> bool {
    use ExprKind::*;
    match (&one.kind, &other.kind) {
        (Constant(a), Constant(b)) => a == b,
        (Text(a), Text(b)) => a == b,
        (Global(a), Global(b)) => a == b,
        (Local(a), Local(b)) => a == b,
        (Field(a, x), Field(b, y)) => x == y && is_same(a, b),
        (DynamicField(a, x), DynamicField(b, y)) => x == y && is_same(a, b),
        (Unary(x, a), Unary(y, b)) => x == y && is_same(a, b),
        (Binary(x, a, i), Binary(y, b, j)) => x == y && is_same(a, b) && is_same(i, j),
        (Deref(a), Deref(b)) | (Open(a), Open(b)) | (Wrap(a), Wrap(b)) | (Convert(a), Convert(b)) => is_same(a, b),
        (Element(a, i), Element(b, j)) | (DynamicIndex(a, i), DynamicIndex(b, j)) => is_same(a, b) && is_same(i, j),
        (Entry { map: a, key: i, .. }, Entry { map: b, key: j, .. }) => is_same(a, b) && is_same(i, j),
        (Builtin(self::Builtin::Length, a), Builtin(self::Builtin::Length, b)) => is_same(&a[0], &b[0]),
        _ => false,
    }
}

/// The terms `i * k` of a sum, as the variable and the other factor.
fn products<'e>(sum: &'e Expr, found: &mut Vec<(LocalId, &'e Expr)>) {
    match &sum.kind {
        ExprKind::Binary(Binary::Add, left, right) => [left, right].into_iter().for_each(|term| products(term, found)),
        ExprKind::Binary(Binary::Subtract, left, _) => products(left, found),
        ExprKind::Binary(Binary::Multiply, left, right) => {
            for (variable, length) in [(left, right), (right, left)] {
                if let ExprKind::Local(variable) = bare(variable).kind {
                    found.push((variable, length));
                }
            }
        }
        _ => {}
    }
}

/// The ways to read an index: as a variable, or as a row of one with its length.
fn readings(index: &Expr) -> Vec<(LocalId, Option<&Expr>)> {
    if let ExprKind::Local(variable) = index.kind {
        return vec![(variable, None)];
    }
    let mut found = Vec::new();
    products(index, &mut found);
    found.into_iter().map(|(variable, length)| (variable, Some(length))).collect()
}

impl<'p> Lowerer<'p> {
    /// The places that a node writes, or binds a reference to that is written.
    fn written_places(&self, node: Node<'p>) -> Vec<&'p Expr> {
        let is_written =
            |local: LocalId| self.local(local).passing == Passing::Reference && self.local(local).is_written;
        let expr = match node {
            Node::Stmt(Stmt::Let(local, place)) if is_written(*local) => return vec![place],
            Node::Stmt(Stmt::Each(each)) if is_written(each.element) => return vec![&each.range],
            Node::Stmt(_) => return Vec::new(),
            Node::Expr(expr) => expr,
        };
        match &expr.kind {
            ExprKind::Assign(target, _) => vec![target],
            ExprKind::Update(update) => vec![&update.target],
            ExprKind::Builtin(builtin, arguments) => arguments[..builtin.written()].iter().collect(),
            ExprKind::Call(callee, arguments, _) => arguments
                .iter()
                .enumerate()
                .filter(|&(index, _)| self.writes_argument(*callee, index))
                .map(|pair| pair.1)
                .collect(),
            ExprKind::Parallel(inner) if let Space::Arrays(ranges) = &inner.space => {
                ranges.iter().filter(|range| is_written(range.element)).map(|range| &range.array).collect()
            }
            _ => Vec::new(),
        }
    }

    fn writes_argument(&self, callee: Callee, index: usize) -> bool {
        match callee {
            Callee::Host(host) => self.interface.functions[host].parameters[index].1 == Passing::Reference,
            Callee::Dispatch(table) if self.program.dispatches[table].kind == DispatchKind::Callable => {
                self.program.dispatches[table].parameters[index].1 == Passing::Reference
            }
            _ => self.program.targets(callee).next().is_some_and(|target| {
                let (function, any) = (&self.program.functions[target], self.program.parameter_use(callee, index));
                let parameter = &function.locals[function.parameters[index]];
                let is_method = parameter.name == "this" || parameter.name.is_empty();
                parameter.passing == Passing::Reference && (any.is_written || any.is_returned || !is_method)
            }),
        }
    }

    pub(super) fn find_outputs(&mut self, parallel: &'p Parallel) -> Vec<Output<'p>> {
        let variables: Vec<_> = match &parallel.space {
            Space::Counted { variable, .. } => vec![*variable],
            Space::Arrays(ranges) => {
                ranges.iter().map(|range| range.variable).filter(|&variable| !self.local(variable).is_written).collect()
            }
        };
        let mut outputs: Vec<Output<'p>> = Vec::new();
        walk(&parallel.body, &mut |node| {
            let places = self.written_places(node);
            let steps = places
                .into_iter()
                .flat_map(|place| place.path().take_while(|step| !matches!(step.kind, ExprKind::Deref(_))));
            for (array, index) in steps.filter_map(array_and_index) {
                let is_new = is_invariant(array, parallel.first_local)
                    && !outputs.iter().any(|known| is_same(known.array, array));
                let is_owned = |&(variable, row): &(LocalId, Option<&Expr>)| {
                    variables.contains(&variable) && row.is_none_or(|row| is_invariant(row, parallel.first_local))
                };
                if is_new && let Some((variable, row)) = readings(index).into_iter().find(is_owned) {
                    outputs.push(Output { name: Name::Output(self.outer.len(), outputs.len()), array, variable, row });
                }
            }
        });
        outputs
    }

    /// The output of this body, or of one around it, of which the expression is the element's own slot.
    pub(super) fn output_of(&self, expr: &Expr) -> Option<Output<'p>> {
        let (array, index) = array_and_index(expr).filter(|_| self.state.body.is_some())?;
        let bodies = [&self.state].into_iter().chain(self.outer.iter().rev()).map_while(|state| state.body.as_ref());
        let mut outputs =
            bodies.enumerate().flat_map(|(depth, body)| body.outputs.iter().map(move |output| (depth, output)));
        let is_its = |output: &Output<'_>, (variable, row): (LocalId, Option<&Expr>)| {
            variable == output.variable
                && row.zip(output.row).map_or(row.is_none() == output.row.is_none(), |(a, b)| is_same(a, b))
        };
        let found = outputs.find(|(depth, output)| {
            // An inner loop's entry check would have to look into rows that other elements are writing.
            let is_out_of_reach = *depth > 0 && output.row.is_some() && self.types().traits(expr.ty).is_counted;
            !is_out_of_reach
                && is_same(output.array, array)
                && readings(index).into_iter().any(|reading| is_its(output, reading))
        });
        found.map(|(_, output)| output.clone())
    }

    /// The index of an output's slot, which for a row must lie inside it.
    pub(super) fn output_index(&mut self, expr: &'p Expr, output: &Output<'p>) -> Value {
        let (ExprKind::Element(_, index) | ExprKind::DynamicIndex(_, index)) = &expr.kind else { return self.int(0) };
        let is_dynamic = index.ty == TypeId::VAR;
        let Some(row) = output.row else {
            return if is_dynamic { self.borrow(index) } else { self.index(expr, index) };
        };
        let (at, length, variable) = (self.scalar(bare(index)), self.scalar(row), self.local_place(output.variable));
        let variable = match self.local(output.variable).ty {
            TypeId::VAR => {
                let (slot, from) = (self.slot(TypeId::INT), self.type_of_place(variable, TypeId::VAR));
                self.primitive(crate::ir::Primitive::Convert, &[slot, variable.address, from], TypeId::INT);
                self.load(slot, TypeId::INT)
            }
            ty => self.load(variable.address, ty),
        };
        let start = self.binary(Binary::WrapMultiply, variable, length);
        let (offset, name) = (
            self.binary(Binary::WrapSubtract, at, start),
            self.text_id(self.sources.text(output.array.span).as_bytes()),
        );
        self.at(expr.span).emit(Op::CheckRow(name), &[offset, length], TypeId::INT);
        if is_dynamic { self.int_var(at) } else { at }
    }

    /// An index. In a body, one that leads to a container and is the same for all elements becomes an argument of the
    /// region, so that the entry check can tell `buffers[cur]` from `buffers[1 - cur]`.
    pub(super) fn index(&mut self, element: &'p Expr, index: &'p Expr) -> Value {
        let is_hoisted = self.state.body.as_ref().is_some_and(|body| {
            let is_beside_written =
                body.written().any(|array| array.parent().is_some() && is_same(array.root(), element.root()));
            let leads_on = matches!(self.types()[element.ty], Type::Array(_) | Type::Object(_) | Type::Boxed(_))
                && self.types().traits(element.ty).is_counted;
            // Any other index is left where it is, since it may raise.
            let is_safe = matches!(index.kind, ExprKind::Local(_)) || is_beside_written;
            leads_on && is_safe && index.as_constant().is_none() && is_invariant(index, body.parallel.first_local)
        });
        if is_hoisted { self.hoist(index) } else { self.scalar(index) }
    }
}
