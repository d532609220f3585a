//! The end of checking: every declaration that is still waiting, and then the rules that need the whole program.

use hashbrown::HashSet;

use super::{Checker, Outcome, inference};
use crate::id::{FuncId, Id};
use crate::resolve::{DeclaredId, VariableId};
use crate::types::{ClassId, ClassKind, TypeId};

/// How far each list has been worked through.
#[derive(Default)]
struct Cursors {
    declared: usize,
    classes: usize,
    variables: usize,
    functions: usize,
}

/// The next id in a list that has `length` of them so far.
fn advance<I: Id>(cursor: &mut usize, length: usize) -> Option<I> {
    let next = (*cursor < length).then(|| I::new(*cursor))?;
    *cursor += 1;
    Some(next)
}

impl Checker<'_> {
    pub fn finish(mut self) -> Outcome {
        self.check_waiting();
        self.check_duplicate_overloads();
        self.check_map_keys();
        self.report_dropped_calls();
        self.export_functions();
        self.finish_place_calls();
        self.infer_writes();
        self.report_lost_steps();
        self.findings.diagnostics.extend(inference::find_escapes(&mut self.out));

        let mut is_broken = self.broken_functions();
        if self.need_broken_hooks(&is_broken) {
            is_broken = self.broken_functions();
        }
        self.prune(&is_broken);
        self.out.gather_parameter_uses();
        for error in self.out.types.lay_out() {
            self.report(error);
        }
        let mut diagnostics = self.reported(self.roots());

        let is_needed = self.needed_by(self.roots());
        let is_settled = self.instances.all.ids().map(|id| is_needed[id] || !is_broken[id]).collect();
        let (set_aside, unused) = self.check_unused_code(is_settled).unzip();
        let known: HashSet<_> = diagnostics.iter().filter(|found| found.is_error()).map(|found| found.span).collect();
        diagnostics.extend(unused.into_iter().flatten().filter(|error| !known.contains(&error.span)));
        let index = self.finish_index();
        diagnostics.append(&mut self.names.errors);
        Outcome { program: set_aside.unwrap_or(self.out), diagnostics, index }
    }

    pub fn infer_writes(&mut self) {
        let mistakes =
            inference::infer_writes(&mut self.out, self.interface, self.sources, &self.findings.copying_casts);
        self.findings.diagnostics.extend(mistakes);
    }

    /// Checks all that the script declares and that is not generic, and all that this turns out to need.
    fn check_waiting(&mut self) {
        for template in self.names.templates.ids() {
            let ast = self.names.templates[template].ast;
            if ast.type_parameters.is_empty() && !self.sources.is_library(ast.span) {
                self.instantiate_class(template, Vec::new(), ast.span);
            }
        }
        if self.out.types.hosted.is_empty() {
            self.make_host_types();
        }
        let mut cursors = Cursors::default();
        loop {
            while self.check_next(&mut cursors) {}
            self.extend_tables();
            if cursors.functions == self.out.functions.len() && cursors.classes == self.classes.all.len() {
                return;
            }
        }
    }

    /// Tells whether anything was waiting.
    fn check_next(&mut self, cursors: &mut Cursors) -> bool {
        if let Some(class) = advance::<ClassId>(&mut cursors.classes, self.classes.all.len()) {
            self.on_behalf_of(self.classes[class].owner, |checker| checker.finish_class(class));
        } else if let Some(variable) = advance::<VariableId>(&mut cursors.variables, self.names.variables.len()) {
            self.define_static(variable);
        } else if let Some(declared) = advance::<DeclaredId>(&mut cursors.declared, self.names.functions.len()) {
            self.root_function(declared);
        } else if let Some(function) = advance::<FuncId>(&mut cursors.functions, self.out.functions.len()) {
            self.check_body(function);
        } else {
            return false;
        }
        true
    }

    /// Whether the script itself has declared it.
    pub fn is_own_class(&self, class: ClassId) -> bool {
        self.classes[class].template.is_some() && !self.sources.is_library(self.out.types.classes[class].span)
    }

    /// Whether a class is the script's own and not generic, so that all of it is checked.
    pub fn is_plain_class(&self, class: ClassId) -> bool {
        self.is_own_class(class) && self.classes[class].arguments.is_empty()
    }

    fn root_function(&mut self, id: DeclaredId) {
        let declared = &self.names.functions[id];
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

        if self.is_own_class(class) {
            self.check_initializers(class);
            self.check_copy_constructors(class);
            self.out.types.classes[class].is_abstract = self.abstract_method(class).is_some();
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
}
