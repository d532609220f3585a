//! A file: its functions, classes, enums, namespaces, imports and statements.

use chumsky::prelude::{Parser, choice, recursive};

use super::class::class;
use super::combinators::{
    Grammar, Rule, at, branch, flag, name, optional_after, read, repeat_to_end, semicolon, token,
};
use super::errors::Expected;
use super::function::function;
use super::habits::refuse_habits;
use super::lookahead::Lookahead;
use super::stmt::{Code, failed};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{EnumDecl, EnumMember, FunctionKind, Import, Item, NamespaceDecl};
use crate::syntax::token::{TokenKind, Value};

pub fn file<'t>() -> Rule<'t, Vec<Item>> {
    let item = branch(at(TokenKind::Import), import(), item(&Code::new()));
    repeat_to_end(item.or_skip(failed_item)).then_ignore(token(TokenKind::End)).boxed()
}

/// Anything that a namespace may hold: all but an import.
fn item<'t>(code: &Code<'t>) -> Rule<'t, Item> {
    recursive(|item| {
        let namespace = token(TokenKind::Namespace)
            .ignore_then(name("a name for the namespace"))
            .then(repeat_to_end(item.or_skip(failed_item)).inside(TokenKind::LeftBrace))
            .node(|(name, items), span| NamespaceDecl { name, items, span });
        let braced =
            choice((class(code).map(Item::Class), enumeration(code).map(Item::Enum), namespace.map(Item::Namespace)));
        branch(
            |ahead, at| matches!(ahead.kind(at), TokenKind::Class | TokenKind::Enum | TokenKind::Namespace),
            braced.then_ignore(flag(at(TokenKind::Semicolon))),
            branch(Lookahead::starts_function, free_function(code), code.statement.clone().map(Item::Statement)),
        )
    })
    .boxed()
}

fn failed_item(span: Span) -> Item {
    Item::Statement(failed(span))
}

fn free_function<'t>(code: &Code<'t>) -> Rule<'t, Item> {
    refuse_habits().ignore_then(function(code)).checked_node(|function, _, state| {
        let span = function.name.span;
        if function.kind == FunctionKind::Operator {
            let error = Diagnostic::error(span, "an operator must be a method");
            state.report(error.hint("move it into the class of its left operand, which becomes 'this'"));
        } else if function.is_const || function.is_override {
            let error = Diagnostic::error(span, "only a method can be 'const' or 'override'");
            state.report(error.hint("remove the word after the parameters"));
        }
        Item::Function(Box::new(function))
    })
}

fn enumeration<'t>(code: &Code<'t>) -> Rule<'t, EnumDecl> {
    let member = name("a name for the member")
        .then(optional_after(TokenKind::Equal, code.expr.clone()))
        .map(|(name, value)| EnumMember { name, value });
    token(TokenKind::Enum)
        // Every enum is scoped, so C++'s `enum class` means the same.
        .ignore_then(flag(at(TokenKind::Class)))
        .ignore_then(name("a name for the enum"))
        .then(member.list_inside(TokenKind::LeftBrace))
        .node(|(name, members), span| EnumDecl { name, members, span })
}

fn import<'t>() -> Rule<'t, Item> {
    let path = read(|state, at| match state.ahead.value(at) {
        Some(Value::Bytes(path)) => Ok((String::from_utf8_lossy(path).into_owned(), 1)),
        _ => Err(Expected::Construct("a path in double quotes")),
    });
    let import = token(TokenKind::Import).ignore_then(path).node(|path, span| Item::Import(Import { path, span }));
    import.then_ignore(semicolon()).boxed()
}
