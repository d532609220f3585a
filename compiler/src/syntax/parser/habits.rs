//! Advice for what people write out of habit from C++ and other languages, and for things in the wrong place.
//!
//! [`refuse_habits`] stops what would otherwise be misread: `let x = 1;` has the shape of a declaration. [`hint`] looks
//! at the tokens around an error that has happened anyway.

use super::combinators::{Grammar, read};
use super::errors::{Expected, Mismatch};
use super::lookahead::Lookahead;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::token::{TokenKind, Value};

#[derive(Debug)]
pub struct Advice {
    pub message: &'static str,
    pub hint: &'static str,
}

impl Advice {
    pub fn at(&self, span: Span) -> Diagnostic {
        Code::UnsupportedSyntax.error(span, self.message).hint(self.hint)
    }
}

/// A constant `&'static Advice`.
macro_rules! advice {
    ($message:expr, $hint:expr) => {
        &Advice { message: $message, hint: $hint }
    };
}

const POINTER_HINT: &str = "use 'shared_ptr<T>' to share an object, or 'T&' to refer to a place";
const NULLABLE_HINT: &str = "write 'optional<T>' for a value that may be null";
const FUNCTION_HINT: &str = "start with the result type, as in 'int f(int a) { }', or with 'auto'";

/// Takes nothing, and fails if the statement or member ahead starts in a foreign way.
pub fn refuse_habits<'t>() -> impl Grammar<'t, ()> {
    refuse(|ahead, at| {
        foreign_keyword(ahead, at)
            .or_else(|| pointer_declaration(ahead, at))
            .or_else(|| nullable_declaration(ahead, at))
    })
}

/// Takes nothing, and fails if what is ahead cannot stand where a statement is due.
pub fn refuse_misplaced<'t>() -> impl Grammar<'t, ()> {
    refuse(misplaced)
}

fn refuse<'t>(find: fn(&Lookahead, usize) -> Option<&'static Advice>) -> impl Grammar<'t, ()> {
    read(move |state, at| find(&state.ahead, at).map_or(Ok(((), 0)), |advice| Err(Expected::SomethingElse(advice))))
}

fn foreign_keyword(ahead: &Lookahead, at: usize) -> Option<&'static Advice> {
    let word = ahead.text(at);
    let is_keyword_shaped = match ahead.kind(at + 1) {
        TokenKind::Identifier | TokenKind::Const | TokenKind::Namespace | TokenKind::Tilde => true,
        TokenKind::Less => word == "template" && !ahead.names.is_generic(word),
        _ if word == "include" => matches!(ahead.value(at + 1), Some(Value::Bytes(_))),
        TokenKind::LeftParen => word == "elif" && ahead.kind(ahead.after(at + 1)) == TokenKind::LeftBrace,
        _ => false,
    };
    if !is_keyword_shaped {
        return None;
    }
    let advice = match word {
        "struct" => advice!("there is no 'struct'", "write 'class': its members are public by default"),
        "let" => advice!("there is no 'let'", "write 'auto x = ...;', or start with the type"),
        "fn" | "def" | "func" => advice!("a function is not declared with a keyword", FUNCTION_HINT),
        "function" if ahead.kind(at + 2) == TokenKind::LeftParen => {
            advice!("a function is not declared with a keyword", FUNCTION_HINT)
        }
        "template" => advice!("there is no 'template'", "write 'class Box<T> { }' or 'T first<T>(array<T> xs) { }'"),
        "typedef" => advice!("there is no 'typedef'", "write 'using Name = type;'"),
        "virtual" => advice!("there is no 'virtual'", "remove it: every method can be overridden"),
        "inline" | "explicit" => advice!("there is no 'inline' or 'explicit'", "remove it"),
        "constexpr" => advice!("there is no 'constexpr'", "write 'const'"),
        "unsigned" | "signed" => {
            advice!("there is no 'unsigned' or 'signed'", "write 'int', 'uint64', 'uint32' or 'uint8'")
        }
        "delete" => advice!("there is no 'delete'", "an object goes with its last handle: assign 'null' to drop one"),
        "include" => advice!("there is no 'include'", "write 'import \"file.ab\";'; the library needs no import"),
        "goto" => advice!("there is no 'goto'", "use 'break', 'continue' or 'return'"),
        "elif" => advice!("there is no 'elif'", "write 'else if'"),
        _ => return None,
    };
    (!ahead.names.is_type(word)).then_some(advice)
}

/// `T* p`, which has the shape of a product.
fn pointer_declaration(ahead: &Lookahead, at: usize) -> Option<&'static Advice> {
    let star = ahead.type_end(at).filter(|&end| ahead.kind(end) == TokenKind::Star)?;
    let is_declaration = ahead.kind(star + 1) == TokenKind::Identifier
        && (ahead.kind(star + 2) == TokenKind::Equal || ahead.names.is_type(ahead.text(star - 1)));
    is_declaration.then_some(advice!("there are no raw pointers", POINTER_HINT))
}

/// `T? x`, which starts as `a ? b : c` does, but comes to no colon.
fn nullable_declaration(ahead: &Lookahead, at: usize) -> Option<&'static Advice> {
    use TokenKind::{Colon, End, Greater, Identifier, Question, Semicolon};
    let mark = ahead.type_end(at).filter(|&end| ahead.kind(end) == Question)?;
    let follows_type = ahead.kind(mark - 1) == Greater || ahead.names.is_type(ahead.text(mark - 1));
    if !follows_type || ahead.kind(mark + 1) != Identifier {
        return None;
    }
    let mut next = mark + 1;
    while !matches!(ahead.kind(next), Colon | Semicolon | End) && !ahead.kind(next).is_closer() {
        next = ahead.after(next);
    }
    (ahead.kind(next) != Colon).then_some(advice!("a type takes no '?'", NULLABLE_HINT))
}

fn misplaced(ahead: &Lookahead, at: usize) -> Option<&'static Advice> {
    Some(match ahead.kind(at) {
        TokenKind::Import => advice!("an import must be at the top level of its file", "move it there"),
        TokenKind::Class | TokenKind::Enum | TokenKind::Namespace => {
            advice!("a class, enum or namespace cannot be declared here", "move it to the top level or a namespace")
        }
        TokenKind::Static => advice!("only a member of a class can be 'static'", "remove it, or use a global"),
        TokenKind::Else => advice!("this 'else' has no 'if'", "look for a stray ';' or missing braces before it"),
        TokenKind::Catch => advice!("this 'catch' has no 'try'", "a 'try' has one 'catch', which takes every error"),
        TokenKind::Case | TokenKind::Default => {
            advice!("this label is not directly inside a 'switch'", "look for a missing '}' before it")
        }

        _ => return None,
    })
}

/// What to write instead, if the tokens around a mismatch show what was meant.
pub fn hint(ahead: &Lookahead, Mismatch { at, expected }: Mismatch) -> Option<&'static str> {
    use TokenKind::*;
    let back = |distance: usize| at.saturating_sub(distance);
    let is_on_same_line = !ahead.starts_line(at);
    let is_near = |word| ahead.is_word(at, word) || (is_on_same_line && ahead.is_word(back(1), word));
    let wants = |kind| matches!(expected, Expected::Token(wanted) if wanted == kind);
    let wants_name = matches!(expected, Expected::Name(_));
    let is_cast = ahead.kind(back(3)) == LeftParen && ahead.names.is_type(ahead.text(back(2)));

    Some(match (ahead.kind(back(1)), ahead.kind(at)) {
        _ if is_near("and") => "write '&&' for 'and'",
        _ if is_near("or") => "write '||' for 'or'",
        _ if is_near("not") => "write '!' for 'not'",
        _ if is_near("typename") => "a type parameter is a bare name, as in 'class Box<T>'",
        _ if ahead.is_word(at, "in") && !wants(Colon) => "write 'xs.contains(x)' for 'x in xs'",
        _ if is_near("in") || is_near("of") => "write 'for (auto x : xs)'",
        _ if ahead.is_word(at, "instanceof") => "write 'x is T'",
        _ if ahead.is_word(at, "extends") => "write 'class Derived : Base'",
        _ if ahead.is_word(at, "mutable") => "captures by value are const: capture by reference to write",
        (Colon, Public | Protected | Private) => "write the base class alone, as in 'class Derived : Base'",
        (Public | Protected | Private, _) if wants(Colon) => "an access label stands alone, as in 'private:'",
        (EqualEqual | BangEqual, Equal) => "write '==' or '!='",
        (LeftParen, RightParen) if ahead.kind(back(2)) == Greater => {
            "this reads as a comparison, since the name before '<' is no generic class or function"
        }
        (RightParen, _) if is_cast => "write 'cast<T>(x)' to convert",
        (_, Question) if wants_name => NULLABLE_HINT,
        (_, Star) if wants_name => POINTER_HINT,
        (_, AmpersandAmpersand) if wants_name => "there are no rvalue references: take a value or a 'const T&'",
        (Identifier, Const) if wants_name => "write 'const' before the type",
        (Identifier, Const) if ahead.is_word(back(1), "override") => "write 'const' before 'override'",
        (Identifier, LeftBracket) if !wants_name => "write 'array<T> x(n);' for an array of n elements",
        (Identifier, LeftBracket) => "write 'array<T>' for an array",
        (Identifier, Equal) if wants_name && ahead.kind(back(2)) == Const => "write 'const auto x = ...;'",
        (Identifier, Colon | Comma | RightParen) if wants_name => "write a type, or 'auto', and then the name",
        (Identifier, LeftBrace) if wants(Semicolon) => "construct with parentheses, as in 'Point p(1, 2);'",
        (Identifier, ColonColon) if wants(Semicolon) => "define a member inside its class",
        (RightParen, LeftBrace) if wants(Semicolon) => "if this is a function, write its result type first",
        (RightParen | Const, Semicolon) if wants(LeftBrace) => {
            "write the body here: a function can be used before it is declared, so there are no prototypes"
        }
        (_, Colon) if wants(Semicolon) && (ahead.kind(back(3)), ahead.kind(back(2))) == (FatArrow, LeftBrace) => {
            "'{' after '=>' starts a block: to give a map, write '=> ({key: value})'"
        }
        (_, Comma | RightBrace) if wants(Colon) => "'{ }' makes a map; write an array as '[1, 2]'",
        (If | While | For | ParallelFor | Switch | Catch, _) if wants(LeftParen) => "put parentheses around this",
        _ => return None,
    })
}
