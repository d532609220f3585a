//! Construction: default values, `T(arguments)`, `new`, and what a constructor does before its body.

use crate::check::calls::call::Receiver;
use crate::check::declarations::functions::Synthetic;
use crate::check::declarations::lookup::Wanted;
use crate::check::{Checker, any_unknown, counted, unknown};
use crate::diagnostic::Code;
use crate::id::FuncId;
use crate::interface::LanguageItem;
use crate::resolve::{Entry, Symbol, this_name};
use crate::source::Span;
use crate::syntax::ast::{self, Initializer};
use crate::typed::{Builtin, Callee, Expr, ExprKind, Purpose, Stmt, is_plain_data};
use crate::types::{ClassId, ClassKind, Passing, Structure, Type, TypeId};

impl<'a> Checker<'a> {
    /// What a declarator starts as. `ty` is `None` for `auto`.
    pub fn initial_value(&mut self, ty: Option<TypeId>, declarator: &'a ast::Declarator) -> Expr {
        let name = &declarator.name;
        match (ty.map(|ty| self.not_void(ty, name.span)), &declarator.initializer) {
            (Some(ty), Some(Initializer::Value(value))) => self.expr_as(value, ty),
            (Some(ty), Some(Initializer::Arguments(arguments))) => {
                let arguments = self.arguments(arguments);
                self.construct(ty, arguments, declarator.span)
            }
            (Some(ty), None) => self.construct(ty, Vec::new(), name.span),
            (None, Some(Initializer::Value(value))) => match self.value(value) {
                null if null.ty == TypeId::NULL => self.error_with_hint(
                    Code::CannotInfer,
                    null.span,
                    "null does not say which type is meant",
                    "write the type instead of auto",
                ),
                value => value,
            },
            (None, _) => self.error_with_hint(
                Code::CannotInfer,
                name.span,
                format!("nothing says what type '{}' has", name.text),
                "write = and a value",
            ),
        }
    }

    /// The default of a type, unless it is a class whose constructors all need arguments.
    pub fn default_if_any(&mut self, ty: TypeId, span: Span) -> Option<Expr> {
        if let Some(parts) = self.tuple_parts(ty) {
            let defaults = parts.into_iter().map(|part| self.default_if_any(part, span));
            return Some(Expr::build(defaults.collect::<Option<_>>()?, ty, span));
        }
        if let Some(class) = self.out.types.class_of(ty) {
            self.complete(class);
            let constructors = self.classes[class].constructors.clone();
            if self.is_lambda(ty)
                || self.abstract_method(class).is_some()
                || (!constructors.is_empty() && !self.is_viable(&constructors, &[]))
            {
                return None;
            }
        }
        Some(self.construct(ty, Vec::new(), span))
    }

    /// `T(arguments)`
    pub fn construct(&mut self, ty: TypeId, mut arguments: Vec<Expr>, span: Span) -> Expr {
        if ty == TypeId::UNKNOWN || any_unknown(&arguments) {
            return unknown(span);
        }
        match (self.out.types[ty].clone(), arguments.as_slice()) {
            (Type::Object(_) | Type::Boxed(_), [same]) if same.ty == ty => {
                let same = self.settle(arguments.remove(0));
                self.as_temporary(same)
            }
            (Type::Object(class), _) => self.construct_object(class, arguments, span),
            (Type::Boxed(class), _) => self.construct_object(class, arguments, span).wrap(ExprKind::Allocate, ty),
            (Type::Void, _) => self.error(Code::InvalidType, span, "there is no value of type void"),
            (Type::String, []) => Expr::text("", span),
            (Type::Array(_), []) => Expr::new(ExprKind::List(Vec::new()), ty, span),
            (Type::Map(..), []) => Expr::new(ExprKind::Pairs(Vec::new()), ty, span),
            (_, []) => Expr::constant(self.out.types.default_word(ty), ty, span),
            (Type::Array(element), [count] | [count, _]) if self.out.types.element_of(count.ty).is_none() => {
                self.filled_array(ty, element, arguments, span)
            }
            (_, [_]) => self.cast(arguments.remove(0), ty, span),
            _ => self.error(
                Code::InvalidConstruction,
                span,
                format!("{} cannot be made from {}", self.type_name(ty), counted(arguments.len(), "argument")),
            ),
        }
    }

    fn filled_array(&mut self, ty: TypeId, element: TypeId, mut arguments: Vec<Expr>, span: Span) -> Expr {
        let count = self.convert(arguments.remove(0), TypeId::INT);
        let value = match arguments.pop() {
            Some(value) => self.convert(value, element),
            // Each such instance is constructed by itself.
            None if self.out.types.class_of(element).is_some() && self.default_runs_code(element, span) => {
                return self.call_item(LanguageItem::ArrayOfDefaults, &[element], vec![count], span);
            }
            None => self.construct(element, Vec::new(), span),
        };
        Expr::builtin(Builtin::Fill, vec![count, value], ty, span)
    }

    /// Whether any code runs to make or to drop the default of a class.
    fn default_runs_code(&mut self, ty: TypeId, span: Span) -> bool {
        let (value, _) = self.trial(|checker| checker.default_if_any(ty, span));
        !value.is_some_and(|value| self.runs_no_code(&value))
    }

    fn runs_no_code(&self, value: &Expr) -> bool {
        let ExprKind::Build { base, fields } = &value.kind else { return is_plain_data(value) };
        let mut methods = self.written_class(value.ty).into_iter().flat_map(|class| &class.methods);
        methods.all(|method| method.kind != ast::FunctionKind::Destructor)
            && base.as_deref().into_iter().chain(fields).all(|part| self.runs_no_code(part))
    }

    pub fn new_expr(&mut self, path: &ast::Path, arguments: &'a [ast::Expr], span: Span) -> Expr {
        let (ty, mut arguments) = (self.path_type(self.frame.scope, path), self.arguments(arguments));
        if ty == TypeId::UNKNOWN || any_unknown(&arguments) {
            return unknown(span);
        }
        let Some(class) = self.out.types.class_of(ty).filter(|_| self.out.types.optional_value(ty).is_none()) else {
            return self.error(
                Code::InvalidConstruction,
                path.span,
                format!("new makes an instance of a class, not {}", self.type_name(ty)),
            );
        };
        let object = match arguments.as_slice() {
            [same] if same.ty == ty && !self.out.types.binds_wide(ty) => self.settle(arguments.remove(0)),
            _ => self.construct_object(class, arguments, path.span),
        };
        let handle = self.out.types.intern(Type::Shared(self.out.types.classes[class].object));
        object.wrap(ExprKind::Allocate, handle)
    }

    /// The flat object of a class.
    fn construct_object(&mut self, class: ClassId, mut arguments: Vec<Expr>, span: Span) -> Expr {
        let ty = self.out.types.classes[class].object;
        match (self.out.types.structure(ty), arguments.len()) {
            (Structure::Optional(_), 0) => Expr::constant(0, ty, span),
            (Structure::Enum(_), 0) => self.default_member(class, span),
            (Structure::Optional(_) | Structure::Tuple | Structure::Enum(_), 1) => {
                self.cast(arguments.remove(0), ty, span)
            }
            (Structure::Tuple, _) => self.construct_tuple(ty, arguments, span),
            (Structure::Optional(_) | Structure::Enum(_), count) => {
                let message = format!("{} cannot be made from {}", self.type_name(ty), counted(count, "argument"));
                self.error(Code::InvalidConstruction, span, message)
            }
            _ => {
                self.check_not_abstract(class, span);
                self.construct_instance(class, arguments, span)
            }
        }
    }

    fn construct_instance(&mut self, class: ClassId, arguments: Vec<Expr>, span: Span) -> Expr {
        self.complete(class);
        let constructors = self.classes[class].constructors.clone();
        let info = &self.out.types.classes[class];
        let (object, name) = (info.object, info.name.clone());
        // The member that did not parse may be a constructor or a field.
        if self.written_class(object).is_some_and(|ast| ast.has_errors) {
            return unknown(span);
        }
        if !constructors.is_empty() {
            return self.call(&constructors, &[], Receiver::None, arguments, span);
        }
        if info.kind != ClassKind::Script {
            return self.error(Code::InvalidConstruction, span, format!("a script cannot construct {name}"));
        }
        if !arguments.is_empty() {
            return self.fill_fields(class, arguments, span);
        }
        let function = self.classes[class].default_constructor.unwrap_or_else(|| {
            self.classes[class].default_constructor = Some(self.out.functions.next_id());
            let (span, scope) = (self.out.types.classes[class].span, self.classes[class].scope);
            let what = Synthetic { name: &name, span, purpose: Purpose::Glue, scope, class: Some(class) };
            self.synthesize(what, &[], |checker, _| checker.fill_fields(class, Vec::new(), span))
        });
        Expr::new(ExprKind::Call(Callee::Function(self.need(function)), Vec::new(), span), object, span)
    }

    /// Builds a class that has no constructor: the arguments go to its first fields, its base's included.
    fn fill_fields(&mut self, class: ClassId, mut arguments: Vec<Expr>, span: Span) -> Expr {
        let types = &self.out.types;
        let (base, object, total) =
            (types.classes[class].base, types.classes[class].object, types.classes[class].fields.len());
        let constructed = types.lineage(class).find(|&level| !self.classes[level].constructors.is_empty());
        let skipped = constructed.map_or(0, |level| types.classes[level].fields.len());
        if arguments.len() > total - skipped {
            let message = format!(
                "'{}' has {} to fill, not {}",
                types.classes[class].name,
                counted(total - skipped, "field"),
                arguments.len()
            );
            return self.error_with_hint(
                Code::InvalidConstruction,
                span,
                message,
                "give it a constructor that takes these arguments",
            );
        }
        let inherited = self.inherited_fields(class);
        let mut own = arguments.split_off(arguments.len().min(inherited - skipped)).into_iter();
        let hidden = self.out.types.classes[class].fixed.and_then(|fixed| fixed.hidden);
        let defaults = hidden.map(|host| self.host_call(host, &[], Vec::new(), span));
        let base = base.map(|base| self.construct_instance(base, arguments, span)).or(defaults).map(Box::new);
        let mut field = |index| match own.next() {
            Some(argument) => {
                let declared = self.own_field(class, index);
                self.check_access(class, declared.access, &declared.declarator.name.text, argument.span);
                self.convert(argument, self.out.types.classes[class].fields[index].ty)
            }
            None => self.field_default(class, index),
        };
        let fields = (inherited..total).map(&mut field).collect();
        Expr::new(ExprKind::Build { base, fields }, object, span)
    }

    /// The value of a field that nothing else gives one. An initializer that runs code is a function of its own.
    pub fn field_default(&mut self, class: ClassId, index: usize) -> Expr {
        let own = self.own_field(class, index);
        let value = own.initializer.clone().unwrap_or_else(|| self.check_initializer(class, index));
        if let ExprKind::Call(Callee::Function(function), ..) = value.kind {
            self.need(function);
        }
        value
    }

    fn check_initializer(&mut self, class: ClassId, index: usize) -> Expr {
        let (declarator, own) = (self.own_field(class, index).declarator, index - self.inherited_fields(class));
        let info = &self.out.types.classes[class];
        let (ty, object, span) = (info.fields[index].ty, info.object, declarator.span);
        let (name, purpose) =
            (format!("{}::{}", info.name, declarator.name.text), Purpose::FieldInitializer(info.name.clone()));
        let function = self.out.functions.next_id();
        let call = |arguments| Expr::new(ExprKind::Call(Callee::Function(function), arguments, span), ty, span);
        let unfinished = Expr::new(ExprKind::Unfinished, object, span);
        // An initializer that constructs its own class finds this, and the run then ends in too deep a recursion.
        self.classes[class].fields[own].initializer = Some(call(vec![unfinished.clone()]));
        let what = Synthetic { name: &name, span, purpose, scope: self.classes[class].scope, class: Some(class) };
        let mut known = None;
        self.synthesize(what, &[(object, Passing::Reference)], |checker, this| {
            if let ExprKind::Local(this) = this[0].kind {
                checker.frame.locals[this].is_const = true;
                checker.name_local(this, &this_name(span));
            }
            checker.frame.ready_fields = Some(index);
            let value = checker.initial_value(Some(ty), declarator);
            known = is_plain_data(&value).then(|| value.clone());
            value
        });
        self.out.types.classes[class].fields[index].initializer =
            Some(function).filter(|_| !self.sources.is_library(span));
        let value = known.unwrap_or_else(|| call(vec![unfinished]));
        self.classes[class].fields[own].initializer = Some(value.clone());
        value
    }

    /// Checks every field's initializer, whether or not a constructor leaves it to run.
    pub fn check_initializers(&mut self, class: ClassId) {
        let inherited = self.inherited_fields(class);
        for own in 0..self.classes[class].fields.len() {
            let is_written = self.classes[class].fields[own].declarator.initializer.is_some();
            if is_written && self.classes[class].arguments.is_empty() {
                self.field_default(class, inherited + own);
            } else if self.classes[class].fields[own].initializer.is_none()
                && (is_written
                    || self.out.types.class_of(self.out.types.classes[class].fields[inherited + own].ty).is_some())
            {
                // Nothing needs it yet, so it is no mistake if it cannot be made for this type.
                self.check_initializer(class, inherited + own);
            }
        }
    }

    /// The statement that builds a constructor's base and fields.
    pub fn begin_constructor(&mut self, function: FuncId, class: ClassId, ast: &'a ast::FunctionDecl) -> Stmt {
        let (span, info) = (ast.name.span, &self.out.types.classes[class]);
        let (base, object, total, inherited) =
            (info.base, info.object, info.fields.len(), self.inherited_fields(class));
        let this = self.frame.hidden(object, Passing::Reference, span);
        self.name_local(this, &this_name(span));
        self.out.functions[function].constructed = Some(this);
        let delegates = |initializer: &&ast::MemberInitializer| {
            initializer.target.as_name().is_some_and(|name| name.text == ast.name.text || name.text == "Self")
        };
        let is_base_name = base
            .and_then(|base| self.written_class(self.out.types.classes[base].object))
            .is_some_and(|own| own.name.text == ast.name.text);
        if let Some(other) = ast.initializers.iter().find(delegates).filter(|_| !is_base_name) {
            return self.delegation(function, class, other, ast.initializers.len());
        }
        // The base comes first, then each field.
        let mut written = vec![None; 1 + total - inherited];
        for initializer in &ast.initializers {
            if let Some(at) = self.initialized_part(class, &initializer.target)
                && written[at].replace(initializer).is_some()
            {
                self.error(
                    Code::InvalidConstruction,
                    initializer.span,
                    format!("{} is initialized twice", self.quote(initializer.target.span)),
                );
            }
        }
        self.frame.ready_fields = Some(0);
        let base = base.map(|base| {
            let arguments = written[0].map_or(Vec::new(), |initializer| self.arguments(&initializer.arguments));
            Box::new(self.construct_instance(base, arguments, written[0].map_or(span, |initializer| initializer.span)))
        });
        let mut field = |index| {
            self.frame.ready_fields = Some(index);
            let Some(initializer) = written[1 + index - inherited] else { return self.field_default(class, index) };
            let (ty, mut arguments) =
                (self.out.types.classes[class].fields[index].ty, self.arguments(&initializer.arguments));
            match arguments.as_slice() {
                [only] if self.out.types.is_scalar(ty) || self.conversion_cost(only, ty).is_some() => {
                    self.convert(arguments.remove(0), ty)
                }
                _ => self.construct(ty, arguments, initializer.span),
            }
        };
        let fields = (inherited..total).map(&mut field).collect();
        self.frame.ready_fields = None;
        Stmt::Construct(Expr::new(ExprKind::Build { base, fields }, object, span))
    }

    /// `Ship() : Ship(3)`, among `count` initializers.
    fn delegation(
        &mut self,
        function: FuncId,
        class: ClassId,
        other: &'a ast::MemberInitializer,
        count: usize,
    ) -> Stmt {
        self.resolve_path(self.frame.scope, &other.target, Wanted::Type);
        self.frame.ready_fields = Some(0);
        let arguments = self.arguments(&other.arguments);
        let call = self.construct_instance(class, arguments, other.span);
        self.frame.ready_fields = None;
        let message = match call.kind {
            ExprKind::Call(Callee::Function(callee), ..) if callee == function => {
                "this constructor delegates to itself"
            }
            _ if count > 1 => "a constructor that delegates can initialize nothing else",
            _ => return Stmt::Construct(call),
        };
        Stmt::Construct(self.error(Code::InvalidConstruction, other.span, message))
    }

    /// 0 if an initializer names the base, and 1 more than a field's place among the class's own.
    fn initialized_part(&mut self, class: ClassId, target: &ast::Path) -> Option<usize> {
        let (name, scope, info) = (target.last_name(), self.classes[class].scope, &self.out.types.classes[class]);
        let (object, base) = (info.object, info.base.map(|base| self.out.types.classes[base].value));
        if let Some(Symbol::Field(owner, index)) = self.member(scope, &name.text)
            && owner == class
        {
            self.record_member(object, name);
            return Some(1 + index - self.inherited_fields(class));
        }
        if let Some(base) = base {
            let is_its_name = self.written_class(base).is_some_and(|ast| ast.name.text == name.text);
            if name.text == "super" || is_its_name || self.trial(|checker| checker.path_type(scope, target)).0 == base {
                let span = self.written_class(base).map_or(name.span, |ast| ast.name.span);
                if is_its_name {
                    self.record(name, &Entry { symbol: Symbol::Type(base), span });
                }
                return Some(0);
            }
        }
        let message = format!("'{name}' is neither the base of '{}' nor one of its own fields", self.type_name(object));
        self.error(Code::UnknownMember, target.span, message);
        None
    }
}
