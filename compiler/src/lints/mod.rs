//! Warnings: likely mistakes in a program that has no errors. A lint only reads.
//!
//! Those about references need to know what functions do, and are found with the effects.

mod copied_arguments;
mod copies;
mod main_function;
mod reductions;

use crate::diagnostic::Diagnostic;
use crate::interface::Interface;
use crate::syntax::Unit;
use crate::typed::{Callee, Checked, Expr, ExprKind, LocalId};
use crate::types::{Passing, TypeId};

pub fn lint(unit: &Unit, program: &Checked, interface: &Interface) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for function in program.functions.iter().filter(|function| !function.span.file.is_library()) {
        copies::check(program, function, &mut warnings);
    }
    copied_arguments::check(program, interface, &mut warnings);
    reductions::check_inits(program, &mut warnings);
    reductions::check_monoids(program, &mut warnings);
    warnings.extend(main_function::check(unit, program));
    warnings.retain(|warning| !warning.span.file.is_library());
    warnings
}

/// The place that an expression writes, if that is all that it does.
fn target<'e>(program: &Checked, expr: &'e Expr) -> Option<&'e Expr> {
    match &expr.kind {
        ExprKind::Assign(target, _) => Some(target),
        ExprKind::Update(update) => Some(&update.target),
        ExprKind::Builtin(builtin, arguments) if builtin.written() == 1 => arguments.first(),
        ExprKind::Call(Callee::Function(id), arguments, _) if expr.ty == TypeId::VOID => {
            let function = &program.functions[*id];
            let (&first, others) = function.parameters.split_first()?;
            let is_written =
                |id: LocalId| function.locals[id].passing == Passing::Reference && function.locals[id].is_written;
            let writes_nothing_else = function.span.file.is_library() && !others.iter().any(|&id| is_written(id));
            arguments
                .first()
                .filter(|_| is_written(first) && (function.locals[first].name == "this" || writes_nothing_else))
        }
        _ => None,
    }
}
