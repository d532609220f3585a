//! Sends the accesses of each share through a local of its own. A callee that has some is copied for that one call, and
//! takes those locals as more parameters. Overrides are copied together, into a table of their own.

use hashbrown::HashMap;

use super::atoms::{Sum, binary, int, is_harmless};
use super::scan::{Access, BODY, Scan};
use super::shares::Share;
use crate::arith::{Binary, Unary};
use crate::id::Id;
use crate::ir::{DispatchId, FuncId};
use crate::region::Shape;
use crate::source::Span;
use crate::typed::visit::{Node, change_expressions, walk};
use crate::typed::{Builtin, Callee, Dispatch, Expr, ExprKind, Function, Local, LocalId, Output, Stmt, Window};
use crate::types::{Passing, TypeId};

/// How a frame reaches a share or a window: the array, and if accesses are checked, their first index and length.
type Route = Vec<Expr>;

enum Edit {
    /// The route, and the array's name.
    Access(Route, String),
    /// The copy of the callee, and more arguments.
    Call(Callee, Vec<Expr>),
    Statement(Vec<Output>, Vec<(LocalId, Expr)>),
}

/// The copy of a frame's function, and what is to change in it, by the addresses of the original's expressions.
struct Draft {
    frame: usize,
    function: Function,
    edits: HashMap<*const Expr, Edit>,
    /// The `T&` locals that give way to their places.
    inlined: Vec<LocalId>,
}

struct Rewriter<'s> {
    scan: &'s Scan<'s>,
    /// The first is of the function that holds the statement.
    drafts: Vec<Draft>,
    /// Each with the call that it is for.
    tables: Vec<(usize, Dispatch)>,
    on_entry: Vec<(LocalId, Expr)>,
    span: Span,
}

pub struct Rewritten {
    /// The function that holds the statement.
    pub function: Function,
    /// The copies of callees and of tables, which are to be the program's next ones. Each callee is with its original.
    pub callees: Vec<(FuncId, Function)>,
    pub tables: Vec<Dispatch>,
}

pub fn rewrite<'s>(scan: &'s Scan<'s>, statement: &Expr, shares: &[Share<'s>]) -> Rewritten {
    let mut rewriter =
        Rewriter { scan, drafts: Vec::new(), tables: Vec::new(), on_entry: Vec::new(), span: statement.span };
    rewriter.draft(BODY);
    let outputs = shares.iter().map(|share| rewriter.output(share)).collect();
    rewriter.drafts[0].edits.insert(statement, Edit::Statement(outputs, rewriter.on_entry));
    let mut callees: Vec<_> =
        rewriter.drafts.into_iter().map(|draft| (scan.frames[draft.frame].function, draft.finish(scan))).collect();
    let tables = rewriter.tables.into_iter().map(|(_, table)| table).collect();
    Rewritten { function: callees.remove(0).1, callees, tables }
}

impl<'s> Rewriter<'s> {
    /// The number of a frame's draft.
    fn draft(&mut self, frame: usize) -> usize {
        self.drafts.iter().position(|draft| draft.frame == frame).unwrap_or_else(|| {
            let mut function = self.scan.context.program.functions[self.scan.frames[frame].function].clone();
            function.is_indirect &= self.scan.frames[frame].call.is_none_or(|call| self.table_of(call).is_some());
            self.drafts.push(Draft { frame, function, edits: HashMap::new(), inlined: Vec::new() });
            self.drafts.len() - 1
        })
    }

    /// Adds a local, which is for an array unless it is an int.
    fn add_local(&mut self, draft: usize, ty: TypeId, name: &str) -> (LocalId, Expr) {
        let is_share = ty != TypeId::INT;
        let local = self.drafts[draft].function.locals.push(Local {
            name: name.to_owned(),
            span: self.span,
            ty,
            passing: if is_share { Passing::Reference } else { Passing::Value },
            is_const: false,
            is_wide: ty == TypeId::VAR,
            is_written: false,
            is_returned: false,
            is_captured: false,
            is_cell: false,
            stands_for_copy: false,
            is_share,
        });
        (local, Expr::new(ExprKind::Local(local), ty, self.span))
    }

    /// Has an int worked out on entry, and gives the body's way to it.
    ///
    /// If that raises, so does each element that gets as far as an index which needs it. But none may, so the statement
    /// goes on with a `stand_in` that its checks accept.
    fn on_entry(&mut self, value: Expr, stand_in: i64) -> Expr {
        let value = match is_harmless(&value) {
            true => value,
            false => Expr::builtin(Builtin::Attempt, vec![value, int(stand_in, self.span)], TypeId::INT, self.span),
        };
        let (local, read) = self.add_local(0, TypeId::INT, "");
        self.on_entry.push((local, value));
        read
    }

    fn code(&self, sum: &Sum) -> Expr {
        self.scan.atoms.code(sum, self.span)
    }

    fn output(&mut self, share: &Share<'s>) -> Output {
        let (key, ty) = (&self.scan.atoms.keys[share.key], share.array.ty);
        let name = self.scan.context.sources.text(share.array.span);
        let (local, array) = self.add_local(0, ty, name);
        let (mut route, mut layout) = (vec![array], None);
        let is_plain = share.shape == Shape::Slot && share.stride.is(1) && share.start.is(0);
        if !is_plain {
            layout = Some(self.on_entry.len());
            let mut length = match share.shape {
                Shape::Column => self.scan.atoms.checked_code(&share.length, self.span),
                _ => self.code(&share.length),
            };
            if share.shape == Shape::Block && length.as_constant().is_none() {
                length = length.wrap(|step| ExprKind::Unary(Unary::Abs, step), TypeId::INT);
            }
            self.on_entry(self.code(&share.stride), 1);
            let start = self.on_entry(self.start(share, &length), 0);
            self.on_entry(length.clone(), if share.shape == Shape::Column { i64::MAX } else { 1 });
            if share.is_checked() {
                // Where it can, the check uses the body's own terms, so that they cancel those of the index.
                let start = if share.offsets.is_empty() { self.code(&share.start) } else { start };
                route.extend([self.first_index(share, start), length]);
            }
        }
        self.redirect(share.owned.iter().map(|owned| owned.0), route, name);
        let mut windows = Vec::new();
        for window in &share.windows {
            let ((local, array), bounds) = (self.add_local(0, ty, name), self.on_entry.len());
            let start = self.on_entry(self.code(&window.start), 0);
            let length = self.on_entry(binary(Binary::Max, self.code(&window.length), int(0, self.span)), 0);
            let route = if window.access.index.as_fixed().is_some() { vec![array] } else { vec![array, start, length] };
            self.redirect([window.access].into_iter(), route, name);
            windows.push(Window { local, bounds });
        }
        let (array, variable, order) = (share.array.clone(), key.variable, key.order.clone());
        Output { array, local, variable, order, shape: share.shape, layout, windows }
    }

    /// Where element 0's share starts. A row moves to its least offset if it would not hold them all otherwise, and then does.
    fn start(&self, share: &Share<'_>, length: &Expr) -> Expr {
        let (start, zero) = (self.code(&share.start), || int(0, self.span));
        let extreme = |end: usize, choice| {
            let ends = share.offsets.iter().map(|ends| self.code(&ends[end]));
            ends.reduce(|left, right| binary(choice, left, right))
        };
        let (Some(least), Some(greatest)) = (extreme(0, Binary::Min), extreme(1, Binary::Max)) else { return start };
        let width = binary(Binary::WrapSubtract, greatest.clone(), least.clone());
        let is_within = |low: Expr, high: Expr| {
            let is_below = binary(Binary::Less, high, length.clone());
            let no = Expr::constant(0, TypeId::BOOL, self.span);
            Expr::conditional(binary(Binary::LessEqual, zero(), low), is_below, no, self.span)
        };
        let moved = Expr::conditional(is_within(width.clone(), width), least.clone(), zero(), self.span);
        binary(Binary::WrapAdd, start, Expr::conditional(is_within(least, greatest), zero(), moved, self.span))
    }

    /// Where the running element's share starts.
    fn first_index(&self, share: &Share<'_>, start: Expr) -> Expr {
        let (key, program) = (&self.scan.atoms.keys[share.key], self.scan.context.program);
        let ty = self.drafts[0].function.locals[key.variable].ty;
        let mut first = as_int(Expr::new(ExprKind::Local(key.variable), ty, self.span));
        if let Some(order) = &key.order {
            let ty = program.types.element_of(order.ty).unwrap_or(TypeId::INT);
            first = Expr::new(ExprKind::Element(Box::new(order.clone()), Box::new(first)), ty, self.span);
        }
        if !share.stride.is(1) {
            first = binary(Binary::WrapMultiply, first, self.code(&share.stride));
        }
        if start.as_constant() == Some(0) { first } else { binary(Binary::WrapAdd, first, start) }
    }

    fn redirect(&mut self, accesses: impl Iterator<Item = &'s Access<'s>>, route: Route, name: &str) {
        let mut routes = HashMap::from([(BODY, route)]);
        for access in accesses {
            let (route, draft) = (self.route_in(access.frame, &mut routes), self.draft(access.frame));
            self.drafts[draft].edits.insert(access.node, Edit::Access(route, name.to_owned()));
            for &(call, position) in &access.array.parameters {
                self.pass_for_reading(call, position);
            }
            for &(frame, local) in &access.array.references {
                let draft = self.draft(frame);
                self.drafts[draft].inlined.push(local);
            }
        }
    }

    /// Lets a call take the place in which an output lies. Any write that is left through that parameter is one of
    /// enclosing state, which the effects will find.
    fn pass_for_reading(&mut self, call: usize, position: usize) {
        for &frame in &self.scan.calls[call].frames {
            let draft = self.draft(frame);
            let function = &mut self.drafts[draft].function;
            let parameter = &mut function.locals[function.parameters[position]];
            if parameter.passing == Passing::Reference {
                (parameter.is_written, parameter.is_returned) = (false, false);
                parameter.name.clear();
            }
        }
    }

    /// Hands a route down through the calls that lead to a frame.
    fn route_in(&mut self, frame: usize, routes: &mut HashMap<usize, Route>) -> Route {
        let Some(number) = self.scan.frames[frame].call.filter(|_| !routes.contains_key(&frame)) else {
            return routes[&frame].clone();
        };
        let call = &self.scan.calls[number];
        let arguments = self.route_in(call.caller, routes);
        let types = || [arguments[0].ty].into_iter().chain(arguments[1..].iter().map(|_| TypeId::INT));
        let mut added = Vec::new();
        for &frame in &call.frames {
            let draft = self.draft(frame);
            let (parameters, route): (Vec<_>, Route) = types().map(|ty| self.add_local(draft, ty, "")).unzip();
            let function = &mut self.drafts[draft].function;
            added = parameters.iter().map(|&id| (function.locals[id].ty, function.locals[id].passing)).collect();
            function.parameters.extend(parameters);
            routes.insert(frame, route);
        }
        let (callee, caller) = (self.copied_callee(number, added), self.draft(call.caller));
        if let Edit::Call(_, more) = self.drafts[caller].edits.entry(call.node).or_insert(Edit::Call(callee, vec![])) {
            more.extend(arguments);
        }
        routes[&frame].clone()
    }

    /// The table through which a call reaches one of several overrides.
    fn table_of(&self, call: usize) -> Option<&'s Dispatch> {
        let (program, call) = (self.scan.context.program, &self.scan.calls[call]);
        let ExprKind::Call(Callee::Dispatch(table), ..) = call.node.kind else { return None };
        program.functions[self.scan.frames[call.frames[0]].function].is_indirect.then(|| &program.dispatches[table])
    }

    /// What a call reaches from now on, once its functions have been given more parameters.
    fn copied_callee(&mut self, call: usize, added: Vec<(TypeId, Passing)>) -> Callee {
        let (program, frames) = (self.scan.context.program, &self.scan.calls[call].frames);
        let copies: Vec<_> =
            frames.iter().map(|&frame| FuncId::new(program.functions.len() + self.draft(frame) - 1)).collect();
        let Some(original) = self.table_of(call) else { return Callee::Function(copies[0]) };
        let number = self.tables.iter().position(|table| table.0 == call).unwrap_or_else(|| {
            let targets = original.targets.iter().zip(copies).map(|(target, copy)| (target.0, copy)).collect();
            self.tables.push((call, Dispatch { targets, ..original.clone() }));
            self.tables.len() - 1
        });
        self.tables[number].1.parameters.extend(added);
        Callee::Dispatch(DispatchId::new(program.dispatches.len() + number))
    }
}

fn as_int(index: Expr) -> Expr {
    match index.kind {
        ExprKind::Wrap(inner) => *inner,
        _ if index.ty == TypeId::VAR => index.wrap(ExprKind::Convert, TypeId::INT),
        _ => index,
    }
}

fn addresses(function: &Function) -> Vec<*const Expr> {
    let mut addresses = Vec::new();
    walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
        if let Node::Expr(expr) = node {
            addresses.push(std::ptr::from_ref(expr));
        }
    });
    addresses
}

impl Draft {
    fn finish(mut self, scan: &Scan<'_>) -> Function {
        let functions = &scan.context.program.functions;
        let original = addresses(&functions[scan.frames[self.frame].function]);
        let originals: HashMap<_, _> = addresses(&self.function).into_iter().zip(original).collect();
        change_expressions(self.function.body.as_deref_mut().unwrap_or_default(), &mut |expr| {
            let edit = originals.get(&std::ptr::from_ref(expr)).and_then(|original| self.edits.remove(original));
            match (edit, &mut expr.kind) {
                (Some(Edit::Access(route, name)), ExprKind::Element(array, at) | ExprKind::DynamicIndex(array, at)) => {
                    **array = Expr { span: array.span, ..route[0].clone() };
                    if let [_, first, length] = &route[..] {
                        let name = Expr::text(name, expr.span);
                        let operands = vec![as_int((**at).clone()), first.clone(), length.clone(), name];
                        let checked = Expr::builtin(Builtin::InRow, operands, TypeId::INT, expr.span);
                        **at = if at.ty == TypeId::VAR { checked.wrap(ExprKind::Wrap, TypeId::VAR) } else { checked };
                    }
                }
                (Some(Edit::Call(copy, more)), ExprKind::Call(callee, arguments, _)) => {
                    *callee = copy;
                    arguments.extend(more);
                }
                (Some(Edit::Statement(outputs, on_entry)), ExprKind::Parallel(parallel)) => {
                    (parallel.outputs, parallel.on_entry) = (outputs, on_entry);
                }
                _ => {}
            }
        });
        self.inline_references();
        self.function
    }

    /// A reference to enclosing state is refused, so each use of one that leads to an output names the place itself.
    fn inline_references(&mut self) {
        // One may be made from an earlier one.
        self.inlined.sort_unstable();
        self.inlined.dedup();
        for &local in &self.inlined {
            let (body, mut place) = (self.function.body.as_deref_mut().unwrap_or_default(), None);
            walk(body, &mut |node| {
                if let Node::Stmt(Stmt::Let(declared, value)) = node
                    && *declared == local
                {
                    place = Some(value.clone());
                }
            });
            change_expressions(body, &mut |expr| {
                if let (ExprKind::Local(used), Some(place)) = (&expr.kind, &place)
                    && *used == local
                {
                    *expr = Expr { span: expr.span, ..place.clone() };
                }
            });
            let unused = &mut self.function.locals[local];
            (unused.passing, unused.is_written) = (Passing::ConstReference, false);
        }
    }
}
