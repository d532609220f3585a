//! Lambdas. `[captures](parameters) -> R { }` and `(parameters) => body` both become one [`Lambda`].

use chumsky::prelude::{Parser, choice};

use super::combinators::{Grammar, Rule, State, at, branch, name, optional, optional_after, token};
use super::function::parameter;
use super::lookahead::Lookahead;
use super::stmt::pattern;
use super::ty::Types;
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{
    Block, Capture, CaptureMode, Expr, ExprKind, FunctionDecl, FunctionKind, Lambda, Name, Parameter, Stmt, StmtKind,
};
use crate::syntax::token::TokenKind;

pub fn arrow_lambda<'t>(types: &Types<'t>, expr: &Rule<'t, Expr>, block: Rule<'t, Block>) -> Rule<'t, ExprKind> {
    let returned = expr.clone().nested().node(|value, span| {
        (Block { statements: vec![Stmt { kind: StmtKind::Return(Some(value)), span }], span }, true)
    });
    let only = branch(at(TokenKind::LeftBracket), pattern_parameter(types), untyped_parameter());
    branch(at(TokenKind::LeftParen), parameters(types, expr), only.map(|only| vec![only]))
        .then_ignore(token(TokenKind::FatArrow))
        .then(branch(at(TokenKind::LeftBrace), block.map(|body| (body, false)), returned))
        .node(|(parameters, (body, has_expression_body)), span| {
            ExprKind::Lambda(Box::new(Lambda {
                name: None,
                default_capture: Some(CaptureMode::Reference),
                captures: Vec::new(),
                parameters,
                result: None,
                body,
                has_expression_body,
                span,
            }))
        })
}

pub fn bracket_lambda<'t>(types: &Types<'t>, expr: &Rule<'t, Expr>, block: Rule<'t, Block>) -> Rule<'t, ExprKind> {
    captures()
        .then(optional(at(TokenKind::LeftParen), parameters(types, expr)))
        .then(optional_after(TokenKind::Arrow, types.ty.clone()))
        .then(block)
        .node(|((((default_capture, captures), parameters), result), body), span| {
            let parameters = parameters.unwrap_or_default();
            let has_expression_body = false;
            ExprKind::Lambda(Box::new(Lambda {
                name: None,
                default_capture,
                captures,
                parameters,
                result,
                body,
                has_expression_body,
                span,
            }))
        })
}

/// A function that is declared inside another.
pub fn local_function(function: FunctionDecl, span: Span, state: &mut State) -> StmtKind {
    let is_plain =
        function.kind == FunctionKind::Named && function.type_parameters.is_empty() && !function.is_coroutine;
    if !is_plain || function.is_const || function.is_override || function.is_abstract {
        let message = "a function inside another cannot be generic, a coroutine, an operator or a method";
        state.report(Code::InvalidDeclaration.error(function.name.span, message).hint("move it to the top level"));
        state.skipped.push(span);
        return StmtKind::Error;
    }
    StmtKind::Function(Box::new(Lambda {
        name: Some(function.name),
        default_capture: Some(CaptureMode::Reference),
        captures: Vec::new(),
        parameters: function.parameters,
        result: function.result,
        body: function.body,
        has_expression_body: false,
        span,
    }))
}

/// The default mode, if any, and the named captures.
fn captures<'t>() -> Rule<'t, (Option<CaptureMode>, Vec<Capture>)> {
    let this = token(TokenKind::This).map(|span| Name { text: "this".into(), span });
    let variable = name("a variable to capture");
    let entry = choice((
        token(TokenKind::Equal).map(|_| (CaptureMode::Value, None)),
        token(TokenKind::Ampersand)
            .ignore_then(optional(at(TokenKind::Identifier), variable.clone()))
            .map(|name| (CaptureMode::Reference, name)),
        this.map(|name| (CaptureMode::Reference, Some(name))),
        variable.map(|name| (CaptureMode::Value, Some(name))),
    ));
    entry.list_inside(TokenKind::LeftBracket).checked_node(|entries, span, state| {
        let (mut default, mut captures) = (None, Vec::new());
        for (index, (mode, name)) in entries.into_iter().enumerate() {
            match name {
                Some(name) => captures.push(Capture { name, mode }),
                None if index == 0 => default = Some(mode),
                None => state.report(
                    Code::InvalidDeclaration
                        .error(span, "a default capture must come first, and only once")
                        .hint("write it as in '[=, &total]'"),
                ),
            }
        }
        (default, captures)
    })
}

fn parameters<'t>(types: &Types<'t>, expr: &Rule<'t, Expr>) -> Rule<'t, Vec<Parameter>> {
    let is_untyped = |ahead: &Lookahead, at| matches!(ahead.kind(at + 1), TokenKind::Comma | TokenKind::RightParen);
    let is_pattern = |ahead: &Lookahead, at| {
        let start = ahead.type_end(at).unwrap_or(at);
        ahead.kind(start) == TokenKind::LeftBracket && ahead.kind(start + 1) != TokenKind::RightBracket
    };
    let named = branch(is_untyped, untyped_parameter(), parameter(types, expr));
    branch(is_pattern, pattern_parameter(types), named).list_inside(TokenKind::LeftParen)
}

/// `[a, b]`, with or without a type.
fn pattern_parameter<'t>(types: &Types<'t>) -> Rule<'t, Parameter> {
    let ty = optional(|ahead, at| ahead.kind(at) != TokenKind::LeftBracket, types.ty.clone());
    ty.then(pattern()).node(|(ty, pattern), span| {
        let name = Name { text: pattern.to_string(), span: pattern.span() };
        Parameter { ty, name, pattern: Some(pattern), default: None, span }
    })
}

fn untyped_parameter<'t>() -> Rule<'t, Parameter> {
    name("a parameter").node(|name, span| Parameter { ty: None, name, pattern: None, default: None, span })
}
