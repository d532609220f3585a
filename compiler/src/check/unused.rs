//! Finds the mistakes in code that the program never needs: generics, lambdas and default arguments that nothing calls.
//!
//! Such code is checked once, with the unknown type for each type parameter. Nothing is said about that type, so what
//! is reported would be a mistake for every type:
//!
//! ```text
//! void show<T>(T x) { x.draw(); }        // loads: some T may have that method
//! void show<T>(T x) { print(x, nmae); }  // unknown name 'nmae'
//! ```
//!
//! This comes after the program's tree has been put aside, so nothing that it instantiates reaches the program.

use hashbrown::HashSet;

use super::Checker;
use crate::check::declarations::lookup::Wanted;
use crate::diagnostic::Diagnostic;
use crate::id::{FuncId, Id, Table};
use crate::resolve::{DeclaredEnumId, DeclaredId, Source, Symbol, TemplateId, VariableId};
use crate::source::Span;
use crate::syntax::ast::FunctionKind;
use crate::typed::{Checked, Purpose};
use crate::types::{ClassId, TypeId};

/// What the check of the program has left out.
struct Coverage {
    /// The functions that have no mistake, or whose mistakes have been reported.
    is_settled: Table<FuncId, bool>,
    /// Where those are written.
    spans: HashSet<Span>,
}

impl Checker<'_> {
    /// If there is such code, gives the program's tree as it was before, and the errors in that code.
    pub fn check_unused_code(&mut self, is_settled: Table<FuncId, bool>) -> Option<(Checked, Vec<Diagnostic>)> {
        let mut coverage = self.coverage(is_settled);
        let generic_classes: Vec<_> = self.names.templates.ids().filter(|&id| self.is_own_generic_class(id)).collect();
        let is_generic = |&id: &DeclaredEnumId| !self.names.enums[id].ast.type_parameters.is_empty();
        let generic_enums: Vec<_> = self.names.enums.ids().filter(is_generic).collect();
        if generic_classes.is_empty()
            && generic_enums.is_empty()
            && !self.names.functions.ids().any(|id| self.has_unchecked_code(id, &coverage))
        {
            return None;
        }

        let program = self.out.clone();
        self.is_checking_unused = true;
        let root = self.new_function("unused code".into(), Span::default(), Purpose::Glue, Span::default());
        self.frame.id = root;
        let first_variable = self.names.variables.len();
        for template in generic_classes {
            self.open_class(template);
        }
        for declared in generic_enums {
            let ast = self.names.enums[declared].ast;
            let class =
                self.new_enum_instance(declared, vec![TypeId::UNKNOWN; ast.type_parameters.len()], "", ast.name.span);
            self.need_class(class);
            self.complete(class);
        }
        for variable in first_variable..self.names.variables.len() {
            self.define_static(VariableId::new(variable));
        }
        // A body may declare more lambdas.
        let mut next = 0;
        while next < self.names.functions.len() {
            self.check_declared(DeclaredId::new(next), &mut coverage);
            next += 1;
        }
        self.check_map_keys();
        self.report_dropped_calls();
        self.infer_writes();
        let mut errors = self.reported(vec![root]);
        errors.retain(Diagnostic::is_error);
        Some((program, errors))
    }

    fn coverage(&self, is_settled: Table<FuncId, bool>) -> Coverage {
        let mut spans = HashSet::new();
        for (id, instance) in self.instances.all.entries().filter(|(_, instance)| instance.declared.is_some()) {
            let parts = instance.defaults.iter().flatten().copied().chain([id]);
            spans.extend(parts.filter(|&part| is_settled[part]).map(|part| self.out.functions[part].span));
        }
        Coverage { is_settled, spans }
    }

    fn is_own_generic_class(&self, template: TemplateId) -> bool {
        let ast = self.names.templates[template].ast;
        !ast.type_parameters.is_empty() && !self.sources.is_library(ast.span)
    }

    /// Whether a class stands for all the instances of a generic.
    pub fn is_open_class(&self, class: ClassId) -> bool {
        self.classes[class].arguments.contains(&TypeId::UNKNOWN)
    }

    /// The class that stands for all the instances of a generic, with the initializers of its fields checked.
    fn open_class(&mut self, template: TemplateId) {
        let class = self.open_instance(template);
        self.complete(class);
        if self.has_unknown_base(class) {
            return;
        }
        self.check_overrides_by_name(class);
        let inherited = self.inherited_fields(class);
        for own in 0..self.classes[class].fields.len() {
            if self.classes[class].fields[own].declarator.initializer.is_some() {
                self.field_default(class, inherited + own);
            }
        }
    }

    /// Whether a method's parameters are those of an inherited one may depend on the type arguments. Its name does not.
    fn check_overrides_by_name(&mut self, class: ClassId) {
        let base = self.out.types.classes[class].base.map(|base| self.classes[base].scope);
        for method in self.classes[class].methods.clone() {
            let Some(ast) = self.names.functions[method].ast().filter(|ast| ast.is_override) else { continue };
            if base.and_then(|base| self.member(base, &ast.name.text)).is_none() {
                self.report_nothing_to_override(&ast.name);
            }
        }
    }

    pub fn open_instance(&mut self, template: TemplateId) -> ClassId {
        let ast = self.names.templates[template].ast;
        let names: Vec<_> = ast.type_parameters.iter().map(|name| name.text.as_str()).collect();
        let arguments = vec![TypeId::UNKNOWN; names.len()];
        let class = match self.classes.instances.get(&(template, arguments.clone())) {
            Some(&class) => class,
            None => self.new_class_instance(template, arguments, &format!("<{}>", names.join(", ")), ast.name.span),
        };
        self.need(self.classes[class].owner);
        class
    }

    /// The base of an open class whose type arguments are not known, as in `class Stack<T> : List<T>`.
    pub fn open_base(&mut self, class: ClassId, path: &crate::syntax::ast::Path) -> Option<TypeId> {
        match self.resolve_path(self.classes[class].scope, path, Wanted::Type)? {
            Symbol::Class(template) if self.is_own_generic_class(template) => {
                let base = self.open_instance(template);
                Some(self.out.types.classes[base].value)
            }
            // Whatever its arguments are, an array or a map is no class.
            Symbol::TypeFormer(_) => Some(TypeId::VOID),
            _ => None,
        }
    }

    /// In `class Logged<T> : T`, any name might be inherited.
    fn has_unknown_base(&self, class: ClassId) -> bool {
        let top = self.out.types.root_of(class);
        self.classes[top].template.is_some_and(|template| self.names.templates[template].ast.base.is_some())
    }

    /// Whether a name without a qualifier might be inherited, in the code that is being checked.
    pub fn may_be_inherited(&mut self, name: &str) -> bool {
        let Some(class) = self.frame.class.filter(|_| self.is_checking_unused) else { return false };
        self.is_open_class(class)
            && self.has_unknown_base(class)
            && self.member(self.classes[class].scope, name).is_none()
    }

    fn has_unchecked_code(&self, id: DeclaredId, coverage: &Coverage) -> bool {
        let (declared, span) = (&self.names.functions[id], self.declared_span(id));
        let is_wanted = match declared.source {
            Source::Host(_) => false,
            _ if self.sources.is_library(span) => false,
            // A lambda in a function that was only tried is declared again when that is checked here.
            Source::Lambda(_, class) => coverage.is_settled.get(self.out.lambdas[&class].parent) != Some(&false),
            // An unused method need not work for the types of any one instance.
            Source::Script(ast) => declared.class.is_none_or(|class| {
                let builds_unknown_base = ast.kind == FunctionKind::Constructor && self.has_unknown_base(class);
                self.classes[class].arguments.is_empty() || (self.is_open_class(class) && !builds_unknown_base)
            }),
        };
        let defaults = declared.parameters().iter().filter_map(|parameter| parameter.default.as_ref());
        is_wanted && defaults.map(|default| default.span).chain([span]).any(|span| !coverage.spans.contains(&span))
    }

    fn check_declared(&mut self, id: DeclaredId, coverage: &mut Coverage) {
        if !self.has_unchecked_code(id, coverage) {
            return;
        }
        let span = self.declared_span(id);
        let key = (id, vec![TypeId::UNKNOWN; self.type_parameter_count(id)]);
        let function = match self.instances.made.get(&key) {
            Some(&function) => function,
            None => self.new_instance(key, span),
        };
        self.need(function);
        if coverage.spans.insert(span) {
            self.check_body(function);
        }
        let types = self.parameters_of(function);
        let written = self.names.functions[id].parameters();
        for (index, (parameter, &ty)) in written.iter().zip(&types[types.len() - written.len()..]).enumerate() {
            if parameter.default.as_ref().is_some_and(|default| coverage.spans.insert(default.span)) {
                self.default_argument(function, index, ty, span);
            }
        }
    }
}
