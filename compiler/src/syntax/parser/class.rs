//! Classes and their members.

use chumsky::prelude::{Parser, choice};

use super::combinators::{
    Grammar, Rule, State, at, branch, flag, name, optional_after, read, repeat_to_end, semicolon, token,
};
use super::errors::Expected;
use super::function::{constructor, destructor, function, type_parameters};
use super::habits::{Advice, refuse_habits};
use super::lookahead::Lookahead;
use super::stmt::Code;
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Access, ClassDecl, Declaration, FieldDecl, FunctionDecl, FunctionKind, Name};
use crate::syntax::token::TokenKind;

enum Member {
    Label(Access),
    Field(Declaration),
    Method(Box<FunctionDecl>),
    /// A stray `;`, or a member that did not parse.
    Nothing,
}

pub fn class<'t>(code: &Code<'t>) -> Rule<'t, ClassDecl> {
    let members = repeat_to_end(flag(at(TokenKind::Static)).then(member(code)).or_skip(|_| (false, Member::Nothing)));
    token(TokenKind::Class)
        .ignore_then(name("a name for the class"))
        .then(type_parameters())
        .then(optional_after(TokenKind::Colon, code.types.type_path.clone()))
        .then(members.inside(TokenKind::LeftBrace))
        .checked_node(|(((name, type_parameters), base), members), span, state| {
            let mut class = ClassDecl { name, type_parameters, base, fields: Vec::new(), methods: Vec::new(), span };
            let mut access = Access::Public;
            for (is_static, member) in members {
                match member {
                    Member::Label(label) => access = label,
                    Member::Field(declaration) => class.fields.push(FieldDecl { declaration, is_static, access }),
                    Member::Method(method) => {
                        let method = FunctionDecl { is_static, access, ..*method };
                        check_method(&method, &class.name, state);
                        class.methods.push(method);
                    }
                    Member::Nothing => {}
                }
            }
            class
        })
}

fn member<'t>(code: &Code<'t>) -> Rule<'t, Member> {
    const NESTED: Advice = Advice {
        message: "a class or enum cannot be declared inside a class",
        hint: "move it to the top level or a namespace",
    };
    let label = read(|state, at| match state.ahead.kind(at) {
        TokenKind::Public => Ok((Access::Public, 1)),
        TokenKind::Protected => Ok((Access::Protected, 1)),
        TokenKind::Private => Ok((Access::Private, 1)),
        TokenKind::Class | TokenKind::Enum => Err(Expected::SomethingElse(&NESTED)),
        _ => Err(Expected::Construct("a field or a method")),
    });
    let method = |method| Member::Method(Box::new(method));
    let field = code.declaration().then_ignore(semicolon()).map(Member::Field);
    let typed = branch(Lookahead::starts_function, function(code).map(method), field);
    let named = branch(|ahead, at| ahead.kind(at + 1) == TokenKind::LeftParen, constructor(code).map(method), typed);
    let other = choice((
        destructor(code).map(method),
        token(TokenKind::Semicolon).map(|_| Member::Nothing),
        label.then_ignore(token(TokenKind::Colon)).map(Member::Label),
    ));
    let starts_with_type =
        |ahead: &Lookahead, at| matches!(ahead.kind(at), TokenKind::Identifier | TokenKind::Auto | TokenKind::Const);
    branch(starts_with_type, refuse_habits().ignore_then(named), other)
}

fn check_method(method: &FunctionDecl, class: &Name, state: &mut State) {
    let (name, class) = (&method.name.text, &class.text);
    let (message, hint) = match method.kind {
        FunctionKind::Constructor if name != class => (
            format!("the method '{name}' has no result type"),
            format!("write 'void {name}(...)'; a constructor is named '{class}'"),
        ),
        FunctionKind::Destructor if name[1..] != *class => {
            (format!("'{name}' is not the destructor of '{class}'"), format!("write '~{class}()'"))
        }
        FunctionKind::Constructor | FunctionKind::Destructor | FunctionKind::Operator if method.is_static => {
            (format!("'{name}' needs an object, so it cannot be static"), "remove 'static'".into())
        }
        _ => return,
    };
    state.report(Diagnostic::error(method.name.span, message).hint(hint));
}
