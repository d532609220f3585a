//! An assignment that must copy a whole container each time, since something can still see the old value:
//!
//! ```text
//! void record(int x) { log = add(log, x); }
//! ```

use crate::diagnostic::{Code, Diagnostic};
use crate::hand_over::{Obstacle, Verdict, verdicts};
use crate::interface::Interface;
use crate::typed::visit::walk;
use crate::typed::{Checked, Expr, ExprKind, Write, writes};

pub fn check(program: &Checked, interface: &Interface, warnings: &mut Vec<Diagnostic>) {
    for verdict in verdicts(program, interface) {
        let callee = &program.functions[verdict.callee];
        let Some(obstacle) = verdict.obstacle else { continue };
        if !verdict.may_repeat || callee.span.file.is_library() || !writes_a_container(program, interface, &verdict) {
            continue;
        }
        let reason = match obstacle {
            Obstacle::SeenByCallee => "the call may read its old value in another way",
            Obstacle::SeenAfterCatch => "its old value may be read after a catch",
            Obstacle::Outlives => "its old value must outlast an error in the call",
            Obstacle::Lifetimes => "the objects in its old value must live until the call ends",
        };
        let (name, parameter) = (&callee.name, &callee.locals[verdict.parameter].name);
        let message = format!("each call of '{name}' here makes a copy from '{}', since {reason}", verdict.variable);
        let hint = format!("to change it in place, declare '{parameter}' as a reference, with &, and return nothing");
        warnings.push(Code::CopiedArgument.warning(verdict.argument.span, message).hint(hint));
    }
}

/// Whether the callee changes a container of its parameter's, as opposed to replacing it or writing a field beside it.
fn writes_a_container(program: &Checked, interface: &Interface, verdict: &Verdict<'_>) -> bool {
    let callee = &program.functions[verdict.callee];
    let is_inside = |&(place, write): &(&Expr, Write)| {
        let mut changed = place.path().skip(usize::from(write == Write::Assigned));
        matches!(place.owner().kind, ExprKind::Local(local) if local == verdict.parameter)
            && changed.any(|part| program.types.is_sequence(part.ty) || program.types.structure(part.ty).is_container())
            && program.does_write(interface, callee, write)
    };
    let mut does = false;
    walk(callee.body.as_deref().unwrap_or_default(), &mut |node| does |= writes(node).iter().any(is_inside));
    does
}
