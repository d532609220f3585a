//! Written types to type ids.

use crate::check::declarations::lookup::Wanted;
use crate::check::{Checker, counted};
use crate::diagnostic::Code;
use crate::interface::Former;
use crate::resolve::{ScopeId, Symbol, passing_of};
use crate::source::Span;
use crate::syntax::ast::{self, TypeKind};
use crate::types::{Passing, Signature, Type, TypeId};

/// How many arrays and maps may lie inside each other in one type.
const MAX_CONTAINER_DEPTH: usize = 200;

impl Checker<'_> {
    /// The type that was written, or `None` for `auto`. Its `const` and `&` are left to the caller.
    pub fn resolve_or_auto(&mut self, scope: ScopeId, ty: &ast::Type) -> Option<TypeId> {
        Some(match &ty.kind {
            TypeKind::Auto => return None,
            TypeKind::Path(path) => self.path_type(scope, path),
            TypeKind::Signature { .. } => {
                self.error_with_hint(Code::InvalidType, ty.span, "a signature is not a type", "write function<R(A, B)>")
                    .ty
            }
        })
    }

    pub fn resolve(&mut self, scope: ScopeId, ty: &ast::Type) -> TypeId {
        self.resolve_or_auto(scope, ty).unwrap_or_else(|| {
            self.error_with_hint(Code::InvalidType, ty.span, "'auto' cannot stand here", "write the type").ty
        })
    }

    /// The type of a field, an element or a type argument, which holds a value.
    pub fn resolve_value(&mut self, scope: ScopeId, ty: &ast::Type) -> TypeId {
        if ty.is_reference {
            let message = "a reference cannot be a field, an element or a type argument";
            return self
                .error_with_hint(Code::InvalidType, ty.span, message, "hold a value, an index or a shared_ptr")
                .ty;
        }
        let resolved = self.resolve(scope, ty);
        self.not_void(resolved, ty.span)
    }

    pub fn not_void(&mut self, ty: TypeId, span: Span) -> TypeId {
        if ty == TypeId::VOID { self.error(Code::InvalidType, span, "there is no value of type void").ty } else { ty }
    }

    pub fn path_type(&mut self, scope: ScopeId, path: &ast::Path) -> TypeId {
        match (self.resolve_path(scope, path, Wanted::Type), path.segments.last()) {
            (Some(symbol), Some(last)) => self.symbol_type(scope, &symbol, last),
            _ => TypeId::UNKNOWN,
        }
    }

    /// The type that a symbol names, with the segment's type arguments.
    pub fn symbol_type(&mut self, scope: ScopeId, symbol: &Symbol, segment: &ast::Segment) -> TypeId {
        let (name, span) = (&segment.name.text, segment.name.span);
        let written = segment.type_arguments.as_deref().unwrap_or_default();
        // Inside a generic class its bare name is the instance, and its name with arguments is the generic again.
        let template = match *symbol {
            Symbol::Class(template) => Some(template),
            Symbol::Type(ty) if !written.is_empty() => {
                self.out.types.class_of(ty).and_then(|c| self.classes[c].template)
            }
            _ => None,
        };
        let wanted = match (template, symbol) {
            (Some(template), _) => self.names.templates[template].ast.type_parameters.len(),
            (_, Symbol::TypeFormer(Former::Map)) => 2,
            (_, Symbol::TypeFormer(Former::Tuple)) => written.len().max(2),
            (_, Symbol::Enum(declared)) => self.names.enums[*declared].ast.type_parameters.len(),
            (_, Symbol::TypeFormer(_)) => 1,
            (_, Symbol::Type(_) | Symbol::Alias(_)) => 0,
            _ => return self.error(Code::WrongKindOfName, span, format!("'{name}' is not a type")).ty,
        };
        if written.len() != wanted {
            let least = if *symbol == Symbol::TypeFormer(Former::Tuple) { "at least " } else { "" };
            let message = format!("'{name}' takes {least}{}, not {}", counted(wanted, "type argument"), written.len());
            return self.error(Code::InvalidType, span, message).ty;
        }
        match (template, symbol) {
            (Some(template), _) => {
                let arguments = written.iter().map(|ty| self.resolve_value(scope, ty)).collect();
                self.instantiate_class(template, arguments, span)
            }
            (_, Symbol::TypeFormer(former)) => self.form_type(scope, *former, written),
            // It may turn out to be any instance of its generic.
            (_, Symbol::Type(ty)) if self.out.types.class_of(*ty).is_some_and(|class| self.is_open_class(class)) => {
                TypeId::UNKNOWN
            }
            (_, Symbol::Type(ty)) => *ty,
            (_, Symbol::Enum(declared)) if written.is_empty() => self.enum_type(*declared),
            (_, Symbol::Enum(declared)) => {
                let arguments = written.iter().map(|ty| self.resolve_value(scope, ty)).collect();
                self.instantiate_enum(*declared, arguments, span)
            }
            (_, Symbol::Alias(using)) => self.alias_type(*using, span),
            _ => TypeId::UNKNOWN,
        }
    }

    fn form_type(&mut self, scope: ScopeId, former: Former, written: &[ast::Type]) -> TypeId {
        let span = written[0].span;
        let first = match (former, &written[0].kind) {
            (Former::Function, TypeKind::Signature { result, parameters }) => {
                return self.function_type(scope, result, parameters);
            }
            (Former::Function, _) => {
                return self
                    .error_with_hint(
                        Code::InvalidType,
                        span,
                        "'function' takes a signature",
                        "write function<int(float)>",
                    )
                    .ty;
            }
            (Former::Tuple, _) => {
                let parts = written.iter().map(|ty| self.resolve_value(scope, ty)).collect();
                return self.tuple_of(parts, span);
            }
            (Former::Coroutine, _) => self.resolve(scope, &written[0]),
            _ => self.resolve_value(scope, &written[0]),
        };
        match former {
            _ if first == TypeId::UNKNOWN => first,
            Former::Map => {
                let value = self.resolve_value(scope, &written[1]);
                self.map_of(first, value, span)
            }
            Former::Shared | Former::Weak => {
                let Some(class) = self.class_for_handle(first, span) else { return TypeId::UNKNOWN };
                let object = self.out.types.classes[class].object;
                self.out.types.intern(if former == Former::Weak { Type::Weak(object) } else { Type::Shared(object) })
            }
            Former::Coroutine => self.out.types.intern(Type::Coroutine(first)),
            Former::Optional => self.optional_of(first, span),
            Former::Array | Former::Function | Former::Tuple => self.array_of(first, span),
        }
    }

    fn function_type(&mut self, scope: ScopeId, result: &ast::Type, parameters: &[ast::Type]) -> TypeId {
        if passing_of(result) == Passing::Reference {
            return self.error(Code::InvalidType, result.span, "a function value cannot return a reference").ty;
        }
        let result = self.resolve(scope, result);
        let mut parameter = |ty: &ast::Type| {
            let resolved = self.resolve(scope, ty);
            (self.not_void(resolved, ty.span), passing_of(ty))
        };
        let parameters: Vec<_> = parameters.iter().map(&mut parameter).collect();
        if result == TypeId::UNKNOWN || parameters.iter().any(|parameter| parameter.0 == TypeId::UNKNOWN) {
            return TypeId::UNKNOWN;
        }
        self.out.types.intern(Type::Function(Signature { parameters, result }))
    }

    pub fn array_of(&mut self, element: TypeId, span: Span) -> TypeId {
        if self.can_be_element(element, span) { self.out.types.array(element) } else { TypeId::UNKNOWN }
    }

    pub fn map_of(&mut self, key: TypeId, value: TypeId, span: Span) -> TypeId {
        if !self.can_be_element(key, span) || !self.can_be_element(value, span) {
            return TypeId::UNKNOWN;
        }
        self.need_key(key, span);
        // Such a key will be refused. Until then, maps of maps to maps would have names that double in length.
        let types = &self.out.types;
        if std::iter::successors(Some(key), |&ty| types.element_of(ty)).any(|ty| matches!(types[ty], Type::Map(..))) {
            return TypeId::UNKNOWN;
        }
        self.out.types.intern(Type::Map(key, value))
    }

    fn can_be_element(&mut self, ty: TypeId, span: Span) -> bool {
        let types = &self.out.types;
        if std::iter::successors(Some(ty), |&ty| types.element_of(ty)).nth(MAX_CONTAINER_DEPTH).is_some() {
            self.error(
                Code::LimitExceeded,
                span,
                format!("containers lie more than {MAX_CONTAINER_DEPTH} deep in this type"),
            );
            return false;
        }
        ty != TypeId::UNKNOWN
    }
}
