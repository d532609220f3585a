//! Cuts text into tokens.
//!
//! A template string becomes a flat run of tokens, with the tokens of each `${...}` in line. The lexer keeps a stack
//! of the open holes, and so never recurses.

mod literal;

use super::format::FormatSpec;
use super::limits::{MAX_ERRORS, MAX_TOKENS};
use super::token::{Token, TokenKind, Tokens, Value};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};

/// Reads `text` from the byte `start` on. Gives nothing if it has so many errors that it is hardly a script, or too many
/// tokens.
pub fn lex(file: FileId, text: &str, start: usize, diagnostics: &mut Vec<Diagnostic>) -> Option<Tokens> {
    let mut lexer = Lexer { file, text, at: start, tokens: Tokens::default(), holes: Vec::new(), errors: Vec::new() };
    lexer.run();
    let is_script = lexer.errors.len() < MAX_ERRORS && lexer.tokens.list.len() <= MAX_TOKENS;
    diagnostics.extend(lexer.tokens.list.get(MAX_TOKENS).map(|token| too_many_tokens(token.span)));
    diagnostics.append(&mut lexer.errors);
    is_script.then_some(lexer.tokens)
}

pub fn too_many_tokens(span: Span) -> Diagnostic {
    Code::LimitExceeded
        .error(span, format!("the program has more than {MAX_TOKENS} tokens"))
        .hint("keep large data in a file of its own, and read it with 'io::'")
}

/// Where each token of a file lies, which leaves out its comments and its spaces.
pub fn token_spans(file: FileId, text: &str) -> Vec<Span> {
    let tokens = lex(file, text, 0, &mut Vec::new()).unwrap_or_default();
    tokens.list.iter().filter(|token| token.kind != TokenKind::End).map(|token| token.span).collect()
}

struct Lexer<'t> {
    file: FileId,
    text: &'t str,
    at: usize,
    tokens: Tokens,
    holes: Vec<Hole>,
    errors: Vec<Diagnostic>,
}

/// An open `${`.
#[derive(Default)]
struct Hole {
    template_start: usize,
    start: usize,
    open_braces: usize,
    open_groups: usize,
    /// Each `?` claims one `:`. The first that is left over starts the format spec.
    open_conditionals: usize,
    /// A `?[` may be an index, so it claims no `:` that reads as the start of a spec.
    possible_conditionals: usize,
}

/// Whether the rest of a hole is a format spec, and more than a letter that could be a variable.
fn starts_spec(rest: &str) -> bool {
    const LONGEST_SPEC: usize = 24;
    let Some(end) = rest.bytes().take(LONGEST_SPEC).position(|byte| byte == b'}') else { return false };
    end > usize::from(rest.starts_with(char::is_alphabetic)) && FormatSpec::parse(&rest[..end]).is_ok()
}

impl<'t> Lexer<'t> {
    fn run(&mut self) {
        if self.rest().starts_with("#!") {
            self.line_comment();
        }
        while let Some(first) = self.rest().chars().next() {
            self.step(first);
            if self.errors.len() >= MAX_ERRORS || self.tokens.list.len() > MAX_TOKENS {
                return;
            }
        }
        if let Some(hole) = self.holes.first().filter(|_| !self.tokens.is_garbled) {
            self.unclosed(hole.start, "${", "end the expression with '}'");
        }
        // An error at the end of the file is best shown just after the last token.
        self.at = self.tokens.list.last().map_or(0, |last| last.span.end as usize);
        self.push(TokenKind::End, self.at);
    }

    fn step(&mut self, first: char) {
        let start = self.at;
        match self.rest().as_bytes() {
            [b' ' | b'\t'..=b'\r', ..] => self.at += 1,
            [b'/', b'/', ..] => self.line_comment(),
            [b'/', b'*', ..] => self.block_comment(),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'"', ..] => self.string(),
            [b'R', b'"', ..] => self.raw_string(),
            [b'\'', ..] => self.character(),
            [b'`', ..] => {
                self.take(TokenKind::TemplateStart);
                self.template_text(start);
            }
            [b'#', ..] => self.directive(),
            [b'>', b'>', ..] => self.take(TokenKind::JoinedGreater),
            _ if first == '_' || first.is_alphabetic() => {
                let word = self.take_while(is_word_character);
                self.push(TokenKind::keyword(word).unwrap_or(TokenKind::Identifier), start);
            }
            // In `c ?.5 : 1` the dot is the number's.
            [b'?', b'.', b'0'..=b'9', ..] => self.symbol(TokenKind::Question),
            rest => match TokenKind::symbol_at(rest) {
                Some(kind) => self.symbol(kind),
                None => self.stray(first),
            },
        }
    }

    fn symbol(&mut self, kind: TokenKind) {
        if self.holes.is_empty() { self.take(kind) } else { self.symbol_in_hole(kind) }
    }

    fn line_comment(&mut self) {
        let start = self.at;
        self.skip_line();
        self.tokens.comments.push(self.span_from(start));
    }

    fn block_comment(&mut self) {
        let start = self.at;
        match self.rest()[2..].find("*/") {
            Some(length) => self.at += length + 4,
            None => {
                self.unclosed(start, "/*", "end the comment with '*/'");
                self.at = self.text.len();
            }
        }
        self.tokens.comments.push(self.span_from(start));
    }

    fn directive(&mut self) {
        let start = self.at;
        self.at += 1;
        let (message, hint) = match self.take_while(is_word_character) {
            "include" => ("there is no '#include'", "write 'import \"file.ab\";'; the library needs no import"),
            "define" => ("there is no '#define'", "declare a 'const' or a function"),
            "pragma" | "if" | "ifdef" | "ifndef" | "else" | "endif" => ("there is no preprocessor", "remove this line"),
            _ => ("unexpected character '#'", "a comment starts with '//'"),
        };
        self.error(Code::InvalidCharacter, start, message, hint);
        self.skip_line();
    }

    fn stray(&mut self, character: char) {
        let start = self.at;
        self.at += character.len_utf8();
        let hint = match character {
            '“' | '”' | '‘' | '’' => "use straight quotes: \" or '",
            '$' => "'${...}' works only in a template string, between backticks",
            _ if character.is_whitespace() => "use an ordinary space",
            _ => "remove it, or put it in a string",
        };
        self.error(Code::InvalidCharacter, start, format!("unexpected character {character:?}"), hint);
        self.push(TokenKind::Invalid, start);
    }

    /// Reads a template's text up to its next hole or its end.
    fn template_text(&mut self, template_start: usize) {
        let start = self.at;
        let bytes = self.unescape_until(|rest| matches!(rest, [b'`', ..] | [b'$', b'{', ..]));
        if !bytes.is_empty() {
            self.push_value(TokenKind::TemplateText, start, Value::Bytes(bytes));
        }
        match self.rest().as_bytes() {
            [] if self.tokens.is_garbled => {}
            [] => {
                let outermost = self.holes.first().map_or(template_start, |hole| hole.template_start);
                self.unclosed(outermost, "`", "end each '${' with '}', and the template string with a backtick");
            }
            [b'`', ..] => self.take(TokenKind::TemplateEnd),
            _ => {
                self.holes.push(Hole { template_start, start: self.at, ..Hole::default() });
                self.take(TokenKind::HoleStart);
            }
        }
    }

    fn symbol_in_hole(&mut self, kind: TokenKind) {
        // In `${x::>5}` the second colon is a fill character.
        let is_colon_fill = matches!(self.rest().as_bytes(), [b':', b':', b'<' | b'>' | b'^', ..]);
        let rest = self.rest();
        let Some(hole) = self.holes.last_mut() else { return };
        let is_outermost = hole.open_braces == 0 && hole.open_groups == 0;
        match kind {
            TokenKind::RightBrace if hole.open_braces == 0 => return self.close_hole(),
            TokenKind::LeftBrace => hole.open_braces += 1,
            TokenKind::RightBrace => hole.open_braces -= 1,
            TokenKind::LeftParen | TokenKind::LeftBracket => hole.open_groups += 1,
            TokenKind::RightParen | TokenKind::RightBracket => hole.open_groups = hole.open_groups.saturating_sub(1),
            TokenKind::Question if is_outermost && rest.starts_with("?[") => hole.possible_conditionals += 1,
            TokenKind::Question if is_outermost => hole.open_conditionals += 1,
            TokenKind::Colon if is_outermost && hole.open_conditionals > 0 => hole.open_conditionals -= 1,
            TokenKind::Colon if is_outermost && hole.possible_conditionals > 0 && !starts_spec(&rest[1..]) => {
                hole.possible_conditionals -= 1;
            }
            TokenKind::Colon if is_outermost => return self.format_spec(),
            TokenKind::ColonColon if is_outermost && is_colon_fill => return self.format_spec(),
            _ => {}
        }
        self.take(kind);
    }

    fn format_spec(&mut self) {
        let start = self.at;
        self.at += 1;
        let text = self.take_while(|character| !matches!(character, '}' | '`' | '\n'));
        let spec = FormatSpec::parse(text).unwrap_or_else(|message| {
            self.errors.push(Code::InvalidFormat.error(self.span_from(start), message));
            FormatSpec::default()
        });
        self.push_value(TokenKind::HoleSpec, start, Value::Spec(spec));
    }

    fn close_hole(&mut self) {
        self.take(TokenKind::HoleEnd);
        if let Some(hole) = self.holes.pop() {
            self.template_text(hole.template_start);
        }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(|character| !is_wanted(character)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_line(&mut self) {
        self.take_while(|character| character != '\n');
    }

    /// Steps over a token that has one spelling, and adds it.
    fn take(&mut self, kind: TokenKind) {
        let start = self.at;
        self.at += kind.spelling().len();
        self.push(kind, start);
    }

    fn push(&mut self, kind: TokenKind, start: usize) {
        self.tokens.list.push(Token { kind, span: self.span_from(start), link: 0 });
    }

    fn push_value(&mut self, kind: TokenKind, start: usize, value: Value) {
        self.tokens.list.push(Token { kind, span: self.span_from(start), link: self.tokens.values.len() as u32 });
        self.tokens.values.push(value);
    }

    fn span_from(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn error(&mut self, code: Code, start: usize, message: impl Into<String>, hint: impl Into<String>) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(code.error(self.span_from(start), message).hint(hint));
        }
    }

    fn unclosed(&mut self, start: usize, opener: &str, hint: &str) {
        let (code, what) = match opener {
            "\"" => (Code::UnclosedString, "string"),
            "'" => (Code::UnclosedString, "char"),
            "/*" => (Code::UnclosedText, "comment"),
            "R\"" => (Code::UnclosedText, "raw string"),
            "`" => (Code::UnclosedText, "template string"),
            _ => (Code::UnclosedText, "'${'"),
        };
        let span = Span { end: (start + opener.len()) as u32, ..self.span_from(start) };
        self.errors.push(code.error(span, format!("this {what} is never closed")).hint(hint));
        self.tokens.is_garbled = true;
    }
}

fn is_word_character(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}
