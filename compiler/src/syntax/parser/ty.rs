//! Types, and the paths that name both types and values.

use chumsky::prelude::{Parser, recursive};

use super::combinators::{Grammar, Rule, at, branch, flag, name, optional, read, repeat, token};
use super::errors::Expected;
use crate::syntax::ast::{Path, Segment, Type, TypeKind};
use crate::syntax::token::TokenKind;

/// The rules for types, built once and shared by the rest of the grammar.
#[derive(Clone)]
pub struct Types<'t> {
    pub ty: Rule<'t, Type>,
    /// A path where only a type can stand, so that `<` always opens type arguments.
    pub type_path: Rule<'t, Path>,
    /// A path in an expression, where `<` may be a comparison.
    pub value_path: Rule<'t, Path>,
    /// The type arguments, if any, after a name in an expression.
    pub value_arguments: Rule<'t, Option<Vec<Type>>>,
}

impl Types<'_> {
    pub fn new() -> Self {
        let arguments = recursive(|arguments| type_arguments(ty(path(optional(at(TokenKind::Less), arguments)))));
        let type_path = path(optional(at(TokenKind::Less), arguments.clone()));
        let value_arguments = optional(|ahead, at| ahead.opens_type_arguments(at), arguments);
        Self { ty: ty(type_path.clone()), type_path, value_path: path(value_arguments.clone()), value_arguments }
    }
}

fn path<'t>(arguments: Rule<'t, Option<Vec<Type>>>) -> Rule<'t, Path> {
    let segment = name("a name").then(arguments).map(|(name, type_arguments)| Segment { name, type_arguments });
    let further = repeat(at(TokenKind::ColonColon), token(TokenKind::ColonColon).ignore_then(segment.clone()));
    segment
        .then(further)
        .node(|(first, further), span| Path { segments: std::iter::once(first).chain(further).collect(), span })
}

fn ty<'t>(path: Rule<'t, Path>) -> Rule<'t, Type> {
    let auto = read(|state, at| match state.ahead.kind(at) {
        TokenKind::Auto => Ok((TypeKind::Auto, 1)),
        _ => Err(Expected::Construct("a type")),
    });
    flag(at(TokenKind::Const))
        .then(branch(at(TokenKind::Identifier), path.map(TypeKind::Path), auto))
        .then(flag(at(TokenKind::Ampersand)))
        .node(|((is_const, kind), is_reference), span| Type { kind, is_const, is_reference, span })
}

/// `<A, R(B, C)>`
fn type_arguments<'t>(ty: Rule<'t, Type>) -> Rule<'t, Vec<Type>> {
    // As in C++, a signature may name its parameters for the reader's sake.
    let parameters = ty.clone().then_ignore(flag(at(TokenKind::Identifier))).list_inside(TokenKind::LeftParen);
    let argument = ty.then(optional(at(TokenKind::LeftParen), parameters)).node(|(ty, parameters), span| {
        let Some(parameters) = parameters else { return ty };
        let kind = TypeKind::Signature { result: Box::new(ty), parameters };
        Type { kind, is_const: false, is_reference: false, span }
    });
    let close = read(|state, at| {
        if state.ahead.kind(at).closes_type_arguments() {
            Ok(((), 1))
        } else {
            Err(Expected::Token(TokenKind::Greater))
        }
    });
    argument.one_or_more().nested().delimited_by(token(TokenKind::Less), close).boxed()
}
