//! One file's tokens, with what the parser has made of them. A formatter needs this, and not the tree.

use hashbrown::{HashMap, HashSet};

use super::names::{DeclaredNames, KnownNames};
use super::parser::FileParser;
use super::token::{Token, TokenKind, Tokens};
use super::{brackets, lexer};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, SourceFile, Span};

/// Between its lexemes a file holds only comments and white space.
#[derive(Debug)]
pub struct Reading {
    pub lexemes: Vec<Lexeme>,
    /// Every statement, item and member of a class.
    pub statements: Vec<Span>,
}

/// A token, or a whole template string.
#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub span: Span,
    pub role: Role,
}

/// What a token does, where its text alone does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is all or part of an operator between two operands. A higher precedence binds more tightly.
    Infix(u8),
    Assignment,
    /// It starts a call, an index, a member or a step after an operand.
    Suffix,
    /// It is the `{` of a map.
    Map,
    Keyword,
    Other,
}

/// What the parser notes for a [`Reading`] as it goes.
#[derive(Default)]
pub(super) struct Notes {
    /// By the byte at which the token starts.
    pub roles: HashMap<u32, Role>,
    pub statements: Vec<Span>,
}

impl Reading {
    /// Parses a file by itself, without its imports, or gives its syntax errors.
    pub fn of(file: &SourceFile, built_in: &dyn KnownNames) -> Result<Self, Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let reading = crate::stack::with_room_to_compile(|| Self::parse(&file.text, built_in, &mut errors));
        errors.sort_by_key(|error| error.span);
        reading.filter(|_| errors.is_empty()).ok_or(errors)
    }

    fn parse(text: &str, built_in: &dyn KnownNames, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let tokens = brackets::pair(lexer::lex(FileId(0), text, 0, errors)?, text, errors)?;
        let names = GuessedNames::new(&tokens, text, built_in);
        let (parsed, notes) = FileParser::new(&names).parse_with_notes(&tokens, text);
        errors.extend(parsed.errors);
        Some(Self { lexemes: lexemes(&tokens.list, &notes.roles), statements: notes.statements })
    }
}

/// Without the rest of the program, any name might be a generic's. One that the file also uses as a variable is taken for
/// that, unless a `<` touches it.
struct GuessedNames<'t> {
    declared: DeclaredNames<'t>,
    touched: HashSet<&'t str>,
}

impl<'t> GuessedNames<'t> {
    fn new(tokens: &Tokens, text: &'t str, built_in: &'t dyn KnownNames) -> Self {
        let mut declared = DeclaredNames::new(built_in);
        declared.collect(tokens, text);
        let is_touched = |pair: &&[Token]| pair[1].kind == TokenKind::Less && pair[0].span.end == pair[1].span.start;
        let touched = tokens.list.windows(2).filter(is_touched).map(|pair| &text[pair[0].span.range()]).collect();
        Self { declared, touched }
    }
}

impl KnownNames for GuessedNames<'_> {
    fn is_generic(&self, _: &str) -> bool {
        true
    }

    fn is_type(&self, name: &str) -> bool {
        self.declared.is_type(name)
    }

    fn is_variable(&self, name: &str) -> bool {
        self.declared.is_variable(name) && !self.touched.contains(name)
    }
}

fn lexemes(tokens: &[Token], roles: &HashMap<u32, Role>) -> Vec<Lexeme> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut open_templates = 0;
    for token in tokens.iter().filter(|token| token.kind != TokenKind::End) {
        match lexemes.last_mut() {
            Some(template) if open_templates > 0 => template.span = template.span.to(token.span),
            _ => {
                let plain = if token.kind.is_keyword() { Role::Keyword } else { Role::Other };
                lexemes.push(Lexeme { span: token.span, role: roles.get(&token.span.start).copied().unwrap_or(plain) });
            }
        }
        match token.kind {
            TokenKind::TemplateStart => open_templates += 1,
            TokenKind::TemplateEnd => open_templates -= 1,
            _ => {}
        }
    }
    lexemes
}
