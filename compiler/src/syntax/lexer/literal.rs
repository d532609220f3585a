//! Numbers, chars, strings and their escapes.
//!
//! A malformed literal is reported and still gives a token, so that the statement around it parses.

use super::{Lexer, is_word_character};
use crate::diagnostic::Code;
use crate::syntax::token::{TokenKind, Value};

/// A message and its hint.
type Fault = (String, String);

impl Lexer<'_> {
    pub(super) fn number(&mut self) {
        let start = self.at;
        let value = match self.rest().as_bytes() {
            [b'0', b'x' | b'X', ..] => bit_pattern(self.take_while(is_word_character), 16),
            [b'0', b'b' | b'B', ..] => bit_pattern(self.take_while(is_word_character), 2),
            _ => {
                self.skip_decimal();
                let number = &self.text[start..self.at];
                decimal(number, self.take_while(is_word_character))
            }
        };
        let value = value.unwrap_or_else(|(message, hint)| {
            self.error(Code::InvalidLiteral, start, message, hint);
            Value::Int(0)
        });
        self.push_value(TokenKind::Literal, start, value);
    }

    fn skip_decimal(&mut self) {
        let is_digit = |character: char| character.is_ascii_digit() || character == '_';
        self.take_while(is_digit);
        // `1.` is a float, but the dot in `1.size()` is not the number's.
        if let Some(after) = self.rest().strip_prefix('.')
            && (exponent_prefix(after) > 0 || !after.starts_with(|next: char| next.is_alphabetic() || next == '_'))
        {
            self.at += 1;
            self.take_while(is_digit);
        }
        self.at += exponent_prefix(self.rest());
        self.take_while(is_digit);
    }

    pub(super) fn string(&mut self) {
        let start = self.at;
        match self.quoted(b'"') {
            Some(bytes) => self.push_value(TokenKind::Literal, start, Value::Bytes(bytes)),
            None => self.unclosed(start, "\"", "end it with '\"' on the same line; a template string may span lines"),
        }
    }

    /// `R"(text)"`, or `R"tag(text)tag"` for a text that has `)"` in it. It may span lines.
    pub(super) fn raw_string(&mut self) {
        const HINT: &str = "a raw string is written R\"(text)\"";
        let start = self.at;
        self.at += 2;
        let end = format!("){}\"", self.take_while(is_word_character));
        if self.expect('(').is_none() {
            self.at = start + 1;
            self.error(Code::InvalidLiteral, start, "this raw string has no '('", HINT);
            return self.string();
        }
        let Some(length) = self.rest().find(&end) else {
            self.at = self.text.len();
            return self.unclosed(start, "R\"", HINT);
        };
        let bytes = self.rest().as_bytes()[..length].to_vec();
        self.at += length + end.len();
        self.push_value(TokenKind::Literal, start, Value::Bytes(bytes));
    }

    pub(super) fn character(&mut self) {
        let start = self.at;
        let errors_before = self.errors.len();
        let Some(bytes) = self.quoted(b'\'') else {
            return self.unclosed(start, "'", "a char is written 'a', and the quote itself '\\''");
        };
        if bytes.len() != 1 && self.errors.len() == errors_before {
            let message = format!("a char holds exactly one byte, and this has {}", bytes.len());
            self.error(Code::InvalidLiteral, start, message, "write a string in double quotes");
        }
        self.push_value(TokenKind::Literal, start, Value::Char(bytes.first().copied().unwrap_or(0)));
    }

    /// The bytes between two quotes, or nothing if the line ends first.
    fn quoted(&mut self, quote: u8) -> Option<Vec<u8>> {
        self.at += 1;
        let bytes = self.unescape_until(|rest| rest[0] == quote || rest[0] == b'\n');
        self.expect(quote.into()).map(|()| bytes)
    }

    /// Reads until `is_end` accepts the rest of the text, or none is left.
    pub(super) fn unescape_until(&mut self, is_end: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let mut bytes = Vec::new();
        loop {
            match &self.text.as_bytes()[self.at..] {
                [] => return bytes,
                rest if is_end(rest) => return bytes,
                [b'\\', ..] => self.escape(&mut bytes),
                [byte, ..] => {
                    bytes.push(*byte);
                    self.at += 1;
                }
            }
        }
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) {
        let start = self.at;
        self.at += 1;
        let Some(letter) = self.rest().chars().next() else { return };
        self.at += letter.len_utf8();
        match letter {
            'n' => bytes.push(b'\n'),
            'r' => bytes.push(b'\r'),
            't' => bytes.push(b'\t'),
            '0' => bytes.push(0),
            '\\' | '"' | '\'' | '`' | '$' => bytes.push(letter as u8),
            'x' => match self.byte_escape() {
                Some(byte) => bytes.push(byte),
                None => self.error(Code::InvalidLiteral, start, "'\\x' needs two hex digits", "write it like '\\x0a'"),
            },
            'u' => match self.unicode_escape() {
                Some(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                None => self.error(
                    Code::InvalidLiteral,
                    start,
                    "invalid '\\u' escape",
                    "write a code point in hex, like '\\u{e9}': at most 10FFFF, and no surrogate",
                ),
            },
            _ => self.error(
                Code::InvalidLiteral,
                start,
                format!("unknown escape: {letter:?} after a backslash"),
                r#"the escapes are \n \r \t \0 \\ \" \' \xNN and \u{...}; write '\\' for a backslash"#,
            ),
        }
    }

    fn byte_escape(&mut self) -> Option<u8> {
        let digits = self.rest().get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
        self.at += 2;
        u8::from_str_radix(digits, 16).ok()
    }

    /// Steps over a character, if that is the next.
    fn expect(&mut self, character: char) -> Option<()> {
        self.at = self.text.len() - self.rest().strip_prefix(character)?.len();
        Some(())
    }

    fn unicode_escape(&mut self) -> Option<char> {
        self.expect('{')?;
        let digits = self.take_while(|digit| digit.is_ascii_hexdigit());
        self.expect('}')?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }
}

/// The length of the `e`, `e+` or `e-` that `text` starts with, if a digit follows it.
fn exponent_prefix(text: &str) -> usize {
    match text.as_bytes() {
        [b'e' | b'E', b'0'..=b'9', ..] => 1,
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 2,
        _ => 0,
    }
}

/// A hex or binary int, which may fill all 64 bits.
fn bit_pattern(text: &str, radix: u32) -> Result<Value, Fault> {
    let digits = text[2..].replace('_', "");
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        let hint =
            if radix == 16 { "'0x' takes the digits 0 to 9 and a to f" } else { "'0b' takes the digits 0 and 1" };
        return Err((format!("invalid number '{text}'"), hint.into()));
    }
    match u64::from_str_radix(&digits, radix) {
        Ok(bits) => Ok(Value::Int(bits.cast_signed())),
        Err(_) => Err((format!("'{text}' is too large for an int"), "an int has 64 bits".into())),
    }
}

fn decimal(text: &str, suffix: &str) -> Result<Value, Fault> {
    if !suffix.is_empty() {
        let hint = format!("a number takes no suffix, and a name cannot start with a digit: write '{text}'");
        return Err((format!("invalid number '{text}{suffix}'"), hint));
    }
    let digits = text.replace('_', "");
    if digits.contains(['.', 'e', 'E']) {
        let float = digits.parse().ok().filter(|float: &f64| float.is_finite());
        let too_large = || (format!("'{text}' is too large for a float"), "write 'math::INF' for infinity".into());
        return float.map(Value::Float).ok_or_else(too_large);
    }
    if digits.len() > 1 && digits.starts_with('0') {
        let significant = digits.trim_start_matches('0');
        let hint = format!("there are no octal numbers: write '{significant:0>1}', or use '0x' or '0b'");
        return Err((format!("an int cannot have a leading zero: '{text}'"), hint));
    }
    match digits.parse::<u64>() {
        Ok(magnitude) => Ok(i64::try_from(magnitude).map_or(Value::Unsigned(magnitude), Value::Int)),
        Err(_) => Err((
            format!("'{text}' is too large for an int"),
            format!("the largest int is {}, and the largest uint64 {}; add '.0' for a float", i64::MAX, u64::MAX),
        )),
    }
}
