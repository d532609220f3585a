//! Functions, methods, operators, constructors and destructors, which all become a [`FunctionDecl`].

use chumsky::prelude::Parser;

use super::combinators::{
    Grammar, Rule, State, at, branch, flag, name, optional, optional_after, read, semicolon, token,
};
use super::errors::Expected;
use super::expr::arguments;
use super::habits::Advice;
use super::lookahead::Lookahead;
use super::operators::{Infix, infix_at};
use super::stmt::Rules;
use super::ty::Types;
use crate::diagnostic::Code;
use crate::syntax::ast::{
    Attribute, BinaryOperator, Block, Expr, FunctionDecl, FunctionKind, MemberInitializer, Name, Parameter, Type,
    TypeKind,
};
use crate::syntax::token::TokenKind;

/// A free function, a method or an operator.
pub fn function<'t>(rules: &Rules<'t>) -> Rule<'t, FunctionDecl> {
    let title = branch(
        at(TokenKind::Operator),
        read(operator_name).map(|name| (FunctionKind::Operator, name)),
        name("a name").map(|name| (FunctionKind::Named, name)),
    );
    let head =
        flag(Lookahead::starts_coroutine).then(rules.types.ty.clone()).then(title).then(type_parameters()).boxed();
    let zero =
        read(|state, at| if state.ahead.text(at) == "0" { Ok(((), 1)) } else { Err(Expected::Construct("'0'")) });
    let no_body = token(TokenKind::Equal).then(zero).then(semicolon()).map(|_| None);
    let body = branch(at(TokenKind::Equal), no_body, rules.block.clone().map(Some));
    head.then(parameters(rules)).then(trailer(rules)).then(body).checked_node(
        |(((head, parameters), trailer), body), span, state| {
            let (((is_coroutine, leading), (kind, name)), type_parameters) = head;
            if let Some(trailing) = trailer.result.as_ref().filter(|_| leading.kind != TypeKind::Auto) {
                let error = Code::InvalidDeclaration.error(trailing.span, "this function has two result types");
                state.report(error.hint("write 'auto' before the name, or remove the '->' and its type"));
            }
            FunctionDecl {
                type_parameters,
                result: Some(trailer.result.unwrap_or(leading)),
                is_coroutine,
                is_const: trailer.is_const,
                is_override: trailer.is_override,
                is_abstract: body.is_none(),
                ..FunctionDecl::plain(
                    kind,
                    name,
                    parameters,
                    body.unwrap_or(Block { statements: Vec::new(), span }),
                    span,
                )
            }
        },
    )
}

pub fn constructor<'t>(rules: &Rules<'t>) -> Rule<'t, FunctionDecl> {
    let initializer = (rules.types.type_path.clone())
        .then(arguments(&rules.expr))
        .node(|(target, arguments), span| MemberInitializer { target, arguments, span });
    name("a name")
        .then(parameters(rules))
        .then(optional_after(TokenKind::Colon, initializer.one_or_more()))
        .then(rules.block.clone())
        .node(|(((name, parameters), initializers), body), span| FunctionDecl {
            initializers: initializers.unwrap_or_default(),
            ..FunctionDecl::plain(FunctionKind::Constructor, name, parameters, body, span)
        })
}

pub fn destructor<'t>(rules: &Rules<'t>) -> Rule<'t, FunctionDecl> {
    token(TokenKind::Tilde)
        .ignore_then(name("the name of the class"))
        .node(|class, span| Name { text: format!("~{}", class.text), span })
        .then_ignore(token(TokenKind::LeftParen).then(token(TokenKind::RightParen)))
        // A derived class's destructor does not replace its base's, but C++ lets it say `override`.
        .then_ignore(flag(is_override))
        .then(rules.block.clone())
        .node(|(name, body), span| FunctionDecl::plain(FunctionKind::Destructor, name, Vec::new(), body, span))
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
        .node(|((ty, name), default), span| Parameter { ty: Some(ty), name, pattern: None, default, span })
}

fn parameters<'t>(rules: &Rules<'t>) -> Rule<'t, Vec<Parameter>> {
    parameter(&rules.types, &rules.expr).list_inside(TokenKind::LeftParen)
}

/// What stands between the parameters and the body.
struct Trailer {
    result: Option<Type>,
    is_const: bool,
    is_override: bool,
}

/// `const` may stand on either side of `-> T`.
fn trailer<'t>(rules: &Rules<'t>) -> Rule<'t, Trailer> {
    flag(at(TokenKind::Const))
        .then(optional(at(TokenKind::Arrow), token(TokenKind::Arrow).ignore_then(rules.types.ty.clone())))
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
        hint: "a class may define + - * / % & | ^ << >> ~ ! == < [] () and compound forms such as +=; assignment always copies",
    };
    let length = match (ahead.kind(at + 1), ahead.kind(at + 2), infix_at(ahead, at + 1)) {
        (TokenKind::LeftParen, TokenKind::RightParen, _) | (TokenKind::LeftBracket, TokenKind::RightBracket, _) => 2,
        (TokenKind::Tilde | TokenKind::Bang, _, _) => 1,
        (TokenKind::AmpersandAmpersand | TokenKind::PipePipe | TokenKind::QuestionQuestion, _, _)
        | (_, _, None | Some((Infix::Assign(None | Some(BinaryOperator::Coalesce)), _))) => {
            return Err(Expected::SomethingElse(&UNKNOWN));
        }
        (_, _, Some((_, length))) => length,
    };
    let text = (at..=at + length).map(|at| ahead.text(at)).collect();
    Ok((Name { text, span: ahead.get(at).span.to(ahead.get(at + length).span) }, length + 1))
}

/// `[[a, b(c)]]`, or nothing.
pub fn attributes<'t>() -> Rule<'t, Vec<Attribute>> {
    let argument = optional(at(TokenKind::LeftParen), name("a name").inside(TokenKind::LeftParen));
    let attribute = name("an attribute").then(argument).map(|(name, argument)| Attribute { name, argument });
    let list = attribute.list_inside(TokenKind::LeftBracket).inside(TokenKind::LeftBracket);
    optional(Lookahead::starts_attributes, list).map(Option::unwrap_or_default).boxed()
}
