//! Implicit conversions: which exist, what each costs an overload, and the nodes that carry them out.
//!
//! An array, map or tuple literal is *unsettled* until it is converted: its elements still have their own types.

use crate::arith::{Binary, Unary};
use crate::check::{Checker, unknown};
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{ClassId, Type, TypeId};

const EXACT: u32 = 0;
const WIDEN: u32 = 1;
const NEAR: u32 = 2;
const FAR: u32 = 3;
const TO_VAR: u32 = 4;
pub const FROM_VAR: u32 = 8;

enum Conversion {
    Same,
    Arithmetic(Unary, u32),
    /// To a narrow int that has no instruction, at this cost.
    Narrow(u32),
    UnsignedToFloat,
    Null,
    CharToString,
    Upcast,
    /// `this`, which is of this class, becomes a handle.
    OwnHandle(ClassId),
    Downgrade,
    ToFunction,
    Constructor,
    /// A value becomes an optional. This is what converting the value itself costs.
    ToOptional(u32),
    /// An optional becomes something else that can be null, at this cost.
    FromOptional(u32),
    Wrap,
    Checked,
}

impl Checker<'_> {
    /// Whether this is the type of an empty literal, or of one that holds only such.
    pub fn is_unsettled(&self, ty: TypeId) -> bool {
        self.out.types.element_of(ty).is_some_and(|element| element == TypeId::VOID || self.is_unsettled(element))
            || self.tuple_parts(ty).is_some_and(|parts| parts.into_iter().any(|part| self.is_unsettled(part)))
    }

    /// Whether a value of one box or handle type is also one of the other.
    pub fn is_subtype(&mut self, from: TypeId, to: TypeId) -> bool {
        match (&self.out.types[from], &self.out.types[to]) {
            (&Type::Shared(from), &Type::Shared(to)) | (&Type::Weak(from), &Type::Weak(to)) => {
                self.is_subtype(from, to)
            }
            (&Type::Boxed(from), &Type::Boxed(to)) | (&Type::Object(from), &Type::Object(to)) => {
                self.complete(from);
                self.out.types.derives(from, to)
            }
            _ => false,
        }
    }

    fn classify(&mut self, expr: &Expr, to: TypeId) -> Option<Conversion> {
        use Unary::*;
        let from = expr.ty.as_read();
        let is_integral = matches!(self.out.types[from], Type::Int | Type::Char | Type::Enum(_));
        let widen = u32::from(from != TypeId::INT);
        Some(match (self.out.types[from].clone(), self.out.types[to].clone()) {
            (Type::Unknown, _) | (_, Type::Unknown) => Conversion::Same,
            (Type::Void, _) | (_, Type::Void) => return None,
            _ if expr.ty == to => Conversion::Same,
            (_, Type::Int) if is_integral => Conversion::Arithmetic(Reinterpret, widen),
            (_, Type::Uint8) if is_integral => Conversion::Arithmetic(IntToUint8, WIDEN + widen),
            (_, Type::Int32) if is_integral => Conversion::Arithmetic(IntToInt32, WIDEN + widen),
            (_, Type::Uint32) if is_integral => Conversion::Arithmetic(IntToUint32, WIDEN + widen),
            (_, Type::Int16 | Type::Uint16 | Type::Int8) if is_integral => Conversion::Narrow(WIDEN + widen),
            (Type::Int, Type::Uint64) if self.fits_unsigned(expr) => Conversion::Arithmetic(Reinterpret, NEAR),
            (Type::Uint64, Type::Float | Type::Float32) => Conversion::UnsignedToFloat,
            (Type::Int, Type::Float) => Conversion::Arithmetic(IntToFloat, WIDEN),
            (Type::Int, Type::Float32) => Conversion::Arithmetic(IntToFloat32, NEAR),
            (Type::Float, Type::Float32) => Conversion::Arithmetic(FloatToFloat32, WIDEN),
            (Type::Float32, Type::Float) => Conversion::Arithmetic(Reinterpret, WIDEN),
            (Type::Char, Type::String) => Conversion::CharToString,
            (Type::Null, _) if to != TypeId::VAR && self.out.types.can_be_null(to) => Conversion::Null,
            (Type::Object(_), _) if let Some(cost) = self.cost_from_optional(expr, to) => {
                Conversion::FromOptional(cost)
            }
            (_, Type::Var) => Conversion::Wrap,
            (Type::Var, _) => Conversion::Checked,
            (_, Type::Object(_)) if let Some(value) = self.out.types.optional_value(to) => {
                Conversion::ToOptional(self.conversion_cost(expr, value)?)
            }
            (Type::Array(a), Type::Array(b)) if a == TypeId::VAR || b == TypeId::VAR => Conversion::Checked,
            (Type::Map(k, a), Type::Map(l, b)) if k == l && (a == TypeId::VAR || b == TypeId::VAR) => {
                Conversion::Checked
            }
            (_, Type::Shared(object) | Type::Weak(object))
                if let Some(class) = self.class_of_this(expr)
                    && self.is_subtype(self.out.types.classes[class].object, object) =>
            {
                Conversion::OwnHandle(class)
            }
            (Type::Shared(a), Type::Weak(b)) if self.is_subtype(a, b) => Conversion::Downgrade,
            (_, Type::Function(signature)) if self.accepts(from, &signature, expr.span) => Conversion::ToFunction,
            _ if self.is_subtype(from, to) => Conversion::Upcast,
            _ if !self.frame.is_converting && self.converts_by_constructor(expr, to) => Conversion::Constructor,
            _ => return None,
        })
    }

    /// An optional converts to whatever its value does, if that can be null too.
    fn cost_from_optional(&mut self, optional: &Expr, to: TypeId) -> Option<u32> {
        let value = self.out.types.optional_value(optional.ty).filter(|_| self.out.types.can_be_null(to))?;
        let cost = self.conversion_cost(&Expr::new(ExprKind::Unfinished, value, optional.span), to)?;
        Some(cost.max(WIDEN))
    }

    /// Whether a constructor of one parameter takes the value, with no second constructor on the way.
    fn converts_by_constructor(&mut self, expr: &Expr, to: TypeId) -> bool {
        let Some(class) = self.out.types.class_of(to) else { return false };
        self.complete(class);
        // Those of the library's and the host's classes are all explicit.
        let constructors = self.classes[class].constructors.clone();
        if constructors.first().is_none_or(|&first| self.names.functions[first].is_library()) {
            return false;
        }
        self.frame.is_converting = true;
        let converts = self.is_viable(&constructors, std::slice::from_ref(expr));
        self.frame.is_converting = false;
        converts
    }

    /// What it costs an overload to take the expression as a `to`, if it can.
    pub fn conversion_cost(&mut self, expr: &Expr, to: TypeId) -> Option<u32> {
        if let Some((items, types)) = self.literal_parts(expr, to) {
            let costs = items.iter().zip(types.iter().cycle()).map(|(item, &ty)| self.conversion_cost(item, ty));
            return costs.collect::<Option<Vec<_>>>().map(|costs| costs.into_iter().max().unwrap_or(EXACT));
        }
        Some(match self.classify(expr, to)? {
            Conversion::Same => EXACT,
            Conversion::Arithmetic(_, cost) | Conversion::Narrow(cost) => cost,
            Conversion::UnsignedToFloat => {
                if to == TypeId::FLOAT {
                    NEAR
                } else {
                    FAR
                }
            }
            Conversion::Null | Conversion::Upcast | Conversion::ToFunction => WIDEN,
            Conversion::CharToString | Conversion::Downgrade => NEAR,
            Conversion::OwnHandle(_) => {
                if self.out.types.is_handle(to) {
                    NEAR
                } else {
                    FAR
                }
            }
            Conversion::Constructor => FAR,
            Conversion::ToOptional(cost) => NEAR + cost,
            Conversion::FromOptional(cost) => cost,
            Conversion::Checked if expr.ty == TypeId::VAR => FROM_VAR,
            Conversion::Wrap | Conversion::Checked => TO_VAR,
        })
    }

    /// Whether the expression is a container that takes its type from where it goes. `array<int>()` has its own.
    pub fn is_literal(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::List(items) | ExprKind::Pairs(items) => !items.is_empty() || self.is_unsettled(expr.ty),
            ExprKind::Build { .. } => self.out.types.is_tuple(expr.ty),
            _ => false,
        }
    }

    /// If the expression is a literal of the container `to`, its items and the types that they take in turn.
    fn literal_parts<'e>(&self, expr: &'e Expr, to: TypeId) -> Option<(&'e [Expr], Vec<TypeId>)> {
        match (&expr.kind, &self.out.types[to]) {
            _ if !self.is_literal(expr) => None,
            (ExprKind::List(items), &Type::Array(element)) => Some((items, vec![element])),
            (ExprKind::Pairs(items), &Type::Map(key, value)) => Some((items, vec![key, value])),
            (ExprKind::Build { fields, .. }, _) => {
                Some((fields, self.tuple_parts(to).filter(|parts| parts.len() == fields.len())?))
            }
            _ => None,
        }
    }

    pub fn convert(&mut self, mut expr: Expr, to: TypeId) -> Expr {
        let span = expr.span;
        if to == TypeId::VAR {
            expr = self.loosen(expr);
        }
        if let Some((_, types)) = self.literal_parts(&expr, to)
            && let ExprKind::List(items) | ExprKind::Pairs(items) | ExprKind::Build { fields: items, .. } =
                &mut expr.kind
        {
            if self.is_unsettled(to) {
                let hint = "write the type that it goes into, as in array<int> xs = [];";
                return self.error_with_hint(
                    Code::CannotInfer,
                    span,
                    "nothing says what this empty literal holds",
                    hint,
                );
            }
            let converted = std::mem::take(items).into_iter().zip(types.iter().cycle());
            *items = converted.map(|(item, &ty)| self.convert(item, ty)).collect();
            return Expr { ty: to, ..expr };
        }
        let Some(conversion) = self.classify(&expr, to) else { return self.report_mismatch(&expr, to) };
        if !matches!(conversion, Conversion::Same | Conversion::Constructor | Conversion::ToOptional(_)) {
            expr = self.settle(expr);
        }
        match conversion {
            Conversion::Same if expr.ty == to => expr,
            Conversion::Same => unknown(span),
            Conversion::Arithmetic(operation, _) => {
                self.warn_of_int_division(&expr, to);
                self.unary(operation, expr, to)
            }
            Conversion::Narrow(_) => self.narrowed(expr, to),
            Conversion::UnsignedToFloat => self.call_item(LanguageItem::UnsignedToFloat, &[to], vec![expr], span),
            Conversion::Null => self.null_after(expr, to),
            Conversion::CharToString => Expr::new(ExprKind::Join(vec![(expr, None)]), to, span),
            Conversion::Upcast => expr.wrap(ExprKind::Retype, to),
            Conversion::Downgrade => Expr::builtin(Builtin::Downgrade, vec![expr], to, span),
            Conversion::OwnHandle(class) => {
                let handle = self.own_handle(expr, class);
                self.convert(handle, to)
            }
            Conversion::ToFunction => self.function_value(expr, to),
            Conversion::Constructor => self.construct(to, vec![expr], span),
            Conversion::ToOptional(_) => {
                let value = self.convert(expr, self.out.types.optional_value(to).unwrap_or(TypeId::UNKNOWN));
                if value.ty == TypeId::UNKNOWN { value } else { self.optional_with(value, to) }
            }
            Conversion::FromOptional(_) => self.convert_optional(expr, to),
            Conversion::Wrap if expr.ty == TypeId::NULL => self.null_after(expr, to),
            Conversion::Wrap => {
                self.tables.note_dynamic(expr.ty);
                expr.wrap(ExprKind::Wrap, to)
            }
            Conversion::Checked => self.checked_conversion(expr, to),
        }
    }

    /// The null of a type, after an expression of the type of `null` has had its effects.
    fn null_after(&mut self, expr: Expr, ty: TypeId) -> Expr {
        let null = Expr::constant(0, ty, expr.span);
        if expr.as_constant().is_some() { null } else { self.with(expr, |_, _| null) }
    }

    pub fn checked_conversion(&mut self, expr: Expr, to: TypeId) -> Expr {
        if matches!(self.out.types[expr.ty], Type::Array(_) | Type::Map(..)) {
            self.tables.note_dynamic(expr.ty);
        }
        self.tables.note_conversion_target(to);
        expr.wrap(ExprKind::Convert, to)
    }

    /// Makes a literal whose destination is `var` hold `var`s.
    fn loosen(&mut self, expr: Expr) -> Expr {
        let loose = match (&expr.kind, &self.out.types[expr.ty]) {
            _ if !self.is_literal(&expr) => return expr,
            (ExprKind::List(_), _) => self.out.types.array(TypeId::VAR),
            (ExprKind::Pairs(_), &Type::Map(key, _)) => {
                self.tables.has_open_map |= key == TypeId::VOID;
                self.map_of(if key == TypeId::VOID { TypeId::STRING } else { key }, TypeId::VAR, expr.span)
            }
            _ => return expr,
        };
        self.convert(expr, loose)
    }

    /// The expression as a value of its own type: a literal's elements are converted, and a narrow int is an int.
    pub fn settle(&mut self, expr: Expr) -> Expr {
        match expr.ty {
            ty if self.is_literal(&expr) => self.convert(expr, ty),
            ty if ty.is_storage() => self.unary(Unary::Reinterpret, expr, TypeId::INT),
            _ => expr,
        }
    }

    pub fn warn_of_int_division(&mut self, expr: &Expr, to: TypeId) {
        let divides = matches!(expr.kind, ExprKind::Binary(Binary::Divide, ..))
            || self.frame.inexact_divisions.contains(&expr.span);
        if divides && expr.ty == TypeId::INT && to.is_float() {
            let hint = "make one side a float, or write cast<float>(a / b) if this is meant";
            self.warn(
                Code::IntegerDivision,
                expr.span,
                "this division of ints drops its fraction before it becomes a float",
                hint,
            );
        }
    }

    fn report_mismatch(&mut self, expr: &Expr, to: TypeId) -> Expr {
        let (quoted, wanted) = (self.quote(expr.span), self.type_name(to));
        if expr.ty == TypeId::VOID {
            return self.error(Code::TypeMismatch, expr.span, format!("{quoted} gives no value"));
        }
        let error =
            Code::TypeMismatch.error(expr.span, format!("{quoted} is {}, but {wanted} is needed", self.describe(expr)));
        let hint = match (&self.out.types[expr.ty.as_read()], &self.out.types[to.as_read()]) {
            _ if self.out.types.optional_value(expr.ty).is_some() => {
                "write *o for an optional's value, or o ?? fallback".into()
            }
            (Type::Null, _) => format!("an optional<{wanted}> can be null"),
            (Type::Float | Type::Float32, Type::Int) => "write cast<int>(x), which drops the fraction".into(),
            (Type::Uint64, Type::Int) if expr.as_constant().is_some_and(|word| word.cast_signed() < 0) => {
                format!("it is too large for an int, of which the largest is {}", i64::MAX)
            }
            (Type::Int | Type::Char, Type::Uint64) | (Type::Uint64, Type::Int) => {
                format!("write cast<{wanted}>(x), which keeps the bits")
            }
            (Type::Bool, Type::Int) | (Type::Int, Type::Char | Type::Enum(_)) => format!("write cast<{wanted}>(x)"),
            (Type::Int | Type::Float, Type::Bool) if self.sources.is_library(expr.span) => {
                let message =
                    format!("the function that is passed here gives {}, but bool is needed", self.describe(expr));
                return self.error_with_hint(
                    Code::TypeMismatch,
                    expr.span,
                    message,
                    "give the answer to a question, such as a < b or x != 0",
                );
            }
            (Type::Int | Type::Float, Type::Bool) if matches!(expr.kind, ExprKind::Assign(..)) => {
                "'=' assigns: write '==' to compare".into()
            }
            (Type::Int | Type::Float, Type::Bool) => "compare it, as in x != 0".into(),
            (Type::String, Type::Int | Type::Float) => format!("parse it with .to_{wanted}()"),
            (Type::Object(_) | Type::Boxed(_), Type::Shared(_)) => "make a handle with new".into(),
            (Type::Shared(_), Type::Object(_) | Type::Boxed(_)) => "write *h for the object itself".into(),
            (Type::Weak(_), Type::Shared(_)) => "call .lock()".into(),
            (Type::Boxed(_), Type::Boxed(_)) | (Type::Shared(_), Type::Shared(_)) => {
                format!("if it may be one, write cast<{wanted}>(x)")
            }
            (_, Type::String) if !self.is_lambda(expr.ty) => "write to_string(x)".into(),
            _ => return self.report(error),
        };
        self.report(error.hint(hint))
    }

    /// The type that values of both types convert to without becoming `var`s.
    pub fn common_type(&mut self, one: TypeId, other: TypeId) -> Option<TypeId> {
        let (one, other) = (one.as_read(), other.as_read());
        if one == other || one == TypeId::UNKNOWN || one == TypeId::VAR {
            return Some(one);
        }
        let types = &self.out.types;
        match (types[one].clone(), types[other].clone()) {
            (_, Type::Unknown | Type::Var) => Some(other),
            _ if types.optional_value(one).or(types.optional_value(other)).is_some() => {
                self.common_optional(one, other)
            }
            (Type::Int, Type::Float | Type::Float32) | (Type::Float32, Type::Float) => Some(other),
            (Type::Float | Type::Float32, Type::Int) | (Type::Float, Type::Float32) => Some(one),
            (Type::Null, _) if types.is_handle(other) || matches!(types[other], Type::Weak(_)) => Some(other),
            (_, Type::Null) if types.is_handle(one) || matches!(types[one], Type::Weak(_)) => Some(one),
            (Type::Function(_), _) if self.is_lambda(other) => Some(one),
            (_, Type::Function(_)) if self.is_lambda(one) => Some(other),
            _ if self.is_lambda(one) && self.is_lambda(other) => {
                let ty = self.function_type_of(one)?;
                (self.function_type_of(other)? == ty).then_some(ty)
            }
            (Type::Array(_), Type::Array(_)) | (Type::Map(..), Type::Map(..)) if self.is_unsettled(one) => Some(other),
            (Type::Array(_), Type::Array(_)) | (Type::Map(..), Type::Map(..)) if self.is_unsettled(other) => Some(one),
            (Type::Shared(a), Type::Shared(b)) => {
                let base = self.common_type(a, b)?;
                Some(self.out.types.intern(Type::Shared(base)))
            }
            (Type::Boxed(a), Type::Boxed(b)) | (Type::Object(a), Type::Object(b)) => {
                self.complete(a);
                self.complete(b);
                let types = &self.out.types;
                let base = &types.classes[types.lineage(a).find(|&level| types.derives(b, level))?];
                Some(if matches!(types[one], Type::Boxed(_)) { base.value } else { base.object })
            }
            _ => None,
        }
    }

    fn common_optional(&mut self, one: TypeId, other: TypeId) -> Option<TypeId> {
        let value = match [one, other].map(|ty| self.out.types.optional_value(ty).unwrap_or(ty)) {
            [_, TypeId::NULL] => return Some(one),
            [TypeId::NULL, _] => return Some(other),
            [one, other] => self.common_type(one, other)?,
        };
        Some(self.optional_of(value, crate::source::Span::default()))
    }

    /// The type that the items of a literal, or the arms of `?:`, take when nothing else says.
    pub fn natural_type(&mut self, items: &[&Expr]) -> TypeId {
        let mut types = items.iter().map(|item| item.ty.as_read());
        let Some(first) = types.next() else { return TypeId::VOID };
        if let Some(common) = types.try_fold(first, |so_far, ty| self.common_type(so_far, ty)) {
            return if common == TypeId::NULL { TypeId::VAR } else { common };
        }
        if items.iter().all(|item| item.ty == TypeId::UINT64 || self.fits_unsigned(item)) {
            return TypeId::UINT64;
        }
        if let Some(tuple) = self.common_tuple(items) {
            return tuple;
        }
        // Inner literals can still agree on their elements, as in [[1], [2.5]].
        let mut elements = Vec::new();
        for item in items {
            let (ExprKind::List(inner), true) = (&item.kind, self.is_literal(item)) else { return TypeId::VAR };
            elements.extend(inner);
        }
        let element = self.natural_type(&elements);
        self.out.types.array(element)
    }
}
