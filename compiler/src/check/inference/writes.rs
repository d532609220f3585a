//! Which locals and parameters are written, and into which a returned reference leads.
//!
//! This infers whether a method writes its object, and so decides what may be done to something `const`. Lowering needs
//! the answer to know which containers to make unique, so it is found here, before there is an IR.

use hashbrown::HashSet;

use super::implications::Implications;
use crate::diagnostic::{Code, Diagnostic};
use crate::id::{DispatchId, FuncId};
use crate::interface::Interface;
use crate::source::{Sources, Span};
use crate::typed::visit::{Node, walk};
use crate::typed::{
    Callee, Checked, DispatchKind, Expr, ExprKind, Function, LocalId, Space, Stmt, Write, inserts, writes,
};
use crate::types::{Passing, TypeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Local(FuncId, LocalId),
    /// The parameter at this position of any function in a table.
    Parameter(DispatchId, usize),
}

/// What becomes of a place.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Returned,
    Written,
}

struct Inference<'c> {
    program: &'c Checked,
    interface: &'c Interface,
    sources: &'c Sources,
    copying_casts: &'c HashSet<Span>,
    id: FuncId,
    fate: Fate,
    facts: Implications<Variable>,
    /// Each is a mistake if its variable has the fate, or in any case.
    mistakes: Vec<(FuncId, Option<Variable>, Diagnostic)>,
}

/// A write through a call's result is a write to what it may return, so returns are settled first.
/// `copying_casts` are the casts that make a copy of a place.
pub fn infer_writes(
    program: &mut Checked,
    interface: &Interface,
    sources: &Sources,
    copying_casts: &HashSet<Span>,
) -> Vec<(FuncId, Diagnostic)> {
    let mut found = Vec::new();
    for fate in [Fate::Returned, Fate::Written] {
        let (facts, mistakes) = (Implications::new(), Vec::new());
        let mut inference =
            Inference { program, interface, sources, copying_casts, id: program.main, fate, facts, mistakes };
        if fate == Fate::Written {
            inference.tables();
        }
        for (id, function) in program.functions.entries() {
            inference.id = id;
            inference.captures(function);
            walk(function.body.as_deref().unwrap_or_default(), &mut |node| inference.node(node));
        }
        let Inference { facts, mistakes, .. } = inference;
        let made = mistakes.into_iter().filter(|(_, cause, _)| cause.is_none_or(|cause| facts.holds(cause)));
        found.extend(made.map(|(function, _, diagnostic)| (function, diagnostic)));
        for variable in facts.holding() {
            let Variable::Local(function, local) = variable else { continue };
            let local = &mut program.functions[function].locals[local];
            match fate {
                Fate::Returned => local.is_returned = true,
                Fate::Written => local.is_written = true,
            }
        }
        program.gather_parameter_uses();
    }
    found
}

impl<'c> Inference<'c> {
    fn function(&self) -> &'c Function {
        &self.program.functions[self.id]
    }

    fn tables(&mut self) {
        let program = self.program;
        for (id, table) in program.dispatches.entries().filter(|(_, table)| table.kind != DispatchKind::Callable) {
            for &(_, target) in &table.targets {
                let function = &program.functions[target];
                for (at, &parameter) in function.parameters.iter().enumerate() {
                    let (local, own) = (&function.locals[parameter], Variable::Local(target, parameter));
                    // A table has one function for each type, which must serve both readers and writers of its result.
                    if local.passing == Passing::Reference && local.is_returned {
                        self.facts.add(None, own);
                    }
                    self.facts.add(Some(own), Variable::Parameter(id, at));
                }
            }
        }
    }

    /// A lambda that writes a capture writes its parent's variable.
    fn captures(&mut self, function: &Function) {
        let Some((_, lambda)) = self.program.lambda_of(function).filter(|_| self.fate == Fate::Written) else { return };
        for (&local, &source) in function.captures.iter().zip(&lambda.sources) {
            self.facts.add(Some(Variable::Local(self.id, local)), Variable::Local(lambda.parent, source));
        }
    }

    fn node(&mut self, node: Node<'_>) {
        let called =
            if let Node::Expr(Expr { kind: ExprKind::Call(_, _, name), .. }) = node { Some(*name) } else { None };
        for &(place, write) in &writes(node) {
            match write {
                Write::Bound(local) => self.alias(local, place),
                _ if self.fate == Fate::Returned => {}
                Write::Passed(callee, at) => self.argument(callee, at, place, called),
                Write::Assigned | Write::Updated | Write::Changed => self.written(place, None, None),
            }
        }
        match (node, self.fate) {
            (Node::Stmt(Stmt::Return(Some(place), _)), fate) if self.function().returns_reference => match fate {
                Fate::Returned => self.returned(place, None),
                Fate::Written if inserts(place) => self.written(place, None, None),
                Fate::Written => {}
            },
            (Node::Stmt(Stmt::Each(each)), Fate::Returned) if each.cut.is_some() => {
                let message = "a reference into a part cannot be returned, because the part ends with its round";
                let error = Code::InvalidReference.error(self.function().locals[each.element].span, message);
                self.forbid(each.element, error.hint("return a value, or a reference into the array itself"));
            }
            (Node::Expr(Expr { kind: ExprKind::Parallel(parallel), .. }), Fate::Written)
                if let Space::Counted { variable, .. } = parallel.space =>
            {
                let local = &self.function().locals[variable];
                let message = format!("the body of this parallel_for writes its variable '{}'", local.name);
                let error = Code::InvalidParallelLoop.error(local.span, message);
                self.forbid(variable, error.hint("copy it into a local, and change that"));
            }
            _ => {}
        }
    }

    /// Reports an error if a local turns out to have the fate.
    fn forbid(&mut self, local: LocalId, error: Diagnostic) {
        self.mistakes.push((self.id, Some(Variable::Local(self.id, local)), error));
    }

    fn alias(&mut self, local: LocalId, place: &Expr) {
        let cause = Some(Variable::Local(self.id, local));
        match self.fate {
            _ if self.function().locals[local].passing != Passing::Reference => {}
            Fate::Returned => self.returned(place, cause),
            Fate::Written => {
                if inserts(place) {
                    self.facts.add(None, Variable::Local(self.id, local));
                }
                self.written(place, cause, None);
            }
        }
    }

    /// `name` is the called name.
    fn argument(&mut self, callee: Callee, at: usize, argument: &Expr, name: Option<Span>) {
        let program = self.program;
        match program.opaque_passing(self.interface, callee, at) {
            Some(Passing::Reference) => return self.written(argument, None, name),
            Some(_) => return,
            None => {}
        }
        // The functions of a table all take their parameters alike.
        let Some(target) = program.targets(callee).next() else { return };
        let Some(&parameter) = program.functions[target].parameters.get(at) else { return };
        let local = &program.functions[target].locals[parameter];
        let cause = match callee {
            _ if local.passing != Passing::Reference => return,
            // Whether the copy is written depends on what becomes of the result.
            Callee::Dispatch(_)
                if program.parameter_use(callee, at).is_returned && self.is_cast_copy(argument.owner()) =>
            {
                return;
            }
            Callee::Dispatch(table) => Variable::Parameter(table, at),
            _ => Variable::Local(target, parameter),
        };
        let is_bound = local.name != "this" && local.ty != TypeId::VAR && inserts(argument);
        self.written(argument, (!is_bound).then_some(cause), name);
    }

    /// The arguments into which a call's result may lead.
    fn returned_arguments<'e>(&self, callee: Callee, arguments: &'e [Expr]) -> Vec<&'e Expr> {
        let is_returned = |at: usize| self.program.parameter_use(callee, at).is_returned;
        arguments.iter().enumerate().filter(|&(at, _)| is_returned(at)).map(|(_, argument)| argument).collect()
    }

    fn is_cast_copy(&self, owner: &Expr) -> bool {
        self.copying_casts.contains(&owner.span) && !self.program.is_place(owner)
    }

    /// `method` is the name of the call that does the writing, if one does.
    fn written(&mut self, place: &Expr, cause: Option<Variable>, method: Option<Span>) {
        let owner = place.owner();
        if self.is_cast_copy(owner) {
            let message = format!("{} is a copy, so writing it would change nothing", self.sources.quote(owner.span));
            let error = Code::NotWritable
                .error(owner.span, message)
                .hint("keep it in a variable, write that, and store it back");
            self.mistakes.push((self.id, cause, error));
            return;
        }
        let is_const = match &owner.kind {
            ExprKind::Local(local) if self.function().locals[*local].is_const => true,
            ExprKind::Local(local) => {
                self.facts.add(cause, Variable::Local(self.id, *local));
                false
            }
            ExprKind::Global(global) => self.program.globals[*global].is_const,
            ExprKind::Call(callee, arguments, _) => {
                self.returned_arguments(*callee, arguments)
                    .into_iter()
                    .for_each(|argument| self.written(argument, cause, method));
                false
            }
            _ => false,
        };
        if !is_const && !self.program.has_const_field(place) {
            return;
        }
        let quoted = self.sources.quote(place.span);
        let error = match method {
            Some(name) => Code::NotWritable
                .error(name, format!("{} writes its object, but that is const here", self.sources.quote(name))),
            None => Code::NotWritable.error(place.span, format!("{quoted} cannot be written, because it is const")),
        };
        let hint = match owner.kind {
            ExprKind::Local(local) if self.function().locals[local].name == "this" => {
                "remove the const from this method"
            }
            ExprKind::Local(local) if self.function().captures.contains(&local) => {
                "a capture by value is const: capture it with &"
            }
            _ => "write a copy of it, or remove the const",
        };
        self.mistakes.push((self.id, cause, error.hint(hint)));
    }

    fn returned(&mut self, place: &Expr, cause: Option<Variable>) {
        let (function, root) = (self.function(), place.root());
        match &root.kind {
            ExprKind::Global(_) => return,
            ExprKind::Local(local)
                if function.locals[*local].passing == Passing::Reference && !function.captures.contains(local) =>
            {
                return self.facts.add(cause, Variable::Local(self.id, *local));
            }
            ExprKind::Call(callee, arguments, _) if self.program.returns_reference(*callee) => {
                for target in self.program.targets(*callee) {
                    for (argument, &parameter) in arguments.iter().zip(&self.program.functions[target].parameters) {
                        // Without a way to say "both", a local reference to a call's result counts all its arguments.
                        if self.program.functions[target].locals[parameter].passing == Passing::Reference {
                            self.returned(argument, cause.or(Some(Variable::Local(target, parameter))));
                        }
                    }
                }
                return;
            }
            _ if root.ty == TypeId::UNKNOWN => return,
            _ => {}
        }
        let message = format!(
            "a reference into {} cannot be returned, because that may end with the call",
            self.sources.quote(root.span)
        );
        let hint = "return a value, or a reference into a T& parameter, this or a global";
        self.mistakes.push((self.id, cause, Code::InvalidReference.error(root.span, message).hint(hint)));
    }
}
