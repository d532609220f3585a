//! A file: its functions, classes, enums, namespaces, imports and statements.

use chumsky::prelude::{Parser, choice, recursive};

use super::class::class;
use super::combinators::{
    Grammar, Rule, at, branch, flag, name, optional, optional_after, read, repeat_to_end, semicolon, token,
};
use super::errors::Expected;
use super::function::{attributes, function, parameter, type_parameters};
use super::habits::refuse_habits;

use super::stmt::{Rules, failed};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{EnumDecl, EnumMember, Import, Item, NamespaceDecl};
use crate::syntax::token::{TokenKind, Value};

pub fn file<'t>() -> Rule<'t, Vec<Item>> {
    let item = branch(at(TokenKind::Import), import(), item(&Rules::new()));
    repeat_to_end(item.or_skip(failed_item)).then_ignore(token(TokenKind::End)).boxed()
}

/// Anything that a namespace may hold: all but an import.
fn item<'t>(rules: &Rules<'t>) -> Rule<'t, Item> {
    recursive(|item| {
        let namespace = token(TokenKind::Namespace)
            .ignore_then(name("a name for the namespace"))
            .then(repeat_to_end(item.or_skip(failed_item)).inside(TokenKind::LeftBrace))
            .node(|(name, items), span| NamespaceDecl { name, items, span });
        let braced =
            choice((class(rules).map(Item::Class), enumeration(rules).map(Item::Enum), namespace.map(Item::Namespace)));
        let bare = branch(
            |ahead, at| matches!(ahead.kind(at), TokenKind::Class | TokenKind::Enum | TokenKind::Namespace),
            braced.then_ignore(flag(at(TokenKind::Semicolon))),
            branch(
                |ahead, at| ahead.starts_function(at) && !ahead.starts_using(at),
                free_function(rules),
                rules.statement.clone().map(Item::Statement),
            ),
        );
        attributes().then(bare).checked_node(|(attributes, mut item), span, state| {
            match &mut item {
                Item::Function(function) => function.attributes = attributes,
                Item::Class(class) => class.attributes = attributes,
                _ if attributes.is_empty() => {}
                _ => state.report(misplaced_attribute(span)),
            }
            item
        })
    })
    .boxed()
}

pub fn misplaced_attribute(span: Span) -> Diagnostic {
    Code::InvalidDeclaration.error(span, "only a function or a class can have an attribute")
}

fn failed_item(span: Span) -> Item {
    Item::Statement(failed(span))
}

fn free_function<'t>(rules: &Rules<'t>) -> Rule<'t, Item> {
    refuse_habits().ignore_then(function(rules)).checked_node(|function, _, state| {
        let span = function.name.span;
        if let Some(symbol @ ("[]" | "()")) = function.name.text.strip_prefix("operator") {
            let error = Code::InvalidDeclaration.error(span, format!("'{symbol}' must be a method"));
            state.report(error.hint("move it into the class of its left operand, which becomes 'this'"));
        } else if let Some(symbol @ ("!=" | ">" | "<=" | ">=")) = function.name.text.strip_prefix("operator") {
            let message = format!("'{symbol}' follows from operator== and operator<, and is not written");
            state.report(Code::InvalidDeclaration.error(span, message).hint("remove this function"));
        } else if function.is_abstract {
            state.report(Code::InvalidDeclaration.error(span, "only a method can be abstract").hint("give it a body"));
        } else if function.is_const || function.is_override {
            let error = Code::InvalidDeclaration.error(span, "only a method can be 'const' or 'override'");
            state.report(error.hint("remove the word after the parameters"));
        }
        Item::Function(Box::new(function))
    })
}

fn enumeration<'t>(rules: &Rules<'t>) -> Rule<'t, EnumDecl> {
    let payload = parameter(&rules.types, &rules.expr).one_or_more().inside(TokenKind::LeftParen);
    let member = name("a name for the member")
        .then(optional(at(TokenKind::LeftParen), payload))
        .then(optional_after(TokenKind::Equal, rules.expr.clone()))
        .map(|((name, payload), value)| EnumMember { name, payload: payload.unwrap_or_default(), value });
    token(TokenKind::Enum)
        // Every enum is scoped, so C++'s `enum class` means the same.
        .ignore_then(flag(at(TokenKind::Class)))
        .ignore_then(name("a name for the enum"))
        .then(type_parameters())
        .then(member.list_inside(TokenKind::LeftBrace))
        .node(|((name, type_parameters), members), span| EnumDecl { name, type_parameters, members, span })
}

fn import<'t>() -> Rule<'t, Item> {
    let path = read(|state, at| match state.ahead.value(at) {
        Some(Value::Bytes(path)) => Ok((String::from_utf8_lossy(path).into_owned(), 1)),
        _ => Err(Expected::Construct("a path in double quotes")),
    });
    let alias = token(TokenKind::Identifier).ignore_then(name("a name for the module"));
    token(TokenKind::Import)
        .ignore_then(path)
        .node(|path, span| Import { path, alias: None, file: None, span })
        .then(optional(|ahead, at| ahead.is_word(at, "as"), alias))
        .then_ignore(semicolon())
        .map(|(import, alias)| Item::Import(Import { alias, ..import }))
        .boxed()
}
