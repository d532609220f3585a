//! The end of checking: every body that is still waiting, the rules that span a class tree, the inferences that need
//! the whole program, and the choice of which mistakes to report.

use hashbrown::HashSet;

use super::Checker;

use super::declarations::declare::VariableId;
use super::declarations::functions::{DeclaredId, Synthetic};
use super::declarations::names::Symbol;
use crate::diagnostic::Diagnostic;
use crate::id::{Id, Table};
use crate::ir::{DispatchKind, FuncId, Purpose};
use crate::syntax::ast::{FunctionKind, Parameter, TypeKind};
use crate::typed::{Callee, Checked, Expr, ExprKind, Stmt, is_plain_data};
use crate::types::{Class, ClassId, ClassKind, Type, TypeId};

/// How far each list has been worked through.
#[derive(Default)]
struct Cursors {
    declared: usize,
    classes: usize,
    variables: usize,
    functions: usize,
}

impl Checker<'_> {
    pub fn finish(mut self) -> (Checked, Vec<Diagnostic>) {
        self.frame.id = self.out.main;
        for template in self.templates.ids() {
            let ast = self.templates[template].ast;
            if ast.type_parameters.is_empty() && !self.sources.is_library(ast.span) {
                self.instantiate_class(template, Vec::new(), ast.span);
            }
        }
        // The host may lend or pass what the script never names.
        for host in &self.interface.classes {
            self.host_type(&crate::interface::HostType::Class(host.key.clone()));
        }
        let mut cursors = Cursors::default();
        loop {
            self.drain(&mut cursors);
            self.extend_tables();
            if cursors.functions == self.out.functions.len() && cursors.classes == self.classes.len() {
                break;
            }
        }
        self.check_duplicate_overloads();
        self.check_map_keys();
        self.report_dropped_calls();
        self.export_functions();
        self.finish_place_calls();
        self.infer_writes();
        self.report_lost_steps();
        self.find_escapes();
        let mut is_broken = self.broken_functions();
        if self.need_broken_hooks(&is_broken) {
            is_broken = self.broken_functions();
        }
        self.prune(&is_broken);
        self.out.gather_parameter_uses();
        for error in self.out.types.lay_out() {
            self.diagnostics.push((self.out.main, error));
        }
        self.warn_of_identities();
        self.warn_of_unread_copies();
        self.warn_of_forgotten_fields();
        let mut diagnostics = self.reported(self.roots());
        let is_reached = self.needed_by(self.roots());
        let is_settled = self.instances.ids().map(|id| is_reached[id] || !is_broken[id]).collect();
        let interface = self.interface;
        let (mut program, unused) = self.check_unused_code(is_settled);
        let known: HashSet<_> = diagnostics.iter().filter(|found| found.is_error()).map(|found| found.span).collect();
        diagnostics.extend(unused.into_iter().filter(|error| !known.contains(&error.span)));
        super::identity::keep_unseen_tests(&mut program, interface);
        super::copies::borrow_unwritten_copies(&mut program);
        (program, diagnostics)
    }

    fn drain(&mut self, cursors: &mut Cursors) {
        loop {
            self.frame.id = self.out.main;
            let next = |cursor: &mut usize| std::mem::replace(cursor, *cursor + 1);
            if cursors.classes < self.classes.len() {
                self.finish_class(ClassId::new(next(&mut cursors.classes)));
            } else if cursors.variables < self.variables.len() {
                self.define_static(VariableId::new(next(&mut cursors.variables)));
            } else if cursors.declared < self.declared.len() {
                self.root_function(DeclaredId::new(next(&mut cursors.declared)));
            } else if cursors.functions < self.out.functions.len() {
                self.check_body(FuncId::new(next(&mut cursors.functions)));
            } else {
                return;
            }
        }
    }

    /// Whether the script itself has declared it.
    fn is_own_class(&self, class: ClassId) -> bool {
        self.classes[class].template.is_some() && !self.sources.is_library(self.out.types.classes[class].span)
    }

    /// Whether a class is the script's own and not generic, so that all of it is checked.
    pub fn is_plain_class(&self, class: ClassId) -> bool {
        self.is_own_class(class) && self.classes[class].arguments.is_empty()
    }

    fn root_function(&mut self, id: DeclaredId) {
        let declared = &self.declared[id];
        let Some(ast) = declared.ast().filter(|ast| !self.sources.is_library(ast.span)) else { return };
        if !self.is_generic(id)
            && declared.class.is_none_or(|class| self.is_plain_class(class))
            && let Some(function) = self.instantiate(id, Vec::new(), ast.name.span)
        {
            self.instances[function].is_root = true;
        }
    }

    fn finish_class(&mut self, class: ClassId) {
        self.complete(class);
        if self.out.types.classes[class].kind != ClassKind::Script {
            return;
        }
        self.frame.id = self.classes[class].owner;
        if self.is_own_class(class) {
            self.check_initializers(class);
            self.check_copy_constructors(class);
        }
        self.classes[class].methods.clone().into_iter().for_each(|method| self.check_override(class, method));
        let destructor =
            self.classes[class].destructor.and_then(|id| self.instantiate(id, Vec::new(), self.declared_span(id)));
        let hooks = crate::types::Hooks {
            destructor: destructor.map(|function| self.need(function)),
            display: self.hook(class, "to_string", TypeId::STRING),
            equals: self.hook(class, "operator==", TypeId::BOOL),
        };
        self.out.types.classes[class].hooks = hooks;
    }

    fn check_copy_constructors(&mut self, class: ClassId) {
        let own = self.out.types.classes[class].value;
        for constructor in self.classes[class].constructors.clone() {
            // Only a parameter that names the class is looked at, since an unused constructor need not fit an instance.
            let (declared, span) = (&self.declared[constructor], self.declared_span(constructor));
            let [Parameter { ty: Some(written), .. }] = declared.parameters() else { continue };
            let TypeKind::Path(path) = &written.kind else { continue };
            let names_class = |name: &str| name == "Self" || name == self.sources.text(span);
            if path.segments.last().is_some_and(|last| names_class(&last.name.text))
                && !self.is_generic(constructor)
                && self.shape(constructor, &[]).parameters[0].0 == own
            {
                let message = format!("this copy constructor of {} would never run", self.type_name(own));
                self.error_with_hint(span, message, "a copy runs no script code: remove it, or make it a method");
            }
        }
    }

    fn check_override(&mut self, class: ClassId, method: DeclaredId) {
        let Some(ast) = self.declared[method].ast() else { return };
        let inherited =
            self.out.types.classes[class].base.and_then(|base| self.member(self.classes[base].scope, &ast.name.text));
        let inherited = if let Some(Symbol::Functions(set)) = inherited { set } else { Vec::new() };
        let overridden =
            inherited.into_iter().find(|&other| self.same_parameters(method, other) && self.declared[other].has_this());
        let name = &ast.name.text;
        let error = match overridden {
            None if ast.is_override => Diagnostic::error(
                ast.name.span,
                format!("'{name}' says override, but no base has a method with its name and parameters"),
            ),
            None => return,
            Some(other) => {
                let [own, base] = [method, other].map(|id| self.shape(id, &[]));
                let [own_result, base_result] = [method, other].map(|id| {
                    self.instantiate(id, Vec::new(), ast.name.span).map(|f| self.result_of(f, ast.name.span))
                });
                let is_coroutine = self.declared[other].ast().is_some_and(|other| other.is_coroutine);
                let error = if !ast.is_override || ast.is_static {
                    Diagnostic::error(
                        ast.name.span,
                        format!("'{name}' overrides a method of its base, and must say so"),
                    )
                    .hint("write override after its parameters")
                } else if own.parameters != base.parameters
                    || own_result != base_result
                    || own.returns_reference != base.returns_reference
                    || is_coroutine != ast.is_coroutine
                {
                    Diagnostic::error(
                        ast.name.span,
                        format!("'{name}' must take and give exactly what the method that it overrides does"),
                    )
                } else {
                    return;
                };
                error.note(self.declared_span(other), "the base's method")
            }
        };
        self.report(error);
    }

    /// Has the top level initialize a static field: at once if its value is constant, else where its class stands.
    pub fn define_static(&mut self, id: VariableId) {
        let variable = &self.variables[id];
        let Some((class, _)) = variable.member else { return };
        let span = variable.declarator.span;
        let what =
            Synthetic { name: "static field", span, purpose: Purpose::Glue, scope: variable.scope, class: Some(class) };
        let (mut global, mut is_constant) = (Default::default(), false);
        let function = self.synthesize(what, &[], |checker, _| {
            let value;
            (global, value) = checker.define_variable(id);
            is_constant = is_plain_data(&value);
            value
        });
        let call = ExprKind::Call(Callee::Function(self.need(function)), Vec::new(), span);
        let define = Stmt::Define(global, Expr::new(call, self.out.globals[global].ty, span));
        let position = self.classes[class].template.and_then(|template| self.templates[template].position);
        let body = self.out.functions[self.out.main]
            .body
            .iter_mut()
            .flatten()
            .nth(position.filter(|_| !is_constant).unwrap_or(0));
        if let Some(Stmt::Block(statements)) = body {
            statements.push(define);
        }
    }

    fn check_duplicate_overloads(&mut self) {
        let symbols = self.scopes.iter().flat_map(|scope| scope.symbols.values());
        let sets = symbols.filter_map(|symbol| if let Symbol::Functions(set) = &symbol.0 { Some(set) } else { None });
        let sets: Vec<_> = sets
            .chain(self.classes.iter().map(|class| &class.constructors))
            .filter(|set| set.len() > 1)
            .cloned()
            .collect();
        for set in sets {
            let mut seen = hashbrown::HashMap::new();
            for id in set {
                let Some(shape) = self.declared[id].shape.clone() else { continue };
                let types: Vec<_> = shape.parameters.iter().map(|parameter| parameter.0).collect();
                let Some(ast) = self.declared[id].ast().filter(|_| !types.contains(&TypeId::UNKNOWN)) else { continue };
                if let Some(first) = seen.insert(types, ast.name.span) {
                    let what = if ast.kind == FunctionKind::Constructor { "constructor" } else { "function" };
                    let error = Diagnostic::error(
                        ast.name.span,
                        format!("{what} '{}' is already declared with these parameters", ast.name.text),
                    );
                    self.report(error.note(first, "first declared here"));
                }
            }
        }
    }

    /// The first type in a key's that no key may be or hold.
    pub fn unfit_for_key(&self, key: TypeId) -> Option<TypeId> {
        let types = &self.out.types;
        let is_fit = |ty: TypeId| match types[ty.as_read()] {
            Type::Int | Type::Char | Type::Bool | Type::String | Type::Enum(_) | Type::Void | Type::Unknown => true,
            Type::Object(class) => {
                let Class { kind, hooks, .. } = types.classes[class];
                kind == ClassKind::Script && hooks.destructor.is_none() && hooks.equals.is_none()
            }
            _ => false,
        };
        types.reachable(key, false).into_iter().find(|&ty| !is_fit(ty))
    }

    pub fn check_map_keys(&mut self) {
        let mut judged = hashbrown::HashMap::new();
        for (key, span, function) in std::mem::take(&mut self.map_keys) {
            let types = &self.out.types;
            if let Some(unfit) = *judged.entry(key).or_insert_with(|| self.unfit_for_key(key)) {
                let error = Diagnostic::error(span, format!("a map's key cannot be or hold {}", types.name(unfit)));
                let hint = match types.class_of(unfit) {
                    Some(class) if types.classes[class].hooks.equals.is_some() => {
                        "a map compares every field, and would ignore its operator==: key by what that compares"
                    }
                    _ => "keys are ints, chars, bools, strings, enums, or plain classes of those",
                };
                self.diagnostics.push((function, error.hint(hint)));
            }
        }
    }

    /// The functions that have a mistake, or need one that has.
    pub fn broken_functions(&self) -> Table<FuncId, bool> {
        let mut needed_by = Table::filled(self.instances.len(), Vec::new());
        for (id, instance) in self.instances.entries() {
            instance.needs.iter().for_each(|&needed| needed_by[needed].push(id));
        }
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.1.is_error());
        spread(errors.map(|diagnostic| diagnostic.0).collect(), self.instances.len(), |id| &needed_by[id])
    }

    /// Takes the functions that were only tried, and failed, out of their tables, and drops those that nothing needs.
    fn prune(&mut self, is_broken: &Table<FuncId, bool>) {
        let mut indirect = Vec::new();
        for table in self.out.dispatches.iter_mut() {
            table.targets.retain(|target| table.kind == DispatchKind::Override || !is_broken[target.1]);
            table.targets.sort_unstable();
            if table.kind != DispatchKind::Override || table.targets.iter().any(|target| target.1 != table.targets[0].1)
            {
                indirect.extend(table.targets.iter().map(|target| target.1));
            }
        }
        let mut roots = indirect.clone();
        indirect.into_iter().for_each(|function| self.out.functions[function].is_indirect = true);
        for hooks in self.out.types.classes.iter_mut().map(|class| &mut class.hooks) {
            for hook in [&mut hooks.display, &mut hooks.equals, &mut hooks.destructor] {
                *hook = hook.filter(|&function| !is_broken[function]);
                roots.extend(*hook);
            }
        }
        for field in self.out.types.classes.iter_mut().flat_map(|class| &mut class.fields) {
            field.initializer = field.initializer.filter(|&function| !is_broken[function]);
            roots.extend(field.initializer);
        }
        roots.extend(self.roots());
        let is_needed = self.needed_by(roots);
        for id in self.out.functions.ids().filter(|&id| !is_needed[id] || is_broken[id]) {
            self.out.functions[id].body = None;
        }
    }

    fn roots(&self) -> Vec<FuncId> {
        self.instances.ids().filter(|&id| id == self.out.main || self.instances[id].is_root).collect()
    }

    fn needed_by(&self, roots: Vec<FuncId>) -> Table<FuncId, bool> {
        spread(roots, self.instances.len(), |id| &self.instances[id].needs)
    }

    /// The diagnostics of the functions that the roots reach, each once, in source order.
    pub fn reported(&mut self, roots: Vec<FuncId>) -> Vec<Diagnostic> {
        let is_reached = self.needed_by(roots);
        let (mut seen, mut failed_calls, mut reported) = (HashSet::new(), HashSet::new(), Vec::new());
        for (function, mut diagnostic) in std::mem::take(&mut self.diagnostics) {
            let instance = &self.instances[function];
            if self.sources.is_library(diagnostic.span) && !self.sources.is_library(instance.origin) {
                // The first is enough, since the rest would only show more of the library's insides.
                if !is_reached[function] || (diagnostic.is_error() && !failed_calls.insert(instance.origin)) {
                    continue;
                }
                diagnostic.message = format!("this call does not work for these types: {}", diagnostic.message);
                diagnostic.span = instance.origin;
            }
            diagnostic.notes.retain(|note| !self.sources.is_library(note.span));
            if is_reached[function] && seen.insert((diagnostic.span, diagnostic.message.clone())) {
                let is_instance = instance.declared.as_ref().is_some_and(|(id, _)| {
                    self.declared[*id].ast().is_some() && !instance.is_root && !self.is_checking_unused
                });
                let is_elsewhere = is_instance && diagnostic.span != instance.origin;
                reported.push(if is_elsewhere {
                    diagnostic.note(instance.origin, "for the types of this use")
                } else {
                    diagnostic
                });
            }
        }
        reported.sort_by_key(|diagnostic| diagnostic.span);
        reported
    }
}

/// Marks the functions in `pending`, and all that `next` leads to from them.
fn spread<'n>(mut pending: Vec<FuncId>, count: usize, next: impl Fn(FuncId) -> &'n [FuncId]) -> Table<FuncId, bool> {
    let mut is_marked = Table::filled(count, false);
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut is_marked[function], true) {
            pending.extend(next(function));
        }
    }
    is_marked
}
