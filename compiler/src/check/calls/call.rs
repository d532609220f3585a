//! Calls of functions, methods and values.

use super::overloads::Candidate;
use crate::check::declarations::functions::Synthetic;
use crate::check::declarations::lookup::Wanted;
use crate::check::{Checker, counted, unknown};
use crate::diagnostic::Code;
use crate::id::FuncId;
use crate::interface::{Intrinsic, LanguageItem};
use crate::resolve::{DeclaredId, Overloads, ScopeId, Source, Symbol};
use crate::source::Span;
use crate::syntax::ast::{self, Name};
use crate::typed::{Callee, Expr, ExprKind, Purpose, Stmt};
use crate::types::{Passing, Type, TypeId};

/// What a method or a lambda is called on.
pub enum Receiver {
    None,
    /// The call goes to the override for the object's own class.
    Object(Expr),
    /// The call goes to the very function that was named.
    Exact(Expr),
}

impl<'a> Checker<'a> {
    pub fn call_expr(&mut self, callee: &'a ast::Expr, arguments: &'a [ast::Expr], span: Span) -> Expr {
        let callable = match &callee.kind {
            ast::ExprKind::Member { object, name, type_arguments, .. } => {
                let (object, written) = (self.receiver(object), self.type_arguments(type_arguments.as_deref()));
                self.record_member(object.ty, name);
                let arguments = self.arguments(arguments);
                return self.method_call(object, name, &written, arguments);
            }
            &ast::ExprKind::Host(host) => {
                let arguments = self.arguments(arguments);
                return self.forward_to_host(host, arguments, span);
            }
            ast::ExprKind::Path(path) => match self.local_value(path) {
                Some(local) => local,
                None => return self.path_call(path, arguments, span),
            },
            _ => self.value(callee),
        };
        let arguments = self.arguments(arguments);
        self.call_value(callable, arguments)
    }

    fn type_arguments(&mut self, written: Option<&[ast::Type]>) -> Vec<TypeId> {
        written.unwrap_or_default().iter().map(|ty| self.resolve_value(self.frame.scope, ty)).collect()
    }

    fn path_call(&mut self, path: &'a ast::Path, spelled: &'a [ast::Expr], span: Span) -> Expr {
        let symbol = self.resolve_path(self.frame.scope, path, Wanted::Anything);
        if let Some(assertion) = self.telling_assertion(symbol.as_ref(), spelled, path.span) {
            return assertion;
        }
        if let (Some(Symbol::Intrinsic(Intrinsic::Components(gathering))), [formula]) = (&symbol, spelled) {
            return self.by_component(*gathering, formula, span);
        }
        let mut arguments = self.arguments(spelled);
        let (Some(symbol), Some(last)) = (symbol, path.segments.last()) else { return unknown(span) };
        if symbol.is_type() {
            let ty = self.symbol_type(self.frame.scope, &symbol, last);
            return self.construct(ty, arguments, path.span);
        }
        if let (Symbol::Intrinsic(Intrinsic::Cast), Some([to]), [place]) =
            (&symbol, last.type_arguments.as_deref(), &arguments[..])
            && to.is_reference
        {
            let to = self.resolve(self.frame.scope, to);
            return self.cast_place(place.clone(), to, span);
        }
        let written = self.type_arguments(last.type_arguments.as_deref());
        match symbol {
            Symbol::Member(class, tag) => self.enum_member_value(class, tag, arguments, path.span),
            Symbol::ListOfMembers(ty) => self.list_of_members(ty, &arguments, span),
            Symbol::Intrinsic(intrinsic) => self.intrinsic_call(intrinsic, &written, arguments, span),
            Symbol::Functions(set) => {
                let set = self.count_first_argument(set, &mut arguments);
                let set = self.overloads_for(set, spelled, &arguments);
                let is_literal = spelled.first().is_some_and(|first| matches!(first.kind, ast::ExprKind::String(_)));
                let arguments = self.format_if_wanted(&set, arguments, is_literal, span);
                let this = self.this_object(path.span).filter(|_| self.frame.ready_fields.is_none());
                let receiver = match this.filter(|_| self.needs_object(&set)) {
                    Some(this) if path.segments.len() == 1 => Receiver::Object(this),
                    Some(this) => Receiver::Exact(this),
                    None => Receiver::None,
                };
                self.call(&set, &written, receiver, arguments, path.span)
            }
            other => {
                let callable = self.symbol_value(other, path.span);
                self.call_value(callable, arguments)
            }
        }
    }

    /// Whether any of the functions is called on an object.
    pub fn needs_object(&self, set: &[DeclaredId]) -> bool {
        let functions = &self.names.functions;
        functions[set[0]].class.is_some() && set.iter().any(|&id| functions[id].has_this())
    }

    /// The library namespace that holds a type's methods.
    pub fn method_namespace(&self, ty: TypeId) -> Option<ScopeId> {
        let types = &self.out.types;
        let name = match types[ty] {
            Type::Array(_) => "array",
            Type::Map(..) => "map",
            Type::String => "string",
            Type::Char => "char",
            _ => &types.classes[self.class_behind(ty).filter(|&class| self.classes[class].template.is_none())?].name,
        };
        self.names.library_namespace(name)
    }

    /// The methods that the script's class, or the library, gives a type under one name.
    pub fn methods(&mut self, ty: TypeId, name: &str) -> Option<Symbol> {
        let own = self.class_behind(ty).and_then(|class| self.member(self.classes[class].scope, name));
        own.or_else(|| self.member(self.method_namespace(ty)?, name))
    }

    pub fn has_method(&mut self, ty: TypeId, name: &str) -> bool {
        matches!(self.methods(ty, name), Some(Symbol::Functions(_))) || self.builtin_method(ty, name).is_some()
    }

    pub fn method_call(&mut self, object: Expr, name: &Name, written: &[TypeId], mut arguments: Vec<Expr>) -> Expr {
        if object.ty == TypeId::VAR {
            return self.dynamic_call(object, name, arguments);
        }
        if let Some(method) = self.builtin_method(object.ty, &name.text) {
            return self.builtin_method_call(method, object, arguments, name);
        }
        match self.methods(object.ty, &name.text) {
            Some(Symbol::Functions(set)) if self.names.functions[set[0]].class.is_some() => {
                self.call(&set, written, Receiver::Object(object), arguments, name.span)
            }
            Some(Symbol::Functions(set)) => {
                arguments.insert(0, self.object_of(object));
                self.call(&set, written, Receiver::None, arguments, name.span)
            }
            Some(_) => {
                let field = self.member_value(object, name);
                self.call_value(field, arguments)
            }
            None => self.report_no_member(&object, name, "method"),
        }
    }

    /// Calls a lambda, a function value, a `var` or an object with `operator()`.
    pub fn call_value(&mut self, callable: Expr, arguments: Vec<Expr>) -> Expr {
        let (span, callable) = (callable.span, self.innermost_value(callable));
        let operator = Name { text: "operator()".into(), span };
        match self.out.types[callable.ty].clone() {
            Type::Unknown => callable,
            Type::Function(signature) if signature.parameters.len() != arguments.len() => {
                let wanted = counted(signature.parameters.len(), "argument");
                self.error(
                    Code::ArgumentCount,
                    span,
                    format!("{} takes {wanted}, not {}", self.quote(span), arguments.len()),
                )
            }
            Type::Function(signature) => {
                let table = self.callable_table(callable.ty);
                let arguments = [callable].into_iter().chain(self.pass(arguments, &signature.parameters)).collect();
                Expr::new(ExprKind::Call(Callee::Dispatch(table), arguments, span), signature.result, span)
            }
            Type::Object(class) if let Some(lambda) = self.callables.get(&class) => {
                self.call_lambda(callable, &lambda.functions.clone(), arguments)
            }
            _ if callable.ty == TypeId::VAR || self.has_method(callable.ty, &operator.text) => {
                self.method_call(callable, &operator, &[], arguments)
            }
            _ => self.error(
                Code::NotCallable,
                span,
                format!("{} is {}, which cannot be called", self.quote(span), self.describe(&callable)),
            ),
        }
    }

    pub fn call_lambda(&mut self, lambda: Expr, set: &Overloads, arguments: Vec<Expr>) -> Expr {
        let span = lambda.span;
        let arguments = self.format_if_wanted(set, arguments, false, span);
        self.call(set, &[], Receiver::Exact(lambda), arguments, span)
    }

    /// Calls a function of the library that is marked for the compiler to call.
    pub fn call_item(&mut self, item: LanguageItem, written: &[TypeId], arguments: Vec<Expr>, span: Span) -> Expr {
        match self.names.item(item) {
            Some(set) => self.call(&set, written, Receiver::None, arguments, span),
            None => {
                self.error(Code::InvalidBindings, span, "this needs the standard library, which the host has left out")
            }
        }
    }

    /// Converts arguments, or binds them, as their parameters need.
    fn pass(&mut self, arguments: Vec<Expr>, parameters: &[(TypeId, Passing)]) -> Vec<Expr> {
        let pass = |(argument, &(ty, passing)): (Expr, &(TypeId, Passing))| match passing {
            Passing::Reference => self.bind(argument, ty),
            _ => self.convert(argument, ty),
        };
        arguments.into_iter().zip(parameters).map(pass).collect()
    }

    /// Calls the best of a set of overloads. `span` is the called name's.
    pub fn call(
        &mut self,
        set: &Overloads,
        written: &[TypeId],
        receiver: Receiver,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let Some(Candidate { declared: id, type_arguments, parameters, .. }) =
            self.choose(set, written, &arguments, span)
        else {
            return unknown(span);
        };
        self.record_choice(span, id);
        let mut arguments = self.pass(arguments, &parameters);
        let declared = self.names.functions[id];
        if let Source::Host(host) = declared.source {
            return self.host_call(host, written, arguments, span);
        }
        if let (Some(class), Some(ast)) = (declared.class, declared.ast()) {
            self.check_access(class, ast.access, &ast.name.text, span);
        }
        let Some(function) = self.instantiate(id, type_arguments, span) else { return unknown(span) };
        self.need(function);
        for (index, &parameter) in parameters.iter().enumerate().skip(arguments.len()) {
            arguments.push(self.default_argument(function, index, parameter, span));
        }
        let result = self.result_of(function, span);
        let mut callee = Callee::Function(function);
        match (receiver, declared.source) {
            (Receiver::Exact(captures), Source::Lambda(..)) => arguments.insert(0, captures),
            (receiver, _) if declared.has_this() => {
                let is_exact = !matches!(receiver, Receiver::Object(_));
                let Some(this) = self.this_argument(id, receiver, span) else { return unknown(span) };
                if !is_exact && let Some(table) = self.override_table(id, function, this.ty) {
                    callee = Callee::Dispatch(table);
                }
                arguments.insert(0, this);
            }
            _ => {}
        }
        Expr::new(ExprKind::Call(callee, arguments, span), result, span)
    }

    /// What such a call would give, found without making it.
    pub fn result_of_call(&mut self, set: &Overloads, arguments: &[Expr], span: Span) -> TypeId {
        let Some(Candidate { declared, type_arguments, .. }) = self.choose(set, &[], arguments, span) else {
            return TypeId::UNKNOWN;
        };
        if let Source::Host(host) = self.names.functions[declared].source {
            return self.host_type(&self.interface.functions[host].result).unwrap_or(TypeId::UNKNOWN);
        }
        let Some(function) = self.instantiate(declared, type_arguments, span) else { return TypeId::UNKNOWN };
        self.need(function);
        self.result_of(function, span)
    }

    /// The object of a method, or for a coroutine the handle to it.
    fn this_argument(&mut self, method: DeclaredId, receiver: Receiver, span: Span) -> Option<Expr> {
        let (name, declared) = (self.declared_name(method), &self.names.functions[method]);
        let (owner, &ast::FunctionDecl { is_coroutine, is_const, .. }) = (declared.class?, declared.ast()?);
        let object = match receiver {
            Receiver::Object(object) | Receiver::Exact(object) => Some(self.object_of(object)),
            Receiver::None => None,
        };
        let types = &self.out.types;
        // Nothing makes a handle out of a value whose class is known only at run time.
        let can_be_copied = object.as_ref().is_some_and(|object| self.whole(object.clone()).ty == object.ty);
        let (message, hint) = match object
            .filter(|object| types.class_of(object.ty).is_some_and(|c| types.derives(c, owner)))
        {
            Some(object) if !is_coroutine => return Some(object),
            Some(Expr { kind: ExprKind::Deref(handle), .. }) => return Some(*handle),
            Some(object) if is_const && can_be_copied => return Some(self.handle_for_reading(object)),
            Some(this) if let Some(class) = self.class_of_this(&this) => return Some(self.own_handle(this, class)),
            Some(_) => (
                format!("coroutine '{name}' needs an object behind a handle"),
                match can_be_copied {
                    true => "declare it const, so that it works on a copy of the object, or make the object with new",
                    false => "make the object with new",
                },
            ),
            None if self.frame.ready_fields.is_some() => (
                format!("'{name}' cannot be called until all the fields are initialized"),
                "call it in the constructor's body",
            ),
            None => (format!("method '{name}' needs an object"), "call it on one, or declare it static"),
        };
        self.error_with_hint(Code::MissingObject, span, message, hint);
        None
    }

    /// An omitted argument. Its expression means what it does where it is written, so it is a function of its own.
    pub fn default_argument(
        &mut self,
        function: FuncId,
        index: usize,
        (ty, passing): (TypeId, Passing),
        span: Span,
    ) -> Expr {
        let Some((id, shape)) = self.instances[function].declared.clone() else { return unknown(span) };
        let (class, written) = (self.names.functions[id].class, &self.names.functions[id].parameters()[index]);
        let Some(default) = &written.default else { return unknown(span) };
        if passing == Passing::Reference {
            return self.error(Code::InvalidReference, default.span, "a reference parameter cannot have a default");
        }
        let thunk = self.instances[function].defaults[index].unwrap_or_else(|| {
            // Known before its body is checked, since a default may call the function that it belongs to.
            self.instances[function].defaults[index] = Some(self.out.functions.next_id());
            let what = Synthetic {
                name: "default argument",
                span: default.span,
                purpose: Purpose::Glue,
                scope: shape.scope,
                class,
            };
            self.synthesize(what, &[], |checker, _| checker.expr_as(default, ty))
        });
        // The analyses of loops must see a constant, such as the step of a `range` or the message of an `assert`.
        if let Some([Stmt::Return(Some(constant), _)]) = self.out.functions[thunk].body.as_deref()
            && (matches!(constant.kind, ExprKind::Text(_))
                || constant.as_constant().is_some() && self.out.types.is_scalar(ty))
            && constant.ty == ty
        {
            return Expr { span, ..constant.clone() };
        }
        Expr::new(ExprKind::Call(Callee::Function(self.need(thunk)), Vec::new(), span), ty, span)
    }
}
