//! Finds the assignments of the form `a = add(a, x)` in a function, and what stands around each.
//!
//! Nodes are numbered in the order of evaluation, so that "after the `try`" is a comparison of two numbers.

use hashbrown::HashMap;

use crate::id::{FuncId, GlobalId};
use crate::stack::with_room;
use crate::typed::visit::Node;
use crate::typed::{Callee, Checked, Expr, ExprKind, Function, Local, LocalId, Stmt};
use crate::types::Passing;

#[derive(Clone, Copy)]
pub enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

pub struct Site<'p> {
    pub function: FuncId,
    pub variable: Variable,
    pub call: &'p Expr,
    pub callee: FuncId,
    pub arguments: &'p [Expr],
    /// The argument that is the target, and its parameter.
    pub argument: &'p Expr,
    pub parameter: LocalId,
    /// Another argument is passed in place, and may be a name for the target.
    pub passes_reference: bool,
    pub is_in_loop: bool,
    pub is_in_try: bool,
    /// It is in a `try` after which its local may be used, by its name or through a reference.
    pub is_read_after_catch: bool,
}

/// Where a local is declared, and where it is last named.
#[derive(Clone, Copy, Default)]
struct Uses {
    declared: usize,
    last: usize,
    /// It is named in what a `T&` is bound to.
    has_alias: bool,
}

/// The body of a `try`.
#[derive(Clone, Copy)]
struct Guarded {
    end: usize,
    /// Where the innermost loop around it starts, or 0.
    loop_start: usize,
}

/// What stands around a node.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// Where the innermost loop starts, or 0.
    loop_start: usize,
    /// The number of the innermost `try`.
    guarded: Option<usize>,
    is_bound: bool,
}

struct Finder<'p> {
    program: &'p Checked,
    id: FuncId,
    position: usize,
    uses: HashMap<LocalId, Uses>,
    tries: Vec<Guarded>,
    found: Vec<(Site<'p>, Option<usize>)>,
}

/// Whether two expressions are one variable, or the same field of one.
pub fn is_same_place(one: &Expr, other: &Expr) -> bool {
    one.path().count() == other.path().count()
        && one.path().zip(other.path()).all(|(one, other)| match (&one.kind, &other.kind) {
            (ExprKind::Local(one), ExprKind::Local(other)) => one == other,
            (ExprKind::Global(one), ExprKind::Global(other)) => one == other,
            (ExprKind::Field(_, one), ExprKind::Field(_, other)) => one == other,
            _ => false,
        })
}

pub fn sites_in(program: &Checked, id: FuncId) -> Vec<Site<'_>> {
    let mut finder = Finder { program, id, position: 0, uses: HashMap::new(), tries: Vec::new(), found: Vec::new() };
    finder.statements(program.functions[id].body.as_deref().unwrap_or_default(), Surroundings::default());
    let mut sites = Vec::new();
    for (mut site, guarded) in finder.found {
        if let (Variable::Local(local), Some(guarded)) = (site.variable, guarded) {
            let (uses, guarded) = (finder.uses[&local], finder.tries[guarded]);
            let is_outside_loop = guarded.loop_start > uses.declared;
            site.is_read_after_catch = uses.last > guarded.end || is_outside_loop || uses.has_alias;
        }
        sites.push(site);
    }
    sites
}

impl<'p> Finder<'p> {
    fn statements(&mut self, statements: &'p [Stmt], around: Surroundings) {
        statements.iter().for_each(|statement| self.node(Node::Stmt(statement), around));
    }

    fn node(&mut self, node: Node<'p>, mut around: Surroundings) {
        self.position += 1;
        let function = &self.program.functions[self.id];
        let is_reference = |local: &LocalId| function.locals[*local].passing == Passing::Reference;
        match node {
            Node::Stmt(Stmt::Try { body, handler, .. }) => {
                let number = self.tries.len();
                self.tries.push(Guarded { end: 0, loop_start: around.loop_start });
                with_room(|| self.statements(body, Surroundings { guarded: Some(number), ..around }));
                self.tries[number].end = self.position;
                return with_room(|| self.statements(handler, around));
            }
            Node::Stmt(Stmt::Let(local, _)) => {
                self.uses.entry(*local).or_default().declared = self.position;
                around.is_bound |= is_reference(local);
            }
            Node::Stmt(Stmt::Loop(_)) => around.loop_start = self.position,
            Node::Stmt(Stmt::Each(each)) => {
                around.loop_start = self.position;
                if is_reference(&each.element) {
                    self.node(Node::Expr(&each.range), Surroundings { is_bound: true, ..around });
                }
            }
            Node::Stmt(_) => {}
            Node::Expr(expr) => match &expr.kind {
                ExprKind::With(local, ..) => around.is_bound |= is_reference(local),
                ExprKind::Local(local) => self.note_use(*local, around),
                ExprKind::Lambda(captures) => captures.iter().for_each(|capture| self.note_use(capture.0, around)),
                // A body can assign only to its own variables, which no `catch` outside it can read.
                ExprKind::Parallel(_) => (around.loop_start, around.guarded) = (self.position, None),
                ExprKind::Assign(target, value) => {
                    let site = self.site(target, value, around);
                    self.found.extend(site.map(|site| (site, around.guarded)));
                }
                _ => {}
            },
        }
        node.children(&mut |child| self.node(child, around));
    }

    fn note_use(&mut self, local: LocalId, around: Surroundings) {
        let uses = self.uses.entry(local).or_default();
        uses.last = self.position;
        uses.has_alias |= around.is_bound;
    }

    fn site(&self, target: &'p Expr, call: &'p Expr, around: Surroundings) -> Option<Site<'p>> {
        let ExprKind::Call(Callee::Function(callee), arguments, _) = &call.kind else { return None };
        let (types, function) = (&self.program.types, &self.program.functions[*callee]);
        let variable = match target.root().kind {
            ExprKind::Local(local) => Variable::Local(local),
            ExprKind::Global(global) => Variable::Global(global),
            _ => return None,
        };
        let mut pairs = arguments.iter().zip(&function.parameters);
        let passes_reference = pairs.clone().any(|(_, &parameter)| match function.locals[parameter].passing {
            Passing::Reference => true,
            Passing::ConstReference => types.traits(function.locals[parameter].ty).has_destructor,
            Passing::Value => false,
        });
        let (argument, &parameter) = pairs.rfind(|&(argument, &parameter)| {
            types.traits(target.ty).is_counted && takes_over(function, parameter) && is_same_place(argument, target)
        })?;
        Some(Site {
            function: self.id,
            variable,
            call,
            callee: *callee,
            arguments,
            argument,
            parameter,
            passes_reference,
            is_in_loop: around.loop_start > 0,
            is_in_try: around.guarded.is_some(),
            is_read_after_catch: false,
        })
    }
}

fn takes_over(function: &Function, parameter: LocalId) -> bool {
    function.locals[parameter].passing == Passing::Value && wants_own_copy(function, &function.locals[parameter])
}

/// A function that changes its own copy of an argument takes that over, so that a temporary need not be copied again.
pub fn wants_own_copy(function: &Function, parameter: &Local) -> bool {
    !function.is_indirect && (parameter.is_written || parameter.is_cell || function.coroutine.is_some())
}
