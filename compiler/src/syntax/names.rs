//! The little that the parser must know about names, gathered from the tokens of every file before any is parsed.
//!
//! `a < b > (c)` is a call only if `a` names a generic, and that may be declared later or in another file. Scopes are
//! ignored, so one name may be both a generic's and a variable's. Then it is a call only if `b` names a type.

use hashbrown::HashSet;

use super::token::{TokenKind, Tokens};

/// What some declarations tell the parser. Each question is about any scope at all.
pub trait KnownNames {
    fn is_generic(&self, name: &str) -> bool;
    fn is_type(&self, name: &str) -> bool;
    /// Whether the name stands somewhere as a variable, a field or a parameter would.
    fn is_variable(&self, name: &str) -> bool;
}

/// The names in a program's scripts, and through `library`, all the others.
pub struct DeclaredNames<'t> {
    library: &'t dyn KnownNames,
    generics: HashSet<&'t str>,
    types: HashSet<&'t str>,
    variables: HashSet<&'t str>,
}

impl<'t> DeclaredNames<'t> {
    pub fn new(library: &'t dyn KnownNames) -> Self {
        Self { library, generics: HashSet::new(), types: HashSet::new(), variables: HashSet::new() }
    }

    pub fn collect(&mut self, tokens: &Tokens, text: &'t str) {
        for (before, pair) in tokens.list.windows(2).enumerate() {
            if pair[1].kind != TokenKind::Identifier {
                continue;
            }
            let (name, next) = (&text[pair[1].span.range()], before + 2);
            if tokens.kind(next) == TokenKind::Equal && &text[pair[0].span.range()] == "using" {
                self.types.insert(name);
                continue;
            }
            let is_generic = match pair[0].kind {
                TokenKind::Class | TokenKind::Enum => {
                    self.types.insert(name);
                    tokens.kind(next) == TokenKind::Less
                }
                // The ways in which a function's result type can end.
                TokenKind::Identifier | TokenKind::Auto | TokenKind::Greater | TokenKind::Ampersand => {
                    continues_generic_function(tokens, next)
                }
                _ => false,
            };
            if is_generic {
                self.generics.insert(name);
                self.collect_type_parameters(tokens, text, next);
            } else if may_follow_variable(tokens.kind(next)) {
                self.variables.insert(name);
            }
        }
    }

    /// `at` is the `<` before them.
    fn collect_type_parameters(&mut self, tokens: &Tokens, text: &'t str, mut at: usize) {
        while matches!(tokens.kind(at), TokenKind::Less | TokenKind::Comma)
            && tokens.kind(at + 1) == TokenKind::Identifier
        {
            self.types.insert(&text[tokens.get(at + 1).span.range()]);
            at += 2;
        }
    }
}

impl KnownNames for DeclaredNames<'_> {
    fn is_generic(&self, name: &str) -> bool {
        self.generics.contains(name) || self.library.is_generic(name)
    }

    fn is_type(&self, name: &str) -> bool {
        name == "Self" || self.types.contains(name) || self.library.is_type(name)
    }

    fn is_variable(&self, name: &str) -> bool {
        self.variables.contains(name) || self.library.is_variable(name)
    }
}

fn may_follow_variable(kind: TokenKind) -> bool {
    use TokenKind::{Colon, Comma, Equal, FatArrow, RightBracket, RightParen, Semicolon};
    matches!(kind, Equal | Semicolon | Comma | Colon | RightParen | RightBracket | FatArrow)
}

/// Whether `<T, U>(parameters)` and the start of a function's body stand at `at`.
fn continues_generic_function(tokens: &Tokens, mut at: usize) -> bool {
    let mut separator = TokenKind::Less;
    while tokens.kind(at) == separator && tokens.kind(at + 1) == TokenKind::Identifier {
        at += 2;
        separator = TokenKind::Comma;
    }
    separator == TokenKind::Comma
        && tokens.kind(at) == TokenKind::Greater
        && tokens.kind(at + 1) == TokenKind::LeftParen
        && matches!(
            tokens.kind(tokens.after(at + 1)),
            TokenKind::LeftBrace | TokenKind::Arrow | TokenKind::Const | TokenKind::Identifier
        )
}
