//! Lambdas, and named functions used as values. Each is a class of its own, whose fields are what it captures.

use crate::check::Checker;
use crate::check::declarations::lookup::Wanted;
use crate::diagnostic::Code;
use crate::resolve::{Declared, DeclaredId, LIBRARY, Overloads, Source, Symbol, free_names, this_name};
use crate::source::Span;
use crate::syntax::ast::{self, CaptureMode, Name, StmtKind};
use crate::typed::{Expr, ExprKind, Lambda, Local, LocalId, Stmt};
use crate::types::{ClassId, ClassKind, Field, Passing, Signature, Type, TypeId};

#[derive(Default)]
pub struct Callable {
    /// The lambda itself, or the overloads of the name.
    pub functions: Overloads,
    pub captures: Vec<Capture>,
    /// The constants of that function which it names.
    constants: Vec<(Name, Expr)>,
    /// The lambda again, for each type in [`Declared::called_as`] that it has met.
    with_references: Vec<(TypeId, DeclaredId)>,
}

pub struct Capture {
    /// The parent's local.
    pub source: LocalId,
    /// What stands for it in the lambda: a reference to the parent's local, or a constant one to the lambda's field.
    pub local: Local,
}

impl<'a> Checker<'a> {
    pub fn is_lambda(&self, ty: TypeId) -> bool {
        self.out.types.class_of(ty).is_some_and(|class| self.callables.contains_key(&class))
    }

    pub fn lambda(&mut self, lambda: &'a ast::Lambda) -> Expr {
        let class = self.add_class("lambda".into(), ClassKind::Lambda, lambda.span, false, self.frame.scope);
        self.out.types.classes[class].home = Some(self.home());
        let declared =
            self.names.functions.push(Declared::new(Source::Lambda(lambda, class), self.frame.scope, self.frame.class));
        let mut callable = Callable { functions: Overloads::from_iter([declared]), ..Callable::default() };
        for capture in &lambda.captures {
            if let Some(local) = self.frame.find(&capture.name.text) {
                self.record_local(&capture.name, local);
            }
        }
        self.offer_enclosing_locals(lambda.span);
        for name in free_names(lambda) {
            self.capture(lambda, name, &mut callable);
        }
        let mut taken = Vec::new();
        for Capture { source, local } in &callable.captures {
            let ty = match local.passing {
                Passing::Reference if local.is_wide => TypeId::WIDE_ADDRESS,
                Passing::Reference => TypeId::ADDRESS,
                _ => local.ty,
            };
            self.out.types.classes[class].fields.push(Field::new(&local.name, ty));
            taken.push((*source, local.passing));
        }
        let sources = callable.captures.iter().map(|capture| capture.source).collect();
        self.out.lambdas.insert(class, Lambda { parent: self.frame.id, sources });
        self.callables.insert(class, callable);
        // Its mistakes are found even if nothing calls it.
        if !self.is_generic(declared)
            && let Some(function) = self.instantiate(declared, Vec::new(), lambda.span)
        {
            self.need(function);
        }
        // What it takes and gives may depend on type parameters that are not known.
        if self.is_checking_unused {
            return crate::check::unknown(lambda.span);
        }
        Expr::new(ExprKind::Lambda(taken), self.out.types.classes[class].object, lambda.span)
    }

    /// A function inside another is a constant that holds a lambda. In its own body its name is its captures, so it
    /// need not capture itself.
    pub fn local_function(&mut self, lambda: &'a ast::Lambda) -> Stmt {
        let value = self.lambda(lambda);
        let local =
            self.frame.hidden(value.ty, Passing::Value, lambda.name.as_ref().map_or(lambda.span, |name| name.span));
        self.frame.locals[local].is_const = true;
        if let Some(name) = &lambda.name {
            self.name_local(local, name);
        }
        // If it has captured nothing, then those that call it need not capture it.
        if matches!(&value.kind, ExprKind::Lambda(captures) if captures.is_empty()) {
            self.frame.constants.insert(local, value.clone());
        }
        Stmt::Let(local, value)
    }

    fn home(&self) -> String {
        let scopes = std::iter::successors(Some(self.frame.scope), |&scope| self.names.scopes[scope].parent);
        let mut types: Vec<_> = scopes.flat_map(|scope| &self.names.scopes[scope].type_arguments).copied().collect();
        let instance = self.instances[self.frame.id].declared.as_ref();
        if let Some((_, shape)) = instance.filter(|instance| self.is_generic(instance.0)) {
            types.extend(shape.parameters.iter().map(|parameter| parameter.0));
        }
        let types: Vec<_> = types.into_iter().map(|ty| self.type_name(ty)).collect();
        format!("{} {} {types:?}", self.names.scopes[self.frame.scope].prefix, self.out.functions[self.frame.id].name)
    }

    fn capture(&mut self, lambda: &ast::Lambda, mut name: Name, callable: &mut Callable) {
        let listed = |text: &str| lambda.captures.iter().find(|capture| capture.name.text == text);
        if self.frame.find(&name.text).is_none() {
            match self.lookup(self.frame.scope, &name.text, Wanted::Anything).map(|entry| entry.symbol) {
                Some(Symbol::Field(..)) if listed(&name.text).is_none() => name = this_name(name.span),
                Some(Symbol::Functions(set)) if self.needs_object(&set) => name = this_name(name.span),
                found if listed(&name.text).is_some() => {
                    let hint = if let Some(Symbol::Variable(_)) = found {
                        "globals are always read live: leave it out"
                    } else {
                        "capture a local, or this"
                    };
                    self.error_with_hint(
                        Code::InvalidCapture,
                        name.span,
                        format!("'{}' is not a local, so it cannot be captured", name.text),
                        hint,
                    );
                }
                _ => {}
            }
        }
        let Some(source) = self.frame.find(&name.text) else { return };
        if let Some(constant) = self.frame.constants.get(&source) {
            return callable.constants.push((Name { span: self.frame.locals[source].span, ..name }, constant.clone()));
        }
        if callable.captures.iter().any(|capture| capture.source == source) {
            return;
        }
        let mode = listed(&name.text).map(|capture| capture.mode).or(lambda.default_capture);
        if mode.is_none() {
            let message = format!("the lambda uses '{}' without capturing it", name.text);
            self.error_with_hint(
                Code::InvalidCapture,
                name.span,
                message,
                format!("write [{}], [=] or [&]", name.text),
            );
        } else if name.text == "this" && self.frame.ready_fields.is_some() {
            self.error(
                Code::InvalidCapture,
                name.span,
                "'this' cannot be captured until all its fields are initialized",
            );
        }
        let function = &self.out.functions[self.frame.id];
        let is_itself = self.out.lambda_of(function).is_some() && function.parameters[0] == source;
        let is_copied_capture = is_itself || function.captures.contains(&source);
        let original = &mut self.frame.locals[source];
        let is_reference = match original.passing {
            // A coroutine's `this` is a handle, and a captured copy never changes.
            Passing::Value if name.text == "this" => false,
            Passing::ConstReference if is_copied_capture => false,
            _ => name.text == "this" || mode != Some(CaptureMode::Value),
        };
        let local = match is_reference {
            true => Local { passing: Passing::Reference, is_captured: false, ..original.clone() },
            false => Local {
                passing: Passing::ConstReference,
                is_const: true,
                is_wide: false,
                is_captured: false,
                ..original.clone()
            },
        };
        original.is_captured |= is_reference;
        callable.captures.push(Capture { source, local });
    }

    /// Makes the captures of the lambda being checked known by their names.
    pub fn declare_captures(&mut self, class: ClassId) -> Vec<LocalId> {
        let callable = &self.callables[&class];
        let captures: Vec<_> = callable.captures.iter().map(|capture| capture.local.clone()).collect();
        for (name, value) in callable.constants.clone() {
            let local = self.frame.hidden(value.ty, Passing::Value, name.span);
            self.name_local(local, &name);
            self.frame.constants.insert(local, value);
        }
        let declare = |local: Local| {
            let name = Name { text: local.name.clone(), span: local.span };
            let id = self.frame.locals.push(local);
            self.name_local(id, &name);
            id
        };
        captures.into_iter().map(declare).collect()
    }

    pub fn lambda_body(&mut self, lambda: &'a ast::Lambda, body: &mut Vec<Stmt>) {
        match lambda.body.statements.as_slice() {
            [ast::Stmt { kind: StmtKind::Return(Some(value)), .. }]
                if lambda.has_expression_body && self.frame.result.is_none() =>
            {
                self.frame.returned_call = self.called_name(value);
                let value = self.flexible(value);
                let value = self.settle(value);
                self.frame.result = Some(value.ty);
                body.push(if value.ty == TypeId::VOID { Stmt::Expr(value) } else { Stmt::returning(value) });
            }
            statements => self.statements(statements, body),
        }
    }

    pub fn named_function(&mut self, set: Overloads, span: Span) -> Expr {
        let class = self.tables.named_functions.get(&*set).copied().unwrap_or_else(|| {
            let name = format!("function {}", self.declared_name(set[0]));
            let class = self.add_class(name, ClassKind::Lambda, span, false, LIBRARY);
            self.tables.named_functions.insert(set.to_vec(), class);
            self.out.lambdas.insert(class, Lambda::default());
            self.callables.insert(class, Callable { functions: set, ..Callable::default() });
            class
        });
        Expr::new(ExprKind::Lambda(Vec::new()), self.out.types.classes[class].object, span)
    }

    fn functions_of(&self, ty: TypeId) -> Option<Overloads> {
        Some(self.callables.get(&self.out.types.class_of(ty)?)?.functions.clone())
    }

    /// What a call through a `function<>` with these parameters runs. Where that has a `T&`, a lambda's parameter with
    /// no type is a reference too, so that a write to it is not lost.
    pub fn functions_called_with(&mut self, ty: TypeId, parameters: &[(TypeId, Passing)]) -> Option<Overloads> {
        let (set, class) = (self.functions_of(ty)?, self.out.types.class_of(ty)?);
        let declared = self.names.functions[set[0]];
        let mut pairs = declared.parameters().iter().zip(parameters);
        if !pairs.any(|(written, wanted)| written.ty.is_none() && wanted.1 == Passing::Reference) {
            return Some(set);
        }
        let signature = Signature { parameters: parameters.to_vec(), result: TypeId::VOID };
        let called_as = self.out.types.intern(Type::Function(signature));
        let known = &mut self.callables.get_mut(&class)?.with_references;
        let id = known.iter().find(|known| known.0 == called_as).map(|known| known.1).unwrap_or_else(|| {
            let id = self.names.functions.push(Declared { called_as: Some(called_as), ..declared });
            known.push((called_as, id));
            id
        });
        Some(Overloads::from_iter([id]))
    }

    /// The arguments that a call of the functions would get from places of the given types. Only a trial may ask.
    fn stand_ins(&mut self, set: &Overloads, parameters: &[(TypeId, Passing)], span: Span) -> Vec<Expr> {
        let stand_in = |&(ty, passing): &(TypeId, Passing)| {
            let local = self.frame.hidden(ty, passing, span);
            self.frame.read(local, span)
        };
        let places = parameters.iter().map(stand_in).collect();
        self.format_if_wanted(set, places, false, span)
    }

    /// Whether a value of the type can become a function value with this signature.
    pub fn accepts(&mut self, ty: TypeId, signature: &Signature, span: Span) -> bool {
        let Some(set) = self.functions_called_with(ty, &signature.parameters) else { return false };
        let (is_viable, _) = self.trial(|checker| {
            let arguments = checker.stand_ins(&set, &signature.parameters, span);
            checker.is_viable(&set, &arguments)
        });
        is_viable
    }

    /// What a lambda gives for arguments of these types.
    pub fn result_for(&mut self, ty: TypeId, parameters: &[(TypeId, Passing)], span: Span) -> Option<TypeId> {
        let set = self.functions_called_with(ty, parameters)?;
        let (result, trial) = self.trial(|checker| {
            let arguments = checker.stand_ins(&set, parameters, span);
            checker.is_viable(&set, &arguments).then(|| checker.result_of_call(&set, &arguments, span))
        });
        // The result may be unknown because of a mistake, so whoever gets it needs the function that gave it.
        if result.is_some() {
            self.adopt(trial);
        }
        result
    }

    /// The parameters of a callable value, if it has only one list of them.
    pub fn only_parameters(&mut self, ty: TypeId) -> Option<Vec<(TypeId, Passing)>> {
        if let Type::Function(signature) = &self.out.types[ty] {
            return Some(signature.parameters.clone());
        }
        match self.functions_of(ty)?[..] {
            [only] if !self.is_generic(only) && !matches!(self.names.functions[only].source, Source::Host(_)) => {
                Some(self.shape(only, &[]).parameters.clone())
            }
            _ => None,
        }
    }

    /// The `function<>` type that a lambda would have, if it has only one.
    pub fn function_type_of(&mut self, ty: TypeId) -> Option<TypeId> {
        let parameters = self.only_parameters(ty)?;
        let span = self.out.types.classes[self.out.types.class_of(ty)?].span;
        let result = self.result_for(ty, &parameters, span).filter(|&result| result != TypeId::UNKNOWN)?;
        Some(self.out.types.intern(Type::Function(Signature { parameters, result })))
    }

    /// A lambda as a value of a `function<>` type.
    pub fn function_value(&mut self, lambda: Expr, ty: TypeId) -> Expr {
        let adapter = self.adapter(lambda.ty, ty, lambda.span);
        self.need(adapter);
        lambda.wrap(ExprKind::Allocate, ty)
    }
}
