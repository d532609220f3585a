//! Whether the body of a loop leaves its bound alone.
//!
//! This goes by types and names, on the typed tree: two places may be one if they have one type, unless they are
//! different variables or fields. It errs toward "may change", which only makes a loop pay round by round.

use hashbrown::{HashMap, HashSet};

use crate::id::{FuncId, GlobalId};
use crate::interface::{HostEffect, HostType, Interface};
use crate::stack::with_room;
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Checked, Expr, ExprKind, Function, LocalId, Stmt};
use crate::types::{Passing, TypeId};

/// The last step to a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Local(LocalId),
    Global(GlobalId),
    Field(TypeId, usize),
    Element,
    /// A reference or a handle leads to it.
    Unknown,
}

/// Keeps what each function writes.
pub struct Writes<'p> {
    program: &'p Checked,
    interface: &'p Interface,
    of_functions: HashMap<FuncId, Written<'p>>,
}

/// The places that some code may write.
#[derive(Clone)]
pub struct Written<'p> {
    program: &'p Checked,
    places: HashSet<(TypeId, Name)>,
    /// It may run code that is not known, which can write whatever is not a local.
    is_open: bool,
}

impl<'p> Writes<'p> {
    pub fn new(program: &'p Checked, interface: &'p Interface) -> Self {
        Self { program, interface, of_functions: HashMap::new() }
    }

    pub fn of_statements(&mut self, function: &Function, statements: &[Stmt]) -> Written<'p> {
        let (program, types) = (self.program, &self.program.types);
        let mut written = Written { program, places: HashSet::new(), is_open: types.has_destructors() };
        // A compound assignment writes its target through such a local.
        let mut stand_ins = HashSet::new();
        let is_writer = |local: LocalId| function.locals[local].passing == Passing::Reference;
        let may_have_methods = |value: &Expr| !types.is_scalar(value.ty) && value.ty != TypeId::STRING;
        walk(statements, &mut |node| match node {
            Node::Stmt(Stmt::Let(local, place)) if is_writer(*local) => written.add(function, place),
            Node::Stmt(_) => {}
            Node::Expr(expr) => match &expr.kind {
                ExprKind::With(local, place, _) if is_writer(*local) => written.add(function, place),
                ExprKind::Update(update) => {
                    stand_ins.insert(update.place);
                    written.add(function, &update.target);
                }
                ExprKind::Assign(place, _) => match place.kind {
                    ExprKind::Local(local) if stand_ins.contains(&local) => {}
                    _ => written.add(function, place),
                },
                ExprKind::Builtin(builtin, operands) => {
                    operands[..builtin.written()].iter().for_each(|place| written.add(function, place));
                    let shows = matches!(builtin, Builtin::Equal | Builtin::Append);
                    written.is_open |= shows && operands.iter().any(may_have_methods);
                }
                ExprKind::Join(parts) => written.is_open |= parts.iter().any(|part| may_have_methods(&part.0)),
                ExprKind::Call(callee, arguments, _) => self.add_call(&mut written, function, *callee, arguments),
                ExprKind::DynamicBinary { .. } | ExprKind::DynamicUnary { .. } => written.is_open = true,
                // A write to an entry that is missing adds it.
                ExprKind::Entry { map, .. } => written.add(function, map),
                _ => {}
            },
        });
        written
    }

    fn add_call(&mut self, written: &mut Written<'p>, function: &Function, callee: Callee, arguments: &[Expr]) {
        for (at, argument) in arguments.iter().enumerate() {
            let passing = match callee {
                Callee::Function(callee) => {
                    let callee = &self.program.functions[callee];
                    callee.locals[callee.parameters[at]].passing
                }
                Callee::Dispatch(table) => self.program.dispatches[table].parameters[at].1,
                Callee::Host(host) => self.interface.functions[host].parameters[at].1,
            };
            if passing == Passing::Reference {
                written.add(function, argument);
            }
        }
        match callee {
            Callee::Function(callee) => {
                let inside = self.of_function(callee);
                written.places.extend(&inside.places);
                written.is_open |= inside.is_open;
            }
            Callee::Dispatch(_) => written.is_open = true,
            Callee::Host(host) => {
                let host = &self.interface.functions[host];
                let takes_anything = host.parameters.iter().any(|parameter| parameter.0 == HostType::Any);
                written.is_open |=
                    host.effect == HostEffect::Reentrant || takes_anything || host.result == HostType::Any;
            }
        }
    }

    fn of_function(&mut self, id: FuncId) -> &Written<'p> {
        if !self.of_functions.contains_key(&id) {
            // A recursive call finds this.
            self.of_functions.insert(id, Written { program: self.program, places: HashSet::new(), is_open: true });
            let function = &self.program.functions[id];
            let mut written = with_room(|| self.of_statements(function, function.body.as_deref().unwrap_or_default()));
            written.places.retain(|place| !matches!(place.1, Name::Local(_)));
            self.of_functions.insert(id, written);
        }
        &self.of_functions[&id]
    }
}

impl Written<'_> {
    fn identify(&self, function: &Function, place: &Expr) -> (TypeId, Name) {
        let types = &self.program.types;
        let name = match &place.kind {
            ExprKind::Local(local) if function.locals[*local].passing == Passing::Value => Name::Local(*local),
            ExprKind::Global(global) => Name::Global(*global),
            ExprKind::Field(object, index) => Name::Field(types.family(object.ty), *index),
            ExprKind::Element(..) => Name::Element,
            _ => Name::Unknown,
        };
        (types.family(place.ty.as_read()), name)
    }

    fn add(&mut self, function: &Function, place: &Expr) {
        self.places.insert(self.identify(function, place));
        // A `var` may stand for a place of any type.
        self.is_open |= place.path().any(|step| step.ty == TypeId::VAR);
    }

    /// Adds the counter of the loop, and tells whether only the loop's step writes that.
    pub fn add_counter(&mut self, counter: LocalId) -> bool {
        self.places.insert((TypeId::INT, Name::Local(counter)))
    }

    /// Whether an expression has no effect, and has the same value after the code as before.
    pub fn leaves(&self, function: &Function, expr: &Expr) -> bool {
        let mut is_left = true;
        Node::Expr(expr).walk(&mut |node| {
            use ExprKind::*;
            let Node::Expr(part) = node else { return };
            is_left &= match part.kind {
                Constant(_) | Unary(..) | Binary(..) | Builtin(self::Builtin::Length, _) => true,
                Global(global) if self.program.globals[global].is_const => true,
                Local(local) if self.is_fixed(function, local) => true,
                Local(_) | Global(_) | Field(..) | Element(..) | Deref(_) | Open(_) => !self.may_write(function, part),
                _ => false,
            };
        });
        is_left
    }

    fn is_fixed(&self, function: &Function, local: LocalId) -> bool {
        let local = &function.locals[local];
        local.passing == Passing::Value && !local.is_written && !local.is_captured
    }

    fn may_write(&self, function: &Function, place: &Expr) -> bool {
        let (ty, name) = self.identify(function, place);
        let may_be_it = |&(other_ty, other): &(TypeId, Name)| {
            other_ty == ty && (other == name || other == Name::Unknown || name == Name::Unknown)
        };
        self.is_open || self.places.iter().any(may_be_it)
    }
}
