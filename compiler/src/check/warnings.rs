//! Likely mistakes that the typed tree shows. Those about references are found with the effects.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::Checker;
use crate::arith::Binary;
use crate::diagnostic::Diagnostic;
use crate::ir::FuncId;
use crate::source::Span;
use crate::typed::visit::Node;
use crate::typed::{Callee, Checked, Expr, ExprKind, Function, LocalId, Stmt};
use crate::types::{ClassId, Passing, TypeId};

/// What has happened so far to a local that started as a copy.
struct Copy {
    loop_depth: usize,
    first_write: Option<Span>,
    is_read_after: bool,
}

struct Copies<'c> {
    program: &'c Checked,
    copies: HashMap<LocalId, Copy>,
    loop_depth: usize,
}

impl Checker<'_> {
    pub fn warn(&mut self, span: Span, message: impl Into<String>, hint: &str) {
        if !self.sources.is_library(span) {
            self.report(Diagnostic::warning(span, message).hint(hint));
        }
    }

    pub fn warn_of_int_division(&mut self, expr: &Expr, to: TypeId) {
        let divides =
            matches!(expr.kind, ExprKind::Binary(Binary::Divide, ..)) || self.inexact_divisions.contains(&expr.span);
        if divides && expr.ty == TypeId::INT && to.is_float() {
            let hint = "make one side a float, or write cast<float>(a / b) if this is meant";
            self.warn(expr.span, "this division of ints drops its fraction before it becomes a float", hint);
        }
    }

    /// Remembers to compare a reduction's constant `init` with the identity of `combine`, once that has been checked.
    pub fn note_identity(&mut self, init: &Expr, combine: &Expr) {
        if self.is_lambda(combine.ty)
            && self.out.types.is_scalar(init.ty)
            && let Some(class) = self.out.types.class_of(combine.ty)
        {
            self.identities.push((self.frame.id, init.clone(), class));
        }
    }

    /// The function that has been checked for a call of a lambda with two values of one type.
    fn instance_for_pair(&self, lambda: ClassId, ty: TypeId) -> Option<FuncId> {
        self.callables[&lambda].functions.iter().find_map(|&id| {
            let function = *self.function_instances.get(&(id, vec![ty; self.type_parameter_count(id)]))?;
            let (_, shape) = self.instances[function].declared.as_ref()?;
            shape.parameters.iter().all(|parameter| parameter.0 == ty).then_some(function)
        })
    }

    pub fn warn_of_identities(&mut self) {
        for (function, init, lambda) in std::mem::take(&mut self.identities) {
            let Some(combine) = self.instance_for_pair(lambda, init.ty) else { continue };
            let Some([Stmt::Return(Some(value))]) = self.out.functions[combine].body.as_deref() else { continue };
            let ExprKind::Binary(operation, left, right) = &value.kind else { continue };
            let (ExprKind::Local(left), ExprKind::Local(right)) = (&left.kind, &right.kind) else { continue };
            let identity = match operation {
                Binary::Add | Binary::Xor | Binary::WrapAdd | Binary::FloatAdd => 0,
                Binary::Multiply | Binary::WrapMultiply => 1,
                Binary::FloatMultiply => 1f64.to_bits(),
                _ => continue,
            };
            if left != right && init.as_constant().is_some_and(|word| word != identity && word != (-0f64).to_bits()) {
                self.frame.id = function;
                let hint = "start from 0 for a sum or 1 for a product, and apply this value to the result";
                self.warn(init.span, "every chunk starts from this value, so it is counted once for each", hint);
            }
        }
    }

    /// A monoid whose `merge` ignores part of what `add` has gathered gives a result that depends on the chunks.
    pub fn warn_of_forgotten_fields(&mut self) {
        let functions = &self.out.functions;
        let this = |function: &Function| function.parameters.first().map(|&this| function.locals[this].ty);
        let named =
            |name| functions.entries().filter(move |(_, found)| found.name.ends_with(name) && found.body.is_some());
        let mut forgotten = Vec::new();
        for (id, merge) in named("::merge").filter(|(_, merge)| merge.parameters.len() == 2) {
            let class = this(merge).and_then(|ty| self.out.types.class_of(ty));
            let Some(class) =
                class.filter(|&class| self.out.types.class_of(merge.locals[merge.parameters[1]].ty) == Some(class))
            else {
                continue;
            };
            let Some(read) = fields_read(merge, merge.parameters[1]) else { continue };
            let adds = named("::add").filter(|(_, add)| this(add) == this(merge));
            let written: BTreeSet<_> = adds.flat_map(|(_, add)| fields_written(&self.out, add)).collect();
            let fields = &self.out.types.classes[class].fields;
            forgotten.extend(written.difference(&read).map(|&field| (id, merge.span, fields[field].name.clone())));
        }
        for (id, span, name) in forgotten {
            self.frame.id = id;
            let message = format!("add writes the field '{name}', but merge never reads it from its right side");
            self.warn(span, message, "combine that field too, or what later chunks have gathered in it is lost");
        }
    }

    pub fn warn_of_unread_copies(&mut self) {
        for id in self.out.functions.ids() {
            let function = &self.out.functions[id];
            let unread = unread_copies(&self.out, function);
            self.frame.id = id;
            for (name, span) in unread {
                let message = format!("'{name}' is a copy, and nothing reads it after this write");
                self.warn(span, message, "to change the original, declare it as a reference, with &");
            }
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

/// The place that an expression writes, if that is all that it does.
fn target<'e>(program: &Checked, expr: &'e Expr) -> Option<&'e Expr> {
    match &expr.kind {
        ExprKind::Assign(target, _) => Some(target),
        ExprKind::Update(update) => Some(&update.target),
        ExprKind::Builtin(builtin, arguments) if builtin.written() == 1 => arguments.first(),
        ExprKind::Call(Callee::Function(id), arguments, _) if expr.ty == TypeId::VOID => {
            let function = &program.functions[*id];
            let this = &function.locals[*function.parameters.first()?];
            arguments.first().filter(|_| this.name == "this" && this.is_written)
        }
        _ => None,
    }
}

fn unread_copies(program: &Checked, function: &Function) -> Vec<(String, Span)> {
    let mut finder = Copies { program, copies: HashMap::new(), loop_depth: 0 };
    function.parameters.iter().for_each(|&parameter| finder.start(parameter));
    function.body.iter().flatten().for_each(|statement| finder.node(Node::Stmt(statement)));
    let unread = finder.copies.into_iter().filter_map(|(id, copy)| {
        let local = &function.locals[id];
        let is_plain = local.passing == Passing::Value && !local.is_captured && !local.name.is_empty();
        let is_harmless = program.types.traits(local.ty).has_destructor
            || program.types.is_handle(local.ty)
            || local.ty == TypeId::VAR;
        (is_plain && !is_harmless && !copy.is_read_after).then_some((local.name.clone(), copy.first_write?))
    });
    unread.collect()
}

impl Copies<'_> {
    fn start(&mut self, local: LocalId) {
        self.copies.insert(local, Copy { loop_depth: self.loop_depth, first_write: None, is_read_after: false });
    }

    fn node(&mut self, node: Node<'_>) {
        match node {
            Node::Stmt(Stmt::Let(local, value)) if self.program.is_place(value) => self.start(*local),
            Node::Stmt(Stmt::Expr(expr))
                if let Some(ExprKind::Local(local)) = target(self.program, expr).map(|target| &target.owner().kind)
                    && let Some(mut copy) = self.copies.remove(local) =>
            {
                // What it reads of the copy only serves the write.
                node.children(&mut |child| self.node(child));
                copy.first_write.get_or_insert(expr.span);
                self.copies.insert(*local, copy);
                return;
            }
            Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => self.read(*local),
            Node::Expr(Expr { kind: ExprKind::Lambda(captures), .. }) => {
                captures.iter().for_each(|capture| self.read(capture.0))
            }
            _ => {}
        }
        let is_loop = usize::from(matches!(node, Node::Stmt(Stmt::Loop(_) | Stmt::Each(_))));
        self.loop_depth += is_loop;
        node.children(&mut |child| self.node(child));
        self.loop_depth -= is_loop;
    }

    fn read(&mut self, local: LocalId) {
        if let Some(copy) = self.copies.get_mut(&local) {
            copy.is_read_after |= copy.first_write.is_some() || self.loop_depth > copy.loop_depth;
        }
    }
}
