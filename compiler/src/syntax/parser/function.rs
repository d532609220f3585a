//! Functions, methods, operators, constructors and destructors, which all become a [`FunctionDecl`].

use chumsky::prelude::Parser;

use super::combinators::{Grammar, Rule, State, at, branch, flag, name, optional, optional_after, read, token};
use super::errors::Expected;
use super::expr::arguments;
use super::habits::Advice;
use super::lookahead::Lookahead;
use super::operators::{Infix, infix_at};
use super::stmt::Code;
use super::ty::Types;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{
    Access, Block, Expr, FunctionDecl, FunctionKind, MemberInitializer, Name, Parameter, Type, TypeKind,
};
use crate::syntax::token::TokenKind;

/// A free function, a method or an operator.
pub fn function<'t>(code: &Code<'t>) -> Rule<'t, FunctionDecl> {
    let title = branch(
        at(TokenKind::Operator),
        read(operator_name).map(|name| (FunctionKind::Operator, name)),
        name("a name").map(|name| (FunctionKind::Named, name)),
    );
    let head =
        flag(Lookahead::starts_coroutine).then(code.types.ty.clone()).then(title).then(type_parameters()).boxed();
    head.then(parameters(code)).then(trailer(code)).then(code.block.clone()).checked_node(
        |(((head, parameters), trailer), body), span, state| {
            let (((is_coroutine, leading), (kind, name)), type_parameters) = head;
            if let Some(trailing) = trailer.result.as_ref().filter(|_| leading.kind != TypeKind::Auto) {
                let error = Diagnostic::error(trailing.span, "this function has two result types");
                state.report(error.hint("write 'auto' before the name, or remove the '->' and its type"));
            }
            FunctionDecl {
                type_parameters,
                result: Some(trailer.result.unwrap_or(leading)),
                is_coroutine,
                is_const: trailer.is_const,
                is_override: trailer.is_override,
                ..plain(kind, name, parameters, body, span)
            }
        },
    )
}

pub fn constructor<'t>(code: &Code<'t>) -> Rule<'t, FunctionDecl> {
    let initializer = (code.types.type_path.clone())
        .then(arguments(&code.expr))
        .node(|(target, arguments), span| MemberInitializer { target, arguments, span });
    name("a name")
        .then(parameters(code))
        .then(optional_after(TokenKind::Colon, initializer.one_or_more()))
        .then(code.block.clone())
        .node(|(((name, parameters), initializers), body), span| FunctionDecl {
            initializers: initializers.unwrap_or_default(),
            ..plain(FunctionKind::Constructor, name, parameters, body, span)
        })
}

pub fn destructor<'t>(code: &Code<'t>) -> Rule<'t, FunctionDecl> {
    token(TokenKind::Tilde)
        .ignore_then(name("the name of the class"))
        .node(|class, span| Name { text: format!("~{}", class.text), span })
        .then_ignore(token(TokenKind::LeftParen).then(token(TokenKind::RightParen)))
        // A derived class's destructor does not replace its base's, but C++ lets it say `override`.
        .then_ignore(flag(is_override))
        .then(code.block.clone())
        .node(|(name, body), span| plain(FunctionKind::Destructor, name, Vec::new(), body, span))
}

/// `<T, U>`, or nothing.
pub fn type_parameters<'t>() -> Rule<'t, Vec<Name>> {
    let names = name("a type parameter").one_or_more().then_ignore(token(TokenKind::Greater));
    optional_after(TokenKind::Less, names).map(Option::unwrap_or_default).boxed()
}

pub fn parameter<'t>(types: &Types<'t>, expr: &Rule<'t, Expr>) -> Rule<'t, Parameter> {
    (types.ty.clone())
        .then(name("a name for the parameter"))
        .then(optional_after(TokenKind::Equal, expr.clone()))
        .node(|((ty, name), default), span| Parameter { ty: Some(ty), name, default, span })
}

fn parameters<'t>(code: &Code<'t>) -> Rule<'t, Vec<Parameter>> {
    parameter(&code.types, &code.expr).list_inside(TokenKind::LeftParen)
}

/// What stands between the parameters and the body.
struct Trailer {
    result: Option<Type>,
    is_const: bool,
    is_override: bool,
}

/// `const` may stand on either side of `-> T`.
fn trailer<'t>(code: &Code<'t>) -> Rule<'t, Trailer> {
    flag(at(TokenKind::Const))
        .then(optional(at(TokenKind::Arrow), token(TokenKind::Arrow).ignore_then(code.types.ty.clone())))
        .then(flag(at(TokenKind::Const)))
        .then(flag(is_override))
        .map(|(((before, result), after), is_override)| Trailer { result, is_const: before || after, is_override })
        .boxed()
}

fn is_override(ahead: &Lookahead, at: usize) -> bool {
    ahead.is_word(at, "override")
}

/// `operator` and its symbol, as one name without spaces.
fn operator_name(State { ahead, .. }: &mut State, at: usize) -> Result<(Name, usize), Expected> {
    const UNKNOWN: Advice = Advice {
        message: "this operator cannot be defined",
        hint: "a class may define + - * / % == < [] () and compound forms such as +=; assignment always copies",
    };
    let length = match (ahead.kind(at + 1), ahead.kind(at + 2), infix_at(ahead, at + 1)) {
        (TokenKind::LeftParen, TokenKind::RightParen, _) | (TokenKind::LeftBracket, TokenKind::RightBracket, _) => 2,
        (TokenKind::Tilde | TokenKind::Bang, _, _) => 1,
        (TokenKind::AmpersandAmpersand | TokenKind::PipePipe | TokenKind::QuestionQuestion, _, _)
        | (_, _, None | Some((Infix::Assign(None), _))) => return Err(Expected::SomethingElse(&UNKNOWN)),
        (_, _, Some((_, length))) => length,
    };
    let text = (at..=at + length).map(|at| ahead.text(at)).collect();
    Ok((Name { text, span: ahead.get(at).span.to(ahead.get(at + length).span) }, length + 1))
}

/// A function with none of the optional parts.
fn plain(kind: FunctionKind, name: Name, parameters: Vec<Parameter>, body: Block, span: Span) -> FunctionDecl {
    FunctionDecl {
        kind,
        name,
        type_parameters: Vec::new(),
        parameters,
        result: None,
        initializers: Vec::new(),
        body,
        is_coroutine: false,
        is_static: false,
        is_const: false,
        is_override: false,
        access: Access::Public,
        span,
    }
}
