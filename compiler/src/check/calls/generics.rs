//! Type parameters: binding them, deducing them from arguments, and the shape that a function has for them.
//!
//! A parameter that has no type, or `auto`, is one more type parameter, after those that were written.

use std::rc::Rc;

use crate::check::Checker;
use crate::check::declarations::functions::Shape;
use crate::check::declarations::lookup::Wanted;
use crate::diagnostic::Code;
use crate::interface::{Former, LanguageItem};
use crate::resolve::{Declared, DeclaredId, ScopeId, Source, Symbol, passing_of};
use crate::source::Span;
use crate::syntax::ast::{self, Name, TypeKind};
use crate::typed::Expr;
use crate::types::{ClassId, Passing, Type, TypeId};

/// The longest that the type arguments of one instance may be when spelled out. This stops endless expansion.
pub const MAX_TYPE_NAME: usize = 1000;
/// How many instances of generics a program may need.
const MAX_INSTANCES: usize = 50_000;

/// What the arguments say about one type parameter.
#[derive(Clone, Copy)]
enum Clue {
    None,
    /// From a value, which could be converted to something more general.
    Loose(TypeId),
    Firm(TypeId),
}

impl Clue {
    fn ty(self) -> Option<TypeId> {
        match self {
            Self::None => None,
            Self::Loose(ty) | Self::Firm(ty) => Some(ty),
        }
    }
}

struct Deduction<'d> {
    /// Where the function is declared.
    scope: ScopeId,
    names: &'d [Name],
    clues: Vec<Clue>,
}

/// How many arguments a call must have.
pub fn required_count(parameters: &[ast::Parameter]) -> usize {
    parameters.iter().rposition(|parameter| parameter.default.is_none()).map_or(0, |last| last + 1)
}

fn is_open(parameter: &ast::Parameter) -> bool {
    parameter.ty.as_ref().is_none_or(|ty| ty.kind == TypeKind::Auto)
}

fn named_types(ty: &ast::Type, open: &[Name]) -> usize {
    let count = |ty| named_types(ty, open);
    match &ty.kind {
        TypeKind::Auto => 0,
        TypeKind::Path(path) if path.as_name().is_some_and(|name| open.iter().any(|n| n.text == name.text)) => 0,
        TypeKind::Path(path) => {
            1 + path
                .segments
                .iter()
                .flat_map(|segment| segment.type_arguments.iter().flatten())
                .map(count)
                .sum::<usize>()
        }
        TypeKind::Signature { result, parameters } => parameters.iter().chain([&**result]).map(count).sum(),
    }
}

impl<'a> Checker<'a> {
    pub fn bind_type_parameters(&mut self, parent: ScopeId, names: &'a [Name], types: &[TypeId]) -> ScopeId {
        let scope = self.names.new_scope(parent);
        names.iter().zip(types).for_each(|(name, &ty)| self.define(scope, name, Symbol::Type(ty)));
        self.names.scopes[scope].type_arguments = types.to_vec();
        scope
    }

    /// `<A, B>` for an instance with these arguments, or `None` if it cannot be made.
    pub fn instance_suffix(&mut self, arguments: &[TypeId], span: Span) -> Option<String> {
        if arguments.is_empty() {
            return Some(String::new());
        }
        let names: Vec<_> = arguments.iter().map(|&ty| self.type_name(ty)).collect();
        let suffix = format!("<{}>", names.join(", "));
        self.instances.generic_count += 1;
        let message = if suffix.len() > MAX_TYPE_NAME {
            format!("these type arguments take more than {MAX_TYPE_NAME} characters to spell")
        } else if self.instances.generic_count > MAX_INSTANCES {
            format!("the program needs more than {MAX_INSTANCES} instances of generics")
        } else {
            return (!arguments.contains(&TypeId::UNKNOWN)).then_some(suffix);
        };
        self.error_with_hint(
            Code::LimitExceeded,
            span,
            message,
            "look for a generic that uses itself with ever larger types",
        );
        None
    }

    pub fn is_generic(&self, id: DeclaredId) -> bool {
        let declared = &self.names.functions[id];
        declared.ast().is_some_and(|ast| !ast.type_parameters.is_empty()) || declared.parameters().iter().any(is_open)
    }

    pub fn type_parameter_count(&self, id: DeclaredId) -> usize {
        let declared = &self.names.functions[id];
        let written = declared.ast().map_or(0, |ast| ast.type_parameters.len());
        written + declared.parameters().iter().filter(|parameter| is_open(parameter)).count()
    }

    /// For each of a generic's first parameters, how many types it names that are not left open.
    pub fn detail(&self, id: DeclaredId, count: usize) -> Vec<usize> {
        let declared = &self.names.functions[id];
        let names = declared.type_parameters();
        let parameters = declared.parameters().iter().take(if self.is_generic(id) { count } else { 0 });
        parameters.map(|parameter| parameter.ty.as_ref().map_or(0, |ty| named_types(ty, names))).collect()
    }

    /// The types of a function of the script's, for the given type arguments.
    pub fn shape(&mut self, id: DeclaredId, arguments: &[TypeId]) -> Rc<Shape> {
        let declared = self.names.functions[id];
        if !arguments.is_empty() {
            return self.new_shape(declared, arguments);
        }
        if let Some(known) = self.instances.shapes.get(&id) {
            return known.clone();
        }
        // The signature of a plain function is wrong whoever looks at it first.
        let owner = match (declared.source, declared.class) {
            (Source::Lambda(..), _) => self.frame.id,
            (_, Some(class)) => self.classes[class].owner,
            (_, None) => self.out.main,
        };
        let shape = self.on_behalf_of(owner, |checker| checker.new_shape(declared, &[]));
        self.instances.shapes.insert(id, shape.clone());
        shape
    }

    fn new_shape(&mut self, declared: Declared<'a>, arguments: &[TypeId]) -> Rc<Shape> {
        let names = declared.type_parameters();
        let scope =
            if names.is_empty() { declared.scope } else { self.bind_type_parameters(declared.scope, names, arguments) };
        let mut open = arguments.iter().skip(names.len()).copied();
        let mut parameters = Vec::new();
        for (index, parameter) in declared.parameters().iter().enumerate() {
            let written = parameter.ty.as_ref().and_then(|ty| self.resolve_or_auto(scope, ty));
            let ty = written.or_else(|| open.next()).unwrap_or(TypeId::UNKNOWN);
            parameters.push((self.not_void(ty, parameter.span), self.passing_of_parameter(&declared, index)));
        }
        let required = required_count(declared.parameters());
        if let Some(early) = declared.parameters()[..required].iter().find(|parameter| parameter.default.is_some()) {
            let message = "a parameter with a default comes before one without";
            self.error_with_hint(Code::InvalidDeclaration, early.span, message, "move it to the end");
        }
        let (result, returns_reference) = self.written_result(&declared, scope);
        Rc::new(Shape { parameters, result, returns_reference, scope })
    }

    fn passing_of_parameter(&self, declared: &Declared<'a>, index: usize) -> Passing {
        let wanted = match declared.called_as.map(|ty| &self.out.types[ty]) {
            Some(Type::Function(signature)) => signature.parameters.get(index).map(|parameter| parameter.1),
            _ => None,
        };
        match (&declared.parameters()[index].ty, wanted) {
            (Some(written), _) => passing_of(written),
            (None, Some(Passing::Reference)) => Passing::Reference,
            (None, _) => Passing::Value,
        }
    }

    /// The type arguments of a call: those written, then those that the arguments imply.
    pub fn deduce(&mut self, id: DeclaredId, written: &[TypeId], arguments: &[Expr]) -> Option<Vec<TypeId>> {
        let declared = self.names.functions[id];
        let names = declared.type_parameters();
        if written.len() > names.len() {
            return None;
        }
        if let Some(marks) = declared.item().and_then(LanguageItem::admitted_classes) {
            return self.marked_class_among(arguments, marks).map(|vector| vec![vector]);
        }
        let mut deduction =
            Deduction { scope: declared.scope, names, clues: written.iter().map(|&ty| Clue::Firm(ty)).collect() };
        deduction.clues.resize(names.len(), Clue::None);
        let mut open = Vec::new();
        for (index, parameter) in declared.parameters().iter().enumerate() {
            let is_place = self.passing_of_parameter(&declared, index) == Passing::Reference;
            let actual =
                arguments.get(index).map(|argument| if is_place { argument.ty } else { argument.ty.as_read() });
            match (&parameter.ty, actual.filter(|&ty| !self.is_unsettled(ty))) {
                (_, actual) if is_open(parameter) => open.push(actual),
                (Some(pattern), Some(actual)) => self.unify(&mut deduction, pattern, actual, is_place),
                _ => {}
            }
        }
        for (parameter, argument) in declared.parameters().iter().zip(arguments) {
            if let Some(pattern) = &parameter.ty {
                self.unify_result(&mut deduction, declared.scope, pattern, argument);
            }
        }
        deduction.clues.iter().map(|clue| clue.ty()).chain(open).collect()
    }

    fn unify(&mut self, deduction: &mut Deduction<'a>, pattern: &ast::Type, actual: TypeId, is_firm: bool) {
        let path = match (&pattern.kind, self.out.types[actual].clone()) {
            (TypeKind::Path(path), _) => path,
            (TypeKind::Signature { result, parameters }, Type::Function(signature)) => {
                self.unify(deduction, result, signature.result, true);
                return parameters
                    .iter()
                    .zip(signature.parameters)
                    .for_each(|(p, a)| self.unify(deduction, p, a.0, true));
            }
            _ => return,
        };
        if let Some(index) = path.as_name().and_then(|name| deduction.names.iter().position(|n| n.text == name.text)) {
            deduction.clues[index] = match deduction.clues[index] {
                firm @ Clue::Firm(_) => firm,
                _ if is_firm => Clue::Firm(actual),
                Clue::Loose(earlier) => Clue::Loose(self.common_type(earlier, actual).unwrap_or(earlier)),
                Clue::None => Clue::Loose(actual),
            };
            return;
        }
        let Some(ast::Segment { type_arguments: Some(patterns), .. }) = path.segments.last() else { return };
        let Some(generic) = self.generic_in_pattern(deduction, path) else { return };
        let (types, is_former) = (&self.out.types, |former| generic == Symbol::TypeFormer(former));
        let parts = match types[actual] {
            // A plain value converts to an optional.
            _ if is_former(Former::Optional) && actual != TypeId::NULL => {
                let value = types.optional_value(actual);
                return self.unify(deduction, &patterns[0], value.unwrap_or(actual), value.is_some());
            }
            Type::Array(part) | Type::Coroutine(part) => vec![part],
            Type::Map(key, value) => vec![key, value],
            Type::Shared(object) | Type::Weak(object) => {
                types.class_of(object).map(|c| types.classes[c].value).into_iter().collect()
            }
            Type::Function(_) => vec![actual],
            Type::Object(_) if types.is_tuple(actual) && is_former(Former::Tuple) => types.parts(actual),
            Type::Var if is_former(Former::Array) => vec![actual],
            Type::Object(class) | Type::Boxed(class) => {
                self.complete(class);
                let named =
                    self.out.types.lineage(class).find(|&level| self.generic_of(level).as_ref() == Some(&generic));
                named.map(|level| self.classes[level].arguments.clone()).unwrap_or_default()
            }
            _ => return,
        };
        patterns.iter().zip(parts).for_each(|(pattern, part)| self.unify(deduction, pattern, part, true));
    }

    /// What the `Box` of a parameter's `Box<T>` means, unless that depends on a type parameter.
    fn generic_in_pattern(&mut self, deduction: &Deduction<'a>, path: &ast::Path) -> Option<Symbol> {
        let symbol = match &path.segments[..] {
            [first, ..] if deduction.names.iter().any(|name| name.text == first.name.text) => return None,
            [only] => self.lookup(deduction.scope, &only.name.text, Wanted::Type)?.symbol,
            _ => self.resolve_path(deduction.scope, path, Wanted::Type)?,
        };
        match symbol {
            // Inside a generic class its name is the instance, but with arguments it is the generic again.
            Symbol::Type(ty) => self.generic_of(self.out.types.class_of(ty)?),
            symbol => Some(symbol),
        }
    }

    /// The declaration of which a class is an instance.
    fn generic_of(&self, class: ClassId) -> Option<Symbol> {
        let state = &self.classes[class];
        state.template.map(Symbol::Class).or(state.declared_enum.map(Symbol::Enum))
    }

    /// Deduces `R` in `function<R(A)>` from what a lambda gives for an `A`.
    fn unify_result(&mut self, deduction: &mut Deduction<'a>, scope: ScopeId, pattern: &ast::Type, argument: &Expr) {
        let TypeKind::Path(path) = &pattern.kind else { return };
        let first = path.segments.last().and_then(|last| last.type_arguments.as_ref()?.first());
        let Some(ast::Type { kind: TypeKind::Signature { result, parameters }, .. }) = first else { return };
        if !self.is_lambda(argument.ty) || deduction.clues.iter().all(|clue| clue.ty().is_some()) {
            return;
        }
        for (pattern, ty) in parameters.iter().zip(self.only_parameters(argument.ty).unwrap_or_default()) {
            self.unify(deduction, pattern, ty.0, false);
        }
        let known: Vec<_> = deduction.clues.iter().map(|clue| clue.ty().unwrap_or(TypeId::UNKNOWN)).collect();
        let scope = self.bind_type_parameters(scope, deduction.names, &known);
        let parameters: Vec<_> = parameters.iter().map(|ty| (self.resolve(scope, ty), passing_of(ty))).collect();
        if let Some(gives) = self.result_for(argument.ty, &parameters, argument.span) {
            self.unify(deduction, result, gives, false);
        }
    }
}
