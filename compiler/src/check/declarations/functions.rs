//! Functions: what was declared, the instances made of it, and the check of an instance's body.

use std::rc::Rc;

use hashbrown::HashMap;

use crate::check::Checker;
use crate::check::bodies::frame::Frame;
use crate::diagnostic::Code;
use crate::id::{FuncId, Table};
use crate::interface::{Attributes, LanguageItem};
use crate::resolve::{Declared, DeclaredId, ScopeId, Source, passing_of, this_name};
use crate::source::Span;
use crate::syntax::ast::{self, FunctionKind};
use crate::typed::visit::falls_through;
use crate::typed::{Coroutine, Expr, Function, LocalId, Purpose, Stmt};
use crate::types::{ClassId, ClassKind, Passing, Type, TypeId};

/// How many inferred results, default arguments and field initializers may be waiting for each other.
pub const MAX_NESTING: usize = 100;

/// What the checker keeps about the functions beside their trees.
#[derive(Default)]
pub struct Instances {
    pub all: Table<FuncId, Instance>,
    /// By their declarations and their type arguments.
    pub made: HashMap<(DeclaredId, Vec<TypeId>), FuncId>,
    /// Those of the declarations that are not generic, once they are known.
    pub shapes: HashMap<DeclaredId, Rc<Shape>>,
    /// How many instances of generic functions and classes have been made.
    pub generic_count: usize,
}

impl std::ops::Index<FuncId> for Instances {
    type Output = Instance;

    fn index(&self, function: FuncId) -> &Instance {
        &self.all[function]
    }
}

impl std::ops::IndexMut<FuncId> for Instances {
    fn index_mut(&mut self, function: FuncId) -> &mut Instance {
        &mut self.all[function]
    }
}

/// The types of a function for given type arguments, without its `this`.
pub struct Shape {
    pub parameters: Vec<(TypeId, Passing)>,

    /// `None` if the body decides.
    pub result: Option<TypeId>,
    pub returns_reference: bool,
    /// Where the type parameters have their meanings.
    pub scope: ScopeId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Waiting,
    Checking,
    Done,
}

/// What the checker keeps about a function beside its tree.
pub struct Instance {
    pub declared: Option<(DeclaredId, Rc<Shape>)>,
    pub stage: Stage,
    /// The script's line that first needed it.
    pub origin: Span,
    /// It is checked and reported on even if nothing calls it.
    pub is_root: bool,
    /// What gives each omitted argument, once that has been needed.
    pub defaults: Vec<Option<FuncId>>,
    /// The functions that its body needs, including those whose call was lost to a mistake.
    pub needs: Vec<FuncId>,
}

/// Who and where a function is that no script wrote.
pub struct Synthetic<'n> {
    pub name: &'n str,
    pub span: Span,
    pub purpose: Purpose,
    pub scope: ScopeId,
    pub class: Option<ClassId>,
}

impl<'a> Checker<'a> {
    pub fn new_function(&mut self, name: String, span: Span, purpose: Purpose, needed_at: Span) -> FuncId {
        let origin = match self.instances.all.get(self.frame.id) {
            Some(asker) if self.sources.is_library(needed_at) => asker.origin,
            _ => needed_at,
        };
        let (defaults, needs) = (Vec::new(), Vec::new());
        self.instances.all.push(Instance {
            declared: None,
            stage: Stage::Done,
            origin,
            is_root: false,
            defaults,
            needs,
        });
        self.out.functions.push(Function { name, span, purpose, result: TypeId::VOID, ..Function::default() })
    }

    pub fn declared_name(&self, id: DeclaredId) -> String {
        let declared = &self.names.functions[id];
        match declared.source {
            Source::Script(ast) if ast.kind == FunctionKind::Constructor => ast.name.text.clone(),
            Source::Script(ast) => format!("{}{}", self.names.scopes[declared.scope].prefix, ast.name.text),
            Source::Lambda(lambda, _) => lambda.name.as_ref().map_or("lambda".into(), |name| name.text.clone()),
            Source::Host(host) => self.interface.functions[host].name.clone(),
        }
    }

    pub fn declared_span(&self, id: DeclaredId) -> Span {
        self.names.functions[id].span()
    }

    /// The function for a declaration and its type arguments. Its body is checked later, unless its result needs it.
    pub fn instantiate(&mut self, id: DeclaredId, arguments: Vec<TypeId>, span: Span) -> Option<FuncId> {
        let key = (id, arguments);
        if let Some(&function) = self.instances.made.get(&key).filter(|_| !key.1.contains(&TypeId::UNKNOWN)) {
            return Some(function);
        }
        self.instance_suffix(&key.1, span)?;
        Some(self.new_instance(key, span))
    }

    pub fn new_instance(&mut self, key: (DeclaredId, Vec<TypeId>), span: Span) -> FuncId {
        let (id, declared) = (key.0, self.names.functions[key.0]);
        let function = self.new_function(self.declared_name(id), declared.span(), self.purpose_of(declared), span);
        self.out.functions[function].item = declared.item();
        let shape = self.on_behalf_of(function, |checker| checker.shape(id, &key.1));
        self.instances.made.insert(key, function);
        let mut frame = Frame::new(function, shape.scope, declared.class);
        let parameters = self.parameter_locals(&declared, &shape, &mut frame);
        let made = &mut self.out.functions[function];
        (made.parameters, made.locals) = (parameters, frame.locals);
        (made.result, made.returns_reference) = (shape.result.unwrap_or(TypeId::UNKNOWN), shape.returns_reference);
        let instance = &mut self.instances[function];
        (instance.stage, instance.defaults) = (Stage::Waiting, vec![None; shape.parameters.len()]);
        instance.declared = Some((id, shape));
        if let Some(class) = declared.class {
            self.on_behalf_of(function, |checker| checker.need_class(class));
        }
        function
    }

    fn purpose_of(&self, declared: Declared<'a>) -> Purpose {
        let Some(ast) = declared.ast() else { return Purpose::Function };
        let class_name = || declared.class.map(|class| self.out.types.classes[class].name.clone()).unwrap_or_default();
        let attributes = Attributes::of(&ast.attributes);
        match (ast.kind, attributes.item) {
            (FunctionKind::Constructor, _) => Purpose::Constructor(class_name()),
            (FunctionKind::Destructor, _) => Purpose::Destructor(class_name()),
            (_, Some(LanguageItem::Observe)) => Purpose::Observer,
            (_, Some(LanguageItem::Probe)) => Purpose::Probe,
            (_, Some(LanguageItem::Sink)) => Purpose::Sink,
            _ if attributes.is_cold => Purpose::Rare,
            _ => Purpose::Function,
        }
    }

    fn parameter_locals(&mut self, declared: &Declared<'a>, shape: &Shape, frame: &mut Frame) -> Vec<LocalId> {
        let types = &mut self.out.types;
        let mut locals = Vec::new();
        match (declared.source, declared.class) {
            (Source::Lambda(lambda, class), _) => {
                locals.push(frame.hidden(types.classes[class].object, Passing::ConstReference, lambda.span));
            }
            (Source::Script(ast), Some(class)) if declared.has_this() => {
                let object = types.classes[class].object;
                let this = match ast.is_coroutine {
                    true => frame.hidden(types.intern(Type::Shared(object)), Passing::Value, ast.name.span),
                    false => frame.hidden(object, Passing::Reference, ast.name.span),
                };
                frame.locals[this].is_const = ast.is_const;
                locals.push(this);
            }
            _ => {}
        }
        for (parameter, &(ty, passing)) in declared.parameters().iter().zip(&shape.parameters) {
            let id = frame.hidden(ty, passing, parameter.name.span);
            let local = &mut frame.locals[id];
            local.name.clone_from(&parameter.name.text);
            local.is_wide = passing == Passing::Reference && types.binds_wide(ty);
            local.is_const = parameter.ty.as_ref().is_some_and(|ty| ty.is_const);
            locals.push(id);
        }
        locals
    }

    /// What a call of the function gives. If the body decides that, it is checked now.
    pub fn result_of(&mut self, function: FuncId, span: Span) -> TypeId {
        let instance = &self.instances[function];
        let is_inferred = instance.declared.as_ref().is_some_and(|(_, shape)| shape.result.is_none());
        let name = &self.out.functions[function].name;
        let message = match instance.stage {
            _ if !is_inferred => return self.out.functions[function].result,
            Stage::Waiting if self.frame.nesting >= MAX_NESTING => {
                format!("the result of '{name}' is inferred through more than {MAX_NESTING} other functions")
            }
            Stage::Checking
                if self.frame.id == function
                    && let Some(known) = self.frame.result =>
            {
                return known;
            }
            Stage::Checking => format!("'{name}' is called before its result can be inferred"),
            Stage::Waiting | Stage::Done => {
                self.check_body(function);
                return self.out.functions[function].result;
            }
        };
        self.error_with_hint(Code::LimitExceeded, span, message, "write its result type").ty
    }

    pub fn check_body(&mut self, function: FuncId) {
        let instance = &mut self.instances[function];
        let (Stage::Waiting, Some((id, shape))) = (instance.stage, instance.declared.clone()) else { return };
        instance.stage = Stage::Checking;
        let declared = self.names.functions[id];
        let mut frame = Frame::new(function, shape.scope, declared.class);
        frame.locals = self.out.functions[function].locals.clone();
        (frame.result, frame.returns_reference) = (shape.result, shape.returns_reference);
        let (body, frame) = self.in_frame(frame, |checker| checker.body_of(function, &declared));
        let made = &mut self.out.functions[function];
        (made.locals, made.body) = (frame.locals, Some(body));
        made.result = shape.result.or(frame.result).unwrap_or(TypeId::VOID);
        self.instances[function].stage = Stage::Done;
    }

    fn body_of(&mut self, function: FuncId, declared: &Declared<'a>) -> Vec<Stmt> {
        let parameters = self.out.functions[function].parameters.clone();
        let span = self.out.functions[function].span;
        match declared.source {
            Source::Lambda(lambda, class) => {
                self.out.functions[function].captures = self.declare_captures(class);
                if let Some(name) = &lambda.name {
                    self.frame.locals[parameters[0]].span = name.span;
                    self.name_local(parameters[0], name);
                }
            }
            _ if declared.has_this() => self.name_local(parameters[0], &this_name(span)),
            _ => {}
        }
        let mut body = Vec::new();
        self.in_block(|checker| {
            let written = declared.parameters();
            checker.name_parameters(written, &parameters[parameters.len() - written.len()..], &mut body);
            match declared.source {
                Source::Script(ast) => {
                    checker.open_body(function, ast, &mut body);
                    checker.statements(&ast.body.statements, &mut body);
                    if ast.is_abstract {
                        body.push(checker.abstract_body(function));
                    }
                }
                Source::Lambda(lambda, _) => checker.lambda_body(lambda, &mut body),
                Source::Host(_) => {}
            }
        });
        if self.frame.result.is_some_and(|ty| ty != TypeId::VOID && ty != TypeId::UNKNOWN) && falls_through(&body) {
            let message =
                format!("'{}' can reach its end without returning a value", self.out.functions[function].name);
            let hint = match self.frame.result.map(|ty| &self.out.types[ty]) {
                Some(Type::Coroutine(_)) => "return one, or to yield, declare it as coroutine T name()",
                _ => "add a return or a throw at the end",
            };
            self.error_with_hint(Code::InvalidReturn, span, message, hint);
        }
        body
    }

    /// What comes before the statements of a constructor or a coroutine.
    fn open_body(&mut self, function: FuncId, ast: &'a ast::FunctionDecl, body: &mut Vec<Stmt>) {
        let result = self.frame.result.unwrap_or(TypeId::UNKNOWN);
        if let (FunctionKind::Constructor, Some(class)) = (ast.kind, self.frame.class) {
            self.frame.result = Some(TypeId::VOID);
            body.push(self.begin_constructor(function, class, ast));
        } else if ast.is_coroutine {
            self.frame.result = Some(TypeId::VOID);
            let Type::Coroutine(yields) = self.out.types[result] else {
                self.frame.yields = Some(TypeId::UNKNOWN);
                return;
            };
            self.frame.yields = Some(yields);
            for parameter in ast.parameters.iter().filter(|p| p.ty.as_ref().is_some_and(|ty| ty.is_reference)) {
                let message = format!("a coroutine takes '{}' by value", parameter.name.text);
                self.error_with_hint(
                    Code::InvalidReference,
                    parameter.span,
                    message,
                    "remove the &, or pass a shared_ptr",
                );
            }
            let frame =
                self.add_class(self.type_name(result), ClassKind::Frame, ast.name.span, false, self.frame.scope);
            let table = self.callable_table(result);
            self.out.dispatches[table].coroutines.push(function);
            self.out.functions[function].coroutine = Some(Coroutine { frame, yields, table });
        }
    }

    /// Makes a function that no script wrote. `body` gets its parameters, and gives what it returns.
    pub fn synthesize(
        &mut self,
        what: Synthetic<'_>,
        parameters: &[(TypeId, Passing)],
        body: impl FnOnce(&mut Self, Vec<Expr>) -> Expr,
    ) -> FuncId {
        let span = what.span;
        let function = self.new_function(what.name.to_owned(), span, what.purpose, span);
        let mut frame = Frame::new(function, what.scope, what.class);
        let locals: Vec<_> = parameters.iter().map(|&(ty, passing)| frame.hidden(ty, passing, span)).collect();
        for local in frame.locals.iter_mut().filter(|local| local.passing == Passing::Reference) {
            local.is_wide = self.out.types.binds_wide(local.ty);
        }
        let arguments = locals.iter().map(|&local| frame.read(local, span)).collect();
        let (value, frame) = self.in_frame(frame, |checker| {
            if checker.frame.nesting <= MAX_NESTING {
                return body(checker, arguments);
            }
            let message = format!("defaults and initializers need each other more than {MAX_NESTING} deep here");
            checker.error_with_hint(
                Code::LimitExceeded,
                span,
                message,
                "look for a generic whose default uses itself with other types",
            )
        });
        let made = &mut self.out.functions[function];
        (made.parameters, made.locals, made.result) = (locals, frame.locals, value.ty);
        made.body = Some(vec![if value.ty == TypeId::VOID { Stmt::Expr(value) } else { Stmt::returning(value) }]);
        function
    }

    /// How a function takes each of its parameters, `this` included.
    pub fn parameters_of(&self, function: FuncId) -> Vec<(TypeId, Passing)> {
        let function = &self.out.functions[function];
        function.parameters.iter().map(|&id| (function.locals[id].ty, function.locals[id].passing)).collect()
    }

    /// The result that a declaration spells. A `const T&` result is the value that it refers to.
    pub fn written_result(&mut self, declared: &Declared<'a>, scope: ScopeId) -> (Option<TypeId>, bool) {
        let written = match declared.source {
            Source::Script(ast) if ast.kind == FunctionKind::Constructor => {
                return (declared.class.map(|class| self.out.types.classes[class].object), false);
            }
            Source::Script(ast) if ast.kind == FunctionKind::Destructor => return (Some(TypeId::VOID), false),
            Source::Script(ast) if ast.is_coroutine => {
                let yields = ast.result.as_ref().map_or(TypeId::VOID, |ty| self.resolve(scope, ty));
                let ty =
                    if yields == TypeId::UNKNOWN { yields } else { self.out.types.intern(Type::Coroutine(yields)) };
                return (Some(ty), false);
            }
            Source::Script(ast) => ast.result.as_ref(),
            Source::Lambda(lambda, _) => lambda.result.as_ref(),
            Source::Host(_) => None,
        };
        written.map_or((None, false), |ty| (self.resolve_or_auto(scope, ty), passing_of(ty) == Passing::Reference))
    }
}
