//! Reductions whose result would depend on how their input is cut into chunks.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::target;
use crate::arith::Binary;
use crate::diagnostic::{Code, Diagnostic};
use crate::id::FuncId;
use crate::interface::LanguageItem;
use crate::typed::visit::{Node, walk};
use crate::typed::{Callee, Checked, Expr, ExprKind, Function, LocalId, Stmt};
use crate::types::{ClassId, TypeId};

/// `parallel_reduce(xs, 10, step, (a, b) => a + b)` counts the 10 once for each chunk.
pub fn check_inits(program: &Checked, warnings: &mut Vec<Diagnostic>) {
    let is_combining = |function: &Function| function.item == Some(LanguageItem::CombineChunks);
    if !program.functions.iter().any(is_combining) {
        return;
    }
    for function in program.functions.iter() {
        // A reduction holds its `init` in a local of its own.
        let mut held = HashMap::new();
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::With(local, value, _), .. }) => _ = held.insert(*local, &**value),
            Node::Expr(Expr { kind: ExprKind::Call(Callee::Function(callee), arguments, _), .. })
                if is_combining(&program.functions[*callee])
                    && let ExprKind::Local(local) = arguments[1].kind
                    && let Some(init) = held.get(&local)
                    && let Some(word) = init.as_constant()
                    && let Some(identity) = identity_of(program, *callee, init.ty)
                    && word != identity
                    && word != (-0f64).to_bits() =>
            {
                let message = "every chunk starts from this value, so it is counted once for each";
                let hint = "start from 0 for a sum or 1 for a product, and apply this value to the result";
                warnings.push(Code::NotAnIdentity.warning(init.span, message).hint(hint));
            }
            _ => {}
        });
    }
}

/// The word of the identity, if the `combine` that `combining` calls is one plain operation on two values of `ty`.
fn identity_of(program: &Checked, combining: FuncId, ty: TypeId) -> Option<u64> {
    let mut combine = None;
    walk(program.functions[combining].body.as_deref()?, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Call(Callee::Function(callee), ..), .. }) = node {
            combine = combine.or(Some(&program.functions[*callee]).filter(|callee| !callee.span.file.is_library()));
        }
    });
    let [Stmt::Return(Some(value), _)] = combine?.body.as_deref()? else { return None };
    let ExprKind::Binary(operation, left, right) = &value.kind else { return None };
    let (ExprKind::Local(one), ExprKind::Local(other)) = (&left.kind, &right.kind) else { return None };
    match operation {
        _ if one == other || left.ty != ty || right.ty != ty => None,
        Binary::Add | Binary::Xor | Binary::WrapAdd | Binary::FloatAdd => Some(0),
        Binary::Multiply | Binary::WrapMultiply => Some(1),
        Binary::FloatMultiply => Some(1f64.to_bits()),
        _ => None,
    }
}

/// A monoid is a class with `add` and `merge`. Its `merge` must not ignore part of what its `add` has gathered.
pub fn check_monoids(program: &Checked, warnings: &mut Vec<Diagnostic>) {
    let class_of =
        |function: &Function, at: usize| program.types.class_of(function.locals[*function.parameters.get(at)?].ty);
    let methods = |name| {
        let is_named = move |function: &&Function| function.name.rsplit_once("::").is_some_and(|parts| parts.1 == name);
        program.functions.iter().filter(is_named).filter(|function| function.body.is_some())
    };
    let mut gathered = BTreeMap::<ClassId, BTreeSet<usize>>::new();
    for add in methods("add") {
        if let Some(class) = class_of(add, 0) {
            gathered.entry(class).or_default().extend(fields_written(program, add));
        }
    }
    for merge in
        methods("merge").filter(|merge| merge.parameters.len() == 2 && class_of(merge, 0) == class_of(merge, 1))
    {
        let Some((class, written)) = class_of(merge, 0).and_then(|class| gathered.get_key_value(&class)) else {
            continue;
        };
        let Some(read) = fields_read(merge, merge.parameters[1]) else { continue };
        for &field in written.difference(&read) {
            let name = &program.types.classes[*class].fields[field].name;
            let message = format!("add writes the field '{name}', but merge never reads it from its right side");
            let hint = "combine that field too, or what later chunks have gathered in it is lost";
            warnings.push(Code::ForgottenField.warning(merge.span, message).hint(hint));
        }
    }
}

/// The number of the field, if an expression is one of a local's.
fn field_of(expr: &Expr, owner: LocalId) -> Option<usize> {
    let ExprKind::Field(object, index) = &expr.kind else { return None };
    let object = if let ExprKind::Open(boxed) = &object.kind { boxed } else { object };
    matches!(object.kind, ExprKind::Local(local) if local == owner).then_some(*index)
}

/// `None` if the local is also used as a whole.
fn fields_read(function: &Function, owner: LocalId) -> Option<BTreeSet<usize>> {
    let (mut fields, mut uses) = (Vec::new(), 0);
    for statement in function.body.iter().flatten() {
        Node::Stmt(statement).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            uses += usize::from(matches!(expr.kind, ExprKind::Local(local) if local == owner));
            fields.extend(field_of(expr, owner));
        });
    }
    (uses == fields.len()).then(|| fields.into_iter().collect())
}

fn fields_written(program: &Checked, method: &Function) -> Vec<usize> {
    let mut fields = Vec::new();
    for statement in method.body.iter().flatten() {
        Node::Stmt(statement).walk(&mut |node| {
            if let Node::Expr(expr) = node
                && let Some(target) = target(program, expr)
            {
                fields.extend(target.path().find_map(|step| field_of(step, method.parameters[0])));
            }
        });
    }
    fields
}
