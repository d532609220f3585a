//! What each local stands for at the point that the scan has reached.
//!
//! A local that is never written stands for its first value. A *plain* int is one that only assignments in its own
//! function can change, and those are followed in order. Before the scan enters a statement, each plain int that is
//! assigned anywhere inside gets a binding that holds throughout, however often those assignments run.

use super::{BODY, Invariant, Scan, Usage};
use crate::arith::Binary;
use crate::effects::ownership::outputs::atoms::{Course, Form, Source, Sum};
use crate::effects::ownership::outputs::meaning::Meaning;
use crate::typed::visit::{Node, walk};
use crate::typed::{Expr, ExprKind, LocalId, Loop, Parallel, Space, Stmt, Write};
use crate::types::{Passing, TypeId};

#[derive(Clone)]
pub enum Binding {
    /// An int, a `var` with a key, or an instance whose fields are known.
    Int(Meaning),
    /// A running index: its start plus some multiple of a unit, which may be another each time that it is read.
    Running {
        start: Form,
        unit: Sum,
    },
    Place(Invariant),
    /// What each capture of a lambda stands for.
    Lambda(Vec<Option<Binding>>),
}

/// An assignment to a local.
struct Change<'p> {
    local: LocalId,
    /// With an operation, the new value is that of the old one and the operand.
    operation: Option<Binary>,
    operand: &'p Expr,
}

impl<'p> Change<'p> {
    fn of(expr: &'p Expr) -> Option<Self> {
        // A compound assignment reads the old value through a local of its own.
        let (target, old, value) = match &expr.kind {
            ExprKind::Assign(target, value) => (&**target, &**target, value),
            ExprKind::Update(update) if let ExprKind::Assign(old, value) = &update.action.kind => {
                (&update.target, &**old, value)
            }
            _ => return None,
        };
        let local = as_local(target)?;
        match (&value.kind, &expr.kind) {
            (ExprKind::Binary(operation, left, right), _) if as_local(left) == as_local(old) => {
                let given = if let ExprKind::Update(update) = &expr.kind { update.operand.as_ref() } else { None };
                let given = given.filter(|given| as_local(right) == Some(given.0));
                Some(Self { local, operation: Some(*operation), operand: given.map_or(right, |given| &given.1) })
            }
            (_, ExprKind::Assign(..)) => Some(Self { local, operation: None, operand: value }),
            _ => None,
        }
    }

    fn is_step(&self) -> bool {
        matches!(self.operation, Some(Binary::Add | Binary::Subtract))
    }
}

fn as_local(expr: &Expr) -> Option<LocalId> {
    if let ExprKind::Local(local) = expr.kind { Some(local) } else { None }
}

/// The tests that are joined by `&&`.
fn conjuncts(test: &Expr) -> Vec<&Expr> {
    match &test.kind {
        ExprKind::Conditional(first, second, otherwise) if otherwise.as_constant() == Some(0) => {
            [conjuncts(first), conjuncts(second)].concat()
        }
        _ => vec![test],
    }
}

impl<'p> Scan<'p> {
    /// Notes the plain ints of the frame that is being entered.
    pub(super) fn find_plain_locals(&mut self, body: &'p [Stmt]) {
        let (mut stored, mut lent) = (Vec::new(), Vec::new());
        walk(body, &mut |node| {
            for (place, usage) in self.written_places(node) {
                if usage == Usage::Lent { &mut lent } else { &mut stored }.extend(as_local(place));
            }
        });
        stored.retain(|&id| {
            let local = self.local(id);
            let is_own = local.passing == Passing::Value && !local.is_captured && !self.is_outside(id);
            is_own && local.ty == TypeId::INT && !lent.contains(&id)
        });
        self.frames[self.frame].plain = stored.into_iter().collect();
    }

    pub(super) fn is_plain(&self, local: LocalId) -> bool {
        self.frames[self.frame].plain.contains(&local)
    }

    /// Gives the earlier binding.
    fn rebind(&mut self, local: LocalId, binding: Option<Binding>) -> Option<Binding> {
        let bindings = &mut self.frames[self.frame].bindings;
        match binding {
            Some(binding) => bindings.insert(local, binding),
            None => bindings.remove(&local),
        }
    }

    /// `read` is the expression that reads the local.
    pub(super) fn read_local(&mut self, local: LocalId, read: &Expr) -> Option<Meaning> {
        match self.frames[self.frame].bindings.get(&local)?.clone() {
            Binding::Int(meaning) => Some(meaning),
            Binding::Running { start, unit } => {
                let detailed = self.some_steps_from(&start, &unit, read);
                Some(Meaning::new(self.unseen(read).into(), detailed))
            }
            Binding::Place(_) | Binding::Lambda(_) => None,
        }
    }

    fn some_steps_from(&mut self, start: &Form, unit: &Sum, read: &Expr) -> Option<Form> {
        Some(Form { sum: start.sum.plus(&self.unseen(read).times(unit)?)?, origin: start.origin.clone() })
    }

    /// Whether a meaning says more about a value of a type than its place could.
    pub(super) fn is_described(&self, ty: TypeId, meaning: &Meaning) -> bool {
        self.is_int(ty) || !meaning.fields.is_empty() || (ty == TypeId::VAR && meaning.plain.sum.key().is_some())
    }

    pub(super) fn declare(&mut self, id: LocalId, value: &'p Expr) {
        let (meaning, local) = (self.expr(value), self.local(id));
        // A loop's variable that is a copy of its element is a key already.
        let is_key = self.frame == BODY && self.atoms.keys.iter().any(|key| key.variable == id);
        if is_key || (local.is_written && !self.is_plain(id)) {
            return;
        }
        let binding = if self.is_described(local.ty, &meaning) {
            Some(Binding::Int(meaning))
        } else {
            self.binding_of(value).map(|binding| binding.frozen_in(BODY))
        };
        self.rebind(id, binding);
    }

    /// `auto& cells = grid.cells;` is another name for a place that is always the same, and that takes no work to find.
    fn declare_reference(&mut self, id: LocalId, place: &'p Expr) {
        self.used(place, self.usage(Write::Bound(id)), Vec::new());
        let is_step = |step: &Expr| matches!(step.kind, ExprKind::Field(..) | ExprKind::Local(_) | ExprKind::Global(_));
        let local = self.local(id);
        if place.path().all(is_step)
            && place.ty == local.ty
            && !local.is_captured
            && !self.is_int(local.ty)
            && let Some(mut alias) = self.invariant(place)
        {
            alias.references.push((self.frame, id));
            self.rebind(id, Some(Binding::Place(alias)));
        }
    }

    /// Statements that run one after another. What they assign is known only until they end.
    pub(super) fn block(&mut self, statements: &'p [Stmt]) {
        let mut earlier = Vec::new();
        for statement in statements {
            let change = if let Stmt::Expr(expr) = statement { Change::of(expr) } else { None };
            match change.filter(|change| self.is_plain(change.local)) {
                Some(change) if self.changes_in(Node::Stmt(statement)).len() == 1 => {
                    let value = self.value_after(&change).map(Binding::Int);
                    earlier.push((change.local, self.rebind(change.local, value)));
                }
                _ => self.statement(statement),
            }
        }
        for (local, binding) in earlier.into_iter().rev() {
            self.rebind(local, binding);
        }
    }

    fn value_after(&mut self, change: &Change<'p>) -> Option<Meaning> {
        let operand = self.expr(change.operand);
        let Some(operation) = change.operation else { return Some(operand) };
        let old = self.read_local(change.local, change.operand)?;
        self.atoms.apply(operation, &old, &operand, change.operand.span)
    }

    /// The plain ints that are assigned inside a node, each with the assignment if it is understood.
    fn changes_in(&self, node: Node<'p>) -> Vec<(LocalId, Option<Change<'p>>)> {
        let mut changes = Vec::new();
        if !self.frames[self.frame].plain.is_empty() {
            node.walk(&mut |node| {
                let Node::Expr(expr) = node else { return };
                let targets = self.written_places(node).into_iter().filter_map(|(place, _)| as_local(place));
                changes.extend(targets.filter(|&local| self.is_plain(local)).map(|local| (local, Change::of(expr))));
            });
        }
        changes
    }

    /// Gives each plain int that a statement assigns a binding that holds throughout that statement, and after it.
    fn allow_for_changes(&mut self, statement: &'p Stmt) {
        let changes = self.changes_in(Node::Stmt(statement));
        // A step may be by another of these locals, so none is known until all have been looked at.
        let before: Vec<_> =
            changes.iter().filter_map(|change| Some((change.0, self.rebind(change.0, None)?))).collect();
        let mut running = Vec::new();
        for (local, binding) in before {
            let (start, mut units) = match binding {
                Binding::Int(meaning) => (meaning.most_detailed().clone(), Vec::new()),
                Binding::Running { start, unit } => (start, vec![unit]),
                Binding::Place(_) | Binding::Lambda(_) => continue,
            };
            let own = changes.iter().filter(|change| change.0 == local);
            let steps: Option<Vec<_>> = own.map(|change| change.1.as_ref().filter(|own| own.is_step())).collect();
            let Some(steps) = steps else { continue };
            units.extend(steps.into_iter().map(|step| self.aside(step.operand).plain.sum));
            let is_common = units[0].is_fixed() && units.iter().all(|unit| *unit == units[0]);
            let unit = if is_common { units.swap_remove(0) } else { Sum::constant(1) };
            running.push((local, Binding::Running { start, unit }));
        }
        self.frames[self.frame].bindings.extend(running);
    }

    pub(super) fn statement(&mut self, statement: &'p Stmt) {
        if let Stmt::Loop(repeat) = statement {
            return self.loop_statement(statement, repeat);
        }
        self.allow_for_changes(statement);
        match statement {
            Stmt::Let(local, value) if self.local(*local).passing != Passing::Reference => self.declare(*local, value),
            Stmt::Let(local, place) => self.declare_reference(*local, place),
            Stmt::Return(Some(value), _) => {
                let result = self.used(value, self.frames[self.frame].usage, Vec::new());
                self.frames[self.frame].results.push(result);
            }
            Stmt::Construct(build) => {
                let built = self.expr(build);
                self.frames[self.frame].results.push(built);
            }
            Stmt::Block(body) => self.block(body),
            Stmt::If(arms, otherwise) => {
                self.has_branches = true;
                for (condition, body) in arms {
                    self.expr(condition);
                    self.block(body);
                }
                self.block(otherwise);
            }
            Stmt::Each(each) => {
                self.used(&each.range, self.usage(Write::Bound(each.element)), Vec::new());
                if let Some(cut) = &each.cut {
                    self.expr(cut);
                }
                self.block(&each.body);
            }
            _ => {
                self.has_branches |= !matches!(statement, Stmt::Expr(_) | Stmt::Let(..));
                self.children(Node::Stmt(statement));
            }
        }
    }

    fn loop_statement(&mut self, statement: &'p Stmt, repeat: &'p Loop) {
        // A counter is changed by one step of the header, and by nothing else.
        let changes = self.changes_in(Node::Stmt(statement));
        let is_only = |step: &Change<'_>| changes.iter().filter(|change| change.0 == step.local).count() == 1;
        let steps = repeat.steps.iter().filter_map(Change::of).filter(|step| step.is_step() && is_only(step));
        let counters: Vec<_> =
            steps.filter_map(|step| Some((self.read_local(step.local, step.operand)?, step))).collect();
        self.allow_for_changes(statement);
        let mut after = Vec::new();
        for (from, step) in counters {
            if let Some(counter) = self.counter(repeat, &from, &step) {
                after.push((step.local, self.rebind(step.local, Some(Binding::Int(counter)))));
            }
        }
        if let Some(condition) = &repeat.condition {
            self.expr(condition);
        }
        self.block(&repeat.body);
        for (local, binding) in after {
            self.rebind(local, binding);
        }
        for step in &repeat.steps {
            self.expr(step);
        }
    }

    /// What a counter means in one round, if the loop compares it with a bound that its step leads towards.
    fn counter(&mut self, repeat: &'p Loop, from: &Meaning, step: &Change<'p>) -> Option<Meaning> {
        let is_upward = step.operation == Some(Binary::Add);
        let tests = conjuncts(repeat.condition.as_ref()?);
        let mut bounds = Vec::new();
        for test in &tests {
            // Each is read as `lower < upper`. With `!=`, either may be the lower.
            let (comparison, lower, upper) = match &test.kind {
                ExprKind::Binary(comparison, left, right) => (*comparison, left, right),
                ExprKind::Reversed(comparison, left, right) => (*comparison, right, left),
                _ => continue,
            };
            let (near, far) = if is_upward { (lower, upper) } else { (upper, lower) };
            let bound = match comparison {
                Binary::Less | Binary::LessEqual | Binary::NotEqual if as_local(near) == Some(step.local) => far,
                Binary::NotEqual if as_local(far) == Some(step.local) => near,
                _ => continue,
            };
            bounds.push((self.aside(bound), comparison == Binary::LessEqual));
        }
        let (to, is_inclusive) = bounds.first()?;
        let size = self.aside(step.operand).plain.sum;
        let (from_sum, to_sum) = (from.plain.sum.clone(), to.plain.sum.clone());
        let course = Course { from: from_sum, to: to_sum, step: size, is_upward, is_inclusive: *is_inclusive };
        let is_open_ended = tests.len() == 1 && to.as_fixed().is_some();
        let detailed = self.counter_in_detail(&course, from, &bounds, is_open_ended, step.operand);
        Some(Meaning::new(self.atoms.add_varying(Source::Counter(course)).into(), detailed))
    }

    /// `is_open_ended` says that all elements count up to one bound.
    fn counter_in_detail(
        &mut self,
        course: &Course,
        from: &Meaning,
        bounds: &[(Meaning, bool)],
        is_open_ended: bool,
        step: &Expr,
    ) -> Option<Form> {
        let from = from.most_detailed();
        // `for (int j = i; j < n; j += threads)` walks a column.
        if course.step.is_fixed() && !course.step.is(1) && from.origin.is_none() && self.long_step().is_none() {
            return self.some_steps_from(from, &course.step, step);
        }
        // `for (int j = i * k; j < min((i + 1) * k, n); j++)` stays near its start. Each form below adds a new atom, which
        // makes up for any error in the estimates.
        let from = self.without_limit(from);
        let key_term = from.sum.key_term().filter(|_| !is_open_ended)?;
        for (bound, is_inclusive) in bounds {
            let to = self.without_limit(bound.most_detailed());
            if to.sum.key_term().as_ref() == Some(&key_term) {
                let (first, last) = (from.sum.minus(&key_term)?, to.sum.minus(&key_term)?);
                let offsets = Course { from: first, to: last, is_inclusive: *is_inclusive, ..course.clone() };
                let sum = key_term.plus(&self.atoms.add_varying(Source::Counter(offsets)))?;
                return Some(Form { sum, origin: if course.is_upward { from.origin } else { to.origin } });
            }
        }
        self.some_steps_from(&from, &Sum::constant(1), step)
    }

    /// Roughly what a bound such as `min(i + k, n) - 1` is, away from the end of the array.
    fn without_limit(&self, bound: &Form) -> Form {
        let unlimited = || {
            let shift = bound.sum.fixed_part();
            let (Binary::Min | Binary::Max, left, right) = self.atoms.operation(&bound.sum.minus(&shift)?)? else {
                return None;
            };
            let keyed = [left, right].into_iter().find(|operand| operand.sum.key().is_some())?;
            Some(Form { sum: keyed.sum.plus(&shift)?, origin: keyed.origin.clone() })
        };
        unlimited().unwrap_or_else(|| bound.clone())
    }

    /// A parallel statement inside the one that is being scanned.
    pub(super) fn inner_statement(&mut self, expr: &'p Expr, inner: &'p Parallel) {
        if let Space::Counted { variable, ref bounds, is_upward, is_inclusive, .. } = inner.space {
            let [from, to, step] = [0, 1, 2].map(|at| self.aside(&bounds[at]));
            let step = step.plain.sum.magnitude().unwrap_or(Sum::constant(1));
            let course =
                Course { from: from.plain.sum.clone(), to: to.plain.sum.clone(), step, is_upward, is_inclusive };
            let is_open_ended = to.as_fixed().is_some();
            let detailed = self.counter_in_detail(&course, &from, &[(to, is_inclusive)], is_open_ended, &bounds[2]);
            let plain = self.atoms.add_varying(Source::Counter(course)).into();
            self.rebind(variable, Some(Binding::Int(Meaning::new(plain, detailed))));
        }
        self.children(Node::Expr(expr));
    }
}
