//! Classes and their members.

use chumsky::prelude::{Parser, choice};

use super::combinators::{
    Grammar, Rule, at, branch, flag, name, optional_after, read, repeat_to_end, semicolon, token,
};
use super::errors::Expected;
use super::function::{attributes, constructor, destructor, function, type_parameters};
use super::habits::{Advice, refuse_habits};
use super::item::misplaced_attribute;
use super::lookahead::Lookahead;
use super::stmt::Rules;
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{Access, ClassDecl, Declaration, FieldDecl, FunctionDecl, FunctionKind, Name, Using};
use crate::syntax::token::TokenKind;

enum Member {
    Label(Access),
    Field(Declaration),
    Method(Box<FunctionDecl>),
    Using(Using),
    StraySemicolon,
    /// It did not parse.
    Failed,
}

pub fn class<'t>(rules: &Rules<'t>) -> Rule<'t, ClassDecl> {
    let marked = attributes().then(flag(at(TokenKind::Static))).then(member(rules));
    let members = repeat_to_end(marked.or_skip(|_| ((Vec::new(), false), Member::Failed)));
    token(TokenKind::Class)
        .ignore_then(name("a name for the class"))
        .then(type_parameters())
        .then(optional_after(TokenKind::Colon, rules.types.type_path.clone()))
        .then(members.inside(TokenKind::LeftBrace))
        .checked_node(|(((name, type_parameters), base), members), span, state| {
            let mut class = ClassDecl {
                attributes: Vec::new(),
                name,
                type_parameters,
                base,
                fields: Vec::new(),
                methods: Vec::new(),
                usings: Vec::new(),
                has_errors: false,
                span,
            };
            let mut access = Access::Public;
            for ((attributes, is_static), member) in members {
                if let Some(first) = attributes.first().filter(|_| !matches!(member, Member::Method(_))) {
                    state.report(misplaced_attribute(first.name.span));
                }
                match member {
                    Member::Label(label) => access = label,
                    Member::Field(declaration) => class.fields.push(FieldDecl { declaration, is_static, access }),
                    Member::Method(method) => {
                        let method = FunctionDecl { attributes, is_static, access, ..*method };
                        match fault_of(&method, &class.name) {
                            None => class.methods.push(method),
                            Some(error) => {
                                state.report(error);
                                state.skipped.push(method.span);
                                class.has_errors = true;
                            }
                        }
                    }
                    Member::Using(using) => class.usings.push(using),
                    Member::StraySemicolon => {}
                    Member::Failed => class.has_errors = true,
                }
            }
            class
        })
}

fn member<'t>(rules: &Rules<'t>) -> Rule<'t, Member> {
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
    let field = rules.declaration().then_ignore(semicolon()).map(Member::Field);
    let typed = branch(Lookahead::starts_function, function(rules).map(method), field);
    let named = branch(|ahead, at| ahead.kind(at + 1) == TokenKind::LeftParen, constructor(rules).map(method), typed);
    let other = choice((
        destructor(rules).map(method),
        token(TokenKind::Semicolon).map(|_| Member::StraySemicolon),
        label.then_ignore(token(TokenKind::Colon)).map(Member::Label),
    ));
    let starts_with_type =
        |ahead: &Lookahead, at| matches!(ahead.kind(at), TokenKind::Identifier | TokenKind::Auto | TokenKind::Const);
    let named = branch(Lookahead::starts_using, rules.using().map(Member::Using), refuse_habits().ignore_then(named));
    branch(starts_with_type, named, other)
}

fn fault_of(method: &FunctionDecl, class: &Name) -> Option<Diagnostic> {
    let (name, class) = (&method.name.text, &class.text);
    let (message, hint) = match method.kind {
        FunctionKind::Constructor if name != class => (
            format!("the method '{name}' has no result type"),
            format!("write 'void {name}(...)'; a constructor is named '{class}'"),
        ),
        FunctionKind::Destructor if name[1..] != *class => {
            (format!("'{name}' is not the destructor of '{class}'"), format!("write '~{class}()'"))
        }
        _ if method.is_abstract && (method.is_static || !method.type_parameters.is_empty()) => {
            (format!("'{name}' cannot be overridden, so it cannot be abstract"), "give it a body".into())
        }
        FunctionKind::Constructor | FunctionKind::Destructor | FunctionKind::Operator if method.is_static => {
            (format!("'{name}' needs an object, so it cannot be static"), "remove 'static'".into())
        }
        _ => return None,
    };
    Some(Code::InvalidDeclaration.error(method.name.span, message).hint(hint))
}
