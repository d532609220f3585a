//! Pairs each opening bracket with its closer, so that the parser can look or skip past a bracket in one step.
//!
//! A missing `)` or `]` is put in where it must have been meant, and a stray one is dropped, so parsing can go on.
//! Braces that do not balance cannot be mended: every later error would be an echo of that one.

use super::limits::MAX_ERRORS;
use super::token::{Token, TokenKind, Tokens};
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};

/// Gives tokens whose brackets balance and are linked, or nothing if they are past mending.
pub fn pair(tokens: Tokens, file: &SourceFile, diagnostics: &mut Vec<Diagnostic>) -> Option<Tokens> {
    let mut pairing = Pairing { file, list: Vec::with_capacity(tokens.list.len()), open: vec![], errors: vec![] };
    let is_sound = tokens.list.into_iter().all(|token| pairing.add(token) && pairing.errors.len() < MAX_ERRORS);
    diagnostics.append(&mut pairing.errors);
    is_sound.then_some(Tokens { list: pairing.list, values: tokens.values })
}

struct Pairing<'t> {
    file: &'t SourceFile,
    list: Vec<Token>,
    /// The indexes of the brackets that are open, outermost first.
    open: Vec<usize>,
    errors: Vec<Diagnostic>,
}

impl Pairing<'_> {
    /// Tells whether it is worth going on.
    fn add(&mut self, token: Token) -> bool {
        match token.kind {
            TokenKind::Semicolon => self.close_groups(|pairing, opener| !pairing.is_loop_header(opener)),
            TokenKind::RightBrace | TokenKind::HoleEnd | TokenKind::End => self.close_groups(|_, _| true),
            TokenKind::RightParen | TokenKind::RightBracket => return self.end_group(token),
            kind if kind.closer().is_some() => self.open.push(self.list.len()),
            _ => {}
        }
        match (token.kind, self.open.last()) {
            (TokenKind::End, Some(&opener)) => {
                self.unclosed_brace(opener);
                return false;
            }
            (TokenKind::RightBrace, None) => {
                self.stray(token);
                return false;
            }
            (TokenKind::RightBrace | TokenKind::HoleEnd, _) => self.close(token),
            _ => self.list.push(token),
        }
        true
    }

    fn end_group(&mut self, token: Token) -> bool {
        let mut closers = self.open.iter().rev().map(|&opener| self.list[opener].kind.closer());
        let (innermost, next) = (closers.next().flatten(), closers.next().flatten());
        match innermost {
            Some(closer) if closer == token.kind => self.close(token),
            Some(closer @ (TokenKind::RightParen | TokenKind::RightBracket)) => {
                self.supply(closer);
                // Either the inner closer was left out, or this one was mistyped for it.
                if next == Some(token.kind) {
                    self.close(token);
                }
            }
            _ => {
                self.stray(token);
                self.list.push(Token { kind: TokenKind::Invalid, ..token });
            }
        }
        true
    }

    /// Closes the innermost `(` and `[` for as long as `must_close` holds.
    fn close_groups(&mut self, must_close: impl Fn(&Self, usize) -> bool) {
        while let Some(&opener) = self.open.last()
            && let Some(closer @ (TokenKind::RightParen | TokenKind::RightBracket)) = self.list[opener].kind.closer()
            && must_close(self, opener)
        {
            self.supply(closer);
        }
    }

    fn is_loop_header(&self, opener: usize) -> bool {
        opener > 0 && matches!(self.list[opener - 1].kind, TokenKind::For | TokenKind::ParallelFor)
    }

    /// Reports that the innermost bracket lacks its closer, and adds one of no width.
    fn supply(&mut self, closer: TokenKind) {
        let (Some(&opener), Some(last)) = (self.open.last(), self.list.last()) else { return };
        let (opener, span) = (self.list[opener], Span { start: last.span.end, ..last.span });
        if self.errors.len() < MAX_ERRORS {
            let error = unclosed(opener).note(span, format!("expected '{}' by here", closer.spelling()));
            self.errors.push(error);
        }
        self.close(Token { kind: closer, span, link: 0 });
    }

    fn close(&mut self, closer: Token) {
        if let Some(opener) = self.open.pop() {
            self.list[opener].link = self.list.len() as u32;
        }
        self.list.push(closer);
    }

    fn stray(&mut self, token: Token) {
        let message = format!("this '{}' closes nothing", token.kind.spelling());
        self.errors.push(Diagnostic::error(token.span, message).hint("remove it, or add the bracket that it closes"));
    }

    /// The brace that is left open at the end is seldom the one that lacks its closer: an inner one took that closer,
    /// and is given away by being indented further than it.
    fn unclosed_brace(&mut self, opener: usize) {
        let mut indentation = Vec::new();
        let (mut line_end, mut indent) = (0, 0);
        for token in &self.list[opener..] {
            let start = token.span.start as usize;
            if start >= line_end {
                let line = self.file.line(self.file.position(token.span.start).line);
                indent = line.len() - line.trim_start().len();
                line_end = self.file.text[start..].find('\n').map_or(usize::MAX, |length| start + length);
            }
            indentation.push(indent);
        }
        let is_suspect = |&at: &usize| {
            let token = self.list[at];
            token.kind == TokenKind::LeftBrace
                && token.link != 0
                && indentation[at - opener] > indentation[token.link as usize - opener]
        };
        let suspect = (opener..self.list.len()).filter(is_suspect).min_by_key(|&at| self.list[at].link);
        let mut error = unclosed(self.list[opener]);
        if let Some(suspect) = suspect {
            error = error.note(self.list[suspect].span, "by the indentation, this may be the '{' that lacks its '}'");
        }
        self.errors.push(error);
    }
}

fn unclosed(opener: Token) -> Diagnostic {
    let closer = opener.kind.closer().map_or("", TokenKind::spelling);
    Diagnostic::error(opener.span, format!("this '{}' is never closed", opener.kind.spelling()))
        .hint(format!("add the missing '{closer}'"))
}
