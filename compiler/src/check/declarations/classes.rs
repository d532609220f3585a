//! Classes: their instances, bases, fields and methods, and who may use which member.
//!
//! A class gets its id when it is first named, and its members when they are first needed.

use hashbrown::{HashMap, HashSet};

use crate::check::Checker;
use crate::check::declarations::lookup::Wanted;
use crate::diagnostic::Code;
use crate::id::{FuncId, Table};
use crate::interface::{Attributes, Former, HostKind, LanguageItem};
use crate::resolve::{
    Declared, DeclaredEnumId, DeclaredId, DeclaredUsing, Entry, Overloads, ScopeId, Source, Symbol, Template,
    TemplateId, UsingId, Variable, duplicate,
};
use crate::source::Span;
use crate::syntax::ast::{self, Access, FunctionKind, Name, TypeKind, Using};
use crate::typed::{Expr, Purpose};
use crate::types::{ClassId, ClassKind, Field, Structure, TypeId};

/// How many bases a class may have above it.
const MAX_INHERITANCE_DEPTH: usize = 100;

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Named,
    FindingBase,
    Complete,
}

/// What the checker keeps about the classes beside the type table.
#[derive(Default)]
pub struct Classes<'a> {
    pub all: Table<ClassId, ClassState<'a>>,
    pub instances: HashMap<(TemplateId, Vec<TypeId>), ClassId>,
    /// The instances of the enums that have payloads.
    pub enums: HashMap<(DeclaredEnumId, Vec<TypeId>), ClassId>,
    /// The tuples and the optionals.
    pub structures: HashMap<(Former, Vec<TypeId>), TypeId>,
    /// Those that some class derives from.
    bases: HashSet<TemplateId>,
    /// Which top-level statement initializes the static fields of each.
    pub positions: HashMap<TemplateId, usize>,
}

impl<'a> std::ops::Index<ClassId> for Classes<'a> {
    type Output = ClassState<'a>;

    fn index(&self, class: ClassId) -> &ClassState<'a> {
        &self.all[class]
    }
}

impl<'a> std::ops::IndexMut<ClassId> for Classes<'a> {
    fn index_mut(&mut self, class: ClassId) -> &mut ClassState<'a> {
        &mut self.all[class]
    }
}

#[derive(Default)]
pub struct ClassState<'a> {
    pub template: Option<TemplateId>,
    /// In the place of that, if it is an enum with payloads.
    pub declared_enum: Option<DeclaredEnumId>,
    pub arguments: Vec<TypeId>,
    pub scope: ScopeId,
    progress: Progress,
    /// The function to which the mistakes in its declaration belong. For an instance of a generic this is one with no
    /// body, which all that name the instance need.
    pub owner: FuncId,
    /// One for each field that the class itself declares.
    pub fields: Vec<OwnField<'a>>,
    pub constructors: Overloads,
    pub destructor: Option<DeclaredId>,
    pub methods: Vec<DeclaredId>,
    usings: Vec<UsingId>,
    /// The getters and setters of a host's object.
    pub accessors: Vec<DeclaredId>,
    /// What constructs it from nothing, if it has no constructor.
    pub default_constructor: Option<FuncId>,
}

pub struct OwnField<'a> {
    pub declarator: &'a ast::Declarator,
    pub access: Access,
    /// What gives the field its default value, once that has been needed.
    pub initializer: Option<Expr>,
}

impl<'a> Checker<'a> {
    /// Finds the classes that others derive from. A class must know that when it gets its type, so this comes first.
    pub fn find_bases(&mut self) {
        for template in self.names.templates.ids() {
            let Template { ast, scope, .. } = self.names.templates[template];
            if let Some(base) = ast.base.as_ref().and_then(|path| self.template_named(scope, path)) {
                self.classes.bases.insert(base);
            }
        }
    }

    /// The class that a path names, through any aliases, found without making an instance of it.
    fn template_named(&mut self, mut scope: ScopeId, mut path: &'a ast::Path) -> Option<TemplateId> {
        for _ in 0..MAX_INHERITANCE_DEPTH {
            match self.trial(|checker| checker.resolve_path(scope, path, Wanted::Type)).0? {
                Symbol::Class(template) => return Some(template),
                Symbol::Alias(alias) => {
                    let DeclaredUsing { ast: Using::Alias(_, ty), scope: home, .. } = self.names.usings[alias] else {
                        break;
                    };
                    let TypeKind::Path(target) = &ty.kind else { break };
                    (scope, path) = (home, target);
                }
                _ => break,
            }
        }
        None
    }

    pub fn add_class(&mut self, name: String, kind: ClassKind, span: Span, is_boxed: bool, around: ScopeId) -> ClassId {
        let scope = self.names.new_scope(around);
        self.names.scopes[scope].prefix = format!("{name}::");
        let class = self.out.types.add_class(name, kind, span, is_boxed);
        self.names.scopes[scope].class = Some(class);
        self.classes.all.push(ClassState { scope, owner: self.frame.id, ..ClassState::default() })
    }

    /// The type of a class's values, for the given type arguments.
    pub fn instantiate_class(&mut self, template: TemplateId, arguments: Vec<TypeId>, span: Span) -> TypeId {
        let key = (template, arguments);
        let class = match self.classes.instances.get(&key) {
            Some(&class) if !self.is_open_class(class) => class,
            _ => {
                let Some(suffix) = self.instance_suffix(&key.1, span) else { return TypeId::UNKNOWN };
                self.new_class_instance(template, key.1, &suffix, span)
            }
        };
        self.need_class(class);
        self.out.types.classes[class].value
    }

    /// Records that the function being checked depends on the declaration of a class.
    pub fn need_class(&mut self, class: ClassId) {
        if !self.classes[class].arguments.is_empty() {
            self.need(self.classes[class].owner);
        }
    }

    pub fn new_class_instance(
        &mut self,
        template: TemplateId,
        arguments: Vec<TypeId>,
        suffix: &str,
        span: Span,
    ) -> ClassId {
        let Template { ast, scope, host } = self.names.templates[template];
        let name = format!("{}{}{suffix}", self.names.scopes[scope].prefix, ast.name.text);
        let is_object = host.is_some_and(|host| matches!(self.interface.classes[host].kind, HostKind::Object));
        let is_base = self.classes.bases.contains(&template) && (is_object || !self.sources.is_library(ast.span));
        let around = self.bind_type_parameters(scope, &ast.type_parameters, &arguments);
        let class = self.add_class(name, ClassKind::Script, ast.name.span, is_base || ast.base.is_some(), around);
        self.out.types.classes[class].host = host;
        self.out.types.classes[class].structure = match Attributes::of(&ast.attributes).item {
            Some(LanguageItem::Set) => Structure::Set,
            Some(LanguageItem::Deque) => Structure::Deque,
            Some(LanguageItem::Heap) => Structure::Heap,
            _ => Structure::Instance,
        };
        let value = self.out.types.classes[class].value;
        let itself = Entry { symbol: Symbol::Type(value), span: ast.name.span };
        self.define(around, &ast.name, itself.symbol.clone());
        self.names.scopes[around].symbols.insert("Self", itself);
        let owner = match arguments.is_empty() {
            true => self.out.main,
            false => self.new_function(String::new(), ast.name.span, Purpose::Glue, span),
        };
        let state = &mut self.classes[class];
        (state.template, state.arguments, state.owner) = (Some(template), arguments.clone(), owner);
        self.classes.instances.insert((template, arguments), class);
        for using in &ast.usings {
            let id = self.names.usings.push(DeclaredUsing { ast: using, scope: around, class: Some(class) });
            self.classes[class].usings.push(id);
            if let Err(error) = self.names.add_using(around, id) {
                self.findings.diagnostics.push((owner, error));
            }
        }
        class
    }

    /// Works out a class's base and members, unless that is done or under way.
    pub fn complete(&mut self, class: ClassId) {
        let state = &mut self.classes[class];
        if state.progress != Progress::Named {
            return;
        }
        state.progress = if state.template.is_some() { Progress::FindingBase } else { Progress::Complete };
        let (template, declared_enum, owner) = (state.template, state.declared_enum, state.owner);
        if let Some(template) = template {
            let ast = self.names.templates[template].ast;
            self.on_behalf_of(owner, |checker| checker.declare_members(class, ast));
        } else if let Some(declared) = declared_enum {
            self.on_behalf_of(owner, |checker| checker.declare_enum_members(class, declared));
        } else if let Structure::Optional(value) = self.out.types.classes[class].structure {
            self.declare_optional_fields(class, value);
        }
    }

    fn declare_members(&mut self, class: ClassId, ast: &'a ast::ClassDecl) {
        if let Some(base) = &ast.base {
            self.set_base(class, base);
        }
        self.classes[class].progress = Progress::Complete;
        for field in &ast.fields {
            if field.is_static {
                self.declare_static_fields(class, field);
            } else {
                self.declare_fields(class, field);
            }
        }
        let shared = Attributes::of(&ast.attributes).item.map(|item| self.names.shared_methods(item));
        ast.methods.iter().chain(shared.into_iter().flatten()).for_each(|method| self.declare_method(class, method));
        self.classes[class].usings.clone().into_iter().for_each(|using| self.check_using(using));
        self.fix_layout(class);
    }

    fn declare_static_fields(&mut self, class: ClassId, field: &'a ast::FieldDecl) {
        let (scope, member) = (self.classes[class].scope, Some((class, field.access)));
        for declarator in &field.declaration.declarators {
            let (ty, name) = (&field.declaration.ty, &declarator.name);
            let variable =
                self.names.variables.push(Variable { ty, name, declarator: Some(declarator), scope, member });
            self.define(scope, &declarator.name, Symbol::Variable(variable));
        }
    }

    fn set_base(&mut self, class: ClassId, path: &ast::Path) {
        let mut ty = self.path_type(self.classes[class].scope, path);
        if ty == TypeId::UNKNOWN && self.is_open_class(class) {
            ty = self.open_base(class, path).unwrap_or(ty);
        }
        let base = self.out.types.class_of(ty).filter(|&base| self.out.types.classes[base].object != ty);
        let Some(base) = base else {
            if ty != TypeId::UNKNOWN {
                let message = format!("{} cannot be a base", self.quote(path.span));
                self.error_with_hint(
                    Code::InvalidBase,
                    path.span,
                    message,
                    "a base is one of the script's classes or of the host's objects, named as it is declared",
                );
            }
            return;
        };
        self.frame.nesting += 1;
        if self.frame.nesting <= 2 * MAX_INHERITANCE_DEPTH {
            self.complete(base);
        }
        self.frame.nesting -= 1;
        let name = &self.out.types.classes[class].name;
        if self.classes[base].progress == Progress::FindingBase {
            self.error(Code::InvalidBase, path.span, format!("class '{name}' derives from itself"));
        } else if self.classes[base].progress == Progress::Named
            || self.out.types.lineage(base).count() > MAX_INHERITANCE_DEPTH
        {
            self.error(
                Code::LimitExceeded,
                path.span,
                format!("class '{name}' has more than {MAX_INHERITANCE_DEPTH} bases above it"),
            );
        } else {
            let inherited = self.out.types.classes[base].fields.clone();
            let class = &mut self.out.types.classes[class];
            (class.base, class.fields) = (Some(base), inherited);
        }
    }

    fn declare_fields(&mut self, class: ClassId, field: &'a ast::FieldDecl) {
        let scope = self.classes[class].scope;
        let ty = self.resolve_value(scope, &field.declaration.ty);
        for declarator in &field.declaration.declarators {
            let name = &declarator.name;
            if let Some(Symbol::Field(owner, index)) = self.member(scope, &name.text) {
                self.report(duplicate(name, self.own_field(owner, index).declarator.name.span));
                continue;
            }
            let fields = &mut self.out.types.classes[class].fields;
            let (is_public, is_const) = (field.access == Access::Public, field.declaration.ty.is_const);
            fields.push(Field {
                is_public,
                is_const,
                is_initialized: declarator.initializer.is_some(),
                ..Field::new(&name.text, ty)
            });
            let index = fields.len() - 1;
            self.classes[class].fields.push(OwnField { declarator, access: field.access, initializer: None });
            self.define(scope, name, Symbol::Field(class, index));
        }
    }

    fn declare_method(&mut self, class: ClassId, method: &'a ast::FunctionDecl) {
        let scope = self.classes[class].scope;
        let declared = self.names.functions.push(Declared::new(Source::Script(method), scope, Some(class)));
        match method.kind {
            FunctionKind::Constructor => self.classes[class].constructors.push(declared),
            FunctionKind::Destructor => {
                if let Some(first) = self.classes[class].destructor.replace(declared) {
                    self.report(duplicate(&method.name, self.declared_span(first)));
                }
            }
            FunctionKind::Getter | FunctionKind::Setter => self.classes[class].accessors.push(declared),
            FunctionKind::Named | FunctionKind::Operator => {
                if let Some(symbol @ ("!=" | ">" | "<=" | ">=")) = method.name.text.strip_prefix("operator") {
                    let message = format!("'{symbol}' follows from operator== and operator<, and is not written");
                    self.error_with_hint(Code::InvalidDeclaration, method.name.span, message, "remove this method");
                }
                self.classes[class].methods.push(declared);
                self.define(scope, &method.name, Symbol::Functions(Overloads::from_iter([declared])));
            }
        }
    }

    /// How many fields a class has from its bases.
    pub fn inherited_fields(&self, class: ClassId) -> usize {
        let classes = &self.out.types.classes;
        classes[class].base.map_or(0, |base| classes[base].fields.len())
    }

    pub fn own_field(&self, class: ClassId, index: usize) -> &OwnField<'a> {
        &self.classes[class].fields[index - self.inherited_fields(class)]
    }

    /// The name of the method that the library has marked as `item`, in the class of a type. It has the given span.
    pub fn marked_method(&self, ty: TypeId, item: LanguageItem, span: Span) -> Option<Name> {
        let mut methods = self.written_class(ty).filter(|ast| ast.span.file.is_library())?.methods.iter();
        let method = methods.find(|method| Attributes::of(&method.attributes).item == Some(item))?;
        Some(Name { text: method.name.text.clone(), span })
    }

    pub fn written_class(&self, ty: TypeId) -> Option<&'a ast::ClassDecl> {
        Some(self.names.templates[self.classes[self.out.types.class_of(ty)?].template?].ast)
    }

    /// Whether code in the class `from` may use a member of `owner`.
    pub fn may_access(&self, from: Option<ClassId>, owner: ClassId, access: Access) -> bool {
        match access {
            Access::Public => true,
            Access::Protected => from.is_some_and(|from| self.out.types.derives(from, owner)),
            Access::Private => from.is_some_and(|from| self.classes[from].template == self.classes[owner].template),
        }
    }

    pub fn check_access(&mut self, owner: ClassId, access: Access, name: &str, span: Span) {
        if !self.may_access(self.frame.class, owner, access) {
            let word = if access == Access::Private { "private" } else { "protected" };
            let message = format!("'{name}' is {word} in class '{}'", self.out.types.classes[owner].name);
            self.error_with_hint(
                Code::Inaccessible,
                span,
                message,
                "use it through a public method, or move it before the label",
            );
        }
    }
}
