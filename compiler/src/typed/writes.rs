//! The one answer to "what does this node write?".
//!
//! Whether a reference writes its place depends on what is done with it. The checker gathers those conditions from
//! here and solves them, which sets each local's `is_written`. Later stages ask here again, with that solution in hand.
//! The effects then see the same answer, as the stores and the unsharing that lowering has emitted for it.

use smallvec::{SmallVec, smallvec};

use super::visit::Node;
use super::{Callee, Checked, DispatchKind, Expr, ExprKind, Function, LocalId, Space, Stmt};
use crate::interface::Interface;
use crate::types::Passing;

/// How a node may write a place.
#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Assigned,
    /// It is read and then assigned, as by `+=`.
    Updated,
    /// An operation of the language's may change any part of it, as `push` does.
    Changed,
    /// This local is bound to it, or to each of its elements.
    Bound(LocalId),
    /// It is the argument at this position.
    Passed(Callee, usize),
}

/// The places that a node itself may write, leaving out the nodes inside it.
pub fn writes(node: Node<'_>) -> SmallVec<[(&Expr, Write); 4]> {
    match node {
        Node::Stmt(Stmt::Let(local, place)) => smallvec![(place, Write::Bound(*local))],
        Node::Stmt(Stmt::Each(each)) => smallvec![(&each.range, Write::Bound(each.element))],
        Node::Stmt(_) => SmallVec::new(),
        Node::Expr(expr) => match &expr.kind {
            ExprKind::Assign(target, _) => smallvec![(&**target, Write::Assigned)],
            ExprKind::With(local, place, _) => smallvec![(&**place, Write::Bound(*local))],
            ExprKind::Update(update) => smallvec![(&update.target, Write::Updated)],
            ExprKind::Builtin(builtin, arguments) => {
                arguments[..builtin.written()].iter().map(|place| (place, Write::Changed)).collect()
            }
            ExprKind::Call(callee, arguments, _) => {
                arguments.iter().enumerate().map(|(at, place)| (place, Write::Passed(*callee, at))).collect()
            }
            ExprKind::Parallel(parallel) if let Space::Arrays(ranges) = &parallel.space => {
                ranges.iter().map(|range| (&range.array, Write::Bound(range.element))).collect()
            }
            _ => SmallVec::new(),
        },
    }
}

impl Checked {
    /// How a host's function or a function value takes an argument. What those do with a `T&` is not looked into.
    pub fn opaque_passing(&self, interface: &Interface, callee: Callee, at: usize) -> Option<Passing> {
        match callee {
            Callee::Host(host) => Some(interface.functions[host].parameters.get(at)?.1),
            Callee::Dispatch(table) if self.dispatches[table].kind == DispatchKind::Callable => {
                Some(self.dispatches[table].parameters.get(at)?.1)
            }
            _ => None,
        }
    }

    /// Whether a write in a function can happen, once the checker has inferred which locals are written.
    pub fn does_write(&self, interface: &Interface, function: &Function, write: Write) -> bool {
        match write {
            Write::Assigned | Write::Updated | Write::Changed => true,
            Write::Bound(local) => {
                function.locals[local].passing == Passing::Reference && function.locals[local].is_written
            }
            Write::Passed(callee, at) if let Some(passing) = self.opaque_passing(interface, callee, at) => {
                passing == Passing::Reference
            }
            // The functions of a table all take their parameters alike.
            Write::Passed(callee, at) => self.targets(callee).next().is_some_and(|target| {
                let target = &self.functions[target];
                target.locals[target.parameters[at]].passing == Passing::Reference
                    && self.parameter_use(callee, at).is_written
            }),
        }
    }
}
