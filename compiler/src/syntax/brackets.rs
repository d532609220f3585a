//! Pairs each opening bracket with its closer, so that the parser can look or skip past a bracket in one step.
//!
//! A missing `)` or `]` is put in where it must have been meant, and a stray one is dropped, so parsing can go on.
//! Braces that do not balance are reported once, and then paired by their indentation. That is only a guess, which is
//! good enough for an editor to work with but not for more messages.

use super::limits::MAX_ERRORS;
use super::token::{Token, TokenKind, Tokens};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;

/// Gives tokens whose brackets balance and are linked, or nothing if too many of them are wrong.
pub fn pair(mut tokens: Tokens, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Tokens> {
    if !tokens.is_garbled {
        let mut pairing = Pairing::new(text, &tokens);
        let is_balanced = tokens.list.iter().all(|&token| pairing.add(token) && pairing.errors.len() < MAX_ERRORS);
        let is_script = pairing.errors.len() < MAX_ERRORS;
        diagnostics.append(&mut pairing.errors);
        if is_balanced {
            return Some(Tokens { list: pairing.list, ..tokens });
        } else if !is_script {
            return None;
        }
    }
    tokens.list = Pairing::new(text, &tokens).by_indentation(&tokens.list);
    Some(Tokens { is_garbled: true, ..tokens })
}

/// The indentation of the line on which each token starts, and whether it is the first on that line.
fn indentations(tokens: &[Token], text: &str) -> Vec<(usize, bool)> {
    let (mut line_end, mut indentation) = (0, 0);
    let measure = |token: &Token| {
        let start = token.span.start as usize;
        let starts_line = start >= line_end;
        if starts_line {
            let line = &text[text[..start].rfind('\n').map_or(0, |before| before + 1)..start];
            indentation = line.len() - line.trim_start().len();
            line_end = text[start..].find('\n').map_or(usize::MAX, |length| start + length + 1);
        }
        (indentation, starts_line)
    };
    tokens.iter().map(measure).collect()
}

struct Pairing<'t> {
    text: &'t str,
    list: Vec<Token>,
    /// The indexes of the brackets that are open, outermost first.
    open: Vec<usize>,
    errors: Vec<Diagnostic>,
}

impl<'t> Pairing<'t> {
    fn new(text: &'t str, tokens: &Tokens) -> Self {
        Self { text, list: Vec::with_capacity(tokens.list.len()), open: Vec::new(), errors: Vec::new() }
    }

    /// Closes each bracket before the first line that is indented no further than its own.
    fn by_indentation(mut self, tokens: &[Token]) -> Vec<Token> {
        use TokenKind::{Case, Default, End, LeftBrace, Private, Protected, Public};
        // That of each open bracket's line.
        let mut depths: Vec<usize> = Vec::new();
        for (&token, (indentation, starts_line)) in tokens.iter().zip(indentations(tokens, self.text)) {
            let may_stand_level = token.kind.is_closer()
                || matches!(token.kind, LeftBrace | Case | Default | Public | Protected | Private);
            let leaves =
                |depth: usize| starts_line && (indentation < depth || indentation == depth && !may_stand_level);
            while depths.pop_if(|depth| token.kind == End || leaves(*depth)).is_some()
                && let Some(closer) = self.open.last().and_then(|&opener| self.list[opener].kind.closer())
            {
                self.supply(closer);
            }
            self.add(token);
            depths.resize(self.open.len(), indentation);
        }
        self.list
    }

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
            (TokenKind::RightBrace | TokenKind::HoleEnd, None) => {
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
        if self.errors.len() < MAX_ERRORS {
            let hint = "remove it, or add the bracket that it closes";
            self.errors.push(Code::StrayBracket.error(token.span, message).hint(hint));
        }
    }

    /// The brace that is left open at the end is seldom the one that lacks its closer: an inner one took that closer,
    /// and is given away by being indented further than it.
    fn unclosed_brace(&mut self, opener: usize) {
        let indentation = indentations(&self.list[opener..], self.text);
        let is_suspect = |&at: &usize| {
            let token = self.list[at];
            token.kind == TokenKind::LeftBrace
                && token.link != 0
                && indentation[at - opener].0 > indentation[token.link as usize - opener].0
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
    let code = if opener.kind == TokenKind::LeftBrace { Code::UnclosedBrace } else { Code::UnclosedBracket };
    code.error(opener.span, format!("this '{}' is never closed", opener.kind.spelling()))
        .hint(format!("add the missing '{closer}'"))
}
