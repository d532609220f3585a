//! Which calls are steps. A call of a *small* function is free, so that `a + b * c` on vectors costs no more to count
//! than it does on numbers.
//!
//! A function is small if all that it can call is known, and those calls, with theirs in turn, are few. Its loops pay
//! for themselves. So the work between two steps is bounded by the size of the source.

use crate::id::{FuncId, Table};
use crate::interface::{HostEffect, Interface};
use crate::stack::with_room;
use crate::typed::visit::{Node, walk};
use crate::typed::{Callee, Checked, ExprKind};

/// The most calls that a small function can lead to.
const MOST_CALLS: u32 = 64;
const TOO_MANY: u32 = MOST_CALLS + 1;

struct Counter<'p> {
    program: &'p Checked,
    interface: &'p Interface,
    counts: Table<FuncId, Option<u32>>,
}

pub fn charged_functions(program: &Checked, interface: &Interface) -> Table<FuncId, bool> {
    let mut counter = Counter { program, interface, counts: Table::filled(program.functions.len(), None) };
    // The machine calls these while it walks a value, so their callers show no call.
    for hooks in program.types.classes.iter().map(|class| class.hooks) {
        for hook in [hooks.destructor, hooks.display, hooks.equals].into_iter().flatten() {
            counter.counts[hook] = Some(TOO_MANY);
        }
    }
    program.functions.ids().map(|function| counter.calls_of(function) > MOST_CALLS).collect()
}

impl Counter<'_> {
    fn calls_of(&mut self, function: FuncId) -> u32 {
        if let Some(known) = self.counts[function] {
            return known;
        }
        // A recursive call finds this.
        self.counts[function] = Some(TOO_MANY);
        let (program, mut count) = (self.program, 0);
        walk(program.functions[function].body.as_deref().unwrap_or_default(), &mut |node| {
            let Node::Expr(expr) = node else { return };
            let more = match expr.kind {
                ExprKind::Call(Callee::Function(callee), ..) => 1 + with_room(|| self.calls_of(callee)),
                ExprKind::Call(Callee::Dispatch(_), ..) => TOO_MANY,
                ExprKind::Call(Callee::Host(host), ..)
                    if self.interface.functions[host].effect == HostEffect::Reentrant =>
                {
                    TOO_MANY
                }
                ExprKind::DynamicBinary { methods, .. } | ExprKind::DynamicUnary { methods, .. }
                    if !program.dispatches[methods].targets.is_empty() =>
                {
                    TOO_MANY
                }
                _ => 0,
            };
            count = TOO_MANY.min(count + more);
        });
        self.counts[function] = Some(count);
        count
    }
}
