//! The rules between one function and another: overrides, abstract methods, overloads that cannot be told
//! apart, and copy constructors.

use super::lookup::Wanted;
use crate::check::Checker;
use crate::diagnostic::Code;
use crate::id::FuncId;
use crate::resolve::{DeclaredId, Overloads, Symbol};
use crate::source::Span;
use crate::syntax::ast::{FunctionKind, Parameter, TypeKind};
use crate::typed::{Builtin, Expr, Function, Stmt};
use crate::types::{ClassId, TypeId};

impl Checker<'_> {
    pub fn report_nothing_to_override(&mut self, name: &crate::syntax::ast::Name) {
        let message = format!("'{name}' says override, but no base has a method with its name and parameters");
        self.error(Code::InvalidOverride, name.span, message);
    }

    pub fn check_override(&mut self, class: ClassId, method: DeclaredId) {
        let Some(ast) = self.names.functions[method].ast() else { return };
        let (name, span) = (&ast.name.text, ast.name.span);
        let Some(overridden) = self.overridden_by(class, method, name) else {
            if ast.is_override {
                self.report_nothing_to_override(&ast.name);
            }
            return;
        };
        self.record_override(method, overridden);
        let error = if !ast.is_override || ast.is_static {
            Code::InvalidOverride
                .error(span, format!("'{name}' overrides a method of its base, and must say so"))
                .hint("write override after its parameters")
        } else if !self.have_one_signature(method, overridden) {
            Code::InvalidOverride
                .error(span, format!("'{name}' must take and give exactly what the method that it overrides does"))
        } else {
            return;
        };
        self.report(error.note(self.declared_span(overridden), "the base's method"));
    }

    fn overridden_by(&mut self, class: ClassId, method: DeclaredId, name: &str) -> Option<DeclaredId> {
        let base = self.out.types.classes[class].base?;
        let Symbol::Functions(inherited) = self.member(self.classes[base].scope, name)? else { return None };
        self.with_same_parameters(&inherited, method).filter(|&other| self.names.functions[other].has_this())
    }

    fn have_one_signature(&mut self, method: DeclaredId, other: DeclaredId) -> bool {
        let span = self.declared_span(method);
        let [own, base] = [method, other].map(|id| {
            let shape = self.shape(id, &[]);
            let result = self.instantiate(id, Vec::new(), span).map(|function| self.result_of(function, span));
            let is_coroutine = self.names.functions[id].ast().is_some_and(|ast| ast.is_coroutine);
            (shape.parameters.clone(), result, shape.returns_reference, is_coroutine)
        });
        own == base
    }

    /// A method of a class, its own or inherited, that has no body.
    pub fn abstract_method(&mut self, class: ClassId) -> Option<DeclaredId> {
        self.complete(class);
        let methods = self.out.types.lineage(class).flat_map(|level| &self.classes[level].methods);
        let written =
            methods.filter_map(|&id| Some((id, self.names.functions[id].ast().filter(|ast| ast.is_abstract)?)));
        let still_stands = |checker: &mut Self, id, name: &str| matches!(checker.member(checker.classes[class].scope, name), Some(Symbol::Functions(set)) if set.contains(&id));
        let written: Vec<_> = written.collect();
        written.into_iter().find(|&(id, ast)| still_stands(self, id, &ast.name.text)).map(|(id, _)| id)
    }

    /// Reports a class that can have no instance of its own.
    pub fn check_not_abstract(&mut self, class: ClassId, span: Span) {
        if let Some(method) = self.abstract_method(class) {
            let (name, method_name) = (&self.out.types.classes[class].name, self.declared_name(method));
            let message = format!("there can be no instance of '{name}', since '{method_name}' is abstract");
            let error =
                Code::InvalidConstruction.error(span, message).note(self.declared_span(method), "it has no body");
            self.report(error.hint("make an instance of a derived class that overrides it"));
        }
    }

    /// A constructor, a destructor or `super::` can still reach an abstract method.
    pub fn abstract_body(&self, function: FuncId) -> Stmt {
        let Function { name, span, .. } = &self.out.functions[function];
        let message = Expr::text(format!("'{name}' is abstract, and has no body to run"), *span);
        Stmt::Expr(Expr::builtin(Builtin::Fail, vec![message], TypeId::VOID, *span))
    }

    pub fn check_copy_constructors(&mut self, class: ClassId) {
        let own = self.out.types.classes[class].value;
        for &constructor in self.classes[class].constructors.clone().iter() {
            let (declared, span) = (self.names.functions[constructor], self.declared_span(constructor));
            let [Parameter { ty: Some(written), .. }, others @ ..] = declared.parameters() else { continue };
            let TypeKind::Path(path) = &written.kind else { continue };
            // An unused constructor of a generic need not fit an instance, so there the type is worked out only if it
            // could be the class.
            let name = &path.last_name().text;
            let could_be_class = self.classes[class].arguments.is_empty()
                || name == self.sources.text(span)
                || name == "Self"
                || self
                    .lookup(declared.scope, name, Wanted::Type)
                    .is_some_and(|entry| matches!(entry.symbol, Symbol::Alias(_)));
            if could_be_class
                && others.iter().all(|other| other.default.is_some())
                && !self.is_generic(constructor)
                && self.shape(constructor, &[]).parameters[0].0 == own
            {
                let message = format!("this copy constructor of {} would never run", self.type_name(own));
                self.error_with_hint(
                    Code::InvalidDeclaration,
                    span,
                    message,
                    match others {
                        [] => "a copy runs no script code: remove it, or make it a method",
                        _ => "a copy runs no script code: take the default from its second parameter",
                    },
                );
            }
        }
    }

    pub fn check_duplicate_overloads(&mut self) {
        let entries = self.names.scopes.iter().flat_map(|scope| scope.symbols.values());
        let named =
            entries.filter_map(|entry| if let Symbol::Functions(set) = &entry.symbol { Some(set) } else { None });
        let constructors = self.classes.all.iter().map(|class| &class.constructors);
        let sets: Vec<Overloads> = named.chain(constructors).filter(|set| set.len() > 1).cloned().collect();
        for set in sets {
            let mut seen = hashbrown::HashMap::new();
            for &id in set.iter() {
                let Some(shape) = self.instances.shapes.get(&id).cloned() else { continue };
                let types: Vec<_> = shape.parameters.iter().map(|parameter| parameter.0).collect();
                let Some(ast) = self.names.functions[id].ast().filter(|_| !types.contains(&TypeId::UNKNOWN)) else {
                    continue;
                };
                if let Some(first) = seen.insert(types, ast.name.span) {
                    let what = if ast.kind == FunctionKind::Constructor { "constructor" } else { "function" };
                    let error = Code::DuplicateName.error(
                        ast.name.span,
                        format!("{what} '{}' is already declared with these parameters", ast.name.text),
                    );
                    self.report(error.note(first, "first declared here"));
                }
            }
        }
    }
}
