//! What has been declared, as it is written, and the entering of one item.

use super::{Names, Overloads, ScopeId, Symbol};
use crate::diagnostic::{Code, Diagnostic};
use crate::id::{HostId, ids};
use crate::interface::{Attributes, LanguageItem, Library};
use crate::source::Span;
use crate::syntax::ast::{self, Access, FunctionKind, Item, Name, StmtKind, Using};
use crate::syntax::limits::MAX_USINGS;
use crate::types::{ClassId, Passing, TypeId};

ids! {
    DeclaredId "declared";
    TemplateId "template";
    VariableId "variable";
    DeclaredEnumId "declared enum";
    UsingId "using";
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Script(&'a ast::FunctionDecl),
    /// A lambda, with the class of its captures.
    Lambda(&'a ast::Lambda, ClassId),
    Host(HostId),
}

/// A function as written, which may be generic.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub source: Source<'a>,
    pub scope: ScopeId,
    pub class: Option<ClassId>,
    /// For a lambda, the `function<>` type whose `T&`s make references of its parameters that have no type.
    pub called_as: Option<TypeId>,
}

impl<'a> Declared<'a> {
    pub fn new(source: Source<'a>, scope: ScopeId, class: Option<ClassId>) -> Self {
        Self { source, scope, class, called_as: None }
    }

    pub fn ast(&self) -> Option<&'a ast::FunctionDecl> {
        if let Source::Script(ast) = self.source { Some(ast) } else { None }
    }

    pub fn parameters(&self) -> &'a [ast::Parameter] {
        match self.source {
            Source::Script(function) => &function.parameters,
            Source::Lambda(lambda, _) => &lambda.parameters,
            Source::Host(_) => &[],
        }
    }

    pub fn type_parameters(&self) -> &'a [Name] {
        self.ast().map_or(&[], |ast| &ast.type_parameters)
    }

    /// That of its name.
    pub fn span(&self) -> Span {
        match self.source {
            Source::Script(ast) => ast.name.span,
            Source::Lambda(lambda, _) => lambda.span,
            Source::Host(_) => Library::nowhere(),
        }
    }

    /// Whether the library or the host declares it.
    pub fn is_library(&self) -> bool {
        self.span().file.is_library()
    }

    pub fn item(&self) -> Option<LanguageItem> {
        Attributes::of(&self.ast()?.attributes).item
    }

    /// Whether it is called on an object.
    pub fn has_this(&self) -> bool {
        self.class.is_some() && self.ast().is_some_and(|ast| !ast.is_static && ast.kind != FunctionKind::Constructor)
    }
}

/// A class as written, which may be generic.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub ast: &'a ast::ClassDecl,
    pub scope: ScopeId,
    /// If it stands for a struct or an object of the host's, the number of that in the interface.
    pub host: Option<usize>,
}

/// A global, or a class's static field.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub ty: &'a ast::Type,
    pub name: &'a Name,
    /// `None` if it is a name in a pattern.
    pub declarator: Option<&'a ast::Declarator>,
    pub scope: ScopeId,
    pub member: Option<(ClassId, Access)>,
}

impl Variable<'_> {
    /// That of its name and its initializer.
    pub fn span(&self) -> Span {
        self.declarator.map_or(self.name.span, |declarator| declarator.span)
    }
}

#[derive(Clone, Copy)]
pub struct DeclaredEnum<'a> {
    pub ast: &'a ast::EnumDecl,
    pub scope: ScopeId,
}

#[derive(Clone, Copy)]
pub struct DeclaredUsing<'a> {
    pub ast: &'a Using,
    pub scope: ScopeId,
    /// The class that it is a member of.
    pub class: Option<ClassId>,
}

/// One thing that the top level does.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub kind: StepKind<'a>,
    pub scope: ScopeId,
    /// The scope of the module that `scope` is, or lies in.
    pub module: ScopeId,
}

#[derive(Clone, Copy)]
pub enum StepKind<'a> {
    Run(&'a ast::Stmt),
    Define(VariableId),
    /// The static fields of all the instances of this class get their values.
    Initialize(TemplateId),
}

/// What a declaration adds to a scope.
#[derive(Clone)]
pub(super) enum Addition<'a> {
    Symbol(&'a Name, Symbol),
    Using(UsingId),
    Module(&'a Name, ScopeId),
}

pub fn passing_of(ty: &ast::Type) -> Passing {
    match (ty.is_reference, ty.is_const) {
        (false, _) => Passing::Value,
        (true, true) => Passing::ConstReference,
        (true, false) => Passing::Reference,
    }
}

impl<'a> Names<'a> {
    /// Gives the things that an item declares their ids, and passes each to `add`. Namespaces and imports are left to
    /// the caller. The code in the item will look for its names from `scope` outwards.
    pub(super) fn declare(&mut self, scope: ScopeId, item: &'a Item, add: &mut impl FnMut(&mut Self, Addition<'a>)) {
        let (name, symbol) = match item {
            Item::Function(function) => {
                self.errors.extend(Attributes::errors(&function.attributes));
                let declared = self.functions.push(Declared::new(Source::Script(function), scope, None));
                (&function.name, Symbol::Functions(Overloads::from_iter([declared])))
            }
            Item::Class(ast) => {
                let marked = ast.methods.iter().map(|method| &method.attributes).chain([&ast.attributes]);
                self.errors.extend(marked.flat_map(|attributes| Attributes::errors(attributes)));
                (&ast.name, Symbol::Class(self.templates.push(Template { ast, scope, host: None })))
            }
            Item::Enum(ast) => (&ast.name, Symbol::Enum(self.enums.push(DeclaredEnum { ast, scope }))),
            Item::Statement(ast::Stmt { kind: StmtKind::Using(ast), .. }) => {
                let using = self.usings.push(DeclaredUsing { ast, scope, class: None });
                return add(self, Addition::Using(using));
            }
            Item::Statement(ast::Stmt {
                kind: StmtKind::Declaration(ast::Declaration { ty, declarators, .. }),
                ..
            }) => {
                for declarator in declarators {
                    let variable =
                        Variable { ty, name: &declarator.name, declarator: Some(declarator), scope, member: None };
                    self.declare_variable(variable, add);
                }
                return;
            }
            Item::Statement(ast::Stmt { kind: StmtKind::Unpack(binding, _), .. }) => {
                for name in binding.pattern.names().into_iter().filter(|name| !name.is_placeholder()) {
                    self.declare_variable(
                        Variable { ty: &binding.ty, name, declarator: None, scope, member: None },
                        add,
                    );
                }
                return;
            }
            Item::Statement(_) | Item::Namespace(_) | Item::Import(_) => return,
        };
        add(self, Addition::Symbol(name, symbol));
    }

    fn declare_variable(&mut self, variable: Variable<'a>, add: &mut impl FnMut(&mut Self, Addition<'a>)) {
        let symbol = match passing_of(variable.ty) {
            Passing::Reference => Symbol::TopLevelReference,
            _ => Symbol::Variable(self.variables.push(variable)),
        };
        add(self, Addition::Symbol(variable.name, symbol));
    }

    pub(super) fn add(&mut self, scope: ScopeId, addition: Addition<'a>) {
        let outcome = match addition {
            Addition::Symbol(name, symbol) => self.define(scope, name, symbol),
            Addition::Using(using) => self.add_using(scope, using),
            Addition::Module(name, module) => {
                // Several files of one scope may import the same module under the same name.
                let (known, first) = *self.scopes[scope].namespaces.entry(&name.text).or_insert((module, name.span));
                if known == module { Ok(()) } else { Err(super::duplicate(name, first)) }
            }
        };
        self.errors.extend(outcome.err());
    }

    /// Lets a `using` take effect in a scope. What it names is looked for when that is first needed.
    pub fn add_using(&mut self, scope: ScopeId, using: UsingId) -> Result<(), Diagnostic> {
        let here = &mut self.scopes[scope];
        let (list, span) = match self.usings[using].ast {
            Using::Alias(name, _) => return self.define(scope, name, Symbol::Alias(using)),
            Using::Name(path) => (here.borrowed.entry(&path.last_name().text).or_default(), path.span),
            Using::Namespace(path) => (&mut here.opened, path.span),
        };
        if list.len() == MAX_USINGS {
            return Err(
                Code::LimitExceeded.error(span, format!("a scope can have at most {MAX_USINGS} usings like this"))
            );
        }
        list.push(using);
        Ok(())
    }
}
