//! Sends the accesses of each share through a local of its own. A callee that has some is copied for that one call, and
//! takes those locals as more parameters.

use hashbrown::HashMap;

use super::scan::{Access, BODY, Scan, binary, int};
use super::shares::Share;
use super::sum::Sum;
use crate::arith::{Binary, Unary};
use crate::id::Id;
use crate::ir::FuncId;
use crate::region::Shape;
use crate::source::Span;
use crate::typed::visit::{Node, change_expressions, walk};
use crate::typed::{Builtin, Callee, Expr, ExprKind, Function, Local, LocalId, Output, Window};
use crate::types::{Passing, TypeId};

/// How a frame reaches a share or a window: the array, and if accesses are checked, their first index and length.
type Route = Vec<Expr>;

enum Edit {
    /// The route, and the array's name.
    Access(Route, String),
    /// The number of the callee's copy, and more arguments.
    Call(usize, Vec<Expr>),
    Statement(Vec<Output>, Vec<(LocalId, Expr)>),
}

/// The copy of a frame's function, and what is to change in it, by the addresses of the original's expressions.
struct Draft {
    frame: usize,
    function: Function,
    edits: HashMap<*const Expr, Edit>,
}

struct Rewriter<'s> {
    scan: &'s Scan<'s>,
    /// The first is of the function that holds the statement.
    drafts: Vec<Draft>,
    on_entry: Vec<(LocalId, Expr)>,
    span: Span,
}

/// The new function that holds the statement, and the copies of callees, which are to be the program's next functions.
pub fn rewrite<'s>(scan: &'s Scan<'s>, statement: &Expr, shares: &[Share<'s>]) -> (Function, Vec<Function>) {
    let mut rewriter = Rewriter { scan, drafts: Vec::new(), on_entry: Vec::new(), span: statement.span };
    rewriter.draft(BODY);
    let outputs = shares.iter().map(|share| rewriter.output(share)).collect();
    rewriter.drafts[0].edits.insert(statement, Edit::Statement(outputs, rewriter.on_entry));
    let mut functions: Vec<_> = rewriter.drafts.into_iter().map(|draft| draft.finish(scan)).collect();
    (functions.remove(0), functions)
}

impl<'s> Rewriter<'s> {
    /// The number of a frame's draft.
    fn draft(&mut self, frame: usize) -> usize {
        self.drafts.iter().position(|draft| draft.frame == frame).unwrap_or_else(|| {
            let mut function = self.scan.context.program.functions[self.scan.frames[frame].function].clone();
            function.is_indirect &= frame == BODY;
            self.drafts.push(Draft { frame, function, edits: HashMap::new() });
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
    fn on_entry(&mut self, value: Expr) -> Expr {
        let (local, read) = self.add_local(0, TypeId::INT, "");
        self.on_entry.push((local, value));
        read
    }

    fn code(&self, sum: &Sum) -> Expr {
        self.scan.code(sum, false, self.span)
    }

    fn output(&mut self, share: &Share<'s>) -> Output {
        let (key, ty) = (&self.scan.keys[share.key], share.array.ty);
        let name = self.scan.context.sources.text(share.array.span);
        let (local, array) = self.add_local(0, ty, name);
        let (mut route, mut layout) = (vec![array], None);
        let is_plain = share.shape == Shape::Slot && share.stride == Sum::constant(1) && share.start == Sum::default();
        if !is_plain {
            layout = Some(self.on_entry.len());
            let mut length = self.scan.code(&share.length, share.shape == Shape::Column, self.span);
            if share.shape == Shape::Block && length.as_constant().is_none() {
                length = length.wrap(|step| ExprKind::Unary(Unary::Abs, step), TypeId::INT);
            }
            self.on_entry(self.code(&share.stride));
            let start = self.on_entry(self.start(share, &length));
            self.on_entry(length.clone());
            if share.is_checked() {
                // Where it can, the check uses the body's own terms, so that they cancel those of the index.
                let start = if share.offsets.is_empty() { self.code(&share.start) } else { start };
                route.extend([self.first_index(share, start), length]);
            }
        }
        self.redirect(&share.owned, route, name);
        let mut windows = Vec::new();
        for window in &share.windows {
            let ((local, array), bounds) = (self.add_local(0, ty, name), self.on_entry.len());
            let start = self.on_entry(self.code(&window.start));
            let length = self.on_entry(binary(Binary::Max, self.code(&window.length), int(0, self.span)));
            let route = if window.access.index.sum.is_fixed() { vec![array] } else { vec![array, start, length] };
            self.redirect(&[window.access], route, name);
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
        let (key, program) = (&self.scan.keys[share.key], self.scan.context.program);
        let ty = self.drafts[0].function.locals[key.variable].ty;
        let mut first = as_int(Expr::new(ExprKind::Local(key.variable), ty, self.span));
        if let Some(order) = &key.order {
            let ty = program.types.element_of(order.ty).unwrap_or(TypeId::INT);
            first = Expr::new(ExprKind::Element(Box::new(order.clone()), Box::new(first)), ty, self.span);
        }
        if share.stride != Sum::constant(1) {
            first = binary(Binary::WrapMultiply, first, self.code(&share.stride));
        }
        if start.as_constant() == Some(0) { first } else { binary(Binary::WrapAdd, first, start) }
    }

    fn redirect(&mut self, accesses: &[&Access<'_>], route: Route, name: &str) {
        let mut routes = HashMap::from([(BODY, route)]);
        for access in accesses {
            let (route, draft) = (self.route_in(access.frame, &mut routes), self.draft(access.frame));
            self.drafts[draft].edits.insert(access.node, Edit::Access(route, name.to_owned()));
            // Any write that is left through these parameters is one of enclosing state, which the effects will find.
            for &(frame, parameter) in &access.array.parameters {
                let draft = self.draft(frame);
                let parameter = &mut self.drafts[draft].function.locals[parameter];
                if parameter.passing == Passing::Reference {
                    (parameter.is_written, parameter.is_returned) = (false, false);
                    parameter.name.clear();
                }
            }
        }
    }

    /// Hands a route down through the calls that lead to a frame.
    fn route_in(&mut self, frame: usize, routes: &mut HashMap<usize, Route>) -> Route {
        let Some((caller, call)) = self.scan.frames[frame].caller.filter(|_| !routes.contains_key(&frame)) else {
            return routes[&frame].clone();
        };
        let arguments = self.route_in(caller, routes);
        let (own, callers, mut route) = (self.draft(frame), self.draft(caller), Route::new());
        for (at, argument) in arguments.iter().enumerate() {
            let (parameter, read) = self.add_local(own, if at == 0 { argument.ty } else { TypeId::INT }, "");
            self.drafts[own].function.parameters.push(parameter);
            route.push(read);
        }
        if let Edit::Call(_, more) = self.drafts[callers].edits.entry(call).or_insert(Edit::Call(own, Vec::new())) {
            more.extend(arguments);
        }
        routes.insert(frame, route.clone());
        route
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
                    *callee = Callee::Function(FuncId::new(functions.len() + copy - 1));
                    arguments.extend(more);
                }
                (Some(Edit::Statement(outputs, on_entry)), ExprKind::Parallel(parallel)) => {
                    (parallel.outputs, parallel.on_entry) = (outputs, on_entry);
                }
                _ => {}
            }
        });
        self.function
    }
}
