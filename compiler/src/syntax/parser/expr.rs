//! Expressions: operands with their prefixes and suffixes, and infix operators between them.

use chumsky::prelude::{Parser, choice, recursive};

use super::combinators::{Grammar, Rule, State, at, branch, expected, flag, name, optional, read, repeat, token, when};
use super::errors::Expected;
use super::lambda::{arrow_lambda, bracket_lambda};
use super::lookahead::Lookahead;
use super::operators::{Infix, Suffix, fold_chain, fold_operand, infix_at, prefix_at, type_test};
use super::ty::Types;
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{Block, Expr, ExprKind, TemplatePart, UnaryOperator};
use crate::syntax::roles::Role;
use crate::syntax::token::{TokenKind, Value};

pub fn expression<'t>(types: &Types<'t>, block: Rule<'t, Block>) -> Rule<'t, Expr> {
    recursive(|expr| {
        let expr = expr.boxed();
        let prefix = read(|State { ahead, .. }, at| {
            prefix_at(ahead, at).map(|operator| ((operator, ahead.get(at).span), 1)).ok_or(Expected::Nothing)
        });
        let operand = repeat(|ahead, at| prefix_at(ahead, at).is_some(), prefix)
            .then(primary(types, &expr, block))
            .then(repeat(Lookahead::starts_suffix, suffix(types, &expr)))
            .checked_node(|((prefixes, primary), suffixes), span, state| {
                fold_operand(prefixes, primary, suffixes, span, state)
            });
        let starts_infix = |ahead: &Lookahead, at| {
            ahead.kind(at) == TokenKind::Question || infix_at(ahead, at).is_some() || ahead.starts_type_test(at)
        };
        let is = token(TokenKind::Identifier).ignore_then(types.type_path.clone()).node(type_test);
        operand
            .clone()
            .then(repeat(starts_infix, branch(Lookahead::starts_type_test, is, infix(expr).then(operand))))
            .checked_node(|(first, rest), _, state| fold_chain(first, rest, state))
    })
    .boxed()
}

/// `(a, b)`
pub fn arguments<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, Vec<Expr>> {
    expr.clone().list_inside(TokenKind::LeftParen)
}

fn infix<'t>(expr: Rule<'t, Expr>) -> Rule<'t, (Infix, Span)> {
    let conditional = expr
        .nested()
        .delimited_by(token(TokenKind::Question), token(TokenKind::Colon))
        .checked_node(|then, span, state| Infix::Conditional(Box::new(then), state.heights.take_within(span)));
    read(|state, at| infix_at(&state.ahead, at).ok_or(Expected::Nothing)).or(conditional).checked_node(
        |infix, span, state| {
            state.note_operator(span, infix.role());
            (infix, span)
        },
    )
}

fn suffix<'t>(types: &Types<'t>, expr: &Rule<'t, Expr>) -> Rule<'t, (Suffix, Span)> {
    let dot = token(TokenKind::Dot).or(token(TokenKind::Arrow)).map(|_| false);
    let member = dot
        .or(token(TokenKind::QuestionDot).map(|_| true))
        .then(name("the name of a member"))
        .then(types.value_arguments.clone());
    let index = flag(at(TokenKind::Question))
        .then(expr.clone().map(Box::new).inside(TokenKind::LeftBracket).starting_with(Role::Suffix));
    choice((
        member.map(|((skips_null, name), type_arguments)| Suffix::Member { name, type_arguments, skips_null }),
        arguments(expr).map(Suffix::Call),
        index.map(|(skips_null, index)| Suffix::Index { index, skips_null }),
        token(TokenKind::PlusPlus).map(|_| Suffix::Step(UnaryOperator::PostIncrement)),
        token(TokenKind::MinusMinus).map(|_| Suffix::Step(UnaryOperator::PostDecrement)),
    ))
    .starting_with(Role::Suffix)
    .node(|suffix, span| (suffix, span))
}

fn primary<'t>(types: &Types<'t>, expr: &Rule<'t, Expr>, block: Rule<'t, Block>) -> Rule<'t, Expr> {
    let array = expr.clone().list_inside(TokenKind::LeftBracket).map(ExprKind::Array);
    let entry = expr.clone().then_ignore(token(TokenKind::Colon)).then(expr.clone());
    let new = token(TokenKind::New)
        .ignore_then(types.type_path.clone())
        .then(optional(at(TokenKind::LeftParen), arguments(expr)))
        .map(|(class, arguments)| ExprKind::New { class, arguments: arguments.unwrap_or_default() });
    let other = choice((
        when(at(TokenKind::Identifier)).ignore_then(types.value_path.clone()).map(ExprKind::Path),
        read(literal),
        // The span takes in the parentheses, so that the spans of outer expressions stay balanced.
        expr.clone().one_or_more().inside(TokenKind::LeftParen).map(parenthesized),
        branch(Lookahead::starts_bracket_lambda, bracket_lambda(types, expr, block.clone()), array),
        entry.list_inside(TokenKind::LeftBrace).starting_with(Role::Map).map(ExprKind::Map),
        template(expr),
        new,
        expected("an expression"),
    ));
    branch(Lookahead::starts_arrow_lambda, arrow_lambda(types, expr, block), other)
        .node(|kind, span| Expr { kind, span })
}

fn parenthesized(parts: Vec<Expr>) -> ExprKind {
    match <[Expr; 1]>::try_from(parts) {
        Ok([only]) => only.kind,
        Err(parts) => ExprKind::Tuple(parts),
    }
}

fn literal(state: &mut State, at: usize) -> Result<(ExprKind, usize), Expected> {
    let is_negative = state.ahead.starts_negative_number(at);
    let at = at + usize::from(is_negative);
    let kind = match (state.ahead.kind(at), state.ahead.value(at)) {
        (TokenKind::True, _) => ExprKind::Bool(true),
        (TokenKind::False, _) => ExprKind::Bool(false),
        (TokenKind::Null, _) => ExprKind::Null,
        (TokenKind::This, _) => ExprKind::This,
        (_, Some(&Value::Int(int))) => ExprKind::Int(if is_negative { -int } else { int }),
        (_, Some(&Value::Float(float))) => ExprKind::Float(if is_negative { -float } else { float }),
        (_, Some(&Value::Char(byte))) => ExprKind::Char(byte),
        (_, Some(Value::Bytes(bytes))) => ExprKind::String(bytes.clone()),
        (_, Some(&Value::Unsigned(number))) if !is_negative => ExprKind::Unsigned(number),
        (_, Some(&Value::Unsigned(number))) if number == i64::MIN.unsigned_abs() => ExprKind::Int(i64::MIN),
        (_, Some(Value::Unsigned(_))) => {
            let message = format!("'{}' is too large for an int", state.ahead.text(at));
            let hint = format!("the least int is {}; add '.0' for a float", i64::MIN);
            state.report(Code::InvalidLiteral.error(state.ahead.get(at).span, message).hint(hint));
            ExprKind::Error
        }
        _ => return Err(Expected::Nothing),
    };
    Ok((kind, 1 + usize::from(is_negative)))
}

fn template<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, ExprKind> {
    let text = read(|state, at| match state.ahead.value(at) {
        Some(Value::Bytes(bytes)) => Ok((TemplatePart::Text(bytes.clone()), 1)),
        _ => Err(Expected::Nothing),
    });
    let spec = read(|state, at| match state.ahead.value(at) {
        Some(&Value::Spec(spec)) => Ok((Some(spec), 1)),
        _ => Ok((None, 0)),
    });
    let hole =
        expr.clone().then(spec).inside(TokenKind::HoleStart).map(|(value, spec)| TemplatePart::Value(value, spec));
    repeat(|ahead, at| ahead.kind(at) != TokenKind::TemplateEnd, text.or(hole))
        .delimited_by(token(TokenKind::TemplateStart), token(TokenKind::TemplateEnd))
        .map(ExprKind::Template)
        .boxed()
}
