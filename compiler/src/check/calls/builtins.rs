//! What the compiler itself knows of the library: the primitives of containers and handles, formatting, and the
//! functions whose types no signature can spell.

use crate::arith::Binary;
use crate::check::{Checker, any_unknown, counted, unknown};
use crate::diagnostic::Code;
use crate::interface::{HostType, Intrinsic, LanguageItem};
use crate::resolve::{DeclaredId, Source};
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::syntax::format::{FormatPiece, parse_format};
use crate::typed::{Builtin, Callee, Expr, ExprKind};
use crate::types::{Passing, Type, TypeId};

/// Each name that [`Checker::builtin_method`] knows for some type.
pub const METHOD_NAMES: &[&str] = &[
    "size", "length", "empty", "clear", "push", "insert", "pop", "remove", "reserve", "contains", "erase", "lock",
    "expired", "next", "value", "done",
];

pub enum Method {
    Plain(Builtin, Vec<TypeId>, TypeId),
    IsEmpty,
    Resume,
}

impl Checker<'_> {
    pub fn builtin_method(&mut self, ty: TypeId, name: &str) -> Option<Method> {
        use Builtin::*;
        const INT: TypeId = TypeId::INT;
        let (builtin, parameters, result) = match (&self.out.types[ty], name) {
            (Type::Array(_) | Type::String | Type::Map(..), "size" | "length") => (Length, vec![], INT),
            (Type::Array(_) | Type::String | Type::Map(..), "empty") => return Some(Method::IsEmpty),
            (Type::Array(_) | Type::Map(..), "clear") => (Clear, vec![], TypeId::VOID),
            (&Type::Array(element), "push") => (Push, vec![element], TypeId::VOID),
            (&Type::Array(element), "insert") => (Insert, vec![INT, element], TypeId::VOID),
            (&Type::Array(element), "pop") => (Pop, vec![], element),
            (&Type::Array(element), "remove") => (Remove, vec![INT], element),
            (Type::Array(_), "reserve") => (Reserve, vec![INT], TypeId::VOID),
            (&Type::Map(key, _), "contains") => (Contains, vec![key], TypeId::BOOL),
            (&Type::Map(key, _), "erase") => (Erase, vec![key], TypeId::BOOL),
            (&Type::Weak(object), "lock") => (Lock, vec![], self.out.types.intern(Type::Shared(object))),
            (Type::Weak(_), "expired") => (Expired, vec![], TypeId::BOOL),
            (Type::Coroutine(_), "next") => return Some(Method::Resume),
            (&Type::Coroutine(yields), "value") if yields != TypeId::VOID => (Yielded, vec![], yields),
            (Type::Coroutine(_), "done") => (Done, vec![], TypeId::BOOL),
            _ => return None,
        };
        Some(Method::Plain(builtin, parameters, result))
    }

    pub fn builtin_method_call(&mut self, method: Method, object: Expr, arguments: Vec<Expr>, name: &Name) -> Expr {
        let span = name.span;
        let wanted = if let Method::Plain(_, parameters, _) = &method { parameters.len() } else { 0 };
        if wanted != arguments.len() {
            return self.error(
                Code::ArgumentCount,
                span,
                format!("'{}' takes {}, not {}", name.text, counted(wanted, "argument"), arguments.len()),
            );
        }
        match method {
            Method::Plain(builtin, parameters, result) => {
                if builtin.written() > 0 && result == TypeId::VOID {
                    self.check_target(&object);
                }
                let converted = arguments.into_iter().zip(parameters).map(|(argument, ty)| self.convert(argument, ty));
                Expr::builtin(builtin, [object].into_iter().chain(converted).collect(), result, span)
            }
            Method::IsEmpty => {
                let length = Expr::builtin(Builtin::Length, vec![object], TypeId::INT, span);
                self.binary(Binary::Equal, length, Expr::constant(0, TypeId::INT, span), TypeId::BOOL)
            }
            Method::Resume => {
                let callee = Callee::Dispatch(self.callable_table(object.ty));
                Expr::new(ExprKind::Call(callee, vec![object], span), TypeId::BOOL, span)
            }
        }
    }

    pub fn intrinsic_call(
        &mut self,
        intrinsic: Intrinsic,
        written: &[TypeId],
        arguments: Vec<Expr>,
        span: Span,
    ) -> Expr {
        if any_unknown(&arguments) || written.contains(&TypeId::UNKNOWN) {
            return unknown(span);
        }
        let count = arguments.len();
        let mut arguments = arguments.into_iter();
        let mut next = || arguments.next().unwrap_or_else(|| unknown(span));
        match (intrinsic, written, count) {
            (Intrinsic::Cast, &[to], 1) => self.written_cast(next(), to, span),
            (Intrinsic::Swap, [], 2) => self.swap(next(), next(), span),
            (Intrinsic::Transform, [], 2 | 3) => self.transform(next(), next(), (count == 3).then(next), span),
            (Intrinsic::Reduce, [], 4) => self.reduce([next(), next(), next(), next()], span),
            (Intrinsic::Fold, [], 3) => self.fold_step(next(), next(), next()),
            (Intrinsic::Fail, [], 1) => Expr::builtin(Builtin::Fail, vec![next()], TypeId::VOID, span),
            (Intrinsic::Truncate, [], 2) => Expr::builtin(Builtin::Truncate, vec![next(), next()], TypeId::VOID, span),
            (Intrinsic::EightBytes, [], 2) => {
                Expr::builtin(Builtin::EightBytes, vec![next(), next()], TypeId::INT, span)
            }
            (Intrinsic::ArrayFor, [], 1) => {
                let element = self.settle(next()).ty;
                Expr::new(ExprKind::List(Vec::new()), self.array_of(element, span), span)
            }
            (Intrinsic::Tabulate, [], 2) => self.tabulate(next(), next(), span),
            (Intrinsic::Take, [], 1) => take(next()),
            _ => {
                let message = format!("{} has the wrong number of arguments", self.quote(span));
                self.error_with_hint(Code::ArgumentCount, span, message, format!("write {}", intrinsic.usage()))
            }
        }
    }

    fn swap(&mut self, one: Expr, other: Expr, span: Span) -> Expr {
        let ty = one.ty;
        let is_plain = [&one, &other].iter().all(|place| !self.out.is_wide(place, &self.frame.locals));
        if is_plain {
            let places = vec![self.bind(one, ty), self.bind(other, ty)];
            if places[1].ty == ty {
                return Expr::builtin(Builtin::Swap, places, TypeId::VOID, span);
            }
            if any_unknown(&places) {
                return unknown(span);
            }
            return self.call_item(LanguageItem::Exchange, &[], places, span);
        }
        self.call_item(LanguageItem::Exchange, &[], vec![one, other], span)
    }

    /// Makes one string of the arguments, if the function takes them as `print` does.
    pub fn format_if_wanted(
        &mut self,
        set: &[DeclaredId],
        arguments: Vec<Expr>,
        is_literal: bool,
        span: Span,
    ) -> Vec<Expr> {
        let Source::Host(host) = self.names.functions[set[0]].source else { return arguments };
        let host = &self.interface.functions[host];
        if host.parameters.first().is_none_or(|parameter| parameter.0 != HostType::Formatted) {
            return arguments;
        }
        let mut values: Vec<_> = arguments.into_iter().map(|argument| self.settle(argument)).collect();
        let pieces = match values.as_slice() {
            [Expr { kind: ExprKind::Text(text), span, .. }, _, ..] if is_literal => match parse_format(text) {
                Ok(pieces) => pieces,
                Err(message) => return vec![self.error(Code::InvalidFormat, *span, message)],
            },
            [first, _, ..] if host.result == HostType::String => {
                return vec![self.error_with_hint(
                    Code::InvalidFormat,
                    first.span,
                    "a format must be a string literal",
                    "use a template string",
                )];
            }
            [Expr { kind: ExprKind::Text(text), span, .. }, _, ..] if text.windows(2).any(|pair| pair == b"{}") => {
                self.warn(
                    Code::InvalidFormat,
                    *span,
                    "only a string literal is a format, so these values are joined",
                    "use a template string",
                );
                Vec::new()
            }
            _ => Vec::new(),
        };
        if pieces.iter().any(|piece| matches!(piece, FormatPiece::Numbered(..))) {
            return vec![self.numbered_format(pieces, values, span)];
        }
        let holes = pieces.iter().filter(|piece| matches!(piece, FormatPiece::Value(_))).count();
        if holes == 0 {
            return vec![match values.as_slice() {
                [only] if only.ty == TypeId::STRING => values.remove(0),
                _ => self.join(values.into_iter().map(|value| (value, None)).collect(), span),
            }];
        }
        if holes != values.len() - 1 {
            let message =
                format!("the format has {} for {}", counted(holes, "place"), counted(values.len() - 1, "value"));
            return vec![self.error_with_hint(
                Code::InvalidFormat,
                values[0].span,
                message,
                "write one {} for each value, and {{ for a brace",
            )];
        }
        let mut values = values.into_iter().skip(1);
        let parts = pieces.into_iter().filter_map(|piece| match piece {
            FormatPiece::Text(text) => Some((Expr::text(text, span), None)),
            FormatPiece::Value(spec) | FormatPiece::Numbered(_, spec) => Some((values.next()?, spec)),
        });
        vec![self.join(parts.collect(), span)]
    }

    /// A format with `{0}` in it, which is the first of `values`. The others are evaluated once each, in their own order.
    fn numbered_format(&mut self, pieces: Vec<FormatPiece>, mut values: Vec<Expr>, span: Span) -> Expr {
        const HINT: &str = "number every place, from {0}, or none; write {{ for a brace";
        let format = values.remove(0).span;
        let locals: Vec<_> =
            values.iter().map(|value| self.frame.hidden(value.ty, Passing::ConstReference, value.span)).collect();
        let (mut parts, mut is_named) = (Vec::new(), vec![false; values.len()]);
        for piece in pieces {
            match piece {
                FormatPiece::Text(text) => parts.push((Expr::text(text, span), None)),
                FormatPiece::Value(_) => {
                    return self.error_with_hint(Code::InvalidFormat, format, "the format mixes {} with {0}", HINT);
                }
                FormatPiece::Numbered(number, _) if number >= values.len() => {
                    let message = format!("the format names {{{number}}}, but has {}", counted(values.len(), "value"));
                    return self.error_with_hint(Code::InvalidFormat, format, message, HINT);
                }
                FormatPiece::Numbered(number, spec) => {
                    is_named[number] = true;
                    parts.push((self.frame.read(locals[number], values[number].span), spec));
                }
            }
        }
        if let Some(number) = is_named.iter().position(|is_named| !is_named) {
            return self.error_with_hint(
                Code::InvalidFormat,
                values[number].span,
                format!("the format has no {{{number}}} for this value"),
                HINT,
            );
        }
        let mut text = self.join(parts, span);
        for (local, value) in locals.into_iter().zip(values).rev() {
            let ty = text.ty;
            text = Expr::new(ExprKind::With(local, Box::new(value), Box::new(text)), ty, span);
        }
        text
    }
}

pub fn take(place: Expr) -> Expr {
    let (ty, span) = (place.ty, place.span);
    Expr::builtin(Builtin::Take, vec![place], ty, span)
}
