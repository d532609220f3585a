//! Each definition on one line, as an editor shows it.

use super::Meaning;
use crate::check::Checker;
use crate::check::calls::builtins::Method;
use crate::index::{Definition, Kind};
use crate::interface::Library;
use crate::resolve::{DeclaredId, Entry, Source, Symbol};
use crate::source::Span;
use crate::syntax::ast::{FunctionKind, Name, Using};
use crate::syntax::spelling::listed;
use crate::types::{ClassId, Passing, Type, TypeId};

fn callable(name: &str, kind: Kind, head: &str, parameters: Vec<String>, tail: &str) -> Definition {
    let signature = format!("{head}({}){tail}", listed(&parameters));
    Definition { name: name.to_owned(), kind, span: None, signature, parameters }
}

/// `<T, U>`, or nothing.
fn angled(names: &[Name]) -> String {
    if names.is_empty() { String::new() } else { format!("<{}>", listed(names)) }
}

impl Checker<'_> {
    pub(super) fn span_of_meaning(&self, meaning: &Meaning) -> Option<Span> {
        let span = match *meaning {
            Meaning::Local { span, .. } => span,
            Meaning::Declared(Entry { symbol: Symbol::Functions(ref set), .. }) => self.declared_span(set[0]),
            Meaning::Declared(Entry { span, .. }) => span,
            Meaning::BuiltInMethod(_) => return None,
        };
        (span != Library::nowhere()).then_some(span)
    }

    pub(super) fn type_of_meaning(&self, meaning: &Meaning) -> Option<TypeId> {
        match *meaning {
            Meaning::Local { ty, .. } | Meaning::Declared(Entry { symbol: Symbol::Constant(_, ty), .. }) => Some(ty),
            Meaning::Declared(Entry { symbol: Symbol::Field(class, index), .. }) => {
                Some(self.out.types.classes[class].fields[index].ty)
            }
            Meaning::Declared(Entry { symbol: Symbol::Variable(id), .. }) => {
                Some(self.out.globals[*self.meanings.globals.get(&id)?].ty)
            }
            _ => None,
        }
    }

    pub(super) fn describe_meaning(&mut self, name: &str, meaning: &Meaning) -> Definition {
        let span = self.span_of_meaning(meaning);
        let (kind, signature) = match *meaning {
            Meaning::Local { ty, passing, is_const, .. } => {
                let (before, after) =
                    (if is_const { "const " } else { "" }, if passing == Passing::Value { "" } else { "&" });
                let ty = if ty == TypeId::UNKNOWN { "auto".to_owned() } else { self.type_name(ty) };
                (Kind::Local, format!("{before}{ty}{after} {name}"))
            }
            Meaning::BuiltInMethod(owner) => return self.describe_built_in(owner, name),
            Meaning::Declared(Entry { symbol: Symbol::Functions(ref set), .. }) => {
                return self.describe_function(set[0]);
            }
            Meaning::Declared(ref entry) => self.describe_entry(name, entry),
        };
        Definition { name: name.to_owned(), kind, span, signature, parameters: Vec::new() }
    }

    fn describe_entry(&self, name: &str, entry: &Entry) -> (Kind, String) {
        let prefix = |scope| &self.names.scopes[scope].prefix;
        match entry.symbol {
            Symbol::Namespace(scope) => {
                (Kind::Namespace, format!("namespace {}", prefix(scope).strip_suffix("::").unwrap_or(name)))
            }
            Symbol::Class(template) => {
                let (ast, scope) = (self.names.templates[template].ast, self.names.templates[template].scope);
                let base = ast.base.as_ref().map(|base| format!(" : {base}")).unwrap_or_default();
                (Kind::Class, format!("class {}{}{}{base}", prefix(scope), ast.name, angled(&ast.type_parameters)))
            }
            Symbol::Enum(id) => {
                let declared = self.names.enums[id];
                (Kind::Enum, format!("enum {}{name}{}", prefix(declared.scope), angled(&declared.ast.type_parameters)))
            }
            Symbol::Alias(id) if let Using::Alias(_, ty) = self.names.usings[id].ast => {
                (Kind::Type, format!("using {name} = {ty}"))
            }
            Symbol::Variable(id) => {
                let variable = &self.names.variables[id];
                let ty = match self.meanings.globals.get(&id).map(|&global| self.out.globals[global].ty) {
                    None | Some(TypeId::UNKNOWN) => variable.ty.to_string(),
                    Some(ty) => format!("{}{}", if variable.ty.is_const { "const " } else { "" }, self.type_name(ty)),
                };
                (
                    if variable.ty.is_const { Kind::Constant } else { Kind::Global },
                    format!("{ty} {}{name}", prefix(variable.scope)),
                )
            }
            Symbol::Field(class, index) => {
                (Kind::Field, format!("{} {}::{name}", self.field_type(class, index), self.class_name(class)))
            }
            Symbol::Constant(word, ty) if ty.is_float() => {
                (Kind::Constant, format!("const {} {name} = {:?}", self.type_name(ty), f64::from_bits(word)))
            }
            Symbol::Constant(word, ty) if entry.span == Library::nowhere() => {
                (Kind::Constant, format!("const {} {name} = {}", self.type_name(ty), word.cast_signed()))
            }
            Symbol::Constant(word, _) => (Kind::EnumMember, format!("{name} = {}", word.cast_signed())),
            Symbol::Member(class, tag) => (Kind::EnumMember, self.describe_member(name, class, tag).signature),
            Symbol::ListOfMembers(ty) => (Kind::Function, format!("array<{0}> {0}::{name}()", self.type_name(ty))),
            Symbol::Intrinsic(intrinsic) => (Kind::Function, intrinsic.usage().to_owned()),
            Symbol::TopLevelReference | Symbol::Ambiguous(_) | Symbol::Functions(_) => (Kind::Global, name.to_owned()),
            Symbol::Type(_) | Symbol::TypeFormer(_) | Symbol::Alias(_) => (Kind::Type, name.to_owned()),
        }
    }

    /// A member of an enum with payloads, as it is written.
    fn describe_member(&self, name: &str, class: ClassId, tag: usize) -> Definition {
        let Some(ast) = self.classes[class].declared_enum.map(|declared| self.names.enums[declared].ast) else {
            return callable(name, Kind::EnumMember, name, Vec::new(), "");
        };
        let (head, payload) = (format!("{}::{name}", ast.name), &ast.members[tag].payload);
        let described = callable(name, Kind::EnumMember, &head, payload.iter().map(ToString::to_string).collect(), "");
        if payload.is_empty() { Definition { signature: head, ..described } } else { described }
    }

    /// Without type arguments, since all the instances of a generic share one definition.
    fn class_name(&self, class: ClassId) -> String {
        let Some(template) = self.classes[class].template.map(|template| self.names.templates[template]) else {
            return self.out.types.classes[class].name.clone();
        };
        format!("{}{}", self.names.scopes[template.scope].prefix, template.ast.name)
    }

    /// As it is written.
    fn field_type(&self, class: ClassId, index: usize) -> String {
        let field = &self.out.types.classes[class].fields[index];
        let written = self.written_class(self.out.types.classes[class].object).into_iter().flat_map(|ast| &ast.fields);
        let mut declarations = written.map(|written| &written.declaration);
        let own = declarations
            .find(|declaration| declaration.declarators.iter().any(|declarator| declarator.name.text == field.name));
        own.map_or_else(|| self.type_name(field.ty), |declaration| declaration.ty.to_string())
    }

    fn describe_function(&mut self, id: DeclaredId) -> Definition {
        let (declared, parameters) = (self.names.functions[id], self.spelled_parameters(id));
        let kind =
            if declared.class.is_some() || self.hidden_parameters(id) > 0 { Kind::Method } else { Kind::Function };
        let span = Some(declared.span()).filter(|&span| span != Library::nowhere());
        let path = match (declared.class, declared.ast()) {
            (Some(class), Some(ast)) if ast.kind != FunctionKind::Constructor => {
                format!("{}::{}", self.class_name(class), ast.name)
            }
            _ => self.declared_name(id),
        };
        let name = path.rsplit("::").next().unwrap_or_default();
        let (head, tail) = match declared.source {
            Source::Host(host) => {
                (format!("{} {path}", self.interface.type_text(&self.interface.functions[host].result)), "")
            }
            Source::Lambda(..) => (path.clone(), ""),
            Source::Script(ast) => {
                let word = if ast.is_coroutine { "coroutine " } else { "" };
                let result = ast.result.as_ref().map(|ty| format!("{ty} ")).unwrap_or_default();
                let head = format!(
                    "{}{word}{result}{path}{}",
                    if ast.is_static { "static " } else { "" },
                    angled(&ast.type_parameters)
                );
                if ast.kind == FunctionKind::Getter {
                    return Definition { name: name.to_owned(), kind: Kind::Field, span, signature: head, parameters };
                }
                (head, if ast.is_const { " const" } else { "" })
            }
        };
        Definition { span, ..callable(name, kind, &head, parameters, tail) }
    }

    fn describe_built_in(&mut self, owner: TypeId, name: &str) -> Definition {
        let (parameters, result) = match self.builtin_method(owner, name) {
            Some(Method::Plain(_, parameters, result)) => (parameters, result),
            _ => (Vec::new(), TypeId::BOOL),
        };
        let head = format!("{} {}::{name}", self.type_name(result), self.type_name(owner));
        callable(name, Kind::Method, &head, parameters.into_iter().map(|ty| self.type_name(ty)).collect(), "")
    }

    /// All that parentheses after a name could call.
    pub(super) fn describe_calls(&mut self, name: &str, meaning: &Meaning) -> Vec<Definition> {
        let ty = match *meaning {
            Meaning::BuiltInMethod(owner) => return vec![self.describe_built_in(owner, name)],
            Meaning::Declared(Entry { symbol: Symbol::Member(class, tag), .. }) => {
                return vec![self.describe_member(name, class, tag)];
            }
            Meaning::Declared(Entry { symbol: Symbol::Functions(ref set), .. }) => {
                return set.iter().map(|&id| self.describe_function(id)).collect();
            }
            Meaning::Declared(Entry { symbol: Symbol::Intrinsic(intrinsic), .. }) => {
                let split = |usage: &str| {
                    let (head, parameters) = usage.strip_suffix(')')?.split_once('(')?;
                    Some(callable(name, Kind::Function, head, parameters.split(", ").map(str::to_owned).collect(), ""))
                };
                return intrinsic.usage().split(" or ").filter_map(split).collect();
            }
            Meaning::Declared(Entry { symbol: Symbol::Class(template), .. }) => {
                let class = self.open_instance(template);
                self.out.types.classes[class].value
            }
            Meaning::Declared(Entry { symbol: Symbol::Type(ty), .. }) => ty,
            Meaning::Declared(Entry { symbol: Symbol::Alias(id), span }) => self.alias_type(id, span),
            _ => self.type_of_meaning(meaning).unwrap_or(TypeId::UNKNOWN),
        };
        if let Type::Function(signature) = &self.out.types[ty] {
            let parameters = signature.parameters.iter().map(|&one| self.out.types.parameter_list([one].into_iter()));
            return vec![callable(
                name,
                Kind::Function,
                &format!("{} {name}", self.type_name(signature.result)),
                parameters.collect(),
                "",
            )];
        }
        let Some(class) = self.out.types.class_of(ty) else { return Vec::new() };
        self.complete(class);
        let set =
            self.callables.get(&class).map_or(&self.classes[class].constructors, |lambda| &lambda.functions).clone();
        if !set.is_empty() {
            return set.iter().map(|&id| self.describe_function(id)).collect();
        }
        let fields = self.out.types.classes[class].fields.iter().enumerate();
        let fields = fields.map(|(index, field)| format!("{} {}", self.field_type(class, index), field.name)).collect();
        vec![callable(name, Kind::Class, &self.class_name(class), fields, "")]
    }
}
