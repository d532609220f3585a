//! A script that only declares things, among them a `main` that nothing calls. It would run, and do nothing.

use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::Unit;
use crate::syntax::ast::{Item, StmtKind};
use crate::typed::visit::{Node, walk};
use crate::typed::{Callee, Checked, Expr, ExprKind};

pub fn check(unit: &Unit, program: &Checked) -> Option<Diagnostic> {
    let main = program.exports.iter().copied().find(|&id| program.functions[id].name == "main")?;
    let does_something = |item: &Item| match item {
        Item::Statement(statement) => !matches!(statement.kind, StmtKind::Declaration(_) | StmtKind::Using(_)),
        _ => false,
    };
    let mut is_used = unit.files.iter().flat_map(|file| &file.items).any(does_something);
    for function in program.functions.iter() {
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Call(Callee::Function(callee), ..), .. }) = node {
                is_used |= program.functions[*callee].name == "main";
            }
        });
    }
    let warning = Code::UncalledMain.warning(program.functions[main].span, "nothing calls 'main'");
    (!is_used).then(|| warning.hint("a script runs its top-level statements, so end it with 'main();'"))
}
