//! Classes: their instances, bases, fields and methods, and who may use which member.
//!
//! A class gets its id when it is first named, and its members when they are first needed.

use super::functions::{Declared, DeclaredId, Source};
use super::names::{ScopeId, Symbol};
use crate::check::Checker;
use crate::id::ids;
use crate::interface::HostKind;
use crate::ir::{FuncId, Purpose};
use crate::source::Span;
use crate::syntax::ast::{self, Access, FunctionKind, Name};
use crate::typed::Expr;
use crate::types::{ClassId, ClassKind, Field, TypeId};

ids! {
    TemplateId "template";
}

/// How many bases a class may have above it.
const MAX_INHERITANCE_DEPTH: usize = 100;

/// A class as written, which may be generic.
pub struct Template<'a> {
    pub ast: &'a ast::ClassDecl,
    pub scope: ScopeId,
    /// Which top-level statement initializes its static fields.
    pub position: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Named,
    FindingBase,
    Complete,
}

#[derive(Default)]
pub struct ClassState<'a> {
    pub template: Option<TemplateId>,
    pub arguments: Vec<TypeId>,
    pub scope: ScopeId,
    progress: Progress,
    /// The function to which the mistakes in its declaration belong. For an instance of a generic this is one with no
    /// body, which all that name the instance need.
    pub owner: FuncId,
    /// One for each field that the class itself declares.
    pub fields: Vec<OwnField<'a>>,
    pub constructors: Vec<DeclaredId>,
    pub destructor: Option<DeclaredId>,
    pub methods: Vec<DeclaredId>,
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
    pub fn declare_class(&mut self, scope: ScopeId, class: &'a ast::ClassDecl) {
        let template = self.templates.push(Template { ast: class, scope, position: None });
        self.define(scope, &class.name, Symbol::Class(template));
        self.base_names.extend(class.base.iter().filter_map(|base| base.segments.last()).map(|last| &*last.name.text));
    }

    pub fn add_class(&mut self, name: String, kind: ClassKind, span: Span, is_boxed: bool, around: ScopeId) -> ClassId {
        let scope = self.new_scope(around);
        self.scopes[scope].prefix = format!("{name}::");
        let class = self.out.types.add_class(name, kind, span, is_boxed);
        self.scopes[scope].class = Some(class);
        self.classes.push(ClassState { scope, owner: self.frame.id, ..ClassState::default() })
    }

    /// The type of a class's values, for the given type arguments.
    pub fn instantiate_class(&mut self, template: TemplateId, arguments: Vec<TypeId>, span: Span) -> TypeId {
        let key = (template, arguments);
        let class = match self.class_instances.get(&key) {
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
        let Template { ast, scope, .. } = self.templates[template];
        let name = format!("{}{}{suffix}", self.scopes[scope].prefix, ast.name.text);
        let is_library = self.sources.is_library(ast.span);
        let host = self.interface.classes.iter().position(|host| is_library && host.name == name);
        let is_object = host.is_some_and(|host| matches!(self.interface.classes[host].kind, HostKind::Object));
        let is_base = self.base_names.contains(&*ast.name.text) && (!is_library || is_object);
        let around = self.bind_type_parameters(scope, &ast.type_parameters, &arguments);
        let class = self.add_class(name, ClassKind::Script, ast.name.span, is_base || ast.base.is_some(), around);
        self.out.types.classes[class].host = host;
        let value = self.out.types.classes[class].value;
        for text in ["Self", &ast.name.text] {
            self.define(around, &Name { text: text.to_owned(), span: ast.name.span }, Symbol::Type(value));
        }
        let owner = match arguments.is_empty() {
            true => self.out.main,
            false => self.new_function(String::new(), ast.name.span, Purpose::Glue, span),
        };
        let state = &mut self.classes[class];
        (state.template, state.arguments, state.owner) = (Some(template), arguments.clone(), owner);
        self.class_instances.insert((template, arguments), class);
        class
    }

    /// Works out a class's base and members, unless that is done or under way.
    pub fn complete(&mut self, class: ClassId) {
        let state = &mut self.classes[class];
        let (Progress::Named, Some(template)) = (state.progress, state.template) else { return };
        state.progress = Progress::FindingBase;
        let (ast, scope) = (self.templates[template].ast, state.scope);
        let asker = std::mem::replace(&mut self.frame.id, state.owner);
        if let Some(base) = &ast.base {
            self.set_base(class, base);
        }
        self.classes[class].progress = Progress::Complete;
        for field in &ast.fields {
            if field.is_static {
                self.declare_variables(scope, &field.declaration, Some((class, field.access)));
            } else {
                self.declare_fields(class, field);
            }
        }
        ast.methods.iter().for_each(|method| self.declare_method(class, method));
        self.fix_layout(class);
        self.frame.id = asker;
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
                    path.span,
                    message,
                    "a base is one of the script's classes or of the host's objects, named as it is declared",
                );
            }
            return;
        };
        self.nesting += 1;
        if self.nesting <= 2 * MAX_INHERITANCE_DEPTH {
            self.complete(base);
        }
        self.nesting -= 1;
        let name = &self.out.types.classes[class].name;
        if self.classes[base].progress == Progress::FindingBase {
            self.error(path.span, format!("class '{name}' derives from itself"));
        } else if self.classes[base].progress == Progress::Named
            || self.out.types.lineage(base).count() > MAX_INHERITANCE_DEPTH
        {
            self.error(path.span, format!("class '{name}' has more than {MAX_INHERITANCE_DEPTH} bases above it"));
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
                self.report_duplicate(name, self.own_field(owner, index).declarator.name.span);
                continue;
            }
            let fields = &mut self.out.types.classes[class].fields;
            let (is_public, is_const) = (field.access == Access::Public, field.declaration.ty.is_const);
            fields.push(Field { is_public, is_const, ..Field::new(&name.text, ty) });
            let index = fields.len() - 1;
            self.classes[class].fields.push(OwnField { declarator, access: field.access, initializer: None });
            self.define(scope, name, Symbol::Field(class, index));
        }
    }

    fn declare_method(&mut self, class: ClassId, method: &'a ast::FunctionDecl) {
        let scope = self.classes[class].scope;
        let declared = self.declared.push(Declared::new(Source::Script(method), scope, Some(class)));
        match method.kind {
            FunctionKind::Constructor => self.classes[class].constructors.push(declared),
            FunctionKind::Destructor => {
                if let Some(first) = self.classes[class].destructor.replace(declared) {
                    self.report_duplicate(&method.name, self.declared_span(first));
                }
            }
            FunctionKind::Named | FunctionKind::Operator => {
                if let Some(symbol @ ("!=" | ">" | "<=" | ">=")) = method.name.text.strip_prefix("operator") {
                    let message = format!("'{symbol}' follows from operator== and operator<, and is not written");
                    self.error_with_hint(method.name.span, message, "remove this method");
                }
                self.classes[class].methods.push(declared);
                self.define(scope, &method.name, Symbol::Functions(vec![declared]));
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

    pub fn check_access(&mut self, owner: ClassId, access: Access, name: &str, span: Span) {
        let from = self.frame.class;
        let (is_allowed, word) = match access {
            Access::Public => return,
            Access::Protected => (from.is_some_and(|from| self.out.types.derives(from, owner)), "protected"),
            Access::Private => {
                (from.is_some_and(|from| self.classes[from].template == self.classes[owner].template), "private")
            }
        };
        if !is_allowed {
            let message = format!("'{name}' is {word} in class '{}'", self.out.types.classes[owner].name);
            self.error_with_hint(span, message, "use it through a public method, or move it before the label");
        }
    }
}
