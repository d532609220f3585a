//! Places inside values: fields, elements and objects, and what a reference may be bound to.

use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::resolve::Symbol;
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::typed::{Expr, ExprKind};
use crate::types::{ClassId, Structure, Type, TypeId};

impl Checker<'_> {
    /// The flat object that a box or handle leads to. Anything else stays as it is.
    pub fn object_of(&self, expr: Expr) -> Expr {
        match (&self.out.types[expr.ty], expr.kind) {
            (_, ExprKind::Whole(object)) => *object,
            (&Type::Shared(object), kind) => Expr { kind, ..expr }.wrap(ExprKind::Deref, object),
            (&Type::Boxed(class), kind) => {
                Expr { kind, ..expr }.wrap(ExprKind::Open, self.out.types.classes[class].object)
            }
            (_, kind) => Expr { kind, ..expr },
        }
    }

    /// An object as a value of its class.
    pub fn whole(&self, object: Expr) -> Expr {
        match self.out.types.class_of(object.ty).map(|class| self.out.types.classes[class].value) {
            Some(value) if value != object.ty => object.wrap(ExprKind::Whole, value),
            _ => object,
        }
    }

    /// The class of an instance, or of the object that a handle leads to.
    pub fn class_behind(&self, ty: TypeId) -> Option<ClassId> {
        let types = &self.out.types;
        types.class_of(if let Type::Shared(object) = types[ty] { object } else { ty })
    }

    pub fn member_value(&mut self, object: Expr, name: &Name) -> Expr {
        if object.ty == TypeId::VAR {
            return object.wrap(|object| ExprKind::DynamicField(object, name.text.clone()), TypeId::VAR);
        }
        let symbol = self.class_behind(object.ty).and_then(|class| self.member(self.classes[class].scope, &name.text));
        match symbol {
            Some(Symbol::Field(owner, index)) => self.field(object, owner, index, name.span),
            Some(symbol) => self.symbol_value(symbol, name.span),
            None if let Some(property) = self.property(&object, name) => property,
            None if self.has_method(object.ty, &name.text) => self.error_with_hint(
                Code::WrongKindOfName,
                name.span,
                format!("'{}' is a method", name.text),
                format!("write {}()", name.text),
            ),
            None => self.report_no_member(&object, name, "field"),
        }
    }

    pub fn report_no_member(&mut self, object: &Expr, name: &Name, what: &str) -> Expr {
        let error =
            Code::UnknownMember.error(name.span, format!("{} has no {what} '{}'", self.describe(object), name.text));
        let is_in_optional = object.parent().is_some_and(|outer| self.out.types.optional_value(outer.ty).is_some());
        let error = match (&self.out.types[object.ty], name.text.as_str()) {
            (Type::Unknown, _) => return unknown(name.span),
            (_, "value" | "get" | "unwrap") if is_in_optional => error.hint("an optional's value is *o"),
            (_, "has_value" | "is_some") if is_in_optional => error.hint("test an optional with != null"),
            (_, "value_or" | "unwrap_or") if is_in_optional => error.hint("write o ?? fallback"),
            (_, written) if let Some(own) = usual_method(self.out.types.structure(object.ty), written) => {
                error.hint(format!("write {own}"))
            }
            (Type::Object(_), _) if self.out.types.is_tuple(object.ty) => {
                error.hint("write t[0] and t[1], or auto [a, b] = t")
            }
            (Type::Object(_), _) if self.out.types.members(object.ty).is_some() => {
                error.hint("a switch gives the payload of a member")
            }
            (Type::Weak(_), _) => error.hint("call .lock() to get a shared_ptr"),
            (Type::Array(_), "push_back" | "add" | "append") => error.hint("write push"),
            (Type::Array(_), "pop_back") => error.hint("write pop"),
            (Type::Array(_) | Type::Map(..) | Type::String, "len" | "count") => error.hint("write size"),
            (Type::Map(..), "remove" | "delete") => error.hint("write erase"),
            (Type::Map(..), "insert") => error.hint("write m[key] = value"),
            (Type::Char, "to_upper" | "to_lower") => error.hint(format!("write to_string(c).{name}()")),
            (_, "to_string") => error.hint("write to_string(x)"),
            _ => {
                let levels = self.class_behind(object.ty).into_iter().flat_map(|class| self.out.types.lineage(class));
                let scopes = levels.map(|level| self.classes[level].scope).chain(self.method_namespace(object.ty));
                self.suggest(error, &name.text, scopes.flat_map(|scope| self.names.names_in(scope)))
            }
        };
        self.report(error)
    }

    pub fn field(&mut self, object: Expr, owner: ClassId, index: usize, span: Span) -> Expr {
        let &crate::check::declarations::classes::OwnField { access, declarator, .. } = self.own_field(owner, index);
        self.check_access(owner, access, &declarator.name.text, span);
        let ty = self.out.types.classes[owner].fields[index].ty;
        let span = object.span.to(span);
        Expr::new(ExprKind::Field(Box::new(self.object_of(object)), index), ty, span)
    }

    /// A field that is named without an object.
    pub fn own_field_value(&mut self, owner: ClassId, index: usize, span: Span) -> Expr {
        let this = self.this_object(span);
        let has_field =
            |this: &Expr| self.out.types.class_of(this.ty).is_some_and(|c| self.out.types.derives(c, owner));
        match this.filter(has_field) {
            _ if self.frame.ready_fields.is_some_and(|ready| index >= ready) => {
                let message = format!("field {} is used before it is initialized", self.quote(span));
                self.error_with_hint(
                    Code::MissingObject,
                    span,
                    message,
                    "fields are initialized in the order of their declarations",
                )
            }
            Some(this) => self.field(this, owner, index, span),
            None => {
                let message = format!("field {} needs an object", self.quote(span));
                self.error_with_hint(
                    Code::MissingObject,
                    span,
                    message,
                    "a static method has none, and a lambda needs [this]",
                )
            }
        }
    }

    pub fn index(&mut self, object: Expr, index: Expr, span: Span) -> Expr {
        if any_unknown([&object, &index]) {
            return unknown(span);
        }
        let object = self.innermost_value(object);
        let (kind, ty) = match self.out.types[object.ty].clone() {
            Type::Object(_) if self.out.types.is_tuple(object.ty) => return self.tuple_part(object, index, span),
            Type::Array(element) => {
                (ExprKind::Element(Box::new(object), Box::new(self.convert(index, TypeId::INT))), element)
            }
            Type::String => {
                (ExprKind::Element(Box::new(object), Box::new(self.convert(index, TypeId::INT))), TypeId::CHAR)
            }
            Type::Map(key, value) => {
                let key = Box::new(self.convert(index, key));
                let default = self.default_if_any(value, span).map(Box::new);
                (ExprKind::Entry { map: Box::new(object), key, default }, value)
            }
            Type::Var => {
                // As a key, `[1, 2]` is an array of ints, and not one of `var`s.
                let index = match index.kind {
                    ExprKind::List(_) if !self.is_unsettled(index.ty) => {
                        let key = self.settle(index);
                        self.with(key, |checker, key| checker.convert(key, TypeId::VAR))
                    }
                    _ => index,
                };
                (ExprKind::DynamicIndex(Box::new(object), Box::new(self.convert(index, TypeId::VAR))), TypeId::VAR)
            }
            _ if self.has_method(object.ty, "operator[]") => {
                return self.method_call(object, &Name { text: "operator[]".into(), span }, &[], vec![index]);
            }
            _ => {
                return self.error(
                    Code::InvalidOperands,
                    span,
                    format!("{} is {}, which cannot be indexed", self.quote(object.span), self.describe(&object)),
                );
            }
        };
        Expr::new(kind, ty, span)
    }

    /// Whether the expression names a place that is not part of a temporary.
    pub fn is_lasting(&self, expr: &Expr) -> bool {
        self.out.is_place(expr.owner())
    }

    pub fn can_bind(&mut self, place: &Expr, ty: TypeId) -> bool {
        let is_boxed = matches!(self.out.types[ty], Type::Boxed(_));
        self.is_lasting(place) && (place.ty == ty || ty == TypeId::VAR || (is_boxed && self.is_subtype(place.ty, ty)))
    }

    /// The place that a `T&` is bound to. It keeps its own type.
    pub fn bind(&mut self, place: Expr, ty: TypeId) -> Expr {
        let (quoted, wanted) = (self.quote(place.span), self.type_name(ty));
        let (message, hint) = if place.ty == TypeId::UNKNOWN || ty == TypeId::UNKNOWN {
            return unknown(place.span);
        } else if !self.is_lasting(&place) || self.is_const(&place) {
            (
                format!("{quoted} cannot be written, so {wanted}& cannot be bound to it"),
                match place.owner().kind {
                    ExprKind::Call(..) => "a call gives a copy: reach the original by its index or its key, or keep the copy in a variable".into(),
                    _ => format!("copy it into a variable, or declare const {wanted}&"),
                },
            )
        } else if !self.can_bind(&place, ty) {
            (
                format!("{quoted} is {}, so {wanted}& cannot be bound to it", self.describe(&place)),
                "a reference has exactly its place's type; auto& finds it".into(),
            )
        } else {
            if ty == TypeId::VAR {
                self.tables.note_dynamic(place.ty);
            }
            return place;
        };
        self.error_with_hint(Code::InvalidReference, place.span, message, hint)
    }

    /// Whether a place lies in something `const`. That does not reach through a handle.
    pub fn is_const(&self, place: &Expr) -> bool {
        self.out.has_const_field(place)
            || match place.owner().kind {
                ExprKind::Local(local) => self.frame.locals[local].is_const,
                ExprKind::Global(global) => self.out.globals[global].is_const,
                _ => false,
            }
    }
}

/// What the library's containers call a method that other languages know by this name.
fn usual_method(container: &Structure, written: &str) -> Option<&'static str> {
    Some(match (container, written) {
        (Structure::Set, "add" | "push") => "insert",
        (Structure::Set, "remove" | "delete" | "discard") => "erase",
        (Structure::Set, "has" | "count") => "contains",
        (Structure::Deque, "push" | "append" | "add") => "push_back or push_front",
        (Structure::Deque, "pop" | "popleft" | "shift") => "pop_front or pop_back",
        (Structure::Deque, "peek") => "front or back",
        (Structure::Heap, "peek" | "front" | "min") => "top",
        (Structure::Heap, "add" | "insert") => "push",
        (Structure::Set | Structure::Deque | Structure::Heap, "len" | "length") => "size",
        _ => return None,
    })
}
