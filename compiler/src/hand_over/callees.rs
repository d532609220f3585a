//! What a callee can do while its caller's variable is empty. Each answer errs toward "anything".

use hashbrown::{HashMap, HashSet};

use crate::id::{FuncId, GlobalId};
use crate::interface::{HostEffect, Interface};
use crate::stack::with_room;
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Checked, Expr, ExprKind, Function, LocalId, Stmt, Write, writes};
use crate::types::{Passing, TypeId};

pub struct Callees<'p> {
    program: &'p Checked,
    interface: &'p Interface,
    harmless: HashMap<FuncId, bool>,
}

fn body_of(function: &Function) -> &[Stmt] {
    function.body.as_deref().unwrap_or_default()
}

impl<'p> Callees<'p> {
    pub fn new(program: &'p Checked, interface: &'p Interface) -> Self {
        Self { program, interface, harmless: HashMap::new() }
    }

    /// Whether a global may be named during a call, or while an error of the call's is on its way up.
    pub fn may_name(&mut self, callee: FuncId, global: GlobalId) -> bool {
        let (program, interface) = (self.program, self.interface);
        // The machine calls these by itself.
        let hooks = program.types.classes.iter().map(|class| class.hooks);
        let hooks = hooks.flat_map(|hooks| [hooks.destructor, hooks.display, hooks.equals]).flatten();
        let mut pending: Vec<_> = hooks.chain([callee]).collect();
        let (mut seen, mut may) = (HashSet::<FuncId>::from_iter(pending.iter().copied()), false);
        while let Some(function) = pending.pop().filter(|_| !may) {
            walk(body_of(&program.functions[function]), &mut |node| {
                let Node::Expr(expr) = node else { return };
                let next = match expr.kind {
                    ExprKind::Global(named) => return may |= named == global,
                    ExprKind::Call(Callee::Host(host), ..) => {
                        return may |= interface.functions[host].effect == HostEffect::Reentrant;
                    }
                    ExprKind::Call(next, ..) => next,
                    ExprKind::DynamicBinary { methods, .. } | ExprKind::DynamicUnary { methods, .. } => {
                        Callee::Dispatch(methods)
                    }
                    _ => return,
                };
                let coroutines = match next {
                    Callee::Dispatch(table) => &program.dispatches[table].coroutines[..],
                    _ => &[],
                };
                let targets = program.targets(next).chain(coroutines.iter().copied());
                pending.extend(targets.filter(|&target| seen.insert(target)));
            });
        }
        may
    }

    /// Whether a function raises no error that can be caught, and touches nothing but its arguments and its locals.
    pub fn is_harmless(&mut self, id: FuncId) -> bool {
        if let Some(&known) = self.harmless.get(&id) {
            return known;
        }
        // A recursive call finds this.
        self.harmless.insert(id, false);
        let function = &self.program.functions[id];
        let is_harmless = function.body.is_some()
            && function.captures.is_empty()
            && function.coroutine.is_none()
            && body_of(function).iter().all(|statement| self.is_all_harmless(function, Node::Stmt(statement)));
        self.harmless.insert(id, is_harmless);
        is_harmless
    }

    fn is_all_harmless(&mut self, function: &Function, mut node: Node<'p>) -> bool {
        let mut is_harmless = self.is_node_harmless(function, node);
        // Only reading a missing key raises.
        if let Node::Expr(Expr { kind: ExprKind::Assign(target, value), .. }) = node
            && let ExprKind::Entry { .. } = target.kind
        {
            is_harmless &= self.is_all_harmless(function, Node::Expr(value));
            node = Node::Expr(target);
        }
        node.children(&mut |child| is_harmless = is_harmless && self.is_all_harmless(function, child));
        is_harmless
    }

    /// None of these makes a reference into a container, so no `push` among them can find its array pinned.
    fn is_node_harmless(&mut self, function: &Function, node: Node<'p>) -> bool {
        use ExprKind::*;
        let types = &self.program.types;
        let expr = match node {
            Node::Stmt(Stmt::Throw(..) | Stmt::Try { .. } | Stmt::Yield(..) | Stmt::Define(..)) => return false,
            Node::Stmt(Stmt::Each(each)) => {
                let is_copy = function.locals[each.element].passing != Passing::Reference;
                return is_copy && each.cut.is_none() && types.is_container(each.range.ty);
            }
            Node::Stmt(_) => return true,
            Node::Expr(expr) => expr,
        };
        match &expr.kind {
            Constant(_) | Text(_) | List(_) | Local(_) | Conditional(..) | Update(_) | With(..) => true,
            Build { .. } | Unfinished | Allocate(_) | Retype(_) => true,
            // A `var&` may stand for a place of another type.
            Assign(target, _) => !self.program.is_wide(target, &function.locals),
            Field(object, _) => types.optional_value(object.ty).is_none() && types.members(object.ty).is_none(),
            Unary(operation, _) => !operation.can_raise(),
            Binary(operation, _, right) | Reversed(operation, right, _) => !operation.can_raise(right.as_constant()),
            Join(parts) => parts.iter().all(|(part, spec)| spec.is_none() && is_shown_plainly(self.program, part)),
            ExprKind::Builtin(self::Builtin::Append, arguments) => {
                arguments.iter().all(|argument| is_shown_plainly(self.program, argument))
            }
            ExprKind::Builtin(builtin, _) => {
                use self::Builtin::*;
                matches!(builtin, Length | Push | Clear | Contains | Erase | Identity)
            }
            &Call(Callee::Function(callee), ..) => with_room(|| self.is_harmless(callee)),
            _ => false,
        }
    }

    /// Whether a function always returns its parameter, with all that was in it.
    pub fn gives_all_back(&mut self, id: FuncId, parameter: LocalId) -> bool {
        let (program, function) = (self.program, &self.program.functions[id]);
        let is_parameter = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if local == parameter);
        let mut keeps_all = self.is_harmless(id);
        walk(body_of(function), &mut |node| match node {
            Node::Stmt(Stmt::Return(value, _)) => keeps_all &= value.as_ref().is_some_and(is_parameter),
            Node::Expr(Expr { kind: ExprKind::Builtin(Builtin::Push, _), .. }) => {}
            _ => {
                let may_let_go = |&(place, write): &(&Expr, Write)| {
                    is_parameter(place.root())
                        && program.types.traits(place.ty).has_links
                        && program.does_write(self.interface, function, write)
                };
                keeps_all &= !writes(node).iter().any(may_let_go);
            }
        });
        keeps_all
    }
}

/// Whether making a value's text runs no script code.
fn is_shown_plainly(program: &Checked, value: &Expr) -> bool {
    value.ty == TypeId::STRING || program.types.is_scalar(value.ty)
}
