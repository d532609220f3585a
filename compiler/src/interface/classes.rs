//! The syntax tree of the class or the enum that stands for a type of the host's.
//!
//! Each member hands its object and its arguments on to a host function. An object has one private field, a handle to
//! the cell that holds it, so copies share it. If a script could spell it, such a class would read:
//!
//! ```text
//! class Counter {
//!     Counter(int a0) : cell(host7(a0)) { }
//!     void add(int a1) const { return host8(*this, a1); }
//! private:
//!     shared_ptr<builtin::HostObject> cell;
//! }
//! ```

use super::built_in::CELL;
use super::{HostClass, HostFunction, HostId, HostKind, HostMember, HostPart, HostType, Interface, MemberKind};
use crate::source::Span;
use crate::syntax::ast::{
    Access, Block, ClassDecl, Declaration, Declarator, EnumDecl, EnumMember, Expr, ExprKind, FieldDecl, FunctionDecl,
    FunctionKind, Initializer, Item, MemberInitializer, Name, Parameter, Path, Segment, Stmt, StmtKind, Type, TypeKind,
    UnaryOperator,
};
use crate::types::Passing;

/// No script can spell this name, so it clashes with no field of a derived class.
const CELL_FIELD: &str = "(host object)";

/// Every node gets the same `span`.
pub fn tree(interface: &Interface, class: &HostClass, span: Span) -> Item {
    let builder = Builder { interface, span };
    let name = builder.name(class.name.rsplit("::").next().unwrap_or_default());
    match &class.kind {
        HostKind::Enum { members } => Item::Enum(builder.enumeration(name, members)),
        _ => Item::Class(class_tree(&builder, class, name)),
    }
}

fn class_tree(builder: &Builder<'_>, class: &HostClass, name: Name) -> ClassDecl {
    let &Builder { interface, span } = builder;
    let members = interface.functions.entries().filter_map(|(id, function)| {
        let member = function.member.as_ref().filter(|member| member.class == class.key)?;
        builder.member(id, function, member.kind, &name)
    });
    let mut methods: Vec<_> = members.collect();
    let fields = match &class.kind {
        HostKind::Struct { fields, .. } => fields
            .iter()
            .map(|field| {
                let default = builder.constant(&field.ty, &mut field.default.iter().copied());
                builder.field(builder.ty(&field.ty), &field.name, Some(default), Access::Public)
            })
            .collect(),
        HostKind::Record { fields } => {
            fields.iter().map(|field| builder.field(builder.ty(&field.ty), &field.name, None, Access::Public)).collect()
        }
        _ => {
            builder.complete_object(class, &name, &mut methods);
            vec![builder.field(builder.ty(&HostType::Cell), CELL_FIELD, None, Access::Private)]
        }
    };
    let (attributes, type_parameters, usings) = Default::default();
    ClassDecl { attributes, name, type_parameters, base: None, fields, methods, usings, has_errors: false, span }
}

struct Builder<'i> {
    interface: &'i Interface,
    span: Span,
}

impl Builder<'_> {
    fn enumeration(&self, name: Name, members: &[HostMember]) -> EnumDecl {
        let is_plain = members.iter().all(|member| member.payload.is_empty());
        let part = |part: &HostPart| Parameter {
            ty: Some(self.ty(&part.ty)),
            name: self.name(&part.name),
            pattern: None,
            default: None,
            span: self.span,
        };
        let member = |member: &HostMember| EnumMember {
            name: self.name(&member.name),
            payload: member.payload.iter().map(part).collect(),
            value: is_plain.then(|| self.expr(ExprKind::Int(member.value))),
        };
        EnumDecl { type_parameters: Vec::new(), name, members: members.iter().map(member).collect(), span: self.span }
    }

    fn member(&self, id: HostId, function: &HostFunction, kind: MemberKind, class: &Name) -> Option<FunctionDecl> {
        let has_object = matches!(kind, MemberKind::Method | MemberKind::Getter | MemberKind::Setter);
        let own = function.parameters.iter().enumerate().skip(has_object.into());
        let parameters: Vec<_> = own.map(|(at, (ty, passing))| self.parameter(at, ty, *passing)).collect();
        let mut arguments = Vec::new();
        if has_object {
            let (operator, operand) = (UnaryOperator::Dereference, Box::new(self.expr(ExprKind::This)));
            arguments.push(self.expr(ExprKind::Unary { operator, operator_span: self.span, operand }));
        }
        arguments.extend(parameters.iter().map(|own| self.expr(ExprKind::Path(self.path(&own.name.text, None)))));
        let call = self.call(ExprKind::Host(id), arguments);
        let function_kind = match kind {
            MemberKind::Default => return None,
            MemberKind::Constructor => {
                let target = self.path(CELL_FIELD, None);
                let initializers = vec![MemberInitializer { target, arguments: vec![call], span: self.span }];
                return Some(FunctionDecl { initializers, ..self.constructor(class, parameters) });
            }
            MemberKind::Static | MemberKind::Method => FunctionKind::Named,
            MemberKind::Getter => FunctionKind::Getter,
            MemberKind::Setter => FunctionKind::Setter,
        };
        let is_const =
            has_object && function.parameters.first().is_some_and(|(ty, passing)| !self.writes(ty, *passing));
        let method = self.returning(function_kind, &function.name, parameters, &function.result, call);
        Some(FunctionDecl { is_const, is_static: kind == MemberKind::Static, ..method })
    }

    /// An object is shared, so even a function that changes it leaves the script's value as it is.
    fn writes(&self, ty: &HostType, passing: Passing) -> bool {
        passing == Passing::Reference && !self.interface.is_object(ty)
    }

    /// An object displays as its class unless the host says more, and only the host's constructors can make one.
    fn complete_object(&self, class: &HostClass, name: &Name, methods: &mut Vec<FunctionDecl>) {
        if !methods.iter().any(|method| method.kind == FunctionKind::Named && method.name.text == "to_string") {
            let text = self.expr(ExprKind::String(format!("<{}>", class.name).into()));
            let method = self.returning(FunctionKind::Named, "to_string", Vec::new(), &HostType::String, text);
            methods.push(FunctionDecl { is_const: true, ..method });
        }
        if !methods.iter().any(|method| method.kind == FunctionKind::Constructor) {
            methods.push(FunctionDecl { access: Access::Private, ..self.constructor(name, Vec::new()) });
        }
    }

    fn constructor(&self, class: &Name, parameters: Vec<Parameter>) -> FunctionDecl {
        let body = Block { statements: Vec::new(), span: self.span };
        FunctionDecl::plain(FunctionKind::Constructor, class.clone(), parameters, body, self.span)
    }

    fn returning(
        &self,
        kind: FunctionKind,
        name: &str,
        parameters: Vec<Parameter>,
        result: &HostType,
        value: Expr,
    ) -> FunctionDecl {
        let span = self.span;
        let body = Block { statements: vec![Stmt { kind: StmtKind::Return(Some(value)), span }], span };
        FunctionDecl {
            result: Some(self.ty(result)),
            ..FunctionDecl::plain(kind, self.name(name), parameters, body, span)
        }
    }

    fn parameter(&self, position: usize, ty: &HostType, passing: Passing) -> Parameter {
        let is_reference = passing != Passing::Value;
        let ty = Type { is_reference, is_const: is_reference && !self.writes(ty, passing), ..self.ty(ty) };
        Parameter {
            ty: Some(ty),
            name: self.name(&format!("a{position}")),
            pattern: None,
            default: None,
            span: self.span,
        }
    }

    fn field(&self, ty: Type, name: &str, value: Option<Expr>, access: Access) -> FieldDecl {
        let span = self.span;
        let declarators = vec![Declarator { name: self.name(name), initializer: value.map(Initializer::Value), span }];
        FieldDecl { declaration: Declaration { ty, declarators, span }, is_static: false, access }
    }

    /// The value of a field, from the words of the scalars in it.
    fn constant(&self, ty: &HostType, words: &mut dyn Iterator<Item = u64>) -> Expr {
        if let HostType::Class(key) = ty
            && let Some(HostClass { name, kind: HostKind::Struct { fields, .. }, .. }) = self.interface.class(key)
        {
            let parts = fields.iter().map(|field| self.constant(&field.ty, words)).collect();
            return self.call(ExprKind::Path(self.path(name, None)), parts);
        }
        let word = words.next().unwrap_or(0);
        if let HostType::Class(key) = ty
            && let Some(HostClass { name, kind: HostKind::Enum { members }, .. }) = self.interface.class(key)
            && let Some(member) = members.iter().find(|member| member.value == word.cast_signed())
        {
            return self.expr(ExprKind::Path(self.path(&format!("{name}::{}", member.name), None)));
        }
        if *ty == HostType::Uint64 {
            let cast = ExprKind::Path(self.path("cast", Some(vec![self.ty(ty)])));
            return self.call(cast, vec![self.expr(ExprKind::Int(word.cast_signed()))]);
        }
        self.expr(match ty {
            HostType::Bool => ExprKind::Bool(word != 0),
            HostType::Float | HostType::Float32 => ExprKind::Float(f64::from_bits(word)),
            _ => ExprKind::Int(word.cast_signed()),
        })
    }

    fn ty(&self, ty: &HostType) -> Type {
        let generic = |name, arguments| TypeKind::Path(self.path(name, Some(arguments)));
        self.plain_type(match ty {
            HostType::Any => TypeKind::Auto,
            HostType::Array(element) => generic("array", vec![self.ty(element)]),
            HostType::Map(key, value) => generic("map", vec![self.ty(key), self.ty(value)]),
            HostType::Optional(value) => generic("optional", vec![self.ty(value)]),
            HostType::Tuple(parts) => generic("tuple", parts.iter().map(|part| self.ty(part)).collect()),
            HostType::Coroutine(yields) => generic("coroutine", vec![self.ty(yields)]),
            HostType::Cell => generic("shared_ptr", vec![self.plain_type(TypeKind::Path(self.path(CELL, None)))]),
            HostType::Function(parameters, result) => {
                let (parameters, result) =
                    (parameters.iter().map(|ty| self.ty(ty)).collect(), Box::new(self.ty(result)));
                generic("function", vec![self.plain_type(TypeKind::Signature { result, parameters })])
            }
            _ => TypeKind::Path(self.path(&self.interface.type_text(ty), None)),
        })
    }

    fn plain_type(&self, kind: TypeKind) -> Type {
        Type { kind, is_const: false, is_reference: false, span: self.span }
    }

    /// The type arguments go to its last segment.
    fn path(&self, names: &str, type_arguments: Option<Vec<Type>>) -> Path {
        let mut segments: Vec<_> =
            names.split("::").map(|name| Segment { name: self.name(name), type_arguments: None }).collect();
        if let Some(last) = segments.last_mut() {
            last.type_arguments = type_arguments;
        }
        Path { segments, span: self.span }
    }

    fn call(&self, callee: ExprKind, arguments: Vec<Expr>) -> Expr {
        self.expr(ExprKind::Call { callee: Box::new(self.expr(callee)), arguments })
    }

    fn expr(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span }
    }

    fn name(&self, text: &str) -> Name {
        Name { text: text.to_owned(), span: self.span }
    }
}
