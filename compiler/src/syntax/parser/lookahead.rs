//! Questions about the tokens ahead, which decide every fork in the grammar.
//!
//! Most of them hang on where a type that starts at some token would end. That is worked out for all tokens at once,
//! from the last to the first, so that each answer takes constant time.

use std::ops::Deref;

use hashbrown::HashSet;

use super::null_index::null_indexes;
use crate::syntax::names::KnownNames;
use crate::syntax::token::{TokenKind, Tokens, Value};

pub struct Lookahead<'t> {
    tokens: &'t Tokens,
    text: &'t str,
    pub names: &'t dyn KnownNames,
    ends: Vec<Ends>,
    /// The `?` of each `xs?[i]`.
    null_indexes: HashSet<usize>,
}

/// The index after each construct that starts at one token, or 0 if none starts there.
#[derive(Clone, Copy, Default)]
struct Ends {
    path: u32,
    ty: u32,
    /// Types and signatures with commas between them.
    list: u32,
}

impl Deref for Lookahead<'_> {
    type Target = Tokens;

    fn deref(&self) -> &Tokens {
        self.tokens
    }
}

impl<'t> Lookahead<'t> {
    pub fn new(tokens: &'t Tokens, text: &'t str, names: &'t dyn KnownNames) -> Self {
        let ends = vec![Ends::default(); tokens.list.len()];
        let mut ahead = Self { tokens, text, names, ends, null_indexes: HashSet::new() };
        for at in (0..tokens.list.len()).rev() {
            if matches!(tokens.kind(at), TokenKind::Identifier | TokenKind::Auto | TokenKind::Const) {
                ahead.ends[at].path = ahead.measure_path(at).unwrap_or(0) as u32;
                ahead.ends[at].ty = ahead.measure_type(at).unwrap_or(0) as u32;
                ahead.ends[at].list = ahead.measure_list(at).unwrap_or(0) as u32;
            }
        }
        ahead.null_indexes = null_indexes(&ahead);
        ahead
    }

    fn measure_path(&self, at: usize) -> Option<usize> {
        if self.kind(at) != TokenKind::Identifier {
            return None;
        }
        let end = self.type_arguments_end(at + 1).unwrap_or(at + 1);
        if self.kind(end) == TokenKind::ColonColon { self.end(end + 1, |ends| ends.path) } else { Some(end) }
    }

    fn measure_type(&self, at: usize) -> Option<usize> {
        let at = self.skip(TokenKind::Const, at);
        let end = if self.kind(at) == TokenKind::Auto { at + 1 } else { self.end(at, |ends| ends.path)? };
        Some(self.skip(TokenKind::Ampersand, end))
    }

    fn measure_list(&self, at: usize) -> Option<usize> {
        let mut end = self.type_end(at)?;
        if self.kind(end) == TokenKind::LeftParen {
            // A signature's parameters may be named, so only the first type is looked at.
            if self.kind(end + 1) != TokenKind::RightParen {
                self.type_end(end + 1)?;
            }
            end = self.after(end);
        }
        if self.kind(end) == TokenKind::Comma { self.end(end + 1, |ends| ends.list) } else { Some(end) }
    }

    fn end(&self, at: usize, construct: impl Fn(&Ends) -> u32) -> Option<usize> {
        self.ends.get(at).map(|ends| construct(ends) as usize).filter(|&end| end != 0)
    }

    fn skip(&self, kind: TokenKind, at: usize) -> usize {
        at + usize::from(self.kind(at) == kind)
    }

    pub fn type_end(&self, at: usize) -> Option<usize> {
        self.end(at, |ends| ends.ty)
    }

    pub fn type_arguments_end(&self, at: usize) -> Option<usize> {
        if self.kind(at) != TokenKind::Less {
            return None;
        }
        let end = self.end(at + 1, |ends| ends.list)?;
        self.kind(end).closes_type_arguments().then_some(end + 1)
    }

    pub fn text(&self, at: usize) -> &'t str {
        &self.text[self.get(at).span.range()]
    }

    pub fn is_word(&self, at: usize, word: &str) -> bool {
        self.kind(at) == TokenKind::Identifier && self.text(at) == word
    }

    /// The text between a token and the one before it.
    fn gap_before(&self, at: usize) -> &'t str {
        let start = at.checked_sub(1).map_or(0, |before| self.get(before).span.end);
        &self.text[start as usize..self.get(at).span.start as usize]
    }

    pub fn starts_line(&self, at: usize) -> bool {
        self.gap_before(at).contains('\n')
    }

    /// In an expression, whether the `<` at `at` opens type arguments rather than compares.
    pub fn opens_type_arguments(&self, at: usize) -> bool {
        let Some(end) = self.type_arguments_end(at) else { return false };
        if !matches!(self.kind(end), TokenKind::LeftParen | TokenKind::ColonColon) {
            return false;
        }
        let name = self.text(at - 1);
        if self.names.is_generic(name) {
            return !self.names.is_variable(name) || self.lists_types(at + 1);
        }
        // The methods of the library's classes are not among the known names.
        let is_member = at >= 2 && matches!(self.kind(at - 2), TokenKind::Dot | TokenKind::QuestionDot);
        is_member && !self.names.is_variable(name) && self.lists_types(at + 1)
    }

    /// Whether each of the would-be type arguments from `at` on ends in the name of a type.
    fn lists_types(&self, mut at: usize) -> bool {
        while let Some(end) = self.type_end(at) {
            if self.kind(end - 1) == TokenKind::Identifier && !self.names.is_type(self.text(end - 1)) {
                return false;
            }
            let end = if self.kind(end) == TokenKind::LeftParen { self.after(end) } else { end };
            if self.kind(end) != TokenKind::Comma {
                break;
            }
            at = end + 1;
        }
        true
    }

    pub fn starts_declaration(&self, at: usize) -> bool {
        match self.kind(at) {
            TokenKind::Const | TokenKind::Auto => true,
            TokenKind::Identifier => self.starts_named_type(at) || self.starts_broken_type(at),
            _ => false,
        }
    }

    /// `auto [a, b]`, which may have a `const` and a `&`.
    pub fn starts_unpacking(&self, at: usize) -> bool {
        self.kind(self.skip(TokenKind::Const, at)) == TokenKind::Auto
            && self.type_end(at).is_some_and(|end| self.kind(end) == TokenKind::LeftBracket)
    }

    /// Whether a condition declares a name, as in `if (auto x = e)`. The `=` tells that from `if (a & b)`.
    pub fn starts_bound_condition(&self, at: usize) -> bool {
        let is_assigned = |name| self.kind(name) == TokenKind::Identifier && self.kind(name + 1) == TokenKind::Equal;
        matches!(self.kind(at), TokenKind::Const | TokenKind::Auto) || self.type_end(at).is_some_and(is_assigned)
    }

    fn starts_named_type(&self, at: usize) -> bool {
        self.type_end(at).is_some_and(|end| self.kind(end) == TokenKind::Identifier && !self.starts_type_test(end))
    }

    /// `is T`, after an operand.
    pub fn starts_type_test(&self, at: usize) -> bool {
        self.is_word(at, "is") && self.kind(at + 1) == TokenKind::Identifier
    }

    /// After `yield`. A variable may be named `from` too, so what follows must be unable to continue an expression.
    pub fn starts_yield_from(&self, at: usize) -> bool {
        self.is_word(at, "from")
            && !self.starts_type_test(at + 1)
            && matches!(self.kind(at + 1), TokenKind::Identifier | TokenKind::This | TokenKind::New)
    }

    /// `array<int x;` and `int class;` cannot be meant as expressions, and get better errors as declarations.
    fn starts_broken_type(&self, at: usize) -> bool {
        match self.kind(at + 1) {
            TokenKind::Less => {
                self.type_arguments_end(at + 1).is_none()
                    && self.names.is_generic(self.text(at))
                    && self.names.is_type(self.text(at + 2))
            }
            next => next.is_keyword() && self.names.is_type(self.text(at)),
        }
    }

    /// Whether `coroutine` at `at` starts a function, and is not the start of the type `coroutine<T>`.
    pub fn starts_coroutine(&self, at: usize) -> bool {
        self.is_word(at, "coroutine") && self.starts_named_type(at + 1)
    }

    /// Tells `T f(int a) { }` from `T x(a);`.
    pub fn starts_function(&self, at: usize) -> bool {
        let Some(name) = self.type_end(at) else { return false };
        match (self.kind(name), self.kind(name + 1)) {
            (TokenKind::Operator, _) => true,
            _ if self.starts_coroutine(at) => true,
            (TokenKind::Identifier, TokenKind::Less) => true,
            (TokenKind::Identifier, TokenKind::LeftParen) => {
                let after = self.after(name + 1);
                // `T x(a & b);` passes a value, though it starts as a reference parameter does.
                let has_parameter = self.type_end(name + 2).is_some_and(|end| {
                    self.kind(end) == TokenKind::Identifier && self.kind(end - 1) == TokenKind::Identifier
                });
                matches!(
                    self.kind(after),
                    TokenKind::LeftBrace | TokenKind::Arrow | TokenKind::Const | TokenKind::Equal
                ) || self.is_word(after, "override")
                    || self.is_word(at, "void")
                    || self.kind(name + 2) == TokenKind::Const
                    || has_parameter
            }
            _ => false,
        }
    }

    /// `using` is no keyword, so a script may still have a variable or a class of that name.
    pub fn starts_using(&self, at: usize) -> bool {
        self.is_word(at, "using")
            && match self.kind(at + 1) {
                TokenKind::Namespace => true,
                TokenKind::Identifier => !self.names.is_type("using"),
                _ => false,
            }
    }

    /// Tells `[[cold]] void f()` from an array of arrays, which no word can follow.
    pub fn starts_attributes(&self, at: usize) -> bool {
        use TokenKind::{Auto, Class, Const, Identifier, LeftBracket, Static};
        [at, at + 1, at + 2].map(|at| self.kind(at)) == [LeftBracket, LeftBracket, Identifier]
            && matches!(self.kind(self.after(at)), Identifier | Auto | Const | Class | Static)
    }

    pub fn starts_arrow_lambda(&self, at: usize) -> bool {
        matches!(self.kind(at), TokenKind::Identifier | TokenKind::LeftParen | TokenKind::LeftBracket)
            && self.kind(self.after(at)) == TokenKind::FatArrow
    }

    /// Tells a list of captures from an array, which can be neither called nor followed by a block.
    pub fn starts_bracket_lambda(&self, at: usize) -> bool {
        self.kind(at) == TokenKind::LeftBracket
            && matches!(self.kind(self.after(at)), TokenKind::LeftParen | TokenKind::LeftBrace)
    }

    pub fn starts_suffix(&self, at: usize) -> bool {
        use TokenKind::{Arrow, Dot, LeftBracket, LeftParen, MinusMinus, PlusPlus, QuestionDot};
        matches!(self.kind(at), LeftParen | LeftBracket | Dot | QuestionDot | Arrow | PlusPlus | MinusMinus)
            || (self.kind(at) == TokenKind::Question && self.null_indexes.contains(&at))
    }

    /// Whether a `-` and a number make one literal. The least int written in hex is left to overflow when negated.
    pub fn starts_negative_number(&self, at: usize) -> bool {
        self.kind(at) == TokenKind::Minus
            && matches!(self.value(at + 1), Some(Value::Int(0..) | Value::Float(_) | Value::Unsigned(_)))
            && !self.starts_suffix(at + 2)
    }

    /// Whether the loop header that opens at `at` is `(bindings : ranges)`.
    pub fn opens_range_header(&self, at: usize) -> bool {
        let mut kinds = self.siblings(at + 1).map(|at| self.kind(at));
        self.kind(at) == TokenKind::LeftParen
            && !kinds.any(|kind| matches!(kind, TokenKind::Semicolon | TokenKind::Equal))
    }

    /// Where to go on after the statement, member or item at `start` has failed to parse.
    pub fn recovery_point(&self, start: usize) -> usize {
        let mut end = start + 1;
        for at in self.siblings(start) {
            end = self.after(at);
            let next = self.kind(end);
            let may_end = match self.kind(at) {
                TokenKind::Semicolon => true,
                TokenKind::LeftBrace => next == TokenKind::Identifier || next.is_keyword() || self.starts_line(end),
                _ => false,
            };
            if may_end && !matches!(next, TokenKind::Else | TokenKind::Catch) {
                break;
            }
        }
        end
    }
}
