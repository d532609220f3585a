//! Which lambdas may outlive the call that made them.
//!
//! Each lambda has its own type, so one escapes exactly if a value of its type goes anywhere but into a local, a
//! parameter or a call. As a `function<>` it is followed through the locals and parameters that hold it. A variable
//! that an escaping lambda captures by reference moves to the heap; any other is captured by its address.

use hashbrown::HashSet;

use super::implications::Implications;
use crate::diagnostic::{Code, Diagnostic};
use crate::id::{DispatchId, FuncId};
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Checked, DispatchKind, Expr, ExprKind, Function, LocalId, Stmt};
use crate::types::{ClassId, Passing, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Escapes(ClassId),
    /// The function value in this local may outlive the call.
    Leaks(FuncId, LocalId),
    /// This capture of a lambda's is a handle to the variable.
    CellField(ClassId, usize),
    Cell(FuncId, LocalId),
}

/// Where a value goes.
#[derive(Clone, Copy)]
enum Sink {
    Nowhere,
    Anywhere,
    /// Anywhere, if the fact holds.
    If(Fact),
}

struct Analysis<'c> {
    program: &'c Checked,
    id: FuncId,
    facts: Implications<Fact>,
    /// The parameters of tables for which the first target already stands for all.
    joined: HashSet<(DispatchId, usize)>,
}

pub fn find_escapes(program: &mut Checked) -> Vec<(FuncId, Diagnostic)> {
    let mut mistakes = Vec::new();
    for (class, at) in captures_in_cells(program) {
        let lambda = &program.lambdas[&class];
        let (parent, source) = (&mut program.functions[lambda.parent], lambda.sources[at]);
        let local = &mut parent.locals[source];
        if local.passing == Passing::Value {
            local.is_cell = true;
        } else if !parent.captures.contains(&source) {
            let message = format!("this lambda holds the reference '{}', so it may not outlive the call", local.name);
            let hint = match local.name.as_str() {
                "this" => {
                    "capture a handle, as in shared_ptr<Self> me = this, or copies of the fields that it needs".into()
                }
                name => format!("capture a copy: [{name}]"),
            };
            mistakes.push((
                lambda.parent,
                Code::InvalidCapture.error(program.types.classes[class].span, message).hint(hint),
            ));
        }
        program.types.classes[class].fields[at].ty = program.types.intern(Type::Shared(local.ty));
        program.types.classes[class].fields[at].is_cell = true;
    }
    mistakes
}

/// The captures that must be handles to their variables, each as its lambda and its place among the lambda's fields.
fn captures_in_cells(program: &Checked) -> Vec<(ClassId, usize)> {
    if program.lambdas.values().all(|lambda| lambda.sources.is_empty()) {
        return Vec::new();
    }
    let mut analysis = Analysis { program, id: program.main, facts: Implications::new(), joined: HashSet::new() };
    for (id, function) in program.functions.entries() {
        analysis.id = id;
        analysis.function(function);
    }
    let field = |fact| if let Fact::CellField(class, at) = fact { Some((class, at)) } else { None };
    let mut found: Vec<_> = analysis.facts.holding().filter_map(field).collect();
    found.sort_unstable();
    found
}

impl Analysis<'_> {
    fn function(&mut self, function: &Function) {
        if let Some((class, lambda)) = self.program.lambda_of(function) {
            for (at, (&local, &source)) in function.captures.iter().zip(&lambda.sources).enumerate() {
                self.facts.add(Some(Fact::Cell(self.id, local)), Fact::CellField(class, at));
                self.facts.add(Some(Fact::Leaks(self.id, local)), Fact::Leaks(lambda.parent, source));
            }
        }
        if function.coroutine.is_some() {
            function.parameters.iter().for_each(|&parameter| self.local(parameter, Sink::Anywhere));
            self.share_across_yields(function);
        }
        function.body.iter().flatten().for_each(|statement| self.node(Node::Stmt(statement), Sink::Anywhere));
    }

    /// A suspended coroutine should hold no address, since none can be saved. So a lambda that is in one of its locals at
    /// a `yield` shares the variables that it captures, even if it never escapes.
    fn share_across_yields(&mut self, function: &Function) {
        let (types, mut held) = (&self.program.types, Vec::new());
        let is_callable = |ty| {
            matches!(types[ty], Type::Function(_))
                || types.class_of(ty).is_some_and(|class| self.program.lambdas.contains_key(&class))
        };
        let mut before_yields = 0;
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| match node {
            Node::Stmt(Stmt::Let(_, value)) if is_callable(value.ty) => held.push(value),
            Node::Stmt(Stmt::Yield(..)) => before_yields = held.len(),
            _ => {}
        });
        for value in &held[..before_yields] {
            Node::Expr(value).walk(&mut |node| {
                let Node::Expr(Expr { kind: ExprKind::Lambda(captures), ty, .. }) = node else { return };
                let Some(class) = types.class_of(*ty) else { return };
                for (at, &(source, passing)) in captures.iter().enumerate() {
                    if passing == Passing::Reference && function.locals[source].passing == Passing::Value {
                        self.facts.add(None, Fact::CellField(class, at));
                    }
                }
            });
        }
    }

    fn send(&mut self, sink: Sink, fact: Fact) {
        match sink {
            Sink::Nowhere => {}
            Sink::Anywhere => self.facts.add(None, fact),
            Sink::If(cause) => self.facts.add(Some(cause), fact),
        }
    }

    fn local(&mut self, local: LocalId, sink: Sink) {
        let types = &self.program.types;
        match types[self.program.functions[self.id].locals[local].ty] {
            Type::Function(_) => self.send(sink, Fact::Leaks(self.id, local)),
            Type::Object(class) if self.program.lambdas.contains_key(&class) => self.send(sink, Fact::Escapes(class)),
            _ => {}
        }
    }

    fn expr(&mut self, expr: &Expr, sink: Sink) {
        self.node(Node::Expr(expr), sink);
    }

    fn node(&mut self, node: Node<'_>, sink: Sink) {
        let program = self.program;
        let expr = match node {
            Node::Stmt(Stmt::Let(local, value)) => return self.expr(value, Sink::If(Fact::Leaks(self.id, *local))),
            Node::Stmt(Stmt::Expr(value)) => return self.expr(value, Sink::Nowhere),
            Node::Stmt(_) => return node.children(&mut |child| self.node(child, Sink::Anywhere)),
            Node::Expr(expr) => expr,
        };
        let lambda = program.types.class_of(expr.ty).filter(|class| self.program.lambdas.contains_key(class));
        if let Some(class) = lambda {
            self.send(sink, Fact::Escapes(class));
        }
        match &expr.kind {
            ExprKind::Local(local) => self.local(*local, sink),
            ExprKind::Lambda(captures) if let Some(class) = lambda => self.captures(class, captures),
            ExprKind::With(local, value, body) => {
                // The body may give the local as its value, which the body's own sink accounts for.
                self.expr(value, Sink::If(Fact::Leaks(self.id, *local)));
                self.expr(body, sink);
            }
            ExprKind::Allocate(inner) if matches!(program.types[expr.ty], Type::Function(_)) => self.expr(inner, sink),
            ExprKind::Retype(_) | ExprKind::Conditional(..) => node.children(&mut |child| self.node(child, sink)),
            ExprKind::Builtin(Builtin::Identity | Builtin::Equal, _) => {
                node.children(&mut |child| self.node(child, Sink::Nowhere))
            }
            ExprKind::Call(callee, arguments, _) => self.call(*callee, arguments),
            _ => node.children(&mut |child| self.node(child, Sink::Anywhere)),
        }
    }

    fn captures(&mut self, class: ClassId, captures: &[(LocalId, Passing)]) {
        let escapes = Fact::Escapes(class);
        for (at, &(source, passing)) in captures.iter().enumerate() {
            self.local(source, Sink::If(escapes));
            if passing == Passing::Reference {
                self.facts.add(Some(escapes), Fact::CellField(class, at));
                self.facts.add(Some(Fact::CellField(class, at)), Fact::Cell(self.id, source));
            }
        }
    }

    fn call(&mut self, callee: Callee, arguments: &[Expr]) {
        let program = self.program;
        for (at, argument) in arguments.iter().enumerate() {
            let sink = match callee {
                Callee::Function(id) => {
                    program.functions[id].parameters.get(at).map_or(Sink::Nowhere, |&to| Sink::If(Fact::Leaks(id, to)))
                }
                // The host may hold a function value, but can only look at a lambda of any other type.
                Callee::Host(_) if matches!(program.types[argument.ty], Type::Function(_)) => Sink::Anywhere,
                Callee::Host(_) => Sink::Nowhere,
                Callee::Dispatch(table) => match program.dispatches[table].kind {
                    DispatchKind::Callable if at == 0 => Sink::Nowhere,
                    DispatchKind::Override if let Some(&(_, first)) = program.dispatches[table].targets.first() => {
                        let leaks =
                            |id: FuncId| program.functions[id].parameters.get(at).map(|&to| Fact::Leaks(id, to));
                        let Some(any) = leaks(first) else { continue };
                        if self.joined.insert((table, at)) {
                            program.dispatches[table]
                                .targets
                                .iter()
                                .for_each(|target| self.facts.add(leaks(target.1), any));
                        }
                        Sink::If(any)
                    }
                    _ => Sink::Anywhere,
                },
            };
            self.expr(argument, sink);
        }
    }
}
