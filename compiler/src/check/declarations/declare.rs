//! The first pass, which gives every top-level name its meaning, and the check of the top-level statements.

use super::functions::{Declared, Source};
use super::names::{Former, LIBRARY, SCRIPT, Scope, ScopeId, Symbol};
use super::resolve::passing_of;
use crate::check::bodies::frame::Frame;
use crate::check::calls::builtins::Special;
use crate::check::{Checker, unknown};
use crate::id::ids;
use crate::ir::{Global, GlobalId, Purpose};
use crate::source::Span;
use crate::syntax::Unit;
use crate::syntax::ast::{self, Access, Item, Name, StmtKind};
use crate::typed::{Expr, ExprKind, Stmt};
use crate::types::{ClassId, Enum, Passing, Type, TypeId};

ids! {
    VariableId "variable";
}

/// A global, or a class's static field.
pub struct Variable<'a> {
    pub ty: &'a ast::Type,
    pub declarator: &'a ast::Declarator,
    pub scope: ScopeId,
    pub member: Option<(ClassId, Access)>,
    /// Made when its type is first needed.
    pub global: Option<GlobalId>,
    /// The value of a `const` with a constant initializer.
    pub constant: Option<Expr>,
}

impl<'a> Checker<'a> {
    pub fn declare_program(&mut self, unit: &'a Unit) {
        self.scopes.push(Scope::default());
        self.new_scope(LIBRARY);
        self.out.main = self.new_function("top level".into(), Span::default(), Purpose::Function, Span::default());
        self.frame = Frame::new(self.out.main, SCRIPT, None);
        self.declare_built_ins();
        self.declare_interface();
        self.declare_items(LIBRARY, &unit.library);
        self.declare_items(SCRIPT, &unit.items);
    }

    fn declare_built_ins(&mut self) {
        let scalars = [TypeId::BOOL, TypeId::CHAR, TypeId::INT, TypeId::FLOAT, TypeId::FLOAT32, TypeId::INT32];
        let others = [TypeId::UINT32, TypeId::UINT8, TypeId::VOID, TypeId::VAR, TypeId::STRING];
        for ty in scalars.into_iter().chain(others) {
            self.define_in_library(&self.type_name(ty), Symbol::Type(ty));
        }
        let formers = [
            ("array", Former::Array),
            ("map", Former::Map),
            ("shared_ptr", Former::Shared),
            ("weak_ptr", Former::Weak),
            ("function", Former::Function),
            ("coroutine", Former::Coroutine),
        ];
        for (name, former) in formers {
            self.define_in_library(name, Symbol::TypeFormer(former));
        }
        for &(name, special) in Special::ALL {
            self.define_in_library(name, Symbol::Special(special));
        }
    }

    pub fn define_in_library(&mut self, path: &str, symbol: Symbol) {
        let (scope, name) = self.home_of(path);
        self.define(scope, &Name { text: name.to_owned(), span: Span::default() }, symbol);
    }

    fn declare_items(&mut self, scope: ScopeId, items: &'a [Item]) {
        for item in items {
            match item {
                Item::Function(function) => {
                    let declared = self.declared.push(Declared::new(Source::Script(function), scope, None));
                    self.define(scope, &function.name, Symbol::Functions(vec![declared]));
                }
                Item::Class(class) => self.declare_class(scope, class),
                Item::Enum(declaration) => self.declare_enum(scope, declaration),
                Item::Namespace(namespace) => {
                    let inner = self.namespace(scope, &namespace.name.text);
                    self.declare_items(inner, &namespace.items);
                }
                Item::Statement(ast::Stmt { kind: StmtKind::Declaration(declaration), .. }) => {
                    self.declare_variables(scope, declaration, None);
                }
                Item::Statement(_) | Item::Import(_) => {}
            }
        }
    }

    pub fn declare_variables(
        &mut self,
        scope: ScopeId,
        declaration: &'a ast::Declaration,
        member: Option<(ClassId, Access)>,
    ) {
        let ty = &declaration.ty;
        for declarator in &declaration.declarators {
            let symbol = if passing_of(ty) == Passing::Reference && member.is_none() {
                Symbol::TopLevelReference
            } else {
                let variable = Variable { ty, declarator, scope, member, global: None, constant: None };
                Symbol::Variable(self.variables.push(variable))
            };
            self.define(scope, &declarator.name, symbol);
        }
    }

    fn declare_enum(&mut self, scope: ScopeId, declaration: &'a ast::EnumDecl) {
        let name = format!("{}{}", self.scopes[scope].prefix, declaration.name.text);
        // A member's value may use the members before it, as plain ints.
        let inner = self.new_scope(scope);
        let mut members = Vec::new();
        let mut next = Some(0);
        for member in &declaration.members {
            let value = match &member.value {
                Some(value) => self.member_constant(inner, value),
                None => next,
            };
            let value = value.unwrap_or_else(|| {
                self.error(member.name.span, format!("the value of '{}' must be a constant int", member.name.text));
                0
            });
            self.define(inner, &member.name, Symbol::Constant(value as u64, TypeId::INT));
            members.push((member.name.text.clone(), value));
            next = value.checked_add(1);
        }
        if members.is_empty() {
            self.error(declaration.name.span, format!("enum '{name}' needs at least one member"));
        }
        let id = self.out.types.enums.push(Enum { name, members });
        let ty = self.out.types.intern(Type::Enum(id));
        self.define(scope, &declaration.name, Symbol::Type(ty));
    }

    /// A use of a global.
    pub fn variable(&mut self, id: VariableId, span: Span) -> Expr {
        let Variable { ty, declarator, scope, member, .. } = self.variables[id];
        if let Some((class, access)) = member {
            self.check_access(class, access, &declarator.name.text, span);
        }
        if self.variables[id].global.is_none() {
            let owner = member.map_or(self.out.main, |(class, _)| self.classes[class].owner);
            let Some(ty) = self.on_behalf_of(owner, |checker| checker.resolve_or_auto(scope, ty)) else {
                let message = format!("the type of '{}' is not known before its declaration", declarator.name.text);
                return self.error_with_hint(span, message, "declare it earlier, or write its type instead of auto");
            };
            self.make_global(id, ty);
            self.variables[id].constant = self.on_behalf_of(owner, |checker| checker.early_constant(id, ty));
        }
        match &self.variables[id] {
            Variable { constant: Some(constant), .. } => Expr { span, ..constant.clone() },
            Variable { global: Some(id), .. } => Expr::new(ExprKind::Global(*id), self.out.globals[*id].ty, span),
            _ => unknown(span),
        }
    }

    /// The expression, if it is a constant scalar or string. Strings that double each other are left to the run.
    pub fn as_known(&self, expr: &Expr) -> Option<Expr> {
        let is_scalar = expr.as_constant().is_some() && self.out.types.is_scalar(expr.ty);
        const LONGEST_JOINED: usize = 4096;
        let longest = LONGEST_JOINED.max(expr.span.range().len());
        (is_scalar || matches!(&expr.kind, ExprKind::Text(text) if text.len() <= longest)).then(|| expr.clone())
    }

    fn make_global(&mut self, id: VariableId, ty: TypeId) -> GlobalId {
        let variable = &mut self.variables[id];
        let name = format!("{}{}", self.scopes[variable.scope].prefix, variable.declarator.name.text);
        let (is_const, span) = (variable.ty.is_const, variable.declarator.span);
        let global = Global { name, ty, offset: 0, is_const, span };
        *variable.global.get_or_insert_with(|| self.out.globals.push(global))
    }

    /// A global, and its first value.
    pub fn define_variable(&mut self, id: VariableId) -> (GlobalId, Expr) {
        let Variable { ty: written, declarator, scope, global, .. } = self.variables[id];
        let declared =
            global.map(|global| self.out.globals[global].ty).or_else(|| self.resolve_or_auto(scope, written));
        if let Some(ty) = declared {
            self.make_global(id, ty);
        }
        let value = self.initial_value(declared, declarator);
        if written.is_const {
            self.variables[id].constant = self.as_known(&value);
        }
        (self.make_global(id, declared.unwrap_or(value.ty)), value)
    }

    pub fn check_top_level(&mut self, items: &'a [Item]) {
        // The static fields that have constant values are initialized first.
        let mut body = vec![Stmt::Block(Vec::new())];
        self.frame.result = Some(TypeId::VOID);
        self.top_level_items(SCRIPT, items, &mut body);
        let main = &mut self.out.functions[self.out.main];
        main.locals = std::mem::take(&mut self.frame.locals);
        main.body = Some(body);
    }

    fn top_level_items(&mut self, scope: ScopeId, items: &'a [Item], body: &mut Vec<Stmt>) {
        for item in items {
            self.frame.scope = scope;
            match item {
                Item::Namespace(namespace) => {
                    let inner = self.namespace(scope, &namespace.name.text);
                    self.top_level_items(inner, &namespace.items, body);
                }
                Item::Statement(ast::Stmt { kind: StmtKind::Declaration(declaration), .. })
                    if passing_of(&declaration.ty) != Passing::Reference =>
                {
                    for declarator in &declaration.declarators {
                        if let Some(Symbol::Variable(id)) = self.member(scope, &declarator.name.text)
                            && std::ptr::eq(self.variables[id].declarator, declarator)
                        {
                            let (global, value) = self.define_variable(id);
                            body.push(Stmt::Define(global, value));
                        }
                    }
                }
                Item::Statement(statement) => {
                    let (span, mut own) = (statement.span, Vec::new());
                    self.statement(statement, &mut own);
                    let place = [span.file.0, span.start].map(|word| Expr::constant(word.into(), TypeId::INT, span));
                    let is_pending = Expr::builtin(crate::typed::Builtin::IsPending, place.into(), TypeId::BOOL, span);
                    // Lowering decides when a reference is bound, since later statements use it.
                    let is_reference = matches!(statement.kind, StmtKind::Declaration(_));
                    body.extend(if is_reference { own } else { vec![Stmt::If(vec![(is_pending, own)], Vec::new())] });
                }
                Item::Class(class) => {
                    // The static fields of all its instances will be initialized here.
                    if let Some(Symbol::Class(template)) = self.member(scope, &class.name.text) {
                        self.templates[template].position = Some(body.len());
                        body.push(Stmt::Block(Vec::new()));
                    }
                }
                Item::Function(_) | Item::Enum(_) | Item::Import(_) => {}
            }
        }
    }
}
