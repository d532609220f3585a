//! Follows a parallel body through its locals and calls, and lists its accesses to the arrays around it.
//!
//! This file walks the expressions. `locals` walks the statements and knows what each local stands for, `calls` enters
//! callees, and `invariant` restates what is the same for every element in the terms of the statement's own function.

mod calls;
mod invariant;
mod locals;

pub use self::calls::BODY;
pub use self::invariant::Invariant;

use self::calls::{Call, Frame};
use self::locals::Binding;
use super::Context;
use super::atoms::{Atom, Atoms, Course, Key, Source, Sum};
use super::meaning::Meaning;
use crate::arith::{Binary, Unary};
use crate::source::Span;
use crate::stack::with_room;
use crate::typed::visit::Node;
use crate::typed::{
    Builtin, Expr, ExprKind, Form, Local, LocalId, Parallel, Range, Space, Walk, Write, is_same, writes,
};
use crate::types::{Passing, Type, TypeId};

/// After how many nodes of callees no more calls are followed.
const MAX_NODES: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Read,
    /// It is given to something that may write any part of it.
    Lent,
    Stored,
    /// It is read and then stored, as by `+=`.
    Updated,
}

pub struct Access<'p> {
    pub frame: usize,
    pub node: &'p Expr,
    pub array: Invariant,
    pub index: Meaning,
    pub usage: Usage,
    /// The fields that lead on from the slot.
    pub fields: Vec<usize>,
}

pub struct Scan<'p> {
    pub context: Context<'p>,
    pub parallel: &'p Parallel,
    pub atoms: Atoms,
    pub accesses: Vec<Access<'p>>,
    pub frames: Vec<Frame>,
    pub calls: Vec<Call<'p>>,
    /// The first value, the bound and the step of a counted loop, each if it can be worked out again.
    pub header: [Option<Sum>; 3],
    /// Some code may be skipped, other than by a loop that has run its course.
    pub has_branches: bool,
    frame: usize,
    nodes_left: usize,
}

impl<'p> Scan<'p> {
    pub fn run(context: Context<'p>, parallel: &'p Parallel, span: Span) -> Self {
        let mut scan = Self {
            context,
            parallel,
            atoms: Atoms::default(),
            accesses: Vec::new(),
            frames: vec![Frame::new(context.function, None, Usage::Read)],
            calls: Vec::new(),
            header: [None, None, None],
            has_branches: false,
            frame: BODY,
            nodes_left: 0,
        };
        if matches!(parallel.form, Form::For) && !context.sources.is_library(span) {
            scan.nodes_left = MAX_NODES;
        }
        scan.bind_keys();
        scan.find_plain_locals(&parallel.body);
        scan.block(&parallel.body);
        scan
    }

    fn bind_keys(&mut self) {
        let mut variables = Vec::new();
        match self.parallel.space {
            Space::Counted { variable, ref bounds, is_upward, is_inclusive, .. } => {
                self.read_header(&bounds[..], is_upward, is_inclusive);
                variables.push(variable);
            }
            Space::Arrays(ref ranges) => {
                // A zipped `range(...)` counts too. The first key is the one that the header is about.
                let counts =
                    |range: &&Range| matches!(range.walk, Walk::Ints) && !self.local(range.variable).is_written;
                let counted = ranges.iter().find(|range| counts(range) && self.is_int(self.local(range.variable).ty));
                if let Some(Range { array: Expr { kind: ExprKind::List(bounds), .. }, variable, .. }) = counted {
                    self.read_header(bounds, bounds[2].as_constant().is_none_or(|step| step as i64 > 0), false);
                    variables.push(*variable);
                }
                for range in ranges {
                    if !variables.contains(&range.variable) {
                        variables.push(range.variable);
                    }
                    if let Walk::Entries(key) = range.walk {
                        variables.push(key);
                    }
                }
            }
        }
        for variable in variables {
            let local = self.local(variable);
            if !local.is_written && (self.is_int(local.ty) || local.ty == TypeId::VAR) {
                let key = Sum::atom(Atom::Key(self.atoms.keys.len()));
                self.frames[BODY].bindings.insert(variable, Binding::Int(key.into()));
                self.atoms.keys.push(Key { variable, order: None });
            }
        }
    }

    fn read_header(&mut self, bounds: &'p [Expr], is_upward: bool, is_inclusive: bool) {
        self.header = [0, 1, 2].map(|at| self.aside(&bounds[at]).as_fixed().cloned());
        if let [Some(from), Some(to), step] = self.header.clone() {
            let step = step.and_then(|step| step.magnitude()).unwrap_or(Sum::constant(1));
            self.atoms.course = Some(Course { from, to, step, is_upward, is_inclusive });
        }
    }

    /// The size of a counted loop's step, unless that is 1.
    pub fn long_step(&self) -> Option<Sum> {
        self.header[2].as_ref().and_then(Sum::magnitude).filter(|step| !step.is(1))
    }

    /// Whether an array is an output of a statement around this one, whose other elements may be writing it.
    pub fn is_share(&self, array: &Expr) -> bool {
        let locals = &self.context.program.functions[self.context.function].locals;
        matches!(array.kind, ExprKind::Local(local) if locals[local].is_share)
    }

    fn local(&self, local: LocalId) -> &'p Local {
        &self.context.program.functions[self.frames[self.frame].function].locals[local]
    }

    fn is_int(&self, ty: TypeId) -> bool {
        matches!(self.context.program.types[ty.as_read()], Type::Int | Type::Bool | Type::Char | Type::Enum(_))
    }

    fn expr(&mut self, expr: &'p Expr) -> Meaning {
        self.used(expr, Usage::Read, Vec::new())
    }

    /// The meaning of an expression whose accesses are recorded elsewhere.
    fn aside(&mut self, expr: &'p Expr) -> Meaning {
        let (accesses, frames, calls) = (self.accesses.len(), self.frames.len(), self.calls.len());
        let meaning = self.expr(expr);
        self.accesses.truncate(accesses);
        self.frames.truncate(frames);
        self.calls.truncate(calls);
        meaning
    }

    /// Records the accesses in an expression. The usage is that of the place at so many fields inside it.
    fn used(&mut self, expr: &'p Expr, usage: Usage, fields: Vec<usize>) -> Meaning {
        if self.frame != BODY {
            self.nodes_left = self.nodes_left.saturating_sub(1);
        }
        with_room(|| self.take_apart(expr, usage, fields)).unwrap_or_else(|| self.atom(expr))
    }

    /// The meaning of an expression that is not taken apart.
    fn atom(&mut self, expr: &Expr) -> Meaning {
        match self.is_int(expr.ty).then(|| self.invariant(expr)).flatten() {
            Some(invariant) => self.atoms.add_fixed(invariant.expr).into(),
            None => self.unseen(expr).into(),
        }
    }

    fn unseen(&mut self, expr: &Expr) -> Sum {
        let reason = match expr.kind {
            ExprKind::Local(_) | ExprKind::Update(_) => "its value changes as the element runs",
            ExprKind::Call(..) => "the call gives no one form of index",
            ExprKind::Conditional(..) => "its two values have different forms",
            _ if expr.parent().is_some() => "its value is in the data",
            _ => "it is no multiple of the loop's variable",
        };
        self.atoms.add_varying(Source::Unseen(expr.span, reason))
    }

    fn take_apart(&mut self, expr: &'p Expr, usage: Usage, mut fields: Vec<usize>) -> Option<Meaning> {
        match &expr.kind {
            ExprKind::Constant(word) if self.is_int(expr.ty) => return Some(Sum::constant(*word as i64).into()),
            ExprKind::Local(local) => return self.read_local(*local, expr),
            ExprKind::Binary(operation, left, right) if expr.ty == TypeId::INT => {
                let (left, right) = (self.expr(left), self.expr(right));
                return self.atoms.apply(*operation, &left, &right, expr.span);
            }
            ExprKind::Unary(Unary::Negate, operand) => {
                let operand = self.expr(operand);
                return self.atoms.apply(Binary::Subtract, &Sum::default().into(), &operand, expr.span);
            }
            ExprKind::Unary(Unary::Reinterpret, inner) | ExprKind::Wrap(inner) | ExprKind::Convert(inner) => {
                let meaning = self.expr(inner);
                let is_kept = meaning.most_detailed().sum.key().is_some() || meaning.as_fixed().is_some();
                return (is_kept && (self.is_int(expr.ty) || expr.ty == TypeId::VAR)).then_some(meaning);
            }
            // These raise unless the int stays the same.
            ExprKind::Unary(Unary::IntToInt32 | Unary::IntToUint32 | Unary::IntToUint8, int) => {
                return Some(self.expr(int));
            }
            ExprKind::DynamicBinary { operator, left, right, methods } => {
                let (left, right) = (self.dynamic_operand(left), self.dynamic_operand(right));
                let (operation, _) = Binary::of(*operator, false)?;
                let is_overloaded = !self.context.program.dispatches[*methods].targets.is_empty();
                let is_polynomial = matches!(operation, Binary::Add | Binary::Subtract | Binary::Multiply);
                return (is_polynomial && !is_overloaded)
                    .then(|| self.atoms.apply(operation, &left, &right, expr.span))?;
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.has_branches = true;
                self.expr(condition);
                let (then, otherwise) = (self.expr(then), self.expr(otherwise));
                return self.atoms.either(&then, &otherwise);
            }
            // The index of an access that a statement around this one has claimed.
            ExprKind::Builtin(Builtin::InRow, operands) => return Some(self.expr(&operands[0])),
            ExprKind::Element(array, index) | ExprKind::DynamicIndex(array, index) if array.ty != TypeId::STRING => {
                self.used(array, usage, Vec::new());
                let index = self.expr(index);
                let array = self.invariant(array)?;
                let key = self.key_in_order(expr, &array.expr, &index.plain.sum);
                self.accesses.push(Access { frame: self.frame, node: expr, array, index, usage, fields });
                return key;
            }
            ExprKind::Field(object, field) => {
                fields.insert(0, *field);
                return self.used(object, usage, fields).fields.into_iter().nth(*field);
            }
            ExprKind::Build { base: None, fields } => {
                let fields = fields.iter().map(|field| self.expr(field)).collect();
                return Some(Meaning { fields, ..self.unseen(expr).into() });
            }
            ExprKind::Call(callee, arguments, _) => return self.call(expr, *callee, arguments, usage),
            ExprKind::With(local, value, body) => {
                self.declare(*local, value);
                return Some(self.expr(body));
            }
            // Writing an object does not write the handle that leads to it.
            ExprKind::Deref(handle) => _ = self.expr(handle),
            _ if let Some(parent) = expr.parent() => Node::Expr(expr).children(&mut |child| match child {
                Node::Expr(child) if std::ptr::eq(child, parent) => _ = self.used(child, usage, Vec::new()),
                _ => self.node(child),
            }),
            // `out[at++]`
            ExprKind::Update(update) if let ExprKind::Local(local) = update.target.kind => {
                self.children(Node::Expr(expr));
                return self.read_local(local, expr);
            }
            ExprKind::Parallel(inner) => self.inner_statement(expr, inner),
            _ => self.children(Node::Expr(expr)),
        }
        None
    }

    /// Arithmetic on `var`s is taken to be on ints. If one is not, neither is the result, and no array takes that as an index.
    fn dynamic_operand(&mut self, operand: &'p Expr) -> Meaning {
        let meaning = self.expr(operand);
        match self.invariant(operand).filter(|_| operand.ty == TypeId::VAR && meaning.as_fixed().is_none()) {
            Some(var) => self.atoms.add_fixed(var.expr.wrap(ExprKind::Convert, TypeId::INT)).into(),
            None => meaning,
        }
    }

    /// The key that an element of an array is, if it is `order[i]`.
    fn key_in_order(&mut self, element: &Expr, order: &Expr, index: &Sum) -> Option<Meaning> {
        let inner = index.key().filter(|&key| *index == Sum::atom(Atom::Key(key)))?;
        if self.atoms.keys[inner].order.is_some() || !self.is_int(element.ty) || self.is_share(order) {
            return None;
        }
        let keys = &mut self.atoms.keys;
        let variable = keys[inner].variable;
        let is_it = |key: &Key| key.variable == variable && key.order.as_ref().is_some_and(|own| is_same(own, order));
        let number = keys.iter().position(is_it).unwrap_or_else(|| {
            keys.push(Key { variable, order: Some(order.clone()) });
            keys.len() - 1
        });
        Some(Sum::atom(Atom::Key(number)).into())
    }

    fn node(&mut self, node: Node<'p>) {
        match node {
            Node::Expr(expr) => _ = self.expr(expr),
            Node::Stmt(statement) => self.statement(statement),
        }
    }

    fn children(&mut self, node: Node<'p>) {
        let written = self.written_places(node);
        node.children(&mut |child| match child {
            Node::Expr(place) if let Some(&(_, usage)) = written.iter().find(|own| std::ptr::eq(own.0, place)) => {
                self.used(place, usage, Vec::new());
            }
            _ => self.node(child),
        });
    }

    /// The places that a node writes, or lends to something that may.
    fn written_places(&self, node: Node<'p>) -> Vec<(&'p Expr, Usage)> {
        let used = writes(node).into_iter().map(|(place, write)| (place, self.usage(write)));
        used.filter(|&(_, usage)| usage != Usage::Read).collect()
    }

    fn usage(&self, write: Write) -> Usage {
        let Context { program, interface, .. } = self.context;
        // A `T&` parameter has to be given what the element owns even if it is only read, unless it is a method's object.
        let takes_reference = |callee, at: usize| {
            program.targets(callee).next().is_some_and(|target| {
                let target = &program.functions[target];
                let parameter = &target.locals[target.parameters[at]];
                let is_object = parameter.name == "this" || parameter.name.is_empty();
                parameter.passing == Passing::Reference && (!is_object || program.parameter_use(callee, at).is_returned)
            })
        };
        match write {
            Write::Assigned => Usage::Stored,
            Write::Updated => Usage::Updated,
            Write::Passed(callee, at) if takes_reference(callee, at) => Usage::Lent,
            _ if program.does_write(interface, &program.functions[self.frames[self.frame].function], write) => {
                Usage::Lent
            }
            _ => Usage::Read,
        }
    }
}
