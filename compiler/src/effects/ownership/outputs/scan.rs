//! Follows a parallel body through its locals and calls, and lists its accesses to the arrays around it.

use std::ops::Range;

use hashbrown::HashMap;

use super::sum::{Atom, Sum};
use super::{Context, is_same};
use crate::arith::{Binary, Unary};
use crate::ir::{DispatchKind, FuncId, Purpose};
use crate::source::Span;
use crate::stack::with_room;
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Expr, ExprKind, Form, Local, LocalId, Loop, Parallel, Space, Stmt};
use crate::types::{Passing, Type, TypeId};

/// How deep calls are followed, and after how many nodes of callees no more are.
const MAX_DEPTH: usize = 8;
const MAX_NODES: usize = 20_000;

/// The frame of the function that holds the statement.
pub const BODY: usize = 0;

/// What an int is. It has at most one key, which is multiplied only by what is fixed.
#[derive(Clone)]
pub struct Meaning {
    pub sum: Sum,
    /// If the key was multiplied, the fixed terms that were multiplied with it: `W` in `(y + 1) * W + 2`.
    pub origin: Option<Sum>,
}

impl From<Sum> for Meaning {
    fn from(sum: Sum) -> Self {
        Self { sum, origin: None }
    }
}

/// The loop's variable, or with an `order`, that array's value at the variable.
pub struct Key {
    pub variable: LocalId,
    pub order: Option<Expr>,
}

/// An expression that is the same for every element, in the terms of the function that holds the statement.
#[derive(Clone)]
pub struct Invariant {
    pub expr: Expr,
    /// The parameters through which it was reached, each with its frame.
    pub parameters: Vec<(usize, LocalId)>,
    /// It is in a copy or a `const T&`, which does not see the writes that are made during this frame.
    pub frozen_in: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Read,
    /// It is given to something that may write any part of it.
    Lent,
    Stored,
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

/// One call that was followed, or the body itself.
pub struct Frame<'p> {
    pub function: FuncId,
    /// The calling frame, and the call there.
    pub caller: Option<(usize, &'p Expr)>,
    /// Those of the call, its arguments included.
    pub accesses: Range<usize>,
    ints: HashMap<LocalId, Meaning>,
    aliases: HashMap<LocalId, Invariant>,
    results: Vec<Meaning>,
    /// What the caller does with a returned reference.
    usage: Usage,
}

impl<'p> Frame<'p> {
    fn new(function: FuncId, caller: Option<(usize, &'p Expr)>, usage: Usage) -> Self {
        let (ints, aliases) = Default::default();
        Self { function, caller, accesses: 0..usize::MAX, ints, aliases, results: Vec::new(), usage }
    }
}

pub struct Scan<'p> {
    pub context: Context<'p>,
    pub parallel: &'p Parallel,
    pub frames: Vec<Frame<'p>>,
    pub accesses: Vec<Access<'p>>,
    pub fixed: Vec<Expr>,
    pub keys: Vec<Key>,
    /// The least and the greatest value of each varying atom, where an inner loop shows them.
    varying: Vec<Option<[Sum; 2]>>,
    /// The first value, the bound and the step of a counted loop, each if it can be worked out again.
    pub header: [Option<Sum>; 3],
    frame: usize,
    nodes_left: usize,
}

impl<'p> Scan<'p> {
    pub fn run(context: Context<'p>, parallel: &'p Parallel, span: Span) -> Self {
        let follows_calls = matches!(parallel.form, Form::For) && !context.sources.is_library(span);
        let mut scan = Self {
            context,
            parallel,
            frames: vec![Frame::new(context.function, None, Usage::Read)],
            accesses: Vec::new(),
            fixed: Vec::new(),
            keys: Vec::new(),
            varying: Vec::new(),
            header: [None, None, None],
            frame: BODY,
            nodes_left: 0,
        };
        let variables = match &parallel.space {
            Space::Counted { variable, bounds, .. } => {
                scan.header = [0, 1, 2].map(|at| Some(scan.expr(&bounds[at]).sum).filter(Sum::is_fixed));
                scan.accesses.clear();
                vec![*variable]
            }
            Space::Arrays(ranges) => ranges.iter().map(|range| range.variable).collect(),
        };
        for variable in variables {
            let local = scan.local(variable);
            if !local.is_written && (scan.is_int(local.ty) || local.ty == TypeId::VAR) {
                scan.frames[BODY].ints.insert(variable, Sum::atom(Atom::Key(scan.keys.len())).into());
                scan.keys.push(Key { variable, order: None });
            }
        }
        if !scan.keys.is_empty() {
            scan.nodes_left = if follows_calls { MAX_NODES } else { 0 };
            scan.statements(&parallel.body);
        }
        scan
    }

    fn local(&self, local: LocalId) -> &'p Local {
        &self.context.program.functions[self.frames[self.frame].function].locals[local]
    }

    fn is_int(&self, ty: TypeId) -> bool {
        matches!(self.context.program.types[ty.as_read()], Type::Int | Type::Bool | Type::Char | Type::Enum(_))
    }

    fn varying(&mut self, bounds: Option<[Sum; 2]>) -> Atom {
        self.varying.push(bounds);
        Atom::Varying(self.varying.len() - 1)
    }

    fn unknown(&mut self) -> Meaning {
        Sum::atom(self.varying(None)).into()
    }

    /// The least and the greatest value of a sum, less its key's term. Fixed factors are taken not to be negative.
    pub fn bounds(&self, sum: &Sum) -> Option<[Sum; 2]> {
        let mut total = [Sum::default(), Sum::default()];
        for (atoms, factor) in sum.factors() {
            let mut ends = match atoms[..] {
                [] => [Sum::constant(1), Sum::constant(1)],
                [Atom::Key(_)] => continue,
                [Atom::Varying(number)] => self.varying[number].clone()?,
                _ => return None,
            };
            if factor.is_negative() {
                ends.reverse();
            }
            total = [total[0].plus(&ends[0].times(&factor)?)?, total[1].plus(&ends[1].times(&factor)?)?];
        }
        Some(total)
    }

    /// The bounds of a counter that goes from one value towards another.
    fn counter(&mut self, from: &Meaning, to: &Meaning, is_upward: bool, is_inclusive: bool) -> Option<[Sum; 2]> {
        let [from, to] = [from, to].map(|end| self.without_key(end).sum);
        let ([least_from, greatest_from], [least_to, greatest_to]) = (self.bounds(&from)?, self.bounds(&to)?);
        let gap = Sum::constant((!is_inclusive).into());
        Some(if is_upward { [least_from, greatest_to.minus(&gap)?] } else { [least_to.plus(&gap)?, greatest_from] })
    }

    /// The same int, with its key seen as any other value that varies.
    fn without_key(&mut self, meaning: &Meaning) -> Meaning {
        let Some(key) = meaning.sum.key() else { return meaning.clone() };
        let bounds = match (&self.parallel.space, self.header.clone()) {
            (&Space::Counted { is_upward, is_inclusive, .. }, [Some(from), Some(to), _]) if key == 0 => {
                self.counter(&from.into(), &to.into(), is_upward, is_inclusive)
            }
            _ => None,
        };
        meaning.sum.with_key_as(self.varying(bounds)).into()
    }

    /// Of two terms with keys, one says whose the slot is: the first `i` in `i * n + i`, and the last in `t[i] * n + i`.
    fn add(&mut self, mut left: Meaning, mut right: Meaning) -> Option<Meaning> {
        if left.sum.key().is_some() && right.sum.key().is_some() {
            let rank = |term: &Meaning| {
                let key = term.sum.key()?;
                let stride = term.sum.factor_of(&[Atom::Key(key)]).as_constant().map_or(u64::MAX, i64::unsigned_abs);
                Some((self.keys[key].order.is_none(), term.origin.is_some(), stride))
            };
            if rank(&left) < rank(&right) {
                left = self.without_key(&left);
            } else {
                right = self.without_key(&right);
            }
        }
        Some(Meaning { sum: left.sum.plus(&right.sum)?, origin: left.origin.or(right.origin) })
    }

    fn multiply(left: &Meaning, right: &Meaning) -> Option<Meaning> {
        let (keyed, other) = if left.sum.key().is_some() { (left, right) } else { (right, left) };
        let sum = keyed.sum.times(&other.sum)?;
        if sum.key().is_none() {
            return Some(sum.into());
        }
        let origin = keyed.origin.clone().unwrap_or_else(|| keyed.sum.fixed_part()).times(&other.sum)?;
        other.sum.is_fixed().then_some(Meaning { sum, origin: Some(origin) })
    }

    fn negate(meaning: &Meaning) -> Option<Meaning> {
        let origin = if let Some(origin) = &meaning.origin { Some(origin.negated()?) } else { None };
        Some(Meaning { sum: meaning.sum.negated()?, origin })
    }

    /// The code for a fixed sum. `is_checked` says whether it raises on overflow, or wraps.
    pub fn code(&self, sum: &Sum, is_checked: bool, span: Span) -> Expr {
        let [add, multiply] =
            if is_checked { [Binary::Add, Binary::Multiply] } else { [Binary::WrapAdd, Binary::WrapMultiply] };
        let term = |(atoms, coefficient): (&[Atom], i64)| {
            let mut factors = Vec::new();
            for atom in atoms {
                if let Atom::Fixed(number) = atom {
                    factors.push(self.fixed[*number].clone());
                }
            }
            if coefficient != 1 {
                factors.push(int(coefficient, span));
            }
            factors.into_iter().reduce(|left, right| binary(multiply, left, right)).unwrap_or_else(|| int(1, span))
        };
        sum.terms().map(term).reduce(|left, right| binary(add, left, right)).unwrap_or_else(|| int(0, span))
    }

    fn invariant(&self, expr: &Expr) -> Option<Invariant> {
        with_room(|| self.invariant_by_kind(expr))
    }

    fn invariant_by_kind(&self, expr: &Expr) -> Option<Invariant> {
        use ExprKind::*;
        let plain = |expr: Expr| Invariant { expr, parameters: Vec::new(), frozen_in: None };
        let operand = |expr: &Expr| Some(Box::new(self.invariant(expr)?.expr));
        let rebuilt = |kind: ExprKind| Expr::new(kind, expr.ty, expr.span);
        let frame = &self.frames[self.frame];
        let mut outer = match &expr.kind {
            Constant(_) | Text(_) | Global(_) => return Some(plain(expr.clone())),
            Local(local) => {
                let is_outside = *local < self.parallel.first_local || *local >= self.context.first_added;
                if self.frame == BODY && is_outside {
                    return Some(plain(expr.clone()));
                }
                return match frame.ints.get(local) {
                    Some(int) if int.sum.is_fixed() && expr.ty == TypeId::INT => {
                        Some(plain(self.code(&int.sum, false, expr.span)))
                    }
                    _ => frame.aliases.get(local).cloned(),
                };
            }
            Unary(operation, a) => return Some(plain(rebuilt(Unary(*operation, operand(a)?)))),
            Binary(operation, a, b) => return Some(plain(rebuilt(Binary(*operation, operand(a)?, operand(b)?)))),
            Wrap(a) => return Some(plain(rebuilt(Wrap(operand(a)?)))),
            Convert(a) => return Some(plain(rebuilt(Convert(operand(a)?)))),
            Builtin(builtin @ (self::Builtin::Length | self::Builtin::InRow), operands) => {
                let operands = operands.iter().map(|a| Some(*operand(a)?)).collect::<Option<_>>()?;
                return Some(plain(rebuilt(Builtin(*builtin, operands))));
            }
            _ => self.invariant(expr.parent()?)?,
        };
        let parent = Box::new(outer.expr);
        outer.expr = rebuilt(match &expr.kind {
            Field(_, field) => Field(parent, *field),
            Open(_) => Open(parent),
            DynamicField(_, name) => DynamicField(parent, name.clone()),
            Element(_, index) => Element(parent, operand(index)?),
            DynamicIndex(_, index) => DynamicIndex(parent, operand(index)?),
            // A default is code of the callee's, which its caller cannot run.
            Entry { key, default, .. } if self.frame == BODY => {
                Entry { map: parent, key: operand(key)?, default: default.clone() }
            }
            Deref(_) => {
                outer.frozen_in = None;
                Deref(parent)
            }
            _ => return None,
        });
        Some(outer)
    }

    /// The meaning of an expression that is not taken apart.
    fn atom(&mut self, expr: &Expr) -> Meaning {
        let invariant = if self.is_int(expr.ty) { self.invariant(expr) } else { None };
        let Some(Invariant { expr, .. }) = invariant else { return self.unknown() };
        let number = self.fixed.iter().position(|known| is_same(known, &expr)).unwrap_or(self.fixed.len());
        if number == self.fixed.len() {
            self.fixed.push(expr);
        }
        Sum::atom(Atom::Fixed(number)).into()
    }

    fn expr(&mut self, expr: &'p Expr) -> Meaning {
        self.used(expr, Usage::Read, Vec::new())
    }

    /// Records the accesses in an expression. The usage is that of the place at so many fields inside it.
    fn used(&mut self, expr: &'p Expr, usage: Usage, fields: Vec<usize>) -> Meaning {
        if self.frame != BODY {
            self.nodes_left = self.nodes_left.saturating_sub(1);
        }
        with_room(|| self.used_by_kind(expr, usage, fields)).unwrap_or_else(|| self.atom(expr))
    }

    fn used_by_kind(&mut self, expr: &'p Expr, usage: Usage, mut fields: Vec<usize>) -> Option<Meaning> {
        use ExprKind::*;
        match &expr.kind {
            Constant(word) if self.is_int(expr.ty) => return Some(Sum::constant(*word as i64).into()),
            Local(local) => return self.frames[self.frame].ints.get(local).cloned(),
            Binary(operation @ (self::Binary::Add | self::Binary::Subtract | self::Binary::Multiply), a, b) => {
                let (left, right) = (self.expr(a), self.expr(b));
                return match operation {
                    self::Binary::Add => self.add(left, right),
                    self::Binary::Subtract => self.add(left, Self::negate(&right)?),
                    _ => Self::multiply(&left, &right),
                };
            }
            Unary(self::Unary::Negate, operand) => return Self::negate(&self.expr(operand)),
            Unary(self::Unary::Reinterpret, inner) | Wrap(inner) | Convert(inner) => {
                let meaning = self.expr(inner);
                let is_kept = meaning.sum.key().is_some() || meaning.sum.is_fixed();
                return (is_kept && (self.is_int(expr.ty) || expr.ty == TypeId::VAR)).then_some(meaning);
            }
            Builtin(self::Builtin::InRow, operands) => return Some(self.expr(&operands[0])),
            Element(array, index) | DynamicIndex(array, index) if array.ty != TypeId::STRING => {
                self.used(array, usage, Vec::new());
                let index = self.expr(index);
                let array = self.invariant(array)?;
                let key = self.lookup(expr, &array.expr, &index);
                self.accesses.push(Access { frame: self.frame, node: expr, array, index, usage, fields });
                return key;
            }
            Field(object, field) => {
                fields.insert(0, *field);
                self.used(object, usage, fields);
            }
            Call(callee, arguments, _) => return self.call(expr, *callee, arguments, usage),
            With(local, value, body) => {
                self.bind(*local, value);
                return Some(self.expr(body));
            }
            Deref(handle) => _ = self.expr(handle),
            _ if let Some(parent) = expr.parent() => Node::Expr(expr).children(&mut |child| match child {
                Node::Expr(child) if std::ptr::eq(child, parent) => _ = self.used(child, usage, Vec::new()),
                _ => self.node(child),
            }),
            _ => {
                if let Parallel(inner) = &expr.kind {
                    self.bind_inner_variable(inner);
                }
                self.children(Node::Expr(expr));
            }
        }
        None
    }

    /// The key that an element of an array is, if it is `order[i]`.
    fn lookup(&mut self, element: &Expr, order: &Expr, index: &Meaning) -> Option<Meaning> {
        let inner = index.sum.key().filter(|&key| index.sum == Sum::atom(Atom::Key(key)))?;
        if self.keys[inner].order.is_some() || !self.is_int(element.ty) || self.is_share(order) {
            return None;
        }
        let variable = self.keys[inner].variable;
        let is_it = |key: &Key| key.variable == variable && key.order.as_ref().is_some_and(|own| is_same(own, order));
        let number = self.keys.iter().position(is_it).unwrap_or(self.keys.len());
        if number == self.keys.len() {
            self.keys.push(Key { variable, order: Some(order.clone()) });
        }
        Some(Sum::atom(Atom::Key(number)).into())
    }

    /// Whether an array is an output of a statement around this one, whose other elements may be writing it.
    pub fn is_share(&self, array: &Expr) -> bool {
        let locals = &self.context.program.functions[self.context.function].locals;
        matches!(array.kind, ExprKind::Local(local) if locals[local].is_share)
    }

    fn statements(&mut self, statements: &'p [Stmt]) {
        for statement in statements {
            self.node(Node::Stmt(statement));
        }
    }

    fn node(&mut self, node: Node<'p>) {
        match node {
            Node::Expr(expr) => _ = self.expr(expr),
            Node::Stmt(Stmt::Let(local, value)) if self.local(*local).passing != Passing::Reference => {
                self.bind(*local, value);
            }
            Node::Stmt(Stmt::Return(Some(value))) => {
                let result = self.used(value, self.frames[self.frame].usage, Vec::new());
                self.frames[self.frame].results.push(result);
            }
            Node::Stmt(Stmt::Block(block)) if let [Stmt::Let(counter, from), Stmt::Loop(repeat)] = &block[..] => {
                self.node(Node::Stmt(&block[0]));
                let bounds = self.counter_of(*counter, from, repeat);
                if bounds.is_some() {
                    let counter_atom = Sum::atom(self.varying(bounds));
                    self.frames[self.frame].ints.insert(*counter, counter_atom.into());
                }
                self.node(Node::Stmt(&block[1]));
            }
            Node::Stmt(_) => self.children(node),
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

    /// The meaning of an expression whose accesses are recorded elsewhere.
    fn aside(&mut self, expr: &'p Expr) -> Meaning {
        let (accesses, frames) = (self.accesses.len(), self.frames.len());
        let meaning = self.expr(expr);
        self.accesses.truncate(accesses);
        self.frames.truncate(frames);
        meaning
    }

    fn bind(&mut self, id: LocalId, value: &'p Expr) {
        let (meaning, local) = (self.expr(value), self.local(id));
        if local.is_written {
            return;
        }
        if self.is_int(local.ty) || (local.ty == TypeId::VAR && meaning.sum.key().is_some()) {
            // A loop's variable that is a copy of its element is a key already.
            self.frames[self.frame].ints.entry(id).or_insert(meaning);
        } else if let Some(alias) = self.invariant(value) {
            self.frames[self.frame].aliases.insert(id, Invariant { frozen_in: Some(BODY), ..alias });
        }
    }

    fn bind_inner_variable(&mut self, inner: &'p Parallel) {
        if let Space::Counted { variable, ref bounds, is_upward, is_inclusive, .. } = inner.space {
            let (from, to) = (self.aside(&bounds[0]), self.aside(&bounds[1]));
            let bounds = self.counter(&from, &to, is_upward, is_inclusive);
            let counter = Sum::atom(self.varying(bounds));
            self.frames[self.frame].ints.insert(variable, counter.into());
        }
    }

    /// The bounds of the counter of a plain `for`, which only its step changes.
    fn counter_of(&mut self, counter: LocalId, from: &'p Expr, repeat: &'p Loop) -> Option<[Sum; 2]> {
        let is_counter = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if local == counter);
        let mut test = repeat.condition.as_ref().filter(|_| repeat.counters == [counter])?;
        while let ExprKind::Conditional(first, _, otherwise) = &test.kind
            && otherwise.as_constant() == Some(0)
        {
            test = first;
        }
        let (comparison, left, bound, is_upward) = match &test.kind {
            ExprKind::Binary(comparison, left, bound) => (*comparison, left, bound, true),
            ExprKind::Reversed(comparison, left, bound) => (*comparison, left, bound, false),
            _ => return None,
        };
        let [Expr { kind: ExprKind::Update(step), .. }] = &repeat.steps[..] else { return None };
        let ExprKind::Assign(_, next) = &step.action.kind else { return None };
        let towards_bound = if is_upward { Binary::Add } else { Binary::Subtract };
        let is_plain = matches!(comparison, Binary::Less | Binary::LessEqual)
            && matches!(next.kind, ExprKind::Binary(operation, ..) if operation == towards_bound)
            && is_counter(left)
            && is_counter(&step.target);
        let mut is_disturbed = self.local(counter).is_captured;
        walk(&repeat.body, &mut |node| is_disturbed |= self.written_places(node).iter().any(|own| is_counter(own.0)));
        if !is_plain || is_disturbed {
            return None;
        }
        let (from, bound) = (self.aside(from), self.aside(bound));
        self.counter(&from, &bound, is_upward, comparison == Binary::LessEqual)
    }

    /// The one function that a call reaches, if it is to be followed.
    fn followed(&self, callee: Callee) -> Option<FuncId> {
        let program = self.context.program;
        let id = program.targets(callee).next().filter(|&id| self.context.is_transparent[id])?;
        let function = &program.functions[id];
        let is_direct = matches!(callee, Callee::Function(_)) || !function.is_indirect;
        let is_plain = function.purpose == Purpose::Function && function.coroutine.is_none();
        let callers = || std::iter::successors(Some(self.frame), |&frame| Some(self.frames[frame].caller?.0));
        let has_room = self.nodes_left > 0 && callers().count() <= MAX_DEPTH;
        (is_direct && is_plain && has_room && callers().all(|frame| self.frames[frame].function != id)).then_some(id)
    }

    fn call(&mut self, call: &'p Expr, callee: Callee, arguments: &'p [Expr], usage: Usage) -> Option<Meaning> {
        let Some(id) = self.followed(callee) else {
            self.children(Node::Expr(call));
            return None;
        };
        let (function, caller, own) = (&self.context.program.functions[id], self.frame, self.frames.len());
        let usage = if function.returns_reference && usage != Usage::Read { Usage::Lent } else { Usage::Read };
        self.frames.push(Frame::new(id, Some((caller, call)), usage));
        let first_access = self.accesses.len();
        for (at, (argument, &parameter)) in arguments.iter().zip(&function.parameters).enumerate() {
            let argument_usage = if self.writes_argument(callee, at) { Usage::Lent } else { Usage::Read };
            let (meaning, local) = (self.used(argument, argument_usage, Vec::new()), &function.locals[parameter]);
            let is_reference = local.passing == Passing::Reference;
            let is_object = |ty: TypeId| matches!(self.context.program.types[ty], Type::Object(_));
            let is_alike = argument.ty == local.ty || (is_object(argument.ty) && is_object(local.ty));
            if self.is_int(local.ty) {
                if !local.is_written && !is_reference {
                    self.frames[own].ints.insert(parameter, meaning);
                }
            } else if is_alike
                && (is_reference || !local.is_written)
                && let Some(mut alias) = self.invariant(argument)
            {
                alias.parameters.push((own, parameter));
                alias.frozen_in = alias.frozen_in.or((!is_reference).then_some(own));
                self.frames[own].aliases.insert(parameter, alias);
            }
        }
        self.frame = own;
        self.statements(function.body.as_deref().unwrap_or_default());
        self.frame = caller;
        self.frames[own].accesses = first_access..self.accesses.len();
        match &self.frames[own].results[..] {
            [only] if self.is_int(call.ty) => Some(only.clone()),
            _ => None,
        }
    }

    /// The places that a node writes, or binds a reference to that is written.
    fn written_places(&self, node: Node<'p>) -> Vec<(&'p Expr, Usage)> {
        let is_written =
            |local: LocalId| self.local(local).passing == Passing::Reference && self.local(local).is_written;
        let lent: Vec<&Expr> = match node {
            Node::Stmt(Stmt::Let(local, place)) if is_written(*local) => vec![place],
            Node::Stmt(Stmt::Each(each)) if is_written(each.element) => vec![&each.range],
            Node::Stmt(_) => Vec::new(),
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Assign(target, _) => return vec![(target, Usage::Stored)],
                ExprKind::Update(update) => return vec![(&update.target, Usage::Stored)],
                ExprKind::Builtin(builtin, arguments) => arguments[..builtin.written()].iter().collect(),
                ExprKind::Call(callee, arguments, _) => {
                    let written = (0..arguments.len()).filter(|&at| self.writes_argument(*callee, at));
                    written.map(|at| &arguments[at]).collect()
                }
                ExprKind::Parallel(inner) if let Space::Arrays(ranges) = &inner.space => {
                    ranges.iter().filter(|range| is_written(range.element)).map(|range| &range.array).collect()
                }
                _ => Vec::new(),
            },
        };
        lent.into_iter().map(|place| (place, Usage::Lent)).collect()
    }

    fn writes_argument(&self, callee: Callee, index: usize) -> bool {
        let program = self.context.program;
        match callee {
            Callee::Host(host) => self.context.interface.functions[host].parameters[index].1 == Passing::Reference,
            Callee::Dispatch(table) if program.dispatches[table].kind == DispatchKind::Callable => {
                program.dispatches[table].parameters[index].1 == Passing::Reference
            }
            _ => program.targets(callee).next().is_some_and(|target| {
                let (function, any) = (&program.functions[target], program.parameter_use(callee, index));
                let parameter = &function.locals[function.parameters[index]];
                let is_method = parameter.name == "this" || parameter.name.is_empty();
                parameter.passing == Passing::Reference && (any.is_written || any.is_returned || !is_method)
            }),
        }
    }
}

pub fn int(value: i64, span: Span) -> Expr {
    Expr::constant(value as u64, TypeId::INT, span)
}

pub fn binary(operation: Binary, left: Expr, right: Expr) -> Expr {
    let (ty, span) = (if operation.is_comparison() { TypeId::BOOL } else { TypeId::INT }, left.span);
    Expr::new(ExprKind::Binary(operation, Box::new(left), Box::new(right)), ty, span)
}
