//! Globals, and which uses of one might come before its declaration has run.
//!
//! Top-level statements run in order, so a function needs no check for a global that is declared before the first
//! top-level statement that can reach the function.

use hashbrown::HashSet;
use hashbrown::hash_map::Entry;

use super::Lowerer;
use crate::id::Table;
use crate::interface::{HostEffect, HostType, Interface};
use crate::ir::{DispatchId, FuncId, GlobalId, Need, Needs, Op, Primitive, Value};
use crate::typed::visit::{Node, walk};
use crate::typed::{Callee, Checked, Expr, ExprKind, Stmt};
use crate::types::TypeId;

const NEVER: usize = usize::MAX;

pub struct Readiness {
    /// For each function and each global, the number of a top-level statement.
    first_reached: Table<FuncId, usize>,
    declared: Table<GlobalId, usize>,
    pub is_defined: Table<GlobalId, bool>,
    main: FuncId,
    current: FuncId,
}

impl Readiness {
    pub fn new(program: &Checked, interface: &Interface) -> Self {
        let mut first_reached = Table::filled(program.functions.len(), NEVER);
        let mut declared = Table::filled(program.globals.len(), NEVER);
        let mut pending: Vec<FuncId> = hooks(program).collect();
        let mut listed = HashSet::new();
        for (number, statement) in program.functions[program.main].body.iter().flatten().enumerate() {
            Node::Stmt(statement).walk(&mut |node| match node {
                Node::Stmt(Stmt::Define(global, _)) => declared[*global] = number,
                _ => pending.extend(callees(program, interface, node, &mut listed)),
            });
            while let Some(function) = pending.pop() {
                if first_reached[function] == NEVER {
                    first_reached[function] = number;
                    let body = program.functions[function].body.as_deref().unwrap_or_default();
                    walk(body, &mut |node| pending.extend(callees(program, interface, node, &mut listed)));
                }
            }
        }
        Self {
            first_reached,
            declared,
            is_defined: Table::filled(program.globals.len(), false),
            main: program.main,
            current: program.main,
        }
    }

    pub fn enter(&mut self, function: FuncId) {
        self.current = function;
    }
}

/// The machine may call these at any time.
fn hooks(program: &Checked) -> impl Iterator<Item = FuncId> {
    let hooks = program.types.classes.iter().map(|class| class.hooks);
    hooks.flat_map(|hooks| [hooks.destructor, hooks.display, hooks.equals]).flatten()
}

/// Hooks are left out: since they may run at any time, they check each global that they use.
pub fn needs(program: &Checked, interface: &Interface) -> Needs {
    let body = |function: FuncId| program.functions[function].body.iter().flatten().map(Node::Stmt);
    let mut values = Table::filled(program.globals.len(), None);
    for statement in body(program.main) {
        // The globals of a pattern take their values out of one local.
        let mut whole = None;
        statement.walk(&mut |node| match node {
            Node::Stmt(Stmt::Let(_, value)) => _ = whole.get_or_insert(value),
            Node::Stmt(Stmt::Define(global, value)) => values[*global] = Some(Node::Expr(whole.unwrap_or(value))),
            _ => {}
        });
    }
    let fields = program.types.classes.iter().flat_map(|class| &class.fields);
    let mut pending: Vec<_> = fields.filter_map(|field| field.initializer).map(Need::Function).collect();
    let mut needs = Needs::default();
    while let Some(need) = pending.pop() {
        let Entry::Vacant(entry) = needs.0.entry(need) else { continue };
        let (named, mut listed) = (entry.insert(HashSet::new()), HashSet::new());
        let code: Vec<_> = match need {
            Need::Function(function) => body(function).collect(),
            Need::Field(_) => Vec::new(),
            Need::Global(global) => values[global].into_iter().collect(),
        };
        for code in code {
            code.walk(&mut |node| match node {
                Node::Expr(&Expr { kind: ExprKind::Global(global), .. }) | Node::Stmt(&Stmt::Define(global, _)) => {
                    named.insert(Need::Global(global));
                }
                Node::Expr(Expr { kind: ExprKind::Field(object, index), .. }) => {
                    let levels = program.types.class_of(object.ty).into_iter().flat_map(|id| program.types.lineage(id));
                    let fields = levels.filter_map(|level| program.types.classes[level].fields.get(*index));
                    named.extend(fields.filter_map(|field| field.initializer).map(Need::Field));
                }
                _ => named.extend(callees(program, interface, node, &mut listed).into_iter().map(Need::Function)),
            });
        }
        pending.extend(named.iter());
    }
    needs
}

/// The functions that a node may call, less those of the tables that have been `listed` before.
fn callees(program: &Checked, interface: &Interface, node: Node<'_>, listed: &mut HashSet<DispatchId>) -> Vec<FuncId> {
    let Node::Expr(expr) = node else { return Vec::new() };
    let (mut functions, tables) = match expr.kind {
        ExprKind::Call(Callee::Function(function), ..) => return vec![function],
        ExprKind::Call(Callee::Host(host), ..) if interface.functions[host].effect == HostEffect::Reentrant => {
            (program.exports.clone(), program.dispatches.ids().collect())
        }
        ExprKind::Call(Callee::Host(host), ..) if interface.functions[host].result == HostType::Any => {
            return program.types.initializers_in(expr.ty).into_iter().map(|(initializer, _)| initializer).collect();
        }
        ExprKind::Call(Callee::Dispatch(table), ..)
        | ExprKind::DynamicBinary { methods: table, .. }
        | ExprKind::DynamicUnary { methods: table, .. } => (Vec::new(), vec![table]),
        _ => return Vec::new(),
    };
    for table in tables.into_iter().filter(|&table| listed.insert(table)) {
        functions.extend(program.targets(Callee::Dispatch(table)));
        // A coroutine that a reload has kept is resumed without having been called.
        functions.extend(&program.dispatches[table].coroutines);
    }
    functions
}

impl<'p> Lowerer<'p> {
    pub(super) fn global(&mut self, global: GlobalId) -> Value {
        let (ready, ty) = (&self.readiness, self.program.globals[global].ty);
        // A global that can run a destructor is dropped while other destructors still run.
        let is_dropped_early = self.types().traits(ty).has_destructor || self.types().traits(ty).has_links;
        let has_destructors = self.types().has_destructors();
        let is_ready = match ready.current == ready.main {
            true => ready.is_defined[global],
            false => {
                ready.declared[global] < ready.first_reached[ready.current] && !(is_dropped_early && has_destructors)
            }
        };
        if !is_ready {
            self.emit(Op::CheckGlobal(global), &[], TypeId::VOID);
        }
        self.emit(Op::Global(global), &[], ty)
    }

    pub(super) fn define_global(&mut self, global: GlobalId, value: &'p Expr) {
        self.initialize_if_due(global, value);
        self.module.definitions.push(global);
        let mut is_literal = true;
        Node::Expr(value).walk(&mut |node| {
            use ExprKind::{Allocate, Call, Global, Parallel};
            is_literal &=
                !matches!(node, Node::Expr(Expr { kind: Call(..) | Global(_) | Allocate(_) | Parallel(_), .. }));
        });
        if is_literal {
            self.module.literals.insert(global);
        }
    }

    pub(super) fn is_due(&mut self, global: GlobalId) -> Value {
        let number = self.int(global.0.into());
        self.primitive(Primitive::IsDue, &[number], TypeId::BOOL)
    }

    pub(super) fn initialize_if_due(&mut self, global: GlobalId, value: &'p Expr) {
        let address = self.emit(Op::Global(global), &[], self.program.globals[global].ty);
        let is_due = self.is_due(global);
        self.when(is_due, |lowerer| {
            lowerer.mark_point(lowerer.program.globals[global].span);
            lowerer.scoped(|lowerer| {
                lowerer.init(value, address);
                lowerer.emit(Op::DefineGlobal(global), &[], TypeId::VOID);
            });
        });
        self.readiness.is_defined[global] = true;
    }
}
